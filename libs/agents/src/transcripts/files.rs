//! The files in which transcripts lie, and the folders that they name.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use ruzstd::decoding::{
    BlockDecodingStrategy, FrameDecoder,
    errors::{FrameDecoderError, ReadFrameHeaderError},
};

const BUFFER_BYTES: usize = 32 << 10;
const MOST_OUTPUT: u64 = 256 << 10;

/// Refuses all but a plain file, since opening a pipe would wait for its writer.
pub(crate) fn open_file(path: &Path) -> io::Result<File> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a plain file"));
    }
    File::open(path)
}

/// The end of a file in which a client has put a command's output.
pub(crate) fn end_of_file(path: &Path) -> Option<String> {
    let mut file = open_file(path).ok()?;
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(MOST_OUTPUT))).ok()?;
    let mut end = Vec::new();
    file.take(MOST_OUTPUT).read_to_end(&mut end).ok()?;
    // It is cut again where no credential is halved.
    Some(malote_secrets::tail(&String::from_utf8_lossy(&end), MOST_OUTPUT as usize / 2).to_owned())
}

/// Whether a folder is one of these or below one, by its name or where its links lead.
pub(crate) fn is_within(folder: &Path, roots: &[&Path]) -> bool {
    let is_really_within = || {
        let folder = real_path(folder);
        roots.iter().any(|root| folder.starts_with(real_path(root)))
    };
    folder.is_absolute() && (roots.iter().any(|it| folder.starts_with(it)) || is_really_within())
}

/// With links followed as far as it exists.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let real = path.ancestors().find_map(|known| {
        let mut real = known.canonicalize().ok()?;
        real.extend(path.strip_prefix(known).ok()?);
        Some(real)
    });
    real.unwrap_or_else(|| path.to_owned())
}

/// A file's bytes, as they were before any compression.
pub(super) enum Bytes {
    Plain(BufReader<File>),
    Compressed(Box<BufReader<Frames>>),
}

impl Bytes {
    /// A file that is gone may have been compressed, and got `.zst` after its name.
    pub fn open(path: &Path) -> io::Result<Self> {
        let (file, is_compressed) = match open_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                (open_file(&path.with_added_extension("zst")).map_err(|_| error)?, true)
            }
            file => (file?, path.extension().is_some_and(|ending| ending == "zst")),
        };
        let file = BufReader::with_capacity(BUFFER_BYTES, file);
        if !is_compressed {
            return Ok(Self::Plain(file));
        }
        let frames = Frames { file, decoder: FrameDecoder::new(), is_in_frame: false };
        Ok(Self::Compressed(Box::new(BufReader::with_capacity(BUFFER_BYTES, frames))))
    }

    pub fn reader(&mut self) -> &mut dyn BufRead {
        match self {
            Self::Plain(file) => file,
            Self::Compressed(frames) => frames,
        }
    }

    /// Beyond the end there is nothing more to read.
    pub fn skip(&mut self, bytes: u64) -> io::Result<()> {
        match self {
            Self::Plain(file) => {
                file.seek(SeekFrom::Current(bytes.try_into().map_err(io::Error::other)?))?
            }
            Self::Compressed(frames) => io::copy(&mut frames.take(bytes), &mut io::sink())?,
        };
        Ok(())
    }
}

/// ruzstd's own reader ends with the first frame, and a file that was appended to has more.
pub(super) struct Frames {
    file: BufReader<File>,
    decoder: FrameDecoder,
    is_in_frame: bool,
}

impl Read for Frames {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |cause| {
            io::Error::new(io::ErrorKind::InvalidData, format!("it is not whole zstd: {cause}"))
        };
        while !self.is_in_frame || self.decoder.can_collect() == 0 {
            if self.is_in_frame && !self.decoder.is_finished() {
                let one_block = BlockDecodingStrategy::UptoBlocks(1);
                self.decoder.decode_blocks(&mut self.file, one_block).map_err(damaged)?;
                continue;
            }
            if self.file.fill_buf()?.is_empty() {
                return Ok(0);
            }
            match self.decoder.init(&mut self.file) {
                Ok(()) => self.is_in_frame = true,
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => {
                    self.is_in_frame = false;
                    self.file.seek_relative(length.into())?;
                }
                Err(cause) => return Err(damaged(cause)),
            }
        }
        self.decoder.read(buffer)
    }
}
