//! Turns the bytes of one file into its outline.

mod go;
mod java;
mod python;
mod reader;
mod rust;
mod rust_macros;
mod rust_paths;
mod script;
mod script_modules;
mod syntax;

use std::{
    ops::ControlFlow,
    time::{Duration, Instant},
};

use reader::Reader;
use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use crate::{
    Problem,
    language::{Format, Language},
    outline::Outline,
};

/// Recovering from errors can take far longer than parsing.
const PARSE_TIME: Duration = Duration::from_secs(10);
const MINIFIED_MEAN_LINE_BYTES: usize = 500;

/// An error means that nothing was read; a problem beside the outline, that a part was not.
pub fn outline(
    path: &str,
    format: Format,
    bytes: &[u8],
) -> Result<(Outline, Option<Problem>), Problem> {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    let text = text.trim_start_matches('\u{feff}');
    let language = format.language();
    if let Format::Manifest(_) = format {
        return Ok((Outline { package: package_name(language, text), ..Outline::default() }, None));
    }
    // Source may hold a stray NUL in a string; UTF-16 and binary files are full of them.
    if bytes.iter().filter(|byte| **byte == 0).count() * 500 > bytes.len().max(500) {
        return Err(Problem::NotText);
    }
    if path.ends_with(".min.js") || text.len() > MINIFIED_MEAN_LINE_BYTES * text.lines().count() {
        return Err(Problem::Minified);
    }
    let tree = parse(&language.grammar(path), text).ok_or(Problem::ParseTimeout)?;
    let visit = match language {
        Language::Rust => rust::visit,
        Language::Script => script::visit,
        Language::Python => python::visit,
        Language::Go => go::visit,
        Language::Java => java::visit,
    };
    let mut reader = Reader::new(text, language, visit);
    reader.children(tree.root_node());
    let syntax_error = tree.root_node().has_error().then_some(Problem::SyntaxError);
    Ok((reader.outline, reader.problem.or(syntax_error)))
}

fn parse(grammar: &tree_sitter::Language, text: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(grammar).expect("the grammars suit this version of tree-sitter");
    let started = Instant::now();
    let mut in_time = |_: &ParseState| match started.elapsed() < PARSE_TIME {
        true => ControlFlow::Continue(()),
        false => ControlFlow::Break(()),
    };
    parser.parse_with_options(
        &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
        None,
        Some(ParseOptions::new().progress_callback(&mut in_time)),
    )
}

fn package_name(language: Language, manifest: &str) -> Option<String> {
    match language {
        Language::Rust => {
            let manifest = toml_edit::Document::parse(manifest).ok()?;
            let name = |table| manifest.get(table)?.get("name")?.as_str();
            Some(name("lib").or_else(|| name("package"))?.replace('-', "_"))
        }
        Language::Script => {
            let manifest: serde_json::Value = serde_json::from_str(manifest).ok()?;
            Some(manifest["name"].as_str()?.to_owned())
        }
        _ => {
            let line = manifest.lines().find_map(|line| line.strip_prefix("module"))?;
            Some(line.split_whitespace().next()?.trim_matches('"').to_owned())
        }
    }
}
