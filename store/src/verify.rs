//! Checking a store against its own log.

use std::sync::Arc;

use rand::{SeedableRng, rngs::ChaCha20Rng};

use crate::{
    DeviceKey, Error, Projector, Result, Space, SpaceId, Storage, Store, Timestamp, Verified, View,
    log::{self, Logged},
    rows::{Area, Findings, PageCheck, Rows},
};

/// A snapshot of a store, ready to be checked.
pub struct Verification {
    pub(crate) rows: Rows,
    pub(crate) pages: PageCheck,
    pub(crate) findings: Arc<Findings>,
    pub(crate) key: DeviceKey,
    pub(crate) projector: Arc<dyn Projector>,
}

#[derive(Debug)]
pub struct SpaceReport {
    pub space: SpaceId,
    pub entries: u64,
    /// A hash of the state tables.
    pub digest: String,
    /// The first fault found.
    pub fault: Option<String>,
}

impl View<'_> {
    /// A hash of the space's state tables: equal on devices that hold the same entries.
    pub fn digest(self) -> Result<String> {
        let mut hasher = blake3::Hasher::new_derive_key("malote state");
        for pair in self.rows.with_prefix(Area::State, &self.space.0)? {
            let (key, value) = pair?;
            for bytes in [key, value] {
                hasher.update(&(bytes.len() as u64).to_be_bytes()).update(&bytes);
            }
        }
        Ok(hasher.finalize().to_string())
    }
}

impl Verification {
    pub fn view(&self, space: SpaceId) -> View<'_> {
        self.rows.view(space)
    }

    /// Checks that every page and every text is as it was written, which is far quicker than `run`.
    pub fn check_bytes(&self) -> Result<()> {
        self.pages.run()?;
        let view = self.view(SpaceId::DEVICE);
        (1..=log::last_sequence(&self.rows)?)
            .try_for_each(|sequence| view.parcel(sequence, Timestamp::default()).map(drop))
    }

    /// Checks every page, signature, text, link and right, and that the state equals a rebuild.
    /// The rebuild goes in total order, not that of arrival, into the empty storage `scratch`.
    pub fn run(&self, scratch: Box<dyn Storage>) -> Result<Vec<SpaceReport>> {
        self.pages.run()?;
        // The rebuild signs nothing, so it needs no real randomness.
        let mut rng = ChaCha20Rng::seed_from_u64(0);
        let mut rebuild = Store::open(scratch, self.key.clone(), self.projector.clone(), &mut rng)?;
        let mut reports = Vec::new();
        for space in self.view(SpaceId::DEVICE).spaces()? {
            let digest = self.view(space.id).digest()?;
            let fault = match self.rebuild(&space, &digest, &mut rebuild) {
                Ok(()) => None,
                Err(Error::Damaged(fault)) => Some(fault),
                Err(other) => return Err(other),
            };
            reports.push(SpaceReport { space: space.id, entries: space.entries(), digest, fault });
        }
        let indexed = reports.iter().map(|report| report.entries).sum::<u64>();
        let logged = log::last_sequence(&self.rows)?;
        if indexed != logged {
            return Err(Error::Damaged(format!(
                "the log has {logged} entries and its index {indexed}"
            )));
        }
        Ok(reports)
    }

    fn rebuild(&self, space: &Space, digest: &str, rebuild: &mut Store) -> Result<()> {
        let view = self.view(space.id);
        for sequence in log::orders(view).values()? {
            let parcel = view.parcel(sequence?, Timestamp::default())?;
            let id = parcel.entry.id();
            let damaged = |refusal| Error::Damaged(format!("entry {id}: {refusal}"));
            let Verified { entry, parcel, .. } = parcel.verify().map_err(damaged)?;
            match rebuild.view(space.id).check_fit(&entry, view.judge_of(&entry, self.key.id())?) {
                Err(Error::Refused(refusal)) => return Err(damaged(refusal)),
                checked => checked?,
            }
            // State never depends on texts, and leaving them out of the rebuild shows it.
            rebuild.append(
                &Logged { entry: parcel.entry, born: entry.time, receipt: None },
                &entry,
                Vec::new(),
            )?;
            if rebuild.must_flush() {
                rebuild.flush()?;
            }
        }
        let rebuilt = rebuild.view(space.id);
        if rebuilt.held()?.heads != space.heads || rebuilt.digest()? != digest {
            return Err(Error::Damaged("the state differs from a rebuild of the log".into()));
        }
        Ok(())
    }
}
