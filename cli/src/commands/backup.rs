use std::env;

use clap::Subcommand;
use indicatif::HumanBytes;
use malote_api::{
    Code, OpError,
    backups::{
        CreateBackup, DeleteBackup, DrillStatus, ListBackups, RestoreBackup, RestoredBackup,
        RunRecoveryDrill, SwitchedOff,
    },
    devices::{GetStatus, NodeStatus},
};
use serde_json::json;

use crate::{
    outcome::{Result, failed, shown},
    render::{self, BOLD, GOOD, WARN, ago, id, joined, line, optional, paint, word},
    session::Session,
};

pub const PASSPHRASE: &str = "MALOTE_BACKUP_PASSPHRASE";
pub const PAIR_AGAIN: &str = "Run `malote pair` on an owner's device, and give its ticket to \
    `malote pair` here. If no owner is left, run `malote recover`.";

#[derive(Subcommand)]
#[command(
    after_help = "A passphrase comes from --encrypt or --decrypt, MALOTE_BACKUP_PASSPHRASE or the \
        setting backup_passphrase_file.\nFor a schedule: malote config set backup_every 24h"
)]
pub enum BackupCommand {
    /// Back up the running node: every project, attached file and credential
    Create {
        /// A few words to know it by; it is then kept until you delete it
        #[arg(long)]
        label: Option<String>,
        /// Encrypt it, with the passphrase on standard input
        #[arg(long)]
        encrypt: bool,
    },
    /// List the backups, newest first
    List,
    /// Prove on a scratch copy that a backup can be restored
    Drill {
        /// Its id, or the path of its file [default: the newest]
        id: Option<String>,
        /// Read the passphrase from standard input
        #[arg(long)]
        decrypt: bool,
    },
    /// Take the node back to a backup, after a drill and a safety copy
    Restore {
        /// Its id, or the path of its file
        backup: String,
        /// Read the passphrase from standard input
        #[arg(long)]
        decrypt: bool,
    },
    /// Delete a backup from the folder
    Delete {
        /// As `malote backup list` shows it
        id: String,
    },
}

fn projects(count: usize) -> String {
    render::count(count as u64, "project", "projects")
}

fn rotated(deleted: &[String]) -> String {
    match joined(deleted) {
        none if none.is_empty() => none,
        ids => format!(
            "\nDeleted {ids}, as the oldest beyond backup_keep. One with a --label is never \
             deleted."
        ),
    }
}

/// Whether to ask for a passphrase, after a call that failed with this code.
fn may_ask(session: &Session, code: Option<Code>) -> bool {
    code == Some(Code::PassphraseRequired) && session.is_attended()
}

fn hinting(error: OpError) -> OpError {
    let hint = if error.code.is_about_passphrase() {
        format!("Give its passphrase with --decrypt, or in {PASSPHRASE}; nothing was changed.")
            .into()
    } else {
        error.hint
    };
    OpError { hint, ..error }
}

fn next_for_the_device(restored: &RestoredBackup, status: &NodeStatus) -> String {
    let name = line(&status.device.name);
    if status.backups.must_pair {
        let old = id(restored.backup_device_id);
        format!(
            "\nThis is a new device, {name}, as the backup has no key. {PAIR_AGAIN}\n\
             If the old device is gone, then run `malote revoke {old}`."
        )
    } else if restored.new_device {
        format!("\nThis is a new device, {name}, as the backup has no key.")
    } else if status.peers.is_empty() {
        String::new()
    } else {
        "\nPaired devices will send what they have that is newer.".into()
    }
}

/// `when` says when they may have been revoked.
pub fn switched_off(all: &SwitchedOff, when: &str) -> String {
    let sessions = if all.sessions > 0 { all.sessions.to_string() } else { String::new() };
    let kinds = [
        ("Tokens", joined(&all.tokens), "`malote token enable NAME` switches one on."),
        ("Sessions", sessions, "Sign in again, or use `malote token enable ID`."),
        (
            "Accounts",
            joined(&all.accounts),
            "`malote account enable NAME` switches one on, with the password and projects that it \
             had then.",
        ),
    ];
    let lines = kinds.into_iter().filter(|(_, which, _)| !which.is_empty());
    let lines: String =
        lines.map(|(kind, which, advice)| format!("\n  {kind}: {which}. {advice}")).collect();
    if lines.is_empty() {
        return lines;
    }
    let warning = format!("These are switched off, since they may have been revoked {when}:");
    format!("\n{}{lines}", paint(WARN, warning))
}

