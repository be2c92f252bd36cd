//! The calls of tools in the JavaScript that Codex's model gives to `exec`. Nothing is run: an
//! argument is known if it is written out, or is a variable that was set to such a value or goes
//! through a list of them.

use std::{collections::HashMap, iter::Peekable, str::CharIndices};

use serde_json::{Map, Value};

const DEEPEST: usize = 32;
/// Variables can multiply a text, so a script may make only so many bytes for each of its own.
const MOST_GROWTH: usize = 64;

pub struct ToolCall {
    pub tool: String,
    /// What cannot be known in it is null.
    pub input: Value,
}

#[derive(PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Text(String),
    Template(String),
    Sign(char),
}

use Token::{Sign, Template, Text, Word};

type Letters<'a> = Peekable<CharIndices<'a>>;

fn tokens(script: &str) -> Vec<Token<'_>> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
    let mut tokens = Vec::new();
    let mut letters = script.char_indices().peekable();
    let skip_to = |letters: &mut Letters, end: usize| {
        while letters.next_if(|(place, _)| *place < end).is_some() {}
    };
    while let Some((start, letter)) = letters.next() {
        let rest = &script[start..];
        let after = |end: &str| rest.find(end).map_or(script.len(), |it| start + it + end.len());
        match letter {
            '/' if rest.starts_with("//") => skip_to(&mut letters, after("\n")),
            '/' if rest.starts_with("/*") => skip_to(&mut letters, after("*/")),
            '"' | '\'' => tokens.push(Text(quoted(&mut letters, letter, false))),
            '`' if tokens.ends_with(&[Word("String"), Sign('.'), Word("raw")]) => {
                tokens.truncate(tokens.len() - 3);
                tokens.push(Template(quoted(&mut letters, letter, true)));
            }
            '`' => tokens.push(Template(quoted(&mut letters, letter, false))),
            _ if is_in_word(letter) => {
                let word = rest.split(|letter| !is_in_word(letter)).next().unwrap_or(rest);
                skip_to(&mut letters, start + word.len());
                tokens.push(Word(word));
            }
            _ if letter.is_whitespace() => {}
            _ => tokens.push(Sign(letter)),
        }
    }
    tokens
}

fn quoted(letters: &mut Letters, quote: char, is_raw: bool) -> String {
    let mut text = String::new();
    while let Some((_, letter)) = letters.next() {
        // A quote in a regular expression opens no text, and must not swallow the next lines.
        if letter == quote || (letter == '\n' && quote != '`') {
            break;
        }
        if letter != '\\' {
            text.push(letter);
            continue;
        }
        match letters.next().map(|(_, escaped)| escaped) {
            Some(escaped) if is_raw => text.extend(['\\', escaped]),
            Some('n') => text.push('\n'),
            Some('t') => text.push('\t'),
            Some('r') => text.push('\r'),
            Some('x') => text.push(by_number(letters, 2)),
            Some('u') => text.push(by_number(letters, 4)),
            Some('\n') | None => {}
            Some(escaped) => text.push(escaped),
        }
    }
    text
}

fn by_number(letters: &mut Letters, digits: usize) -> char {
    let digit = |_| letters.next_if(|(_, it)| it.is_ascii_hexdigit()).map(|(_, it)| it);
    let number: String = (0..digits).map_while(digit).collect();
    u32::from_str_radix(&number, 16).ok().and_then(char::from_u32).unwrap_or('?')
}

/// The variables of a loop, and the list that it goes through.
struct Loop<'a> {
    names: Vec<&'a str>,
    /// Whether each item is a list, with a value for each name.
    is_spread: bool,
    items: Vec<Value>,
}

#[derive(Default)]
struct Scope<'a> {
    /// Each with the room that it took.
    variables: HashMap<&'a str, (Value, usize)>,
    last_loop: Option<Loop<'a>>,
    /// Whether a name without a value was met.
    has_unknown: bool,
    room: usize,
}

