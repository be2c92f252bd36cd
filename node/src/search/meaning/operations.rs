//! Turning search by meaning on and off. Only the person may, since it sends the records' texts to
//! whatever it names.

use malote_store::RecordId;
use std::{fs, io, path::PathBuf, sync::Arc, time::Duration};

use malote_embed::{DEFAULT_TIMEOUT, Error, Source};
use malote_store::{Role, SpaceId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Meaning,
    model::{Model, SETTINGS, VECTORS},
};
use crate::{
    Caller, Home, OpError, Operation,
    core::Machine,
    error::Result,
    operation::{Later, Poll},
};

pub(crate) fn operations() -> Vec<Operation> {
    vec![
        Operation::control("enable_embeddings", Role::Owner, enable_embeddings).for_commands(),
        Operation::control("disable_embeddings", Role::Owner, disable_embeddings).for_commands(),
        Operation::control_for("get_embeddings", Role::Observer, get_embeddings),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Fault {
    code: &'static str,
    message: String,
}

#[derive(Serialize, JsonSchema)]
struct Embeddings {
    enabled: bool,
    /// A folder, or an endpoint's name for it.
    model: Option<String>,
    /// Its host.
    endpoint: Option<String>,
    /// How many records may still need a vector.
    pending: usize,
    /// Up to 20 records whose texts the model refuses, and which are found by their words alone.
    refused: Vec<RecordId>,
    /// How many there are in all.
    #[serde(rename = "refusedCount")]
    refused_count: usize,
    /// Why the last attempt failed.
    error: Option<Fault>,
}

/// Show whether search by meaning is on, with which model, and how many records still need a vector.
#[derive(Deserialize, JsonSchema)]
struct GetEmbeddings {}

fn status(meaning: &Meaning, hidden: &[SpaceId]) -> Embeddings {
    let (model, endpoint) = match meaning.model.as_ref().map(|model| &model.source) {
        None => (None, None),
        Some(Source::Folder(path)) => (Some(path.display().to_string()), None),
        Some(Source::Endpoint { url, model, .. }) => (
            Some(model.clone()),
            url::Url::parse(url).ok().map(|url| url.origin().ascii_serialization()),
        ),
    };
    let error = meaning.fault.clone().map(|(Error { code, message }, _)| Fault { code, message });
    let pending = meaning.pending().max(usize::from(meaning.has_work()));
    let refused = meaning.refused.iter().filter(|(space, _)| !hidden.contains(space));
    let refused_count = refused.clone().count();
    let refused = refused.map(|&(_, id)| id).take(20).collect();
    Embeddings { enabled: model.is_some(), model, endpoint, pending, refused, refused_count, error }
}

fn get_embeddings(
    machine: &mut Machine,
    caller: Arc<Caller>,
    _: GetEmbeddings,
) -> Result<Later<Embeddings>> {
    let hidden = machine.hidden_from(&caller)?;
    settled_status(machine, hidden)
}

/// Once the index has caught up.
fn settled_status(machine: &mut Machine, hidden: Vec<SpaceId>) -> Result<Later<Embeddings>> {
    if machine.meaning.model.is_none() {
        return Ok(Later::Now(status(&machine.meaning, &hidden)));
    }
    machine.with_index(move |machine, _| Ok(Ok(status(&machine.meaning, &hidden))))
}

/// Turn search by meaning on, with a model's folder or an endpoint. `malote embeddings enable` calls this.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EnableEmbeddings {
    folder: Option<PathBuf>,
    /// The whole URL of an OpenAI-compatible endpoint, which also needs a model.
    url: Option<String>,
    model: Option<String>,
    api_key: Option<String>,
    /// By default, that of the endpoint's first answer.
    #[schemars(range(min = 1, max = 16000))]
    dimension: Option<usize>,
    #[schemars(range(min = 1, max = 600000))]
    timeout_ms: Option<u64>,
}

impl EnableEmbeddings {
    fn source(self) -> Result<Source> {
        match (self.folder, self.url, self.model) {
            (Some(folder), None, _) if folder.is_absolute() => Ok(Source::Folder(folder)),
            (None, Some(url), Some(model)) => {
                let timeout = self.timeout_ms.map_or(DEFAULT_TIMEOUT, Duration::from_millis);
                Ok(Source::Endpoint {
                    url,
                    model,
                    api_key: self.api_key,
                    dimension: self.dimension,
                    timeout,
                })
            }
            _ => Err(OpError::invalid(
                "arguments",
                "must have an absolute folder, or a url and a model",
            )),
        }
    }
}

fn unwritable(path: PathBuf) -> impl FnOnce(io::Error) -> OpError {
    |source| malote_store::Error::File { path, source }.into()
}

/// A model that cannot be loaded is refused. An endpoint that does not answer may do so later.
fn enable_embeddings(machine: &mut Machine, input: EnableEmbeddings) -> Result<Later<Embeddings>> {
    let (folder, source) = (machine.host.require_folder()?.to_owned(), input.source()?);
    Ok(Later::chain(move || {
        let refused = |Error { code, message }| {
            OpError::new("invalid_embeddings", format!("{code}: {message}"), "Nothing was changed.")
        };
        let mut model = Model::new(&folder, source);
        let probed = model
            .embedder()
            .map_err(refused)?
            .embed(&["Is anyone there?"])
            .map(|it| it.concat().len());
        if let (Source::Endpoint { dimension: dimension @ None, .. }, Ok(found)) =
            (&mut model.source, &probed)
        {
            *dimension = Some(*found);
            model = Model::new(&folder, model.source);
        }
        let settings = serde_json::to_vec(&model.source).map_err(OpError::internal)?;
        Home::at(folder.clone())
            .replace(SETTINGS, &settings)
            .map_err(unwritable(folder.join(SETTINGS)))?;
        Ok(move |machine: &mut Machine| {
            switch(&mut machine.meaning, Some(model));
            probed.err().into_iter().for_each(|error| machine.meaning.fail(error, machine.now));
            settled_status(machine, Vec::new())
        })
    }))
}

fn switch(meaning: &mut Meaning, model: Option<Model>) {
    let (running, erased) = (meaning.running.clone(), std::mem::take(&mut meaning.erased));
    let erased = if model.is_some() { erased } else { Vec::new() };
    *meaning = Meaning {
        model: model.map(Arc::new),
        running,
        erased,
        fallbacks: meaning.fallbacks,
        ..Meaning::default()
    };
}

/// Turn search by meaning off, and delete its vectors and its settings. `malote embeddings disable` calls this.
#[derive(Deserialize, JsonSchema)]
struct DisableEmbeddings {}

fn disable_embeddings(machine: &mut Machine, _: DisableEmbeddings) -> Result<Later<Embeddings>> {
    let folder = machine.host.require_folder()?.to_owned();
    switch(&mut machine.meaning, None);
    // A job that is still running would write the vectors again.
    Ok(Later::Wait(Box::new(move |machine| {
        if machine.meaning.is_running() {
            return Ok(Poll::Until(machine.now + super::PATIENCE));
        }
        for path in [SETTINGS, VECTORS]
            .map(|name| folder.join(name))
            .into_iter()
            .filter(|path| path.exists())
        {
            fs::remove_file(&path).map_err(unwritable(path))?;
        }
        Ok(Poll::Ready(status(&machine.meaning, &[])))
    })))
}
