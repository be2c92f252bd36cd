//! Where two texts differ, in a terminal. The marks are those of `git diff --word-diff`, so they
//! show without colour too.

use malote_base::comparison::{Stretch, compare, spelled_out};

use crate::render::{BAD, DIM, GOOD, paint};

/// On one line, where a changed line break still shows.
fn flat(text: &str) -> String {
    spelled_out(text).replace('\n', "\\n").replace('\t', "\\t")
}

fn marked(stretches: &[Stretch<'_>], mark: fn(String) -> String) -> String {
    let show = |stretch: &Stretch<'_>| match *stretch {
        Stretch::Same(text) => flat(text),
        Stretch::Far(text) => {
            paint(DIM, format_args!("[… {} unchanged characters …]", text.chars().count()))
        }
        Stretch::Changed("") => String::new(),
        Stretch::Changed(text) => mark(flat(text)),
    };
    stretches.iter().map(show).collect()
}

/// The old text and the new, each on one line, with the words marked that the other lacks.
pub fn sides(old: &str, new: &str) -> [String; 2] {
    let [before, after] = compare(old, new);
    [
        marked(&before, |words| paint(BAD, format_args!("[-{words}-]"))),
        marked(&after, |words| paint(GOOD, format_args!("{{+{words}+}}"))),
    ]
}
