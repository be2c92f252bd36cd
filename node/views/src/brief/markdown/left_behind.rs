//! The files that the work has on another machine or in another folder, and that no snapshot
//! brings.

use std::collections::BTreeMap;

use malote_api::work::left_behind::LeftBehind;
use malote_base::{Language, say};
use malote_worktree::OmissionReason;

use super::BriefWriter;
use crate::{
    brief::item::{BriefItem, Tier, by_tier},
    standing::featured::FeaturedLine,
};

/// Of more files with one reason, only the first is followed by it.
const MOST_EXPLAINED: usize = 2;

/// A line for each reason. The short ones come first, so that a cut takes the least.
fn list(all: &[&LeftBehind], language: Language) -> Vec<String> {
    let mut groups: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    let has_no_git = all.iter().any(|left| left.reason == OmissionReason::NoGit && left.written);
    // Its files say it of the folder too.
    for left in
        all.iter().filter(|it| it.written || !has_no_git || it.reason != OmissionReason::NoGit)
    {
        groups.entry((!left.written, left.why(language))).or_default().push(&left.path);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|((is_minor, _), paths)| (*is_minor, paths.len()));
    let line = |((_, why), paths): ((bool, String), Vec<&str>)| match paths.len() {
        ..=MOST_EXPLAINED => {
            Vec::from_iter(paths.iter().map(|path| format!("{path} ({why})"))).join(", ")
        }
        _ => {
            let first = paths[0];
            let rest = paths[1..].join(", ");
            say!(language, "{first} ({why}); likewise {rest}", "{first} ({why}); também {rest}")
        }
    };
    groups.into_iter().map(line).collect()
}

fn tier_of_missing(featured: &FeaturedLine) -> Tier {
    match featured.is_to_go_on() {
        _ if featured.is_in_hand => Tier::Missing,
        // It was left undone, so it may be the right one after all.
        true if !featured.is_on_this_device => Tier::Missing,
        is_undone => Tier::Story.only_if(is_undone),
    }
}

impl BriefWriter<'_> {
    fn left_by(&self, featured: &FeaturedLine) -> Option<BriefItem> {
        let FeaturedLine { line, left_behind, manifest, .. } = featured;
        let language = self.language;
        let id = line.id;
        // The reader has those of the work tree that it is in, or is sent to.
        let is_at_hand = line.here || featured.moved_to.is_some();
        let is_elsewhere = |left: &&LeftBehind| !is_at_hand || left.line_id != id;
        let mut lines = list(&Vec::from_iter(left_behind.iter().filter(is_elsewhere)), language);
        if let Some(manifest) = manifest.as_ref().filter(|_| !is_at_hand) {
            lines.extend(manifest.commits_left_out.map(|reason| {
                say!(language, "the commits ({})", "os commits ({})", reason.words(language))
            }));
            let more = Some(manifest.unlisted).filter(|_| manifest.has_unlisted_changes());
            lines.extend(
                more.map(|more| say!(language, "and up to {more} more", "e até mais {more}")),
            );
        }
        let head = say!(language, "Line {id:.8} does not bring:", "A linha {id:.8} não traz:");
        let item = BriefItem::new(head).quoting(&lines.join("\n"), format!("get_line {id:.8}"));
        (!lines.is_empty()).then(|| item.major().tier(tier_of_missing(featured)))
    }

    pub(super) fn left_behind(&mut self) {
        let items = self.state.work.featured.iter().filter_map(|featured| self.left_by(featured));
        let items = by_tier(items);
        let name = ["lists of files left behind", "listas de arquivos que ficaram"];
        self.add(["Files left behind", "Arquivos que ficaram"], name, "get_line", 0, items);
    }
}
