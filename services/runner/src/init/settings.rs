//! The files that tell the engine, git and ssh where providers come from and how to sign in. It does no I/O.
//!
//! A secret is only ever in a file: never in an address, an argument or the environment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use interlock_protocol::runner::SourceLogin;
use url::Url;

use crate::engine;

/// Names the files' directory, so that no path has to be quoted for a shell.
const DIRECTORY: &str = "INTERLOCK_CREDENTIALS";

/// Where providers come from.
pub struct Origins<'a> {
    /// With it, they come from nowhere else.
    pub mirror: Option<&'a Path>,
    pub offered: Option<&'a Path>,
    pub network_mirror: Option<Url>,
}

pub struct Settings {
    pub files: Vec<(PathBuf, String)>,
    pub environment: Vec<(&'static str, OsString)>,
}

impl Settings {
    pub fn new(directory: &Path, origins: &Origins<'_>, logins: &[SourceLogin]) -> Settings {
        let mut settings = Settings { files: Vec::new(), environment: vec![("GIT_TERMINAL_PROMPT", "0".into())] };
        let (mut for_engine, mut for_git, mut for_ssh) = (installation(origins), String::new(), String::new());
        for (number, login) in logins.iter().enumerate() {
            let name = format!("login-{number}");
            let mut add = |ending: &str, content: String| {
                let path = directory.join(format!("{name}{ending}"));
                settings.files.push((path.clone(), content));
                path
            };
            match login {
                SourceLogin::Registry { host, token } => {
                    for_engine += &format!("credentials {} {{\n  token = {}\n}}\n", quoted(host), quoted(token));
                }
                SourceLogin::GitHttps { host, username, token } => {
                    add("", format!("username={username}\npassword={token}\n"));
                    let helper = format!(r#"!f() {{ test \"$1\" != get || cat \"${DIRECTORY}/{name}\"; }}; f"#);
                    for_git += &format!("[credential \"https://{host}\"]\n  helper = \"{helper}\"\n");
                }
                SourceLogin::GitSsh { host, private_key, host_keys } => {
                    let (bare, known_as) = match host.split_once(':') {
                        Some((bare, port)) => (bare, format!("[{bare}]:{port}")),
                        None => (host.as_str(), host.clone()),
                    };
                    for_ssh += &format!("Host {bare}\n  IdentityFile {}\n", ssh_path(&add("", private_key.clone())));
                    let lines: String = host_keys.iter().map(|key| format!("{known_as} {key}\n")).collect();
                    settings.append(directory.join("known_hosts"), &lines);
                }
            }
        }

        settings.name("TF_CLI_CONFIG_FILE", directory.join("engine.tfrc"), &for_engine);
        if !for_git.is_empty() {
            settings.name("GIT_CONFIG_GLOBAL", directory.join("gitconfig"), &for_git);
        }
        if !for_ssh.is_empty() {
            settings.add_ssh(directory, &for_ssh);
        }
        settings.environment.push((DIRECTORY, directory.into()));
        settings
    }

    fn add_ssh(&mut self, directory: &Path, hosts: &str) {
        let known_hosts = ssh_path(&directory.join("known_hosts"));
        let strict = "BatchMode yes\nIdentitiesOnly yes\nStrictHostKeyChecking yes\nUpdateHostKeys no";
        let head = format!("{strict}\nGlobalKnownHostsFile /dev/null\nUserKnownHostsFile {known_hosts}\n");
        self.append(directory.join("ssh_config"), &(head + hosts));
        // A sandbox that keeps the network behind a proxy says how ssh gets through.
        let proxy = r#"${INTERLOCK_SSH_PROXY:+-o "ProxyCommand=$INTERLOCK_SSH_PROXY %h %p"}"#;
        self.environment.push(("GIT_SSH_COMMAND", format!(r#"ssh -F "${DIRECTORY}/ssh_config" {proxy}"#).into()));
    }

    fn name(&mut self, variable: &'static str, path: PathBuf, content: &str) {
        self.environment.push((variable, path.clone().into()));
        self.append(path, content);
    }

    fn append(&mut self, path: PathBuf, more: &str) {
        match self.files.iter_mut().find(|(known, _)| *known == path) {
            Some((_, content)) => content.push_str(more),
            None => self.files.push((path, more.to_owned())),
        }
    }
}

/// Without a block of this kind, the engine also looks in the root's `terraform.d`.
fn installation(origins: &Origins<'_>) -> String {
    let usual = engine::settings(origins.mirror);
    if origins.mirror.is_some() || origins.offered.is_none() && origins.network_mirror.is_none() {
        return usual;
    }
    let cached =
        |path: &Path| format!("  filesystem_mirror {{\n    path = {}\n  }}\n", quoted(&path.to_string_lossy()));
    let remote = match &origins.network_mirror {
        Some(url) => format!("  network_mirror {{\n    url = {}\n  }}\n", quoted(url.as_str())),
        None => "  direct {}\n".to_owned(),
    };
    format!("{usual}provider_installation {{\n{}{remote}}}\n", origins.offered.map(cached).unwrap_or_default())
}

/// The engine's parser reads `${` as the start of something that must be closed.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('$', "\\u0024")
}

fn ssh_path(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"))
}
