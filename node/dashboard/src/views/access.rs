//! Who may come in over HTTP: tokens for agents, and accounts for people.

use super::{grants, prelude::*};

fn switched_off(p: &Page) -> Markup {
    html! { span.chip.warn { (p.t("Switched off by a restore", "Desativado por uma restauração")) } }
}

pub(super) async fn tokens(p: Arc<Page>) -> Result<View> {
    let all = p.get_window("list_auth_tokens", json!({})).await?;
    let projects = p.get("list_projects", json!({})).await?;
    let name_of = |id: &str| {
        projects
            .items()
            .iter()
            .find(|it| it["id"] == id)
            .map_or(format!("{id:.8}"), |it| it.text("name").into())
    };
    let rows = |sessions: bool| {
        let own = all.items().iter().filter(|it| (it["tokenType"] == "user_session") == sessions).map(|it| {
            let id = it.text("id");
let name = it.text("name");
            let only = it["projectIds"].as_array().map(
                |_| it.texts("projectIds").into_iter().map(name_of).collect::<Vec<_>>().join(", ")
            );
            let revoke = p.form("revoke_auth_token", p.t("Revoke", "Revogar")).with("tokenId", id).danger();
            let revoke = revoke.dialog(
                &say!(p.language, "Revoke {name}?", "Revogar {name}?"),
                html! { p { (p.t("It stops working at once.", "Para de funcionar na hora.")) } },
            );
            let below = html! {
                code { (it.text("tokenPrefix")) "…" }
                @if it["accountId"].is_null() {
                    span.clip { (only.unwrap_or(p.t("all projects", "todos os projetos").into())) }
                }
                @if it["lastUsedAt"].is_string() {
                    span { (p.t("used ", "usado ")) (when(&p, it, "lastUsedAt")) }
                }
                @if it["expiresAt"].is_string() {
                    span { (p.t("ends ", "vence ")) (when(&p, it, "expiresAt")) }
                }
            };
            let end = html! {
                @if it["id"] == p.me["tokenId"] { span.chip.info { (p.t("This browser", "Este navegador")) } }
                @if it["switchedOffAt"].is_string() {
                    (switched_off(&p))
                    (p.form("enable_auth_token", p.t("Enable", "Ativar")).with("tokenId", id).quiet().button())
                }
                @if it["accountId"].is_null() { (chip(&p, it.text("role"))) } (revoke)
            };
            row(id, if sessions { Icon::Person } else { Icon::Key }, html! { (name) }, below, end)
        });
        own.collect::<Vec<_>>()
    };
    let title = p.t("New token", "Novo token");
    let create = p.form("create_auth_token", title).adding().dialog(title, html! {
        (Field::line("name", p.t("The agent's name", "Nome do agente")).required())
        (grants::role(&p, None).value("collaborator"))
        (grants::projects(&p, projects.items(), &Value::Null))
        (Field::number(
            "expiresInHours", p.t("Hours until it ends, if ever", "Horas até vencer, se for o caso"),
        ))
    });
    let none = p.t(
        "None. An agent that does not run on a paired device needs one: make it above.",
        "Nenhum. Um agente que não roda num dispositivo pareado precisa de um: crie-o acima.",
    );
    let body = html! {
        (Section::new(p.t("For agents", "Para agentes")).or(none).rows(rows(false)))
        (Section::new(p.t("Sessions", "Sessões")).rows(rows(true)))
        (pager(&p, &all))
    };
    Ok(View::new("Tokens", body).with_actions(create))
}

fn password(p: &Page) -> Field {
    Field::secret("password", p.t("Password", "Senha"), "new-password")
        .required()
        .help(p.t("8 characters or more.", "8 caracteres ou mais."))
}

fn account_row(p: &Page, it: &Value) -> Markup {
    let form = |action, english, portuguese| {
        p.form(action, p.t(english, portuguese)).with("accountId", it.text("id")).quiet()
    };
    let end = html! {
        @if it.is("admin") { span.chip { (p.t("Owns the node", "Dono do nó")) } }
        @if it["switchedOffAt"].is_string() { (switched_off(p)) } @else { (chip(p, it.text("status"))) }
        (form("reset_password", "Set a password", "Definir senha").then_say(p.t(
            "It is set, and its sessions have ended", "Senha definida, e suas sessões terminaram",
        ))
            .dialog(it.text("username"), password(p)))
        @if it["status"] == "active" {
            (form("set_account_status", "Disable", "Desativar").with("status", "disabled").button())
        }
        @else { (form("set_account_status", "Enable", "Ativar").with("status", "active").button()) }
    };
    row(
        it.text("id"),
        avatar(it.text("username")),
        html! { (it.text("displayName")) " " span.dim { (it.text("username")) } },
        html! {},
        end,
    )
}

pub(super) async fn accounts(p: Arc<Page>) -> Result<View> {
    let all = p.get_window("list_accounts", json!({})).await?;
    let next = p.t(
        "A member signs in with a password where `malote serve` listens. Give one a project in that project's settings.",
        "Um membro entra com senha onde `malote serve` escuta. Dê-lhe um projeto nos ajustes desse projeto.",
    );
    let body = html! {
        @if all.items().is_empty() {
            (empty(
                Icon::Person, p.t("No members yet", "Nenhum membro ainda"),
                html! { p { (hint(next)) } },
            ))
        }
        @else {
            ul.rows { @for it in all.items() { (account_row(&p, it)) } } (pager(&p, &all))
            p.legend { span { (hint(next)) } }
        }
    };
    let title = p.t("New member", "Novo membro");
    let create = p.form("create_account", title).adding().dialog(
        title,
        html! {
            (Field::line("username", p.t("Username", "Usuário")).required())
            (Field::line("displayName", p.word("name")))
            (password(&p))
            (Field::flag(
                "admin",
                p.t("Owns the node, and all its projects", "É dono do nó, e de todos os projetos"),
                false,
            ))
        },
    );
    Ok(View::new(p.t("Members", "Membros"), body).with_actions(create))
}
