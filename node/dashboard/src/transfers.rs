//! Files that come and go through the browser. Each waits in a folder of its own, which then goes.

use std::{
    io,
    path::{Path, PathBuf},
};

use axum::{
    body::Body,
    extract::Request,
    http::{header, request::Parts},
    response::{IntoResponse, Response},
};
use malote_api::{
    Code, OpError, Reply, Result,
    http::{body, request},
};
use malote_store::MAX_BLOB_BYTES;
use maud::html;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::fs::File;
use tokio_util::io::ReaderStream;

use super::{actions, frame, json::Json, page::Page};

pub(super) const LARGEST_IMPORT: u64 = 1 << 30;
const LONGEST_FILE_NAME: usize = 255;
/// Even opened by itself, a file runs nothing and loads nothing.
const INERT: &str =
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";
const IMAGES: [(&str, &str); 6] = [
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("svg", "image/svg+xml"),
];

pub(super) fn image_type(name: &str) -> Option<&'static str> {
    let ending = name.rsplit_once('.')?.1;
    IMAGES.iter().find(|(known, _)| known.eq_ignore_ascii_case(ending)).map(|&(_, kind)| kind)
}

fn unusable(path: &Path) -> impl Fn(io::Error) -> OpError {
    move |source| malote_store::Error::File { path: path.to_owned(), source }.into()
}

impl Page {
    fn stage(&self, name: &str) -> Result<(TempDir, PathBuf)> {
        if Path::new(name).file_name() != Some(name.as_ref())
            || name.len() > LONGEST_FILE_NAME
            || name.contains(char::is_control)
        {
            return Err(OpError::invalid("name", "must be a file's name, with no folder"));
        }
        let staging = self.visitor.staging();
        let folder = std::fs::create_dir_all(staging).and_then(|()| tempfile::tempdir_in(staging));
        let folder = folder.map_err(unusable(staging))?;
        let path = folder.path().join(name);
        Ok((folder, path))
    }

    async fn call_with_file(&self, operation: &str, mut arguments: Value, path: &Path) -> Reply {
        let mut caller = self.caller();
        caller.remote.iter_mut().for_each(|remote| remote.has_staged_file = true);
        arguments["path"] = path.to_string_lossy().into();
        let mut reply = self.visitor.call(caller, operation, arguments, None).await;
        // The person knows the file by its name.
        if let Some((error, folder)) = reply.result.as_mut().err().zip(path.parent()) {
            error.message = error.message.replace(&format!("{}/", folder.display()), "");
        }
        reply
    }
}

async fn take(page: &mut Page, body: Body) -> Result<Reply> {
    page.enter(page.param("projectId").map(str::to_owned), false).await?;
    let (operation, largest, arguments) = match page.named("action") {
        "attach_file" => {
            let arguments =
                json!({ "projectId": page.project()["id"], "taskId": page.param("taskId") });
            ("attach_file", MAX_BLOB_BYTES, arguments)
        }
        "import_path" => {
            let arguments = json!({ "into": page.param("into"), "dryRun": page.param("dryRun") });
            ("import_path", LARGEST_IMPORT, arguments)
        }
        _ => {
            return Err(OpError::new(
                Code::RouteNotFound,
                "that takes no file",
                "Reload the page.",
            ));
        }
    };
    if !page.may(operation) {
        let message = format!("this caller may not {operation} here");
        return Err(OpError::new(Code::Forbidden, message, "Ask an owner."));
    }
    let (_folder, path) = page.stage(page.param("name").unwrap_or_default())?;
    body::receive(body, largest, &mut File::create(&path).await.map_err(unusable(&path))?).await?;
    Ok(page.call_with_file(operation, arguments, &path).await)
}

pub(super) async fn upload(path: request::PathParameters, request: Request) -> Result<Response> {
    let (head, body) = request.into_parts();
    let mut page = Page::of(&head, &path).await?;
    let reply = take(&mut page, body).await;
    Ok(actions::outcome(&page, page.named("action"), reply))
}

