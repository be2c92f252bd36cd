//! What a person reads for a status, a kind or a role.

use malote_api::kinds::RecordKind;
use serde::Serialize;

use crate::{page::Page, text::spelling};

/// As the operations spell it, in English, and in Portuguese.
#[rustfmt::skip]
const WORDS: &[[&str; 3]] = &[
    // Tasks, cards and the backlog.
    ["todo", "To do", "A fazer"], ["in_progress", "In progress", "Em andamento"],
    ["in_review", "In review", "Em revisão"], ["blocked", "Blocked", "Bloqueado"],
    ["done", "Done", "Concluído"], ["cancelled", "Cancelled", "Cancelado"],
    ["ideas", "Ideas", "Ideias"], ["pending", "Pending", "Pendente"],
    ["unfinished", "Unfinished", "Inacabado"], ["testing", "Testing", "Em teste"],
    ["awaiting_deploy", "Awaiting deploy", "Aguardando deploy"],
    ["discarded", "Discarded", "Descartado"], ["idea", "Idea", "Ideia"],
    ["ready", "Ready", "Pronto"], ["promoted", "Promoted", "Promovido"],
    ["archived", "Archived", "Arquivado"], ["active", "Active", "Ativo"],
    ["urgent", "Urgent", "Urgente"], ["high", "High", "Alta"], ["medium", "Medium", "Média"],
    ["low", "Low", "Baixa"], ["bug", "Bug", "Bug"], ["improvement", "Improvement", "Melhoria"],
    ["feature", "Feature", "Funcionalidade"], ["design", "Design", "Design"],
    ["test", "Test", "Teste"], ["infra", "Infra", "Infra"],
    ["confirmed", "Confirmed", "Confirmada"], ["provisional", "Provisional", "Provisória"],
    ["contested", "Contested", "Contestado"],
    ["late", "From a revoked device", "De um dispositivo revogado"],
    // What was done to a record.
    ["created", "Created", "Criado"], ["updated", "Edited", "Editado"],
    ["edited", "Edited", "Editado"], ["moved", "Moved", "Movido"],
    ["deleted", "Deleted", "Excluído"], ["finished", "Finished", "Concluído"],
    ["sent to review", "Sent to review", "Enviado para revisão"],
    ["reopened", "Reopened", "Reaberto"], ["took over", "Took over", "Assumido"],
    ["opened", "Opened", "Aberto"], ["settled", "Settled", "Decidido"],
    ["added", "Added", "Adicionado"], ["modified", "Modified", "Modificado"],
    ["saved", "Saved", "Salvo"],
    // Decisions, blockers and approvals.
    ["proposed", "Proposed", "Proposta"], ["accepted", "Accepted", "Aceita"],
    ["revoked", "Revoked", "Revogado"], ["superseded", "Superseded", "Substituída"],
    ["rejected", "Rejected", "Rejeitada"], ["open", "Open", "Aberto"],
    ["mitigated", "Mitigated", "Mitigado"], ["resolved", "Resolved", "Resolvido"],
    ["accepted_risk", "Risk accepted", "Risco aceito"], ["approved", "Approved", "Aprovado"],
    ["withdrawn", "Withdrawn", "Retirado"],
    // Kinds of record.
    ["project", "Project", "Projeto"], ["task", "Task", "Tarefa"],
    ["checkpoint", "Checkpoint", "Checkpoint"], ["message", "Message", "Mensagem"],
    ["content", "Document", "Documento"], ["decision", "Decision", "Decisão"],
    ["blocker", "Blocker", "Bloqueio"], ["approval", "Approval", "Aprovação"],
    ["charter", "Charter", "Charter"], ["lesson", "Lesson", "Lição"],
    ["backlog_item", "Backlog", "Backlog"], ["board_card", "Card", "Cartão"],
    ["card", "Card", "Cartão"], ["handoff", "Handoff", "Passagem"], ["draft", "Draft", "Rascunho"],
    ["evidence", "Evidence", "Evidência"], ["attachment", "Attachment", "Anexo"],
    ["line", "Line of work", "Linha de trabalho"], ["memory", "Memory", "Memória"],
    ["error", "Error", "Erro"], ["solution", "Solution", "Solução"], ["note", "Note", "Nota"],
    ["question", "Question", "Pergunta"], ["review", "Review", "Revisão"],
    ["task_in_review", "Task in review", "Tarefa em revisão"],
    ["blocked_task", "Blocked task", "Tarefa bloqueada"], ["conflict", "Conflict", "Conflito"],
    ["resource", "Resource", "Recurso"],
    // The library and memory.
    ["specification", "Specification", "Especificação"], ["research", "Research", "Pesquisa"],
    ["reference", "Reference", "Referência"], ["artifact", "Artifact", "Artefato"],
    ["current", "Current", "Atual"], ["needs_review", "Needs review", "Precisa de revisão"],
    ["outdated", "Outdated", "Desatualizado"], ["markdown", "Markdown", "Markdown"],
    ["plain_text", "Plain text", "Texto simples"],
    ["human_directive", "A person's word", "Palavra de uma pessoa"],
    ["agent_report", "An agent's report", "Relato de um agente"],
    ["external_reference", "An outside source", "Fonte externa"], ["general", "General", "Geral"],
    ["completed", "Finished", "Concluída"], ["available", "Available", "Disponível"],
    ["session_summary", "Session summary", "Resumo de sessão"],
    ["retired", "Retired", "Aposentado"],
    // Relations.
    ["supports", "Supports", "Apoia"], ["contradicts", "Contradicts", "Contradiz"],
    ["supersedes", "Supersedes", "Substitui"], ["required_input", "Input of", "Entrada de"],
    ["produced_output", "Output of", "Saída de"], ["related", "Related to", "Ligado a"],
    ["depends_on", "Depends on", "Depende de"], ["blocks", "Blocks", "Bloqueia"],
    ["references", "Refers to", "Refere-se a"],
    // Findings of the graph.
    ["critical", "Critical", "Crítico"], ["warning", "Warning", "Atenção"],
    ["info", "Minor", "Leve"],
    ["direct_contradiction", "A document contradicts it", "Um documento a contradiz"],
    [
        "overlapping_accepted_decisions",
        "Both are accepted, and much alike",
        "Ambas valem, e são muito parecidas",
    ],
    ["unresolved_supersession", "Rival versions are in force", "Há versões rivais em vigor"],
    ["circular_supersession", "They supersede one another", "Uma substitui a outra, em círculo"],
    ["declared_outdated", "Marked as outdated", "Marcado como desatualizado"],
    ["declared_needs_review", "Its author asked for a review", "O autor pediu uma revisão"],
    [
        "dependency_decision_revoked",
        "Rests on a revoked decision",
        "Apoia-se numa decisão revogada",
    ],
    [
        "dependency_decision_superseded",
        "Rests on a superseded decision",
        "Apoia-se numa decisão substituída",
    ],
    [
        "contradicts_accepted_decision",
        "Contradicts a decision in force",
        "Contradiz uma decisão em vigor",
    ],
    [
        "referenced_content_archived_or_outdated",
        "Refers to an outdated document",
        "Refere-se a um documento desatualizado",
    ],
    // Lines of work, evidence and gates.
    ["working", "Working", "Trabalhando"], ["waiting", "Waiting for input", "Aguardando resposta"],
    ["silent", "Went silent", "Ficou em silêncio"], ["interrupted", "Interrupted", "Interrompido"],
    ["cut_off", "Cut off", "Cortado"], ["ended", "Ended", "Encerrado"],
    ["stale", "Stale", "Vencida"], ["landed", "Landed", "Integrado"],
    ["dropped", "Dropped", "Descartado"], ["dismissed", "Dismissed", "Dispensado"],
    ["missing", "Missing", "Ausente"], ["passed", "Passed", "Passou"],
    ["failed", "Failed", "Falhou"], ["pass", "Passed", "Passou"], ["fail", "Failed", "Falhou"],
    ["skipped", "Skipped", "Pulado"], ["forced", "Forced", "Forçado"],
    ["technical", "Technical gate", "Portão técnico"], ["contract", "Contract", "Contrato"],
    // Devices and access.
    ["owner", "Owner", "Dono"], ["collaborator", "Collaborator", "Colaborador"],
    ["observer", "Observer", "Observador"], ["agent", "Agent", "Agente"],
    ["connected", "Connected", "Conectado"], ["offline", "Offline", "Desconectado"],
    ["direct", "Direct", "Direto"], ["relayed", "Relayed", "Por relay"],
    ["paused", "Paused", "Pausado"], ["disabled", "Disabled", "Desativado"],
    ["encrypted", "Encrypted", "Cifrado"], ["success", "Succeeded", "Sucesso"],
    ["failure", "Failed", "Falhou"], ["denied", "Denied", "Negado"],
    // Fields.
    ["title", "Title", "Título"], ["description", "Description", "Descrição"],
    ["priority", "Priority", "Prioridade"], ["status", "Status", "Estado"],
    ["column", "Column", "Coluna"], ["stage", "Stage", "Etapa"], ["name", "Name", "Nome"],
    ["objective", "Objective", "Objetivo"], ["checklist", "Checklist", "Checklist"],
    ["labels", "Labels", "Etiquetas"],
    ["acceptanceCriteria", "Acceptance criteria", "Critérios de aceite"],
    ["dependencyTaskIds", "Depends on", "Depende de"],
    ["expectedOutputs", "Expected outputs", "Entregas esperadas"],
    ["requiredInputs", "Required inputs", "Entradas exigidas"],
];

