//! The gauges of `/metrics`, for a person.

use std::collections::BTreeMap;

use super::prelude::*;

const REFRESH_SECONDS: u32 = 5;

/// The sum of a gauge, over those with these labels.
fn sum(gauges: &Value, name: &str, labels: &[(&str, &str)]) -> f64 {
    let is_wanted = |it: &&Value| {
        it["name"] == name && labels.iter().all(|&(label, value)| it["labels"][label] == value)
    };
    gauges
        .items()
        .iter()
        .filter(is_wanted)
        .filter_map(|it| it["value"].as_f64())
        .fold(0.0, |sum, value| sum + value)
}

/// Each value of a gauge's label, with another label of it.
fn labelled<'a>(
    gauges: &'a Value,
    name: &str,
    [key, other]: [&str; 2],
) -> BTreeMap<&'a str, &'a str> {
    let own = gauges.items().iter().filter(|it| it["name"] == name);
    own.map(|it| (it["labels"].text(key), it["labels"].text(other))).collect()
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let gauges = p.get("get_gauges", json!({})).await?;
    let all = |name| sum(&gauges, name, &[]);
    let number = |value: f64| html! { (value) };
    let doors = labelled(&gauges, "malote_calls_total", ["door", "door"]).into_keys().map(|door| {
        let of = |name, more: &[_]| sum(&gauges, name, &[&[("door", door)], more].concat());
        let calls = of("malote_calls_total", &[]);
        let errors = of("malote_calls_total", &[("status", "error")]);
        let mean = html! {
            (format!("{:.2} ms", 1000.0 * of("malote_call_seconds_total", &[]) / calls.max(1.0)))
        };
        (door.to_owned(), [html! { code { (door) } }, number(calls), number(errors), mean])
    });
    let mut projects = BTreeMap::<_, BTreeMap<_, _>>::new();
    for it in gauges.items().iter().filter(|it| it["labels"]["project"].is_string()) {
        let labels = &it["labels"];
        let value = it["value"].as_f64().unwrap_or_default();
        projects
            .entry((labels.text("name"), labels.text("project")))
            .or_default()
            .insert(labels.text("status"), value);
    }
    let projects = projects.into_iter().map(|((name, id), counts)| {
        let [entries, todo, begun, blocked, done] = ["", "todo", "in_progress", "blocked", "done"]
            .map(|it| number(counts.get(it).copied().unwrap_or_default()));
        (
            id.to_owned(),
            [html! { a href={ "/p/" (id) } { (name) } }, entries, todo, begun, blocked, done],
        )
    });
    let peers = labelled(&gauges, "malote_peer_connected", ["id", "peer"]).len();
    let lag = all("malote_peer_undelivered_entries");
    let body = html! {
        dl.figures {
            (figure(p.t("Entries", "Entradas"), all("malote_project_entries"), ""))
            @if p.may("get_status") {
                (figure(p.t("Calls since the start", "Chamadas desde o início"), all("malote_calls_total"), ""))
                (figure(
                    p.t("Devices connected", "Dispositivos conectados"),
                    format!("{} / {peers}", all("malote_peer_connected")),
                    "",
                ))
                (figure(
                    p.t("Entries to deliver", "Entradas a entregar"),
                    lag,
                    if lag > 0.0 { "warn" } else { "" },
                ))
            }
        }
        (Section::new(p.t("Calls, by door", "Chamadas, por porta"))
            .around(table(
                &p,
                [
                    p.t("Door", "Porta"),
                    p.t("Calls", "Chamadas"),
                    p.t("Errors", "Erros"),
                    p.t("Mean time", "Tempo médio"),
                ],
                doors,
            )))
        (Section::new(p.t("Projects", "Projetos")).or(p.t(
            "None yet. Run `malote init` in a repository.",
            "Nenhum ainda. Rode `malote init` num repositório.",
        ))
            .around(table(
                &p,
                [
                    p.word("name"),
                    p.t("Entries", "Entradas"),
                    p.word("todo"),
                    p.word("in_progress"),
                    p.word("blocked"),
                    p.word("done"),
                ],
                projects,
            )))
    };
    let address = p.visitor.with_pass("/metrics");
    let raw =
        html! { a.button href=(address) { (p.t("As Prometheus text", "Em texto Prometheus")) } };
    Ok(View::new(p.t("Metrics", "Métricas"), body)
        .with_actions(raw)
        .refreshed_after(REFRESH_SECONDS))
}
