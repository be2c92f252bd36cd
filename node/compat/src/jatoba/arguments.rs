//! How Jatobá Brain spells the arguments that all operations share.

/// The caller's name.
pub const AGENT_KEY: &str = "agentKey";
pub const PROJECT: &str = "project";
/// Whose selected project a call goes to, if it names none.
pub const ACTOR: &str = "actor";
