use std::process::ExitCode;

use clap::{Args, ValueEnum};
use malote_api::{Client, Profile, Role};

use crate::{
    outcome::{Outcome, Result},
    output,
    session::Session,
};

#[derive(Clone, Copy, ValueEnum)]
pub enum ProfileName {
    /// The daily loop, with find_tools and call_tool for the rest
    Core,
    /// Axon Works' 26 tools; briefs are JSON
    Essential,
    /// Jatobá Brain's 35 tools
    Memory,
    /// Every operation; briefs are JSON
    Full,
}

impl From<ProfileName> for Profile {
    fn from(name: ProfileName) -> Self {
        match name {
            ProfileName::Core => Self::Core,
            ProfileName::Essential => Self::Essential,
            ProfileName::Memory => Self::Memory,
            ProfileName::Full => Self::Full,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum RoleName {
    Observer,
    Collaborator,
    Owner,
}

impl From<RoleName> for Role {
    fn from(name: RoleName) -> Self {
        match name {
            RoleName::Observer => Self::Observer,
            RoleName::Collaborator => Self::Collaborator,
            RoleName::Owner => Self::Owner,
        }
    }
}

#[derive(Args)]
pub struct McpCommand {
    /// Which tools are listed
    #[arg(long, env = "MALOTE_MCP_PROFILE", hide_env_values = true, default_value = "core")]
    profile: ProfileName,
    /// An observer only reads; an owner may also pair devices and link folders
    #[arg(long, default_value = "collaborator")]
    role: RoleName,
}

impl McpCommand {
    pub async fn run(self, session: &Session) -> Result {
        let client = Client::for_mcp(
            session.home.clone(),
            &session.folder,
            self.profile.into(),
            self.role.into(),
        );
        let served = malote_doors::serve_mcp(
            client,
            session.agent().map(str::to_owned),
            session.global.project.clone(),
        );
        output::note(served.await);
        Ok(Outcome::Printed(ExitCode::SUCCESS))
    }
}
