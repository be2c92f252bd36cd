use clap::Args;
use serde_json::json;

use crate::{
    outcome::{Result, shown},
    render::{self, id, items, line},
    session::Session,
};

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
        let arguments = json!({ "action": self.action, "limit": self.limit, "projectId": session.global.project });
        let events = session.call("list_audit_logs", arguments).await?;
        let rows = items(&events).iter().map(|it| {
            let name =
                ["name", "username", "errorCode"].iter().find_map(|name| it["details"].get(name));
            let records: Vec<_> = items(&it["details"]["records"]).iter().take(3).map(id).collect();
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
        shown(json!({ "items": events }), text)
    }
}
