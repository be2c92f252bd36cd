//! A project's name, members, export and deletion.

use super::{grants, prelude::*, transfer};

async fn members(p: &Page) -> Result<Markup> {
    // No account can reach a local project.
    if p.project().is("local") {
        return Ok(html! {});
    }
    let all = p.get("list_project_members", json!({})).await?;
    let rows = all.items().iter().map(|it| {
        let remove = p
            .form("remove_project_member", p.t("Remove", "Remover"))
            .with("accountId", it.text("accountId"))
            .quiet()
            .button();
        let end = html! {
            @if !it.is("active") { (chip(p, "disabled")) }
            (chip(p, it.text("role")))
            @if it.is("admin") { span.chip { (p.t("Owns the node", "Dono do nó")) } }
            @else { (remove) }
        };
        row(
            it.text("accountId"),
            avatar(it.text("username")),
            html! { (it.text("displayName")) " " span.dim { (it.text("username")) } },
            html! {},
            end,
        )
    });
    let title = p.t("Add a member", "Adicionar um membro");
    let usual = p.t("Collaborator, or the role that it has", "Colaborador, ou o papel que já tem");
    let add = p.form("add_project_member", title).dialog(
        title,
        html! {
            (Field::line("accountId", p.t("Username", "Usuário")).required())
            (grants::role(p, Some(usual)))
        },
    );
    let none = p.t(
        "Only the node's owners have it. Make an account under Members, then add it here.",
        "Só os donos do nó o têm. Crie uma conta em Membros, e adicione-a aqui.",
    );
    Ok(Section::new(p.t("Members", "Membros")).beside(add).or(none).rows(rows))
}

fn deletion(p: &Page) -> Markup {
    let name = p.project().text("name");
    let label = p.t("Delete the project", "Excluir o projeto");
    let warning = p.t(
        "It goes to the trash on every device, and is purged after 30 days.",
        "Ele vai para a lixeira em todo dispositivo, e some depois de 30 dias.",
    );
    let delete = p.form("delete_project", label).danger().then_open("/trash".into()).dialog(label, html! {
        p { (warning) } blockquote { (name) }
        (Field::line("confirmation", p.t("Type its exact name", "Digite o nome exato")).required())
    });
    html! {
        @if p.may("delete_project") {
            (Section::new(p.t("Delete", "Excluir")).beside(delete).around(
                html! { p.none { (warning) } }
            ))
        }
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let project = p.project();
    let members = members(&p).await?;
    let rename = p.t("Rename", "Renomear");
    let rename = p
        .form("update_project", rename)
        .overwriting()
        .dialog(rename, Field::line("name", p.word("name")).value(project.text("name")).required());
    let about = facts([
        (p.word("name"), html! { (project.text("name")) }),
        (
            p.word("objective"),
            html! {
                a href=(p.url("/charter")) {
                    (excerpt(project.some("objective").unwrap_or(p.t(
                        "Write it in the charter", "Escreva-o no charter",
                    ))))
                }
            },
        ),
        (
            p.t("Folder here", "Pasta aqui"),
            html! { @if let Some(path) = project.some("workspacePath") { code { (path) } } },
        ),
        (
            p.t("Sharing", "Compartilhamento"),
            html! {
                @if project.is("local") {
                    (p.t("It never leaves this device", "Nunca sai deste dispositivo"))
                }
            },
        ),
        (p.t("Entries", "Entradas"), html! { (p.standing.number("entries")) }),
        (p.t("Your role", "Seu papel"), chip(&p, p.standing.text("role"))),
        ("Id", html! { code { (project.text("id")) } }),
    ]);
    let body = html! {
        .narrow {
            (Section::new(p.word("project")).beside(rename).around(html! { .panel { (about) } }))
            (members)
            (Section::new(p.t("Export", "Exportar")).around(
                html! {
                    .actions.start {
                        (transfer::exports(&p, project.text("id"), p.standing.text("role")))
                    }
                }
            ))
            (deletion(&p))
        }
    };
    Ok(View::new(p.t("Settings", "Ajustes"), body))
}
