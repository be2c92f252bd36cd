//! How to connect each client, on this machine and from another.

use super::prelude::*;

/// As `malote setup` takes it, as its maker writes it, and whether its work is recorded by hooks.
const CLIENTS: [(&str, &str, bool); 9] = [
    ("claude", "Claude Code", true),
    ("codex", "Codex", true),
    ("gemini", "Gemini CLI", true),
    ("cursor", "Cursor", false),
    ("vscode", "VS Code", false),
    ("cline", "Cline", false),
    ("windsurf", "Windsurf", false),
    ("antigravity", "Antigravity", false),
    ("opencode", "OpenCode", false),
];

fn remote(p: &Page, url: Option<String>) -> Markup {
    let Some(url) = url else {
        return html! {
            p.dim {
                (p.t(
                    "The HTTP door is off. Turn it on, then make a token:",
                    "A porta HTTP está desligada. Ligue-a, e crie um token:",
                ))
            }
            (command(p, "malote serve"))
        };
    };
    // The gate has checked the host, and an IPv6 address has brackets that a shell would read.
    let url = format!("'{}'", url.replace('\'', "%27"));
    let bearer = "--header 'Authorization: Bearer TOKEN'";
    html! {
        p.dim {
            (hint(p.t(
                "Put a token of this node in the place of `TOKEN`, or for Codex in `MALOTE_TOKEN`.",
                "Ponha um token deste nó no lugar de `TOKEN`, ou em `MALOTE_TOKEN` para o Codex.",
            )))
        }
        (command(p, &format!("claude mcp add --transport http malote {url} {bearer}")))
        (command(p, &format!("codex mcp add malote --url {url} --bearer-token-env-var MALOTE_TOKEN")))
        (command(p, &format!("gemini mcp add --transport http malote {url} {bearer}")))
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let (status, recording) = match p.may("get_status") {
        true => {
            (p.get("get_status", json!({})).await?, p.get("get_recording_status", json!({})).await?)
        }
        false => Default::default(),
    };
    let url = match p.visitor.is_at_dashboard_door() {
        true => status["http"].some("url").map(|url| format!("{url}/mcp")),
        false => Some(p.visitor.mcp_url(&p.headers)),
    };
    let rows = CLIENTS.map(|(name, title, has_hooks)| {
        let heard = recording.list("clients").iter().find(|it| it.text("client").starts_with(name));
        let below = html! {
            @if has_hooks {
                (p.t("Tools, and its work is recorded", "Ferramentas, e seu trabalho é registrado"))
            } @else { (p.t("Tools", "Ferramentas")) }
            @if let Some(it) = heard {
                span.good { (p.t("last heard ", "último sinal ")) (when(&p, it, "lastRecordedAt")) }
            }
        };
        row(
            name,
            Icon::Plug,
            html! { (title) },
            below,
            command(&p, &format!("malote setup {name}")),
        )
    });
    let body = html! {
        .narrow {
            (Section::new(p.t("On a paired machine", "Numa máquina pareada")).rows(rows))
            (Section::new(p.t("Any other MCP client", "Qualquer outro cliente MCP"))
                .around(command(&p, r#"{"mcpServers": {"malote": {"command": "malote", "args": ["mcp"]}}}"#)))
            (
                Section::new(p.t(
                    "From anywhere else, over HTTP", "De qualquer outro lugar, por HTTP",
                )).around(remote(&p, url))
            )
        }
    };
    Ok(View::new(p.t("Connect a client", "Conectar um cliente"), body))
}
