//! Fitting a brief's items into its budget, and counting what does not fit.
//!
//! Items go in by tier, the work in hand first. Within a tier sections take turns, each adding its
//! next item, so that a long one cannot crowd out the rest. Long texts go in cut short, and grow as
//! room allows.

use malote_api::served::{Carried, Piece};
use malote_base::{
    Language, fit,
    quoting::{block, length},
    say,
};

/// The room of a minor item's text, before any is left over.
const MINOR_ROOM: usize = 240;
/// The turns that sections get before the major texts grow.
const FIRST_TURNS: usize = 4;
/// The hundredths of the budget that the work in hand leaves for what surrounds it.
const LEFT_FOR_NEAR: usize = 8;
/// The hundredths that `Tier::Near` may take before the story is told.
const TAKEN_BY_NEAR: usize = 5;
/// What `Tier::Missing` may take before anything else goes in, however small the budget.
const LEAST_FOR_MISSING: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    /// The files that the work in hand has left elsewhere.
    Missing,
    /// The next step.
    Vital,
    /// What the work in hand cannot go on without.
    Core,
    /// What binds that work: the objective, constraints, decisions and known errors.
    Binding,
    /// The first of what surrounds that work.
    Near,
    /// How that work got here, in its agents' own words.
    Story,
    Rest,
}

impl Tier {
    /// A tier's turns also take what those above it left, but `Near` has had its share by the
    /// story.
    fn admits(self, other: Self) -> bool {
        other <= self && (self, other) != (Self::Story, Self::Near)
    }

    pub fn only_if(self, holds: bool) -> Self {
        if holds { self } else { Self::Rest }
    }

    /// For the first `count` items of a list.
    pub fn for_first(
        self,
        count: usize,
        items: impl IntoIterator<Item = BriefItem>,
    ) -> Vec<BriefItem> {
        let raise = |(index, item): (usize, BriefItem)| item.tier(self.only_if(index < count));
        items.into_iter().enumerate().map(raise).collect()
    }
}

/// A section's items go in from its start, so those that matter most must be there.
pub(super) fn by_tier(items: impl IntoIterator<Item = BriefItem>) -> Vec<BriefItem> {
    let mut items = Vec::from_iter(items);
    items.sort_by_key(|item| item.tier);
    items
}

pub(super) struct BriefItem {
    /// What it is and where it came from.
    line: String,
    /// Stored text, and the call that gives it whole.
    text: Option<(String, String)>,
    tier: Tier,
    is_major: bool,
    pieces: Vec<Piece>,
}

impl BriefItem {
    pub fn new(line: String) -> Self {
        Self { line, text: None, tier: Tier::Rest, is_major: false, pieces: Vec::new() }
    }

    /// Adds stored text below the line.
    pub fn quoting(self, text: &str, source: impl Into<String>) -> Self {
        Self { text: (!text.is_empty()).then(|| (text.to_owned(), source.into())), ..self }
    }

    /// Gives the text a share of the whole budget.
    pub fn major(self) -> Self {
        Self { is_major: true, ..self }
    }

    /// Raises it to a tier, unless it is in a higher one.
    pub fn tier(self, tier: Tier) -> Self {
        Self { tier: tier.min(self.tier), ..self }
    }

    /// Says what it holds, for the record of what was served.
    pub fn carrying(mut self, piece: Piece) -> Self {
        self.pieces.push(piece);
        self
    }

    fn first_room(&self, budget: usize) -> usize {
        match self.tier {
            Tier::Near | Tier::Rest if self.is_major => budget / 16,
            Tier::Near | Tier::Rest => MINOR_ROOM.min(budget / 16),
            _ => budget / 6,
        }
    }

    fn render(&self, language: Language, room: usize) -> Placed {
        let (below, is_cut) =
            match self.text.as_ref().map(|(text, source)| (block(text, room), source)) {
                None => (String::new(), false),
                Some(((quoted, 0), _)) => (quoted + "\n", false),
                Some(((quoted, rest), source)) => (
                    say!(
                        language,
                        "{quoted}…\n  ({rest} more characters: {source})\n",
                        "{quoted}…\n  (mais {rest} caracteres: {source})\n"
                    ),
                    true,
                ),
            };
        Placed { text: format!("- {}\n{below}", self.line), room, is_cut }
    }
}

