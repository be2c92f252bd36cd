//! Made-up credentials, drawn at run time so that no file of this repository looks as if it had
//! one.

use malote_secrets::KeyShape;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";
const WORDS: [&str; 24] = [
    "otter", "maple", "harbor", "violet", "thunder", "pickle", "summer", "falcon", "copper",
    "walrus", "meadow", "rocket", "banana", "glacier", "tiger", "lantern", "cactus", "orbit",
    "velvet", "dragon", "coffee", "monkey", "island", "pepper",
];

type Draw = fn(&mut Inventor) -> String;

pub const PASSWORDS: [(&str, Draw); 7] = [
    ("letters and digits", |it| it.draw(&[LETTERS, DIGITS].concat(), 10, 32)),
    ("hexadecimal", |it| it.draw("0123456789abcdef", 16, 64)),
    ("letters only", |it| it.draw(LETTERS, 10, 24)),
    ("with symbols", |it| it.draw(&[LETTERS, DIGITS, "!#$%^&*+_-"].concat(), 12, 24)),
    ("a word, a number and a sign", |it| {
        let word = it.word();
        word[..1].to_uppercase() + &word[1..] + &it.draw(DIGITS, 2, 4) + &it.draw("!#*", 1, 1)
    }),
    ("words with hyphens", |it| [it.word(), it.word(), it.word()].join("-")),
    ("words run together", |it| [it.word(), it.word(), it.word()].concat()),
];

pub struct Inventor(ChaCha8Rng);

impl Inventor {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn draw(&mut self, alphabet: &str, least: usize, most: usize) -> String {
        let length = self.0.random_range(least..=most);
        let letter = |_| char::from(alphabet.as_bytes()[self.0.random_range(0..alphabet.len())]);
        (0..length).map(letter).collect()
    }

    fn word(&mut self) -> &'static str {
        WORDS[self.0.random_range(0..WORDS.len())]
    }

    pub fn key(&mut self, shape: &KeyShape) -> String {
        let least = *shape.lengths.start();
        let most = (*shape.lengths.end()).min(least + 30);
        let letters = String::from_utf8(shape.letters()).unwrap();
        shape.prefix.to_owned() + &self.draw(&letters, least, most)
    }
}

/// The paths and texts of a list such as `places.txt`.
pub fn cases(list: &str) -> impl Iterator<Item = (&str, String)> {
    let cases = list.lines().skip(1).filter_map(|line| line.split_once('\t'));
    cases.map(|(path, text)| (path, text.replace("\\n", "\n")))
}

/// Whether a text still has either end of a secret, other than by having `place`'s own words. A
/// key's prefix may stay.
pub fn holds_part(text: &str, secret: &str, place: &str) -> bool {
    let is_key = malote_secrets::key_shapes().any(|shape| secret.starts_with(shape.prefix));
    let ends = [Some(&secret[secret.len() - 5..]), (!is_key).then(|| &secret[..5])];
    ends.into_iter().flatten().any(|part| text.contains(part) && !place.contains(part))
}
