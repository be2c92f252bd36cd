//! Fitting a brief's items into its budget, and counting what does not fit.
//!
//! The next step goes in first. Then sections take turns, each adding its next item, so that a
//! long one cannot crowd out the rest. Long texts go in cut short, and grow as room allows.

use super::quoting::{block, length};
use crate::{Language, fit, language::say};

/// The room of a minor item's text, before any is left over.
const MINOR_ROOM: usize = 240;
/// The turns that sections get before the major texts grow.
const FIRST_TURNS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Vital,
    Major,
    Minor,
}

pub(super) struct Item {
    /// What it is and where it came from.
    line: String,
    /// Stored text, and the call that gives it whole.
    text: Option<(String, String)>,
    rank: Rank,
}

impl Item {
    pub fn new(line: String) -> Self {
        Self { line, text: None, rank: Rank::Minor }
    }

    /// Adds stored text below the line.
    pub fn quoting(self, text: &str, source: impl Into<String>) -> Self {
        Self { text: (!text.is_empty()).then(|| (text.to_owned(), source.into())), ..self }
    }

    /// Gives the text a share of the whole budget.
    pub fn major(self) -> Self {
        Self { rank: Rank::Major, ..self }
    }

    /// Also puts the item in before any other.
    pub fn vital(self) -> Self {
        Self { rank: Rank::Vital, ..self }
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
pub(super) struct Section {
    pub heading: &'static str,
    /// What its items are called, in the plural, and the call that lists them.
    pub rest: (&'static str, String),
    /// How many there are, in `items` or not.
    pub total: u64,
    pub items: Vec<Item>,
}

pub(super) struct Outline {
    pub opening: String,
    pub sections: Vec<Section>,
    pub language: Language,
    /// The operation that gives it.
    pub call: &'static str,
}

pub(super) struct Rendered {
    pub text: String,
    /// Whether nothing was cut or left out.
    pub is_whole: bool,
}

/// A brief being filled.
struct Layout<'a> {
    outline: &'a Outline,
    sections: &'a [Section],
    /// The first items of each section.
    placed: Vec<Vec<Placed>>,
    budget: usize,
    room: usize,
}

fn heading(section: &Section) -> String {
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
            Layout { outline: self, sections: &self.sections, placed, budget, room: 0 };
        let detailed = length(&layout.left_out(true)) <= budget / 5;
        layout.room =
            budget.saturating_sub(length(&self.opening) + length(&layout.left_out(detailed)));

        let turns = self.sections.iter().map(|section| section.items.len()).max().unwrap_or(0);
        layout.take_turn(0, Rank::Vital);
        (0..FIRST_TURNS).for_each(|turn| layout.take_turn(turn, Rank::Minor));
        layout.grow(Rank::Major, budget / 4);
        (FIRST_TURNS..turns).for_each(|turn| layout.take_turn(turn, Rank::Minor));
        layout.grow(Rank::Major, budget);
        layout.grow(Rank::Minor, budget);
        let left_out = layout.left_out(detailed);
        let is_whole =
            left_out.is_empty() && layout.placed.iter().flatten().all(|placed| !placed.is_cut);
        Rendered { text: self.opening.clone() + &layout.body() + &left_out, is_whole }
    }
}

impl Layout<'_> {
    /// Adds each section's item number `turn`, if it fits and is of `rank` or above.
    fn take_turn(&mut self, turn: usize, rank: Rank) {
        for (index, section) in self.sections.iter().enumerate() {
            let next = section
                .items
                .get(turn)
                .filter(|item| item.rank <= rank && self.placed[index].len() == turn);
            let Some(item) = next else { continue };
            let placed = item.render(
                self.outline.language,
                if item.rank == Rank::Minor {
                    MINOR_ROOM.min(self.budget / 16)
                } else {
                    self.budget / 8
                },
            );
            let headed = self
                .sections
                .iter()
                .zip(&self.placed)
                .any(|(other, placed)| other.heading == section.heading && !placed.is_empty());
            let cost = length(&placed.text) + if headed { 0 } else { length(&heading(section)) };
            if let Some(left) = self.room.checked_sub(cost) {
                self.room = left;
                self.placed[index].push(placed);
            }
        }
    }

    /// Shares the room among the cut texts of `rank` or above, up to `most` for each.
    fn grow(&mut self, rank: Rank, most: usize) {
        let all = self
            .sections
            .iter()
            .zip(&mut self.placed)
            .flat_map(|(section, placed)| section.items.iter().zip(placed));
        let mut cut: Vec<_> =
            all.filter(|(item, placed)| placed.is_cut && item.rank <= rank).collect();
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
                (self.room, *placed) = (left, longer);
            }
        }
    }

    fn body(&self) -> String {
        let (mut text, mut last) = (String::new(), "");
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
            true => missing
                .iter()
                .map(|((name, call), count)| format!("{name}: {count} ({call})"))
                .collect::<Vec<_>>()
                .join("; "),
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
