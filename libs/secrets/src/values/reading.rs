//! A value as the words that it is made of.

use crate::{
    bytes::is_among,
    vocabulary::{Class, classes_of},
    words::{is_number, is_symbol, pieces},
};

#[derive(Default)]
pub struct Reading {
    classes: Vec<Class>,
    pub(super) words: usize,
    unlisted: usize,
    /// Whether it has a number other than `123` or the `2` of `oauth2`.
    pub(super) has_number: bool,
    pub(super) has_symbol: bool,
    /// Whether it has a word of programs or of credentials, of more than one letter.
    has_term: bool,
}

impl Reading {
    pub fn of(value: &[u8]) -> Self {
        let mut reading =
            Self { has_symbol: value.iter().any(|&byte| is_symbol(byte)), ..Self::default() };
        let mut is_after_listed = false;
        let mut numbers = 0;
        for piece in pieces(value) {
            if is_number(piece) {
                numbers += 1;
                let is_usual =
                    numbers == 1 && (piece.len() == 1 || is_among(piece, "16 32 42 64 256 512"));
                reading.has_number |= !(is_counting(piece) || (is_after_listed && is_usual));
                continue;
            }
            let classes = classes_of(piece);
            is_after_listed = !classes.is_empty();
            let is_term = |class: &Class| matches!(class, Class::Credential | Class::Technical);
            reading.has_term |= piece.len() > 1 && classes.iter().any(is_term);
            reading.words += 1;
            reading.unlisted += usize::from(classes.is_empty());
            reading.classes.extend(classes);
        }
        reading
    }

    pub fn has(&self, class: Class) -> bool {
        self.classes.contains(&class)
    }

    /// As `password123`, `postgres` and `true` are.
    pub fn is_commonplace(&self) -> bool {
        self.unlisted == 0 && !self.has_number
    }

    /// As `insert-key-here` is, but not `hidden-valley-walrus`.
    pub fn is_placeholder(&self) -> bool {
        self.has(Class::Placeholder) && self.is_half_listed()
    }

    /// As `not-needed` and `shop-test-key` are.
    pub fn is_for_tests(&self) -> bool {
        self.has(Class::Test) && !self.has_number && self.unlisted * 3 <= self.words
    }

    /// As `supersecret` is.
    pub fn has_several_listed(&self) -> bool {
        self.classes.len() > 1
    }

    /// As `shop-tls-v2` is.
    pub fn is_technical(&self) -> bool {
        self.has(Class::Technical) && self.is_half_listed() && !self.has_number
    }

    /// As `Walrus4817` is, and hardly any name in a program.
    pub(super) fn is_invented(&self) -> bool {
        self.has_number && self.unlisted > 0 && !self.has_term
    }

    /// As `s3Secret` and `user2_input` are.
    pub(super) fn is_variable(&self, value: &[u8]) -> bool {
        let is_named =
            self.has(Class::Credential) || (value.contains(&b'_') && self.is_half_listed());
        is_named && !self.has_symbol && value.iter().filter(|it| it.is_ascii_digit()).count() < 2
    }

    pub(super) fn is_half_listed(&self) -> bool {
        self.unlisted * 2 <= self.words
    }
}

/// As `1234` and `0000` are.
pub fn is_counting(digits: &[u8]) -> bool {
    b"12345678901234567890".starts_with(digits)
        || b"0123456789".starts_with(digits)
        || (digits.len() > 2 && b"1234567890".windows(digits.len()).any(|run| run == digits))
        || b"987654321".ends_with(digits)
        || (digits.len() > 2 && digits.iter().all(|&digit| digit == digits[0]))
}
