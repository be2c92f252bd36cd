//! A lane for each agent on each device, and the handoffs between the lanes.
//!
//! Entries stand side by side in their order, not by the clock: a night's pause takes no room.

use super::prelude::*;

const MOST_MOMENTS: usize = 80;
const LANE: usize = 52;
const STEP: usize = 13;
const LABEL: usize = 90;
const MARGIN: usize = 24;
/// A time is written over every so many entries.
const STEPS_A_LABEL: usize = 10;

type AgentOnDevice<'a> = (&'a str, &'a str);

fn worker(it: &Value) -> AgentOnDevice<'_> {
    (it.text("agent"), it.text("device"))
}

struct Lanes<'a> {
    /// Oldest first.
    moments: Vec<&'a Value>,
    workers: Vec<AgentOnDevice<'a>>,
    step: usize,
}

impl<'a> Lanes<'a> {
    fn of(newest_first: &'a [Value]) -> Self {
        let moments: Vec<_> = newest_first.iter().rev().collect();
        let all = moments.iter().flat_map(|it| [Some(*it), it["takenFrom"].present()]).flatten();
        let mut workers: Vec<_> = all.map(worker).collect();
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
    fn predecessor(&self, at: usize, it: &'a Value) -> Option<AgentOnDevice<'a>> {
        let last = self.moments[..at].iter().rfind(|last| worker(last) == worker(it));
        it["takenFrom"]
            .present()
            .filter(|from| last.is_none_or(|last| last["takenFrom"] != **from))
            .map(worker)
    }

    /// From the predecessor's last entry, or from the edge if that is on an older page.
    fn handoff(&self, at: usize, from: AgentOnDevice<'_>) -> Markup {
        let start =
            self.moments[..at].iter().rposition(|it| worker(it) == from).map_or(0, |at| self.x(at));
        let end = self.x(at);
        let y0 = self.y(from);
        let y1 = self.y(worker(self.moments[at]));
        let tip = if y1 > y0 { y1 - 8 } else { y1 + 8 };
        html! { path.handoff d=(format!("M{start} {y0}Q{end} {y0} {end} {tip}")) marker-end="url(#tip)" {} }
    }

    fn mark(&self, p: &Page, at: usize, it: &Value) -> Markup {
        let x = self.x(at);
        let y = self.y(worker(it));
        let words = html! { title { (it.text("agent")) ": " (it.text("summary")) } };
        html! {
            a href={
                "#at-" (format!("{:.12}", it.text("id")))
            } tabindex="-1" data-hue=(hue(it.text("agent"))) {
                @if it.is("cutOff") {
                    path.cut d=(format!("M{} {}l10 10m0-10l-10 10", x - 5, y - 5)) {}
                    text.bad x=(x) y=(y - 11) text-anchor="middle" { (p.word("cut_off")) }
                }
                @else if it["checkpointId"].is_string() {
                    path.mark d=(format!("M{x} {}l6.5 6.5-6.5 6.5-6.5-6.5z", y as f32 - 6.5)) {}
                }
                @else {
                    circle.mark.routine[it.is("routine")] cx=(x) cy=(y) r=(
                        if it.is("routine") { 2.5 } else { 4.0 }
                    ) {}
                }
                (words)
            }
        }
    }

    fn picture(&self, p: &Page) -> Markup {
        let width = self.x(self.moments.len()) + LABEL / 2;
        let height = MARGIN + LANE * self.workers.len();
        let indexed = || self.moments.iter().copied().enumerate();
        html! {
            .lanes {
                ul {
                    @for &(agent, device) in &self.workers {
                        li { (who(agent, None)) bdi.clip.dim { (device) } }
                    }
                }
                .track tabindex="0" role="group" aria-label=(p.t(
                    "Lanes; the list below has the same", "Raias; a lista abaixo traz o mesmo",
                )) {
                    svg width=(width) height=(height) aria-hidden="true" {
                        defs {
                            marker #tip viewBox="0 0 8 8" refX="6" refY="4" markerWidth="6" markerHeight="6" orient="auto" {
                                path d="M0 0l8 4-8 4z" {}
                            }
                        }
                        @for (at, it) in indexed().step_by(STEPS_A_LABEL * STEP / self.step + 1).filter(
                            |&(at, _)| at == 0 || self.x(at) + LABEL < width
                        ) {
                            path.rule d=(format!("M{} 18V{height}", self.x(at))) {}
                            text x=(self.x(at) - 4) y="13" data-at=(it.text("createdAt")) {
                                (it.text("createdAt").get(11..16).unwrap_or_default()) " UTC"
                            }
                        }
                        @for &of in &self.workers {
                            @let own = || indexed().filter(
                                move |(_, it)| worker(it) == of
                            ).map(|(at, _)| self.x(at));
                            @if let Some((first, last)) = own().next().zip(own().next_back()) {
                                path.span data-hue=(hue(of.0)) d=(format!("M{first} {}H{last}", self.y(of))) {}
                            }
                        }
                        @for (at, it) in indexed() {
                            @if let Some(from) = self.predecessor(at, it) { (self.handoff(at, from)) }
                        }
                        @for (at, it) in indexed() { (self.mark(p, at, it)) }
                    }
                }
            }
            p.legend aria-hidden="true" {
                span { "● " (p.t("A change", "Uma mudança")) } span { "◆ Checkpoint" }
                span.bad { "✕ " (p.word("cut_off")) } span.info {
                    "↳ " (p.t("Work changes hands", "O trabalho troca de mãos"))
                }
            }
        }
    }
}

fn moment_row(p: &Page, it: &Value) -> Markup {
    let target = it
        .some("checkpointId")
        .map(|id| ("checkpoint", id))
        .or(it.some("taskId").map(|id| ("task", id)));
    let words = summary(it.text("summary"));
    html! {
        li id={ "at-" (format!("{:.12}", it.text("id"))) } data-key=(it.text("id")) {
            .author { (who(it.text("agent"), it.some("device"))) }
            .main { .title.dim[it.is("routine")].bad[it.is("cutOff")] {
                @if let Some((kind, id)) = target {
                    a href=(url_of(p.project().text("id"), kind, id)) { (words) }
                } @else { (words) }
            } }
            .end {
                @if let Some(from) = it["takenFrom"].present() {
                    span.chip.info { (p.t("From", "De")) }
                    (who(from.text("agent"), from.some("device")))
                }
                @if it.is("late") { (chip(p, "late")) }
                (when(p, it, "createdAt"))
            }
        }
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let all = p.get_page("get_timeline", json!({ "limit": MOST_MOMENTS })).await?;
    let body = html! {
        (Lanes::of(all.items()).picture(&p))
        @if all.number("total") < 2 {
            p.none {
                (hint(p.t(
                    "Each agent gets a lane here as it works. `malote setup` connects them.",
                    "Cada agente ganha uma raia aqui ao trabalhar. `malote setup` os conecta.",
                )))
            }
        }
        (Section::new(p.t("Newest first", "Mais recentes primeiro")).rows(
            all.items().iter().map(|it| moment_row(&p, it))
        ))
        (pager(&p, &all))
    };
    Ok(View::new(p.t("Timeline", "Linha do tempo"), body))
}
