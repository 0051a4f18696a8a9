//! Requests, webhooks and forms.

use std::io::{Read, Write};
use std::net::TcpStream;

use interlock_integration_tests::*;
use serde_json::{Value, json};

use super::{MIB, capped_world, world_within};

/// A request of which only the head is sent so far. `target` is its method and path.
fn begin(world: &World, target: &str, header: &str) -> TcpStream {
    let mut stream = TcpStream::connect(world.server.url.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(DEADLINE)).unwrap();
    stream.set_write_timeout(Some(DEADLINE)).unwrap();
    let token = format!("Authorization: Bearer {}", world.admin.token);
    _ = stream.write_all(
        format!("{target} HTTP/1.1\r\nHost: a\r\nConnection: close\r\n{token}\r\n{header}\r\n\r\n").as_bytes(),
    );
    stream
}

/// Up to the end of its JSON, or of the connection.
fn answer(mut stream: &TcpStream) -> String {
    let (mut text, mut buffer) = (String::new(), [0; 4096]);
    while !text.ends_with('}')
        && let Ok(length @ 1..) = stream.read(&mut buffer)
    {
        text += &String::from_utf8_lossy(&buffer[..length]);
    }
    text
}

fn webhook_target(world: &World) -> String {
    format!("POST {}", world.webhook.url.strip_prefix(&world.server.url).unwrap())
}

#[test]
fn a_body_that_declares_too_much_is_refused_before_it_is_sent() {
    let (world, org) = (capped_world(), "/api/v1/orgs/default");
    for (target, limit, shown) in [
        ("POST /api/v1/login".to_owned(), 32 << 10, "32 KiB"),
        (format!("POST {org}/workspaces"), 8 * MIB, "8 MiB"),
        (webhook_target(&world), 25 * MIB, "25 MiB"),
        (format!("PUT {org}/drift/unmanaged/listings/aws"), 64 * MIB, "64 MiB"),
        (format!("POST {org}/workspaces/prod/state/push?reason=a"), 256 * MIB, "256 MiB"),
    ] {
        let stream = begin(&world, &target, &format!("Content-Length: {}", limit + 1));
        assert_says(&answer(&stream), &["413", "too_large", shown]);
    }
}

#[test]
fn a_request_without_end_or_depth_or_measure_is_refused_in_few_words() {
    let world = capped_world();
    let endless = begin(&world, "POST /api/v1/orgs/default/workspaces", "Transfer-Encoding: chunked");
    let (mut sender, chunk) = (endless.try_clone().unwrap(), format!("{MIB:x}\r\n{}\r\n", " ".repeat(MIB)));
    std::thread::spawn(move || while sender.write_all(chunk.as_bytes()).is_ok() {});
    assert_says(&answer(&endless), &["413", "8 MiB"]);
    endless.shutdown(std::net::Shutdown::Both).ok();

    assert_says(&answer(&begin(&world, "GET /api/v1/me", &format!("X-Long: {}", "a".repeat(MIB)))), &["431"]);

    let deep = request("POST", &world.webhook.url).header("X-Gitlab-Token", &world.webhook.secret);
    assert_says(&send(deep.body("[".repeat(100_000))).expect(400).to_string(), &["recursion limit"]);
    let dense = json!({"ref": "main", "commits": vec![json!({}); 200_000]});
    assert_says(&world.webhook.deliver(Forge::GitLab, &dense).expect(413).to_string(), &["million values"]);

    let named = world.admin.call("POST", "workspaces", Some(&json!({"name": "é".repeat(100_000), "repo": "infra"})));
    assert_says(&named.expect(400).to_string(), &["cannot be a name", "up to 64"]);
    assert!(named.body.len() < 1000);

    let form = send(request("POST", &format!("{}/login", world.server.url)).body("a".repeat(33 << 10)));
    assert_eq!(form.status, 413);
    assert_says(&form.body, &["32 KiB"]);
}

#[test]
fn numbers_and_dates_at_the_ends_of_their_types_are_answered() {
    let world = capped_world();
    let run = world.admin.newest_run("prod");
    for number in [i64::MIN, i64::MAX] {
        for list in ["audit/events", "audit/checkpoints", "audit/reports/changes", "workspaces/prod/runs"] {
            world.admin.get(format!("{list}?before={number}&limit={}", u64::MAX));
        }
        world.admin.get(format!("runs/{}/log?after={number}", run.id()));
    }
    let freeze = json!({"workspace": "prod", "reason": "Later", "from": "+262142-12-30T00:00:00Z", "until": "+262142-12-31T23:59:59Z"});
    assert_says(&world.admin.call("POST", "freezes", Some(&freeze)).expect(400).to_string(), &["year 9999"]);
}

#[test]
fn a_commit_of_any_length_makes_a_run_of_the_usual_size() {
    let world = capped_world();
    let message = world.root().join("message");
    std::fs::write(&message, "a".repeat(MIB)).unwrap();
    world.repo.touch().commit("Short");
    world
        .repo
        .git(format!("-c user.name=a -c user.email=a@example.com commit --amend --quiet --file {}", message.display()));
    let run: Value = world.admin.get(format!("runs/{}", world.announce().id()));
    assert_eq!(run["subject"].text().len(), 4096);
}

#[test]
#[ignore = "waits for 30 seconds"]
fn strangers_share_their_room_and_lose_it_in_time() {
    let (world, body) = (capped_world(), vec![b' '; 24 * MIB]);
    let stall = |_| {
        let mut stream = begin(&world, &webhook_target(&world), &format!("Content-Length: {}", 25 * MIB));
        _ = stream.write_all(&body);
        stream
    };
    // Together they are more than the server's memory.
    let stalled: Vec<TcpStream> = (0..25).map(stall).collect();
    world.webhook.push();

    let answers: Vec<String> = stalled.iter().map(answer).collect();
    assert_says(&answers[0], &["400", "within 30 seconds"]);
    assert_says(&answers[10], &["429", "large bodies"]);
    world.webhook.deliver(Forge::GitLab, &json!({"ref": "main", "text": " ".repeat(20 * MIB)})).expect(202);
}

#[test]
#[ignore = "sends gigabytes"]
fn p9_an_organizations_uploads_share_their_room_and_leave_some_to_others() {
    let (world, body) = (world_within(1536), vec![b' '; 60 * MIB]);
    world.admin.call("POST", "/orgs", Some(&json!({"name": "other"}))).expect(200);
    let upload = |org: &str, declared: usize| {
        let target = format!("PUT /api/v1/orgs/{org}/drift/unmanaged/listings/no!name");
        let mut stream = begin(&world, &target, &format!("Content-Length: {declared}"));
        _ = stream.write_all(&body);
        stream
    };
    // Together they are more than the server's memory. Eight have room.
    let stalled: Vec<TcpStream> = (0..28).map(|_| upload("default", 64 * MIB)).collect();
    assert_says(&answer(&stalled[27]), &["429", "large bodies"]);
    world.admin.set_variable("prod REGION --env", "north");

    // The listing's name is refused only once the body has been read.
    let is_read = |org: &str| answer(&upload(org, body.len())).starts_with("HTTP/1.1 400");
    assert!(is_read("other"));
    drop(stalled);
    wait_until("the room to be free again", || is_read("default"));
}
