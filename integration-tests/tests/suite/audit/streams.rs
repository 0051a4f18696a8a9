//! Streams, against a receiver of the test's own on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use interlock_integration_tests::*;
use serde_json::{Value, json};

struct Siem(TcpListener);

struct Delivery {
    headers: HashMap<String, String>,
    body: String,
    connection: TcpStream,
}

impl Siem {
    fn listen() -> Siem {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Siem(listener)
    }

    fn url(&self, host: &str) -> String {
        format!("{host}:{}/secret-path", self.0.local_addr().unwrap().port())
    }

    fn next(&self) -> Delivery {
        let (connection, _) = wait_for("a delivery", || self.0.accept().ok());
        connection.set_nonblocking(false).unwrap();
        let mut reader = BufReader::new(&connection);
        let head = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let field = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
        let (headers, mut body): (HashMap<_, _>, _) = (head.filter_map(field).collect(), String::new());
        reader.take(headers["content-length"].parse().unwrap()).read_to_string(&mut body).unwrap();
        Delivery { headers, body, connection }
    }
}

impl Delivery {
    fn answer(mut self, status: u16) -> Delivery {
        write!(self.connection, "HTTP/1.1 {status} Answer\r\nContent-Length: 0\r\nConnection: close\r\n\r\n").unwrap();
        self
    }

    fn events(&self, secret: &str) -> Vec<Value> {
        let key = STANDARD.decode(secret.strip_prefix("whsec_").unwrap()).unwrap();
        let signed = format!("{}.{}.{}", self.headers["webhook-id"], self.headers["webhook-timestamp"], self.body);
        let mac = Hmac::<sha2::Sha256>::new_from_slice(&key).unwrap().chain_update(signed).finalize().into_bytes();
        assert_eq!(self.headers["webhook-signature"], format!("v1,{}", STANDARD.encode(mac)));
        serde_json::from_str::<Value>(&self.body).unwrap()["events"].list().to_vec()
    }
}

#[test]
fn every_event_arrives_signed_and_in_order_through_failures_and_a_crash() {
    let (mut world, siem) = (World::without_runner(), Siem::listen());
    let admin = world.admin.clone();
    let add = admin.cli(format!("audit stream add siem {} --from 1 --header-stdin", siem.url("http://127.0.0.1")));
    let secret = add.stdin("Authorization: Bearer secret-header\n").json()["secret"].text().to_owned();
    let stream = || admin.json("audit stream list")[0].clone();

    let failed = siem.next().answer(503);
    wait_until("the failure to show", || stream()["status"] == "failing");
    assert_says(&admin.cli("audit stream list").text(), &["failing", "503", "nothing is lost"]);
    let unanswered = siem.next();
    world.server.kill();
    world.server.start_again();
    for number in 0..120 {
        admin.call("POST", "tokens", Some(&json!({"name": format!("ci-{number}"), "role": "viewer"}))).expect(200);
    }
    admin.json("audit stream retry siem");

    let mut last = siem.next().answer(204);
    for earlier in [failed, unanswered] {
        assert_eq!((&earlier.headers["webhook-id"], &earlier.body), (&last.headers["webhook-id"], &last.body));
    }
    assert_eq!(last.headers["authorization"], "Bearer secret-header");
    let (mut received, mut all) = (last.events(&secret), admin.events("").list().to_vec());
    while received.len() < all.len() {
        last = siem.next().answer(200);
        received.extend(last.events(&secret));
    }
    all.reverse();
    assert_eq!(received, all);
    wait_until("the stream to catch up", || stream()["status"] == "up_to_date");
    assert_eq!((&stream()["delivered_through"], &stream()["error"]), (&json!(all.len()), &Value::Null));

    std::fs::write(admin.home.join("delivery.json"), &last.body).unwrap();
    let export = admin.cli("audit export").text();
    assert_eq!(
        admin.verify_audit(&export).words("--checkpoint delivery.json").json()["continues"][0]["seq"],
        all.len()
    );
    let secrets = ["secret-path", "secret-header", &secret];
    assert_lacks("what is shown", [export, stream().to_string(), world.server.log()].concat(), &secrets);
    world.server.assert_stores_none_of(&secrets);
    assert!(last.headers["webhook-id"].ends_with(&all.last().unwrap()["hash"].text()[..16]));

    let farewell = std::thread::scope(|scope| {
        let delivery = scope.spawn(|| siem.next().answer(200));
        assert_says(&admin.cli("audit stream remove siem").text(), &["told the receiver"]);
        delivery.join().unwrap()
    });
    assert_eq!(farewell.events(&secret).last().unwrap()["kind"], "stream.removed");
    assert_eq!(admin.json("audit report exceptions").find("kind", "stream_removed")["person"], "admin");
    assert_eq!(admin.json("audit stream list"), json!([]));
}

#[test]
fn p9_a_local_receiver_is_barred_when_it_is_added_and_at_each_delivery() {
    let (mut world, siem) = (World::without_runner(), Siem::listen());
    let admin = world.admin.clone();
    admin.json(format!("audit stream add early {}", siem.url("http://127.0.0.1")));
    siem.next().answer(200);
    wait_until("the stream to catch up", || admin.json("audit stream list")[0]["status"] == "up_to_date");
    world.server.unset_flag("--allow-local");
    world.server.restart();

    for host in ["http://127.0.0.1", "https://127.0.0.1", "https://localhost", "https://2130706433"] {
        assert_says(&admin.refused(format!("audit stream add late {}", siem.url(host))), &["--allow-local"]);
    }
    assert_says(&admin.refused("audit stream add late file:///tmp/events"), &["not a web address"]);

    let error =
        wait_for("the delivery to fail", || admin.json("audit stream list")[0]["error"].as_str().map(str::to_owned));
    assert_says(&error, &["--allow-local"]);
    assert_says(&admin.cli("audit stream remove early").text(), &["is removed", "could not be told"]);
    assert_says(&admin.refused(format!("repo add late {}", siem.url("https://127.0.0.1"))), &["--allow-local"]);
    assert!(siem.0.accept().is_err());
    assert_eq!(admin.events("kind=access.refused").list().len(), 5, "four streams and a repository");
}
