//! The code that a line left: what is committed, and what is not.

use std::collections::BTreeSet;

use malote_base::say;
use malote_worktree::{ChangedFile, Commit};

use super::{BriefWriter, lines::whole_line};
use crate::{
    brief::item::{BriefItem, Share, Tier},
    standing::featured::FeaturedLine,
};

/// The call that gives the code of the line's snapshot.
fn whole_snapshot(featured: &FeaturedLine) -> String {
    let snapshot = featured.line.snapshot.as_ref();
    snapshot.map(|it| format!("get_snapshot_diff {:.8}", it.id)).unwrap_or_default()
}

impl BriefWriter<'_> {
    /// All that differs from the last commit, whatever changed it. The agent's edits come first.
    fn uncommitted(&self, featured: &FeaturedLine) -> Option<BriefItem> {
        let mut files = Vec::from_iter(&featured.manifest.as_ref()?.files);
        let edited = &featured.trail.files;
        let recency = |file: &&ChangedFile| edited.iter().position(|path| *path == file.path);
        files.sort_by_cached_key(|file| recency(file).unwrap_or(usize::MAX));
        let told = |file: &ChangedFile| format!("{} {}", file.change().letter(), file.path);
        let files = Vec::from_iter(files.into_iter().map(told));
        let item = self.item("Not committed:", "Sem commit:");
        (!files.is_empty()).then(|| item.listing(&files, ", ", &whole_snapshot(featured)))
    }

    /// Each file is named once: as left behind, as not committed, or as edited.
    pub(super) fn files(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let FeaturedLine { line, trail, manifest, left_behind, .. } = featured;
        let call = whole_line(featured);
        let is_at_hand = line.here || featured.moved_to.is_some();
        let left = left_behind.iter().filter(|left| !is_at_hand || left.line_id != line.id);
        let changed = manifest.iter().flat_map(|manifest| &manifest.files).map(|file| &file.path);
        let named = BTreeSet::from_iter(left.map(|left| &left.path).chain(changed));
        let others = Vec::from_iter(trail.files.iter().filter(|path| !named.contains(path)));
        let saved_at = line.snapshot.as_ref().map(|snapshot| snapshot.created_at);
        let is_known = saved_at >= trail.edited_at
            && manifest.as_ref().is_some_and(|it| !others.iter().any(|path| it.may_omit(path)));
        let edited = match () {
            () if is_known => self.item(
                "Edited, and since committed or undone:",
                "Editados, e já com commit ou desfeitos:",
            ),
            () if others.len() < trail.files.len() => self.item("Also edited:", "Também editados:"),
            () => self.item("Files edited:", "Arquivos editados:"),
        };
        let edited = (!others.is_empty()).then(|| edited.listing(&others, ", ", &call));
        let outside = trail.outside_files.iter().filter(|path| !named.contains(path));
        let outside = Vec::from_iter(outside);
        let outside = (!outside.is_empty()).then(|| {
            self.item("Edited outside the work tree:", "Editados fora da worktree:")
                .listing(&outside, ", ", &call)
                .tier(Tier::Binding)
        });
        let inside = self.uncommitted(featured).into_iter().chain(edited);
        inside.map(|item| item.tier(Tier::Core)).chain(outside).collect()
    }

    pub(super) fn commits(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let language = self.language;
        let made = &featured.trail.commits;
        let mut unpushed = Vec::from_iter(featured.manifest.iter().flat_map(|it| &it.commits));
        // The reader has this work tree's history, and needs only what the work added to it.
        if featured.line.here {
            let unknown = made.iter().filter(|subject| subject.is_empty()).count();
            let own = unpushed.iter().rposition(|commit| made.contains(&commit.subject));
            unpushed.truncate(own.map_or(0, |index| index + 1).max(unknown));
        }
        let is_other = |subject: &&String| {
            !subject.is_empty() && unpushed.iter().all(|commit| commit.subject != **subject)
        };
        let others = Vec::from_iter(made.iter().filter(is_other));
        let told = |commit: &&Commit| format!("{:.8} {}", commit.id, commit.subject);
        let unpushed = Vec::from_iter(unpushed.iter().map(told));
        let count = unpushed.len();
        let unpushed = (count > 0).then(|| {
            let line =
                say!(language, "Committed, not pushed ({count}):", "Commits sem push ({count}):");
            BriefItem::new(line).listing(&unpushed, "\n", &whole_snapshot(featured))
        });
        let others = (!others.is_empty()).then(|| {
            self.item("Its commits, the last first:", "Seus commits, do último ao primeiro:")
                .listing(&others, "\n", &whole_line(featured))
        });
        let all = unpushed.into_iter().chain(others);
        all.map(|item| item.share(Share::Short).tier(Tier::Binding)).collect()
    }
}
