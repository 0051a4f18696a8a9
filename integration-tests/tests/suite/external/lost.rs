//! P5: a state that is empty, older or another's blocks the plan, and each way out ends in an empty one.

use std::fs;

use interlock_integration_tests::*;

use super::{deploy_external, findings, follow_push_commands, local_backend};

/// Plans, and gives the message of the finding that blocks it.
#[track_caller]
fn expect_loss(world: &World, kind: &str) -> String {
    let run = world.admin.plan("prod").expect("blocked");
    assert_eq!(world.admin.workspace("prod")["state_lost"]["kind"], kind);
    world.admin.approval(&run).refused();
    run["review"]["findings"].find("kind", "state_lost")["message"].text().to_owned()
}

#[track_caller]
fn expect_recovery(world: &World) {
    world.admin.plan("prod").expect("no_changes");
    assert!(world.admin.workspace("prod")["state_lost"].is_null());
}

#[test]
fn p5_a_deleted_an_old_and_a_foreign_state_each_block_until_the_right_one_is_restored() {
    for engine in ["tofu", "terraform"] {
        let world = World::start();
        let (admin, outside) = (&world.admin, &world.outside);
        let (orders, foreign) = (outside.resource("orders", "v1"), outside.path("staging.tfstate"));
        world.repo.write("staging/main.tf", outside.resource("orders", "staging") + &local_backend(&foreign));
        let file = deploy_external(&world, &orders, &format!("--engine {engine} --auto-apply"));
        let old = fs::read(&file).unwrap();
        world.merge(&(orders + &outside.resource("web", "v1"))).expect("applied");
        admin.apply(&world.workspace("staging", &format!("--dir staging --engine {engine}")));
        let (ledger, known) = (outside.ledger(), admin.state("prod"));

        for (kind, content) in [("empty", None), ("older", Some(old)), ("other_lineage", fs::read(foreign).ok())] {
            content.map_or_else(|| fs::remove_file(&file), |content| fs::write(&file, content)).unwrap();
            let message = expect_loss(&world, kind);
            let ways = ["1. Restore", "2. Accept it as found", "3. Rebuild"].map(|way| message.find(way).unwrap());
            assert!(ways.is_sorted(), "{message}");
            assert_eq!(admin.state("prod")["resources"], known["resources"], "what raised it never counts as seen");
            follow_push_commands(&world, &message);
            expect_recovery(&world);
        }
        assert_eq!(outside.ledger(), ledger);
        assert_eq!(admin.events("kind=state.lost").list().len(), 3);
    }
}

#[test]
fn p5_two_people_accept_an_old_state_as_found_and_see_what_it_orphans() {
    let world = World::start();
    let (admin, outside) = (&world.admin, &world.outside);
    let orders = outside.resource("orders", "v1");
    let file = deploy_external(&world, &orders, "--auto-apply");
    let (old, first) = (fs::read(&file).unwrap(), admin.json("state versions prod")[0]["id"].clone());
    world.merge(&(orders.clone() + &outside.resource("web", "v1"))).expect("applied");
    let ann = world.person("ann", "approver");
    assert_says(&admin.refused("state accept prod --reason early"), &["nothing to accept"]);

    fs::remove_file(&file).unwrap();
    expect_loss(&world, "empty");
    let outdated = admin.json("state accept prod --reason gone");
    follow_push_commands(&world, &admin.refused(format!("state restore prod {} --reason back", first.text())));
    fs::write(&file, old).unwrap();
    expect_loss(&world, "older");
    assert_says(&ann.refused(format!("request approve {}", outdated["id"].text())), &["void", "another state"]);

    let request = admin.json("state accept prod --reason rollback");
    assert_says(&request["details"].to_string(), &["is older", "No longer managed (1): terraform_data.web"]);
    admin.refused(format!("request approve {}", request["id"].text()));
    expect_loss(&world, "older");
    ann.json(format!("request approve {}", request["id"].text()));
    assert_eq!(admin.json("state versions prod")[0]["source"], "accepted");

    // Not even `auto_apply` builds the orphan again without a signature.
    assert_eq!(findings(&admin.plan("prod").expect("awaiting_approval"))[0], "recreates_objects");
    world.merge(&orders).expect("no_changes");
    assert_eq!(outside.ledger(), ["create orders v1", "create web v1"]);
}

