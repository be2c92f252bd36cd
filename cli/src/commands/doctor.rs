//! Checks of the set-up, each with what to do if it fails.

use std::{path::Path, process::ExitCode};

use malote_api::{
    Answer,
    backups::BackupHealth,
    devices::{
        GetStatus, NodeStatus, OwnRole, PeerStatus, SyncNow, VerifiedStore, VerifyStore, WorkStatus,
    },
    embeddings::GetEmbeddings,
    projects::GetProject,
    work::{
        activity::{GetRecordingStatus, RecordingStatus},
        settings::GetCapture,
    },
};
use malote_base::BestEffort;
use malote_doors::repair;
use malote_worktree::{Repository, Workplace};
use serde_json::{Value, json};

use super::status::{clock_offset, held_back, peer_presence};
use crate::{
    clients::diagnose,
    outcome::{self, Outcome, Result, shown},
    render::{self, BAD, DIM, GOOD, WARN, joined, line, optional, paint, word},
    session::Session,
};

/// With less room than this, a flush or the rewrite after an erasure may soon fail.
const LITTLE_ROOM: u64 = 256 << 20;

#[derive(Default)]
struct Report {
    checks: Vec<Value>,
    text: String,
    has_failure: bool,
}

impl Report {
    /// `level` is `ok`, `warning` or `failure`.
    fn add(&mut self, name: &str, level: &str, detail: &str, advice: &str) {
        let mark = match level {
            "ok" => paint(GOOD, "ok  "),
            "warning" => paint(WARN, "warn"),
            _ => paint(BAD, "FAIL"),
        };
        self.text += &format!("{mark}  {name}: {detail}\n");
        let advice = (level != "ok").then_some(advice);
        self.text.extend(advice.map(|advice| format!("      {}\n", paint(DIM, advice))));
        self.has_failure |= level == "failure";
        let detail = anstream::adapter::strip_str(detail).to_string();
        self.checks
            .push(json!({ "name": name, "status": level, "detail": detail, "advice": advice }));
    }

    fn warn_if(&mut self, bad: bool, name: &str, detail: &str, advice: &str) {
        self.add(name, if bad { "warning" } else { "ok" }, detail, advice);
    }

    fn clients(&mut self, folder: &Path, recording: Option<&RecordingStatus>) {
        let found = diagnose(folder);
        if found.is_empty() {
            self.add(
                "clients",
                "warning",
                "none was found",
                "Install one, and run `malote setup`.",
            );
        }
        for found in found {
            let heard = recording
                .and_then(|it| it.clients.iter().find(|heard| heard.client == found.client.name()));
            let recorded = match heard {
                Some(heard) => {
                    Some(format!("last recorded {}", render::ago(heard.last_recorded_at)))
                }
                None => found.client.has_hooks().then(|| "has recorded nothing yet".to_owned()),
            };
            let detail = [Some(found.detail), found.problem.clone(), recorded]
                .into_iter()
                .flatten()
                .filter(|part| !part.is_empty());
            self.warn_if(
                found.problem.is_some(),
                &format!("client {}", found.client.name()),
                &detail.collect::<Vec<_>>().join("; "),
                &found.advice,
            );
        }
        if let Some(fault) = recording.and_then(|it| it.snapshot_fault.as_ref()) {
            self.add(
                "snapshots",
                "warning",
                &line(fault),
                "Fix that, and check with `malote snapshot`.",
            );
        }
    }

    /// Of a device that gets no trails or snapshots, as a person's own machine may need to.
    fn work(&mut self, name: &str, device: &WorkStatus) {
        if device.with_work {
            return;
        }
        let name = line(name);
        let set = format!("malote devices set {}", shell_words::quote(&name));
        let fact = format!("{name} is sent no trails or snapshots");
        let step =
            format!("If it is your own machine, run `{set} --with-work` on an owner's device");
        if device.work_undecided {
            let advice = format!("{step}. If not, `{set} --without-work` ends this warning.");
            self.add("work", "warning", &format!("{fact} any more"), &advice);
        } else {
            self.add("work", "ok", &format!("{fact}. {step}"), "");
        }
    }

    fn store(&mut self, checked: Result<Answer<VerifiedStore>>) {
        match checked {
            Ok(_) => {
                self.add("store", "ok", "its pages, texts and files are as they were written", "")
            }
            Err(error) => self.add(
                "store",
                "failure",
                &render::lines(&error.message),
                &error.hint.to_string(),
            ),
        }
    }

    fn repairs(&mut self, home: &Path) {
        for folder in repair::set_aside(home) {
            let lost = repair::losses_of(&folder).into_iter().map(|it| format!("; it lost {it}"));
            let detail =
                format!("one set files aside in {}{}", folder.display(), String::from_iter(lost));
            let advice = "Delete that folder when you no longer need it. No erasure reaches it.";
            self.add("repair", "warning", &render::lines(&detail), advice);
        }
    }

