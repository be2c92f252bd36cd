//! AES-256-GCM in the STREAM construction, under a key that Argon2id makes of a passphrase.
//!
//! The file is a salt, a nonce, and then chunks. Only the last is short, so a cut shows.

use std::io::{self, Cursor, ErrorKind, Read, Write};

use aead_stream::{DecryptorBE32, EncryptorBE32};
use aes_gcm::Aes256Gcm;
use argon2::{Algorithm, Argon2, Params, Version};

const SALT: usize = 16;
const NONCE: usize = 7;
const CHUNK: usize = 64 << 10;
const TAG: usize = 16;
const MEMORY_KIB: u32 = 46 << 10;
const PASSES: u32 = 3;

pub(super) type Header = [u8; SALT + NONCE];

fn key_and_nonce(passphrase: &str, header: &Header) -> io::Result<([u8; 32], [u8; NONCE])> {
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
    Ok((key, std::array::from_fn(|at| header[SALT + at])))
}

fn too_long(_: aes_gcm::Error) -> io::Error {
    ErrorKind::FileTooLarge.into()
}

pub(super) struct Sealer<W> {
    out: W,
    cipher: EncryptorBE32<Aes256Gcm>,
    chunk: Vec<u8>,
}

impl<W: Write> Sealer<W> {
    /// `header` is random.
    pub fn new(mut out: W, passphrase: &str, header: Header) -> io::Result<Self> {
        let (key, nonce) = key_and_nonce(passphrase, &header)?;
        out.write_all(&header)?;
        Ok(Self { out, cipher: EncryptorBE32::new(&key.into(), &nonce.into()), chunk: Vec::new() })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.cipher.encrypt_last_in_place(&[], &mut self.chunk).map_err(too_long)?;
        self.out.write_all(&self.chunk)
    }
}

impl<W: Write> Write for Sealer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(CHUNK - self.chunk.len());
        self.chunk.extend_from_slice(&bytes[..taken]);
        if self.chunk.len() == CHUNK {
            self.cipher.encrypt_next_in_place(&[], &mut self.chunk).map_err(too_long)?;
            self.out.write_all(&self.chunk)?;
            self.chunk.clear();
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
    cipher: Option<DecryptorBE32<Aes256Gcm>>,
    chunk: Cursor<Vec<u8>>,
}

impl<R: Read> Opener<R> {
    /// `InvalidData` says that the first chunk does not open.
    pub fn new(mut input: R, passphrase: &str) -> io::Result<Self> {
        let mut header = [0; SALT + NONCE];
        input.read_exact(&mut header)?;
        let (key, nonce) = key_and_nonce(passphrase, &header)?;
        let mut opener = Self {
            input,
            cipher: Some(DecryptorBE32::new(&key.into(), &nonce.into())),
            chunk: Cursor::default(),
        };
        opener.open_next().map(|()| opener)
    }

    fn open_next(&mut self) -> io::Result<()> {
        let Some(mut cipher) = self.cipher.take() else { return Ok(()) };
        let mut chunk = Vec::with_capacity(CHUNK + TAG);
        let opened = match (&mut self.input).take((CHUNK + TAG) as u64).read_to_end(&mut chunk)? {
            size if size < CHUNK + TAG => cipher.decrypt_last_in_place(&[], &mut chunk),
            _ => cipher.decrypt_next_in_place(&[], &mut chunk).map(|()| self.cipher = Some(cipher)),
        };
        opened
            .map_err(|_| io::Error::new(ErrorKind::InvalidData, "it was cut short or altered"))?;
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
