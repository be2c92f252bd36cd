//! A disk in memory, by FUSE, that ignores case and Unicode form as those of macOS do.

use std::{
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, SystemTime},
};

use fuser::{
    BackgroundSession, FileAttr, FileType, Filesystem, ReplyAttr, ReplyCreate, ReplyData,
    ReplyDirectory, ReplyEmpty, ReplyEntry, ReplyWrite, Request, TimeOrNow,
};
use malote_base::BestEffort;
use rustix::{io::Errno, process};
use unicode_normalization::UnicodeNormalization;

use crate::support::lacks;

/// The kernel must ask each time, as it does not know which names are the same.
const NO_CACHE: &Duration = &Duration::ZERO;

#[derive(Clone, Copy, PartialEq)]
pub enum Accents {
    /// As on APFS.
    Kept,
    /// As on HFS+.
    Decomposed,
}

pub struct FoldingDisk {
    place: PathBuf,
    _session: BackgroundSession,
}

impl FoldingDisk {
    pub fn is_lacking() -> bool {
        let may_open = fs::File::options().read(true).write(true).open("/dev/fuse").is_ok();
        let is_wanted = std::env::var_os("MALOTE_TEST_ALL").is_some();
        lacks(
            "FUSE and MALOTE_TEST_ALL",
            is_wanted && may_open && which::which("fusermount3").is_ok(),
        )
    }

    /// An empty one, which hides what the folder held.
    pub fn over(place: &Path, accents: Accents) -> Self {
        let mut files = Files { nodes: Vec::new(), accents, entries_made: 0 };
        files.new_node(FileType::Directory, 0o755, b"");
        Self { place: place.to_owned(), _session: fuser::spawn_mount2(files, place, &[]).unwrap() }
    }
}

impl Drop for FoldingDisk {
    fn drop(&mut self) {
        // Lazily, as a node may still be reading it.
        Command::new("fusermount3").arg("-uz").arg(&self.place).status().best_effort();
    }
}

struct Entry {
    name: String,
    key: String,
    inode: u64,
    /// Where a listing goes on after it.
    position: i64,
}

struct Node {
    attributes: FileAttr,
    bytes: Vec<u8>,
    entries: Vec<Entry>,
}

struct Files {
    nodes: Vec<Node>,
    accents: Accents,
    entries_made: i64,
}

fn key(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase().nfd().collect()
}

fn answer(result: Result<(), Errno>, reply: ReplyEmpty) {
    match result {
        Ok(()) => reply.ok(),
        Err(error) => reply.error(error.raw_os_error()),
    }
}

fn answer_entry(result: Result<FileAttr, Errno>, reply: ReplyEntry) {
    match result {
        Ok(attributes) => reply.entry(NO_CACHE, &attributes, 0),
        Err(error) => reply.error(error.raw_os_error()),
    }
}

impl Node {
    fn touch(&mut self) {
        let now = SystemTime::now();
        self.attributes.size = self.bytes.len() as u64;
        self.attributes.mtime = now;
        self.attributes.ctime = now;
    }
}

impl Files {
    fn node(&mut self, inode: u64) -> &mut Node {
        &mut self.nodes[inode as usize - 1]
    }

    fn new_node(&mut self, kind: FileType, mode: u32, bytes: &[u8]) -> FileAttr {
        let now = SystemTime::now();
        let attributes = FileAttr {
            ino: self.nodes.len() as u64 + 1,
            size: bytes.len() as u64,
            blocks: 1,
            atime: now,
            mtime: now,
            ctime: now,
            crtime: now,
            kind,
            perm: (mode & 0o777) as u16,
            nlink: 1,
            uid: process::getuid().as_raw(),
            gid: process::getgid().as_raw(),
            rdev: 0,
            blksize: 4096,
            flags: 0,
        };
        self.nodes.push(Node { attributes, bytes: bytes.to_vec(), entries: Vec::new() });
        attributes
    }

    fn find(&mut self, folder: u64, name: &OsStr) -> Result<u64, Errno> {
        let key = key(name);
        let entry = self.node(folder).entries.iter().find(|entry| entry.key == key);
        entry.map(|entry| entry.inode).ok_or(Errno::NOENT)
    }

    fn attach(&mut self, folder: u64, name: &OsStr, inode: u64) {
        self.entries_made += 1;
        let spelled = match self.accents {
            Accents::Kept => name.to_string_lossy().into_owned(),
            Accents::Decomposed => name.to_string_lossy().nfd().collect(),
        };
        let entry = Entry { name: spelled, key: key(name), inode, position: self.entries_made };
        self.node(folder).entries.push(entry);
        self.node(folder).touch();
    }

    fn detach(&mut self, folder: u64, inode: u64) {
        self.node(folder).entries.retain(|entry| entry.inode != inode);
        self.node(folder).touch();
    }

    fn make(
        &mut self,
        (folder, name): (u64, &OsStr),
        kind: FileType,
        mode: u32,
        bytes: &[u8],
    ) -> Result<FileAttr, Errno> {
        if self.find(folder, name).is_ok() {
            return Err(Errno::EXIST);
        }
        let attributes = self.new_node(kind, mode, bytes);
        self.attach(folder, name, attributes.ino);
        Ok(attributes)
    }

