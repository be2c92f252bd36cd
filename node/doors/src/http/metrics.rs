//! The gauges, in Prometheus' text format.

use std::sync::PoisonError;

use axum::{Extension, http::header, response::IntoResponse};
use malote_api::{Op, Result, gauges::GetGauges};
use serde_json::{Value, json};

use super::visitor::HttpVisitor;

fn label((name, value): (&String, &Value)) -> String {
    let text = value
        .as_str()
        .unwrap_or_default()
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('\n', r"\n");
    format!("{name}=\"{text}\"")
}

pub(super) async fn serve(Extension(visitor): Extension<HttpVisitor>) -> Result<impl IntoResponse> {
    let mut gauges = visitor
        .call(GetGauges::NAME, json!({}))
        .await
        .result?
        .as_array()
        .cloned()
        .unwrap_or_default();
    if visitor.credential.as_ref().is_some_and(|credential| credential.projects.is_none()) {
        let responses = visitor.shared.responses.lock().unwrap_or_else(PoisonError::into_inner);
        gauges.extend(responses.iter().map(|(status, count)| {
            json!({
                "name": "malote_http_responses_total",
                "labels": { "status": status.to_string() },
                "value": count,
            })
        }));
    }
    let mut page = String::new();
    for family in gauges.chunk_by(|a, b| a["name"] == b["name"]) {
        let name = family[0]["name"].as_str().unwrap_or_default();
        page.push_str(&format!(
            "# TYPE {name} {}\n",
            if name.ends_with("_total") { "counter" } else { "gauge" }
        ));
        for gauge in family {
            let labels: Vec<_> =
                gauge["labels"].as_object().into_iter().flatten().map(label).collect();
            page.push_str(&format!(
                "{name}{{{}}} {}\n",
                labels.join(","),
                gauge["value"].as_f64().unwrap_or_default()
            ));
        }
    }
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page))
}