    fn node(&mut self, status: &NodeStatus) {
        let version = line(&status.version);
        self.add("node", "ok", &format!("version {version}, pid {}", status.pid), "");
        if let Some(fault) = &status.network_fault {
            let advice = "Free that port, or change it with `malote config set port`.";
            self.add("network", "failure", &line(fault), advice);
        } else {
            let at = render::or(joined(&status.addresses), "no socket open");
            self.add("network", "ok", &format!("{}, {at}", word(status.network)), "");
        }
        if let Some(door) = &status.http {
            self.add(
                "http",
                if door.url.is_none() { "failure" } else { "ok" },
                &render::or(optional(&door.url), &optional(&door.fault)),
                "Correct that, and run `malote serve` again with its flags.",
            );
        }
        self.backups(&status.backups);
        if status.role == Some(OwnRole::Revoked) {
            self.add(
                "circle",
                "failure",
                "this device is no longer a member",
                "An owner can admit it again with `malote devices set`.",
            );
        }
        self.work(&status.device.name, &status.work);
        status.peers.iter().for_each(|peer| self.peer(peer));
        for project in status.projects.iter().filter(|project| project.held_back > 0) {
            self.add(
                &format!("project {}", line(&project.name)),
                "warning",
                &held_back(project.held_back),
                "They travel if an owner gives this device the right, with `malote devices set`.",
            );
        }
        if let Some(latest) = status.turned_away.first() {
            let detail = format!(
                "{} attempts; the latest by {}: {}",
                status.turned_away_total,
                line(&latest.name),
                line(&latest.reason)
            );
            let advice = "They got nothing. `malote status` lists them.";
            self.add("strangers", "warning", &detail, advice);
        }
        if status.missing_blobs > 0 || status.missing_texts > 0 {
            let detail = format!(
                "{} files and {} texts have not come",
                status.missing_blobs, status.missing_texts
            );
            let advice = "Run `malote sync` while a device that has them is on.";
            self.add("content", "warning", &detail, advice);
        }
    }

    fn backups(&mut self, backups: &BackupHealth) {
        if backups.scheduled || backups.last_backup_at.is_some() {
            let times = format!(
                "last made {}, last drilled {}",
                render::ago(backups.last_backup_at),
                render::ago(backups.last_drill_at)
            );
            self.warn_if(
                backups.fault.is_some(),
                "backups",
                &render::or(optional(&backups.fault), &times),
                "Run `malote backup create`, and then `malote backup drill`.",
            );
        }
        if !backups.holding_erased.is_empty() {
            let holding = joined(&backups.holding_erased);
            self.add(
                "backups",
                "warning",
                &format!("these have text that was erased since: {holding}"),
                "Make a new one, and run `malote backup delete` on each.",
            );
        }
        if backups.must_pair {
            let detail = "this device was restored as a new one, and does not sync yet";
            self.add("circle", "failure", detail, super::backup::PAIR_AGAIN);
        }
    }

    fn peer(&mut self, peer: &PeerStatus) {
        let parts = [
            peer_presence(peer),
            format!("{} not delivered", render::count(peer.undelivered, "entry", "entries")),
            clock_offset(peer).map(|offset| format!("clock {offset}")).unwrap_or_default(),
            optional(&peer.fault),
        ];
        self.warn_if(
            peer.advice.is_some(),
            &format!("peer {}", line(&peer.name)),
            &render::facts(parts, "; "),
            &optional(&peer.advice),
        );
        self.work(&peer.name, &peer.work);
    }
}

pub async fn run(session: &Session) -> Result {
    let mut report = Report::default();
    // Peers are judged after they have had the time to connect.
    session.call_with_progress(&SyncNow {}).await.best_effort();
    let status = session.call(&GetStatus {}).await;
    match &status {
        Ok(status) => report.node(status),
        Err(error) => {
            report.add("node", "failure", &render::lines(&error.message), &error.hint.to_string())
        }
    }
    if status.is_ok() {
        report.store(session.call(&VerifyStore { quick: true }).await);
    }
    report.repairs(session.home.path());
    if let Ok(room) = fs4::available_space(session.home.path()) {
        report.warn_if(
            room < LITTLE_ROOM,
            "disk",
            &format!("{} free", indicatif::HumanBytes(room)),
            "Make room; writes fail while the disk is full.",
        );
    }
    if let Err(error) = Repository::at(&Workplace::of(&session.folder)) {
        let error = malote_api::OpError::from(error);
        report.add("git", "warning", &render::lines(&error.message), &error.hint.to_string());
    }
    match session.call(&GetProject { limit: Some(1) }).await {
        Ok(found) => report.add("project", "ok", &line(&found.project.name), ""),
        Err(error) if status.is_ok() => report.add(
            "project",
            "warning",
            &render::lines(&error.message),
            "Run `malote init` in a project's folder.",
        ),
        Err(_) => {}
    }
    let recording = session.call(&GetRecordingStatus {}).await.ok();
    report.clients(&session.folder, recording.as_deref());
    if let Ok(capture) = session.call(&GetCapture {}).await {
        let detail =
            format!("trail {}, snapshots {}", word(capture.trail), word(capture.snapshots));
        report.add("capture", "ok", &detail, "");
    }
    if let Ok(embeddings) = session.call(&GetEmbeddings {}).await
        && embeddings.enabled
    {
        let fault = embeddings.error.as_ref();
        report.warn_if(
            fault.is_some(),
            "embeddings",
            &fault.map_or(optional(&embeddings.model), |fault| line(&fault.message)),
            "Fix that, or run `malote embeddings disable`. Text search answers meanwhile.",
        );
    }
    let healthy = !report.has_failure;
    let peers = status.ok().map(|status| status.value.peers);
    outcome::print(
        shown(json!({ "ok": healthy, "checks": report.checks, "peers": peers }), report.text),
        session.global.json,
    );
    Ok(Outcome::Printed(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE }))
}
