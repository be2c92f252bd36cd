//! Import and export.

use super::{super::transfers::LARGEST_IMPORT, prelude::*};

/// `role` is the visitor's in that project.
pub(super) fn exports(p: &Page, project: &str, role: &str) -> Markup {
    let link = |format: &str, words| {
        let address = p.visitor.with_pass(&format!("/p/{project}/export?format={format}"));
        html! { a.button href=(address) download { (Icon::Download) (words) } }
    };
    html! {
        @if role == "owner" { (link("archive", p.t("Archive", "Arquivo completo"))) }
        (link("markdown", "Markdown")) (link("axon-v3", p.t("Axon Works bundle", "Pacote do Axon Works")))
    }
}

fn import(p: &Page, projects: &Value) -> Markup {
    let new = [(
        "",
        p.t(
            "A new project (archives and bundles)",
            "Um projeto novo (arquivos completos e pacotes)",
        ),
    )];
    let into =
        new.into_iter().chain(projects.items().iter().map(|it| (it.text("id"), it.text("name"))));
    let form = p.form("import_path", p.t("Import", "Importar")).uploading().primary().inline(html! {
        (Field::file(p.t("File", "Arquivo"), LARGEST_IMPORT))
        (Field::choice("into", p.t("Into", "Para"), into))
        (Field::flag("dryRun", p.t("Only show what it would do", "Só mostrar o que faria"), false))
    });
    Section::new(p.t("Import", "Importar")).around(html! {
        @if p.may("import_path") {
            .panel {
                p.dim { (hint(p.t(
                    "A Malote archive, an Axon Works bundle, or a file of beads or the MCP memory server, up to 1 GB. For a folder, such as Backlog.md's or `.agent-context`, run `malote import .` in it.",
                    "Um arquivo completo do Malote, um pacote do Axon Works, ou um arquivo do beads ou do servidor de memória MCP, até 1 GB. Para uma pasta, como a do Backlog.md ou `.agent-context`, rode `malote import .` nela.",
                ))) }
                (form)
            }
        }
    })
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let projects = p.get("list_projects", json!({})).await?;
    let rows = projects.items().iter().map(|it| {
        let id = it.text("id");
        let role = p.me["projects"].some(it.text("id")).unwrap_or(p.me.text("role"));
        row(
            id,
            Icon::Projects,
            html! { a href={ "/p/" (id) } { (it.text("name")) } },
            html! {},
            exports(&p, id, role),
        )
    });
    let none = p.t(
        "There is no project to export. Run `malote init` in a repository.",
        "Não há projeto para exportar. Rode `malote init` num repositório.",
    );
    let body = html! { (import(&p, &projects)) (Section::new(p.t("Export", "Exportar")).or(none).rows(rows)) };
    Ok(View::new(p.t("Import and export", "Importar e exportar"), body))
}
