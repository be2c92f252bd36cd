//! The circle: how each device's sync stands, pairing, and revoking.

use malote_api::{
    circle::{Device, ListDevices, RenameDevice, RevokeDevice, SetDeviceAccess},
    devices::{GetStatus, NodeStatus, PauseSync, PeerStatus, SyncNow},
    pairing::{CreateTicket, JoinCircle},
};

use super::{
    grants::{self, SharedProject},
    prelude::*,
};

/// A connection comes and goes with no entry.
const REFRESH_SECONDS: u32 = 3;

fn sync_state(p: &Page, peer: Option<&PeerStatus>) -> Markup {
    let unsent = peer.map_or(0, |peer| peer.undelivered);
    let delivery = match unsent {
        0 => p.t("it has all that is here", "tem tudo o que há aqui").into(),
        _ => {
            say!(p.language, "entries that it lacks: {unsent}", "entradas que lhe faltam: {unsent}")
        }
    };
    let troubles = peer.iter().flat_map(|peer| [peer.fault.non_empty(), peer.advice.non_empty()]);
    html! {
        @if let Some(peer) = peer.filter(|peer| peer.connected) {
            (chip(p, "connected")) (chip(p, peer.path))
        } @else {
            (chip(p, "offline"))
            @if let Some(at) = peer.and_then(|peer| peer.last_seen) {
                span { (p.t("seen ", "visto ")) (when(p, at)) }
            }
        }
        span.warn[unsent > 0] { (delivery) }
        @for trouble in troubles.flatten() { span.warn { (hint(trouble)) } }
    }
}

fn rename(p: &Page, device: &Device) -> Markup {
    let name = FormField::line(argument!(RenameDevice, name), p.word("name")).value(&device.name);
    p.form::<RenameDevice>(p.t("Rename", "Renomear"))
        .with(argument!(RenameDevice, device), device.id)
        .overwriting()
        .quiet()
        .dialog(p.t("Rename the device", "Renomear o dispositivo"), name.required())
}

