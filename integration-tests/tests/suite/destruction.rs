//! P4: nothing is destroyed unsigned.

use interlock_integration_tests::*;
use serde_json::json;

#[test]
fn p4_no_entry_point_destroys_without_a_signature() {
    let world = World::start();
    let admin = &world.admin;
    let (orders, web) = (world.outside.resource("orders", "v1"), world.outside.resource("web", "v1"));
    world.deploy(&format!("{orders}{web}"), "--auto-apply");
    let assert_waits = |run: Run, kinds: &[&str]| {
        let run = run.expect("awaiting_approval");
        assert_eq!((run["items"].each("kind").as_slice(), run.pending().len()), (kinds, kinds.len()));
        assert_says(&admin.approval(&run).refused(), &["sign"]);
        run
    };

    assert_waits(admin.plan("prod --replace terraform_data.orders"), &["replace"]);
    assert_waits(admin.plan("prod --destroy --target terraform_data.web"), &["delete"]);
    assert_waits(world.merge(&format!("{}{web}", world.outside.resource("orders", "v2"))), &["replace"]);
    let run = assert_waits(world.merge(&web), &["delete"]);
    assert_waits(admin.settle(&Run(admin.json(format!("run plan-again {}", run.id())))), &["delete"]);

    let run = assert_waits(admin.plan("prod --destroy"), &["delete", "delete"]);
    let sign = |item: &str| admin.cli(format!("run sign-off {} --digest {} --item {item}", run.id(), run.digest()));
    sign(&format!("{} --item no-such-item", run.pending()[1])).refused();
    assert_eq!(sign(run.pending()[0]).json()["pending"], json!([run.pending()[1]]));
    admin.approval(&run).refused();
    assert_eq!(world.engines.count("apply"), 1);
    assert_eq!(admin.json("audit who-destroyed *"), json!([]));
}

#[test]
fn p4_a_stateful_line_takes_its_typed_address_and_a_reason() {
    let world = World::start();
    let admin = &world.admin;
    world.deploy(&world.outside.resource("orders", "v1"), "--stateful *.orders");
    let run = world.merge(&world.outside.resource("orders", "v2"));
    let sign = || admin.cli(format!("run sign-off {} --digest {} --item {}", run.id(), run.digest(), run.pending()[0]));

    assert_says(&sign().reason("Backed up").refused(), &["terraform_data.orders", "--confirm"]);
    assert_says(&sign().words("--confirm terraform_data.order").reason("Backed up").refused(), &["--confirm"]);
    assert_says(&sign().words("--confirm terraform_data.orders").refused(), &["--reason"]);
    assert_says(&sign().words("--confirm terraform_data.orders").reason("  ").refused(), &["--reason"]);
    assert_eq!(admin.count_events(&run, "run.signed"), 0);

    let signed = sign().words("--confirm terraform_data.orders").reason("Backed up").json();
    assert_eq!(signed["pending"], json!([]));
}

#[test]
fn p4_dropping_a_guard_in_one_commit_and_destroying_in_the_next_hides_nothing() {
    let world = World::start();
    world.deploy(&world.outside.guarded("orders", "v1"), "--auto-apply");

    let blocked = world.merge(&world.outside.guarded("orders", "v2")).expect("blocked");
    assert_says(blocked["review"]["findings"].find("kind", "prevent_destroy_blocked")["message"].text(), &["orders"]);
    world.admin.approval(&blocked).refused();

    let guard_only = world.merge(&world.outside.resource("orders", "v1")).expect("awaiting_approval");
    assert!(guard_only.lines().is_empty());
    assert_eq!(guard_only["items"].each("kind"), ["prevent_destroy_removed"]);

    let unsigned_yet = world.merge(&world.outside.resource("orders", "v2"));
    assert_eq!(unsigned_yet["items"].each("kind"), ["replace", "prevent_destroy_removed"]);

    let guard_only = world.admin.apply(&world.merge(&world.outside.resource("orders", "v1")));
    assert_eq!(world.admin.count_events(&guard_only, "guard.changed"), 1);
    let later = world.merge(&world.outside.resource("orders", "v2"));
    assert_eq!(later["items"].each("kind"), ["replace"]);
    assert_eq!(later["items"][0]["stateful"], true, "what was once guarded stays stateful");
    assert_eq!(world.outside.ledger(), ["create orders v1"]);
}

