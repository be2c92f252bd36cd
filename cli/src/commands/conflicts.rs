use clap::{Args, Subcommand};
use malote_base::comparison::spelled_out;
use serde_json::{Value, json};

use crate::{
    comparison,
    outcome::{Result, shown},
    render::{DIM, GOOD, ago, id, items, line, paint, who},
    session::Session,
};

#[derive(Args)]
pub struct Conflicts {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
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
fn differences(versions: &[Value]) -> String {
    let text = |version: &Value| match &version["value"] {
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

fn describe(conflict: &Value) -> String {
    let version = |(index, version): (usize, &Value)| {
        let current =
            if version["current"] == true { paint(GOOD, " (in effect)") } else { String::new() };
        let by = paint(
            DIM,
            format_args!(
                "{}, {}",
                who(&version["agent"], &version["device"]),
                ago(&version["createdAt"])
            ),
        );
        format!("  {index}  {}\n     {by}{current}\n", line(&version["value"]))
    };
    let versions: String = items(&conflict["versions"]).iter().enumerate().map(version).collect();
    let differences = differences(items(&conflict["versions"]));
    format!("{} {}\n{versions}{differences}\n", id(&conflict["id"]), line(&conflict["summary"]))
}

impl Conflicts {
    pub async fn run(self, session: &Session) -> Result {
        if let Some(Action::Resolve { conflict, keep }) = self.action {
            let resolved = session
                .call("resolve_conflict", json!({ "conflictId": conflict, "keep": keep }))
                .await?;
            let text = format!(
                "Resolved conflict {}: {}.",
                id(&resolved["id"]),
                line(&resolved["effect"])
            );
            return shown(resolved, text);
        }
        let page = session.list("list_conflicts", json!({}), usize::MAX).await?;
        let text = match items(&page["items"]) {
            [] => "No conflicts.".to_owned(),
            all => {
                all.iter().map(describe).collect::<String>()
                    + &paint(
                        DIM,
                        "`malote conflicts resolve ID` accepts what is in effect; for most kinds, `--keep NUMBER` picks another.",
                    )
            }
        };
        shown(page, text)
    }
}
