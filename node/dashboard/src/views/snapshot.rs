//! Uncommitted code, as a diff.

use malote_api::{
    Code,
    page::Paging,
    work::snapshots::{FileDiff, GetSnapshotDiff, SnapshotDiff, SnapshotSurroundings},
};

use super::{lines, prelude::*};

const MOST_FILES: usize = 30;
/// Shared among a snapshot's files; and for one file alone.
const DIFF_LINES: usize = 900;
const FILE_LINES: usize = 5000;

fn file_diff(p: &Page, file: &FileDiff, most_lines: usize) -> Markup {
    let is_alone = p.param("path").is_some();
    let whole = (!is_alone).then(|| p.with(&[("path", &file.path), ("files", "")]));
    html! {
        details.file open data-key=(file.path) {
            summary { code.clip { (file.path) } (chip(p, file.change)) (diff::tally(&file.diff)) }
            (diff::unified(p, &file.diff, most_lines, whole))
        }
    }
}

fn left_out(p: &Page, around: &SnapshotSurroundings) -> Markup {
    let named = around.left_out.iter().map(|it| format!("{} ({})", it.path, spelling(it.reason)));
    let count = around.unlisted;
    let more = (count > 0).then(|| say!(p.language, "and {count} more", "e mais {count}"));
    bullets(p.t("Left out", "Ficou de fora"), &named.chain(more).collect::<Vec<_>>())
}

fn contents(p: &Page, SnapshotDiff { around, files, .. }: &SnapshotDiff) -> Markup {
    let most_lines = match files.items.len() {
        1 if p.param("path").is_some() => FILE_LINES,
        count => DIFF_LINES / count.max(1),
    };
    let commits: Vec<_> =
        around.commits.iter().map(|it| format!("{:.8} {}", it.id, it.subject)).collect();
    html! {
        (bullets(p.t("Commits that are not pushed", "Commits não enviados"), &commits))
        @for file in &files.items { (file_diff(p, file, most_lines)) }
        (left_out(p, around))
        @if let Some(next) = &files.next_cursor {
            .pager {
                a.button href=(p.with(&[("files", next)])) { (p.t("More files", "Mais arquivos")) }
            }
        }
    }
}

/// The newest of a line or a task, which `asked` names.
pub(super) async fn section(p: &Page, asked: GetSnapshotDiff) -> Markup {
    let path = p.param("path").map(str::to_owned);
    let paging = Paging { limit: Some(MOST_FILES), cursor: p.param("files").map(str::to_owned) };
    let found = p.get(GetSnapshotDiff { path, paging, ..asked }).await;
    let section = Section::new(p.t("Uncommitted work", "Trabalho sem commit"));
    match found {
        Err(error) if error.code == Code::NoSnapshot => html! {},
        Err(error) => {
            section.around(html! { p.notice { (Icon::Warning) span { (error.message) } } })
        }
        Ok(found) => {
            let aside = html! {
                (who_on(&found.agent, &found.device))
                (lines::branch(found.around.branch.non_empty()))
                (when(p, found.created_at))
            };
            section.counting(found.files.total).beside(aside).around(contents(p, &found))
        }
    }
}
