//! Reaching the operations that a short tool list leaves out, and results that were cut.

use std::collections::VecDeque;

use malote_store::Role;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    OpError, Operation,
    context::Context,
    core::Machine,
    error::Result,
    fit,
    operation::Later,
    page::{Page, Paging},
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("find_tools", find_tools).across_projects().daily(),
        Operation::relay::<CallTool>("call_tool").daily(),
        Operation::control("read_result", Role::Observer, read_result).across_projects(),
    ]
}

/// Search all of Malote's operations, most of which are not listed: drafts, conflicts, task
/// edits and more. Run one with call_tool.
#[derive(Deserialize, JsonSchema)]
struct FindTools {
    /// A few words. Leave it out to list all.
    #[schemars(length(min = 0, max = 1000))]
    query: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Tool {
    name: &'static str,
    description: &'static str,
    /// Left out when listing all.
    #[serde(skip_serializing_if = "Option::is_none")]
    input_schema: Option<Map<String, Value>>,
}

/// Lower-case words, cut to a length at which "releasing" meets "release".
fn stems(text: &str) -> Vec<String> {
    let words = text
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| word.len() > 2 && !["the", "and", "for"].contains(word));
    words.map(|word| word.to_lowercase().trim_end_matches('s').chars().take(5).collect()).collect()
}

fn find_tools(context: &Context<'_>, input: FindTools) -> Result<Page<Tool>> {
    const MOST_MATCHES: usize = 8;
    let query = input.query.unwrap_or_default();
    let wanted = stems(&query);
    let users = |word| {
        super::operations()
            .filter(|operation| stems(operation.description()).contains(word))
            .count()
    };
    let rarity: Vec<usize> = wanted.iter().map(|word| 1000 / (1 + users(word))).collect();
    let score = |operation: &Operation| {
        let (name, description) = (stems(operation.name), stems(operation.description()));
        let weight =
            |word| 2 * usize::from(name.contains(word)) + usize::from(description.contains(word));
        let words = wanted.iter().zip(&rarity).map(|(word, rarity)| weight(word) * rarity);
        if operation.name == query { usize::MAX } else { words.sum() }
    };
    let allowed = super::operations().filter(|operation| context.caller.may(operation).is_ok());
    let mut found: Vec<_> = allowed.map(|operation| (score(operation), operation)).collect();
    if !query.is_empty() {
        found.retain(|&(score, _)| score > 0);
        found.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
        found.truncate(MOST_MATCHES);
    }
    input.paging.page_in_order(context, found, |(_, operation)| {
        let input_schema = (!query.is_empty()).then(|| operation.input_schema());
        Ok(Tool { name: operation.name, description: operation.description(), input_schema })
    })
}

/// Run any operation that find_tools shows.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct CallTool {
    pub name: String,
    #[serde(default)]
    pub arguments: Map<String, Value>,
}

/// The whole text of the last few results that were cut.
#[derive(Default)]
pub(crate) struct CutResults {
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

/// Read the whole of a result that was cut to fit MCP's size limit, one part at a time.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ReadResult {
    /// From the notice on the cut result.
    result_id: u64,
    /// The last part's nextOffset.
    offset: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ResultPart {
    text: String,
    next_offset: Option<usize>,
}

fn read_result(machine: &mut Machine, input: ReadResult) -> Result<Later<ResultPart>> {
    let kept = machine.cut_results.kept.iter().find(|(id, _)| *id == input.result_id);
    let (_, whole) = kept.ok_or_else(|| {
        OpError::new(
            "not_found",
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
