//! Credentials that a backup brings to a node which cannot know whether they were revoked since.

use malote_api::{Code, OpError, Result, backups::SwitchedOff};
use malote_store::{Draft, Timestamp, View};

use super::{accounts, dashboard, tokens};

/// Switches off every token, session and account, and drops the unused links, which last only
/// minutes.
pub(crate) fn switch_off(view: View<'_>, draft: &mut Draft, now: Timestamp) -> Result<SwitchedOff> {
    let mut all = SwitchedOff::default();
    // Also those that look expired, as this machine's clock may be wrong for now.
    for mut token in tokens::all(view)?.into_iter().filter(|it| it.info.revoked_at.is_none()) {
        token.info.switched_off_at = Some(now);
        token.put(draft);
        match token.is_local || token.info.account_id.is_some() {
            _ if !token.info.stands(now) => {}
            true => all.sessions += 1,
            false => all.tokens.push(token.info.name),
        }
    }
    for account in
        accounts::all(view)?.into_iter().filter(|it| it.is_active() || it.is_switched_off())
    {
        all.accounts.push(account.username.clone());
        accounts::switch_off(draft, account, now);
    }
    dashboard::drop_all_links(view, draft)?;
    all.tokens.sort();
    all.accounts.sort();
    Ok(all)
}

/// For a caller who has shown that it holds the credential.
pub(super) fn refusal(code: Code, what: &str, command: &str) -> OpError {
    OpError::new(
        code,
        format!("this {what} is switched off, since the node was restored from a backup"),
        format!("An owner of the node can switch it on with `malote {command}`."),
    )
}
