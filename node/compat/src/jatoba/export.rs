//! A project as seven Markdown files. Stored text is quoted, so it cannot pass for their structure.

use std::{fs, io, path::Path};

use malote_api::{
    Op, OpError, Result,
    memory::shapes::{Memory, MemoryDecision, MemoryTask, RecordedError},
};
use malote_base::{
    BestEffort, Language,
    quoting::{block, name, plain},
    say,
};
use malote_records::{
    Context,
    memory::{self, MemoryKind, repositories},
    projects,
};
use malote_services::{CallScope, Later, Machine, exports::FOLDER};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{events, handoff, narrowing::Narrowing, shapes};

/// Write the project as Markdown files, in a new folder under `exports` in the data folder. They
/// are a copy, which no erasure reaches.
#[derive(Deserialize, JsonSchema)]
pub struct ExportDocs {}

impl Op for ExportDocs {
    const NAME: &str = "export_docs";
    type Output = Exported;
}

#[derive(Serialize, JsonSchema)]
pub struct Exported {
    directory: String,
    files: Vec<&'static str>,
}

const MOST_EVENTS: usize = 100;
/// Of each kind, in the handoff. Another file has them all.
const MOST_PASSED_ON: usize = 10;

type BothLanguages = [&'static str; 2];

struct ExportedPage {
    language: Language,
    text: String,
}

impl ExportedPage {
    fn new(language: Language, [english, portuguese]: BothLanguages, project: &str) -> Self {
        Self {
            language,
            text: format!("# {}: {}\n", language.pick(english, portuguese), plain(project)),
        }
    }

    fn section(&mut self, [english, portuguese]: BothLanguages) {
        self.text.push_str(&format!("\n## {}\n", self.language.pick(english, portuguese)));
    }

    fn record(&mut self, title: &str, facts: &[&str]) {
        self.text.push_str(&format!("\n### {}\n\n{}\n", plain(title), plain(&facts.join(" · "))));
    }

    fn quote(&mut self, [english, portuguese]: BothLanguages, text: Option<&str>) {
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            let label = self.language.pick(english, portuguese);
            self.text.push_str(&format!("\n{label}:\n\n{}\n", block(text, usize::MAX).0));
        }
    }

    /// The first few of a list, and then which file has the rest.
    fn first_few<'a, T: 'a>(
        &mut self,
        all: impl Iterator<Item = &'a T>,
        write: fn(&mut Self, &T),
        file: &str,
    ) {
        let all: Vec<_> = all.collect();
        all.iter().take(MOST_PASSED_ON).for_each(|it| write(self, it));
        if all.len() > MOST_PASSED_ON {
            self.text +=
                &say!(self.language, "\nThere are more in {file}.\n", "\nHá mais em {file}.\n");
        }
    }

    fn memory(&mut self, it: &Memory) {
        let facts =
            [&it.memory_type, &format!("{}/10", it.importance), &it.head.created_at.to_string()];
        let facts: Vec<_> = facts.into_iter().chain(&it.tags).map(String::as_str).collect();
        self.record(&it.title.clone().unwrap_or_else(|| format!("{:.8}", it.head.id)), &facts);
        self.quote(["Content", "Conteúdo"], Some(&it.content));
    }

    fn decision(&mut self, it: &MemoryDecision) {
        self.record(&it.title, &[&it.head.created_at.to_string(), &it.status]);
        self.quote(["Decision", "Decisão"], Some(&it.decision));
        self.quote(["Reason", "Motivo"], it.reason.as_deref());
        self.quote(["Consequences", "Consequências"], it.consequences.as_deref());
    }

    fn error(&mut self, it: &RecordedError) {
        self.record(&it.title, &[&it.head.created_at.to_string(), &it.status]);
        self.quote(["Error", "Erro"], Some(&it.error_text));
        self.quote(["Cause", "Causa"], it.cause.as_deref());
        self.quote(["Solution", "Solução"], it.solution.as_deref());
    }

    fn task(&mut self, it: &MemoryTask) {
        let owner = it.head.agent_key.as_deref().map_or("-".into(), name);
        self.record(&it.title, &[&it.head.created_at.to_string(), it.status.name(), &owner]);
        self.quote(["Summary", "Resumo"], it.summary.as_deref());
    }

    fn repositories(&mut self, context: &Context<'_>) -> Result<()> {
        self.section(["Repositories", "Repositórios"]);
        for id in repositories::all(context)? {
            let it = repositories::show(context, id)?;
            self.record(
                &it.name,
                &[&it.slug, &it.default_branch, it.remote_url.as_deref().unwrap_or("-")],
            );
        }
        Ok(())
    }
}