impl Page {
    /// One that is not known, such as an agent's own, is shown as it is.
    pub fn word<'a>(&self, spelt: &'a str) -> &'a str {
        let known = WORDS.iter().find(|[key, ..]| *key == spelt);
        known.map_or(spelt, |&[_, english, portuguese]| self.t(english, portuguese))
    }

    /// A heading over records of a kind.
    pub fn plural(&self, kind: RecordKind) -> &'static str {
        match kind {
            RecordKind::Task => self.t("Tasks", "Tarefas"),
            RecordKind::Decision => self.t("Decisions", "Decisões"),
            RecordKind::Content => self.t("Documents", "Documentos"),
            RecordKind::Blocker => self.t("Blockers", "Bloqueios"),
            RecordKind::Approval => self.t("Approvals", "Aprovações"),
            RecordKind::Handoff => self.t("Handoffs", "Passagens"),
            RecordKind::BoardCard => self.t("Cards", "Cartões"),
            RecordKind::Checkpoint => "Checkpoints",
            _ => self.word(kind.name()),
        }
    }

    /// The same for a value of an enum.
    pub fn word_for(&self, value: impl Serialize) -> String {
        self.word(&spelling(value)).to_owned()
    }

    /// The options of a choice.
    pub fn choices<T: Serialize>(&self, all: &[T]) -> Vec<(String, String)> {
        all.iter().map(|value| (spelling(value), self.word_for(value))).collect()
    }
}

#[test]
fn no_word_is_there_twice() {
    let keys: std::collections::BTreeSet<_> = WORDS.iter().map(|[key, ..]| key).collect();
    assert_eq!(keys.len(), WORDS.len());
}
