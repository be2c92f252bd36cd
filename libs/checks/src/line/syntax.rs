//! The grammar of a shell line. It takes any text, and makes the most of what it cannot parse.

/// What is nested deeper is passed over.
const DEEPEST: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    Start,
    And,
    Or,
}

pub(super) struct Pipeline<'a> {
    /// How it is joined to the one before.
    pub link: Link,
    pub stages: Vec<Stage<'a>>,
    pub is_negated: bool,
    pub is_background: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nesting {
    Subshell,
    Braces,
    /// A loop, a condition or a function, whose commands run any number of times.
    Block,
    /// `$(…)`, whose output is not shown.
    Substitution,
}

/// A simple command, or else commands in brackets.
#[derive(Default)]
pub(super) struct Stage<'a> {
    /// Without their quotes.
    pub words: Vec<String>,
    /// The words as they were typed.
    pub typed: &'a str,
    pub nested: Vec<(Nesting, Vec<Pipeline<'a>>)>,
    /// The files that it is redirected to.
    pub writes: Vec<String>,
    /// The one that takes its standard output.
    pub stdout: Option<String>,
    pub joins_stderr: bool,
    pub hides_stderr: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Closer {
    End,
    Bracket,
    Word(&'static str),
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    /// The words that end the here-documents which begin after this line.
    documents: Vec<String>,
}

pub(super) fn parse(text: &str) -> Vec<Pipeline<'_>> {
    let text = text.trim_start_matches('\u{feff}');
    Parser { text, at: 0, depth: 0, documents: Vec::new() }.list(Closer::End)
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, sign: &str) -> bool {
        let is_there = self.rest().starts_with(sign);
        self.at += if is_there { sign.len() } else { 0 };
        is_there
    }

    /// The text before `end`, which is passed too.
    fn through(&mut self, end: &str) -> &'a str {
        let before = self.rest().split(end).next().unwrap_or_default();
        self.at += before.len();
        self.eat(end);
        before
    }

    fn skip_blanks(&mut self) {
        while [" ", "\t", "\r", "\\\n", "\\\r\n", "`\n", "`\r\n"].iter().any(|it| self.eat(it)) {}
        if self.peek() == Some(b'#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    fn skip_documents(&mut self) {
        for end in std::mem::take(&mut self.documents) {
            while self.peek().is_some() && self.through("\n").trim() != end {}
        }
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        let ends = |it: char| it.is_ascii_whitespace() || ";&|()<>".contains(it);
        let after = self.rest().strip_prefix(keyword);
        after.is_some_and(|it| it.chars().next().is_none_or(ends)) && self.eat(keyword)
    }

    fn nested(&mut self, closer: Closer) -> Vec<Pipeline<'a>> {
        if self.depth == DEEPEST {
            self.at = self.text.len();
            return Vec::new();
        }
        self.depth += 1;
        let list = self.list(closer);
        self.depth -= 1;
        list
    }

    fn list(&mut self, closer: Closer) -> Vec<Pipeline<'a>> {
        let mut list = Vec::<Pipeline>::new();
        let mut link = Link::Start;
        loop {
            self.skip_blanks();
            if self.peek().is_none() || matches!(closer, Closer::Word(it) if self.eat_keyword(it)) {
                return list;
            }
            if self.eat(")") {
                match closer {
                    Closer::Bracket => return list,
                    // What came before was a pattern.
                    Closer::Word("esac") => drop(list.pop()),
                    _ => {}
                }
            } else if self.eat("\n") {
                self.skip_documents();
            } else if self.eat("&&") {
                link = Link::And;
            } else if self.eat("||") {
                link = Link::Or;
            } else if !self.eat(";")
                && !["then", "do", "else", "elif"].iter().any(|it| self.eat_keyword(it))
            {
                list.push(self.pipeline(link));
                link = Link::Start;
            }
        }
    }

    fn pipeline(&mut self, link: Link) -> Pipeline<'a> {
        let is_negated = self.eat_keyword("!");
        // PowerShell's way to call a program.
        self.eat("& ");
        let mut stages = vec![self.stage()];
        while !self.rest().starts_with("||") && self.eat("|") {
            let joins_stderr = self.eat("&");
            stages.iter_mut().rev().take(1).for_each(|it| it.joins_stderr |= joins_stderr);
            self.skip_blanks();
            while self.eat("\n") {
                self.skip_documents();
                self.skip_blanks();
            }
            stages.push(self.stage());
        }
        let is_background = !self.rest().starts_with("&&") && self.eat("&");
        Pipeline { link, stages, is_negated, is_background }
    }

    fn compound(&mut self) -> Option<(Nesting, Vec<Pipeline<'a>>)> {
        const BLOCKS: [(&str, &str); 5] =
            [("if", "fi"), ("for", "done"), ("while", "done"), ("until", "done"), ("case", "esac")];
        if self.eat("(") {
            return Some((Nesting::Subshell, self.nested(Closer::Bracket)));
        }
        if self.eat_keyword("{") {
            return Some((Nesting::Braces, self.nested(Closer::Word("}"))));
        }
        let &(opener, closer) = BLOCKS.iter().find(|(opener, _)| self.eat_keyword(opener))?;
        let mut list = self.nested(Closer::Word(closer));
        if opener == "for" && !list.is_empty() {
            list.remove(0);
        }
        Some((Nesting::Block, list))
    }

    fn stage(&mut self) -> Stage<'a> {
        let mut stage = Stage::default();
        self.skip_blanks();
        if self.eat("time ") {
            self.skip_blanks();
            self.eat("-p ");
        }
        stage.nested.extend(self.compound());
        let start = self.at;
        loop {
            self.skip_blanks();
            if self.redirection(&mut stage) {
                continue;
            }
            match self.peek() {
                None | Some(b'\n' | b';' | b'&' | b'|' | b')') => return stage,
                Some(b'(') if self.eat("()") => {
                    stage.words.clear();
                    self.skip_blanks();
                    stage.nested.extend(self.compound().map(|(_, body)| (Nesting::Block, body)));
                }
                // The items of an array.
                Some(b'(') if self.eat("(") => drop(self.nested(Closer::Bracket)),
                Some(_) => {
                    let word = self.word(&mut stage);
                    stage.words.push(word);
                    stage.typed = self.text[start..self.at].trim_start();
                }
            }
        }
    }

    fn redirection(&mut self, stage: &mut Stage<'a>) -> bool {
        let (stream, sign) = match self.rest().as_bytes() {
            [sign @ (b'<' | b'>'), ..] => (None, *sign),
            [stream @ (b'0'..=b'9' | b'&' | b'*'), sign @ b'>', ..] => (Some(*stream), *sign),
            _ => return false,
        };
        self.at += 1 + usize::from(stream.is_some());
        if self.eat("(") {
            stage.nested.push((Nesting::Substitution, self.nested(Closer::Bracket)));
            return true;
        }
        let is_document = sign == b'<' && !self.eat("<<") && (self.eat("<-") || self.eat("<"));
        let is_copy = self.eat("&");
        if sign == b'>' && !self.eat(">") {
            self.eat("|");
        }
        self.skip_blanks();
        let target = self.word(stage);
        if sign == b'<' {
            // A number is the operand of a shift.
            if is_document && target.starts_with(|it: char| !it.is_ascii_digit()) {
                self.documents.push(target);
            }
        } else if is_copy && target.len() <= 1 {
            stage.joins_stderr |= target == "1";
        } else {
            stage.joins_stderr |= is_copy || matches!(stream, Some(b'&' | b'*'));
            match stream {
                Some(b'2') => stage.hides_stderr = true,
                Some(b'3'..=b'9') => {}
                _ => stage.stdout = Some(target.clone()),
            }
            stage.writes.push(target);
        }
        true
    }

    fn word(&mut self, stage: &mut Stage<'a>) -> String {
        let mut word = String::new();
        let mut is_quoted = false;
        while let Some(letter) = self.rest().chars().next() {
            let ends = matches!(letter, ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|');
            if !is_quoted && (ends || matches!(letter, '<' | '>' | '(' | ')')) {
                break;
            }
            let start = self.at;
            self.at += letter.len_utf8();
            match letter {
                '"' => is_quoted = !is_quoted,
                '\'' if !is_quoted => word.push_str(self.through("'")),
                '\\' => self.escape(&mut word, is_quoted),
                '$' if self.eat("((") => word.extend(["$((", self.through("))"), "))"]),
                '$' if self.eat("{") => word.extend(["${", self.through("}"), "}"]),
                '$' if self.eat("(") => {
                    stage.nested.push((Nesting::Substitution, self.nested(Closer::Bracket)));
                    word.push_str(&self.text[start..self.at]);
                }
                '$' if !is_quoted && self.eat("'") => {
                    word.push_str(self.through("'"));
                    while word.ends_with('\\') && self.peek().is_some() {
                        word.extend(["'", self.through("'")]);
                    }
                }
                _ => word.push(letter),
            }
        }
        word
    }

    /// After a backslash. One inside a plain word is kept, as it is then part of a Windows path.
    fn escape(&mut self, word: &mut String, is_quoted: bool) {
        let Some(next) = self.rest().chars().next() else { return };
        let is_kept = match is_quoted {
            true => !"\"\\$`\n".contains(next),
            false => !word.is_empty() && (next.is_alphanumeric() || "._".contains(next)),
        };
        if is_kept {
            word.push('\\');
        } else if !self.eat("\n") && !self.eat("\r\n") {
            word.push(next);
            self.at += next.len_utf8();
        }
    }
}
