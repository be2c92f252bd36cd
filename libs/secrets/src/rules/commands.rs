//! Credentials with no name of their own: in the flags of common commands, in HTTP headers, in SQL.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};

use super::{GENERIC, formats, literals, reach};
use crate::{
    Certainty, Finding,
    bytes::{
        is_at, is_line_break, is_quote, skip, skip_back, skip_blanks, starts_with, starts_word,
    },
    names::Role,
    paths::Kind,
    values::{Position, judge},
};

#[derive(Clone, Copy)]
enum Lead {
    /// A command, one of whose flags is followed by a password.
    Flag(&'static [&'static str]),
    /// The same, by `user:password`.
    Login(&'static [&'static str]),
    /// The credential comes next.
    Next(Role),
    /// A call whose arguments are a user and a password.
    Pair,
    Authorization,
    Cookies,
    /// A call or a command that has a password somewhere among its arguments.
    Near,
    /// A command that reads one from a pipe.
    Piped,
    Pgpass,
    WebKey,
}

const LEADS: &[(&str, Lead)] = &[
    // The first that matches counts, so `mysqli(` is before `mysql`.
    ("mysqli_connect(", Lead::Near),
    ("mysql_connect(", Lead::Near),
    ("mysqli(", Lead::Near),
    ("pdo(", Lead::Near),
    ("getconnection(", Lead::Near),
    ("sequelize(", Lead::Near),
    ("jwt.sign(", Lead::Near),
    ("jwt.verify(", Lead::Near),
    ("jwt.encode(", Lead::Near),
    ("jwt.decode(", Lead::Near),
    ("create_user(", Lead::Near),
    ("create_superuser(", Lead::Near),
    ("bcrypt.hash(", Lead::Near),
    ("bcrypt.hashsync(", Lead::Near),
    ("wifi.begin(", Lead::Near),
    ("fernet(", Lead::Near),
    ("passwords:", Lead::Near),
    ("login:", Lead::Near),
    ("creds", Lead::Near),
    ("htpasswd ", Lead::Near),
    ("add_user ", Lead::Near),
    ("vault login ", Lead::Near),
    ("mc alias set ", Lead::Near),
    ("sqlplus ", Lead::Near),
    ("smbclient ", Lead::Near),
    ("identified by ", Lead::Next(Role::Password)),
    ("identified with ", Lead::Near),
    ("twine", Lead::Flag(&[" -p "])),
    ("zip", Lead::Flag(&[" -P "])),
    ("unzip", Lead::Flag(&[" -P "])),
    ("chpasswd", Lead::Piped),
    ("sudo -s", Lead::Piped),
    ("--password-stdin", Lead::Piped),
    ("--with-token", Lead::Piped),
    ("secret set ", Lead::Piped),
    ("secret put ", Lead::Piped),
    ("5432:", Lead::Pgpass),
    ("6432:", Lead::Pgpass),
    ("\"d\"", Lead::WebKey),
    ("\"p\"", Lead::WebKey),
    ("\"q\"", Lead::WebKey),
    ("\"dp\"", Lead::WebKey),
    ("\"dq\"", Lead::WebKey),
    ("\"qi\"", Lead::WebKey),
    ("\"k\"", Lead::WebKey),
    ("mysql", Lead::Flag(&[" -p"])),
    ("mariadb", Lead::Flag(&[" -p"])),
    ("sshpass", Lead::Flag(&[" -p ", " -p"])),
    ("docker login", Lead::Flag(&[" -p "])),
    ("podman login", Lead::Flag(&[" -p "])),
    ("registry login", Lead::Flag(&[" -p "])),
    ("az login", Lead::Flag(&[" -p "])),
    ("oc login", Lead::Flag(&[" -p "])),
    ("mongo", Lead::Flag(&[" -p "])),
    ("cqlsh", Lead::Flag(&[" -p "])),
    ("redis-cli", Lead::Flag(&[" -a "])),
    ("valkey-cli", Lead::Flag(&[" -a "])),
    ("sqlcmd", Lead::Flag(&[" -P "])),
    ("mosquitto_", Lead::Flag(&[" -P "])),
    ("ldapsearch", Lead::Flag(&[" -w "])),
    ("ldapmodify", Lead::Flag(&[" -w "])),
    ("ldapadd", Lead::Flag(&[" -w "])),
    ("curl", Lead::Login(&[" -u ", " --user ", " --user=", " --proxy-user ", " -u"])),
    ("lftp", Lead::Login(&[" -u "])),
    ("convertto-securestring ", Lead::Next(Role::Password)),
    ("bearer ", Lead::Next(Role::Token)),
    ("auth=(", Lead::Pair),
    ("login(", Lead::Pair),
    ("httpbasicauth(", Lead::Pair),
    ("setbasicauth(", Lead::Pair),
    ("networkcredential(", Lead::Pair),
    ("authorization", Lead::Authorization),
    ("cookie: ", Lead::Cookies),
    ("--cookie ", Lead::Cookies),
];
const LONGEST_COMMAND: usize = 400;

