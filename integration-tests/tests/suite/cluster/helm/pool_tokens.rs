//! Tokens that the operator gives to servers and runners alike.

use interlock_integration_tests::{Json, ServerOptions, World, assert_lacks, assert_says};
use serde_json::json;

use super::node::random_secret;

#[test]
fn a_given_token_opens_one_pool_and_stays_revoked() {
    let mut world = World::with(ServerOptions::default().without_runner().flag("--anonymous-rate-limit", "4"));
    let (file, [first, second]) = (world.root().join("token"), [(); 2].map(|()| random_secret()));
    let start = |world: &mut World, pools: &[&str], content: &str| {
        std::fs::write(&file, content).unwrap();
        let pairs: Vec<String> = pools.iter().map(|pool| format!("{pool}={}", file.display())).collect();
        world.server.set_flag("--pool-token-file", &pairs.join(","));
        world.server.try_start()
    };
    let leave = |world: &World, token: &str| {
        world.admin.with_token(token).call("POST", "/runner/leave", Some(&json!({"runner": "one"})))
    };
    world.server.stop();
    for wrong in ["secret", &world.admin.token.clone()] {
        let refusal = start(&mut world, &["vault"], wrong).unwrap_err();
        assert_says(&refusal, &["at least 32", "openssl rand"]);
        assert_lacks("the refusal", refusal, &[wrong]);
    }

    start(&mut world, &["vault"], &format!("\u{feff}{first}\r\n")).unwrap();
    // Its calls do not count as a stranger's.
    assert_eq!([(); 6].map(|()| leave(&world, &first).status), [200; 6]);
    assert_eq!(leave(&world, &second).status, 401);
    assert_eq!(world.admin.with_token(&first).call("GET", "/me", None).status, 401);
    let name = world.admin.json("admin pool show vault")["tokens"][0]["name"].text().to_owned();
    world.admin.json(format!("admin pool token revoke vault {name}"));
    world.server.restart();
    assert_says(&leave(&world, &first).body, &["revoked", "--pool-token-file"]);

    world.server.stop();
    assert_says(&start(&mut world, &["vault", "default"], &second).unwrap_err(), &["belongs to the pool vault"]);
    start(&mut world, &["vault"], &second).unwrap();
    assert_eq!(leave(&world, &second).status, 200);
    assert_eq!(world.admin.json("admin pool show vault")["tokens"].list().len(), 1);
    assert_lacks("the log", world.server.log(), &[&first, &second]);
}
