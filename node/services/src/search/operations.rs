//! The operations that search by words.

use malote_api::{
    Result,
    memory::shapes::RecordedError,
    page::ListPage,
    search::{FindSolutions, RecordHit, SearchRecords},
};
use malote_index::{Document, query::Filter};
use malote_records::{Context, projects};
use malote_store::SpaceId;
use malote_views::search;

use super::finding::{BySpace, Search, kinds};
use crate::{CallScope, Later, Machine};

fn project_name(context: &Context<'_>, space: SpaceId) -> Result<Option<String>> {
    space.is_project().then(|| projects::name(context.view.of(space))).transpose()
}

pub fn search_records(
    machine: &mut Machine,
    scope: CallScope,
    input: SearchRecords,
) -> Result<Later<ListPage<RecordHit>>> {
    let project = (!input.all_projects).then(|| {
        projects::resolve(
            machine.view_for(&scope),
            input.project_id.as_deref(),
            &scope.caller.workplace,
        )
    });
    let filter = Filter {
        spaces: project
            .transpose()?
            .into_iter()
            .flat_map(|project| [project, SpaceId::COMMON])
            .collect(),
        kinds: kinds("kinds", &input.kinds, |kind| kind.record.name())?,
        ..Filter::default()
    };
    let paging = input.paging;
    Search::new(input.query, filter, paging.reach()?).run(
        machine,
        scope,
        move |context, finder, (total, hits)| {
            let mut names = BySpace::default();
            let page = paging.page_in_order(context, hits, |hit| {
                let Document { status, revision, time, .. } = hit.document;
                let project_id = Some(hit.space).filter(|space| space.is_project());
                let project_name = names.get(hit.space, || project_name(context, hit.space))?;
                Ok(RecordHit {
                    id: hit.id,
                    kind: hit.kind.record,
                    project_id,
                    project_name,
                    title: hit.title(),
                    snippet: hit.snippet(finder),
                    status: status.map(str::to_owned),
                    revision,
                    at: time,
                    score: hit.score,
                })
            });
            page.map(|page| page.out_of(total as u64))
        },
    )
}

pub fn find_solutions(
    machine: &mut Machine,
    scope: CallScope,
    input: FindSolutions,
) -> Result<Later<Vec<RecordedError>>> {
    machine.with_index(move |machine, searcher| {
        let scope = CallScope { searcher: Some(searcher.clone()), ..scope.clone() };
        machine.within(&scope, |context| search::solved_before(context, &input.output)).map(Ok)
    })
}
