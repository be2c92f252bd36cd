//! A simple model of what was promised, and the checks of the devices against it.

use std::collections::{BTreeMap, BTreeSet};

use malote_api::{Code, OpError};
use malote_store::{EntryId, SpaceId, View};
use serde_json::{Value, json};

use super::{disk::Health, network::Node, world::World};
use crate::support::{list, text};

struct Write {
    node: Node,
    /// All that the node held when it answered.
    heads: Vec<(SpaceId, Vec<EntryId>)>,
    /// The body, if it sent a message.
    message: Option<(Value, Value, String)>,
    /// Its words, if it reported a step of a trail.
    traced: Option<String>,
    /// The records that it erased.
    erased: Vec<Value>,
    /// Whether the node has since gone back to a copy from before it.
    undone: bool,
}

#[derive(Default)]
pub struct Model {
    writes: Vec<Write>,
    /// For each node, the projects that it was ever offered; none for all.
    granted: BTreeMap<Node, BTreeSet<Option<String>>>,
    /// The nodes that were ever offered any of the others' work.
    given_work: BTreeSet<Node>,
}

fn spaces(world: &World, node: Node) -> Vec<(SpaceId, Vec<EntryId>)> {
    world
        .store(node)
        .view(SpaceId::DEVICE)
        .spaces()
        .unwrap_or_default()
        .into_iter()
        .map(|space| (space.id, space.heads))
        .collect()
}

fn holds(view: View<'_>, entries: &[EntryId]) -> bool {
    view.past_of_all(entries).unwrap().is_ok()
}

/// Whether `from` has an entry of its own that `to` lacks, and that either of them knows it may
/// no longer send. Two owners who lower each other while apart are both so.
fn is_stranded(world: &World, from: Node, to: Node, space: SpaceId) -> bool {
    let mine = world.store(from).view(space);
    let theirs = world.store(to).view(space);
    let mut entries = mine.history(None).unwrap().map(|row| row.unwrap().value);
    entries.any(|(id, entry)| {
        entry.device == world.store(from).device()
            && !holds(theirs, &[id])
            && [mine, theirs].iter().any(|view| !view.could_write_now(&entry).unwrap())
    })
}

impl Model {
    pub fn writes(&self) -> usize {
        self.writes.len()
    }

    /// `terms` are those of a ticket.
    pub fn grant(&mut self, node: Node, terms: &Value) {
        let only = terms["only"][0].as_str().map(str::to_owned);
        let is_owner_of_all =
            only.is_none() && terms["role"].as_str().is_none_or(|it| it == "owner");
        if terms["withWork"].as_bool().unwrap_or(is_owner_of_all) {
            self.give_work(node);
        }
        self.granted.entry(node).or_default().insert(only);
    }

    pub fn give_work(&mut self, node: Node) {
        self.given_work.insert(node);
    }

    pub fn circle_of(&self, world: &World, node: Node) -> Vec<EntryId> {
        world
            .store(node)
            .view(SpaceId::CIRCLE)
            .held()
            .map(|circle| circle.heads)
            .unwrap_or_default()
    }

    pub fn acknowledged(
        &mut self,
        world: &World,
        node: Node,
        operation: &str,
        arguments: &Value,
        result: &Value,
    ) {
        let message = (operation == "send_message").then(|| {
            (result["projectId"].clone(), result["id"].clone(), text(&arguments["body"]).to_owned())
        });
        let erased = result["records"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|record| record["id"].clone())
            .collect();
        self.writes.push(Write {
            node,
            heads: spaces(world, node),
            message,
            traced: match operation {
                "record_activity" => Some(text(&arguments["text"]).to_owned()),
                "record_session" => Some(text(&arguments["steps"][0]["text"]).to_owned()),
                _ => None,
            },
            erased,
            undone: false,
        });
    }

    /// A failed write leaves nothing behind, and only a sick disk is a reason for the node to fail.
    pub fn refused(
        &self,
        world: &World,
        node: Node,
        operation: &str,
        request: u128,
        error: &OpError,
    ) {
        assert!(
            !matches!(error.code, Code::InternalError | Code::DamagedData),
            "{operation}: {error}"
        );
        let lost_a_race = ["claim_task", "claim_resource"].contains(&operation);
        if world.machines[node].disk.health() == Health::Sound && !lost_a_race {
            assert!(
                !matches!(world.store(node).view(SpaceId::DEVICE).receipt(request), Ok(Some(_))),
                "{operation} failed with {error}, and wrote"
            );
        }
    }

    pub fn restored(&mut self, node: Node, writes_then: usize) {
        self.writes[writes_then..]
            .iter_mut()
            .filter(|write| write.node == node)
            .for_each(|write| write.undone = true);
    }

    /// Lets go of the node's writes that it no longer holds. Returns whether there were any.
    pub fn forget_lost(&mut self, world: &World, node: Node) -> bool {
        let mut any = false;
        for write in self.writes.iter_mut().filter(|write| write.node == node && !write.undone) {
            let is_held = |(space, heads): &(SpaceId, Vec<EntryId>)| {
                holds(world.store(node).view(*space), heads)
            };
            write.undone = !write.heads.iter().all(is_held);
            any |= write.undone;
        }
        any
    }

    /// Acknowledged means durable.
    pub fn check_durable(&self, world: &World, node: Node) {
        for write in self.writes.iter().filter(|write| write.node == node && !write.undone) {
            for (space, heads) in &write.heads {
                assert!(
                    holds(world.store(node).view(*space), heads),
                    "node {node} lost an acknowledged write in {space}"
                );
            }
        }
    }

