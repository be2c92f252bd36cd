//! The warning that comes before all else in a work tree that is half applied.

use super::{BriefWriter, attention::ATTENTION};
use crate::brief::item::{BriefItem, Tier};

impl BriefWriter<'_> {
    pub(super) fn half_applied(&mut self) {
        let warning = self.state.half_applied.as_ref().map(|half| half.warning(self.language));
        let item = warning.map(|warning| BriefItem::new(warning).tier(Tier::Missing));
        self.add(ATTENTION, ["warnings", "avisos"], "get_resume_brief", 0, item);
    }
}
