//! `malote import` and `malote export`.

mod archives;
mod bundles;
mod imports;
mod samples;

use serde_json::{Value, json};

use crate::support::{Device, list};

fn tasks(device: &Device, project: &Value) -> Vec<Value> {
    list(&device.call("list_tasks", json!({ "project": project, "limit": 1000 }))["items"]).to_vec()
}
