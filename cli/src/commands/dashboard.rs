use std::env;

use clap::Args;
use malote_api::{
    Answer,
    access::dashboard::{CloseDashboard, DashboardLink, OpenDashboard},
    work::standing::GetStanding,
};
use malote_base::{Language, SpaceId};
use serde_json::json;

use crate::{
    outcome::{Result, aside, extend, shown},
    render::{DIM, line, paint},
    service::shortcut,
    session::Session,
};

#[derive(Args)]
pub struct DashboardCommand {
    /// Only print the link
    #[arg(long)]
    no_open: bool,
    /// Listen on this port of loopback, from now on [default: the last one, or any that is free]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    /// Add a launcher to the desktop's applications
    #[arg(long, conflicts_with_all = ["no_open", "port"])]
    shortcut: bool,
    /// Sign every browser out, and stop listening
    #[arg(long, conflicts_with_all = ["no_open", "port", "shortcut"])]
    off: bool,
}

/// Over SSH, a browser in the terminal would use the link up.
fn has_desktop() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"].into_iter().any(is_set)
}

/// This folder's project, or the one that was named.
async fn project(session: &Session) -> Result<Option<SpaceId>> {
    match session.call_quietly(&GetStanding::default()).await {
        Ok(standing) => Ok(Some(standing.project.id)),
        Err(_) if session.global.project.is_none() => Ok(None),
        Err(error) => Err(error),
    }
}

impl DashboardCommand {
    pub async fn run(self, session: &Session) -> Result {
        if self.shortcut {
            let changed = shortcut::add(session)?;
            let text = format!("Malote is among your applications: {}", changed[0].display());
            return shown(json!({ "changed": changed }), text);
        }
        if self.off {
            return shown(session.call(&CloseDashboard {}).await?.json, "The dashboard is off.");
        }
        let project = project(session).await?;
        let opened = session.call(&OpenDashboard { port: self.port }).await?;
        let mut url = line(&opened.url);
        url.extend(project.map(|id| format!("&project={id}")));
        url.extend(Language::from_environment()?.map(|language| match language {
            Language::English => "&lang=en",
            Language::Portuguese => "&lang=pt-BR",
        }));
        let is_opened = !self.no_open && has_desktop() && open::that_detached(&url).is_ok();
        if !session.global.json {
            let port = opened.port;
            aside(paint(
                DIM,
                match is_opened {
                    true => "Opening your browser. The link works once, for 10 minutes.".into(),
                    false => format!(
                        "Open this link; it works once, for 10 minutes. From another machine, \
                         first: ssh -L {port}:127.0.0.1:{port} HOST"
                    ),
                },
            ));
        }
        let Answer { value: link, mut json } = opened;
        extend(&mut json, json!(DashboardLink { url: url.clone(), ..link }));
        shown(json, url)
    }
}
