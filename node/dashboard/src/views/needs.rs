//! The one list of what waits for the person, each with its action in place.

use std::collections::BTreeMap;

use super::{approvals, blockers, conflicts, decisions, inbox, lines, prelude::*, task_forms};

/// Of one kind. Its own view has the rest.
const MOST_SHOWN: usize = 5;

/// How many of each kind a project has, but for evidence, which takes a look at its checkout.
pub(super) fn tally(standing: &Value) -> BTreeMap<&str, u64> {
    let counts = standing["needCounts"].as_object().into_iter().flatten();
    let counts = counts.map(|(kind, count)| (kind.as_str(), count.as_u64().unwrap_or(0)));
    let cut_off = ("cut_off", standing.list("cutOff").len() as u64);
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
    (kind, id): (&str, &str),
    title: Markup,
    below: Markup,
    actions: Markup,
) -> Markup {
    let below = html! { span.kind.(tone(kind)) { (word(p, kind)) } (below) };
    row(
        &format!("{kind} {id}"),
        html! { span.sign.(tone(kind)) { (icon_of(kind)) } },
        title,
        below,
        actions,
    )
}

fn cut_off(p: &Page, line: &Value) -> Markup {
    let id = line.text("id");
    let below = html! {
        (who(line.text("agent"), line.some("device"))) (when(p, line, "updatedAt"))
        (lines::branch(line)) (lines::outdated(p, line))
    };
    need_row(
        p,
        ("cut_off", id),
        link_to(p, "line", id, &lines::title(p, line)),
        below,
        lines::actions(p, line),
    )
}

/// The node runs nothing, so the action is to ask.
fn stale(p: &Page, evidence: &Value) -> Markup {
    let id = evidence.text("id");
    let command = evidence.text("command");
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
    let counts = tally(&p.standing);
    for alike in p.standing.list("needsYou").chunk_by(|a, b| a["kind"] == b["kind"]) {
        let kind = alike[0].text("kind");
        for need in alike.iter().take(MOST_SHOWN) {
            let id = need.text("id");
            let conflict = open_conflicts.items().iter().find(|it| it["id"] == need["id"]);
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
        let list = url_of(p.project().text("id"), kind, "")
            .replace("/approvals", "")
            .replace("/handoffs", "");
        rows.extend(more(
            p,
            kind,
            p.standing["needCounts"].number(kind),
            list.trim_end_matches('/'),
        ));
    }
    let is_stale = |it: &&Value| {
        it["outcome"] == "passed" && matches!(it.text("freshness"), "stale" | "missing")
    };
    let outdated: Vec<_> = p.standing.list("evidence").iter().filter(is_stale).collect();
    rows.extend(outdated.iter().take(MOST_SHOWN).map(|evidence| stale(p, evidence)));
    rows.extend(more(p, "stale", outdated.len() as u64, &p.url("/evidence")));
    let older = p.standing.number("olderEvidence");
    let unchecked = say!(
        p.language,
        "Older checks, not compared with the code: {older}",
        "Verificações mais antigas, não comparadas com o código: {older}"
    );
    Ok(Section::new(p.t("Needs you", "Precisa de você"))
        .counting(counts.values().sum::<u64>() + outdated.len() as u64)
.beside(html! { @if older > 0 { a.dim href=(p.url("/evidence")) { (unchecked) } } })
        .or(p.t(
            "Nothing. Approvals, questions, blockers, conflicts, stale evidence and cut-off work come here.",
            "Nada. Aprovações, perguntas, bloqueios, conflitos, evidências vencidas e trabalho cortado aparecem aqui.",
        ))
        .rows(rows))
}
