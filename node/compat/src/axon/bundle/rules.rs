//! What a bundle's records must agree on.

use std::collections::{BTreeMap, BTreeSet};

use malote_api::{Code, Result};
use malote_views::export::records::items;
use serde_json::Value;

use super::{refusal, schema::LAST_OF_AXON};

const REFERENCE: Code = Code::InvalidBundleReference;
static NONE: Value = Value::Null;

/// A collection's records, by id.
pub(super) struct Lookup<'a>(BTreeMap<&'a str, &'a Value>);

impl<'a> Lookup<'a> {
    pub fn of(list: &'a Value) -> Self {
        Self(
            items(list)
                .iter()
                .filter_map(|record| Some((record["id"].as_str()?, record)))
                .collect(),
        )
    }

    /// Null for none.
    pub fn get(&self, id: &Value) -> &'a Value {
        id.as_str().and_then(|id| self.0.get(id)).unwrap_or(&&NONE)
    }
}

/// Each link of `field` that closes a cycle: the place of its record, and the id that it names.
pub(super) fn closing_links(list: &Value, field: &str) -> Vec<(usize, Value)> {
    let records = items(list);
    let places: BTreeMap<_, _> =
        records.iter().enumerate().map(|(at, it)| (it["id"].as_str(), at)).collect();
    let links = |at: usize| {
        records[at][field]
            .as_array()
            .map_or(std::slice::from_ref(&records[at][field]), Vec::as_slice)
            .iter()
    };
    // None before a visit, and false once all that it leads to was seen.
    let mut is_open = vec![None; records.len()];
    let mut closing = Vec::new();
    for start in 0..records.len() {
        let mut path = Vec::from_iter(is_open[start].is_none().then(|| (start, links(start))));
        while let Some((at, rest)) = path.last_mut() {
            let at = *at;
            let link = rest.next();
            is_open[at] = Some(link.is_some());
            match link
                .map(|link| (link, places.get(&link.as_str()).map(|&next| (next, is_open[next]))))
            {
                None => drop(path.pop()),
                Some((link, Some((_, Some(true))))) => closing.push((at, link.clone())),
                Some((_, Some((next, None)))) => path.push((next, links(next))),
                Some(_) => {}
            }
        }
    }
    closing
}

struct Checker<'a>(&'a Value);

impl Checker<'_> {
    fn list(&self, path: &str) -> &Value {
        path.split('.').fold(self.0, |value, key| &value[key])
    }

    fn each(
        &self,
        path: &str,
        code: Code,
        problem: &str,
        holds: impl FnMut(&Value) -> bool,
    ) -> Result<()> {
        let broken = items(self.list(path)).iter().map(holds).position(|holds| !holds);
        broken.map_or(Ok(()), |at| Err(refusal(code, &format!("{path}.{at}"), problem)))
    }

    fn unique(&self, path: &str, code: Code, keys: &[&str]) -> Result<()> {
        let mut seen = BTreeSet::new();
        let problem = format!("has the {} of an earlier one", keys.join(" and "));
        self.each(path, code, &problem, |it| {
            seen.insert(Vec::from_iter(keys.iter().map(|&key| it[key].to_string())))
        })
    }

    fn acyclic(&self, path: &str, code: Code, field: &str) -> Result<()> {
        let first = closing_links(self.list(path), field).into_iter().next();
        first.map_or(Ok(()), |(at, _)| {
            Err(refusal(code, &format!("{path}.{at}.{field}"), "closes a cycle"))
        })
    }
}

fn is_for(item: &Value, agent: &Value) -> bool {
    item["to"] == "*" || item["to"] == *agent
}

pub(super) fn check(bundle: &Value, version: u8) -> Result<()> {
    let check = Checker(bundle);
    let [checkpoints, messages, deliveries] =
        ["project.checkpoints", "project.messages", "deliveries"]
            .map(|path| Lookup::of(check.list(path)));
    check.each(
        "project.tasks",
        REFERENCE,
        "must have a completionCheckpointId of its own exactly if it is done",
        |task| match (task["status"] == "done", &task["completionCheckpointId"]) {
            (is_done, Value::Null) => !is_done || version > LAST_OF_AXON,
            (is_done, id) => is_done && checkpoints.get(id)["taskId"] == task["id"],
        },
    )?;
    check.each(
        "backlogItems",
        REFERENCE,
        "must have a promotedTaskId exactly if it is promoted",
        |item| (item["stage"] == "promoted") != item["promotedTaskId"].is_null(),
    )?;
    check.each(
        "deliveries",
        REFERENCE,
        "must have the task and the author of its checkpoint",
        |it| {
            let checkpoint = checkpoints.get(&it["checkpointId"]);
            (&it["taskId"], &it["from"]) == (&checkpoint["taskId"], &checkpoint["agent"])
        },
    )?;
    check.each("deliveryReceipts", REFERENCE, "must be by a recipient", |it| {
        is_for(deliveries.get(&it["deliveryId"]), &it["agent"])
    })?;
    check.unique("deliveryReceipts", Code::DuplicateDeliveryReceipt, &["deliveryId", "agent"])?;
    check.each(
        "messageResolutions",
        REFERENCE,
        "must be a recipient's own answer to a question or a review",
        |it| {
            let message = messages.get(&it["messageId"]);
            let agent = &it["agent"];
            let authors = [
                &messages.get(&it["responseMessageId"])["from"],
                &checkpoints.get(&it["checkpointId"])["agent"],
            ];
            (message["kind"] == "question" || message["kind"] == "review")
                && is_for(message, agent)
                && authors.iter().all(|author| author.is_null() || *author == agent)
                && (it["note"] != "" || authors.iter().any(|author| !author.is_null()))
        },
    )?;
    check.unique(
        "messageResolutions",
        Code::DuplicateMessageResolution,
        &["messageId", "agent"],
    )?;
    if version >= LAST_OF_AXON {
        check.acyclic("project.tasks", Code::CyclicTaskDependency, "dependencyTaskIds")?;
    }
    check.unique("charterRevisions", Code::DuplicateCharterRevision, &["revision"])?;
    check.acyclic("decisions", Code::CyclicDecisionSupersession, "supersedesId")?;
    check.unique("library.revisions", Code::InvalidBundle, &["itemId", "revision"])?;
    let revisions = Lookup::of(check.list("library.revisions"));
    check.each("library.items", REFERENCE, "must have a currentRevisionId of its own", |it| {
        revisions.get(&it["currentRevisionId"])["itemId"] == it["id"]
    })?;
    check.unique("workDrafts", Code::InvalidBundle, &["actorId", "taskId"])?;
    check.each(
        "evidenceRecords",
        REFERENCE,
        "must be observed, or else a check of its checkpoint",
        |it| {
            let checks = items(&checkpoints.get(&it["checkpointId"])["evidence"]).len() as u64;
            match it["provenance"] == "observed" {
                true => it["checkpointId"].is_null(),
                false => it["position"].as_u64() < Some(checks),
            }
        },
    )
}

pub(super) fn check_revisions(bundle: &Value) -> Result<()> {
    let mut count = 0u64;
    Checker(bundle).each(
        "project.checkpoints",
        Code::InvalidInput,
        "must have its place in the list as its revision",
        |it| {
            count += 1;
            it["revision"] == count
        },
    )?;
    match bundle["project"]["project"]["revision"] == count {
        true => Ok(()),
        false => Err(refusal(
            Code::InvalidInput,
            "project.project.revision",
            "must be the number of checkpoints",
        )),
    }
}
