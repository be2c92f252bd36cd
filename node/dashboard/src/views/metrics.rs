//! The gauges of `/metrics`, for a person. Their names and labels are those of the Prometheus text.

use std::collections::{BTreeMap, BTreeSet};

use malote_api::{
    devices::GetStatus,
    gauges::{Gauge, GetGauges},
    tasks::TaskStatus::{Blocked, Done, InProgress, Todo},
};

use super::prelude::*;

const REFRESH_SECONDS: u32 = 5;

fn label<'a>(gauge: &'a Gauge, name: &str) -> &'a str {
    gauge.labels.get(name).map_or("", String::as_str)
}

/// The sum of a gauge, over those with these labels.
fn sum(gauges: &[Gauge], name: &str, labels: &[(&str, &str)]) -> f64 {
    let is_wanted = |it: &&Gauge| {
        it.name == name && labels.iter().all(|&(name, value)| label(it, name) == value)
    };
    gauges.iter().filter(is_wanted).fold(0.0, |sum, it| sum + it.value)
}

/// Each value that a label of a gauge has.
fn label_values<'a>(gauges: &'a [Gauge], gauge: &str, name: &str) -> BTreeSet<&'a str> {
    gauges.iter().filter(|it| it.name == gauge).map(|it| label(it, name)).collect()
}

fn number(value: f64) -> Markup {
    html! { (value) }
}

fn doors(p: &Page, gauges: &[Gauge]) -> Markup {
    let rows = label_values(gauges, "malote_calls_total", "door").into_iter().map(|door| {
        let calls = sum(gauges, "malote_calls_total", &[("door", door)]);
        let errors = sum(gauges, "malote_calls_total", &[("door", door), ("status", "error")]);
        let seconds = sum(gauges, "malote_call_seconds_total", &[("door", door)]);
        let mean = html! { (format!("{:.2} ms", 1000.0 * seconds / calls.max(1.0))) };
        (door.to_owned(), [html! { code { (door) } }, number(calls), number(errors), mean])
    });
    let headings = [
        p.t("Door", "Porta"),
        p.t("Calls", "Chamadas"),
        p.t("Errors", "Erros"),
        p.t("Mean time", "Tempo médio"),
    ];
    Section::new(p.t("Calls, by door", "Chamadas, por porta")).around(table(p, headings, rows))
}

fn projects(p: &Page, gauges: &[Gauge]) -> Markup {
    // The count of a project's entries is the one with no status.
    let mut projects = BTreeMap::<_, BTreeMap<_, _>>::new();
    for it in gauges.iter().filter(|it| it.labels.contains_key("project")) {
        let counts = projects.entry((label(it, "name"), label(it, "project"))).or_default();
        counts.insert(label(it, "status"), it.value);
    }
    let rows = projects.into_iter().map(|((name, id), counts)| {
        let count = |status| number(counts.get(status).copied().unwrap_or_default());
        let cells = [
            html! { a href={ "/p/" (id) } { (name) } },
            count(""),
            count(Todo.name()),
            count(InProgress.name()),
            count(Blocked.name()),
            count(Done.name()),
        ];
        (id.to_owned(), cells)
    });
    let headings = [
        p.word("name"),
        p.t("Entries", "Entradas"),
        p.word(Todo.name()),
        p.word(InProgress.name()),
        p.word(Blocked.name()),
        p.word(Done.name()),
    ];
    let none = p.t(
        "None yet. Run `malote init` in a repository.",
        "Nenhum ainda. Rode `malote init` num repositório.",
    );
    Section::new(p.t("Projects", "Projetos")).or(none).around(table(p, headings, rows))
}

fn figures(p: &Page, gauges: &[Gauge]) -> Markup {
    let all = |name| sum(gauges, name, &[]);
    let calls = all("malote_calls_total");
    let peers = label_values(gauges, "malote_peer_connected", "id").len();
    let connected = format!("{} / {peers}", all("malote_peer_connected"));
    let lag = all("malote_peer_undelivered_entries");
    let tone = if lag > 0.0 { "warn" } else { "" };
    html! {
        dl.figures {
            (figure(p.t("Entries", "Entradas"), all("malote_project_entries"), ""))
            @if p.may::<GetStatus>() {
                (figure(p.t("Calls since the start", "Chamadas desde o início"), calls, ""))
                (figure(p.t("Devices connected", "Dispositivos conectados"), connected, ""))
                (figure(p.t("Entries to deliver", "Entradas a entregar"), lag, tone))
            }
        }
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let gauges = p.get(GetGauges {}).await?;
    let body = html! { (figures(&p, &gauges)) (doors(&p, &gauges)) (projects(&p, &gauges)) };
    let address = p.visitor.with_pass("/metrics");
    let raw =
        html! { a.button href=(address) { (p.t("As Prometheus text", "Em texto Prometheus")) } };
    Ok(Screen::new(p.t("Metrics", "Métricas"), body)
        .with_actions(raw)
        .refreshed_after(REFRESH_SECONDS))
}
