//! Applies a sealed plan, once.

use std::ffi::OsString;
use std::sync::Arc;

use bytes::Bytes;
use interlock_protocol::artifact::{Manifest, Provider};
use interlock_protocol::runner::{Custody, Job, Report};

use crate::artifact;
use crate::disk::{self, blocking};
use crate::engine::{Exit, Installation, Invocation};
use crate::external::OwnBackend;
use crate::halt::Halt;
use crate::init;
use crate::job::Context;
use crate::log::{self, KnownSecrets};
use crate::providers::{self, Cache};
use crate::site::{ERRORED_STATE, Root, Site, variables};

/// The directory as planning left it, still without providers.
struct Restored {
    root: Root,
    providers: Vec<Provider>,
    plan_json: Vec<u8>,
    variable_arguments: Vec<OsString>,
}

/// An error means that the engine never started.
pub async fn run(context: &Context<'_>, digest: &str, artifact: Bytes) -> Result<Report, Halt> {
    let (job, site, secrets) = (Arc::clone(&context.job), context.site.clone(), context.log.secrets().clone());
    let (digest, engine) = (digest.to_owned(), context.engine.installation().clone());
    let room = context.runner.sandbox.limits().disk;
    let Restored { root, providers, plan_json, variable_arguments } = blocking(move || {
        check_digest(&artifact, &digest)?;
        restore(&job, &site, &artifact, room, &engine, &secrets)
    })
    .await?;
    context.announce_engine();
    context.log.learn_before_output(move |secrets| log::add_plan_secrets(secrets, &plan_json));
    provide(context, &root, providers).await?;
    if context.job.custody == Custody::Managed {
        // The lease is the lock.
        return apply(context, &root, &variable_arguments, "-lock=false").await;
    }

    context.engine.hide_relay(root.declares_http_backend());
    let backend = OwnBackend { context, root: &root, variable_arguments: &variable_arguments };
    let (before, _) = backend.show_to_server().await?;
    // Others may use this backend, and know nothing of the lease.
    let report = apply(context, &root, &variable_arguments, "-lock=true").await?;
    Ok(match (backend.send_final_state(&before).await, report) {
        (Ok(()), report) | (_, report @ Report::Lost { .. }) => report,
        (Err(cause), Report::Failed { error }) => outcome_unknown(&format!("{error}\n\n{cause}")),
        (Err(cause), _) => outcome_unknown(&cause),
    })
}

async fn apply(
    context: &Context<'_>,
    root: &Root,
    variable_arguments: &[OsString],
    lock: &str,
) -> Result<Report, Halt> {
    begin(context).await?;
    // Every variable is given again, or the repository's tfvars would contradict the plan.
    let apply = Invocation::new(&root.path, ["apply", "-json", "-input=false", lock])
        .with(variable_arguments)
        .with([context.site.saved_plan()]);
    let process = context.engine.start(apply)?;
    let ended = context.engine.see_through(process).await;
    if let Some(doubt) = context.log.doubt() {
        return Ok(outcome_unknown(&context.engine.explain_failure("apply", &doubt.to_string())));
    }
    Ok(match ended {
        Ok(Exit::Success) => Report::Applied,
        Ok(Exit::Failure) => {
            let next_step = "Part of the plan may have been applied. Remove the cause, then plan again.";
            Report::Failed { error: context.engine.explain_failure("apply", next_step) }
        }
        Err(Halt::Stopped) => Report::Stopped,
        Err(Halt::Failed(cause) | Halt::Lost(cause)) => outcome_unknown(&cause),
    })
}

pub fn never_started(cause: &str) -> Report {
    Report::Failed { error: format!("{cause} The apply never started, so nothing was changed.") }
}

pub fn outcome_unknown(cause: &str) -> Report {
    let consequence = "What the apply did after its last saved state is unknown. \
                       Compare the live system with the state before releasing the workspace.";
    Report::Lost { error: format!("{cause} {consequence}") }
}

fn check_digest(artifact: &[u8], signed: &str) -> Result<(), Halt> {
    let found = interlock_protocol::digest(artifact);
    if found == signed {
        return Ok(());
    }
    Err(Halt::Failed(format!(
        "The artifact was altered: its digest is {found}, and {signed} was approved. \
         Check the server's storage, then plan again."
    )))
}

/// The artifact may come from an organization's own runner, which this runner has no reason to trust.
fn restore(
    job: &Job,
    site: &Site,
    artifact: &[u8],
    room: u64,
    engine: &Installation,
    secrets: &KnownSecrets,
) -> Result<Restored, Halt> {
    let (manifest, plan_json) = artifact::restore(artifact, &site.tree(), &site.saved_plan(), room)?;
    check_manifest(&manifest, job, &engine.version, &engine.checksum, &site.work_path()).map_err(Halt::Failed)?;
    let root = Root::read(&site.tree(), job)?;
    site.check_links(&root.path).map_err(Halt::io("use the artifact"))?;
    secrets.learn(|secrets| log::add_declared_secrets(secrets, job, &root.variables));
    // Only one that this apply leaves is a state of this workspace.
    disk::remove(&root.path.join(ERRORED_STATE)).map_err(Halt::io("remove an earlier errored.tfstate"))?;
    let variable_arguments = variables::write(&site.variables(), job, &root.variables)?;
    Ok(Restored { root, providers: manifest.providers, plan_json, variable_arguments })
}

