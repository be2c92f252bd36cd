mod show;

use clap::{Args, Subcommand};
use malote_api::{
    Answer, Code,
    checkpoints::{CheckpointReport, ListCheckpoints},
    input::Id,
    page::Paging,
    tasks::{
        CreateTask, GetTask, ListTasks, TaskStatus, UpdateTaskContract,
        claims::{
            ApproveTask, CancelTask, ClaimTask, ClaimedTask, ReleaseTask, ReopenTask,
            RequestReview, TransitionKind,
        },
        contract::{Criterion, Priority, TaskTerms, Title},
    },
};
use malote_base::BestEffort;
use serde_json::json;

use crate::{
    arguments::{Choices, one_of, prose},
    commands::checkpoint::finalizing,
    outcome::{Result, aside, shown},
    render::{Titled, WARN, line, paint},
    second_id::RecordKind,
    session::{Callable, Session},
};

pub const PRIORITIES: Choices<Priority> = &[
    ("urgent", Priority::Urgent),
    ("high", Priority::High),
    ("medium", Priority::Medium),
    ("low", Priority::Low),
];
const STATUSES: Choices<TaskStatus> = &[
    ("todo", TaskStatus::Todo),
    ("in_progress", TaskStatus::InProgress),
    ("blocked", TaskStatus::Blocked),
    ("in_review", TaskStatus::InReview),
    ("done", TaskStatus::Done),
    ("cancelled", TaskStatus::Cancelled),
];
const LATEST_CHECKPOINTS: usize = 3;

#[derive(Subcommand)]
pub enum TaskCommand {
    /// Add a task
    Add {
        title: String,
        #[command(flatten)]
        terms: TaskFlags,
    },
    /// List tasks, oldest first
    List {
        #[arg(long, value_parser = one_of(STATUSES))]
        status: Option<TaskStatus>,
        /// Only those that can be claimed now, the most urgent first
        #[arg(long)]
        ready: bool,
        /// Show at most this many
        #[arg(long, short = 'n')]
        limit: Option<std::num::NonZeroUsize>,
    },
    /// Show a task, with its latest checkpoints
    Show { task: String },
    /// Change a task; a list replaces the old one
    Edit {
        task: String,
        #[arg(long)]
        title: Option<String>,
        #[command(flatten)]
        terms: TaskFlags,
    },
    /// Take a task, or renew your lease on it
    Claim {
        task: String,
        /// How long to hold it, 30 to 3600 [default: 900]
        #[arg(long)]
        seconds: Option<u32>,
        /// Take it from its holder, for this reason
        #[arg(long, value_name = "REASON")]
        takeover: Option<String>,
    },
    /// Give up a task that you hold
    Release { task: String },
    /// Finish a task, claiming it first if it is free
    Done {
        task: String,
        /// What was done
        #[arg(default_value = "Done.", allow_hyphen_values = true, value_parser = prose)]
        summary: String,
    },
    /// Send a task to review, claiming it first if it is free
    Review {
        task: String,
        /// What is to be looked at
        reason: String,
        /// Who should [default: anyone else]
        #[arg(long)]
        reviewer: Option<String>,
    },
    /// Finish a task that is in review; to ask for changes, reopen it
    Approve {
        task: String,
        /// What you checked
        #[arg(default_value = "Approved.")]
        note: String,
    },
    /// Cancel a task that will not be done; its holder is told
    Cancel {
        task: String,
        /// Why
        reason: String,
    },
    /// Reopen a task that is blocked, in review, done or cancelled
    Reopen {
        task: String,
        /// Why
        note: String,
    },
}

#[derive(Args)]
pub struct TaskFlags {
    #[arg(long, short, allow_hyphen_values = true)]
    description: Option<String>,
    #[arg(long, short, value_parser = one_of(PRIORITIES))]
    priority: Option<Priority>,
    /// An acceptance criterion; repeat it for more
    #[arg(long = "criterion", value_name = "TEXT")]
    criteria: Option<Vec<String>>,
    /// A task that must be done first; repeat it for more
    #[arg(long, value_name = "TASK")]
    after: Option<Vec<String>>,
    /// A library document that it needs, by id or title; repeat it for more
    #[arg(long, value_name = "DOCUMENT")]
    requires: Option<Vec<String>>,
}

impl From<TaskFlags> for TaskTerms {
    fn from(flags: TaskFlags) -> Self {
        let criterion = |description| Criterion { description, ..Default::default() };
        Self {
            // `Some(None)` would clear it.
            description: flags.description.map(Some),
            priority: flags.priority,
            acceptance_criteria: flags.criteria.map(|all| all.into_iter().map(criterion).collect()),
            dependency_task_ids: flags.after.map(|all| all.into_iter().map(Id::from).collect()),
            expected_outputs: None,
            required_inputs: flags.requires,
        }
    }
}

