//! Who is working, who was cut off, and what needs the person.

use jiff::tz::TimeZone;
use malote_agents::clients;
use malote_api::work::{
    ListLines,
    lines::{Line, LineStatus},
    needs::Needs,
    overview::{GetOverview, ProjectNow},
};
use malote_base::Timestamp;

use crate::{
    outcome::{Result, shown},
    render::{
        self, BAD, BOLD, DIM, GOOD, Titled, WARN, ago, count, id, joined, line, optional, paint,
        word,
    },
    session::Session,
};

const LONGEST_REQUEST: usize = 70;

/// With its client's name as people say it.
fn who(agent: &str, device: &str) -> String {
    render::who(clients::title_of(agent), device)
}

/// On this machine's clock, with the day unless that is today.
fn local_time(time: Timestamp) -> Option<String> {
    let time = jiff::Timestamp::from_millisecond(time.0.try_into().ok()?).ok()?;
    let zone = TimeZone::system();
    let time = zone.to_datetime(time);
    let is_today = time.date() == zone.to_datetime(jiff::Timestamp::now()).date();
    Some(time.strftime(if is_today { "%H:%M" } else { "%a %-d %b, %H:%M" }).to_string())
}

fn reset(work: &Line) -> Option<String> {
    let at = work.resets_at?;
    let verb = if at > Timestamp::now() { "resets" } else { "was reset" };
    Some(format!("its limit {verb} at {} ({})", local_time(at)?, ago(at)))
}

fn behind(work: &Line) -> Option<String> {
    let holder = work.behind.as_ref()?;
    let place = render::facts([line(&work.worktree), optional(&work.branch)], ", ");
    let mut text = format!(
        "  {} {} {place}: {} took up its work {}\n",
        id(work.id),
        paint(WARN, "behind"),
        who(&holder.agent, &holder.device),
        ago(holder.at)
    );
    text += &format!(
        "           `malote resume --apply --from {:.8}` there brings it home\n",
        holder.line_id
    );
    let limit = reset(work).map(|reset| (who(&work.agent, &work.device), reset));
    text.extend(limit.map(|(worker, reset)| format!("           {worker}: {reset}\n")));
    Some(text)
}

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
    let outdated = if work.outdated.is_some() { ", outdated" } else { "" };
    state + outdated + if work.behind.is_some() { ", behind" } else { "" }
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
        text += &format!("  {} {} {worker} ({facts})\n", id(work.handle()), state(work));
        if work.request.is_some() {
            text += &format!("           {}\n", paint(DIM, request(work)));
        }
        text.extend(reset(work).map(|reset| format!("           {reset}\n")));
    }
    text.extend(present.behind.iter().filter_map(behind));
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
