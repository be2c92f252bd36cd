//! A form's control, with its label.

use maud::{Markup, Render, html};
use serde::Serialize;

use crate::{field_name::FieldName, submission::as_lines, text::spelling};

enum Control {
    /// An input, with its type and what a browser may fill it with.
    Line(&'static str, &'static str),
    Text(u8),
    Choice,
    Ticks,
    Flag,
    /// With its largest size.
    File(u64),
}

pub(crate) struct FormField {
    control: Control,
    name: FieldName,
    label: String,
    /// More than one only for ticks.
    values: Vec<String>,
    /// Each value with its words.
    options: Vec<(String, String)>,
    is_required: bool,
    help: &'static str,
}

impl FormField {
    fn new(control: Control, name: FieldName, label: &str) -> Self {
        Self {
            control,
            name,
            label: label.into(),
            values: Vec::new(),
            options: Vec::new(),
            is_required: false,
            help: "",
        }
    }

    fn offering<V: Into<String>, W: Into<String>>(
        self,
        all: impl IntoIterator<Item = (V, W)>,
    ) -> Self {
        Self {
            options: all.into_iter().map(|(value, words)| (value.into(), words.into())).collect(),
            ..self
        }
    }

    pub fn line(name: FieldName, label: &str) -> Self {
        Self::new(Control::Line("text", "off"), name, label)
    }

    pub fn number(name: FieldName, label: &str) -> Self {
        Self::new(Control::Line("number", "off"), name, label)
    }

    pub fn secret(name: FieldName, label: &str, filled_with: &'static str) -> Self {
        Self::new(Control::Line("password", filled_with), name, label)
    }

    pub fn text(name: FieldName, label: &str, rows: u8) -> Self {
        Self::new(Control::Text(rows), name, label)
    }

    pub fn choice<V: Into<String>, W: Into<String>>(
        name: FieldName,
        label: &str,
        options: impl IntoIterator<Item = (V, W)>,
    ) -> Self {
        Self::new(Control::Choice, name, label).offering(options)
    }

    pub fn ticks<V: Into<String>, W: Into<String>>(
        name: FieldName,
        label: &str,
        options: impl IntoIterator<Item = (V, W)>,
    ) -> Self {
        Self::new(Control::Ticks, name, label).offering(options)
    }

    pub fn flag(name: FieldName, label: &str, is_on: bool) -> Self {
        Self::new(Control::Flag, name, label).value(&is_on.to_string())
    }

    pub fn file(label: &str, largest: u64) -> Self {
        Self::new(Control::File(largest), FieldName::new("file"), label).required()
    }

    pub fn value(self, value: &str) -> Self {
        self.values([value.to_owned()])
    }

    pub fn values(self, values: impl IntoIterator<Item = String>) -> Self {
        Self { values: values.into_iter().collect(), ..self }
    }

    /// For a choice among an enum's values.
    pub fn chosen(self, word: impl Serialize) -> Self {
        self.values([spelling(word)])
    }

    /// For a list, with a line for each item.
    pub fn lines<'a>(self, items: impl IntoIterator<Item = &'a String>) -> Self {
        self.value(&as_lines(items.into_iter().map(String::as_str)))
    }

    pub fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }
}

impl Render for FormField {
    fn render(&self) -> Markup {
        let Self { name, label, is_required, help, .. } = self;
        let value = self.values.first();
        let has = |value: &str| self.values.iter().any(|it| it == value);
        let help = html! { @if !help.is_empty() { small { (super::hint(help)) } } };
        let labelled =
            |control: Markup| html! { .field { label { span { (label) } (control) } (help) } };
        // A browser sends nothing for a box that is not ticked, so a hidden input says that it was
        // there.
        match self.control {
            Control::Line(kind, filled_with) => labelled(html! {
                input type=(kind) name=(name) value=[value] required[*is_required]
                    autocomplete=(filled_with) min=[(kind == "number").then_some(0)];
            }),
            Control::Text(rows) => labelled(html! {
                textarea name=(name) rows=(rows) required[*is_required] {
                    @if let Some(value) = value { (value) }
                }
            }),
            Control::Choice => labelled(html! {
                select name=(name) {
                    @for (value, words) in &self.options {
                        option value=(value) selected[has(value)] { (words) }
                    }
                }
            }),
            Control::File(largest) => {
                labelled(html! { input type="file" name=(name) required data-largest=(largest); })
            }
            Control::Flag => html! {
                .field {
                    input type="hidden" name=(name) value="false";
                    label.tick {
                        input type="checkbox" name=(name) value="true" checked[has("true")]
                            required[*is_required];
                        span { (label) }
                    }
                    (help)
                }
            },
            Control::Ticks => html! {
                fieldset.field {
                    legend { (label) }
                    input type="hidden" name=(name) value="";
                    .ticks {
                        @for (value, words) in &self.options {
                            label.tick {
                                input type="checkbox" name=(name) value=(value) checked[has(value)];
                                span { (words) }
                            }
                        }
                    }
                    (help)
                }
            },
        }
    }
}
