use clap::Args;
use malote_api::audit::{AuditEvent, ListAuditLogs};
use serde_json::{Value, json};

use crate::{
    outcome::{Result, shown},
    render::{self, any_value, id, line, optional, word},
    session::Session,
};

const MOST_NAMED: usize = 3;

#[derive(Args)]
pub struct AuditCommand {
    /// Only this action, such as auth.signed_in; or all of a kind, such as auth
    #[arg(long)]
    action: Option<String>,
    /// How many, up to 1,000
    #[arg(long, short = 'n', default_value_t = 30)]
    limit: usize,
}

/// What the event was about. Its details are open: each action has its own.
fn subject(event: &AuditEvent) -> String {
    let details = &event.details;
    if let Some(name) = ["name", "username", "errorCode"].iter().find_map(|key| details.get(*key)) {
        return any_value(name);
    }
    if event.resource_type == "backup" {
        return optional(&event.resource_id);
    }
    let records = details.get("records").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let more = (records.len() > MOST_NAMED).then(|| "…".to_owned());
    let named = records.iter().take(MOST_NAMED).map(|record| id(any_value(record))).chain(more);
    render::or(render::facts(named, ", "), &id(optional(&event.resource_id)))
}

impl AuditCommand {
    pub async fn run(self, session: &Session) -> Result {
        let wanted = ListAuditLogs {
            project_id: session.global.project.clone(),
            action: self.action,
            limit: Some(self.limit),
            before: None,
        };
        let events = session.call(&wanted).await?;
        let mut has_older = false;
        if let Some(last) = events.last() {
            let older = ListAuditLogs { limit: Some(1), before: Some(last.id), ..wanted };
            has_older = !session.call(&older).await?.is_empty();
        }
        let rows = events.iter().map(|it| {
            [
                format!("{:.19}", it.timestamp.to_string()),
                line(&it.action),
                subject(it),
                word(&it.status),
                line(&it.actor_id),
                optional(&it.ip_address),
            ]
        });
        let text = render::table_or(
            ["TIME (UTC)", "ACTION", "OF", "STATUS", "BY", "FROM"],
            rows,
            "Nothing is recorded yet.",
        );
        let older =
            if has_older { "There are older events; raise --limit to see them." } else { "" };
        shown(json!({ "items": events.json, "truncated": has_older }), text + older)
    }
}
