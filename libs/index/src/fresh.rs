//! The tail's segment. One of tantivy's takes over a millisecond to make, and cannot change.

use std::{
    collections::BTreeMap,
    ops::Bound::{Excluded, Unbounded},
};

use tantivy::DocId;

use crate::{
    fields::{IndexFields, NUMBERS},
    postings::{Postings, TermPosition},
};

#[derive(Clone, Default)]
pub struct Fresh {
    pub words: FreshTerms,
    pub tags: FreshTerms,
    pub records: Vec<FreshRecord>,
}

#[derive(Clone)]
pub struct FreshRecord {
    /// How many terms its text has.
    pub length: u32,
    pub numbers: [u64; NUMBERS.len()],
}

#[derive(Clone, Default)]
pub struct FreshTerms(BTreeMap<Box<str>, Vec<TermPosition>>);

impl Fresh {
    pub fn add(&mut self, fields: &IndexFields) {
        let record = self.records.len() as DocId;
        let mut length = 0;
        for (position, term) in fields.terms() {
            self.words.add(term, (record, position));
            length += 1;
        }
        fields.tags.iter().for_each(|tag| self.tags.add(tag, (record, 0)));
        self.records.push(FreshRecord { length, numbers: fields.numbers });
    }

    /// The later ones move up. Were it only hidden, each edit would make its words seem commoner.
    pub fn remove(&mut self, record: DocId) {
        self.records.remove(record as usize);
        for FreshTerms(terms) in [&mut self.words, &mut self.tags] {
            terms.retain(|_, places| {
                places.retain(|place| place.0 != record);
                places.iter_mut().for_each(|place| place.0 -= u32::from(place.0 > record));
                !places.is_empty()
            });
        }
    }
}

impl FreshTerms {
    fn add(&mut self, term: &str, place: TermPosition) {
        match self.0.get_mut(term) {
            Some(places) => places.push(place),
            None => drop(self.0.insert(term.into(), vec![place])),
        }
    }

    pub fn get(&self, term: &str) -> Postings<'_> {
        Postings::Fresh(self.0.get(term).map_or(&[], Vec::as_slice))
    }

    pub fn containing(&self, part: &str) -> impl Iterator<Item = Postings<'_>> {
        let having = self.0.iter().filter(move |(term, _)| term.contains(part));
        having.map(|(_, places)| Postings::Fresh(places))
    }

    /// Those that begin with a text, and are not that text.
    pub fn longer(&self, text: &str) -> impl Iterator<Item = &str> {
        let later = self.0.range::<str, _>((Excluded(text), Unbounded));
        later.map(|(term, _)| &**term).take_while(move |term| term.starts_with(text))
    }
}
