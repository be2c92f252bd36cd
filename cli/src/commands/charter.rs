use clap::{Args, Subcommand};
use serde_json::{Value, json};

use crate::{
    comparison,
    outcome::{Result, shown},
    render::{self, DIM, ago, items, line, paint, paragraph},
    session::Session,
};

const PARTS: [(&str, &str); 6] = [
    ("Scope", "scope"),
    ("Out of scope", "outOfScope"),
    ("Constraints", "constraints"),
    ("Conventions", "conventions"),
    ("Preferences", "preferences"),
    ("Risks", "risks"),
];

#[derive(Args)]
pub struct Charter {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Change some parts; an empty text clears one
    Set(Box<Parts>),
    /// Show every revision, newest first
    History,
}

#[derive(Args)]
#[group(required = true)]
struct Parts {
    /// What the project is for
    #[arg(long, allow_hyphen_values = true)]
    objective: Option<String>,
    /// What it covers
    #[arg(long, allow_hyphen_values = true)]
    scope: Option<String>,
    /// What it leaves alone
    #[arg(long, allow_hyphen_values = true)]
    out_of_scope: Option<String>,
    /// What must hold
    #[arg(long, allow_hyphen_values = true)]
    constraints: Option<String>,
    /// How things are done and named
    #[arg(long, allow_hyphen_values = true)]
    conventions: Option<String>,
    /// What you would rather have
    #[arg(long, allow_hyphen_values = true)]
    preferences: Option<String>,
    /// What is known to be dangerous
    #[arg(long, allow_hyphen_values = true)]
    risks: Option<String>,
}

/// Of a charter, or of a change to one, where an empty part clears the old.
pub fn parts(charter: &Value) -> [(&'static str, String); 6] {
    PARTS.map(|(heading, field)| {
        (
            heading,
            if charter[field] == "" {
                paint(DIM, "  (cleared)\n")
            } else {
                paragraph(&charter[field])
            },
        )
    })
}

/// Each part in which two charters differ.
pub fn changes(old: &Value, new: &Value) -> String {
    let changed =
        [("Objective", "body")].into_iter().chain(PARTS).filter_map(|(heading, field)| {
            let was = old[field].as_str().unwrap_or_default();
            let is = Some(new[field].as_str().unwrap_or_default()).filter(|&is| is != was)?;
            let [before, after] = comparison::sides(was, is);
            Some(format!("  {heading}\n  - {before}\n  + {after}\n"))
        });
    changed.collect()
}

fn describe(charter: &Value) -> String {
    let sections = render::sections(
        [("Objective", paragraph(&charter["body"]))].into_iter().chain(parts(charter)),
    );
    format!(
        "Revision {}, by {} {}\n{sections}",
        charter["revision"],
        line(&charter["createdBy"]),
        ago(&charter["createdAt"])
    )
}

impl Charter {
    pub async fn run(self, session: &Session) -> Result {
        let (result, all) = match self.action {
            None => session
                .call("get_charter", json!({}))
                .await
                .map(|charter| (charter.clone(), vec![charter]))?,
            Some(Action::Set(parts)) => {
                let Parts {
                    objective,
                    scope,
                    out_of_scope,
                    constraints,
                    conventions,
                    preferences,
                    risks,
                } = *parts;
                let arguments = json!({ "body": objective, "scope": scope, "outOfScope": out_of_scope, "constraints": constraints, "conventions": conventions, "preferences": preferences, "risks": risks });
                session
                    .call("set_charter", arguments)
                    .await
                    .map(|charter| (charter.clone(), vec![charter]))?
            }
            Some(Action::History) => session
                .list("get_charter_history", json!({}), usize::MAX)
                .await
                .map(|page| (page.clone(), items(&page["items"]).to_vec()))?,
        };
        let text = all
            .iter()
            .filter(|charter| !charter.is_null())
            .map(|charter| {
                let before = all.iter().find(|old| old["id"] == charter["supersedesId"]);
                let changed = before.map(|before| ("What changed", changes(before, charter)));
                describe(charter) + &render::sections(changed)
            })
            .collect::<Vec<_>>()
            .join("\n");
        shown(
            result,
            render::or(
                text,
                "No charter yet. Write one with `malote charter set --objective TEXT`.",
            ),
        )
    }
}
