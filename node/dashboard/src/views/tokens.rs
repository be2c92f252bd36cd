//! The tokens by which agents come in over HTTP, and the sessions of people.

use malote_api::{
    access::tokens::{
        CreateAuthToken, EnableAuthToken, ListAuthTokens, RevokeAuthToken, TokenInfo, TokenKind,
        TokenRole,
    },
    projects::{ListProjects, Project},
};
use malote_base::SpaceId;

use super::{grants, prelude::*};

pub(super) fn switched_off(p: &Page) -> Markup {
    let words = p.t("Switched off by a restore", "Desativado por uma restauração");
    html! { span.chip.warn { (words) } }
}

fn is_session(token: &TokenInfo) -> bool {
    matches!(token.token_type, TokenKind::UserSession)
}

/// The names of the projects that it is for.
fn scope(p: &Page, token: &TokenInfo, projects: &[Project]) -> String {
    let name_of = |id: &SpaceId| {
        let project = projects.iter().find(|project| project.id == *id);
        project.map_or(format!("{id:.8}"), |project| project.name.clone())
    };
    match &token.project_ids {
        Some(ids) => ids.iter().map(name_of).collect::<Vec<_>>().join(", "),
        None => p.t("all projects", "todos os projetos").into(),
    }
}

fn token_row(p: &Page, token: &TokenInfo, projects: &[Project]) -> Markup {
    let name = &token.name;
    let revoke = p
        .form::<RevokeAuthToken>(p.t("Revoke", "Revogar"))
        .with(argument!(RevokeAuthToken, token_id), token.id)
        .danger()
        .dialog(
            &say!(p.language, "Revoke {name}?", "Revogar {name}?"),
            html! { p { (p.t("It stops working at once.", "Para de funcionar na hora.")) } },
        );
    let enable = p
        .form::<EnableAuthToken>(p.t("Enable", "Ativar"))
        .with(argument!(EnableAuthToken, token_id), token.id)
        .quiet();
    let below = html! {
        code { (token.token_prefix) "…" }
        @if token.account_id.is_none() { span.clip { (scope(p, token, projects)) } }
        @if let Some(at) = token.last_used_at { span { (p.t("used ", "usado ")) (when(p, at)) } }
        @if let Some(at) = token.expires_at { span { (p.t("ends ", "vence ")) (when(p, at)) } }
    };
    let end = html! {
        @if Some(token.id) == p.me.token_id {
            span.chip.info { (p.t("This browser", "Este navegador")) }
        }
        @if token.switched_off_at.is_some() { (switched_off(p)) (enable.button()) }
        @if token.account_id.is_none() { (chip(p, token.role)) }
        (revoke)
    };
    let icon = if is_session(token) { Icon::Person } else { Icon::Key };
    row(token.id, icon, html! { (name) }, below, end)
}

fn create(p: &Page, projects: &[Project]) -> Markup {
    let title = p.t("New token", "Novo token");
    let name = p.t("The agent's name", "Nome do agente");
    let hours = p.t("Hours until it ends, if ever", "Horas até vencer, se for o caso");
    let shared = projects.iter().filter(|it| !it.local).map(|it| (it.id, it.name.as_str()));
    let shared: Vec<_> = shared.collect();
    let fields = html! {
        (FormField::line(argument!(CreateAuthToken, name), name).required())
        (grants::role(p, argument!(CreateAuthToken, role), None).chosen(TokenRole::Collaborator))
        (grants::projects(p, argument!(CreateAuthToken, only), &shared, None))
        (FormField::number(argument!(CreateAuthToken, expires_in_hours), hours))
    };
    p.form::<CreateAuthToken>(title).adding().dialog(title, fields)
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let all = p.get_window(|window| ListAuthTokens { window, ..Default::default() }).await?;
    let projects = p.get(ListProjects::default()).await?;
    let one = |token: &TokenInfo| token_row(&p, token, &projects);
    let agents = all.items.iter().filter(|token| !is_session(token)).map(one);
    let sessions = all.items.iter().filter(|token| is_session(token)).map(one);
    let none = p.t(
        "None. An agent that does not run on a paired device needs one: make it above.",
        "Nenhum. Um agente que não roda num dispositivo pareado precisa de um: crie-o acima.",
    );
    let body = html! {
        (Section::new(p.t("For agents", "Para agentes")).or(none).rows(agents))
        (Section::new(p.t("Sessions", "Sessões")).rows(sessions))
        (pager(&p, all.next_cursor.as_deref()))
    };
    Ok(Screen::new("Tokens", body).with_actions(create(&p, &projects)))
}
