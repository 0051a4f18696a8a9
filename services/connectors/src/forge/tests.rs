//! Calls against a scripted server on loopback. The suite has the whole stories, with mocks and a real Gitea.

mod answers;
mod calls;
mod projects;
mod shapes;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::*;

const HEAD: &str = "2222222222222222222222222222222222222222";
const MERGE: &str = "3333333333333333333333333333333333333333";

/// A status with any header lines after it, and a body.
type Reply = (String, Value);

struct Script {
    url: String,
    /// Each as `METHOD PATH BODY`, with the path below the API's root.
    calls: Arc<Mutex<Vec<String>>>,
}

impl Script {
    fn start(answer: impl Fn(&str) -> Reply + Send + 'static) -> Script {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = Script { url: format!("http://{}", socket.local_addr().unwrap()), calls: Arc::default() };
        let calls = Arc::clone(&script.calls);
        std::thread::spawn(move || {
            for mut stream in socket.incoming().flatten() {
                let call = read_call(&mut BufReader::new(&stream));
                let (head, body) = answer(&call);
                calls.lock().unwrap().push(call);
                let (body, head) = (body.to_string(), head.replace('\n', "\r\n"));
                let length = body.len();
                let reply = format!("HTTP/1.1 {head}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}");
                stream.write_all(reply.as_bytes()).unwrap();
            }
        });
        script
    }

    fn project(&self, kind: Kind) -> Project {
        let overrides = Overrides { kind: Some(kind), ..Overrides::default() };
        Project::derive(&format!("{}/acme/infra.git", self.url), overrides).unwrap()
    }

    fn open(&self, kind: Kind) -> Forge {
        static TOKENS: AtomicU64 = AtomicU64::new(0);
        self.open_with(kind, &Access::token(&format!("sample-{}", TOKENS.fetch_add(1, Ordering::Relaxed))).unwrap())
    }

    fn open_with(&self, kind: Kind, access: &Access) -> Forge {
        Forge::open(&self.project(kind), access, &Allowed::new(true, &[])).unwrap()
    }

    fn calls(&self, prefix: &str) -> Vec<String> {
        self.calls.lock().unwrap().iter().filter(|call| call.starts_with(prefix)).cloned().collect()
    }
}

fn read_call(reader: &mut impl BufRead) -> String {
    let head: Vec<String> = reader.by_ref().lines().map(|line| line.unwrap()).take_while(|l| !l.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
    let words: Vec<&str> = head[0].split(' ').collect();
    format!("{} {} {body}", words[0], &words[1]["/api/v1".len()..]).trim_end().to_owned()
}

fn ok(body: Value) -> Reply {
    ("200 OK".to_owned(), body)
}

fn refuse(status: u16, message: &str) -> Reply {
    (format!("{status} No"), json!({"message": message}))
}

fn user(id: i64, login: &str) -> Value {
    json!({"id": id, "login": login})
}

fn pull(number: u64) -> Value {
    json!({
        "number": number, "state": "open", "user": user(5, "ana"), "merge_commit_sha": MERGE,
        "head": {"sha": HEAD, "ref": "change", "repo": {"id": 1}}, "base": {"ref": "main", "repo": {"id": 1}},
    })
}

fn status(name: &str, state: StatusState) -> Status {
    Status { name: name.to_owned(), state, description: "1 to add".to_owned(), url: None }
}
