//! Fitting a brief's items into its budget, and counting what does not fit.
//!
//! Items go in by tier, the work in hand first. Within a tier sections take turns, each adding its
//! next item, so that a long one cannot crowd out the rest. Long texts go in cut short, and grow as
//! room allows. Whenever they went in, a section's items are shown in its own order.

use std::collections::{BTreeMap, BTreeSet};

use malote_api::served::Carried;
use malote_base::{Language, fit, quoting::length, say};

use super::item::{BriefItem, Tier};

/// The turns that sections get before the major texts grow.
const FIRST_TURNS: usize = 4;
/// A brief of this size is all for the work in hand, if that needs it.
const SMALL_BRIEF: usize = 2500;
/// The hundredths of any more that the work in hand leaves for what surrounds it.
const LEFT_FOR_NEAR: usize = 10;
/// The hundredths that `Tier::Near` may take before the story is told.
const TAKEN_BY_NEAR: usize = 6;
/// What `Tier::Missing` may take before anything else goes in, however small the budget.
const LEAST_FOR_MISSING: usize = 400;

#[derive(Clone)]
struct Placed {
    text: String,
    /// What its stored text was allowed.
    room: usize,
    is_cut: bool,
}

impl Placed {
    /// The text may run over its room by `slack`, if that saves it from a cut.
    fn of(item: &BriefItem, room: usize, slack: usize) -> Self {
        let mut text =
            if item.line.is_empty() { String::new() } else { format!("- {}\n", item.line) };
        if item.text.is_empty() {
            return Self { text, room, is_cut: false };
        }
        let (quoted, is_cut) = item.cut.quote(&item.text, room, slack);
        text.extend([quoted.as_str(), "\n"]);
        Self { text, room, is_cut }
    }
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
    /// For each section, the indexes of its items that are not in yet, the next one last.
    waiting: Vec<Vec<usize>>,
    /// For each section, by index.
    placed: Vec<BTreeMap<usize, Placed>>,
    /// How many cut texts each call gives whole. It is named once, after the first.
    cuts: BTreeMap<&'a str, usize>,
    budget: usize,
    room: usize,
}

fn heading(section: &BriefSection) -> String {
    format!("\n## {}\n", section.heading)
}

fn where_whole(language: Language, source: &str) -> String {
    say!(language, "  (uncut: {source})\n", "  (sem cortes: {source})\n")
}