fn access(p: &Page, device: &Device, projects: &[SharedProject<'_>]) -> Markup {
    let name = &device.name;
    let help = p.t(
        "With none ticked it gets no project.",
        "Sem nenhum marcado, não recebe nenhum projeto.",
    );
    let fields = html! {
        (grants::role(p, argument!(SetDeviceAccess, role), None).chosen(device.role))
        (grants::projects(p, argument!(SetDeviceAccess, only), projects, Some(device)).help(help))
        (grants::work(p, argument!(SetDeviceAccess, with_work), Some(device)))
    };
    p.form::<SetDeviceAccess>(p.t("Access", "Acesso"))
        .with(argument!(SetDeviceAccess, device), device.id)
        .replacing(argument!(SetDeviceAccess, expected_version), device.version.into())
        .quiet()
        .dialog(&say!(p.language, "What {name} may do", "O que {name} pode fazer"), fields)
}

fn revoke(p: &Page, device: &Device) -> Markup {
    let name = &device.name;
    let effect = p.t(
        "It gets nothing more from any device that hears of this. It keeps what it already has.",
        "Ele não recebe mais nada de quem souber disto. O que já tem, continua com ele.",
    );
    p.form::<RevokeDevice>(p.t("Revoke", "Revogar"))
        .with(argument!(RevokeDevice, device), device.id)
        .danger()
        .dialog(&say!(p.language, "Revoke {name}?", "Revogar {name}?"), html! { p { (effect) } })
}

fn device_row(
    p: &Page,
    device: &Device,
    status: &NodeStatus,
    projects: &[SharedProject<'_>],
) -> Markup {
    let no_work =
        p.t("gets no prompts or uncommitted code", "não recebe prompts nem código sem commit");
    let title = html! {
        bdi { (device.name) } " "
        span.dim {
            (p.word_for(device.role))
            @if let Some(only) = &device.only {
                @let count = only.len() + device.unlisted_projects;
                " · " (say!(p.language, "projects: {count}", "projetos: {count}"))
            }
            @if !device.with_work { " · " (no_work) }
        }
    };
    let below = html! {
        @if device.revoked { (chip(p, "revoked")) }
        @else if device.this_device { span.chip { (p.t("This device", "Este dispositivo")) } }
        @else { (sync_state(p, status.peers.iter().find(|peer| peer.id == device.id))) }
    };
    let end = html! {
        @if !device.revoked {
            (rename(p, device))
            @if !device.this_device { (access(p, device, projects)) (revoke(p, device)) }
        }
    };
    row(device.id, Icon::Device, title, below, end)
}

fn join(p: &Page) -> Markup {
    let title = p.t("Join with a ticket", "Entrar com um ticket");
    let ticket = FormField::text(argument!(JoinCircle, ticket), "Ticket", 3).required().help(p.t(
        "From `malote pair` on the other device. This one's projects will travel there too.",
        "Vem de `malote pair` no outro dispositivo. Os projetos deste também irão para lá.",
    ));
    p.form::<JoinCircle>(title).dialog(title, ticket)
}

fn invite(p: &Page, projects: &[SharedProject<'_>]) -> Markup {
    let title = p.t("Pair a device", "Parear um dispositivo");
    let effect = p.t(
        "The other device gets the tasks, decisions and other records of these projects.",
        "O outro dispositivo recebe as tarefas, decisões e demais registros destes projetos.",
    );
    let usual = p.t(
        "Owner with all projects, collaborator with some",
        "Dono com todos os projetos, colaborador com alguns",
    );
    let fields = html! {
        p { (effect) }
        (grants::projects(p, argument!(CreateTicket, only), projects, None))
        (grants::role(p, argument!(CreateTicket, role), Some(usual)))
        (grants::work(p, argument!(CreateTicket, with_work), None))
    };
    p.form::<CreateTicket>(title)
        .adding()
        .submitted_by(p.t("Make a ticket", "Criar um ticket"))
        .dialog(title, fields)
}

fn actions(p: &Page, status: &NodeStatus, projects: &[SharedProject<'_>]) -> Markup {
    let pause =
        |label, paused| p.form::<PauseSync>(label).with(argument!(PauseSync, paused), paused);
    if status.paused {
        return pause(p.t("Resume sync", "Retomar o sync"), false).button();
    }
    let level = p.t("Level with every device in reach", "Em dia com todo dispositivo ao alcance");
    html! {
        @if status.peers.is_empty() { (join(p)) }
        @else {
            (pause(p.t("Pause sync", "Pausar o sync"), true).quiet().button())
            (p.form::<SyncNow>(p.t("Sync now", "Sincronizar agora")).then_say(level).button())
        }
        (invite(p, projects))
    }
}

fn refused_input(p: &Page, status: &NodeStatus) -> Markup {
    let of_peers = status
        .peers
        .iter()
        .flat_map(|peer| peer.incidents.iter().map(|it| (&peer.name, it.at, &it.what)));
    let of_strangers = status.turned_away.iter().map(|it| (&it.name, it.at, &it.reason));
    let events = of_peers.chain(of_strangers).enumerate().map(|(index, (name, at, what))| {
        event(index, html! { b { (name) } (when(p, at)) }, plain(what))
    });
    Section::new(p.t("Refused input", "Entradas recusadas")).events(events)
}

fn this_device(p: &Page, status: &NodeStatus) -> Markup {
    let addresses = html! { @for address in &status.addresses { code { (address) } } };
    let awaited = status.missing_blobs + status.missing_texts;
    facts([
        (p.word("name"), html! { (status.device.name) }),
        ("Id", short_id(status.device.id)),
        (p.t("Network", "Rede"), html! { (spelling(status.network)) }),
        (p.t("Addresses", "Endereços"), addresses),
        (
            p.t("Awaited files and texts", "Arquivos e textos a caminho"),
            html! { @if awaited > 0 { (awaited) } },
        ),
        (p.t("Version", "Versão"), html! { (status.version) }),
    ])
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let status = p.get(GetStatus {}).await?;
    let all = p.get(ListDevices::default()).await?;
    let shared = status.projects.iter().filter(|it| !it.local).map(|it| (it.id, it.name.as_str()));
    let shared: Vec<_> = shared.collect();
    let rows = all.items.iter().map(|device| device_row(&p, device, &status, &shared));
    let paused = p.t(
        "Sync is paused. Nothing leaves or reaches this device.",
        "O sync está pausado. Nada sai deste dispositivo nem chega a ele.",
    );
    let alone = p.t(
        "No other device is paired. Pair your other machine above, and an agent there carries on \
         where one here stopped.",
        "Nenhum outro dispositivo está pareado. Pareie sua outra máquina acima, e um agente lá \
         continua de onde o daqui parou.",
    );
    let body = html! {
        @if status.paused { p.notice data-key="paused" { (Icon::Warning) span { (paused) } } }
        @if let Some(fault) = status.network_fault.non_empty() {
            p.notice data-key="fault" { (Icon::Warning) span { (fault) } }
        }
        .columns {
            .main {
                (Section::new(p.t("In the circle", "No círculo")).rows(rows))
                @if status.peers.is_empty() { p.none { (alone) } }
                (refused_input(&p, &status))
            }
            .side { (this_device(&p, &status)) }
        }
    };
    Ok(Screen::new(p.t("Devices", "Dispositivos"), body)
        .with_actions(actions(&p, &status, &shared))
        .refreshed_after(REFRESH_SECONDS))
}
