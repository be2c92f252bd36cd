//! Calls within Rust macros, whose arguments the grammar leaves as bare tokens.

use tree_sitter::Node;

use super::{reader::Reader, rust_paths, syntax::Syntax};
use crate::{
    Kind,
    outline::{Term, UNKNOWN},
};

/// A macro's name keeps its `!`, which sets it apart from a function's.
pub fn definition<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let (name, at) = reader.name_of(node);
    reader.define((&format!("{name}!"), at), Kind::Macro, None, |reader, _| {
        for body in node.parts().into_iter().filter_map(|rule| rule.field("right")) {
            tokens(reader, body);
        }
        UNKNOWN
    })
}

pub fn invocation<'a>(reader: &mut Reader<'a>, node: Node<'a>) -> Term {
    let path = node.field("macro");
    invoke(reader, reader.text(path.field("name").or(path)));
    node.parts().pop().map_or(UNKNOWN, |arguments| reader.block(|reader| tokens(reader, arguments)))
}

fn invoke(reader: &mut Reader, name: &str) {
    let callee = reader.name(&format!("{name}!"));
    reader.call(callee);
}

/// Follows chains such as `a::b(c)?.d()`. Any other token ends the chain.
fn tokens<'a>(reader: &mut Reader<'a>, tree: Node<'a>) -> Term {
    let all: Vec<Node> = tree.children(&mut tree.walk()).filter(|node| !node.is_extra()).collect();
    let texts: Vec<&str> = all.iter().map(|token| reader.text(*token)).collect();
    let text = |at: usize| texts.get(at).copied().unwrap_or_default();
    let mut chain = UNKNOWN;
    let mut at = 0;
    while let Some(&token) = all.get(at) {
        let before = text(at.wrapping_sub(1));
        let word = text(at);
        let after = text(at + 1);
        at += 1;
        chain = match token.kind() {
            "token_tree" | "token_repetition" => {
                reader.descend(|reader| tokens(reader, token));
                if word.starts_with('(') { reader.call(chain) } else { UNKNOWN }
            }
            "::" if after == "<" => {
                at += generics_length(&texts[at..]);
                chain
            }
            "." | "::" | "?" | "await" => chain,
            _ if before == "." || before == "::" => reader.member(chain, word),
            "identifier" if after == "!" => {
                invoke(reader, word);
                UNKNOWN
            }
            "identifier" if before == "|" && (after == "|" || after == ",") => {
                let value = reader.or_as_named(UNKNOWN, word);
                reader.set_local(word, value);
                UNKNOWN
            }
            "identifier" if before == "fn" || after == ":" || after == "=" => UNKNOWN,
            // Probably a variable that these tokens declare.
            "identifier" if after == "." && word.starts_with(char::is_lowercase) => {
                reader.local(word).unwrap_or(UNKNOWN)
            }
            "identifier" | "self" | "super" | "crate" if after == "::" => {
                rust_paths::start(reader, word)
            }
            "identifier" | "self" => reader.name(word),
            "metavariable" if word == "$crate" => rust_paths::start(reader, word),
            _ => {
                reader.refer(chain);
                UNKNOWN
            }
        };
    }
    UNKNOWN
}

/// How many tokens reach from a `<` to its `>`.
fn generics_length(tokens: &[&str]) -> usize {
    let mut open = 0;
    let closes = |token: &&str| {
        open += match *token {
            "<" => 1,
            ">" => -1,
            ">>" => -2,
            _ => 0,
        };
        open <= 0
    };
    tokens.iter().position(closes).map_or(tokens.len(), |last| last + 1)
}
