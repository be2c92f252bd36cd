//! What a form does: one operation, or a few that a person sees as one deed.
//!
//! A refusal is an outcome like any other, so it is answered with 200 and its cause.

use axum::{
    extract::Request,
    response::{IntoResponse, Response},
};
use malote_api::{
    Code, OpError, Reply, Result,
    http::{replies, request},
};
use serde_json::{Value, json};

use super::{
    fields,
    json::Json,
    page::Page,
    views::{grants, outcomes},
};

/// The deeds that are more than their operation, which says who may do them.
const COMPOUND: [(&str, &str); 6] = [
    ("tick_criterion", "update_task_contract"),
    ("tick_check", "update_board_card"),
    ("finish", "finalize_work"),
    ("free", "claim_task"),
    ("reply", "send_message"),
    ("decide", "propose_decision"),
];

pub(super) fn operation_behind(action: &str) -> &str {
    COMPOUND.iter().find(|(name, _)| *name == action).map_or(action, |(_, operation)| operation)
}

/// A record's lists of ticks: how it is read, and each list with the field that has an item's text.
struct Ticked {
    read: &'static str,
    lists: &'static [(&'static str, &'static str)],
    mark: &'static str,
}

const TASK: Ticked = Ticked {
    read: "get_task",
    lists: &[("acceptanceCriteria", "description"), ("expectedOutputs", "title")],
    mark: "completed",
};
const CARD: Ticked =
    Ticked { read: "get_board_card", lists: &[("checklist", "text")], mark: "done" };

impl Ticked {
    /// A line whose text is unchanged keeps its id, its tick and its other fields.
    async fn edit(&self, page: &Page, operation: &str, mut arguments: Value) -> Result<Reply> {
        let record = page.get(self.read, arguments.clone()).await?;
        for &(list, text) in self.lists {
            let mut known = record.list(list).to_vec();
            for item in arguments.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten()
            {
                if let Some(at) = known.iter().position(|known| known[text] == item[text]) {
                    *item = known.remove(at);
                }
            }
        }
        Ok(page.call(operation, arguments).await)
    }

    /// Changes one tick in the list as it is now, so that those of others stay.
    async fn tick(&self, page: &Page, operation: &str, mut arguments: Value) -> Result<Reply> {
        let mut record = page.get(self.read, arguments.clone()).await?;
        let list = self.lists[0].0;
        let mut items = record[list].as_array_mut().into_iter().flatten();
        let item = items.find(|item| item["id"] == arguments["item"]).ok_or_else(|| {
            OpError::new(Code::NotFound, "that item has left the list", "Look at the list again.")
        })?;
        item[self.mark] = arguments["ticked"].take();
        arguments[list] = record[list].take();
        arguments["expectedVersion"] = record["version"].take();
        Ok(page.call(operation, arguments).await)
    }
}

fn about(arguments: &Value, more: Value) -> Value {
    let mut all = json!({ "projectId": arguments["projectId"], "taskId": arguments["taskId"] });
    more.as_object().into_iter().flatten().for_each(|(name, value)| all[name] = value.clone());
    all
}

/// Claims a task for a last step that ends the lease, and gives it back if that step is refused.
async fn holding(page: &Page, claim: Value, last: &str, arguments: Value) -> Result<Reply> {
    let task = about(&arguments, json!({}));
    let claimed = page.get("claim_task", about(&task, claim)).await;
    // A form that is sent again finds its claim over, and gets the last step's first answer.
    let reply = page.call(last, arguments).await;
    if reply.result.is_err() {
        claimed?;
        page.get("release_task", task).await?;
    }
    Ok(reply)
}

async fn finish(page: &Page, arguments: &Value) -> Result<Reply> {
    if arguments.text("summary").trim().is_empty() {
        return Err(OpError::invalid("summary", "must not be empty"));
    }
    let done = json!({
        "summary": arguments["summary"],
        "nextStep": page.t("Nothing; the task is done.", "Nada; a tarefa está concluída."),
        "taskTransition": { "kind": "declare_done" },
    });
    holding(page, json!({}), "finalize_work", about(arguments, done)).await
}

/// Sends the answer, and settles the message if it awaits this person.
async fn reply(page: &Page, arguments: Value) -> Result<Reply> {
    let mut asked = about(&arguments, json!({ "messageId": arguments["messageId"] }));
    let posted = page.get("get_message", asked.clone()).await?;
    let sent = page.call("send_message", arguments).await;
    if let Ok(answer) = &sent.result
        && posted.is("forYou")
    {
        page.get("acknowledge_message", asked.clone()).await?;
        if matches!(posted["message"].text("kind"), "question" | "review")
            && posted["resolution"].is_null()
        {
            asked["responseMessageId"] = answer["id"].clone();
            page.get("resolve_message_attention", asked).await?;
        }
    }
    Ok(sent)
}

async fn perform(page: &Page, action: &str, sent: &Value) -> Result<Reply> {
    let operation = page.visitor.operation(operation_behind(action))?;
    let name = operation.name;
    let mut arguments = fields::arguments(operation.own_schema(), sent);
    if matches!(name, "create_ticket" | "create_auth_token" | "set_device_access") {
        grants::read_ticks(name, &mut arguments)?;
    }
    match action {
        "tick_criterion" => TASK.tick(page, name, arguments).await,
        "tick_check" => CARD.tick(page, name, arguments).await,
        "update_task_contract" => TASK.edit(page, name, arguments).await,
        "update_board_card" => CARD.edit(page, name, arguments).await,
        "finish" => finish(page, &arguments).await,
        "reply" => reply(page, arguments).await,
        "free" => {
            let takeover = json!({ "takeover": true, "reason": arguments["reason"] });
            holding(page, takeover, "release_task", about(&arguments, json!({}))).await
        }
        "decide" => {
            let mut proposed = page.call(name, arguments.clone()).await;
            let id = json!({ "decisionId": proposed.result?["id"] });
            proposed.result = page.get("accept_decision", about(&arguments, id)).await;
            Ok(proposed)
        }
        _ => Ok(page.call(name, arguments).await),
    }
}

pub(super) fn outcome(page: &Page, action: &str, reply: Result<Reply>) -> Response {
    let Reply { result, notes } = reply.unwrap_or_else(Reply::from);
    match result {
        Err(error) if error.code == Code::Unauthorized => error.into_response(),
        Err(error) => replies::json(&crate::hints::in_plain_words(error).to_json()),
        Ok(result) => {
            let id = ["/id", "/item/id"].iter().find_map(|at| result.pointer(at));
            let shown = outcomes::show(page, action, &result).map(|markup| markup.into_string());
            replies::json(&json!({ "id": id, "shown": shown, "notices": notes }))
        }
    }
}

pub(super) async fn serve(path: request::PathParameters, request: Request) -> Result<Response> {
    let (head, body) = request.into_parts();
    let page = Page::of(&head, &path).await?;
    let sent = request::arguments(body).await?.into();
    let action = page.named("action");
    Ok(outcome(&page, action, perform(&page, action, &sent).await))
}
