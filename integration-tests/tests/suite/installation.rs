//! What the installation's administrators manage.

pub mod deletion;
mod keys;

use std::fs;

use interlock_integration_tests::*;
use serde_json::{Value, json};

/// Pieces of an organization's keys, as they are stored under the master key now.
fn stored_keys(world: &World, org: &str) -> Vec<Vec<u8>> {
    let ring = world.server.query(&format!("SELECT wrapped_key FROM orgs WHERE name = '{org}'")).remove(0);
    let ring = hex::decode(ring).unwrap();
    // What comes before is padding.
    let pieces: Vec<Vec<u8>> = ring[4128..].chunks_exact(48).map(<[u8]>::to_vec).collect();
    assert_eq!(files_with(world, &pieces).is_empty(), world.server.backing().is_some());
    pieces
}

/// The files of the data directory that hold any of the pieces.
fn files_with(world: &World, pieces: &[Vec<u8>]) -> Vec<std::path::PathBuf> {
    let as_text = |bytes: &[u8]| bytes.iter().map(|byte| char::from(*byte)).collect::<String>();
    let mut files = files_below(&world.server.data());
    files.retain(|file| {
        let content = as_text(&fs::read(file).unwrap_or_default());
        pieces.iter().any(|piece| content.contains(&as_text(piece)))
    });
    files
}

/// Large enough to be stored as a difference from the one before.
pub fn large_state(mark: &str) -> Value {
    let lines: Vec<String> =
        (0..1500_u64).map(|line| format!("{:x}", line.wrapping_mul(0x9e37_79b9_7f4a_7c15))).collect();
    let outputs =
        json!({"ids": {"value": lines.join(" "), "type": "string"}, "mark": {"value": mark, "type": "string"}});
    json!({"version": 4, "terraform_version": "1.6.0", "serial": 1, "lineage": "one", "outputs": outputs, "resources": []})
}

#[test]
fn p9_an_administrator_founds_tenants_without_joining_them_and_opens_only_listed_addresses() {
    let mut world = World::without_runner();
    let (admin, host) = (world.admin.clone(), GitHost::serve(&world.repo, "token"));
    world.server.unset_flag("--allow-local");
    world.server.restart();

    let found =
        |person: &str| admin.cli(format!("admin org create acme --admin {person} --email {person}@example.com"));
    let (mistaken, invited) = (found("anna").json(), found("ann").json());
    let accept = |founded: &Value| {
        let body = json!({"code": founded["invite"], "password": "the password of ann"});
        admin.call("POST", "/invitations/accept", Some(&body))
    };
    accept(&mistaken).expect(404);
    let ann = admin.with_token(accept(&invited).expect(200)["token"].text()).in_org("acme");
    assert_says(&found("admin").refused(), &["exists already"]);
    assert_says(&admin.in_org("acme").refused("user list"), &["no organization"]);

    let add_repo = || ann.cli(format!("repo add hosted {} --token-stdin", host.url)).stdin("token");
    assert_says(&ann.refused("admin address allow 127.0.0.1"), &["installation's administrators"]);
    assert_says(&admin.refused("admin address allow http://127.0.0.1:80"), &["without scheme, port or path"]);
    admin.json("admin address allow 10.1.0.0/16");
    assert_says(&add_repo().refused(), &["private address", "admin address allow"]);
    admin.json("admin address allow 127.0.0.1/32 --reason Ours");
    assert_eq!(admin.json("admin address list").each("address"), ["127.0.0.1", "10.1.0.0/16"]);
    world.repo.write("main.tf", "").commit("Add the configuration");
    add_repo().json();
    ann.json("workspace create prod --repo hosted");
    assert_says(&ann.cli("repo add local").arg(&world.repo.path).refused(), &["path", "--allow-local"]);
    admin.json("admin address remove 127.0.0.1");
    assert_says(&ann.refused("repo sync hosted"), &["private address"]);

    let acme = || admin.json("admin org list").find("name", "acme").clone();
    let before = acme();
    assert_eq!((&before["people"], &before["workspaces"]), (&json!(1), &json!(1)));
    ann.push_state("prod", large_state("first")).json();
    assert!(acme()["stored_bytes"].as_u64().unwrap() > before["stored_bytes"].as_u64().unwrap() + 10_000);

    assert_says(&admin.refused("admin administrator remove admin"), &["only administrator"]);
    assert_says(&admin.refused("admin administrator add nobody"), &["account"]);
    admin.json("admin administrator add ann");
    ann.json("admin administrator remove admin");
    assert_says(&admin.refused("admin org list"), &["installation's administrators"]);

    crate::backup::on(&world, &world.server, "reset-password ann").json();

    let kinds = "member.password_reset administrator.removed administrator.added address.removed address.allowed address.allowed \
        tenant.invited_again tenant.created tenant.created";
    assert_eq!(ann.json("admin audit list").each("kind").join(" "), kinds);
    let verify = ann.bare_cli(format!("audit verify - --key {}", ann.cli("admin audit key").text()));
    assert_eq!(verify.stdin(ann.cli("admin audit export").text()).json()["events"], 9);
}
