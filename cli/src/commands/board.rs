use clap::{Args, Subcommand};
use serde_json::{Value, json};

use crate::{
    outcome::{Result, shown},
    render::{self, BOLD, DIM, WARN, items, label, line, paint},
    session::Session,
};

const COLUMNS: [&str; 9] = [
    "ideas",
    "pending",
    "in_progress",
    "unfinished",
    "testing",
    "awaiting_deploy",
    "done",
    "blocked",
    "discarded",
];

#[derive(Args)]
pub struct Board {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Add a card at the end of a column
    Add {
        title: String,
        #[arg(long, short, allow_hyphen_values = true)]
        description: Option<String>,
        #[arg(long, value_parser = COLUMNS, default_value = "pending")]
        column: String,
    },
    /// Move a card
    Move {
        card: String,
        #[arg(value_parser = COLUMNS)]
        column: String,
        /// Put it before this card [default: at the end]
        #[arg(long, value_name = "CARD")]
        before: Option<String>,
    },
    /// Delete a card
    Delete { card: String },
}

fn column(cards: &[Value]) -> String {
    let card = |card: &Value| {
        let marks = [line(&card["priority"]), render::joined(&card["labels"])].join(" ");
        let waits =
            if card["needsOwner"] == true { paint(WARN, " needs you") } else { String::new() };
        format!("  {} {}{waits}\n", label(card), paint(DIM, marks.trim()))
    };
    format!(
        "{}\n{}",
        paint(BOLD, line(&cards[0]["column"])),
        cards.iter().map(card).collect::<String>()
    )
}

impl Board {
    pub async fn run(self, session: &Session) -> Result {
        match self.action {
            Some(Action::Add { title, description, column }) => {
                session
                    .change(
                        "Added",
                        "create_board_card",
                        json!({ "title": title, "description": description, "column": column }),
                    )
                    .await
            }
            Some(Action::Move { card, column, before }) => {
                session
                    .change(
                        "Moved",
                        "move_board_card",
                        json!({ "cardId": card, "column": column, "beforeCardId": before }),
                    )
                    .await
            }
            Some(Action::Delete { card }) => {
                session.change("Deleted", "delete_board_card", json!({ "cardId": card })).await
            }
            None => {
                let board = session.call("get_board", json!({})).await?;
                let columns: Vec<_> = items(&board["cards"])
                    .chunk_by(|a, b| a["column"] == b["column"])
                    .map(column)
                    .collect();
                shown(
                    board,
                    render::or(
                        columns.join("\n"),
                        "The board is empty. Add a card with `malote board add`.",
                    ),
                )
            }
        }
    }
}
