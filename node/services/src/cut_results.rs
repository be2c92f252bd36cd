//! The whole text of results that were cut to fit MCP's size limit.

use std::collections::VecDeque;

use malote_api::{
    Code, OpError, Result,
    tools::{ReadResult, ResultPart},
};
use malote_base::fit;

use crate::{Later, Machine};

/// The whole text of the last few results that were cut.
#[derive(Default)]
pub struct CutResults {
    kept: VecDeque<(u64, String)>,
}

impl CutResults {
    const MOST_BYTES: usize = 16 << 20;
    const MOST_RESULTS: usize = 16;

    pub fn keep(&mut self, id: u64, text: String) {
        self.kept.push_back((id, text));
        let bytes =
            |kept: &VecDeque<(u64, String)>| kept.iter().map(|(_, text)| text.len()).sum::<usize>();
        while self.kept.len() > Self::MOST_RESULTS
            || (self.kept.len() > 1 && bytes(&self.kept) > Self::MOST_BYTES)
        {
            self.kept.pop_front();
        }
    }
}

pub fn read_result(machine: &mut Machine, input: ReadResult) -> Result<Later<ResultPart>> {
    let kept = machine.cut_results.kept.iter().find(|(id, _)| *id == input.result_id);
    let (_, whole) = kept.ok_or_else(|| {
        OpError::new(
            Code::NotFound,
            "resultId names no result that is still kept",
            "Make the first call again.",
        )
    })?;
    let offset = input.offset.unwrap_or(0);
    let rest = whole
        .get(offset..)
        .ok_or_else(|| OpError::invalid("offset", "is not a nextOffset of this result"))?;
    // The part is escaped once more on its way, which can double it.
    let part = fit::head(rest, fit::MCP_RESULT_BYTES / 2 - 100);
    Ok(Later::Now(ResultPart {
        text: part.to_owned(),
        next_offset: (part.len() < rest.len()).then_some(offset + part.len()),
    }))
}
