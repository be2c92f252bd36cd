//! The lifecycles of blockers, decisions and approvals, as append-only events.
//!
//! Invariant: a record's status is that of its *heads*, the events that no other has seen. If
//! they disagree, the one furthest down `Status` stands, and that is a conflict.

use malote_store::{
    Applied, Draft, Fact, Order, Origin, Projection, Prose, RecordId, Result, Scan, SpaceId, State,
    Table, Timestamp, View,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::charter::Parts;
use crate::{
    OpError,
    context::{Context, ERASED},
    error::check_version,
    features::conflicts::{self, Shown, Version},
    index::Index,
    input::Id,
};

/// By kind, record and order.
const EVENTS: Table<(Origin, Moved)> = Table::new("governance.events");
/// By kind and record.
const STANDINGS: Table<Standing> = Table::new("governance.standings");
/// By what each is about, and its own id.
const ABOUT: Table<RecordId> = Table::new("governance.about");
const SHELVES: Index<RecordId> = Index::new("governance.shelves", "governance.counts");

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Blocker,
    Decision,
    Approval,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Mitigated,
    AcceptedRisk,
    Resolved,
    // As a head beside another, it is a reopening.
    Open,
    Proposed,
    Accepted,
    Revoked,
    Superseded,
    Pending,
    Withdrawn,
    Rejected,
    // What it approved has been done.
    Approved,
}

impl Status {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Open | Self::Mitigated | Self::Accepted | Self::Pending)
    }
    pub fn name(self) -> &'static str {
        [
            "mitigated",
            "accepted_risk",
            "resolved",
            "open",
            "proposed",
            "accepted",
            "revoked",
            "superseded",
            "pending",
            "withdrawn",
            "rejected",
            "approved",
        ][self as usize]
    }

    /// It agrees with the name of the kind that has this status.
    pub(super) fn in_portuguese(self) -> &'static str {
        match self {
            Self::Mitigated => "mitigado",
            Self::AcceptedRisk => "aceito como risco",
            Self::Resolved => "resolvido",
            Self::Open => "aberto",
            Self::Proposed => "proposta",
            Self::Accepted => "aceita",
            Self::Revoked => "revogada",
            Self::Superseded => "substituída",
            Self::Pending => "pedida",
            Self::Withdrawn => "retirada",
            Self::Rejected => "rejeitada",
            Self::Approved => "concedida",
        }
    }
}

/// A list of one kind's records, oldest first.
#[derive(Clone, Copy)]
pub(crate) enum Shelf {
    All,
    /// Open and mitigated blockers, accepted decisions, pending approvals.
    Live,
    Over,
    Status(Status),
}

impl Shelf {
    fn key(self) -> u8 {
        match self {
            Self::All => 0,
            Self::Live => 1,
            Self::Over => 2,
            Self::Status(status) => 3 + status as u8,
        }
    }

