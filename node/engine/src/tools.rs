//! Finding the operations that a short tool list leaves out.

use malote_api::{
    Operation, Result,
    page::ListPage,
    tools::{FindTools, Tool},
};
use malote_records::Context;

use crate::table;

/// Lower-case words, cut to a length at which "releasing" meets "release".
fn stems(text: &str) -> Vec<String> {
    let words = text
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| word.len() > 2 && !["the", "and", "for"].contains(word));
    words.map(|word| word.to_lowercase().trim_end_matches('s').chars().take(5).collect()).collect()
}

pub(crate) fn find_tools(context: &Context<'_>, input: FindTools) -> Result<ListPage<Tool>> {
    const MOST_MATCHES: usize = 8;
    let query = input.query.unwrap_or_default();
    let wanted = stems(&query);
    let users = |word| {
        table::operations()
            .filter(|operation| stems(operation.description()).contains(word))
            .count()
    };
    let rarity: Vec<usize> = wanted.iter().map(|word| 1000 / (1 + users(word))).collect();
    let score = |operation: &Operation| {
        let name = stems(operation.name);
        let description = stems(operation.description());
        let weight =
            |word| 2 * usize::from(name.contains(word)) + usize::from(description.contains(word));
        let words = wanted.iter().zip(&rarity).map(|(word, rarity)| weight(word) * rarity);
        if operation.name == query { usize::MAX } else { words.sum() }
    };
    let allowed = table::operations().filter(|operation| context.caller.may(operation).is_ok());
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
