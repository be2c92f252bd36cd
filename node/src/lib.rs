//! Malote's features, the table of operations over them, and the node that serves it.
//!
//! - `features/` holds each kind of record with its operations, and `brief/` sums them up.
//! - `search/` finds them by words and by meaning; `interchange/` imports and exports them.
//! - [`Operation`] is a row of the table, and has the one check of who may call it. `input/` cleans
//!   its arguments, and masks them; `secrets` knows what a folder's env files hold.
//! - `doors/` has the ways in: the socket, MCP ([`serve_mcp`]), HTTP and the dashboard.
//! - [`Core`] runs operations and the sync protocol. It has no threads, clock or I/O of its own.
//! - [`run_node`] is the process around a core; [`Client`] reaches it, and starts it if need be.
//! - [`worktree`] reads a git checkout: its changes, its snapshot and its hash.
//! - [`comparison`] finds where two texts differ, for the dashboard and the terminal.
//! - [`pipeline`] reads a workflow's stages and contracts.
//! - [`platform`] is all that differs between Unix and Windows.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

mod brief;
mod caller;
mod client;
pub mod comparison;
mod config;
mod context;
mod core;
mod daemon;
mod doors;
mod error;
mod features;
mod fit;
mod home;
mod index;
mod input;
mod interchange;
mod language;
mod launcher;
mod measured;
mod operation;
mod page;
pub mod pipeline;
pub mod platform;
mod reference;
mod repository;
mod search;
mod secrets;
mod survey;
mod workers;
mod workplace;
pub mod worktree;

pub use caller::{Caller, Profile, SessionId};
pub use client::Client;
pub use config::{Config, span};
pub use daemon::{Ended, run_node};
pub use doors::{dashboard::ICON as DASHBOARD_ICON, mcp::serve_mcp};
pub use error::OpError;
pub use features::{
    evidence::Run,
    operations, repair,
    work::{Activity, Adoption, LeftBehind, Moment, PlanItem, Ran},
    workflow::{Failure, Hashed, Move, Particulars, Progress, Stamp, Step},
};
pub use home::{Home, LinkedTree};
pub use input::MAX_REQUEST_BYTES;
pub use language::Language;
pub use launcher::{stop_node, take_over};
pub use malote_store::{Role, Timestamp};
pub use operation::Operation;
pub use reference::reference;
pub use repository::Repository;
pub use secrets::{detector_at, detector_for};
pub use workplace::Workplace;

pub use crate::{
    brief::ago,
    core::{Call, Core, Finished, Host, Input, Output, Reply},
};
pub use interchange::PROGRESS_FILE as IMPORT_PROGRESS_FILE;
