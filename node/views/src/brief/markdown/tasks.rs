//! The objective, the task, the next step, and the other tasks.

use malote_api::{
    checkpoints::{Checkpoint, NextStepValidity},
    input::short,
    library::RequiredInput,
    mail::Delivery,
    served::Piece,
    tasks::{Reopening, Task, TaskStatus, claims::LeaseStatus},
};
use malote_base::{
    ago_in,
    quoting::{inline, name},
    say,
};

use super::{BriefWords, BriefWriter, agent_name, whole};
use crate::{
    brief::item::{BriefItem, Tier},
    standing::Sample,
};

const NEXT_STEP: BriefWords = ["Next step", "Próximo passo"];
const IN_PROGRESS: BriefWords = ["In progress", "Em andamento"];

impl BriefWriter<'_> {
    pub(super) fn task_line(&self, task: &Task) -> String {
        let language = self.language;
        let mine = self.state.tasks.held.items.iter().any(|held| held.id == task.id);
        let holder = match (&task.lease, &task.assignee) {
            (Some(lease), _) => {
                let who = match mine {
                    true => language.pick("you", "você").to_owned(),
                    false => say!(
                        language,
                        "{} on {}",
                        "{} em {}",
                        agent_name(&lease.agent),
                        name(&lease.device)
                    ),
                };
                let status = match lease.status {
                    LeaseStatus::Confirmed => language.pick("confirmed", "confirmada").to_owned(),
                    LeaseStatus::Provisional => say!(
                        language,
                        "provisional, unconfirmed by {}",
                        "provisória, sem confirmação de {}",
                        lease
                            .unconfirmed_by
                            .iter()
                            .map(|device| name(device))
                            .collect::<Vec<_>>()
                            .join(", ")
                    ),
                };
                say!(
                    language,
                    ", held by {who} ({status}; ends {})",
                    ", reservada por {who} ({status}; termina {})",
                    ago_in(language, lease.until, self.now)
                )
            }
            (None, Some(agent)) => say!(
                language,
                ", the lease of {} has expired",
                ", a reserva de {} expirou",
                agent_name(agent)
            ),
            (None, None) => String::new(),
        };
        format!(
            "{} {}: {}, {}{holder}",
            short(task.id),
            inline(&task.contract.title),
            task.status.name(),
            task.contract.priority.name()
        )
    }

    pub(super) fn objective(&mut self) {
        let objective =
            Some(&self.state.project.objective).filter(|objective| !objective.is_empty());
        let item = objective.map(|text| {
            BriefItem::new(String::new()).quoting(text, "get_project").tier(Tier::Binding)
        });
        self.add(["Objective", "Objetivo"], ["objective", "objetivo"], "get_project", 0, item);
    }

    pub(super) fn task(&mut self) {
        let state = self.state;
        let language = self.language;
        let Some(task) = &state.work.subject else { return };
        let contract = &task.contract;
        let call = format!("get_task {}", short(task.id));
        let advice = match task.status {
            _ if task.ready => {
                language.pick(". Take it with claim_task", ". Reserve-a com claim_task")
            }
            TaskStatus::Todo if !task.required_inputs.iter().all(RequiredInput::is_available) => {
                language
                    .pick(". It waits for its required inputs", ". Ela espera os insumos exigidos")
            }
            TaskStatus::Todo => {
                language.pick(". It waits for other tasks", ". Ela espera outras tarefas")
            }
            TaskStatus::InReview => language.pick(
                ". A reviewer ends that with approve_task or reopen_task",
                ". Quem revisa encerra isso com approve_task ou reopen_task",
            ),
            _ if task.lease.is_some()
                && state.tasks.held.items.iter().all(|mine| mine.id != task.id) =>
            {
                match state.work.has_holder_stopped(task) {
                    true => language.pick(
                        ". Its holder has stopped: take it with claim_task and takeover",
                        ". Quem a tinha parou: tome-a com claim_task e takeover",
                    ),
                    false => {
                        language.pick(". Leave it to its holder", ". Deixe-a com quem a reservou")
                    }
                }
            }
            _ => "",
        };
        if task.status.is_over() && state.work.focus.is_none() {
            return self.add(
                ["Last task", "Última tarefa"],
                ["last task", "última tarefa"],
                call,
                0,
                [BriefItem::new(self.task_line(task)).tier(Tier::Near)],
            );
        }
        let head = BriefItem::new(self.task_line(task) + advice).tier(Tier::Core);
        let description = contract.description.iter().filter(|it| !it.is_empty()).map(|text| {
            BriefItem::new(String::new()).quoting(text, &call).major().tier(self.retelling())
        });
        let reason = task.status_reason.iter().map(|reason| {
            let by = agent_name(task.closed_by.as_deref().unwrap_or_default());
            BriefItem::new(match task.status {
                TaskStatus::InReview => {
                    say!(language, "Sent to review by {by}:", "Enviada para revisão por {by}:")
                }
                TaskStatus::Cancelled => {
                    say!(language, "Cancelled by {by}, because:", "Cancelada por {by}, porque:")
                }
                _ => language.pick("Blocked because:", "Bloqueada porque:").to_owned(),
            })
            .quoting(reason, &call)
        });
        // Until there is a newer checkpoint, the note is the next step.
        let has_moved_on = state
            .work
            .checkpoint
            .as_ref()
            .is_some_and(|last| last.sequel != NextStepValidity::Reopened);
        let reason = reason.chain(self.reopened(task).filter(|_| has_moved_on));
        let intent = task.work_intent.iter().map(|intent| {
            BriefItem::new(say!(language, "Intent: {}", "Intenção: {}", inline(&intent.objective)))
        });
        let criteria = contract.acceptance_criteria.iter().map(|it| {
            BriefItem::new(format!(
                "[{}] {}",
                if it.completed { 'x' } else { ' ' },
                inline(&it.description)
            ))
        });
        let outputs = contract.expected_outputs.iter().map(|it| {
            let locator = it.locator.as_deref().map(inline).unwrap_or_default();
            BriefItem::new(say!(
                language,
                "Expected output: {} {locator}",
                "Entrega esperada: {} {locator}",
                inline(&it.title)
            ))
        });
        let needs = contract.dependency_task_ids.iter().map(|id| {
            BriefItem::new(say!(language, "Depends on task {id:.8}", "Depende da tarefa {id:.8}"))
        });
        let source = state.subject_source.iter().flat_map(|source| {
            let tool = name(&source.mark.tool);
            let id = source.mark.id.as_deref().map(inline).unwrap_or_default();
            let labels: String =
                source.mark.labels.iter().take(10).map(|it| format!(", {}", inline(it))).collect();
            let comments = source.particulars.comments.iter().rev().take(3).map(|comment| {
                let by = comment
                    .author
                    .as_deref()
                    .map(|it| format!(" ({})", name(it)))
                    .unwrap_or_default();
                BriefItem::new(say!(language, "Comment{by}:", "Comentário{by}:"))
                    .quoting(&comment.text, &call)
            });
            [BriefItem::new(say!(
                language,
                "Imported from {tool}: {id}{labels}",
                "Importada de {tool}: {id}{labels}"
            ))]
            .into_iter()
            .chain(comments)
        });
        let terms = reason.chain(criteria).map(|it| it.tier(Tier::Core));
        let terms = [head].into_iter().chain(description).chain(terms);
        let others = intent.chain(outputs).chain(needs).chain(source).map(|it| it.tier(Tier::Near));
        let items: Vec<_> = terms.chain(others).collect();
        self.add(["Task", "Tarefa"], ["parts of the task", "partes da tarefa"], call, 0, items);
    }

    /// The tier of what tells the work over again, if its trail has the person's own words.
    fn retelling(&self) -> Tier {
        let mut featured = self.state.work.featured.iter();
        let is_told = featured.any(|it| it.is_in_hand && !it.trail.requests.is_empty());
        if is_told { Tier::Binding } else { Tier::Core }
    }

    fn reopened(&self, task: &Task) -> Option<BriefItem> {
        let language = self.language;
        let id = task.id;
        let when = self.ago(task.reopened.last()?.created_at);
        let line = say!(
            language,
            "Task {id:.8} was opened again {when}:",
            "A tarefa {id:.8} foi reaberta {when}:"
        );
        Some(
            BriefItem::new(line)
                .quoting(&Reopening::tell(language, &task.reopened), format!("get_task {id:.8}")),
        )
    }

    /// What to do when the checkpoint to go on from is on a task that is over.
    fn after_the_last_task(&self) -> BriefItem {
        let state = self.state;
        match () {
            () if state.work.focus.is_some() => self.item(
                "This task is over. reopen_task opens it again.",
                "Esta tarefa terminou. reopen_task a abre de novo.",
            ),
            () if state.tasks.ready.total > 0 => self.item(
                "No open work has a checkpoint. Claim a ready task.",
                "Nenhum trabalho aberto tem checkpoint. Reserve uma tarefa pronta.",
            ),
            () if state.in_review.total > 0 => self.item(
                "A task waits for review: approve_task or reopen_task.",
                "Uma tarefa espera revisão: approve_task ou reopen_task.",
            ),
            () => self.item(
                "No open work has a checkpoint, and no task is ready.",
                "Nenhum trabalho aberto tem checkpoint, e nenhuma tarefa está pronta.",
            ),
        }
    }

    fn next_after(&self, last: &Checkpoint) -> BriefItem {
        let language = self.language;
        let source = self.source(last);
        let line = match last.sequel {
            NextStepValidity::None => {
                say!(language, "From checkpoint {source}:", "Do checkpoint {source}:")
            }
            NextStepValidity::Reopened => say!(
                language,
                "The task was opened again after checkpoint {source}:",
                "A tarefa foi reaberta depois do checkpoint {source}:"
            ),
            NextStepValidity::Over if last.next_step.is_empty() => {
                return BriefItem::new(say!(
                    language,
                    "The last checkpoint, {source}, is on a task that is over.",
                    "O último checkpoint, {source}, é de uma tarefa que terminou."
                ))
                .tier(Tier::Core);
            }
            NextStepValidity::Over => say!(
                language,
                "Checkpoint {source} ended its task, and left this follow-up:",
                "O checkpoint {source} encerrou sua tarefa, e deixou isto para depois:"
            ),
        };
        let unnamed =
            language.pick("(It names no next step.)", "(Ele não indica o próximo passo.)");
        BriefItem::new(line)
            .quoting(if last.next_step.is_empty() { unnamed } else { &last.next_step }, whole(last))
            .carrying(Piece::next_step(last.id))
            .major()
            .tier(Tier::Vital)
    }

    pub(super) fn next_step(&mut self) {
        const NAME: BriefWords = ["next step", "próximo passo"];
        let state = self.state;
        let language = self.language;
        let last = state.work.checkpoint.as_ref();
        let left = self.code_elsewhere();
        let is_unfinished = state.work.featured.iter().any(|it| it.is_in_hand && it.is_to_go_on())
            || state.work.line_to_go_on_from().is_some_and(|it| it.line.status.is_unfinished());
        let compaction = state
            .work
            .compaction
            .as_ref()
            .filter(|saved| last.is_none_or(|last| last.id != saved.id));
        let has_left = is_unfinished || left.is_some() || compaction.is_some();
        self.add(NEXT_STEP, NAME, "list_lines", 0, left);
        if let Some(saved) = compaction {
            let head = say!(
                language,
                "You saved {} before a compaction:",
                "Você salvou {} antes de uma compactação:",
                self.source(saved)
            );
            let head = BriefItem::new(head)
                .quoting(&self.progress(&saved.summary, &saved.next_step), whole(saved))
                .carrying(Piece::next_step(saved.id))
                .major();
            self.add(
                NEXT_STEP,
                ["notes", "notas"],
                whole(saved),
                0,
                [head]
                    .into_iter()
                    .chain(self.extras(saved))
                    .map(|it| it.tier(Tier::Core))
                    .collect::<Vec<_>>(),
            );
        }
        let Some(last) = last else {
            if let Some(note) = state.work.subject.as_ref().and_then(|task| self.reopened(task)) {
                return self.add(NEXT_STEP, NAME, "get_task", 0, [note.major().tier(Tier::Vital)]);
            }
            let item = match (&state.work.subject, state.tasks.ready.total) {
                _ if has_left => return,
                (Some(_), _) => self.item(
                    "This task has no checkpoint yet.",
                    "Esta tarefa ainda não tem checkpoint.",
                ),
                (None, 0) if state.in_review.total > 0 => self.item(
                    "No checkpoint yet. A task waits for review: approve_task or reopen_task.",
                    "Ainda não há checkpoint. Uma tarefa espera revisão: approve_task ou \
                     reopen_task.",
                ),
                (None, 0) if state.work.featured.is_empty() => self.item(
                    "Nothing is recorded yet. Start with create_task, claim_task and \
                     save_checkpoint.",
                    "Nada foi registrado ainda. Comece com create_task, claim_task e \
                     save_checkpoint.",
                ),
                (None, 0) => self.item(
                    "No checkpoint yet. Save one with save_checkpoint.",
                    "Ainda não há checkpoint. Salve um com save_checkpoint.",
                ),
                (None, _) => self.item(
                    "No checkpoint yet. Claim a ready task.",
                    "Ainda não há checkpoint. Reserve uma tarefa pronta.",
                ),
            };
            return self.add(NEXT_STEP, NAME, "list_tasks", 0, [item.tier(Tier::Core)]);
        };
        if last.sequel == NextStepValidity::Over && !has_left {
            self.add(
                NEXT_STEP,
                NAME,
                "list_tasks",
                0,
                [self.after_the_last_task().tier(Tier::Core)],
            );
        }
        self.add(NEXT_STEP, NAME, whole(last), 0, [self.next_after(last)]);
        let summary = self
            .item("What was done:", "O que foi feito:")
            .quoting(&last.summary, whole(last))
            .major()
            .tier(self.retelling());
        let for_owner = last.human_summary.iter().map(|text| {
            self.item("For the project's owner:", "Para o dono do projeto:")
                .quoting(text, whole(last))
        });
        let unlisted = |delivery: &&Delivery| {
            state.mail.deliveries.open.iter().all(|open| open.id != delivery.id)
        };
        let handed_on = state.handed_on.iter().filter(unlisted).map(|delivery| {
            BriefItem::new(say!(
                language,
                "It was handed to {}.",
                "Foi passado para {}.",
                agent_name(&delivery.to)
            ))
            .quoting(&delivery.message, "get_handoff_deliveries")
        });
        let extras = self.extras(last).into_iter().chain(handed_on).map(|it| it.tier(Tier::Core));
        let items: Vec<_> = [summary].into_iter().chain(extras).chain(for_owner).collect();
        self.add(NEXT_STEP, ["summary", "resumo"], whole(last), 0, items);
    }

    fn extras(&self, checkpoint: &Checkpoint) -> Vec<BriefItem> {
        let lists = checkpoint.extras.iter().flat_map(|extras| {
            [
                (self.item("The owner asked for:", "O dono pediu:"), &extras.pedidos_do_dono),
                (self.item("Pending:", "Pendências:"), &extras.pendencias),
                (self.item("Open questions:", "Perguntas abertas:"), &extras.perguntas_abertas),
                (self.item("Files touched:", "Arquivos mexidos:"), &extras.arquivos_mexidos),
            ]
        });
        lists
            .filter(|(_, list)| !list.is_empty())
            .map(|(item, list)| item.quoting(&list.join("\n"), whole(checkpoint)))
            .collect()
    }

    /// A list of tasks less those that have a section of their own.
    pub(super) fn besides_shown(&self, part: &Sample<Task>) -> (u64, Vec<BriefItem>) {
        let shown = || self.state.work.subject.iter().chain(&self.state.work.unfinished.items);
        let others = part.items.iter().filter(|task| shown().all(|shown| shown.id != task.id));
        let others: Vec<_> = others.map(|task| self.task_item(task)).collect();
        (part.total.saturating_sub((part.items.len() - others.len()) as u64), others)
    }

    fn task_item(&self, task: &Task) -> BriefItem {
        let item = BriefItem::new(self.task_line(task));
        let last = self.state.next_steps.get(&task.id).filter(|last| !last.next_step.is_empty());
        let note = (last.is_none() && !task.reopened.is_empty())
            .then(|| Reopening::tell(self.language, &task.reopened));
        match (task.status_reason.as_ref().or(note.as_ref()), last) {
            (Some(reason), _) => item.quoting(reason, format!("get_task {}", short(task.id))),
            (None, Some(last)) => item
                .quoting(
                    &say!(self.language, "Next: {}", "A seguir: {}", last.next_step),
                    whole(last),
                )
                .carrying(Piece::next_step(last.id)),
            (None, None) => item,
        }
    }

    pub(super) fn all_tasks(&mut self, tasks: &Sample<Task>) {
        let items: Vec<_> = tasks.items.iter().map(|task| self.task_item(task)).collect();
        self.add(["Tasks", "Tarefas"], ["tasks", "tarefas"], "list_tasks", tasks.total, items);
    }

    pub(super) fn other_tasks(&mut self) {
        let state = self.state;
        let unfinished = Tier::Near
            .for_first(1, state.work.unfinished.items.iter().map(|task| self.task_item(task)));
        self.add(
            ["Other unfinished work", "Outros trabalhos inacabados"],
            ["unfinished tasks", "tarefas inacabadas"],
            "list_tasks",
            state.work.unfinished.total,
            unfinished,
        );
        for (heading, name, call, part) in [
            (IN_PROGRESS, ["tasks you hold", "tarefas suas"], "list_tasks", &state.tasks.held),
            (
                IN_PROGRESS,
                ["tasks in progress", "tarefas em andamento"],
                "list_tasks",
                &state.tasks.out_of_reach,
            ),
            (
                ["Ready tasks", "Tarefas prontas"],
                ["ready tasks", "tarefas prontas"],
                "list_tasks ready",
                &state.tasks.ready,
            ),
        ] {
            let (total, items) = self.besides_shown(part);
            self.add(heading, name, call, total, Tier::Near.for_first(1, items));
        }
    }
}
