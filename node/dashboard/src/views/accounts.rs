//! The accounts by which people come in over HTTP.

use malote_api::access::accounts::{
    Account, AccountStatus, CreateAccount, ListAccounts, ResetPassword, SetAccountStatus,
};

use super::{prelude::*, tokens};

fn password(p: &Page, name: FieldName) -> FormField {
    FormField::secret(name, p.t("Password", "Senha"), "new-password")
        .required()
        .help(p.t("8 characters or more.", "8 caracteres ou mais."))
}

fn account_row(p: &Page, account: &Account) -> Markup {
    let reset = p
        .form::<ResetPassword>(p.t("Set a password", "Definir senha"))
        .with(argument!(ResetPassword, account_id), account.id)
        .quiet()
        .then_say(p.t(
            "It is set, and its sessions have ended",
            "Senha definida, e suas sessões terminaram",
        ))
        .dialog(&account.username, password(p, argument!(ResetPassword, password)));
    let set_status = |label, status: AccountStatus| {
        p.form::<SetAccountStatus>(label)
            .with(argument!(SetAccountStatus, account_id), account.id)
            .with(argument!(SetAccountStatus, status), spelling(status))
            .quiet()
            .button()
    };
    let end = html! {
        @if account.admin { span.chip { (p.t("Owns the node", "Dono do nó")) } }
        @if account.is_switched_off() { (tokens::switched_off(p)) }
        @else { (chip(p, account.status)) }
        (reset)
        @if account.is_active() {
            (set_status(p.t("Disable", "Desativar"), AccountStatus::Disabled))
        } @else {
            (set_status(p.t("Enable", "Ativar"), AccountStatus::Active))
        }
    };
    let title = html! { (account.display_name) " " span.dim { (account.username) } };
    row(account.id, avatar(&account.username), title, html! {}, end)
}

fn create(p: &Page) -> Markup {
    let title = p.t("New member", "Novo membro");
    let admin = p.t("Owns the node, and all its projects", "É dono do nó, e de todos os projetos");
    let fields = html! {
        (FormField::line(argument!(CreateAccount, username), p.t("Username", "Usuário")).required())
        (FormField::line(argument!(CreateAccount, display_name), p.word("name")))
        (password(p, argument!(CreateAccount, password)))
        (FormField::flag(argument!(CreateAccount, admin), admin, false))
    };
    p.form::<CreateAccount>(title).adding().dialog(title, fields)
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let all = p.get_window(|window| ListAccounts { window }).await?;
    let next = hint(p.t(
        "A member signs in with a password where `malote serve` listens. Give one a project in \
         that project's settings.",
        "Um membro entra com senha onde `malote serve` escuta. Dê-lhe um projeto nos ajustes \
         desse projeto.",
    ));
    let none = p.t("No members yet", "Nenhum membro ainda");
    let body = html! {
        @if all.items.is_empty() { (empty(Icon::Person, none, html! { p { (next) } })) }
        @else {
            ul.rows { @for account in &all.items { (account_row(&p, account)) } }
            (pager(&p, all.next_cursor.as_deref()))
            p.legend { span { (next) } }
        }
    };
    Ok(Screen::new(p.t("Members", "Membros"), body).with_actions(create(&p)))
}
