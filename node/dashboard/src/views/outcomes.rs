//! What an action gives that no page will show again.

use super::{backups, prelude::*};

const MOST_SKIPPED: usize = 100;

fn ticket(p: &Page, it: &Value) -> Markup {
    html! {
        h2 { (p.t("Run this on the other device", "Rode isto no outro dispositivo")) }
        (command(p, &format!("malote pair {}", it.text("ticket"))))
        p.dim { (p.t("It works once, for 10 minutes.", "Funciona uma vez, por 10 minutos.")) }
        @if it.is("withWork") {
            p { (p.t("That device gets your prompts and uncommitted code too.", "Aquele dispositivo recebe também seus prompts e o código sem commit.")) }
        } @else {
            p { (p.t("That device gets none of your prompts or uncommitted code.", "Aquele dispositivo não recebe seus prompts nem o código sem commit.")) }
        }
        @if let Some(code) = it.some("recoveryCode") {
            p.notice { (Icon::Key) span { (p.t("Keep this recovery code away from your devices. It is shown only now, and takes the circle back if they are stolen.",
                "Guarde este código de recuperação longe dos seus dispositivos. Ele só aparece agora, e retoma o círculo se forem roubados.")) } }
            (command(p, code))
        }
    }
}

fn import(p: &Page, it: &Value) -> Markup {
    let mut skipped: Vec<_> = it
        .list("skipped")
        .iter()
        .take(MOST_SKIPPED)
        .map(|it| {
            format!(
                "{}{}: {}",
                it.text("file"),
                it["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default(),
                it.text("reason")
            )
        })
        .collect();
    if let more @ 1.. = it.list("skipped").len() - skipped.len() {
        skipped.push(say!(p.language, "and {more} more", "e mais {more}"));
    }
    let project = &it["project"];
    html! {
        h2 {
            @if it.is("dryRun") {
                (p.t(
                    "Nothing was written; this is what it would do",
                    "Nada foi gravado; isto é o que faria",
                ))
            } @else { (p.t("Imported", "Importado")) }
        }
        (facts([
            (
                p.word("project"),
                html! {
                    @if let Some(id) = project.some("id") {
                        a href={ "/p/" (id) } { (project.text("name")) }
                    } @else { (project.text("name")) }
                },
            ),
            (p.t("Format", "Formato"), html! { (it.texts("formats").join(", ")) }),
            (p.t("Added", "Adicionados"), html! { (it.number("added")) }),
            (p.t("Updated", "Atualizados"), html! { (it.number("updated")) }),
            (p.t("Unchanged", "Sem mudança"), html! { (it.number("unchanged")) }),
            (p.t("Skipped", "Pulados"), html! { (it.list("skipped").len()) }),
        ]))
        (bullets(p.t("Why", "Por quê"), &skipped.iter().map(String::as_str).collect::<Vec<_>>()))
    }
}

pub(crate) fn show(p: &Page, action: &str, result: &Value) -> Option<Markup> {
    Some(match action {
        "create_ticket" => ticket(p, result),
        "import_path" => import(p, result),
        "run_recovery_drill" => {
            html! { h2 { (p.t("Drill", "Teste")) } (backups::drill(p, result)) }
        }
        "create_auth_token" => html! {
            h2 { (p.t("Copy the token now", "Copie o token agora")) }
            (command(p, result.text("token")))
            p.dim {
                (p.t(
                    "It is shown only once, and works on this node alone.",
                    "Ele só aparece uma vez, e só funciona neste nó.",
                ))
            }
        },
        _ => return None,
    })
}
