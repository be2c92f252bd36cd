//! The file as redb sees it: no page gets through that is not as it was written.
//!
//! redb reaches a page only by way of the one above it, or because it wrote it. Either way its
//! checksum has passed through here. Unchecked, a changed page would be served as true, panic redb,
//! or be copied by the next write and get a new checksum.

use std::{
    collections::HashMap,
    fmt, io,
    ops::Bound,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use redb::{BackendError, StorageBackend};

use super::{
    Area,
    pages::{Flaw, Header, Holds, Link},
};
use crate::log;

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Harm {
    /// What was read is right all the same.
    Mended,
    /// Some texts may be wrong, and fail their own hashes.
    Texts,
    Unreadable,
}

/// The damage that a store has come across since it was opened.
#[derive(Default)]
pub(crate) struct Findings {
    worst: Mutex<Option<(Harm, String)>>,
    /// Why a read failed, after which redb must be opened again.
    refusal: Mutex<Option<String>>,
}

impl Findings {
    pub fn note(&self, harm: Harm, what: String) {
        let mut worst = locked(&self.worst);
        if worst.as_ref().is_none_or(|(known, _)| *known < harm) {
            *worst = Some((harm, what));
        }
    }

    pub fn at_least(&self, least: Harm) -> Option<String> {
        locked(&self.worst)
            .as_ref()
            .filter(|(harm, _)| *harm >= least)
            .map(|(_, what)| what.clone())
    }

    pub fn refusal(&self) -> Option<String> {
        locked(&self.refusal).clone()
    }

    pub fn reopened(&self) {
        *locked(&self.refusal) = None;
    }

    fn refuse(&self, what: String) -> BackendError {
        self.note(Harm::Unreadable, what.clone());
        *locked(&self.refusal) = Some(what.clone());
        io::Error::new(io::ErrorKind::InvalidData, what).into()
    }
}

pub(super) struct Checked {
    file: Arc<dyn StorageBackend>,
    /// By offset.
    links: Mutex<HashMap<u64, Link>>,
    findings: Arc<Findings>,
}

impl fmt::Debug for Checked {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.fmt(out)
    }
}

impl Checked {
    pub fn new(file: Arc<dyn StorageBackend>, findings: Arc<Findings>) -> Self {
        // Any other commit may be torn. redb checks all of such a one itself, and can fall back.
        let commit = Header::read(&*file).filter(Header::is_two_phase).and_then(|it| it.current());
        let checked = Self { file, links: Mutex::default(), findings };
        checked.expect(commit.into_iter().flat_map(|it| [it.tables, it.system]).flatten());
        checked
    }

    fn expect(&self, links: impl IntoIterator<Item = Link>) {
        locked(&self.links).extend(links.into_iter().map(|link| (link.offset, link)));
    }

    fn judge(&self, link: Link, page: &mut [u8]) -> Result<(), BackendError> {
        let flaw = Flaw { link, is_mended: link.mend(page) };
        // Entries and texts prove themselves, so one changed text need not cost its neighbours.
        let only_texts =
            || link.holds == Holds::Rows(Area::Log) && log::are_sound(link.pairs(page));
        match flaw.is_mended {
            true => self.findings.note(Harm::Mended, flaw.to_string()),
            false if only_texts() => self.findings.note(Harm::Texts, flaw.to_string()),
            false => return Err(self.findings.refuse(flaw.to_string())),
        }
        Ok(())
    }
}

macro_rules! pass_on_locks {
    ($($name:ident -> $result:ty),*) => {$(
        fn $name(&self, start: Bound<u64>, end: Bound<u64>) -> Result<$result, BackendError> {
            self.file.$name(start, end)
        }
    )*};
}

impl StorageBackend for Checked {
    fn read(&self, offset: u64, page: &mut [u8]) -> Result<(), BackendError> {
        self.file.read(offset, page).map_err(|error| {
            self.findings.refuse(format!("malote.redb cannot be read at byte {offset}: {error}"))
        })?;
        let link = locked(&self.links).get(&offset).copied();
        if let Some(link) = link.filter(|link| link.size == page.len()) {
            if !link.agrees_with(page) {
                self.judge(link, page)?;
            }
            self.expect(link.links(page));
        }
        Ok(())
    }

    fn write(&self, offset: u64, page: &[u8]) -> Result<(), BackendError> {
        self.expect((offset > 0).then(|| Link::to_written(offset, page)));
        self.file.write(offset, page)
    }

    fn len(&self) -> Result<u64, BackendError> {
        self.file.len()
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        self.file.set_len(length)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.file.sync_data()
    }

    fn close(&self) -> Result<(), BackendError> {
        self.file.close()
    }

    pass_on_locks!(
        try_lock_range -> bool,
        try_lock_shared_range -> bool,
        query_lock_range -> bool,
        lock_range -> (),
        lock_shared_range -> (),
        unlock_range -> ()
    );
}
