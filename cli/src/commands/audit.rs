use clap::Args;
use serde_json::json;

use crate::{
    outcome::{Result, shown},
    render::{self, id, items, line},
    session::Session,
};

const MOST_NAMED: usize = 3;

#[derive(Args)]
pub struct Audit {
    /// Only this action, such as auth.signed_in; or all of a kind, such as auth
    #[arg(long)]
    action: Option<String>,
    /// How many, up to 1,000
    #[arg(long, short = 'n', default_value_t = 30)]
    limit: usize,
}

impl Audit {
    pub async fn run(self, session: &Session) -> Result {
        let mut arguments = json!({ "action": self.action, "limit": self.limit, "projectId": session.global.project });
        let events = session.call("list_audit_logs", arguments.clone()).await?;
        let mut has_older = false;
        if let Some(last) = items(&events).last() {
            arguments["before"] = last["id"].clone();
            arguments["limit"] = 1.into();
            has_older = !items(&session.call("list_audit_logs", arguments).await?).is_empty();
        }
        let rows = items(&events).iter().map(|it| {
            let name =
                ["name", "username", "errorCode"].iter().find_map(|name| it["details"].get(name));
            let records = items(&it["details"]["records"]);
            let more = (records.len() > MOST_NAMED).then(|| "…".to_owned());
            let records: Vec<_> = records.iter().take(MOST_NAMED).map(id).chain(more).collect();
            let subject = match name {
                Some(name) => line(name),
                None if it["resourceType"] == "backup" => line(&it["resourceId"]),
                None => render::or(records.join(", "), &id(&it["resourceId"])),
            };
            [
                format!("{:.19}", line(&it["timestamp"])),
                line(&it["action"]),
                subject,
                line(&it["status"]),
                line(&it["actorId"]),
                line(&it["ipAddress"]),
            ]
        });
        let text = render::table_or(
            ["TIME (UTC)", "ACTION", "OF", "STATUS", "BY", "FROM"],
            rows,
            "Nothing is recorded yet.",
        );
        let older =
            if has_older { "There are older events; raise --limit to see them." } else { "" };
        shown(json!({ "items": events, "truncated": has_older }), text + older)
    }
}