fn check_manifest(
    manifest: &Manifest,
    job: &Job,
    version: &str,
    checksum: &str,
    work_path: &str,
) -> Result<(), String> {
    if manifest.subject != job.subject {
        Err("The artifact was sealed for another run, commit, state or set of variables. Plan again.".to_owned())
    } else if manifest.engine != job.engine || manifest.engine_version != version {
        Err(format!(
            "The plan was made by {} {}, and this runner has {} {version}. Plan again.",
            manifest.engine, manifest.engine_version, job.engine
        ))
    } else if manifest.engine_checksum.as_ref().is_some_and(|planned| planned != checksum) {
        Err(format!("The plan was made by another build of {} {version} than this runner has. Plan again.", job.engine))
    } else if manifest.work_path != work_path {
        Err(format!(
            "The plan was made in {}, and this runner works in {work_path}, where it may not hold. Plan again.",
            manifest.work_path
        ))
    } else {
        Ok(())
    }
}

/// Links the providers that the plan was made with. Only if some are not at hand does the engine fetch them.
async fn provide(context: &Context<'_>, root: &Root, wanted: Vec<Provider>) -> Result<(), Halt> {
    let cache = Cache::open(&context.runner.providers, &context.job).map_err(Halt::io("open the provider cache"))?;
    let link = async |wanted: Vec<Provider>| {
        let (cache, root) = (cache.clone(), root.path.clone());
        blocking(move || cache.link(&root, providers::DIRECTORY, wanted)).await.map_err(Halt::io("link the providers"))
    };
    let missing = link(wanted.clone()).await?;
    if missing.is_empty() {
        return Ok(());
    }
    fetch_providers(context, cache.clone(), root, wanted).await?;
    match link(missing).await?.first() {
        None => Ok(()),
        Some(provider) => Err(Halt::Failed(format!(
            "The provider {} is not the one that the plan was made with: its checksum differs. \
             Find out why it changed, then plan again.",
            provider.path
        ))),
    }
}

/// `init` runs in a directory of its own, so that it cannot change the sealed one.
async fn fetch_providers(context: &Context<'_>, cache: Cache, root: &Root, wanted: Vec<Provider>) -> Result<(), Halt> {
    let (aside, tree, root) = (context.site.aside(), context.site.tree(), root.path.clone());
    let init = Invocation::new(&aside, ["init", "-no-color", "-input=false", "-backend=false", "-lockfile=readonly"]);
    let directory = aside.clone();
    blocking(move || providers::write_requirements(&directory, &tree, &root, &wanted))
        .await
        .map_err(Halt::io("prepare to fetch the providers"))?;
    init::run(context, init, None, "Make the plan's providers available to the runner, then plan again.").await?;
    blocking(move || cache.record(&aside)).await.map(drop).map_err(Halt::io("keep the providers"))
}

/// Both the server and the disk know that the engine may start, before it does.
async fn begin(context: &Context<'_>) -> Result<(), Halt> {
    let spool = Arc::clone(context.spool);
    let (marked, allowed) = tokio::join!(
        blocking(move || spool.mark_apply_started()),
        context.link.insist(&context.runner.drain, "begin the apply", async || context.link.begin().await),
    );
    allowed?;
    marked.map_err(Halt::io("record the start of the apply"))
}

#[cfg(test)]
mod tests {
    use interlock_config::Engine;

    use super::*;
    use crate::tests::fixtures;

    #[test]
    fn p3_an_artifact_applies_only_where_and_for_what_it_was_sealed() {
        let job = fixtures::plan_job("job", Engine::Tofu);
        let check = |change: fn(&mut Manifest)| {
            let mut manifest = fixtures::manifest(&job);
            change(&mut manifest);
            check_manifest(&manifest, &job, "1.11.5", "checksum", "/work")
        };
        assert_eq!(check(|_| ()), Ok(()));
        assert!(check(|manifest| manifest.subject.inputs.state_serial += 1).unwrap_err().contains("another run"));
        assert!(check(|manifest| manifest.engine = Engine::Terraform).unwrap_err().contains("terraform 1.11.5"));
        assert!(check(|manifest| manifest.engine_version = "1.9.0".into()).unwrap_err().contains("tofu 1.9.0"));
        assert!(check(|manifest| manifest.engine_checksum = Some("other".into())).unwrap_err().contains("build"));
        assert!(check(|manifest| manifest.work_path = "/other".into()).unwrap_err().contains("/other"));
    }
}
