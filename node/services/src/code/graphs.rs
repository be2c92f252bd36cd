//! Building, keeping and dropping code graphs. It all runs in jobs.
//!
//! Each work tree has one snapshot, and beside it a stamp that says what it was built from.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use malote_api::code::{CodeExcerpt, CodeGraphState, CodeGraphStatus, CodeWarning};
use malote_base::BestEffort;
use malote_code::{Graph, Query};
use malote_store::Timestamp;
use malote_worktree::Git;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{CodeQuestion, Site};

const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);
const MOST_WARNINGS: usize = 20;

#[derive(Default, Serialize, Deserialize)]
struct GraphStamp {
    root: PathBuf,
    commit: Option<String>,
    generated_at: Timestamp,
    /// Why the last build failed.
    failure: Option<String>,
}

#[derive(Default)]
struct LoadedGraphs {
    graphs: BTreeMap<PathBuf, Arc<Graph>>,
    building: BTreeSet<PathBuf>,
}

#[derive(Clone)]
pub struct Graphs {
    folder: Option<PathBuf>,
    held: Arc<Mutex<LoadedGraphs>>,
}

/// Marks a work tree as being indexed, for as long as it lives.
struct Building<'a>(&'a Graphs, &'a Path);

impl Drop for Building<'_> {
    fn drop(&mut self) {
        self.0.held().building.remove(self.1);
    }
}

fn failure(error_code: &'static str, cause: impl ToString) -> CodeGraphStatus {
    let error_code = Some(error_code);
    let error = Some(cause.to_string());
    CodeGraphStatus {
        status: CodeGraphState::Error,
        error_code: error_code.map(str::to_owned),
        error,
        ..CodeGraphStatus::default()
    }
}

fn stamp(snapshot: &Path) -> Option<GraphStamp> {
    malote_store::decode(&fs::read(snapshot.with_extension("stamp")).ok()?).ok()
}

fn described(status: CodeGraphState, stamp: GraphStamp, graph: &Graph) -> CodeGraphStatus {
    let summary = graph.summary();
    let warning =
        |it: malote_code::Warning| CodeWarning { code: it.code.as_str().to_owned(), file: it.file };
    CodeGraphStatus {
        status,
        git_commit: stamp.commit,
        files_count: summary.files,
        nodes_count: summary.nodes,
        edges_count: summary.edges,
        generated_at: Some(stamp.generated_at),
        warnings_count: summary.warnings.len(),
        warnings: summary.warnings.into_iter().take(MOST_WARNINGS).map(warning).collect(),
        ..CodeGraphStatus::default()
    }
}

fn reshaped<T: DeserializeOwned>(items: &impl Serialize) -> Vec<T> {
    serde_json::from_value(serde_json::json!(items)).unwrap_or_default()
}

impl Graphs {
    pub fn new(data_folder: Option<&Path>) -> Self {
        Self { folder: data_folder.map(|folder| folder.join("code")), held: Arc::default() }
    }

    fn held(&self) -> MutexGuard<'_, LoadedGraphs> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Frees their memory.
    pub fn rest(&self) {
        self.held().graphs.clear();
    }

