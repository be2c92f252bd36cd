//! Cards in columns.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{
    Op,
    input::{Id, nullable},
    page::Window,
    tasks::contract::Priority,
    words::words,
};

words! {
    #[derive(Default, VariantArray)]
    pub enum Column {
        Ideas,
        #[default]
        Pending,
        InProgress,
        Unfinished,
        Testing,
        AwaitingDeploy,
        Done,
        Blocked,
        Discarded,
    }
}

#[derive(
    Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, VariantArray,
)]
#[serde(rename_all = "snake_case")]
pub enum CardLabel {
    Bug,
    Improvement,
    Feature,
    Design,
    Content,
    Test,
    Infra,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChecklistItem {
    // A new one is sent with no id, as the node refuses an empty text.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(!skip_serializing_if)]
    pub id: String,
    pub text: String,
    #[serde(default)]
    pub done: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Card {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub column: Column,
    pub position: u64,
    pub title: String,
    pub description: String,
    pub labels: Vec<CardLabel>,
    pub priority: Option<Priority>,
    pub checklist: Vec<ChecklistItem>,
    pub needs_owner: bool,
    pub created_by: String,
    pub updated_by: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub version: u64,
}

/// Get the board's cards, by column and position.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct GetBoard {
    #[serde(flatten)]
    pub window: Window,
}

impl Op for GetBoard {
    const NAME: &str = "get_board";
    type Output = Board;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Board {
    pub project_id: SpaceId,
    pub cards: Vec<Card>,
    pub total: u64,
}

/// Get one card of the board.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetBoardCard {
    pub card_id: Id,
}

impl Op for GetBoardCard {
    const NAME: &str = "get_board_card";
    type Output = Card;
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CardFields {
    #[schemars(length(min = 0))]
    pub description: Option<String>,
    /// Up to four.
    pub labels: Option<Vec<CardLabel>>,
    /// Null clears it.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-null" = true))]
    pub priority: Option<Option<Priority>>,
    /// Whether it waits for the person.
    pub needs_owner: Option<bool>,
    /// It replaces the old one. Give an item's id to keep that.
    pub checklist: Option<Vec<ChecklistItem>>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CardTarget {
    pub card_id: Id,
    pub expected_version: Option<u64>,
}

/// Add a card at the end of a column of the board.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct CreateBoardCard {
    /// From 3 to 80 characters.
    pub title: String,
    #[serde(flatten)]
    pub face: CardFields,
    #[serde(default)]
    pub column: Column,
}

impl Op for CreateBoardCard {
    const NAME: &str = "create_board_card";
    type Output = Card;
}

/// Edit a card of the board: its title, description, labels, priority or checklist.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct UpdateBoardCard {
    #[serde(flatten)]
    pub target: CardTarget,
    pub title: Option<String>,
    #[serde(flatten)]
    pub face: CardFields,
}

impl Op for UpdateBoardCard {
    const NAME: &str = "update_board_card";
    type Output = Card;
}

/// Move a card to any column of the board: before another card, or else to the end.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MoveBoardCard {
    #[serde(flatten)]
    pub target: CardTarget,
    pub column: Column,
    pub before_card_id: Option<Id>,
}

impl Op for MoveBoardCard {
    const NAME: &str = "move_board_card";
    type Output = Card;
}

/// Delete a card from the board. Its text stays in the log until it is erased.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct DeleteBoardCard(pub CardTarget);

impl Op for DeleteBoardCard {
    const NAME: &str = "delete_board_card";
    type Output = Card;
}

/// List what happened to a card of the board, newest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetBoardCardEvents {
    pub card_id: Id,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for GetBoardCardEvents {
    const NAME: &str = "get_board_card_events";
    type Output = Vec<CardEvent>;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CardEvent {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub card_id: RecordId,
    pub kind: String,
    pub actor: String,
    pub from_column: Option<Column>,
    pub to_column: Option<Column>,
    pub summary: String,
    pub created_at: Timestamp,
}
