//! The log of the server and its runner, on standard error.

use tracing_subscriber::EnvFilter;

const DEFAULT_FILTER: &str = "warn,interlock=info";

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum LogFormat {
    /// One object per line
    Json,
    Text,
}

impl LogFormat {
    pub fn as_argument(self) -> &'static str {
        match self {
            LogFormat::Json => "json",
            LogFormat::Text => "text",
        }
    }
}

pub fn start(format: LogFormat) {
    let filter = EnvFilter::try_from_env("INTERLOCK_LOG").unwrap_or_else(|_| EnvFilter::new(DEFAULT_FILTER));
    // Reporting a failed write would panic, and a runner must outlive whatever was reading its log.
    let logs =
        tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).log_internal_errors(false);
    match format {
        LogFormat::Json => logs.json().flatten_event(true).init(),
        LogFormat::Text => logs.with_ansi(false).init(),
    }
}
