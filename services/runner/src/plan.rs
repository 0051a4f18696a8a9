//! Plans a commit, and seals the result.

mod setup;

use std::ffi::OsString;
use std::sync::Arc;

use bytes::Bytes;
use interlock_protocol::artifact::{MAX_BYTES, Manifest};
use interlock_protocol::runner::{Job, Report};
use interlock_rules::run::{RunKind, RunOptions};

use crate::artifact::{self, Sealer};
use crate::disk::{self, blocking};
use crate::engine::{Exit, Invocation};
use crate::halt::Halt;
use crate::init;
use crate::job::Context;
use crate::log::{self, KnownSecrets};
use crate::site::{Root, Site, variables};

const MEND_OR_RETRY: &str = "Correct this in the repository, or plan again if the cause lay elsewhere.";

/// A checked-out commit that the engine can start in.
struct Checkout {
    root: Root,
    variable_arguments: Vec<OsString>,
}

pub async fn run(context: &Context<'_>, kind: RunKind, options: &RunOptions, source: Bytes) -> Result<Report, Halt> {
    let (job, site, secrets) = (Arc::clone(&context.job), context.site.clone(), context.log.secrets().clone());
    let archive = source.clone();
    let (checkout, commit) = tokio::join!(
        blocking(move || check_out(&job, &site, &archive, &secrets)),
        setup::read_commit(context, source),
    );
    let checkout = checkout?;
    context.announce_engine();
    refuse_unread_files(context, &checkout.root)?;
    let manifest = setup::initialize(context, &checkout, commit).await?;
    let error = match make_plan(context, &checkout, kind, options).await {
        // Should a memo be the cause, planning again mends it.
        Err(failure @ Halt::Failed(_)) => {
            let (layout, job) = (context.runner.layout.clone(), Arc::clone(&context.job));
            _ = blocking(move || init::forget_memo(&layout, &job)).await;
            return Err(failure);
        }
        planned => planned?,
    };
    let artifact = match seal(context, &checkout.root, manifest).await {
        // The engine's own error says more than that its plan cannot be read.
        Err(Halt::Failed(sealing_error)) => return Err(Halt::Failed(error.unwrap_or(sealing_error))),
        result => result?,
    };

    let sealed = artifact.clone();
    let digest = blocking(move || interlock_protocol::digest(&sealed)).await;
    let upload = async || context.link.upload_artifact(artifact.clone()).await;
    context.link.insist(&context.runner.drain, "store the plan", upload).await?;
    Ok(Report::Planned { digest, error })
}

fn check_out(job: &Job, site: &Site, source: &[u8], secrets: &KnownSecrets) -> Result<Checkout, Halt> {
    artifact::unpack_source(source, &site.tree()).map_err(Halt::io("unpack the commit"))?;
    let root = Root::read(&site.tree(), job)?;
    secrets.learn(|secrets| log::add_declared_secrets(secrets, job, &root.variables));
    // It could bring its own backend record, modules and providers.
    disk::remove(&root.data_directory()).map_err(Halt::io("remove the committed .terraform"))?;
    let variable_arguments = variables::write(&site.variables(), job, &root.variables)?;
    Ok(Checkout { root, variable_arguments })
}

/// The review reads `.tofu` files, so it would not be of what such an engine plans.
fn refuse_unread_files(context: &Context<'_>, root: &Root) -> Result<(), Halt> {
    match root.files.iter().find(|(name, _)| name.trim_end_matches(".json").ends_with(".tofu")) {
        Some((name, _)) if context.engine.installation().is_early_tofu() => Err(Halt::Failed(format!(
            "OpenTofu {} would skip {}. Ask for 1.8 or newer, or rename the file to .tf; then plan again.",
            context.engine.version(),
            root.name_in_repository(name)
        ))),
        _ => Ok(()),
    }
}

/// Gives the engine's error if it failed, yet left a plan.
async fn make_plan(
    context: &Context<'_>,
    checkout: &Checkout,
    kind: RunKind,
    options: &RunOptions,
) -> Result<Option<String>, Halt> {
    let mut out = OsString::from("-out=");
    out.push(context.site.saved_plan());
    let plan = Invocation::new(&checkout.root.path, ["plan", "-json", "-input=false", "-lock=false"])
        .with([out])
        .with(mode_arguments(kind, options))
        .with(&checkout.variable_arguments);
    let failed = context.engine.run(plan).await? == Exit::Failure;
    match failed.then(|| context.engine.explain_failure("plan", MEND_OR_RETRY)) {
        Some(error) if !disk::is_plain_file(&context.site.saved_plan()) => Err(Halt::Failed(error)),
        error => Ok(error),
    }
}

fn mode_arguments(kind: RunKind, options: &RunOptions) -> Vec<String> {
    let mode = match kind {
        RunKind::Destroy => Some("-destroy".to_owned()),
        RunKind::Refresh => Some("-refresh-only".to_owned()),
        RunKind::Tracked | RunKind::Preview | RunKind::Drift => None,
    };
    let replace = options.replace.iter().map(|address| format!("-replace={address}"));
    let target = options.target.iter().map(|address| format!("-target={address}"));
    mode.into_iter().chain(replace).chain(target).collect()
}

/// No process of the job is left by now. What is reviewed is rendered from the very bytes that are sealed.
async fn seal(context: &Context<'_>, root: &Root, manifest: Manifest) -> Result<Bytes, Halt> {
    let (site, providers) = (context.site.clone(), root.providers_in_tree());
    let sealer = blocking(move || {
        let plan = disk::read_at_most(&site.saved_plan(), MAX_BYTES).map_err(Halt::io("read the saved plan"))?;
        let sealer = Sealer::begin(&manifest, &plan, &site.tree(), &providers)?;
        disk::remove(&site.saved_plan())
            .and_then(|()| disk::write_new(&site.saved_plan(), &plan))
            .map_err(Halt::io("write the sealed plan"))?;
        Ok(sealer)
    })
    .await?;

    let show = Invocation::new(&root.path, ["show", "-json", "-no-color"]).with([context.site.saved_plan()]);
    let Some(plan_json) = context.engine.capture(show).await? else {
        return Err(Halt::Failed(context.engine.explain_failure("show", MEND_OR_RETRY)));
    };
    let secrets = context.log.secrets().clone();
    blocking(move || {
        secrets.learn(|secrets| log::add_plan_secrets(secrets, &plan_json));
        sealer.finish(&plan_json)
    })
    .await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_address_is_one_argument() {
        let options = RunOptions { replace: vec!["a.b[\"x y\"]".into()], target: vec!["-destroy".into()] };
        assert_eq!(mode_arguments(RunKind::Tracked, &options), ["-replace=a.b[\"x y\"]", "-target=-destroy"]);
        assert_eq!(mode_arguments(RunKind::Destroy, &RunOptions::default()), ["-destroy"]);
        assert_eq!(mode_arguments(RunKind::Refresh, &RunOptions::default()), ["-refresh-only"]);
    }
}
