use std::{collections::BTreeMap, fs, os::unix::fs::PermissionsExt, path::PathBuf};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use tempfile::TempDir;

use super::{code, dot};
use crate::{Error, Vectors, embedder::unit};

struct Place(TempDir);

impl Place {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Holds the keys 1 and 3, and once held 2.
    fn with_a_removal() -> Self {
        let place = Self::new();
        let mut vectors = place.open();
        vectors.put([1; 32], 0, 10, &[1.0, 0.0, 0.0]).unwrap();
        vectors.put([2; 32], 0, 20, &[127.0, 65.0, 66.0]).unwrap();
        vectors.remove(&[2; 32]).unwrap();
        vectors.put([3; 32], 0, 30, &[0.0, 1.0, 0.0]).unwrap();
        vectors.flush().unwrap();
        place
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("vectors")
    }

    fn open(&self) -> Vectors {
        Vectors::open(self.path(), "model").unwrap()
    }

    fn bytes(&self) -> Vec<u8> {
        fs::read(self.path()).unwrap()
    }

    fn keys(&self) -> Vec<u8> {
        let mut keys: Vec<u8> = self.open().keys().map(|key| key[0]).collect();
        keys.sort_unstable();
        keys
    }
}

fn random_vector(random: &mut StdRng) -> Vec<f32> {
    unit(&(0..100).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<_>>()).unwrap()
}

#[test]
fn searches_agree_with_exact_cosines_through_changes_and_restarts() {
    let place = Place::new();
    let mut random = StdRng::seed_from_u64(1);
    let mut exact = BTreeMap::new();
    for round in 0..20 {
        let mut vectors = place.open();
        for _ in 0..300 {
            let key = [random.random::<u8>(); 32];
            if random.random_bool(0.3) {
                vectors.remove(&key).unwrap();
                exact.remove(&key);
            } else {
                let vector = random_vector(&mut random);
                vectors.put(key, key[0] % 2, round, &vector).unwrap();
                exact.insert(key, (round, vector));
            }
        }
        assert_eq!(vectors.len(), exact.len());
        let query = random_vector(&mut random);
        let mut expected = Vec::new();
        for (key, (fingerprint, vector)) in &exact {
            assert_eq!(vectors.fingerprint(key), Some(*fingerprint));
            let cosine = vectors.similarity(key, &query).unwrap();
            assert!((cosine - dot(vector, &query)).abs() < 0.003);
            expected.extend((key[0] % 2 == 1).then_some((*key, 1, cosine)));
        }
        expected.sort_by(|a, b| b.2.total_cmp(&a.2));
        assert_eq!(vectors.nearest(&query, 10, |_, kind| kind == 1), expected[..10]);
        assert_eq!(vectors.nearest(&query, usize::MAX, |_, kind| kind == 1), expected);
    }
    assert!(place.bytes().len() < 200_000, "dead records are dropped unasked");
}

#[test]
fn compacting_erases_a_removed_vector_and_its_key() {
    let place = Place::with_a_removal();
    let holds = |part: &[u8]| place.bytes().windows(part.len()).any(|window| window == part);
    assert!(holds(&[2; 32]) && holds(&[127, 65, 66]));

    let mut vectors = place.open();
    vectors.compact().unwrap();
    assert!(!holds(&[2; 32]) && !holds(&[127, 65, 66]));
    assert_eq!(fs::read_dir(place.0.path()).unwrap().count(), 1);
    assert_eq!(fs::metadata(place.path()).unwrap().permissions().mode() & 0o077, 0);

    vectors.put([4; 32], 0, 40, &[0.0, 0.0, 1.0]).unwrap();
    drop(vectors);
    assert_eq!(place.keys(), [1, 3, 4]);
}

#[test]
fn damage_anywhere_starts_the_file_again_empty() {
    let place = Place::with_a_removal();
    let sound = place.bytes();
    for at in 0..sound.len() {
        let mut damaged = sound.clone();
        damaged[at] ^= 0x10;
        fs::write(place.path(), damaged).unwrap();
        place.open().put([9; 32], 0, 0, &[1.0, 1.0]).unwrap();
        assert_eq!(place.keys(), [9], "byte {at}");
    }
}

#[test]
fn a_write_that_a_crash_cut_short_loses_only_itself() {
    let place = Place::with_a_removal();
    let sound = place.bytes();
    fs::write(place.path(), &sound[..sound.len() - 5]).unwrap();
    place.open().put([4; 32], 0, 0, &[0.0, 0.0, 1.0]).unwrap();
    assert_eq!(place.keys(), [1, 4]);
}

#[test]
fn another_model_starts_empty() {
    let place = Place::with_a_removal();
    assert!(Vectors::open(place.path(), "another model").unwrap().is_empty());
    assert!(place.open().is_empty());
}

#[test]
fn vectors_that_cannot_be_compared_are_refused_and_find_nothing() {
    let place = Place::with_a_removal();
    let mut vectors = place.open();
    for (vector, expected) in [
        (&[1.0, 2.0][..], Error::WRONG_DIMENSION),
        (&[1.0, f32::NAN, 2.0], Error::INVALID_VECTOR),
        (&[0.0; 3], Error::INVALID_VECTOR),
        (&[], Error::INVALID_VECTOR),
    ] {
        assert_eq!(code(vectors.put([1; 32], 0, 99, vector)), expected);
        assert_eq!(vectors.nearest(vector, 5, |_, _| true), []);
    }
    assert_eq!(vectors.fingerprint(&[1; 32]), Some(10));
    assert_eq!(vectors.nearest(&[1.0; 3], 0, |_, _| true), []);
}

#[test]
fn a_file_that_cannot_be_opened_is_an_error() {
    assert_eq!(code(Vectors::open(Place::new().0.path(), "model")), Error::STORAGE_FAILED);
}
