//! The marked block in a project's instruction files.

use std::ops::Range;

use crate::editing::{Fault, FileText};

pub const SHARED_FILE: &str = "AGENTS.md";
const BEGIN: &str = "<!-- malote:begin -->";
const END: &str = "<!-- malote:end -->";

pub const LESSON: &str = "\
## Malote

If the `malote` MCP server is there, it carries this project's work from one agent to the next.

- Call `get_resume_brief` first, and `claim_task` before you work on a task.
- Call `save_checkpoint` after each real step: you may be cut off with no last turn.
- End with `finalize_work`, to finish, block or hand off the task.
- Run checks as `malote run -- CMD`, which records them as evidence.
- `malote resume --apply` lays down a predecessor's uncommitted work.
";
pub const IMPORT: &str = "@AGENTS.md\n";

/// Adds the block, or brings it up to date where it stands.
pub fn put_block(text: &mut FileText, lines: &str) -> Result<(), Fault> {
    let block = format!("{BEGIN}\n{lines}{END}\n");
    match find_block(text)? {
        None => text.append_paragraph(&block),
        // A formatter may have spaced it differently.
        Some(old) if text.body[old.clone()].split_whitespace().eq(block.split_whitespace()) => {}
        Some(old) => text.body.replace_range(old, &block.replace('\n', text.newline)),
    }
    Ok(())
}

pub fn remove_block(text: &mut FileText) -> Result<(), Fault> {
    while let Some(block) = find_block(text)? {
        text.body.replace_range(text.paragraph_start(block.start)..block.end, "");
    }
    Ok(())
}

/// Clients do not follow an import inside a code block.
pub fn imports_shared_file(text: &FileText) -> bool {
    let prose = text.body.split("```").step_by(2);
    prose.flat_map(str::split_whitespace).any(|word| matches!(word, "@AGENTS.md" | "@./AGENTS.md"))
}

fn find_block(text: &FileText) -> Result<Option<Range<usize>>, Fault> {
    let lines_with = |marker| {
        let starts = text.body.match_indices(marker).map(|(start, _)| start);
        starts.filter(|&start| text.line_start(start) == start)
    };
    let mut begins = lines_with(BEGIN);
    match (begins.next(), lines_with(END).next()) {
        (None, None) => Ok(None),
        (Some(begin), Some(end)) if begin < end && begins.all(|next| next > end) => {
            let line_end = text.line_end(end);
            let end = end + END.len();
            let ends_line = text.body[end..line_end].trim().is_empty();
            Ok(Some(begin..if ends_line { line_end } else { end }))
        }
        _ => Err(format!("has `{BEGIN}` and `{END}` lines that do not pair up")),
    }
}
