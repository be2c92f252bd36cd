use clap::{Args, Subcommand};
use malote_api::Code;
use serde_json::{Value, json};

use crate::{
    arguments::prose,
    outcome::{Result, aside, shown},
    render::{self, BOLD, DIM, GOOD, WARN, ago, id, items, label, line, paint, paragraph},
    second_id,
    session::Session,
};

pub const PRIORITIES: [&str; 4] = ["urgent", "high", "medium", "low"];

#[derive(Subcommand)]
pub enum Task {
    /// Add a task
    Add {
        title: String,
        #[command(flatten)]
        terms: Terms,
    },
    /// List tasks, oldest first
    List {
        #[arg(long, value_parser = ["todo", "in_progress", "blocked", "in_review", "done", "cancelled"])]
        status: Option<String>,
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
        terms: Terms,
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
pub struct Terms {
    #[arg(long, short, allow_hyphen_values = true)]
    description: Option<String>,
    #[arg(long, short, value_parser = PRIORITIES)]
    priority: Option<String>,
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

impl Terms {
    fn arguments(self, task: Option<String>, title: Option<String>) -> Value {
        let criteria = self.criteria.map(|texts| {
            texts.iter().map(|text| json!({ "description": text })).collect::<Vec<_>>()
        });
        let mut arguments = json!({ "taskId": task, "title": title, "priority": self.priority, "acceptanceCriteria": criteria, "dependencyTaskIds": self.after, "requiredInputs": self.requires });
        // A null description would clear it.
        if let Some(description) = self.description {
            arguments["description"] = description.into();
        }
        arguments
    }
}

impl Task {
    pub async fn run(self, session: &Session) -> Result {
        if let Self::Done { summary: words, .. }
        | Self::Review { reason: words, .. }
        | Self::Approve { note: words, .. }
        | Self::Cancel { reason: words, .. }
        | Self::Reopen { note: words, .. } = &self
        {
            second_id::Kind::Task.refuse_as_words(session, Some(words)).await?;
        }
        let (verb, operation, arguments) = match self {
            Self::List { status, ready, limit } => {
                return list(
                    session,
                    json!({ "status": status, "ready": ready }),
                    limit.map_or(usize::MAX, usize::from),
                )
                .await;
            }
            Self::Show { task } => return show(session, &task).await,
            Self::Done { task, summary } => return finish(session, &task, &summary).await,
            Self::Add { title, terms } => {
                ("Added", "create_task", terms.arguments(None, Some(title)))
            }
            Self::Edit { task, title, terms } => {
                ("Edited", "update_task_contract", terms.arguments(Some(task), title))
            }
            Self::Claim { task, seconds, takeover } => (
                "Claimed",
                "claim_task",
                json!({ "taskId": task, "leaseSeconds": seconds, "takeover": takeover.is_some(), "reason": takeover }),
            ),
            Self::Review { task, reason, reviewer } => {
                let task = holding(
                    session,
                    "request_review",
                    json!({ "taskId": task, "reason": reason, "reviewer": reviewer }),
                )
                .await?;
                let text = format!("Sent to review {}", label(&task));
                return shown(task, text);
            }
            Self::Approve { task, note } => {
                ("Approved", "approve_task", json!({ "taskId": task, "note": note }))
            }
            Self::Cancel { task, reason } => {
                ("Cancelled", "cancel_task", json!({ "taskId": task, "reason": reason }))
            }
            Self::Release { task } => ("Released", "release_task", json!({ "taskId": task })),
            Self::Reopen { task, note } => {
                ("Reopened", "reopen_task", json!({ "taskId": task, "note": note }))
            }
        };
        let task = session.call(operation, arguments).await?;
        for overlap in items(&task["overlaps"]) {
            aside(format_args!("{} {}", paint(WARN, "overlap:"), line(&overlap["explanation"])));
        }
        let text = format!(
            "{verb} {}\n{}",
            label(&task),
            if operation == "claim_task" { lease(&task) } else { String::new() }
        );
        shown(task, text)
    }
}

fn status(task: &Value) -> String {
    match (task["status"].as_str().unwrap_or_default(), task["ready"] == true) {
        ("in_progress", _) if task["lease"].is_null() => paint(WARN, "lease expired"),

        ("todo", false) => paint(DIM, "waiting"),
        _ => render::status(&task["status"]),
    }
}

fn lease(task: &Value) -> String {
    let lease = &task["lease"];
    let state = match render::joined(&lease["unconfirmedBy"]) {
        names if names.is_empty() => paint(GOOD, "confirmed"),
        names => paint(WARN, format_args!("provisional: {names} has not confirmed it")),
    };
    format!(
        "Held by {}; the lease ends {} ({state})",
        render::who(&lease["agent"], &lease["device"]),
        ago(&lease["until"])
    )
}

async fn list(session: &Session, filter: Value, most: usize) -> Result {
    let filtered = filter["ready"] == true || !filter["status"].is_null();
    let page = session.list("list_tasks", filter, most).await?;
    let rows = items(&page["items"]).iter().map(|task| {
        let holder = if task["lease"].is_null() {
            String::new()
        } else {
            render::who(&task["lease"]["agent"], &task["lease"]["device"])
        };
        [
            id(&task["id"]),
            status(task),
            line(&task["priority"]),
            line(&task["title"]),
            holder,
            ago(&task["createdAt"]),
        ]
    });
    let text = match page["total"].as_u64() {
        Some(0) if filtered => "No such tasks.".to_owned(),
        Some(0) => "No tasks. Add one with `malote task add`.".to_owned(),
        _ => {
            render::table(["ID", "STATUS", "PRIORITY", "TITLE", "HELD BY", "ADDED"], rows)
                + &render::rest_of(&page, "raise --limit to see them")
        }
    };
    shown(page, text)
}

fn imported(source: &Value) -> String {
    let parent =
        source["parentTaskId"].as_str().map(|_| format!("part of {}", id(&source["parentTaskId"])));
    let parts = [line(&source["tool"]), line(&source["id"]), render::joined(&source["labels"])]
        .into_iter()
        .chain(parent);
    paragraph(&parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ").into())
}

async fn show(session: &Session, task: &str) -> Result {
    let task = session.call("get_task", json!({ "taskId": task })).await?;
    let mut text = format!("{} {}\n", id(&task["id"]), paint(BOLD, line(&task["title"])));
    text += &format!(
        "{}, {} priority, added {}\n",
        status(&task),
        line(&task["priority"]),
        ago(&task["createdAt"])
    );
    if !task["lease"].is_null() {
        text += &(lease(&task) + "\n");
    }
    let bullets = |list: &Value, bullet: &dyn Fn(&Value) -> String| {
        items(list).iter().map(|item| format!("  {}\n", bullet(item))).collect::<String>()
    };
    let checkpoints =
        session.call("list_checkpoints", json!({ "taskId": task["id"], "limit": 3 })).await?;
    let checkpoint = |saved: &Value| {
        let contested =
            if saved["contested"] == true { paint(WARN, " (contested)") } else { String::new() };
        let by = format!(
            "{} {}, {}{contested}",
            id(&saved["id"]),
            render::who(&saved["agent"], &saved["device"]),
            ago(&saved["createdAt"])
        );
        format!(
            "{by}\n    {}\n    {} {}",
            line(&saved["summary"]),
            paint(DIM, "next:"),
            line(&saved["nextStep"])
        )
    };
    let because = format!(
        "{} by {} because",
        match task["status"].as_str() {
            Some("blocked") => "Blocked",
            Some("cancelled") => "Cancelled",
            _ => "Sent to review",
        },
        line(&task["closedBy"])
    );
    let sections = [
        ("Description", paragraph(&task["description"])),
        (&because, paragraph(&task["statusReason"])),
        ("Reviewer", paragraph(&task["reviewer"])),
        (
            "Reopened",
            bullets(&task["reopened"], &|it| {
                format!("{}: {}", line(&it["agent"]), line(&it["note"]))
            }),
        ),
        (
            "Requires",
            bullets(&task["requiredInputs"], &|it| {
                format!("{} ({})", line(&it["title"]), render::status(&it["status"]))
            }),
        ),
        (
            "Criteria",
            bullets(&task["acceptanceCriteria"], &|it| {
                format!(
                    "[{}] {}",
                    if it["completed"] == true { 'x' } else { ' ' },
                    line(&it["description"])
                )
            }),
        ),
        ("Imported from", imported(&task["imported"])),
        (
            "Comments",
            bullets(&task["imported"]["comments"], &|it| {
                format!(
                    "{}: {}",
                    render::or(line(&it["author"]), "someone"),
                    render::lines(it["text"].as_str().unwrap_or_default()).replace('\n', "\n    ")
                )
            }),
        ),
        ("Depends on", bullets(&task["dependencyTaskIds"], &id)),
        (
            "Expected outputs",
            bullets(&task["expectedOutputs"], &|it| {
                format!("{} {}", line(&it["title"]), paint(DIM, line(&it["locator"])))
            }),
        ),
        (
            "Checkpoints",
            bullets(&checkpoints["items"], &checkpoint)
                + &render::rest_of(&checkpoints, "see `malote resume`"),
        ),
    ];
    text += &render::sections(sections);
    shown(task, text)
}

/// Runs an operation that needs the task's lease, which is taken first if the task is free, and
/// given back if the operation is then refused.
async fn holding(session: &Session, operation: &str, arguments: Value) -> Result<Value> {
    match session.call(operation, arguments.clone()).await {
        Err(error) if error.code == Code::LeaseRequired => {
            let task = json!({ "taskId": arguments["taskId"] });
            session.call("claim_task", task.clone()).await?;
            let result = session.call(operation, arguments).await;
            if result.is_err() {
                // If this fails too, the lease is gone already or runs out.
                session.reply("release_task", task).await;
            }
            result
        }
        result => result,
    }
}

async fn finish(session: &Session, task: &str, summary: &str) -> Result {
    let arguments = json!({ "taskId": task, "summary": summary, "nextStep": "Nothing; the task is done.", "taskTransition": { "kind": "declare_done" } });
    let task = holding(session, "finalize_work", arguments).await?["task"].take();
    let text = format!("Finished {}", label(&task));
    shown(task, text)
}