static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostFirst);
    builder.build(LEADS.iter().map(|(word, _)| word)).expect("the words are few and short")
});

/// Where the value of the first of these flags starts, in the command that goes on at `from`.
fn after_flag(text: &[u8], from: usize, flags: &[&str]) -> Option<usize> {
    // An image's tag or a URL's scheme is no command.
    if is_at(text, skip(text, from, 12, |byte| byte.is_ascii_alphabetic()), b":+/") {
        return None;
    }
    for at in from..text.len().min(from + LONGEST_COMMAND) {
        let is_continued = || text[..at].trim_ascii_end().ends_with(b"\\");
        match text[at] {
            b' ' if is_at(text, at + 1, b"|&") => return None,
            b' ' if is_at(text, at + 1, b"-") => {
                let flag = flags.iter().find(|flag| text[at..].starts_with(flag.as_bytes()));
                if let Some(flag) = flag {
                    return Some(at + flag.len());
                }
            }
            b';' if is_at(text, at + 1, b" ") => return None,
            byte if is_line_break(byte) && !is_continued() => return None,
            _ => {}
        }
    }
    None
}

fn value(text: &[u8], at: usize, role: Role, kind: Kind) -> Option<Finding> {
    let literal = literals::read(text, at)?;
    let value = &text[literal.range.clone()];
    // Docker's `-p` comes after the name of a container too.
    if value.iter().all(|byte| byte.is_ascii_digit() || b":.".contains(byte)) && value.len() < 22 {
        return None;
    }
    // As in `Bearer realm="shop"`.
    if value.ends_with(b"=") && is_at(text, literal.range.end, b"\"\\") && value.contains(&b'_') {
        return None;
    }
    let position = if literal.is_quoted { Position::Quoted } else { Position::Setting };
    let certainty = judge(value, role, position, kind)?;
    Some(Finding::new(literal.whole(text, at), GENERIC, certainty))
}

fn login(text: &[u8], at: usize, kind: Kind) -> Option<Finding> {
    let Range { start, end } = literals::read(text, at)?.range;
    let colon = skip(text, start, end - start, |byte| byte != b':' && byte != b',');
    let judged = |range: Range<usize>, role| {
        let certainty = judge(text.get(range.clone())?, role, Position::Setting, kind)?;
        Some(Finding::new(range, GENERIC, certainty))
    };
    judged(colon + 1..end, Role::Password).or_else(|| judged(start..colon, Role::Vague))
}

/// What `echo` gives to the command that `at` is in.
fn piped(text: &[u8], at: usize, kind: Kind) -> Option<Finding> {
    let line = skip_back(text, at, LONGEST_COMMAND, |byte| !is_line_break(byte));
    let pipe = line + memchr::memrchr(b'|', &text[line..at])?;
    let echo = line + memchr::memmem::rfind(&text[line..pipe], b"echo ")? + "echo ".len();
    let start = if is_at(text, echo, b"-") { pipe.min(echo + "-n ".len()) } else { echo };
    let end = literals::read(text, start)?.range.end;
    match () {
        () if skip(text, end, 4, |byte| is_quote(byte) || byte == b' ') != pipe => None,
        () if starts_with(&text[at..], "chpasswd") => login(text, start, kind),
        () => value(text, start, Role::Password, kind),
    }
}

