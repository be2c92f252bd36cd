//! The failed tests, and the files with errors, that a check's output names.

use malote_base::fit;

use crate::{
    Fault,
    output::{Meaning, Signal},
    paths,
};

const MOST_FAULTS: usize = 12;
const LONGEST_NAME: usize = 200;

/// The first of them, and the number of the rest. Their places are from `root`, as `folder` is.
pub(super) fn faults(signals: &[&Signal], folder: &str, root: &str) -> (Vec<Fault>, u32) {
    let mut tests = Vec::<Fault>::new();
    let mut brief = Vec::new();
    let mut places = Vec::new();
    let mut counted = 0u32;
    let mut placed = 0;
    for signal in signals {
        match &signal.meaning {
            Meaning::Test(fault) => tests.push(fault.clone()),
            Meaning::BriefTest(fault) => brief.push(fault.clone()),
            Meaning::Error(place) => places.push(place),
            Meaning::Failed(count) => counted = counted.saturating_add(*count),
            Meaning::FailedIn(place) if placed == tests.len() => places.push(place),
            Meaning::FailedIn(place) => {
                tests[placed..].iter_mut().for_each(|test| test.place.clone_from(place));
                placed = tests.len();
            }
            _ => {}
        }
    }
    let mut all = if tests.is_empty() { brief } else { tests };
    let mut seen = std::collections::BTreeSet::new();
    // Go names a test, and then the part of it that failed.
    let parents: std::collections::BTreeSet<_> =
        all.iter().filter_map(|it| Some(it.name.rsplit_once('/')?.0.to_owned())).collect();
    all.retain(|it| !parents.contains(&it.name) && seen.insert(it.name.clone()));
    let unnamed = counted.saturating_sub(all.len() as u32);
    seen = all.iter().map(|it| it.place.clone()).collect();
    places.retain(|it| !it.is_empty() && seen.insert((*it).clone()));
    all.extend(places.into_iter().map(|it| Fault { name: String::new(), place: it.clone() }));
    let left_out = all.len().saturating_sub(MOST_FAULTS) as u32;
    all.truncate(MOST_FAULTS);
    for Fault { name, place } in &mut all {
        if !place.is_empty() && !place.starts_with('-') && !place.starts_with("go:") {
            *place = paths::relative(&paths::join(folder, place), root).to_owned();
        }
        *name = fit::clip(name, LONGEST_NAME);
        *place = fit::clip(place, LONGEST_NAME);
    }
    (all, unnamed.saturating_add(left_out))
}
