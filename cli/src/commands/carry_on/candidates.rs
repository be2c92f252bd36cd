//! The sessions that could be taken up: those that the node has, and those that are only on disk.

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    rc::Rc,
    time::Duration,
};

use malote_agents::{hooks::HookMoment, transcripts::Transcript};
use malote_api::work::lines::{GetLine, Line, LineStatus, ListWorkSessions, WorkSession};
use malote_base::{RecordId, Timestamp, fit};
use malote_secrets::Detector;
use malote_worktree::{Aftermath, Git, GitStatus};
use serde_json::{Value, json};

use super::{
    finding::Neighbourhood,
    survey::{Survey, may_be_alive},
    warn,
};
use crate::{
    clients::plain_name,
    hooks::rest::{ReadAhead, has_unread},
    render::{self, count, line},
    session::Session,
};

/// Of the transcripts, so many of the latest are looked at, unless they are very long.
const MOST_LOOKED_AT: usize = 10;
const MOST_BYTES_READ: u64 = 200 << 20;
const MOST_BYTES_KEPT: usize = 128 << 20;
/// A session that wrote so lately, and whose client is open, has not stopped.
const AT_WORK: Duration = Duration::from_secs(10);
const REQUEST_SHOWN: usize = 70;

#[derive(Clone)]
pub struct Candidate {
    pub id: RecordId,
    pub client_id: Option<String>,
    pub agent: String,
    /// None for this one.
    pub device: Option<String>,
    pub work_tree: PathBuf,
    pub status: LineStatus,
    /// Known only if there is a choice to make.
    pub began: Option<Timestamp>,
    pub has_edits: bool,
    /// From its work tree's root.
    pub edited: BTreeSet<String>,
    pub has_uncommitted_edits: bool,
    /// Of one that is only on disk: what git shows of its work.
    pub aftermath: Aftermath,
    pub stopped: Timestamp,
    pub request: Option<String>,
    pub transcript: Option<Transcript>,
    pub ahead: Rc<Cell<Option<ReadAhead>>>,
    /// As the node has it, unless its transcript has gone further.
    pub line: Option<Line>,
    /// Whether the person stopped its last turn.
    pub was_stopped: bool,
    /// Why it is taken up only if asked for.
    pub why_not: Option<String>,
}

pub fn id_of(transcript: &Transcript) -> RecordId {
    WorkSession::id_of(transcript.client.name(), &transcript.session)
}

/// Such as `Codex on vps, cut off 3 min ago: "Retry payments"`.
pub fn describe(
    agent: &str,
    device: Option<&str>,
    status: LineStatus,
    stopped: Timestamp,
    request: Option<&str>,
) -> String {
    let device = device.map(|device| format!(" on {}", line(device))).unwrap_or_default();
    let status = render::word(status).replace('_', " ");
    let request = request.map(|text| {
        let words = line(text).split_whitespace().collect::<Vec<_>>().join(" ");
        format!(": \"{}\"", fit::clip(&words, REQUEST_SHOWN))
    });
    let when = render::ago(stopped);
    format!("{}{device}, {status} {when}{}", plain_name(agent), request.unwrap_or_default())
}

impl Candidate {
    pub fn describe(&self) -> String {
        let device = self.device.as_deref();
        describe(&self.agent, device, self.status, self.stopped, self.request.as_deref())
    }

    /// What `--from` takes for it.
    pub fn handle(&self) -> String {
        self.client_id.clone().unwrap_or_else(|| format!("{:.8}", self.id))
    }

    pub fn to_json(&self) -> Value {
        json!({
            "sessionId": self.handle(),
            "agent": self.agent,
            "status": self.status,
            "stoppedAt": self.stopped,
            "request": self.request,
            "why": self.why_not,
        })
    }

    fn recorded(line: Line) -> Option<Self> {
        let session = line.session.clone()?;
        let why_not = match () {
            () if line.retired.is_some() || line.outdated.is_some() => Some("its work is over"),
            () if line.resumed_by.is_some() || session.is_overtaken => Some("it was taken up"),
            () if session.is_set_aside => Some("its work tree has taken up other work since"),
            () if session.is_dropped => Some("you stopped it and started afresh"),
            () if line.late => Some("its device was revoked"),
            () => None,
        };
        Some(Self {
            id: session.id,
            client_id: session.client_id,
            agent: line.agent.clone(),
            device: (!session.is_on_this_device).then(|| line.device.clone()),
            work_tree: line.worktree.clone().into(),
            status: line.status,
            began: None,
            has_edits: false,
            edited: BTreeSet::new(),
            has_uncommitted_edits: false,
            aftermath: Aftermath::Here,
            stopped: session.last_step_at,
            request: line.request.clone(),
            transcript: None,
            ahead: Rc::default(),
            line: Some(line),
            was_stopped: false,
            why_not: why_not.map(str::to_owned),
        })
    }

