//! Choosing a server and a token, and calls against a scripted server.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread::JoinHandle;

use interlock_protocol::api::RunQuery;
use serde_json::json;

use super::*;

const SAVED_URL: &str = "https://one.example.com";

fn choose(url: Option<&str>, token: Option<&str>, org: Option<&str>) -> Result<[String; 3]> {
    let environment = Environment { url: url.map(Into::into), token: token.map(Into::into), org: org.map(Into::into) };
    let login = environment.or_saved(|| Ok(Some(SavedLogin::new(SAVED_URL.into(), "saved".into(), "acme".into()))))?;
    Ok([login.url, login.token, login.org])
}

#[test]
fn the_environment_comes_before_the_saved_login() {
    assert_eq!(choose(None, None, None).unwrap(), [SAVED_URL, "saved", "acme"]);
    assert_eq!(choose(None, None, Some("other")).unwrap(), [SAVED_URL, "saved", "other"]);
    assert_eq!(choose(None, Some("given"), None).unwrap(), [SAVED_URL, "given", "default"]);
}

#[test]
fn a_saved_token_never_goes_to_another_server() {
    assert_eq!(choose(Some("https://ONE.example.com:443/"), None, None).unwrap()[1], "saved");
    for other in ["https://two.example.com", "http://one.example.com", "https://one.example.com/x", "nonsense"] {
        assert!(choose(Some(other), None, None).unwrap_err().to_string().starts_with("The saved login is for"));
    }
}

#[test]
fn a_complete_environment_needs_no_saved_login() {
    let environment = Environment { url: Some(SAVED_URL.into()), token: Some("given".into()), org: None };
    assert_eq!(environment.or_saved(|| bail!("damaged")).unwrap().token, "given");
    assert!(Environment::default().or_saved(|| Ok(None)).err().unwrap().to_string().starts_with("No server"));
}

#[test]
fn an_argument_cannot_shorten_a_path() {
    let session = Session::new(SAVED_URL, None, "acme").unwrap();
    for name in ["", ".", ".."] {
        assert!(session.org.call(Method::DELETE, &["workspaces", name]).err().unwrap().is::<UsageError>());
    }
}

/// Answers each call with the next reply, or hangs up on `None`. Gives back the paths that were asked for.
fn scripted(replies: Vec<Option<(u16, Value)>>) -> (Session, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let session = Session::new(&format!("http://{}", listener.local_addr().unwrap()), None, "acme").unwrap();
    let answer = move |reply: Option<(u16, Value)>| {
        let (mut stream, _) = listener.accept().unwrap();
        let head: Vec<String> =
            BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        if let Some((status, body)) = reply {
            write!(stream, "HTTP/1.1 {status} -\r\nconnection: close\r\n\r\n{body}").unwrap();
        }
        head[0].split(' ').nth(1).unwrap().replace("/api/v1/orgs/acme/", "")
    };
    (session, std::thread::spawn(move || replies.into_iter().map(answer).collect()))
}

#[tokio::test]
async fn a_list_is_read_until_a_page_is_empty() {
    let pages = [json!([{"number": 9}, {"number": 7}]), json!([{"number": 2}]), json!([])];
    let (session, server) = scripted(pages.map(|page| Some((200, page))).to_vec());
    let all = session.org.pages(&["runs"], "number", None, |before, limit| RunQuery { before, limit }).await.unwrap();
    assert_eq!(all, json!([{"number": 9}, {"number": 7}, {"number": 2}]));
    assert_eq!(server.join().unwrap(), ["runs?limit=1000", "runs?before=7&limit=1000", "runs?before=2&limit=1000"]);
}

#[tokio::test]
async fn an_entry_that_a_newer_one_pushed_onto_the_next_page_is_listed_once() {
    let page = |ids: std::ops::Range<usize>| Value::from_iter(ids.map(|id| json!({"id": id})));
    let (session, server) = scripted(vec![Some((200, page(0..1000))), Some((200, page(999..1002)))]);
    let query = |skip, limit| interlock_protocol::api::notifications::DeliveryQuery { limit, skip };
    assert_eq!(session.org.pages_by_place(&["deliveries"], "id", None, query).await.unwrap(), page(0..1002));
    assert_eq!(server.join().unwrap(), ["deliveries?limit=1000&skip=0", "deliveries?limit=1000&skip=1000"]);
}

#[tokio::test]
async fn patience_outlasts_a_restart_but_not_a_refusal() {
    let refusal = json!({"code": "not_found", "message": "No such run."});
    let (session, server) = scripted(vec![None, Some((502, json!(""))), Some((200, json!(1))), Some((404, refusal))]);
    let mut patience = Patience::new();
    assert_eq!(patience.get(&session.org, &["wait"], &RunQuery::default(), 0).await.unwrap(), json!(1));
    let refused = patience.get(&session.org, &["wait"], &RunQuery::default(), 0).await.unwrap_err();
    assert_eq!(refused.to_string(), "No such run.");
    assert_eq!(server.join().unwrap().len(), 4);
}