impl TaskCommand {
    pub async fn run(self, session: &Session) -> Result {
        if let Self::Done { summary: words, .. }
        | Self::Review { reason: words, .. }
        | Self::Approve { note: words, .. }
        | Self::Cancel { reason: words, .. }
        | Self::Reopen { note: words, .. } = &self
        {
            RecordKind::Task.refuse_as_words(session, Some(words)).await?;
        }
        let expected_version = None;
        match self {
            Self::List { status, ready, limit } => {
                let filter = ListTasks { status, ready, ..Default::default() };
                let page = session.list(&filter, limit.map_or(usize::MAX, usize::from)).await?;
                shown(page.json, show::table(&page.value, ready || status.is_some()))
            }
            Self::Show { task } => describe(session, task.into()).await,
            Self::Done { task, summary } => finish(session, task.into(), summary).await,
            Self::Add { title, terms } => {
                session
                    .change("Added", &CreateTask { title: Title(title), terms: terms.into() })
                    .await
            }
            Self::Edit { task, title, terms } => {
                let edit = UpdateTaskContract {
                    task_id: task.into(),
                    title: title.map(Title),
                    terms: terms.into(),
                    expected_version,
                };
                session.change("Edited", &edit).await
            }
            Self::Claim { task, seconds, takeover } => {
                let input = ClaimTask {
                    task_id: task.into(),
                    lease_seconds: seconds,
                    takeover: takeover.is_some(),
                    reason: takeover,
                    ..Default::default()
                };
                claim(session, &input).await
            }
            Self::Review { task, reason, reviewer } => {
                let request =
                    RequestReview { task_id: task.into(), reason, reviewer, expected_version };
                let task = holding(session, &request.task_id, &request).await?;
                shown(task.json, format!("Sent to review {}", task.value.label()))
            }
            Self::Approve { task, note } => {
                let approve = ApproveTask { task_id: task.into(), note, expected_version };
                session.change("Approved", &approve).await
            }
            Self::Cancel { task, reason } => {
                let cancel = CancelTask { task_id: task.into(), reason, expected_version };
                session.change("Cancelled", &cancel).await
            }
            Self::Release { task } => {
                let release = ReleaseTask { task_id: task.into(), expected_version };
                session.change("Released", &release).await
            }
            Self::Reopen { task, note } => {
                let reopen = ReopenTask { task_id: task.into(), note, expected_version };
                session.change("Reopened", &reopen).await
            }
        }
    }
}

async fn describe(session: &Session, task_id: Id) -> Result {
    let found = session.call(&GetTask { task_id }).await?;
    let latest = ListCheckpoints {
        task_id: Some(found.task.id.into()),
        paging: Paging { limit: Some(LATEST_CHECKPOINTS), cursor: None },
        ..Default::default()
    };
    let checkpoints = session.call(&latest).await?;
    shown(found.json, show::task(&found.value, &checkpoints))
}

async fn claim(session: &Session, input: &ClaimTask) -> Result {
    let Answer { value: ClaimedTask { task, overlaps }, json } = session.call(input).await?;
    for overlap in overlaps {
        aside(format_args!("{} {}", paint(WARN, "overlap:"), line(&overlap.explanation)));
    }
    let lease = task.lease.as_ref().map(show::lease).unwrap_or_default();
    shown(json, format!("Claimed {}\n{lease}", task.label()))
}

/// Runs an operation that needs the task's lease, which is taken first if the task is free, and
/// given back if the operation is then refused.
async fn holding<O: Callable>(
    session: &Session,
    task: &Id,
    input: &O,
) -> Result<Answer<O::Output>> {
    match session.call(input).await {
        Err(error) if error.code == Code::LeaseRequired => {
            session.call(&ClaimTask { task_id: task.clone(), ..Default::default() }).await?;
            let result = session.call(input).await;
            if result.is_err() {
                let release = ReleaseTask { task_id: task.clone(), expected_version: None };
                // If this fails too, the lease is gone already or runs out.
                session.call_quietly(&release).await.best_effort();
            }
            result
        }
        result => result,
    }
}

async fn finish(session: &Session, task: Id, summary: String) -> Result {
    let next_step = "Nothing; the task is done.".to_owned();
    let report = CheckpointReport { summary, next_step, ..Default::default() };
    let finalize = finalizing(Some(task.clone()), report, TransitionKind::DeclareDone);
    let task = holding(session, &task, &finalize).await?.value.task;
    let label = task.as_ref().map(Titled::label).unwrap_or_default();
    shown(json!(task), format!("Finished {label}"))
}
