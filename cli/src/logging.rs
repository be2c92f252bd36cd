//! Where warnings go: to standard error, or for a node in the background to files that take turns.

use std::{fs::OpenOptions, sync::Mutex};

use file_rotate::{ContentLimit, FileRotate, compression::Compression, suffix::AppendCount};
use malote_node::{Home, platform::WithMode};
use tracing_subscriber::EnvFilter;

const DEFAULT_FILTER: &str = "error,malote_node=warn,malote_sync=warn";
const FILE_BYTES: usize = 1 << 20;
const OLD_FILES: usize = 3;

pub fn start(is_in_background: bool) {
    let filter =
        EnvFilter::try_from_env("MALOTE_LOG").unwrap_or_else(|_| EnvFilter::new(DEFAULT_FILTER));
    // Reporting that the log cannot be written, as on a full disk, would panic.
    let log = tracing_subscriber::fmt().with_env_filter(filter).log_internal_errors(false);
    let Some(home) =
        Home::from_environment().ok().filter(|home| is_in_background && home.path().is_dir())
    else {
        return log.with_writer(std::io::stderr).init();
    };
    let mut options = OpenOptions::new();
    options.create(true).append(true).with_mode(0o600);
    let files = FileRotate::new(
        home.log(),
        AppendCount::new(OLD_FILES),
        ContentLimit::BytesSurpassed(FILE_BYTES),
        Compression::None,
        Some(options),
    );
    log.with_writer(Mutex::new(files)).init();
    // Standard error stays with the file that it began in.
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}
