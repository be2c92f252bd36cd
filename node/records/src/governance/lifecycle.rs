//! The lifecycles of blockers, decisions and approvals, as append-only events.
//!
//! Invariant: a record's status is that of its *heads*, the events that no other has seen. If
//! they disagree, the one furthest down `GovernedStatus` stands, and that is a conflict.

use malote_api::{
    Code, OpError, OpName,
    conflicts::ConflictKind,
    error::check_version,
    governance::{
        GovernedEvent, GovernedStatus, GovernedTimeline, approvals::ListApprovals,
        blockers::ListBlockers, charter::CharterParts, decisions::GetDecisions,
    },
    input::Id,
    kinds::RecordKind,
};
use malote_store::{
    Applied, Draft, Fact, Order, Origin, Projection, Prose, RecordId, Result, Scan, State, Table,
    Timestamp, View,
};
use serde::{Deserialize, Serialize};

use crate::{
    Context,
    conflicts::{self, RivalVersion, Shown},
    context::ERASED,
    sorted_rows::SortedRows,
};

/// By kind, record and order.
const EVENTS: Table<(Origin, Moved)> = Table::new("governance.events");
/// By kind and record.
const STANDINGS: Table<GovernedPosition> = Table::new("governance.standings");
/// By what each is about, and its own id.
const ABOUT: Table<RecordId> = Table::new("governance.about");
const SHELVES: SortedRows<RecordId> = SortedRows::new("governance.shelves", "governance.counts");

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GovernedKind {
    Blocker,
    Decision,
    Approval,
}

impl From<GovernedKind> for RecordKind {
    fn from(kind: GovernedKind) -> Self {
        match kind {
            GovernedKind::Blocker => Self::Blocker,
            GovernedKind::Decision => Self::Decision,
            GovernedKind::Approval => Self::Approval,
        }
    }
}

/// A list of one kind's records, oldest first.
#[derive(Clone, Copy)]
pub enum GovernedShelf {
    All,
    /// Open and mitigated blockers, accepted decisions, pending approvals.
    Live,
    Over,
    Status(GovernedStatus),
}

impl GovernedShelf {
    fn key(self) -> u8 {
        match self {
            Self::All => 0,
            Self::Live => 1,
            Self::Over => 2,
            Self::Status(status) => 3 + status as u8,
        }
    }

