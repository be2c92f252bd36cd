//! Telling a request that only says to go on from one that asks for work of its own.

/// Words that may come before the verb.
const OPENINGS: &str = "please pls ok okay yes so now just and then hi hey can could would you \
    let s lets por favor pode agora então entao sim vamos";
/// Each ends the request, or is followed by anything.
const VERBS: &str = "continue, carry on, go on, go ahead, keep going, keep working, proceed, \
    resume, pick up, pick it up, pick this up, take over, take it from, try again, finish it, \
    finish this, finish that, finish up, finish off, finish what, finish the work, finish the job, \
    finish the task, continua, continuar, prossiga, prosseguir, siga, seguir, retome, retomar, \
    termine isso, termine o trabalho";
/// Wherever they stand.
const SIGNS: &str = "left off, was cut off, got cut off, get resume brief, malote resume, \
    de onde parou, de onde paramos";
/// Of a longer request only the opening is looked at.
const MOST_WORDS: usize = 60;

pub fn says_to_go_on(request: &str) -> bool {
    let words = request.split(|letter: char| !letter.is_alphanumeric());
    let words = words.filter(|word| !word.is_empty()).take(MOST_WORDS).map(str::to_lowercase);
    let is_opening = |word: &String| OPENINGS.split(' ').any(|opening| opening == word);
    let said: String = words.skip_while(is_opening).map(|word| format!(" {word}")).collect();
    let said = said + " ";
    VERBS.split(", ").any(|verb| said.starts_with(&format!(" {verb} ")))
        || SIGNS.split(", ").any(|sign| said.contains(&format!(" {sign} ")))
}

#[cfg(test)]
mod tests {
    use super::says_to_go_on;

    #[test]
    fn a_request_to_go_on_is_told_from_new_work() {
        for request in [
            "continue",
            "Continue.",
            "OK, please carry on with the refunds",
            "Let's keep going",
            "Finish it",
            "Claude hit its limit; start where it left off",
            "Pode continuar",
        ] {
            assert!(says_to_go_on(request), "{request}");
        }
        for request in [
            "",
            "Add a continue button",
            "Fix the resume upload",
            "Finish the README",
            "Continued fractions are slow here",
            "What is in this folder?",
        ] {
            assert!(!says_to_go_on(request), "{request}");
        }
    }
}
