//! Orders tasks after what they wait for, and drops the links that cannot hold.

use std::{
    collections::{HashMap, HashSet},
    mem,
};

use serde_json::json;

use crate::{Reading, Skipped, Task, fields::keep, limits::quotable};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Ahead,
    OnPath,
    Finished,
}

/// Each node after those that it points at, and the edges that would close a cycle. It keeps its
/// own stack, since a chain can be as long as the file.
fn depth_first(edges: &[Vec<usize>]) -> (Vec<usize>, HashSet<(usize, usize)>) {
    let mut visits = vec![Visit::Ahead; edges.len()];
    let mut order = Vec::new();
    let mut closing = HashSet::new();
    let mut path = Vec::new();
    for root in 0..edges.len() {
        if visits[root] == Visit::Ahead {
            path.push((root, edges[root].iter()));
        }
        while let Some((node, rest)) = path.last_mut() {
            visits[*node] = Visit::OnPath;
            match rest.next().map(|&next| (next, visits[next])) {
                Some((next, Visit::Ahead)) => path.push((next, edges[next].iter())),
                Some((next, Visit::OnPath)) => drop(closing.insert((*node, next))),
                Some((_, Visit::Finished)) => {}
                None => {
                    visits[*node] = Visit::Finished;
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    (order, closing)
}

fn drop_link(task: &mut Task, link: &str, key: &str, why: &str, skipped: &mut Vec<Skipped>) {
    let dropped = json!({ "link": link, "id": key, "reason": why });
    let metadata = &mut task.source.metadata;
    metadata.entry("dropped_links").or_insert(json!([]));
    keep(metadata, "dropped_links", dropped);
    skipped.push(task.source.report(&format!("its {link} {} {why}", quotable(key))));
}

pub(crate) fn settle(reading: &mut Reading) {
    let Reading { tasks, ideas, withdrawn, skipped, .. } = reading;
    let places: HashMap<String, usize> =
        tasks.iter().enumerate().map(|(at, task)| (task.source.key.clone(), at)).collect();
    let mut gone = HashSet::new();
    withdrawn
        .retain(|it| !places.contains_key(&it.source.key) && gone.insert(it.source.key.clone()));

    let among = |keys: &[String]| keys.iter().filter_map(|key| places.get(key).copied()).collect();
    let waits: Vec<_> = tasks.iter().map(|task| among(&task.dependencies)).collect();
    let parents: Vec<_> = tasks.iter().map(|task| among(task.parent.as_slice())).collect();
    let (order, closing) = depth_first(&waits);
    let (_, closing_parents) = depth_first(&parents);

    for (at, task) in tasks.iter_mut().chain(ideas).enumerate() {
        let mut holds = |task: &mut Task, link, key: &String, closing: &HashSet<_>| {
            let why = match places.get(key) {
                Some(&other) if other == at => "is the task itself",
                Some(&other) if closing.contains(&(at, other)) => "would close a cycle",
                Some(_) => return true,
                None if gone.contains(key) => "was deleted or archived",
                None => "is not among the tasks",
            };
            drop_link(task, link, key, why, skipped);
            false
        };
        let mut dependencies = mem::take(&mut task.dependencies);
        dependencies.retain(|key| holds(task, "dependency", key, &closing));
        task.dependencies = dependencies;
        task.parent = task.parent.take().filter(|key| holds(task, "parent", key, &closing_parents));
    }
    *tasks = order.into_iter().map(|at| mem::take(&mut tasks[at])).collect();
}
