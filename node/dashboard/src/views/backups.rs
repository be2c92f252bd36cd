//! Backups, and the drills that prove them.

use malote_api::{
    backups::{
        BackupManifest, CreateBackup, DeleteBackup, Drill, GetBackupDrills, ListBackups,
        RestoreBackup, RunRecoveryDrill,
    },
    devices::GetStatus,
};

use super::prelude::*;

const MOST_DRILLS: usize = 10;

fn passphrase(p: &Page, name: FieldName) -> FormField {
    FormField::secret(name, p.t("Passphrase", "Frase secreta"), "off")
}

fn prove(p: &Page, backup: &BackupManifest) -> Markup {
    let form = p
        .form::<RunRecoveryDrill>(p.t("Drill", "Testar"))
        .with(argument!(RunRecoveryDrill, backup_id), &backup.backup_id)
        .quiet();
    if !backup.encrypted {
        return form.button();
    }
    let field = passphrase(p, argument!(RunRecoveryDrill, passphrase));
    form.dialog(p.t("Prove this backup", "Testar este backup"), field)
}

fn restore(p: &Page, backup: &BackupManifest) -> Markup {
    let effect = p.t(
        "A backup of the present state is made first. Paired devices then bring back whatever is \
         newer.",
        "Antes é feito um backup do estado atual. Depois, os dispositivos pareados trazem de \
         volta o que for mais novo.",
    );
    let sure = p.t(
        "Replace what this node holds, and restart it",
        "Substituir o que este nó guarda, e reiniciá-lo",
    );
    let fields = html! {
        p { (effect) }
        @if backup.encrypted { (passphrase(p, argument!(RestoreBackup, passphrase))) }
        (FormField::flag(argument!(RestoreBackup, confirm), sure, false).required())
    };
    p.form::<RestoreBackup>(p.t("Restore", "Restaurar"))
        .with(argument!(RestoreBackup, backup_id), &backup.backup_id)
        .quiet()
        .then_say(p.t("Restored; the node is restarting", "Restaurado; o nó está reiniciando"))
        .dialog(p.t("Restore this backup?", "Restaurar este backup?"), fields)
}

fn backup_row(p: &Page, backup: &BackupManifest) -> Markup {
    let projects = backup.project_count;
    let delete = p
        .form::<DeleteBackup>(p.t("Delete", "Excluir"))
        .with(argument!(DeleteBackup, backup_id), &backup.backup_id)
        .danger()
        .dialog(
            p.t("Delete this backup?", "Excluir este backup?"),
            html! { p { code { (backup.path.display()) } } },
        );
    let below = html! {
        (when(p, backup.created_at)) span { (bytes(backup.size_bytes)) }
        span { (say!(p.language, "projects: {projects}", "projetos: {projects}")) }
        @if backup.encrypted { (chip(p, "encrypted")) }
        @if !backup.holds_device_key {
            span.chip { (p.t("No device key", "Sem a chave do dispositivo")) }
        }
        @if backup.holds_erased {
            span.chip.warn { (p.t("Holds erased text", "Contém texto apagado")) }
        }
    };
    let title = html! { (backup.label.non_empty().unwrap_or(&backup.file_name)) };
    let end = html! { (prove(p, backup)) (restore(p, backup)) (delete) };
    row(&backup.backup_id, Icon::Backup, title, below, end)
}

pub(super) fn drill(p: &Page, drill: &Drill) -> Markup {
    let projects = drill.verified_project_count;
    let took = drill.duration_ms;
    let verified = say!(
        p.language,
        "Projects verified: {projects}, in {took} ms",
        "Projetos verificados: {projects}, em {took} ms",
    );
    html! {
        .head { (chip(p, drill.status)) (when(p, drill.completed_at)) }
        p.dim { (verified) }
        @for error in &drill.errors { p.bad { (error) } }
    }
}

fn schedule(p: &Page, is_scheduled: bool) -> Markup {
    let on = p.t(
        "Backups are made and proved by themselves.",
        "Os backups são feitos e testados sozinhos.",
    );
    let off = p.t(
        "There is none. For one a day, with a weekly drill:",
        "Não há. Para um por dia, com teste semanal:",
    );
    Section::new(p.t("Schedule", "Agenda")).around(html! {
        @if is_scheduled { p { (on) } }
        @else { p.dim { (off) } (command(p, "malote config set backup_every 24h")) }
    })
}

fn create(p: &Page) -> Markup {
    let title = p.t("Back up now", "Fazer backup agora");
    let label = p.t("A label, if you like", "Um rótulo, se quiser");
    let fields = html! {
        (FormField::line(argument!(CreateBackup, label), label))
        (passphrase(p, argument!(CreateBackup, passphrase)).help(p.t(
            "With one it is encrypted, and cannot be read without it.",
            "Com ela o backup fica cifrado, e não pode ser lido sem ela.",
        )))
    };
    p.form::<CreateBackup>(title).adding().dialog(title, fields)
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let all = p.get_window(|window| ListBackups { window }).await?;
    let drills = p.get(GetBackupDrills::default()).await?;
    let health = p.get(GetStatus {}).await?.backups;
    let newest = drills.iter().take(MOST_DRILLS);
    let drills = Section::new(p.t("Drills", "Testes"))
        .cut_to(&p, MOST_DRILLS, drills.len() as u64)
        .events(newest.map(|it| html! { li data-key=(it.drill_id) { (drill(&p, it)) } }));
    let none = p.t("No backups yet", "Nenhum backup ainda");
    let next = p.t(
        "Make one above. It holds every project.",
        "Faça um acima. Ele guarda todos os projetos.",
    );
    let body = html! {
        @if let Some(fault) = health.fault.non_empty() {
            p.notice { (Icon::Warning) span { (fault) } }
        }
        .columns {
            .main {
                @if all.items.is_empty() { (empty(Icon::Backup, none, html! { p { (next) } })) }
                @else {
                    ul.rows { @for backup in &all.items { (backup_row(&p, backup)) } }
                    (pager(&p, all.next_cursor.as_deref()))
                }
            }
            .side { (schedule(&p, health.scheduled)) (drills) }
        }
    };
    Ok(Screen::new("Backups", body).with_actions(create(&p)))
}
