//! The charter, its revisions, and what agents have asked to have approved.

use malote_api::{
    governance::{
        approvals::Approval,
        charter::{
            Charter, CharterChange, CharterParts, CharterText, GetCharter, GetCharterHistory,
            SaveCharter, SetCharter,
        },
    },
    page::Paging,
};

use super::prelude::*;

const MOST_REVISIONS: usize = 10;
const MOST_APPROVALS: usize = 20;
const MOST_DIFF_LINES: usize = 1500;

struct CharterSection<'a> {
    name: FieldName,
    heading: &'static str,
    text: &'a str,
}

/// The objective comes first.
fn parts<'a>(p: &Page, charter: &'a CharterText) -> [CharterSection<'a>; 7] {
    macro_rules! part {
        ($field:ident, $english:literal, $portuguese:literal) => {
            CharterSection {
                name: argument!(CharterParts, $field),
                heading: p.t($english, $portuguese),
                text: charter.parts.$field.or_empty(),
            }
        };
    }
    let heading = p.t("Objective", "Objetivo");
    [
        CharterSection { name: argument!(CharterChange, body), heading, text: &charter.body },
        part!(scope, "Scope", "Escopo"),
        part!(out_of_scope, "Out of scope", "Fora do escopo"),
        part!(constraints, "Constraints", "Restrições"),
        part!(conventions, "Conventions", "Convenções"),
        part!(preferences, "Preferences", "Preferências"),
        part!(risks, "Risks", "Riscos"),
    ]
}

fn text_of(charter: Option<&Charter>) -> CharterText {
    charter.map(|charter| charter.text.clone()).unwrap_or_default()
}

/// The parts that differ.
pub(super) fn difference(p: &Page, old: &CharterText, new: &CharterText) -> Markup {
    html! {
        @for (old, new) in parts(p, old).iter().zip(parts(p, new)) {
            @if old.text != new.text {
                .file {
                    .head { (new.heading) }
                    (diff::between(p, old.text, new.text, MOST_DIFF_LINES))
                }
            }
        }
    }
}

/// A first charter begins with the project's `objective`.
fn edit(p: &Page, charter: Option<&Charter>, objective: &str) -> Markup {
    let text = text_of(charter);
    let [body, others @ ..] = parts(p, &text);
    let fields = html! {
        (FormField::text(body.name, body.heading, 3)
            .value(body.text.non_empty().unwrap_or(objective))
            .required())
        @for part in others { (FormField::text(part.name, part.heading, 3).value(part.text)) }
    };
    let guard = argument!(CharterChange, expected_revision);
    let revision = charter.map_or(0, |charter| charter.revision);
    if !p.may::<SetCharter>() {
        let label = p.t("Propose a change", "Propor uma mudança");
        return p.form::<SaveCharter>(label).editing(guard, revision).dialog(label, fields);
    }
    let label = match charter {
        Some(_) => p.t("Edit", "Editar"),
        None => p.t("Write the charter", "Escrever o charter"),
    };
    p.form::<SetCharter>(label).editing(guard, revision).dialog("Charter", fields)
}

fn revision_event(p: &Page, it: &Charter, before: Option<&Charter>) -> Markup {
    let number = it.revision;
    let head = html! {
        b { (say!(p.language, "Revision {number}", "Revisão {number}")) }
        (who(&it.created_by)) (when(p, it.created_at))
    };
    let shown = match before.is_some() || it.supersedes_id.is_none() {
        true => p.t("What changed", "O que mudou"),
        false => p.t("Its whole text", "O texto inteiro"),
    };
    let change = difference(p, &text_of(before), &it.text);
    event(it.id, head, html! { details { summary { (shown) } (change) } })
}

async fn revisions(p: &Page) -> Result<Markup> {
    let history = p.get(GetCharterHistory { paging: p.paging_by(MOST_REVISIONS + 1) }).await?;
    // The last revisions of a page follow from those of the next.
    let older = match history.next_cursor.clone() {
        None => Vec::new(),
        cursor => {
            let paging = Paging { limit: Some(MOST_REVISIONS), cursor };
            p.get(GetCharterHistory { paging }).await?.items
        }
    };
    let events = history.items.iter().map(|it| {
        let mut known = history.items.iter().chain(&older);
        revision_event(p, it, known.find(|old| Some(old.id) == it.supersedes_id))
    });
    Ok(html! {
        (Section::new(p.t("Revisions", "Revisões")).counting(history.total).events(events))
        (pager(p, history.next_cursor.as_deref()))
    })
}

async fn approvals(p: &Page) -> Result<Markup> {
    let all = p.list::<Approval>(None, first(MOST_APPROVALS)).await?;
    let events = all.items.iter().map(|it| {
        let head = html! { (chip(p, it.status)) (who(&it.proposed_by)) (when(p, it.created_at)) };
        event(it.id, head, html! { p { (link_to(p, RecordKind::Approval, it.id, &it.title)) } })
    });
    Ok(Section::new(p.t("Approvals", "Aprovações"))
        .cut_to(p, MOST_APPROVALS, all.total)
        .or(p.t("No agent has asked for one.", "Nenhum agente pediu uma."))
        .events(events))
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let charter = p.get(GetCharter {}).await?;
    let revisions = revisions(&p).await?;
    let approvals = approvals(&p).await?;
    let text = text_of(charter.as_ref());
    let none = p.t("No charter yet", "Nenhum charter ainda");
    let next = p.t(
        "Write down the objective, the scope and the rules. Every brief opens with them, and \
         agents change them only with your approval.",
        "Escreva o objetivo, o escopo e as regras. Todo brief começa por eles, e agentes só os \
         mudam com sua aprovação.",
    );
    let body = html! {
        .columns {
            .main {
                @if charter.is_none() { (empty(Icon::Charter, none, html! { p { (next) } })) }
                @for part in parts(&p, &text) {
                    @if !part.text.is_empty() {
                        (Section::new(part.heading).around(markdown(part.text)))
                    }
                }
                (revisions)
            }
            .side { (approvals) }
        }
    };
    let edit = edit(&p, charter.as_ref(), &p.standing()?.project.objective);
    Ok(Screen::new("Charter", body).with_actions(edit))
}
