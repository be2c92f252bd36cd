//! Turning search by meaning on and off. Only the person may, since it sends the records' texts to
//! whatever it names.

use std::{fs, io, path::PathBuf, sync::Arc};

use malote_api::{
    Caller, Code, Home, OpError, Result,
    embeddings::{DisableEmbeddings, EmbeddingFault, Embeddings, EnableEmbeddings, GetEmbeddings},
};
use malote_embed::{Error, Source};
use malote_store::SpaceId;

use super::{
    Meaning,
    model::{Model, SETTINGS, VECTORS},
};
use crate::{Later, Machine, Poll};

fn status(meaning: &Meaning, hidden: &[SpaceId]) -> Embeddings {
    let (model, endpoint) = match meaning.model.as_ref().map(|model| &model.source) {
        None => (None, None),
        Some(Source::Folder(path)) => (Some(path.display().to_string()), None),
        Some(Source::Endpoint { url, model, .. }) => (
            Some(model.clone()),
            url::Url::parse(url).ok().map(|url| url.origin().ascii_serialization()),
        ),
    };
    let error = meaning
        .fault
        .clone()
        .map(|(Error { code, message }, _)| EmbeddingFault { code: code.to_owned(), message });
    let pending = meaning.pending().max(usize::from(meaning.has_work()));
    let refused = meaning.refused.iter().filter(|(space, _)| !hidden.contains(space));
    let refused_count = refused.clone().count();
    let refused = refused.map(|&(_, id)| id).take(20).collect();
    Embeddings { enabled: model.is_some(), model, endpoint, pending, refused, refused_count, error }
}

pub fn get_embeddings(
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

fn unwritable(path: PathBuf) -> impl FnOnce(io::Error) -> OpError {
    |source| malote_store::Error::File { path, source }.into()
}

/// A model that cannot be loaded is refused. An endpoint that does not answer may do so later.
pub fn enable_embeddings(
    machine: &mut Machine,
    input: EnableEmbeddings,
) -> Result<Later<Embeddings>> {
    let folder = machine.host.require_folder()?.to_owned();
    let source = input.source()?;
    Ok(Later::chain(move || {
        let refused = |Error { code, message }| {
            OpError::new(
                Code::InvalidEmbeddings,
                format!("{code}: {message}"),
                "Nothing was changed.",
            )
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
    let running = meaning.running.clone();
    let erased = std::mem::take(&mut meaning.erased);
    let erased = if model.is_some() { erased } else { Vec::new() };
    *meaning = Meaning {
        model: model.map(Arc::new),
        running,
        erased,
        fallbacks: meaning.fallbacks,
        ..Meaning::default()
    };
}

pub fn disable_embeddings(
    machine: &mut Machine,
    _: DisableEmbeddings,
) -> Result<Later<Embeddings>> {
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
