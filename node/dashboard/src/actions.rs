//! What a form does: one operation, or a [`Deed`] of several.
//!
//! A refusal is an outcome like any other, so it is answered with 200 and its cause.

use axum::{
    extract::Request,
    response::{IntoResponse, Response},
};
use malote_api::{
    Code, Op, Reply, Result,
    board::UpdateBoardCard,
    http::{replies, request},
    operation::{Arguments, to_json},
    tasks::UpdateTaskContract,
};
use serde::Serialize;
use serde_json::Value;

use crate::{
    deeds,
    deeds::Deed,
    field_name::FieldName,
    page::Page,
    submission::Submission,
    views::{grants, outcomes},
};

/// What `assets/forms.js` is told of an action that succeeded.
#[derive(Serialize)]
struct Success {
    /// Of the record that it made.
    id: Option<String>,
    /// HTML, of what no page will show again.
    shown: Option<String>,
    notices: Vec<String>,
}

async fn perform(page: &mut Page, action: &str, sent: &Arguments) -> Result<Reply> {
    let deed = Deed::named(action);
    let operation = page.visitor.operation(deed.map_or(action, |deed| deed.operation()))?;
    let mut form = Submission::of(operation.own_schema(), sent);
    page.default_project = form.text(FieldName::PROJECT).map(str::to_owned);
    grants::read_ticks(operation.name, &mut form)?;
    match (deed, operation.name) {
        (Some(deed), _) => return deed.perform(page, form).await,
        (None, UpdateTaskContract::NAME) => deeds::keep_task_ticks(page, &mut form).await?,
        (None, UpdateBoardCard::NAME) => deeds::keep_card_ticks(page, &mut form).await?,
        (None, _) => {}
    }
    Ok(page.call(operation.name, form.arguments.into()).await)
}

fn success(page: &Page, action: &str, Reply { result, notes }: Reply) -> Result<Value> {
    let result = result?;
    let operation = Deed::named(action).map_or(action, |deed| deed.operation());
    let shown = outcomes::show(page, operation, &result)?.map(|markup| markup.into_string());
    to_json(Success { id: outcomes::record_id(operation, &result)?, shown, notices: notes })
}

pub(super) fn outcome(page: &Page, action: &str, reply: Result<Reply>) -> Response {
    match reply.and_then(|reply| success(page, action, reply)) {
        Err(error) if error.code == Code::Unauthorized => error.into_response(),
        Err(error) => replies::json(&crate::hints::in_plain_words(error).to_json()),
        Ok(success) => replies::json(&success),
    }
}

pub(super) async fn serve(path: request::PathParameters, request: Request) -> Result<Response> {
    let (head, body) = request.into_parts();
    let mut page = Page::of(&head, &path).await?;
    let sent = request::arguments(body).await?;
    let action = page.named("action").to_owned();
    let reply = perform(&mut page, &action, &sent).await;
    Ok(outcome(&page, &action, reply))
}