fn pages(context: &Context<'_>) -> Result<Vec<(&'static str, ExportedPage)>> {
    let project = shapes::project(context)?;
    let all = Narrowing::default();
    let page = |title| ExportedPage::new(context.language, title, &project.name);
    let mut memories = all.newest(context, MemoryKind::Memory, usize::MAX, memory::memory)?;
    memories.sort_by_key(|memory| std::cmp::Reverse(memory.importance));
    let errors = all.newest(context, MemoryKind::Error, usize::MAX, memory::error)?;

    let mut about = page(["Project", "Projeto"]);
    about
        .text
        .push_str(&format!("\n{}/{} · {}\n", project.workspace_slug, project.slug, project.status));
    about.quote(["Description", "Descrição"], project.description.as_deref());
    about.repositories(context)?;

    let mut architecture = page(["Architecture", "Arquitetura"]);
    let mut remembered = page(["Memories", "Memórias"]);
    memories
        .iter()
        .filter(|it| it.memory_type == "ARCHITECTURE")
        .for_each(|it| architecture.memory(it));
    memories.iter().for_each(|it| remembered.memory(it));
    let mut decided = page(["Decisions", "Decisões"]);
    let mut solved = page(["Errors and solutions", "Erros e soluções"]);
    let decisions =
        all.newest(context, MemoryKind::Decision, usize::MAX, shapes::current_decision)?;
    decisions.iter().rev().for_each(|it| decided.decision(it));
    errors.iter().for_each(|it| solved.error(it));

    let mut timeline = page(["Timeline", "Linha do tempo"]);
    timeline.section(["Tasks", "Tarefas"]);
    all.newest(context, MemoryKind::Task, usize::MAX, shapes::task)?
        .iter()
        .for_each(|it| timeline.task(it));
    timeline.section(["Events\n", "Eventos\n"]);
    let mut events = events::newest(context.view, None, None, MOST_EVENTS + 1)?;
    if events.len() > MOST_EVENTS {
        events.remove(0);
        timeline.text += context.language.pick(
            "Older events are left out; `project_timeline` lists them.\n\n",
            "Eventos mais antigos ficaram de fora; `project_timeline` os lista.\n\n",
        );
    }
    for it in events {
        let agent = name(&it.agent_key);
        timeline
            .text
            .push_str(&format!("- {} {} {:.8}, {agent}\n", it.created_at, it.event, it.entity_id));
    }

    let mut passed = page(["Handoff", "Passagem de trabalho"]);
    let state = handoff::show(context, all)?;
    passed.quote(["Description", "Descrição"], project.description.as_deref());
    passed.section(["Last checkpoint", "Último checkpoint"]);
    if let Some(last) = &state.last_checkpoint {
        passed.record(&last.title, &[&last.head.created_at.to_string()]);
        passed.quote(["Summary", "Resumo"], Some(&last.summary));
    }
    passed.section(["Open tasks", "Tarefas abertas"]);
    passed.first_few(state.active_tasks.iter(), ExportedPage::task, "TIMELINE.md");
    passed.section(["Recent decisions", "Decisões recentes"]);
    passed.first_few(decisions.iter(), ExportedPage::decision, "DECISIONS.md");
    passed.section(["Unresolved errors", "Erros não resolvidos"]);
    let unresolved = errors.iter().filter(|it| it.status != "resolved");
    passed.first_few(unresolved, ExportedPage::error, "ERRORS-AND-SOLUTIONS.md");
    passed.repositories(context)?;
    let json = serde_json::to_string_pretty(&state).map_err(OpError::internal)?;
    passed.text.push_str(&format!("\n## agent_handoff\n\n```json\n{json}\n```\n"));

    Ok(vec![
        ("PROJECT.md", about),
        ("ARCHITECTURE.md", architecture),
        ("DECISIONS.md", decided),
        ("ERRORS-AND-SOLUTIONS.md", solved),
        ("TIMELINE.md", timeline),
        ("MEMORIES.md", remembered),
        ("HANDOFF.md", passed),
    ])
}

fn write(folder: &Path, pages: &[(&str, ExportedPage)]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let written =
        pages.iter().try_for_each(|(name, page)| fs::write(folder.join(name), &page.text));
    written.inspect_err(|_| fs::remove_dir_all(folder).best_effort())
}

pub fn export_docs(
    machine: &mut Machine,
    scope: CallScope,
    _: ExportDocs,
) -> Result<Later<Exported>> {
    let (project, pages) =
        machine.within(&scope, |context| Ok((shapes::project(context)?, pages(context)?)))?;
    // A peer may have sent any slug.
    let [workspace, slug] = [&project.workspace_slug, &project.slug].map(|name| {
        let slug = format!("{:.60}", projects::slug(name));
        if slug.is_empty() { project.id.to_string() } else { slug }
    });
    let folder = machine.host.require_folder()?.join(FOLDER).join(workspace).join(slug);
    // So that no token can fill the disk.
    let name =
        if scope.caller.remote.is_some() { "remote".into() } else { machine.now.to_string() };
    let folder = folder.join(name.replace([':', '.'], "-"));
    Ok(Later::off_thread(move || {
        write(&folder, &pages)
            .map_err(|source| malote_store::Error::File { path: folder.clone(), source })?;
        let files = pages.iter().map(|(name, _)| *name).collect();
        Ok(Exported { directory: folder.display().to_string(), files })
    }))
}
