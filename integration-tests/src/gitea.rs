//! A real Gitea on loopback, as an identity provider or a forge.

pub(crate) mod project;
mod visitor;

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use url::Url;

pub use self::visitor::Visitor;
use crate::{Cli, Daemon, Json, Reply, clean_command, request, send, wait_for};

/// Administers the Gitea, and owns what the fixture makes.
pub const OWNER: &str = "owner";
const PASSWORD: &str = "the password of everyone here";
/// Gitea refuses to run as root, so tests that do start it as this user.
const NOBODY: u32 = 65534;

pub struct Gitea {
    /// Without a trailing slash. It is also the issuer.
    pub url: String,
    _daemon: Daemon,
    _home: TempDir,
}

pub struct OAuthApp {
    pub client_id: String,
    pub client_secret: String,
}

impl Gitea {
    pub fn start() -> Gitea {
        let home = TempDir::new().expect("make a directory for Gitea");
        let root = home.path();
        // Gitea must know its own address, so it cannot be given port 0.
        let held = TcpListener::bind("127.0.0.1:0").expect("find a free port");
        let free = held.local_addr().expect("the listener's address");
        let url = format!("http://{free}");
        std::fs::write(root.join("app.ini"), settings(root, free.port())).expect("write Gitea's settings");
        if is_root() {
            for path in [root, &root.join("app.ini")] {
                std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).expect("hand the directory to Gitea's user");
            }
        }
        Cli::new(command(root)).words("migrate").text();
        let owner = format!("admin user create --admin --username {OWNER} --email {OWNER}@example.com");
        Cli::new(command(root)).words(owner).words("--must-change-password=false --password").arg(PASSWORD).text();
        drop(held);
        let mut daemon = Daemon::spawn(command(root).arg("web"), &root.join("gitea"));
        wait_for("Gitea to listen", || {
            assert!(daemon.exit_status().is_none(), "Gitea ended: {}{}", daemon.stdout(), daemon.stderr());
            request("GET", &format!("{url}/api/healthz")).send().ok().filter(|reply| reply.status().is_success())
        });
        Gitea { url, _daemon: daemon, _home: home }
    }

    /// Calls a path below `/api/v1` as [`OWNER`], and expects success.
    #[track_caller]
    pub fn api(&self, method: &str, path: &str, body: &Value) -> Value {
        self.api_as(OWNER, method, path, body)
    }

    #[track_caller]
    pub fn api_as(&self, user: &str, method: &str, path: &str, body: &Value) -> Value {
        let reply = self.call(user, method, path, body);
        assert!((200..300).contains(&reply.status), "Gitea refused {method} {path}: {reply:?}");
        serde_json::from_str(&reply.body).unwrap_or_default()
    }

    fn call(&self, user: &str, method: &str, path: &str, body: &Value) -> Reply {
        send(request(method, &format!("{}/api/v1{path}", self.url)).basic_auth(user, Some(PASSWORD)).json(body))
    }

    /// Their address is `NAME@example.com`, and counts as verified.
    pub fn add_user(&self, name: &str) {
        let email = format!("{name}@example.com");
        let user = json!({"username": name, "email": email, "password": PASSWORD, "must_change_password": false});
        self.api("POST", "/admin/users", &user);
    }

    pub fn add_org(&self, name: &str) {
        self.api("POST", "/orgs", &json!({"username": name}));
    }

    /// Its members have the groups `ORG` and `ORG:NAME`. Gives the team's id.
    pub fn add_team(&self, org: &str, name: &str) -> u64 {
        let team = json!({"name": name, "permission": "read", "units": ["repo.code"]});
        self.api("POST", &format!("/orgs/{org}/teams"), &team)["id"].as_u64().expect("a team's id")
    }

    pub fn set_team_member(&self, team: u64, user: &str, is_member: bool) {
        self.api(if is_member { "PUT" } else { "DELETE" }, &format!("/teams/{team}/members/{user}"), &json!({}));
    }

    pub fn add_oauth_app(&self, redirect_url: &str) -> OAuthApp {
        let app = json!({"name": "Interlock", "confidential_client": true, "redirect_uris": [redirect_url]});
        let app = self.api("POST", "/user/applications/oauth2", &app);
        OAuthApp {
            client_id: app["client_id"].text().to_owned(),
            client_secret: app["client_secret"].text().to_owned(),
        }
    }

    /// Signs `user` in at an authorization URL, and consents if asked. Gives the address that Gitea sends them to.
    #[track_caller]
    pub fn authorize(&self, user: &str, authorization_url: &str) -> String {
        let mut visitor = Visitor::at(&self.url);
        let signed_in = visitor.post("/user/login", &[("user_name", user), ("password", PASSWORD)]);
        assert_eq!(signed_in.status, 303, "Gitea did not sign {user} in");
        let mut reply = visitor.get(authorization_url);
        if reply.status == 200 {
            let (asked, csrf) = (Url::parse(authorization_url).expect("a URL"), visitor.cookie("_csrf").to_owned());
            let query: Vec<_> = asked.query_pairs().collect();
            let fields = query.iter().map(|(name, value)| (&**name, &**value));
            let consent: Vec<_> = fields.chain([("_csrf", &*csrf), ("granted", "true")]).collect();
            reply = visitor.post("/login/oauth/grant", &consent);
        }
        location(&reply).to_owned()
    }
}

/// Where a redirect leads.
#[track_caller]
pub fn location(reply: &Reply) -> &str {
    let Some(location) = reply.headers.get("location") else { panic!("no redirect: {reply:?}") };
    location.to_str().expect("an address")
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

fn command(home: &Path) -> Command {
    let program =
        std::env::var_os("INTERLOCK_TEST_GITEA").expect("INTERLOCK_TEST_GITEA names gitea, as scripts/test sees to");
    let mut command = clean_command(program, home);
    command
        .current_dir(home)
        .env("USER", "gitea")
        .arg("--work-path")
        .arg(home)
        .arg("--config")
        .arg(home.join("app.ini"));
    if is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

fn settings(home: &Path, port: u16) -> String {
    format!(
        "WORK_PATH = {}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
",
        home.display()
    )
}
