//! Checks of the set-up, each with what to do if it fails.

use std::{path::Path, process::ExitCode};

use malote_doors::repair;
use malote_worktree::{Repository, Workplace};
use serde_json::{Value, json};

use super::status::{clock_offset, held_back, presence};
use crate::{
    clients::diagnose,
    outcome::{self, Outcome, Result, shown},
    render::{self, BAD, DIM, GOOD, WARN, items, line, paint},
    session::Session,
};

/// With less room than this, a flush or the rewrite after an erasure may soon fail.
const LITTLE_ROOM: u64 = 256 << 20;

#[derive(Default)]
struct Report {
    checks: Vec<Value>,
    text: String,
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
        self.checks.push(json!({ "name": name, "status": level, "detail": anstream::adapter::strip_str(detail).to_string(), "advice": advice }));
    }

    fn warn_if(&mut self, bad: bool, name: &str, detail: &str, advice: &str) {
        self.add(name, if bad { "warning" } else { "ok" }, detail, advice);
    }

    fn clients(&mut self, folder: &Path, recording: &Value) {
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
            let heard = items(&recording["clients"])
                .iter()
                .find(|heard| heard["client"] == found.client.name());
            let recorded = match heard {
                Some(heard) => {
                    Some(format!("last recorded {}", render::ago(&heard["lastRecordedAt"])))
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
        if let fault @ Value::String(_) = &recording["snapshotFault"] {
            self.add(
                "snapshots",
                "warning",
                &line(fault),
                "Fix that, and check with `malote snapshot`.",
            );
        }
    }

    /// Of a device that gets no trails or snapshots, as a person's own machine may need to.
    fn work(&mut self, name: &Value, device: &Value) {
        if device["withWork"] != false {
            return;
        }
        let name = line(name);
        let set = format!("malote devices set {}", shell_words::quote(&name));
        let fact = format!("{name} is sent no trails or snapshots");
        let step =
            format!("If it is your own machine, run `{set} --with-work` on an owner's device");
        if device["workUndecided"] == true {
            let advice = format!("{step}. If not, `{set} --without-work` ends this warning.");
            self.add("work", "warning", &format!("{fact} any more"), &advice);
        } else {
            self.add("work", "ok", &format!("{fact}. {step}"), "");
        }
    }

    fn store(&mut self, checked: Result<Value>) {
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

    fn node(&mut self, status: &Value) {
        self.add(
            "node",
            "ok",
            &format!("version {}, pid {}", line(&status["version"]), status["pid"]),
            "",
        );
        match (&status["networkFault"], render::joined(&status["addresses"])) {
            (Value::Null, at) => self.add(
                "network",
                "ok",
                &format!(
                    "{}, {}",
                    line(&status["network"]),
                    if at.is_empty() { "no socket open" } else { &at }
                ),
                "",
            ),
            (fault, _) => self.add(
                "network",
                "failure",
                &line(fault),
                "Free that port, or change it with `malote config set port`.",
            ),
        }
        if let door @ Value::Object(_) = &status["http"] {
            let level = if door["url"].is_null() { "failure" } else { "ok" };
            self.add(
                "http",
                level,
                &render::or(line(&door["url"]), &line(&door["fault"])),
                "Correct that, and run `malote serve` again with its flags.",
            );
        }
        let backups = &status["backups"];
        if backups["scheduled"] == true || !backups["lastBackupAt"].is_null() {
            let times = format!(
                "last made {}, last drilled {}",
                render::ago(&backups["lastBackupAt"]),
                render::ago(&backups["lastDrillAt"])
            );
            self.warn_if(
                backups["fault"].is_string(),
                "backups",
                &render::or(line(&backups["fault"]), &times),
                "Run `malote backup create`, and then `malote backup drill`.",
            );
        }
        let holding = render::joined(&backups["holdingErased"]);
        if !holding.is_empty() {
            self.warn_if(
                true,
                "backups",
                &format!("these have text that was erased since: {holding}"),
                "Make a new one, and run `malote backup delete` on each.",
            );
        }
        if backups["mustPair"] == true {
            let detail = "this device was restored as a new one, and does not sync yet";
            self.add("circle", "failure", detail, super::backup::PAIR_AGAIN);
        }
        if status["role"] == "revoked" {
            self.add(
                "circle",
                "failure",
                "this device is no longer a member",
                "An owner can admit it again with `malote devices set`.",
            );
        }
        self.work(&status["device"]["name"], status);
        for peer in items(&status["peers"]) {
            let behind = format!(
                "{} not delivered",
                render::count(peer["undelivered"].as_u64().unwrap_or(0), "entry", "entries")
            );
            let clock = Some(clock_offset(peer))
                .filter(|offset| !offset.is_empty())
                .map(|offset| format!("clock {offset}"));
            let parts = [
                Some(presence(peer)),
                Some(behind),
                clock,
                peer["fault"].is_string().then(|| line(&peer["fault"])),
            ];
            let detail = parts.into_iter().flatten().collect::<Vec<_>>().join("; ");
            self.warn_if(
                peer["advice"].is_string(),
                &format!("peer {}", line(&peer["name"])),
                &detail,
                &line(&peer["advice"]),
            );
            self.work(&peer["name"], peer);
        }
        for project in items(&status["projects"]).iter().filter(|project| project["heldBack"] != 0)
        {
            let advice =
                "They travel if an owner gives this device the right, with `malote devices set`.";
            self.add(
                &format!("project {}", line(&project["name"])),
                "warning",
                &held_back(project),
                advice,
            );
        }
        if let Some(latest) = items(&status["turnedAway"]).first() {
            let detail = format!(
                "{} attempts; the latest by {}: {}",
                status["turnedAwayTotal"],
                line(&latest["name"]),
                line(&latest["reason"])
            );
            self.add(
                "strangers",
                "warning",
                &detail,
                "They got nothing. `malote status` lists them.",
            );
        }
        if status["missingBlobs"] != 0 || status["missingTexts"] != 0 {
            let detail = format!(
                "{} files and {} texts have not come",
                status["missingBlobs"], status["missingTexts"]
            );
            self.add(
                "content",
                "warning",
                &detail,
                "Run `malote sync` while a device that has them is on.",
            );
        }
    }
}

pub async fn run(session: &Session) -> Result {
    let mut report = Report::default();
    // Peers are judged after they have had the time to connect.
    let _ = session.call_with_progress("sync_now", json!({})).await;
    let status = session.call("get_status", json!({})).await;
    match &status {
        Ok(status) => report.node(status),
        Err(error) => {
            report.add("node", "failure", &render::lines(&error.message), &error.hint.to_string())
        }
    }
    if status.is_ok() {
        report.store(session.call("verify_store", json!({ "quick": true })).await);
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
    match session.call("get_project", json!({ "limit": 1 })).await {
        Ok(found) => report.add("project", "ok", &line(&found["project"]["name"]), ""),
        Err(error) if status.is_ok() => report.add(
            "project",
            "warning",
            &render::lines(&error.message),
            "Run `malote init` in a project's folder.",
        ),
        Err(_) => {}
    }
    report.clients(
        &session.folder,
        &session.call("get_recording_status", json!({})).await.unwrap_or_default(),
    );
    if let Ok(capture) = session.call("get_capture", json!({})).await {
        let detail =
            format!("trail {}, snapshots {}", line(&capture["trail"]), line(&capture["snapshots"]));
        report.add("capture", "ok", &detail, "");
    }
    let embeddings = session.call("get_embeddings", json!({})).await.unwrap_or_default();
    if embeddings["enabled"] == true {
        let fault = &embeddings["error"]["message"];
        report.warn_if(
            fault.is_string(),
            "embeddings",
            &line(if fault.is_string() { fault } else { &embeddings["model"] }),
            "Fix that, or run `malote embeddings disable`. Text search answers meanwhile.",
        );
    }
    let healthy = report.checks.iter().all(|check| check["status"] != "failure");
    let peers = status.map(|mut status| status["peers"].take()).unwrap_or_default();
    outcome::print(
        shown(json!({ "ok": healthy, "checks": report.checks, "peers": peers }), report.text),
        session.global.json,
    );
    Ok(Outcome::Printed(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE }))
}
