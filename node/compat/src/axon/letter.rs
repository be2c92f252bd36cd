//! Where we stopped: a letter for an owner who comes back after a while. Its fields have Axon
//! Works' Portuguese names.

use std::collections::BTreeMap;

use malote_api::{
    Op, Result,
    backlog::BacklogStage,
    board::Column,
    checkpoints::Checkpoint,
    drafts::WorkDraft,
    governance::charter::Charter,
    tasks::{Task, TaskStatus},
};
use malote_base::{fit, say};
use malote_records::{
    Context, backlog, board, checkpoints, drafts, fields, governance::charter, projects, work,
};
use malote_store::{RecordId, SpaceId, Timestamp};
use malote_views::standing::{DAY, Sample, finished, lines::WhoWorks, obstacles, tasks, waiting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::insights::{self, GetProjectInsights, Signal};

/// Of finished tasks, and of checkpoints.
const MOST_DONE: usize = 5000;
const MOST_OF_A_KIND: usize = 100;
const MOST_SHOWN: usize = 5;
const LONGEST_DETAIL: usize = 300;
const OLD_CHARTER_DAYS: u32 = 14;
const CHECKPOINTS_SINCE_CHARTER: usize = 5;

/// Get a letter for someone who comes back to the project: where it stopped, what was done, what is
/// left and what waits for them.
#[derive(Deserialize, JsonSchema)]
pub struct GetWhereWeStopped {}

impl Op for GetWhereWeStopped {
    const NAME: &str = "get_where_we_stopped";
    type Output = Letter;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Letter {
    projeto: LetterProject,
    ultima_atividade: Timestamp,
    dias_parado: u64,
    em_uma_frase: Option<String>,
    /// In the 7 days before the last activity, newest first.
    feito_recente: Vec<LetterDone>,
    /// All that is older.
    feito_por_mes: Vec<LetterMonth>,
    falta: LetterLeft,
    /// The newest undelivered draft.
    rascunho_automatico: Option<WorkDraft>,
    salvamentos: Vec<Checkpoint>,
    ultimo_registro_eh_salvamento: bool,
    proximo_pronto: Vec<LetterOpen>,
    avisos: Vec<String>,
    avisos_da_retomada: Vec<String>,
    saude: BTreeMap<&'static str, Signal>,
    omitted: LetterOmissions,
}

/// For each kind of record that has more than the letter takes, how many it left out.
#[derive(Default, Serialize, JsonSchema)]
struct LetterOmissions(BTreeMap<&'static str, u64>);

impl LetterOmissions {
    /// Gives back the start of a list, and notes how much of the whole that lacks.
    fn rest_of<T>(&mut self, kind: &'static str, list: impl Into<Sample<T>>) -> Vec<T> {
        let list = list.into();
        if let lacking @ 1.. = list.left_out() {
            self.0.insert(kind, lacking);
        }
        list.items
    }
}

#[derive(Serialize, JsonSchema)]
struct LetterProject {
    id: SpaceId,
    nome: String,
    objetivo: String,
}

#[derive(Serialize, JsonSchema)]
struct LetterDone {
    origem: &'static str,
    id: RecordId,
    texto: String,
    quando: Timestamp,
}

#[derive(Serialize, JsonSchema)]
struct LetterMonth {
    mes: String,
    itens: Vec<LetterDone>,
}

#[derive(Clone, Serialize, JsonSchema)]
struct LetterOpen {
    origem: &'static str,
    id: RecordId,
    titulo: String,
    detalhe: String,
    etapa: &'static str,
    versao: u64,
}

#[derive(Default, Serialize, JsonSchema)]
struct LetterLeft {
    precisa_de_voce: Vec<LetterOpen>,
    travado: Vec<LetterOpen>,
    em_andamento: Vec<LetterOpen>,
    a_fazer: Vec<LetterOpen>,
    ideias: Vec<LetterOpen>,
}

fn open(
    origem: &'static str,
    id: RecordId,
    titulo: String,
    detail: &str,
    etapa: &'static str,
    versao: u64,
) -> LetterOpen {
    LetterOpen { origem, id, titulo, detalhe: fit::clip(detail, LONGEST_DETAIL), etapa, versao }
}

fn task_item(task: Task) -> LetterOpen {
    let detail = task.status_reason.or(task.contract.description).unwrap_or_default();
    open("tarefa", task.id, task.contract.title, &detail, task.status.name(), task.version)
}

fn left(context: &Context<'_>, omitted: &mut LetterOmissions) -> Result<LetterLeft> {
    let mut left = LetterLeft::default();
    let approvals = waiting::approvals(context, MOST_OF_A_KIND)?;
    for it in omitted.rest_of("approvals", approvals) {
        left.precisa_de_voce.push(open(
            "aprovacao",
            it.id,
            it.title,
            &it.rationale,
            "pending",
            it.version,
        ));
    }
    let decisions = waiting::proposed_decisions(context, MOST_OF_A_KIND)?;
    for it in omitted.rest_of("decisions", decisions) {
        left.precisa_de_voce.push(open(
            "decisao",
            it.id,
            it.title,
            &it.body,
            it.status.name(),
            it.version,
        ));
    }
    let blockers = obstacles::blockers(context, None, MOST_OF_A_KIND)?;
    for it in omitted.rest_of("blockers", blockers) {
        left.travado.push(open(
            "bloqueio",
            it.id,
            it.title,
            &it.body,
            it.status.name(),
            it.version,
        ));
    }
    let with_status = |status| tasks::with_status(context, status, MOST_OF_A_KIND);
    for (kind, found, list) in [
        (
            "in_review",
            waiting::tasks_in_review(context, MOST_OF_A_KIND)?,
            &mut left.precisa_de_voce,
        ),
        ("blocked", obstacles::blocked_tasks(context, MOST_OF_A_KIND)?, &mut left.travado),
        ("in_progress", with_status(TaskStatus::InProgress)?, &mut left.em_andamento),
        ("todo", with_status(TaskStatus::Todo)?, &mut left.a_fazer),
    ] {
        list.extend(omitted.rest_of(kind, found).into_iter().map(task_item));
    }
    for card in omitted.rest_of("cards", board::most_pressing(context, MOST_OF_A_KIND)?) {
        let list = match card.column {
            _ if card.needs_owner => &mut left.precisa_de_voce,
            Column::Blocked => &mut left.travado,
            Column::Pending => &mut left.a_fazer,
            Column::Ideas => &mut left.ideias,
            _ => &mut left.em_andamento,
        };
        list.push(open(
            "cartao",
            card.id,
            card.title,
            &card.description,
            card.column.name(),
            card.version,
        ));
    }
    for item in omitted.rest_of("backlog", backlog::most_urgent(context, MOST_OF_A_KIND)?) {
        let list =
            if item.stage == BacklogStage::Ready { &mut left.a_fazer } else { &mut left.ideias };
        list.push(open(
            "backlog",
            item.id,
            item.title,
            &item.description,
            item.stage.name(),
            item.version,
        ));
    }
    Ok(left)
}

/// How many tasks are done, and the last to be finished.
fn finished_tasks(context: &Context<'_>) -> Result<(u64, Vec<LetterDone>)> {
    let view = context.view;
    let mut done = Vec::new();
    for finished in finished::tasks(context)?.take(MOST_DONE) {
        let finished = finished?;
        let texto = fields::title(view, &view.record(finished.task)?)?;
        done.push(LetterDone { origem: "tarefa", id: finished.task, texto, quando: finished.at });
    }
    Ok((tasks::count(context, TaskStatus::Done)?, done))
}

pub fn get_where_we_stopped(context: &Context<'_>, _: GetWhereWeStopped) -> Result<Letter> {
    let language = context.language;
    let project = projects::show(context)?;
    let mut omitted = LetterOmissions::default();
    let falta = left(context, &mut omitted)?;
    let (total, saved) = checkpoints::newest_first(context, None)?;
    let saved = saved.take(MOST_DONE).collect::<Result<Vec<_>>>()?;
    let saved = omitted.rest_of("checkpoints", (total, saved));
    let (snapshots, milestones): (Vec<_>, Vec<_>) =
        saved.iter().partition(|checkpoint| checkpoint.extras.is_some());

    let mut done = omitted.rest_of("done", finished_tasks(context)?);
    done.extend(board::done(context)?.into_iter().map(|(card, quando)| LetterDone {
        origem: "cartao",
        id: card.id,
        texto: card.title,
        quando,
    }));
    done.extend(milestones.iter().filter_map(|it| {
        Some(LetterDone {
            origem: "checkpoint",
            id: it.id,
            texto: it.human_summary.clone()?,
            quando: it.created_at,
        })
    }));
    done.sort_by_key(|done| std::cmp::Reverse(done.quando));
    let (recent, older): (Vec<_>, Vec<_>) =
        done.into_iter().partition(|done| project.updated_at.since(done.quando) <= 7 * DAY);
    let mut months = BTreeMap::<_, Vec<_>>::new();
    older.into_iter().for_each(|done| {
        months.entry(format!("{:.7}", done.quando.to_string())).or_default().push(done)
    });

    let ready = tasks::ready(context, MOST_SHOWN)?.items;
    let mut ready: Vec<_> = ready.into_iter().map(task_item).collect();
    ready.extend(
        falta
            .a_fazer
            .iter()
            .filter(|open| open.origem != "tarefa")
            .take(MOST_SHOWN - ready.len())
            .cloned(),
    );

    let insights = insights::get_project_insights(context, GetProjectInsights {})?;
    let stalled =
        insights.stalled_tasks.iter().map(|task| format!("{}: {}", task.task_title, task.reason));
    let mut avisos: Vec<_> = insights
        .next_actions
        .iter()
        .map(|action| format!("{}: {}", action.title, action.reason))
        .chain(stalled)
        .take(MOST_OF_A_KIND)
        .collect();
    let total = (insights.next_actions.len() + insights.stalled_tasks.len()) as u64;
    avisos = omitted.rest_of("avisos", (total, avisos));
    let lines = omitted.rest_of("lines", work::recent_lines(context, MOST_OF_A_KIND)?);
    let cut_off = WhoWorks::among(lines).cut_off.into_iter();
    avisos.extend(cut_off.map(|line| {
        say!(
            language,
            "{} on {} was cut off (line {:.8}).",
            "{} em {} foi cortado (linha {:.8}).",
            line.agent,
            line.device,
            line.id
        )
    }));
    let is_old = |charter: &Charter| {
        context.now.since(charter.created_at) >= OLD_CHARTER_DAYS * DAY
            && saved.iter().filter(|it| it.created_at > charter.created_at).count()
                >= CHECKPOINTS_SINCE_CHARTER
    };
    let old_charter = charter::current(context)?.filter(is_old).map(|charter| {
        say!(
            language,
            "The charter is from {:.10}, and much was done since. Check that it still holds.",
            "O charter é de {:.10}, e muito foi feito desde então. Veja se ainda vale.",
            charter.created_at.to_string()
        )
    });
    Ok(Letter {
        ultima_atividade: project.updated_at,
        dias_parado: context.now.since(project.updated_at).as_secs() / DAY.as_secs(),
        projeto: LetterProject { id: project.id, nome: project.name, objetivo: project.objective },
        em_uma_frase: saved.first().and_then(|latest| latest.human_summary.clone()),
        feito_recente: recent,
        feito_por_mes: months
            .into_iter()
            .rev()
            .map(|(mes, itens)| LetterMonth { mes, itens })
            .collect(),
        falta,
        rascunho_automatico: drafts::of_all_agents(context, None, usize::MAX)?
            .1
            .into_iter()
            .max_by_key(|draft| draft.updated_at),
        salvamentos: snapshots.into_iter().take(MOST_SHOWN).cloned().collect(),
        ultimo_registro_eh_salvamento: saved.first().is_some_and(|latest| latest.extras.is_some()),
        proximo_pronto: ready,
        avisos,
        avisos_da_retomada: old_charter.into_iter().collect(),
        saude: insights.signals,
        omitted,
    })
}
