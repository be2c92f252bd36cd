//! What statuses and priorities mean, in English and Portuguese.

use crate::{
    Priority, Reading, Standing, Status, Task,
    words::{is_one_of, mentions, plain},
};

/// The first that matches wins, so "won't do" and "not done" come before "done".
const STATUSES: [(Status, &str); 7] = [
    (
        Status::Cancelled,
        "cancelled|canceled|wont|wontfix|wontdo|will not|not planned|rejected|abandoned|dropped|\
         obsolete|duplicate|discarded|superseded|cancelado|cancelada|descartado|descartada|\
         rejeitado|rejeitada|abandonado|abandonada|nao fazer|nao sera",
    ),
    (Status::Todo, "not|nao|ready for dev|ready for development|pronto para fazer"),
    (
        Status::InReview,
        "review|inreview|reviewing|qa|testing|test|verify|verification|validation|approval|\
         revisao|teste|testes|homologacao|validacao|aprovacao",
    ),
    (
        Status::Blocked,
        "blocked|hold|waiting|deferred|paused|stalled|postponed|parked|bloqueado|bloqueada|\
         impedido|impedida|aguardando|espera|pausado|pausada|adiado|adiada",
    ),
    (
        Status::InProgress,
        "progress|inprogress|doing|wip|started|active|hooked|working|ongoing|in development|\
         andamento|fazendo|progresso|em curso|execucao|desenvolvimento|iniciado|iniciada",
    ),
    (
        Status::Todo,
        "to do|todo|open|new|backlog|ready|planned|pending|pinned|next|a fazer|por fazer|aberto|\
         aberta|novo|nova|pendente|pronto para|pronta para",
    ),
    (
        Status::Done,
        "done|closed|complete|completed|finished|resolved|fixed|shipped|released|merged|deployed|\
         feito|feita|concluido|concluida|pronto|pronta|finalizado|finalizada|fechado|fechada|\
         resolvido|resolvida|entregue",
    ),
];

const PRIORITIES: [(Priority, &str); 4] = [
    (Priority::Urgent, "0|p0|urgent|critical|highest|blocker|urgente|critica"),
    (Priority::High, "1|p1|high|alta|alto"),
    (Priority::Medium, "2|p2|medium|normal|media|medio"),
    (Priority::Low, "3|4|p3|p4|low|lowest|backlog|baixa|baixo"),
];

const STANDINGS: [(Standing, &str); 4] = [
    (Standing::Superseded, "superseded|superceded|replaced|substituida|substituido|superada"),
    (
        Standing::Revoked,
        "revoked|declined|abandoned|rejected|deprecated|withdrawn|reverted|reversed|obsolete|\
         cancelled|canceled|revogada|revogado|rejeitada|rejeitado|obsoleta|obsoleto|cancelada",
    ),
    (
        Standing::Proposed,
        "proposed|draft|pending|open|undecided|discussion|review|deferred|tbd|\
         proposta|proposto|rascunho|pendente",
    ),
    (Standing::Accepted, "accepted|approved|adopted|active|decided|aceita|aceito|aprovada|vigente"),
];

/// Whether a tracker's item is work at all.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Life {
    Task,
    Draft,
    Withdrawn,
}

impl Life {
    pub fn of(status: &str) -> Self {
        let gone = "tombstone|deleted|removed|trashed|archived|excluido|excluida|apagado|apagada|\
                    arquivado|arquivada";
        match plain(status) {
            words if is_one_of(&words, gone) => Self::Withdrawn,
            words if is_one_of(&words, "draft|rascunho") => Self::Draft,
            _ => Self::Task,
        }
    }

    pub fn place(self, task: Task, reading: &mut Reading) {
        match self {
            Self::Task => reading.tasks.push(task),
            Self::Draft => reading.ideas.push(task),
            Self::Withdrawn => {
                let reason = "not imported, since it was deleted or archived";
                reading.skipped.push(task.source.report(reason));
                reading.withdrawn.push(task);
            }
        }
    }
}

fn lookup<T: Copy>(table: &[(T, &str)], words: &str) -> Option<T> {
    table.iter().find(|(_, phrases)| mentions(words, phrases)).map(|it| it.0)
}

pub(crate) fn status(text: &str) -> Option<Status> {
    // Nearly every line of a large file has one of these.
    match text {
        "open" => Some(Status::Todo),
        "closed" => Some(Status::Done),
        _ => lookup(&STATUSES, &plain(text)),
    }
}

pub(crate) fn priority(text: &str) -> Option<Priority> {
    lookup(&PRIORITIES, &plain(text))
}

/// By the first word that tells, as in "accepted; it replaced DEC-3".
pub(crate) fn standing(text: &str) -> Option<Standing> {
    let words = plain(text);
    if mentions(&words, "superseded by|substituida por") {
        return Some(Standing::Superseded);
    }
    let mut is_denied = false;
    words.split(' ').find_map(|word| {
        is_denied |= is_one_of(word, "not|never|nao|awaiting|needs|aguardando");
        match lookup(&STANDINGS, word)? {
            Standing::Accepted if is_denied => Some(Standing::Proposed),
            _ if std::mem::take(&mut is_denied) => None,
            standing => Some(standing),
        }
    })
}
