//! Who is working, who was cut off, and what needs the person.

use serde_json::{Value, json};

use crate::{
    outcome::{Result, shown},
    render::{self, BAD, BOLD, DIM, GOOD, WARN, ago, count, id, items, line, paint, who},
    session::Session,
};

const LONGEST_REQUEST: usize = 70;

fn state(work: &Value) -> String {
    let (style, words) = match work["status"].as_str().unwrap_or_default() {
        _ if work["retired"].is_object() => return paint(DIM, line(&work["retired"]["reason"])),
        _ if work["resumedBy"].is_object() => {
            return paint(DIM, format_args!("resumed on {}", line(&work["resumedBy"]["device"])));
        }
        "working" => (GOOD, "working"),
        "waiting" => (GOOD, "waiting"),
        "cut_off" => (BAD, "cut off"),
        "interrupted" => (WARN, "interrupted"),
        "silent" => (WARN, "went silent"),
        other => (DIM, other),
    };
    paint(style, words) + if work["outdated"].is_null() { "" } else { ", outdated" }
}

fn request(work: &Value) -> String {
    let whole = line(&work["request"]);
    if whole.chars().count() > LONGEST_REQUEST {
        format!("{whole:.LONGEST_REQUEST$}…")
    } else {
        whole
    }
}

fn code(work: &Value) -> String {
    let parts = [("files", "file", "files"), ("commits", "commit", "commits")];
    let parts = parts.into_iter().filter_map(|(field, one, many)| {
        work["snapshot"][field]
            .as_u64()
            .filter(|&number| number > 0)
            .map(|number| count(number, one, many))
    });
    parts.collect::<Vec<_>>().join(", ")
}

pub async fn lines(session: &Session, all: bool) -> Result {
    session.catch_up().await;
    let page = session.list("list_lines", json!({ "all": all }), usize::MAX).await?;
    let every = session.call("list_lines", json!({ "all": true, "limit": 1 })).await?;
    let total = |page: &Value| page["total"].as_u64().unwrap_or(0);
    let retired = total(&every).saturating_sub(total(&page));
    let row = |work: &Value| {
        let here = if work["here"] == true { " (here)" } else { "" };
        [
            id(&work["id"]),
            state(work),
            who(&work["agent"], &work["device"]),
            line(&work["branch"]) + here,
            code(work),
            ago(&work["updatedAt"]),
            request(work),
        ]
    };
    let missing = super::share::why_work_is_missing(session).await;
    let text = match items(&page["items"]) {
        [] if retired > 0 => "No line of work is open.".into(),
        [] if missing.is_some() => "No work was recorded on this device, or shared with it.".into(),
        [] => "No work is recorded yet. `malote setup` adds the hooks that record it.".to_owned(),
        all => render::table(
            ["LINE", "STATE", "WHO", "BRANCH", "SNAPSHOT", "WHEN", "REQUEST"],
            all.iter().map(row),
        ),
    };
    let retired = (retired > 0)
        .then(|| format!("{} retired; --all shows them.", count(retired, "line is", "lines are")));
    let notes = retired.into_iter().chain(missing).map(|note| format!("\n{}", paint(DIM, note)));
    shown(page, text + &notes.collect::<String>())
}

fn project(project: &Value) -> String {
    let mut text = format!(
        "{} {}\n",
        paint(BOLD, line(&project["name"])),
        paint(DIM, line(&project["workspacePath"]))
    );
    for work in items(&project["cutOff"]).iter().chain(items(&project["working"])) {
        let facts = [line(&work["branch"]), ago(&work["updatedAt"]), code(work)];
        let facts =
            facts.into_iter().filter(|fact| !fact.is_empty()).collect::<Vec<_>>().join(", ");
        text += &format!(
            "  {} {} {} ({facts})\n",
            id(&work["id"]),
            state(work),
            who(&work["agent"], &work["device"])
        );
        text.extend(
            work["request"]
                .is_string()
                .then(|| format!("           {}\n", paint(DIM, request(work)))),
        );
    }
    for held in items(&project["tasks"]) {
        text += &format!(
            "  {}: held by {}\n",
            render::label(held),
            who(&held["lease"]["agent"], &held["lease"]["device"])
        );
    }
    for need in items(&project["needsYou"]) {
        text += &format!(
            "  {} {} {}: {}\n",
            id(&need["id"]),
            paint(WARN, "needs you"),
            line(&need["kind"]).replace('_', " "),
            line(&need["text"])
        );
    }
    for (kind, total) in project["needCounts"].as_object().into_iter().flatten() {
        let listed =
            items(&project["needsYou"]).iter().filter(|need| need["kind"] == *kind).count();
        if let more @ 1.. = total.as_u64().unwrap_or(0).saturating_sub(listed as u64) {
            let kind = kind.replace('_', " ");
            text +=
                &format!("  {} {kind}: {more} more, {total} in all\n", paint(WARN, "needs you"));
        }
    }
    text
}

pub async fn now(session: &Session) -> Result {
    session.catch_up().await;
    let overview = session.call("get_overview", json!({})).await?;
    let projects = items(&overview["projects"]);
    let mut parts: Vec<_> = projects.iter().map(project).collect();
    let mut notes = Vec::from_iter(
        projects.is_empty().then(|| "Nobody is working, and nothing needs you.".to_owned()),
    );
    if projects.iter().any(|project| !items(&project["cutOff"]).is_empty()) {
        notes.push(
            "In a clone of the project, `malote continue CLIENT` takes up what was cut off."
                .to_owned(),
        );
    }
    let quiet = overview["quietProjects"].as_u64().filter(|&quiet| quiet > 0);
    notes.extend(quiet.map(|quiet| {
        paint(DIM, format_args!("{} quiet.", count(quiet, "project is", "projects are")))
    }));
    for device in items(&overview["silentDevices"]) {
        notes.push(paint(
            WARN,
            format_args!(
                "{} may hold newer work; last heard from: {}.",
                line(&device["name"]),
                ago(&device["lastSeen"])
            ),
        ));
    }
    parts.push(notes.join("\n"));
    shown(overview, parts.join("\n"))
}