    fn holding(status: GovernedStatus) -> [Self; 3] {
        [Self::All, if status.is_live() { Self::Live } else { Self::Over }, Self::Status(status)]
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct GovernedWords {
    pub title: String,
    pub body: String,
    /// A decision's note, or why an approval is asked for.
    #[serde(default)]
    pub note: Option<String>,
    #[serde(default)]
    pub assignee: Option<String>,
    /// For a change to the charter: the parts that it sets.
    #[serde(default)]
    pub charter: Option<CharterParts>,
    /// For an imported decision: whether it is the person's word.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub is_directive: Option<bool>,
}

#[derive(Serialize, Deserialize)]
pub struct GovernedOpened {
    pub kind: GovernedKind,
    pub id: RecordId,
    /// A blocker's task, or the decision that this one supersedes.
    pub about: Option<RecordId>,
    pub checkpoint: Option<RecordId>,
    pub words: Prose<GovernedWords>,
    /// For an imported one: how many of its changes of status have no event.
    #[serde(default)]
    pub untold: u64,
}

impl Fact for GovernedOpened {
    const KIND: &'static str = "governance.opened";
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Moved {
    pub kind: GovernedKind,
    pub record: RecordId,
    pub transition: String,
    /// As its author saw it; none for the first event.
    pub from: Option<GovernedStatus>,
    pub to: GovernedStatus,
    pub note: Option<Prose<String>>,
    /// The other decision of a supersession.
    pub related: Option<RecordId>,
    /// Whether an import made it up from the outcome. It is then in no timeline.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_implied: bool,
}

impl Fact for Moved {
    const KIND: &'static str = "governance.moved";
}

#[derive(Default, Serialize, Deserialize)]
struct GovernedPosition {
    /// The one that stands is last.
    heads: Vec<(GovernedStatus, Order, Option<RecordId>)>,
    /// Where it is shelved.
    place: Option<(GovernedStatus, Order)>,
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> Result<()> {
    let origin = &applied.origin;
    for opened in applied.entry.facts::<GovernedOpened>() {
        let kind = opened.kind;
        let id = opened.id;
        opened.about.inspect(|about| state.put(ABOUT, (about, id), &id));
        if state.view().get(kind.table(), id)?.is_none_or(|(twin, _)| origin.order < twin.order) {
            state.put(kind.table(), id, &(origin.clone(), opened));
            shelve(
                state,
                kind,
                id,
                state.view().get(STANDINGS, (kind as u8, id))?.unwrap_or_default(),
            )?;
        }
    }
    // A late entry may open a record, and moves none.
    for moved in applied.entry.facts::<Moved>().filter(|moved| {
        !applied.late
            || matches!(
                (moved.from, moved.to),
                (None, GovernedStatus::Open | GovernedStatus::Proposed | GovernedStatus::Pending)
            )
    }) {
        let kind = moved.kind;
        let id = moved.record;
        let mut standing = state.view().get(STANDINGS, (kind as u8, id))?.unwrap_or_default();
        let mut heads = vec![(
            moved.to,
            origin.order,
            moved.related.filter(|_| moved.to == GovernedStatus::Superseded),
        )];
        for head in standing.heads {
            heads.extend((!state.view().saw(origin.order, head.1)?).then_some(head));
        }
        heads.sort();
        let disagree =
            heads.windows(2).any(|pair| (pair[0].0, pair[0].2) != (pair[1].0, pair[1].2));
        let versions =
            (1..).zip(&heads).filter(|_| disagree).map(|(nth, &(status, entry, related))| {
                let value = related.map_or(status.name().to_owned(), |successor| {
                    format!("superseded by {successor}")
                });
                RivalVersion { entry, value: Shown::Word(value), stands: nth == heads.len() }
            });
        conflicts::set(
            state,
            id,
            kind as u8,
            ConflictKind::Status,
            Some((kind.name().into(), "status".into())),
            versions.collect(),
        )?;
        standing.heads = heads;
        state.put(EVENTS, (kind as u8, id, origin.order), &(origin.clone(), moved));
        shelve(state, kind, id, standing)?;
    }
    Ok(())
}

fn shelve(
    state: &mut Projection<'_>,
    kind: GovernedKind,
    id: RecordId,
    mut standing: GovernedPosition,
) -> Result<()> {
    if let Some((status, order)) = standing.place {
        GovernedShelf::holding(status)
            .into_iter()
            .try_for_each(|shelf| SHELVES.remove(state, (kind as u8, shelf.key()), (order, id)))?;
    }
    standing.place = standing
        .heads
        .last()
        .map(|head| head.0)
        .zip(state.view().get(kind.table(), id)?.map(|(origin, _)| origin.order));
    if let Some((status, order)) = standing.place {
        GovernedShelf::holding(status).into_iter().try_for_each(|shelf| {
            SHELVES.put(state, (kind as u8, shelf.key()), (order, id), &id)
        })?;
    }
    state.put(STANDINGS, (kind as u8, id), &standing);
    Ok(())
}

/// A task's blockers, or a decision's successors.
pub fn about(view: View<'_>, record: RecordId) -> Result<Vec<RecordId>> {
    view.scan(ABOUT, record).all()
}

/// A blocker, a decision or an approval.
pub struct GovernedRecord {
    pub origin: Origin,
    pub(super) opened: GovernedOpened,
    /// Oldest first.
    pub events: Vec<(Origin, Moved)>,
    /// Which of them stands.
    standing: usize,
}

impl GovernedKind {
    pub fn name(self) -> &'static str {
        ["blocker", "decision", "approval"][self as usize]
    }

    fn table(self) -> Table<(Origin, GovernedOpened)> {
        Table::new(self.name())
    }

    pub fn scan(self, view: View<'_>, shelf: GovernedShelf) -> Scan<'_, RecordId, State> {
        SHELVES.scan(view, (self as u8, shelf.key()))
    }

    pub fn count(self, view: View<'_>, shelf: GovernedShelf) -> Result<u64> {
        SHELVES.count(view, (self as u8, shelf.key()))
    }

    pub fn get(self, view: View<'_>, id: RecordId) -> Result<Option<GovernedRecord>> {
        let Some((origin, opened)) = view.get(self.table(), id)? else { return Ok(None) };
        let events = view.scan(EVENTS, (self as u8, id)).all()?;
        let standing = match events.len() {
            1 => Some(0),
            _ => view.get(STANDINGS, (self as u8, id))?.and_then(|standing| {
                events
                    .iter()
                    .position(|(by, _)| Some(by.order) == standing.heads.last().map(|head| head.1))
            }),
        };
        Ok(standing.map(|standing| GovernedRecord { origin, opened, events, standing }))
    }

    pub fn require(self, view: View<'_>, id: RecordId) -> malote_api::Result<GovernedRecord> {
        self.get(view, id)?
            .ok_or_else(|| OpError::internal(format!("{} {id} has no row", self.name())))
    }

    pub fn find(self, view: View<'_>, id: &Id, field: &str) -> malote_api::Result<GovernedRecord> {
        let lister = match self {
            Self::Blocker => OpName::of::<ListBlockers>(),
            Self::Decision => OpName::of::<GetDecisions>(),
            Self::Approval => OpName::of::<ListApprovals>(),
        };
        let found = id.find(view, self.table(), field, lister)?.1.id;
        id.only(Vec::from_iter(self.get(view, found)?), field, lister)
    }

    /// Makes a record, with its first event.
    pub fn open(
        self,
        draft: &mut Draft,
        words: &GovernedWords,
        [about, checkpoint]: [Option<RecordId>; 2],
        transition: &str,
        to: GovernedStatus,
    ) -> RecordId {
        let id = draft.new_id();
        let note =
            words.note.as_ref().filter(|_| self == Self::Decision).map(|note| draft.text(id, note));
        let words = draft.text(id, words);
        draft.fact(&GovernedOpened { kind: self, id, about, checkpoint, words, untold: 0 });
        draft.fact(&Moved {
            is_implied: false,
            kind: self,
            record: id,
            transition: transition.to_owned(),
            from: None,
            to,
            note,
            related: about.filter(|_| self == Self::Decision),
        });
        id
    }
}

impl GovernedRecord {
    pub fn id(&self) -> RecordId {
        self.opened.id
    }

    pub fn last(&self) -> &(Origin, Moved) {
        &self.events[self.standing]
    }

    pub fn status(&self) -> GovernedStatus {
        self.last().1.to
    }

    pub fn version(&self) -> u64 {
        let told =
            self.events.iter().filter(|(_, moved)| moved.from.is_some() && !moved.is_implied);
        self.opened.untold.saturating_add(told.count() as u64)
    }

    pub fn updated_at(&self) -> Timestamp {
        match &self.events[..] {
            // An import says again which of two concurrent moves stands, and that is no change.
            [.., (by, told), (_, last)]
                if last.is_implied && !told.is_implied && told.from.is_some() =>
            {
                by.time
            }
            events => events.last().map_or(self.origin.time, |(by, _)| by.time),
        }
    }

    pub fn words(&self, context: &Context<'_>) -> malote_api::Result<GovernedWords> {
        context.read_or(self.opened.words, || GovernedWords {
            title: ERASED.into(),
            body: ERASED.into(),
            ..GovernedWords::default()
        })
    }

    /// Refuses a move from another version, or from a status that does not allow it.
    pub fn check(&self, expected: Option<u64>, from: &[GovernedStatus]) -> malote_api::Result<()> {
        let kind = self.opened.kind;
        let status = self.status();
        check_version(kind.name(), expected, self.version())?;
        if from.contains(&status) {
            return Ok(());
        }
        let allowed: Vec<_> = from.iter().map(|status| status.name()).collect();
        let message = format!(
            "{} {:.8} is {}, and must be {} for that",
            kind.name(),
            self.id(),
            status.name(),
            allowed.join(" or ")
        );
        Err(OpError::new(
            if kind == GovernedKind::Approval {
                Code::ApprovalNotPending
            } else {
                Code::InvalidTransition
            },
            message,
            "Read it again; nothing was written.",
        ))
    }

    pub(super) fn step(
        &self,
        draft: &mut Draft,
        transition: &str,
        to: GovernedStatus,
        note: Option<String>,
        related: Option<RecordId>,
    ) -> RecordId {
        let note = note.filter(|note| !note.is_empty()).map(|note| draft.text(self.id(), &note));
        draft.fact(&Moved {
            is_implied: false,
            kind: self.opened.kind,
            record: self.id(),
            transition: transition.to_owned(),
            from: Some(self.status()),
            to,
            note,
            related,
        });
        self.id()
    }

    pub fn timeline(self, context: &Context<'_>) -> malote_api::Result<GovernedTimeline> {
        let id = self.id();
        let kind = self.opened.kind;
        let project_id = context.view.space();
        let event = |(version, (by, moved)): (u64, (Origin, Moved))| {
            Ok(GovernedEvent {
                id: RecordId::derived("event", &(id, by.order)),
                project_id,
                blocker_id: (kind == GovernedKind::Blocker).then_some(id),
                decision_id: (kind == GovernedKind::Decision).then_some(id),
                transition: moved.transition,
                from_status: moved.from,
                to_status: moved.to,
                device: context.device_name(by.device)?,
                actor: by.agent,
                note: context.optional_text(moved.note)?,
                related_decision_id: moved.related,
                version,
                created_at: by.time,
            })
        };
        Ok(GovernedTimeline {
            entity_id: id,
            project_id,
            events: (0..)
                .zip(self.events.into_iter().filter(|(_, moved)| !moved.is_implied))
                .map(event)
                .collect::<malote_api::Result<_>>()?,
        })
    }

    /// Its title, and all its other words.
    pub fn texts(&self, context: &Context<'_>) -> malote_api::Result<(String, Vec<String>)> {
        let GovernedWords { title, body, note, charter, .. } = self.words(context)?;
        let mut texts: Vec<_> = [body]
            .into_iter()
            .chain(note)
            .chain(charter.iter().flat_map(|parts| parts.named()).map(|(_, text)| text.to_owned()))
            .collect();
        for (_, moved) in &self.events[1..] {
            texts.extend(context.optional_text(moved.note)?);
        }
        Ok((title, texts))
    }

    pub fn standing(&self) -> (GovernedStatus, u64, Timestamp) {
        (self.status(), self.version(), self.updated_at())
    }
}

/// Settles a conflict for the head that `entry` wrote. The successors of the other heads give way
/// to it. Returns false for an approval, which only its owner may settle otherwise.
pub fn keep(
    view: View<'_>,
    draft: &mut Draft,
    kind: &str,
    id: RecordId,
    entry: Order,
) -> Result<bool> {
    let Some(kind) = [GovernedKind::Blocker, GovernedKind::Decision]
        .into_iter()
        .find(|known| known.name() == kind)
    else {
        return Ok(false);
    };
    let heads = view.get(STANDINGS, (kind as u8, id))?.unwrap_or_default().heads;
    let (Some(record), Some(&(status, _, successor))) =
        (kind.get(view, id)?, heads.iter().find(|head| head.1 == entry))
    else {
        return Ok(false);
    };
    let note =
        record.events.iter().find(|(by, _)| by.order == entry).and_then(|(_, moved)| moved.note);
    draft.fact(&Moved {
        is_implied: false,
        kind,
        record: id,
        transition: "settled".into(),
        from: Some(record.status()),
        to: status,
        note,
        related: successor,
    });
    for rival in heads.iter().filter_map(|head| head.2).filter(|&rival| Some(rival) != successor) {
        if let Some(rival) =
            kind.get(view, rival)?.filter(|rival| rival.status() == GovernedStatus::Accepted)
        {
            let to = if successor.is_some() {
                GovernedStatus::Superseded
            } else {
                GovernedStatus::Revoked
            };
            rival.step(draft, to.name(), to, None, successor);
        }
    }
    Ok(true)
}
