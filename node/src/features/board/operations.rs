use std::collections::BTreeSet;

use malote_store::{Field, RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    ALL, CHECKLIST, COLUMN, Card, Check, Column, DESCRIPTION, EVENTS, Happened, KIND, LABELS,
    Label, NEEDS_OWNER, POSITION, PRIORITY, position, show,
};
use crate::{
    OpError, Operation,
    context::{Context, Writing},
    error::{Result, check_version},
    features::{
        fields::{Editor, TITLE},
        records::Touch,
        tasks::Priority,
    },
    input::{Id, nullable},
    page::Window,
};

const STEP: u64 = 1024;
const LONGEST_TITLE: usize = 80;
const MOST_LABELS: usize = 4;

pub(crate) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("get_board", get_board),
        Operation::read("get_board_card", get_board_card),
        Operation::write("create_board_card", create_board_card, show).naming_caller("actor"),
        Operation::write("update_board_card", update_board_card, show).naming_caller("actor"),
        Operation::write("move_board_card", move_board_card, show).naming_caller("actor"),
        Operation::write("delete_board_card", delete_board_card, show)
            .naming_caller("actor")
            .for_owner()
            .destructive(),
        Operation::read("get_board_card_events", get_board_card_events),
    ]
}

/// Get the board's cards, by column and position.
#[derive(Deserialize, JsonSchema)]
struct GetBoard {
    #[serde(flatten)]
    window: Window,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Board {
    project_id: SpaceId,
    cards: Vec<Card>,
    total: u64,
}

fn get_board(context: &Context<'_>, input: GetBoard) -> Result<Board> {
    let cards = input
        .window
        .list(context, KIND.scan(context.view, ALL, ()).values()?, |id| show(context, id))?;
    Ok(Board { project_id: context.view.space(), cards, total: KIND.count(context.view, ALL)? })
}

/// Get one card of the board.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetBoardCard {
    card_id: Id,
}

