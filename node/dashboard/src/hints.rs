//! A hint as a person at the dashboard can follow it: with the views and the buttons that are here.

use malote_api::{
    Hint, HintPart, Op, OpError, Phrase,
    access::{
        accounts::{CreateAccount, ListAccounts},
        members::ListProjectMembers,
        tokens::{ListAuthTokens, RevokeAuthToken},
    },
    attachments::ListAttachments,
    backlog::GetBacklog,
    backups::{CreateBackup, ListBackups},
    board::GetBoard,
    checkpoints::ListCheckpoints,
    circle::ListDevices,
    conflicts::ListConflicts,
    evidence::ListEvidence,
    governance::{
        approvals::ListApprovals,
        blockers::ListBlockers,
        charter::GetCharter,
        decisions::{GetDecisions, RevokeDecision},
    },
    graph::GetProjectGraph,
    history::ListEntries,
    library::{GetContent, ListContent, RestoreContent, lessons::ListLessons},
    mail::{AcknowledgeMessage, GetHandoffDeliveries, GetInbox},
    memory::{handoff::AgentHandoff, memories::GetMemory, recall::Recall},
    projects::{ListProjects, ListTrash, RestoreProject},
    search::SearchRecords,
    tasks::{
        ListTasks,
        claims::{ApproveTask, ReopenTask},
    },
    work::{ListLines, lines::GetLine},
};
use maud::{Markup, html};

use crate::parts;

enum LinkTarget {
    /// A view of the project, by what follows the project's own address.
    Project(&'static str),
    Node(&'static str),
    Nowhere,
}

/// What stands for an operation here, and where that is.
fn stand_in(operation: &str) -> (String, LinkTarget) {
    use LinkTarget::{Node, Nowhere, Project};
    let (words, target) = match operation {
        ListTasks::NAME => ("the list of tasks", Project("/tasks")),
        ReopenTask::NAME | ApproveTask::NAME => ("a button on the task's page", Nowhere),
        ListCheckpoints::NAME => ("the list of checkpoints", Project("/checkpoints")),
        ListEvidence::NAME => ("the list of evidence", Project("/evidence")),
        GetInbox::NAME | GetHandoffDeliveries::NAME => ("the inbox", Project("/inbox")),
        AcknowledgeMessage::NAME => ("the button that marks it as read", Nowhere),
        ListConflicts::NAME => ("the list of conflicts", Project("/conflicts")),
        GetBoard::NAME => ("the board", Project("/board")),
        GetBacklog::NAME => ("the backlog", Project("/backlog")),
        ListBlockers::NAME => ("the list of blockers", Project("/blockers")),
        ListLines::NAME => ("the list of lines", Project("/lines")),
        GetLine::NAME => ("the line's page", Project("/lines")),
        GetCharter::NAME | ListApprovals::NAME => ("the charter's page", Project("/charter")),
        GetDecisions::NAME => ("the list of decisions", Project("/decisions")),
        RevokeDecision::NAME => ("a button on its page", Nowhere),
        ListContent::NAME => ("the library", Project("/library")),
        GetContent::NAME => ("the document's page", Project("/library")),
        RestoreContent::NAME => ("a button on the document's page", Nowhere),
        ListAttachments::NAME => ("the list of attachments", Project("/files")),
        ListLessons::NAME => ("the list of lessons", Project("/memory?kind=lessons")),
        Recall::NAME | GetMemory::NAME | AgentHandoff::NAME => {
            ("the memory page", Project("/memory"))
        }
        ListEntries::NAME => ("the timeline", Project("/timeline")),
        GetProjectGraph::NAME => ("the graph", Project("/graph")),
        ListProjectMembers::NAME => ("the settings page", Project("/settings")),
        ListProjects::NAME => ("the list of projects", Node("/")),
        ListTrash::NAME | RestoreProject::NAME => ("the trash page", Node("/trash")),
        SearchRecords::NAME => ("a search", Node("/search")),
        ListDevices::NAME => ("the list of devices", Node("/node/devices")),
        ListBackups::NAME | CreateBackup::NAME => ("the backups page", Node("/node/backups")),
        ListAuthTokens::NAME | RevokeAuthToken::NAME => ("the tokens page", Node("/node/tokens")),
        ListAccounts::NAME | CreateAccount::NAME => ("the members page", Node("/node/members")),
        other => return (format!("an agent's “{}” tool", other.replace('_', " ")), Nowhere),
    };
    (words.to_owned(), target)
}

fn phrase(phrase: Phrase) -> &'static str {
    match phrase {
        Phrase::WithTakeover => "it after you end the lease on its page",
        Phrase::AgentArgument => "your sign-in name",
        Phrase::RequiredInputs => "required documents",
        Phrase::SelectProject => "by opening it",
    }
}

/// Each part in words, with the view that it leads to.
fn worded(hint: &Hint) -> Vec<(String, LinkTarget)> {
    let mut worded = Vec::new();
    let mut opens_sentence = true;
    for part in hint.parts() {
        let (mut words, target) = match part {
            HintPart::Text(text) => (text.clone(), LinkTarget::Nowhere),
            HintPart::Operation(name) => stand_in(name),
            HintPart::Phrase(which) => (phrase(*which).to_owned(), LinkTarget::Nowhere),
        };
        if opens_sentence && matches!(part, HintPart::Operation(_)) {
            words[..1].make_ascii_uppercase();
        }
        opens_sentence = words.ends_with(". ");
        worded.push((words, target));
    }
    worded
}

/// For a failure's page. `start` is the address of the page's project, or `/` outside any.
pub(crate) fn with_links(hint: &Hint, start: &str) -> Markup {
    html! {
        p.advice {
            @for (words, target) in worded(hint) {
                @match target {
                    LinkTarget::Project(rest) if start != "/" => {
                        a href={ (start) (rest) } { (words) }
                    }
                    LinkTarget::Node(address) => a href=(address) { (words) },
                    _ => (parts::hint(&words)),
                }
            }
        }
    }
}

/// For a form's refusal, which a script shows as text.
pub(crate) fn in_plain_words(error: OpError) -> OpError {
    let text: String = worded(&error.hint).into_iter().map(|(words, _)| words).collect();
    error.with_hint(text)
}

#[cfg(test)]
mod tests {
    use malote_api::{hint, tools::FindTools};

    use super::*;

    #[test]
    fn only_a_view_that_can_be_reached_is_a_link_and_quoted_text_stays_text() {
        let quoted = "<b>`get_board`".to_owned();
        let hint = hint!("{} has it. {} too, and {}", ListTasks, FindTools; quoted);
        let rest = " has it. An agent's “find tools” tool too, and &lt;b&gt;<code>get_board</code>";
        let link = r#"<a href="/p/1/tasks">The list of tasks</a>"#;
        for (start, first) in [("/p/1", link), ("/", "The list of tasks")] {
            let page = with_links(&hint, start).into_string();
            assert_eq!(page, format!(r#"<p class="advice">{first}{rest}</p>"#));
        }
    }
}
