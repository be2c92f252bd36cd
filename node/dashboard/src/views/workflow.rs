//! The workflow's stages and their gates. Only the CLI moves it, as its gates run commands.

use malote_base::fit;

use super::{super::fields::as_lines, prelude::*};

fn gates(p: &Page, stage: &Value, flow: &Value) -> Markup {
    let name = stage.text("name");
    let forced = flow.list("forced").iter().find(|it| it["stage"] == name);
    html! {
        @if let Some(letter) = stage.some("gate") { span.chip { (p.t("Gate ", "Portão ")) (letter) } }
        @if stage.is("technical") { span.chip { (p.t("Build and tests", "Build e testes")) } }
        @if stage.is("guard") { span.chip { (p.t("Commit guard", "Guarda de commit")) } }
        @if stage.is("review") { span.chip { (p.word("review")) } }
        @if let Some(file) = stage.some("artifact") { code.clip { (file) } }
        @if let Some(it) = flow["approvals"][name].present() {
            (chip(p, "approved")) (who(it.text("agent"), it.some("device")))
        }
        @if let Some(it) = flow["reviews"][name].present() { (chip(p, it.text("kind"))) }
        @if let Some(it) = forced { (chip(p, "forced")) (who(it.text("agent"), it.some("device"))) }
    }
}

fn stage_row(p: &Page, stage: &Value, flow: &Value) -> Markup {
    let name = stage.text("name");
    let (status, word) = match () {
        () if flow["failures"][name].is_object() => ("blocked", "failed"),
        () if flow["current"] == name => ("in_progress", "in_progress"),
        () if flow.texts("completed").contains(&name) => ("done", "done"),
        () if flow.texts("skipped").contains(&name) => ("cancelled", "skipped"),
        () => ("todo", "todo"),
    };
    let heals = flow["heals"].number(name);
    let end = html! {
        @if heals > 0 {
            span.dim {
                (say!(p.language, "tries at healing: {heals}", "tentativas de correção: {heals}"))
            }
        }
        (chip(p, word))
    };
    row(name, status_icon(p, status), html! { (name) }, gates(p, stage, flow), end)
}

fn requirement(p: &Page, flow: &Value) -> Markup {
    let commands = flow.texts("requiredEvidence");
    let title = p.t("Before any task is done", "Antes de concluir qualquer tarefa");
    let field = Field::text(
        "commands",
        p.t(
            "These must have passed on the present code",
            "Estes devem ter passado no código atual",
        ),
        3,
    );
    let field = field
        .value(&as_lines(commands.iter().copied()))
        .help(p.t("One a line. The node never runs them.", "Um por linha. O nó nunca os executa."));
    let edit = p
        .form("require_evidence", p.t("Edit", "Editar"))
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

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let flow = p.get("get_workflow", json!({ "feature": p.param("feature") })).await?;
    let failures = p.get_page("list_gate_failures", json!({ "limit": 10 })).await?;
    let is_known =
        |name: &str| flow["pipeline"].list("stages").iter().any(|stage| stage["name"] == name);
    // Another device may have another pipeline.
    let foreign = flow
        .texts("completed")
        .into_iter()
        .chain(flow.some("current"))
        .filter(|name| !is_known(name))
        .map(|name| json!({ "name": name }));
    let own = flow["pipeline"]
        .list("stages")
        .iter()
        .filter(|it| !it.is("on_demand") || flow["current"] == it["name"])
        .cloned();
    let stages = own.chain(foreign).map(|stage| stage_row(&p, &stage, &flow));
    let failed = failures.items().iter().map(|it| {
        let head = html! {
            b { (it.text("stage")) } (chip(&p, it.text("gateType"))) (when(&p, it, "ts"))
            @if let Some(feature) = it.some("feature") {
                a href=(p.with(&[("feature", feature)])) { (feature) }
            }
        };
        event(it.text("id"), head, html! { pre.output { (fit::clip(it.text("error"), 2000)) } })
    });
    let side = html! {
        (facts([
            (p.word("feature"), html! { (flow.text("feature")) }),
            ("Pipeline", html! { (flow["pipeline"].text("name")) }),
            (p.word("stage"), html! { (flow.text("current")) }),
            (p.word("moved"), when(&p, &flow, "updatedAt")),
        ]))
        p.dim {
            @if flow["updatedAt"].is_null() {
                (p.t(
                    "It has not begun. Start it in the project's folder:",
                    "Ainda não começou. Inicie na pasta do projeto:",
                ))
            }
            @else {
                (p.t(
                    "Gates run commands, so you move it in a terminal:",
                    "Portões rodam comandos, então avance num terminal:",
                ))
            }
        }
        (command(
            &p,
            if flow["current"].is_null() { "malote workflow next" } else { "malote workflow next --complete" },
        ))
    };
    let body = html! {
        .columns {
            .main {
                (Section::new(p.t("Stages", "Etapas")).rows(stages))
                (requirement(&p, &flow))
                (
                    Section::new(p.t(
                        "Gates that failed", "Portões que falharam",
                    )).counting(failures.number("total")).events(failed)
                )
                (pager(&p, &failures))
            }
            .side { (side) }
        }
    };
    Ok(View::new(p.t("Workflow", "Fluxo"), body))
}