    /// After all faults have ended. Returns a digest of every device's state.
    pub fn check_all(&self, world: &mut World) -> String {
        let nodes = 0..world.machines.len();
        let mut states = BTreeMap::new();
        for node in nodes.clone() {
            self.check_durable(world, node);
            world.ok(node, "operator", "verify_store", json!({}));
            for (space, heads) in spaces(world, node) {
                self.check_granted(world, node, space);
                world.project = json!(space);
                let tasks =
                    world.call(node, "operator", "list_tasks", json!({})).unwrap_or_default();
                let holders: Vec<_> = tasks["items"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|task| json!([task["id"], task["assignee"], task["status"]]))
                    .collect();
                let state = (world.store(node).view(space).digest().unwrap(), holders);
                assert_eq!(
                    *states.entry((space, heads)).or_insert(state.clone()),
                    state,
                    "node {node} has the entries of another in {space}, and not its state"
                );
                // Under a name that holds no lease, since a renewal would be one more entry.
                if let Err(error) = world.call(node, "reader", "get_resume_brief", json!({})) {
                    assert_eq!(error.code, Code::NotFound, "{error}");
                }
            }
            nodes
                .clone()
                .filter(|&other| other != node)
                .for_each(|other| check_delivered(world, node, other));
            self.check_texts(world, node);
            self.check_work(world, node);
        }
        blake3::hash(format!("{states:?}").as_bytes()).to_string()
    }

    /// A device has nothing from others in a project that it was never given.
    fn check_granted(&self, world: &World, node: Node, space: SpaceId) {
        let store = world.store(node);
        let from_others = store
            .view(space)
            .held()
            .unwrap()
            .authors
            .iter()
            .any(|&author| author != store.device());
        let granted = |projects: &BTreeSet<_>| {
            space == SpaceId::CIRCLE
                || projects.contains(&None)
                || projects.contains(&Some(space.to_string()))
        };
        assert!(
            !from_others || self.granted.get(&node).is_some_and(granted),
            "node {node} was sent {space}"
        );
    }

    /// A device that was never given work has no word of another's trail.
    fn check_work(&self, world: &World, node: Node) {
        let of_others = self.writes.iter().filter(|write| write.node != node);
        for words in of_others.filter_map(|write| write.traced.as_ref()) {
            let is_here = || world.machines[node].disk.holds(words);
            assert!(self.given_work.contains(&node) || !is_here(), "node {node} was sent {words}");
        }
    }

    /// A message keeps its words on its own device unless someone erased it; if the erasure has
    /// come and is not late, they are gone from the disk.
    fn check_texts(&self, world: &mut World, node: Node) {
        for (write, (project, id, body)) in
            self.writes.iter().filter_map(|write| Some((write, write.message.as_ref()?)))
        {
            let space = text(project).parse().unwrap();
            let erasures = self.writes.iter().filter(|write| write.erased.contains(id));
            let view = world.store(node).view(space);
            let counts = |&head: &EntryId| {
                holds(view, &[head])
                    && view.entry(head).unwrap().kind == "erase"
                    && !view.is_late(view.order_of(head).unwrap()).unwrap()
            };
            let reached = erasures.clone().any(|erasure| {
                erasure
                    .heads
                    .iter()
                    .any(|(of, heads)| *of == space && heads.len() == 1 && counts(&heads[0]))
            });
            assert!(
                !reached || !world.machines[node].disk.holds(body),
                "node {node} still has {body}, which was erased"
            );
            // An erasure that failed, or whose device forgot it, may still have spread.
            let any_erasure =
                view.history(None).unwrap().any(|row| row.unwrap().value.1.kind == "erase");
            if write.node == node
                && !write.undone
                && !any_erasure
                && let Ok(whole) =
                    world.call(node, "operator", "get_project", json!({ "projectId": project }))
            {
                assert!(
                    list(&whole["messages"])
                        .iter()
                        .any(|message| message["id"] == *id && message["body"] == *body),
                    "node {node} lost {body}"
                );
            }
        }
    }
}

/// Of two devices that take each other for members, each has all that the other can give it.
fn check_delivered(world: &World, from: Node, to: Node) {
    let sender = world.store(from);
    let receiver = world.store(to);
    let shares = |space| {
        [sender, receiver].iter().all(|store| {
            [sender, receiver]
                .iter()
                .all(|of| store.view(space).role_of(of.device()).unwrap().is_some())
        })
    };
    if !shares(SpaceId::CIRCLE)
        || is_stranded(world, from, to, SpaceId::CIRCLE)
        || is_stranded(world, to, from, SpaceId::CIRCLE)
    {
        return;
    }
    for (space, heads) in spaces(world, from).into_iter().filter(|&(space, _)| shares(space)) {
        let theirs = receiver.view(space);
        let mine = sender.view(space);
        if is_stranded(world, from, to, space) {
            continue;
        }
        assert!(holds(theirs, &heads), "node {to} lacks entries of node {from} in {space}");
        let asker = receiver.device();
        for missing in theirs.wanted_texts(asker).unwrap() {
            assert!(
                mine.text(missing).unwrap().is_none()
                    || !mine.may_have_text(asker, missing).unwrap(),
                "node {to} lacks a text of node {from}"
            );
        }
        let lacking =
            theirs.wanted_blobs(asker, |blob| world.network.blobs[&to].has(blob)).unwrap();
        for (blob, ..) in lacking.into_iter().filter(|&(.., used_in)| used_in == space) {
            assert!(
                !world.network.blobs[&from].has(blob)
                    || mine.users_of(blob).unwrap().is_empty()
                    || !mine.may_have_blob(asker, blob).unwrap(),
                "node {to} lacks a blob of node {from}"
            );
        }
    }
}