    fn holding(status: Status) -> [Self; 3] {
        [Self::All, if status.is_live() { Self::Live } else { Self::Over }, Self::Status(status)]
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Words {
    pub title: String,
    pub body: String,
    /// A decision's note, or why an approval is asked for.
    #[serde(default)]
    pub note: Option<String>,
    #[serde(default)]
    pub assignee: Option<String>,
    /// For a change to the charter: the parts that it sets.
    #[serde(default)]
    pub charter: Option<Parts>,
    /// For an imported decision: whether it is the person's word.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub is_directive: Option<bool>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Opened {
    pub kind: Kind,
    pub id: RecordId,
    /// A blocker's task, or the decision that this one supersedes.
    pub about: Option<RecordId>,
    pub checkpoint: Option<RecordId>,
    pub words: Prose<Words>,
    /// For an imported one: how many of its changes of status have no event.
    #[serde(default)]
    pub untold: u64,
}

impl Fact for Opened {
    const KIND: &'static str = "governance.opened";
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Moved {
    pub kind: Kind,
    pub record: RecordId,
    pub transition: String,
    /// As its author saw it; none for the first event.
    pub from: Option<Status>,
    pub to: Status,
    pub(super) note: Option<Prose<String>>,
    /// The other decision of a supersession.
    pub(super) related: Option<RecordId>,
    /// Whether an import made it up from the outcome. It is then in no timeline.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_implied: bool,
}

impl Fact for Moved {
    const KIND: &'static str = "governance.moved";
}

#[derive(Default, Serialize, Deserialize)]
struct Standing {
    /// The one that stands is last.
    heads: Vec<(Status, Order, Option<RecordId>)>,
    /// Where it is shelved.
    place: Option<(Status, Order)>,
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> Result<()> {
    let origin = &applied.origin;
    for opened in applied.entry.facts::<Opened>() {
        let (kind, id) = (opened.kind, opened.id);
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
                (None, Status::Open | Status::Proposed | Status::Pending)
            )
    }) {
        let (kind, id) = (moved.kind, moved.record);
        let mut standing = state.view().get(STANDINGS, (kind as u8, id))?.unwrap_or_default();
        let mut heads = vec![(
            moved.to,
            origin.order,
            moved.related.filter(|_| moved.to == Status::Superseded),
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
                Version { entry, value: Shown::Word(value), stands: nth == heads.len() }
            });
        conflicts::set(
            state,
            id,
            kind as u8,
            conflicts::Kind::Status,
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
    kind: Kind,
    id: RecordId,
    mut standing: Standing,
) -> Result<()> {
    if let Some((status, order)) = standing.place {
        Shelf::holding(status)
            .into_iter()
            .try_for_each(|shelf| SHELVES.remove(state, (kind as u8, shelf.key()), (order, id)))?;
    }
    standing.place = standing
        .heads
        .last()
        .map(|head| head.0)
        .zip(state.view().get(kind.table(), id)?.map(|(origin, _)| origin.order));
    if let Some((status, order)) = standing.place {
        Shelf::holding(status).into_iter().try_for_each(|shelf| {
            SHELVES.put(state, (kind as u8, shelf.key()), (order, id), &id)
        })?;
    }
    state.put(STANDINGS, (kind as u8, id), &standing);
    Ok(())
}

/// A task's blockers, or a decision's successors.
pub(crate) fn about(view: View<'_>, record: RecordId) -> Result<Vec<RecordId>> {
    view.scan(ABOUT, record).all()
}

/// A blocker, a decision or an approval.
pub(crate) struct Record {
    pub(super) origin: Origin,
    pub(super) opened: Opened,
    /// Oldest first.
    pub(super) events: Vec<(Origin, Moved)>,
    /// Which of them stands.
    standing: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Timeline {
    entity_id: RecordId,
    project_id: SpaceId,
    events: Vec<Event>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Event {
    id: RecordId,
    project_id: SpaceId,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocker_id: Option<RecordId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision_id: Option<RecordId>,
    transition: String,
    from_status: Option<Status>,
    to_status: Status,
    actor: String,
    device: String,
    note: Option<String>,
    related_decision_id: Option<RecordId>,
    version: u64,
    created_at: Timestamp,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["blocker", "decision", "approval"][self as usize]
    }

    fn table(self) -> Table<(Origin, Opened)> {
        Table::new(self.name())
    }

    pub fn scan(self, view: View<'_>, shelf: Shelf) -> Scan<'_, RecordId, State> {
        SHELVES.scan(view, (self as u8, shelf.key()))
    }

    pub fn count(self, view: View<'_>, shelf: Shelf) -> Result<u64> {
        SHELVES.count(view, (self as u8, shelf.key()))
    }

    pub fn get(self, view: View<'_>, id: RecordId) -> Result<Option<Record>> {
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
        Ok(standing.map(|standing| Record { origin, opened, events, standing }))
    }

    pub(super) fn require(self, view: View<'_>, id: RecordId) -> crate::error::Result<Record> {
        self.get(view, id)?
            .ok_or_else(|| OpError::internal(format!("{} {id} has no row", self.name())))
    }

    pub fn find(self, view: View<'_>, id: &Id, field: &str) -> crate::error::Result<Record> {
        let lister = ["list_blockers", "get_decisions", "list_approvals"][self as usize];
        let found = id.find(view, self.table(), field, lister)?.1.id;
        id.only(Vec::from_iter(self.get(view, found)?), field, lister)
    }

    /// Makes a record, with its first event.
    pub(super) fn open(
        self,
        draft: &mut Draft,
        words: &Words,
        [about, checkpoint]: [Option<RecordId>; 2],
        transition: &str,
        to: Status,
    ) -> RecordId {
        let id = draft.new_id();
        let (note, words) = (
            words.note.as_ref().filter(|_| self == Self::Decision).map(|note| draft.text(id, note)),
            draft.text(id, words),
        );
        draft.fact(&Opened { kind: self, id, about, checkpoint, words, untold: 0 });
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

impl Record {
    pub fn id(&self) -> RecordId {
        self.opened.id
    }

    pub(super) fn last(&self) -> &(Origin, Moved) {
        &self.events[self.standing]
    }

    pub(super) fn status(&self) -> Status {
        self.last().1.to
    }

    pub(super) fn version(&self) -> u64 {
        let told =
            self.events.iter().filter(|(_, moved)| moved.from.is_some() && !moved.is_implied);
        self.opened.untold.saturating_add(told.count() as u64)
    }

    pub(super) fn updated_at(&self) -> Timestamp {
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

    pub(super) fn words(&self, context: &Context<'_>) -> crate::error::Result<Words> {
        context.read_or(self.opened.words, || Words {
            title: ERASED.into(),
            body: ERASED.into(),
            ..Words::default()
        })
    }

    /// Refuses a move from another version, or from a status that does not allow it.
    pub(super) fn check(&self, expected: Option<u64>, from: &[Status]) -> crate::error::Result<()> {
        let (kind, status) = (self.opened.kind, self.status());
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
            if kind == Kind::Approval { "approval_not_pending" } else { "invalid_transition" },
            message,
            "Read it again; nothing was written.",
        ))
    }

    pub(super) fn step(
        &self,
        draft: &mut Draft,
        transition: &str,
        to: Status,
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

    pub(super) fn timeline(self, context: &Context<'_>) -> crate::error::Result<Timeline> {
        let (id, kind, project_id) = (self.id(), self.opened.kind, context.view.space());
        let event = |(version, (by, moved)): (u64, (Origin, Moved))| {
            Ok(Event {
                id: RecordId::derived("event", &(id, by.order)),
                project_id,
                blocker_id: (kind == Kind::Blocker).then_some(id),
                decision_id: (kind == Kind::Decision).then_some(id),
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
        Ok(Timeline {
            entity_id: id,
            project_id,
            events: (0..)
                .zip(self.events.into_iter().filter(|(_, moved)| !moved.is_implied))
                .map(event)
                .collect::<crate::error::Result<_>>()?,
        })
    }

    /// Its title, and all its other words.
    pub fn texts(&self, context: &Context<'_>) -> crate::error::Result<(String, Vec<String>)> {
        let Words { title, body, note, charter, .. } = self.words(context)?;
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

    pub fn standing(&self) -> (Status, u64, Timestamp) {
        (self.status(), self.version(), self.updated_at())
    }
}

/// Settles a conflict for the head that `entry` wrote. The successors of the other heads give way
/// to it. Returns false for an approval, which only its owner may settle otherwise.
pub(crate) fn keep(
    view: View<'_>,
    draft: &mut Draft,
    kind: &str,
    id: RecordId,
    entry: Order,
) -> Result<bool> {
    let Some(kind) = [Kind::Blocker, Kind::Decision].into_iter().find(|known| known.name() == kind)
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
            kind.get(view, rival)?.filter(|rival| rival.status() == Status::Accepted)
        {
            let to = if successor.is_some() { Status::Superseded } else { Status::Revoked };
            rival.step(draft, to.name(), to, None, successor);
        }
    }
    Ok(true)
}
