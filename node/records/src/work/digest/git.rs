//! What a shell command did to the history: its commits, and the work that it took back.

use malote_base::fit;

const LONGEST_COMMAND: usize = 120;

/// Those that take work back have the command's own words.
#[derive(Debug, PartialEq)]
pub(super) enum GitAct {
    /// The subject is empty if the command does not show it.
    Commit {
        subject: String,
        amends: bool,
    },
    /// Of changes that were not committed.
    Discard(String),
    /// Of commits.
    Revert(String),
    Stash(String),
    Unstash,
}

/// The simple commands, each with all that follows its start. The body of a here-document is text.
fn simple_commands(command: &str) -> Vec<(&str, &str)> {
    let mut found = Vec::new();
    let mut start = 0;
    let mut quote = None;
    let mut is_escaped = false;
    for (at, letter) in command.char_indices().chain([(command.len(), '\n')]) {
        if at < start || std::mem::take(&mut is_escaped) {
            continue;
        }
        let part = &command[start..at];
        let is_end = at == command.len() || (letter == '\n' && part.contains("<<"));
        match (letter, quote) {
            ('\n' | ';' | '&' | '|', _) if quote.is_none() || is_end => {
                found.push((part.trim(), command[start..].trim_start()));
                quote = None;
                start = end_of_document(command, part, at).unwrap_or(at + 1);
            }
            ('\\', None | Some('"')) => is_escaped = true,
            ('"' | '\'', None) => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            _ => {}
        }
    }
    found
}

/// Where the command goes on, if `part`, which ends `at`, opens a here-document.
fn end_of_document(command: &str, part: &str, at: usize) -> Option<usize> {
    let named = part.split_once("<<")?.1.trim_start_matches(['-', ' ', '\'', '"']);
    let name = named.split(|it: char| !it.is_alphanumeric() && it != '_').next()?;
    if name.is_empty() {
        return None;
    }
    let end = command[at..].find(&format!("\n{name}"));
    let end = end.map_or(command.len(), |end| at + end + 1 + name.len());
    // As in `-m "$(cat <<EOF … EOF\n)"`.
    let rest = command[end..].trim_start().strip_prefix(")\"");
    Some(rest.map_or(end, |rest| command.len() - rest.len()))
}

/// The first line of the message in a `git commit`, of which `onwards` has all that follows too.
fn subject(part: &str, onwards: &str) -> String {
    if part.contains("<<") {
        return onwards.lines().nth(1).unwrap_or_default().trim().to_owned();
    }
    let is_flag = |word: &&str| {
        word.starts_with("--message")
            || (word.starts_with('-') && !word.starts_with("--") && word.ends_with('m'))
    };
    let Some(flag) = part.split_whitespace().find(is_flag) else { return String::new() };
    let flag = flag.split('=').next().unwrap_or_default();
    let message = part.split_once(&format!(" {flag}")).map_or("", |(_, rest)| rest);
    let message = message.trim_start_matches([' ', '=']);
    let end = message.chars().next().filter(|it| matches!(it, '"' | '\'')).unwrap_or(' ');
    let message = message.trim_start_matches(end).replace("\\\"", "”");
    message.split([end, '\n']).next().unwrap_or_default().replace('”', "\"")
}

fn act(part: &str, onwards: &str) -> Option<GitAct> {
    let mut words = part.split_whitespace().skip_while(|word| word.contains('='));
    words.next().filter(|&program| program == "git")?;
    let mut verb = words.next()?;
    while verb.starts_with('-') {
        verb = words.nth(usize::from(matches!(verb, "-C" | "-c")))?;
    }
    let arguments = Vec::from_iter(words.take_while(|word| !word.contains(['>', '<'])));
    let has = |word: &str| arguments.contains(&word);
    let told =
        || fit::clip(format!("$ git {verb} {}", arguments.join(" ")).trim(), LONGEST_COMMAND);
    let names_commit = arguments.iter().any(|it| !it.starts_with('-') && *it != "HEAD");
    Some(match (verb, arguments.first().copied()) {
        _ if has("--dry-run") || has("--abort") || has("--help") => return None,
        ("commit", _) => GitAct::Commit { subject: subject(part, onwards), amends: has("--amend") },
        ("revert", _) => GitAct::Revert(told()),
        ("reset", _) if has("--hard") && names_commit => GitAct::Revert(told()),
        ("reset", _) if has("--hard") => GitAct::Discard(told()),
        ("checkout", _) if has("--ours") || has("--theirs") => return None,
        ("checkout", _) if has("--") || has(".") => GitAct::Discard(told()),
        ("restore", _) if !has("--staged") || has("--worktree") => GitAct::Discard(told()),
        ("stash", Some("pop" | "apply")) => GitAct::Unstash,
        ("stash", Some("list" | "show" | "drop" | "clear")) => return None,
        ("stash", _) => GitAct::Stash(told()),
        _ => return None,
    })
}

pub(super) fn acts(command: &str) -> Vec<GitAct> {
    if !command.contains("git ") {
        return Vec::new();
    }
    simple_commands(command).into_iter().filter_map(|(part, onwards)| act(part, onwards)).collect()
}

#[cfg(test)]
mod tests {
    use super::{GitAct::*, *};

    #[test]
    fn commits_and_work_taken_back_are_found_in_a_command() {
        let commit = |subject: &str| Commit { subject: subject.to_owned(), amends: false };
        for (command, expected) in [
            ("git add -A && git commit -qm 'Round; once' && git push", vec![commit("Round; once")]),
            (r#"git -C x commit --message="Say \"no\"""#, vec![commit("Say \"no\"")]),
            (
                "git commit -m \"$(cat <<'EOF'\nIt's fixed\n\ngit stash\nEOF\n)\"",
                vec![commit("It's fixed")],
            ),
            ("git commit -F - <<EOF\nCut sho", vec![commit("Cut sho")]),
            ("git commit --amend", vec![Commit { subject: String::new(), amends: true }]),
            ("git checkout -- a.rs 2>/dev/null", vec![Discard("$ git checkout -- a.rs".into())]),
            ("git reset --hard HEAD~1", vec![Revert("$ git reset --hard HEAD~1".into())]),
            ("git stash; make; git stash pop", vec![Stash("$ git stash".into()), Unstash]),
            ("git checkout -b next && git restore --staged é.rs && git stash list", vec![]),
            ("echo 'x; git revert HEAD'; cat > a <<END\ngit commit\nEND", vec![]),
        ] {
            assert_eq!(acts(command), expected, "{command}");
        }
    }
}
