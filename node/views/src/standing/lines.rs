//! Who is working, and who was cut off.

use malote_api::{
    Result,
    work::lines::{Line, LineStatus},
};
use malote_records::{
    Context,
    work::{listing::open_lines, trail},
};

/// A line that another has taken up is in neither list.
pub struct WhoWorks {
    pub working: Vec<Line>,
    pub cut_off: Vec<Line>,
}

impl WhoWorks {
    pub fn among(open_lines: Vec<Line>) -> Self {
        let (cut_off, mut working): (Vec<_>, Vec<_>) =
            open_lines.into_iter().partition(Line::is_abandoned);
        working.retain(|line| {
            line.resumed_by.is_none()
                && matches!(line.status, LineStatus::Working | LineStatus::Waiting)
        });
        Self { working, cut_off }
    }

    /// Among the lines whose trails have not expired, newest first.
    pub fn lately(context: &Context<'_>) -> Result<Self> {
        let has_expired = |line: &Line| context.now.since(line.updated_at) >= trail::LIFETIME;
        let lines = open_lines(context)?.take_while(|line| !line.as_ref().is_ok_and(has_expired));
        Ok(Self::among(lines.collect::<Result<_>>()?))
    }
}
