//! redb's file, read without redb.
//!
//! redb keeps a checksum of each page in the page above it, but compares them only for the whole
//! file at once, and reads nothing of a file that fails. Checking a page when it is read, and
//! saving the sound ones, takes this reader of its format 3. Nothing here trusts a number that it
//! reads.

use redb::StorageBackend;
use xxhash_rust::xxh3::xxh3_128;

use super::{Area, Seal, database, mend};

const PAGE: usize = 4096;
const REGION: u64 = 1 << 32;
const MAGIC: &[u8] = b"redb\x1a\x0a\xa9\x0d\x0a";
/// The size of a page, and how many pages a region has in its header and in all.
const GEOMETRY: [usize; 3] = [PAGE, 0, 1 << 20];
const VERSION: u8 = 3;
const SLOTS_AT: usize = 64;
const SLOT: usize = 128;
const LEAF: u8 = 1;
const BRANCH: u8 = 2;
/// More than a page with the largest text takes.
const LARGEST_PAGE: usize = 64 << 20;

fn array_at<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

fn number_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(array_at(bytes, at)?) as usize)
}

/// Of a leaf's pairs, or a branch's keys.
fn count(page: &[u8]) -> usize {
    array_at(page, 2).map_or(0, u16::from_le_bytes).into()
}

/// What the tree that a page is in holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Holds {
    /// The roots of our tables.
    Tables,
    Rows(Area),
    Seal,
    /// The roots of redb's own tables.
    SystemTables,
    System,
    /// Not known of a page that this process wrote, whose checksum is of all its bytes.
    Unknown,
}

/// The size of every key and of every value, in a table where those are fixed.
#[derive(Clone, Copy, Default)]
struct Widths([Option<u16>; 2]);

impl Widths {
    /// Where a leaf's key or value ends. Its keys come first, and are numbered before its values.
    fn end(self, leaf: &[u8], item: usize) -> Option<usize> {
        let pairs = count(leaf);
        let [key, value] = self.0;
        match (item.checked_sub(pairs), key, value) {
            (None, Some(width), _) => Some(self.start(leaf, 0)? + usize::from(width) * (item + 1)),
            (Some(index), _, Some(width)) => {
                Some(self.start(leaf, pairs)? + usize::from(width) * (index + 1))
            }
            (Some(index), Some(_), None) => number_at(leaf, 4 + 4 * index),
            _ => number_at(leaf, 4 + 4 * item),
        }
    }

    fn start(self, leaf: &[u8], item: usize) -> Option<usize> {
        let lists = self.0.iter().filter(|width| width.is_none()).count();
        item.checked_sub(1).map_or(Some(4 + 4 * lists * count(leaf)), |last| self.end(leaf, last))
    }

    /// How many of a page's bytes its checksum covers.
    fn used(self, page: &[u8]) -> Option<usize> {
        let last = count(page).checked_sub(1)?;
        let after_links = 8 + 24 * (last + 2);
        match (*page.first()?, self.0[0]) {
            (LEAF, _) => self.end(page, 2 * last + 1),
            (BRANCH, Some(width)) => Some(after_links + usize::from(width) * (last + 1)),
            (BRANCH, None) => number_at(page, after_links + 4 * last),
            _ => None,
        }
    }

    fn pairs(self, page: &[u8]) -> impl Iterator<Item = Option<(&[u8], &[u8])>> {
        let pairs = if page.first() == Some(&LEAF) { count(page) } else { 0 };
        let item = move |item| page.get(self.start(page, item)?..self.end(page, item)?);
        (0..pairs).map(move |index| item(index).zip(item(pairs + index)))
    }
}

/// Where a page is, and what its checksum must be.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub offset: u64,
    pub size: usize,
    pub holds: Holds,
    checksum: [u8; 16],
    widths: Widths,
}

impl Link {
    fn new(number: [u8; 8], checksum: [u8; 16], holds: Holds, widths: Widths) -> Self {
        let number = u64::from_le_bytes(number);
        let order = number >> 59;
        let index = number & (0xf_ffff >> order);
        let region = (number >> 20) & 0xf_ffff;
        let offset = PAGE as u64 + region * REGION + index * ((PAGE as u64) << order);
        Self { offset, size: PAGE << order, holds, checksum, widths }
    }

