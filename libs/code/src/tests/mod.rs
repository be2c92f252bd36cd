mod bad_input;
mod builds;
mod languages;
mod queries;

use std::{fs, path::Path};

use tempfile::TempDir;

use crate::{Graph, Relation};

struct Project(TempDir);

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn graph(&self) -> Graph {
        Graph::build(self.root(), None).unwrap()
    }
}

/// Each as `source -> target`, sorted.
fn edges(graph: &Graph, relation: Relation) -> Vec<String> {
    let edges = graph.everything().edges.into_iter().filter(|edge| edge.relation == relation);
    let mut edges: Vec<_> =
        edges.map(|edge| format!("{} -> {}", edge.source, edge.target)).collect();
    edges.sort();
    edges
}

fn ids(graph: &Graph) -> Vec<String> {
    graph.everything().nodes.into_iter().map(|node| node.id).collect()
}

fn warnings(graph: &Graph) -> Vec<String> {
    graph.summary().warnings.iter().map(ToString::to_string).collect()
}
