//! The codes that callers match on. Each is sent as its name in snake case.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    // Arguments.
    InvalidInput,
    CorruptedText,
    NotFound,
    AmbiguousId,
    NoProject,
    InsideProject,
    UnknownOperation,
    Forbidden,
    ConfirmationMismatch,
    WrongUsage,

    // Concurrent calls.
    VersionConflict,
    RevisionConflict,
    IdempotencyConflict,

    // Tasks.
    LeaseHeld,
    LeaseRequired,
    LeaseInactive,
    TaskClosed,
    TaskOpen,
    TaskNotInReview,
    DependencyUnmet,
    DependencyCycle,
    RequiredInputMissing,

    // Decisions, blockers, approvals.
    InvalidTransition,
    ApprovalNotPending,
    NotProposer,
    CharterRevisionConflict,

    // The library, backlog and board.
    ContentArchived,
    LessonAlreadyRetired,
    BacklogVersionConflict,
    BacklogStageTerminal,
    BacklogStageNotArchived,
    BoardTitleTooLong,

    // Memory.
    SessionFinished,
    InvalidEmbeddings,
    DownloadFailed,
    GraphFailed,

    // Workflows.
    ContractBlocked,
    TechnicalGateBlocked,
    EvidenceRequired,
    ReviewStale,
    ReviewNotPassed,
    NothingToHeal,
    RetryBudgetExhausted,
    FeatureMismatch,
    UnknownStage,
    InvalidPipeline,
    TmuxFailed,

    // Commits, pushes, servers.
    CommitBlocked,
    InvalidPolicy,
    UnstagedChanges,
    HandoverOutdated,
    FileUnusable,
    ResourceTaken,

    // Inspecting files.
    WorkspacePathMissing,
    WorkspaceNotFound,
    InvalidWorkspacePath,
    InvalidFilesList,
    TooManyFiles,
    InvalidMaxChars,

    // Mail.
    UnknownAgent,
    RecipientMismatch,
    AttentionNotResolvable,
    ResolutionConflict,
    ResolutionReferenceAuthorMismatch,
    HandoffAuthorMismatch,

    // Evidence.
    SelfVerificationRejected,
    ArtifactConflict,
    CommandFailed,

    // Redaction.
    PedidoDoDonoObrigatorio,
    PedidoDoDonoLongo,
    TrechoVazio,
    TrechoLongo,
    TrechoNaoEncontrado,
    ConfirmacaoObrigatoria,

    // Snapshots.
    NoRepository,
    CaptureOff,
    NoSnapshot,
    NoCutOff,
    StaleWork,
    SnapshotIncomplete,
    SnapshotRefused,
    HalfApplied,
    CommitMissing,
    BranchDiverged,
    FilesInTheWay,
    WorkTreeBusy,
    ApplyFailed,
    NothingToUndo,

    // Import and export.
    InvalidImport,
    InvalidArchive,
    InvalidJson,
    InvalidBundle,
    InvalidBundleReference,
    BundleTooLarge,
    InvalidProjectDetail,
    DuplicateBacklogId,
    DuplicateBlockerId,
    DuplicateCharterId,
    DuplicateCheckpointId,
    DuplicateContentItemId,
    DuplicateContentRelationId,
    DuplicateContentRevisionId,
    DuplicateDecisionId,
    DuplicateDeliveryId,
    DuplicateEvidenceId,
    DuplicateMessageId,
    DuplicateProjectId,
    DuplicateTaskId,
    DuplicateWorkDraftId,
    DuplicateDeliveryReceipt,
    DuplicateMessageResolution,
    DuplicateCharterRevision,
    CyclicTaskDependency,
    CyclicDecisionSupersession,

    // HTTP.
    Unauthorized,
    HostForbidden,
    OriginForbidden,
    ClientHeaderRequired,
    JsonRequired,
    BodyTooLarge,
    BodyTooSlow,
    RateLimited,
    RouteNotFound,
    MethodNotAllowed,
    SoODono,
    NodeStopping,
    PlainHttpRefused,
    HttpFailed,
    ServiceFailed,

    // Credentials.
    TokenNotFound,
    InvalidCredentials,
    NoSession,
    UsernameTaken,
    RegistrationClosed,

    // Backups.
    BackupBusy,
    OperationInProgress,
    BackupNotFound,
    NoReadyBackup,
    BackupCorrupted,
    PassphraseRequired,
    WrongPassphrase,
    ConfirmRequired,
    BackupOfAnotherDevice,

    // Clients.
    ClientMissing,
    Sandboxed,
    InvalidClientConfig,
    ClientConfigUnwritable,
    ClientConfigChanged,

    // Pairing and sync.
    TicketInvalid,
    TicketSpent,
    TicketExpired,
    OtherCircle,
    PairingRefused,
    RecoveryRefused,
    PeersUnreachable,
    SyncPaused,
    SyncIncomplete,
    NetworkError,
    Cancelled,

    // This device.
    ReadOnly,
    NewerFormat,
    StorageError,
    DamagedData,
    VerifyFailed,
    InvalidConfig,
    GitFailed,
    NodeRunning,
    NodeFailed,
    NodeUnresponsive,
    DemoFailed,
    OutputFailed,
    InternalError,

    /// One of a newer node, which a client only passes on.
    #[serde(untagged)]
    Other(String),
}

impl Code {
    pub fn named(name: &str) -> Self {
        serde_json::from_value(name.into()).unwrap_or_else(|_| Self::Other(name.into()))
    }

    /// Whether the right passphrase would mend it.
    pub fn is_about_passphrase(&self) -> bool {
        matches!(self, Self::PassphraseRequired | Self::WrongPassphrase)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The names of the variants, a list for each group, from this file's own text.
    fn declared() -> Vec<Vec<String>> {
        let (_, body) = include_str!("code.rs").split_once("pub enum Code {").unwrap();
        let (body, _) = body.split_once("    /// One of a newer node").unwrap();
        let name = |line: &str| {
            let variant = line.trim().strip_suffix(',')?;
            let words = regex::Regex::new(r"\B[A-Z]").unwrap();
            let name = words.replace_all(variant, "_$0").to_lowercase();
            assert_ne!(Code::named(&name), Code::Other(name.clone()));
            // The reference has one entry for all of these.
            Some(if name.starts_with("duplicate_") { "duplicate_…".to_owned() } else { name })
        };
        let group = |lines: &str| {
            let mut names: Vec<_> = lines.lines().filter_map(name).collect();
            names.dedup();
            names
        };
        body.split("    // ").skip(1).map(group).collect()
    }

    #[test]
    fn the_reference_lists_every_code_in_its_group_and_no_other() {
        let page = include_str!("../../../../docs/reference.md");
        let rows = page.lines().skip_while(|line| *line != "| About | Codes |").skip(2);
        let listed: Vec<Vec<_>> = rows
            .take_while(|row| !row.is_empty())
            .map(|row| row.split('`').skip(1).step_by(2).collect())
            .collect();
        assert_eq!(listed, declared());
    }
}
