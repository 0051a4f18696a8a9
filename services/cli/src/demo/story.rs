//! Plays the demo's story through the REST API, as the sample people would.

use anyhow::{Context, Result, bail};
use interlock_protocol::api::{
    AcceptInvitation, Approve, Engine, Invited, NewInvitation, NewRepo, NewWorkspace, RepoAccess, Role, Run, RunDetail,
    RunStatus, SignedIn, Workspace,
};
use serde::Serialize;

use super::directory::Directory;
use super::repository::{BRANCH, SampleRepository};
use crate::commands::run::follow;
use crate::output::{note, read};
use crate::session::{Api, DEFAULT_ORG, Session};

const AUTHOR: &str = "sample-author";
const APPROVER: &str = "sample-approver";
/// The author has it too, so that only the second-person rule keeps them from signing.
const ROLE: Role = Role::Approver;
const REPO: &str = "sample-infra";
/// Each workspace is named after its directory.
const SHOP: &str = "shop";
const DNS: &str = "dns";

/// Where the story pauses.
pub struct Stage {
    pub url: String,
    pub run: Run,
    pub author: Person,
    pub approver: Person,
}

#[derive(Serialize)]
pub struct Person {
    pub name: String,
    pub password: String,
    pub token: String,
    pub role: Role,
}

pub async fn play(url: &str, directory: &Directory, engine: Option<Engine>) -> Result<Stage> {
    let admin_token = std::fs::read_to_string(directory.path().join("admin-token"))?;
    let admin = Session::new(url, Some(admin_token.trim()), DEFAULT_ORG)?.org;

    note("Inviting two sample people…");
    // Until one of them has joined, the admin needs nobody to confirm their roles.
    let invitations = (invite(&admin, AUTHOR).await?, invite(&admin, APPROVER).await?);
    let (author, approver) = (join(url, invitations.0).await?, join(url, invitations.1).await?);

    note("Planning and applying a sample repository…");
    let path = directory.repository();
    let repository = SampleRepository::create(&path, AUTHOR, &email(AUTHOR))?;
    let repo =
        NewRepo { name: REPO.into(), url: path.to_string_lossy().into(), access: RepoAccess::default(), forge: None };
    admin.post(&["repos"], &repo).await?;
    let as_approver = Session::new(url, Some(&approver.token), DEFAULT_ORG)?.org;
    tokio::try_join!(bring_up(&admin, &as_approver, SHOP, engine), bring_up(&admin, &as_approver, DNS, engine))?;

    note("Merging a commit that drops the database's guard and edits one line…");
    let commit = repository.move_the_database()?;
    admin.act(&["repos", REPO, "sync"]).await?;
    let run = newest_run(&admin, SHOP).await?.filter(|run| run.commit == commit);
    let run = expect(&admin, &run.context("The sample commit started no run")?, RunStatus::AwaitingApproval).await?;
    Ok(Stage { url: url.to_owned(), run, author, approver })
}

fn email(name: &str) -> String {
    format!("{name}@example.com")
}

async fn invite(admin: &Api, name: &str) -> Result<Invited> {
    let invitation = NewInvitation { name: name.into(), email: email(name), role: ROLE, workspace: None };
    read(&admin.post(&["invitations"], &invitation).await?)
}

async fn join(url: &str, invited: Invited) -> Result<Person> {
    let mut random = [0; 10];
    getrandom::fill(&mut random).map_err(|error| anyhow::anyhow!("The system gives no random numbers: {error}"))?;
    let acceptance = AcceptInvitation { code: invited.invite, password: hex::encode(random), one_time_code: None };
    let stranger = Session::new(url, None, DEFAULT_ORG)?.top;
    let SignedIn { token, name, .. } = read(&stranger.post(&["invitations", "accept"], &acceptance).await?)?;
    Ok(Person { name, password: acceptance.password, token, role: ROLE })
}

/// Creates a workspace, and sees its first run through.
async fn bring_up(admin: &Api, approver: &Api, name: &str, engine: Option<Engine>) -> Result<()> {
    let (dir, branch) = (Some(name.into()), Some(BRANCH.into()));
    let workspace = NewWorkspace { name: name.into(), repo: REPO.into(), dir, branch, engine, ..Default::default() };
    admin.post(&["workspaces"], &workspace).await?;
    let first = newest_run(admin, name).await?.context("The sample workspace has no first run")?;
    let planned = expect(admin, &first, RunStatus::AwaitingApproval).await?;
    let approval = Approve { digest: planned.digest.context("The sample plan has no digest")? };
    approver.post(&["runs", &first.id, "approve"], &approval).await?;
    expect(admin, &first, RunStatus::Applied).await.map(drop)
}

async fn newest_run(api: &Api, workspace: &str) -> Result<Option<Run>> {
    Ok(read::<Workspace>(&api.get(&["workspaces", workspace]).await?)?.latest_run)
}

async fn expect(api: &Api, run: &Run, status: RunStatus) -> Result<Run> {
    let RunDetail { run, waiting, .. } = read(&follow::wait(api, &run.id, drop).await?)?;
    if run.status != status {
        let why = run.error.or(waiting).unwrap_or_default();
        bail!("The sample run of {} is {}, not {status}.\n{why}", run.workspace, run.status);
    }
    Ok(run)
}
