//! The figures by which a node is watched.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Op;

/// Get the figures that `/metrics` shows. A credential for some projects gets only theirs.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetGauges {}

impl Op for GetGauges {
    const NAME: &str = "get_gauges";
    type Output = Vec<Gauge>;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Gauge {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    pub value: f64,
}
