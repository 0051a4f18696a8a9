//! All that most tests need: a server, its admin, and a connected repository named `infra`.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{Client, Engines, OUTSIDER, Outside, Repo, Run, Server, ServerOptions, Webhook};

pub struct World {
    /// Declared first, so that its processes end before the directory is removed.
    pub server: Server,
    /// Acts alone until another approver joins.
    pub admin: Client,
    pub repo: Repo,
    pub webhook: Webhook,
    pub outside: Outside,
    pub engines: Engines,
    root: PathBuf,
    _directory: TempDir,
}

impl World {
    pub fn start() -> World {
        World::with(ServerOptions::default())
    }

    pub fn without_runner() -> World {
        World::with(ServerOptions::default().without_runner())
    }

    pub fn with(options: ServerOptions) -> World {
        World::with_engines(|engines| options.env("PATH", engines.search_path()))
    }

    /// For a test that sets the server's `PATH` itself.
    pub fn with_engines(options: impl FnOnce(&Engines) -> ServerOptions) -> World {
        let directory = tempfile::Builder::new().prefix("interlock-").tempdir().expect("create a directory");
        let root = directory.path().canonicalize().expect("resolve a directory");
        let (engines, outside) = (Engines::create(&root.join("engines")), Outside::create(&root.join("outside")));
        let repo = Repo::create(&root.join("infra"));
        let server = Server::start(&root, options(&engines));
        let admin = Client::new("admin", &server.admin_token(), &server.url, &root);
        let webhook = Webhook::of(&admin.cli("repo add infra").arg(&repo.path).json());
        World { server, admin, repo, webhook, outside, engines, root, _directory: directory }
    }

    /// The test's temporary directory.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A further server of the world's cluster, with a directory of its own.
    #[track_caller]
    pub fn another_server(&self, change: impl FnOnce(ServerOptions) -> ServerOptions) -> Server {
        let root = tempfile::Builder::new().prefix("server-").tempdir_in(&self.root).expect("create a directory");
        Server::start(&root.keep(), change(self.server.options_for_another()))
    }

    /// A person with a role in the whole organization. The first approver needs nobody's confirmation.
    #[track_caller]
    pub fn person(&self, name: &str, role: &str) -> Client {
        let (person, request) = self.admin.invite(name, &format!("--role {role}"));
        assert_eq!(request, None, "the role of {name} waits for a second person: use `person_confirmed_by`");
        person
    }

    /// A further approver or admin.
    #[track_caller]
    pub fn person_confirmed_by(&self, second: &Client, name: &str, role: &str) -> Client {
        let (person, request) = self.admin.invite(name, &format!("--role {role}"));
        second.json(format!("request approve {}", request.expect("the role waits for a second person")));
        person
    }

    /// Creates a workspace on what is committed, and waits for its first run to settle.
    #[track_caller]
    pub fn workspace(&self, name: &str, flags: &str) -> Run {
        self.admin.json(format!("workspace create {name} --repo infra {flags}"));
        self.admin.settle(&self.admin.newest_run(name))
    }

    /// Commits `config` as `main.tf`, creates the workspace `prod`, and expects its first run to await approval.
    #[track_caller]
    pub fn plan_first(&self, config: &str, flags: &str) -> Run {
        self.repo.write("main.tf", config).commit("Add the configuration");
        self.workspace("prod", flags).expect("awaiting_approval")
    }

    /// The same, and applies it.
    #[track_caller]
    pub fn deploy(&self, config: &str, flags: &str) -> Run {
        self.admin.apply(&self.plan_first(config, flags))
    }

    /// Commits `config` as `main.tf`, announces it, and waits for its run in `prod` to settle.
    #[track_caller]
    pub fn merge(&self, config: &str) -> Run {
        self.merge_as(OUTSIDER, config)
    }

    #[track_caller]
    pub fn merge_as(&self, email: &str, config: &str) -> Run {
        if std::fs::read(self.repo.path.join("main.tf")).is_ok_and(|committed| committed == config.as_bytes()) {
            self.repo.touch();
        }
        self.repo.write("main.tf", config).commit_as(email, "Change the configuration");
        self.admin.settle(&self.announce())
    }

    /// Sends a webhook, and gives the run in `prod` of the repository's head as soon as it exists.
    #[track_caller]
    pub fn announce(&self) -> Run {
        self.webhook.push();
        self.admin.run_of("prod", &self.repo.head())
    }
}