fn download(name: &str, body: Body) -> Response {
    let encoded = utf8_percent_encode(name, NON_ALPHANUMERIC);
    let headers = [
        (header::CONTENT_TYPE, image_type(name).unwrap_or("application/octet-stream").into()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{encoded}")),
        (header::CONTENT_SECURITY_POLICY, INERT.into()),
    ];
    (headers, body).into_response()
}

/// An open file outlasts its folder.
async fn streamed(name: &str, path: &Path) -> Result<Response> {
    let file = File::open(path).await.map_err(unusable(path))?;
    let size = file.metadata().await.map_err(unusable(path))?.len();
    let body = Body::from_stream(ReaderStream::with_capacity(file, 1 << 16));
    Ok(([(header::CONTENT_LENGTH, size)], download(name, body)).into_response())
}

async fn attached(page: &mut Page) -> Result<Response> {
    page.enter_project().await?;
    // Reading its first byte has its hash checked.
    let file =
        page.get("get_attachment", json!({ "attachmentId": page.id(), "length": 1 })).await?;
    let path = file.some("path").ok_or_else(|| {
        OpError::new(
            Code::NotFound,
            "its bytes are not on this device",
            "Sync, unless it was erased.",
        )
    })?;
    streamed(file.text("name"), Path::new(path)).await
}

async fn exported(page: &mut Page) -> Result<Response> {
    page.enter_project().await?;
    let name = |ending| format!("{}.{ending}", page.project().some("slug").unwrap_or("project"));
    match page.param("format").unwrap_or("archive") {
        "archive" => {
            let (_folder, path) = page.stage("export.zip")?;
            let asked = json!({ "projectId": page.project()["id"] });
            page.call_with_file("export_archive", asked, &path).await.result?;
            streamed(&name("zip"), &path).await
        }
        "markdown" => {
            let text = page.get("export_markdown", json!({})).await?;
            Ok(download(&name("md"), text.as_str().unwrap_or_default().to_owned().into()))
        }
        format => {
            let wrong =
                || OpError::invalid("format", "must be archive, markdown, or axon-v1 to axon-v4");
            let asked = json!({ "version": format.strip_prefix("axon-v").ok_or_else(wrong)? });
            let bundle = page.get("export_project_bundle", asked).await?;
            Ok(download(&name("json"), format!("{bundle:#}").into()))
        }
    }
}

/// The opening page asks for a file whose link had no valid pass, and can only write a document. So
/// it gets one that leads to the file.
fn relinked(page: &Page, head: &Parts) -> Option<Response> {
    head.headers.get("x-malote-opening")?;
    // One pass must not earn the next.
    request::token(&head.headers)?;
    let address = page.visitor.with_pass(head.uri.path_and_query()?.as_str());
    let words = page.t("Download", "Baixar");
    Some(frame::fragment(html! {
        html lang=(frame::language_tag(page.language)) data-theme=(page.theme) {
            (frame::metadata(words))
            (frame::looks())
            meta http-equiv="refresh" content={ "0; url=" (address) };
            main.entrance { a.button href=(address) { (words) } }
        }
    }))
}

pub(super) async fn attachment(
    path: request::PathParameters,
    request: Request,
) -> Result<Response> {
    let head = request.into_parts().0;
    let mut page = Page::of(&head, &path).await?;
    if let Some(response) = relinked(&page, &head) {
        return Ok(response);
    }
    Ok(attached(&mut page).await.unwrap_or_else(|error| frame::respond(&page, Err(error))))
}

pub(super) async fn export(path: request::PathParameters, request: Request) -> Result<Response> {
    let head = request.into_parts().0;
    let mut page = Page::of(&head, &path).await?;
    if let Some(response) = relinked(&page, &head) {
        return Ok(response);
    }
    Ok(exported(&mut page).await.unwrap_or_else(|error| frame::respond(&page, Err(error))))
}
