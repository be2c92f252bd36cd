use std::{
    env,
    path::{self, PathBuf},
    time::Duration,
};

use clap::{Args, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};
use malote_api::{Code, OpError};
use serde_json::{Value, json};

use crate::{
    outcome::{Result, aside, shown},
    render::{self, WARN, line, paint},
    session::Session,
};

const POLL: Duration = Duration::from_millis(200);

#[derive(Subcommand)]
pub enum Embeddings {
    /// Turn it on; by default with a multilingual model of 480 MB, which is downloaded once
    Enable(Enable),
    /// Turn it off, and delete the vectors; a downloaded model stays
    Disable,
    /// Show the model, and how many records still need a vector
    Status {
        /// Return once none does
        #[arg(long)]
        wait: bool,
    },
}

#[derive(Args)]
pub struct Enable {
    /// A BERT sentence model on the Hugging Face hub, as owner/name; or the endpoint's name for its model
    #[arg(long)]
    model: Option<String>,
    /// Take the model from this folder, and download nothing
    #[arg(long, conflicts_with_all = ["model", "url"])]
    folder: Option<PathBuf>,
    /// An OpenAI-compatible endpoint, such as http://localhost:11434/v1/embeddings. It is sent the
    /// records' texts, and MALOTE_EMBEDDINGS_KEY as its key
    #[arg(long, visible_alias = "endpoint", requires = "model")]
    url: Option<String>,
    /// Refuse vectors of another length [default: that of the first]
    #[arg(long, requires = "url")]
    dimension: Option<usize>,
    /// For each request to the endpoint [default: 5000]
    #[arg(long, requires = "url", value_name = "MILLISECONDS")]
    timeout_ms: Option<u64>,
}

fn bar(template: &str) -> ProgressBar {
    ProgressBar::new(0)
        .with_style(ProgressStyle::with_template(template).expect("the templates are constant"))
}

fn download(session: &Session, model: &str) -> Result<PathBuf> {
    let bar = bar("{msg:20} {wide_bar} {bytes}/{total_bytes}, {eta} left");
    let mut has_said = false;
    let folder =
        malote_embed::download(model, &session.home.path().join("models"), |file, done, size| {
            if !std::mem::replace(&mut has_said, true) {
                aside(format_args!("Downloading {}", render::lines(model)));
            }
            bar.set_message(file.to_owned());
            bar.set_length(size);
            bar.set_position(done);
        });
    bar.finish_and_clear();
    folder.map_err(|error| {
        OpError::new(
            Code::DownloadFailed,
            error.message,
            "Run it again, or give a model's folder with --folder.",
        )
    })
}

impl Enable {
    fn arguments(self, session: &Session) -> Result<Value> {
        if let Some(url) = self.url {
            let key = env::var("MALOTE_EMBEDDINGS_KEY").ok().filter(|key| !key.trim().is_empty());
            return Ok(
                json!({ "url": url, "model": self.model, "apiKey": key, "dimension": self.dimension, "timeoutMs": self.timeout_ms }),
            );
        }
        let folder = match self.folder {
            Some(folder) => {
                path::absolute(folder).map_err(|error| OpError::invalid("--folder", error))?
            }
            None => {
                download(session, self.model.as_deref().unwrap_or(malote_embed::DEFAULT_MODEL))?
            }
        };
        Ok(json!({ "folder": folder.to_string_lossy() }))
    }
}

/// Or until an attempt fails.
async fn when_none_is_pending(session: &Session) -> Result<Value> {
    let bar = bar("Embedding {wide_bar} {pos}/{len}, {eta} left");
    loop {
        let status = session.call("get_embeddings", json!({})).await?;
        let pending = status["pending"].as_u64().unwrap_or(0);
        if pending == 0 || !status["error"].is_null() {
            bar.finish_and_clear();
            return Ok(status);
        }
        let all = bar.length().unwrap_or(0).max(pending);
        bar.set_length(all);
        bar.set_position(all - pending);
        tokio::time::sleep(POLL).await;
    }
}

fn describe(status: &Value) -> String {
    if status["enabled"] != true {
        return "Search by meaning is off. `malote embeddings enable` turns it on.".to_owned();
    }
    let place = status["endpoint"].as_str().map(|_| format!(" at {}", line(&status["endpoint"])));
    let progress = match status["pending"].as_u64().unwrap_or(0) {
        0 if !render::items(&status["refused"]).is_empty() => format!(
            "The model refuses these records, which are found by their words alone: {}{}.",
            render::joined(&status["refused"]),
            render::and_more(&status["refusedCount"], &status["refused"], ", ")
        ),
        0 => "Every record has its vector.".to_owned(),
        pending => {
            format!("{} left, in the background.", render::count(pending, "record", "records"))
        }
    };
    let error = status["error"].as_object().map(|error| {
        format!(
            "\n{} {}: {}. Text search answers meanwhile.",
            paint(WARN, "warning:"),
            line(&error["code"]),
            line(&error["message"])
        )
    });
    format!(
        "Search by meaning is on, with {}{}.\n{progress}{}",
        line(&status["model"]),
        place.unwrap_or_default(),
        error.unwrap_or_default()
    )
}

impl Embeddings {
    pub async fn run(self, session: &Session) -> Result {
        let status = match self {
            Self::Enable(enable) => {
                // The node makes the data folder, closed to other users, before a model goes into it.
                session.call("get_status", json!({})).await?;
                session.call("enable_embeddings", enable.arguments(session)?).await?
            }
            Self::Disable => session.call("disable_embeddings", json!({})).await?,
            Self::Status { wait: false } => session.call("get_embeddings", json!({})).await?,
            Self::Status { wait: true } => when_none_is_pending(session).await?,
        };
        let text = describe(&status);
        shown(status, text)
    }
}
