//! A web service and a mail server on loopback, which keep what they are sent.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use interlock_integration_tests::{Cli, Client, clean_command, wait_for};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;

/// Each address holds this, as a real one holds a token.
pub const TOKEN: &str = "T0K3N-of-the-hook";

#[derive(Clone)]
pub struct Post {
    pub hook: String,
    pub headers: HashMap<String, String>,
    pub body: String,
    pub at: Instant,
}

pub struct Hooks {
    port: u16,
    posts: Arc<Mutex<Vec<Post>>>,
    answers: Arc<Mutex<VecDeque<&'static str>>>,
}

pub struct MailServer {
    pub address: String,
    /// Each connection's lines, with `TLS` where its encryption began.
    talks: Arc<Mutex<Vec<String>>>,
}

fn listen(serve: impl Fn(TcpStream) -> io::Result<()> + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(serve(stream))));
    port
}

impl Hooks {
    pub fn start() -> Hooks {
        let (posts, answers) = (Arc::<Mutex<Vec<Post>>>::default(), Arc::<Mutex<VecDeque<&str>>>::default());
        let (kept, script) = (Arc::clone(&posts), Arc::clone(&answers));
        let port = listen(move |stream| {
            let mut reader = BufReader::new(&stream);
            let head: Vec<String> =
                reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let field =
                |line: &String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
            let (headers, mut body): (HashMap<_, _>, _) = (head.iter().filter_map(field).collect(), String::new());
            let Some(length) = headers.get("content-length") else { return Ok(()) };
            reader.take(length.parse().unwrap()).read_to_string(&mut body)?;
            let hook = head[0].split('/').nth(1).unwrap().to_owned();
            let answer = script.lock().unwrap().pop_front().unwrap_or("200 OK");
            kept.lock().unwrap().push(Post { hook, headers, body, at: Instant::now() });
            write!(&stream, "HTTP/1.1 {answer}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
        });
        Hooks { port, posts, answers }
    }

    pub fn url(&self, hook: &str) -> String {
        format!("http://127.0.0.1:{}/{hook}/{TOKEN}", self.port)
    }

    /// Adds a channel that leads to the hook of its name.
    #[track_caller]
    pub fn channel(&self, admin: &Client, name: &str, flags: &str) -> Value {
        admin.cli(format!("channel add {name} --url-stdin {flags}")).stdin(self.url(name) + "\r\n").json()
    }

    /// The next answers, each a status and perhaps a header. After them, every post is taken.
    pub fn answer(&self, answers: &[&'static str]) {
        *self.answers.lock().unwrap() = answers.iter().copied().collect();
    }

    pub fn all(&self, hook: &str) -> Vec<Post> {
        self.posts.lock().unwrap().iter().filter(|post| post.hook == hook).cloned().collect()
    }

    /// Waits for a hook's post. They count from 1.
    #[track_caller]
    pub fn post(&self, hook: &str, number: usize) -> Post {
        wait_for(&format!("post {number} to {hook}"), || self.all(hook).into_iter().nth(number - 1))
    }
}

impl Post {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

#[derive(Clone)]
pub enum Tls {
    Absent,
    Offered(Arc<ServerConfig>),
    AtOnce(Arc<ServerConfig>),
}

/// For 127.0.0.1, with the file that makes a client trust it.
pub fn certificate(directory: &Path) -> (Arc<ServerConfig>, PathBuf) {
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out mail.pem \
                   -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let mut openssl = clean_command("openssl", directory);
    openssl.current_dir(directory);
    Cli::new(openssl).words(request).text();
    let (file, key) = (directory.join("mail.pem"), PrivateKeyDer::from_pem_file(directory.join("key.pem")).unwrap());
    let tls = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    (Arc::new(tls.with_single_cert(vec![CertificateDer::from_pem_file(&file).unwrap()], key).unwrap()), file)
}

impl MailServer {
    /// It has no mailbox named `gone`.
    pub fn start(tls: Tls) -> MailServer {
        let talks = Arc::<Mutex<Vec<String>>>::default();
        let kept = Arc::clone(&talks);
        let port = listen(move |stream| {
            let mut talk = String::new();
            let ending = converse(stream, &tls, &mut talk);
            kept.lock().unwrap().push(talk);
            ending
        });
        MailServer { address: format!("127.0.0.1:{port}"), talks }
    }

    /// Waits until a connection has ended. They count from 1.
    #[track_caller]
    pub fn talk(&self, number: usize) -> String {
        wait_for(&format!("mail {number}"), || self.talks.lock().unwrap().get(number - 1).cloned())
    }
}

fn converse(mut stream: TcpStream, tls: &Tls, talk: &mut String) -> io::Result<()> {
    const GREETING: &[u8] = b"220 ready\r\n";
    if !matches!(tls, Tls::AtOnce(_)) {
        stream.write_all(GREETING)?;
        if !answer_commands(&mut stream, matches!(tls, Tls::Offered(_)), talk)? {
            return Ok(());
        }
    }
    let (Tls::Offered(config) | Tls::AtOnce(config)) = tls else { return Ok(()) };
    let mut stream = StreamOwned::new(ServerConnection::new(Arc::clone(config)).unwrap(), stream);
    *talk += "TLS\n";
    if matches!(tls, Tls::AtOnce(_)) {
        stream.write_all(GREETING)?;
    }
    answer_commands(&mut stream, false, talk).map(drop)
}

/// Gives whether the client goes on in TLS.
fn answer_commands(stream: &mut (impl Read + Write), offers_tls: bool, talk: &mut String) -> io::Result<bool> {
    let (mut stream, mut line, mut is_in_letter) = (BufReader::new(stream), String::new(), false);
    while stream.read_line(&mut line)? > 0 {
        let command = std::mem::take(&mut line).replace("\r\n", "");
        *talk += &format!("{command}\n");
        let answer = match command.split(' ').next().unwrap() {
            "." if is_in_letter => "250 queued",
            _ if is_in_letter => continue,
            "EHLO" if offers_tls => "250-hello\r\n250 STARTTLS",
            "EHLO" => "250-hello\r\n250 AUTH PLAIN",
            "STARTTLS" => "220 go on",
            "AUTH" => "235 welcome",
            "RCPT" if command.contains("<gone@") => "550 no such mailbox",
            "DATA" => "354 go on",
            "QUIT" => "221 bye",
            _ => "250 fine",
        };
        is_in_letter = command == "DATA";
        stream.get_mut().write_all(format!("{answer}\r\n").as_bytes())?;
        if command == "STARTTLS" {
            return Ok(true);
        }
    }
    Ok(false)
}
