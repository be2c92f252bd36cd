//! Where the workflow stands, and which gates were forced or are in the way.

use malote_base::{
    quoting::{inline, name},
    say,
};
use malote_records::context::ERASED;

use super::{BriefWriter, attention::ATTENTION};
use crate::brief::item::{BriefItem, Tier};

impl BriefWriter<'_> {
    pub(super) fn workflow(&mut self) {
        let language = self.language;
        let progress = &self.state.workflow;
        let stages = |names: &[String]| {
            names.iter().map(|it| format!("@{}", name(it))).collect::<Vec<_>>().join(", ")
        };
        let feature = progress
            .feature
            .as_deref()
            .map(|it| say!(language, " of feature {}", " da feature {}", name(it)));
        let feature = feature.unwrap_or_default();
        let mut items = Vec::new();
        if let Some(stage) = progress.current.as_deref() {
            let done = (!progress.completed.is_empty()).then(|| {
                say!(language, " Completed: {}.", " Concluídas: {}.", stages(&progress.completed))
            });
            items.push(BriefItem::new(say!(
                language,
                "Stage @{}{feature} is open (get_workflow).{} `malote workflow next --complete` \
                 ends it.",
                "A etapa @{}{feature} está aberta (get_workflow).{} `malote workflow next \
                 --complete` a encerra.",
                name(stage),
                done.unwrap_or_default()
            )));
            items.extend(progress.failures.get(stage).map(|failure| {
                let tries = progress.heals.get(stage).unwrap_or(&0);
                let when = self.ago(failure.ts);
                BriefItem::new(say!(
                    language,
                    "A gate blocked it {when}; {tries} of 3 heals are spent:",
                    "Um gate a barrou {when}; {tries} de 3 reparos foram gastos:"
                ))
                .quoting(&failure.error, "get_workflow")
            }));
        }
        items.extend(self.state.required_evidence.iter().map(|command| {
            if command == ERASED {
                return self.item(
                    "No task can be done: the rule that requires evidence cannot be read here. \
                     The person sets it again with `malote gate require`.",
                    "Nenhuma tarefa pode ser concluída: a regra que exige evidência não pode ser \
                     lida aqui. A pessoa a define de novo com `malote gate require`.",
                );
            }
            BriefItem::new(say!(
                language,
                "No task is done until {} has passed on the code, under `malote run` or `malote \
                 gate run`.",
                "Nenhuma tarefa é concluída antes de {} passar no código, sob `malote run` ou \
                 `malote gate run`.",
                inline(command)
            ))
        }));
        self.add(
            ["Workflow", "Fluxo de trabalho"],
            ["workflow items", "itens do fluxo"],
            "get_workflow",
            0,
            items.into_iter().map(|item| item.tier(Tier::Core)),
        );
    }

    pub(super) fn forced_gates(&mut self) {
        let items = self.state.workflow.forced.iter().map(|it| {
            let stage = name(&it.stage);
            let by = self.by(&it.agent, &it.device, it.at);
            BriefItem::new(say!(
                self.language,
                "The technical gate of @{stage} was FORCED (--force) by {by}, and has not passed \
                 since.",
                "O gate técnico de @{stage} foi FORÇADO (--force) por {by}, e não passou desde \
                 então."
            ))
            .tier(Tier::Vital)
        });
        self.add(
            ATTENTION,
            ["forced gates", "gates forçados"],
            "get_workflow",
            0,
            items.collect::<Vec<_>>(),
        );
    }
}
