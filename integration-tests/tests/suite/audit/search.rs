//! Searches, a resource's life, and weakened guards.

use interlock_integration_tests::*;
use serde_json::json;

fn moved(from: &str, to: &str) -> String {
    format!("moved {{\n  from = terraform_data.{from}\n  to = terraform_data.{to}\n}}\n")
}

#[test]
#[ignore = "slow"]
fn a_resource_is_followed_through_its_moves_to_its_end_and_its_guard_with_it() {
    let world = World::start();
    let (admin, outside) = (&world.admin, &world.outside);
    world.deploy(&outside.guarded("orders", "v1"), "");
    let ann = world.person("ann", "approver");
    let overrides = || admin.json("audit overrides");

    let refused = world.merge_as(&admin_email(&world), &outside.resource("orders", "v1"));
    assert_eq!(overrides().each("status"), ["pending"]);
    ann.json(format!("run reject {}", refused.id()));
    assert_eq!(overrides().each("status"), ["not_applied"]);
    ann.apply(&admin.plan("prod"));
    assert_eq!(overrides().each("status"), ["in_force"]);
    assert_eq!((&overrides()[0]["signed_by"], overrides()[0]["author"].text()), (&json!(["ann"]), "admin@example.com"));
    let restoring = world.merge(&outside.guarded("orders", "v1")).expect("no_changes");
    assert_eq!(overrides()[0]["restored"]["run"], restoring.id());

    ann.apply(&world.merge(&(outside.resource("main", "v1") + &moved("orders", "main"))));
    // The second move and the replacement are one line. A new resource takes the first address.
    let last = outside.resource("db", "v2") + &moved("main", "db");
    let replacing = ann.apply(&world.merge(&(last + &outside.resource("orders", "other"))));
    let deleting = ann.apply(&world.merge(&outside.resource("orders", "other")));

    let destroyed = admin.json("audit who-destroyed *orders*");
    assert_eq!(
        (destroyed.each("run"), destroyed.each("action")),
        (vec![deleting.id(), replacing.id()], vec!["delete", "replace"])
    );
    assert_eq!(destroyed[0]["former_addresses"], json!(["terraform_data.orders", "terraform_data.main"]));
    assert_eq!(admin.json("audit who-destroyed terraform_data.main"), destroyed);
    assert_eq!(overrides().each("status"), ["gone", "restored"]);
    assert_eq!(admin.json("audit overrides --status gone")[0]["destroyed"]["run"], replacing.id());

    admin.json("user remove ann");
    admin.json("workspace delete prod --reason retired");
    let life = admin.json("audit resource prod terraform_data.db");
    let effects: Vec<_> =
        life["events"].each("kind").into_iter().filter_map(|kind| kind.strip_prefix("resource.")).collect();
    assert_eq!(effects, ["destroyed", "created", "destroyed", "moved", "created"]);
    let weakenings = life["events"].list().iter().filter(|event| event["details"]["weakens"] == true);
    assert_eq!(weakenings.count(), 2, "the plan that was rejected is no part of its life");
    assert_eq!(life["also_known_as"], json!(["terraform_data.main", "terraform_data.orders"]));
    assert_says(
        &admin.cli("audit resource prod terraform_data.db").text(),
        &["prevent destroy removed", "override signed by ann"],
    );

    let found = |flags: &str| admin.json(format!("audit search {flags}"));
    let by_ann = found("--person ann --kind resource.destroyed");
    assert_eq!(by_ann.each("run"), destroyed.each("run"));
    assert_eq!(found("--actor ann --kind resource"), json!([]));
    assert_eq!(found("--person admin --kind guard.changed").list().len(), 2, "a name stands for its commit addresses");
    assert_eq!(found("--type terraform_* --address *.db --workspace prod --kind resource.destroyed"), by_ann);
    assert_eq!(
        found(&format!("--real-id {}", destroyed[0]["real_id"].text())).each("kind"),
        ["resource.destroyed", "resource.created"]
    );
    assert_eq!(found("--address terraform_data"), json!([]));
}

fn admin_email(world: &World) -> String {
    world.admin.json(format!("user emails admin {}", world.admin.email()));
    world.admin.email()
}

