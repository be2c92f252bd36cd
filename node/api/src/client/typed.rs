//! Calls in which the input's type names the operation and its result.
//!
//! Little here is generic, so an operation adds little to the build.

use std::ops::Deref;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::Client;
use crate::{Code, Op, OpError, Reply, Result};

/// An operation's result, with the JSON in which the node gave it.
pub struct Answer<T> {
    pub value: T,
    pub json: Value,
}

impl<T: DeserializeOwned> Answer<T> {
    pub fn read(json: Value) -> Result<Self> {
        Ok(Self { value: T::deserialize(&json).map_err(unreadable)?, json })
    }
}

impl<T> Deref for Answer<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

fn unreadable(error: serde_json::Error) -> OpError {
    let message = format!("the node's answer cannot be read: {error}");
    OpError::new(Code::InternalError, message, "Upgrade this `malote`.")
}

/// A [`Reply`] whose result has been read.
pub struct TypedReply<T> {
    pub result: Result<T>,
    pub notes: Vec<String>,
}

impl Client {
    /// Calls the operation whose input this is, in the name of `agent`.
    pub async fn call_typed<O>(&self, agent: &str, input: &O) -> TypedReply<O::Output>
    where
        O: Op<Output: DeserializeOwned> + Serialize,
    {
        let Reply { result, notes } = self.call(agent, O::NAME, input).await;
        TypedReply { result: result.and_then(Answer::read).map(|answer| answer.value), notes }
    }
}
