//! What an agent must hear just before its usage limit, and when it wakes from one.

use malote_api::{
    Op, Result,
    checkpoints::SaveCheckpoint,
    work::{activity::Quota, lines::Successor},
};
use malote_base::{ago_in, quoting::name, say};
use malote_records::{
    Context,
    work::{behind, facts::LineLabel, session_listing},
};
use malote_store::RecordId;

use super::{Listener, Notice, agent_name};
use crate::recorder::session_record::SessionRecord;

pub(super) fn nearly_spent(context: &Context<'_>, quota: Quota) -> Notice {
    let language = context.language;
    let used = quota.used_percent.unwrap_or_default();
    let resets = quota.resets_at.map(|at| {
        let when = ago_in(language, at, context.now);
        say!(language, " (it resets {when})", " (ele se renova {when})")
    });
    let resets = resets.unwrap_or_default();
    let text = say!(
        language,
        "{used}% of your usage limit is spent{resets}, and you get no last turn. Save a checkpoint \
         now with {}: what is done, what was tried, and the next step. Then go on.",
        "{used}% do seu limite de uso foi gasto{resets}, e não haverá um último turno. Salve um \
         checkpoint agora com {}: o que foi feito, o que foi tentado e o próximo passo. Depois \
         continue.",
        SaveCheckpoint::NAME
    );
    (RecordId::derived("quota", &(quota, context.now)), text)
}

/// That the work of the listener's work tree went on elsewhere. It is looked into once for each
/// session, as that is slow for a hook.
pub(super) fn taken_up(
    context: &Context<'_>,
    listener: &Listener,
    record: &mut SessionRecord,
) -> Result<Option<Notice>> {
    let line = LineLabel::of(&listener.root).place().line(context.device);
    let Some((by, _)) = behind::departure(context.view, line)? else { return Ok(None) };
    if record.departure.replace(by.order) == Some(by.order) {
        return Ok(None);
    }
    let Some(behind) = behind::of(context, line)? else { return Ok(None) };
    if behind.is_over {
        let session = session_listing::last_part_on(context.view, listener.session, line)?;
        if session.is_none_or(|it| it.opened > behind.since || it.edited > Some(behind.since)) {
            return Ok(None);
        }
    }
    let language = context.language;
    let Successor { line_id, agent, device, at, .. } = &behind.holder;
    let agent = agent_name(agent);
    let device = name(device);
    let when = ago_in(language, *at, context.now);
    let advice = if behind.has_landed {
        language
            .pick(
                "It has since landed in git; get it with `git pull` before you change anything.",
                "Ele já entrou no git; traga-o com `git pull` antes de mudar qualquer coisa.",
            )
            .to_owned()
    } else if behind.has_code {
        say!(
            language,
            "Before you change anything, bring it home with `malote resume --apply --from \
             {line_id:.8}` (outside any sandbox), or ask the person.",
            "Antes de mudar qualquer coisa, traga-o com `malote resume --apply --from \
             {line_id:.8}` (fora de qualquer sandbox), ou pergunte à pessoa."
        )
    } else {
        say!(
            language,
            "Its code has not come here. Ask the person; once it has, `malote resume --apply \
             --from {line_id:.8}` brings it home.",
            "O código não chegou aqui. Pergunte à pessoa; quando chegar, `malote resume --apply \
             --from {line_id:.8}` o traz."
        )
    };
    let text = say!(
        language,
        "This work tree is behind: {agent} on {device} took up its work {when}. Do not redo that \
         work here. {advice}",
        "Esta worktree está atrasada: {agent} em {device} retomou o trabalho dela {when}. Não o \
         refaça aqui. {advice}"
    );
    Ok(Some((RecordId::derived("taken up", &(behind.since, line_id)), text)))
}
