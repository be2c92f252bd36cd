//! Every operation as a type, and the way to call one.
//!
//! - Each feature has a module with its operations' inputs and results. An input is an [`Op`],
//!   which names its operation and its result.
//! - A field that code decides on, such as a status, is an enum, which `words!` declares.
//! - [`OpError`] is how any of them fails, and its [`Hint`] is what each door words for its reader.
//! - [`Operation`] has the one check of who may call one, and `input` cleans and masks its
//!   arguments.
//! - [`Client`] reaches the node over its socket, in the lines of `wire`, and starts it if need be.
//!   `http` has what the HTTP doors share.
//! - [`Home`] is the data folder, and [`Config`] its settings.
//!
//! This crate is a part of the `malote` program and has no stable interface of its own.

pub mod access;
pub mod attachments;
pub mod audit;
pub mod backlog;
pub mod backups;
pub mod board;
pub mod brief;
pub mod caller;
pub mod checkpoints;
pub mod circle;
pub mod client;
pub mod code;
pub mod config;
pub mod conflicts;
pub mod devices;
pub mod drafts;
pub mod embeddings;
pub mod erasure;
pub mod error;
pub mod evidence;
pub mod gauges;
pub mod governance;
pub mod graph;
pub mod history;
pub mod home;
pub mod http;
pub mod imports;
pub mod input;
pub mod inspection;
pub mod interchange;
pub mod kinds;
pub mod lab;
pub mod library;
mod linked_folders;
pub mod listing;
pub mod mail;
pub mod memory;
pub mod operation;
pub mod page;
pub mod pairing;
pub mod pipeline;
pub mod projects;
mod reply;
pub mod reports;
pub mod resources;
pub mod search;
pub mod served;
pub mod tasks;
pub mod tools;
pub mod wire;
mod words;
pub mod work;
pub mod workflow;

pub use caller::{Caller, Profile, SessionId};
pub use client::{
    Client,
    launcher::{stop_node, take_over},
    typed::Answer,
};
pub use config::{Config, span};
pub use error::{Code, Hint, HintPart, OpError, Phrase, Result};
pub use home::Home;
pub use interchange::PROGRESS_FILE as IMPORT_PROGRESS_FILE;
pub use linked_folders::{LinkedTree, detector_for};
pub use malote_store::Role;
pub use operation::{Op, OpName, Operation};
pub use reply::Reply;
pub use wire::MAX_REQUEST_BYTES;
