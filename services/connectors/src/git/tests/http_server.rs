//! A tiny server on loopback, with or without TLS, that can put `git http-backend` behind a token.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::*;

/// Hands each connection to a function, one at a time, until dropped.
pub struct Listener {
    pub port: u16,
    stopped: Arc<AtomicBool>,
}

impl Listener {
    pub fn start(mut serve: impl FnMut(TcpStream) + Send + 'static) -> Listener {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let listener = Listener { port: socket.local_addr().unwrap().port(), stopped: Arc::default() };
        let stopped = listener.stopped.clone();
        thread::spawn(move || {
            socket.incoming().take_while(|_| !stopped.load(Ordering::SeqCst)).flatten().for_each(&mut serve);
        });
        listener
    }

    pub fn http(respond: impl Fn(&Request) -> Vec<u8> + Send + 'static) -> Listener {
        Listener::start(move |stream| drop(exchange(stream, &respond)))
    }

    /// Serves `server.pem` from `directory`, as `make_certificates` left it.
    pub fn https(directory: &Path, respond: impl Fn(&Request) -> Vec<u8> + Send + 'static) -> Listener {
        let chain = vec![CertificateDer::from_pem_file(directory.join("server.pem")).unwrap()];
        let key = PrivateKeyDer::from_pem_file(directory.join("server.key")).unwrap();
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
        let config = Arc::new(builder.with_no_client_auth().with_single_cert(chain, key).unwrap());
        Listener::start(move |stream| {
            drop(exchange(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream), &respond));
        })
    }

    pub fn url(&self, scheme: &str, path: &str) -> String {
        format!("{scheme}://127.0.0.1:{}/{path}", self.port)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        drop(TcpStream::connect(("127.0.0.1", self.port)));
    }
}

pub struct Request {
    method: String,
    pub target: String,
    pub headers: BTreeMap<String, String>,
    body: Vec<u8>,
}

fn exchange(stream: impl Read + Write, respond: impl Fn(&Request) -> Vec<u8>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some((method, rest)) = head.first().and_then(|line| line.split_once(' ')) else { return Ok(()) };
    let fields = head.iter().filter_map(|line| line.split_once(": "));
    let headers: BTreeMap<_, _> = fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let target = rest.trim_end_matches(" HTTP/1.1").to_owned();
    reader.get_mut().write_all(&respond(&Request { method: method.to_owned(), target, headers, body }))?;
    reader.get_mut().flush()
}

pub fn response(status: &str, headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!("HTTP/1.1 {status}\r\n{headers}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    [head.as_bytes(), body].concat()
}

pub fn challenge() -> Vec<u8> {
    response("401 Unauthorized", "WWW-Authenticate: Basic realm=\"git\"", b"")
}

/// Serves `origin` as `/infra` to whoever gives `login`, which is `user:token`.
pub fn git_backend(origin: &Origin, login: &str) -> impl Fn(&Request) -> Vec<u8> + Send + use<> {
    let (root, authorization) = (origin.root.path().to_owned(), format!("Basic {}", STANDARD.encode(login)));
    move |request| {
        if request.headers.get("authorization") != Some(&authorization) {
            return challenge();
        }
        let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
        let mut backend = git(&root);
        backend.arg("http-backend").env("GIT_PROJECT_ROOT", &root).envs([
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("REQUEST_METHOD", &request.method),
            ("PATH_INFO", path),
            ("QUERY_STRING", query),
            ("CONTENT_TYPE", request.headers.get("content-type").map_or("", String::as_str)),
        ]);
        let output = run_for_bytes(&mut backend, &request.body);
        let head_end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
        let head = str::from_utf8(&output[..head_end]).unwrap();
        let status = head.lines().find_map(|line| line.strip_prefix("Status: ")).unwrap_or("200 OK");
        response(status, head, &output[head_end + 4..])
    }
}

/// Makes a throw-away `authority.pem`, and a certificate from it for `name`, such as `IP:127.0.0.1`.
pub fn make_certificates(directory: &Path, name: &str) {
    let config = format!(
        "[req]\ndistinguished_name=req\n[authority]\nbasicConstraints=critical,CA:TRUE\n\
         [server]\nsubjectAltName={name}\n"
    );
    fs::write(directory.join("c.cnf"), config).unwrap();
    for arguments in [
        "req -config c.cnf -newkey rsa:2048 -nodes -keyout authority.key -subj /CN=authority -x509 \
         -extensions authority -out authority.pem",
        "req -config c.cnf -newkey rsa:2048 -nodes -keyout server.key -subj /CN=server -out server.csr",
        "x509 -req -sha256 -in server.csr -CA authority.pem -CAkey authority.key -set_serial 2 -extfile c.cnf \
         -extensions server -out server.pem",
    ] {
        run(Command::new("openssl").args(arguments.split(' ')).current_dir(directory), b"");
    }
}