    fn surveyed(transcript: &Transcript, survey: &Survey, root: &Path) -> Self {
        let is_cleared = survey.last == Some(HookMoment::Clear);
        let edited = survey.edited_in(root);
        let aftermath = survey.aftermath(transcript, root);
        let why_over = match &aftermath {
            Aftermath::Here => None,
            Aftermath::OnBranch(name) => Some(format!("its work is on branch {name}")),
            Aftermath::Landed => Some("its work has landed".into()),
            Aftermath::Gone => Some("its changes are no longer in the work tree".into()),
        };
        Self {
            id: id_of(transcript),
            client_id: Some(transcript.session.clone()),
            agent: transcript.client.agent_name().to_owned(),
            device: None,
            work_tree: root.to_owned(),
            status: survey.status(may_be_alive(transcript)),
            began: survey.began,
            has_edits: !edited.is_empty(),
            edited,
            has_uncommitted_edits: false,
            aftermath,
            stopped: survey.stopped.unwrap_or(transcript.modified),
            request: None,
            transcript: Some(transcript.clone()),
            ahead: Rc::default(),
            line: None,
            was_stopped: survey.last == Some(HookMoment::Abort),
            why_not: (is_cleared.then(|| "you cleared it to start afresh".to_owned())).or(why_over),
        }
    }

    /// No hook tells of a client that was killed.
    fn look_for_life(&mut self) {
        let Some(transcript) = &self.transcript else { return };
        let is_live = matches!(self.status, LineStatus::Working | LineStatus::Waiting);
        if is_live && !may_be_alive(transcript) {
            let was_working = self.status == LineStatus::Working;
            self.status = if was_working { LineStatus::Interrupted } else { LineStatus::Ended };
        }
        if self.status == LineStatus::Working
            && Timestamp::now().since(transcript.modified) < AT_WORK
        {
            self.why_not.get_or_insert("it is still at work".into());
        }
    }
}

pub struct Gathering<'a> {
    /// For calls about the project, if there is one yet.
    node: Option<&'a Session>,
    session: &'a Session,
    near: &'a Neighbourhood,
    shows_requests: bool,
    detector: Option<Detector>,
    bytes_read: u64,
    /// What is left of `MOST_BYTES_KEPT`.
    room: usize,
    has_all_recorded: bool,
    pub candidates: Vec<Candidate>,
    /// How many older transcripts were not looked at.
    pub unseen: usize,
    /// The sessions that did nothing, as one does just after `/clear`, by agent and time.
    pub empty: Vec<(&'static str, Timestamp)>,
}

impl<'a> Gathering<'a> {
    /// Starts with the sessions that the node has.
    pub async fn new(
        session: &'a Session,
        node: Option<&'a Session>,
        near: &'a Neighbourhood,
        shows_requests: bool,
    ) -> crate::outcome::Result<Self> {
        let mut gathering = Self {
            node,
            session,
            near,
            shows_requests,
            detector: None,
            bytes_read: 0,
            room: MOST_BYTES_KEPT,
            has_all_recorded: true,
            candidates: Vec::new(),
            unseen: 0,
            empty: Vec::new(),
        };
        if let Some(node) = node {
            let listed = node.call_quietly(&ListWorkSessions::default()).await?.value;
            gathering.has_all_recorded = !listed.is_cut;
            gathering.candidates.extend(listed.items.into_iter().filter_map(Candidate::recorded));
        }
        Ok(gathering)
    }

    pub async fn add_latest(&mut self) {
        let transcripts = &self.near.found.transcripts;
        let mut looked_at = 0;
        for (index, transcript) in transcripts.iter().enumerate() {
            if looked_at == MOST_LOOKED_AT || self.bytes_read > MOST_BYTES_READ {
                self.unseen = transcripts.len() - index;
                break;
            }
            looked_at += usize::from(self.add(transcript).await);
        }
    }

