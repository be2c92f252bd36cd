//! The views that the sidebar and the palette lead to.

use super::{json::Json, page::Page, parts::Icon};

pub(super) struct MenuItem {
    pub url: String,
    pub icon: Icon,
    pub name: &'static str,
    /// How many things wait there.
    pub count: u64,
}

impl MenuItem {
    pub fn is_open(&self, page: &Page) -> bool {
        // A project may be named in the path by its slug.
        let path = match page.project().some("id") {
            Some(_) => {
                page.url(page.path.split('/').skip(3).flat_map(|it| ["/", it]).collect::<String>())
            }
            None => page.path.clone(),
        };
        let is_root = self.url == "/" || self.url == page.url("");
        path.strip_prefix(&self.url)
            .is_some_and(|rest| rest.is_empty() || (!is_root && rest.starts_with('/')))
    }
}

/// Its heading, which may be empty, and its places.
pub(super) type Group = (&'static str, Vec<MenuItem>);

pub(super) fn of_the_project(p: &Page) -> Vec<Group> {
    let place = |rest, icon, english, portuguese| MenuItem {
        url: p.url(rest),
        icon,
        name: p.t(english, portuguese),
        count: match rest {
            "/inbox" => p.standing.number("unreadMessages"),
            "/conflicts" => p.standing.number("openConflicts"),
            _ => 0,
        },
    };
    let groups = vec![
        (
            "",
            vec![
                place("", Icon::Overview, "Overview", "Visão geral"),
                place("/inbox", Icon::Inbox, "Inbox", "Mensagens"),
                place("/conflicts", Icon::Conflict, "Conflicts", "Conflitos"),
            ],
        ),
        (
            p.t("Work", "Trabalho"),
            vec![
                place("/tasks", Icon::Task, "Tasks", "Tarefas"),
                place("/board", Icon::Board, "Board", "Quadro"),
                place("/backlog", Icon::Backlog, "Backlog", "Backlog"),
                place("/blockers", Icon::Blocker, "Blockers", "Bloqueios"),
                place("/lines", Icon::Branch, "Lines of work", "Linhas de trabalho"),
                place("/workflow", Icon::Workflow, "Workflow", "Fluxo"),
            ],
        ),
        (
            p.t("Knowledge", "Conhecimento"),
            vec![
                place("/charter", Icon::Charter, "Charter", "Charter"),
                place("/decisions", Icon::Decision, "Decisions", "Decisões"),
                place("/library", Icon::Document, "Library", "Biblioteca"),
                place("/files", Icon::Clip, "Attachments", "Anexos"),
                place("/memory", Icon::Memory, "Memory", "Memória"),
            ],
        ),
        (
            p.t("History", "Histórico"),
            vec![
                place("/timeline", Icon::Timeline, "Timeline", "Linha do tempo"),
                place("/changes", Icon::Changes, "Changes", "Mudanças"),
                place("/graph", Icon::Graph, "Graph", "Grafo"),
            ],
        ),
        ("", vec![place("/settings", Icon::Settings, "Settings", "Ajustes")]),
    ];
    if p.project().is_null() { Vec::new() } else { groups }
}

/// Only those that the visitor may read.
pub(super) fn of_the_node(p: &Page) -> Vec<Group> {
    let places =
        |all: &[(&str, &str, Icon, &'static str, &'static str)]| {
            let allowed = all.iter().filter(|(_, reads, ..)| p.may(reads));
            let place = |&(url, _, icon, english, portuguese): &(&str, &str, Icon, _, _)| {
                MenuItem { url: url.into(), icon, name: p.t(english, portuguese), count: 0 }
            };
            allowed.map(place).collect::<Vec<_>>()
        };
    let mut groups = vec![
        (
            "",
            places(&[
                ("/", "list_projects", Icon::Projects, "Projects", "Projetos"),
                ("/trash", "list_trash", Icon::Trash, "Trash", "Lixeira"),
            ]),
        ),
        (
            p.t("This node", "Este nó"),
            places(&[
                ("/node/devices", "get_status", Icon::Device, "Devices", "Dispositivos"),
                ("/node/connect", "get_me", Icon::Plug, "Connect a client", "Conectar um cliente"),
                (
                    "/node/transfer",
                    "list_projects",
                    Icon::Transfer,
                    "Import and export",
                    "Importar e exportar",
                ),
                ("/node/backups", "list_backups", Icon::Backup, "Backups", "Backups"),
                ("/node/metrics", "get_gauges", Icon::Metrics, "Metrics", "Métricas"),
            ]),
        ),
        (
            p.t("Access", "Acesso"),
            places(&[
                ("/node/tokens", "list_auth_tokens", Icon::Key, "Tokens", "Tokens"),
                ("/node/members", "list_accounts", Icon::Person, "Members", "Membros"),
                ("/node/audit", "list_audit_logs", Icon::Shield, "Audit", "Auditoria"),
            ]),
        ),
    ];
    groups.retain(|(_, places)| !places.is_empty());
    groups
}
