//! Those who made a change cannot sign its items.

use interlock_integration_tests::*;
use serde_json::json;

/// `orders` at v1, with the approvers admin and ann.
fn deployed(flags: &str) -> (World, Client) {
    let world = World::start();
    world.deploy(&world.outside.resource("orders", "v1"), flags);
    let ann = world.person("ann", "approver");
    (world, ann)
}

fn bases(run: &Run) -> Vec<&str> {
    run["items"][0]["signatures"].each("basis")
}

#[test]
fn p4_the_author_cannot_sign_whatever_is_merged_on_top_but_may_approve() {
    let (world, ann) = deployed("");
    let run = world.merge_as("Ann@Example.com", &world.outside.resource("orders", "v2"));
    assert_says(&ann.sign_off(&run).refused(), &["wrote or committed", "admin"]);
    assert_eq!((&run["signers"], &run["unattributed"]), (&json!(["admin"]), &json!([])));

    let cover = world.repo.touch().commit("An innocent commit on top");
    let run = ann.settle(&world.announce());
    assert_says(&ann.sign_off(&run).refused(), &["wrote or committed"]);
    assert_eq!(run["unattributed"], json!([cover]));

    assert_eq!(bases(&Run(world.admin.sign_off(&run).json())), ["second_person"]);
    assert_eq!(ann.apply(&run)["approved_by"], "ann");

    let run = world.merge(&world.outside.resource("orders", "v3"));
    let again = ann.settle(&Run(ann.json(format!("run plan-again {}", run.id()))));
    ann.sign_off(&again).json();
}

#[test]
fn p4_the_pusher_cannot_sign_a_commit_under_another_name() {
    let (world, ann) = deployed("");
    let commit = world.repo.write("main.tf", world.outside.resource("orders", "v2")).commit("Under a false name");

    // The server hears of the commit before it hears who pushed it.
    world.admin.json("repo sync infra");
    let run = ann.settle(&ann.run_of("prod", &commit));
    ann.sign_off(&run).json();
    let push = json!({"ref": "refs/heads/main", "after": commit, "pusher": {"name": "ann-gh", "email": ann.email()}});
    world.webhook.deliver(Forge::GitHub, &push).expect(202);

    assert_says(&ann.sign_off(&run).refused(), &["pushed commit"]);
    assert_eq!(ann.show(&run).pending().len(), 1, "the pusher's early signature still counts");
    ann.approval(&run).refused();
}

#[test]
fn p4_whoever_changed_a_variable_or_asked_for_the_run_cannot_sign() {
    let (world, ann) = deployed("");
    let admin = &world.admin;

    for flags in ["--destroy", "--replace terraform_data.orders"] {
        assert_says(&ann.sign_off(&ann.plan(&format!("prod {flags}"))).refused(), &["asked for this run"]);
    }
    let again = admin.settle(&Run(admin.json(format!("run plan-again {}", admin.newest_run("prod").id()))));
    assert_says(&ann.sign_off(&again).refused(), &["asked for this run"]);
    admin.sign_off(&again).json();

    admin.set_variable("prod REGION --env", "south");
    let run = world.merge(&world.outside.resource("orders", "v2"));
    assert_says(&admin.sign_off(&run).refused(), &["changed the variable REGION", "ann"]);
    ann.sign_off(&run).json();
}

#[test]
fn p4_when_every_approver_had_a_part_any_two_of_them_sign() {
    let (world, ann) = deployed("");
    world.admin.set_variable("prod REGION --env", "south");
    let run = world.merge_as(&ann.email(), &world.outside.resource("orders", "v2"));

    ann.sign_off(&run).json();
    ann.sign_off(&run).output();
    assert_eq!(ann.show(&run).pending().len(), 1);
    ann.approval(&run).refused();

    assert_eq!(bases(&Run(world.admin.sign_off(&run).json())), ["one_of_two", "one_of_two"]);
    ann.apply(&run);
    let mut signers = ann.json("audit who-destroyed *orders")[0]["signed_by"].list().to_vec();
    signers.sort_by_key(ToString::to_string);
    assert_eq!(signers, ["admin", "ann"]);
}

