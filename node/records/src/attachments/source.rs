//! Copying what a caller attaches into the blobs.

use std::{
    fs::File,
    io::{self, Cursor, ErrorKind, Read},
};

use malote_api::{Code, OpError, Result};
use malote_base::measured::Hashing;
use malote_secrets::has_secret_name;
use malote_store::{BlobId, Blobs, MAX_BLOB_BYTES};

use crate::{Context, projects};

pub(super) type AttachmentSource = Box<dyn Read + Send>;

pub(super) fn bytes(bytes: Vec<u8>) -> AttachmentSource {
    Box::new(Cursor::new(bytes))
}

fn too_large() -> OpError {
    OpError::invalid(
        "path",
        format!("names a file over the limit of {MAX_BLOB_BYTES} bytes (256 MB)"),
    )
}

/// An agent reaches only the files of the folder that it works in, if the person linked that.
pub(super) fn file(context: &Context<'_>, given: &str) -> Result<AttachmentSource> {
    let rights = context.caller.rights();
    if rights.over_http && !rights.has_staged_file {
        return Err(OpError::new(
            Code::Forbidden,
            "path cannot be used over HTTP",
            "Send the file's content.",
        ));
    }
    let workplace = &context.caller.workplace;
    let unreadable =
        |error: io::Error| OpError::invalid("path", format!("cannot be read: {error}"));
    let path = workplace.folder.join(given).canonicalize().map_err(unreadable)?;
    let root = projects::linked(context.view, workplace)?
        .map(|(linked, _)| workplace.worktree.as_deref().unwrap_or(linked));
    let inside = root.and_then(|root| path.strip_prefix(root).ok());
    if inside.is_none() && !context.caller.reads_any_folder() && !rights.has_staged_file {
        return Err(OpError::new(
            Code::Forbidden,
            "path is outside the project's folder",
            "Copy the file there, or send its content.",
        ));
    }
    // A file is stored as it is, with nothing masked.
    if has_secret_name(inside.unwrap_or(&path)) {
        return Err(OpError::invalid("path", "names a file of a kind that holds credentials"));
    }
    let metadata = path.metadata().map_err(unreadable)?;
    match (metadata.is_file(), metadata.len()) {
        (false, _) => Err(OpError::invalid("path", "is not a regular file")),
        (true, ..=MAX_BLOB_BYTES) => Ok(Box::new(File::open(path).map_err(unreadable)?)),
        (true, _) => Err(too_large()),
    }
}

/// Returns the blob, its size and its SHA-256.
pub(super) fn store(
    blobs: &Blobs,
    scratch: &str,
    source: AttachmentSource,
) -> Result<(BlobId, u64, String)> {
    let mut source = Hashing::new(source);
    match blobs.add(scratch, &mut source) {
        Ok((blob, size)) => Ok((blob, size, source.size_and_sha256().1)),
        Err(error) if error.kind() == ErrorKind::FileTooLarge => Err(too_large()),
        Err(source) => Err(malote_store::Error::File { path: "blobs".into(), source }.into()),
    }
}
