//! Bringing a reply under MCP's size limit.

use malote_api::{
    Op, Reply,
    tools::{CallTool, ReadResult},
};
use malote_base::fit;
use malote_services::Machine;
use rand::RngExt;

use crate::table;

const MOST_NOTES: usize = 5;
const LONGEST_NOTE: usize = 600;

/// Brings a reply under MCP's size limit, keeping the whole for `read_result`.
pub(super) fn fit_for_mcp(machine: &mut Machine, Reply { result, mut notes }: Reply) -> Reply {
    if notes.len() > MOST_NOTES {
        let more = notes.split_off(MOST_NOTES - 1).len();
        notes.push(format!("There are {more} more notices; the brief lists your lost leases."));
    }
    let room = fit::MCP_RESULT_BYTES - LONGEST_NOTE - fit::weight_of(&notes);
    let result = result.map(|value| {
        // A brief was written to fit.
        let is_short_text =
            value.as_str().is_some_and(|text| fit::weight(text) <= fit::MCP_RESULT_BYTES);
        if is_short_text || table::is_never_cut(&value) || fit::weight_of(&value) <= room {
            return value;
        }
        // Small enough for any client's numbers.
        let id = machine.host.rng.random::<u64>() >> 14;
        machine.cut_results.keep(id, value.to_string());
        notes.push(format!(
            "This result was cut to fit the size limit. For the whole, use {} with {} and \
             resultId {id}.",
            CallTool::NAME,
            ReadResult::NAME
        ));
        fit::shrink(&value, room)
    });
    Reply { result, notes }
}
