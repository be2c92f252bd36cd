//! Which texts and blobs a device should hold, and dropping those that it should not.
//!
//! An erasure covers every text of a record but those written after it, so it also catches the
//! revisions that were still on their way. A text that is neither held nor erased is *missing*,
//! and peers are asked for it: a late erasure may have taken it before its cut arrived.
//!
//! Texts and blobs also *lapse*, when their author withdraws them or their lifetime is over. That
//! is housekeeping, so the file is not rewritten for it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    BlobId, Cache, Draft, Entry, EntryId, Fact, Local, Order, RecordId, Result, SpaceId, Table,
    Text, TextId, Timestamp, View, changes,
    log::{self, Logged},
    rows::Rows,
    work,
};

/// By record (none for the whole space) and order.
const ERASURES: Table<Order, Cache> = Table::new("erasures");
/// By text.
const ERASED_TEXTS: Table<(), Cache> = Table::new("erased");
/// Has a row in each space with an erasure or a withdrawal, so that the others need not look.
const ANY: Table<(), Cache> = Table::new("erasing");
/// By record and the device that withdrew its own texts and blobs from it.
const WITHDRAWN: Table<(), Cache> = Table::new("withdrawn");
/// In the device's space, by the end of an entry's lifetime and its log row.
const EXPIRING: Table<(Timestamp, u64), Cache> = Table::new("expiring");
/// In the device's space: the time up to which lifetimes have been ended.
const EXPIRED: Table<Timestamp, Local> = Table::new("expired");
/// By record and log row.
pub(crate) const REVISIONS: Table<u64, Cache> = Table::new("revisions");
/// By text, but for those of work.
const MISSING: Table<TextId, Cache> = Table::new("missing");
/// In the device's space, by blob, space, log row and record.
const BLOBS: Table<(BlobId, u64, SpaceId), Cache> = Table::new("blobs");
/// The log row up to which this device has dropped a space's texts of its own accord.
const PURGED: Table<u64, Local> = Table::new("purged");
/// By record and text, or none for its blobs: what was erased by entries that a restore took away.
const KEPT_ERASED: Table<Part, Local> = Table::new("erased.kept");
/// The erasures that a repair found, and could not put in the log.
const HELD: Table<Vec<Held>, Local> = Table::new("erased.held");
/// By order.
const ERASING: Table<Order, Cache> = Table::new("erasures.entries");
/// In the device's space: has a row while the file may still hold bytes that were dropped.
pub(crate) const SCRUB: Table<(), Local> = Table::new("scrub");

#[derive(Default, Serialize, Deserialize)]
pub struct Erasure {
    /// With all their revisions and blobs.
    pub records: Vec<RecordId>,
    pub texts: Vec<TextId>,
    /// All that its author held of the space.
    pub everything: bool,
}

impl Fact for Erasure {
    const KIND: &'static str = "owner.erased";
}

/// An erasure whose past is not known, so that time must tell what it covers.
#[derive(Serialize, Deserialize)]
pub(crate) struct Held {
    entry: EntryId,
    time: Timestamp,
    erasure: Erasure,
}

impl Held {
    pub fn in_entry(id: EntryId, entry: &Entry) -> impl Iterator<Item = Self> {
        entry.facts().map(move |erasure| Self { entry: id, time: entry.time, erasure })
    }

    pub fn covers(&self, entry: &Entry, record: RecordId, text: Option<TextId>) -> bool {
        let Erasure { records, texts, everything } = &self.erasure;
        text.is_some_and(|text| texts.contains(&text))
            || (entry.time <= self.time && (*everything || records.contains(&record)))
    }
}

/// Those whose entries are still not in the log.
fn held(view: View<'_>) -> Result<Vec<Held>> {
    let mut held = Vec::new();
    for erasure in view.get(HELD, ())?.unwrap_or_default() {
        held.extend(view.locate(erasure.entry)?.is_none().then_some(erasure));
    }
    Ok(held)
}

/// Makes these erasures count until their entries are in the log, and lets go of those that are.
pub(crate) fn hold(rows: &mut Rows, space: SpaceId, more: Vec<Held>) -> Result<()> {
    if more.is_empty() && rows.view(space).get(HELD, ())?.is_none() {
        return Ok(());
    }
    let mut all = held(rows.view(space))?;
    all.retain(|old| more.iter().all(|new| new.entry != old.entry));
    all.extend(more);
    match all.is_empty() {
        true => rows.remove(space, HELD, ()),
        false => rows.put(space, HELD, (), &all),
    }
    reconcile_rows(rows, log::orders(rows.view(space)).all()?)
}

