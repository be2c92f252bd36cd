//! Telling what a person wrote in a prompt from what a client added, or the person pasted.

use malote_base::fit;

/// A prompt without the machine text in it; none if nothing else is there.
pub fn own_words(prompt: &str) -> Option<String> {
    let words = prompt.trim();
    (!words.is_empty() && !words.starts_with("<task-notification>")).then(|| words.to_owned())
}

/// At most about `bytes` of a masked prompt. Pasted logs shrink first, and each cut is marked.
pub fn shrink(prompt: &str, bytes: usize) -> String {
    fit::clip(prompt, bytes)
}
