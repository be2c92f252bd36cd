use clap::{
    Args, Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};

use crate::commands::{
    account, approvals, attachment, audit, backlog, backup, blocker, board, call, capture,
    carry_on, changes, charter, checkpoint, commit, config, conflicts, dashboard, decision, demo,
    devices, dismiss, embeddings, erase, export, gate, git, graph, handover, import, infra, init,
    lab, lesson, library, live, log, mail, manuals, mcp, memory, node, pair, project, repair,
    resume, review, run, search, serve, setup, share, snapshot, sync, task, token, workflow,
};

/// Carries a project's tasks, checkpoints and handoffs between AI coding agents and their machines
#[derive(Parser)]
#[command(
    name = "malote",
    version,
    max_term_width = 100,
    after_help = "After a limit, run `malote continue`. Or start with `malote init`, or watch \
                  `malote demo`."
)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Print exactly one JSON value, errors included
    #[arg(long, global = true)]
    pub json: bool,
    /// The project's id, name or slug [default: this folder's]
    #[arg(long, global = true)]
    pub project: Option<String>,
    /// Act under this name [default: operator, or the MCP client's name]
    #[arg(long, global = true, env = "MALOTE_AGENT", hide_env_values = true)]
    pub agent: Option<String>,
    /// Answer yes to a confirmation
    #[arg(long, short, global = true)]
    pub yes: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Make or join this folder's project; writes nothing in the folder
    Init(init::InitCommand),
    /// Connect Claude Code, Codex, Gemini CLI and other clients, or undo that
    Setup(setup::Setup),
    /// Take this folder out of its project, on this device
    Unlink,
    /// Show the brief; or lay another agent's uncommitted work on this clone
    Resume(resume::ResumeCommand),
    /// After a limit: take up the work that was cut off, and open a client on it; needs no set-up
    Continue(carry_on::Continue),
    /// Across projects and devices: who is working, who was cut off, what needs you
    Now,
    /// Open the dashboard in your browser, by a link that signs it in
    Dashboard(dashboard::DashboardCommand),
    /// List this project's lines of work: each device, work tree and branch
    Lines {
        /// Also the retired ones, whose work has landed, was dropped or was dismissed
        #[arg(long)]
        all: bool,
    },
    /// Retire a line of work, so that it is no longer offered; or undo that
    Dismiss(dismiss::DismissCommand),
    /// Save this work tree's uncommitted changes now, for another device
    Snapshot(snapshot::SnapshotCommand),
    /// Hand one line of work to a device that does not get your trails and snapshots
    Share(share::ShareCommand),
    /// Run a command, and record it as evidence that goes stale when the code changes
    Run(run::RunCommand),
    /// Show or choose what is recorded of the work in this project, on this device
    Capture(capture::CaptureCommand),
    /// Add, list, show, claim, finish, review or cancel tasks
    #[command(subcommand)]
    Task(task::TaskCommand),
    /// Record progress, and optionally hand it off
    Checkpoint(checkpoint::CheckpointCommand),
    /// Send a message to an agent
    Send(mail::SendCommand),
    /// Show your handoffs and messages
    Inbox(mail::InboxCommand),
    /// Search every kind of record
    Search(search::SearchCommand),
    /// Store a fact that later agents should know
    Remember(memory::RememberCommand),
    /// Ask what the project knows, in plain words
    Recall(memory::RecallCommand),
    /// Retire a memory that no longer holds
    Forget(memory::ForgetCommand),
    /// Turn search by meaning on or off, on this device
    #[command(subcommand)]
    Embeddings(embeddings::EmbeddingsCommand),
    /// Find who calls or imports what, in this work tree
    #[command(subcommand)]
    Graph(graph::GraphCommand),
    /// Show or change the project's objective, scope, constraints and conventions
    Charter(charter::CharterCommand),
    /// Show what agents have asked you to approve
    Approvals(approvals::ApprovalsCommand),
    /// Grant an approval, such as a change to the charter
    Approve(approvals::VerdictCommand),
    /// Refuse an approval
    Reject(approvals::VerdictCommand),
    /// Record, accept, revoke or supersede decisions
    #[command(subcommand)]
    Decision(decision::DecisionCommand),
    /// Record what is in the way, and resolve it
    #[command(subcommand)]
    Blocker(blocker::BlockerCommand),
    /// Keep ideas, and make tasks of them
    #[command(subcommand)]
    Backlog(backlog::BacklogCommand),
    /// Show the board, or add and move cards
    Board(board::BoardCommand),
    /// Keep documents, with their revisions and relations
    #[command(subcommand)]
    Library(library::LibraryCommand),
    /// Record, list or retire lessons
    #[command(subcommand)]
    Lesson(lesson::LessonCommand),
    /// Go from stage to stage, through gates that check the work
    #[command(subcommand)]
    Workflow(workflow::WorkflowCommand),
    /// Run, check or approve a gate; or require evidence before a task is done
    #[command(subcommand)]
    Gate(gate::GateCommand),
    /// Give a document a verdict that any edit makes stale
    #[command(subcommand)]
    Review(review::ReviewCommand),
    /// Keep secrets, dependencies and build output out of commits
    #[command(subcommand)]
    Git(git::GitCommand),
    /// Stage and check a commit, for whoever writes its message
    #[command(subcommand)]
    Commit(commit::CommitCommand),
    /// Open a client in a session that outlives the terminal
    #[command(subcommand)]
    Live(live::LiveCommand),
    /// Keep the .agent-context files, for tools and people without Malote
    #[command(subcommand)]
    Handover(handover::HandoverCommand),
    /// Keep the register of ports and domains, across projects
    #[command(subcommand)]
    Infra(infra::InfraCommand),
    /// Show what changed between two revisions of the project, as Markdown
    Changes(changes::ChangesCommand),
    /// Show who did what, newest first
    Log(log::LogCommand),
    /// Measure how each change of agent or device went
    Lab(lab::LabCommand),
    /// List or resolve changes that could not be merged
    Conflicts(conflicts::ConflictsCommand),
    /// Print a ticket for another device, or join with one
    Pair(pair::PairCommand),
    /// List the paired devices, change their access, or rename one
    Devices(devices::DevicesCommand),
    /// Cut a device off, such as one that was stolen
    Revoke(devices::RevokeCommand),
    /// Take the circle back with the recovery code, read from standard input
    Recover,
    /// Erase a record, or all that holds a text, on every device
    Erase(erase::EraseCommand),
    /// Delete a project, list the trash, or restore from it
    #[command(subcommand)]
    Project(project::ProjectCommand),
    /// Attach a file, list attachments, or save one
    #[command(subcommand)]
    Attachment(attachment::AttachmentCommand),
    /// Bring in what another tool holds, or an export
    Import(import::ImportCommand),
    /// Take the project out: as an archive, a bundle for Axon Works, or Markdown
    Export(export::ExportCommand),
    /// Turn on the HTTP door: the API, remote MCP and metrics
    Serve(serve::ServeCommand),
    /// Make, list or revoke tokens for the HTTP door
    #[command(subcommand)]
    Token(token::TokenCommand),
    /// Keep the accounts with which people sign in to this node
    #[command(subcommand)]
    Account(account::AccountCommand),
    /// Say which accounts have this project
    #[command(subcommand)]
    Member(account::MemberCommand),
    /// Show sign-ins, tokens, pairings, erasures, backups and restores
    Audit(audit::AuditCommand),
    /// Back up this node, prove a backup, or restore one
    #[command(subcommand)]
    Backup(backup::BackupCommand),
    /// Keep the node running after a logout or a reboot
    #[command(subcommand)]
    Service(crate::service::ServiceCommand),
    /// Check the set-up and each peer, and say what to do about a fault
    Doctor,
    /// Wait until level with every reachable peer; or pause and resume syncing
    Sync(sync::SyncCommand),
    /// Show this device, its peers, and what has not been synced
    Status,
    /// Check every signature and link, and that the state matches a rebuild
    Verify,
    /// Set damaged files aside, keep what is sound, and fetch the rest from peers or a backup
    Repair(repair::RepairCommand),
    /// Serve MCP on standard input and output
    Mcp(mcp::McpCommand),
    /// Record a client's event from standard input; `malote setup` has clients call this
    Hook {
        #[arg(help = crate::clients::listed(malote_agents::clients::with_hooks(), "or"))]
        client: String,
        /// The client's own name for it, such as PostToolUse
        event: String,
        /// Read the rest of a transcript; a hook starts this, with what to read as EVENT
        #[arg(long, hide = true)]
        follow: bool,
    },
    /// Copy a status line's input, and record its quota; `malote setup --status-line` adds this
    StatusLine {
        /// claude
        client: String,
    },
    /// Run any operation, and print what MCP would
    Call(call::CallCommand),
    /// Read or change lasting settings
    #[command(subcommand)]
    Config(config::ConfigCommand),
    /// Run, start or stop the node; other commands start it when needed
    #[command(subcommand)]
    Node(node::NodeCommand),
    /// Print the script that completes these commands in a shell
    Completions(manuals::CompletionsCommand),
    /// Print the man page, or write one for each command
    Man(manuals::ManCommand),
    /// Watch an agent get cut off and another carry on, on two real nodes in a scratch folder
    Demo(demo::DemoCommand),
}

/// Text may begin with a bullet. A single word that begins with a hyphen is a mistyped flag.
pub fn prose(text: &str) -> Result<String, &'static str> {
    if text.starts_with('-') && !text.contains(char::is_whitespace) {
        return Err("there is no such flag");
    }
    Ok(text.to_owned())
}

/// The words that a flag takes, each with what it means to the node.
pub type Choices<T> = &'static [(&'static str, T)];

/// Parses one of those words. Clap lists them in the help, and in the error for any other.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    choices: Choices<T>,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|(word, _)| *word)).try_map(move |given| {
        let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(&given));
        found.map(|(_, choice)| *choice).ok_or("it is not one of the possible values")
    })
}
