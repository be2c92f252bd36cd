//! The names under which a form sends its values.

use std::fmt::{self, Write};

/// The argument that a field of an operation's input, or of a flattened part of it, is read from.
/// It does not compile if the type has no such field.
///
/// `tests/dashboard/pages.rs` checks that each form's names are in its operation's schema.
macro_rules! argument {
    ($input:ty, $field:ident) => {{
        const _: usize = std::mem::offset_of!($input, $field);
        $crate::field_name::FieldName::new(stringify!($field))
    }};
}
pub(crate) use argument;

/// It is written in snake case, as a field is, and displays in camel case, as an argument does.
#[derive(Clone, Copy)]
pub(crate) struct FieldName(&'static str);

impl FieldName {
    /// The table reads this for any operation in a project, so most inputs have no field for it.
    pub const PROJECT: Self = Self("project_id");

    /// For a name that the dashboard itself reads. An operation's come from [`argument!`].
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }
}

impl fmt::Display for FieldName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words = self.0.split('_');
        out.write_str(words.next().unwrap_or_default())?;
        for word in words {
            let mut letters = word.chars();
            if let Some(first) = letters.next() {
                out.write_char(first.to_ascii_uppercase())?;
            }
            out.write_str(letters.as_str())?;
        }
        Ok(())
    }
}

#[test]
fn a_field_is_named_as_its_argument_is() {
    use malote_api::governance::approvals::{ApprovalVerdict, ApproveApproval};

    let revision = argument!(ApproveApproval, expected_charter_revision);
    assert_eq!(revision.to_string(), "expectedCharterRevision");
    assert_eq!(argument!(ApprovalVerdict, approval_id).to_string(), "approvalId");
}
