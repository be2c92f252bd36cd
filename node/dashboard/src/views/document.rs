//! One document of the library, with its revisions, what changed in each, and its relations.

use malote_api::{
    checkpoints::GetCheckpoint,
    governance::{blockers::GetBlocker, decisions::GetDecision},
    library::{
        ArchiveContent, ContentFormat, ContentTarget, GetContent, GetContentRevision, LibraryEntry,
        RestoreContent, ReviseContent, Revision, RevisionContent,
        relations::{ContentRelation, RelationLink, TargetType},
    },
    tasks::GetTask,
};

use super::{library, prelude::*};

const MOST_LISTED: usize = 30;
const MOST_DIFF_LINES: usize = 1500;

async fn target_title(p: &Page, link: &RelationLink) -> Result<String> {
    let id = link.target_id.into();
    Ok(match link.target_type {
        TargetType::Content => p.get(GetContent { item_id: id }).await?.entry.item.title,
        TargetType::Task => p.get(GetTask { task_id: id }).await?.task.contract.title,
        TargetType::Checkpoint => p.get(GetCheckpoint { checkpoint_id: id }).await?.summary,
        TargetType::Decision => p.get(GetDecision { decision_id: id }).await?.title,
        TargetType::Blocker => p.get(GetBlocker { blocker_id: id }).await?.title,
    })
}

async fn relations(p: &Page, all: &[ContentRelation]) -> Markup {
    let mut events = Vec::new();
    for ContentRelation { link, .. } in all.iter().take(MOST_LISTED) {
        let title = target_title(p, link).await.unwrap_or_default();
        let kind = RecordKind::from(link.target_type);
        let head = html! { b { (p.word_for(link.kind)) } span.dim { (p.word(kind.name())) } };
        let target = html! { p.clamp { (link_to(p, kind, link.target_id, &title)) } };
        events.push(event(link.id, head, target));
    }
    Section::new(p.t("Relations", "Relações"))
        .cut_to(p, MOST_LISTED, all.len() as u64)
        .events(events)
}

/// What a revision has besides its text, a line for each.
fn particulars(p: &Page, content: &RevisionContent) -> String {
    let lines = [
        (p.t("Format", "Formato"), p.word_for(content.format)),
        (p.t("Validity", "Validade"), p.word_for(content.declared_validity)),
        (p.t("Whose word", "Palavra de quem"), p.word_for(content.source_kind)),
        (p.t("Source", "Fonte"), content.source_label.or_empty().into()),
        (p.t("Its address", "Endereço da fonte"), content.source_url.or_empty().into()),
    ];
    lines.map(|(name, value)| format!("{name}: {value}\n")).concat()
}

async fn text_or_change(p: &Page, shown: &Revision) -> Result<Markup> {
    let Some(against) = p.param("against") else {
        return Ok(match shown.content.format {
            ContentFormat::Markdown => markdown(&shown.content.body),
            ContentFormat::PlainText => plain(&shown.content.body),
        });
    };
    let old = p.get(GetContentRevision { revision_id: against.into() }).await?;
    let from = old.revision;
    let to = shown.revision;
    let was = particulars(p, &old.content);
    let is = particulars(p, &shown.content);
    Ok(html! {
        @if was != is { .file { (diff::between(p, &was, &is, MOST_DIFF_LINES)) } }
        .file {
            .head { (say!(p.language, "From revision {from} to {to}", "Da revisão {from} à {to}")) }
            (diff::between(p, &old.content.body, &shown.content.body, MOST_DIFF_LINES))
        }
    })
}

fn revision_event(p: &Page, it: &Revision, is_shown: bool) -> Markup {
    let id = it.id.to_string();
    let number = it.revision;
    let against = |old: &str| p.with(&[("revision", &id), ("against", old)]);
    let head = html! {
        a href=(against("")) aria-current=[is_shown.then_some("true")] {
            (say!(p.language, "Revision {number}", "Revisão {number}"))
        }
        @if let Some(old) = it.supersedes_id {
            a href=(against(&old.to_string())) { (p.t("what changed", "o que mudou")) }
        }
    };
    let author = html! { .head { (who_on(&it.created_by, &it.device)) (when(p, it.created_at)) } };
    event(it.id, head, author)
}

/// Those around the one that is shown, newest first.
fn revisions(p: &Page, all: &[Revision], shown: RecordId) -> Markup {
    let place = all.iter().rposition(|it| it.id == shown);
    let newest = place.map_or(all.len(), |at| all.len().min(at + MOST_LISTED / 2));
    let listed = all[..newest].iter().rev().take(MOST_LISTED);
    Section::new(p.t("Revisions", "Revisões"))
        .cut_to(p, newest.min(MOST_LISTED), all.len() as u64)
        .events(listed.map(|it| revision_event(p, it, it.id == shown)))
}

fn actions(p: &Page, entry: &LibraryEntry) -> Markup {
    let item = &entry.item;
    let id = argument!(ContentTarget, item_id);
    if item.is_archived() {
        return p.form::<RestoreContent>(p.t("Restore", "Restaurar")).with(id, item.id).button();
    }
    let archive = p.form::<ArchiveContent>(p.t("Archive", "Arquivar")).with(id, item.id).quiet();
    let revise = p
        .form::<ReviseContent>(p.t("Edit", "Editar"))
        .with(id, item.id)
        .icon(Icon::Edit)
        .replacing(argument!(ContentTarget, expected_version), item.version)
        .then_open(p.url("/library/{id}"))
        .dialog(p.t("Revise the document", "Revisar o documento"), library::fields(p, Some(entry)));
    html! { (archive.button()) (revise) }
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let document = p.get(GetContent { item_id: p.id().into() }).await?;
    let LibraryEntry { item, revision: current } = &document.entry;
    let asked = p.param("revision").and_then(|id| id.parse().ok());
    let shown = document.revisions.iter().find(|it| Some(it.id) == asked).unwrap_or(current);
    let text = text_or_change(&p, shown).await?;
    let relations = relations(&p, &document.relations).await;
    let main = html! {
        @if shown.id != current.id {
            p.notice {
                (Icon::Warning)
                span {
                    (p.t("This is an older revision. ", "Esta é uma revisão antiga. "))
                    a href=(p.path) { (p.t("See the current one", "Ver a atual")) }
                }
            }
        }
        (text)
    };
    let source = html! {
        @if let Some(label) = shown.content.source_label.non_empty() { span { (label) } }
        (link(shown.content.source_url.or_empty()))
    };
    let about = facts([
        (p.t("Kind", "Tipo"), library::marks(&p, item, shown)),
        (p.t("Whose word", "Palavra de quem"), html! { (p.word_for(shown.content.source_kind)) }),
        (p.t("Source", "Fonte"), source),
        ("Id", short_id(item.id)),
    ]);
    let side = html! { (about) (revisions(&p, &document.revisions, shown.id)) (relations) };
    Ok(Screen::of_record(&item.title, record(&item.title, main, side))
        .with_actions(actions(&p, &document.entry)))
}
