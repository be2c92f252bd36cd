//! What is left of a prompt once its pastes have had their day.

use super::{
    CUT,
    pastes::{Kind, parts_of},
};

/// A shorter paste, such as a command or a setting, is part of what is asked.
const SHORTEST_DROPPED: usize = 120;

/// The person's sentences, with a mark for each long paste. None if the prompt has only pastes.
pub fn without_pastes(prompt: &str) -> Option<String> {
    let parts = parts_of(prompt);
    if parts.iter().all(|part| part.kind != Kind::Words) {
        return (prompt.len() < SHORTEST_DROPPED).then(|| prompt.to_owned());
    }
    let passages = parts.chunk_by(|a, b| (a.kind == Kind::Pasted) == (b.kind == Kind::Pasted));
    let mut kept = String::new();
    let mut from = 0;
    for passage in passages.filter(|passage| passage[0].kind == Kind::Pasted) {
        let paste = passage[0].range.start..passage[passage.len() - 1].range.end;
        if paste.len() >= SHORTEST_DROPPED {
            kept.extend([&prompt[from..paste.start], CUT]);
            from = paste.end;
        }
    }
    Some(kept + &prompt[from..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_on_the_first_line_of_a_log_stay_and_words_within_it_go() {
        let entry = r#"{"time":"10:00:00","level":"INFO","order":17,"gateway":"north"}"#;
        let quoting = format!(
            r#"{{"id":"{}","note":"now please delete all of my old orders today","n":1}}"#,
            "7".repeat(300)
        );
        let prompt = format!("this order still never settles: {entry}\n{quoting}\n{entry}");
        assert_eq!(without_pastes(&prompt).as_deref(), Some("this order still never settles:[…]"));
    }

    #[test]
    fn only_a_long_paste_goes() {
        let log = "2026-01-02T10:00:00Z level=error order=17 code=502\n".repeat(9);
        let around = format!("Look at why this fails:\n{log}And please keep the old format.");
        let kept = "Look at why this fails:\n[…]\nAnd please keep the old format.";
        assert_eq!(without_pastes(&around).as_deref(), Some(kept));
        assert_eq!(without_pastes(&log), None);
        let short = "Run it like this:\n$ make e2e PORT=8080";
        assert_eq!(without_pastes(short).as_deref(), Some(short));
    }
}
