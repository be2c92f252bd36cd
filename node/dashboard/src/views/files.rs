//! Attachments. An image is shown only as an image, in which nothing runs.

use malote_store::MAX_BLOB_BYTES;

use super::{super::transfers::image_type, prelude::*};

/// Of a text, and of the files whose text is shown at all.
const PREVIEW_BYTES: u64 = 50_000;
const LARGEST_PREVIEWED: u64 = 10 << 20;

pub(super) fn attach(p: &Page, task: Option<&str>) -> Markup {
    let form = p.form("attach_file", p.t("Attach", "Anexar")).uploading().icon(Icon::Clip);
    let file =
        Field::file(p.t("A file of up to 256 MB", "Um arquivo de até 256 MB"), MAX_BLOB_BYTES)
            .help(p.t(
                "It is stored as it is, and reaches every device that has the project.",
                "Fica guardado como está, e chega a todo dispositivo que tem o projeto.",
            ));
    let form = match task {
        Some(id) => form.with("taskId", id),
        None => form.primary(),
    };
    form.dialog(p.t("Attach a file", "Anexar um arquivo"), file)
}

fn raw(p: &Page, file: &Value) -> String {
    p.visitor.with_pass(&p.url(format_args!("/files/{}/raw", file.text("id"))))
}

fn download(p: &Page, file: &Value) -> Markup {
    html! {
        @if file.is("available") {
            a.button href=(raw(p, file)) download { (Icon::Download) (p.t("Download", "Baixar")) }
        }
        @else if file.is("erased") { span.chip { (p.t("Erased", "Apagado")) } }
        @else { span.chip.warn { (p.t("On its way here", "A caminho")) } }
    }
}

pub(super) fn file_row(p: &Page, file: &Value) -> Markup {
    let below = html! {
        span { (bytes(file.number("size"))) } (who(file.text("agent"), file.some("device")))
        (when(p, file, "createdAt"))
    };
    row(
        file.text("id"),
        Icon::Clip,
        link_to(p, "attachment", file.text("id"), file.text("name")),
        below,
        download(p, file),
    )
}

pub(super) async fn list(p: Arc<Page>) -> Result<View> {
    let all = p
        .get_page("list_records", json!({ "kind": "attachment", "taskId": p.param("task") }))
        .await?;
    let body = html! {
        @if all.items().is_empty() {
            (empty(Icon::Clip, p.t("No attachments", "Nenhum anexo"), html! {
                p {
                    (p.t(
                        "Attach a log, a screenshot or a design above, for agents on every device.",
                        "Anexe acima um log, uma captura de tela ou um desenho, para agentes em qualquer dispositivo.",
                    ))
                }
            }))
        } @else { ul.rows { @for file in all.items() { (file_row(&p, file)) } } }
        (pager(&p, &all))
    };
    Ok(View::new(p.t("Attachments", "Anexos"), body).with_actions(attach(&p, p.param("task"))))
}

pub(super) async fn show(p: Arc<Page>) -> Result<View> {
    let mut file = p.get("get_attachment", json!({ "attachmentId": p.id(), "length": 0 })).await?;
    let is_image = image_type(file.text("name")).is_some();
    let is_small = file.number("size") <= LARGEST_PREVIEWED;
    if is_small && !is_image {
        file = p
            .get("get_attachment", json!({ "attachmentId": file["id"], "length": PREVIEW_BYTES }))
            .await?;
    }
    let main = html! {
        @if is_small && is_image && file.is("available") {
            img.preview src=(raw(&p, &file)) alt=(file.text("name"));
        }
        @else if let Some(text) = file.some("content") {
            pre.output { (text) @if !file["nextOffset"].is_null() { "…" } }
        }
        @else {
            p.none {
                (p.t(
                    "It cannot be shown here. Download it to open it.",
                    "Não dá para mostrá-lo aqui. Baixe-o para abrir.",
                ))
            }
        }
    };
    let task = super::task_link(&p, &file).await;
    let side = facts([
        (p.t("Size", "Tamanho"), html! { (bytes(file.number("size"))) }),
        (
            p.t("By", "Por"),
            html! { (who(file.text("agent"), file.some("device"))) (when(&p, &file, "createdAt")) },
        ),
        (p.word("task"), task),
        ("SHA-256", html! { code { (file.text("sha256")) } }),
    ]);
    Ok(View::of_record(file.text("name"), record(file.text("name"), main, side))
        .with_actions(download(&p, &file)))
}