    /// The root that is stored at `at`, unless the byte at `flag` says that its tree is empty.
    fn root(bytes: &[u8], [flag, at]: [usize; 2], holds: Holds, widths: Widths) -> Option<Self> {
        let link = Self::new(array_at(bytes, at)?, array_at(bytes, at + 8)?, holds, widths);
        (*bytes.get(flag)? != 0).then_some(link)
    }

    pub fn to_written(offset: u64, page: &[u8]) -> Self {
        let checksum = xxh3_128(page).to_le_bytes();
        Self {
            offset,
            size: page.len(),
            holds: Holds::Unknown,
            checksum,
            widths: Widths::default(),
        }
    }

    fn covered(self, page: &[u8]) -> Option<&[u8]> {
        if self.holds == Holds::Unknown { Some(page) } else { page.get(..self.widths.used(page)?) }
    }

    pub fn agrees_with(self, page: &[u8]) -> bool {
        self.covered(page).is_some_and(|bytes| xxh3_128(bytes).to_le_bytes() == self.checksum)
    }

    pub fn mend(self, page: &mut [u8]) -> bool {
        mend(page, self.size, |page| self.agrees_with(page))
    }

    /// A leaf's keys and values, with none for a pair that lies outside it.
    pub fn pairs(self, page: &[u8]) -> impl Iterator<Item = Option<(&[u8], &[u8])>> {
        self.widths.pairs(page)
    }

