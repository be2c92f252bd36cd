//! Making, editing, moving and deleting cards.

use std::collections::BTreeSet;

use malote_api::{
    Code, OpError, Result,
    board::{
        Board, Card, CardEvent, CardFields, CardTarget, ChecklistItem, Column, CreateBoardCard,
        DeleteBoardCard, GetBoard, GetBoardCard, GetBoardCardEvents, MoveBoardCard,
        UpdateBoardCard,
    },
    error::check_version,
};
use malote_store::{Field, RecordId};

use super::{
    ALL, CHECKLIST, COLUMN, DESCRIPTION, EVENTS, Happened, KIND, LABELS, NEEDS_OWNER, POSITION,
    PRIORITY, position, show,
};
use crate::{
    Context, Writing,
    fields::{Editor, TITLE},
    items::Touch,
};

const STEP: u64 = 1024;
const LONGEST_TITLE: usize = 80;
const MOST_LABELS: usize = 4;

pub fn get_board(context: &Context<'_>, input: GetBoard) -> Result<Board> {
    let cards = input
        .window
        .list(context, KIND.scan(context.view, ALL, ()).values()?, |id| show(context, id))?;
    Ok(Board { project_id: context.view.space(), cards, total: KIND.count(context.view, ALL)? })
}

pub fn get_board_card(context: &Context<'_>, input: GetBoardCard) -> Result<Card> {
    show(context, KIND.find(context.view, &input.card_id, "cardId")?.id)
}

/// Returns the fields that change. `old` is the checklist so far.
fn draft_face(
    context: &Context<'_>,
    writing: &mut Writing,
    id: RecordId,
    title: Option<String>,
    mut face: CardFields,
    old: &[ChecklistItem],
) -> Result<Vec<String>> {
    match title.as_ref().map(|title| title.chars().count()) {
        Some(..3) => return Err(OpError::invalid("title", "must have at least 3 characters")),
        Some(length) if length > LONGEST_TITLE => {
            let message =
                format!("title has {length} characters, and a card's limit is {LONGEST_TITLE}");
            return Err(OpError::new(
                Code::BoardTitleTooLong,
                message,
                "Put the rest in its description.",
            ));
        }
        _ => {}
    }
    if face.labels.as_ref().is_some_and(|labels| {
        labels.len() > MOST_LABELS || BTreeSet::from_iter(labels).len() < labels.len()
    }) {
        return Err(OpError::invalid("labels", "must be at most four, all different"));
    }
    let mut unused: Vec<_> = old.iter().collect();
    for item in face.checklist.iter_mut().flatten() {
        let known = unused.iter().position(|known| {
            known.id == item.id || (item.id.is_empty() && known.text == item.text)
        });
        item.id =
            known.map_or_else(|| writing.new_id().to_string(), |at| unused.remove(at).id.clone());
    }
    let mut editor = Editor::new(context.view, writing, KIND.name(), id)?;
    editor.text(TITLE, title)?;
    editor.text(DESCRIPTION, face.description)?;
    editor.plain(LABELS, face.labels);
    editor.plain(PRIORITY, face.priority);
    editor.plain(NEEDS_OWNER, face.needs_owner);
    editor.text(CHECKLIST, face.checklist)?;
    Ok(editor.edited.into_iter().map(str::to_owned).collect())
}

fn targeted_card(context: &Context<'_>, target: &CardTarget) -> Result<Card> {
    let card = show(context, KIND.find(context.view, &target.card_id, "cardId")?.id)?;
    check_version("card", target.expected_version, card.version).map(|()| card)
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

pub fn create_board_card(
    context: &Context<'_>,
    writing: &mut Writing,
    input: CreateBoardCard,
) -> Result<RecordId> {
    let id = writing.new_id();
    draft_face(context, writing, id, Some(input.title), input.face, &[])?;
    writing.set(Field::new(KIND.name(), id, COLUMN), &input.column);
    place(writing, id, end_of(context, input.column)?);
    Ok(note(writing, id, ("created", Touch::Created), [None, Some(input.column)], Vec::new()))
}

pub fn update_board_card(
    context: &Context<'_>,
    writing: &mut Writing,
    input: UpdateBoardCard,
) -> Result<RecordId> {
    let card = targeted_card(context, &input.target)?;
    let fields = draft_face(context, writing, card.id, input.title, input.face, &card.checklist)?;
    Ok(if fields.is_empty() {
        card.id
    } else {
        note(writing, card.id, ("updated", Touch::Edited), [None, None], fields)
    })
}

pub fn move_board_card(
    context: &Context<'_>,
    writing: &mut Writing,
    input: MoveBoardCard,
) -> Result<RecordId> {
    let view = context.view;
    let card = targeted_card(context, &input.target)?;
    let column = input.column;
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

pub fn delete_board_card(
    context: &Context<'_>,
    writing: &mut Writing,
    DeleteBoardCard(target): DeleteBoardCard,
) -> Result<RecordId> {
    let card = targeted_card(context, &target)?;
    Ok(note(writing, card.id, ("deleted", Touch::Deleted), [Some(card.column), None], Vec::new()))
}

pub fn get_board_card_events(
    context: &Context<'_>,
    input: GetBoardCardEvents,
) -> Result<Vec<CardEvent>> {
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
            Ok(CardEvent {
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
