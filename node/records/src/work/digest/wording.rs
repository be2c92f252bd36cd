//! What kind of thing a sentence says, to judge by its words in English or Portuguese. Text in any
//! other language matches nothing, and is then kept as it is.

/// What an agent says before it does something, which is stale once it has.
const INTENTS: &str = "let me|let s|i ll|i will|i m going to|i am going to|i m now|now let|now i|\
    next i|first i|first let|now for|now the|now add|now update|vou|agora vou|deixa eu|deixe me";
const OFFERS: &str = "if you want|if you d like|if you like|want me to|say the word|let me know|\
    shall i|should i|would you like|se quiser|quer que eu";
/// How things stood at that moment.
const PASSING: &str = "not committed|uncommitted|not pushed|unpushed|still running|is running|\
    are running|still waiting|just waiting|now waiting|waiting on|running in the background|\
    still failing|still fails|sem commit|ainda rodando|aguardando";
const GIVING_UP: &str = "reverted|reverting|me revert|ll revert|revert my|revert it|rolled back|\
    rolling back|backed out|backing out|didn t work|did not work|didn t help|did not help|\
    won t work|different approach|dead end|abandoned|abandoning|ruled out|reverti|revertendo|\
    não funcionou|não ajudou|outra abordagem|desisti";
const SUPPOSING: &str = "if|would|could|unless|caso";
/// All that a prompt holds when it only tells the agent to go on.
const FILLERS: &str = "again ahead and carry continue continuar continua cool do fine for go going \
    good great it keep lgtm looks nice off ok okay on please pls proceed resume retry sorry sure \
    thank thanks that try where yeah yep yes you left beleza obrigado pode por favor prossiga \
    segue siga sim";
/// With these a person corrects the agent, or lays down a rule.
const RULES: &str = "don t|dont|do not|never|always|only|must|should not|shouldn t|instead|\
    make sure|no wait|actually|stop|avoid|without|from now on|i want|requirement|ignore|\
    disregard|não|nunca|sempre|apenas|somente|em vez|evite";
const LONGEST_SENTENCE: usize = 400;

/// In lower case, with one space before and after each.
pub(super) fn words_of(text: &str) -> String {
    let mut words = String::from(" ");
    for word in text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()) {
        words.push_str(word);
        words.push(' ');
    }
    words.to_lowercase()
}

/// Whether `words_of` a text has one of some phrases, which `|` divides.
pub(super) fn has_phrase(words: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| {
        words.match_indices(phrase).any(|(at, _)| {
            words[..at].ends_with(' ') && words[at + phrase.len()..].starts_with(' ')
        })
    })
}

fn sentences_of_line(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line.trim();
    std::iter::from_fn(move || {
        // The "1." of a list ends nothing.
        let is_end = |&(at, _): &(usize, &str)| at > 3 && rest[..at].ends_with(['.', '!', '?']);
        let end = rest.match_indices(' ').find(is_end).map_or(rest.len(), |(at, _)| at);
        let sentence = &rest[..end];
        rest = rest[end..].trim_start();
        (!sentence.is_empty()).then_some(sentence)
    })
}

/// Each line, and whether it is prose and not a block of code.
fn lines(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut is_code = false;
    text.lines().map(move |line| {
        let is_fence = line.trim_start().starts_with("```");
        is_code ^= is_fence;
        (line, !is_code && !is_fence)
    })
}

/// Those of its prose.
pub(super) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    lines(text).filter(|&(_, is_prose)| is_prose).flat_map(|(line, _)| sentences_of_line(line))
}

pub(super) fn is_offer(sentence: &str) -> bool {
    has_phrase(&words_of(sentence), OFFERS)
}

fn is_lasting(sentence: &str) -> bool {
    let words = words_of(sentence);
    let is_under_way = |(at, start): (usize, &str)| {
        words[at + start.len()..].split(' ').next().is_some_and(|verb| verb.ends_with("ing"))
    };
    !sentence.ends_with('?')
        && !words.match_indices(" i m ").any(is_under_way)
        && [INTENTS, OFFERS, PASSING].iter().all(|it| !has_phrase(&words, it))
}

/// An agent's older words, without what it was about to do, asked or was waiting for. Each gap is
/// marked. Empty if nothing else is there.
pub fn lasting(text: &str) -> String {
    let mut kept = String::new();
    let mut has_any = false;
    for (line, is_prose) in lines(text).filter(|(line, _)| !line.trim().is_empty()) {
        if !is_prose || sentences_of_line(line).all(is_lasting) {
            has_any = true;
            kept.extend([line, "\n"]);
            continue;
        }
        let mut parts = Vec::from_iter(
            sentences_of_line(line)
                .map(|sentence| if is_lasting(sentence) { sentence } else { "…" }),
        );
        parts.dedup();
        has_any |= parts != ["…"];
        kept.extend([parts.join(" ").as_str(), "\n"]);
    }
    if has_any { kept.trim_end().to_owned() } else { String::new() }
}

/// The sentences in which an agent says that it gave something up.
pub(super) fn given_up(text: &str) -> impl Iterator<Item = &str> {
    // Most texts have none, and are passed over in one look.
    let may_have = has_phrase(&words_of(text), GIVING_UP);
    sentences(if may_have { text } else { "" }).filter(|sentence| {
        let words = words_of(sentence);
        sentence.len() <= LONGEST_SENTENCE
            && !sentence.ends_with('?')
            && has_phrase(&words, GIVING_UP)
            && !has_phrase(&words, SUPPOSING)
    })
}

/// Whether a prompt only tells the agent to go on.
pub fn is_empty_prompt(prompt: &str) -> bool {
    words_of(prompt).split_whitespace().all(|word| FILLERS.split(' ').any(|it| it == word))
}

/// Whether a prompt corrects the agent, or lays down a rule.
pub fn is_ruling(prompt: &str) -> bool {
    let words = words_of(prompt);
    words.starts_with(" no ") || has_phrase(&words, RULES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn older_words_keep_what_was_found_and_lose_what_was_about_to_happen() {
        for (text, kept) in [
            ("The key is missing. Let me add it:", "The key is missing. …"),
            ("I’ll run the tests now.", ""),
            ("It lacks an import. I’m adding that.", "It lacks an import. …"),
            ("The suite is re-running in the background. Now just waiting on it.", ""),
            ("Achei a causa. Vou corrigir.", "Achei a causa. …"),
            ("Done.\n\nIt is not committed. Want me to commit?", "Done.\n…"),
            ("Use:\n```\nlet me = 1;\n```", "Use:\n```\nlet me = 1;\n```"),
            ("原因がわかりました。", "原因がわかりました。"),
        ] {
            assert_eq!(lasting(text), kept);
        }
    }

    #[test]
    fn what_was_given_up_is_told_from_what_might_be() {
        let text = "It builds. A longer timeout didn't help. If it is reverted, the test fails.";
        assert_eq!(Vec::from_iter(given_up(text)), ["A longer timeout didn't help."]);
    }

    #[test]
    fn prompts_are_told_apart() {
        for prompt in ["Continue", "ok, go on", "Looks good, continue!", "pode continuar"] {
            assert!(is_empty_prompt(prompt), "{prompt}");
        }
        for prompt in ["no", "2", "continue with the export", "続けて"] {
            assert!(!is_empty_prompt(prompt), "{prompt}");
        }
        assert!(is_ruling("Don't touch the schema") && is_ruling("No, in cents"));
        assert!(!is_ruling("What is the state of the export?"));
    }
}
