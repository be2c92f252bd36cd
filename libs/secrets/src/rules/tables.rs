//! A Markdown table's column of passwords or keys.

use std::ops::Range;

use super::GENERIC;
use crate::{
    Finding,
    names::{Role, role_of},
    paths::Kind,
    values::{Position, judge},
};

/// The parts of `range` between each `divider`.
fn split(text: &[u8], range: Range<usize>, divider: u8) -> impl Iterator<Item = Range<usize>> {
    let mut start = range.start;
    let dividers = memchr::memchr_iter(divider, &text[range.clone()]);
    dividers.map(move |at| range.start + at).chain([range.end]).map(move |end| {
        let part = start..end;
        start = end + 1;
        part
    })
}

fn is_rule(line: &[u8]) -> bool {
    line.iter().all(|byte| b"|-: \t\r".contains(byte)) && line.contains(&b'-')
}

fn cell(text: &[u8], range: Range<usize>, role: Role, kind: Kind) -> Option<Finding> {
    let is_content = |&at: &usize| !text[at].is_ascii_whitespace() && text[at] != b'`';
    let range = range.clone().find(is_content)?..range.clone().rfind(is_content)? + 1;
    let value = Some(&text[range.clone()]).filter(|value| !value.contains(&b' '))?;
    Some(Finding::new(range, GENERIC, judge(value, role, Position::Quoted, kind)?))
}

pub fn find(text: &[u8], kind: Kind, found: &mut Vec<Finding>) {
    if memchr::memchr(b'|', text).is_none() {
        return;
    }
    let mut above = 0..0;
    let mut roles = Vec::new();
    for line in split(text, 0..text.len(), b'\n') {
        let content = &text[line.clone()];
        if memchr::memchr(b'|', content).is_none() {
            roles.clear();
        } else if is_rule(content) {
            roles = split(text, above, b'|').map(|header| role_of(&text[header])).collect();
        } else {
            let cells = split(text, line.clone(), b'|').zip(&roles);
            found.extend(cells.filter_map(|(range, role)| cell(text, range, (*role)?, kind)));
        }
        above = line;
    }
}