fn get_board_card(context: &Context<'_>, input: GetBoardCard) -> Result<Card> {
    show(context, KIND.find(context.view, &input.card_id, "cardId")?.id)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Face {
    #[schemars(length(min = 0))]
    description: Option<String>,
    /// Up to four.
    labels: Option<Vec<Label>>,
    /// Null clears it.
    #[serde(default, deserialize_with = "nullable")]
    #[schemars(extend("x-null" = true))]
    priority: Option<Option<Priority>>,
    /// Whether it waits for the person.
    needs_owner: Option<bool>,
    /// It replaces the old one. Give an item's id to keep that.
    checklist: Option<Vec<Check>>,
}

impl Face {
    /// Returns the fields that change. `old` is the checklist so far.
    fn draft(
        mut self,
        context: &Context<'_>,
        writing: &mut Writing,
        id: RecordId,
        title: Option<String>,
        old: &[Check],
    ) -> Result<Vec<String>> {
        match title.as_ref().map(|title| title.chars().count()) {
            Some(..3) => return Err(OpError::invalid("title", "must have at least 3 characters")),
            Some(length) if length > LONGEST_TITLE => {
                let message =
                    format!("title has {length} characters, and a card's limit is {LONGEST_TITLE}");
                return Err(OpError::new(
                    "board_title_too_long",
                    message,
                    "Put the rest in its description.",
                ));
            }
            _ => {}
        }
        if self.labels.as_ref().is_some_and(|labels| {
            labels.len() > MOST_LABELS || BTreeSet::from_iter(labels).len() < labels.len()
        }) {
            return Err(OpError::invalid("labels", "must be at most four, all different"));
        }
        let mut unused: Vec<_> = old.iter().collect();
        for item in self.checklist.iter_mut().flatten() {
            let known = unused.iter().position(|known| {
                known.id == item.id || (item.id.is_empty() && known.text == item.text)
            });
            item.id = known
                .map_or_else(|| writing.new_id().to_string(), |at| unused.remove(at).id.clone());
        }
        let mut editor = Editor::new(context.view, writing, KIND.name(), id)?;
        editor.text(TITLE, title)?;
        editor.text(DESCRIPTION, self.description)?;
        editor.plain(LABELS, self.labels);
        editor.plain(PRIORITY, self.priority);
        editor.plain(NEEDS_OWNER, self.needs_owner);
        editor.text(CHECKLIST, self.checklist)?;
        Ok(editor.edited.into_iter().map(str::to_owned).collect())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Target {
    card_id: Id,
    expected_version: Option<u64>,
}

impl Target {
    fn card(&self, context: &Context<'_>) -> Result<Card> {
        let card = show(context, KIND.find(context.view, &self.card_id, "cardId")?.id)?;
        check_version("card", self.expected_version, card.version).map(|()| card)
    }
}

fn note(
    writing: &mut Writing,
    card: RecordId,
    (kind, touch): (&str, Touch),
    [from, to]: [Option<Column>; 2],
    fields: Vec<String>,
) -> RecordId {
    KIND.touch(writing, card, touch);
    writing.fact(&Happened { card, kind: kind.to_owned(), from, to, fields });
    card
}

fn place(writing: &mut Writing, card: RecordId, at: u64) {
    writing.set(Field::new(KIND.name(), card, POSITION), &at);
}

fn end_of(context: &Context<'_>, column: Column) -> Result<u64> {
    let last = KIND.scan(context.view, ALL, column as u8).backwards().first()?;
    Ok(last
        .map(|card| context.view.record(card))
        .transpose()?
        .map_or(0, |record| position(&record))
        .saturating_add(STEP))
}

/// Add a card at the end of a column of the board.
#[derive(Deserialize, JsonSchema)]
struct CreateBoardCard {
    /// From 3 to 80 characters.
    title: String,
    #[serde(flatten)]
    face: Face,
    #[serde(default)]
    column: Column,
}

fn create_board_card(
    context: &Context<'_>,
    writing: &mut Writing,
    input: CreateBoardCard,
) -> Result<RecordId> {
    let id = writing.new_id();
    input.face.draft(context, writing, id, Some(input.title), &[])?;
    writing.set(Field::new(KIND.name(), id, COLUMN), &input.column);
    place(writing, id, end_of(context, input.column)?);
    Ok(note(writing, id, ("created", Touch::Created), [None, Some(input.column)], Vec::new()))
}

/// Edit a card of the board: its title, description, labels, priority or checklist.
#[derive(Deserialize, JsonSchema)]
struct UpdateBoardCard {
    #[serde(flatten)]
    target: Target,
    title: Option<String>,
    #[serde(flatten)]
    face: Face,
}

fn update_board_card(
    context: &Context<'_>,
    writing: &mut Writing,
    input: UpdateBoardCard,
) -> Result<RecordId> {
    let card = input.target.card(context)?;
    let fields = input.face.draft(context, writing, card.id, input.title, &card.checklist)?;
    Ok(if fields.is_empty() {
        card.id
    } else {
        note(writing, card.id, ("updated", Touch::Edited), [None, None], fields)
    })
}

/// Move a card to any column of the board: before another card, or else to the end.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct MoveBoardCard {
    #[serde(flatten)]
    target: Target,
    column: Column,
    before_card_id: Option<Id>,
}

fn move_board_card(
    context: &Context<'_>,
    writing: &mut Writing,
    input: MoveBoardCard,
) -> Result<RecordId> {
    let (view, card, column) = (context.view, input.target.card(context)?, input.column);
    let mut cards = KIND.scan(view, ALL, column as u8).all()?;
    let was_at = cards.iter().position(|&other| other == card.id);
    cards.retain(|&other| other != card.id);
    let at = match &input.before_card_id {
        None => cards.len(),
        Some(id) => {
            let before = KIND
                .find(view, id, "beforeCardId")
                .ok()
                .and_then(|before| cards.iter().position(|&other| other == before.id));
            before.ok_or_else(|| {
                OpError::invalid("beforeCardId", "must be another card of that column")
            })?
        }
    };
    let is_disputed = view.record(card.id)?.values(COLUMN).len() > 1;
    if was_at == Some(at) && !is_disputed {
        return Ok(card.id);
    }
    let position_at = |index: usize| {
        cards
            .get(index)
            .map(|&other| view.record(other).map(|record| position(&record)))
            .transpose()
    };
    let after = at.checked_sub(1).map(position_at).transpose()?.flatten().unwrap_or(0);
    let mut last =
        position_at(at)?.map_or(after.saturating_add(STEP), |before| after.midpoint(before));
    if last == after {
        // With no room between, the cards that follow give way, as far as they have to.
        last = after.saturating_add(STEP);
        place(writing, card.id, last);
        for (index, &other) in cards.iter().enumerate().skip(at) {
            if position_at(index)? > Some(last) {
                break;
            }
            last = last.saturating_add(STEP / 2);
            place(writing, other, last);
        }
    } else {
        place(writing, card.id, last);
    }
    Editor::new(view, writing, KIND.name(), card.id)?.plain(COLUMN, Some(column));
    Ok(note(
        writing,
        card.id,
        ("moved", Touch::Edited),
        [Some(card.column), Some(column)],
        Vec::new(),
    ))
}

/// Delete a card from the board. Its text stays in the log until it is erased.
#[derive(Deserialize, JsonSchema)]
struct DeleteBoardCard(Target);

fn delete_board_card(
    context: &Context<'_>,
    writing: &mut Writing,
    DeleteBoardCard(target): DeleteBoardCard,
) -> Result<RecordId> {
    let card = target.card(context)?;
    Ok(note(writing, card.id, ("deleted", Touch::Deleted), [Some(card.column), None], Vec::new()))
}

/// List what happened to a card of the board, newest first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetBoardCardEvents {
    card_id: Id,
    #[serde(flatten)]
    window: Window,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Event {
    id: RecordId,
    project_id: SpaceId,
    card_id: RecordId,
    kind: String,
    actor: String,
    from_column: Option<Column>,
    to_column: Option<Column>,
    summary: String,
    created_at: Timestamp,
}

fn get_board_card_events(context: &Context<'_>, input: GetBoardCardEvents) -> Result<Vec<Event>> {
    let card_id = KIND.find_any(context.view, &input.card_id, "cardId")?.id;
    input.window.list(
        context,
        context.view.scan(EVENTS, card_id).backwards().values()?,
        |(origin, Happened { kind, from, to, fields, .. })| {
            let columns = [(" from ", from), (" to ", to)]
                .into_iter()
                .filter_map(|(word, column)| Some(word.to_owned() + column?.name()));
            let summary = format!("{kind}{} {}", columns.collect::<String>(), fields.join(", "))
                .trim_end()
                .to_owned();
            let id = RecordId::derived("event", &(card_id, origin.order));
            Ok(Event {
                id,
                project_id: context.view.space(),
                card_id,
                kind,
                actor: origin.agent,
                from_column: from,
                to_column: to,
                summary,
                created_at: origin.time,
            })
        },
    )
}