    async fn place_of_recorded(&mut self, id: RecordId) -> Option<usize> {
        let place = self.candidates.iter().position(|known| known.id == id);
        if place.is_some() || self.has_all_recorded {
            return place;
        }
        let listed = self.node?.call_quietly(&ListWorkSessions { session_id: Some(id) }).await;
        self.candidates.push(Candidate::recorded(listed.ok()?.value.items.pop()?)?);
        Some(self.candidates.len() - 1)
    }

    /// Returns whether it is a session in which anything was done.
    pub async fn add(&mut self, transcript: &Transcript) -> bool {
        let place = self.place_of_recorded(id_of(transcript)).await;
        let unread = has_unread(&self.session.home, transcript);
        let surveyed = unread.then(|| self.survey(transcript)).flatten();
        let mut candidate = match (place.map(|place| self.candidates.remove(place)), surveyed) {
            (Some(known), Some(further)) if further.stopped > known.stopped => further,
            (Some(known), _) => Candidate { transcript: Some(transcript.clone()), ..known },
            (None, Some(new)) => new,
            (None, None) => return false,
        };
        candidate.look_for_life();
        self.candidates.push(candidate);
        true
    }

    fn survey(&mut self, transcript: &Transcript) -> Option<Candidate> {
        let path = render::path(&transcript.path);
        let mut survey = Survey::of(transcript, &mut self.room)
            .inspect_err(|error| warn(&format!("{path} cannot be read: {error}")))
            .ok()?;
        // A database holds other sessions too, so only what was read counts.
        if transcript.path.extension().is_none_or(|ending| ending != "db") {
            self.bytes_read += transcript.path.metadata().map_or(0, |file| file.len());
        }
        if survey.broken_lines > 0 {
            let lines = count(survey.broken_lines, "broken line", "broken lines");
            warn(&format!("{path} has {lines}; the rest is read"));
        }
        if survey.last.is_none() {
            self.empty.push((transcript.client.agent_name(), transcript.modified));
            return None;
        }
        let edited = survey.last_edited.as_ref().and_then(|file| self.near.root_of(file.as_ref()));
        let root = edited.or(self.near.root_of(&transcript.folder)).unwrap_or(&self.near.top);
        let mut candidate = Candidate::surveyed(transcript, &survey, root);
        candidate.ahead.set(survey.ahead.take());
        if let Some(request) = survey.request.filter(|_| self.shows_requests) {
            let read =
                || malote_worktree::secrets::read(&self.near.roots, None).unwrap_or_default();
            candidate.request = Some(self.detector.get_or_insert_with(read).mask(&request).into());
        }
        Some(candidate)
    }

    /// Finds what tells whether one session has gone on from another.
    pub async fn complete(&mut self) {
        self.read_recorded().await;
        if self.candidates.len() < 2 {
            return;
        }
        let mut changes = BTreeMap::new();
        let is_here = |it: &&mut Candidate| it.device.is_none() && !it.edited.is_empty();
        for it in self.candidates.iter_mut().filter(is_here) {
            let read =
                |root: &PathBuf| GitStatus::read(&Git::reading(root)).unwrap_or_default().changes;
            let changes = changes.entry(it.work_tree.clone()).or_insert_with_key(read);
            it.has_uncommitted_edits = it.edited.iter().any(|path| changes.contains_key(path));
        }
    }

    /// When the recorded sessions began, and what they wrote, back to the first that is on disk.
    async fn read_recorded(&mut self) {
        let on_disk = self.candidates.iter().filter(|it| it.transcript.is_some());
        let Some((node, earliest)) = self.node.zip(on_disk.map(|it| it.stopped).min()) else {
            return;
        };
        let is_later = |it: &&mut Candidate| it.line.is_some() && it.stopped >= earliest;
        for later in self.candidates.iter_mut().filter(is_later) {
            let Ok(whole) = node.call_quietly(&GetLine { line_id: later.id.to_string() }).await
            else {
                continue;
            };
            later.began = whole.trail.requests.first().map(|request| request.at);
            let snapshot = whole.line.snapshot.as_ref().filter(|_| later.device.is_some());
            later.has_edits = !whole.trail.files.is_empty()
                || snapshot.is_some_and(|it| it.files + it.commits > 0);
            later.edited = whole.value.trail.files.into_iter().collect();
        }
    }
}
