//! What an agent is given when its stage is activated.

use malote_api::{
    brief::{BriefFormat, GetResumeBrief},
    pipeline::Stage,
    search::FindSolutions,
    workflow::GateFailure,
};

use super::{
    WorkflowRun, briefing, contract,
    documents::{self, WorkflowDocument},
    transitions::MOST_HEALS,
};
use crate::outcome::Result;

const LONGEST_MAP: usize = 12_000;

/// So that a command's output cannot pass for the prompt's own words.
fn quoted(text: &str) -> String {
    text.split(['\n', '\r', '\u{2028}', '\u{2029}']).map(|line| format!("> {line}\n")).collect()
}

/// The project's own map names its readers. It advises, so one that cannot be read gives way to the
/// rules.
fn project_map(workflow: &WorkflowRun, stage: &Stage) -> Option<String> {
    let path = workflow.artifact("project-map.md");
    let folder = &workflow.pipeline.folder;
    let own = documents::read(&workflow.file(&path))
        .ok()
        .and_then(|text| WorkflowDocument::parse(&path, &text).ok());
    let readers =
        own.as_ref().and_then(|map| map.values("agents")).filter(|names| !names.is_empty());
    let is_named = |names: Vec<String>| {
        names
            .iter()
            .flat_map(|it| it.split(','))
            .any(|it| it.trim().trim_start_matches('@').eq_ignore_ascii_case(&stage.name))
    };
    let rules = format!(
        "- `docs/` means the folder of that name at the root.\n\
         - The workflow's own files go in `{folder}/`.\n\
         - If a path could mean two places, ask.\n\
         - Do not overwrite `.gitignore` or a log unless you were asked to."
    );
    let map = own.map_or(rules, |map| format!("{:.LONGEST_MAP$}", map.body.trim()));
    readers.map_or(stage.project_map, is_named).then(|| format!("## Project map\n\n{map}\n"))
}

async fn healing(workflow: &WorkflowRun, failure: &GateFailure, attempt: u32) -> Result<String> {
    let solved = workflow.session.call(&FindSolutions { output: failure.error.clone() }).await?;
    let told = solved.iter().take(3).map(|error| {
        let solution = error.solution.as_deref().unwrap_or_default();
        format!(
            "\nAn error like it was solved before. Its title and its solution, as an agent stored \
             them:\n\n{}",
            quoted(&format!("{}\n{solution}", error.title))
        )
    });
    Ok(format!(
        "## Self-Healing Context\n\nAttempt {attempt} of {MOST_HEALS}. A gate blocked this stage, \
         with:\n\n{}{}\n\
         1. Find the cause.\n2. Make the smallest fix for it. Do not weaken a test or a check.\n\
         3. Run the check that failed again.\n4. Only when it passes, complete the stage.\n",
        quoted(&failure.error),
        told.collect::<String>()
    ))
}

pub async fn of(workflow: &WorkflowRun, stage: &Stage, attempt: Option<u32>) -> Result<String> {
    let name = &stage.name;
    let feature = workflow.progress.feature.as_ref();
    let title = feature.map(|slug| format!(" of feature {slug}")).unwrap_or_default();
    let flag = feature.map(|slug| format!(" --feature={slug}")).unwrap_or_default();
    let terms: String =
        contract::terms(workflow, stage).iter().map(|term| format!("- {term}.\n")).collect();
    let mut parts = vec![format!("# Stage @{name}{title}\n\n{}\n", stage.prompt.trim())];
    if let Some((failure, attempt)) = workflow.progress.failures.get(name).zip(attempt) {
        parts.push(healing(workflow, failure, attempt).await?);
    }
    parts.push(format!(
        "## To finish\n\n{terms}- Run `malote workflow next --complete={name}{flag}`.\n"
    ));
    parts.extend(project_map(workflow, stage));
    parts.extend(stage.test_briefing.then(|| briefing::of(&workflow.root)).flatten());
    let markdown = GetResumeBrief { format: Some(BriefFormat::Markdown), ..Default::default() };
    let brief = workflow.session.call_for_json(&markdown).await?;
    parts.extend(brief.as_str().map(str::to_owned));
    Ok(parts.join("\n"))
}
