//! Projects, tasks, mail, evidence and attachments, and the answers that are given about them.

mod attachments;
mod caps;
mod claims;
mod evidence;
mod monorepo;
mod next_steps;
mod projects;
mod recipients;
mod retired_words;
mod status_conflicts;
