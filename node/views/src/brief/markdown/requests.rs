//! What the person wants, in the order in which they said it.

use malote_agents::prompts::{shrink, without_pastes};
use malote_api::work::digest::UserRequest;
use malote_base::{fit, quoting::inline, say};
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
const LONGEST_QUESTION: usize = 155;
/// Of the pastes in the last full instruction, if others have followed it; and in an older one.
const PASTE_KEPT: usize = 200;
const PASTE_SHOWN: usize = 60;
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

/// Of what the person wrote in a request that is neither the first nor among the latest.
fn tier_and_rank(text: &str, age: usize, count: usize) -> (Tier, usize) {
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
        let quoted = |text: &String| inline(&ends(text, LONGEST_QUESTION).replace("… …", "…"));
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

    /// For an older request that has nothing but a paste.
    fn pasted(&self, request: &UserRequest, number: usize) -> BriefItem {
        let first = fit::head(request.text.trim().lines().next().unwrap_or_default(), PASTE_SHOWN);
        let start = inline(&format!("{first}…"));
        BriefItem::new(say!(
            self.language,
            "Then ({number}) pasted {start}",
            "Depois ({number}) colou {start}"
        ))
    }

    pub(super) fn requests(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let all = told(featured);
        let count = all.len();
        let last_typed = all.iter().rposition(|it| !it.is_answer);
        let is_full = |it: &&UserRequest| it.text.chars().count() >= FULL_INSTRUCTION;
        let instruction = all.iter().rposition(|it| !it.is_answer && is_full(it));
        let written = Vec::from_iter(all.iter().map(|request| without_pastes(&request.text)));
        let says_something = |&index: &usize| {
            !all[index].is_answer && written[index].as_ref().is_some_and(|it| !is_empty_prompt(it))
        };
        let last_said = (0..count).rfind(says_something);
        let answers = (0..count).rev().filter(|&index| all[index].is_answer);
        let answers = Vec::from_iter(answers.take(LATEST_ANSWERS));
        let item = |(index, request): (usize, &&UserRequest)| {
            let quoting = |text: &str| {
                BriefItem::new(self.request_line(request, index + 1, count))
                    .quoting(&dense(text), whole_line(featured))
                    .cutting(Cut::Logs)
            };
            let whole = || quoting(&request.text).major();
            let age = count - 1 - index;
            match (answers.iter().position(|&answer| answer == index), &written[index]) {
                _ if Some(index) == last_typed => whole().tier(Tier::Vital),
                _ if Some(index) == last_said => whole().tier(Tier::Core),
                (_, own) if Some(index) == instruction => {
                    let room = own.as_ref().map_or(0, String::len) + PASTE_KEPT;
                    quoting(&shrink(&request.text, room)).major().tier(Tier::Core)
                }
                _ if index == 0 => whole().tier(Tier::Core).rank(1),
                (Some(0), _) => whole().share(Share::Short).tier(Tier::Core).rank(2),
                (Some(newer), _) => whole().share(Share::Short).tier(Tier::Binding).rank(newer),
                // The logs in an older request show a failure that has since been dealt with.
                (None, Some(text)) => {
                    let (tier, rank) = tier_and_rank(text.trim(), age, count);
                    quoting(text).major().share(Share::Short).tier(tier).rank(rank)
                }
                (None, None) => self.pasted(request, index + 1).tier(Tier::Story).rank(count + age),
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
                    "Other work, not this one (left unfinished):",
                    "Outro trabalho, não este (ficou inacabado):",
                ),
                false => self.item("Other work, not this one:", "Outro trabalho, não este:"),
            }
            .quoting(&dense(&request.text), whole_line(featured))
            .cutting(Cut::Logs)
        };
        earlier.filter(|it| !is_empty_prompt(&it.text)).map(item).collect()
    }
}