struct Placed {
    text: String,
    /// What its stored text was allowed.
    room: usize,
    is_cut: bool,
}

/// Items of one kind under a heading. Neighbours with the same heading share it.
pub(super) struct BriefSection {
    pub heading: &'static str,
    /// What its items are called, in the plural, and the call that lists them.
    pub rest: (&'static str, String),
    /// How many there are, in `items` or not.
    pub total: u64,
    pub items: Vec<BriefItem>,
    /// Whether it makes sense only after an item of another section under its heading.
    pub follows: bool,
}

pub(super) struct Outline {
    pub opening: String,
    pub sections: Vec<BriefSection>,
    pub language: Language,
    /// The operation that gives it.
    pub call: &'static str,
}

pub(super) struct Rendered {
    pub text: String,
    /// Whether nothing was cut or left out.
    pub is_whole: bool,
    pub carried: Carried,
}

/// A brief being filled.
struct BriefLayout<'a> {
    outline: &'a Outline,
    sections: &'a [BriefSection],
    /// The first items of each section.
    placed: Vec<Vec<Placed>>,
    budget: usize,
    room: usize,
}

fn heading(section: &BriefSection) -> String {
    format!("\n## {}\n", section.heading)
}

impl Outline {
    /// At most `chars` characters, which weigh at most `bytes`.
    pub fn render_within(&self, chars: usize, bytes: usize) -> Rendered {
        let mut chars = chars.min(bytes);
        loop {
            let rendered = self.render(chars);
            match fit::weight(&rendered.text) {
                weight if weight <= bytes => return rendered,
                weight => chars = length(&rendered.text).min(chars) * bytes / weight * 19 / 20,
            }
        }
    }

    fn render(&self, budget: usize) -> Rendered {
        let placed = self.sections.iter().map(|_| Vec::new()).collect();
        let mut layout =
            BriefLayout { outline: self, sections: &self.sections, placed, budget, room: 0 };
        let reserved = length(&layout.left_out(false));
        layout.room = budget.saturating_sub(length(&self.opening) + reserved);
        let share = |hundredths: usize| budget * hundredths / 100;

        layout.take_turns(Tier::Missing, usize::MAX);
        layout.grow(|item| item.tier == Tier::Missing, LEAST_FOR_MISSING.max(budget / 4));
        layout.take_turns(Tier::Vital, 1);
        layout.leaving(share(LEFT_FOR_NEAR), |layout| {
            layout.take_turns(Tier::Core, usize::MAX);
            layout.grow(|item| item.tier <= Tier::Core, budget / 4);
            layout.take_turns(Tier::Binding, usize::MAX);
        });
        // The list of what is left out only shrinks from here on.
        let more = length(&layout.left_out(true)).saturating_sub(reserved);
        let detailed = more <= layout.room && more + reserved <= budget / 5;
        layout.room -= if detailed { more } else { 0 };
        let listed = if detailed { reserved + more } else { reserved };
        let kept = layout.room.saturating_sub(share(TAKEN_BY_NEAR));
        layout.leaving(kept, |layout| layout.take_turns(Tier::Near, usize::MAX));
        layout.take_turns(Tier::Story, usize::MAX);
        layout.room += listed.saturating_sub(length(&layout.left_out(detailed)));
        layout.take_turns(Tier::Story, usize::MAX);
        layout.take_turns(Tier::Near, usize::MAX);
        layout.take_turns(Tier::Rest, FIRST_TURNS);
        layout.grow(|item| item.is_major, budget / 4);
        layout.take_turns(Tier::Rest, usize::MAX);
        layout.grow(|item| item.is_major || item.tier < Tier::Rest, budget);
        layout.grow(|_| true, budget);
        let left_out = layout.left_out(detailed);
        let is_whole =
            left_out.is_empty() && layout.placed.iter().flatten().all(|placed| !placed.is_cut);
        let text = self.opening.clone() + &layout.body() + &left_out;
        Rendered { text, is_whole, carried: layout.carried() }
    }
}

