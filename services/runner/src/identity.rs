//! Signs a job in to its clouds: puts the tokens into files that the engine can only read, and keeps them fresh.
//!
//! The files lie outside the tree, so no artifact holds one, and an apply gets tokens of its own.

use std::convert::Infallible;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use interlock_protocol::client::{ClientError, Method};
use interlock_protocol::runner::{IdentityTokens, secret_parts};
use interlock_rules::identity::{Cloud, Login, Setting};

use crate::disk::{self, Durability, blocking};
use crate::halt::Halt;
use crate::job::{Context, is_apply};

const RETRY_AFTER: Duration = Duration::from_secs(5);

/// Does a job's `work` with its identity, if it has one.
pub async fn with_tokens<T>(context: &Context<'_>, work: impl Future<Output = Result<T, Halt>>) -> Result<T, Halt> {
    let Some(identity) = &context.job.identity else { return work.await };
    let ask = async || ask_for_tokens(context).await;
    let first = context.link.insist(&context.runner.drain, "get the job's identity", ask).await?;
    if !identity.logins.iter().all(|login| first.tokens.iter().any(|token| token.cloud == login.cloud())) {
        return Err(Halt::Failed("The workspace's identity changed as the job began. Plan again.".to_owned()));
    }
    let signing_in = Halt::io("write the job's identity");
    disk::create_private_directories(&directory(context)).map_err(signing_in)?;
    let pause = store(context, first).await.map_err(signing_in)?;
    identity.logins.iter().try_for_each(|login| set_up(context, login)).map_err(signing_in)?;
    tokio::select! {
        outcome = work => outcome,
        never = keep_fresh(context, pause) => match never {},
    }
}

fn set_up(context: &Context<'_>, login: &Login) -> io::Result<()> {
    let token_file = token_file(&directory(context), login.cloud());
    let credentials_file = token_file.with_extension("json");
    if let Some(credentials) = login.credentials(&token_file.to_string_lossy()) {
        disk::write_new(&credentials_file, credentials.to_string())?;
    }
    let phase = if is_apply(&context.job) { "apply" } else { "plan" };
    for (name, setting) in login.environment() {
        match setting {
            Setting::Fixed(text) => context.engine.set_env(name, text),
            Setting::TokenFile => context.engine.set_env(name, &token_file),
            Setting::CredentialsFile => context.engine.set_env(name, &credentials_file),
            Setting::SessionName => {
                context.engine.set_env(name, format!("interlock-{}-{phase}", context.job.subject.run))
            }
        }
    }
    Ok(())
}

/// A failure leaves the old tokens in place, and never stops the job: they may well last to its end.
async fn keep_fresh(context: &Context<'_>, mut pause: Duration) -> Infallible {
    loop {
        tokio::time::sleep(pause).await;
        let renewed = match ask_for_tokens(context).await {
            Ok(tokens) => store(context, tokens).await.map_err(|error| error.to_string()),
            Err(error) if error.is_passing() => Err(error.to_string()),
            Err(_) => return std::future::pending().await,
        };
        pause = renewed.unwrap_or_else(|error| {
            tracing::warn!(job = context.job.id, error, "the job's identity could not be renewed");
            RETRY_AFTER
        });
    }
}

async fn ask_for_tokens(context: &Context<'_>) -> Result<IdentityTokens, ClientError> {
    context.link.call(Method::POST, &["identity"])?.fetch().await
}

/// Each token is masked before the engine can read it. Gives the time until the next are due.
async fn store(context: &Context<'_>, issued: IdentityTokens) -> io::Result<Duration> {
    let (directory, secrets) = (directory(context), context.log.secrets().clone());
    blocking(move || {
        let parts = issued.tokens.iter().flat_map(|issued| secret_parts(&issued.token));
        secrets.learn(|secrets| parts.for_each(|part| secrets.add(part)));
        for token in &issued.tokens {
            disk::write_atomically(&token_file(&directory, token.cloud), token.token.as_bytes(), Durability::Cached)?;
        }
        Ok(Duration::from_secs(issued.renew_after_seconds.max(1).into()))
    })
    .await
}

fn directory(context: &Context<'_>) -> PathBuf {
    context.site.given("identity")
}

fn token_file(directory: &Path, cloud: Cloud) -> PathBuf {
    directory.join(format!("{cloud}.jwt"))
}
