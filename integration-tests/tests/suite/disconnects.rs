//! The server drops a request whose client has gone, wherever its handler stands.

use std::io::Write;
use std::net::TcpStream;
use std::time::Duration;

use interlock_integration_tests::*;

#[test]
fn p6_clients_that_hang_up_midway_leave_whole_changes_or_none() {
    let world = World::start();
    let address = world.server.url.trim_start_matches("http://");
    // The pause only spreads the hang-ups over the handler's steps. Any outcome of each is right.
    for step in 0..150 {
        let body = format!(r#"{{"name": "t{step}", "role": "viewer"}}"#);
        let mut client = TcpStream::connect(address).unwrap();
        let (token, length) = (&world.admin.token, body.len());
        let head = format!("Host: {address}\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}");
        client
            .write_all(format!("POST /api/v1/orgs/default/tokens HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes())
            .unwrap();
        std::thread::sleep(Duration::from_micros(step * 100));
    }

    world.admin.json("token create last --role viewer");
    wait_until("each token to have its event", || {
        world.admin.get("tokens").list().len() == world.admin.events("kind=token.created").list().len()
    });
    world.admin.verified_audit();
    assert_lacks("the server's log", world.server.log(), &["panicked", "\"ERROR\""]);
}
