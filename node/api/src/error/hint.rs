//! What to do about a failure, in parts that each door words for its own reader.
//!
//! Invariant: only the code makes a part that is not text. Whatever a hint quotes stays text, even
//! if it looks like the name of an operation.

use std::fmt::{self, Display};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::OpName;

/// Makes a [`Hint`]. Each `{}` takes the next of the operations, which are named by their types.
/// After those and a `;` can come values: a [`Phrase`], an [`OpName`] or a `String`.
///
/// ```text
/// hint!("Find a free task with {}.", ListTasks)
/// hint!("Pick one from {}, or claim {}.", ListTasks; Phrase::WithTakeover)
/// ```
#[macro_export]
macro_rules! hint {
    ($template:literal $(, $operation:ty)* $(,)? $(; $($value:expr),+ $(,)?)?) => {{
        // This has the compiler check that there is one part for each `{}`.
        let _ = format_args!(
            concat!($template) $(, stringify!($operation))* $($(, stringify!($value))+)?
        );
        $crate::Hint::fill(
            $template,
            vec![$($crate::OpName::of::<$operation>().into(),)* $($($value.into(),)+)?],
        )
    }};
}

/// It is displayed, and serialised, as the text that an agent gets.
#[derive(Clone, Debug, PartialEq)]
pub struct Hint(pub(crate) Vec<HintPart>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HintPart {
    Text(String),
    /// By its name, as a newer node may have operations that its client lacks.
    Operation(String),
    Phrase(Phrase),
}

/// Something besides an operation that is said differently at each door.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phrase {
    /// How to claim a task that another holds.
    WithTakeover,
    /// The argument that names the caller.
    AgentArgument,
    /// The argument that lists the documents which a task needs.
    RequiredInputs,
    /// How to name a project.
    SelectProject,
}

impl Hint {
    /// For [`hint!`], which sees to it that the template is a literal.
    #[doc(hidden)]
    pub fn fill(template: &'static str, gaps: Vec<HintPart>) -> Self {
        let mut gaps = gaps.into_iter();
        let mut parts = Vec::new();
        for text in template.split("{}") {
            if !text.is_empty() {
                parts.push(HintPart::Text(text.to_owned()));
            }
            parts.extend(gaps.next());
        }
        Self(parts)
    }

    /// With what `remark` has to say after each operation.
    pub fn annotated(self, remark: impl Fn(&str) -> Option<String>) -> Self {
        let with_remark = |part: HintPart| {
            let said = if let HintPart::Operation(name) = &part { remark(name) } else { None };
            [part].into_iter().chain(said.map(HintPart::Text))
        };
        Self(self.0.into_iter().flat_map(with_remark).collect())
    }

    pub fn parts(&self) -> &[HintPart] {
        &self.0
    }
}

impl Display for Hint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            HintPart::Text(text) => out.write_str(text),
            HintPart::Operation(name) => write!(out, "`{name}`"),
            HintPart::Phrase(phrase) => out.write_str(match phrase {
                Phrase::WithTakeover => "with takeover and a reason",
                Phrase::AgentArgument => "`agent`",
                Phrase::RequiredInputs => "requiredInputs",
                Phrase::SelectProject => "in projectId or with `project_select`",
            }),
        })
    }
}

impl Serialize for Hint {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Hint {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input).map(Self::from)
    }
}

impl From<String> for Hint {
    fn from(text: String) -> Self {
        Self(vec![text.into()])
    }
}

impl From<&str> for Hint {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<String> for HintPart {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<OpName> for HintPart {
    fn from(name: OpName) -> Self {
        Self::Operation(name.to_string())
    }
}

impl From<Phrase> for HintPart {
    fn from(phrase: Phrase) -> Self {
        Self::Phrase(phrase)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tasks::ListTasks;

    #[test]
    fn an_agent_is_told_the_name_of_the_tool() {
        let hint = hint!("{} has others; or claim {}.", ListTasks; Phrase::WithTakeover);
        let told = "`list_tasks` has others; or claim with takeover and a reason.";
        assert_eq!(serde_json::json!(hint), told);
    }

    #[test]
    fn quoted_text_is_neither_an_operation_nor_a_gap() {
        let title = "`list_tasks` {}";
        let hint = hint!("{}: {}"; title.to_owned(), OpName::of::<ListTasks>());
        let parts = [
            HintPart::Text(title.into()),
            HintPart::Text(": ".into()),
            HintPart::Operation("list_tasks".into()),
        ];
        assert_eq!(hint.parts(), parts);
    }
}
