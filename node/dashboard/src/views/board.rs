//! The board, whose cards `assets/board.js` moves.

use malote_api::{
    board::{Card, Column, CreateBoardCard, MoveBoardCard},
    page::ListPage,
};
use strum::VariantArray;

use super::{card, prelude::*};

/// In a column, where all columns are shown.
const GLIMPSE: usize = 25;

fn column(p: &Page, name: &str, cards: &ListPage<Card>) -> Markup {
    let may_move = p.may::<MoveBoardCard>();
    let heading = p.word(name);
    html! {
        section.column.vacant[cards.total == 0] data-key=(name) data-column=(name)
            aria-label=(heading) {
            header { span.dot.(tone(name)) {} h2 { (heading) } (count(cards.total)) }
            ul {
                @for it in &cards.items {
                    li data-key=(it.id) {
                        a.card href=(p.url(format_args!("/board/{}", it.id)))
                            data-card=[may_move.then_some(it.id)]
                            aria-describedby=[may_move.then_some("moving")] {
                            span.title { (it.title) }
                            span.chips { (card::marks(p, it)) (card::checked(it)) }
                        }
                    }
                }
            }
            @if p.param("column").is_some() { (pager(p, cards.next_cursor.as_deref())) }
            @else if cards.next_cursor.is_some() {
                a.more href=(p.with(&[("column", name)])) { (p.t("Show all", "Ver todos")) }
            }
        }
    }
}

fn create(p: &Page) -> Markup {
    let title = p.t("New card", "Novo cartão");
    let fields = html! {
        (card::fields(p, argument!(CreateBoardCard, title), None))
        (card::column_choice(p, argument!(CreateBoardCard, column), Column::Pending))
    };
    p.form::<CreateBoardCard>(title).adding().dialog(title, fields)
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let chosen = p.param("column");
    let names = match chosen {
        Some(name) => vec![name],
        None => Column::VARIANTS.iter().map(|column| column.name()).collect(),
    };
    let mut columns = Vec::new();
    let mut total = 0;
    for name in names {
        let paging = if chosen.is_some() { p.paging() } else { p.paging_by(GLIMPSE) };
        let cards = p.list::<Card>(Some(name), paging).await?;
        total += cards.total;
        columns.push(column(&p, name, &cards));
    }
    let how_to_move = p.t(
        "Drag a card, or focus it and press Shift and an arrow",
        "Arraste um cartão, ou foque-o e use Shift e uma seta",
    );
    let actions = html! {
        @if total > 0 && p.may::<MoveBoardCard>() { span #moving.dim.clip { (how_to_move) } }
        (create(&p))
    };
    let none = p.t("The board is empty", "O quadro está vazio");
    let next = p.t(
        "Add a card above. You and your agents move it along, from an idea to done.",
        "Crie um cartão acima. Você e seus agentes o movem, da ideia até a conclusão.",
    );
    let body = html! {
        @if total == 0 { (empty(Icon::Board, none, html! { p { (next) } })) }
        @else {
            .board.alone[chosen.is_some()] data-project=(p.project_id()) {
                @for column in columns { (column) }
            }
        }
    };
    Ok(Screen::new(p.t("Board", "Quadro"), body).with_actions(actions).wide())
}
