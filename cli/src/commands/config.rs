use clap::Subcommand;
use malote_api::{Config, devices::GetStatus};
use serde_json::json;

use crate::{
    outcome::{Result, shown},
    render::{self, DIM, any_value, paint},
    session::Session,
};

#[derive(Subcommand)]
pub enum ConfigCommand {
    /// Show one setting, or all
    Get { key: Option<String> },
    /// Change a setting, and restart the node if it is running
    #[command(after_help = settings_help())]
    Set {
        key: String,
        /// Empty to unset it
        value: String,
    },
}

fn settings_help() -> String {
    Config::KEYS
        .iter()
        .fold("Settings:".to_owned(), |help, (key, meaning)| format!("{help}\n  {key:24}{meaning}"))
}

impl ConfigCommand {
    pub async fn run(self, session: &Session) -> Result {
        let settings = Config::read(&session.home)?;
        match self {
            Self::Get { key: None } => {
                let values = settings.values();
                let rows = Config::KEYS.map(|(key, meaning)| {
                    [key.to_owned(), any_value(&values[key]), paint(DIM, meaning)]
                });
                shown(values.into(), render::table(["KEY", "VALUE", ""], rows))
            }
            Self::Get { key: Some(key) } => {
                Config::check_key(&key)?;
                let value = &settings.values()[&key];
                shown(json!({ "key": key, "value": value }), any_value(value))
            }
            Self::Set { key, value } => {
                let value = &settings.set(&session.home, &[(&key, &value)])?.values()[&key];
                if malote_api::stop_node(&session.home).await?.is_some() {
                    session.call(&GetStatus {}).await?;
                }
                let text = if value.is_null() {
                    format!("Unset {key}.")
                } else {
                    format!("Set {key} to {}.", any_value(value))
                };
                shown(json!({ "key": key, "value": value }), text)
            }
        }
    }
}
