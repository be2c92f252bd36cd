//! The lines of work: how each stands, and the handover of those that are told in full.

use malote_api::work::{
    left_behind::LeftBehind,
    lines::{Line, LineStatus},
};
use malote_base::{
    ago_in, fit,
    quoting::{inline, name},
    say,
};

use super::{BriefWords, BriefWriter, agent_name};
use crate::{
    brief::item::{BriefItem, Tier},
    standing::featured::{FeaturedBecause, FeaturedLine},
};

const LISTED_REQUEST: usize = 160;
const HERE: BriefWords = ["Work in this work tree", "Trabalho nesta worktree"];
const ELSEWHERE: [BriefWords; 3] = [
    ["Work on another line", "Trabalho em outra linha"],
    ["Work on a further line", "Trabalho em mais uma linha"],
    ["More work", "Mais trabalho"],
];

/// The call that gives a line's texts whole.
pub(super) fn whole_line(featured: &FeaturedLine) -> String {
    format!("get_line {:.8}", featured.line.id)
}

impl BriefWriter<'_> {
    pub(super) fn line_heading(&self, line: &Line) -> String {
        let language = self.language;
        let status = match line.status {
            LineStatus::Working => language.pick("at work now", "trabalhando agora"),
            LineStatus::Waiting => language.pick("waiting for its person", "esperando a pessoa"),
            LineStatus::Silent => language
                .pick("went silent in the middle of a turn", "silenciou no meio de um turno"),
            LineStatus::Interrupted => language.pick(
                "cut off or interrupted in the middle of a turn",
                "cortado ou interrompido no meio de um turno",
            ),
            LineStatus::CutOff => {
                language.pick("CUT OFF at its usage limit", "CORTADO no limite de uso")
            }
            LineStatus::Ended => language.pick("its turn ended", "seu turno terminou"),
            LineStatus::Moved => language.pick("went on in another line", "seguiu em outra linha"),
            LineStatus::Saved => language.pick("saved", "salvo"),
        };
        let id = line.id;
        let by = self.by(&line.agent, &line.device, line.updated_at);
        let branch = line
            .branch
            .as_deref()
            .map(|branch| format!(", branch {}", inline(branch)))
            .unwrap_or_default();
        let task = line
            .task_id
            .filter(|&task| self.state.work.subject.as_ref().is_none_or(|shown| shown.id != task))
            .map(|task| say!(language, ", task {task:.8}", ", tarefa {task:.8}"))
            .unwrap_or_default();
        let resumed = line.resumed_by.as_ref().map(|by| match by.here {
            true => say!(language, "; taken up here{}", "; retomada aqui{}", self.age(by.at)),
            false => say!(
                language,
                "; taken up on {}{}",
                "; retomada em {}{}",
                name(&by.device),
                self.age(by.at)
            ),
        });
        let resets_at =
            line.resets_at.filter(|&at| at > self.now && line.status == LineStatus::CutOff);
        let resets = resets_at.map(|at| ago_in(language, at, self.now));
        let resets =
            resets.map(|when| say!(language, ", which resets {when}", ", que se renova {when}"));
        let retired = line.retired.as_ref().map(|retired| {
            say!(
                language,
                "; RETIRED, as {}",
                "; ENCERRADA, pois {}",
                retired.reason.words(language)
            )
        });
        let outdated = line.outdated.map(|reason| {
            say!(language, "; OUTDATED, as {}", "; DESATUALIZADA, pois {}", reason.words(language))
        });
        say!(
            language,
            "Line {id:.8}{}: {by}{branch}{task}: {status}{}",
            "Linha {id:.8}{}: {by}{branch}{task}: {status}{}",
            self.flag(line.late),
            [resets, resumed, retired, outdated].into_iter().flatten().collect::<String>()
        )
    }

    /// How it stands, and what its trail lacks.
    fn line_head(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let FeaturedLine { line, trail, .. } = featured;
        let language = self.language;
        let gone = (trail.batches_gone > 0).then(|| {
            self.item(
                "Some of its steps were erased, have expired, or were not sent here.",
                "Alguns passos foram apagados, expiraram, ou não foram enviados para cá.",
            )
        });
        let cut = trail.is_cut.then(|| {
            self.item(
                "It has more steps than are told here; get_trail has them.",
                "Há mais passos do que os contados aqui; get_trail os tem.",
            )
        });
        let dropped = (trail.steps_dropped > 0).then(|| {
            BriefItem::new(say!(
                language,
                "Steps that were dropped while the node did not answer: {}.",
                "Passos descartados enquanto o nó não respondia: {}.",
                trail.steps_dropped
            ))
        });
        let unshared = line.has_unshared_work.then(|| {
            self.item(
                "This is the line as it was shared. Its device has worked on it since, so ask for \
                 it again.",
                "Esta é a linha como foi compartilhada. O dispositivo trabalhou nela depois; \
                 peça-a de novo.",
            )
        });
        let mut title = self.line_heading(line);
        let is_own = |left: &&LeftBehind| line.here && left.line_id == line.id;
        let stays = featured.left_behind.iter().find(is_own).map(|left| {
            let why = left.why(language);
            BriefItem::new(say!(
                language,
                "Its code stays here: {why}.",
                "O código fica aqui: {why}."
            ))
        });
        let to_go_on = self.state.work.line_to_go_on_from().is_some_and(|it| it.line.id == line.id);
        // A successor that has begun is the line's agent by the time that it reads this.
        let stopped = trail.requests.iter().rfind(|it| it.unfinished && !it.earlier);
        let stopped = stopped.filter(|_| line.status == LineStatus::Working);
        if featured.is_readers_own {
            title += language.pick(". This is your own session.", ". Esta é a sua própria sessão.");
        } else if to_go_on && line.status.is_unfinished() {
            title += language.pick(
                ". If asked to continue, finish what the person asked below.",
                ". Se pedirem para continuar, conclua o que a pessoa pediu abaixo.",
            );
        } else if let Some(request) = stopped.filter(|_| featured.is_in_hand && line.here) {
            title += &say!(
                language,
                ". {} stopped before it was done. If asked to continue, finish what the person \
                 asked below.",
                ". {} parou antes de concluir. Se pedirem para continuar, conclua o que a pessoa \
                 pediu abaixo.",
                agent_name(&request.agent)
            );
        } else if featured.reason == FeaturedBecause::TakenUp {
            title += language.pick(
                ". If asked to continue, go on from here with what the person asked below.",
                ". Se pedirem para continuar, siga daqui com o que a pessoa pediu abaixo.",
            );
        }
        let lacks = unshared.into_iter().chain(gone).chain(dropped).map(|it| it.tier(Tier::Core));
        let minor = cut.into_iter().chain(stays).map(|it| it.tier(Tier::Story));
        [BriefItem::new(title).tier(Tier::Vital)].into_iter().chain(lacks).chain(minor).collect()
    }

    /// Each kind has a section, so that each gets its first item in before any gets its second.
    fn featured(&mut self, heading: BriefWords, featured: &FeaturedLine) {
        const REQUESTS: usize = 2;
        let sections = [
            self.line_head(featured),
            self.earlier_requests(featured),
            self.requests(featured),
            self.approved_plan(featured),
            self.last_words(featured),
            self.failures(featured),
            self.to_do(featured),
            self.files(featured),
            self.commits(featured),
            self.given_up(featured),
            self.delegations(featured),
            self.other_commands(featured),
            self.compaction_summary(featured),
            self.earlier_replies(featured),
        ];
        for (index, mut items) in sections.into_iter().enumerate() {
            for item in items.iter_mut().filter(|_| !featured.is_in_hand) {
                item.tier = match index {
                    0 => Tier::Near,
                    // A second line that was left undone may be the right one after all.
                    _ => Tier::Story.only_if(featured.is_to_go_on() && item.tier <= Tier::Core),
                };
            }
            let name = match index {
                REQUESTS => ["requests", "pedidos"],
                _ => ["parts of a line", "partes de uma linha"],
            };
            self.add(heading, name, whole_line(featured), 0, items);
            self.sections.last_mut().into_iter().for_each(|it| it.follows = index > 0);
        }
    }

    /// The work in hand comes first.
    pub(super) fn featured_lines(&mut self) {
        let mut all = Vec::from_iter(&self.state.work.featured);
        all.sort_by_key(|featured| !featured.is_in_hand);
        let mut elsewhere = ELSEWHERE.into_iter();
        for featured in all {
            if let Some(heading) = if featured.line.here { Some(HERE) } else { elsewhere.next() } {
                self.featured(heading, featured);
            }
        }
    }

    /// How to get at the code of the line to go on from, if it is not here.
    pub(super) fn code_elsewhere(&self) -> Option<BriefItem> {
        let FeaturedLine { line, moved_to, .. } = self.state.work.line_to_go_on_from()?;
        let language = self.language;
        let id = line.id;
        let is_here = line.here
            || line
                .resumed_by
                .as_ref()
                .zip(line.snapshot.as_ref())
                .is_some_and(|(by, snapshot)| by.here && snapshot.created_at <= by.at);
        let has_code =
            line.snapshot.as_ref().is_some_and(|snapshot| snapshot.files + snapshot.commits > 0);
        let advice = if let Some(root) = moved_to.as_ref().filter(|_| !is_here) {
            let root = inline(&root.to_string_lossy());
            say!(
                language,
                "The code of line {id:.8} is in the work tree {root}, on this machine: work there.",
                "O código da linha {id:.8} está na worktree {root}, nesta máquina: trabalhe lá.",
            )
        } else if has_code && !is_here && line.status != LineStatus::Working {
            say!(
                language,
                "The code of line {id:.8} is not in this work tree: `malote resume --apply --from \
                 {id:.8}` lays it down here (outside any sandbox), and get_snapshot_diff shows \
                 it.",
                "O código da linha {id:.8} não está nesta worktree: `malote resume --apply --from \
                 {id:.8}` o traz (fora de qualquer sandbox), e get_snapshot_diff o mostra.",
            )
        } else {
            return None;
        };
        Some(BriefItem::new(advice).tier(Tier::Vital))
    }

    /// With about `bytes` of its request.
    pub(super) fn listed_line(&self, line: &Line, bytes: usize) -> BriefItem {
        let request =
            line.request.as_deref().map(|it| format!(". {}", inline(&fit::clip(it, bytes))));
        BriefItem::new(self.line_heading(line) + &request.unwrap_or_default())
    }

    pub(super) fn other_lines(&mut self) {
        let lines = &self.state.work.other_lines;
        let items = Tier::Near
            .for_first(1, lines.items.iter().map(|line| self.listed_line(line, LISTED_REQUEST)));
        self.add(
            ["Other lines of work", "Outras linhas de trabalho"],
            ["lines of work", "linhas de trabalho"],
            "list_lines",
            lines.total,
            items,
        );
    }
}
