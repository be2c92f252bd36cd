pub mod account;
pub mod approvals;
pub mod attachment;
pub mod audit;
pub mod backlog;
pub mod backup;
pub mod blocker;
pub mod board;
pub mod call;
pub mod capture;
pub mod carry_on;
pub mod changes;
pub mod charter;
pub mod checkpoint;
pub mod commit;
pub mod config;
pub mod conflicts;
pub mod dashboard;
pub mod decision;
pub mod demo;
pub mod devices;
pub mod dismiss;
mod doctor;
pub mod embeddings;
pub mod erase;
pub mod export;
pub mod gate;
pub mod git;
pub mod graph;
pub mod handover;
pub mod import;
pub mod infra;
pub mod init;
pub mod lab;
pub mod lesson;
pub mod library;
pub mod live;
pub mod log;
pub mod mail;
pub mod manuals;
pub mod mcp;
pub mod memory;
pub mod node;
mod now;
pub mod pair;
pub mod project;
pub mod repair;
pub mod resume;
pub mod review;
pub mod run;
mod scan;
pub mod search;
pub mod serve;
pub mod setup;
pub mod share;
pub mod snapshot;
mod status;
pub mod sync;
mod take_up;
pub mod task;
pub mod token;
pub mod workflow;

use malote_api::{Code, OpError, Profile};

use crate::{
    arguments::{Command, CommandLine, Global},
    outcome::Result,
    session::Session,
};

fn runtime() -> Result<tokio::runtime::Runtime> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| {
        OpError::new(Code::InternalError, error.to_string(), "Check the limit on open files.")
    })
}

pub fn run(CommandLine { command, global }: CommandLine) -> Result {
    match command {
        Command::Node(node::NodeCommand::Run { detached, service }) => {
            node::run_in_front(detached, service)
        }
        Command::Completions(completions) => completions.run(),
        Command::Man(man) => man.run(),
        Command::Demo(demo) => demo.run(global.json),
        command => {
            let runtime = runtime()?;
            let outcome = runtime.block_on(through_node(command, global));
            // A read of standard input may still be blocked.
            runtime.shutdown_background();
            outcome
        }
    }
}

async fn through_node(command: Command, global: Global) -> Result {
    let profile = match &command {
        Command::Call(call) => call.profile.into(),
        _ => Profile::Core,
    };
    let session = &Session::new(global, profile)?;
    match command {
        Command::Init(init) => init.run(session).await,
        Command::Setup(setup) => setup.run(session),
        Command::Resume(resume) => resume.run(session).await,
        Command::Unlink => init::unlink(session).await,
        Command::Continue(carry_on) => carry_on.run(session).await,
        Command::Now => now::now(session).await,
        Command::Dashboard(dashboard) => dashboard.run(session).await,
        Command::Lines { all } => now::lines(session, all).await,
        Command::Dismiss(dismiss) => dismiss.run(session).await,
        Command::Snapshot(snapshot) => snapshot.run(session).await,
        Command::Share(share) => share.run(session).await,
        Command::Run(run) => run.run(session).await,
        Command::Capture(capture) => capture.run(session).await,
        Command::Task(task) => task.run(session).await,
        Command::Checkpoint(checkpoint) => checkpoint.run(session).await,
        Command::Send(send) => send.run(session).await,
        Command::Inbox(inbox) => inbox.run(session).await,
        Command::Lab(lab) => lab.run(session).await,
        Command::Log(log) => log.run(session).await,
        Command::Conflicts(conflicts) => conflicts.run(session).await,
        Command::Search(search) => search.run(session).await,
        Command::Remember(remember) => remember.run(session).await,
        Command::Recall(recall) => recall.run(session).await,
        Command::Forget(forget) => forget.run(session).await,
        Command::Embeddings(embeddings) => embeddings.run(session).await,
        Command::Graph(graph) => graph.run(session).await,
        Command::Workflow(workflow) => workflow.run(session).await,
        Command::Gate(gate) => gate.run(session).await,
        Command::Review(review) => review.run(session).await,
        Command::Git(git) => git.run(session).await,
        Command::Commit(commit) => commit.run(session).await,
        Command::Live(live) => live.run(session).await,
        Command::Handover(handover) => handover.run(session).await,
        Command::Infra(infra) => infra.run(session).await,
        Command::Changes(changes) => changes.run(session).await,
        Command::Charter(charter) => charter.run(session).await,
        Command::Approvals(approvals) => approvals.run(session).await,
        Command::Decision(decision) => decision.run(session).await,
        Command::Blocker(blocker) => blocker.run(session).await,
        Command::Backlog(backlog) => backlog.run(session).await,
        Command::Board(board) => board.run(session).await,
        Command::Library(library) => library.run(session).await,
        Command::Lesson(lesson) => lesson.run(session).await,
        Command::Approve(verdict) => verdict.approve(session).await,
        Command::Reject(verdict) => verdict.reject(session).await,
        Command::Pair(pair) => pair.run(session).await,
        Command::Devices(devices) => devices.run(session).await,
        Command::Revoke(revoke) => revoke.run(session).await,
        Command::Recover => devices::recover(session).await,
        Command::Erase(erase) => erase.run(session).await,
        Command::Project(project) => project.run(session).await,
        Command::Attachment(attachment) => attachment.run(session).await,
        Command::Import(import) => import.run(session).await,
        Command::Export(export) => export.run(session).await,
        Command::Serve(serve) => serve.run(session).await,
        Command::Token(token) => token.run(session).await,
        Command::Account(account) => account.run(session).await,
        Command::Member(member) => member.run(session).await,
        Command::Audit(audit) => audit.run(session).await,
        Command::Backup(backup) => backup.run(session).await,
        Command::Service(service) => service.run(session).await,
        Command::Doctor => doctor::run(session).await,
        Command::Sync(sync) => sync.run(session).await,
        Command::Status => status::status(session).await,
        Command::Verify => status::verify(session).await,
        Command::Repair(repair) => repair.run(session).await,
        Command::Mcp(mcp) => mcp.run(session).await,
        Command::Call(call) => call.run(session).await,
        Command::Config(config) => config.run(session).await,
        Command::Node(node::NodeCommand::Start) => node::start(session).await,
        Command::Node(node::NodeCommand::Stop) => node::stop(session).await,
        Command::Node(node::NodeCommand::Run { .. })
        | Command::Completions(_)
        | Command::Man(_)
        | Command::Demo(_)
        | Command::Hook { .. }
        | Command::StatusLine { .. } => {
            unreachable!("these run without a runtime")
        }
    }
}
