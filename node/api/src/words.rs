//! Enums whose values are words.

/// Declares an enum that is sent as its variant's name in snake case. `name` gives the same word.
macro_rules! words {
    ($(#[$($attribute:tt)*])* pub enum $name:ident $variants:tt) => {
        $(#[$($attribute)*])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema, strum::IntoStaticStr)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum $name $variants

        impl $name {
            pub fn name(self) -> &'static str {
                self.into()
            }
        }
    };
}

pub(crate) use words;
