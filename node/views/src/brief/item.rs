//! An item of a brief: a line, the stored text below it, and how much each matters.

use malote_api::served::Piece;

use super::excerpt::Cut;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    /// The files that the work in hand has left elsewhere.
    Missing,
    /// The last request, and the next step.
    Vital,
    /// What the work in hand cannot go on without.
    Core,
    /// What binds that work: the person's other words, the objective, constraints, decisions and
    /// what was tried.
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
    pub fn admits(self, other: Self) -> bool {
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

/// To show first those that matter most.
pub(super) fn by_tier(items: impl IntoIterator<Item = BriefItem>) -> Vec<BriefItem> {
    let mut items = Vec::from_iter(items);
    items.sort_by_key(|item| item.tier);
    items
}

/// The room that a text goes in with, before any is left over.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Share {
    /// Enough for a sentence or two.
    Short,
    /// Next to nothing in a small brief, and some paragraphs in a full one.
    Prose,
    /// For a list, whose every item is a fact.
    List,
}

pub(super) struct BriefItem {
    /// What it is and where it came from. Empty if the heading says all.
    pub line: String,
    pub text: String,
    /// The call that gives the text whole.
    pub source: String,
    pub cut: Cut,
    share: Share,
    pub tier: Tier,
    /// Within a section and a tier, the lowest goes in first.
    pub rank: usize,
    pub is_major: bool,
    pub pieces: Vec<Piece>,
}

impl BriefItem {
    pub fn new(line: String) -> Self {
        Self {
            line,
            text: String::new(),
            source: String::new(),
            cut: Cut::End,
            share: Share::Prose,
            tier: Tier::Rest,
            rank: 0,
            is_major: false,
            pieces: Vec::new(),
        }
    }

    /// Adds stored text below the line.
    pub fn quoting(self, text: &str, source: impl Into<String>) -> Self {
        Self { text: text.to_owned(), source: source.into(), ..self }
    }

    /// Adds a stored list below the line.
    pub fn listing(self, items: &[impl AsRef<str>], separator: &'static str, source: &str) -> Self {
        let text = Vec::from_iter(items.iter().map(AsRef::as_ref)).join(separator);
        self.quoting(&text, source).cutting(Cut::Items(separator)).share(Share::List).major()
    }

    pub fn cutting(self, cut: Cut) -> Self {
        Self { cut, ..self }
    }

    pub fn share(self, share: Share) -> Self {
        Self { share, ..self }
    }

    /// Lets its text grow before those of others.
    pub fn major(self) -> Self {
        Self { is_major: true, ..self }
    }

    /// Raises it to a tier, unless it is in a higher one.
    pub fn tier(self, tier: Tier) -> Self {
        Self { tier: tier.min(self.tier), ..self }
    }

    pub fn rank(self, rank: usize) -> Self {
        Self { rank, ..self }
    }

    /// Says what it holds, for the record of what was served.
    pub fn carrying(mut self, piece: Piece) -> Self {
        self.pieces.push(piece);
        self
    }

    pub fn first_room(&self, budget: usize) -> usize {
        let short = (budget / 25).max(150.min(budget / 8));
        match self.share {
            _ if self.tier == Tier::Missing => budget / 6,
            Share::Short => short,
            _ if matches!(self.tier, Tier::Near | Tier::Rest) => short,
            Share::Prose => (budget.saturating_sub(1000) / 6).max(short),
            Share::List => (budget / 5).min(budget / 20 + 500),
        }
    }
}
