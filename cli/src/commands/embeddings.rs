use std::{
    env,
    path::{self, PathBuf},
    time::Duration,
};

use clap::{Args, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};
use malote_api::{
    Answer, Code, OpError,
    devices::GetStatus,
    embeddings::{DisableEmbeddings, Embeddings, EnableEmbeddings, GetEmbeddings},
};

use crate::{
    input::as_sent,
    outcome::{Result, aside, shown},
    render::{self, WARN, joined, line, optional, paint},
    session::Session,
};

const POLL: Duration = Duration::from_millis(200);

#[derive(Subcommand)]
pub enum EmbeddingsCommand {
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
    /// A BERT sentence model on the Hugging Face hub, as owner/name; or the endpoint's name for its
    /// model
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
    fn input(self, session: &Session) -> Result<EnableEmbeddings> {
        if let Some(url) = self.url {
            let key = env::var("MALOTE_EMBEDDINGS_KEY").ok().filter(|key| !key.trim().is_empty());
            return Ok(EnableEmbeddings {
                folder: None,
                url: Some(url),
                model: self.model,
                api_key: key,
                dimension: self.dimension,
                timeout_ms: self.timeout_ms,
            });
        }
        let folder = match self.folder {
            Some(folder) => {
                path::absolute(folder).map_err(|error| OpError::invalid("--folder", error))?
            }
            None => {
                download(session, self.model.as_deref().unwrap_or(malote_embed::DEFAULT_MODEL))?
            }
        };
        Ok(EnableEmbeddings { folder: Some(as_sent(&folder)), ..Default::default() })
    }
}

/// Or until an attempt fails.
async fn when_none_is_pending(session: &Session) -> Result<Answer<Embeddings>> {
    let bar = bar("Embedding {wide_bar} {pos}/{len}, {eta} left");
    loop {
        let status = session.call(&GetEmbeddings {}).await?;
        let pending = status.pending as u64;
        if pending == 0 || status.error.is_some() {
            bar.finish_and_clear();
            return Ok(status);
        }
        let all = bar.length().unwrap_or(0).max(pending);
        bar.set_length(all);
        bar.set_position(all - pending);
        tokio::time::sleep(POLL).await;
    }
}

fn describe(status: &Embeddings) -> String {
    if !status.enabled {
        return "Search by meaning is off. `malote embeddings enable` turns it on.".to_owned();
    }
    let place = status.endpoint.as_ref().map(|endpoint| format!(" at {}", line(endpoint)));
    let progress = match status.pending as u64 {
        0 if !status.refused.is_empty() => format!(
            "The model refuses these records, which are found by their words alone: {}{}.",
            joined(&status.refused),
            render::and_more(status.refused_count, &status.refused, ", ")
        ),
        0 => "Every record has its vector.".to_owned(),
        pending => {
            format!("{} left, in the background.", render::count(pending, "record", "records"))
        }
    };
    let error = status.error.as_ref().map(|error| {
        format!(
            "\n{} {}: {}. Text search answers meanwhile.",
            paint(WARN, "warning:"),
            line(&error.code),
            line(&error.message)
        )
    });
    format!(
        "Search by meaning is on, with {}{}.\n{progress}{}",
        optional(&status.model),
        place.unwrap_or_default(),
        error.unwrap_or_default()
    )
}

impl EmbeddingsCommand {
    pub async fn run(self, session: &Session) -> Result {
        let status = match self {
            Self::Enable(enable) => {
                // The node makes the data folder, closed to other users, before a model goes into
                // it.
                session.call(&GetStatus {}).await?;
                session.call(&enable.input(session)?).await?
            }
            Self::Disable => session.call(&DisableEmbeddings {}).await?,
            Self::Status { wait: false } => session.call(&GetEmbeddings {}).await?,
            Self::Status { wait: true } => when_none_is_pending(session).await?,
        };
        let text = describe(&status);
        shown(status.json, text)
    }
}
