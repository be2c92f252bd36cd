use std::{
    fs,
    path::{Path, PathBuf},
};

use data_encoding::HEXLOWER;
use ring::digest::{SHA256, digest};
use serde_json::json;
use tempfile::TempDir;

use super::{
    code,
    server::{Reply, Server, head},
    tiny_model::TinyModel,
};
use crate::{
    Embedder, Error, Result, Source,
    download::download_from,
    local::folder::{CONFIG, MODULES, POOLING, SENTENCE, TOKENIZER, WEIGHTS},
};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// Serves `model` as `acme/tiny`, sending the weights with `send_weights`.
fn hub(model: &TinyModel, send_weights: fn(Vec<u8>) -> Reply) -> Server {
    let folder = model.path("");
    Server::start(move |request| {
        let asked =
            request.path.strip_prefix("/acme/tiny/resolve/").and_then(|it| it.split_once('/'));
        if let Some((revision, file)) = asked {
            assert!(revision == COMMIT || (request.method == "HEAD" && file == CONFIG));
            let Ok(bytes) = fs::read(folder.join(file)) else { return Reply::status(404, "") };
            let hash = HEXLOWER.encode(digest(&SHA256, &bytes).as_ref());
            // The real hub also sends its clients on to where the files are.
            let headers = format!("x-repo-commit: {COMMIT}\r\nx-linked-etag: \"{hash}\"\r\n");
            return Reply::redirect(&format!("/files/{file}"), &headers);
        }
        let file = request.path.strip_prefix("/files/");
        match file.and_then(|file| fs::read(folder.join(file)).ok()) {
            Some(bytes) if file == Some(WEIGHTS) => send_weights(bytes),
            Some(bytes) => whole(bytes),
            None => Reply::status(404, ""),
        }
    })
}

fn whole(bytes: Vec<u8>) -> Reply {
    Reply::status(200, bytes)
}

fn fetch(hub: &Server, into: &Path) -> Result<PathBuf> {
    download_from(&hub.url, "acme/tiny", into, |_, _, _| {})
}

fn files_asked_for(hub: &Server) -> Vec<String> {
    hub.requests().iter().filter_map(|r| r.path.strip_prefix("/files/").map(Into::into)).collect()
}

fn assert_same_model(folder: PathBuf, model: &TinyModel) {
    assert_eq!(Embedder::open(&Source::Folder(folder)).unwrap().tag(), model.open().unwrap().tag());
}

#[test]
fn a_model_arrives_with_progress_and_is_fetched_once() {
    let model = TinyModel::new(1);
    let into = TempDir::new().unwrap();
    let hub = hub(&model, whole);
    let into = into.path().join("models");
    let mut steps = Vec::new();
    let note = |file: &str, done, size| steps.extend((file == WEIGHTS).then_some((done, size)));
    let folder = download_from(&hub.url, "acme/tiny", &into, note).unwrap();

    let size = fs::metadata(model.path(WEIGHTS)).unwrap().len();
    assert_eq!((steps[0], steps[steps.len() - 1]), ((0, size), (size, size)));
    assert_same_model(folder.clone(), &model);
    assert_eq!(files_asked_for(&hub).len(), 6);

    assert_eq!(fetch(&hub, &into).unwrap(), folder);
    assert!(hub.requests().is_empty());
}

#[test]
fn a_model_without_the_optional_files_arrives() {
    let model = TinyModel::new(1);
    let into = TempDir::new().unwrap();
    for file in [MODULES, SENTENCE, POOLING] {
        fs::remove_file(model.path(file)).unwrap();
    }
    assert_same_model(fetch(&hub(&model, whole), into.path()).unwrap(), &model);
}

#[test]
fn a_broken_download_leaves_nothing_and_the_next_is_whole() {
    let model = TinyModel::new(1);
    let sound = hub(&model, whole);
    let failures: [fn(Vec<u8>) -> Reply; 5] = [
        |mut bytes| {
            *bytes.last_mut().unwrap() ^= 1;
            whole(bytes)
        },
        |bytes| Reply::Close([&head(200, bytes.len()), &bytes[..9000]].concat()),
        |bytes| Reply::Close([b"HTTP/1.1 200 OK\r\n\r\n", &bytes[..9000]].concat()),
        |_| Reply::status(200, "<html>Log in to use this network</html>"),
        |_| Reply::status(503, ""),
    ];
    for failure in failures {
        let into = TempDir::new().unwrap();
        assert_eq!(code(fetch(&hub(&model, failure), into.path())), Error::DOWNLOAD_FAILED);
        assert_eq!(fs::read_dir(into.path()).unwrap().count(), 0);
        assert_same_model(fetch(&sound, into.path()).unwrap(), &model);
    }
}

#[test]
fn downloading_again_mends_a_folder() {
    let model = TinyModel::new(1);
    let into = TempDir::new().unwrap();
    let hub = hub(&model, whole);
    let folder = fetch(&hub, into.path()).unwrap();
    hub.requests();
    fs::remove_file(folder.join(POOLING)).unwrap();
    fs::write(folder.join(TOKENIZER), "{").unwrap();

    assert_same_model(fetch(&hub, into.path()).unwrap(), &model);
    assert_eq!(files_asked_for(&hub), [POOLING, TOKENIZER]);
}

#[test]
fn a_model_of_another_kind_is_refused_before_its_weights() {
    let model = TinyModel::new(1);
    let into = TempDir::new().unwrap();
    model.set(CONFIG, "model_type", json!("mpnet"));
    let hub = hub(&model, whole);
    assert_eq!(code(fetch(&hub, into.path())), Error::MODEL_INVALID);
    assert_eq!(files_asked_for(&hub), [CONFIG, MODULES, SENTENCE, POOLING]);
}

#[test]
fn unknown_and_malformed_names_leave_nothing_behind() {
    let model = TinyModel::new(1);
    let into = TempDir::new().unwrap();
    let hub = hub(&model, whole);
    let failure = |name| code(download_from(&hub.url, name, into.path(), |_, _, _| {}));
    assert_eq!(failure("acme/other"), Error::DOWNLOAD_FAILED);
    for name in ["", "tiny", "../tiny", "acme/..", "acme/tiny/more", "acme/tiny?x"] {
        assert_eq!(failure(name), Error::BAD_SETTING, "{name}");
    }
    assert_eq!(fs::read_dir(into.path()).unwrap().count(), 0);
}

#[test]
fn a_folder_with_no_recorded_revision_needs_no_hub_and_an_altered_one_is_mended() {
    let model = TinyModel::new(1);
    let into = TempDir::new().unwrap();
    let hub = hub(&model, whole);
    let folder = fetch(&hub, into.path()).unwrap();
    hub.requests();
    fs::copy(TinyModel::new(2).path(WEIGHTS), folder.join(WEIGHTS)).unwrap();
    assert_same_model(fetch(&hub, into.path()).unwrap(), &model);
    assert_eq!(files_asked_for(&hub), [WEIGHTS]);

    fs::remove_file(folder.join("revision.json")).unwrap();
    assert_same_model(fetch(&hub, into.path()).unwrap(), &model);
    assert!(hub.requests().is_empty());
}
