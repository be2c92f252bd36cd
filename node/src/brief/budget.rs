//! Fitting a brief's items into its budget, and counting what does not fit.
//!
//! Sections take turns, each adding its next item, so that a long one cannot crowd out the rest.
//! Long texts go in cut short, and get what room is left at the end.

use super::quoting::{block, length};

/// The room of a minor item's text, before any is left over.
const MINOR_ROOM: usize = 240;

pub(super) struct Item {
    /// What it is and where it came from.
    line: String,
    text: Option<Quoted>,
}

struct Quoted {
    text: String,
    /// The call that gives it whole.
    source: String,
    major: bool,
}

impl Item {
    pub fn new(line: String) -> Self {
        Self { line, text: None }
    }

    /// Adds stored text below the line.
    pub fn quoting(self, text: &str, source: impl Into<String>) -> Self {
        Self {
            text: (!text.is_empty()).then(|| Quoted {
                text: text.to_owned(),
                source: source.into(),
                major: false,
            }),
            ..self
        }
    }

    /// Gives the text a share of the whole budget.
    pub fn major(self) -> Self {
        Self { text: self.text.map(|text| Quoted { major: true, ..text }), ..self }
    }

    fn render(&self, room: usize) -> String {
        let Some(Quoted { text, source, .. }) = &self.text else {
            return format!("- {}\n", self.line);
        };
        match block(text, room) {
            (quoted, 0) => format!("- {}\n{quoted}\n", self.line),
            (quoted, rest) => {
                format!("- {}\n{quoted}…\n  ({rest} more characters: {source})\n", self.line)
            }
        }
    }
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
}

fn heading(section: &Section) -> String {
    format!("\n## {}\n", section.heading)
}

impl Outline {
    /// At most `budget` characters.
    pub fn render(&self, budget: usize) -> String {
        let mut shown: Vec<Vec<String>> = self.sections.iter().map(|_| Vec::new()).collect();
        let detailed = length(&self.left_out(&shown, true)) <= budget / 5;
        let mut room =
            budget.saturating_sub(length(&self.opening) + length(&self.left_out(&shown, detailed)));
        let first_room = |item: &Item| {
            if item.text.as_ref().is_some_and(|text| text.major) {
                budget / 8
            } else {
                MINOR_ROOM.min(budget / 16)
            }
        };

        let turns = self.sections.iter().map(|section| section.items.len()).max().unwrap_or(0);
        for turn in 0..turns {
            for (index, section) in self.sections.iter().enumerate() {
                let Some(item) = section.items.get(turn).filter(|_| shown[index].len() == turn)
                else {
                    continue;
                };
                let rendered = item.render(first_room(item));
                let headed =
                    self.sections.iter().zip(&shown).any(|(other, shown)| {
                        other.heading == section.heading && !shown.is_empty()
                    });
                if let Some(left) = room.checked_sub(
                    length(&rendered) + if headed { 0 } else { length(&heading(section)) },
                ) {
                    room = left;
                    shown[index].push(rendered);
                }
            }
        }

        let mut texts: Vec<_> = self
            .sections
            .iter()
            .zip(&mut shown)
            .flat_map(|(section, shown)| section.items.iter().zip(shown))
            .collect();
        texts.retain(|(item, rendered)| item.text.is_some() && rendered.ends_with(")\n"));
        // The shortest first, each with an equal share of what is left, the major ones before all.
        texts
            .sort_by_key(|(item, _)| item.text.as_ref().map(|text| (!text.major, text.text.len())));
        let is_major = |item: &Item| item.text.as_ref().is_some_and(|text| text.major);
        for index in 0..texts.len() {
            let peers = texts[index..]
                .iter()
                .filter(|(other, _)| is_major(other) == is_major(texts[index].0))
                .count();
            let (item, rendered) = &mut texts[index];
            let longer = item.render(first_room(item) + (room / peers).saturating_sub(8));
            if let Some(left) = (room + length(rendered)).checked_sub(length(&longer)) {
                (room, **rendered) = (left, longer);
            }
        }
        self.assemble(&shown, detailed)
    }

    fn assemble(&self, shown: &[Vec<String>], detailed: bool) -> String {
        let (mut text, mut last) = (self.opening.clone(), "");
        for (section, items) in
            self.sections.iter().zip(shown).filter(|(_, items)| !items.is_empty())
        {
            if std::mem::replace(&mut last, section.heading) != section.heading {
                text += &heading(section);
            }
            text.extend(items.iter().map(String::as_str));
        }
        text + &self.left_out(shown, detailed)
    }

    fn left_out(&self, shown: &[Vec<String>], detailed: bool) -> String {
        let missing =
            self.sections.iter().zip(shown).map(|(section, shown)| {
                (section, section.total.saturating_sub(shown.len() as u64))
            });
        let missing: Vec<_> = missing.filter(|&(_, count)| count > 0).collect();
        let list = match detailed {
            true => missing
                .iter()
                .map(|(section, count)| format!("{}: {count} ({})", section.rest.0, section.rest.1))
                .collect::<Vec<_>>()
                .join("; "),
            false => format!(
                "{} items (get_resume_brief with a larger maxChars)",
                missing.iter().map(|(_, count)| count).sum::<u64>()
            ),
        };
        if missing.is_empty() { String::new() } else { format!("\n## Left out\n{list}\n") }
    }
}
