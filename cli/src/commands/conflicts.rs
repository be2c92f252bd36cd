use clap::{Args, Subcommand};
use serde_json::{Value, json};

use crate::{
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
    format!("{} {}\n{versions}\n", id(&conflict["id"]), line(&conflict["summary"]))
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
