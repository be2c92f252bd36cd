//! The words of a line that a tool printed, less all that differs from one run to the next.

use std::sync::LazyLock;

use data_encoding::HEXLOWER;
use regex::Regex;

/// Tools add and omit these freely.
const FILLERS: &str = "a an the error fatal uncaught line localhost 127.0.0.1 0.0.0.0";
/// These say what kind of failure it is, but not which.
const BOILERPLATE: &str = "
    access address already and argument assertion assertionerror at attribute attributeerror be by
    cannot code command connect connection could defined denied did directory do does eacces
    econnrefused enoent eperm exception exist exists expected fail failed failure file find for
    found from has import importerror in invalid is java.lang.nullpointerexception keyerror
    missing module modulenotfounderror name named no not of on open operation or out permission
    permitted referenceerror refused request runtimeerror status such syntax syntaxerror timed
    timeout to typeerror unable undefined unexpected unknown use valueerror was with";
/// Takes the place of what varies. Alone, it is no word.
const BLANK: &str = "_";
const QUOTES: [char; 7] = ['\'', '"', '`', '‘', '’', '“', '”'];

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

pub(super) fn is_among(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}

/// Who printed the line: a shell, a package manager, a container or a logger.
static SPEAKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) ^(?: \s | _\b | \[_\] | [\w.-]+ \s+ \| \s | E\s\s | npm\s(?:ERR!|error)
        | \[? (?:INFO|WARN|WARNING|DEBUG|ERROR) \b \]? :? )*
        (?: [\w./-]+:\sline\s\d+: | [\w./-]*\b(?:ba|z|da)?sh: (?:\s?\d+:)? )?",
    )
});
static SOURCE_LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) ( [\w./@~-]* (?: Makefile | Dockerfile | \. (?: [cm]?[jt]sx? | py | rs | go
        | rb | php | java | kts? | swift | scala | cs | c | cc | cpp | h | hpp | exs? | dart | lua
        | vue | svelte | s?css | html | json | ya?ml | toml | xml | sql | tf | mk | conf | proto
        | md ) ) )
        (?: :\d+ (?::\d+)? | \(\d+ (?:,\s?\d+)? \) | :\[\d+,\d+\] )",
    )
});
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) \b\d{4}[-/]\d\d[-/]\d\d
          (?: [T\s] \d\d:\d\d [\d:.,]* (?: Z | \s?[+-]\d\d:?\d\d | \sUTC )? )?
        | \b (?: (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),?\s )?
          (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) \s+ \d\d?\b
        | \b\d\d?:\d\d:\d\d\b (?:[.,]\d+)? (?:\s?[AP]M)?",
    )
});
/// Places in a file, processes, durations, sizes, counts, addresses in memory, and generated ids.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi-u) ^\s*\d+:\d+\s | \[\d+\] | \(node:\d+\) | \(\d{4,}\)
        | \b\d+\#\d+: (?:\s\*\d+)? | :\d+->
        | \b (?: line | col | column | position | offset | char | p?id | process | thread
          | goroutine | attempt | retry | transaction ) [\s:=\#(]* \d+ (?:/\d+)? \b
        | \b\d+ \s+ (?-i: Killed | Aborted | Segmentation ) \b
        | \b\d+ (?:\.\d+)? \s?
          (?: [mnu]?s | m | min | minutes? | (?:milli)?seconds? | secs? | bytes | [kmg]i?b ) \b
        | (?: ^ | [,;:=.]\s | \b(?:with|found)\s ) \s* \d+ \s
          (?: errors? | warnings? | problems? | tests? | passed | failed | skipped | total ) \b
        | \b (?:request|trace|correlation) [\s_-]? id [\s:=]+ [\w-]+
        | \b[0-9a-f]{8} (?:-[0-9a-f]{4}){3} -[0-9a-f]{12}\b
        | \b0x (?: [0-9a-f]{9,} | [0-79abd-f][0-9a-f]{5,7} ) \b
        | \b[0-9a-f]{7,}\b",
    )
});
/// Punctuation that is the subject, as in `unexpected token '<'`, or that compares.
static SYMBOL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#" ['"`‘]([[:punct:]&&[^'"`]]{1,3})['"`’]| ([=!<>]==?) "#));
/// Where a checkout or a person's own files may be. The first group is for temporary folders.
static MOVABLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi) ^(?: ( /+(?:private/)? (?: tmp | var/tmp | var/folders ) | .*/appdata/local/temp )
        | ~ | /+(?: root | (?:home|users)/[^/]+ | srv | opt | mnt | work | workspaces?
          | app | builds | code | usr/src | var/www ) ) / | ^/(?:home|users)/[^/]+$",
    )
});
static RANDOM_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\.?te?mp|[-_.]([0-9_]+|[A-Za-z]{6})$|[0-9][A-Za-z]|[A-Za-z][0-9]{2}|[a-z][A-Z].*[A-Z]",
    )
});

pub(super) struct OutputWord {
    /// In lower case. Only a path has more than one.
    parts: Vec<String>,
    /// Whether it is a path that is another on each machine.
    is_movable: bool,
    /// As it was printed, if it was in quotes. There, case tells one name from another.
    pub quoted: Option<String>,
    /// Whether it tells this failure from others of its kind.
    pub is_telling: bool,
    /// Whether punctuation parts it from the word before.
    pub opens_clause: bool,
}

