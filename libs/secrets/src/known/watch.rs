//! Hearing which folders have changed, where the system tells that before a change returns.

#[cfg(target_os = "linux")]
pub use linux::Watch;
#[cfg(not(target_os = "linux"))]
pub use other::Watch;

/// What has happened since the last time.
#[derive(Default)]
pub struct News {
    /// The folders in which a folder or an env file came or went.
    pub changed: Vec<i32>,
    /// Whether any folder may have changed.
    pub is_incomplete: bool,
}

#[cfg(target_os = "linux")]
mod linux {
    use std::{fs, mem::MaybeUninit, os::fd::OwnedFd, path::Path};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};

    use super::News;
    use crate::paths::sets_variables;

    /// Editors and build tools need the user's watches too, so a tree takes only this part of them.
    const SHARE: usize = 32;

    /// The magic numbers of ext4, XFS, Btrfs, ZFS, F2FS, bcachefs, tmpfs and overlayfs. A shared or
    /// a network disk tells nothing of what another machine changes.
    const LOCAL_SYSTEMS: [u32; 8] = [
        0xef53,
        0x5846_5342,
        0x9123_683e,
        0x2fc1_2fc1,
        0xf2f5_2010,
        0xca45_1a4e,
        0x0102_1994,
        0x794c_7630,
    ];

    pub struct Watch {
        inotify: OwnedFd,
        room: usize,
    }

    impl Watch {
        pub fn new() -> Option<Self> {
            let limit = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok();
            let limit = limit.and_then(|it| it.trim().parse().ok()).unwrap_or(8192);
            let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Self { inotify, room: limit / SHARE })
        }

        pub fn add(&mut self, folder: &Path) -> Option<i32> {
            let room = self.room.checked_sub(1)?;
            if !LOCAL_SYSTEMS.contains(&(rustix::fs::statfs(folder).ok()?.f_type as u32)) {
                return None;
            }
            let flags = WatchFlags::CREATE
                | WatchFlags::DELETE
                | WatchFlags::MOVE
                | WatchFlags::DELETE_SELF
                | WatchFlags::MOVE_SELF
                | WatchFlags::ONLYDIR;
            let id = inotify::add_watch(&self.inotify, folder, flags).ok()?;
            self.room = room;
            Some(id)
        }

        pub fn remove(&mut self, id: i32) {
            #[expect(clippy::let_underscore_must_use, reason = "it goes with its folder")]
            let _ = inotify::remove_watch(&self.inotify, id);
            self.room += 1;
        }

        pub fn news(&self) -> News {
            let mut buffer = [MaybeUninit::uninit(); 4096];
            let mut reader = Reader::new(&self.inotify, &mut buffer);
            let mut news = News::default();
            while let Ok(event) = reader.next() {
                // A folder that moves takes all those under it along, and they do not say so.
                let is_vague = ReadFlags::QUEUE_OVERFLOW | ReadFlags::MOVE_SELF;
                news.is_incomplete |= event.events().intersects(is_vague);
                let matters = event.events().contains(ReadFlags::ISDIR)
                    || event.file_name().is_none_or(|name| sets_variables(name.to_bytes()));
                news.changed.extend(matters.then_some(event.wd()));
            }
            news
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod other {
    /// There is none, so each folder's time is looked at.
    pub enum Watch {}

    impl Watch {
        pub fn new() -> Option<Self> {
            None
        }

        pub fn add(&mut self, _: &std::path::Path) -> Option<i32> {
            match *self {}
        }

        pub fn remove(&mut self, _: i32) {
            match *self {}
        }

        pub fn news(&self) -> super::News {
            match *self {}
        }
    }
}
