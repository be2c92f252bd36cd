//! Backups, and the drills that prove them.

use super::prelude::*;

const MOST_DRILLS: usize = 10;

fn passphrase(p: &Page) -> Field {
    Field::secret("passphrase", p.t("Passphrase", "Frase secreta"), "off")
}

fn backup_row(p: &Page, it: &Value) -> Markup {
    let id = it.text("backupId");
    let projects = it.number("projectCount");
    let form = |action, english, portuguese| {
        p.form(action, p.t(english, portuguese)).with("backupId", id).quiet()
    };
    let locked = html! { @if it.is("encrypted") { (passphrase(p)) } };
    let drill = form("run_recovery_drill", "Drill", "Testar");
    let sure = p.t(
        "Replace what this node holds, and restart it",
        "Substituir o que este nó guarda, e reiniciá-lo",
    );
    let end = html! {
        @if it.is("encrypted") {
            (drill.dialog(p.t("Prove this backup", "Testar este backup"), &locked))
        } @else { (drill.button()) }
        (form("restore_backup", "Restore", "Restaurar").then_say(p.t(
            "Restored; the node is restarting", "Restaurado; o nó está reiniciando",
        ))
            .dialog(p.t("Restore this backup?", "Restaurar este backup?"), html! {
                p { (p.t("A backup of the present state is made first. Paired devices then bring back whatever is newer.",
                         "Antes é feito um backup do estado atual. Depois, os dispositivos pareados trazem de volta o que for mais novo.")) }
                (locked) (Field::flag("confirm", sure, false).required())
            }))
        (form("delete_backup", "Delete", "Excluir").danger().dialog(
            p.t("Delete this backup?", "Excluir este backup?"),
            html! { p { code { (it.text("path")) } } },
        ))
    };
    let below = html! {
        (when(p, it, "createdAt")) span { (bytes(it.number("sizeBytes"))) }
        span { (say!(p.language, "projects: {projects}", "projetos: {projects}")) }
        @if it.is("encrypted") { (chip(p, "encrypted")) }
        @if !it.is("holdsDeviceKey") { span.chip { (p.t("No device key", "Sem a chave do dispositivo")) } }
        @if it.is("holdsErased") { span.chip.warn { (p.t("Holds erased text", "Contém texto apagado")) } }
    };
    row(id, Icon::Backup, html! { (it.some("label").unwrap_or(it.text("fileName"))) }, below, end)
}

pub(super) fn drill(p: &Page, it: &Value) -> Markup {
    let projects = it.number("verifiedProjectCount");
    let took = it.number("durationMs");
    html! {
        .head { (chip(p, it.text("status"))) (when(p, it, "completedAt")) }
        p.dim {
            (say!(
                p.language,
                "Projects verified: {projects}, in {took} ms",
                "Projetos verificados: {projects}, em {took} ms",
            ))
        }
        @for error in it.texts("errors") { p.bad { (error) } }
    }
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let all = p.get_window("list_backups", json!({})).await?;
    let drills = p.get("get_backup_drills", json!({})).await?;
    let status = p.get("get_status", json!({})).await?;
    let health = &status["backups"];
    let body = html! {
        @if let Some(fault) = health.some("fault") { p.notice { (Icon::Warning) span { (fault) } } }
        .columns {
            .main {
                @if all.items().is_empty() {
                    (empty(
                        Icon::Backup,
                        p.t("No backups yet", "Nenhum backup ainda"),
                        html! {
                            p {
                                (p.t(
                                    "Make one above. It holds every project.",
                                    "Faça um acima. Ele guarda todos os projetos.",
                                ))
                            }
                        },
                    ))
                } @else { ul.rows { @for it in all.items() { (backup_row(&p, it)) } } (pager(&p, &all)) }
            }
            .side {
                (Section::new(p.t("Schedule", "Agenda")).around(html! {
                    @if health.is("scheduled") {
                        p {
                            (p.t(
                                "Backups are made and proved by themselves.",
                                "Os backups são feitos e testados sozinhos.",
                            ))
                        }
                    }
                    @else {
                        p.dim {
                            (p.t(
                                "There is none. For one a day, with a weekly drill:",
                                "Não há. Para um por dia, com teste semanal:",
                            ))
                        }
                        (command(&p, "malote config set backup_every 24h"))
                    }
                }))
                (Section::new(p.t("Drills", "Testes"))
                    .cut_to(&p, MOST_DRILLS, drills.items().len() as u64).events(
                    drills.items().iter().take(MOST_DRILLS).map(
                        |it| html! { li data-key=(it.text("drillId")) { (drill(&p, it)) } }
                    )
                ))
            }
        }
    };
    let title = p.t("Back up now", "Fazer backup agora");
    let create = p.form("create_backup", title).adding().dialog(
        title,
        html! {
            (Field::line("label", p.t("A label, if you like", "Um rótulo, se quiser")))
            (passphrase(&p).help(p.t(
                "With one it is encrypted, and cannot be read without it.",
                "Com ela o backup fica cifrado, e não pode ser lido sem ela.",
            )))
        },
    );
    Ok(View::new("Backups", body).with_actions(create))
}
