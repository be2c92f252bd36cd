//! What binds the work: the charter, the task's required inputs, blockers, decisions and lessons;
//! and what waits for the person.

use malote_api::{governance::GovernedStatus, library::Validity, served::Piece};
use malote_base::{quoting::inline, say};
use malote_records::retired;

use super::{BriefWriter, agent_name, attention::ATTENTION, records::DECISIONS};
use crate::{
    brief::{
        item::{BriefItem, Tier, by_tier},
        related::Bearing,
    },
    standing::Sample,
};

/// The board and the backlog are only a glimpse.
const MOST_GLIMPSED: usize = 3;

impl BriefWriter<'_> {
    pub(super) fn charter(&mut self) {
        let parts = self.state.charter.iter().flat_map(|charter| charter.text.parts.named());
        let items = parts.map(|([english, portuguese], text)| {
            BriefItem::new(format!("{}:", self.language.pick(english, portuguese)))
                .quoting(text, "get_charter")
                .major()
                .tier(Tier::Binding.only_if(english == "Constraints"))
        });
        self.add(
            ["Charter", "Charter"],
            ["parts of the charter", "partes do charter"],
            "get_charter",
            0,
            items.collect::<Vec<_>>(),
        );
    }

    pub(super) fn required_inputs(&mut self) {
        let (language, Some(task)) =
            (self.language, self.state.work.subject.as_ref().filter(|task| !task.status.is_over()))
        else {
            return;
        };
        let items = task.required_inputs.iter().map(|input| {
            match input.entry.as_ref().filter(|_| input.is_available()) {
                Some(entry) => {
                    let id = entry.item.id;
                    let revision = &entry.revision;
                    let line = say!(
                        language,
                        "{id:.8} {}, revision {} ({}):",
                        "{id:.8} {}, revisão {} ({}):",
                        inline(&input.title),
                        revision.revision,
                        revision.content.declared_validity.name()
                    );
                    let body = match revision.content.declared_validity {
                        Validity::Outdated => retired::placeholder(language),
                        _ => &revision.content.body,
                    };
                    BriefItem::new(line).quoting(body, format!("get_content {id:.8}")).major()
                }
                None => BriefItem::new(say!(
                    language,
                    "{} is {}, so the task cannot be claimed.",
                    "{} está {}, e a tarefa não pode ser reservada.",
                    inline(&input.title),
                    input.status.name()
                )),
            }
        });
        self.add(
            ["Required inputs", "Insumos obrigatórios"],
            ["required inputs", "insumos"],
            format!("get_task {:.8}", task.id),
            0,
            items.map(|item| item.tier(Tier::Near)).collect::<Vec<_>>(),
        );
    }

    pub(super) fn blockers(&mut self) {
        let language = self.language;
        let Sample { total, items } = &self.state.blockers;
        let items = items.iter().map(|blocker| {
            let task = blocker
                .task_id
                .map(|task| say!(language, ", on task {task:.8}", ", na tarefa {task:.8}"))
                .unwrap_or_default();
            let assignee = blocker
                .assignee
                .as_ref()
                .map(|agent| say!(language, ", for {}", ", para {}", agent_name(agent)))
                .unwrap_or_default();
            let id = blocker.id;
            let by = self.by(&blocker.opened_by, &blocker.device, blocker.created_at);
            let line = say!(
                language,
                "Blocker {id:.8} {} ({}{task}{assignee}), by {by}:",
                "Bloqueio {id:.8} {} ({}{task}{assignee}), de {by}:",
                inline(&blocker.title),
                blocker.status.name()
            );
            let workaround = blocker
                .resolution
                .iter()
                .filter(|_| blocker.status == GovernedStatus::Mitigated)
                .map(|note| format!("\n{note}"));
            BriefItem::new(line)
                .quoting(&(blocker.body.clone() + &workaround.collect::<String>()), "list_blockers")
                .carrying(Piece::record(blocker.id))
                .tier(match blocker.task_id {
                    None => Tier::Near,
                    task => Tier::Core.only_if(self.state.work.includes(task)),
                })
        });
        self.add(
            ATTENTION,
            ["open blockers", "bloqueios abertos"],
            "list_blockers",
            *total,
            by_tier(items),
        );
    }

    pub(super) fn waiting_for_others(&mut self) {
        let language = self.language;
        let state = self.state;
        let (total, reviews) = self.besides_shown(&state.in_review);
        self.add(
            ATTENTION,
            ["tasks in review", "tarefas em revisão"],
            "list_tasks in_review",
            total,
            reviews,
        );
        let approvals = state.approvals.items.iter().map(|approval| {
            let id = approval.id;
            let by = self.by(&approval.proposed_by, &approval.device, approval.created_at);
            BriefItem::new(say!(
                language,
                "Approval {id:.8} {} waits for the person; asked by {by}.",
                "A aprovação {id:.8} {} espera a pessoa; pedida por {by}.",
                inline(&approval.title)
            ))
        });
        self.add(
            ATTENTION,
            ["approvals", "aprovações"],
            "list_approvals",
            state.approvals.total,
            approvals.collect::<Vec<_>>(),
        );
    }

    pub(super) fn accepted_decisions(&mut self) {
        let Sample { total, items } = &self.state.decisions;
        let items = items.iter().map(|decision| {
            let id = decision.id;
            let by = agent_name(decision.accepted_by.as_deref().unwrap_or(&decision.proposed_by));
            let line = say!(
                self.language,
                "{id:.8} {}, in force; accepted by {by}{}:",
                "{id:.8} {}, em vigor; aceita por {by}{}:",
                inline(&decision.title),
                self.age(decision.updated_at)
            );
            BriefItem::new(line)
                .quoting(&decision.body, "get_decisions")
                .carrying(Piece::record(id))
        });
        let Bearing { ids, close } = &self.state.related.decisions;
        let close =
            self.state.decisions.items.iter().rposition(|it| ids[..*close].contains(&it.id));
        let items = Tier::Binding.for_first(close.map_or(0, |last| last + 1), items);
        self.add(
            DECISIONS,
            ["accepted decisions", "decisões aceitas"],
            "get_decisions",
            *total,
            items,
        );
    }

    pub(super) fn lessons(&mut self) {
        let Sample { total, items } = &self.state.lessons;
        let items = items.iter().map(|lesson| {
            BriefItem::new(format!("{:.8}, {}:", lesson.id, agent_name(&lesson.origem)))
                .quoting(&lesson.texto, "list_lessons")
        });
        self.add(
            ["Lessons", "Lições"],
            ["lessons", "lições"],
            "list_lessons",
            *total,
            items.collect::<Vec<_>>(),
        );
    }

    pub(super) fn board_and_backlog(&mut self) {
        let language = self.language;
        let state = self.state;
        let cards = state.cards.items.iter().take(MOST_GLIMPSED).map(|card| {
            let mark = if card.needs_owner {
                language.pick(", needs the person", ", precisa da pessoa")
            } else {
                ""
            };
            BriefItem::new(format!(
                "{:.8} {}: {}{mark}",
                card.id,
                inline(&card.title),
                card.column.name()
            ))
        });
        self.add(["Board", "Quadro"], ["cards", "cartões"], "get_board", state.cards.total, cards);
        let items = state.backlog.items.iter().take(MOST_GLIMPSED).map(|item| {
            BriefItem::new(format!(
                "{:.8} {}: {}, {}",
                item.id,
                inline(&item.title),
                item.stage.name(),
                item.priority.name()
            ))
        });
        self.add(
            ["Backlog", "Backlog"],
            ["backlog items", "itens do backlog"],
            "get_backlog",
            state.backlog.total,
            items,
        );
    }
}
