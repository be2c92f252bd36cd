//! A hint as a person in a terminal can follow it: with commands and flags.

use malote_api::{
    Hint, HintPart, Op, Phrase,
    access::{
        accounts::{CreateAccount, ListAccounts},
        members::ListProjectMembers,
        tokens::{ListAuthTokens, RevokeAuthToken},
    },
    attachments::ListAttachments,
    backlog::GetBacklog,
    backups::{CreateBackup, ListBackups},
    board::GetBoard,
    circle::ListDevices,
    conflicts::ListConflicts,
    governance::{
        approvals::ListApprovals,
        blockers::ListBlockers,
        charter::GetCharter,
        decisions::{GetDecisions, RevokeDecision},
    },
    history::ListEntries,
    library::{GetContent, ListContent, RestoreContent, lessons::ListLessons},
    mail::{AcknowledgeMessage, GetHandoffDeliveries, GetInbox},
    memory::recall::Recall,
    projects::{ListProjects, ListTrash, RestoreProject},
    resources::ListResources,
    search::SearchRecords,
    tasks::{
        ListTasks,
        claims::{ApproveTask, ClaimTask, ReopenTask},
    },
    work::ListLines,
};

/// The operations that hints name and that have a command of their own.
const COMMANDS: &[(&str, &str)] = &[
    (AcknowledgeMessage::NAME, "inbox --ack"),
    (ApproveTask::NAME, "task approve"),
    (ClaimTask::NAME, "task claim"),
    (CreateAccount::NAME, "account add"),
    (CreateBackup::NAME, "backup create"),
    (GetBacklog::NAME, "backlog list --all"),
    (GetBoard::NAME, "board"),
    (GetCharter::NAME, "charter"),
    (GetContent::NAME, "library show"),
    (GetDecisions::NAME, "decision list --all"),
    (GetHandoffDeliveries::NAME, "inbox --all"),
    (GetInbox::NAME, "inbox"),
    (ListAccounts::NAME, "account list"),
    (ListApprovals::NAME, "approvals --all"),
    (ListAttachments::NAME, "attachment list"),
    (ListAuthTokens::NAME, "token list"),
    (ListBackups::NAME, "backup list"),
    (ListBlockers::NAME, "blocker list --all"),
    (ListConflicts::NAME, "conflicts"),
    (ListContent::NAME, "library list --all"),
    (ListDevices::NAME, "devices"),
    (ListEntries::NAME, "log"),
    (ListLessons::NAME, "lesson list --all"),
    (ListLines::NAME, "lines"),
    (ListProjectMembers::NAME, "member list"),
    (ListProjects::NAME, "status"),
    (ListResources::NAME, "infra list"),
    (ListTasks::NAME, "task list"),
    (ListTrash::NAME, "project trash"),
    (Recall::NAME, "recall"),
    (ReopenTask::NAME, "task reopen"),
    (RestoreContent::NAME, "library restore"),
    (RestoreProject::NAME, "project restore"),
    (RevokeAuthToken::NAME, "token revoke"),
    (RevokeDecision::NAME, "decision revoke"),
    (SearchRecords::NAME, "search"),
];

fn command(operation: &str) -> String {
    match COMMANDS.iter().find(|(name, _)| *name == operation) {
        Some((_, command)) => format!("malote {command}"),
        None => format!("malote call {operation}{}", blanks(operation).unwrap_or_default()),
    }
}

/// The arguments that an operation needs, for the person to fill in.
fn blanks(name: &str) -> Option<String> {
    let schema = malote_doors::operation(name).ok()?.input_schema();
    let required = schema.get("required")?.as_array()?;
    let fields = Vec::from_iter(required.iter().map(|field| format!("{field}: \"…\"")));
    Some(format!(" '{{{}}}'", fields.join(", ")))
}

fn phrase(phrase: Phrase) -> &'static str {
    match phrase {
        Phrase::WithTakeover => "with --takeover REASON",
        Phrase::AgentArgument => "--agent",
        Phrase::RequiredInputs => "--requires",
        Phrase::SelectProject => "with --project",
    }
}

pub fn for_terminal(hint: &Hint) -> String {
    let word = |part: &HintPart| match part {
        HintPart::Text(text) => text.clone(),
        HintPart::Operation(name) => format!("`{}`", command(name)),
        HintPart::Phrase(which) => phrase(*which).to_owned(),
    };
    hint.parts().iter().map(word).collect()
}

#[cfg(test)]
mod tests {
    use clap::{Parser, error::ErrorKind};
    use malote_api::{hint, memory::memories::GetMemory, tools::FindTools};

    use super::*;
    use crate::arguments::CommandLine;

    /// With `--help`, a command parses though it lacks the record that it is about.
    fn exists(command: &str) -> bool {
        let parsed = CommandLine::try_parse_from(command.split(' ').chain(["--help"]));
        parsed.is_err_and(|error| error.kind() == ErrorKind::DisplayHelp)
    }

    #[test]
    fn every_command_that_a_hint_words_exists() {
        assert!(!exists("malote task lists") && !exists("malote task list --every"));
        let operations = COMMANDS.iter().map(|(name, _)| *name).chain([FindTools::NAME]);
        let with_flags = [
            format!("malote task claim {}", phrase(Phrase::WithTakeover).replace("with ", "")),
            format!("malote inbox {} codex", phrase(Phrase::AgentArgument)),
            format!("malote task list {} shop", phrase(Phrase::SelectProject).replace("with ", "")),
            format!("malote task edit {} Plan", phrase(Phrase::RequiredInputs)),
        ];
        for command in operations.map(command).chain(with_flags) {
            assert!(exists(&command), "{command}");
        }
    }

    #[test]
    fn an_operation_with_no_command_is_called_by_its_name() {
        let hint = hint!("Try {} or {}.", ListTasks, FindTools);
        assert_eq!(for_terminal(&hint), "Try `malote task list` or `malote call find_tools`.");
        let with_blanks = r#"`malote call get_memory '{"memoryId": "…"}'`"#;
        assert_eq!(for_terminal(&hint!("{}", GetMemory)), with_blanks);
    }
}
