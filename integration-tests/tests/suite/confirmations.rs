//! After a restore, nothing applies until the state is known to match the live system.

use interlock_integration_tests::*;
use serde_json::json;

fn config(world: &World, files: &[&str]) -> String {
    let file = |name: &&str| {
        let path = world.outside.path(name);
        format!("resource \"local_file\" \"{name}\" {{\n  filename = {path:?}\n  content = \"{name}\"\n}}\n")
    };
    files.iter().map(file).collect()
}

#[test]
fn p5_after_a_restore_a_refresh_shows_how_reality_differs_before_anything_else_applies() {
    let world = World::start();
    let admin = &world.admin;
    world.deploy(&config(&world, &["kept", "gone"]), "--auto-apply");
    let old = admin.json("state versions prod")[0]["id"].text().to_owned();
    admin.apply(&world.merge(&config(&world, &["kept"])));
    let restore = || admin.json(format!("state restore prod {old} --reason rehearsal"));

    // A merge waits for the check, and does not supersede it.
    let planning = world.outside.gate("plan");
    world.engines.before("plan", &planning.command());
    restore();
    let check = admin.newest_run("prod");
    assert_eq!(check["kind"], "refresh");
    world.repo.write("main.tf", config(&world, &["kept", "new"])).commit("Add a file");
    world.announce();
    planning.open();
    let check = admin.settle(&check).expect("awaiting_approval");
    assert_eq!(check["review"]["drift"], json!([{"address": "local_file.gone", "kind": "deleted"}]));
    assert_says(admin.workspace("prod")["held"].text(), &["restored", "--refresh-only", "state confirm"]);

    // Rejecting it releases nothing. Applying a refresh does, and the merge goes on.
    admin.json(format!("run reject {}", check.id()));
    admin.settle(&admin.newest_run("prod")).expect("queued");
    assert!(!world.outside.path("new").exists());
    admin.apply(&admin.plan("prod --refresh-only"));
    admin.settle(&admin.newest_run("prod")).expect("applied");
    assert_eq!(admin.resources("prod"), ["local_file.kept", "local_file.new"]);
    assert_says(&admin.refused("state confirm prod --reason again"), &["nothing to confirm"]);

    // Two people can go on without the refresh.
    let ann = world.person("ann", "approver");
    let request = restore();
    assert_says(&request["details"].to_string(), &["local_file.new"]);
    ann.json(format!("request approve {}", request["id"].text()));
    admin.settle(&admin.newest_run("prod")).expect("awaiting_approval");
    let request = admin.json("state confirm prod --reason known");
    assert!(admin.workspace("prod")["held"].is_string());
    ann.json(format!("request approve {}", request["id"].text()));
    assert!(admin.workspace("prod")["held"].is_null());
    assert_eq!(admin.events("kind=state.confirmed").list().len(), 2);

    // What the restore orphaned is not built again unsigned.
    let run = admin.plan("prod").expect("awaiting_approval");
    assert_says(run["review"]["findings"].find("kind", "recreates_objects")["message"].text(), &["local_file.new"]);
}
