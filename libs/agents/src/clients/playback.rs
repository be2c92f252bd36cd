//! Reading a transcript in a test, and putting its events in a line each.

use std::{fs, path::Path};

use malote_base::Timestamp;
use serde_json::Value;

use crate::{
    AgentClient,
    hooks::SessionEvent,
    setup::tests::User,
    transcripts::{Bookmark, FoundSessions, Portion, Transcript},
};

pub fn transcript(client: &'static dyn AgentClient, path: &Path) -> Transcript {
    let (session, folder) = ("s1".into(), "/shop".into());
    Transcript { client, session, path: path.into(), folder, modified: Timestamp(0) }
}

pub fn as_lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// What is new, with the bookmark kept as it is between two hooks.
pub fn read_on(transcript: &Transcript, bookmark: &mut Bookmark) -> Vec<SessionEvent> {
    let mut events = Vec::new();
    transcript.read(bookmark, &mut |event| events.push(event)).unwrap();
    *bookmark = serde_json::from_str(&serde_json::to_string(bookmark).unwrap()).unwrap();
    events
}

/// All events, which must be the same when each line is read by itself.
pub fn read_both_ways(transcript: &Transcript) -> Vec<SessionEvent> {
    let mut bookmark = Bookmark::default();
    let whole = read_on(transcript, &mut bookmark);
    assert!(read_on(transcript, &mut bookmark).is_empty());

    let mut pieces = Vec::new();
    let mut bookmark = Bookmark::default();
    let portion = Portion { bytes: 1, until: None };
    while transcript
        .read_portion(&mut bookmark, portion, &mut |it| pieces.push(it))
        .unwrap()
        .has_more
    {
        bookmark = serde_json::from_str(&serde_json::to_string(&bookmark).unwrap()).unwrap();
    }
    for (piece, event) in pieces.iter().zip(&whole) {
        assert_eq!(format!("{piece:?}"), format!("{event:?}"), "{:?}", transcript.path);
    }
    assert_eq!(pieces.len(), whole.len());
    whole
}

pub fn play(client: &'static dyn AgentClient, records: &[Value]) -> Vec<SessionEvent> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, as_lines(records)).unwrap();
    read_both_ways(&transcript(client, file.path()))
}

/// The sessions of the user's project, in order of id, and the names of what could not be read.
pub fn found(client: &dyn AgentClient, user: &User) -> (Vec<Transcript>, Vec<String>) {
    let mut found = FoundSessions::default();
    client.find_transcripts(&user.places, &[&user.places.project], &mut found);
    found.transcripts.sort_by(|one, other| one.session.cmp(&other.session));
    let name = |path: &Path| path.file_name().unwrap().to_string_lossy().into_owned();
    (found.transcripts, found.unreadable.iter().map(|(path, _)| name(path)).collect())
}

pub fn told(events: &[SessionEvent]) -> Vec<String> {
    events.iter().map(line).collect()
}

fn line(event: &SessionEvent) -> String {
    let step = &event.step;
    let mut words = vec![format!("{:?}", step.moment)];
    words.extend(event.subagent.iter().map(|id| format!("by {id}")));
    words.extend(step.text.clone());
    words.extend(step.files.clone());
    words.extend(step.ran.iter().map(|ran| {
        let unknown = if ran.failed == Some(true) { "failed" } else { "?" };
        let code = ran.exit_code.map_or(unknown.into(), |code| code.to_string());
        format!("`{}` {code} {}", ran.command, ran.output.as_deref().unwrap_or("-"))
    }));
    let or_dash = |text: &Option<String>| text.clone().unwrap_or("-".into());
    let items = step.plan.iter().flatten();
    words.extend(items.map(|item| format!("[{}] {}", or_dash(&item.status), or_dash(&item.text))));
    words.extend(step.answers.iter().map(|it| format!("{} = {}", it.question, it.answer)));
    let delegation = step.delegation.iter().flat_map(|it| [&it.id, &it.asked, &it.found]);
    words.extend(delegation.map(or_dash));
    words.extend(step.quota.and_then(|it| it.used_percent).map(|used| format!("{used}%")));
    words.extend(step.quota.and_then(|it| it.resets_at).map(|at| format!("until {at}")));
    words.join(" ")
}
