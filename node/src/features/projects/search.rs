//! Literal search across projects, by reading their records.

use malote_store::{RecordId, SpaceId};
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    OpError,
    context::Context,
    error::Result,
    features::{checkpoints, mail, tasks},
    page::Window,
};

const MOST_HITS: usize = 100;
const LETTERS_BEFORE: usize = 30;
const LETTERS_AFTER: usize = 50;

/// Find a literal text, in any letter case, in all projects: their names, objectives, task
/// titles, checkpoints and messages. Gives at most 100 hits, the newest of each kind first.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SearchProjects {
    #[schemars(length(max = 1000))]
    query: String,
    #[serde(flatten)]
    window: Window,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Hit {
    project_id: SpaceId,
    project_name: String,
    kind: &'static str,
    record_id: RecordId,
    excerpt: String,
}

/// Each record of one kind, with the texts to search in it.
type Records<'a> = Box<dyn Iterator<Item = Result<(RecordId, Vec<String>)>> + 'a>;

fn records<'a>(context: &'a Context<'a>, kind: &str) -> Result<Records<'a>> {
    Ok(match kind {
        "project" => {
            let project = super::show(context)?;
            Box::new(
                [Ok((RecordId(project.id.0), vec![project.name, project.objective]))].into_iter(),
            )
        }
        "task" => Box::new(
            tasks::newest_first(context)?
                .1
                .map(|task| task.map(|task| (task.id, vec![task.contract.title]))),
        ),
        "checkpoint" => Box::new(checkpoints::newest_first(context, None)?.1.map(|checkpoint| {
            checkpoint.map(|found| {
                (
                    found.id,
                    [vec![found.summary, found.next_step], found.decisions, found.blockers]
                        .concat(),
                )
            })
        })),
        _ => Box::new(mail::newest_first(context)?.1.map(|message| {
            message.map(|found| (found.id, vec![found.body, found.from, found.to]))
        })),
    })
}

pub(super) fn search_projects(context: &Context<'_>, input: SearchProjects) -> Result<Vec<Hit>> {
    let literal = RegexBuilder::new(&regex::escape(&input.query))
        .case_insensitive(true)
        .build()
        .map_err(OpError::internal)?;
    let (projects, mut hits) = (super::all(context.view)?, Vec::new());
    'search: for kind in ["project", "task", "checkpoint", "message"] {
        for &project_id in &projects {
            let context = context.in_project(project_id);
            for record in records(&context, kind)? {
                let (record_id, texts) = record?;
                if let Some(excerpt) = texts.iter().find_map(|text| excerpt(&literal, text)) {
                    hits.push(Hit {
                        project_id,
                        project_name: super::name(context.view)?,
                        kind,
                        record_id,
                        excerpt,
                    });
                    if hits.len() == MOST_HITS {
                        break 'search;
                    }
                }
            }
        }
    }
    input.window.list(context, hits.into_iter().map(Ok), Ok)
}

fn excerpt(literal: &Regex, text: &str) -> Option<String> {
    let found = literal.find(text)?;
    let start = text[..found.start()]
        .char_indices()
        .rev()
        .take(LETTERS_BEFORE)
        .last()
        .map_or(found.start(), |(at, _)| at);
    let end = text[found.end()..]
        .char_indices()
        .nth(LETTERS_AFTER)
        .map_or(text.len(), |(at, _)| found.end() + at);
    Some(text[start..end].to_owned())
}
