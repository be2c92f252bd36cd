use std::env;

use clap::Subcommand;
use indicatif::HumanBytes;
use malote_api::{Code, OpError};
use serde_json::{Value, json};

use crate::{
    outcome::{Result, failed, shown},
    render::{self, BOLD, GOOD, WARN, items, line, paint},
    session::Session,
};

pub const PASSPHRASE: &str = "MALOTE_BACKUP_PASSPHRASE";
pub const PAIR_AGAIN: &str = "Run `malote pair` on an owner's device, and give its ticket to `malote pair` here. If no owner is left, run `malote recover`.";

#[derive(Subcommand)]
#[command(
    after_help = "A passphrase comes from --encrypt or --decrypt, MALOTE_BACKUP_PASSPHRASE or the setting backup_passphrase_file.\nFor a schedule: malote config set backup_every 24h"
)]
pub enum Backup {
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

fn size(manifest: &Value) -> String {
    HumanBytes(manifest["sizeBytes"].as_u64().unwrap_or(0)).to_string()
}

fn projects(count: &Value) -> String {
    render::count(count.as_u64().unwrap_or(0), "project", "projects")
}

fn rotated(deleted: &Value) -> String {
    match render::joined(deleted) {
        none if none.is_empty() => none,
        ids => format!(
            "\nDeleted {ids}, as the oldest beyond backup_keep. One with a --label is never deleted."
        ),
    }
}

/// On a terminal, asks for a passphrase once one turns out to be needed.
async fn opening(session: &Session, operation: &str, mut arguments: Value) -> Result<Value> {
    let result = session.call_slow(operation, arguments.clone()).await;
    let code = result
        .as_ref()
        .map_or_else(|error| error.code.to_string(), |drill| line(&drill["errorCode"]));
    if code != "passphrase_required" || !session.is_attended() {
        return result;
    }
    arguments["passphrase"] = session.secret("Passphrase")?.into();
    session.call_slow(operation, arguments).await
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

fn next_for_the_device(restored: &Value, status: &Value) -> String {
    let name = line(&status["device"]["name"]);
    if status["backups"]["mustPair"] == true {
        let old = render::id(&restored["backupDeviceId"]);
        format!(
            "\nThis is a new device, {name}, as the backup has no key. {PAIR_AGAIN}\nIf the old device is gone, then run `malote revoke {old}`."
        )
    } else if restored["newDevice"] == true {
        format!("\nThis is a new device, {name}, as the backup has no key.")
    } else if items(&status["peers"]).is_empty() {
        String::new()
    } else {
        "\nPaired devices will send what they have that is newer.".into()
    }
}

/// `when` says when they may have been revoked.
pub fn switched_off(all: &Value, when: &str) -> String {
    let sessions = all["sessions"].as_u64().filter(|&count| count > 0);
    let kinds = [
        ("Tokens", render::joined(&all["tokens"]), "`malote token enable NAME` switches one on."),
        (
            "Sessions",
            sessions.map(|count| count.to_string()).unwrap_or_default(),
            "Sign in again, or use `malote token enable ID`.",
        ),
        (
            "Accounts",
            render::joined(&all["accounts"]),
            "`malote account enable NAME` switches one on, with the password and projects that it had then.",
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

impl Backup {
    pub async fn run(self, session: &Session) -> Result {
        let passphrase = match self {
            Self::Drill { decrypt: true, .. } | Self::Restore { decrypt: true, .. } => {
                Some(session.secret("Passphrase")?)
            }
            _ => env::var(PASSPHRASE).ok().filter(|text| !text.is_empty()),
        };
        match self {
            Self::Create { label, encrypt } => {
                let passphrase = if encrypt && passphrase.is_none() {
                    Some(session.new_secret("Passphrase")?)
                } else {
                    passphrase
                };
                let made = session
                    .call_slow("create_backup", json!({ "label": label, "passphrase": passphrase }))
                    .await?;
                let care = match made["encrypted"] == true {
                    true => "It is encrypted, and lost with its passphrase.".into(),
                    false if made["holdsDeviceKey"] == false => paint(
                        WARN,
                        "It is not encrypted and is outside the data folder, so this device's key is left out: elsewhere it restores as a new device, which pairs again. --encrypt keeps the key.",
                    ),
                    false => paint(
                        WARN,
                        "It holds this device's key and is not encrypted: guard it as you do the data folder, or use --encrypt.",
                    ),
                };
                let text = format!(
                    "Backed up {} as {} ({}).\n  {}\nKeep it with the .json beside it. {care}{}",
                    projects(&made["projectCount"]),
                    paint(BOLD, line(&made["backupId"])),
                    size(&made),
                    line(&made["path"]),
                    rotated(&made["deleted"])
                );
                shown(made, text)
            }
            Self::List => {
                let all = session.call("list_backups", json!({})).await?;
                let rows = items(&all).iter().map(|it| {
                    let said =
                        |field: &str| if it[field] == true { "yes" } else { "no" }.to_owned();
                    let state = match it["holdsErased"] == true {
                        true => paint(WARN, "has erased text"),
                        false => line(&it["status"]),
                    };
                    [
                        line(&it["backupId"]),
                        render::ago(&it["createdAt"]),
                        size(it),
                        line(&it["projectCount"]),
                        said("encrypted"),
                        said("holdsDeviceKey"),
                        state,
                        line(&it["label"]),
                    ]
                });
                let text = render::table_or(
                    ["ID", "MADE", "SIZE", "PROJECTS", "ENCRYPTED", "KEY", "STATE", "LABEL"],
                    rows,
                    "No backups. `malote backup create` makes one.",
                );
                shown(json!({ "items": all }), text)
            }
            Self::Delete { id } => {
                session.confirm_loss("Delete that backup?")?;
                let deleted = session.call("delete_backup", json!({ "backupId": id })).await?;
                let text = format!("Deleted backup {}.", line(&deleted["backupId"]));
                shown(deleted, text)
            }
            Self::Drill { id, .. } => {
                let drill = opening(
                    session,
                    "run_recovery_drill",
                    json!({ "backupId": id, "passphrase": passphrase }),
                )
                .await?;
                if drill["status"] != "passed" {
                    let error = OpError::new(
                        Code::named(&line(&drill["errorCode"])),
                        render::joined(&drill["errors"]),
                        "Do not rely on this backup until it passes.",
                    );
                    return failed(drill, hinting(error));
                }
                let text = format!(
                    "{} {}: {}; {}.",
                    paint(GOOD, "Passed"),
                    line(&drill["backupId"]),
                    projects(&drill["verifiedProjectCount"]),
                    line(&drill["details"])
                );
                shown(drill, text)
            }
            Self::Restore { backup, .. } => {
                if !session.global.yes && !session.is_attended() {
                    return Err(OpError::new(
                        Code::ConfirmRequired,
                        "a restore takes back all that was written since the backup",
                        "Add --yes.",
                    ));
                }
                session.confirm_loss("Take this node back to that backup? Paired devices will send their newer entries again.")?;
                let arguments =
                    json!({ "backupId": backup, "confirm": true, "passphrase": passphrase });
                let restored =
                    opening(session, "restore_backup", arguments).await.map_err(hinting)?;
                // It is answered by the restored node.
                let status = session.call("get_status", json!({})).await?;
                let text = format!(
                    "Restored {} from {}. What was here is now backup {}.{}{}",
                    projects(&restored["projectCount"]),
                    line(&restored["backupId"]),
                    line(&restored["safetyBackupId"]),
                    next_for_the_device(&restored, &status),
                    switched_off(&restored["switchedOff"], "after the backup")
                );
                shown(restored, text)
            }
        }
    }
}
