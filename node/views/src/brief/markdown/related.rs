//! What the project remembers that bears on the work.

use malote_base::{
    quoting::{inline, name},
    say,
};

use super::{BriefWriter, agent_name};
use crate::brief::item::{BriefItem, Tier};

impl BriefWriter<'_> {
    pub(super) fn known_errors(&mut self) {
        let language = self.language;
        let items = self.state.related.errors.iter().map(|error| {
            let id = error.head.id;
            let title = inline(&error.title);
            let by = format!(
                "{}{}",
                agent_name(error.head.agent_key.as_deref().unwrap_or_default()),
                self.age(error.head.created_at)
            );
            let line = match error.solution {
                Some(_) => say!(
                    language,
                    "{id:.8} {title} ({by}), solved by:",
                    "{id:.8} {title} ({by}), resolvido com:"
                ),
                None => say!(
                    language,
                    "{id:.8} {title} ({by}), with no solution:",
                    "{id:.8} {title} ({by}), sem solução:"
                ),
            };
            BriefItem::new(line).quoting(
                error.solution.as_ref().unwrap_or(&error.error_text),
                format!("get_memory {id:.8}"),
            )
        });
        let heading = ["Known errors that bear on this", "Erros conhecidos ligados a isto"];
        self.add(
            heading,
            ["known errors", "erros conhecidos"],
            "recall",
            0,
            Tier::Binding.for_first(self.state.related.close_errors, items),
        );
    }

    pub(super) fn memories(&mut self) {
        let items = self.state.related.memories.iter().map(|memory| {
            let id = memory.head.id;
            let title = memory.title.as_deref().map(|it| format!(" {}", inline(it)));
            let kind = name(&memory.memory_type);
            let by = agent_name(memory.head.agent_key.as_deref().unwrap_or_default());
            let line = format!(
                "{id:.8} {kind}{} ({by}{}):",
                title.unwrap_or_default(),
                self.age(memory.head.created_at)
            );
            BriefItem::new(line).quoting(&memory.content, format!("get_memory {id:.8}"))
        });
        let heading = ["Memories that bear on this", "Memórias ligadas a isto"];
        self.add(heading, ["memories", "memórias"], "recall", 0, Tier::Near.for_first(2, items));
    }
}
