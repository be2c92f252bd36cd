//! Messages and handoffs: the person's own, and those between agents.

use malote_api::mail::{
    AcknowledgeHandoffDelivery, AcknowledgeMessage, Delivery, GetHandoffDelivery, GetInbox,
    GetMessage, MailMessage, MessageKind, PostedMessage, SendMessage,
};
use malote_base::fit;

use super::{checkpoints, prelude::*};
use crate::{calls::Rows, deeds::Deed};

/// As a recipient.
pub(super) const EVERYONE: &str = "*";

pub(super) fn reply(p: &Page, message: &MailMessage) -> Markup {
    let from = &message.from;
    let fields = html! {
        blockquote { (fit::clip(&message.body, 1000)) }
        (FormField::text(argument!(SendMessage, body), p.t("Your answer", "Sua resposta"), 4)
            .required())
    };
    p.deed_form(Deed::Reply, p.t("Reply", "Responder"))
        .with(argument!(GetMessage, message_id), message.id)
        .with(argument!(SendMessage, to), from)
        .submitted_by(p.t("Send", "Enviar"))
        .then_say(p.t("Sent", "Enviada"))
        .dialog(&say!(p.language, "Reply to {from}", "Responder a {from}"), fields)
}

pub(super) fn take_up(p: &Page, handoff: RecordId) -> Markup {
    p.form::<AcknowledgeHandoffDelivery>(p.t("Take it up", "Assumir"))
        .with(argument!(AcknowledgeHandoffDelivery, delivery_id), handoff)
        .button()
}

fn addressed_to(p: &Page, to: &str) -> Markup {
    html! {
        (Icon::Arrow)
        @if to == EVERYONE { span { (p.t("everyone", "todos")) } } @else { (who(to)) }
    }
}

fn message_route(p: &Page, it: &MailMessage) -> Markup {
    html! { (who_on(&it.from, &it.device)) (addressed_to(p, &it.to)) (when(p, it.created_at)) }
}

fn handoff_route(p: &Page, it: &Delivery) -> Markup {
    html! { (who_on(&it.from, &it.device)) (addressed_to(p, &it.to)) (when(p, it.created_at)) }
}

fn is_unread(posted: &PostedMessage) -> bool {
    posted.for_you && posted.item.acknowledged_at.is_none()
}

fn message_actions(p: &Page, posted: &PostedMessage) -> Markup {
    let message = &posted.item.message;
    html! {
        @if message.kind.needs_resolving() {
            @if posted.resolved { span.chip.good { (p.t("Answered", "Respondida")) } }
            @else { (chip(p, message.kind)) }
        }
        @if is_unread(posted) {
            (p.form::<AcknowledgeMessage>(p.t("Mark as read", "Marcar como lida"))
                .with(argument!(AcknowledgeMessage, message_id), message.id)
                .quiet()
                .button())
        }
        @if message.from != p.me.name { (reply(p, message)) }
    }
}

fn message_row(p: &Page, posted: &PostedMessage) -> Markup {
    let message = &posted.item.message;
    let sign = html! {
        @if is_unread(posted) { span.dot.info role="img" aria-label=(p.t("Unread", "Não lida")) {} }
        @else { (Icon::Said) }
    };
    let title = link_to(p, RecordKind::Message, message.id, &message.body);
    row(message.id, sign, title, message_route(p, message), message_actions(p, posted))
}

fn handoff_actions(p: &Page, it: &Delivery) -> Markup {
    html! {
        @if it.acknowledged_at.is_some() { span.chip.good { (p.t("Taken up", "Assumida")) } }
        @else if it.to == p.me.name { (take_up(p, it.id)) }
        @else if it.to != EVERYONE { span.chip.warn { (p.t("Waiting", "Esperando")) } }
    }
}

fn handoff_row(p: &Page, it: &Delivery) -> Markup {
    let summary = it.checkpoint.as_ref().map_or("", |checkpoint| &checkpoint.summary);
    let title = link_to(p, RecordKind::Handoff, it.id, it.message.non_empty().unwrap_or(summary));
    let task = it.task.as_ref().map_or("", |task| &task.contract.title);
    let below = html! { (handoff_route(p, it)) span.clip.rest { (task) } };
    row(it.id, Icon::Arrow, title, below, handoff_actions(p, it))
}

