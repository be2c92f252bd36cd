//! The one list of what waits for the person, each with its action in place.

use std::collections::BTreeMap;

use malote_api::{
    board::{CardFields, UpdateBoardCard},
    checkpoints::CheckOutcome,
    conflicts::{Conflict, ListConflicts},
    evidence::{Evidence, Freshness},
    governance::approvals::GetApproval,
    mail::{GetMessage, SendMessage},
    work::{
        lines::Line,
        needs::{Need, NeedKind},
        overview::ProjectActivity,
        standing::ProjectStanding,
    },
};

use super::{
    approvals, blockers, card, conflicts, decisions, inbox, lines, prelude::*, task_forms,
};

/// Of one kind. Its own view has the rest.
const MOST_SHOWN: usize = 5;
/// Of the open conflicts, among which those that are shown are looked for.
const MOST_CONFLICTS: usize = 1000;

/// How many of each kind a project has, but for evidence, which takes a look at its checkout.
pub(super) fn tally(present: &ProjectActivity) -> BTreeMap<&str, u64> {
    let counts = present.needs_you.need_counts.iter().map(|(kind, &count)| (kind.name(), count));
    let cut_off = ("cut_off", present.cut_off.len() as u64);
    counts.chain([cut_off]).filter(|&(_, count)| count > 0).collect()
}

/// A link to the rest, if a kind has more than are shown.
fn more(p: &Page, kind: &str, total: u64, list: &str) -> Option<Markup> {
    let more = total.checked_sub(MOST_SHOWN as u64).filter(|&more| more > 0)?;
    let words =
        say!(p.language, "{more} more of the kind “{}”", "Mais {more} do tipo “{}”", word(p, kind));
    Some(row(kind, "", html! { a.dim href=(list) { (words) } }, html! {}, html! {}))
}

fn word<'a>(p: &Page, kind: &'a str) -> &'a str {
    if kind == "stale" { p.t("Stale evidence", "Evidência vencida") } else { p.word(kind) }
}

fn need_row(
    p: &Page,
    kind: &str,
    icon: Icon,
    id: RecordId,
    title: Markup,
    below: Markup,
    actions: Markup,
) -> Markup {
    let sign = html! { span.sign.(tone(kind)) { (icon) } };
    let below = html! { span.kind.(tone(kind)) { (word(p, kind)) } (below) };
    row(format!("{kind} {id}"), sign, title, below, actions)
}

fn cut_off(p: &Page, line: &Line) -> Markup {
    let title = link_to(p, RecordKind::Line, line.id, &lines::title(p, line));
    let below = html! {
        (who_on(&line.agent, &line.device)) (when(p, line.updated_at))
        (lines::branch(line.branch.non_empty())) (lines::outdated(p, line))
    };
    need_row(p, "cut_off", Icon::Cut, line.handle(), title, below, lines::actions(p, line))
}

fn is_stale(evidence: &Evidence) -> bool {
    evidence.check.outcome == CheckOutcome::Passed
        && matches!(evidence.freshness, Freshness::Stale | Freshness::Missing)
}

/// The node runs nothing, so the action is to ask.
fn stale(p: &Page, evidence: &Evidence) -> Markup {
    let command = &evidence.check.command;
    let request = say!(
        p.language,
        "This check no longer covers the code. Please run it again:\n\n    {}",
        "Esta verificação não cobre mais o código. Rode de novo, por favor:\n\n    {}",
        excerpt(command).replace('\n', "\n    ")
    );
    let ask = p
        .form::<SendMessage>(p.t("Ask for a new run", "Pedir nova execução"))
        .with(argument!(SendMessage, to), inbox::EVERYONE)
        .with(argument!(SendMessage, body), request)
        .then_say(p.t("The next agent will be asked", "O próximo agente receberá o pedido"))
        .button();
    let title = html! { code { (link_to(p, RecordKind::Evidence, evidence.id, command)) } };
    let below = html! { span { (evidence.explanation) } };
    need_row(p, "stale", Icon::Warning, evidence.id, title, below, ask)
}

