use std::path::PathBuf;

use clap::{Args, Subcommand};
use malote_api::{Code, OpError, pipeline::is_plain_name, workflow::StepStamp};
use serde_json::{Value, json};

use crate::{
    outcome::{Result, failed, shown},
    render::{self, ago, joined, line},
    session::Session,
    workflow::{Place, Workflow, review},
};

#[derive(Subcommand)]
pub enum Review {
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
        #[arg(long, conflicts_with = "report", value_parser = review::VERDICTS, ignore_case = true)]
        verdict: Option<String>,
    },
    /// Show each verdict, and whether it still holds
    Status(Place),
}

#[derive(Args)]
pub struct Reviewer {
    #[command(flatten)]
    place: Place,
    /// The reviewer; also spelled --agent
    #[arg(long, default_value = "sheldon", value_parser = reviewer)]
    role: String,
}

fn reviewer(name: &str) -> Result<String, &'static str> {
    Some(name.trim_start_matches('@').to_lowercase())
        .filter(|name| is_plain_name(name))
        .ok_or("it must be letters, digits and dashes")
}

fn standing(flow: &Workflow, stamp: &StepStamp) -> Value {
    let changed = review::changed(flow, stamp);
    let files = &stamp.particulars.files;
    let is_stale = !changed.is_empty() || review::is_unreadable(stamp);
    json!({
        "reviewer": stamp.stage, "verdict": stamp.particulars.kind, "status": if is_stale { "stale" } else { "current" }, "stale": is_stale,
        "artifact": files.first().map(|it| &it.path), "files": files, "changed": changed, "agent": stamp.agent, "device": stamp.device, "at": stamp.at,
    })
}

impl Review {
    pub async fn run(self, session: &Session) -> Result {
        match self {
            Self::Prepare { by, artifact, relies_on } => {
                let mut flow = Workflow::open(session, by.place).await?;
                let report =
                    review::prepare(&mut flow, &by.role, artifact.as_deref(), &relies_on).await?;
                let text = format!(
                    "Review {} (SHA-256 {}).\nPut the verdict ({}) and the findings in {}, and then run `malote review check`.",
                    line(&report["artifact"]),
                    line(&report["sha256"]),
                    review::VERDICTS.join(", "),
                    line(&report["report"])
                );
                shown(report, text)
            }
            Self::Check { by, report, verdict } => {
                let mut flow = Workflow::open(session, by.place).await?;
                let stamp = review::check(
                    &mut flow,
                    &by.role,
                    report.as_deref(),
                    verdict.map(|it| it.to_lowercase()),
                )
                .await?;
                let found = standing(&flow, flow.progress.reviews.get(&by.role).unwrap_or(&stamp));
                let text = format!(
                    "Recorded {} for {}.",
                    line(&found["verdict"]).to_uppercase(),
                    line(&found["artifact"])
                );
                if found["verdict"] == "pass" {
                    return shown(found, text + " Any edit makes it stale.");
                }
                failed(
                    found,
                    OpError::new(
                        Code::ReviewNotPassed,
                        text,
                        "Deal with the findings, and review it again.",
                    ),
                )
            }
            Self::Status(place) => {
                let flow = Workflow::open(session, place).await?;
                let all: Vec<_> =
                    flow.progress.reviews.values().map(|stamp| standing(&flow, stamp)).collect();
                let row = |it: &Value| {
                    let state = if it["stale"] == true {
                        format!("stale: {} changed", joined(&it["changed"]))
                    } else {
                        "current".into()
                    };
                    [
                        line(&it["reviewer"]),
                        line(&it["artifact"]),
                        line(&it["verdict"]),
                        state,
                        ago(&it["at"]),
                    ]
                };
                let text = render::table_or(
                    ["REVIEWER", "DOCUMENT", "VERDICT", "STATE", "GIVEN"],
                    all.iter().map(row),
                    "No reviews. `malote review prepare` begins one.",
                );
                shown(json!({ "feature": flow.progress.feature, "reviews": all }), text)
            }
        }
    }
}
