//! The views that the sidebar and the palette lead to.

use malote_api::{
    Op,
    access::{
        accounts::{GetMe, ListAccounts},
        tokens::ListAuthTokens,
    },
    audit::ListAuditLogs,
    backups::ListBackups,
    devices::GetStatus,
    gauges::GetGauges,
    projects::{ListProjects, ListTrash},
};

use super::{page::Page, parts::Icon};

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
        let path = match page.project() {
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
    let Some(standing) = &p.standing else { return Vec::new() };
    let place = |rest, icon, english, portuguese| MenuItem {
        url: p.url(rest),
        icon,
        name: p.t(english, portuguese),
        count: match rest {
            "/inbox" => standing.unread_messages,
            "/conflicts" => standing.open_conflicts,
            _ => 0,
        },
    };
    vec![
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
    ]
}

/// A view of the node, if the visitor may call the operation that it reads.
fn reading<O: Op>(p: &Page, url: &str, icon: Icon, name: &'static str) -> Option<MenuItem> {
    p.may::<O>().then(|| MenuItem { url: url.into(), icon, name, count: 0 })
}

/// Only those that the visitor may read.
pub(super) fn of_the_node(p: &Page) -> Vec<Group> {
    let projects = vec![
        reading::<ListProjects>(p, "/", Icon::Projects, p.t("Projects", "Projetos")),
        reading::<ListTrash>(p, "/trash", Icon::Trash, p.t("Trash", "Lixeira")),
    ];
    let connect = p.t("Connect a client", "Conectar um cliente");
    let transfer = p.t("Import and export", "Importar e exportar");
    let node = vec![
        reading::<GetStatus>(p, "/node/devices", Icon::Device, p.t("Devices", "Dispositivos")),
        reading::<GetMe>(p, "/node/connect", Icon::Plug, connect),
        reading::<ListProjects>(p, "/node/transfer", Icon::Transfer, transfer),
        reading::<ListBackups>(p, "/node/backups", Icon::Backup, "Backups"),
        reading::<GetGauges>(p, "/node/metrics", Icon::Metrics, p.t("Metrics", "Métricas")),
    ];
    let access = vec![
        reading::<ListAuthTokens>(p, "/node/tokens", Icon::Key, "Tokens"),
        reading::<ListAccounts>(p, "/node/members", Icon::Person, p.t("Members", "Membros")),
        reading::<ListAuditLogs>(p, "/node/audit", Icon::Shield, p.t("Audit", "Auditoria")),
    ];
    [("", projects), (p.t("This node", "Este nó"), node), (p.t("Access", "Acesso"), access)]
        .into_iter()
        .map(|(heading, places)| (heading, places.into_iter().flatten().collect::<Vec<_>>()))
        .filter(|(_, places)| !places.is_empty())
        .collect()
}
