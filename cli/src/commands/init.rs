use clap::Args;
use malote_node::{Repository, Workplace};
use serde_json::json;

use crate::{
    outcome::{Result, shown},
    render::{BOLD, DIM, id, line, paint},
    session::Session,
};

#[derive(Args)]
pub struct Init {
    /// The project's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// What the project is for; every brief opens with it
    #[arg(long)]
    objective: Option<String>,
    /// Make a separate project, even if this repository has one
    #[arg(long)]
    new: bool,
    /// Make a project that never leaves this device
    #[arg(long)]
    local: bool,
    /// Join this project, by id, name or slug
    #[arg(long, value_name = "PROJECT", conflicts_with_all = ["new", "local"])]
    link: Option<String>,
}

impl Init {
    pub async fn run(self, session: &Session) -> Result {
        let Self { name, objective, new, local, link } = self;
        let edits = name.is_some() || objective.is_some();
        let by_choice = new || local || link.is_some();
        let repository = if by_choice {
            Repository::default()
        } else {
            Repository::at(&Workplace::of(&session.folder))?
        };
        let arguments = json!({ "name": name, "objective": objective, "new": new, "local": local, "link": link, "repository": repository });
        let linked = session.call("link_folder", arguments).await?;

        let project = format!(
            "{} ({})",
            paint(BOLD, line(&linked["project"]["name"])),
            id(&linked["project"]["id"])
        );
        let random =
            "Its id is random; another device joins it with `malote init --link`, once paired.";
        let what = match linked["outcome"].as_str().unwrap_or_default() {
            "already_linked" => {
                let mut text = format!("This folder is already in project {project}.");
                if edits {
                    text += " Its name and objective are now as given, on every device.";
                }
                if !linked["similarProjectId"].is_null() {
                    text += "\nIts id does not come from this repository's first commit, so a clone joins it with `malote init --link`.";
                }
                return shown(linked, text);
            }
            "joined" => format!("Joined project {project}."),
            "created_from_commit" => format!(
                "Made project {project} from the repository's first commit, so every clone comes to the same one."
            ),
            "created_from_remote" => format!(
                "Made project {project} from the remote's address, as this clone is shallow.\nIf a full clone has the project already, pair first and use `malote init --link`."
            ),
            "created_beside_copy" => format!(
                "Made project {project}. Project {other} has the same first commit and another remote;\nto join that one instead, run `malote init --link {other}`.",
                other = id(&linked["similarProjectId"])
            ),
            _ if local => {
                format!("Made project {project}. It is local, and never leaves this device.")
            }
            _ if new => format!("Made project {project}. {random}"),
            _ => format!("Made project {project}. There is no git commit here.\n{random}"),
        };
        let steps = [
            ("Connect an agent", "claude mcp add --scope user malote -- malote mcp"),
            ("Add a task", "malote task add \"What to do\""),
            ("Pair a device", "malote pair"),
        ];
        let next: String = steps
            .iter()
            .map(|(step, command)| {
                format!("  {}{command}\n", paint(DIM, format_args!("{step:18}")))
            })
            .collect();
        shown(linked, format!("{what}\n\n{next}"))
    }
}
