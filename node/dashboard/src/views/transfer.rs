//! Import and export.

use malote_api::{
    Role,
    interchange::ImportPath,
    projects::{ListProjects, Project},
};
use malote_base::SpaceId;

use super::prelude::*;
use crate::transfers::LARGEST_IMPORT;

/// `role` is the visitor's in that project.
pub(super) fn exports(p: &Page, project: SpaceId, role: Role) -> Markup {
    let link = |format: &str, words| {
        let address = p.visitor.with_pass(&format!("/p/{project}/export?format={format}"));
        html! { a.button href=(address) download { (Icon::Download) (words) } }
    };
    html! {
        @if role == Role::Owner { (link("archive", p.t("Archive", "Arquivo completo"))) }
        (link("markdown", "Markdown"))
        (link("axon-v3", p.t("Axon Works bundle", "Pacote do Axon Works")))
    }
}

fn import(p: &Page, projects: &[Project]) -> Markup {
    let new = p.t(
        "A new project (archives and bundles)",
        "Um projeto novo (arquivos completos e pacotes)",
    );
    let known = projects.iter().map(|it| (it.id.to_string(), it.name.as_str()));
    let into = [(String::new(), new)].into_iter().chain(known);
    let dry_run = p.t("Only show what it would do", "Só mostrar o que faria");
    let fields = html! {
        (FormField::file(p.t("File", "Arquivo"), LARGEST_IMPORT))
        (FormField::choice(argument!(ImportPath, into), p.t("Into", "Para"), into))
        (FormField::flag(argument!(ImportPath, dry_run), dry_run, false))
    };
    let title = p.t("Import", "Importar");
    let form = p.form::<ImportPath>(title).uploading().primary().inline(fields);
    let formats = p.t(
        "A Malote archive, an Axon Works bundle, or a file of beads or the MCP memory server, up \
         to 1 GB. For a folder, such as Backlog.md's or `.agent-context`, run `malote import .` \
         in it.",
        "Um arquivo completo do Malote, um pacote do Axon Works, ou um arquivo do beads ou do \
         servidor de memória MCP, até 1 GB. Para uma pasta, como a do Backlog.md ou \
         `.agent-context`, rode `malote import .` nela.",
    );
    Section::new(title).around(html! { .panel { p.dim { (hint(formats)) } (form) } })
}

fn export_row(p: &Page, project: &Project) -> Markup {
    let own_role = p.me.projects.as_ref().and_then(|roles| roles.get(&project.id));
    let links = exports(p, project.id, own_role.copied().unwrap_or(p.me.role));
    let title = html! { a href={ "/p/" (project.id) } { (project.name) } };
    row(project.id, Icon::Projects, title, html! {}, links)
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let projects = p.get(ListProjects::default()).await?;
    let rows = projects.iter().map(|project| export_row(&p, project));
    let none = p.t(
        "There is no project to export. Run `malote init` in a repository.",
        "Não há projeto para exportar. Rode `malote init` num repositório.",
    );
    let body = html! {
        @if p.may::<ImportPath>() { (import(&p, &projects)) }
        (Section::new(p.t("Export", "Exportar")).or(none).rows(rows))
    };
    Ok(Screen::new(p.t("Import and export", "Importar e exportar"), body))
}