#[test]
fn p5_a_state_that_vanishes_before_the_apply_stops_it_and_imports_rebuild_it() {
    let world = World::start();
    let admin = &world.admin;
    let config = "resource \"random_uuid\" \"site\" {}\n";
    let file = deploy_external(&world, config, "");
    let id = |state: serde_json::Value| state["resources"][0]["instances"][0]["attributes"]["id"].text().to_owned();
    let real_id = id(admin.state("prod"));

    let run = world.merge(&format!("{config}output \"site\" {{\n  value = random_uuid.site.id\n}}\n"));
    fs::remove_file(&file).unwrap();
    admin.release(&run);
    assert_says(admin.settle(&run).expect("stale").error(), &["Nothing was applied", "is empty", "3. Rebuild"]);
    assert!(!file.exists());

    let imports = format!("import {{\n  to = random_uuid.site\n  id = {real_id:?}\n}}\n");
    assert_eq!(admin.json("state accept prod --reason gone")["status"], "done");
    world.repo.write("imports.tf", imports).commit("Import what exists");
    let run = admin.settle(&world.announce());
    assert_eq!(run.lines(), ["import random_uuid.site"]);
    admin.apply(&run);
    expect_recovery(&world);
    assert_eq!(id(admin.state("prod")), real_id);
}

#[test]
fn p5_a_managed_state_that_the_server_cannot_read_blocks_until_a_copy_is_pushed_or_it_is_accepted() {
    let world = World::start();
    let admin = &world.admin;
    world.deploy(&world.outside.resource("orders", "v1"), "--auto-apply");
    let copy = admin.state("prod");
    let lose_states = || world.server.blobs_of_kind("state").iter().for_each(|name| world.server.blobs().remove(name));

    lose_states();
    assert_says(&expect_loss(&world, "unreadable"), &["missing or damaged", "state push", "state restore"]);
    admin.push_state("prod", copy).json();
    expect_recovery(&world);

    lose_states();
    expect_loss(&world, "unreadable");
    admin.json("state accept prod --reason gone");
    let run = admin.plan("prod").expect("awaiting_approval");
    assert_eq!((findings(&run)[0], world.outside.ledger().len()), ("recreates_objects", 1));
    admin.apply(&run);
    expect_recovery(&world);
}

#[test]
fn p5_a_state_in_s3_is_guarded_and_can_be_put_back_and_moved_in() {
    let (world, moto) = (World::start(), Moto::start());
    let (admin, outside, url) = (&world.admin, &world.outside, &moto.url);
    moto.create_bucket("states");
    for command in ["init", "state", "plan", "show", "apply"] {
        world.engines.before(command, "export AWS_EC2_METADATA_DISABLED=true");
    }
    let backend = moto.backend("shop/prod.tfstate");
    world.repo.write("backend.tf", backend);
    world.deploy(&outside.resource("orders", "v1"), "");
    admin.apply(&world.merge(&outside.resource("orders", "v2")));
    let location = format!("states/shop/prod.tfstate at {}", url.trim_start_matches("http://"));
    assert_eq!(admin.workspace("prod")["backend"], serde_json::json!({"kind": "s3", "location": location}));

    let credentials =
        "AWS4-HMAC-SHA256 Credential=test/20300101/us-east-1/s3/aws4_request, SignedHeaders=host, Signature=any";
    let delete = request("DELETE", &format!("{url}/states/shop/prod.tfstate")).header("Authorization", credentials);
    assert_eq!(send(delete).status, 204);
    follow_push_commands(&world, &expect_loss(&world, "empty"));
    expect_recovery(&world);

    admin.json("state migrate prod --reason closing");
    admin.settle(&admin.newest_run("prod")).expect("no_changes");
    assert_eq!(admin.workspace("prod")["state"], "managed");
    assert_lacks("the audit log", admin.verified_audit(), &["the-secret-key"]);
}

#[test]
fn p5_neither_a_new_location_nor_an_accepted_empty_state_lets_another_state_in() {
    let world = World::start();
    let file = deploy_external(&world, &world.outside.resource("orders", "v1"), "");
    let (mut forged, elsewhere) = (world.admin.state("prod"), world.outside.path("elsewhere.tfstate"));
    forged["serial"] = 99.into();
    forged["resources"][0]["name"] = "other".into();
    fs::write(&elsewhere, forged.to_string()).unwrap();

    world.repo.write("backend.tf", local_backend(&elsewhere)).commit("Point at a copy");
    assert_says(&expect_loss(&world, "relocated"), &["elsewhere.tfstate"]);
    world.repo.write("backend.tf", local_backend(&file)).commit("Point back");
    expect_recovery(&world);

    fs::write(&file, &forged.to_string()[..40]).unwrap();
    assert_says(world.admin.plan("prod").expect("failed").error(), &["move it aside"]);
    fs::remove_file(&file).unwrap();
    expect_loss(&world, "empty");
    world.admin.json("state accept prod --reason gone");
    fs::copy(elsewhere, file).unwrap();
    expect_loss(&world, "other_lineage");
}
