//! How each change of agent or device went.

use clap::Args;
use serde_json::{Value, json};

use crate::{
    outcome::{Result, shown},
    render::{self, BAD, DIM, WARN, ago, count, id, items, line, paint, who},
    session::Session,
};

const PACE: [&str; 3] = ["claim", "edit", "passingCheck"];
const PIECES: [&str; 3] = ["nextStep", "decisions", "blockers"];

#[derive(Args)]
pub struct Lab {
    /// Show at most this many changes [default: 20]
    #[arg(long, short = 'n')]
    limit: Option<usize>,
    /// Read this many of the newest entries [default: 10000]
    #[arg(long)]
    entries: Option<usize>,
}

fn span(seconds: &Value) -> String {
    match seconds.as_u64() {
        None => "-".to_owned(),
        Some(seconds @ ..120) => format!("{seconds} s"),
        Some(seconds @ ..7200) => format!("{} min", seconds / 60),
        Some(seconds) => format!("{} h", seconds / 3600),
    }
}

/// Such as "2/3".
fn share(share: &Value) -> String {
    let text = format!("{}/{}", share["whole"], share["total"]);
    match share["total"].as_u64() {
        None | Some(0) => "-".to_owned(),
        Some(total) if share["whole"] == total => text,
        Some(_) => paint(WARN, text),
    }
}

fn hands(hands: &Value) -> String {
    who(&hands["agent"], &hands["device"])
}

fn row(change: &Value) -> [String; 8] {
    let [claim, edit, pass] = PACE.map(|act| span(&change["secondsTo"][act]));
    let from = hands(&change["from"]) + if change["cutOff"] == true { " (cut off)" } else { "" };
    let held = change["brief"].get("held");
    let held = held.map_or("-".to_owned(), |held| PIECES.map(|it| share(&held[it])).join(" "));
    let when = ago(&change["arrivedAt"]);
    let task = id(&change["taskId"]);
    [when, from, hands(&change["to"]), task, claim, edit, pass, held]
}

fn regressions(change: &Value) -> impl Iterator<Item = String> {
    items(&change["regressions"]).iter().map(|regression| {
        format!(
            "{} for {}, {}{}{}: {}\n",
            paint(BAD, "Broke"),
            hands(&change["to"]),
            ago(&regression["failedAt"]),
            if regression["beforeAnyEdit"] == true { ", before any edit" } else { "" },
            if regression["fixed"] == true { ", and was fixed" } else { "" },
            line(&regression["command"]),
        )
    })
}

fn report(lab: &Value) -> String {
    let changes = items(&lab["changes"]);
    let summary = &lab["summary"];
    let header = ["WHEN", "FROM", "TO", "TASK", "CLAIM", "EDIT", "PASS", "BRIEF"];
    let mut text = render::table(header, changes.iter().map(row)) + "\n";
    text.extend(changes.iter().flat_map(regressions));
    let [claim, edit, pass] = PACE.map(|act| span(&summary["medianSecondsTo"][act]));
    text +=
        &format!("Median time to the first claim: {claim}; edit: {edit}; passing check: {pass}.\n");
    let [next_steps, decisions, blockers] = PIECES.map(|it| share(&summary["held"][it]));
    text += &match summary["briefs"].as_u64().unwrap_or(0) {
        0 => "No brief was served to these successors on this device.\n".to_owned(),
        briefs => format!(
            "In {} served here: next steps {next_steps}; decisions {decisions}; blockers {blockers}.\n",
            count(briefs, "brief", "briefs")
        ),
    };
    text + &render::rest_of(
        &json!({ "total": lab["total"], "items": changes }),
        "raise --limit to see them\n",
    )
}

impl Lab {
    pub async fn run(self, session: &Session) -> Result {
        session.catch_up().await;
        let arguments = json!({ "limit": self.limit, "entries": self.entries });
        let lab = session.call("get_resume_lab", arguments).await?;
        let mut text = match items(&lab["changes"]) {
            [] => {
                "No task or line of work has passed from one agent or device to another.\n".into()
            }
            _ => report(&lab),
        };
        if lab["truncated"] == true {
            let read = &lab["entriesRead"];
            text += &paint(
                DIM,
                format_args!("Only the newest {read} entries were read; see --entries."),
            );
        }
        shown(lab, text)
    }
}
