//! Something that the person can do. It shows only to one who may, and `assets/forms.js` sends it.

use std::fmt::Display;

use malote_api::Op;
use malote_base::RecordId;
use maud::{Markup, Render, html};

use super::Icon;
use crate::{
    UPLOADS,
    deeds::{self, Deed},
    field_name::FieldName,
    page::Page,
};

pub(crate) struct Form<'a> {
    page: &'a Page,
    /// The end of the address that it is sent to: an operation's name, or a deed's.
    action: &'static str,
    is_allowed: bool,
    label: &'a str,
    hidden: Vec<(String, String)>,
    /// The argument that guards against another's change, and its value.
    version: Option<(FieldName, u64)>,
    sends_only_changes: bool,
    looks_first: bool,
    is_upload: bool,
    destination: Option<String>,
    confirmation: Option<&'a str>,
    submit: Option<&'a str>,
    class: &'static str,
    icon: Option<Icon>,
}

impl Page {
    /// `label` is its button's. It is about the page's project, if there is one.
    pub fn form<'a, O: Op>(&'a self, label: &'a str) -> Form<'a> {
        Form::new(self, O::NAME, O::NAME, label)
    }

    pub fn deed_form<'a>(&'a self, deed: Deed, label: &'a str) -> Form<'a> {
        Form::new(self, deed.into(), deed.operation(), label)
    }
}

impl<'a> Form<'a> {
    fn new(page: &'a Page, action: &'static str, operation: &str, label: &'a str) -> Self {
        let project = page.project().map(|it| (FieldName::PROJECT.to_string(), it.id.to_string()));
        Self {
            page,
            action,
            is_allowed: page.may_call(operation),
            label,
            hidden: Vec::from_iter(project),
            version: None,
            sends_only_changes: false,
            looks_first: false,
            is_upload: false,
            destination: None,
            confirmation: None,
            submit: None,
            class: "",
            icon: None,
        }
    }

    pub fn with(mut self, name: FieldName, value: impl Display) -> Self {
        self.hidden.push((name.to_string(), value.to_string()));
        self
    }

    /// For a new version of a whole record. If another came first, the form shows both.
    pub fn replacing(self, argument: FieldName, version: u64) -> Self {
        Self {
            version: Some((argument, version)),
            submit: Some(self.page.t("Save", "Salvar")),
            ..self
        }
    }

    /// The same for an operation that leaves alone the fields that it is not sent.
    pub fn editing(self, argument: FieldName, version: u64) -> Self {
        Self { sends_only_changes: true, ..self.replacing(argument, version).icon(Icon::Edit) }
    }

    /// The same for an operation that takes no version: the form looks for another's change first.
    pub fn overwriting(self) -> Self {
        Self { looks_first: true, ..self }
    }

    pub fn uploading(self) -> Self {
        Self { is_upload: true, ..self }
    }

    /// `{id}` stands for the record that it makes, if `outcomes::record_id` knows its operation.
    pub fn then_open(self, url: String) -> Self {
        Self { destination: Some(url), ..self }
    }

    /// For a deed whose effect is not in sight.
    pub fn then_say(self, confirmation: &'a str) -> Self {
        Self { confirmation: Some(confirmation), ..self }
    }

    pub fn submitted_by(self, words: &'a str) -> Self {
        Self { submit: Some(words), ..self }
    }

    pub fn primary(self) -> Self {
        Self { class: "primary", ..self }
    }

    pub fn danger(self) -> Self {
        Self { class: "danger", ..self }
    }

    pub fn quiet(self) -> Self {
        Self { class: "quiet", ..self }
    }

    pub fn icon(self, icon: Icon) -> Self {
        Self { icon: Some(icon), ..self }
    }

    /// The view's own way to make a record.
    pub fn adding(self) -> Self {
        let words = self.page.t("Create", "Criar");
        self.primary().icon(Icon::Plus).submitted_by(words)
    }

    /// The same at any version, so that the form is found again in a newer page.
    fn key(&self) -> String {
        format!("{:.8}", RecordId::derived("form", &(self.action, self.label, &self.hidden)))
    }

    fn caption(&self) -> Markup {
        html! { @if let Some(icon) = self.icon { (icon) } (self.label) }
    }

    fn allowed(&self, markup: impl FnOnce() -> Markup) -> Markup {
        if self.is_allowed {
            markup()
        } else {
            html! {}
        }
    }

    fn around(&self, class: &str, inside: Markup) -> Markup {
        let url = format!("{}{}", if self.is_upload { UPLOADS } else { "/do/" }, self.action);
        html! {
            form.(class) method="post" action=(url) data-key=(self.key())
                data-go=[&self.destination] data-say=[self.confirmation]
                data-changes[self.sends_only_changes] data-looks[self.looks_first] {
                @for (name, value) in &self.hidden {
                    input type="hidden" name=(name) value=(value);
                }
                @if let Some((name, version)) = self.version {
                    input type="hidden" name=(name) value=(version) data-version;
                }
                (inside)
            }
        }
    }

    /// One click does it.
    pub fn button(self) -> Markup {
        self.allowed(|| self.around("single", html! { button.(self.class) { (self.caption()) } }))
    }

    /// A box that is sent as it is ticked, with its label as its text. Others see it disabled.
    pub fn tick(self, is_ticked: bool) -> Markup {
        let name = deeds::TICKED;
        let tick = html! {
            label.tick {
                input type="checkbox" name=(name) value="true" checked[is_ticked]
                    disabled[!self.is_allowed] data-submits;
                span { (self.label) }
            }
        };
        if self.is_allowed {
            self.around("single", html! { input type="hidden" name=(name) value="false"; (tick) })
        } else {
            tick
        }
    }

    /// Its fields stand in the page.
    pub fn inline(self, fields: impl Render) -> Markup {
        let button = html! { button.(self.class) { (self.caption()) } };
        self.allowed(|| self.around("inline", html! { (fields) (button) .fault role="alert" {} }))
    }

    /// Its button opens its fields.
    pub fn dialog(self, title: &str, fields: impl Render) -> Markup {
        self.allowed(|| {
            let class = if self.class == "danger" { "danger" } else { "primary" };
            let inside = html! {
                h2 { (title) }
                .content { (fields) }
                .fault role="alert" {}
                footer {
                    button.quiet type="button" data-cancels { (self.page.t("Cancel", "Cancelar")) }
                    button.(class) { (self.submit.unwrap_or(self.label)) }
                }
            };
            html! {
                .opener data-key={ "open " (self.key()) } {
                    button.(self.class) type="button" data-opens aria-haspopup="dialog" {
                        (self.caption())
                    }
                    dialog aria-label=(title) { (self.around("sheet", inside)) }
                }
            }
        })
    }
}
