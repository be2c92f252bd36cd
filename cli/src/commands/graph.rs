use clap::{Args, Subcommand};
use malote_api::{
    Answer, Code, OpError,
    code::{
        CodeExcerpt, CodeGraphStatus, CodeQuery, GraphImpact, GraphIndex, GraphNeighbors,
        GraphStatus,
    },
};

use crate::{
    outcome::{Result, shown},
    render::{self, DIM, WARN, ago, line, paint, word},
    session::Session,
};

#[derive(Subcommand)]
pub enum GraphCommand {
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
    #[arg(long, short = 'n', default_value = "50")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..1000))]
    limit: u16,
}

/// A graph that could not be built comes as a result, and fails the command.
fn check(graph: &CodeGraphStatus) -> Result<()> {
    let hint = "Fix that, and run `malote graph index`.";
    graph.error.as_ref().map_or(Ok(()), |cause| Err(OpError::new(Code::GraphFailed, cause, hint)))
}

fn show_status(graph: Answer<CodeGraphStatus>) -> Result {
    check(&graph)?;
    let state = word(graph.status);
    let Some(built) = graph.generated_at else {
        return shown(graph.json, format!("{state}. `malote graph index` builds it."));
    };
    let mut text = format!(
        "{state}: {} files, {} nodes, {} edges; built {}",
        graph.files_count,
        graph.nodes_count,
        graph.edges_count,
        ago(built)
    );
    for warning in &graph.warnings {
        let label = paint(WARN, "warning:");
        text += &format!("\n{label} {} {}", line(&warning.code), line(&warning.file));
    }
    text += &render::and_more(graph.warnings_count, &graph.warnings, "\n");
    shown(graph.json, text)
}

fn show_edges(graph: Answer<CodeExcerpt>) -> Result {
    check(&graph.status)?;
    let place = |id: &str| match graph.nodes.iter().find(|node| node.id == id) {
        Some(node) => {
            let at = paint(DIM, format_args!("{}:{}", line(&node.file), node.line));
            format!("{} {at}", line(&node.label))
        }
        None => line(id),
    };
    let rows =
        graph.edges.iter().map(|it| [place(&it.source), word(&it.relation), place(&it.target)]);
    let more = if graph.limited { "\nThere are more; raise --limit to see them." } else { "" };
    let text = render::table_or(["FROM", "RELATION", "TO"], rows, "Nothing was found.") + more;
    shown(graph.json, text)
}

impl Around {
    /// Brings the graph up to date first.
    async fn query(self, session: &Session) -> Result<CodeQuery> {
        check(&session.call(&GraphIndex::default()).await?.value)?;
        Ok(CodeQuery {
            entity: Some(self.entity),
            depth: Some(self.depth.into()),
            max_edges: Some(self.limit.into()),
            max_nodes: Some(usize::from(self.limit) + 1),
            ..Default::default()
        })
    }
}

impl GraphCommand {
    pub async fn run(self, session: &Session) -> Result {
        match self {
            Self::Index => show_status(session.call(&GraphIndex::default()).await?),
            Self::Status => show_status(session.call(&GraphStatus::default()).await?),
            Self::Impact(around) => {
                show_edges(session.call(&GraphImpact(around.query(session).await?)).await?)
            }
            Self::Neighbors(around) => {
                show_edges(session.call(&GraphNeighbors(around.query(session).await?)).await?)
            }
        }
    }
}