async fn create(session: &Session, input: CreateBackup) -> Result {
    let made = session.call_slow(&input).await?;
    let manifest = &made.manifest;
    let care = match manifest.encrypted {
        true => "It is encrypted, and lost with its passphrase.".into(),
        false if !manifest.holds_device_key => paint(
            WARN,
            "It is not encrypted and is outside the data folder, so this device's key is left out: \
             elsewhere it restores as a new device, which pairs again. --encrypt keeps the key.",
        ),
        false => paint(
            WARN,
            "It holds this device's key and is not encrypted: guard it as you do the data folder, \
             or use --encrypt.",
        ),
    };
    let text = format!(
        "Backed up {} as {} ({}).\n  {}\nKeep it with the .json beside it. {care}{}",
        projects(manifest.project_count),
        paint(BOLD, line(&manifest.backup_id)),
        HumanBytes(manifest.size_bytes),
        render::path(&manifest.path),
        rotated(&made.deleted)
    );
    shown(made.json, text)
}

async fn list(session: &Session) -> Result {
    let all = session.call(&ListBackups::default()).await?;
    let rows = all.iter().map(|it| {
        [
            line(&it.backup_id),
            ago(it.created_at),
            HumanBytes(it.size_bytes).to_string(),
            it.project_count.to_string(),
            render::yes_or_no(it.encrypted),
            render::yes_or_no(it.holds_device_key),
            if it.holds_erased { paint(WARN, "has erased text") } else { word(it.status) },
            optional(&it.label),
        ]
    });
    let text = render::table_or(
        ["ID", "MADE", "SIZE", "PROJECTS", "ENCRYPTED", "KEY", "STATE", "LABEL"],
        rows,
        "No backups. `malote backup create` makes one.",
    );
    shown(json!({ "items": all.json }), text)
}

async fn drill(session: &Session, mut input: RunRecoveryDrill) -> Result {
    let mut result = session.call_slow(&input).await;
    let code = match &result {
        Ok(drill) => drill.error_code.as_deref().map(Code::named),
        Err(error) => Some(error.code.clone()),
    };
    if may_ask(session, code) {
        input.passphrase = Some(session.secret("Passphrase")?);
        result = session.call_slow(&input).await;
    }
    let drill = result?;
    if drill.status != DrillStatus::Passed {
        let error = OpError::new(
            Code::named(&optional(&drill.error_code)),
            joined(&drill.errors),
            "Do not rely on this backup until it passes.",
        );
        return failed(drill.json, hinting(error));
    }
    let text = format!(
        "{} {}: {}; {}.",
        paint(GOOD, "Passed"),
        line(&drill.backup_id),
        projects(drill.verified_project_count),
        optional(&drill.details)
    );
    shown(drill.json, text)
}

async fn restore(session: &Session, mut input: RestoreBackup) -> Result {
    if !session.global.yes && !session.is_attended() {
        return Err(OpError::new(
            Code::ConfirmRequired,
            "a restore takes back all that was written since the backup",
            "Add --yes.",
        ));
    }
    session.confirm_loss(
        "Take this node back to that backup? Paired devices will send their newer entries again.",
    )?;
    let mut result = session.call_slow(&input).await;
    if may_ask(session, result.as_ref().err().map(|error| error.code.clone())) {
        input.passphrase = Some(session.secret("Passphrase")?);
        result = session.call_slow(&input).await;
    }
    let restored = result.map_err(hinting)?;
    // It is answered by the restored node.
    let status = session.call(&GetStatus {}).await?;
    let text = format!(
        "Restored {} from {}. What was here is now backup {}.{}{}",
        projects(restored.project_count),
        line(&restored.backup_id),
        line(&restored.safety_backup_id),
        next_for_the_device(&restored, &status),
        switched_off(&restored.switched_off, "after the backup")
    );
    shown(restored.json, text)
}

impl BackupCommand {
    pub async fn run(self, session: &Session) -> Result {
        let mut passphrase = match self {
            Self::Drill { decrypt: true, .. } | Self::Restore { decrypt: true, .. } => {
                Some(session.secret("Passphrase")?)
            }
            _ => env::var(PASSPHRASE).ok().filter(|text| !text.is_empty()),
        };
        match self {
            Self::Create { label, encrypt } => {
                if encrypt && passphrase.is_none() {
                    passphrase = Some(session.new_secret("Passphrase")?);
                }
                create(session, CreateBackup { label, passphrase }).await
            }
            Self::List => list(session).await,
            Self::Delete { id } => {
                session.confirm_loss("Delete that backup?")?;
                let deleted = session.call(&DeleteBackup { backup_id: id }).await?;
                let text = format!("Deleted backup {}.", line(&deleted.backup_id));
                shown(deleted.json, text)
            }
            Self::Drill { id, .. } => {
                drill(session, RunRecoveryDrill { backup_id: id, passphrase }).await
            }
            Self::Restore { backup, .. } => {
                restore(session, RestoreBackup { backup_id: backup, confirm: true, passphrase })
                    .await
            }
        }
    }
}
