use clap::{Args, Subcommand};
use malote_api::{Code, OpError};
use serde_json::{Value, json};

use crate::{
    outcome::{Result, shown},
    render::{self, DIM, WARN, ago, items, line, paint},
    session::Session,
};

#[derive(Subcommand)]
pub enum Graph {
    /// Build the graph of this work tree, or bring it up to date
    Index,
    /// Show whether it is up to date
    Status,
    /// Show what depends on a function, a type or a file
    Impact(Around),
    /// Show what it uses, and what uses it
    Neighbors(Around),
}

#[derive(Args)]
pub struct Around {
    /// A name such as Type::method, or a file's path
    entity: String,
    #[arg(long, default_value = "1", value_parser = clap::value_parser!(u8).range(1..=4))]
    depth: u8,
    /// Show at most this many edges
    #[arg(long, short = 'n', default_value = "50", value_parser = clap::value_parser!(u16).range(1..1000))]
    limit: u16,
}

async fn call(session: &Session, operation: &str, arguments: Value) -> Result<Value> {
    let result = session.call(operation, arguments).await?;
    match result["error"].as_str() {
        Some(cause) => {
            Err(OpError::new(Code::GraphFailed, cause, "Fix that, and run `malote graph index`."))
        }
        None => Ok(result),
    }
}

fn status(graph: &Value) -> String {
    if graph["generated_at"].is_null() {
        return format!("{}. `malote graph index` builds it.", line(&graph["status"]));
    }
    let [files, nodes, edges] =
        ["files_count", "nodes_count", "edges_count"].map(|count| &graph[count]);
    let warnings = items(&graph["warnings"]).iter().map(|it| {
        format!("\n{} {} {}", paint(WARN, "warning:"), line(&it["code"]), line(&it["file"]))
    });
    format!(
        "{}: {files} files, {nodes} nodes, {edges} edges; built {}",
        line(&graph["status"]),
        ago(&graph["generated_at"])
    ) + &warnings.collect::<String>()
        + &render::and_more(&graph["warnings_count"], &graph["warnings"], "\n")
}

fn edges(graph: &Value) -> String {
    let place = |id: &Value| {
        let node =
            items(&graph["nodes"]).iter().find(|node| node["id"] == *id).unwrap_or(&Value::Null);
        format!(
            "{} {}",
            line(&node["label"]),
            paint(DIM, format_args!("{}:{}", line(&node["file"]), node["line"]))
        )
    };
    let rows = items(&graph["edges"])
        .iter()
        .map(|it| [place(&it["source"]), line(&it["relation"]), place(&it["target"])]);
    let more =
        if graph["limited"] == true { "\nThere are more; raise --limit to see them." } else { "" };
    render::table_or(["FROM", "RELATION", "TO"], rows, "Nothing was found.") + more
}

impl Graph {
    pub async fn run(self, session: &Session) -> Result {
        let (operation, Around { entity, depth, limit }) = match self {
            Self::Index | Self::Status => {
                let operation =
                    if matches!(self, Self::Index) { "graph_index" } else { "graph_status" };
                let graph = call(session, operation, json!({})).await?;
                let text = status(&graph);
                return shown(graph, text);
            }
            Self::Impact(around) => ("graph_impact", around),
            Self::Neighbors(around) => ("graph_neighbors", around),
        };
        call(session, "graph_index", json!({})).await?;
        let arguments =
            json!({ "entity": entity, "depth": depth, "max_edges": limit, "max_nodes": limit + 1 });
        let graph = call(session, operation, arguments).await?;
        let text = edges(&graph);
        shown(graph, text)
    }
}
