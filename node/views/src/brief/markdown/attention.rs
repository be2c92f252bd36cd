//! What needs attention, and the mail.

use malote_agents::clients;
use malote_api::{
    input::short,
    mail::{Delivery, MailMessage},
    served::Piece,
};
use malote_base::{
    quoting::{self, inline, name},
    say,
};

use super::{BriefWords, BriefWriter, agent_name, whole};
use crate::{
    brief::{
        item::{BriefItem, Tier},
        whole_project::ProjectLists,
    },
    standing::Sample,
};

pub(super) const ATTENTION: BriefWords = ["Needs attention", "Atenção"];
const HANDOFFS: BriefWords = ["handoffs", "passagens"];
const MESSAGES: BriefWords = ["messages", "mensagens"];

impl BriefWriter<'_> {
    pub(super) fn message(&self, message: &MailMessage, advice: &str) -> BriefItem {
        let kind = message.kind.name();
        let id = message.id;
        let by = self.by(&message.from, &message.device, message.created_at);
        let line = say!(
            self.language,
            "{kind} {id:.8}{} from {by}{advice}:",
            "{kind} {id:.8}{} de {by}{advice}:",
            self.flag(message.late)
        );
        BriefItem::new(line).quoting(&message.body, "get_inbox")
    }

    fn handoff(&self, delivery: &Delivery, advice: &str) -> BriefItem {
        let language = self.language;
        let shown = self.state.work.checkpoint.as_ref();
        let task = delivery.task.as_ref().map(|task| {
            say!(
                language,
                ", on task {} {}",
                ", na tarefa {} {}",
                short(task.id),
                inline(&task.contract.title)
            )
        });
        let id = delivery.id;
        let by = self.by(&delivery.from, &delivery.device, delivery.created_at);
        let line = say!(
            language,
            "Handoff {id:.8}{} from {by}{}{advice}",
            "Passagem {id:.8}{} de {by}{}{advice}",
            self.flag(delivery.late),
            task.unwrap_or_default()
        );
        let unseen = delivery
            .checkpoint
            .iter()
            .filter(|checkpoint| shown.is_none_or(|shown| shown.id != checkpoint.id));
        let next_step = unseen.clone().map(|checkpoint| Piece::next_step(checkpoint.id));
        let notes = unseen.map(|checkpoint| {
            if checkpoint.next_step.is_empty() {
                return say!(language, "Done: {}", "Feito: {}", checkpoint.summary);
            }
            say!(
                language,
                "Next: {}\nDone: {}",
                "A seguir: {}\nFeito: {}",
                checkpoint.next_step,
                checkpoint.summary
            )
        });
        let text =
            [delivery.message.clone()].into_iter().chain(notes).collect::<Vec<_>>().join("\n");
        next_step.fold(
            BriefItem::new(line).quoting(text.trim(), "get_handoff_deliveries"),
            BriefItem::carrying,
        )
    }

    fn handoffs(&mut self) {
        let handoffs = self.state.mail.handoffs();
        let advice = self.language.pick(
            ". Confirm it with acknowledge_handoff_delivery.",
            ". Confirme com acknowledge_handoff_delivery.",
        );
        let items: Vec<_> =
            handoffs.items.iter().map(|delivery| self.handoff(delivery, advice)).collect();
        self.add(
            ATTENTION,
            HANDOFFS,
            "get_handoff_deliveries",
            handoffs.total,
            Tier::Core.for_first(2, items),
        );
    }

    fn conflicts(&mut self) {
        let state = self.state;
        let language = self.language;
        let contested =
            state.work.checkpoints.items.iter().filter(|checkpoint| checkpoint.contested).map(
                |checkpoint| {
                    let line = say!(
                        language,
                        "Contested checkpoint {}, made under a lease that another claim overrode:",
                        "Checkpoint contestado {}, feito sob uma reserva que outra superou:",
                        self.source(checkpoint)
                    );
                    BriefItem::new(line).quoting(
                        &self.progress(&checkpoint.summary, &checkpoint.next_step),
                        whole(checkpoint),
                    )
                },
            );
        self.add(
            ATTENTION,
            ["contested checkpoints", "checkpoints contestados"],
            "list_checkpoints",
            0,
            Tier::Core.for_first(2, contested),
        );

        let conflicts = state.conflicts.items.iter().map(|conflict| {
            let versions = conflict.versions.iter().map(|version| {
                let mark =
                    if version.current { language.pick(" (in effect)", " (em vigor)") } else { "" };
                say!(
                    language,
                    "{} on {}{mark}: {}",
                    "{} em {}{mark}: {}",
                    agent_name(&version.agent),
                    version.device,
                    version.value
                )
            });
            let line = say!(
                language,
                "Conflict {}, for resolve_conflict:",
                "Conflito {}, para resolve_conflict:",
                short(conflict.id)
            );
            BriefItem::new(line).quoting(
                &[conflict.summary.clone()]
                    .into_iter()
                    .chain(versions)
                    .collect::<Vec<_>>()
                    .join("\n"),
                "list_conflicts",
            )
        });
        self.add(
            ATTENTION,
            ["conflicts", "conflitos"],
            "list_conflicts",
            state.conflicts.total,
            Tier::Core.for_first(1, conflicts),
        );
    }

    pub(super) fn checkpoint_blockers(&mut self) {
        let language = self.language;
        let blockers = self.state.work.checkpoint.iter().flat_map(|checkpoint| {
            let line = say!(
                language,
                "Blocker in checkpoint {}:",
                "Bloqueio no checkpoint {}:",
                short(checkpoint.id)
            );
            checkpoint.blockers.iter().enumerate().map(move |(position, text)| {
                BriefItem::new(line.clone())
                    .quoting(text, whole(checkpoint))
                    .carrying(Piece::blocker(checkpoint.id, position))
                    .tier(Tier::Core)
            })
        });
        self.add(ATTENTION, ["blockers", "bloqueios"], "list_checkpoints", 0, blockers);
    }

    pub(super) fn lost_leases(&mut self) {
        let items = self.state.lost_leases.iter().map(|(_, notice)| {
            let named = clients::all().filter(|client| client.agent_name() != client.name());
            let notice = named.fold(quoting::plain(notice), |notice, client| {
                notice.replace(client.agent_name(), client.title())
            });
            BriefItem::new(notice).tier(Tier::Core)
        });
        self.add(ATTENTION, ["lost leases", "reservas perdidas"], "list_tasks", 0, items);
    }

    pub(super) fn attention(&mut self, paused: bool) {
        let state = self.state;
        let language = self.language;
        self.lost_leases();
        self.handoffs();
        self.conflicts();
        self.blockers();
        self.checkpoint_blockers();

        let advice =
            language.pick(", for resolve_message_attention", ", para resolve_message_attention");
        let questions: Vec<_> = state
            .mail
            .unresolved
            .open
            .iter()
            .map(|message| self.message(message, advice))
            .collect();
        self.add(
            ATTENTION,
            ["questions", "perguntas"],
            "get_inbox",
            state.mail.unresolved.open_total,
            Tier::Near.for_first(1, questions),
        );
        let (total, blocked) = self.besides_shown(&state.blocked);
        self.add(ATTENTION, ["blocked tasks", "tarefas bloqueadas"], "list_tasks", total, blocked);
        self.waiting_for_others();
        let overlaps: Vec<_> = state
            .overlaps
            .iter()
            .map(|overlap| {
                self.item("Overlap:", "Sobreposição:").quoting(&overlap.explanation, "get_task")
            })
            .collect();
        self.add(
            ATTENTION,
            ["overlaps", "sobreposições"],
            "list_tasks",
            0,
            Tier::Core.for_first(1, overlaps),
        );

        let silent = state.silent_devices.iter().map(|device| {
            let heard = match device.last_seen {
                Some(seen) => say!(
                    language,
                    "was last heard from {}",
                    "deu notícia pela última vez {}",
                    self.ago(seen)
                ),
                None => language.pick("has not been heard from", "nunca deu notícia").to_owned(),
            };
            BriefItem::new(say!(
                language,
                "Device {} {heard}; it may hold newer work.",
                "O dispositivo {} {heard}; pode ter trabalho mais novo.",
                name(&device.name)
            ))
        });
        let pause = paused.then(|| {
            self.item(
                "Sync is paused on this device.",
                "A sincronização está pausada neste dispositivo.",
            )
        });
        self.add(
            ATTENTION,
            ["silent devices", "dispositivos calados"],
            "get_status",
            0,
            Tier::Core.for_first(2, pause.into_iter().chain(silent)),
        );
    }

    pub(super) fn inbox(&mut self) {
        let mail = &self.state.mail;
        let Sample { total, items } = mail.unread_besides(&Vec::from_iter(&mail.unresolved.open));
        let unread: Vec<_> = items.into_iter().map(|message| self.message(message, "")).collect();
        self.add(["Unread messages", "Mensagens não lidas"], MESSAGES, "get_inbox", total, unread);
    }

    /// To whomever it was sent.
    pub(super) fn all_mail(&mut self, mail: &ProjectLists) {
        let to = |agent: &str| say!(self.language, ", to {}", ", para {}", agent_name(agent));
        let deliveries: Vec<_> = mail
            .deliveries
            .items
            .iter()
            .map(|delivery| self.handoff(delivery, &to(&delivery.to)))
            .collect();
        let messages: Vec<_> = mail
            .messages
            .items
            .iter()
            .map(|message| self.message(message, &to(&message.to)))
            .collect();
        self.add(
            ["Handoffs", "Passagens de trabalho"],
            HANDOFFS,
            "get_handoff_deliveries",
            mail.deliveries.total,
            deliveries,
        );
        self.add(["Messages", "Mensagens"], MESSAGES, "get_project", mail.messages.total, messages);
    }
}
