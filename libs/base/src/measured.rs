//! Taking the size and the SHA-256 of what passes through a reader or a writer.

use std::io::{self, Read, Write};

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

pub struct Hashing<T> {
    inner: T,
    size: u64,
    hasher: Sha256,
}

impl<T> Hashing<T> {
    pub fn new(inner: T) -> Self {
        Self { inner, size: 0, hasher: Sha256::new() }
    }

    fn note(&mut self, bytes: &[u8]) -> usize {
        self.size += bytes.len() as u64;
        self.hasher.update(bytes);
        bytes.len()
    }

    pub fn size_and_sha256(self) -> (u64, String) {
        (self.size, HEXLOWER.encode(&self.hasher.finalize()))
    }
}

impl<T: Read> Read for Hashing<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).map(|read| self.note(&buffer[..read]))
    }
}

impl<T: Write> Write for Hashing<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes).map(|written| self.note(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
