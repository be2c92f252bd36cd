//! A lane for each agent on each device, and the handoffs between the lanes.
//!
//! Entries stand side by side in their order, not by the clock: a night's pause takes no room.

use malote_api::reports::{GetTimeline, TimelineMoment};

use super::prelude::*;

const MOST_MOMENTS: usize = 80;
const LANE: usize = 52;
const STEP: usize = 13;
const LABEL: usize = 90;
const MARGIN: usize = 24;
/// A time is written over every so many entries.
const STEPS_A_LABEL: usize = 10;

type AgentOnDevice<'a> = (&'a str, &'a str);

fn worker(it: &TimelineMoment) -> AgentOnDevice<'_> {
    (&it.entry.agent, &it.entry.device)
}

fn taken_from(it: &TimelineMoment) -> Option<AgentOnDevice<'_>> {
    it.taken_from.as_ref().map(|from| (from.agent.as_str(), from.device.as_str()))
}

/// Of its row in the list.
fn anchor(it: &TimelineMoment) -> String {
    format!("at-{:.12}", it.entry.id)
}

struct Lanes<'a> {
    /// Oldest first.
    moments: Vec<&'a TimelineMoment>,
    workers: Vec<AgentOnDevice<'a>>,
    step: usize,
}

impl<'a> Lanes<'a> {
    fn of(newest_first: &'a [TimelineMoment]) -> Self {
        let moments: Vec<_> = newest_first.iter().rev().collect();
        let all = moments.iter().flat_map(|&it| [Some(worker(it)), taken_from(it)]).flatten();
        let mut workers: Vec<_> = all.collect();
        workers.sort_unstable_by_key(|&(agent, device)| (device, agent));
        workers.dedup();
        Self {
            step: (STEP * (MOST_MOMENTS - 8) / moments.len().max(1)).clamp(STEP - 1, 60),
            moments,
            workers,
        }
    }

    fn x(&self, at: usize) -> usize {
        MARGIN + at * self.step
    }

    fn y(&self, of: AgentOnDevice<'_>) -> usize {
        MARGIN + LANE / 2 + LANE * self.workers.iter().position(|it| *it == of).unwrap_or_default()
    }

