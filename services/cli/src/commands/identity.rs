//! The tokens with which jobs prove who they are to a cloud.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Subcommand;
use interlock_protocol::api::identity::{
    Aws, Azure, Cloud, DISCOVERY_PATH, Google, IdentityChange, Issuer, KEY_SET_PATH, WorkspaceIdentity,
};
use interlock_protocol::client::Method;
use serde_json::json;

use crate::example;
use crate::output::{self, Output, Page, Tone, format};
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Let jobs sign in to a cloud with short-lived tokens, instead of stored keys
    #[command(subcommand)]
    Identity(Box<IdentityCommand>),
}

#[derive(Subcommand)]
pub enum IdentityCommand {
    /// Show a workspace's roles, and what each cloud has to trust
    #[command(after_help = example(&["interlock identity show shop"]))]
    Show {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
    },
    /// Have its jobs assume roles in AWS
    #[command(after_help = example(&[
        "interlock identity aws shop --plan-role arn:aws:iam::123456789012:role/read --apply-role arn:aws:iam::123456789012:role/write",
    ]))]
    Aws {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// For plans, previews and drift checks. It should only read
        #[arg(long, value_name = "ARN")]
        plan_role: String,
        /// The role that applies assume
        #[arg(long, value_name = "ARN")]
        apply_role: String,
    },
    /// Have its jobs sign in to Google Cloud
    #[command(after_help = example(&[
        "interlock identity google shop --provider projects/123456/locations/global/workloadIdentityPools/deploys/providers/interlock",
    ]))]
    Google {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// The full name of the workload identity provider
        #[arg(long)]
        provider: String,
        /// Whom plans act as [default: the token's own principal]
        #[arg(long, value_name = "EMAIL")]
        plan_service_account: Option<String>,
        /// Whom applies act as [default: the token's own principal]
        #[arg(long, value_name = "EMAIL")]
        apply_service_account: Option<String>,
    },
    /// Have its jobs sign in to Azure
    #[command(after_help = example(&[
        "interlock identity azure shop --tenant-id TENANT --plan-client-id READER --apply-client-id WRITER",
    ]))]
    Azure {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// The Microsoft Entra tenant to sign in to
        #[arg(long, value_name = "ID")]
        tenant_id: String,
        /// The subscription that jobs work in
        #[arg(long, value_name = "ID")]
        subscription_id: Option<String>,
        /// The application or managed identity of plans. It should only read
        #[arg(long, value_name = "ID")]
        plan_client_id: String,
        /// The application or managed identity of applies
        #[arg(long, value_name = "ID")]
        apply_client_id: String,
    },
    /// Give its jobs a token for any other service, in the file that INTERLOCK_IDENTITY_TOKEN_FILE names
    #[command(after_help = example(&["interlock identity other shop --audience vault.example.com"]))]
    Other {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// The `aud` claim that the service expects
        #[arg(long)]
        audience: String,
    },
    /// Set how long its tokens last
    #[command(after_help = example(&["interlock identity lifetime shop 2h"]))]
    Lifetime {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// Up to 24h, or `default`
        #[arg(value_parser = lifetime)]
        duration: u32,
    },
    /// Stop giving its jobs tokens for a cloud
    #[command(after_help = example(&["interlock identity remove shop aws"]))]
    Remove {
        /// The workspace's name. `interlock workspace list` shows them
        workspace: String,
        /// Which cloud. `interlock identity show WORKSPACE` shows those that are set up
        #[arg(value_parser = super::one_of::<Cloud>(&["aws", "google", "azure", "other"]))]
        cloud: Cloud,
    },
    /// Write the issuer's two public documents, to publish them where the clouds can reach them
    #[command(after_help = example(&["interlock identity export ./issuer"]))]
    Export {
        /// The directory to write them to
        directory: PathBuf,
    },
}