impl BriefLayout<'_> {
    /// Keeps some of the room out of the reach of `fill`.
    fn leaving(&mut self, kept: usize, fill: impl FnOnce(&mut Self)) {
        let kept = kept.min(self.room);
        self.room -= kept;
        fill(self);
        self.room += kept;
    }

    fn take_turns(&mut self, tier: Tier, most: usize) {
        // A section whose next item does not fit is passed over from then on.
        let mut open: Vec<_> = (0..self.sections.len()).collect();
        for _ in 0..most {
            open.retain(|&index| self.add_next(index, tier));
            if open.is_empty() {
                break;
            }
        }
    }

    /// Adds a section's next item, if it fits and `tier` admits it.
    fn add_next(&mut self, index: usize, tier: Tier) -> bool {
        let section = &self.sections[index];
        let next = section.items.get(self.placed[index].len());
        let Some(item) = next.filter(|item| tier.admits(item.tier)) else { return false };
        let placed = item.render(self.outline.language, item.first_room(self.budget));
        let headed = self
            .sections
            .iter()
            .zip(&self.placed)
            .any(|(other, placed)| other.heading == section.heading && !placed.is_empty());
        let cost = length(&placed.text) + if headed { 0 } else { length(&heading(section)) };
        let Some(left) = self.room.checked_sub(cost).filter(|_| headed || !section.follows) else {
            return false;
        };
        self.room = left;
        self.placed[index].push(placed);
        true
    }

    /// Shares the room among the cut texts that are wanted, up to `most` for each.
    fn grow(&mut self, is_wanted: impl Fn(&BriefItem) -> bool, most: usize) {
        let all = self
            .sections
            .iter()
            .zip(&mut self.placed)
            .flat_map(|(section, placed)| section.items.iter().zip(placed));
        let mut cut: Vec<_> = all
            .filter(|(item, placed)| placed.is_cut && placed.room < most && is_wanted(item))
            .collect();
        // What a short one does not need goes to the longer ones.
        cut.sort_by_key(|(item, _)| item.text.as_ref().map(|(text, _)| text.len()));
        for (sharers, (item, placed)) in (1..=cut.len()).rev().zip(cut) {
            // A line break can run a few characters past the room.
            let longer = item.render(
                self.outline.language,
                most.min(placed.room + (self.room / sharers).saturating_sub(8)),
            );
            if let Some(left) = (self.room + length(&placed.text)).checked_sub(length(&longer.text))
            {
                self.room = left;
                *placed = longer;
            }
        }
    }

    fn carried(&self) -> Carried {
        let mut carried = Carried::default();
        for (section, placed) in self.sections.iter().zip(&self.placed) {
            for (item, placed) in section.items.iter().zip(placed) {
                let list = if placed.is_cut { &mut carried.cut } else { &mut carried.whole };
                list.extend(&item.pieces);
            }
        }
        carried
    }

    fn body(&self) -> String {
        let mut text = String::new();
        let mut last = "";
        for (section, placed) in
            self.sections.iter().zip(&self.placed).filter(|(_, placed)| !placed.is_empty())
        {
            if std::mem::replace(&mut last, section.heading) != section.heading {
                text += &heading(section);
            }
            text.extend(placed.iter().map(|placed| placed.text.as_str()));
        }
        text
    }

    fn left_out(&self, detailed: bool) -> String {
        let missing = self.sections.iter().zip(&self.placed).map(|(section, placed)| {
            (&section.rest, section.total.saturating_sub(placed.len() as u64))
        });
        let missing: Vec<_> = missing.filter(|&(_, count)| count > 0).collect();
        let Outline { language, call, .. } = *self.outline;
        let list = match detailed {
            true => {
                let merged = missing.chunk_by(|a, b| a.0 == b.0).map(|same| {
                    let (name, call) = same[0].0;
                    let count = same.iter().map(|it| it.1).sum::<u64>();
                    format!("{name}: {count} ({call})")
                });
                Vec::from_iter(merged).join("; ")
            }
            false => say!(
                language,
                "{} items ({call} with a larger maxChars)",
                "{} itens ({call} com maxChars maior)",
                missing.iter().map(|(_, count)| count).sum::<u64>()
            ),
        };
        if missing.is_empty() {
            String::new()
        } else {
            say!(language, "\n## Left out\n{list}\n", "\n## Ficou de fora\n{list}\n")
        }
    }
}
