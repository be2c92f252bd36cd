use std::path::PathBuf;

use clap::{Args, Subcommand};
use malote_api::{
    Code, OpError,
    pipeline::is_plain_name,
    workflow::{HashedFile, StepStamp},
};
use malote_base::Timestamp;
use serde::Serialize;
use serde_json::json;

use crate::{
    outcome::{Result, failed, shown},
    render::{self, ago, joined, line},
    session::Session,
    workflow::{WorkflowChoice, WorkflowRun, review},
};

#[derive(Subcommand)]
pub enum ReviewCommand {
    /// Note the hashes of what is to be reviewed, and leave a report to fill in
    Prepare {
        #[command(flatten)]
        by: Reviewer,
        /// The document [default: the requirements]
        #[arg(long)]
        artifact: Option<PathBuf>,
        /// Another document whose change should make the verdict stale; repeat it for more
        #[arg(long, value_name = "FILE")]
        relies_on: Vec<PathBuf>,
    },
    /// Record the report's verdict, unless a document has changed; it fails unless that is a pass
    Check {
        #[command(flatten)]
        by: Reviewer,
        /// JSON or Markdown [default: the one that prepare left]
        #[arg(long)]
        report: Option<PathBuf>,
        /// In the place of a report
        #[arg(long, conflicts_with = "report", ignore_case = true)]
        #[arg(value_parser = review::VERDICTS)]
        verdict: Option<String>,
    },
    /// Show each verdict, and whether it still holds
    Status(WorkflowChoice),
}

#[derive(Args)]
pub struct Reviewer {
    #[command(flatten)]
    place: WorkflowChoice,
    /// The reviewer; also spelled --agent
    #[arg(long, default_value = "sheldon", value_parser = reviewer)]
    role: String,
}

fn reviewer(name: &str) -> Result<String, &'static str> {
    Some(name.trim_start_matches('@').to_lowercase())
        .filter(|name| is_plain_name(name))
        .ok_or("it must be letters, digits and dashes")
}

/// A verdict, and whether it still holds.
#[derive(Serialize)]
struct Standing<'a> {
    reviewer: &'a str,
    verdict: Option<&'a str>,
    status: &'static str,
    stale: bool,
    artifact: Option<&'a str>,
    files: &'a [HashedFile],
    changed: Vec<String>,
    agent: &'a str,
    device: &'a str,
    at: Timestamp,
}

impl<'a> Standing<'a> {
    fn of(flow: &WorkflowRun, stamp: &'a StepStamp) -> Self {
        let changed = review::changed(flow, stamp);
        let files = &stamp.particulars.files;
        let stale = !changed.is_empty() || review::is_unreadable(stamp);
        Self {
            reviewer: &stamp.stage,
            verdict: stamp.particulars.kind.as_deref(),
            status: if stale { "stale" } else { "current" },
            stale,
            artifact: files.first().map(|it| it.path.as_str()),
            files,
            changed,
            agent: &stamp.agent,
            device: &stamp.device,
            at: stamp.at,
        }
    }

    fn row(&self) -> [String; 5] {
        let state = match self.stale {
            true => format!("stale: {} changed", joined(&self.changed)),
            false => "current".into(),
        };
        let artifact = line(self.artifact.unwrap_or_default());
        [line(self.reviewer), artifact, line(self.verdict.unwrap_or_default()), state, ago(self.at)]
    }
}

impl ReviewCommand {
    pub async fn run(self, session: &Session) -> Result {
        match self {
            Self::Prepare { by, artifact, relies_on } => {
                let mut flow = WorkflowRun::open(session, by.place).await?;
                let review::PreparedReview { artifact, path, mut report } =
                    review::prepare(&mut flow, &by.role, artifact.as_deref(), &relies_on).await?;
                let text = format!(
                    "Review {} (SHA-256 {}).\n\
                     Put the verdict ({}) and the findings in {}, and then run `malote review \
                     check`.",
                    line(&artifact.path),
                    line(&artifact.sha256),
                    review::VERDICTS.join(", "),
                    line(&path)
                );
                report["report"] = path.into();
                shown(report, text)
            }
            Self::Check { by, report, verdict } => {
                let mut flow = WorkflowRun::open(session, by.place).await?;
                let verdict = verdict.map(|it| it.to_lowercase());
                let stamp = review::check(&mut flow, &by.role, report.as_deref(), verdict).await?;
                let found =
                    Standing::of(&flow, flow.progress.reviews.get(&by.role).unwrap_or(&stamp));
                let text = format!(
                    "Recorded {} for {}.",
                    line(found.verdict.unwrap_or_default()).to_uppercase(),
                    line(found.artifact.unwrap_or_default())
                );
                if found.verdict == Some("pass") {
                    return shown(json!(found), text + " Any edit makes it stale.");
                }
                let hint = "Deal with the findings, and review it again.";
                failed(json!(found), OpError::new(Code::ReviewNotPassed, text, hint))
            }
            Self::Status(place) => {
                let flow = WorkflowRun::open(session, place).await?;
                let all: Vec<_> = flow
                    .progress
                    .reviews
                    .values()
                    .map(|stamp| Standing::of(&flow, stamp))
                    .collect();
                let text = render::table_or(
                    ["REVIEWER", "DOCUMENT", "VERDICT", "STATE", "GIVEN"],
                    all.iter().map(Standing::row),
                    "No reviews. `malote review prepare` begins one.",
                );
                shown(json!({ "feature": flow.progress.feature, "reviews": all }), text)
            }
        }
    }
}
