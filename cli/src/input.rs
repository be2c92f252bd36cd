//! Text that a person gives in a file or through a pipe.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::{Path, PathBuf},
};

use encoding_rs::UTF_8;
use malote_api::{MAX_REQUEST_BYTES, OpError};

use crate::outcome::{Result, aside};

/// `-` is standard input. A byte order mark and Windows line endings are dropped.
pub fn read_text(path: &Path) -> Result<String> {
    let is_piped = path == "-";
    let mut bytes = Vec::new();
    let refuse = |problem: String| {
        OpError::invalid(
            if is_piped { "standard input".into() } else { path.to_string_lossy() },
            problem,
        )
    };
    if is_piped && io::stdin().is_terminal() {
        aside("Type the text, and end it with Ctrl+D.");
    }
    let source: io::Result<Box<dyn Read>> = if is_piped {
        Ok(Box::new(io::stdin()))
    } else {
        File::open(path).map(|file| Box::new(file) as _)
    };
    source
        .and_then(|source| source.take(MAX_REQUEST_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| refuse(format!("cannot be read: {error}")))?;
    match UTF_8.decode(&bytes) {
        _ if bytes.len() > MAX_REQUEST_BYTES => {
            Err(refuse("is over the limit of 1 MB for a text".into()))
        }
        (text, _, false) if !text.contains('\0') => Ok(text.replace("\r\n", "\n")),
        _ => Err(refuse("is not UTF-8 text".into())),
    }
}

/// A path for the node. Bytes that are not UTF-8 become U+FFFD, which it refuses by the field's
/// name.
pub fn as_sent(path: &Path) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}
