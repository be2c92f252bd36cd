//! The lines of work: what a predecessor was asked and did, and the code that it left.

use std::{collections::BTreeSet, time::Duration};

use malote_api::{
    served::Piece,
    work::{
        digest::UserRequest,
        left_behind::LeftBehind,
        lines::{Line, LineStatus},
        trail::{PlanItem, TrailStep},
    },
};
use malote_base::{
    fit,
    quoting::{inline, name},
    say,
};
use malote_checks::{gist, is_check};
use malote_worktree::Manifest;

use super::{BriefWords, BriefWriter};
use crate::{
    brief::budget::{BriefItem, Tier, by_tier},
    standing::featured::FeaturedLine,
};

const HERE: BriefWords = [
    "Work in this work tree (recorded by hooks, undelivered)",
    "Trabalho nesta worktree (registrado por hooks, não entregue)",
];
const ELSEWHERE: [BriefWords; 2] = [
    [
        "Work on another line (recorded by hooks, undelivered)",
        "Trabalho em outra linha (registrado por hooks, não entregue)",
    ],
    [
        "Work on a further line (recorded by hooks, undelivered)",
        "Trabalho em mais uma linha (registrado por hooks, não entregue)",
    ],
];
const ECHO: Duration = Duration::from_secs(20);
const MOST_FAILURES: usize = 4;
const MOST_COMMANDS: usize = 6;
const MOST_FILES: usize = 60;
const LAST_OUTPUT: usize = 240;