impl Command {
    pub async fn run(self, output: Output) -> Result<()> {
        let (Command::Identity(command), session) = (self, Session::open()?);
        let none = IdentityChange::default();
        let (workspace, change) = match *command {
            IdentityCommand::Export { directory } => return export(&session, &directory, output).await,
            IdentityCommand::Show { workspace } => {
                return output.show(&session.org.get(&["workspaces", &workspace, "identity"]).await?, view);
            }
            IdentityCommand::Aws { workspace, plan_role, apply_role } => {
                (workspace, IdentityChange { aws: Some(Aws { plan_role, apply_role }), ..none })
            }
            IdentityCommand::Google { workspace, provider, plan_service_account, apply_service_account } => {
                let google = Google { provider, plan_service_account, apply_service_account };
                (workspace, IdentityChange { google: Some(google), ..none })
            }
            IdentityCommand::Azure { workspace, tenant_id, subscription_id, plan_client_id, apply_client_id } => {
                let azure = Azure { tenant_id, subscription_id, plan_client_id, apply_client_id };
                (workspace, IdentityChange { azure: Some(azure), ..none })
            }
            IdentityCommand::Other { workspace, audience } => {
                (workspace, IdentityChange { audience: Some(audience), ..none })
            }
            IdentityCommand::Lifetime { workspace, duration } => {
                (workspace, IdentityChange { token_lifetime_seconds: Some(duration), ..none })
            }
            IdentityCommand::Remove { workspace, cloud } => (workspace, IdentityChange { remove: vec![cloud], ..none }),
        };
        output.show(&session.org.send(Method::PATCH, &["workspaces", &workspace, "identity"], &change).await?, view)
    }
}

fn lifetime(text: &str) -> Result<u32> {
    if text == "default" { Ok(0) } else { super::seconds(text) }
}

async fn export(session: &Session, directory: &Path, output: Output) -> Result<()> {
    let reply = session.top.get(&["issuer"]).await?;
    let issuer = output::read::<Issuer>(&reply)?.discovery.issuer;
    let mut page = Page::saying("Publish these files, with the content type application/json:");
    for (path, document) in [(DISCOVERY_PATH, "discovery"), (KEY_SET_PATH, "key_set")] {
        let file = directory.join(path);
        std::fs::create_dir_all(file.parent().unwrap_or(directory))
            .and_then(|()| std::fs::write(&file, format!("{:#}\n", reply[document])))
            .with_context(|| format!("Cannot write {}. Give a directory that you can write to", file.display()))?;
        page.indented(|page| page.line(format!("{} at {issuer}/{path}", file.display())));
    }
    page.line("Export and publish them again after each rotation of the issuer's key.");
    let files = [DISCOVERY_PATH, KEY_SET_PATH].map(|path| directory.join(path).display().to_string());
    output.show(&json!({"issuer": issuer, "files": files}), |_: serde_json::Value| page)
}

fn view(shown: WorkspaceIdentity) -> Page {
    let mut page = Page::saying(Tone::Strong.of(format!("Identity of {}", shown.workspace)));
    page.fields([
        ("Issuer", shown.issuer.into()),
        ("organization_id", shown.organization_id.into()),
        ("workspace_id", shown.workspace_id.into()),
    ]);
    for trust in &shown.trust {
        let lifetime = format::duration(trust.lifetime_seconds);
        page.gap();
        page.line(Tone::Strong.of(format!("{}, {}", trust.cloud, trust.phase)));
        page.fields([
            ("Acts as", trust.principal.as_deref().into()),
            ("Audience", trust.audience.as_str().into()),
            ("Subject", trust.subject.as_str().into()),
            ("Lasts", lifetime.into()),
        ]);
    }
    if shown.trust.is_empty() {
        page.step("Its jobs get no tokens. To see how to give them some:", &["identity", "--help"]);
    }
    shown.warnings.iter().for_each(|warning| page.notice(Tone::Caution.of(warning)));
    page
}