#[test]
fn who_destroyed_names_a_deposed_object_only_once_it_is_gone() {
    let world = World::start();
    let admin = &world.admin;
    world.deploy(&world.outside.resource("orders", "v1"), "");
    // A state as an apply leaves it that stops between the two halves of a replacement.
    let mut state = admin.state("prod");
    let instances = state["resources"][0]["instances"].as_array_mut().unwrap();
    let mut deposed = instances[0].clone();
    (deposed["deposed"], deposed["attributes"]["id"]) = ("0badc0de".into(), "the-old-one".into());
    instances.push(deposed);
    admin.push_state("prod", state).json();

    let run = admin.plan("prod").expect("awaiting_approval");
    assert_eq!(admin.json("audit who-destroyed *"), json!([]));
    admin.apply(&run);

    let destroyed = admin.json("audit who-destroyed *");
    assert_eq!((destroyed.each("real_id"), destroyed.each("deposed")), (vec!["the-old-one"], vec!["0badc0de"]));
    assert_eq!(destroyed[0]["signed_by"], json!(["admin"]));
    assert_says(
        &admin.cli("audit resource prod terraform_data.orders").text(),
        &["the-old-one", "deposed object 0badc0de"],
    );
    assert_says(&admin.cli("audit report changes --csv").text(), &[r#","deposed""#, r#","0badc0de""#]);
}

#[test]
fn neither_a_blocks_address_nor_a_misspelt_filter_gives_a_false_no() {
    let world = World::start();
    let admin = &world.admin;
    world.repo.write("pool/main.tf", "resource \"terraform_data\" \"node\" {\n  count = 1\n}\n");
    let pools = |count: u8| format!("module \"pool\" {{\n  source = \"./pool\"\n  count = {count}\n}}\n");
    world.deploy(&pools(2), "");
    admin.apply(&world.merge(&pools(1)));

    for pattern in ["module.pool.terraform_data.node", "*.node", "module.pool[1].terraform_data.node[0]"] {
        let destroyed = admin.json(format!("audit who-destroyed {pattern} --workspace prod"));
        assert_eq!(destroyed.each("address"), ["module.pool[1].terraform_data.node[0]"], "{pattern}");
    }
    assert_eq!(admin.json("audit who-destroyed module.pool[0].*"), json!([]));
    assert_eq!(admin.json("audit search --address *.node --kind resource.created").list().len(), 2);

    for command in
        ["who-destroyed *", "search", "overrides", "report changes --csv", "report exceptions", "report roles"]
    {
        assert_says(&admin.refused(format!("audit {command} --workspace prdo")), &["prdo", "spelling"]);
    }
    assert_says(&admin.refused("audit resource prdo terraform_data.node"), &["prdo", "spelling"]);
    assert_says(&admin.cli("audit search --kind run.sigend").text(), &["run.sigend"]);
}

#[test]
fn cursors_and_times_divide_the_log_without_gap_or_overlap() {
    let world = World::without_runner();
    let admin = &world.admin;
    for number in 0..6 {
        admin.service(&format!("ci-{number}"), "viewer");
    }
    admin.json("token revoke ci-2");
    let all = admin.json("audit search --kind token");
    let (all, middle) = (all.list(), all[3]["at"].text());
    let found = |flags: String| admin.json(format!("audit search --kind token {flags}"));

    assert_eq!(all.len(), 7);
    assert_eq!(found(format!("--limit 2 --before {}", all[1]["seq"])).list(), &all[2..4]);
    assert_eq!(found(format!("--since {middle}")).list(), &all[..4]);
    assert_eq!(found(format!("--until {middle}")).list(), &all[4..]);
    assert_eq!(found(format!("--since {:.10} --until {:.10}", all[6]["at"].text(), all[0]["at"].text())).list(), all);
    assert_eq!(found("--until 2001-01-01".to_owned()), json!([]));
    assert_says(&admin.cli("audit search --since 01/02/2030").expect_code(2).stderr, &["2030-01-31"]);
    assert_says(&admin.refused("audit search --since 2030-01-02 --until 2030-01-01"), &["ends before"]);
}
