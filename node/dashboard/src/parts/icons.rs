//! Line drawings on a grid of 16.

use maud::{Markup, Render, html};

macro_rules! icons {
    ($($name:ident $path:expr,)*) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Icon { $($name,)* }

        impl Icon {
            pub fn path(self) -> &'static str {
                match self { $(Self::$name => $path,)* }
            }
        }
    };
}

macro_rules! ring {
    ($($inside:literal)?) => { concat!("M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8" $(, $inside)?) };
}

icons! {
    Arrow "M3 8h10M9 4l4 4-4 4",
    Backlog "M6 4h8M6 8h8M6 12h8M2.5 4h.01M2.5 8h.01M2.5 12h.01",
    Backup "M2 3h12v3H2zM3 6v7h10V6M6.5 9h3",
    Blocked ring!("M5.5 8h5"),
    Blocker "M5.5 2h5L14 5.5v5L10.5 14h-5L2 10.5v-5zM8 5v3.5M8 11h.01",
    Board "M2 2.5h3v11H2zM6.5 2.5h3v7h-3zM11 2.5h3v9h-3z",
    Branch "M4.5 2v8.5M3 12a1.5 1.5 0 1 0 3 0 1.5 1.5 0 1 0-3 0M10 4.5a1.5 1.5 0 1 0 3 0 1.5 1.5 \
        0 1 0-3 0M11.5 6c0 4-3 6-5.5 6",
    Cancelled ring!("M6 6l4 4M10 6l-4 4"),
    Changes "M8 2.5v7M4.5 6h7M4.5 13h7",
    Charter "M3.5 14V2.5h9l-2 3 2 3h-9",
    Check "M3 8.5l3.5 3.5L13 4.5",
    Clip "M12.5 7.5l-5 5a2.8 2.8 0 0 1-4-4l5.5-5.5a1.8 1.8 0 0 1 2.5 2.5L6.2 10.8",
    Conflict "M2 8h4l5-4.5h3M6 8l5 4.5h3M12.5 2L14 3.5 12.5 5M12.5 11l1.5 1.5-1.5 1.5",
    Copy "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
    Cut "M9 1.5L3.5 9H8l-1 5.5L12.5 7H8z",
    Decision "M8 1.5L14.5 8 8 14.5 1.5 8zM6 8l1.5 1.5L10 6.5",
    Device "M3 3.5h10v7H3zM1.5 13h13",
    Document "M3.5 2h6l3 3v9h-9zM6 8h4M6 11h4",
    Done ring!("M5.5 8.2l1.8 1.8 3.2-3.8"),
    Download "M8 2v8M4.5 7L8 10.5 11.5 7M3 13.5h10",
    Edit "M2.5 13.5l.5-3L11 2.5 13.5 5l-8 8z",
    Graph "M6.5 2h3v3h-3zM2 11h3v3H2zM11 11h3v3h-3zM8 5v3M3.5 11V8h9v3",
    Inbox "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14",
    InProgress ring!("M8 5v6a3 3 0 0 0 0-6M9.3 6v4"),
    InReview ring!("M6.5 8a1.5 1.5 0 1 0 3 0 1.5 1.5 0 1 0-3 0"),
    Key "M2 10.5a3 3 0 1 0 6 0 3 3 0 1 0-6 0M7.2 8.3L13 2.5M11 4.5l2 2",
    Memory "M4 2h8v12l-4-3-4 3z",
    Metrics "M3 13.5V9M6.3 13.5V3M9.7 13.5V6.5M13 13.5V10.5",
    Overview ring!("M8 8l2.5-2.5M4.7 9h.01M5.7 5.7h.01M11.3 9h.01"),
    Person "M5.5 5a2.5 2.5 0 1 0 5 0 2.5 2.5 0 1 0-5 0M3 14c0-5 10-5 10 0",
    Plug "M6 1.5v3M10 1.5v3M4 4.5h8V7a4 4 0 0 1-8 0zM8 11v3.5",
    Plus "M8 3v10M3 8h10",
    Pouch "M2 5.5h12v8H2zM2 5.5l6 4 6-4M5.5 5.5v-1a2.5 2.5 0 0 1 5 0v1",
    Projects "M2.5 2.5h4.5V7H2.5zM9 2.5h4.5V7H9zM2.5 9H7v4.5H2.5zM9 9h4.5v4.5H9z",
    Said "M2.5 3h11v8H7l-3 2.5V11H2.5z",
    Search "M2.5 7a4.5 4.5 0 1 0 9 0 4.5 4.5 0 1 0-9 0M10.5 10.5l3 3",
    Settings "M2 5h12M2 11h12M6 3v4M10.5 9v4",
    Shield "M8 1.5l5.5 2v4c0 3.5-2.5 6-5.5 7-3-1-5.5-3.5-5.5-7v-4z",
    Task "M2.5 2.5h11v11h-11zM5.5 8.2l1.8 1.8 3.2-3.8",
    Terminal "M3 4.5L6.5 8 3 11.5M8.5 12H13",
    Timeline "M2 4h6M6 8h8M3.5 12h6",
    Todo ring!(),
    Transfer "M5 13V3M2 6l3-3 3 3M11 3v10M8 10l3 3 3-3",
    Trash "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9",
    Verified "M8 1.5l5.5 2v4c0 3.5-2.5 6-5.5 7-3-1-5.5-3.5-5.5-7v-4zM5.7 7.8l1.6 1.6 3-3.4",
    Warning "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5h.01",
    Workflow "M2.5 4l4 4-4 4M8.5 4l4 4-4 4",
}

impl Render for Icon {
    fn render(&self) -> Markup {
        html! { svg.icon viewBox="0 0 16 16" aria-hidden="true" { path d=(self.path()) {} } }
    }
}

/// Defines `#tip`, the head of a picture's arrows. A line ends at `x`, of the head's 8 in length.
pub(crate) fn arrow_tip(x: u8) -> Markup {
    html! {
        defs {
            marker #tip viewBox="0 0 8 8" refX=(x) refY="4" markerWidth="6" markerHeight="6"
                orient="auto" {
                path d="M0 0l8 4-8 4z" {}
            }
        }
    }
}
