//! How a failure like this one was solved before.

use malote_api::{
    Op, Result,
    memory::{memories::GetMemory, shapes::RecordedError},
};
use malote_base::{
    quoting::{block, inline},
    say,
};
use malote_records::Context;
use malote_store::RecordId;
use malote_views::search;

use super::Notice;

const MOST_SOLUTIONS: usize = 2;
const LONGEST_SOLUTION: usize = 1200;

pub(super) fn known(context: &Context<'_>, output: &str) -> Result<Vec<Notice>> {
    let tell = |error: RecordedError| {
        let id = error.head.id;
        let title = inline(&error.title);
        let solution = error.solution.unwrap_or_default();
        let head = say!(
            context.language,
            "This failure looks like error {id:.8} {title}, which was solved before ({} {id:.8}):",
            "Esta falha parece o erro {id:.8} {title}, que já foi resolvido ({} {id:.8}):",
            GetMemory::NAME
        );
        let (body, rest) = block(&solution, LONGEST_SOLUTION);
        (
            RecordId::derived("solution", &(id, &solution)),
            format!("{head}\n{body}{}", if rest > 0 { "…" } else { "" }),
        )
    };
    Ok(search::solved_before(context, output)?.into_iter().take(MOST_SOLUTIONS).map(tell).collect())
}
