//! Choosing the work that goes on, and recording it if it is only in a transcript.

use malote_agents::{hooks::HookMoment, transcripts::Transcript};
use malote_api::{
    Code, OpError,
    devices::GetStatus,
    work::{
        ListLines,
        lines::{GetLine, Line, LineStatus},
        settings::{GetCapture, Sharing},
        snapshots::TakeSnapshot,
    },
};
use malote_worktree::{Aftermath, workplace};

use super::{
    candidates::{Candidate, Gathering},
    finding::Neighbourhood,
    picker,
    project::Project,
    ranking,
    survey::may_be_alive,
    warn,
};
use crate::{
    hooks::rest::{self, Closing},
    outcome::Result,
    render::{self, count, line},
    session::Session,
};

const SHORTEST_PREFIX: usize = 4;
const MOST_NAMED: usize = 5;

#[derive(Default)]
pub struct Choice {
    /// None leaves it to the node.
    pub chosen: Option<Candidate>,
    /// The others that the person may have meant.
    pub others: Vec<Candidate>,
    /// How many more there are on disk.
    pub unnamed: usize,
    /// Whether the node may have work to offer.
    pub has_recorded_work: bool,
}

fn matching<'a>(near: &'a Neighbourhood, from: &str) -> Vec<&'a Transcript> {
    let all = near.found.transcripts.iter();
    if let Some(exact) = all.clone().find(|it| it.session == from) {
        return vec![exact];
    }
    let mut begun: Vec<_> =
        all.filter(|it| from.len() >= SHORTEST_PREFIX && it.session.starts_with(from)).collect();
    begun.dedup_by_key(|it| &it.session);
    begun
}

/// A session is recorded on the branch that is checked out, and would stay tied to that.
fn check_branch(chosen: &Candidate) -> Result<()> {
    let Aftermath::OnBranch(branch) = &chosen.aftermath else { return Ok(()) };
    let message = format!("that session's work is on branch {branch}, which is not checked out");
    let hint = format!(
        "Nothing was changed. Run `git switch {}`, and then this again.",
        shell_words::quote(branch)
    );
    Err(OpError::new(Code::StaleWork, message, hint))
}

impl Choice {
    pub async fn make(
        session: &Session,
        near: &Neighbourhood,
        project: &Project,
        from: Option<&str>,
    ) -> Result<Self> {
        let node = project.node.as_ref();
        let shows_requests = project.capture.is_none_or(|capture| capture.requests);
        let mut gathering = Gathering::new(session, node, near, shows_requests).await?;
        if let Some(from) = from {
            return Self::named(gathering, near, node, from).await;
        }
        gathering.add_latest().await;
        gathering.complete().await;
        let Gathering { mut candidates, unseen, empty, .. } = gathering;
        let mut lines = Vec::new();
        let mut device = String::new();
        if let Some(node) = node {
            lines = node.list(&ListLines::default(), usize::MAX).await?.value.items;
            device = node.call_quietly(&GetStatus {}).await?.value.device.name;
        }
        ranking::mark_stale(&mut candidates, &lines, &empty, &device);
        ranking::rank(&mut candidates, near.root_of(&session.folder).unwrap_or(&near.top));
        let choice = Self::likeliest(session, candidates)?;
        Ok(Self {
            unnamed: choice.unnamed + unseen,
            has_recorded_work: !lines.is_empty(),
            ..choice
        })
    }

    async fn named(
        mut gathering: Gathering<'_>,
        near: &Neighbourhood,
        node: Option<&Session>,
        from: &str,
    ) -> Result<Self> {
        let mut matches = matching(near, from);
        if let Some(node) = node.filter(|_| matches.iter().all(|it| it.session != from))
            && let Ok(whole) = node.call_quietly(&GetLine { line_id: from.into() }).await
        {
            // It names a line or a session that the node has, whose transcript may have more.
            let id = whole.line.session.as_ref().and_then(|it| it.client_id.as_deref());
            let is_its_prefix = id.is_some_and(|id| id.starts_with(from));
            matches.retain(|_| is_its_prefix);
        }
        let chosen = match matches[..] {
            [] if node.is_some() => None,
            [] => {
                let message = format!("no session of {} has the id {from:?}", near.top.display());
                let hint = "Run it in the session's folder, or without --from to see the sessions.";
                return Err(OpError::new(Code::NotFound, message, hint));
            }
            [only] => {
                if !gathering.add(only).await {
                    let message = format!("session {} has nothing to take up", only.session);
                    return Err(OpError::new(Code::NotFound, message, "Run it without --from."));
                }
                gathering.candidates.pop()
            }
            _ => {
                let ids = render::joined(matches.iter().take(MOST_NAMED).map(|it| &it.session));
                let message = format!("{} sessions begin with {from:?}, as {ids}", matches.len());
                return Err(OpError::new(Code::AmbiguousId, message, "Give more of the id."));
            }
        };
        chosen.as_ref().map(check_branch).transpose()?;
        if let Some(why) = chosen.as_ref().and_then(|it| it.why_not.as_ref()) {
            warn(&format!("that session may be stale: {why}"));
        }
        Ok(Self { chosen, has_recorded_work: true, ..Self::default() })
    }