impl BriefWriter<'_> {
    fn line_heading(&self, line: &Line) -> String {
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
            .map(|task| say!(language, ", task {task:.8}", ", tarefa {task:.8}"))
            .unwrap_or_default();
        let resumed = line.resumed_by.as_ref().map(|by| match by.here {
            true => say!(language, "; taken up here {}", "; retomada aqui {}", self.ago(by.at)),
            false => say!(
                language,
                "; taken up on {} {}",
                "; retomada em {} {}",
                name(&by.device),
                self.ago(by.at)
            ),
        });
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
            [resumed, retired, outdated].into_iter().flatten().collect::<String>()
        )
    }

    fn failure(&self, step: &TrailStep, call: &str) -> BriefItem {
        let exit = step.exit_code.map(|code| format!(" (exit {code})")).unwrap_or_default();
        let line = say!(
            self.language,
            "Command FAILED{exit}, {}:",
            "Comando FALHOU{exit}, {}:",
            self.ago(step.at)
        );
        BriefItem::new(line)
            .quoting(
                format!("$ {}\n{}", step.text, gist(&step.output, LAST_OUTPUT)).trim_end(),
                call,
            )
            .major()
    }

    fn snapshot(&self, line: &Line, manifest: &Manifest) -> Vec<BriefItem> {
        let (language, Some(snapshot)) = (self.language, &line.snapshot) else { return Vec::new() };
        let id = snapshot.id;
        let call = format!("get_snapshot_diff {:.8}", snapshot.id);
        let mut items = Vec::new();
        if !manifest.files.is_empty() {
            let files: Vec<_> = manifest
                .files
                .iter()
                .take(MOST_FILES)
                .map(|file| format!("{} {}", file.change().letter(), file.path))
                .collect();
            let head = say!(
                language,
                "Uncommitted files: {}, in snapshot {id:.8} of {}:",
                "Arquivos sem commit: {}, no snapshot {id:.8} de {}:",
                manifest.files.len(),
                self.ago(snapshot.created_at)
            );
            items.push(BriefItem::new(head).quoting(&files.join(", "), &call).major());
        }
        if !manifest.commits.is_empty() && !line.here {
            let subjects: Vec<_> = manifest
                .commits
                .iter()
                .take(MOST_COMMANDS)
                .map(|commit| format!("{:.8} {}", commit.id, commit.subject))
                .collect();
            items.push(
                BriefItem::new(say!(
                    language,
                    "Unpushed commits: {}:",
                    "Commits sem push: {}:",
                    manifest.commits.len()
                ))
                .quoting(&subjects.join("\n"), &call),
            );
        }
        items
    }

    /// The first of the work, those in between, the latest, and those of earlier work.
    fn requests(&self, all: &[UserRequest], call: &str) -> [Vec<BriefItem>; 4] {
        let language = self.language;
        let asked = |request: &UserRequest| {
            let outcome = if request.unfinished {
                language.pick(" (left unfinished)", " (ficou inacabado)")
            } else {
                ""
            };
            let agent = name(&request.agent);
            let when = self.ago(request.at);
            BriefItem::new(say!(
                language,
                "The person asked {agent}, {when}{outcome}:",
                "A pessoa pediu a {agent}, {when}{outcome}:"
            ))
            .quoting(&request.text, call)
            .major()
        };
        let (earlier, own) = all.split_at(all.partition_point(|request| request.earlier));
        let (first, own) = own.split_at(own.len().min(1));
        let (between, last) = own.split_at(own.len().saturating_sub(1));
        let between = match between {
            [] | [_] => between.iter().map(asked).collect(),
            _ => {
                let texts: Vec<_> = between.iter().rev().map(|it| it.text.as_str()).collect();
                let item = self.item(
                    "The person added, the last first:",
                    "A pessoa acrescentou, do último ao primeiro:",
                );
                vec![item.quoting(&texts.join("\n"), call).major()]
            }
        };
        let each = |requests: &[UserRequest]| requests.iter().map(asked).collect();
        [each(first), between, each(last), each(earlier)]
    }

    /// What is left of it, in `tier`, and what is done.
    fn plan(&self, step: &TrailStep, call: &str, tier: Tier) -> Vec<BriefItem> {
        let (done, left): (Vec<_>, Vec<_>) =
            step.plan.iter().partition(|item| item.status.as_deref() == Some("completed"));
        let list = |items: Vec<&PlanItem>| {
            let line = |item: &PlanItem| {
                format!(
                    "[{}] {}",
                    item.status.as_deref().unwrap_or("pending"),
                    item.text.as_deref().unwrap_or_default()
                )
            };
            Vec::from_iter(items.into_iter().map(line)).join("\n")
        };
        let parts = [
            (
                self.item("Its plan:", "Seu plano:").carrying(Piece::plan(step.at)).tier(tier),
                step.text.clone() + &list(left),
            ),
            (self.item("Done of its plan:", "Feito do seu plano:"), list(done)),
        ];
        let parts = parts.into_iter().filter(|(_, text)| !text.is_empty());
        parts.map(|(item, text)| item.quoting(&text, call).major()).collect()
    }

    /// Whether a reply came straight after a checkpoint, which it then mostly says again.
    fn is_echo(&self, reply: &TrailStep) -> bool {
        let mut saved =
            self.state.work.checkpoints.items.iter().map(|checkpoint| checkpoint.created_at);
        saved.any(|at| (at..=at + ECHO).contains(&reply.at))
    }

    /// Each kind has a section, so that each gets its first item in before any gets its second.
    fn featured(&mut self, heading: BriefWords, featured: &FeaturedLine) {
        let FeaturedLine { line, trail, manifest, is_in_hand, .. } = featured;
        let language = self.language;
        let call = format!("get_line {:.8}", line.id);
        // A second line that was left undone may be the right one after all.
        let [core, story] = match is_in_hand {
            true => [Tier::Core, Tier::Story],
            false => [Tier::Story.only_if(featured.is_to_go_on()), Tier::Rest],
        };
        let [first, between, last, earlier] = self.requests(&trail.requests, &call);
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
        let named: BTreeSet<_> = featured.left_behind.iter().map(|left| &left.path).collect();
        let files = trail.files.iter().filter(|file| !named.contains(file));
        let files = Vec::from_iter(files.map(String::as_str));
        let files = (!files.is_empty()).then(|| {
            match files.len() < trail.files.len() {
                true => self.item("Other files edited:", "Outros arquivos editados:"),
                false => self.item("Files edited:", "Arquivos editados:"),
            }
            .quoting(&files.join(", "), &call)
            .major()
        });

        let (mut failed, others): (Vec<_>, Vec<_>) =
            trail.commands.iter().partition(|step| step.failed == Some(true));
        // A search that found nothing also fails, and matters only if the work stopped there.
        let matters =
            |step: &TrailStep| is_check(&step.text) || step.text == trail.commands[0].text;
        failed.sort_by_key(|step| !matters(step));
        let failures = failed
            .iter()
            .take(MOST_FAILURES)
            .map(|step| self.failure(step, &call).tier(core.only_if(matters(step))));
        let others: Vec<_> = others
            .iter()
            .take(MOST_COMMANDS)
            .map(|step| {
                format!("$ {}", fit::clip(step.text.lines().next().unwrap_or_default(), 120))
            })
            .collect();
        let others = (!others.is_empty()).then(|| {
            self.item("Other commands, the last first:", "Outros comandos, do último ao primeiro:")
                .quoting(&others.join("\n"), &call)
        });
        let plan = trail.plan.iter().flat_map(|step| self.plan(step, &call, core));
        let reply = trail.reply.iter().map(|step| {
            self.item("Its last words:", "Suas últimas palavras:").quoting(&step.text, &call)
        });
        let replies = trail.earlier_replies.iter().map(|step| {
            BriefItem::new(say!(language, "It said, {}:", "Disse, {}:", self.ago(step.at)))
                .quoting(&step.text, &call)
                .tier(story.only_if(!self.is_echo(step)))
        });
        let snapshot = manifest.iter().flat_map(|manifest| self.snapshot(line, manifest));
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
        if let Some(left) = featured.left_behind.iter().find(is_own) {
            title += &format!("; {}", left.why(language));
        }
        let head = [BriefItem::new(title)]
            .into_iter()
            .chain(unshared)
            .chain(gone)
            .chain(dropped)
            .chain(cut);

        let near = Tier::Near.only_if(*is_in_hand);
        let total = failed.len() as u64;
        let sections: [(Tier, u64, Vec<BriefItem>); 12] = [
            (core.min(Tier::Near), 0, head.collect()),
            (Tier::Rest, 0, earlier),
            (core, 0, first),
            (core, 0, between),
            (core, 0, last),
            (core, 0, files.into_iter().collect()),
            (Tier::Rest, total, failures.collect()),
            (near, 0, snapshot.collect()),
            (Tier::Rest, 0, plan.collect()),
            (core, 0, reply.collect()),
            (Tier::Rest, 0, by_tier(replies)),
            (Tier::Rest, 0, others.into_iter().collect()),
        ];
        for (index, (tier, total, items)) in sections.into_iter().enumerate() {
            let items = items.into_iter().map(|item| item.tier(tier));
            self.add(heading, ["parts of a line", "partes de uma linha"], &call, total, items);
            self.sections.last_mut().into_iter().for_each(|it| it.follows = index > 0);
        }
    }

    pub(super) fn featured_lines(&mut self) {
        let mut elsewhere = ELSEWHERE.into_iter();
        for featured in &self.state.work.featured {
            if let Some(heading) = if featured.line.here { Some(HERE) } else { elsewhere.next() } {
                self.featured(heading, featured);
            }
        }
    }

    /// How to go on from a line that left work undone or code that is not here.
    pub(super) fn left_undone(&self) -> Option<BriefItem> {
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
        let mut advice = Vec::new();
        if line.status.is_unfinished() {
            advice.push(say!(
                language,
                "Line {id:.8} stopped before its request was done; if you are asked to continue, \
                 that is the work.",
                "A linha {id:.8} parou antes de concluir o pedido; se pedirem para continuar, o \
                 trabalho é esse.",
            ));
        }
        if let Some(root) = moved_to.as_ref().filter(|_| !is_here) {
            let root = inline(&root.to_string_lossy());
            advice.push(say!(
                language,
                "The code of line {id:.8} is in the work tree {root}, on this machine: work there.",
                "O código da linha {id:.8} está na worktree {root}, nesta máquina: trabalhe lá.",
            ));
        } else if has_code && !is_here && line.status != LineStatus::Working {
            advice.push(say!(
                language,
                "The code of line {id:.8} is not in this work tree: `malote resume --apply --from \
                 {id:.8}` lays it down here (outside any sandbox), and get_snapshot_diff shows \
                 it.",
                "O código da linha {id:.8} não está nesta worktree: `malote resume --apply --from \
                 {id:.8}` o traz (fora de qualquer sandbox), e get_snapshot_diff o mostra.",
            ));
        }
        (!advice.is_empty()).then(|| BriefItem::new(advice.join(" ")).tier(Tier::Vital))
    }

    pub(super) fn other_lines(&mut self) {
        let lines = &self.state.work.other_lines;
        let item = |line: &Line| {
            BriefItem::new(
                self.line_heading(line)
                    + &line
                        .request
                        .as_deref()
                        .map(|request| format!(". {}", inline(request)))
                        .unwrap_or_default(),
            )
        };
        let items = Tier::Near.for_first(1, lines.items.iter().map(item));
        self.add(
            ["Other lines of work", "Outras linhas de trabalho"],
            ["lines of work", "linhas de trabalho"],
            "list_lines",
            lines.total,
            items,
        );
    }
}
