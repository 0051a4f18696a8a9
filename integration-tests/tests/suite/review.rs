//! What only the server adds to a review: the commit behind an edit, and what earlier runs knew.

use interlock_integration_tests::*;
use serde_json::json;

#[test]
fn each_edit_and_override_names_the_commit_that_made_it() {
    let world = World::start();
    let repo = &world.repo;
    let call = |zone| {
        format!("locals {{\n  zone = \"{zone}\"\n}}\nmodule \"db\" {{\n  source = \"./db\"\n  zone = local.zone\n}}\n")
    };
    let module = |lifecycle| {
        let disk = format!(
            "resource \"terraform_data\" \"disk\" {{\n  triggers_replace = var.zone\n  lifecycle {{ {lifecycle} }}\n}}\n"
        );
        format!("variable \"zone\" {{}}\n{disk}output \"id\" {{ value = terraform_data.disk.id }}\n")
    };
    repo.write("db/main.tf", module("prevent_destroy = true"));
    repo.write("app.tf", "resource \"terraform_data\" \"app\" { triggers_replace = module.db.id }\n");
    world.deploy(&call("a"), "");

    repo.git("switch --create unguard");
    let unguarded = repo.write("db/main.tf", module("")).commit_as("ann@example.com", "Drop the guard");
    repo.git("switch main");
    let rezoned = repo.write("main.tf", call("b")).commit_as("bo@example.com", "Change the zone");
    repo.git("-c user.name=cy -c user.email=cy@example.com merge --no-edit unguard");
    repo.write("main.tf", format!("# Tidied.\n{}", call("b"))).write("db/main.tf", module("") + "# Tidied.\n");
    repo.commit_as("cy@example.com", "Tidy up");
    let run = world.admin.settle(&world.announce()).expect("awaiting_approval");

    let disk = run["review"]["lines"].find("address", "module.db.terraform_data.disk");
    let commit = json!({"id": rezoned, "author": "bo@example.com", "subject": "Change the zone"});
    assert_eq!(disk["edit"], json!({"declaration": "local.zone", "file": "main.tf", "line": 3, "commit": commit}));
    let app = run["review"]["lines"].find("address", "terraform_data.app");
    assert_eq!((&app["causes"], &app["origins"][0]["id"]), (&json!(["cascade"]), &disk["id"]));
    let event = &world.admin.events("kind=guard.changed")[0]["details"];
    let found = ["override", "commit", "author", "file", "line"].map(|name| event[name].clone());
    assert_eq!(json!(found), json!(["prevent_destroy_removed", unguarded, "ann@example.com", "db/main.tf", 2]));
}

#[test]
fn p4_a_destroy_shows_the_guard_that_an_earlier_run_took_away() {
    let world = World::start();
    world.deploy(&world.outside.guarded("orders", "v1"), "");
    let unguarding = world.admin.apply(&world.merge_as("ann@example.com", &world.outside.resource("orders", "v1")));
    world.merge(&(world.outside.resource("orders", "v1") + "# Nothing changes.\n")).expect("no_changes");

    let destroy = world.merge("");
    let lost = &destroy["review"]["lines"][0]["lost_guard"];
    assert_eq!([&lost["kind"], &lost["run"]], ["prevent_destroy_removed", unguarding.id()]);
    assert_eq!([&lost["commit"]["id"], &lost["commit"]["author"]], [unguarding["commit"].text(), "ann@example.com"]);
    assert_says(&world.admin.cli(format!("run show {}", destroy.id())).text(), &["ann@example.com", unguarding.id()]);

    let restoring = world.merge(&world.outside.guarded("orders", "v1")).expect("no_changes");
    assert_eq!(world.admin.count_events(&restoring, "guard.restored"), 1);
}

#[test]
fn p4_what_a_refresh_absorbed_is_not_made_again_unsigned() {
    let world = World::start();
    let file = world.outside.path("notice");
    world.deploy(&format!("resource \"local_file\" \"notice\" {{\n  filename = {file:?}\n  content = \"x\"\n}}\n"), "");
    std::fs::remove_file(&file).unwrap();
    world.admin.apply(&world.admin.plan("prod --refresh-only"));
    assert!(world.admin.resources("prod").is_empty());

    let run = world.admin.plan("prod").expect("awaiting_approval");
    assert_eq!((&run["review"]["lines"][0]["causes"], run.pending().len()), (&json!(["drift"]), 1));
    world.admin.apply(&run);
    world.admin.plan("prod").expect("no_changes");
}