pub fn calls(script: &str) -> Vec<ToolCall> {
    let tokens = tokens(script);
    let mut scope = Scope { room: script.len() * MOST_GROWTH, ..Scope::default() };
    let mut calls = Vec::new();
    for start in 0..tokens.len() {
        match &tokens[start..] {
            [Word("const" | "let" | "var"), Word(name), Sign('='), rest @ ..] => {
                let room = scope.room;
                let value = scope.value(&mut &*rest, 0);
                scope.variables.insert(name, (value, room - scope.room));
            }
            [Word(list), Sign('.'), Word("map" | "forEach"), Sign('('), rest @ ..] => {
                scope.enter_loop(rest, list);
            }
            [Word("for"), Sign('('), Word(_), rest @ ..] => {
                let of = rest.iter().take(DEEPEST).position(|token| *token == Word("of"));
                if let Some(Word(list)) = of.and_then(|of| rest.get(of + 1)) {
                    scope.enter_loop(rest, list);
                }
            }
            [Word("tools"), Sign('.'), Word(tool), Sign('('), rest @ ..] => {
                let inputs = scope.inputs(rest).into_iter();
                calls.extend(inputs.map(|input| ToolCall { tool: (*tool).to_owned(), input }));
            }
            _ => {}
        }
    }
    calls
}

