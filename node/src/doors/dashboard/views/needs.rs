//! The one list of what waits for the person, each with its action in place.

use std::collections::BTreeMap;

use super::{approvals, blockers, conflicts, decisions, inbox, lines, prelude::*, task_forms};

/// Of one kind. Its own view has the rest.
const MOST_SHOWN: usize = 5;

/// How many of each kind a project has, but for evidence, which takes a look at its checkout.
pub(super) fn tally(standing: &Value) -> BTreeMap<&str, usize> {
    let cut_off = standing.list("cutOff").iter().map(|_| "cut_off");
    let mut kinds = BTreeMap::new();
    for kind in cut_off.chain(standing.list("needsYou").iter().map(|need| need.text("kind"))) {
        *kinds.entry(kind).or_default() += 1;
    }
    kinds
}

fn need_row(
    p: &Page,
    (kind, id): (&str, &str),
    title: Markup,
    below: Markup,
    actions: Markup,
) -> Markup {
    let icon = match kind {
        "cut_off" => Icon::Cut,
        "question" | "review" => Icon::Said,
        "handoff" => Icon::Arrow,
        "approval" => Icon::Charter,
        "decision" => Icon::Decision,
        "task_in_review" => Icon::InReview,
        "blocked_task" => Icon::Blocked,
        "blocker" => Icon::Blocker,
        "card" => Icon::Board,
        "conflict" => Icon::Conflict,
        _ => Icon::Warning,
    };
    let word =
        if kind == "stale" { p.t("Stale evidence", "Evidência vencida") } else { p.word(kind) };
    let below = html! { span.kind.(tone(kind)) { (word) } (below) };
    row(&format!("{kind} {id}"), html! { span.sign.(tone(kind)) { (icon) } }, title, below, actions)
}

fn cut_off(p: &Page, line: &Value) -> Markup {
    let id = line.text("id");
    let below = html! { (who(line.text("agent"), line.some("device"))) (when(p, line, "updatedAt")) (lines::branch(line)) };
    need_row(
        p,
        ("cut_off", id),
        link_to(p, "line", id, line.text("request")),
        below,
        lines::carry_on(p, line),
    )
}

/// The node runs nothing, so the action is to ask.
fn stale(p: &Page, evidence: &Value) -> Markup {
    let (id, command) = (evidence.text("id"), evidence.text("command"));
    let request = say!(
        p.language,
        "This check no longer covers the code. Please run it again:\n\n    {}",
        "Esta verificação não cobre mais o código. Rode de novo, por favor:\n\n    {}",
        excerpt(command).replace('\n', "\n    ")
    );
    let ask = p
        .form("send_message", p.t("Ask for a new run", "Pedir nova execução"))
        .with("to", "*")
        .with("body", request);
    let ask = ask
        .then_say(p.t("The next agent will be asked", "O próximo agente receberá o pedido"))
        .button();
    let title = html! { code { (link_to(p, "evidence", id, command)) } };
    need_row(p, ("stale", id), title, html! { span { (evidence.text("explanation")) } }, ask)
}

async fn actions(p: &Page, need: &Value, open_conflicts: &Value) -> Result<Markup> {
    let id = need.text("id");
    Ok(match need.text("kind") {
        "question" | "review" => {
            inbox::reply(p, &p.get("get_message", json!({ "messageId": id })).await?["message"])
        }
        "handoff" => inbox::take_up(p, id),
        "approval" => {
            approvals::verdicts(p, &p.get("get_approval", json!({ "approvalId": id })).await?)
                .await?
        }
        "decision" => decisions::verdicts(p, id),
        "blocker" => blockers::resolve(p, id),
        "task_in_review" => task_forms::verdicts(p, id),
        "blocked_task" => task_forms::reopen(p, id, p.t("Unblock", "Desbloquear")),
        "card" => p
            .form("update_board_card", p.t("Handled", "Resolvido"))
            .with("cardId", id)
            .with("needsOwner", false)
            .button(),
        _ => {
            let conflict = open_conflicts.items().iter().find(|it| it["id"] == id);
            conflict.map_or_else(Markup::default, |conflict| conflicts::in_place(p, conflict))
        }
    })
}

pub(super) async fn section(p: &Page) -> Result<Markup> {
    let open_conflicts = match p.standing.number("openConflicts") {
        0 => Value::Null,
        _ => p.get("list_conflicts", json!({ "limit": 1000 })).await?,
    };
    let mut rows: Vec<_> = p.standing.list("cutOff").iter().map(|line| cut_off(p, line)).collect();
    let mut total = rows.len();
    for alike in p.standing.list("needsYou").chunk_by(|a, b| a["kind"] == b["kind"]) {
        let kind = alike[0].text("kind");
        for need in alike.iter().take(MOST_SHOWN) {
            let (id, conflict) =
                (need.text("id"), open_conflicts.items().iter().find(|it| it["id"] == need["id"]));
            let words = conflict
                .map_or(need.some("title").unwrap_or(need.text("detail")).into(), |it| {
                    conflicts::title(p, it)
                });
            let below = html! {
                @if let Some(by) = need.some("by") { (who(by, None)) }
                (when(p, need, "at")) span.clip.rest { (need.text("detail")) }
            };
            rows.push(need_row(
                p,
                (kind, id),
                link_to(p, kind, id, &words),
                below,
                actions(p, need, &open_conflicts).await?,
            ));
        }
        total += alike.len();
        if alike.len() > MOST_SHOWN {
            let list = url_of(p.project().text("id"), kind, "")
                .replace("/approvals", "")
                .replace("/handoffs", "");
            let words =
                say!(p.language, "More of the kind “{}”", "Mais do tipo “{}”", p.word(kind));
            rows.push(row(
                kind,
                "",
                html! { a.dim href=(list.trim_end_matches('/')) { (words) } },
                html! {},
                html! {},
            ));
        }
    }
    let is_stale = |it: &&Value| {
        it["outcome"] == "passed" && matches!(it.text("freshness"), "stale" | "missing")
    };
    for evidence in p.standing.list("evidence").iter().filter(is_stale).take(MOST_SHOWN) {
        rows.push(stale(p, evidence));
        total += 1;
    }
    Ok(Section::new(p.t("Needs you", "Precisa de você"))
        .counting(total as u64)
        .or(p.t(
            "Nothing. Approvals, questions, blockers, conflicts, stale evidence and cut-off work come here.",
            "Nada. Aprovações, perguntas, bloqueios, conflitos, evidências vencidas e trabalho cortado aparecem aqui.",
        ))
        .rows(rows))
}
