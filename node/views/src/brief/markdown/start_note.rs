//! What a new session is told when it has nothing to take over: the rules that bind any work, its
//! mail, and a word on the other work.

use malote_api::work::lines::{Line, LineStatus};
use malote_base::say;
use malote_records::Context;

use super::{BriefWords, BriefWriter, whole};
use crate::brief::{
    budget::Outline,
    gather::BriefState,
    item::{BriefItem, Tier},
};

const LISTED_REQUEST: usize = 60;
const OTHER_WORK: BriefWords = ["Other work", "Outros trabalhos"];

pub(in crate::brief) fn start_note(context: &Context<'_>, state: &BriefState) -> Outline {
    let mut writer = BriefWriter::new(context, state);
    writer.half_applied();
    writer.objective();
    writer.constraints();
    writer.lost_leases();
    writer.forced_gates();
    writer.new_mail();
    writer.other_work();
    let mut outline = writer.finish(["Brief", "Resumo"], "get_resume_brief");
    outline.opening += context.language.pick(
        "No work waits for this session. To go on with earlier work, call get_resume_brief.\n",
        "Nenhum trabalho espera esta sessão. Para continuar um anterior, chame get_resume_brief.\n",
    );
    outline
}

impl BriefWriter<'_> {
    fn constraints(&mut self) {
        self.charter();
        if let Some(charter) = self.sections.last_mut() {
            charter.items.retain(|item| item.tier == Tier::Binding);
            charter.items.iter_mut().for_each(|item| item.tier = Tier::Core);
            charter.total = charter.items.len() as u64;
        }
    }

    fn new_mail(&mut self) {
        let mail = &self.state.mail;
        let questions = &mail.unresolved;
        let unread = mail.unread_besides(&Vec::from_iter(&questions.open));
        let total = questions.open_total + unread.total;
        let all = questions.open.iter().chain(unread.items);
        let items = Tier::Core.for_first(1, all.map(|message| self.message(message, "")));
        self.add(["Mail", "Mensagens"], ["messages", "mensagens"], "get_inbox", total, items);
    }

    fn other_work(&mut self) {
        let state = self.state;
        let work = &state.work;
        let lines = work.featured.iter().map(|featured| &featured.line);
        let is_open = |line: &&Line| {
            let is_live = matches!(line.status, LineStatus::Working | LineStatus::Waiting);
            line.is_abandoned() || (is_live && line.resumed_by.is_none())
        };
        let lines = lines.chain(&work.other_lines.items).filter(is_open);
        let lines =
            Tier::Vital.for_first(1, lines.map(|line| self.listed_line(line, LISTED_REQUEST)));
        self.add(OTHER_WORK, ["lines of work", "linhas de trabalho"], "list_lines", 0, lines);

        let task = work.subject.iter().filter(|task| !task.status.is_over()).map(|task| {
            let task = self.task_line(task);
            BriefItem::new(say!(self.language, "Task {task}", "Tarefa {task}")).tier(Tier::Binding)
        });
        let next = work.checkpoint.iter().filter(|last| !last.next_step.is_empty()).map(|last| {
            self.item("The last checkpoint's next step:", "Próximo passo do último checkpoint:")
                .quoting(&last.next_step, whole(last))
        });
        let counts = [
            (["Ready tasks", "Tarefas prontas"], state.tasks.ready.total),
            (["Open blockers", "Bloqueios abertos"], state.blockers.total),
            (["Decisions in force", "Decisões em vigor"], state.decisions.total),
        ];
        let counts = counts.into_iter().filter(|&(_, count)| count > 0).map(
            |([english, portuguese], count)| {
                format!("{}: {count}.", self.language.pick(english, portuguese))
            },
        );
        let counts = Some(Vec::from_iter(counts).join(" ")).filter(|counts| !counts.is_empty());
        let counts = counts.map(|counts| BriefItem::new(counts).tier(Tier::Binding));
        let items = Vec::from_iter(task.chain(next).chain(counts));
        self.add(OTHER_WORK, ["tasks", "tarefas"], "list_tasks", 0, items);
    }
}
