use clap::{Args, Subcommand};
use malote_api::conflicts::{Conflict, ConflictVersion, ListConflicts, ResolveConflict};
use malote_base::comparison::spelled_out;
use serde_json::Value;

use crate::{
    comparison,
    outcome::{Result, shown},
    render::{DIM, GOOD, ago, any_value, id, line, paint, who},
    session::Session,
};

#[derive(Args)]
pub struct ConflictsCommand {
    #[command(subcommand)]
    action: Option<ConflictAction>,
}

#[derive(Subcommand)]
enum ConflictAction {
    /// Resolve a conflict, on every device
    Resolve {
        conflict: String,
        /// The number of the version to keep [default: the one in effect]
        #[arg(long)]
        keep: Option<usize>,
    },
}

/// Two short values that look different need no help.
const LONGEST_AT_A_GLANCE: usize = 80;

/// Where each later version differs from the first.
fn differences(versions: &[ConflictVersion]) -> String {
    let text = |version: &ConflictVersion| match &version.value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let mut shown = String::new();
    for (index, version) in versions.iter().enumerate().skip(1) {
        let texts = [&versions[0], version].map(text);
        let is_plain = |text: &String| {
            text.len() <= LONGEST_AT_A_GLANCE
                && !text.contains(['\n', '\t'])
                && spelled_out(text) == *text
        };
        if texts[0] != texts[1] && !texts.iter().all(is_plain) {
            let [first, later] = comparison::sides(&texts[0], &texts[1]);
            shown += &format!(
                "  {}\n  0  {first}\n  {index}  {later}\n",
                paint(DIM, "Where they differ:")
            );
        }
    }
    shown
}

fn describe(conflict: &Conflict) -> String {
    let version = |(index, version): (usize, &ConflictVersion)| {
        let current = if version.current { paint(GOOD, " (in effect)") } else { String::new() };
        let author = who(&version.agent, &version.device);
        let by = paint(DIM, format_args!("{author}, {}", ago(version.created_at)));
        format!("  {index}  {}\n     {by}{current}\n", any_value(&version.value))
    };
    let versions: String = conflict.versions.iter().enumerate().map(version).collect();
    let differences = differences(&conflict.versions);
    format!("{} {}\n{versions}{differences}\n", id(conflict.id), line(&conflict.summary))
}

impl ConflictsCommand {
    pub async fn run(self, session: &Session) -> Result {
        if let Some(ConflictAction::Resolve { conflict, keep }) = self.action {
            let resolve = ResolveConflict { conflict_id: conflict.into(), keep };
            let settled = session.call(&resolve).await?;
            let text = format!("Resolved conflict {}: {}.", id(settled.id), line(&settled.effect));
            return shown(settled.json, text);
        }
        let page = session.list(&ListConflicts::default(), usize::MAX).await?;
        let advice = "`malote conflicts resolve ID` accepts what is in effect; for most kinds, \
            `--keep NUMBER` picks another.";
        let text = match &page.items[..] {
            [] => "No conflicts.".to_owned(),
            all => all.iter().map(describe).collect::<String>() + &paint(DIM, advice),
        };
        shown(page.json, text)
    }
}