    /// Taking up a handoff and then claiming its task is one passing of the work.
    fn predecessor(&self, at: usize, it: &'a TimelineMoment) -> Option<AgentOnDevice<'a>> {
        let last = self.moments[..at].iter().rfind(|last| worker(last) == worker(it));
        taken_from(it).filter(|&from| last.is_none_or(|last| taken_from(last) != Some(from)))
    }

    /// From the predecessor's last entry, or from the edge if that is on an older page.
    fn handoff(&self, at: usize, from: AgentOnDevice<'_>) -> Markup {
        let start =
            self.moments[..at].iter().rposition(|it| worker(it) == from).map_or(0, |at| self.x(at));
        let end = self.x(at);
        let y0 = self.y(from);
        let y1 = self.y(worker(self.moments[at]));
        let tip = if y1 > y0 { y1 - 8 } else { y1 + 8 };
        let curve = format!("M{start} {y0}Q{end} {y0} {end} {tip}");
        html! { path.handoff d=(curve) marker-end="url(#tip)" {} }
    }

    fn mark(&self, p: &Page, at: usize, it: &TimelineMoment) -> Markup {
        let x = self.x(at);
        let y = self.y(worker(it));
        let radius = if it.routine { 2.5 } else { 4.0 };
        html! {
            a href={ "#" (anchor(it)) } tabindex="-1" data-hue=(hue(&it.entry.agent)) {
                @if it.cut_off {
                    path.cut d=(format!("M{} {}l10 10m0-10l-10 10", x - 5, y - 5)) {}
                    text.bad x=(x) y=(y - 11) text-anchor="middle" { (p.word("cut_off")) }
                }
                @else if it.checkpoint_id.is_some() {
                    path.mark d=(format!("M{x} {}l6.5 6.5-6.5 6.5-6.5-6.5z", y as f32 - 6.5)) {}
                }
                @else { circle.mark.routine[it.routine] cx=(x) cy=(y) r=(radius) {} }
                title { (it.entry.agent) ": " (it.entry.summary) }
            }
        }
    }

    fn indexed(&self) -> impl DoubleEndedIterator<Item = (usize, &'a TimelineMoment)> {
        self.moments.iter().copied().enumerate()
    }

    /// Lines across the lanes, each with its time.
    fn rules(&self, width: usize, height: usize) -> Markup {
        let spaced = self.indexed().step_by(STEPS_A_LABEL * STEP / self.step + 1);
        html! {
            @for (at, it) in spaced.filter(|&(at, _)| at == 0 || self.x(at) + LABEL < width) {
                @let time = it.entry.created_at.to_string();
                path.rule d=(format!("M{} 18V{height}", self.x(at))) {}
                text x=(self.x(at) - 4) y="13" data-at=(time) {
                    (time.get(11..16).unwrap_or_default()) " UTC"
                }
            }
        }
    }

    /// From a worker's first entry to its last.
    fn span(&self, of: AgentOnDevice<'_>) -> Markup {
        let own = || self.indexed().filter(|(_, it)| worker(it) == of).map(|(at, _)| self.x(at));
        html! {
            @if let Some((first, last)) = own().next().zip(own().next_back()) {
                path.span data-hue=(hue(of.0)) d=(format!("M{first} {}H{last}", self.y(of))) {}
            }
        }
    }

    fn picture(&self, p: &Page) -> Markup {
        let width = self.x(self.moments.len()) + LABEL / 2;
        let height = MARGIN + LANE * self.workers.len();
        let label = p.t("Lanes; the list below has the same", "Raias; a lista abaixo traz o mesmo");
        html! {
            .lanes {
                ul {
                    @for &(agent, device) in &self.workers {
                        li { (who(agent)) bdi.clip.dim { (device) } }
                    }
                }
                .track tabindex="0" role="group" aria-label=(label) {
                    svg width=(width) height=(height) aria-hidden="true" {
                        (arrow_tip(6))
                        (self.rules(width, height))
                        @for &of in &self.workers { (self.span(of)) }
                        @for (at, it) in self.indexed() {
                            @if let Some(from) = self.predecessor(at, it) {
                                (self.handoff(at, from))
                            }
                        }
                        @for (at, it) in self.indexed() { (self.mark(p, at, it)) }
                    }
                }
            }
            p.legend aria-hidden="true" {
                span { "● " (p.t("A change", "Uma mudança")) }
                span { "◆ Checkpoint" }
                span.bad { "✕ " (p.word("cut_off")) }
                span.info { "↳ " (p.t("Work changes hands", "O trabalho troca de mãos")) }
            }
        }
    }
}

fn moment_row(p: &Page, it: &TimelineMoment) -> Markup {
    let entry = &it.entry;
    let checkpoint = it.checkpoint_id.map(|id| (RecordKind::Checkpoint, id));
    let target = checkpoint.or(it.task_id.map(|id| (RecordKind::Task, id)));
    let words = summary(&entry.summary);
    html! {
        li id=(anchor(it)) data-key=(entry.id) {
            .author { (who_on(&entry.agent, &entry.device)) }
            .main { .title.dim[it.routine].bad[it.cut_off] {
                @if let Some((kind, id)) = target {
                    a href=(url_of(&p.project_id(), kind, id)) { (words) }
                } @else { (words) }
            } }
            .end {
                @if let Some(from) = &it.taken_from {
                    span.chip.info { (p.t("From", "De")) }
                    (who_on(&from.agent, &from.device))
                }
                @if entry.late { (chip(p, "late")) }
                (when(p, entry.created_at))
            }
        }
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let all = p.get(GetTimeline { paging: p.paging_by(MOST_MOMENTS) }).await?;
    let advice = p.t(
        "Each agent gets a lane here as it works. `malote setup` connects them.",
        "Cada agente ganha uma raia aqui ao trabalhar. `malote setup` os conecta.",
    );
    let rows = all.items.iter().map(|it| moment_row(&p, it));
    let body = html! {
        (Lanes::of(&all.items).picture(&p))
        @if all.total < 2 { p.none { (hint(advice)) } }
        (Section::new(p.t("Newest first", "Mais recentes primeiro")).rows(rows))
        (pager(&p, all.next_cursor.as_deref()))
    };
    Ok(Screen::new(p.t("Timeline", "Linha do tempo"), body))
}
