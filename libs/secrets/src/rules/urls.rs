//! Credentials before the `@` of an address: in a URL, and in the DSNs of Go and of Oracle.

use std::ops::Range;

use memchr::{memchr, memmem, memrchr};

use super::GENERIC;
use crate::{
    Certainty, Finding,
    bytes::{is_at, is_quote, skip, skip_back},
    names::Role,
    paths::Kind,
    values::{Position, judge},
    words::is_number,
};

const LONGEST_LOGIN: usize = 512;

fn is_in_address(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && !is_quote(byte)
}

/// The user and the password of a URL whose scheme ends at `start`.
fn login_of_url(text: &[u8], start: usize) -> Option<Range<usize>> {
    let host_end = skip(text, start, LONGEST_LOGIN, |byte| is_in_address(byte) && byte != b'/');
    let authority = &text[start..host_end];
    let after_colon = &authority[memchr(b':', authority).map_or(0, |colon| colon + 1)..];
    let digits = skip(after_colon, 0, 6, |byte| byte.is_ascii_digit());
    if let Some(at) = memrchr(b'@', authority) {
        // As in `localhost:8080?email=a@example.com`.
        let is_port =
            digits > 0 && is_at(after_colon, digits, b"?#") && after_colon.contains(&b'=');
        return (!is_port).then_some(start..start + at);
    }
    // A password in base 64 may have a slash, which people seldom escape.
    let is_in_password = |byte: u8| byte.is_ascii_alphanumeric() || b"/+=".contains(&byte);
    let may_go_on = authority.contains(&b':')
        && !is_number(after_colon)
        && after_colon.iter().all(|&byte| is_in_password(byte));
    let end = skip(text, host_end, 100, is_in_password);
    (may_go_on && is_at(text, end, b"@")).then_some(start..end)
}

fn add(text: &[u8], login: Range<usize>, divider: u8, kind: Kind, found: &mut Vec<Finding>) {
    let whole = &text[login.clone()];
    let Some(divide) = memchr(divider, whole) else {
        // A token in the place of the user, as in Sentry's DSN.
        let certainty = judge(whole, Role::Vague, Position::Quoted, kind);
        return found.extend(certainty.map(|it| Finding::new(login, GENERIC, it)));
    };
    let user = &whole[..divide];
    let password = &whole[divide + 1..];
    let of_user = judge(user, Role::Vague, Position::Quoted, kind);
    let of_password =
        judge(password, Role::Password, Position::Setting, kind).filter(|_| user != password);
    if let Some(certainty) = of_password.max(of_user) {
        let cover = if divider == b':' { "***:***" } else { "***/***" };
        found.push(Finding { cover, ..Finding::new(login.clone(), GENERIC, certainty) });
    }
    // Also by itself, since that is how a program prints it.
    let own = login.start + divide + 1..login.end;
    found.extend(of_password.map(|it: Certainty| Finding::new(own, GENERIC, it)));
}

pub fn find(text: &[u8], kind: Kind, found: &mut Vec<Finding>) {
    if memchr(b'@', text).is_none() {
        return;
    }
    for scheme_end in memmem::find_iter(text, b"://") {
        if let Some(login) = login_of_url(text, scheme_end + 3) {
            add(text, login, b':', kind, found);
        }
    }
    for at in memmem::find_iter(text, b"@tcp(").chain(memmem::find_iter(text, b"@unix(")) {
        let start = skip_back(text, at, 128, is_in_address);
        let Some(colon) = memchr(b':', &text[start..at]) else { continue };
        let user = skip_back(text, start + colon, colon, |byte| byte != b'=' && byte != b'(');
        if !is_at(text, start + colon + 1, b"/") {
            add(text, user..at, b':', kind, found);
        }
    }
    for driver in memmem::find_iter(text, b"oracle:thin:") {
        let start = driver + "oracle:thin:".len();
        let end = skip(text, start, 128, |byte| is_in_address(byte) && byte != b'@');
        if is_at(text, end, b"@") {
            add(text, start..end, b'/', kind, found);
        }
    }
}