fn second_string(text: &[u8], from: usize, kind: Kind) -> Option<Finding> {
    let user = literals::read(text, from).filter(|it| it.is_quoted)?;
    let at = skip(text, user.range.end, 4, |byte| is_quote(byte) || b", ".contains(&byte)) - 1;
    let range = literals::read(text, at).filter(|it| it.is_quoted && at > user.range.end)?.range;
    let certainty = judge(&text[range.clone()], Role::Password, Position::Loose, kind.in_quotes())?;
    Some(Finding::new(range, GENERIC, certainty))
}

fn authorization(text: &[u8], from: usize, kind: Kind) -> Option<Finding> {
    let is_between = |byte: u8| is_quote(byte) || b" \t:=,]\\>".contains(&byte);
    let scheme = skip(text, from, 12, is_between);
    let schemes = ["basic ", "bearer ", "token ", "bot ", "apikey ", "api-key ", "key ", "ssws "];
    let is_header = text[from..scheme].iter().any(|byte| b":=,".contains(byte));
    match schemes.into_iter().find(|it| starts_with(&text[scheme..], it)) {
        _ if !is_header => None,
        Some(name) => value(text, skip_blanks(text, scheme + name.len()), Role::Key, kind),
        None => value(text, scheme, Role::Vague, kind),
    }
}

fn cookies(text: &[u8], from: usize, kind: Kind, found: &mut Vec<Finding>) -> usize {
    let mut at = skip(text, from, 1, is_quote);
    loop {
        let name_end = skip(text, at, 80, |it| it.is_ascii_alphanumeric() || b"_.-".contains(&it));
        if !is_at(text, name_end, b"=") {
            return at;
        }
        let is_in_cookie = |byte: u8| byte > b' ' && !is_quote(byte) && !b";\\".contains(&byte);
        let range = name_end + 1..skip(text, name_end, usize::MAX, is_in_cookie);
        let judged = judge(&text[range.clone()], Role::Token, Position::Setting, kind);
        at = skip(text, range.end, 2, |byte| byte == b';' || byte == b' ');
        let certainty = judged.map(|it| if range.len() < 20 { Certainty::Possible } else { it });
        found.extend(certainty.map(|it| Finding::new(range, GENERIC, it)));
    }
}

pub fn find(text: &[u8], kind: Kind, found: &mut Vec<Finding>) {
    let mut from = 0;
    while let Some(word) = WORDS.find(&text[from..]) {
        let start = from + word.start();
        let is_word = starts_word(text, start);
        from += word.end();
        let finding = match LEADS[word.pattern()].1 {
            _ if !is_word => None,
            Lead::Flag(flags) => {
                after_flag(text, from, flags).and_then(|at| value(text, at, Role::Password, kind))
            }
            Lead::Login(flags) => {
                after_flag(text, from, flags).and_then(|at| login(text, at, kind))
            }
            Lead::Next(Role::Password) if !is_at(text, from, b"'\"\\") => {
                reach::value_after(text, from, 1, Role::Password, kind)
            }
            Lead::Near => reach::value_after(text, from, reach::FAR, Role::Password, kind),
            Lead::Piped => piped(text, start, kind),
            Lead::Pgpass => formats::pgpass(text, from, kind),
            Lead::WebKey => formats::web_key(text, from),
            Lead::Next(role) => value(text, from, role, kind),
            Lead::Pair => second_string(text, from, kind),
            Lead::Authorization => authorization(text, from, kind),
            Lead::Cookies => {
                from = cookies(text, from, kind, found);
                None
            }
        };
        from = finding.as_ref().map_or(from, |it| it.range.end.max(from));
        found.extend(finding);
    }
}
