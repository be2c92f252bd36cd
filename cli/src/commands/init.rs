use std::path::PathBuf;

use clap::Args;
use malote_api::{
    Answer,
    projects::{LinkFolder, LinkOutcome, LinkedFolder, ProjectEdits, UnlinkFolder},
};
use malote_worktree::{Repository, Workplace};

use super::{scan, setup::Setup};
use crate::{
    clients::diagnose,
    outcome::{self, Result, shown},
    render::{self, BOLD, DIM, id, line, paint},
    session::Session,
};

#[derive(Args)]
pub struct InitCommand {
    /// The project's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// What the project is for; every brief opens with it
    #[arg(long)]
    objective: Option<String>,
    /// Move the whole repository to a separate project, even if it has one
    #[arg(long)]
    new: bool,
    /// Make a project that never leaves this device
    #[arg(long)]
    local: bool,
    /// Join this project, by id, name or slug
    #[arg(long, value_name = "PROJECT", conflicts_with_all = ["new", "local"])]
    link: Option<String>,
    /// Make or join the project of every git repository under this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["name", "objective", "new", "link"])]
    scan: Option<PathBuf>,
}

impl InitCommand {
    pub async fn run(self, session: &Session) -> Result {
        let Self { name, objective, new, local, link, scan } = self;
        if let Some(top) = scan {
            return scan::run(session, &top, local).await;
        }
        let has_edits = name.is_some() || objective.is_some();
        let by_choice = new || local || link.is_some();
        let repository = if by_choice {
            Repository::default()
        } else {
            Repository::at(&Workplace::of(&session.folder))?
        };
        let edits = ProjectEdits { name, objective };
        let link = LinkFolder { edits, new, local, link, repository };
        let Answer { value: linked, mut json } = session.call(&link).await?;
        let (importable, found) = super::import::mention(session);
        json["importable"] = importable.into();

        let name = paint(BOLD, line(&linked.project.name));
        let project = format!("{name} ({})", id(linked.project.id));
        let random =
            "Its id is random; another device joins it with `malote init --link`, once paired.";
        let what = match linked.outcome {
            LinkOutcome::AlreadyLinked => {
                let mut text = format!("This folder is already in project {project}.");
                if has_edits {
                    text += " Its name and objective are now as given, on every device.";
                }
                if linked.similar_project_id.is_some() {
                    text += "\nIts id does not come from this repository's first commit, so a \
                        clone joins it with `malote init --link`.";
                }
                return shown(json, text + &found);
            }
            LinkOutcome::Joined => format!("Joined project {project}."),
            LinkOutcome::CreatedFromCommit => format!(
                "Made project {project} from the repository's first commit, so every clone comes \
                 to the same one."
            ),
            LinkOutcome::CreatedFromRemote => format!(
                "Made project {project} from the remote's address, as this clone is shallow.\n\
                 If a full clone has the project already, pair first and use `malote init --link`."
            ),
            LinkOutcome::CreatedBesideCopy => format!(
                "Made project {project}. Project {other} has the same first commit and another \
                 remote;\nto join that one instead, run `malote init --link {other}`.",
                other = linked.similar_project_id.map(id).unwrap_or_default()
            ),
            LinkOutcome::CreatedRandom if local => {
                format!("Made project {project}. It is local, and never leaves this device.")
            }
            LinkOutcome::CreatedRandom if new => format!("Made project {project}. {random}"),
            LinkOutcome::CreatedRandom => {
                format!("Made project {project}. There is no git commit here.\n{random}")
            }
        } + &extent(session, &linked)
            + &found;
        let clients = diagnose(&session.folder);
        let is_set_up = clients.iter().any(|found| found.problem.is_none());
        // It edits the person's own settings, so only a typed yes will do.
        if !is_set_up && !clients.is_empty() && session.is_attended() && !session.global.yes {
            outcome::out(format_args!("{what}\n"));
            let titles: Vec<_> = clients.iter().map(|found| found.client.title()).collect();
            return match session
                .confirm(&format!("Connect {} now, with `malote setup`?", titles.join(", ")))
            {
                Ok(()) => Setup::default().run(session),
                Err(_) => shown(json, next_steps(false)),
            };
        }
        shown(json, format!("{what}\n\n{}", next_steps(is_set_up)))
    }
}

/// What else the link has changed than the person may think.
fn extent(session: &Session, linked: &LinkedFolder) -> String {
    let workplace = Workplace::of(&session.folder);
    let mut text = String::new();
    if workplace.root() != workplace.folder {
        let top = render::path(workplace.root());
        text += &format!("\nThe project is that of the whole repository, {top}.");
    }
    if let Some(old) = linked.previous_project_id.map(id) {
        text += &format!(
            "\nThis folder has left project {old}, which keeps all that it has; `malote init \
             --link {old}` goes back."
        );
    }
    text
}

fn next_steps(is_set_up: bool) -> String {
    let steps = [
        ("Connect agents", "malote setup"),
        ("Add a task", "malote task add \"What to do\""),
        ("Pair a device", "malote pair"),
    ];
    steps
        .iter()
        .skip(is_set_up.into())
        .map(|(step, command)| format!("  {}{command}\n", paint(DIM, format_args!("{step:18}"))))
        .collect()
}

pub async fn unlink(session: &Session) -> Result {
    let unlinked = session.call(&UnlinkFolder {}).await?;
    let folder = line(&unlinked.folder);
    let project = &unlinked.project;
    let text = format!(
        "{folder} is no longer in project {}, and nothing more is recorded there.\n\
         The project keeps all that it has; `malote init --link {}` joins it again.",
        paint(BOLD, line(&project.name)),
        id(project.id)
    );
    shown(unlinked.json, text)
}