async fn actions(p: &Page, need: &Need, conflict: Option<&Conflict>) -> Result<Markup> {
    let id = need.id;
    Ok(match need.kind {
        NeedKind::Question | NeedKind::Review => {
            inbox::reply(p, &p.get(GetMessage { message_id: id.into() }).await?.item.message)
        }
        NeedKind::Handoff => inbox::take_up(p, id),
        NeedKind::Approval => {
            let approval = p.get(GetApproval { approval_id: id.into() }).await?;
            approvals::verdicts(p, &approval).await?
        }
        NeedKind::Decision => decisions::verdicts(p, id),
        NeedKind::Blocker => blockers::resolve(p, id),
        NeedKind::TaskInReview => task_forms::verdicts(p, id),
        NeedKind::BlockedTask => task_forms::reopen(p, id, p.t("Unblock", "Desbloquear")),
        NeedKind::Card => p
            .form::<UpdateBoardCard>(p.t("Handled", "Resolvido"))
            .with(card::CARD, id)
            .with(argument!(CardFields, needs_owner), false)
            .button(),
        NeedKind::Conflict => {
            conflict.map(|conflict| conflicts::in_place(p, conflict)).unwrap_or_default()
        }
    })
}

async fn waiting(p: &Page, need: &Need, open_conflicts: &[Conflict]) -> Result<Markup> {
    let conflict = open_conflicts.iter().find(|it| it.id == need.id);
    let words = match conflict {
        Some(conflict) => conflicts::title(p, conflict),
        None => need.title.non_empty().unwrap_or(&need.detail).to_owned(),
    };
    let below = html! {
        @if let Some(by) = need.by.non_empty() { (who(by)) }
        (when(p, need.at)) span.clip.rest { (need.detail) }
    };
    let actions = actions(p, need, conflict).await?;
    let kind = need.kind.name();
    let words = if words.trim().is_empty() { p.word(kind) } else { &words };
    let title = link_to(p, need.kind.record(), need.id, words);
    let icon = match need.kind {
        NeedKind::TaskInReview => Icon::InReview,
        NeedKind::BlockedTask => Icon::Blocked,
        other => icon_of(other.record()),
    };
    Ok(need_row(p, kind, icon, need.id, title, below, actions))
}

/// The view that lists the records of a kind.
fn list_url(p: &Page, kind: RecordKind) -> String {
    let url = url_of(&p.project_id(), kind, "").replace("/approvals", "").replace("/handoffs", "");
    url.trim_end_matches('/').to_owned()
}

pub(super) async fn section(p: &Page, standing: &ProjectStanding) -> Result<Markup> {
    let open_conflicts = match standing.open_conflicts {
        0 => Vec::new(),
        _ => p.get(ListConflicts { paging: first(MOST_CONFLICTS) }).await?.items,
    };
    let present = &standing.present;
    let counts = tally(present);
    let mut rows: Vec<_> = present.cut_off.iter().map(|line| cut_off(p, line)).collect();
    let kinds: Vec<_> = present.needs_you.needs_you.chunk_by(|a, b| a.kind == b.kind).collect();
    for alike in kinds {
        for need in alike.iter().take(MOST_SHOWN) {
            rows.push(waiting(p, need, &open_conflicts).await?);
        }
        let kind = alike[0].kind;
        let total = counts.get(kind.name()).copied().unwrap_or(0);
        rows.extend(more(p, kind.name(), total, &list_url(p, kind.record())));
    }
    let outdated: Vec<_> = standing.evidence.iter().filter(|it| is_stale(it)).collect();
    rows.extend(outdated.iter().take(MOST_SHOWN).map(|evidence| stale(p, evidence)));
    rows.extend(more(p, "stale", outdated.len() as u64, &p.url("/evidence")));
    let older = standing.older_evidence;
    let unchecked = say!(
        p.language,
        "Older checks, not compared with the code: {older}",
        "Verificações mais antigas, não comparadas com o código: {older}"
    );
    let none = p.t(
        "Nothing. Approvals, questions, blockers, conflicts, stale evidence and cut-off work come \
         here.",
        "Nada. Aprovações, perguntas, bloqueios, conflitos, evidências vencidas e trabalho \
         cortado aparecem aqui.",
    );
    Ok(Section::new(p.t("Needs you", "Precisa de você"))
        .counting(counts.values().sum::<u64>() + outdated.len() as u64)
        .beside(html! { @if older > 0 { a.dim href=(p.url("/evidence")) { (unchecked) } } })
        .or(none)
        .rows(rows))
}
