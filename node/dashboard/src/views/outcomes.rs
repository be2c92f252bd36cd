//! What is read from the result of an action: its record's id, and what no page will show again.

use malote_api::{
    Op,
    access::tokens::{CreateAuthToken, IssuedToken},
    attachments::AttachFile,
    backups::RunRecoveryDrill,
    governance::{
        blockers::OpenBlocker,
        decisions::{ProposeDecision, SupersedeDecision},
    },
    interchange::{ImportPath, Imported},
    library::{CreateContent, ReviseContent},
    pairing::{CreateTicket, IssuedTicket},
    projects::{CreateProject, RestoreProject},
    tasks::CreateTask,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{backups, prelude::*};
use crate::calls::from_json;

const MOST_SKIPPED: usize = 100;

fn output<O: Op<Output: DeserializeOwned>>(result: &Value) -> Result<O::Output> {
    from_json(result)
}

/// Of the record that an operation made, for a form that goes on to open it.
pub(crate) fn record_id(operation: &str, result: &Value) -> Result<Option<String>> {
    Ok(Some(match operation {
        AttachFile::NAME => output::<AttachFile>(result)?.id.to_string(),
        CreateContent::NAME => output::<CreateContent>(result)?.item.id.to_string(),
        CreateProject::NAME => output::<CreateProject>(result)?.id.to_string(),
        CreateTask::NAME => output::<CreateTask>(result)?.id.to_string(),
        OpenBlocker::NAME => output::<OpenBlocker>(result)?.id.to_string(),
        ProposeDecision::NAME => output::<ProposeDecision>(result)?.id.to_string(),
        RestoreProject::NAME => output::<RestoreProject>(result)?.id.to_string(),
        ReviseContent::NAME => output::<ReviseContent>(result)?.item.id.to_string(),
        SupersedeDecision::NAME => output::<SupersedeDecision>(result)?.id.to_string(),
        _ => return Ok(None),
    }))
}

fn ticket(p: &Page, issued: &IssuedTicket) -> Markup {
    let work = match issued.with_work {
        true => p.t(
            "That device gets your prompts and uncommitted code too.",
            "Aquele dispositivo recebe também seus prompts e o código sem commit.",
        ),
        false => p.t(
            "That device gets none of your prompts or uncommitted code.",
            "Aquele dispositivo não recebe seus prompts nem o código sem commit.",
        ),
    };
    let keep = p.t(
        "Keep this recovery code away from your devices. It is shown only now, and takes the \
         circle back if they are stolen.",
        "Guarde este código de recuperação longe dos seus dispositivos. Ele só aparece agora, e \
         retoma o círculo se forem roubados.",
    );
    html! {
        h2 { (p.t("Run this on the other device", "Rode isto no outro dispositivo")) }
        (command(p, &format!("malote pair {}", issued.ticket)))
        p.dim { (p.t("It works once, for 10 minutes.", "Funciona uma vez, por 10 minutos.")) }
        p { (work) }
        @if let Some(code) = issued.recovery_code.non_empty() {
            p.notice { (Icon::Key) span { (keep) } }
            (command(p, code))
        }
    }
}

fn token(p: &Page, issued: &IssuedToken) -> Markup {
    let once = p.t(
        "It is shown only once, and works on this node alone.",
        "Ele só aparece uma vez, e só funciona neste nó.",
    );
    html! {
        h2 { (p.t("Copy the token now", "Copie o token agora")) }
        (command(p, &issued.token))
        p.dim { (once) }
    }
}

fn import(p: &Page, it: &Imported) -> Markup {
    let skipped = it.skipped.iter().take(MOST_SKIPPED).map(|record| {
        let line = record.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", record.file, record.reason)
    });
    let mut skipped: Vec<_> = skipped.collect();
    if let more @ 1.. = it.skipped.len() - skipped.len() {
        skipped.push(say!(p.language, "and {more} more", "e mais {more}"));
    }
    let heading = match it.dry_run {
        true => p.t(
            "Nothing was written; this is what it would do",
            "Nada foi gravado; isto é o que faria",
        ),
        false => p.t("Imported", "Importado"),
    };
    let name = it.project.name();
    let project = match it.project.id() {
        Some(id) => html! { a href={ "/p/" (id) } { (name) } },
        None => html! { (name) },
    };
    let counts = facts([
        (p.word("project"), project),
        (p.t("Format", "Formato"), html! { (it.formats.join(", ")) }),
        (p.t("Added", "Adicionados"), html! { (it.added) }),
        (p.t("Updated", "Atualizados"), html! { (it.updated) }),
        (p.t("Unchanged", "Sem mudança"), html! { (it.unchanged) }),
        (p.t("Skipped", "Pulados"), html! { (it.skipped.len()) }),
    ]);
    html! { h2 { (heading) } (counts) (bullets(p.t("Why", "Por quê"), &skipped)) }
}

pub(crate) fn show(p: &Page, operation: &str, result: &Value) -> Result<Option<Markup>> {
    Ok(Some(match operation {
        CreateTicket::NAME => ticket(p, &output::<CreateTicket>(result)?),
        CreateAuthToken::NAME => token(p, &output::<CreateAuthToken>(result)?),
        ImportPath::NAME => import(p, &output::<ImportPath>(result)?),
        RunRecoveryDrill::NAME => {
            let drill = output::<RunRecoveryDrill>(result)?;
            html! { h2 { (p.t("Drill", "Teste")) } (backups::drill(p, &drill)) }
        }
        _ => return Ok(None),
    }))
}
