//! Messages and handoffs that have come.

use malote_api::{
    Op, Result,
    mail::{GetHandoffDeliveries, GetInbox},
};
use malote_base::{
    quoting::{block, name},
    say,
};
use malote_records::{Context, mail};
use malote_store::RecordId;

use super::{MOST_TOLD_AT_ONCE, Notice, agent_name};

const LONGEST_BODY: usize = 300;

pub(super) fn unread(context: &Context<'_>) -> Result<Vec<Notice>> {
    let language = context.language;
    let me = (context.agent, context.device_name(context.device)?);
    let mut news = Vec::new();
    let mut add =
        |id: RecordId, kind: &str, (from, device): (&str, String), body: &str, call: &str| {
            if (from, &device) != (me.0, &me.1) {
                let from = agent_name(from);
                let device = name(&device);
                let (body, rest) = block(body, LONGEST_BODY);
                let head = say!(
                    language,
                    "New {kind} {id:.8} from {from} on {device} ({call}):",
                    "Chegou {kind} {id:.8} de {from} em {device} ({call}):"
                );
                news.push((id, format!("{head}\n{body}{}", if rest > 0 { "…" } else { "" })));
            }
        };
    for message in mail::unread_messages(context, MOST_TOLD_AT_ONCE)? {
        add(
            message.id,
            message.kind.name(),
            (&message.from, message.device),
            &message.body,
            GetInbox::NAME,
        );
    }
    for delivery in mail::unread_deliveries(context, MOST_TOLD_AT_ONCE)? {
        let next = delivery
            .checkpoint
            .filter(|_| delivery.message.is_empty())
            .map(|checkpoint| checkpoint.next_step);
        add(
            delivery.id,
            "handoff",
            (&delivery.from, delivery.device),
            &next.unwrap_or(delivery.message),
            GetHandoffDeliveries::NAME,
        );
    }
    let waiting = [
        mail::newest_messages(context, 0)?.open_total,
        mail::newest_deliveries(context, 0)?.open_total,
    ];
    if let older @ 1.. =
        waiting.map(|all| all.saturating_sub(MOST_TOLD_AT_ONCE as u64)).iter().sum::<u64>()
    {
        let notice = say!(
            language,
            "Older unread mail: {older} ({}, {}).",
            "Mensagens mais antigas não lidas: {older} ({}, {}).",
            GetInbox::NAME,
            GetHandoffDeliveries::NAME
        );
        news.insert(0, (RecordId::derived("older mail", &older), notice));
    }
    Ok(news)
}
