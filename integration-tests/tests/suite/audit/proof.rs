//! Checkpoints.

use interlock_integration_tests::*;

#[test]
fn p6_a_rewritten_history_is_caught_by_stored_checkpoints_and_without_them_by_a_saved_one() {
    let mut world = World::with(ServerOptions::default().without_runner().flag("--checkpoint-interval", "20ms"));
    let admin = world.admin.clone();
    let export = || admin.cli("audit export").text();
    let save = |name: &str, content: String| std::fs::write(admin.home.join(name), content).unwrap();
    admin.service("backdoor", "admin");
    let seq = admin.events("")[0]["seq"].clone();
    wait_until("a stored checkpoint", || admin.get("audit/checkpoints")[0]["seq"] == seq);
    save("checkpoint.json", admin.cli("audit checkpoint").text());
    save("earlier.jsonl", admin.verified_audit());
    world.server.set_flag("--checkpoint-interval", "1h");
    world.server.restart();
    admin.service("ci", "viewer");
    let held_to = |file: &str| admin.verify_audit(&export()).arg("--checkpoint").arg(file);
    assert_eq!(held_to("checkpoint.json").json()["continues"][0]["seq"], seq);
    assert_says(&world.server.tamper("DELETE FROM audit_checkpoints").unwrap_err(), &["cannot be changed or removed"]);

    // The server itself then chains and signs whatever follows.
    world.server.unguard("audit_events", "delete");
    world.server.tamper(&format!("DELETE FROM audit_events WHERE seq >= {seq}")).unwrap();
    assert_says(&admin.verify_audit(&export()).refused(), &["removed"]);
    admin.service("harmless", "viewer");
    assert_says(&admin.verify_audit(&export()).refused(), &["rewritten", &format!("event {seq}")]);

    world.server.unguard("audit_checkpoints", "delete");
    world.server.tamper("DELETE FROM audit_checkpoints").unwrap();
    assert_lacks("the rewritten log", admin.verified_audit(), &["backdoor"]);
    for saved in ["checkpoint.json", "earlier.jsonl"] {
        assert_says(&held_to(saved).refused(), &["rewritten", &format!("event {seq}")]);
    }
    save("empty.json", String::new());
    assert_says(&held_to("empty.json").refused(), &["empty.json", "no checkpoint"]);
}
