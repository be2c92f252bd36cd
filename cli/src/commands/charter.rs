use clap::{Args, Subcommand};
use malote_api::governance::charter::{
    Charter, CharterChange, CharterParts, CharterText, GetCharter, GetCharterHistory, SetCharter,
};
use serde_json::Value;

use crate::{
    comparison,
    outcome::{Result, shown},
    render::{self, DIM, ago, line, optional_paragraph, paint, paragraph},
    session::Session,
};

#[derive(Args)]
pub struct CharterCommand {
    #[command(subcommand)]
    action: Option<CharterAction>,
}

#[derive(Subcommand)]
enum CharterAction {
    /// Change some parts; an empty text clears one
    Set(Box<CharterFlags>),
    /// Show every revision, newest first
    History,
}

#[derive(Args)]
#[group(required = true)]
struct CharterFlags {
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

impl From<CharterFlags> for CharterChange {
    fn from(flags: CharterFlags) -> Self {
        let parts = CharterParts {
            scope: flags.scope,
            out_of_scope: flags.out_of_scope,
            constraints: flags.constraints,
            conventions: flags.conventions,
            preferences: flags.preferences,
            risks: flags.risks,
        };
        Self { body: flags.objective, parts, expected_revision: None }
    }
}

fn headed(parts: &CharterParts) -> [(&'static str, &Option<String>); 6] {
    [
        ("Scope", &parts.scope),
        ("Out of scope", &parts.out_of_scope),
        ("Constraints", &parts.constraints),
        ("Conventions", &parts.conventions),
        ("Preferences", &parts.preferences),
        ("Risks", &parts.risks),
    ]
}

/// Of a charter, or of a change to one, where an empty part clears the old.
pub fn sections(parts: &CharterParts) -> [(&'static str, String); 6] {
    headed(parts).map(|(heading, text)| match text.as_deref() {
        Some("") => (heading, paint(DIM, "  (cleared)\n")),
        _ => (heading, optional_paragraph(text)),
    })
}

fn texts(charter: &CharterText) -> impl Iterator<Item = (&'static str, &str)> {
    let parts = headed(&charter.parts)
        .map(|(heading, text)| (heading, text.as_deref().unwrap_or_default()));
    [("Objective", charter.body.as_str())].into_iter().chain(parts)
}

/// Each part in which two charters differ.
pub fn changes(old: &CharterText, new: &CharterText) -> String {
    let changed = texts(old).zip(texts(new)).filter(|(was, is)| was != is);
    let describe = |((heading, was), (_, is))| {
        let [before, after] = comparison::sides(was, is);
        format!("  {heading}\n  - {before}\n  + {after}\n")
    };
    changed.map(describe).collect()
}

/// With what it changed, if the revision before it is among `all`.
fn describe(charter: &Charter, all: &[Charter]) -> String {
    let before = all.iter().find(|old| Some(old.id) == charter.supersedes_id);
    let changed = before.map(|before| ("What changed", changes(&before.text, &charter.text)));
    let objective = [("Objective", paragraph(&charter.text.body))].into_iter();
    format!(
        "Revision {}, by {} {}\n{}",
        charter.revision,
        line(&charter.created_by),
        ago(charter.created_at),
        render::sections(objective.chain(sections(&charter.text.parts)).chain(changed))
    )
}

fn show(json: Value, all: &[Charter]) -> Result {
    let revisions: Vec<_> = all.iter().map(|charter| describe(charter, all)).collect();
    let if_none = "No charter yet. Write one with `malote charter set --objective TEXT`.";
    shown(json, render::or(revisions.join("\n"), if_none))
}

impl CharterCommand {
    pub async fn run(self, session: &Session) -> Result {
        let charter = match self.action {
            None => session.call(&GetCharter {}).await?,
            Some(CharterAction::Set(flags)) => session.call(&SetCharter((*flags).into())).await?,
            Some(CharterAction::History) => {
                let page = session.list(&GetCharterHistory::default(), usize::MAX).await?;
                return show(page.json, &page.value.items);
            }
        };
        show(charter.json, charter.value.as_slice())
    }
}