    /// The site's work tree, and its snapshot's file.
    fn place<'a>(&self, site: &'a Site) -> Result<(&'a Path, PathBuf), Box<CodeGraphStatus>> {
        let unreadable = |cause: &str| Box::new(failure("REPOSITORY_UNAVAILABLE", cause));
        let root = site
            .folder
            .as_ref()
            .map_err(|error| unreadable(&format!("{error}. {}", error.hint)))?;
        let folder = self.folder.as_ref().filter(|_| root.is_dir());
        let name = format!(
            "{:.32}.graph",
            blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex().as_str()
        );
        Ok((
            root,
            folder.ok_or_else(|| unreadable("the repository's folder does not exist"))?.join(name),
        ))
    }

    fn load(&self, root: &Path, snapshot: &Path) -> Result<Arc<Graph>, malote_code::Error> {
        if let Some(graph) = self.held().graphs.get(root) {
            return Ok(graph.clone());
        }
        let graph = Arc::new(Graph::load(snapshot)?);
        Ok(self.held().graphs.entry(root.to_owned()).or_insert(graph).clone())
    }

    /// A graph that is stale or being rebuilt can still be asked.
    pub fn look(&self, site: &Site) -> (CodeGraphStatus, Option<Arc<Graph>>) {
        let (root, snapshot) = match self.place(site) {
            Ok(place) => place,
            Err(status) => return (*status, None),
        };
        let is_building = self.held().building.contains(root);
        let loaded = stamp(&snapshot).map(|stamp| (stamp, self.load(root, &snapshot)));
        match loaded {
            Some((stamp, Ok(graph))) if is_building || stamp.failure.is_none() => {
                let is_current =
                    || stamp.commit == Git::reading(root).commit("HEAD") && graph.is_current(root);
                let state = match is_building {
                    true => CodeGraphState::Indexing,
                    false if is_current() => CodeGraphState::Ready,
                    false => CodeGraphState::Stale,
                };
                (described(state, stamp, &graph), Some(graph))
            }
            _ if is_building => (
                CodeGraphStatus { status: CodeGraphState::Indexing, ..CodeGraphStatus::default() },
                None,
            ),
            Some((GraphStamp { failure: Some(cause), .. }, _)) => {
                (failure("GRAPH_INDEX_FAILED", cause), None)
            }
            Some((_, Err(cause))) if snapshot.exists() => {
                (failure("GRAPH_UNAVAILABLE", cause), None)
            }
            _ => (CodeGraphStatus::default(), None),
        }
    }

    pub fn ask(&self, site: &Site, question: &CodeQuestion) -> CodeExcerpt {
        let (status, graph) = self.look(site);
        let &CodeQuestion { direction, depth, nodes, edges, .. } = question;
        let query =
            Query { text: &question.text, direction, depth, max_nodes: nodes, max_edges: edges };
        let found = graph.map(|graph| graph.query(&query)).unwrap_or_default();
        CodeExcerpt {
            status: CodeGraphStatus { warnings: Vec::new(), ..status },
            nodes: reshaped(&found.nodes),
            edges: reshaped(&found.edges),
            depth,
            limited: found.limited,
        }
    }

    pub fn index(&self, site: &Site, now: Timestamp) -> CodeGraphStatus {
        let (root, snapshot) = match self.place(site) {
            Ok(place) => place,
            Err(status) => return *status,
        };
        if !self.held().building.insert(root.to_owned()) {
            return self.look(site).0;
        }
        let _building = Building(self, root);
        let commit = Git::reading(root).commit("HEAD");
        let build = || -> Result<Graph, Box<dyn std::error::Error>> {
            self.drop_old(now)?;
            let graph = Graph::build(root, self.load(root, &snapshot).ok().as_deref())?;
            graph.save(&snapshot)?;
            Ok(graph)
        };
        let built = build().map(Arc::new).map_err(|cause| cause.to_string());
        let stamp = GraphStamp {
            root: root.into(),
            commit,
            generated_at: now,
            failure: built.clone().err(),
        };
        let stamped = fs::write(snapshot.with_extension("stamp"), malote_store::encode(&stamp));
        match built.and_then(|graph| stamped.map(|()| graph).map_err(|cause| cause.to_string())) {
            Ok(graph) => {
                self.held().graphs.insert(root.to_owned(), graph.clone());
                described(CodeGraphState::Ready, stamp, &graph)
            }
            Err(cause) => failure("GRAPH_INDEX_FAILED", cause),
        }
    }

    /// Those of work trees that are gone, and those that were not built again for a month.
    fn drop_old(&self, now: Timestamp) -> std::io::Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        fs::create_dir_all(folder)?;
        for path in fs::read_dir(folder)?.flatten().map(|file| file.path()) {
            if stamp(&path).is_some_and(|it| !it.root.is_dir() || it.generated_at + KEPT_FOR < now)
            {
                for ending in ["graph", "stamp"] {
                    fs::remove_file(path.with_extension(ending)).best_effort();
                }
            }
        }
        Ok(())
    }
}