/// Every erasure of the space, for the texts of an entry that is not in the log.
pub(crate) fn all_as_held(view: View<'_>) -> Result<Vec<Held>> {
    let mut all = held(view)?;
    for id in entries(view)?.into_iter().map(Order::entry) {
        all.extend(Held::in_entry(id, &view.entry(id)?));
    }
    Ok(all)
}

/// Drops the texts and blobs that its own device gave these records.
#[derive(Serialize, Deserialize)]
pub struct Withdrawal {
    pub records: Vec<RecordId>,
}

impl Fact for Withdrawal {
    const KIND: &'static str = "withdrawn";
}

/// Whether an entry's lifetime is over. One that is still running is noted for `expire`.
fn has_expired(rows: &mut Rows, sequence: u64, order: Order, entry: &Entry) -> Result<bool> {
    let Some(seconds) = entry.lifetime else { return Ok(false) };
    let end = rows.view(entry.space).born(order)? + Duration::from_secs(seconds.into());
    let expired = rows.view(SpaceId::DEVICE).get(EXPIRED, ())?.is_some_and(|until| end <= until);
    if expired {
        rows.remove(SpaceId::DEVICE, EXPIRING, (end, sequence));
    } else {
        rows.put(SpaceId::DEVICE, EXPIRING, (end, sequence), &(end, sequence));
    }
    Ok(expired)
}

/// Returns whether any lifetime was over.
pub(crate) fn expire(rows: &mut Rows, now: Timestamp) -> Result<bool> {
    let view = rows.view(SpaceId::DEVICE);
    let mut over = Vec::new();
    for row in view.scan(EXPIRING, ()).values()? {
        match row? {
            (end, sequence) if end <= now => over.push(sequence),
            _ => break,
        }
    }
    // A clock that was once far ahead must not end the lifetimes of later entries.
    let any = !over.is_empty();
    if any || view.get(EXPIRED, ())?.is_some_and(|until| until > now) {
        rows.put(SpaceId::DEVICE, EXPIRED, (), &now);
    }
    reconcile_rows(rows, over).map(|()| any)
}

fn is_erased(
    view: View<'_>,
    record: RecordId,
    text: Option<TextId>,
    sequence: u64,
    order: Order,
) -> Result<bool> {
    if view.get(PURGED, ())?.is_some_and(|last| sequence <= last) {
        return Ok(true);
    }
    is_erased_for_all(view, record, text, order)
}

fn is_erased_for_all(
    view: View<'_>,
    record: RecordId,
    text: Option<TextId>,
    order: Order,
) -> Result<bool> {
    if view.get(KEPT_ERASED, (record, text))?.is_some() {
        return Ok(true);
    }
    if view.get(ANY, ())?.is_none() {
        return Ok(false);
    }
    for erasure in view.scan(ERASURES, None::<RecordId>).values()? {
        if view.saw(erasure?, order)? {
            return Ok(true);
        }
    }
    for erasure in view.scan(ERASURES, Some(record)).values()? {
        if !view.saw(order, erasure?)? {
            return Ok(true);
        }
    }
    Ok(text.map(|text| view.get(ERASED_TEXTS, text)).transpose()?.flatten().is_some())
}

fn set_missing(rows: &mut Rows, entry: &Entry, named: (TextId, RecordId), is_missing: bool) {
    let (text, _) = named;
    match is_missing {
        _ if entry.is_work() => work::set_absent(rows, entry, named, is_missing),
        true => rows.put(entry.space, MISSING, text, &text),
        false => rows.remove(entry.space, MISSING, text),
    }
}

/// Brings one entry's texts and blobs in line. Returns whether it may want any from peers.
fn reconcile(rows: &mut Rows, sequence: u64, order: Order, entry: &Entry) -> Result<bool> {
    let space = entry.space;
    let mut wants = false;
    let expired = has_expired(rows, sequence, order, entry)?;
    let has_lapsed = |rows: &Rows, record: RecordId| -> Result<bool> {
        let view = rows.view(space);
        Ok(expired
            || (view.get(ANY, ())?.is_some()
                && view.get(WITHDRAWN, (record, entry.device))?.is_some()))
    };
    let held = held(rows.view(space))?;
    let is_erased = |rows: &Rows, record: RecordId, text: Option<TextId>| -> Result<bool> {
        Ok(held.iter().any(|erasure| erasure.covers(entry, record, text))
            || is_erased(rows.view(space), record, text, sequence, order)?)
    };
    for (part, &(text, record)) in (1..).zip(&entry.texts) {
        let erased = is_erased(rows, record, Some(text))?;
        changes::note(rows, space, record, erased);
        match (erased || has_lapsed(rows, record)?, log::has_text(rows, sequence, part)?) {
            (true, true) => {
                log::set_text(rows, sequence, part, None);
                if erased {
                    rows.put(SpaceId::DEVICE, SCRUB, (), &());
                }
            }
            (true, false) => set_missing(rows, entry, (text, record), false),
            (false, false) => {
                set_missing(rows, entry, (text, record), true);
                wants = true;
            }
            (false, true) => {}
        }
    }
    for &(blob, size, record) in &entry.blobs {
        if has_lapsed(rows, record)? || is_erased(rows, record, None)? {
            rows.remove(SpaceId::DEVICE, BLOBS, (blob, space, sequence, record));
        } else {
            rows.put(SpaceId::DEVICE, BLOBS, (blob, space, sequence, record), &(blob, size, space));
        }
        wants = true;
    }
    Ok(wants)
}

