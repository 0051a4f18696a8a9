//! Deleting an organization where there are several servers.

use interlock_integration_tests::*;

use crate::escrow::Key;
use crate::installation::deletion::wait_until_deleted;
use crate::installation::large_state;

#[test]
fn p5_p9_an_organization_is_deleted_once_and_any_server_hands_out_its_export() {
    let world = World::with(ServerOptions::default().on_cluster().without_runner());
    let (second, key) = (world.another_server(|same| same), Key::new(&world, "key.txt"));
    let (admins, blobs) = ([world.admin.clone(), world.admin.at(&second)], world.server.blobs());
    world.repo.write("main.tf", "").commit("Add the configuration");
    for (admin, name) in admins.iter().zip(["one", "two"]) {
        admin.json(format!("workspace create {name} --repo infra"));
        admin.push_state(name, large_state(name)).json();
    }
    let id = world.server.query("SELECT id FROM orgs WHERE name = 'default'").remove(0);
    // What a server leaves that died between its export and the erasure.
    blobs.write(&format!("exports/{id}/{}.tar.zst.age", "0".repeat(64)), "never agreed");

    admins[1].cli(format!("org delete default --confirm default --recipient {}", key.recipient)).reason("Moved").json();
    let tombstone = wait_until_deleted(&admins[0], "default");

    let export = format!("exports/{id}/{}.tar.zst.age", tombstone["export"]["sha256"].text());
    assert_eq!(blobs.list(), [export.as_str(), "installation.json"]);
    assert_eq!(world.server.query("SELECT COUNT(*) FROM audit_events WHERE kind = 'tenant.deleted'"), ["1"]);
    let tables = "SELECT table_name::text FROM information_schema.tables WHERE table_schema = current_schema()";
    let mentions = |table: &String| {
        let mention = format!("SELECT '{table}' FROM {table} t WHERE t::text LIKE '%{id}%' HAVING COUNT(*) > 0");
        format!("({mention})")
    };
    let mentions: Vec<String> = world.server.query(tables).iter().map(mentions).collect();
    assert_eq!(world.server.query(&mentions.join(" UNION ALL ")), ["tombstones"]);
    for (admin, name) in admins.iter().zip(["one.age", "two.age"]) {
        admin.json(format!("org export default {name}"));
        assert!(std::fs::read(admin.home.join(name)).unwrap() == blobs.read(&export));
    }
    admins[1].json("org export default last.age --discard");
    wait_until("the bucket's copy to go", || blobs.list() == ["installation.json"]);
    for server in [&world.server, &second] {
        let mirrors = || std::fs::read_dir(server.data().join("git")).unwrap().count();
        wait_until("the server's mirror to go", || mirrors() == 0);
    }
}
