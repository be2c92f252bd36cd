//! Acceptance criteria, from a list or from plain lines.

use crate::{
    Criterion,
    words::{paragraphs, pattern},
};

/// The list's items, and the text that is none of them. Items are often typed in ways that Markdown
/// does not allow, so this goes by lines.
pub(crate) fn listed(text: &str) -> (Vec<Criterion>, String) {
    let item = pattern!(concat!(
        r"^\s*(?:(?:[-*+•]|[0-9]{1,4}[.)])(?:\s*\[([ xX]?)\]\s*|\s+|$)|\[([ xX])\]\s*)",
        r"(?:#[0-9]+\s+)?",
    ));
    let mut criteria = Vec::<Criterion>::new();
    let mut rest = String::new();
    let mut in_item = false;
    let mut in_fence = false;
    for line in text.lines() {
        let is_fence = line.trim_start().starts_with("```");
        in_fence ^= is_fence;
        let start = item.captures(line).filter(|_| !in_fence);
        match (start, criteria.last_mut()) {
            (Some(start), _) => {
                let mark = start.get(1).or(start.get(2)).map_or("", |it| it.as_str());
                let description = line[start[0].len()..].trim().to_owned();
                criteria.push(Criterion { description, completed: mark.eq_ignore_ascii_case("x") });
                in_item = true;
            }
            (None, Some(last)) if in_item && line.starts_with([' ', '\t']) => {
                let gap = if in_fence || is_fence { "\n" } else { " " };
                last.description.extend([gap, line.trim()]);
            }
            _ if line.trim().is_empty() && !in_fence && (in_item || rest.ends_with("\n\n")) => {}
            _ => {
                rest.extend([line, "\n"]);
                in_item = false;
            }
        }
    }
    criteria.iter_mut().for_each(|it| it.description = it.description.trim().to_owned());
    criteria.retain(|it| !it.description.is_empty());
    (criteria, paragraphs([rest]))
}

/// Likewise, but with no list each line is a criterion.
pub(crate) fn listed_or_lines(text: &str) -> (Vec<Criterion>, String) {
    let (criteria, rest) = listed(text);
    if !criteria.is_empty() {
        return (criteria, rest);
    }
    let lines = rest.lines().map(str::trim).filter(|line| !line.is_empty());
    let criteria = lines.map(|line| Criterion { description: line.to_owned(), completed: false });
    (criteria.collect(), String::new())
}
