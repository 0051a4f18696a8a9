//! A service on loopback that gives every call the same answer, or none.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub struct Mock {
    pub url: String,
    answer: Arc<Mutex<Option<(u16, String)>>>,
}

impl Mock {
    /// It is silent until it is given an answer.
    pub fn start() -> Mock {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Mock { url: format!("http://{}", listener.local_addr().unwrap()), answer: Arc::default() };
        let answer = Arc::clone(&mock.answer);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let answer = answer.lock().unwrap().clone();
                std::thread::spawn(move || serve(&stream, answer));
            }
        });
        mock
    }

    pub fn answer(&self, status: u16, body: &str) {
        *self.answer.lock().unwrap() = Some((status, body.to_owned()));
    }

    pub fn fall_silent(&self) {
        *self.answer.lock().unwrap() = None;
    }
}

/// Reads on until the caller hangs up, since closing on unread bytes would reset the connection.
fn serve(mut stream: &TcpStream, answer: Option<(u16, String)>) -> std::io::Result<usize> {
    let mut reader = BufReader::new(stream);
    reader.by_ref().lines().map_while(Result::ok).find(String::is_empty);
    if let Some((status, body)) = answer {
        write!(stream, "HTTP/1.1 {status} Mock\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len())?;
    }
    reader.read_to_end(&mut Vec::new())
}
