//! AIOSON's spellings of its commands.

use std::ffi::OsString;

const GROUPS: [&str; 8] =
    ["workflow", "gate", "review", "git", "commit", "live", "handover", "infra"];
/// After these, `--agent` names a role, and not the caller.
const WITH_ROLES: [&str; 7] = [
    "workflow next",
    "review prepare",
    "review check",
    "live start",
    "live status",
    "live handoff",
    "live close",
];

/// With `workflow:next` as two words, and such an `--agent` as `--role`.
pub fn respelled(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut words: Vec<_> = arguments.collect();
    let takes_value = |word: &OsString| word == "--project" || word == "--agent";
    let is_command =
        |at: &usize| !words[*at].to_string_lossy().starts_with('-') && !takes_value(&words[at - 1]);
    let Some(at) = (1..words.len()).find(is_command) else { return words };
    let command = words[at].to_string_lossy().into_owned();
    if let Some((group, action)) =
        command.split_once(':').filter(|(group, _)| GROUPS.contains(group))
    {
        words.splice(at..=at, [group.into(), action.into()]);
    }
    let named =
        words[at..].iter().take(2).map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    for word in words[at..]
        .iter_mut()
        .take_while(|word| *word != "--")
        .filter(|_| WITH_ROLES.contains(&named.as_str()))
    {
        if let Some(rest) = word
            .to_str()
            .and_then(|word| word.strip_prefix("--agent"))
            .filter(|rest| rest.is_empty() || rest.starts_with('='))
        {
            *word = format!("--role{rest}").into();
        }
    }
    words
}