    /// The pages below a sound one.
    pub fn links(self, page: &[u8]) -> Vec<Self> {
        let children = count(page) + 1;
        let child = |index: usize| {
            let number = array_at(page, 8 + 16 * children + 8 * index)?;
            Some(Self::new(number, array_at(page, 8 + 16 * index)?, self.holds, self.widths))
        };
        let table = |(name, definition): (&[u8], &[u8])| {
            let width = |flag: usize| {
                let width = array_at(definition, flag + 1).map(u16::from_le_bytes);
                width.filter(|_| definition[flag] != 0)
            };
            let holds = database::table_named(name).filter(|_| self.holds == Holds::Tables);
            let widths = Widths([width(42), width(47)]);
            Self::root(definition, [9, 10], holds.unwrap_or(Holds::System), widths)
        };
        match (page.first(), self.holds) {
            (_, Holds::Unknown) => Vec::new(),
            (Some(&BRANCH), _) => (0..children).filter_map(child).collect(),
            (_, Holds::Tables | Holds::SystemTables) => {
                self.pairs(page).flatten().filter_map(table).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// One of the two commits that the file's header names.
#[derive(Clone, Copy)]
pub(crate) struct Commit {
    number: u64,
    pub tables: Option<Link>,
    pub system: Option<Link>,
}

impl Commit {
    fn is_sound(slot: &[u8]) -> bool {
        let (bytes, checksum) = slot.split_at(SLOT - 16);
        bytes[0] == VERSION && xxh3_128(bytes).to_le_bytes() == checksum
    }

    fn of(slot: &[u8]) -> Option<Self> {
        Self::is_sound(slot).then_some(Self {
            number: u64::from_le_bytes(array_at(slot, 104)?),
            tables: Link::root(slot, [1, 8], Holds::Tables, Widths::default()),
            system: Link::root(slot, [2, 40], Holds::SystemTables, Widths::default()),
        })
    }

    pub fn seal(self, file: &dyn StorageBackend) -> Option<Seal> {
        let mut seal = None;
        let leads_there = |holds| matches!(holds, Holds::Tables | Holds::Seal);
        walk(file, self.tables, leads_there, |holds, _, value| {
            if holds == Holds::Seal {
                seal = value.try_into().ok();
            }
        });
        seal
    }
}

pub(crate) struct Header([u8; SLOTS_AT + 2 * SLOT]);

impl Header {
    /// None if the file is too short for one.
    pub fn read(file: &dyn StorageBackend) -> Option<Self> {
        let mut header = Self([0; _]);
        file.read(0, &mut header.0).ok().map(|()| header)
    }

    /// Of the part that has no checksum, and never changes.
    pub fn is_as_made(&self) -> bool {
        self.0.starts_with(MAGIC)
            && [12, 16, 20].map(|at| number_at(&self.0, at)) == GEOMETRY.map(Some)
    }

    /// A page of the current commit that is lost, if the file is shorter than this says. A power
    /// cut can leave it so too, but then takes no such page.
    pub fn cut_page(&self, file: &dyn StorageBackend) -> Option<Flaw> {
        let [regions, pages] = [24, 28].map(|at| number_at(&self.0, at).unwrap_or(0) as u64);
        let length = (regions * REGION).saturating_add((1 + pages) * PAGE as u64);
        let is_short = self.is_two_phase() && file.len().is_ok_and(|found| found < length);
        let commit = self.current().filter(|_| is_short)?;
        let flaws =
            [commit.tables, commit.system].map(|root| walk(file, root, |_| true, |_, _, _| ()));
        flaws.into_iter().flatten().find(|flaw| !flaw.is_mended)
    }

    /// Whether the current commit's pages were synced before it became that.
    pub fn is_two_phase(&self) -> bool {
        self.0[MAGIC.len()] & 4 != 0
    }

    fn slot(&self, is_current: bool) -> std::ops::Range<usize> {
        let is_second = (self.0[MAGIC.len()] & 1 != 0) == is_current;
        let start = SLOTS_AT + SLOT * usize::from(is_second);
        start..start + SLOT
    }

    pub fn current(&self) -> Option<Commit> {
        Commit::of(&self.0[self.slot(true)])
    }

    pub fn other(&self) -> Option<Commit> {
        Commit::of(&self.0[self.slot(false)])
    }

    pub fn mend_current(&mut self) -> bool {
        let slot = self.slot(true);
        mend(&mut self.0[slot], SLOT, Commit::is_sound)
    }

    /// The seal of the other commit, if that is the later one. A crash leaves that, and so does a
    /// flip of the bit that says which is current.
    pub fn later_seal(&self, file: &dyn StorageBackend) -> Option<Seal> {
        let current = self.current()?;
        let seal = self.other().filter(|other| other.number > current.number)?.seal(file)?;
        (current.seal(file) != Some(seal)).then_some(seal)
    }
}

/// A page that does not agree with its checksum.
pub(crate) struct Flaw {
    pub link: Link,
    pub is_mended: bool,
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let what = if self.is_mended { "has a flipped bit" } else { "is changed or gone" };
        write!(out, "the page at byte {} of malote.redb {what}", self.link.offset)
    }
}

/// Gives `visit` the pairs of every leaf that can be trusted, in the trees that are `wanted`.
pub(crate) fn walk(
    file: &dyn StorageBackend,
    root: Option<Link>,
    wanted: impl Fn(Holds) -> bool,
    mut visit: impl FnMut(Holds, &[u8], &[u8]),
) -> Vec<Flaw> {
    let mut pending = Vec::from_iter(root);
    let mut flaws = Vec::new();
    while let Some(link) = pending.pop() {
        let mut page = vec![0; link.size.min(LARGEST_PAGE)];
        let is_read = file.read(link.offset, &mut page).is_ok();
        if !is_read || !link.agrees_with(&page) {
            let is_mended = is_read && link.mend(&mut page);
            flaws.push(Flaw { link, is_mended });
            if !is_mended {
                continue;
            }
        }
        link.pairs(&page).flatten().for_each(|(key, value)| visit(link.holds, key, value));
        pending.extend(link.links(&page).into_iter().rev().filter(|link| wanted(link.holds)));
    }
    flaws
}

/// Gives `visit` the pairs of all that looks like a leaf with keys of that size: in use or freed,
/// sound or not.
pub(crate) fn carve(
    file: &dyn StorageBackend,
    key_size: usize,
    mut visit: impl FnMut(&[u8], &[u8]),
) {
    let length = file.len().unwrap_or(0);
    let widths = Widths::default();
    for offset in (PAGE as u64..length).step_by(PAGE) {
        let read = |size: usize| {
            let mut page = vec![0; (length - offset).min(size as u64) as usize];
            file.read(offset, &mut page).ok().map(|()| page)
        };
        let Some(start) = read(PAGE).filter(|page| page[0] == LEAF) else { continue };
        if widths.end(&start, 0) != widths.start(&start, 0).map(|at| at + key_size) {
            continue;
        }
        let page = widths.used(&start).filter(|&size| size <= LARGEST_PAGE).and_then(read);
        for (key, value) in widths.pairs(&page.unwrap_or(start)).flatten() {
            visit(key, value);
        }
    }
}
