//! Messages and handoffs: the person's own, and those between agents.

use malote_base::fit;

use super::{super::page::PAGE_SIZE, checkpoints, prelude::*};

pub(super) fn reply(p: &Page, message: &Value) -> Markup {
    let from = message.text("from");
    let label = p.t("Reply", "Responder");
    let form = p.form("reply", label).with("messageId", message.text("id")).with("to", from);
    form.submitted_by(p.t("Send", "Enviar")).then_say(p.t("Sent", "Enviada")).dialog(
        &say!(p.language, "Reply to {from}", "Responder a {from}"),
        html! {
            blockquote { (fit::clip(message.text("body"), 1000)) }
            (Field::text("body", p.t("Your answer", "Sua resposta"), 4).required())
        },
    )
}

pub(super) fn take_up(p: &Page, handoff: &str) -> Markup {
    p.form("acknowledge_handoff_delivery", p.t("Take it up", "Assumir"))
        .with("deliveryId", handoff)
        .button()
}

fn route(p: &Page, it: &Value) -> Markup {
    html! {
        (who(it.text("from"), it.some("device"))) (Icon::Arrow)
        @if it["to"] == "*" { span { (p.t("everyone", "todos")) } } @else { (who(it.text("to"), None)) }
        (when(p, it, "createdAt"))
    }
}

fn message_actions(p: &Page, posted: &Value) -> Markup {
    let message = &posted["message"];
    html! {
        @if matches!(message.text("kind"), "question" | "review") {
            @if posted.is("resolved") {
                span.chip.good { (p.t("Answered", "Respondida")) }
            } @else { (chip(p, message.text("kind"))) }
        }
        @if posted.is("forYou") && posted["acknowledgedAt"].is_null() {
            (
                p.form(
                    "acknowledge_message", p.t("Mark as read", "Marcar como lida"),
                ).with("messageId", message.text("id")).quiet().button()
            )
        }
        @if message["from"] != p.me["name"] { (reply(p, message)) }
    }
}

fn message_row(p: &Page, posted: &Value) -> Markup {
    let message = &posted["message"];
    let is_unread = posted.is("forYou") && posted["acknowledgedAt"].is_null();
    let sign = html! {
        @if is_unread {
            span.dot.info role="img" aria-label=(p.t("Unread", "Não lida")) {}
        } @else { (Icon::Said) }
    };
    row(
        message.text("id"),
        sign,
        link_to(p, "message", message.text("id"), message.text("body")),
        route(p, message),
        message_actions(p, posted),
    )
}

fn handoff_actions(p: &Page, it: &Value) -> Markup {
    html! {
        @if !it["acknowledgedAt"].is_null() { span.chip.good { (p.t("Taken up", "Assumida")) } }
        @else if it["to"] == p.me["name"] { (take_up(p, it.text("id"))) }
        @else if it["to"] != "*" { span.chip.warn { (p.t("Waiting", "Esperando")) } }
    }
}

fn handoff_row(p: &Page, it: &Value) -> Markup {
    let words = it.some("message").unwrap_or(it["checkpoint"].text("summary"));
    let below = html! { (route(p, it)) span.clip.rest { (it["task"].text("title")) } };
    row(
        it.text("id"),
        Icon::Arrow,
        link_to(p, "handoff", it.text("id"), words),
        below,
        handoff_actions(p, it),
    )
}

fn compose(p: &Page) -> Markup {
    let title = p.t("New message", "Nova mensagem");
    p.form("send_message", title).adding().submitted_by(p.t("Send", "Enviar")).then_say(p.t("Sent", "Enviada")).dialog(title, html! {
        (Field::line("to", p.t("To", "Para")).value("*").required().help(p.t(
            "An agent, such as `claude` or `codex`; or `*` for everyone.", "Um agente, como `claude` ou `codex`; ou `*` para todos.")))
        (Field::choice("kind", p.t("Kind", "Tipo"), p.words(&["note", "question", "review"])))
        (Field::text("body", p.word("message"), 5).required())
    })
}

async fn unread(p: &Page) -> Result<Value> {
    let mut unread = p.get_window("get_inbox", json!({ "unreadOnly": true })).await?;
    for item in unread["items"].as_array_mut().into_iter().flatten().take(PAGE_SIZE) {
        *item = p.get("get_message", json!({ "messageId": item["message"]["id"] })).await?;
    }
    Ok(unread)
}

pub(super) async fn list(p: Arc<Page>) -> Result<View> {
    let shown = p.param("show").unwrap_or_default();
    let all = match shown {
        "unread" => unread(&p).await?,
        "handoffs" => p.get_page("list_records", json!({ "kind": "handoff" })).await?,
        _ => p.get_page("list_records", json!({ "kind": "message" })).await?,
    };
    let filters = [
        ("", p.t("All messages", "Todas"), 0),
        ("unread", p.t("Unread", "Não lidas"), p.standing.number("unreadMessages")),
        ("handoffs", p.t("Handoffs", "Passagens"), 0),
    ];
    let next = match shown {
        "handoffs" => p.t("An agent hands its checkpoint to another as it finishes; you can with `malote checkpoint --to`.",
                          "Um agente passa seu checkpoint a outro ao terminar; você pode usar `malote checkpoint --to`."),
        _ => p.t(
            "Write to an agent above. It reads that in its next brief, on any device.",
            "Escreva a um agente acima. Ele lê no próximo brief, em qualquer dispositivo.",
        ),
    };
    let body = html! {
        (tabs(&p, "show", filters))
        @if all.items().is_empty() {
            (empty(Icon::Inbox, p.t("Nothing here", "Nada aqui"), html! { p { (hint(next)) } }))
        }
        @else {
            ul.rows {
                @for it in all.items() {
                    @if shown == "handoffs" { (handoff_row(&p, it)) } @else { (message_row(&p, it)) }
                }
            }
        }
        (pager(&p, &all))
    };
    Ok(View::new(p.t("Inbox", "Mensagens"), body).with_actions(compose(&p)))
}

pub(super) async fn message(p: Arc<Page>) -> Result<View> {
    let posted = p.get("get_message", json!({ "messageId": p.id() })).await?;
    let it = &posted["message"];
    let title =
        say!(p.language, "{} from {}", "{} de {}", p.word(it.text("kind")), it.text("from"));
    let main = html! { .head { (route(&p, it)) } (markdown(it.text("body"))) };
    let side = facts([
        (p.t("Read", "Lida"), when(&p, &posted, "acknowledgedAt")),
        ("Id", short_id(it.text("id"))),
    ]);
    Ok(View::of_record(&title, record(&title, main, side))
        .with_actions(message_actions(&p, &posted)))
}

pub(super) async fn handoff(p: Arc<Page>) -> Result<View> {
    let it = p.get("get_handoff_delivery", json!({ "deliveryId": p.id() })).await?;
    let title = say!(p.language, "Handoff from {}", "Passagem de {}", it.text("from"));
    let main = html! {
        .head { (route(&p, &it)) } (markdown(it.text("message")))
        (Section::new("Checkpoint").around(checkpoints::whole(&p, &it["checkpoint"])))
    };
    let side = facts([
        (p.word("task"), super::task_link(&p, &it).await),
        (p.t("Taken up", "Assumida"), when(&p, &it, "acknowledgedAt")),
        ("Id", short_id(it.text("id"))),
    ]);
    Ok(View::of_record(&title, record(&title, main, side)).with_actions(handoff_actions(&p, &it)))
}
