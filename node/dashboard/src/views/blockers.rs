//! What is in the way, until it is resolved.

use malote_api::{
    Op,
    governance::{
        GovernedStatus::{AcceptedRisk, Mitigated, Open, Resolved},
        blockers::{
            AcceptBlockerRisk, Blocker, BlockerChange, GetBlocker, GetBlockerTimeline,
            MitigateBlocker, OpenBlocker, ReopenBlocker, ResolveBlocker,
        },
    },
};

use super::{
    governed::{self, GovernedList, GovernedRow},
    prelude::*,
};

const LIST: GovernedList = GovernedList {
    kind: RecordKind::Blocker,
    statuses: &[Open, Mitigated, Resolved, AcceptedRisk],
    icon: Icon::Blocker,
};

/// The form of an operation whose input is a [`BlockerChange`].
fn change<O: Op>(p: &Page, id: RecordId, label: &str) -> Markup {
    let note = FormField::text(
        argument!(BlockerChange, note),
        p.t("How, or why?", "Como, ou por quê?"),
        3,
    );
    p.form::<O>(label).with(argument!(BlockerChange, blocker_id), id).dialog(label, note.required())
}

pub(super) fn resolve(p: &Page, id: RecordId) -> Markup {
    change::<ResolveBlocker>(p, id, p.t("Resolve", "Resolver"))
}

fn create(p: &Page) -> Markup {
    let title = p.t("New blocker", "Novo bloqueio");
    let question = p.t("What is in the way?", "O que atrapalha?");
    let fields = html! {
        (FormField::line(argument!(OpenBlocker, title), p.word("title")).value("").required())
        (FormField::text(argument!(OpenBlocker, body), question, 5).required())
    };
    p.form::<OpenBlocker>(title).adding().then_open(p.url("/blockers/{id}")).dialog(title, fields)
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let all = p.list::<Blocker>(p.param("status"), p.paging()).await?;
    let vacant = [
        p.t("No blockers here", "Nenhum bloqueio aqui"),
        p.t(
            "When something is in the way, record it above. Agents see it until it is resolved.",
            "Quando algo atrapalhar, registre acima. Os agentes o veem até ser resolvido.",
        ),
    ];
    let rows = all.items.iter().map(|it| GovernedRow {
        id: it.id,
        title: &it.title,
        body: &it.body,
        status: it.status,
        author: who_on(&it.opened_by, &it.device),
        updated_at: it.updated_at,
        actions: html! { @if it.status.is_live() { (resolve(&p, it.id)) } },
    });
    let body = LIST.show(&p, rows, all.next_cursor.as_deref(), vacant);
    Ok(Screen::new(p.t("Blockers", "Bloqueios"), body).with_actions(create(&p)))
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let it = p.get(GetBlocker { blocker_id: p.id().into() }).await?;
    let timeline = p.get(GetBlockerTimeline { blocker_id: it.id.into() }).await?;
    let task = task_link(&p, it.task_id).await;
    let side = facts([
        (p.word("status"), chip(&p, it.status)),
        (p.t("Opened by", "Aberto por"), who_on(&it.opened_by, &it.device)),
        (p.t("Assigned to", "Responsável"), html! { (it.assignee.or_empty()) }),
        (p.word("blocks"), task),
        ("Id", short_id(it.id)),
    ]);
    let actions = html! {
        @if it.status.is_live() {
            (change::<AcceptBlockerRisk>(&p, it.id, p.t("Accept the risk", "Aceitar o risco")))
            @if it.status == Open {
                (change::<MitigateBlocker>(&p, it.id, p.t("Mitigate", "Mitigar")))
            }
            (resolve(&p, it.id))
        } @else {
            (change::<ReopenBlocker>(&p, it.id, p.t("Reopen", "Reabrir")))
        }
    };
    let main = html! { (markdown(&it.body)) (governed::timeline(&p, &timeline)) };
    Ok(Screen::of_record(&it.title, record(&it.title, main, side)).with_actions(actions))
}