impl<'a> Scope<'a> {
    fn enter_loop(&mut self, mut pattern: &[Token<'a>], list: &str) {
        while let [Word("async") | Sign('('), rest @ ..] = pattern {
            pattern = rest;
        }
        let is_spread = pattern.first() == Some(&Sign('['));
        let name = |token: &Token<'a>| if let Word(name) = token { Some(*name) } else { None };
        let names = if is_spread {
            pattern[1..].iter().step_by(2).take(DEEPEST).map_while(name)
        } else {
            pattern.iter().step_by(2).take(1).map_while(name)
        };
        if let Value::Array(items) = self.variable(list) {
            self.last_loop = Some(Loop { names: names.collect(), is_spread, items });
        }
    }

    /// The input of one call; or of each, if it depends on a loop's variables.
    fn inputs(&mut self, tokens: &[Token<'a>]) -> Vec<Value> {
        self.has_unknown = false;
        let input = self.value(&mut &*tokens, 0);
        let Some(walk) = self.last_loop.take().filter(|_| self.has_unknown) else {
            return vec![input];
        };
        let mut inputs = Vec::new();
        for item in &walk.items {
            for (place, name) in walk.names.iter().enumerate() {
                let value = if walk.is_spread { &item[place] } else { item };
                self.variables.insert(name, (value.clone(), value.to_string().len()));
            }
            inputs.push(self.value(&mut &*tokens, 0));
        }
        self.variables.retain(|name, _| !walk.names.contains(name));
        if inputs.iter().all(|each| *each == input) { vec![input] } else { inputs }
    }

    fn spend(&mut self, bytes: usize) -> bool {
        self.room = self.room.saturating_sub(bytes + 1);
        self.room > 0
    }

    fn variable(&mut self, name: &str) -> Value {
        let size = self.variables.get(name).map(|(_, size)| *size);
        self.has_unknown |= size.is_none();
        match size {
            Some(size) if self.spend(size) => self.variables[name].0.clone(),
            _ => Value::Null,
        }
    }

    /// Reads an expression to its end.
    fn value(&mut self, tokens: &mut &[Token<'a>], depth: usize) -> Value {
        let mut value = self.term(tokens, depth);
        loop {
            value = match (*tokens, value) {
                ([Sign('+'), rest @ ..], Value::String(text)) => {
                    *tokens = rest;
                    let more = plain(&self.term(tokens, depth));
                    more.map_or(Value::Null, |more| (text + &more).into())
                }
                ([Sign('.'), Word("join"), Sign('('), Text(glue), Sign(')'), rest @ ..], list) => {
                    *tokens = rest;
                    let parts: Option<Vec<_>> =
                        list.as_array().and_then(|items| items.iter().map(plain).collect());
                    let parts = parts.filter(|parts| self.spend(parts.len() * glue.len()));
                    parts.map(|parts| parts.join(glue)).into()
                }
                ([Sign('.'), Word(name), rest @ ..], mut object) => {
                    *tokens = rest;
                    object.get_mut(name).map(Value::take).unwrap_or_default()
                }
                ([] | [Sign(',' | ';' | ')' | ']' | '}') | Word(_), ..], value) => return value,
                _ => {
                    self.pass_over(tokens);
                    return Value::Null;
                }
            };
        }
    }

    fn term(&mut self, tokens: &mut &[Token<'a>], depth: usize) -> Value {
        let Some((first, rest)) = tokens.split_first() else { return Value::Null };
        *tokens = rest;
        let size = if let Text(text) | Template(text) = first { text.len() } else { 0 };
        if depth > DEEPEST || !self.spend(size) {
            *tokens = &[];
            return Value::Null;
        }
        match first {
            Text(text) => text.as_str().into(),
            Template(text) => self.filled(text).into(),
            Word(word) => word.replace('_', "").parse().unwrap_or_else(|_| self.variable(word)),
            Sign('[') => {
                let mut items = Vec::new();
                while has_more(tokens) {
                    items.push(self.value(tokens, depth + 1));
                }
                items.into()
            }
            Sign('{') => self.object(tokens, depth).into(),
            Sign(_) => Value::Null,
        }
    }

    fn object(&mut self, tokens: &mut &[Token<'a>], depth: usize) -> Map<String, Value> {
        let mut object = Map::new();
        while has_more(tokens) {
            let key = match *tokens {
                [Word(key), ..] => (*key).to_owned(),
                [Text(key), ..] => key.clone(),
                _ => String::new(),
            };
            if let [_, Sign(':'), rest @ ..] = *tokens {
                *tokens = rest;
            }
            object.insert(key, self.value(tokens, depth + 1));
        }
        object
    }

    /// What is not known stays as it is written.
    fn filled(&mut self, template: &str) -> String {
        let mut parts = template.split("${");
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let known = part
                .split_once('}')
                .and_then(|(name, rest)| Some(plain(&self.variable(name.trim()))? + rest));
            text += &known.unwrap_or_else(|| format!("${{{part}"));
        }
        text
    }

    /// Goes to the end of an expression that is not understood.
    fn pass_over(&mut self, tokens: &mut &[Token]) {
        let mut depth = 0;
        while let Some((first, rest)) = tokens.split_first() {
            match first {
                Sign(',' | ';' | ')' | ']' | '}') if depth == 0 => return,
                Sign('(' | '[' | '{') => depth += 1,
                Sign(')' | ']' | '}') => depth -= 1,
                _ => {}
            }
            *tokens = if self.spend(0) { rest } else { &[] };
        }
    }
}

/// Goes to the next item of a list or object, or else past its end.
fn has_more(tokens: &mut &[Token]) -> bool {
    while let [Sign(','), rest @ ..] = *tokens {
        *tokens = rest;
    }
    if let [Sign(']' | '}'), rest @ ..] = *tokens {
        *tokens = rest;
        return false;
    }
    !tokens.is_empty()
}

fn plain(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| Some(value.as_number()?.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(script: &str) -> Vec<String> {
        let command = |call: &ToolCall| call.input["cmd"].as_str().unwrap_or("?").to_owned();
        calls(script).iter().map(command).collect()
    }

    #[test]
    fn an_argument_is_known_without_running_the_script() {
        let table: [(&str, &[&str]); 11] = [
            (r#"await tools.x({"cmd":"a \"b\"\n\u00e9",tty:true})"#, &["a \"b\"\né"]),
            ("tools.x({ n: f(1, 2), cmd: 'a', }); tools.x({cmd: `b\nc`})", &["a", "b\nc"]),
            ("// tools.x({cmd:'no'})\ntools.x({cmd:'tools.x({cmd:1})'})", &["tools.x({cmd:1})"]),
            ("const cmd = 'a ' + 'b'\nconst r = await tools.x({cmd})", &["a b"]),
            ("const c = ['a', 'b'].join(' && '); tools.x({cmd: c})", &["a && b"]),
            ("const l = [1, 2]; l.map(async n => tools.x({cmd: `a ${n}`}))", &["a 1", "a 2"]),
            (
                "const l = [['p', 'a'], ['q', 'b']]; l.map(([n, cmd]) => tools.x({cmd}))",
                &["a", "b"],
            ),
            ("const l = [{c: 'a'}, {c: 'b'}]; for (const o of l) tools.x({cmd: o.c})", &["a", "b"]),
            (r"tools.x({cmd: String.raw`a\n ${who}`})", &[r"a\n ${who}"]),
            ("x.filter(y => /it's/.test(y))\ntools.x({cmd: 'a'})", &["a"]),
            ("tools.x({cmd: late ? 'a' : 'b'}); tools.x({cmd: 'a' + f()})", &["?", "?"]),
        ];
        for (script, expected) in table {
            assert_eq!(commands(script), expected, "{script}");
        }
    }

    #[test]
    fn a_script_that_nests_or_grows_without_end_is_given_up() {
        let doubling = format!("let a = 'xy'; {} tools.x({{cmd: a}})", "let a = a + a;".repeat(99));
        for script in [format!("tools.x({}", "[{".repeat(50_000)), doubling] {
            assert_eq!(commands(&script), ["?"]);
        }
    }
}
