//! Stored text on a page. Markdown keeps its structure and nothing else: its HTML shows as text, an
//! image is only a link, and a link leads only to the web or to mail.

use malote_base::fit;
use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use url::Url;

fn safe(address: &str) -> Option<Url> {
    Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "mailto"))
}

/// What is nested further is flattened, so that no text can hang a browser.
const DEEPEST: usize = 24;
const OUTSIDE: &str = "noopener noreferrer nofollow";

/// An address that someone stored: a link if it is safe, and else text.
pub(crate) fn link(address: &str) -> Markup {
    match safe(address) {
        Some(url) => html! { a href=(url) rel=(OUTSIDE) target="_blank" { (address) } },
        None => html! { (address) },
    }
}

fn opening(address: &str) -> (Event<'static>, &'static str) {
    let raw = |text: String| Event::InlineHtml(text.into());
    let Some(url) = safe(address) else { return (raw("<span>".into()), "</span>") };
    // It says where it leads, which its words need not.
    let empty = html! { a href=(url) title=(url) rel=(OUTSIDE) target="_blank" {} };
    (raw(empty.0.replace("</a>", "")), "</a>")
}

fn events(text: &str) -> impl Iterator<Item = Event<'_>> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    // The page's own headings come first.
    let lowered =
        |level| if level <= HeadingLevel::H2 { HeadingLevel::H3 } else { HeadingLevel::H4 };
    let mut closings = Vec::new();
    let mut depth = 0;
    let is_shallow = move |event: &Event<'_>| {
        depth += usize::from(matches!(event, Event::Start(_)));
        let is_kept = depth <= DEEPEST || !matches!(event, Event::Start(_) | Event::End(_));
        depth -= usize::from(matches!(event, Event::End(_)));
        is_kept
    };
    Parser::new_ext(text, options).filter(is_shallow).map(move |event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            // An image inside a link adds no second link.
            let (opening, closing) = opening(if closings.is_empty() { &dest_url } else { "" });
            closings.push(closing);
            opening
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            Event::InlineHtml(closings.pop().unwrap_or_default().into())
        }
        Event::Start(Tag::Heading { level, .. }) => {
            let level = lowered(level);
            Event::Start(Tag::Heading { level, id: None, classes: Vec::new(), attrs: Vec::new() })
        }
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(lowered(level))),
        // Alignment would be an inline style, and a language a class.
        Event::Start(Tag::Table(_)) => Event::Start(Tag::Table(Vec::new())),
        Event::Start(Tag::CodeBlock(_)) => {
            Event::Start(Tag::CodeBlock(pulldown_cmark::CodeBlockKind::Indented))
        }
        Event::TaskListMarker(is_done) => Event::Text(if is_done { "☑ " } else { "☐ " }.into()),
        other => other,
    })
}

fn rendered<'a>(events: impl Iterator<Item = Event<'a>>) -> Markup {
    let mut page = String::new();
    pulldown_cmark::html::push_html(&mut page, events);
    PreEscaped(page)
}

pub(crate) fn markdown(text: &str) -> Markup {
    html! { .prose { (rendered(events(text))) } }
}

pub(crate) fn plain(text: &str) -> Markup {
    html! { .prose.plain { (text) } }
}

/// The start of a text, for a list.
pub(crate) fn excerpt(text: &str) -> String {
    fit::clip(text, 400)
}

/// One sentence, with its commands between backticks.
pub(crate) fn hint(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

#[test]
fn markdown_keeps_its_structure_and_nothing_that_acts() {
    let inside = |text| rendered(events(text)).into_string().replace('\n', "");
    let outside = r#"rel="noopener noreferrer nofollow" target="_blank""#;
    let linked = |to: &str| format!(r#"<p><a href="{to}" title="{to}" {outside}>a</a></p>"#);
    for (text, expected) in [
        ("# A *b*", "<h3>A <em>b</em></h3>".to_owned()),
        ("<script>x()</script>", "<p>&lt;script&gt;x()&lt;/script&gt;</p>".into()),
        ("a <img src=x onerror=y>", "<p>a &lt;img src=x onerror=y&gt;</p>".into()),
        (
            "[a](javascript:x()) [b](/do/x) [c](//host)",
            "<p><span>a</span> <span>b</span> <span>c</span></p>".into(),
        ),
        (
            "[a](JaVa&#x53;cript:x) <data:text/html,x>",
            "<p><span>a</span> <span>data:text/html,x</span></p>".into(),
        ),
        ("```\"><b\nx\n```", "<pre><code>x</code></pre>".into()),
        ("|a|\n|-:|", "<table><thead><tr><th>a</th></tr></thead><tbody></tbody></table>".into()),
        ("![a](https://example.com/a.png \"t\")", linked("https://example.com/a.png")),
        ("[a](<mailto:\"x=\\</a\\>>)", linked("mailto:&quot;x=&lt;/a&gt;")),
    ] {
        assert_eq!(inside(text), expected);
    }
}

#[test]
fn deep_nesting_is_flattened_and_keeps_its_words() {
    let page = markdown(&format!("{} far down", ">".repeat(10_000))).into_string();
    assert!(page.contains("far down"));
    assert_eq!(
        ["<blockquote>", "</blockquote>"].map(|tag| page.matches(tag).count()),
        [DEEPEST; 2]
    );
}
