//! Which of the agent's words a short reply answers, so that "yes" or "2" means something.

use malote_base::fit;

use super::wording::{has_phrase, is_offer, sentences, words_of};

/// A longer reply says by itself what it wants, unless it opens like an answer.
const SHORT_REPLY: usize = 40;
const LONGEST_REPLY: usize = 200;
/// A shorter question, such as "Approve?", needs its subject.
const SHORT_QUESTION: usize = 45;
const LONGEST_SUBJECT: usize = 100;
const LONGEST_CHOICE: usize = 150;
/// How many sentences may follow a question or an offer.
const MOST_AFTER: usize = 3;
const VERDICTS: &str = "yes|yeah|yep|yup|y|no|nope|n|sure|ok|okay|approve|approved|agreed|correct|\
    both|neither|go ahead|go for it|do it|do that|sounds good|looks good|lgtm|sim|não|nao|pode|\
    isso|claro|aprovado|ambos";
/// With these a reply points at something, even if nothing was asked.
const POINTERS: &str = "yes|yeah|yep|sim|do it|do that|do this|go for it|go ahead|faça isso";
const ASKING: &str = "can|could|what|why|how|is|are|did|does|should|where|when|qual|como|por que";

#[derive(Debug, Default, PartialEq)]
pub(super) struct Answered {
    pub question: Option<String>,
    pub choice: Option<String>,
}

fn opens_with(reply: &str, phrases: &str) -> bool {
    let words = words_of(reply);
    phrases.split('|').any(|it| words[1..].strip_prefix(it).is_some_and(|it| it.starts_with(' ')))
}

/// The letters or the numbers that a reply picks.
fn labels(reply: &str) -> impl Iterator<Item = char> {
    reply.split_whitespace().enumerate().filter_map(move |(index, word)| {
        let mut letters = word.trim_matches(|it: char| !it.is_alphanumeric()).chars();
        let only = letters.next().filter(|_| letters.next().is_none())?;
        // "a" is also a word, and a number may count something.
        let stands_out = word.len() > 1 || word == reply.trim();
        let is_pick = match only {
            'a' => index == 0 && stands_out,
            'b'..='h' => index == 0,
            'A'..='H' | '1'..='9' => reply.len() <= SHORT_REPLY || (index == 0 && stands_out),
            _ => false,
        };
        is_pick.then_some(only.to_ascii_lowercase())
    })
}

pub(super) fn may_answer(reply: &str) -> bool {
    let reply = reply.trim();
    let is_request = reply.ends_with('?') || reply.starts_with('/') || opens_with(reply, ASKING);
    reply.len() <= LONGEST_REPLY
        && ((reply.len() <= SHORT_REPLY && !is_request)
            || opens_with(reply, VERDICTS)
            || (labels(reply).next().is_some() && !is_request))
}

/// Without the marks of Markdown.
fn plain(text: &str) -> String {
    text.replace("**", "").trim_start_matches(['#', '-', '*', '>', ' ']).trim().to_owned()
}

/// The last line that begins with this label, as "B) …", "2. …" and "Option B: …" do.
fn option(words: &str, label: char) -> Option<String> {
    words.lines().rev().map(plain).find(|line| {
        let lower = line.to_lowercase();
        let named = ["option ", "approach ", "opção "].iter().find_map(|it| lower.strip_prefix(it));
        let rest = named.unwrap_or(&lower).trim_start_matches('(').strip_prefix(label);
        rest.is_some_and(|rest| {
            [")", ". ", ":", " —", " -", " ("].iter().any(|mark| rest.starts_with(mark))
        })
    })
}

/// What the agent's `words` asked or offered, if `reply` answers that.
pub(super) fn answered(words: &str, reply: &str) -> Answered {
    if !may_answer(reply) {
        return Answered::default();
    }
    let all = Vec::from_iter(sentences(words));
    let picked = Vec::from_iter(labels(reply).filter_map(|label| option(words, label)));
    let each = picked.iter().map(|option| fit::clip(option, LONGEST_CHOICE / picked.len()));
    let choice = Some(Vec::from_iter(each).join("; ")).filter(|choice| !choice.is_empty());
    // The options come after their question.
    let first = if choice.is_some() { 0 } else { all.len().saturating_sub(MOST_AFTER + 1) };
    let is_question = |sentence: &&str| plain(sentence).ends_with('?');
    let asked = all[first..].iter().rposition(is_question);
    let asked = asked.or_else(|| all[first..].iter().rposition(|it| is_offer(it)));
    let points = has_phrase(&words_of(reply), POINTERS);
    let last = all.len().checked_sub(1).filter(|_| points);
    let Some(index) = asked.map(|index| first + index).or(last) else {
        return Answered { question: None, choice };
    };
    let mut question = plain(all[index]);
    if question.len() < SHORT_QUESTION && choice.is_none() {
        let before = &all[..index];
        let subject = match has_phrase(&words_of(&question), "it|that|them|those|isso") {
            true => before.last(),
            false => before.iter().rfind(|it| it.starts_with('#')).or(before.first()),
        };
        if let Some(subject) = subject {
            question = format!("{} … {question}", fit::head(&plain(subject), LONGEST_SUBJECT));
        }
    }
    Answered { question: Some(question), choice }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_reply_gets_the_question_and_the_option_that_it_answers() {
        let drop = "Shall I also drop the old column, now that nothing reads it?";
        let asks = format!("The table is migrated. {drop}");
        let offer = "If you want, I can move the retry loop into the client.";
        let options = "Where should totals be kept?\n\n**A) In Redis**, fast\n**B) In the row**";
        let numbered = "Two ways:\n1. Round each item\n2. Round the total";
        let proposal = "## Split the basket\nIt is large. It is slow.\n\nApprove or reject?";
        for (words, reply, question, choice) in [
            (asks.as_str(), "yes", Some(drop), None),
            (&asks, "No, we still need it for the export that finance runs", Some(drop), None),
            (&asks, "can you commit?", None, None),
            (&asks, "Now write the release note, and mention the new index in it", None, None),
            (offer, "sim", Some(offer), None),
            (options, "b", Some("Where should totals be kept?"), Some("B) In the row")),
            (numbered, "let's do 2", None, Some("2. Round the total")),
            (numbered, "1 and 2", None, Some("1. Round each item; 2. Round the total")),
            (proposal, "Approve", Some("Split the basket … Approve or reject?"), None),
            ("It belongs in the guide.", "ok do that", Some("It belongs in the guide."), None),
            ("All tests pass.", "continue", None, None),
            ("", "yes", None, None),
        ] {
            let found = answered(words, reply);
            assert_eq!(found.question.as_deref(), question, "{reply}");
            assert_eq!(found.choice.as_deref(), choice, "{reply}");
        }
    }
}
