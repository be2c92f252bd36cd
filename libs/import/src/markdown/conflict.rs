//! git's conflict markers, which do get committed.

use super::Line;
use crate::Reading;

pub(crate) const MARKER: &str = "a git conflict marker; both sides were read";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Both,
    Ours,
    Base,
    Theirs,
}

fn starts(line: &str, marker: &str) -> bool {
    line.strip_prefix(marker).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

pub(crate) fn is_marker(line: &str) -> bool {
    ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|marker| starts(line, marker))
}

/// Both sides stay, and each line knows its own.
pub(super) fn without_markers<'a>(
    mut lines: Vec<Line<'a>>,
    file: &str,
    reading: &mut Reading,
) -> Vec<Line<'a>> {
    let mut side = Side::Both;
    lines.retain_mut(|line| {
        line.side = side;
        side = match side {
            // In code it may be an example.
            Side::Both if line.is_code && starts(line.text, "<<<<<<<") => {
                let reason = "a git conflict marker in a code block, kept as written";
                reading.skip(file, Some(line.number), reason);
                return true;
            }
            Side::Both if line.is_code => return true,
            _ if starts(line.text, "<<<<<<<") => Side::Ours,
            Side::Ours if starts(line.text, "|||||||") => Side::Base,
            // Elsewhere it underlines a heading.
            Side::Ours | Side::Base if line.text == "=======" => Side::Theirs,
            _ if starts(line.text, ">>>>>>>") => Side::Both,
            _ => return true,
        };
        reading.skip(file, Some(line.number), MARKER);
        false
    });
    lines
}
