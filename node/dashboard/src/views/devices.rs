//! The circle: how each device's sync stands, pairing, and revoking.

use super::{grants, prelude::*};

/// A connection comes and goes with no entry.
const REFRESH_SECONDS: u32 = 3;

fn sync_state(p: &Page, device: &Value, peer: &Value) -> Markup {
    let unsent = peer.number("undelivered");
    html! {
        @if device.is("revoked") { (chip(p, "revoked")) }
        @else if device.is("thisDevice") { span.chip { (p.t("This device", "Este dispositivo")) } }
        @else {
            @if peer.is("connected") { (chip(p, "connected")) (chip(p, peer.text("path"))) }
            @else {
                (chip(p, "offline"))
                @if peer["lastSeen"].is_string() {
                    span { (p.t("seen ", "visto ")) (when(p, peer, "lastSeen")) }
                }
            }
            span.warn[unsent > 0] {
                @if unsent > 0 {
                    (say!(
                        p.language,
                        "entries that it lacks: {unsent}",
                        "entradas que lhe faltam: {unsent}",
                    ))
                }
                @else { (p.t("it has all that is here", "tem tudo o que há aqui")) }
            }
            @for trouble in [
                peer.some("fault"), peer.some("advice"),
            ].into_iter().flatten() { span.warn { (hint(trouble)) } }
        }
    }
}

fn actions(p: &Page, device: &Value, projects: &[Value]) -> Markup {
    let id = device.text("id");
    let name = device.text("name");
    let form =
        |action, english, portuguese| p.form(action, p.t(english, portuguese)).with("device", id);
    let access = html! {
        (grants::role(p, None).value(device.text("role")))
        (grants::projects(p, projects, device)
            .help(p.t("With none ticked it gets no project.", "Sem nenhum marcado, não recebe nenhum projeto.")))
        (grants::work(p, device))
    };
    html! {
        (form("rename_device", "Rename", "Renomear").overwriting().quiet().dialog(
            p.t("Rename the device", "Renomear o dispositivo"),
            Field::line("name", p.word("name")).value(name).required(),
        ))
        @if !device.is("thisDevice") {
            (form(
                "set_device_access", "Access", "Acesso",
            ).replacing("expectedVersion", device.number("version")).quiet()
                .dialog(
                    &say!(p.language, "What {name} may do", "O que {name} pode fazer"),
                    access,
                ))
            (form("revoke_device", "Revoke", "Revogar").danger().dialog(&say!(
                p.language, "Revoke {name}?", "Revogar {name}?",
            ), html! {
                p { (p.t("It gets nothing more from any device that hears of this. It keeps what it already has.",
                         "Ele não recebe mais nada de quem souber disto. O que já tem, continua com ele.")) }
            }))
        }
    }
}

