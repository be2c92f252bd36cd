//! Attachments. An image is shown only as an image, in which nothing runs.

use malote_api::{
    attachments::{AttachFile, Attachment, GetAttachment},
    input::Id,
};
use malote_base::MAX_BLOB_BYTES;

use super::prelude::*;
use crate::transfers::image_type;

/// Of a text, and of the files whose text is shown at all.
const PREVIEW_BYTES: u64 = 50_000;
const LARGEST_PREVIEWED: u64 = 10 << 20;

pub(super) fn attach(p: &Page, task: Option<&str>) -> Markup {
    let form = p.form::<AttachFile>(p.t("Attach", "Anexar")).uploading().icon(Icon::Clip);
    let file =
        FormField::file(p.t("A file of up to 256 MB", "Um arquivo de até 256 MB"), MAX_BLOB_BYTES)
            .help(p.t(
                "It is stored as it is, and reaches every device that has the project.",
                "Fica guardado como está, e chega a todo dispositivo que tem o projeto.",
            ));
    let form = match task {
        Some(id) => form.with(argument!(AttachFile, task_id), id),
        None => form.primary(),
    };
    form.dialog(p.t("Attach a file", "Anexar um arquivo"), file)
}

fn raw(p: &Page, file: &Attachment) -> String {
    p.visitor.with_pass(&p.url(format_args!("/files/{}/raw", file.id)))
}

fn download(p: &Page, file: &Attachment) -> Markup {
    html! {
        @if file.available {
            a.button href=(raw(p, file)) download { (Icon::Download) (p.t("Download", "Baixar")) }
        }
        @else if file.erased { span.chip { (p.t("Erased", "Apagado")) } }
        @else { span.chip.warn { (p.t("On its way here", "A caminho")) } }
    }
}

fn author(p: &Page, file: &Attachment) -> Markup {
    html! { (who_on(&file.agent, &file.device)) (when(p, file.created_at)) }
}

pub(super) fn file_row(p: &Page, file: &Attachment) -> Markup {
    let title = link_to(p, RecordKind::Attachment, file.id, &file.name);
    let below = html! { span { (bytes(file.size)) } (author(p, file)) };
    row(file.id, Icon::Clip, title, below, download(p, file))
}

pub(super) async fn list(p: Arc<Page>) -> Result<Screen> {
    let all = p.list_of_task::<Attachment>(p.param("task").map(Id::from), p.paging()).await?;
    let none = p.t("No attachments", "Nenhum anexo");
    let next = p.t(
        "Attach a log, a screenshot or a design above, for agents on every device.",
        "Anexe acima um log, uma captura de tela ou um desenho, para agentes em qualquer \
         dispositivo.",
    );
    let body = html! {
        @if all.items.is_empty() { (empty(Icon::Clip, none, html! { p { (next) } })) }
        @else { ul.rows { @for file in &all.items { (file_row(&p, file)) } } }
        (pager(&p, all.next_cursor.as_deref()))
    };
    Ok(Screen::new(p.t("Attachments", "Anexos"), body).with_actions(attach(&p, p.param("task"))))
}

pub(super) async fn show(p: Arc<Page>) -> Result<Screen> {
    let start = |attachment_id, length| GetAttachment { attachment_id, offset: None, length };
    let mut read = p.get(start(p.id().into(), Some(0))).await?;
    let is_image = image_type(&read.attachment.name).is_some();
    let is_small = read.attachment.size <= LARGEST_PREVIEWED;
    if is_small && !is_image {
        read = p.get(start(read.attachment.id.into(), Some(PREVIEW_BYTES))).await?;
    }
    let file = &read.attachment;
    let unshown = p.t(
        "It cannot be shown here. Download it to open it.",
        "Não dá para mostrá-lo aqui. Baixe-o para abrir.",
    );
    let main = html! {
        @if is_small && is_image && file.available {
            img.preview src=(raw(&p, file)) alt=(file.name);
        }
        @else if let Some(text) = read.content.non_empty() {
            pre.output { (text) @if read.next_offset.is_some() { "…" } }
        }
        @else { p.none { (unshown) } }
    };
    let task = task_link(&p, file.task_id).await;
    let side = facts([
        (p.t("Size", "Tamanho"), html! { (bytes(file.size)) }),
        (p.t("By", "Por"), author(&p, file)),
        (p.word("task"), task),
        ("SHA-256", html! { code { (file.sha256) } }),
    ]);
    Ok(Screen::of_record(&file.name, record(&file.name, main, side))
        .with_actions(download(&p, file)))
}
