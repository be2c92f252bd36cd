//! The workflow's stages and their gates. Only the CLI moves it, as its gates run commands.

use malote_api::{
    pipeline::Stage,
    tasks::TaskStatus,
    workflow::{
        GateFailure, GetWorkflow, ListGateFailures, RequireEvidence, Workflow, WorkflowProgress,
    },
};
use malote_base::fit;

use super::prelude::*;

const FAILURES_A_PAGE: usize = 10;

fn gates(p: &Page, stage: &Stage, progress: &WorkflowProgress) -> Markup {
    let forced = progress.forced.iter().find(|it| it.stage == stage.name);
    html! {
        @if let Some(letter) = stage.gate.non_empty() {
            span.chip { (p.t("Gate ", "Portão ")) (letter) }
        }
        @if stage.technical { span.chip { (p.t("Build and tests", "Build e testes")) } }
        @if stage.guard { span.chip { (p.t("Commit guard", "Guarda de commit")) } }
        @if stage.review { span.chip { (p.word("review")) } }
        @if let Some(file) = stage.artifact.non_empty() { code.clip { (file) } }
        @if let Some(it) = progress.approvals.get(&stage.name) {
            (chip(p, "approved")) (who_on(&it.agent, &it.device))
        }
        @if let Some(it) = progress.reviews.get(&stage.name) { (chip(p, &it.particulars.kind)) }
        @if let Some(it) = forced { (chip(p, "forced")) (who_on(&it.agent, &it.device)) }
    }
}

fn stage_row(p: &Page, stage: &Stage, progress: &WorkflowProgress) -> Markup {
    let name = &stage.name;
    let (sign, word) = match () {
        () if progress.failures.contains_key(name) => (TaskStatus::Blocked, "failed"),
        () if progress.current.as_ref() == Some(name) => (TaskStatus::InProgress, "in_progress"),
        () if progress.completed.contains(name) => (TaskStatus::Done, "done"),
        () if progress.skipped.contains(name) => (TaskStatus::Cancelled, "skipped"),
        () => (TaskStatus::Todo, "todo"),
    };
    let heals = progress.heals.get(name).copied().unwrap_or(0);
    let tries = say!(p.language, "tries at healing: {heals}", "tentativas de correção: {heals}");
    let end = html! { @if heals > 0 { span.dim { (tries) } } (chip(p, word)) };
    row(name, status_icon(p, sign.name()), html! { (name) }, gates(p, stage, progress), end)
}

fn stages(p: &Page, Workflow { progress, pipeline, .. }: &Workflow) -> Markup {
    let known = pipeline.as_ref().map_or(&[][..], |pipeline| &pipeline.stages);
    let is_shown = |it: &&Stage| !it.on_demand || progress.current.as_ref() == Some(&it.name);
    // Another device may have another pipeline.
    let reached = progress.completed.iter().chain(&progress.current);
    let foreign: Vec<_> = reached
        .filter(|&name| known.iter().all(|stage| stage.name != *name))
        .map(|name| Stage { name: name.clone(), ..Default::default() })
        .collect();
    let all = known.iter().filter(is_shown).chain(&foreign);
    Section::new(p.t("Stages", "Etapas")).rows(all.map(|stage| stage_row(p, stage, progress)))
}

fn requirement(p: &Page, commands: &[String]) -> Markup {
    let title = p.t("Before any task is done", "Antes de concluir qualquer tarefa");
    let label = p
        .t("These must have passed on the present code", "Estes devem ter passado no código atual");
    let field = FormField::text(argument!(RequireEvidence, commands), label, 3)
        .lines(commands)
        .help(p.t("One a line. The node never runs them.", "Um por linha. O nó nunca os executa."));
    let edit = p
        .form::<RequireEvidence>(p.t("Edit", "Editar"))
        .overwriting()
        .quiet()
        .submitted_by(p.t("Save", "Salvar"))
        .dialog(title, field);
    let rows = commands.iter().map(|command| {
        row(command, Icon::Shield, html! { code { (command) } }, html! {}, html! {})
    });
    Section::new(title)
        .beside(edit)
        .or(p.t(
            "No check is required. `malote gate require` requires the build and the tests.",
            "Nenhuma verificação é exigida. `malote gate require` exige o build e os testes.",
        ))
        .rows(rows)
}

fn failure_event(p: &Page, it: &GateFailure) -> Markup {
    let head = html! {
        b { (it.stage.or_empty()) } (chip(p, &it.gate_type)) (when(p, it.ts))
        @if let Some(feature) = it.feature.non_empty() {
            a href=(p.with(&[("feature", feature)])) { (feature) }
        }
    };
    event(it.id, head, html! { pre.output { (fit::clip(&it.error, 2000)) } })
}

fn side(p: &Page, Workflow { progress, pipeline, .. }: &Workflow) -> Markup {
    let about = facts([
        (p.word("feature"), html! { (progress.feature.or_empty()) }),
        ("Pipeline", html! { @if let Some(pipeline) = pipeline { (pipeline.name) } }),
        (p.word("stage"), html! { (progress.current.or_empty()) }),
        (p.word("moved"), when(p, progress.updated_at)),
    ]);
    let how = match progress.updated_at {
        None => p.t(
            "It has not begun. Start it in the project's folder:",
            "Ainda não começou. Inicie na pasta do projeto:",
        ),
        Some(_) => p.t(
            "Gates run commands, so you move it in a terminal:",
            "Portões rodam comandos, então avance num terminal:",
        ),
    };
    let next = match progress.current {
        None => "malote workflow next",
        Some(_) => "malote workflow next --complete",
    };
    html! { (about) p.dim { (how) } (command(p, next)) }
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let feature = p.param("feature").map(str::to_owned);
    let flow = p.get(GetWorkflow { feature, contracts: None }).await?;
    let failures = p.get(ListGateFailures { paging: p.paging_by(FAILURES_A_PAGE) }).await?;
    let failed = Section::new(p.t("Gates that failed", "Portões que falharam"))
        .counting(failures.total)
        .events(failures.items.iter().map(|it| failure_event(&p, it)));
    let body = html! {
        .columns {
            .main {
                (stages(&p, &flow))
                (requirement(&p, &flow.required_evidence))
                (failed)
                (pager(&p, failures.next_cursor.as_deref()))
            }
            .side { (side(&p, &flow)) }
        }
    };
    Ok(Screen::new(p.t("Workflow", "Fluxo"), body))
}
