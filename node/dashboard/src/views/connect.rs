//! How to connect each client, on this machine and from another.

use malote_agents::clients;
use malote_api::{devices::GetStatus, work::activity::GetRecordingStatus};

use super::prelude::*;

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
    html! {
        p.dim {
            (hint(p.t(
                "Put a token of this node in the place of `TOKEN`, or for Codex in `MALOTE_TOKEN`.",
                "Ponha um token deste nó no lugar de `TOKEN`, ou em `MALOTE_TOKEN` para o Codex.",
            )))
        }
        @for line in clients::all().filter_map(|client| client.remote_command(&url)) {
            (command(p, &line))
        }
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let mut door = None;
    let mut recorded = Vec::new();
    if p.may::<GetStatus>() {
        door = p.get(GetStatus {}).await?.http;
        recorded = p.get(GetRecordingStatus {}).await?.clients;
    }
    let url = match p.visitor.is_at_dashboard_door() {
        true => door.and_then(|door| door.url).map(|url| format!("{url}/mcp")),
        false => Some(p.visitor.mcp_url(&p.headers)),
    };
    let rows = clients::all().map(|client| {
        let name = client.name();
        let heard = recorded.iter().find(|it| it.client.starts_with(name));
        let below = html! {
            @if client.has_hooks() {
                (p.t("Tools, and its work is recorded", "Ferramentas, e seu trabalho é registrado"))
            } @else { (p.t("Tools", "Ferramentas")) }
            @if let Some(it) = heard {
                span.good { (p.t("last heard ", "último sinal ")) (when(&p, it.last_recorded_at)) }
            }
        };
        row(
            name,
            Icon::Plug,
            html! { (client.title()) },
            below,
            command(&p, &format!("malote setup {name}")),
        )
    });
    let settings = r#"{"mcpServers": {"malote": {"command": "malote", "args": ["mcp"]}}}"#;
    let elsewhere = p.t("From anywhere else, over HTTP", "De qualquer outro lugar, por HTTP");
    let body = html! {
        .narrow {
            (Section::new(p.t("On a paired machine", "Numa máquina pareada")).rows(rows))
            (Section::new(p.t("Any other MCP client", "Qualquer outro cliente MCP"))
                .around(command(&p, settings)))
            (Section::new(elsewhere).around(remote(&p, url)))
        }
    };
    Ok(Screen::new(p.t("Connect a client", "Conectar um cliente"), body))
}
