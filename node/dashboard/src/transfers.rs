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
    Code, Op, OpError, Reply, Result,
    attachments::{AttachFile, GetAttachment},
    http::{body, request},
    interchange::{ExportArchive, ExportMarkdown, ExportProjectBundle, ImportPath},
    operation::to_json,
};
use malote_base::MAX_BLOB_BYTES;
use maud::html;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use tempfile::TempDir;
use tokio::fs::File;
use tokio_util::io::ReaderStream;

use super::{
    actions,
    calls::in_project,
    field_name::{FieldName, argument},
    frame,
    page::Page,
    text::OptionalText,
};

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
    move |source| OpError::of_file(path, source)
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

    /// `input` names the staged file at `path`, which a visitor's own arguments never may.
    async fn call_with_file<O: Op + Serialize>(&self, input: O, path: &Path) -> Result<Reply> {
        let mut caller = self.caller();
        caller.remote.iter_mut().for_each(|remote| remote.has_staged_file = true);
        let arguments = in_project(to_json(input)?, self.default_project.as_deref());
        let mut reply = self.visitor.call(caller, O::NAME, arguments, None).await;
        // The person knows the file by its name.
        if let Some((error, folder)) = reply.result.as_mut().err().zip(path.parent()) {
            error.message = error.message.replace(&format!("{}/", folder.display()), "");
        }
        Ok(reply)
    }

    /// Stages the body for an operation, if the visitor may call that.
    async fn receive(
        &self,
        operation: &str,
        body: Body,
        largest: u64,
    ) -> Result<(TempDir, PathBuf)> {
        if !self.may_call(operation) {
            let message = format!("this caller may not {operation} here");
            return Err(OpError::new(Code::Forbidden, message, "Ask an owner."));
        }
        let (folder, path) = self.stage(self.param("name").unwrap_or_default())?;
        let mut file = File::create(&path).await.map_err(unusable(&path))?;
        body::receive(body, largest, &mut file).await?;
        Ok((folder, path))
    }
}

/// The form's other fields are in the query.
async fn take(page: &mut Page, body: Body) -> Result<Reply> {
    let project = page.param(&FieldName::PROJECT.to_string()).map(str::to_owned);
    page.enter(project, false).await?;
    let page = &*page;
    let sent = |name: FieldName| (name, page.param(&name.to_string()));
    match page.named("action") {
        AttachFile::NAME => {
            let (_folder, path) = page.receive(AttachFile::NAME, body, MAX_BLOB_BYTES).await?;
            let input: AttachFile = page.decode_texts(&[
                (argument!(AttachFile, path), Some(&path.to_string_lossy())),
                sent(argument!(AttachFile, task_id)),
            ])?;
            page.call_with_file(input, &path).await
        }
        ImportPath::NAME => {
            let (_folder, path) = page.receive(ImportPath::NAME, body, LARGEST_IMPORT).await?;
            let input: ImportPath = page.decode_texts(&[
                (argument!(ImportPath, path), Some(&path.to_string_lossy())),
                sent(argument!(ImportPath, into)),
                sent(argument!(ImportPath, dry_run)),
            ])?;
            page.call_with_file(input, &path).await
        }
        _ => Err(OpError::new(Code::RouteNotFound, "that takes no file", "Reload the page.")),
    }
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
    let first_byte =
        GetAttachment { attachment_id: page.id().into(), offset: None, length: Some(1) };
    let file = page.get(first_byte).await?;
    let path = file.path.non_empty().ok_or_else(|| {
        OpError::new(
            Code::NotFound,
            "its bytes are not on this device",
            "Sync, unless it was erased.",
        )
    })?;
    streamed(&file.attachment.name, Path::new(path)).await
}

async fn exported(page: &mut Page) -> Result<Response> {
    page.enter_project().await?;
    let slug = page.standing()?.project.slug.non_empty().unwrap_or("project");
    let name = |ending| format!("{slug}.{ending}");
    match page.param("format").unwrap_or("archive") {
        "archive" => {
            let (_folder, path) = page.stage("export.zip")?;
            page.call_with_file(ExportArchive { path: path.clone() }, &path).await?.result?;
            streamed(&name("zip"), &path).await
        }
        "markdown" => Ok(download(&name("md"), page.get(ExportMarkdown {}).await?.into())),
        format => {
            let wrong =
                || OpError::invalid("format", "must be archive, markdown, or axon-v1 to axon-v4");
            let version = format.strip_prefix("axon-v").ok_or_else(wrong)?;
            let asked = [(argument!(ExportProjectBundle, version), Some(version))];
            let bundle = page.get(page.decode_texts::<ExportProjectBundle>(&asked)?).await?;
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
