//! What the views are made of.

pub(super) mod diff;
mod field;
mod form;
mod icons;
mod layout;
mod marks;
mod prose;
mod words;

pub(super) use field::FormField;
pub(super) use icons::{Icon, arrow_tip};
pub(super) use layout::{
    Section, bullets, command, copyable, empty, event, facts, figure, pager, record, revealing,
    row, table, tabs,
};
pub(super) use marks::{
    avatar, bytes, chip, count, hue, icon_of, progress, short_id, status_icon, summary, tone, when,
    who, who_on,
};
pub(super) use prose::{excerpt, hint, link, markdown, plain};
