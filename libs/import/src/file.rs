//! A file's bytes, as text.

use std::{
    fs::{self, File},
    io::Read,
    path::Path,
};

use crate::Error;

pub(crate) const LARGEST: u64 = 1 << 30;
pub(crate) const UNDECODABLE: &str =
    "has bytes that are neither UTF-8 nor UTF-16; save the file as UTF-8";

pub(crate) struct Decoded {
    pub text: String,
    had_errors: bool,
}

impl Decoded {
    /// Whether this part of the text stands for bytes that could not be decoded.
    pub fn is_damaged(&self, part: &str) -> bool {
        self.had_errors && part.contains(char::REPLACEMENT_CHARACTER)
    }

    pub fn first_damaged_line(&self) -> Option<usize> {
        self.text.lines().position(|line| self.is_damaged(line)).map(|index| index + 1)
    }
}

/// Asked before opening, since opening a FIFO waits for a writer.
pub(crate) fn size(path: &Path) -> Result<u64, Error> {
    match fs::metadata(path) {
        Ok(it) if it.is_file() => Ok(it.len()),
        Ok(_) => Err(Error::new(path, "is not a regular file")),
        Err(_) if path.is_symlink() => Err(dangling(path)),
        Err(error) => Err(Error::new(path, error)),
    }
}

pub(crate) fn dangling(path: &Path) -> Error {
    Error::new(path, "is a symbolic link to something that is not on this machine")
}

/// The text of a file's first bytes.
pub(crate) fn head(path: &Path, most: u64) -> Result<Decoded, Error> {
    let mut bytes = Vec::with_capacity(size(path)?.min(most) as usize);
    File::open(path)
        .and_then(|file| file.take(most).read_to_end(&mut bytes))
        .map_err(|error| Error::new(path, error))?;
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(&bytes);
    Ok(Decoded { text: text.replace("\r\n", "\n").replace('\r', "\n"), had_errors })
}

pub(crate) fn decode(path: &Path) -> Result<Decoded, Error> {
    if size(path)? > LARGEST {
        return Err(Error::new(path, "is larger than 1 GB"));
    }
    head(path, LARGEST)
}

/// A file's text, from UTF-8 or, after a byte order mark, UTF-16. CRLF and CR become LF.
pub fn text(path: &Path) -> Result<String, Error> {
    let decoded = decode(path)?;
    match decoded.first_damaged_line() {
        None => Ok(decoded.text),
        line => Err(Error { line, ..Error::new(path, UNDECODABLE) }),
    }
}
