//! Blockers: what is in the way. One does not change its task's status.

use malote_api::{
    Result,
    governance::{
        GovernedStatus::{self, AcceptedRisk, Mitigated, Open, Resolved},
        GovernedTimeline,
        blockers::{
            AcceptBlockerRisk, Blocker, BlockerChange, GetBlocker, GetBlockerTimeline,
            ListBlockers, MitigateBlocker, OpenBlocker, ReopenBlocker, ResolveBlocker,
        },
    },
};
use malote_store::RecordId;

use super::lifecycle::{self, GovernedKind, GovernedShelf, GovernedWords};
use crate::{Context, Writing, checkpoints, imports, tasks};

pub fn show(context: &Context<'_>, id: RecordId) -> Result<Blocker> {
    let record = GovernedKind::Blocker.require(context.view, id)?;
    let words = record.words(context)?;
    let (by, moved) = record.last();
    let closer = Some(by).filter(|_| matches!(moved.to, Resolved | AcceptedRisk));
    Ok(Blocker {
        imported: imports::mark(context.view, id)?,
        id,
        project_id: context.view.space(),
        task_id: record.opened.about,
        title: words.title,
        body: words.body,
        status: moved.to,
        opened_by: record.origin.agent.clone(),
        device: context.device_name(record.origin.device)?,
        assignee: words.assignee,
        resolution: context.optional_text(moved.note.filter(|_| moved.to != Open))?,
        resolved_by: closer.map(|by| by.agent.clone()),
        resolved_at: closer.map(|by| by.time),
        source_checkpoint_id: record.opened.checkpoint,
        version: record.version(),
        created_at: record.origin.time,
        updated_at: record.updated_at(),
    })
}

pub fn open_blocker(
    context: &Context<'_>,
    writing: &mut Writing,
    input: OpenBlocker,
) -> Result<RecordId> {
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    let checkpoint = input
        .source_checkpoint_id
        .map(|id| checkpoints::find(context.view, &id))
        .transpose()?
        .map(|row| row.saved.id);
    let words = GovernedWords {
        title: input.title,
        body: input.body,
        assignee: input.assignee,
        ..GovernedWords::default()
    };
    Ok(GovernedKind::Blocker.open(writing, &words, [task, checkpoint], "opened", Open))
}

pub fn list_blockers(context: &Context<'_>, input: ListBlockers) -> Result<Vec<Blocker>> {
    if let Some(task) = tasks::find_id(context.view, input.task_id.as_ref())? {
        let ids = lifecycle::about(context.view, task)?.into_iter();
        let mut own = ids.map(|id| show(context, id)).collect::<Result<Vec<_>>>()?;
        own.retain(|blocker| input.include_closed || blocker.status.is_live());
        own.sort_by_key(|blocker| blocker.created_at);
        return input.window.list(context, own.into_iter().map(Ok), Ok);
    }
    let shelf = if input.include_closed { GovernedShelf::All } else { GovernedShelf::Live };
    input.window.list(context, GovernedKind::Blocker.scan(context.view, shelf).values()?, |id| {
        show(context, id)
    })
}

fn change_status(
    context: &Context<'_>,
    writing: &mut Writing,
    change: BlockerChange,
    transition: &str,
    from: &[GovernedStatus],
    to: GovernedStatus,
) -> Result<RecordId> {
    let record = GovernedKind::Blocker.find(context.view, &change.blocker_id, "blockerId")?;
    record.check(change.expected_version, from)?;
    Ok(record.step(writing, transition, to, Some(change.note), None))
}

pub fn resolve_blocker(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ResolveBlocker,
) -> Result<RecordId> {
    change_status(context, writing, input.0, "resolved", &[Open, Mitigated], Resolved)
}

pub fn mitigate_blocker(
    context: &Context<'_>,
    writing: &mut Writing,
    input: MitigateBlocker,
) -> Result<RecordId> {
    change_status(context, writing, input.0, "mitigated", &[Open], Mitigated)
}

pub fn accept_blocker_risk(
    context: &Context<'_>,
    writing: &mut Writing,
    input: AcceptBlockerRisk,
) -> Result<RecordId> {
    change_status(context, writing, input.0, "accepted_risk", &[Open, Mitigated], AcceptedRisk)
}

pub fn reopen_blocker(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ReopenBlocker,
) -> Result<RecordId> {
    change_status(context, writing, input.0, "reopened", &[Mitigated, Resolved, AcceptedRisk], Open)
}

pub fn get_blocker(context: &Context<'_>, input: GetBlocker) -> Result<Blocker> {
    show(context, GovernedKind::Blocker.find(context.view, &input.blocker_id, "blockerId")?.id())
}

pub fn get_blocker_timeline(
    context: &Context<'_>,
    input: GetBlockerTimeline,
) -> Result<GovernedTimeline> {
    GovernedKind::Blocker.find(context.view, &input.blocker_id, "blockerId")?.timeline(context)
}

#[cfg(test)]
mod tests {
    use malote_api::Code;
    use serde_json::json;

    use super::*;
    use crate::test_bench::{TestBench, refusal};

    #[test]
    fn a_blocker_names_who_resolved_it_only_until_it_is_reopened() {
        let mut bench = TestBench::new();
        let id = bench.write(open_blocker, json!({ "title": "No key", "body": "Asked" })).unwrap();
        let change = json!({ "blockerId": id, "note": "It came" });
        bench.act_as("codex").write(resolve_blocker, change.clone()).unwrap();
        let resolved = bench.read(get_blocker, json!({ "blockerId": id })).unwrap();
        assert_eq!(resolved.resolved_by.as_deref(), Some("codex"));
        assert_eq!(resolved.resolution.as_deref(), Some("It came"));
        assert!(bench.read(list_blockers, json!({})).unwrap().is_empty());

        let too_late = bench.write(mitigate_blocker, change.clone());
        assert_eq!(refusal(too_late).code, Code::InvalidTransition);
        bench.write(reopen_blocker, change).unwrap();
        let open = bench.read(list_blockers, json!({})).unwrap();
        assert_eq!(Vec::from_iter(open.iter().map(|blocker| blocker.id)), [id]);
        assert!(open[0].resolved_by.is_none() && open[0].resolution.is_none());
    }

    #[test]
    fn a_task_lists_its_own_blockers_and_the_closed_ones_when_asked() {
        let mut bench = TestBench::new();
        let task = bench.write(tasks::operations::create_task, json!({ "title": "Pay" })).unwrap();
        let [_, closed, open] = [None, Some(task), Some(task)].map(|task| {
            bench.pass_seconds(1);
            let blocker = json!({ "title": "No key", "body": "Asked", "taskId": task });
            bench.write(open_blocker, blocker).unwrap()
        });
        bench.write(accept_blocker_risk, json!({ "blockerId": closed, "note": "Fine" })).unwrap();
        for (with_closed, expected) in [(false, vec![open]), (true, vec![closed, open])] {
            let asked = json!({ "taskId": task, "includeClosed": with_closed });
            let listed = bench.read(list_blockers, asked).unwrap();
            assert_eq!(Vec::from_iter(listed.iter().map(|blocker| blocker.id)), expected);
        }
    }
}