/// A temporary file is known by its name, or if that is random by its ending.
fn temporary_name(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or_default();
    let (stem, ending) =
        name.rsplit_once('.').filter(|(_, it)| it.len() <= 4).unwrap_or((name, ""));
    if RANDOM_NAME.is_match(stem) { format!("{BLANK}.{ending}") } else { name.to_owned() }
}

impl OutputWord {
    fn new(text: &str, is_quoted: bool, opens_clause: bool) -> Option<Self> {
        let place = text.contains('/').then(|| MOVABLE.captures(text)).flatten();
        let path = match &place {
            Some(place) if place.get(1).is_some() => temporary_name(text),
            Some(place) => text[place[0].len()..].to_owned(),
            None => text.to_owned(),
        };
        // A dependency is the same wherever it is installed.
        let installed =
            ["node_modules/", "site-packages/"].iter().find_map(|it| path.rsplit_once(it));
        let path = installed.map_or(path.as_str(), |(_, inside)| inside).to_lowercase();
        // An import of '../user' is not one of './user'.
        let counts =
            |part: &&str| !part.trim_matches('.').is_empty() || (is_quoted && *part == "..");
        let parts = path.split('/').filter(counts);
        let parts = Vec::from_iter(parts.map(str::to_owned));
        let is_plain = |words| !is_quoted && matches!(&parts[..], [word] if is_among(words, word));
        if parts.is_empty() || parts == [BLANK] || is_plain(FILLERS) {
            return None;
        }
        let is_telling = !is_plain(BOILERPLATE);
        let is_movable = place.is_some() && installed.is_none();
        let quoted = is_quoted.then(|| text.rsplit('/').next().unwrap_or_default().to_owned());
        Some(Self { parts, is_movable, quoted, is_telling, opens_clause })
    }

    pub fn text(&self) -> &str {
        self.parts.last().map_or("", String::as_str)
    }

    pub fn is(&self, other: &Self) -> bool {
        if let (Some(one), Some(another)) = (&self.quoted, &other.quoted)
            && one != another
            && one.eq_ignore_ascii_case(another)
        {
            return false;
        }
        let ends_with = |a: &Self, b: &Self| a.is_movable && a.parts.ends_with(&b.parts);
        if self.parts == other.parts || ends_with(self, other) || ends_with(other, self) {
            return true;
        }
        // One file in two checkouts has one folder, unless it is at the top of each.
        match (&self.parts[..], &other.parts[..]) {
            ([.., folder, name], [.., other_folder, other_name])
                if self.is_movable && other.is_movable =>
            {
                let may_be_tops = self.parts[0] != other.parts[0]
                    && !folder.starts_with('.')
                    && !other_folder.starts_with('.');
                name == other_name && (folder == other_folder || may_be_tops)
            }
            _ => false,
        }
    }
}

/// The line without colours, and with one spelling for what tools spell in several ways.
pub(super) fn plain(line: &str) -> String {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*[A-Za-z]"));
    static DRIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\b[A-Z]:/"));
    let line = COLOUR.replace_all(line, "").replace("\\\"", "\"").replace('\\', "/");
    let line = DRIVE.replace_all(&line, "/").replace("[::1]:", ":").replace(" ::1:", " :");
    match line.trim_end().strip_suffix(": not found") {
        Some(program) => format!("{program}: command not found"),
        None => line,
    }
}

fn steady(line: &str) -> String {
    let line = TIME.replace_all(line, BLANK);
    let line = SPEAKER.replace(&line, "");
    // Where a line quotes a name, that tells the failure, and the file is only where it showed.
    let line = SOURCE_LINE.replace_all(&line, if line.contains(QUOTES) { BLANK } else { "$1" });
    let blank = |found: &regex::Captures<'_>| {
        let text = &found[0];
        match text.split_once(char::is_whitespace) {
            // A word can be made of hexadecimal digits.
            _ if text.chars().all(char::is_alphabetic) => text.to_owned(),
            Some((_, signal)) if is_among("Killed Aborted Segmentation", signal.trim()) => {
                signal.to_owned()
            }
            _ if !text.starts_with(char::is_alphanumeric) => " ".to_owned(),
            _ => BLANK.to_owned(),
        }
    };
    let spelled = |found: &regex::Captures<'_>| {
        format!(" symbol{} ", HEXLOWER.encode(found.extract::<1>().1[0].as_bytes()))
    };
    SYMBOL.replace_all(&VARYING.replace_all(&line, blank), spelled).into_owned()
}

/// `line` is as `plain` gives it.
pub(super) fn words(line: &str) -> Vec<OutputWord> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || "_-./@~$+".contains(letter);
    let line = steady(line);
    let mut rest = line.as_str();
    let mut words = Vec::new();
    let mut opens_clause = true;
    while let Some(start) = rest.find(is_in_word) {
        let (before, from) = rest.split_at(start);
        let (run, after) =
            from.split_at(from.find(|letter| !is_in_word(letter)).unwrap_or(from.len()));
        opens_clause |= before.contains([':', ',', ';', ']', ')', '}']);
        let is_quoted = before.ends_with(QUOTES) && after.starts_with(QUOTES);
        let text = run.trim_start_matches(['-', '+']).trim_end_matches(['.', '-']);
        if text.contains(char::is_alphanumeric)
            && let Some(word) = OutputWord::new(text, is_quoted, opens_clause)
        {
            words.push(word);
            opens_clause = false;
        }
        rest = after;
    }
    words
}