fn reconcile_rows(rows: &mut Rows, sequences: Vec<u64>) -> Result<()> {
    for sequence in sequences {
        let logged = Logged::load(rows, sequence)?;
        let entry = logged.parse()?;
        reconcile(rows, sequence, rows.view(entry.space).order_of(logged.entry.id())?, &entry)?;
    }
    Ok(())
}

/// Takes in an entry, and any erasure that it carries. Returns whether what is wanted changed.
pub(crate) fn project(
    rows: &mut Rows,
    sequence: u64,
    order: Order,
    entry: &Entry,
    late: bool,
) -> Result<bool> {
    let space = entry.space;
    for record in entry.texts.iter().map(|text| text.1).chain(entry.blobs.iter().map(|blob| blob.2))
    {
        rows.put(space, REVISIONS, (record, sequence), &sequence);
    }
    let mut changed = reconcile(rows, sequence, order, entry)?;
    for erasure in entry.facts::<Erasure>().filter(|_| !late) {
        let mut affected = Vec::new();
        rows.put(space, ERASING, order, &order);
        rows.put(space, ANY, (), &());
        for record in erasure.records {
            rows.put(space, ERASURES, (Some(record), order), &order);
            affected.extend(rows.view(space).scan(REVISIONS, record).all()?);
        }
        for text in erasure.texts {
            rows.put(space, ERASED_TEXTS, text, &());
            // Two imports of one file give a record the same text twice.
            if let Some((sequence, part)) = rows.view(space).text_place(text)? {
                let (_, record) = Logged::load(rows, sequence)?.parse()?.texts[part as usize - 1];
                affected.extend(rows.view(space).scan(REVISIONS, record).all()?);
            }
        }
        if erasure.everything {
            rows.put(space, ERASURES, (None::<RecordId>, order), &order);
            affected = log::orders(rows.view(space)).all()?;
        }
        affected.sort();
        affected.dedup();
        reconcile_rows(rows, affected)?;
        changed = true;
    }
    for record in entry.facts().filter(|_| !late).flat_map(|Withdrawal { records }| records) {
        rows.put(space, ANY, (), &());
        rows.put(space, WITHDRAWN, (record, entry.device), &());
        reconcile_rows(rows, rows.view(space).scan(REVISIONS, record).all()?)?;
        changed = true;
    }
    Ok(changed)
}

/// Before a space is projected again, when an erasure may turn out to be late.
pub(crate) fn forget(rows: &mut Rows, space: SpaceId) -> Result<()> {
    rows.clear(space, ERASURES)?;
    rows.clear(space, ERASING)?;
    rows.clear(space, WITHDRAWN)?;
    rows.clear(space, ERASED_TEXTS)
}

pub(crate) fn set_purged(rows: &mut Rows, space: SpaceId, last: Option<u64>) -> Result<()> {
    match last {
        Some(last) => rows.put(space, PURGED, (), &last),
        None => rows.remove(space, PURGED, ()),
    }
    reconcile_rows(rows, log::orders(rows.view(space)).all()?)
}

/// The entries whose erasures count.
pub(crate) fn entries(view: View<'_>) -> Result<Vec<Order>> {
    view.scan(ERASING, ()).all()
}

pub(crate) fn keeps_any(view: View<'_>) -> Result<bool> {
    Ok(view.scan(KEPT_ERASED, ()).first()?.is_some())
}

/// A record, and one of its texts or else its blobs.
pub(crate) type Part = (RecordId, Option<TextId>);

pub(crate) fn all_erased(view: View<'_>) -> Result<Vec<Part>> {
    let mut erased = view.scan(KEPT_ERASED, ()).all()?;
    for sequence in log::orders(view).values()? {
        let logged = Logged::load(view.rows, sequence?)?;
        let entry = logged.parse()?;
        let order = view.order_of(logged.entry.id())?;
        let texts = entry.texts.iter().map(|&(text, record)| (record, Some(text)));
        for (record, text) in texts.chain(entry.blobs.iter().map(|blob| (blob.2, None))) {
            erased.extend(is_erased_for_all(view, record, text, order)?.then_some((record, text)));
        }
    }
    erased.sort();
    erased.dedup();
    Ok(erased)
}

