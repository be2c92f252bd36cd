//! The board, whose cards `assets/board.js` moves, and one card.

use super::{prelude::*, task_forms};

/// In a column, where all columns are shown.
const GLIMPSE: usize = 25;
const MOST_EVENTS: usize = 30;

fn columns(p: &Page) -> Vec<&'static str> {
    choices(p, "create_board_card", "column")
}

/// As a kind of record, `content` is a document.
fn label<'a>(p: &Page, name: &'a str) -> &'a str {
    if name == "content" { p.t("Content", "Conteúdo") } else { p.word(name) }
}

fn face(p: &Page, card: &Value) -> Markup {
    let labels = choices(p, "create_board_card", "labels").into_iter();
    let priorities = [("", p.t("None", "Nenhuma"))].into_iter().chain(p.words(&choices(
        p,
        "create_board_card",
        "priority",
    )));
    html! {
        (Field::line("title", p.word("title")).value(card.text("title")).required())
        (Field::text("description", p.word("description"), 4).value(card.text("description")))
        (task_forms::lines(p, card, "checklist", "text"))
        (
            Field::ticks(
                "labels", p.word("labels"), labels.map(|name| (name, label(p, name))),
            ).values(&card.texts("labels"))
        )
        (Field::choice("priority", p.word("priority"), priorities).value(card.text("priority")))
        (Field::flag("needsOwner", p.t("It waits for the owner", "Espera pelo dono"), card.is("needsOwner")))
    }
}

fn column_choice(p: &Page, chosen: &str) -> Field {
    Field::choice("column", p.word("column"), p.words(&columns(p))).value(chosen)
}

fn marks(p: &Page, card: &Value) -> Markup {
    html! {
        @if card.is("needsOwner") { span.chip.info { (p.t("Needs you", "Precisa de você")) } }
        (super::tasks::priority(p, card))
        @for name in card.texts("labels") { span.chip { (label(p, name)) } }
    }
}

fn column(p: &Page, name: &str, cards: &Value) -> Markup {
    let total = cards.number("total");
    let may_move = p.may("move_board_card");
    html! {
        section.column.vacant[total == 0] data-key=(name) data-column=(name) aria-label=(p.word(name)) {
            header { span.dot.(tone(name)) {} h2 { (p.word(name)) } (count(total)) }
            ul {
                @for card in cards.items() {
                    li data-key=(card.text("id")) {
                        a.card href=(p.url(format_args!(
                            "/board/{}", card.text("id"),
                        ))) data-card=[may_move.then(|| card.text("id"))]
                            aria-describedby=[may_move.then_some("moving")] {
                            span.title { (card.text("title")) }
                            span.chips { (marks(p, card)) (progress(card.list("checklist"), "done")) }
                        }
                    }
                }
            }
            @if p.param("column").is_some() { (pager(p, cards)) }
            @else if cards.some("nextCursor").is_some() {
                a.more href=(p.with(&[("column", name)])) { (p.t("Show all", "Ver todos")) }
            }
        }
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let chosen = p.param("column");
    let mut columns = Vec::new();
    let mut total = 0;
    for name in chosen.map_or(self::columns(&p), |name| vec![name]) {
        let asked = json!(
            { "kind": "board_card", "status": name, "limit": chosen.is_none().then_some(GLIMPSE) }
        );
        let cards = p.get_page("list_records", asked).await?;
        total += cards.number("total");
        columns.push(column(&p, name, &cards));
    }
    let title = p.t("New card", "Novo cartão");
    let actions = html! {
        @if total > 0 && p.may("move_board_card") {
            span #moving.dim.clip {
                (p.t(
                    "Drag a card, or focus it and press Shift and an arrow",
                    "Arraste um cartão, ou foque-o e use Shift e uma seta",
                ))
            }
        }
        (p.form("create_board_card", title).adding().dialog(
            title, html! { (face(&p, &Value::Null)) (column_choice(&p, "pending")) },
        ))
    };
    let body = html! {
        @if total == 0 {
            (empty(Icon::Board, p.t("The board is empty", "O quadro está vazio"), html! {
                p {
                    (p.t(
                        "Add a card above. You and your agents move it along, from an idea to done.",
                        "Crie um cartão acima. Você e seus agentes o movem, da ideia até a conclusão.",
                    ))
                }
            }))
        } @else {
            .board.alone[chosen.is_some()] data-project=(p.project().text("id")) {
                @for column in columns { (column) }
            }
        }
    };
    Ok(View::new(p.t("Board", "Quadro"), body).with_actions(actions).wide())
}

pub(super) async fn card(p: Arc<Page>) -> Result<View> {
    let card = p.get("get_board_card", json!({ "cardId": p.id() })).await?;
    let id = card.text("id");
    let checks = card.list("checklist");
    let events = p.get("get_board_card_events", json!({ "cardId": id })).await?;
    let history = Section::new(p.t("History", "Histórico")).cut_to(
        &p,
        MOST_EVENTS,
        events.items().len() as u64,
    );
    let events = events.items().iter().take(MOST_EVENTS).map(|it| {
        let place = it.some("toColumn").map(|to| format!(" → {}", p.word(to))).unwrap_or_default();
        let head = html! { (who(it.text("actor"), None)) (when(&p, it, "createdAt")) };
        event(it.text("id"), head, html! { p { (p.word(it.text("kind"))) (place) } })
    });
    let tick = |it: &Value| {
        p.form("tick_check", it.text("text"))
            .with("cardId", id)
            .with("item", it.text("id"))
            .tick(it.is("done"))
    };
    let main = html! {
        (markdown(card.text("description")))
        (Section::new(p.word("checklist")).beside(progress(checks, "done")).around(html! {
            @if !checks.is_empty() {
                ul.checks { @for it in checks { li data-key=(it.text("id")) { (tick(it)) } } }
            }
        }))
    };
    let side = html! {
        (facts(
            [
                (p.word("column"), chip(&p, card.text("column"))),
                (p.word("labels"), marks(&p, &card)),
                ("Id", short_id(id)),
            ]
        ))
        (history.events(events))
    };
    let form =
        |action, english, portuguese| p.form(action, p.t(english, portuguese)).with("cardId", id);
    let actions = html! {
        (form("delete_board_card", "Delete", "Excluir").danger().then_open(p.url("/board"))
            .dialog(p.t("Delete this card?", "Excluir este cartão?"), html! { p { (card.text("title")) } }))
        (form("move_board_card", "Move", "Mover").dialog(
            p.t("Move the card", "Mover o cartão"), column_choice(&p, card.text("column")),
        ))
        (form("update_board_card", "Edit", "Editar").editing("expectedVersion", card.number("version"))
            .dialog(p.t("Edit the card", "Editar o cartão"), face(&p, &card)))
    };
    Ok(View::of_record(card.text("title"), record(card.text("title"), main, side))
        .with_actions(actions))
}
