//! Indexes one repository with Graphify and with this crate, and compares time and findings.
//! `docs/code-graph.md` has the method.

use std::{
    collections::{HashMap, HashSet},
    env,
    error::Error,
    fmt, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use malote_code::{Direction, Graph, Kind, Query, Relation, Subgraph};
use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const BUILDS: usize = 3;
const EDITS: usize = 11;

fn main() -> Result<()> {
    let Some(repository) = env::var_os("MALOTE_BENCH_REPOSITORY") else {
        println!("skipped: set MALOTE_BENCH_REPOSITORY");
        return Ok(());
    };
    let scratch = tempfile::tempdir()?;
    let [root, out, snapshot] =
        ["repository", "out", "graph"].map(|name| scratch.path().join(name));
    copy(&PathBuf::from(repository), &root)?;
    // Files under two seconds old are hashed on every build.
    thread::sleep(Duration::from_secs(3));

    let extract = |graphify| {
        median(1, || {
            let mut command = Command::new(&graphify);
            command
                .arg("extract")
                .arg(&root)
                .args(["--code-only", "--no-cluster", "--out"])
                .arg(&out);
            let status = command.stdout(Stdio::null()).status()?;
            if status.success() {
                Ok(())
            } else {
                Err(format!("Graphify ended with {status}").into())
            }
        })
    };
    let theirs = env::var_os("MALOTE_BENCH_GRAPHIFY").map(extract).transpose()?;
    let index = |previous: Option<&Graph>| -> Result<Graph> {
        let graph = Graph::build(&root, previous)?;
        graph.save(&snapshot)?;
        Ok(graph)
    };
    let (ours, mut graph) = median(BUILDS, || index(None))?;
    let summary = graph.summary();
    let everything = graph.everything();
    println!("{} files, {} nodes, {} edges", summary.files, summary.nodes, summary.edges);
    summary.warnings.iter().for_each(|warning| println!("  {warning}"));
    println!("snapshot: {:.1} MB", fs::metadata(&snapshot)?.len() as f64 / 1e6);
    println!("build and save: {ours}");
    if let Some((theirs, ())) = &theirs {
        println!(
            "Graphify: {theirs}\n  Malote is {:.1} times as fast, with {:.1} times less CPU",
            theirs.wall.div_duration_f64(ours.wall),
            theirs.cpu.div_duration_f64(ours.cpu),
        );
    }

    let (target, edited) = most_called(&everything).ok_or("the repository has no calls")?;
    let mut text = fs::read_to_string(root.join(edited))?;
    let (after_edit, ()) = median(EDITS, || {
        text.insert(0, '\n');
        fs::write(root.join(edited), &text)?;
        graph = index(Some(&graph))?;
        Ok(())
    })?;
    println!("build and save after an edit of {edited}: {after_edit}");
    println!("is_current: {}", median(EDITS, || Ok(graph.is_current(&root)))?.0);
    println!("load: {}", median(EDITS, || Ok(Graph::load(&snapshot)?))?.0);
    for text in [target, "where is a request's password checked"] {
        let direction = Direction::Incoming;
        let query = Query { text, direction, depth: 2, max_nodes: 50, max_edges: 100 };
        println!("query {text:?}: {}", median(EDITS, || Ok(graph.query(&query)))?.0);
    }

    if theirs.is_some() {
        let their_graph = fs::read(out.join("graphify-out/graph.json"))?;
        compare(&everything, &serde_json::from_slice(&their_graph)?);
    }
    Ok(())
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}

/// The id and file of the definition with the most callers.
fn most_called(graph: &Subgraph) -> Option<(&str, &str)> {
    let mut callers = HashMap::<&str, usize>::new();
    for edge in graph.edges.iter().filter(|edge| edge.relation == Relation::Calls) {
        *callers.entry(&edge.target).or_default() += 1;
    }
    let node = graph.nodes.iter().max_by_key(|node| callers.get(node.id.as_str()))?;
    Some((&node.id, &node.file))
}

/// Two definitions are the same if they have one file and name, and are the nearest by line.
fn compare(ours: &Subgraph, theirs: &Value) {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for node in &ours.nodes {
        let name = match node.kind {
            Kind::File => "",
            _ => node.label.rsplit(['.', ':']).next().unwrap_or_default(),
        };
        by_name.entry((node.file.as_str(), name)).or_default().push(node);
    }
    let list = |key: &str| theirs[key].as_array().into_iter().flatten();
    let mut same = HashMap::new();
    let mut definitions = 0;
    let mut found = 0;
    for node in list("nodes").filter(|node| node["file_type"] == "code") {
        let text = |key: &str| node[key].as_str().unwrap_or_default();
        let file = text("source_file");
        let label = text("label");
        let Ok(line) = text("source_location").trim_start_matches('L').parse() else { continue };
        if !by_name.contains_key(&(file, "")) {
            continue;
        }
        let is_file = file.ends_with(label);
        let name = if is_file { "" } else { label.trim_matches(['.', '(', ')']) };
        let candidates = by_name.get(&(file, name)).into_iter().flatten();
        let twin = candidates.min_by_key(|node| node.line.abs_diff(line));
        same.extend(twin.map(|twin| (text("id"), twin.id.as_str())));
        definitions += usize::from(!is_file);
        found += usize::from(!is_file && twin.is_some());
    }
    print_share("definitions in these languages", found, definitions);

    let our_calls = ours.edges.iter().filter(|edge| edge.relation == Relation::Calls);
    let our_calls: HashSet<_> = our_calls.map(|edge| (&*edge.source, &*edge.target)).collect();
    let is_shared = |edge: &Value| {
        let end = |key: &str| same.get(edge[key].as_str()?).copied();
        end("source").zip(end("target")).is_some_and(|call| our_calls.contains(&call))
    };
    let calls: Vec<_> = list("edges").filter(|edge| edge["relation"] == "calls").collect();
    print_share("call edges", calls.iter().filter(|edge| is_shared(edge)).count(), calls.len());
    println!("our call edges: {}", our_calls.len());
}

fn print_share(what: &str, found: usize, total: usize) {
    let percent = 100.0 * found as f64 / total as f64;
    println!("Graphify's {what} also found: {found} of {total} ({percent:.1}%)");
}

struct Cost {
    wall: Duration,
    cpu: Duration,
}

impl fmt::Display for Cost {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:.1?} ({:.1?} of CPU)", self.wall, self.cpu)
    }
}

/// The median time, the mean CPU time, and the last result.
fn median<T>(runs: usize, mut run: impl FnMut() -> Result<T>) -> Result<(Cost, T)> {
    let mut times = Vec::new();
    let mut last = None;
    let cpu_before = cpu_time()?;
    for _ in 0..runs {
        let started = Instant::now();
        let result = run()?;
        times.push(started.elapsed());
        last = Some(result);
    }
    times.sort();
    let cost = Cost { wall: times[runs / 2], cpu: (cpu_time()? - cpu_before) / runs as u32 };
    Ok((cost, last.ok_or("no runs")?))
}

/// User and system time of this process and its ended children, which Linux counts in 10 ms.
fn cpu_time() -> Result<Duration> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    let ticks: u64 = fields.skip(11).take(4).filter_map(|field| field.parse::<u64>().ok()).sum();
    Ok(Duration::from_millis(ticks * 10))
}
