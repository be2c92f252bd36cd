//! Tasks, as a person reads them.

use malote_api::{
    checkpoints::Checkpoint,
    imports::{ImportSource, ImportedComment},
    library::RequiredInput,
    page::ListPage,
    tasks::{
        Reopening, Task, TaskStatus, TaskWithSource,
        claims::ShownLease,
        contract::{Criterion, ExpectedOutput},
    },
};

use crate::render::{
    self, DIM, GOOD, Titled, WARN, ago, id, joined, line, optional, optional_paragraph, paint, who,
    word,
};

fn status(task: &Task) -> String {
    match task.status {
        TaskStatus::InProgress if task.lease.is_none() => paint(WARN, "lease expired"),
        TaskStatus::Todo if !task.ready => paint(DIM, "waiting"),
        status => render::status(status),
    }
}

pub fn lease(lease: &ShownLease) -> String {
    let state = match joined(&lease.unconfirmed_by) {
        names if names.is_empty() => paint(GOOD, "confirmed"),
        names => paint(WARN, format_args!("provisional: {names} has not confirmed it")),
    };
    let holder = who(&lease.agent, &lease.device);
    format!("Held by {holder}; the lease ends {} ({state})", ago(lease.until))
}

pub fn table(page: &ListPage<Task>, is_filtered: bool) -> String {
    let rows = page.items.iter().map(|task| {
        [
            id(task.id),
            status(task),
            word(task.contract.priority),
            line(&task.contract.title),
            task.lease.as_ref().map(|it| who(&it.agent, &it.device)).unwrap_or_default(),
            ago(task.created_at),
        ]
    });
    match page.total {
        0 if is_filtered => "No such tasks.".to_owned(),
        0 => "No tasks. Add one with `malote task add`.".to_owned(),
        total => {
            render::table(["ID", "STATUS", "PRIORITY", "TITLE", "HELD BY", "ADDED"], rows)
                + &render::rest_of(total, &page.items, "raise --limit to see them")
        }
    }
}

fn bullets<T>(list: &[T], bullet: impl Fn(&T) -> String) -> String {
    list.iter().map(|item| format!("  {}\n", bullet(item))).collect()
}

fn origin(ImportSource { mark, particulars, .. }: &ImportSource) -> String {
    let parent = particulars.parent_task_id.map(|parent| format!("part of {}", id(parent)));
    let parts = [line(&mark.tool), optional(&mark.id), joined(&mark.labels)];
    // Not `paragraph`, which would break the escape codes that colour the id.
    match render::facts(parts.into_iter().chain(parent), ", ") {
        nothing if nothing.is_empty() => nothing,
        facts => format!("  {facts}\n"),
    }
}

fn comment(comment: &ImportedComment) -> String {
    let author = render::or(optional(&comment.author), "someone");
    format!("{author}: {}", render::lines(&comment.text).replace('\n', "\n    "))
}

fn criterion(criterion: &Criterion) -> String {
    let mark = if criterion.completed { 'x' } else { ' ' };
    format!("[{mark}] {}", line(&criterion.description))
}

fn checkpoint(saved: &Checkpoint) -> String {
    let contested = if saved.contested { paint(WARN, " (contested)") } else { String::new() };
    format!(
        "{} {}, {}{contested}\n    {}\n    {} {}",
        id(saved.id),
        who(&saved.agent, &saved.device),
        ago(saved.created_at),
        line(&saved.summary),
        paint(DIM, "next:"),
        line(&saved.next_step)
    )
}

pub fn task(found: &TaskWithSource, checkpoints: &ListPage<Checkpoint>) -> String {
    let TaskWithSource { task, imported } = found;
    let contract = &task.contract;
    let mut text = format!(
        "{}\n{}, {} priority, added {}\n",
        task.heading(),
        status(task),
        word(contract.priority),
        ago(task.created_at)
    );
    text.extend(task.lease.as_ref().map(|held| lease(held) + "\n"));
    let closing = match task.status {
        TaskStatus::Blocked => "Blocked",
        TaskStatus::Cancelled => "Cancelled",
        _ => "Sent to review",
    };
    let because = format!("{closing} by {} because", optional(&task.closed_by));
    let reopening = |it: &Reopening| format!("{}: {}", line(&it.agent), line(&it.note));
    let input = |it: &RequiredInput| format!("{} ({})", line(&it.title), render::status(it.status));
    let output =
        |it: &ExpectedOutput| format!("{} {}", line(&it.title), paint(DIM, optional(&it.locator)));
    let comments = imported.as_ref().map(|it| bullets(&it.particulars.comments, comment));
    let older = render::rest_of(checkpoints.total, &checkpoints.items, "see `malote resume`");
    text + &render::sections([
        ("Description", optional_paragraph(&contract.description)),
        (&because, optional_paragraph(&task.status_reason)),
        ("Reviewer", optional_paragraph(&task.reviewer)),
        ("Reopened", bullets(&task.reopened, reopening)),
        ("Requires", bullets(&task.required_inputs, input)),
        ("Criteria", bullets(&contract.acceptance_criteria, criterion)),
        ("Imported from", imported.as_ref().map(origin).unwrap_or_default()),
        ("Comments", comments.unwrap_or_default()),
        ("Depends on", bullets(&contract.dependency_task_ids, |other| id(other))),
        ("Expected outputs", bullets(&contract.expected_outputs, output)),
        ("Checkpoints", bullets(&checkpoints.items, checkpoint) + &older),
    ])
}

#[cfg(test)]
mod tests {
    use malote_api::imports::{ImportDetails, ImportMark};
    use malote_base::RecordId;

    use super::*;

    #[test]
    fn an_imported_subtask_names_its_parent_with_no_stray_codes() {
        let parent = RecordId([0xab; 16]);
        let source = ImportSource {
            record_id: RecordId([1; 16]),
            mark: ImportMark { tool: "beads".into(), id: Some("bd-2".into()), labels: Vec::new() },
            particulars: ImportDetails { parent_task_id: Some(parent), ..Default::default() },
        };
        let shown = anstream::adapter::strip_str(&origin(&source)).to_string();
        assert_eq!(shown, "  beads, bd-2, part of abababab\n");
    }
}
