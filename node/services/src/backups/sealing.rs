//! AES-256-GCM in the STREAM construction, under a key that Argon2id makes of a passphrase.
//!
//! The file is a salt, a nonce, and then chunks. Only the last is short, so a cut shows.

use std::io::{self, Cursor, ErrorKind, Read, Write};

use argon2::{Algorithm, Argon2, Params, Version};
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

const SALT: usize = 16;
const NONCE: usize = 7;
const CHUNK: usize = 64 << 10;
const TAG: usize = 16;
const MEMORY_KIB: u32 = 46 << 10;
const PASSES: u32 = 3;

pub(super) type Header = [u8; SALT + NONCE];

struct Cipher {
    key: LessSafeKey,
    prefix: [u8; NONCE],
    chunks: u32,
}

impl Cipher {
    fn new(passphrase: &str, header: &Header) -> io::Result<Self> {
        let mut key = [0; 32];
        Params::new(MEMORY_KIB, PASSES, 1, None)
            .and_then(|params| {
                Argon2::new(Algorithm::Argon2id, Version::V0x13, params).hash_password_into(
                    passphrase.as_bytes(),
                    &header[..SALT],
                    &mut key,
                )
            })
            .map_err(|error| io::Error::other(error.to_string()))?;
        let key = UnboundKey::new(&AES_256_GCM, &key).expect("the key has 256 bits");
        let prefix = std::array::from_fn(|at| header[SALT + at]);
        Ok(Self { key: LessSafeKey::new(key), prefix, chunks: 0 })
    }

    /// The header's nonce, the chunk's number, and whether it is the last. None comes twice.
    fn next_nonce(&mut self, is_last: bool) -> io::Result<Nonce> {
        let mut nonce = [0; NONCE_LEN];
        nonce[..NONCE].copy_from_slice(&self.prefix);
        nonce[NONCE..NONCE_LEN - 1].copy_from_slice(&self.chunks.to_be_bytes());
        nonce[NONCE_LEN - 1] = is_last.into();
        self.chunks = self.chunks.checked_add(1).ok_or(ErrorKind::FileTooLarge)?;
        Ok(Nonce::assume_unique_for_key(nonce))
    }
}

pub(super) struct Sealer<W> {
    out: W,
    cipher: Cipher,
    chunk: Vec<u8>,
}

impl<W: Write> Sealer<W> {
    /// `header` is random.
    pub fn new(mut out: W, passphrase: &str, header: Header) -> io::Result<Self> {
        let cipher = Cipher::new(passphrase, &header)?;
        out.write_all(&header)?;
        Ok(Self { out, cipher, chunk: Vec::new() })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.seal_chunk()
    }

    fn seal_chunk(&mut self) -> io::Result<()> {
        let nonce = self.cipher.next_nonce(self.chunk.len() < CHUNK)?;
        (self.cipher.key.seal_in_place_append_tag(nonce, Aad::empty(), &mut self.chunk))
            .map_err(|_| ErrorKind::FileTooLarge)?;
        self.out.write_all(&self.chunk)?;
        self.chunk.clear();
        Ok(())
    }
}

impl<W: Write> Write for Sealer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(CHUNK - self.chunk.len());
        self.chunk.extend_from_slice(&bytes[..taken]);
        if self.chunk.len() == CHUNK {
            self.seal_chunk()?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct Opener<R> {
    input: R,
    /// None after the last chunk.
    cipher: Option<Cipher>,
    chunk: Cursor<Vec<u8>>,
}

impl<R: Read> Opener<R> {
    /// `InvalidData` says that the first chunk does not open.
    pub fn new(mut input: R, passphrase: &str) -> io::Result<Self> {
        let mut header = [0; SALT + NONCE];
        input.read_exact(&mut header)?;
        let cipher = Some(Cipher::new(passphrase, &header)?);
        let mut opener = Self { input, cipher, chunk: Cursor::default() };
        opener.open_next().map(|()| opener)
    }

    fn open_next(&mut self) -> io::Result<()> {
        let Some(mut cipher) = self.cipher.take() else { return Ok(()) };
        let mut chunk = Vec::with_capacity(CHUNK + TAG);
        let size = (&mut self.input).take((CHUNK + TAG) as u64).read_to_end(&mut chunk)?;
        let is_last = size < CHUNK + TAG;
        let nonce = cipher.next_nonce(is_last)?;
        (cipher.key.open_in_place(nonce, Aad::empty(), &mut chunk))
            .map_err(|_| io::Error::new(ErrorKind::InvalidData, "it was cut short or altered"))?;
        chunk.truncate(size - TAG);
        self.cipher = (!is_last).then_some(cipher);
        self.chunk = Cursor::new(chunk);
        Ok(())
    }
}

impl<R: Read> Read for Opener<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            self.open_next()?;
        }
        self.chunk.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hashes are of what RustCrypto's `aead-stream` seals, as in the backups of Malote 0.1.
    #[test]
    fn the_sealed_bytes_are_those_of_the_stream_construction() {
        for (size, hash) in [
            (0, "4ec24f1b3f7a8d996bc9ec7713c14648"),
            (CHUNK, "baed68a373044bfe4ccebcbe0eea44e7"),
            (2 * CHUNK + 5, "a662dfdb130ba280d1a3db4252792bdb"),
        ] {
            let plain = vec![7; size];
            let mut sealed = Vec::new();
            let header = std::array::from_fn(|at| at as u8);
            let mut sealer = Sealer::new(&mut sealed, "correct horse", header).unwrap();
            sealer.write_all(&plain).unwrap();
            sealer.finish().unwrap();
            assert_eq!(&blake3::hash(&sealed).to_hex()[..32], hash);

            let mut opened = Vec::new();
            Opener::new(&*sealed, "correct horse").unwrap().read_to_end(&mut opened).unwrap();
            assert_eq!(opened, plain);
        }
    }
}
