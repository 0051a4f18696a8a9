//! Hosts on loopback: files over HTTP or HTTPS, and git over SSH.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use interlock_integration_tests::*;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tempfile::TempDir;

pub struct Listener {
    pub address: SocketAddr,
    stopped: Arc<AtomicBool>,
}

pub struct Site {
    pub url: String,
    pub host: String,
    content: Arc<Mutex<Content>>,
    directory: TempDir,
    _listener: Listener,
}

#[derive(Default)]
struct Content {
    /// By path: further header lines, and the body.
    files: BTreeMap<String, (String, Arc<Vec<u8>>)>,
    /// The token that each path's beginning needs.
    guards: Vec<(String, String)>,
    served: Vec<String>,
}

impl Listener {
    fn start(answer: impl Fn(TcpStream) + Clone + Send + 'static) -> Listener {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, stopped) = (listener.local_addr().unwrap(), Arc::new(AtomicBool::new(false)));
        let is_over = Arc::clone(&stopped);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !is_over.load(Ordering::SeqCst)) {
                let answer = answer.clone();
                std::thread::spawn(move || answer(stream));
            }
        });
        Listener { address, stopped }
    }

    /// An OpenSSH server with the keys `host` and `user` in `directory`, which lets the current user in.
    pub fn ssh(directory: &Path) -> Listener {
        fs::create_dir(directory).unwrap();
        for key in ["host", "user"] {
            tool("ssh-keygen", directory).words("-q -t ed25519 -N").arg("").arg("-f").arg(key).text();
        }
        let (at, path) = (directory.display(), std::env::var("PATH").unwrap());
        let settings = format!(
            "HostKey {at}/host\nAuthorizedKeysFile {at}/user.pub\nStrictModes no\nPermitUserRC no\n\
             PasswordAuthentication no\nKbdInteractiveAuthentication no\nSetEnv \"PATH={path}\"\n"
        );
        fs::write(directory.join("config"), settings).unwrap();
        // Run as root, sshd wants an empty directory that its service would have made.
        let complaint = tool("/usr/sbin/sshd", directory).words("-t -f config").output().stderr;
        if let Some((_, missing)) = complaint.split_once("Missing privilege separation directory: ") {
            fs::create_dir_all(missing.trim()).unwrap();
        }
        let directory = directory.to_owned();
        Listener::start(move |stream| {
            let mut sshd = clean_command("/usr/sbin/sshd", &directory);
            sshd.args(["-i", "-e", "-f"]).arg(directory.join("config")).stderr(Stdio::null());
            sshd.stdin(OwnedFd::from(stream.try_clone().unwrap())).stdout(OwnedFd::from(stream)).status().unwrap();
        })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _wakes_the_listener = TcpStream::connect(self.address);
    }
}

impl Site {
    pub fn http() -> Site {
        Site::start("http", TempDir::new().unwrap(), |content, mut stream| answer(content, &mut stream))
    }

    pub fn https() -> Site {
        let directory = TempDir::new().unwrap();
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out site.pem \
                       -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1";
        tool("openssl", directory.path()).words(request).text();
        let certificate = CertificateDer::from_pem_file(directory.path().join("site.pem")).unwrap();
        let key = PrivateKeyDer::from_pem_file(directory.path().join("key.pem")).unwrap();
        let tls = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = Arc::new(tls.with_single_cert(vec![certificate], key).unwrap());
        Site::start("https", directory, move |content, stream| {
            let connection = rustls::ServerConnection::new(Arc::clone(&tls)).unwrap();
            let mut stream = rustls::StreamOwned::new(connection, stream);
            answer(content, &mut stream)?;
            stream.conn.send_close_notify();
            stream.flush()
        })
    }

    pub fn certificate(&self) -> PathBuf {
        self.directory.path().join("site.pem")
    }

    pub fn put(&self, path: &str, body: impl Into<Vec<u8>>) {
        self.put_with_header(path, "Content-Type: application/json", body);
    }

    pub fn put_with_header(&self, path: &str, header: &str, body: impl Into<Vec<u8>>) {
        self.content.lock().unwrap().files.insert(path.to_owned(), (header.to_owned(), Arc::new(body.into())));
    }

    /// Serves a repository by git's plain protocol.
    pub fn put_repo(&self, path: &str, repo: &Repo) {
        repo.git("update-server-info");
        let top = repo.path.join(".git");
        for file in files_below(&top) {
            self.put(&format!("{path}/{}", file.strip_prefix(&top).unwrap().display()), fs::read(&file).unwrap());
        }
    }

    /// A wrong token is repeated in the answer, as careless hosts do.
    pub fn guard(&self, beginning: &str, token: &str) {
        self.content.lock().unwrap().guards.push((beginning.to_owned(), token.to_owned()));
    }

    /// How many archives have been fetched.
    pub fn downloads(&self) -> usize {
        self.content.lock().unwrap().served.iter().filter(|path| path.ends_with(".zip")).count()
    }

    fn start(
        scheme: &str,
        directory: TempDir,
        serve: impl Fn(&Mutex<Content>, TcpStream) -> io::Result<()> + Clone + Send + 'static,
    ) -> Site {
        let content = Arc::<Mutex<Content>>::default();
        let shared = Arc::clone(&content);
        let listener = Listener::start(move |stream| _ = serve(&shared, stream));
        let host = listener.address.to_string();
        Site { url: format!("{scheme}://{host}"), host, content, directory, _listener: listener }
    }
}

fn answer(content: &Mutex<Content>, stream: &mut (impl Read + Write)) -> io::Result<()> {
    let lines = BufReader::new(&mut *stream).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default();
    let (status, header, body) = content.lock().unwrap().reply(path, head.iter().find_map(|line| token_in(line)));
    write!(stream, "HTTP/1.1 {status}\r\n{header}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len())?;
    stream.write_all(&body)
}

impl Content {
    fn reply(&mut self, path: &str, token: Option<String>) -> (&'static str, String, Arc<Vec<u8>>) {
        let refusal = |status, header: &str, text: String| (status, header.to_owned(), Arc::new(text.into_bytes()));
        let needed = self.guards.iter().find(|(beginning, _)| path.starts_with(beginning)).map(|(_, token)| token);
        match (needed, token, self.files.get(path)) {
            (Some(_), None, _) => refusal("401 Unauthorized", "WWW-Authenticate: Basic realm=\"site\"", String::new()),
            (Some(needed), Some(given), _) if *needed != given => {
                refusal("403 Forbidden", "Content-Type: text/plain", format!("the token {given} has expired\n"))
            }
            (.., None) => refusal("404 Not Found", "Content-Type: text/plain", String::new()),
            (.., Some((header, body))) => {
                self.served.push(path.to_owned());
                ("200 OK", header.clone(), Arc::clone(body))
            }
        }
    }
}

fn token_in(line: &str) -> Option<String> {
    match line.strip_prefix("Authorization: ")?.split_once(' ')? {
        ("Basic", pair) => Some(String::from_utf8(BASE64_STANDARD.decode(pair).ok()?).ok()?.split_once(':')?.1.into()),
        (_, token) => Some(token.to_owned()),
    }
}

pub fn tool(program: impl AsRef<std::ffi::OsStr>, directory: &Path) -> Cli {
    let mut command = clean_command(program, directory);
    command.current_dir(directory);
    Cli::new(command)
}
