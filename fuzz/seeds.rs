//! Valid inputs for the fuzzers to start from.

#[cfg(feature = "node")]
pub mod node;

use std::{fs, path::Path, sync::Arc};

use malote_store::*;
use rand::{SeedableRng, rngs::StdRng};

pub const SECRET: [u8; 32] = [1; 32];
pub const PROJECT: SpaceId = SpaceId([7; 16]);
pub const NOW: Timestamp = Timestamp(1 << 40);

struct Memory;

impl Storage for Memory {
    fn file(&self) -> std::io::Result<Box<dyn redb::StorageBackend>> {
        Ok(Box::new(redb::backends::InMemoryBackend::new()))
    }
}

impl Projector for Memory {
    fn version(&self) -> u32 {
        0
    }

    fn project(&self, _: &mut Projection<'_>, _: &Applied<'_>) -> Result<()> {
        Ok(())
    }
}

pub fn empty_store() -> Store {
    Store::open(
        Box::new(Memory),
        DeviceKey::from_secret(SECRET),
        Arc::new(Memory),
        &mut StdRng::seed_from_u64(0),
    )
    .unwrap()
}

/// The first entry of a project, and that of a circle, with every part that each can have.
pub fn parcels() -> [Parcel; 2] {
    [PROJECT, SpaceId::CIRCLE].map(|space| {
        let mut store = empty_store();
        let mut rng = StdRng::seed_from_u64(1);
        let mut draft = Draft::new(&mut rng);
        let record = draft.new_id();
        let other = DeviceId([2; 32]);
        if space == PROJECT {
            let title = draft.text(record, &"A title");
            draft.set(Field::new("task", record, "title"), &title);
            draft.set(Field::new("task", record, "priority"), &"high");
            draft.blob(record, BlobId([3; 32]), 9);
            draft.cut(other);
            draft.fact(&Erasure {
                records: vec![record],
                texts: vec![TextId([4; 32])],
                everything: true,
            });
        } else {
            draft.found_circle(store.device(), "laptop", RecoveryCode::generate(&mut rng).key());
            let scope = Some(Scope::new(&mut draft, &[PROJECT]));
            draft.revoke(other);
            draft.admit(other, Access { role: Role::Observer, scope, ..Access::FULL });
        }
        store
            .write(
                draft,
                Authorship { space, agent: "agent", kind: "seed", time: NOW, receipt: None },
            )
            .unwrap();
        let view = store.view(space);
        view.parcels(&Clock::default(), &view.held().unwrap().clock, NOW)
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .1
    })
}

/// Adds to a target's corpus. libFuzzer reads that after the target's `init`.
pub fn plant(target: &str, seeds: impl IntoIterator<Item = Vec<u8>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (index, seed) in seeds.into_iter().enumerate() {
        fs::write(corpus.join(format!("seed-{index}")), seed).unwrap();
    }
}
