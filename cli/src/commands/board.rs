use clap::{Args, Subcommand};
use malote_api::{
    board::{
        Card, CardFields, CardTarget, Column, CreateBoardCard, DeleteBoardCard, GetBoard,
        MoveBoardCard,
    },
    input::Id,
};

use crate::{
    arguments::{Choices, one_of},
    outcome::{Result, shown},
    render::{self, BOLD, DIM, Titled, WARN, joined, paint, word},
    session::Session,
};

const COLUMNS: Choices<Column> = &[
    ("ideas", Column::Ideas),
    ("pending", Column::Pending),
    ("in_progress", Column::InProgress),
    ("unfinished", Column::Unfinished),
    ("testing", Column::Testing),
    ("awaiting_deploy", Column::AwaitingDeploy),
    ("done", Column::Done),
    ("blocked", Column::Blocked),
    ("discarded", Column::Discarded),
];

#[derive(Args)]
pub struct BoardCommand {
    #[command(subcommand)]
    action: Option<BoardAction>,
}

#[derive(Subcommand)]
enum BoardAction {
    /// Add a card at the end of a column
    Add {
        title: String,
        #[arg(long, short, allow_hyphen_values = true)]
        description: Option<String>,
        #[arg(long, value_parser = one_of(COLUMNS), default_value = "pending")]
        column: Column,
    },
    /// Move a card
    Move {
        card: String,
        #[arg(value_parser = one_of(COLUMNS))]
        column: Column,
        /// Put it before this card [default: at the end]
        #[arg(long, value_name = "CARD")]
        before: Option<String>,
    },
    /// Delete a card
    Delete { card: String },
}

/// The cards of one column, of which there is at least one.
fn column(cards: &[Card]) -> String {
    let card = |card: &Card| {
        let marks = render::facts([word(card.priority), joined(card.labels.iter().map(word))], " ");
        let waits = if card.needs_owner { paint(WARN, " needs you") } else { String::new() };
        format!("  {} {}{waits}\n", card.label(), paint(DIM, marks))
    };
    let heading = paint(BOLD, cards[0].column.name());
    format!("{heading}\n{}", cards.iter().map(card).collect::<String>())
}

impl BoardCommand {
    pub async fn run(self, session: &Session) -> Result {
        let target = |card: String| CardTarget { card_id: card.into(), expected_version: None };
        match self.action {
            Some(BoardAction::Add { title, description, column }) => {
                let face = CardFields { description, ..Default::default() };
                session.change("Added", &CreateBoardCard { title, face, column }).await
            }
            Some(BoardAction::Move { card, column, before }) => {
                let before_card_id = before.map(Id::from);
                let input = MoveBoardCard { target: target(card), column, before_card_id };
                session.change("Moved", &input).await
            }
            Some(BoardAction::Delete { card }) => {
                session.change("Deleted", &DeleteBoardCard(target(card))).await
            }
            None => {
                let board = session.call(&GetBoard::default()).await?;
                let columns: Vec<_> =
                    board.cards.chunk_by(|a, b| a.column == b.column).map(column).collect();
                let if_empty = "The board is empty. Add a card with `malote board add`.";
                shown(board.json, render::or(columns.join("\n"), if_empty))
            }
        }
    }
}
