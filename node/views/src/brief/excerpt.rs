//! Cutting stored text to its room. Each cut is marked with an ellipsis.

use malote_agents::prompts;
use malote_base::quoting::{block, length};

/// How many times a text is cut anew, as its quoting marks take room too.
const MOST_TRIES: usize = 4;
/// The longest word that is dropped sooner than split.
const LONGEST_WORD: usize = 24;

/// What a text can best do without.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cut {
    End,
    /// An agent's words open with what it found, and close with what comes next.
    Middle,
    /// What was pasted into a prompt.
    Logs,
    /// The last items of a list with this separator, which are then counted.
    Items(&'static str),
}

fn start(text: &str, letters: usize) -> &str {
    let Some((end, _)) = text.char_indices().nth(letters) else { return text };
    let space = text[..end].rfind(char::is_whitespace).filter(|space| end - space < LONGEST_WORD);
    text[..space.unwrap_or(end)].trim_end()
}

/// From the start of a sentence, if one is near.
fn end(text: &str, letters: usize) -> &str {
    let Some((from, _)) = text.char_indices().nth_back(letters) else { return text };
    let rest = &text[from..];
    let sentence = [". ", "\n"].iter().filter_map(|mark| rest.find(mark)).min();
    let sentence = sentence.filter(|&at| at < rest.len() * 2 / 3).map(|at| at + 1);
    let word = rest.find(' ').filter(|&at| at < LONGEST_WORD);
    rest[sentence.or(word).unwrap_or(0)..].trim_start()
}

/// About `letters` of a text: its start and its end.
pub(super) fn ends(text: &str, letters: usize) -> String {
    if text.chars().nth(letters).is_none() {
        return text.to_owned();
    }
    let room = letters.saturating_sub(3);
    let start = start(text, room * 3 / 5);
    let end = end(&text[start.len()..], room.saturating_sub(start.chars().count()));
    format!("{start} … {end}")
}

fn first_items(text: &str, separator: &str, letters: usize) -> String {
    let fitting = text.char_indices().nth(letters.saturating_sub(8));
    let fitting = &text[..fitting.map_or(text.len(), |(at, _)| at)];
    match fitting.rfind(separator) {
        Some(end) => format!("{} … (+{})", &text[..end], text[end..].matches(separator).count()),
        None => format!("{fitting}…"),
    }
}

impl Cut {
    fn apply(self, text: &str, room: usize) -> String {
        match self {
            Self::End => format!("{}…", start(text, room)),
            Self::Middle => ends(text, room),
            Self::Logs => prompts::shrink(text, room),
            Self::Items(separator) => first_items(text, separator, room),
        }
    }

    /// A text in quoted lines that fit in `room`, and whether it was cut. One that is a little
    /// longer stays whole, as the cut would save next to nothing.
    pub(super) fn quote(self, text: &str, room: usize, slack: usize) -> (String, bool) {
        if let (whole, 0) = block(text, room + slack) {
            return (whole, false);
        }
        let mut aim = room.saturating_sub(5);
        for _ in 0..MOST_TRIES {
            let (quoted, _) = block(&self.apply(text, aim), usize::MAX);
            match length(&quoted) {
                used if used <= room => return (quoted, true),
                used => aim = aim * room / used * 19 / 20,
            }
        }
        (block(text, room).0 + "…", true)
    }
}

/// Without blank lines, each of which would take a quoting mark.
pub(super) fn dense(text: &str) -> String {
    let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    Vec::from_iter(lines).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cut_keeps_what_matters_and_is_marked() {
        let words =
            format!("The key was wrong. {}Next comes the refund.", "More on it. ".repeat(9));
        for (cut, text, expected) in [
            (
                Cut::End,
                words.as_str(),
                "The key was wrong. More on it. More on it. More on it. More on…",
            ),
            (Cut::Middle, &words, "The key was wrong. More on it. More … Next comes the refund."),
            (
                Cut::Items(", "),
                &["src/basket/total.rs"; 5].join(", "),
                "src/basket/total.rs, src/basket/total.rs … (+3)",
            ),
        ] {
            assert_eq!(cut.quote(text, 70, 0), (format!("  > {expected}"), true));
        }
    }

    #[test]
    fn any_text_keeps_to_any_room() {
        for text in ["😀 é\n".repeat(300), "語".repeat(900), "a, ".repeat(400)] {
            for cut in [Cut::End, Cut::Middle, Cut::Logs, Cut::Items(", ")] {
                for room in (0..400).step_by(7) {
                    let (quoted, is_cut) = cut.quote(&text, room, 0);
                    assert!(is_cut && length(&quoted) <= room + 6, "{room}: {quoted}");
                    assert!(quoted.lines().all(|line| line.starts_with("  > ")), "{quoted}");
                }
            }
        }
    }
}
