//! Counts of records, and of calls from the audit trail.

use std::collections::BTreeSet;

use malote_api::{
    Op, Result,
    memory::{reach::MemoryReach, shapes::MemoryTaskStatus},
    tasks::TaskStatus,
};
use malote_records::{
    Context,
    memory::{self, MemoryKind, reach, repositories, shapes::task_status, shelves},
    tasks,
};
use malote_services::{
    CallScope, Later, Machine,
    audit::{self, Totals},
};
use malote_store::RecordId;
use malote_views::standing;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::narrowing::Narrowing;

/// Count the records in scope, and the recalls and graph queries that this device has served.
#[derive(Deserialize, JsonSchema)]
pub struct GetMetrics(MemoryReach);

impl Op for GetMetrics {
    const NAME: &str = "metrics";
    type Output = Metrics;
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Metrics {
    projects_count: u64,
    repositories_count: u64,
    sessions_count: u64,
    tasks_count: u64,
    /// With the decisions, errors, solutions, checkpoints and summaries of tasks.
    memories_count: u64,
    checkpoints_count: u64,
    errors_count: u64,
    /// Those with a session; and those with an open session or a running task.
    agents_count: u64,
    agents_active: u64,
    tasks_started: u64,
    tasks_completed: u64,
    tasks_failed: u64,
    memories_created: u64,
    errors_recorded: u64,
    checkpoints: u64,
    recalls: u64,
    /// In milliseconds.
    average_recall_latency: f64,
    graph_queries: u64,
    context_items_returned: u64,
    /// These count for the whole node, since it started.
    mcp_calls_total: u64,
    mcp_errors_total: u64,
    embedding_fallback_total: u64,
}

#[derive(Default)]
struct Agents {
    known: BTreeSet<String>,
    active: BTreeSet<String>,
}

impl Metrics {
    fn add_records(&mut self, context: &Context<'_>, repository: Option<RecordId>) -> Result<()> {
        let count = |kind| memory::count(context.view, kind, repository);
        self.projects_count += 1;
        self.repositories_count +=
            if repository.is_some() { 1 } else { repositories::all(context)?.len() as u64 };
        self.sessions_count += count(MemoryKind::Session)?;
        self.tasks_count += count(MemoryKind::Task)?;
        self.checkpoints_count += count(MemoryKind::Checkpoint)?;
        self.errors_count += count(MemoryKind::Error)?;
        for kind in [
            MemoryKind::Memory,
            MemoryKind::Decision,
            MemoryKind::Error,
            MemoryKind::Solution,
            MemoryKind::Checkpoint,
            MemoryKind::Outcome,
        ] {
            self.memories_count += count(kind)?;
        }
        Ok(())
    }

    fn add_work(
        &mut self,
        context: &Context<'_>,
        repository: Option<RecordId>,
        agents: &mut Agents,
    ) -> Result<()> {
        let view = context.view;
        let ids = match repository {
            Some(_) => shelves::scan(view, MemoryKind::Task, repository).all()?,
            None => {
                let done = standing::tasks::count(context, TaskStatus::Done)?;
                self.tasks_completed += done;
                self.tasks_started +=
                    done + standing::tasks::count(context, TaskStatus::Cancelled)?;
                let mut started = Vec::new();
                for status in standing::tasks::STARTED {
                    for id in standing::tasks::ids(context, status)? {
                        started.push(id?);
                    }
                }
                started
            }
        };
        for id in ids {
            let Some(task) = tasks::row(view, id)? else { continue };
            let status = task_status(context, &task)?;
            self.tasks_started += u64::from(status != MemoryTaskStatus::Pending);
            self.tasks_completed += u64::from(status == MemoryTaskStatus::Completed);
            self.tasks_failed += u64::from(status == MemoryTaskStatus::Failed);
            let claim = task.life.claim.filter(|_| status == MemoryTaskStatus::Running);
            agents.active.extend(claim.map(|claim| claim.origin.agent));
        }
        let only = Narrowing { repository, ..Narrowing::default() };
        for session in only.newest(context, MemoryKind::Session, usize::MAX, memory::session)? {
            agents
                .active
                .extend(session.head.agent_key.clone().filter(|_| session.finished_at.is_none()));
            agents.known.extend(session.head.agent_key);
        }
        Ok(())
    }
}

pub fn metrics(
    machine: &mut Machine,
    scope: CallScope,
    GetMetrics(reach): GetMetrics,
) -> Result<Later<Metrics>> {
    let mut metrics = Metrics::default();
    let mut agents = Agents::default();
    let mut calls = Totals::default();
    machine.within(&scope, |context| {
        let area = reach::area_of(&reach, context)?;
        for context in area.projects.iter().map(|&project| context.in_project(project)) {
            metrics.add_records(&context, area.repository)?;
            metrics.add_work(&context, area.repository, &mut agents)?;
        }
        if context.view.space().is_project() || context.caller.sight().is_none() {
            calls = audit::totals(context.view, area.repository)?;
        }
        Ok(())
    })?;
    if !scope.space.is_project() && scope.caller.sight().is_none() {
        for space in machine.hidden_from(&scope.caller)? {
            calls.subtract(&audit::totals(machine.store.view(space), None)?);
        }
    }
    let of_the_node = |count: u64| if scope.caller.sight().is_none() { count } else { 0 };
    Ok(Later::Now(Metrics {
        agents_count: agents.known.len() as u64,
        agents_active: agents.active.len() as u64,
        memories_created: metrics.memories_count,
        errors_recorded: metrics.errors_count,
        checkpoints: metrics.checkpoints_count,
        recalls: calls.recalls,
        average_recall_latency: calls.recall_ms / calls.recalls.max(1) as f64,
        graph_queries: calls.graph_queries,
        context_items_returned: calls.context_items,
        mcp_calls_total: of_the_node(machine.audit.mcp_calls),
        mcp_errors_total: of_the_node(machine.audit.mcp_errors),
        embedding_fallback_total: of_the_node(machine.meaning.fallbacks),
        ..metrics
    }))
}