fn pairing(p: &Page, status: &Value, shared: &[Value]) -> Markup {
    let pair = p.t("Pair a device", "Parear um dispositivo");
    let join = p.t("Join with a ticket", "Entrar com um ticket");
    let is_paired = !status.list("peers").is_empty();
    html! {
        @if status.is("paused") {
            (p.form("pause_sync", p.t("Resume sync", "Retomar o sync")).with("paused", false).button())
        }
        @else {
            @if is_paired {
                (p.form("pause_sync", p.t("Pause sync", "Pausar o sync")).with("paused", true).quiet().button())
                (
                    p.form("sync_now", p.t("Sync now", "Sincronizar agora")).then_say(
                        p.t(
                            "Level with every device in reach",
                            "Em dia com todo dispositivo ao alcance",
                        )
                    ).button()
                )
            } @else {
                (p.form("join_circle", join).dialog(join, Field::text("ticket", "Ticket", 3).required().help(p.t(
                    "From `malote pair` on the other device. This one's projects will travel there too.", "Vem de `malote pair` no outro dispositivo. Os projetos deste também irão para lá."))))
            }
            (p.form("create_ticket", pair).adding().submitted_by(p.t(
                "Make a ticket", "Criar um ticket",
            )).dialog(pair, html! {
                p { (p.t("The other device gets the tasks, decisions and other records of these projects.",
                         "O outro dispositivo recebe as tarefas, decisões e demais registros destes projetos.")) }
                (grants::projects(p, shared, &Value::Null))
                (grants::role(p, Some(p.t(
                    "Owner with all projects, collaborator with some",
                    "Dono com todos os projetos, colaborador com alguns",
                ))))
                (grants::work(p, &Value::Null))
            }))
        }
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let status = p.get("get_status", json!({})).await?;
    let all = p.get("list_devices", json!({})).await?;
    let shared: Vec<_> =
        status.list("projects").iter().filter(|it| !it.is("local")).cloned().collect();
    let rows = all.items().iter().map(|device| {
        let peer = status
            .list("peers")
            .iter()
            .find(|peer| peer["id"] == device["id"])
            .unwrap_or(&Value::Null);
        let limited = device["only"].as_array().map(|only| {
            let count = only.len() as u64 + device.number("unlistedProjects");
            say!(p.language, "projects: {count}", "projetos: {count}")
        });
        let title = html! {
            bdi { (device.text("name")) } " "
            span.dim {
                (p.word(device.text("role"))) @if let Some(limited) = limited { " · " (limited) }
                @if !device.is("withWork") {
                    " · " (p.t("gets no prompts or uncommitted code", "não recebe prompts nem código sem commit"))
                }
            }
        };
        row(
            device.text("id"),
            Icon::Device,
            title,
            sync_state(&p, device, peer),
            html! { @if !device.is("revoked") { (actions(&p, device, &shared)) } },
        )
    });
    let incidents = status
        .list("peers")
        .iter()
        .flat_map(|peer| peer.list("incidents").iter().map(move |it| (peer, it, it.text("what"))));
    let incidents = incidents
        .chain(status.list("turnedAway").iter().map(|it| (it, it, it.text("reason"))))
        .enumerate();
    let incidents = incidents.map(|(at, (device, it, what))| {
        event(
            &at.to_string(),
            html! { b { (device.text("name")) } (when(&p, it, "at")) },
            plain(what),
        )
    });
    let awaited = status.number("missingBlobs") + status.number("missingTexts");
    let body = html! {
        @if status.is("paused") {
            p.notice data-key="paused" {
                (Icon::Warning)
                span {
                    (p.t(
                        "Sync is paused. Nothing leaves or reaches this device.",
                        "O sync está pausado. Nada sai deste dispositivo nem chega a ele.",
                    ))
                }
            }
        }
        @if let Some(fault) = status.some("networkFault") {
            p.notice data-key="fault" { (Icon::Warning) span { (fault) } }
        }
        .columns {
            .main {
                (Section::new(p.t("In the circle", "No círculo")).rows(rows))
                @if status.list("peers").is_empty() {
                    p.none { (p.t("No other device is paired. Pair your other machine above, and an agent there carries on where one here stopped.",
                                  "Nenhum outro dispositivo está pareado. Pareie sua outra máquina acima, e um agente lá continua de onde o daqui parou.")) }
                }
                (Section::new(p.t("Refused input", "Entradas recusadas")).events(incidents))
            }
            .side { (facts([
                (p.word("name"), html! { (status["device"].text("name")) }),
                ("Id", short_id(status["device"].text("id"))),
                (p.t("Network", "Rede"), html! { (status.text("network")) }),
                (
                    p.t("Addresses", "Endereços"),
                    html! { @for address in status.texts("addresses") { code { (address) } } },
                ),
                (
                    p.t("Awaited files and texts", "Arquivos e textos a caminho"),
                    html! { @if awaited > 0 { (awaited) } },
                ),
                (p.t("Version", "Versão"), html! { (status.text("version")) }),
            ])) }
        }
    };
    Ok(View::new(p.t("Devices", "Dispositivos"), body)
        .with_actions(pairing(&p, &status, &shared))
        .refreshed_after(REFRESH_SECONDS))
}
