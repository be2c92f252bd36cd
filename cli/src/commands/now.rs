//! Who is working, who was cut off, and what needs the person.

use malote_api::work::{
    ListLines,
    lines::{Line, LineStatus},
    needs::Needs,
    overview::{GetOverview, ProjectNow},
};

use crate::{
    outcome::{Result, shown},
    render::{
        self, BAD, BOLD, DIM, GOOD, Titled, WARN, ago, count, id, joined, line, optional, paint,
        who, word,
    },
    session::Session,
};

const LONGEST_REQUEST: usize = 70;

fn state(work: &Line) -> String {
    if let Some(retired) = &work.retired {
        return paint(DIM, word(retired.reason));
    }
    if let Some(successor) = &work.resumed_by {
        return paint(DIM, format_args!("resumed on {}", line(&successor.device)));
    }
    let state = match work.status {
        LineStatus::Working => paint(GOOD, "working"),
        LineStatus::Waiting => paint(GOOD, "waiting"),
        LineStatus::CutOff => paint(BAD, "cut off"),
        LineStatus::Interrupted => paint(WARN, "interrupted"),
        LineStatus::Silent => paint(WARN, "went silent"),
        other => paint(DIM, word(other)),
    };
    state + if work.outdated.is_some() { ", outdated" } else { "" }
}

fn request(work: &Line) -> String {
    let whole = optional(&work.request);
    if whole.chars().count() > LONGEST_REQUEST {
        format!("{whole:.LONGEST_REQUEST$}…")
    } else {
        whole
    }
}

fn code(work: &Line) -> String {
    let Some(snapshot) = &work.snapshot else { return String::new() };
    let parts = [(snapshot.files, "file", "files"), (snapshot.commits, "commit", "commits")];
    let parts = parts.into_iter().filter(|(number, ..)| *number > 0);
    joined(parts.map(|(number, one, many)| count(number as u64, one, many)))
}

pub async fn lines(session: &Session, all: bool) -> Result {
    session.catch_up().await;
    let page = session.list(&ListLines { all, ..Default::default() }, usize::MAX).await?;
    let every = session.list(&ListLines { all: true, ..Default::default() }, 1).await?;
    let retired = every.total.saturating_sub(page.total);
    let row = |work: &Line| {
        [
            id(work.id),
            state(work),
            who(&work.agent, &work.device),
            optional(&work.branch) + if work.here { " (here)" } else { "" },
            code(work),
            ago(work.updated_at),
            request(work),
        ]
    };
    let missing = super::share::why_work_is_missing(session).await;
    let text = match &page.items[..] {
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
    shown(page.json, text + &notes.collect::<String>())
}

fn needs(Needs { needs_you, need_counts }: &Needs) -> String {
    let label = paint(WARN, "needs you");
    let mut text = String::new();
    for need in needs_you {
        let kind = word(need.kind).replace('_', " ");
        text += &format!("  {} {label} {kind}: {}\n", id(need.id), line(&need.text));
    }
    for (kind, total) in need_counts {
        let listed = needs_you.iter().filter(|need| need.kind == *kind).count();
        if let more @ 1.. = total.saturating_sub(listed as u64) {
            let kind = word(kind).replace('_', " ");
            text += &format!("  {label} {kind}: {more} more, {total} in all\n");
        }
    }
    text
}

fn project(ProjectNow { name, workspace_path, present, .. }: &ProjectNow) -> String {
    let mut text = format!("{} {}\n", paint(BOLD, line(name)), paint(DIM, line(workspace_path)));
    for work in present.cut_off.iter().chain(&present.working) {
        let facts = render::facts([optional(&work.branch), ago(work.updated_at), code(work)], ", ");
        let worker = who(&work.agent, &work.device);
        text += &format!("  {} {} {worker} ({facts})\n", id(work.id), state(work));
        if work.request.is_some() {
            text += &format!("           {}\n", paint(DIM, request(work)));
        }
    }
    for held in &present.tasks {
        let holder = held.lease.as_ref().map(|lease| who(&lease.agent, &lease.device));
        text += &format!("  {}: held by {}\n", held.label(), holder.unwrap_or_default());
    }
    text + &needs(&present.needs_you)
}

pub async fn now(session: &Session) -> Result {
    session.catch_up().await;
    let overview = session.call(&GetOverview {}).await?;
    let projects = &overview.projects;
    let mut parts: Vec<_> = projects.iter().map(project).collect();
    let mut notes = Vec::from_iter(
        projects.is_empty().then(|| "Nobody is working, and nothing needs you.".to_owned()),
    );
    if projects.iter().any(|project| !project.present.cut_off.is_empty()) {
        notes.push(
            "In a clone of the project, `malote continue CLIENT` takes up what was cut off."
                .to_owned(),
        );
    }
    if overview.quiet_projects > 0 {
        let quiet = count(overview.quiet_projects as u64, "project is", "projects are");
        notes.push(paint(DIM, format_args!("{quiet} quiet.")));
    }
    for device in &overview.silent_devices {
        let name = line(&device.name);
        let heard = ago(device.last_seen);
        notes.push(paint(
            WARN,
            format_args!("{name} may hold newer work; last heard from: {heard}."),
        ));
    }
    parts.push(notes.join("\n"));
    shown(overview.json, parts.join("\n"))
}
