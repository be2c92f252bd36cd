//! The file of vectors: a header, then records that are only ever appended.
//! It is not a database, whose free pages would keep what was removed.
//!
//! The header is a magic string and the hash of the model's tag. A record is a dimension (2
//! bytes), a key (32), a kind (1), a fingerprint (8), that many numbers and a CRC-32 of it all,
//! little-endian. One with no numbers removes its key.
//!
//! A last record that a crash cut short is dropped. Any other damage empties the file, since
//! keeping the records before it would bring back vectors that were removed after it.

use std::{
    fs::{self, File},
    io::{self, BufReader, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use malote_base::{BestEffort, ignore_missing};

use super::table::{Label, Table};
use crate::{
    embedder::MAX_DIMENSION,
    platform::{private, sync_folder},
};

const MAGIC: &[u8] = b"malote vectors 1";
const HEAD_BYTES: usize = 2 + 32 + 1 + 8;
const BUFFER_BYTES: usize = 1 << 16;

pub struct Journal {
    path: PathBuf,
    header: Vec<u8>,
    file: File,
    /// Where `pending` goes. It moves only after a whole write, so a failed one leaves no gap.
    length: u64,
    pending: Vec<u8>,
    records: usize,
}

impl Journal {
    /// Replays the file into `table`.
    pub fn open(path: &Path, tag: &str, table: &mut Table) -> io::Result<Self> {
        let header = [MAGIC, blake3::hash(tag.as_bytes()).as_bytes()].concat();
        // What an interrupted rewrite left may hold vectors that are erased later.
        ignore_missing(fs::remove_file(path.with_added_extension("new")))?;
        let file = open_private(path)?;
        let (length, records, pending) = match replay(&file, &header, table)? {
            Some((length, records)) => (length, records, Vec::new()),
            None => {
                *table = Table::default();
                (0, 0, header.clone())
            }
        };
        file.set_len(length)?;
        Ok(Self { path: path.to_owned(), header, file, length, pending, records })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Live and dead.
    pub fn records(&self) -> usize {
        self.records
    }

    pub fn append(&mut self, label: Label, numbers: &[i8]) {
        self.pending.extend(record(&label, numbers));
        self.records += 1;
    }

    pub fn write_if_full(&mut self) -> io::Result<()> {
        if self.pending.len() < BUFFER_BYTES { Ok(()) } else { self.write() }
    }

    pub fn sync(&mut self) -> io::Result<()> {
        self.write()?;
        self.file.sync_data()
    }

    /// Swaps in a file with just the rows of `table`. A crash leaves the old one or the new.
    pub fn rewrite(&mut self, table: &Table) -> io::Result<()> {
        let fresh = self.path.with_added_extension("new");
        let written = self
            .write_all(&fresh, table)
            .and_then(|written| fs::rename(&fresh, &self.path).map(|()| written));
        (self.file, self.length) =
            written.inspect_err(|_| fs::remove_file(&fresh).best_effort())?;
        self.pending.clear();
        self.records = table.len();
        let folder = self.path.parent().filter(|folder| !folder.as_os_str().is_empty());
        sync_folder(folder.unwrap_or(Path::new(".")))
    }

    fn write_all(&self, path: &Path, table: &Table) -> io::Result<(File, u64)> {
        let mut writer = BufWriter::with_capacity(BUFFER_BYTES, open_private(path)?);
        writer.get_ref().set_len(0)?;
        writer.write_all(&self.header)?;
        for (label, numbers) in table.rows() {
            writer.write_all(&record(label, numbers))?;
        }
        let file = writer.into_inner()?;
        file.sync_data()?;
        let length = file.metadata()?.len();
        Ok((file, length))
    }

    fn write(&mut self) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(self.length))?;
        self.file.write_all(&self.pending)?;
        self.length += self.pending.len() as u64;
        self.pending.clear();
        Ok(())
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        self.write().best_effort();
    }
}

/// A vector gives away much of its text, so only the owner may read them.
fn open_private(path: &Path) -> io::Result<File> {
    private(&mut File::options()).read(true).write(true).create(true).truncate(false).open(path)
}

fn record(label: &Label, numbers: &[i8]) -> Vec<u8> {
    let mut record = Vec::with_capacity(HEAD_BYTES + numbers.len() + 4);
    record.extend((numbers.len() as u16).to_le_bytes());
    record.extend(label.key);
    record.push(label.kind);
    record.extend(label.fingerprint.to_le_bytes());
    record.extend(numbers.iter().map(|x| x.cast_unsigned()));
    record.extend(crc32fast::hash(&record).to_le_bytes());
    record
}

/// The bytes and the records that are whole, or nothing if the file is damaged or another's.
fn replay(file: &File, header: &[u8], table: &mut Table) -> io::Result<Option<(u64, usize)>> {
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, file);
    let mut buffer = vec![0; header.len()];
    if !fill(&mut reader, &mut buffer)? || buffer != header {
        return Ok(None);
    }
    let mut length = header.len() as u64;
    let mut records = 0;
    while fill(&mut reader, &mut buffer[..2])? {
        let count = usize::from(u16::from_le_bytes([buffer[0], buffer[1]]));
        let fits = table.dimension().map_or(count <= MAX_DIMENSION, |held| count == held);
        if count != 0 && !fits {
            return Ok(None);
        }
        buffer.resize(HEAD_BYTES + count + 4, 0);
        if !fill(&mut reader, &mut buffer[2..])? {
            break;
        }
        let (record, checksum) = buffer.split_at(HEAD_BYTES + count);
        if checksum != crc32fast::hash(record).to_le_bytes() {
            return Ok(None);
        }
        apply(record, table);
        length += buffer.len() as u64;
        records += 1;
    }
    Ok(Some((length, records)))
}

fn apply(record: &[u8], table: &mut Table) {
    let label = Label {
        key: record[2..34].try_into().expect("32 bytes"),
        kind: record[34],
        fingerprint: u64::from_le_bytes(record[35..HEAD_BYTES].try_into().expect("8 bytes")),
    };
    let numbers: Vec<i8> = record[HEAD_BYTES..].iter().map(|x| x.cast_signed()).collect();
    if numbers.is_empty() {
        table.remove(&label.key);
    } else {
        table.put(label, &numbers);
    }
}

/// Whether there was enough left to fill `buffer`.
fn fill(reader: &mut impl Read, buffer: &mut [u8]) -> io::Result<bool> {
    match reader.read_exact(buffer) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(false),
        other => other.map(|()| true),
    }
}
