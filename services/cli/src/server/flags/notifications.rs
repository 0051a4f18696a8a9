//! Flags for notifications, and for the mail server that sends them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use interlock_control::notifications::{Encryption, Mailer, Settings};

#[derive(clap::Args)]
pub struct NotificationFlags {
    /// The longest that a notification waits for the other runs of its commit
    #[arg(long, env = "INTERLOCK_NOTIFY_WITHIN", value_name = "TIME", default_value = "1h", value_parser = crate::server::period)]
    notify_within: Duration,
    /// The mail server for email channels [default port: 587, 465 or 25, by --smtp-tls]
    #[arg(long, env = "INTERLOCK_SMTP_SERVER", value_name = "HOST[:PORT]", requires = "smtp_from")]
    smtp_server: Option<String>,
    /// The sender of those emails, such as "Interlock <interlock@example.com>"
    #[arg(long, env = "INTERLOCK_SMTP_FROM", value_name = "ADDRESS", requires = "smtp_server")]
    smtp_from: Option<String>,
    /// How the connection to the mail server is encrypted
    #[arg(long, env = "INTERLOCK_SMTP_TLS", value_enum, default_value_t = SmtpTls::Starttls)]
    smtp_tls: SmtpTls,
    /// The name with which to sign in to the mail server
    #[arg(long, env = "INTERLOCK_SMTP_USER", value_name = "NAME", requires_all = ["smtp_server", "smtp_password_file"])]
    smtp_user: Option<String>,
    /// A file that holds that user's password
    #[arg(long, env = "INTERLOCK_SMTP_PASSWORD_FILE", value_name = "FILE", requires = "smtp_user")]
    pub smtp_password_file: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SmtpTls {
    /// After the greeting; a server that does not offer it gets nothing
    Starttls,
    /// From the first byte
    Tls,
    /// Not at all, for a relay on this machine
    None,
}

impl NotificationFlags {
    pub fn settings(&self) -> Result<Settings> {
        let encryption = match self.smtp_tls {
            SmtpTls::Starttls => Encryption::StartTls,
            SmtpTls::Tls => Encryption::Tls,
            SmtpTls::None => Encryption::None,
        };
        let login = self.smtp_user.clone().zip(self.smtp_password_file.as_deref().map(password).transpose()?);
        let server = self.smtp_server.as_ref().zip(self.smtp_from.as_ref());
        let mailer = server.map(|(server, from)| Mailer::new(server, encryption, from, login)).transpose()?;
        Ok(Settings { mailer, gather_for: self.notify_within })
    }
}

fn password(file: &Path) -> Result<String> {
    let text = crate::input::text_file(file)?;
    let password = text.trim_matches(['\r', '\n']);
    let is_one_line = !password.is_empty() && !password.contains(['\r', '\n']);
    ensure!(is_one_line, "{} must hold the mail server's password, on one line.", file.display());
    Ok(password.to_owned())
}
