//! The project of a folder that may not have been linked yet.

use malote_api::{
    Code, OpError,
    projects::{LinkFolder, LinkOutcome, LinkPreview, PreviewLink},
    work::settings::{Capture, GetCapture},
};
use malote_worktree::{Repository, Workplace};

use super::finding::{Neighbourhood, is_too_wide};
use crate::{
    outcome::Result,
    render::{self, BOLD, line, paint},
    session::Session,
};

pub struct Project {
    /// For calls about it, if this device has it.
    pub node: Option<Session>,
    /// None for a project that is yet to be made.
    pub capture: Option<Capture>,
    needs_link: bool,
    was_unlinked: bool,
}

impl Project {
    /// It changes nothing, and starts no node where none has ever run.
    pub async fn of(session: &Session, near: &Neighbourhood) -> Result<Self> {
        let workplace = Workplace::of(&session.folder);
        let needs_link = !near.is_linked && session.global.project.is_none();
        let mut preview = LinkPreview::default();
        if needs_link && session.home.was_used() {
            let asked = PreviewLink { repository: Repository::at(&workplace)? };
            preview = session.call_quietly(&asked).await?.value;
        }
        let joined = preview.project_id.map(|id| session.in_project(&id.to_string()));
        let node = if needs_link { joined } else { Some(session.clone()) };
        let capture = match &node {
            Some(node) => Some(node.call_quietly(&GetCapture {}).await?.value),
            None => None,
        };
        Ok(Self { node, capture, needs_link, was_unlinked: preview.was_unlinked })
    }

    /// Refuses a folder that only `malote init` should link.
    pub fn check(&self, near: &Neighbourhood) -> Result<()> {
        let top = near.top.display();
        let (message, hint) = match () {
            () if !self.needs_link => return Ok(()),
            () if self.was_unlinked => (
                format!("{top} was unlinked, so nothing is recorded there"),
                "Run `malote init` to link it again, and then this.",
            ),
            () if is_too_wide(&near.top) => (
                format!(
                    "{top} is not one project's folder, and all work below it would be recorded"
                ),
                "Run it in the project's folder. If this one is meant, run `malote init` first.",
            ),
            () => return Ok(()),
        };
        Err(OpError::new(Code::NoProject, message, hint))
    }

    /// Links the folder as `malote init` would, and says so.
    pub async fn link(&self, session: &Session, near: &Neighbourhood) -> Result<String> {
        if !self.needs_link {
            return Ok(String::new());
        }
        let repository = Repository::at(&Workplace::of(&session.folder))?;
        let link = LinkFolder {
            edits: Default::default(),
            new: false,
            local: false,
            link: None,
            repository,
        };
        let linked = session.in_folder(&near.top).call(&link).await?;
        let verb = if matches!(linked.outcome, LinkOutcome::Joined) { "Joined" } else { "Made" };
        let name = paint(BOLD, line(&linked.project.name));
        let top = render::path(&near.top);
        Ok(format!("{verb} project {name} for {top}; `malote unlink` ends its recording.\n"))
    }

    pub fn is_linked(&self) -> bool {
        !self.needs_link
    }
}
