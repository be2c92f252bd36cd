//! What the person wants, in the order in which they said it.

use malote_api::work::digest::UserRequest;
use malote_base::{quoting::inline, say};
use malote_records::work::digest::wording::{is_empty_prompt, is_ruling};

use super::{BriefWriter, lines::whole_line};
use crate::{
    brief::{
        excerpt::{Cut, dense, ends},
        item::{BriefItem, Share, Tier},
    },
    standing::featured::FeaturedLine,
};

/// A prompt of so many characters says what is wanted without the ones before it.
const FULL_INSTRUCTION: usize = 80;
const LONGEST_QUESTION: usize = 150;
/// How many of the latest answers go in before any older request.
const LATEST_ANSWERS: usize = 4;

/// Those of the work itself that say something, and the last whatever it says.
pub(super) fn told(featured: &FeaturedLine) -> Vec<&UserRequest> {
    let own = Vec::from_iter(featured.trail.requests.iter().filter(|it| !it.earlier));
    let is_told = |&(index, request): &(usize, &&UserRequest)| {
        index + 1 == own.len() || request.question.is_some() || !is_empty_prompt(&request.text)
    };
    own.iter().enumerate().filter(is_told).map(|(_, request)| *request).collect()
}

/// Of a request that is neither the first nor among the latest.
fn tier_and_rank(request: &UserRequest, age: usize, count: usize) -> (Tier, usize) {
    let text = request.text.trim();
    // The agent has answered a short question, and has done what a mere "yes" allowed.
    let is_spent = is_empty_prompt(text) || (text.ends_with('?') && text.len() < FULL_INSTRUCTION);
    match () {
        () if is_ruling(text) => (Tier::Binding, count + age),
        () if is_spent => (Tier::Story, age),
        () => (Tier::Binding, 2 * count + age),
    }
}

impl BriefWriter<'_> {
    fn request_line(&self, request: &UserRequest, number: usize, count: usize) -> String {
        let language = self.language;
        let mut line = match number {
            _ if count == 1 => language.pick("The person asked", "A pessoa pediu").to_owned(),
            1 => say!(language, "The person asked (1 of {count})", "A pessoa pediu (1 de {count})"),
            _ if number == count => say!(language, "Last ({number})", "Por fim ({number})"),
            _ => say!(language, "Then ({number})", "Depois ({number})"),
        };
        let quoted = |text: &String| inline(&ends(text, LONGEST_QUESTION));
        if let Some(question) = request.question.as_ref().map(quoted) {
            line += &say!(language, ", in answer to {question}", ", em resposta a {question}");
        }
        if let Some(choice) = request.choice.as_deref().map(inline) {
            line += &say!(language, ", picking {choice}", ", escolhendo {choice}");
        }
        if request.is_stopped {
            line += language.pick(", and then stopped the agent", ", e depois parou o agente");
        }
        line + ":"
    }

    pub(super) fn requests(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let all = told(featured);
        let count = all.len();
        let last_typed = all.iter().rposition(|it| !it.is_answer);
        let is_full = |it: &&UserRequest| it.text.chars().count() >= FULL_INSTRUCTION;
        let instruction = all.iter().rposition(|it| !it.is_answer && is_full(it));
        let last_said = all.iter().rposition(|it| !it.is_answer && !is_empty_prompt(&it.text));
        let answers = (0..count).rev().filter(|&index| all[index].is_answer);
        let answers = Vec::from_iter(answers.take(LATEST_ANSWERS));
        let item = |(index, request): (usize, &&UserRequest)| {
            let item = BriefItem::new(self.request_line(request, index + 1, count))
                .quoting(&dense(&request.text), whole_line(featured))
                .cutting(Cut::Logs)
                .major();
            let age = count - 1 - index;
            match answers.iter().position(|&answer| answer == index) {
                _ if Some(index) == last_typed => item.tier(Tier::Vital),
                _ if [last_said, instruction].contains(&Some(index)) => item.tier(Tier::Core),
                _ if index == 0 => item.tier(Tier::Core).rank(1),
                Some(newer) if newer < 1 => item.tier(Tier::Core).rank(2).share(Share::Short),
                Some(newer) => item.tier(Tier::Binding).rank(newer).share(Share::Short),
                None => {
                    let (tier, rank) = tier_and_rank(request, age, count);
                    item.tier(tier).rank(rank).share(Share::Short)
                }
            }
        };
        all.iter().enumerate().map(item).collect()
    }

    /// Of work that had ended before this began.
    pub(super) fn earlier_requests(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let earlier = featured.trail.requests.iter().filter(|it| it.earlier);
        let item = |request: &UserRequest| {
            match request.unfinished {
                true => self.item(
                    "Other work, before this one (left unfinished):",
                    "Outro trabalho, antes deste (ficou inacabado):",
                ),
                false => self.item("Other work, before this one:", "Outro trabalho, antes deste:"),
            }
            .quoting(&dense(&request.text), whole_line(featured))
            .cutting(Cut::Logs)
        };
        earlier.filter(|it| !is_empty_prompt(&it.text)).map(item).collect()
    }
}
