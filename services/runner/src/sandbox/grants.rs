//! Works out what a job sees, from the runner's options and what exists on this machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use interlock_config::Engine;
use interlock_protocol::runner::Confinement;

use super::Options;
use super::view::{Access, Sight, View};
use crate::disk;

/// Where every job sees its slot, with namespaces. Plans record it, so it never changes.
const FIXED_SLOT: &str = "/interlock-job";
const PROGRAMS: &str = "/usr /bin /sbin /lib /lib32 /lib64 /nix/store";
/// What programs need of `/etc`. The rest of it is the host's own business.
const SETTINGS: &str = "\
    alternatives ca-certificates crypto-policies gai.conf gitconfig group host.conf hosts ld.so.cache localtime \
    mime.types nsswitch.conf os-release passwd pki/ca-trust pki/tls/cert.pem pki/tls/certs pki/tls/openssl.cnf \
    protocols resolv.conf services ssh/ssh_config ssh/ssh_config.d ssh/ssh_known_hosts ssl/ca-bundle.pem ssl/cert.pem \
    ssl/certs ssl/openssl.cnf";
/// They hold no ordinary files, but other processes, devices, and the sockets of the host's services.
const NEVER_THE_HOSTS: [&str; 5] = ["/proc", "/sys", "/dev", "/run", FIXED_SLOT];
const HOSTS_CREDENTIALS: &str = "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private";
const USERS_CREDENTIALS: &str = ".ssh .aws .azure .kube .config/gcloud .terraform.d .git-credentials .netrc";

/// `shared` is visible even where it lies in the runner's directory.
pub fn sight(kind: Confinement, options: &Options, slot: &Path, shared: Vec<PathBuf>) -> Sight {
    let secrets = options.secrets.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let mut grants = Grants { view: View::default(), links: BTreeMap::new(), secrets };
    if options.allow_local {
        grants.add_ordinary_files();
    }
    grants.add_programs();
    options.readable.iter().for_each(|path| grants.at_least(path, Access::Read));
    options.writable.iter().for_each(|path| grants.at_least(path, Access::Write));
    grants.guard_engines();

    for path in &shared {
        if let Some(path) = grants.resolve(path) {
            grants.view.set(path, Access::Read);
        }
    }
    for secret in &grants.secrets {
        grants.view.set(secret.clone(), Access::Hidden);
    }
    let slot_seen_at = if kind == Confinement::Namespaces { Path::new(FIXED_SLOT) } else { slot };
    Sight { view: grants.view, links: grants.links, slot: slot.into(), slot_seen_at: slot_seen_at.into(), shared }
}

struct Grants {
    view: View,
    links: BTreeMap<PathBuf, PathBuf>,
    secrets: Vec<PathBuf>,
}

impl Grants {
    fn add_ordinary_files(&mut self) {
        let top = disk::list(Path::new("/")).unwrap_or_default();
        for path in top.iter().filter(|path| !NEVER_THE_HOSTS.iter().any(|never| path.starts_with(never))) {
            self.at_least(path, Access::Read);
        }
        for path in [Path::new("/tmp"), Path::new("/var/tmp"), &std::env::temp_dir()] {
            self.at_least(path, Access::Write);
        }
        let home = std::env::home_dir().unwrap_or_default();
        let users = USERS_CREDENTIALS.split(' ').map(|name| home.join(name));
        for path in HOSTS_CREDENTIALS.split(' ').map(PathBuf::from).chain(users) {
            if let Some(path) = self.resolve(&path) {
                self.view.set(path, Access::Hidden);
            }
        }
    }

    fn add_programs(&mut self) {
        let system = PROGRAMS.split(' ').map(PathBuf::from);
        let settings = SETTINGS.split(' ').map(|name| Path::new("/etc").join(name));
        let certificates = ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().flat_map(paths_in);
        let installed = paths_in("PATH").into_iter().flat_map(with_what_it_needs);
        for path in system.chain(settings).chain(certificates).chain(installed) {
            self.at_least(&path, Access::Read);
        }
    }

    /// They run outside any sandbox too, or in the sandboxes of others.
    fn guard_engines(&mut self) {
        let engines = |directory: PathBuf| Engine::ALL.map(|engine| directory.join(engine.to_string()));
        for engine in paths_in("PATH").into_iter().flat_map(engines) {
            if let Some(engine) = self.resolve(&engine).filter(|path| !self.is_secret(path)) {
                self.view.set(engine, Access::Read);
            }
        }
    }

    fn at_least(&mut self, path: &Path, access: Access) {
        if let Some(path) = self.resolve(path).filter(|path| !self.is_secret(path) && self.view.access(path) < access) {
            self.view.set(path, access);
        }
    }

    fn is_secret(&self, path: &Path) -> bool {
        self.secrets.iter().any(|secret| path.starts_with(secret))
    }

    /// None for what does not exist, and for the whole machine.
    fn resolve(&mut self, path: &Path) -> Option<PathBuf> {
        let resolved = path.canonicalize().ok().filter(|resolved| path.is_absolute() && resolved.parent().is_some())?;
        if resolved != path {
            self.links.insert(path.to_owned(), resolved.clone());
        }
        Some(resolved)
    }
}

fn paths_in(variable: &str) -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os(variable).unwrap_or_default()).collect()
}

/// A directory on `PATH` with its libraries, or the whole of its conda or Python environment.
fn with_what_it_needs(directory: PathBuf) -> Vec<PathBuf> {
    match directory.parent().filter(|_| directory.ends_with("bin")) {
        Some(prefix) if ["conda-meta", "pyvenv.cfg"].iter().any(|sign| prefix.join(sign).exists()) => {
            vec![prefix.into()]
        }
        Some(prefix) => ["bin", "lib", "lib64", "libexec"].map(|part| prefix.join(part)).into(),
        None => vec![directory],
    }
}
