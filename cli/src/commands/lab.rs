//! How each change of agent or device went.

use clap::Args;
use malote_api::lab::{Coverage, GetResumeLab, Hands, Lab, MeasuredChange, Pace, Pieces};

use crate::{
    outcome::{Result, shown},
    render::{self, BAD, DIM, WARN, ago, count, id, line, paint, who},
    session::Session,
};

#[derive(Args)]
pub struct LabCommand {
    /// Show at most this many changes [default: 20]
    #[arg(long, short = 'n')]
    limit: Option<usize>,
    /// Read this many of the newest entries [default: 10000]
    #[arg(long)]
    entries: Option<usize>,
}

fn span(seconds: Option<u64>) -> String {
    match seconds {
        None => "-".to_owned(),
        Some(seconds @ ..120) => format!("{seconds} s"),
        Some(seconds @ ..7200) => format!("{} min", seconds / 60),
        Some(seconds) => format!("{} h", seconds / 3600),
    }
}

/// Until the claim, the first edit and the first passing check.
fn spans(pace: Pace) -> [String; 3] {
    [pace.claim, pace.edit, pace.passing_check].map(span)
}

/// Such as "2/3".
fn share(Coverage { whole, total, .. }: Coverage) -> String {
    let text = format!("{whole}/{total}");
    match total {
        0 => "-".to_owned(),
        _ if whole == total => text,
        _ => paint(WARN, text),
    }
}

/// Of the next steps, the decisions and the blockers.
fn shares(held: Pieces) -> [String; 3] {
    [held.next_step, held.decisions, held.blockers].map(share)
}

fn hands(hands: &Hands) -> String {
    who(&hands.agent, &hands.device)
}

fn row(change: &MeasuredChange) -> [String; 8] {
    let [claim, edit, pass] = spans(change.seconds_to);
    let from = hands(&change.from) + if change.cut_off { " (cut off)" } else { "" };
    let held = change.brief.as_ref().map_or("-".to_owned(), |brief| shares(brief.held).join(" "));
    let task = change.task_id.map(id).unwrap_or_default();
    [ago(change.arrived_at), from, hands(&change.to), task, claim, edit, pass, held]
}

fn regressions(change: &MeasuredChange) -> impl Iterator<Item = String> {
    change.regressions.iter().map(|regression| {
        format!(
            "{} for {}, {}{}{}: {}\n",
            paint(BAD, "Broke"),
            hands(&change.to),
            ago(regression.failed_at),
            if regression.before_any_edit { ", before any edit" } else { "" },
            if regression.fixed { ", and was fixed" } else { "" },
            line(&regression.command),
        )
    })
}

fn report(Lab { changes, summary, total, .. }: &Lab) -> String {
    let header = ["WHEN", "FROM", "TO", "TASK", "CLAIM", "EDIT", "PASS", "BRIEF"];
    let mut text = render::table(header, changes.iter().map(row)) + "\n";
    text.extend(changes.iter().flat_map(regressions));
    let [claim, edit, pass] = spans(summary.median_seconds_to);
    text +=
        &format!("Median time to the first claim: {claim}; edit: {edit}; passing check: {pass}.\n");
    let [next_steps, decisions, blockers] = shares(summary.held);
    text += &match summary.briefs as u64 {
        0 => "No brief was served to these successors on this device.\n".to_owned(),
        briefs => format!(
            "In {} served here: next steps {next_steps}; decisions {decisions}; blockers \
             {blockers}.\n",
            count(briefs, "brief", "briefs")
        ),
    };
    text + &render::rest_of(*total as u64, changes, "raise --limit to see them\n")
}

impl LabCommand {
    pub async fn run(self, session: &Session) -> Result {
        session.catch_up().await;
        let lab = session.call(&GetResumeLab { limit: self.limit, entries: self.entries }).await?;
        let mut text = match lab.changes.is_empty() {
            true => {
                "No task or line of work has passed from one agent or device to another.\n".into()
            }
            false => report(&lab),
        };
        if lab.truncated {
            let read = lab.entries_read;
            text += &paint(
                DIM,
                format_args!("Only the newest {read} entries were read; see --entries."),
            );
        }
        shown(lab.json, text)
    }
}
