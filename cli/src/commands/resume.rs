use std::path::PathBuf;

use clap::Args;
use malote_api::{
    brief::{BriefFormat, Focus, GetResumeBrief},
    input::Id,
    work::{adoption::PrepareResume, snapshots::GetSnapshotDiff},
};

use super::take_up;
use crate::{
    outcome::{Result, shown},
    render,
    render::{BOLD, DIM, paint},
    session::Session,
};

#[derive(Args)]
pub struct ResumeCommand {
    /// The task to focus on [default: the one you hold or were handed]
    task: Option<String>,
    /// A line of work, by id, device, branch or device:branch; or, with --apply, a snapshot's id
    #[arg(long, value_name = "LINE")]
    from: Option<String>,
    /// Lay its uncommitted code, branch and unpushed commits on this clone [default: the newest
    /// snapshot from another line of work]
    #[arg(long, group = "action")]
    apply: bool,
    /// Lay it in a new git work tree there, and leave this one as it is
    #[arg(long, value_name = "DIR", requires = "apply")]
    worktree: Option<PathBuf>,
    /// Show the changes that --apply would lay down
    #[arg(long, group = "action")]
    diff: bool,
    /// Put this work tree back as it was before the last --apply
    #[arg(long, group = "action", conflicts_with_all = ["task", "from"])]
    undo: bool,
    /// The brief's budget, in characters [default: 8000]
    #[arg(long)]
    max_chars: Option<usize>,
}

impl ResumeCommand {
    pub async fn run(self, session: &Session) -> Result {
        if self.undo {
            return take_up::undo(session).await;
        }
        let task_id = self.task.map(Id::from);
        if self.apply {
            let wanted = PrepareResume { task_id, from: self.from, cut_off: false };
            let adoption = take_up::prepare(session, &wanted).await?;
            let (_, report, text) =
                take_up::lay_down(session, &adoption, self.worktree, None).await?;
            return shown(report, text + &paint(DIM, "`malote resume` shows the brief."));
        }
        session.catch_up().await;
        if self.diff {
            let wanted = GetSnapshotDiff { task_id, line_id: self.from, ..Default::default() };
            let page = session.list(&wanted, usize::MAX).await?;
            let diff: String = page.files.items.iter().map(|file| file.diff.as_str()).collect();
            let text = diff.split('\t').map(render::keeping_lines).collect::<Vec<_>>().join("\t");
            return shown(page.json, text);
        }
        let wanted = GetResumeBrief {
            focus: Focus { task_id, ..Default::default() },
            line_id: self.from,
            format: Some(if session.global.json {
                BriefFormat::Json
            } else {
                BriefFormat::Markdown
            }),
            max_chars: self.max_chars,
        };
        let brief = session.call_for_json(&wanted).await?;
        let styled =
            |line: &str| if line.starts_with('#') { paint(BOLD, line) } else { line.to_owned() };
        let text = render::lines(brief.as_str().unwrap_or_default())
            .lines()
            .map(styled)
            .collect::<Vec<_>>()
            .join("\n");
        shown(brief, text)
    }
}