fn queue(section: &BriefSection) -> Vec<usize> {
    let mut indexes = Vec::from_iter(0..section.items.len());
    indexes.sort_by_key(|&index| (section.items[index].tier, section.items[index].rank));
    indexes.reverse();
    indexes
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
        let mut layout = BriefLayout {
            outline: self,
            sections: &self.sections,
            waiting: self.sections.iter().map(queue).collect(),
            placed: vec![BTreeMap::new(); self.sections.len()],
            cuts: BTreeMap::new(),
            budget,
            room: 0,
        };
        let reserved = length(&layout.left_out(false));
        layout.room = budget.saturating_sub(length(&self.opening) + reserved);
        let share = |hundredths: usize| budget.saturating_sub(SMALL_BRIEF) / 100 * hundredths;

        layout.take_turns(Tier::Missing, usize::MAX);
        layout.grow(|item| item.tier == Tier::Missing, LEAST_FOR_MISSING.max(budget / 4));
        layout.take_turns(Tier::Vital, usize::MAX);
        layout.leaving(share(LEFT_FOR_NEAR), |layout| {
            layout.take_turns(Tier::Core, usize::MAX);
            layout.take_turns(Tier::Binding, FIRST_TURNS);
            layout.grow(|item| item.is_major && item.tier <= Tier::Core, budget / 4);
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
        let is_whole = left_out.is_empty() && layout.cuts.values().all(|&count| count == 0);
        let text = self.opening.clone() + &layout.body() + &left_out;
        Rendered { text, is_whole, carried: layout.carried() }
    }
}

impl<'a> BriefLayout<'a> {
    /// Keeps some of the room out of the reach of `fill`.
    fn leaving(&mut self, kept: usize, fill: impl FnOnce(&mut Self)) {
        let kept = kept.min(self.room);
        self.room -= kept;
        fill(self);
        self.room += kept;
    }

    /// The next turn is always that of the section which has taken the least room in these. Each
    /// gets at most `most`.
    fn take_turns(&mut self, tier: Tier, most: usize) {
        let mut open = BTreeSet::from_iter((0..self.sections.len()).map(|index| (0, index, 1)));
        while let Some((taken, section, turn)) = open.pop_first() {
            let before = self.room;
            // A section whose next item does not fit is passed over from then on.
            if self.add_next(section, tier) && turn < most {
                open.insert((taken + before - self.room, section, turn + 1));
            }
        }
    }

    /// Adds a section's next item, if it fits and `tier` admits it.
    fn add_next(&mut self, section: usize, tier: Tier) -> bool {
        let own = &self.sections[section];
        let is_admitted = |&index: &usize| tier.admits(own.items[index].tier);
        let Some(next) = self.waiting[section].iter().rposition(is_admitted) else { return false };
        let mut all = self.sections.iter().zip(&self.placed);
        let headed = all.any(|(other, placed)| other.heading == own.heading && !placed.is_empty());
        if own.follows && !headed {
            return false;
        }
        let index = self.waiting[section][next];
        let item = &own.items[index];
        let room = item.first_room(self.budget);
        let more = if headed { 0 } else { length(&heading(own)) };
        // What the work cannot go on without is better cut shorter than left out.
        let shorter = (item.tier <= Tier::Core).then_some((room * 2 / 3, 0));
        let mut rooms = [(room, room * 40 / 100)].into_iter().chain(shorter);
        let fits = self.room > length(&item.line)
            && rooms
                .any(|(room, slack)| self.put(section, index, Placed::of(item, room, slack), more));
        if fits {
            self.waiting[section].remove(next);
        }
        fits
    }

    /// Puts an item in, or in the place of its shorter form, if that and `more` fit.
    fn put(&mut self, section: usize, index: usize, new: Placed, more: usize) -> bool {
        let sections: &'a [BriefSection] = self.sections;
        let source = sections[section].items[index].source.as_str();
        let old = self.placed[section].get(&index);
        let cuts = self.cuts.get(source).copied().unwrap_or(0);
        let new_cuts =
            cuts + usize::from(new.is_cut) - usize::from(old.is_some_and(|it| it.is_cut));
        let notice = length(&where_whole(self.outline.language, source));
        let freed = old.map_or(0, |old| length(&old.text)) + cuts.min(1) * notice;
        let cost = length(&new.text) + new_cuts.min(1) * notice + more;
        let Some(left) = (self.room + freed).checked_sub(cost) else { return false };
        self.room = left;
        self.cuts.insert(source, new_cuts);
        self.placed[section].insert(index, new);
        true
    }

    /// Shares the room among the cut texts that are wanted, up to `most` for each.
    fn grow(&mut self, is_wanted: impl Fn(&BriefItem) -> bool, most: usize) {
        let sections = self.sections;
        let mut cut = Vec::new();
        for (section, placed) in self.placed.iter().enumerate() {
            for (&index, placed) in placed {
                let item = &sections[section].items[index];
                if placed.is_cut && placed.room < most && is_wanted(item) {
                    cut.push((item, section, index));
                }
            }
        }
        // What a short one does not need goes to the longer ones.
        cut.sort_by_key(|(item, ..)| item.text.len());
        for (sharers, (item, section, index)) in (1..=cut.len()).rev().zip(cut) {
            let placed = &self.placed[section][&index];
            let used = length(&placed.text).saturating_sub(length(&item.line) + 4);
            let room = most.min(used + self.room / sharers);
            if room > placed.room {
                self.put(section, index, Placed::of(item, room, 0), 0);
            }
        }
    }

    fn carried(&self) -> Carried {
        let mut carried = Carried::default();
        for (section, placed) in self.sections.iter().zip(&self.placed) {
            for (&index, placed) in placed {
                let list = if placed.is_cut { &mut carried.cut } else { &mut carried.whole };
                list.extend(&section.items[index].pieces);
            }
        }
        carried
    }

    fn body(&self) -> String {
        let mut text = String::new();
        let mut last = "";
        let mut named = BTreeSet::new();
        for (section, placed) in
            self.sections.iter().zip(&self.placed).filter(|(_, placed)| !placed.is_empty())
        {
            if std::mem::replace(&mut last, section.heading) != section.heading {
                text += &heading(section);
            }
            for (&index, placed) in placed {
                text += &placed.text;
                let source = &section.items[index].source;
                if placed.is_cut && named.insert(source) {
                    text += &where_whole(self.outline.language, source);
                }
            }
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
                "{} items ({call}, larger maxChars)",
                "{} itens ({call}, maxChars maior)",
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
