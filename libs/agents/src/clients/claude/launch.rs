//! Connecting Claude Code for one run, by its flags.

use std::io;

use serde_json::{Map, json};

use super::Claude;
use crate::{AgentClient, launch::Launch, setup::Gaps};

pub fn lend(gaps: &Gaps, launch: &mut Launch) -> io::Result<()> {
    let group = |(event, handler): (&str, _)| (event.to_owned(), json!([{ "hooks": [handler] }]));
    let hooks: Map<_, _> = gaps.missing_hooks().map(group).collect();
    if !hooks.is_empty() {
        let settings = json!({ "hooks": hooks }).to_string();
        // Only the last `--settings` counts, and the person's must.
        if launch.has_flag(&["--settings"]) {
            let plugin = launch.write("malote/hooks/hooks.json", &settings)?.join("malote");
            launch.lent.extend(["--plugin-dir".into(), plugin.into()]);
        } else {
            launch.lent.extend(["--settings".into(), settings.into()]);
        }
        launch.has_brief = true;
    }
    if let Some(server) = gaps.missing_server() {
        // Without `=`, each of these flags would take the words after it too.
        let servers = json!({ "mcpServers": { "malote": server } });
        launch.lent.push(format!("--mcp-config={servers}").into());
        launch
            .lent
            .extend(Claude.permission().map(|it| format!("--allowedTools={}", it.rule).into()));
    }
    Ok(())
}
