//! Who is working, and who was cut off.

use malote_api::{
    Result,
    work::lines::{Line, LineStatus},
};
use malote_records::{
    Context,
    work::{listing::open_lines, session_listing, trail},
};

/// A line that another has taken up is in neither of the first two lists.
pub struct WhoWorks {
    pub working: Vec<Line>,
    pub cut_off: Vec<Line>,
    /// This device's lines whose work went on elsewhere.
    pub behind: Vec<Line>,
}

impl WhoWorks {
    pub fn among(open_lines: Vec<Line>) -> Self {
        let (cut_off, mut working): (Vec<_>, Vec<_>) =
            open_lines.into_iter().partition(Line::is_abandoned);
        working.retain(|line| {
            line.resumed_by.is_none()
                && matches!(line.status, LineStatus::Working | LineStatus::Waiting)
        });
        Self { working, cut_off, behind: Vec::new() }
    }

    /// Among the sessions whose trails have not expired, by line and newest first.
    pub fn lately(context: &Context<'_>) -> Result<Self> {
        let has_expired = |line: &Line| context.now.since(line.updated_at) >= trail::LIFETIME;
        let mut sessions = Vec::new();
        let mut behind = Vec::new();
        for line in open_lines(context)? {
            let line = line?;
            if has_expired(&line) && !line.status.is_unfinished() {
                break;
            }
            if line.behind.is_some() && line.device_id == Some(context.device) {
                behind.push(line.clone());
            }
            sessions.extend(session_listing::with_others(context, line)?);
        }
        sessions.retain(|line| !has_expired(line));
        Ok(Self { behind, ..Self::among(sessions) })
    }
}
