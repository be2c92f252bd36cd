//! A project's name, members, export and deletion.

use malote_api::{
    access::members::{AddProjectMember, ListProjectMembers, Membership, RemoveProjectMember},
    projects::{DeleteProject, Project, ProjectEdits, UpdateProject},
    work::standing::ProjectStanding,
};

use super::{grants, prelude::*, transfer};

fn member_row(p: &Page, Membership { member, admin, active }: &Membership) -> Markup {
    let remove = p
        .form::<RemoveProjectMember>(p.t("Remove", "Remover"))
        .with(argument!(RemoveProjectMember, account_id), member.account_id)
        .quiet();
    let end = html! {
        @if !active { (chip(p, "disabled")) }
        (chip(p, member.role))
        @if *admin { span.chip { (p.t("Owns the node", "Dono do nó")) } }
        @else { (remove.button()) }
    };
    let title = html! { (member.display_name) " " span.dim { (member.username) } };
    row(member.account_id, avatar(&member.username), title, html! {}, end)
}

async fn members(p: &Page, project: &Project) -> Result<Markup> {
    // No account can reach a local project.
    if project.local {
        return Ok(html! {});
    }
    let all = p.get(ListProjectMembers::default()).await?;
    let title = p.t("Add a member", "Adicionar um membro");
    let usual = p.t("Collaborator, or the role that it has", "Colaborador, ou o papel que já tem");
    let fields = html! {
        (FormField::line(argument!(AddProjectMember, account_id), p.t("Username", "Usuário"))
            .required())
        (grants::role(p, argument!(AddProjectMember, role), Some(usual)))
    };
    let add = p.form::<AddProjectMember>(title).dialog(title, fields);
    let none = p.t(
        "Only the node's owners have it. Make an account under Members, then add it here.",
        "Só os donos do nó o têm. Crie uma conta em Membros, e adicione-a aqui.",
    );
    let rows = all.iter().map(|it| member_row(p, it));
    Ok(Section::new(p.t("Members", "Membros")).beside(add).or(none).rows(rows))
}

fn deletion(p: &Page, project: &Project) -> Markup {
    let label = p.t("Delete the project", "Excluir o projeto");
    let warning = p.t(
        "It goes to the trash on every device, and is purged after 30 days.",
        "Ele vai para a lixeira em todo dispositivo, e some depois de 30 dias.",
    );
    let request = p.t("Type its exact name", "Digite o nome exato");
    let fields = html! {
        p { (warning) } blockquote { (project.name) }
        (FormField::line(argument!(DeleteProject, confirmation), request).required())
    };
    let delete =
        p.form::<DeleteProject>(label).danger().then_open("/trash".into()).dialog(label, fields);
    Section::new(p.t("Delete", "Excluir")).beside(delete).around(html! { p.none { (warning) } })
}

fn about(p: &Page, standing: &ProjectStanding) -> Markup {
    let project = &standing.project;
    let label = p.t("Rename", "Renomear");
    let name = FormField::line(argument!(ProjectEdits, name), p.word("name")).value(&project.name);
    let rename = p.form::<UpdateProject>(label).overwriting().dialog(label, name.required());
    let unwritten = p.t("Write it in the charter", "Escreva-o no charter");
    let objective = excerpt(project.objective.non_empty().unwrap_or(unwritten));
    let folder =
        html! { @if let Some(path) = project.workspace_path.non_empty() { code { (path) } } };
    let local = p.t("It never leaves this device", "Nunca sai deste dispositivo");
    let about = facts([
        (p.word("name"), html! { (project.name) }),
        (p.word("objective"), html! { a href=(p.url("/charter")) { (objective) } }),
        (p.t("Folder here", "Pasta aqui"), folder),
        (p.t("Sharing", "Compartilhamento"), html! { @if project.local { (local) } }),
        (p.t("Entries", "Entradas"), html! { (standing.entries) }),
        (p.t("Your role", "Seu papel"), chip(p, standing.role)),
        ("Id", html! { code { (project.id) } }),
    ]);
    Section::new(p.word("project")).beside(rename).around(html! { .panel { (about) } })
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let standing = p.standing()?;
    let project = &standing.project;
    let members = members(&p, project).await?;
    let exports = html! { .actions.start { (transfer::exports(&p, project.id, standing.role)) } };
    let body = html! {
        .narrow {
            (about(&p, standing))
            (members)
            (Section::new(p.t("Export", "Exportar")).around(exports))
            @if p.may::<DeleteProject>() { (deletion(&p, project)) }
        }
    };
    Ok(Screen::new(p.t("Settings", "Ajustes"), body))
}