    /// `ranked` has the likeliest first.
    fn likeliest(session: &Session, ranked: Vec<Candidate>) -> Result<Self> {
        let is_open = |it: &&Candidate| {
            it.why_not.is_none() && (it.transcript.is_some() || it.status != LineStatus::Working)
        };
        let first = ranked.iter().find(is_open);
        let is_rival = |it: &&Candidate| match first {
            Some(first) => it.id != first.id && ranking::is_rival(it, first),
            None => false,
        };
        let rivals: Vec<_> = first.into_iter().chain(ranked.iter().filter(is_rival)).collect();
        // Among the lines that were cut off, the node knows best.
        let is_the_nodes = |it: &&Candidate| it.transcript.is_none() && it.line.is_some();
        let is_offered = |it: &&Candidate| it.line.as_ref().is_some_and(Line::is_abandoned);
        let chosen = if rivals.len() > 1 && session.is_attended() && !session.global.yes {
            let picked = rivals[picker::session(&rivals)?];
            check_branch(picked)?;
            Some(picked)
        } else {
            first.filter(|it| !is_the_nodes(it))
        };
        let is_other = |it: &&Candidate| {
            let is_passed = chosen.is_some() || it.why_not.is_some();
            let is_worth_naming = it.line.is_none() || (is_offered(it) && is_passed);
            is_worth_naming && chosen.is_none_or(|chosen| chosen.id != it.id)
        };
        let mut others: Vec<_> = ranked.iter().filter(is_other).cloned().collect();
        let unnamed = others.split_off(others.len().min(MOST_NAMED)).len();
        Ok(Self { chosen: chosen.cloned(), others, unnamed, has_recorded_work: false })
    }

    pub fn passed_over(&self) -> String {
        let mut text = String::new();
        for other in &self.others {
            let why = other.why_not.as_ref().map(|why| format!(" ({})", line(why)));
            let handle = shell_words::quote(&line(&other.handle())).into_owned();
            text +=
                &format!("  {}{}; --from {handle}\n", other.describe(), why.unwrap_or_default());
        }
        if self.unnamed > 0 {
            let more = count(self.unnamed as u64, "older session", "older sessions");
            text += &format!("  {more}; --from takes the id of any\n");
        }
        if text.is_empty() { text } else { format!("Passed over:\n{text}") }
    }
}

/// Records what the node lacks of a session, and takes a snapshot of its work tree.
pub async fn record(session: &Session, chosen: &Candidate) -> Result<()> {
    let Some(transcript) = &chosen.transcript else { return Ok(()) };
    // A late step would take a recorded session to the branch that is checked out now.
    if chosen.line.as_ref().is_some_and(|line| line.branch != workplace::branch(&chosen.work_tree))
    {
        return Ok(());
    }
    let capture = session.call_quietly(&GetCapture {}).await?;
    if capture.trail == Sharing::Off {
        let message = "this project's trail is off, so that session cannot be recorded";
        let hint = "`malote capture trail local` records trails for this device alone.";
        return Err(OpError::new(Code::CaptureOff, message, hint));
    }
    let is_over = !may_be_alive(transcript);
    if !is_over && chosen.status == LineStatus::Working {
        warn(&format!(
            "{} is still open here; close it if it is at work",
            transcript.client.title()
        ));
    }
    let is_closed = chosen.line.as_ref().is_some_and(|line| {
        !matches!(line.status, LineStatus::Working | LineStatus::Waiting | LineStatus::Silent)
    });
    let closing = Closing { moment: HookMoment::End, at: chosen.stopped, is_recorded: is_closed };
    let closing = is_over.then_some(closing);
    let agent = Some(chosen.agent.as_str());
    let began_in = Some(transcript.folder.as_path());
    let recorded =
        rest::record(&session.home, transcript, agent, closing, chosen.ahead.take(), began_in)
            .await?;
    if let Some(refusal) = recorded.refusals.first() {
        let steps = count(recorded.refusals.len() as u64, "step", "steps");
        warn(&format!("{steps} of it could not be recorded: {}", refusal.message));
    }
    let Some(root) = recorded.work_tree.filter(|root| root.join(".git").exists()) else {
        return Ok(());
    };
    let there = session.in_folder(&root).as_agent(&chosen.agent);
    match there.call_quietly(&TakeSnapshot::default()).await {
        Err(error) if error.code != Code::CaptureOff => {
            warn(&format!("no snapshot was taken: {}", error.message))
        }
        _ => {}
    }
    Ok(())
}