fn compose(p: &Page) -> Markup {
    let title = p.t("New message", "Nova mensagem");
    let to = FormField::line(argument!(SendMessage, to), p.t("To", "Para")).help(p.t(
        "An agent, such as `claude` or `codex`; or `*` for everyone.",
        "Um agente, como `claude` ou `codex`; ou `*` para todos.",
    ));
    let kinds = p.choices(&[MessageKind::Note, MessageKind::Question, MessageKind::Review]);
    let fields = html! {
        (to.value(EVERYONE).required())
        (FormField::choice(argument!(SendMessage, kind), p.t("Kind", "Tipo"), kinds))
        (FormField::text(argument!(SendMessage, body), p.word("message"), 5).required())
    };
    p.form::<SendMessage>(title)
        .adding()
        .submitted_by(p.t("Send", "Enviar"))
        .then_say(p.t("Sent", "Enviada"))
        .dialog(title, fields)
}

async fn unread(p: &Page) -> Result<Rows<Markup>> {
    let unread = p.get_window(|window| GetInbox { unread_only: true, window }).await?;
    let mut items = Vec::new();
    for item in &unread.items {
        let posted = p.get(GetMessage { message_id: item.message.id.into() }).await?;
        items.push(message_row(p, &posted));
    }
    Ok(Rows { items, next_cursor: unread.next_cursor })
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let shown = p.param("show").unwrap_or_default();
    let all = match shown {
        "unread" => unread(&p).await?,
        "handoffs" => Rows::from(p.list(None, p.paging()).await?).map(|it| handoff_row(&p, it)),
        _ => Rows::from(p.list(None, p.paging()).await?).map(|it| message_row(&p, it)),
    };
    let filters = [
        ("", p.t("All messages", "Todas"), 0),
        ("unread", p.t("Unread", "Não lidas"), p.standing()?.unread_messages),
        ("handoffs", p.t("Handoffs", "Passagens"), 0),
    ];
    let next = match shown {
        "handoffs" => p.t(
            "An agent hands its checkpoint to another as it finishes; you can with `malote \
             checkpoint --to`.",
            "Um agente passa seu checkpoint a outro ao terminar; você pode usar `malote \
             checkpoint --to`.",
        ),
        _ => p.t(
            "Write to an agent above. It reads that in its next brief, on any device.",
            "Escreva a um agente acima. Ele lê no próximo brief, em qualquer dispositivo.",
        ),
    };
    let body = html! {
        (tabs(&p, "show", filters))
        @if all.items.is_empty() {
            (empty(Icon::Inbox, p.t("Nothing here", "Nada aqui"), html! { p { (hint(next)) } }))
        }
        @else { ul.rows { @for row in &all.items { (row) } } }
        (pager(&p, all.next_cursor.as_deref()))
    };
    Ok(Screen::new(p.t("Inbox", "Mensagens"), body).with_actions(compose(&p)))
}

pub(super) async fn message(p: Arc<Page>) -> Result<Screen> {
    let posted = p.get(GetMessage { message_id: p.id().into() }).await?;
    let it = &posted.item.message;
    let title = say!(p.language, "{} from {}", "{} de {}", p.word_for(it.kind), it.from);
    let main = html! { .head { (message_route(&p, it)) } (markdown(&it.body)) };
    let side = facts([
        (p.t("Read", "Lida"), when(&p, posted.item.acknowledged_at)),
        ("Id", short_id(it.id)),
    ]);
    Ok(Screen::of_record(&title, record(&title, main, side))
        .with_actions(message_actions(&p, &posted)))
}

pub(super) async fn handoff(p: Arc<Page>) -> Result<Screen> {
    let it = p.get(GetHandoffDelivery { delivery_id: p.id().into() }).await?;
    let task = task_link(&p, it.task_id).await;
    let title = say!(p.language, "Handoff from {}", "Passagem de {}", it.from);
    let main = html! {
        .head { (handoff_route(&p, &it)) } (markdown(&it.message))
        @if let Some(checkpoint) = &it.checkpoint {
            (Section::new("Checkpoint").around(checkpoints::whole(&p, checkpoint)))
        }
    };
    let side = facts([
        (p.word("task"), task),
        (p.t("Taken up", "Assumida"), when(&p, it.acknowledged_at)),
        ("Id", short_id(it.id)),
    ]);
    Ok(Screen::of_record(&title, record(&title, main, side)).with_actions(handoff_actions(&p, &it)))
}