/// Drops these on this device, whether it has them now or gets them later.
pub(crate) fn keep_erased(rows: &mut Rows, space: SpaceId, erased: &[Part]) -> Result<()> {
    erased.iter().for_each(|part| rows.put(space, KEPT_ERASED, part, part));
    reconcile_rows(rows, log::orders(rows.view(space)).all()?)
}

/// Stores a text if it is missing. Returns whether it was.
pub(crate) fn fill(rows: &mut Rows, space: SpaceId, text: Text) -> Result<bool> {
    let view = rows.view(space);
    let id = text.id();
    let Some((sequence, part)) = view.text_place(id)? else { return Ok(false) };
    let entry = Logged::load(rows, sequence)?.parse()?;
    let named = entry.texts[part as usize - 1];
    let is_missing = match entry.is_work() {
        true => work::is_absent(view, &entry, named)?,
        false => view.get(MISSING, id)?.is_some(),
    };
    if !is_missing {
        return Ok(false);
    }
    log::set_text(rows, sequence, part, Some(text));
    for &(_, record) in &entry.texts {
        changes::note(rows, space, record, false);
    }
    set_missing(rows, &entry, named, false);
    Ok(true)
}

/// The log row and the record of each use of a blob that is not erased, in any space.
pub(crate) fn uses_of(view: View<'_>, blob: BlobId) -> Result<Vec<(u64, RecordId)>> {
    let used = |key: &[u8]| {
        let (rest, record) = key.split_last_chunk()?;
        Some((u64::from_be_bytes(*rest.last_chunk()?), RecordId(*record)))
    };
    let rows = view.of(SpaceId::DEVICE).scan(BLOBS, blob).rows()?;
    rows.filter_map(|row| row.map(|row| used(&row.key)).transpose()).collect()
}

impl Draft {
    /// Ties a blob, which is already on this device, to a record.
    pub fn blob(&mut self, record: RecordId, blob: BlobId, size: u64) {
        self.blobs.push((blob, size, record));
    }

    /// Has each device drop the entry's texts and blobs once it is this old.
    pub fn expire_after(&mut self, lifetime: Duration) {
        self.lifetime = Some(lifetime.as_secs().try_into().unwrap_or(u32::MAX));
    }
}

impl<'a> View<'a> {
    /// Not those of work, which `wanted_texts` adds.
    pub fn missing_texts(self) -> Result<Vec<TextId>> {
        self.scan(MISSING, ()).all()
    }

    pub fn is_purged(self) -> Result<bool> {
        Ok(self.get(PURGED, ())?.is_some())
    }

    /// Each use of a blob that is not erased, in any space, with its size.
    pub fn blobs(self, only: Option<BlobId>) -> Result<Vec<(BlobId, u64, SpaceId)>> {
        let all = self
            .of(SpaceId::DEVICE)
            .scan(BLOBS, only.as_ref().map_or(&[][..], |blob| &blob.0))
            .all()?;
        Ok(all.into_iter().filter(|used| self.sees(used.2)).collect())
    }

    /// The records with a text or a blob, erased or not, whose id begins with these bytes.
    pub fn records_from(
        self,
        prefix: &[u8],
    ) -> Result<impl Iterator<Item = Result<RecordId>> + use<'a>> {
        let rows = self.scan(REVISIONS, prefix).rows()?;
        Ok(rows.map(|row| Ok(RecordId(row?.key.first_chunk().copied().unwrap_or_default()))))
    }

    /// Calls `visit` with each text of the space that is held.
    pub fn visit_texts(self, mut visit: impl FnMut(RecordId, TextId, &Text)) -> Result<()> {
        for sequence in log::orders(self).values()? {
            let sequence = sequence?;
            let named = Logged::load(self.rows, sequence)?.parse()?.texts;
            for (&(id, record), text) in named.iter().zip(Logged::texts(self.rows, sequence)?) {
                text.inspect(|text| visit(record, id, text));
            }
        }
        Ok(())
    }

    /// The records of the space that use a blob.
    pub fn users_of(self, blob: BlobId) -> Result<Vec<RecordId>> {
        let rows = self.of(SpaceId::DEVICE).scan(BLOBS, (blob, self.space)).rows()?;
        rows.map(|row| Ok(RecordId(row?.key.last_chunk().copied().unwrap_or_default()))).collect()
    }
}
