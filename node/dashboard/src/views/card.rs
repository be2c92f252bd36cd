//! One card of the board: its page, its marks and its fields.

use malote_api::{
    board::{
        Card, CardEvent, CardFields, CardLabel, CardTarget, Column, DeleteBoardCard, GetBoardCard,
        GetBoardCardEvents, MoveBoardCard, UpdateBoardCard,
    },
    tasks::contract::Priority,
};
use strum::VariantArray;

use super::{prelude::*, tasks};
use crate::deeds::{self, Deed};

const MOST_EVENTS: usize = 30;
pub(super) const CARD: FieldName = argument!(CardTarget, card_id);

/// As a kind of record, `content` is a document.
fn label(p: &Page, label: CardLabel) -> String {
    match label {
        CardLabel::Content => p.t("Content", "Conteúdo").into(),
        _ => p.word_for(label),
    }
}

pub(super) fn fields(p: &Page, title: FieldName, card: Option<&Card>) -> Markup {
    let labels = CardLabel::VARIANTS.iter().map(|&it| (spelling(it), label(p, it)));
    let mut priorities = p.choices(Priority::VARIANTS);
    priorities.insert(0, (String::new(), p.t("None", "Nenhuma").into()));
    let needs_owner = card.is_some_and(|card| card.needs_owner);
    let waits = p.t("It waits for the owner", "Espera pelo dono");
    html! {
        (FormField::line(title, p.word("title")).value(card.map_or("", |it| &it.title)).required())
        (FormField::text(argument!(CardFields, description), p.word("description"), 4)
            .value(card.map_or("", |it| &it.description)))
        (FormField::text(argument!(CardFields, checklist), p.word("checklist"), 3)
            .lines(card.iter().flat_map(|it| &it.checklist).map(|check| &check.text))
            .help(p.t("One a line.", "Um por linha.")))
        (FormField::ticks(argument!(CardFields, labels), p.word("labels"), labels)
            .values(card.iter().flat_map(|it| &it.labels).map(spelling)))
        (FormField::choice(argument!(CardFields, priority), p.word("priority"), priorities)
            .chosen(card.and_then(|it| it.priority)))
        (FormField::flag(argument!(CardFields, needs_owner), waits, needs_owner))
    }
}

pub(super) fn column_choice(p: &Page, name: FieldName, chosen: Column) -> FormField {
    FormField::choice(name, p.word("column"), p.choices(Column::VARIANTS)).chosen(chosen)
}

pub(super) fn marks(p: &Page, card: &Card) -> Markup {
    html! {
        @if card.needs_owner { span.chip.info { (p.t("Needs you", "Precisa de você")) } }
        @if let Some(priority) = card.priority { (tasks::priority(p, priority)) }
        @for &it in &card.labels { span.chip { (label(p, it)) } }
    }
}

/// How much of its checklist is done.
pub(super) fn checked(card: &Card) -> Markup {
    progress(card.checklist.iter().map(|check| check.done))
}

fn checklist(p: &Page, card: &Card) -> Markup {
    Section::new(p.word("checklist")).beside(checked(card)).around(html! {
        @if !card.checklist.is_empty() {
            ul.checks {
                @for check in &card.checklist {
                    li data-key=(check.id) {
                        (p.deed_form(Deed::TickCheck, &check.text)
                            .with(argument!(GetBoardCard, card_id), card.id)
                            .with(deeds::ITEM, &check.id)
                            .tick(check.done))
                    }
                }
            }
        }
    })
}

fn history(p: &Page, all: &[CardEvent]) -> Markup {
    let events = all.iter().take(MOST_EVENTS).map(|it| {
        let head = html! { (who(&it.actor)) (when(p, it.created_at)) };
        let body = html! {
            p { (p.word(&it.kind)) @if let Some(to) = it.to_column { " → " (p.word_for(to)) } }
        };
        event(it.id, head, body)
    });
    Section::new(p.t("History", "Histórico"))
        .cut_to(p, MOST_EVENTS, all.len() as u64)
        .events(events)
}

fn actions(p: &Page, card: &Card) -> Markup {
    let delete = p
        .form::<DeleteBoardCard>(p.t("Delete", "Excluir"))
        .with(CARD, card.id)
        .danger()
        .then_open(p.url("/board"))
        .dialog(p.t("Delete this card?", "Excluir este cartão?"), html! { p { (card.title) } });
    let column = column_choice(p, argument!(MoveBoardCard, column), card.column);
    let relocate = p
        .form::<MoveBoardCard>(p.t("Move", "Mover"))
        .with(CARD, card.id)
        .dialog(p.t("Move the card", "Mover o cartão"), column);
    let fields = fields(p, argument!(UpdateBoardCard, title), Some(card));
    let edit = p
        .form::<UpdateBoardCard>(p.t("Edit", "Editar"))
        .with(CARD, card.id)
        .editing(argument!(CardTarget, expected_version), card.version)
        .dialog(p.t("Edit the card", "Editar o cartão"), fields);
    html! { (delete) (relocate) (edit) }
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let card = p.get(GetBoardCard { card_id: p.id().into() }).await?;
    let events =
        p.get(GetBoardCardEvents { card_id: card.id.into(), ..Default::default() }).await?;
    let main = html! { (markdown(&card.description)) (checklist(&p, &card)) };
    let about = facts([
        (p.word("column"), chip(&p, card.column)),
        (p.word("labels"), marks(&p, &card)),
        ("Id", short_id(card.id)),
    ]);
    let body = record(&card.title, main, html! { (about) (history(&p, &events)) });
    Ok(Screen::of_record(&card.title, body).with_actions(actions(&p, &card)))
}
