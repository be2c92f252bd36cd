//! An agent's work in progress: its capture, its lines, and its way to another machine.

mod apply;
mod capture;
mod handoff;
mod lines;
mod resume_lab;
mod secrets;
mod sessions;