#[test]
fn f10_deleting_a_guarded_block_or_its_module_call_is_an_override_and_a_stateful_destroy() {
    let world = World::start();
    let web = world.outside.resource("web", "v1");
    world.repo.write("modules/db/main.tf", world.outside.guarded("ledger", "v1"));
    let module = "module \"db\" {\n  source = \"./modules/db\"\n}\n";
    world.deploy(&format!("{web}{}{module}", world.outside.guarded("orders", "v1")), "");

    let run = world.merge(&web);

    for address in ["terraform_data.orders", "module.db.terraform_data.ledger"] {
        assert_eq!(run["review"]["overrides"].find("address", address)["kind"], "prevent_destroy_removed");
        let line = run["review"]["lines"].find("address", address);
        assert_eq!((&line["action"], &line["stateful"]), (&json!("delete"), &json!(true)));
    }
    assert_eq!(run.pending().len(), 4);
    world.admin.apply(&run);
    assert_eq!(world.admin.json("audit who-destroyed module.db.*").each("action"), ["delete"]);
}

#[test]
fn f9_a_lone_import_move_or_removal_is_shown_applied_and_audited_with_opentofu() {
    import_move_and_forget("tofu");
}

#[test]
fn f9_a_lone_import_move_or_removal_is_shown_applied_and_audited_with_terraform() {
    import_move_and_forget("terraform");
}

fn import_move_and_forget(engine: &str) {
    let world = World::start();
    let admin = &world.admin;
    let audited = |run: &Run, kind: &str| admin.events(format!("run={}&kind={kind}", run.id()));

    let import = "import {\n  to = terraform_data.old\n  id = \"db-17\"\n}\nresource \"terraform_data\" \"old\" {}\n";
    let run = world.plan_first(import, &format!("--engine {engine}"));
    assert_eq!(run.lines(), ["import terraform_data.old"]);
    admin.apply(&run);
    assert_eq!(audited(&run, "resource.imported").each("real_id"), ["db-17"]);

    let moved = "moved {\n  from = terraform_data.old\n  to = terraform_data.new\n}\n";
    let run = world.merge(&format!("{moved}resource \"terraform_data\" \"new\" {{}}\n"));
    assert_eq!((run.lines(), run.pending().len()), (vec!["move terraform_data.new".to_owned()], 0));
    admin.apply(&run);
    assert_eq!(audited(&run, "resource.moved").each("address"), ["terraform_data.new"]);
    assert_eq!(admin.resources("prod"), ["terraform_data.new"]);

    let run = world.merge("removed {\n  from = terraform_data.new\n  lifecycle {\n    destroy = false\n  }\n}\n");
    assert_eq!(run.lines(), ["forget terraform_data.new"]);
    assert!(run["items"].each("kind").contains(&"forget"));
    admin.approval(&run).refused();
    admin.apply(&run);
    assert_eq!(audited(&run, "resource.forgotten").each("real_id"), ["db-17"]);
    assert!(admin.resources("prod").is_empty());
    assert_eq!(admin.json("audit who-destroyed *"), json!([]));
}

#[test]
fn f24_a_plan_that_errored_cannot_be_approved_even_by_auto_apply() {
    let world = World::start();
    let orders = world.outside.resource("orders", "v1");
    world.deploy(&orders, "--auto-apply");
    let check =
        "lifecycle {\n precondition {\n condition = terraform.workspace == \"x\"\n error_message = \"Too big.\"\n }\n}";
    let (fine, broken) = (world.outside.resource("fine", "v1"), world.outside.resource_with("broken", "v1", check));

    let run = world.merge(&format!("{orders}{fine}{broken}")).expect("blocked");

    assert_eq!(run["review"]["findings"].find("kind", "plan_errored")["blocks"], true);
    assert_says(&world.admin.log(&run), &["Too big."]);
    assert!(run["summary"].is_null(), "half a plan has no totals");
    assert_lacks("the run", world.admin.cli(format!("run show {}", run.id())).text(), &["to add"]);
    assert_says(&world.admin.approval(&run).refused(), &["blocked"]);
    assert_eq!(world.admin.workspace("prod")["behind"], true);
    assert_eq!(world.engines.count("apply"), 1);
}

#[test]
fn f23_a_removed_directory_fails_the_run_and_offers_a_destroy_of_the_last_accepted_commit() {
    let world = World::start();
    let accepted = world.repo.write("envs/prod/main.tf", world.outside.resource("orders", "v1")).commit("Add prod");
    world.admin.apply(&world.workspace("prod", "--dir envs/prod"));

    world.repo.remove("envs/prod").commit("Retire prod");
    let run = world.admin.settle(&world.announce()).expect("failed");
    assert_says(run.error(), &["envs/prod", "still exist", "--destroy"]);
    assert_eq!(world.admin.resources("prod"), ["terraform_data.orders"]);

    let destroy = world.admin.plan("prod --destroy");
    assert_eq!((destroy["commit"].text(), destroy.pending().len()), (accepted.as_str(), 1));
    world.admin.apply(&destroy);
    assert_eq!(world.outside.ledger(), ["create orders v1", "destroy orders v1"]);
}
