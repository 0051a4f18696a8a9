//! A real OpenSSH server on loopback, which lets the current user in with keys made for the test.

use std::os::fd::OwnedFd;

use super::http_server::Listener;
use super::*;

pub struct Sshd {
    listener: Listener,
    directory: TempDir,
}

impl Sshd {
    /// Starts a server with a host key of each type, named after it, that accepts the key `user`.
    pub fn start(host_key_types: &[&str]) -> Sshd {
        let directory = TempDir::new().unwrap();
        let (at, config) = (directory.path().display(), directory.path().join("sshd_config"));
        let mut settings = format!(
            "AuthorizedKeysFile \"{at}/user.pub\"\nStrictModes no\nPermitUserRC no\nPasswordAuthentication no\n\
             KbdInteractiveAuthentication no\nSetEnv \"PATH={}\" GIT_CONFIG_GLOBAL=/dev/null\n",
            env::var("PATH").unwrap()
        );
        for name in host_key_types {
            make_key(&directory.path().join(name), &format!("-t {}", name.replace('-', " -b ")), "");
            settings += &format!("HostKey \"{at}/{name}\"\n");
        }
        make_key(&directory.path().join("user"), "-t ed25519", "");
        fs::write(&config, settings).unwrap();
        check_can_start(&config);
        // One process for each connection, as under inetd, so that no port has to be guessed free.
        let listener = Listener::start(move |stream| {
            let (input, output) = (OwnedFd::from(stream.try_clone().unwrap()), OwnedFd::from(stream));
            let mut command = Command::new(program());
            command.args(["-i", "-e", "-f"]).arg(&config).stdin(input).stdout(output).stderr(Stdio::null());
            thread::spawn(move || command.status().unwrap());
        });
        Sshd { listener, directory }
    }

    /// `origin` through this server, with the accepted key.
    pub fn remote(&self, origin: &Path, host_key: &str) -> Remote {
        let user = run(Command::new("id").arg("-un"), b"");
        let url = format!("ssh://{user}@127.0.0.1:{}{}", self.listener.port, origin.display());
        let credentials = Credentials::SshKey { private_key: self.read("user"), passphrase: None };
        Remote { credentials: Some(credentials), host_key: Some(host_key.to_owned()), ..remote(&url) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn fingerprint(&self, name: &str) -> String {
        run(Command::new("ssh-keygen").arg("-lf").arg(self.path(name)), b"").split(' ').nth(1).unwrap().to_owned()
    }

    pub fn keyscan(&self) -> String {
        let script = format!("ssh-keyscan -T 60 -p {} 127.0.0.1 2>&1", self.listener.port);
        run(Command::new("sh").args(["-c", &script]), b"")
    }
}

pub fn make_key(path: &Path, options: &str, passphrase: &str) {
    // The "y" agrees to overwrite, and is sent only when that will be asked.
    let answer: &[u8] = if path.exists() { b"y\n" } else { b"" };
    run(Command::new("ssh-keygen").args(options.split(' ')).args(["-q", "-N", passphrase, "-f"]).arg(path), answer);
}

fn program() -> PathBuf {
    let path = env::var_os("PATH").unwrap();
    let directories = env::split_paths(&path).chain(["/usr/sbin".into(), "/usr/local/sbin".into()]);
    let found = directories.map(|directory| directory.join("sshd")).find(|program| program.is_file());
    found.expect("these tests need sshd: install OpenSSH's server")
}

/// Run as root, sshd wants an empty directory that its service would have made.
fn check_can_start(config: &Path) {
    let mut check = Command::new(program());
    check.args(["-t", "-f"]).arg(config);
    let complaint = String::from_utf8(check.output().unwrap().stderr).unwrap();
    if let Some((_, directory)) = complaint.split_once("Missing privilege separation directory: ") {
        fs::create_dir_all(directory.trim()).unwrap();
    }
    run(&mut check, b"");
}