    fn remove(&mut self, folder: u64, name: &OsStr) -> Result<(), Errno> {
        let inode = self.find(folder, name)?;
        if !self.node(inode).entries.is_empty() {
            return Err(Errno::NOTEMPTY);
        }
        self.detach(folder, inode);
        Ok(())
    }
}

impl Filesystem for Files {
    fn lookup(&mut self, _: &Request<'_>, folder: u64, name: &OsStr, reply: ReplyEntry) {
        answer_entry(self.find(folder, name).map(|inode| self.node(inode).attributes), reply);
    }

    fn getattr(&mut self, _: &Request<'_>, inode: u64, reply: ReplyAttr) {
        reply.attr(NO_CACHE, &self.node(inode).attributes);
    }

    fn setattr(
        &mut self,
        _: &Request<'_>,
        inode: u64,
        mode: Option<u32>,
        _user: Option<u32>,
        _group: Option<u32>,
        size: Option<u64>,
        _accessed: Option<TimeOrNow>,
        _modified: Option<TimeOrNow>,
        _changed: Option<SystemTime>,
        _handle: Option<u64>,
        _created: Option<SystemTime>,
        _renamed: Option<SystemTime>,
        _backed_up: Option<SystemTime>,
        _flags: Option<u32>,
        reply: ReplyAttr,
    ) {
        let node = self.node(inode);
        node.attributes.perm = mode.map_or(node.attributes.perm, |mode| (mode & 0o777) as u16);
        node.bytes.resize(size.unwrap_or(node.attributes.size) as usize, 0);
        node.touch();
        reply.attr(NO_CACHE, &node.attributes);
    }

    fn readlink(&mut self, _: &Request<'_>, inode: u64, reply: ReplyData) {
        reply.data(&self.node(inode).bytes);
    }

    fn mkdir(
        &mut self,
        _: &Request<'_>,
        folder: u64,
        name: &OsStr,
        mode: u32,
        _mask: u32,
        reply: ReplyEntry,
    ) {
        answer_entry(self.make((folder, name), FileType::Directory, mode, b""), reply);
    }

    fn symlink(
        &mut self,
        _: &Request<'_>,
        folder: u64,
        name: &OsStr,
        to: &Path,
        reply: ReplyEntry,
    ) {
        let target = to.as_os_str().as_bytes();
        answer_entry(self.make((folder, name), FileType::Symlink, 0o777, target), reply);
    }

    fn create(
        &mut self,
        _: &Request<'_>,
        folder: u64,
        name: &OsStr,
        mode: u32,
        _mask: u32,
        _flags: i32,
        reply: ReplyCreate,
    ) {
        match self.make((folder, name), FileType::RegularFile, mode, b"") {
            Ok(attributes) => reply.created(NO_CACHE, &attributes, 0, 0, 0),
            Err(error) => reply.error(error.raw_os_error()),
        }
    }

    fn unlink(&mut self, _: &Request<'_>, folder: u64, name: &OsStr, reply: ReplyEmpty) {
        answer(self.remove(folder, name), reply);
    }

    fn rmdir(&mut self, _: &Request<'_>, folder: u64, name: &OsStr, reply: ReplyEmpty) {
        answer(self.remove(folder, name), reply);
    }

    fn rename(
        &mut self,
        _: &Request<'_>,
        folder: u64,
        name: &OsStr,
        new_folder: u64,
        new_name: &OsStr,
        _flags: u32,
        reply: ReplyEmpty,
    ) {
        let moved = self.find(folder, name).and_then(|inode| {
            if self.find(new_folder, new_name).is_ok_and(|other| other != inode) {
                self.remove(new_folder, new_name)?;
            }
            self.detach(folder, inode);
            self.attach(new_folder, new_name, inode);
            Ok(())
        });
        answer(moved, reply);
    }

    fn read(
        &mut self,
        _: &Request<'_>,
        inode: u64,
        _handle: u64,
        offset: i64,
        size: u32,
        _flags: i32,
        _owner: Option<u64>,
        reply: ReplyData,
    ) {
        let rest = self.node(inode).bytes.get(offset as usize..).unwrap_or_default();
        reply.data(&rest[..rest.len().min(size as usize)]);
    }

    fn write(
        &mut self,
        _: &Request<'_>,
        inode: u64,
        _handle: u64,
        offset: i64,
        bytes: &[u8],
        _write_flags: u32,
        _flags: i32,
        _owner: Option<u64>,
        reply: ReplyWrite,
    ) {
        let node = self.node(inode);
        let end = offset as usize + bytes.len();
        node.bytes.resize(node.bytes.len().max(end), 0);
        node.bytes[offset as usize..end].copy_from_slice(bytes);
        node.touch();
        reply.written(bytes.len() as u32);
    }

    fn readdir(&mut self, _: &Request<'_>, inode: u64, _: u64, at: i64, mut reply: ReplyDirectory) {
        for entry in self.nodes[inode as usize - 1].entries.iter().filter(|it| it.position > at) {
            let kind = self.nodes[entry.inode as usize - 1].attributes.kind;
            if reply.add(entry.inode, entry.position, kind, &entry.name) {
                break;
            }
        }
        reply.ok();
    }
}