#[test]
fn a_workspace_can_allow_self_sign_off_and_the_record_says_so() {
    let (world, ann) = deployed("--self-sign-off");
    let run = world.merge_as(&ann.email(), &world.outside.resource("orders", "v2"));

    assert_eq!(bases(&ann.apply(&run)), ["self_sign_off"]);
    assert_says(&ann.events("kind=run.signed").to_string(), &["self_sign_off"]);
}

#[test]
fn p4_a_service_token_never_signs_and_does_not_hide_the_person_behind_it() {
    let (world, ann) = deployed("");
    let service = world.admin.service("ci", "admin");

    let run = service.plan("prod --destroy");
    assert_says(&service.sign_off(&run).refused(), &["service token"]);
    assert_says(&world.admin.sign_off(&run).refused(), &["asked for this run"]);
    ann.sign_off(&run).json();
    assert_says(&service.approval(&run).refused(), &["service token"]);

    let request = service.json("workspace update prod --self-sign-off true");
    for same_person in [&service, &world.admin] {
        same_person.refused(format!("request approve {}", request["request"].text()));
    }
    assert_eq!(ann.workspace("prod")["self_sign_off"], false);
}

#[test]
fn p4_a_signature_lapses_when_its_signer_loses_the_role_before_the_apply() {
    let (mut world, ann) = deployed("");
    let bo = world.person_confirmed_by(&ann, "bo", "approver");
    let run = world.merge(&world.outside.resource("orders", "v2"));
    world.server.restart_without_runner();
    bo.sign_off(&run).json();
    ann.approval(&run).json();

    assert_eq!(world.admin.json("user role bo viewer")["status"], "done");
    world.server.restart_with_runner();

    assert_says(ann.settle(&run).expect("stale").error(), &["signature", "plan again"]);
    assert_eq!(world.outside.ledger(), ["create orders v1"]);
}

#[test]
fn p4_planning_a_refused_destroy_again_is_asking_for_it_too() {
    let (world, ann) = deployed("");
    world.person_confirmed_by(&ann, "bo", "approver");
    let refused = world.admin.plan("prod --destroy");
    ann.json(format!("run reject {}", refused.id()));

    let again = ann.settle(&Run(ann.json(format!("run plan-again {}", refused.id()))));

    assert_says(&ann.sign_off(&again).refused(), &["asked for this run"]);
    assert_eq!(again["signers"], json!(["bo"]));
}

#[test]
fn p4_switching_the_engine_takes_two_since_it_changes_which_files_count() {
    let (world, _ann) = deployed("--engine terraform");
    assert_eq!(world.admin.json("workspace update prod --engine tofu")["status"], "pending");
    assert_eq!(world.admin.workspace("prod")["engine"], "terraform");
}

#[test]
fn p4_deleting_a_workspace_does_not_shed_its_approver() {
    let world = World::start();
    world.plan_first(&world.outside.resource("orders", "v1"), "");
    let (cy, _) = world.admin.invite("cy", "--role approver --workspace prod");

    assert_eq!(world.admin.json("workspace delete prod")["status"], "pending");
    assert_eq!(cy.workspace("prod")["role"], "approver");
}

#[test]
fn a_pusher_who_matches_nobody_is_named_although_the_author_is_known() {
    let (world, ann) = deployed("");
    let commit =
        world.repo.write("main.tf", world.outside.resource("orders", "v2")).commit_as(&ann.email(), "Replace it");
    let hidden = "merger@noreply.example.com";
    let push = json!({"ref": "refs/heads/main", "after": commit, "pusher": {"name": "merger", "email": hidden}});
    world.webhook.deliver(Forge::GitHub, &push).expect(202);

    let run = ann.settle(&ann.run_of("prod", &commit));

    assert_says(&ann.cli(format!("run show {}", run.id())).text(), &[hidden, "user emails"]);
    world.admin.sign_off(&run).json();
    assert_eq!(ann.events("kind=run.signed")[0]["details"]["unknown_pushers"], json!([hidden]));
}
