//! Deciding on runs through the CLI and the API: withdrawing, confirming again, many workspaces, the inbox.

use interlock_integration_tests::*;
use serde_json::{Value, json};

const ORDERS: &str = "terraform_data.orders";

/// `orders`, `cache` and `queue`, each at its version.
fn config(world: &World, versions: [&str; 3]) -> String {
    ["orders", "cache", "queue"]
        .iter()
        .zip(versions)
        .map(|(name, version)| world.outside.resource(name, version))
        .collect()
}

fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    rows.list().iter().map(|row| row[field].text()).collect()
}

#[test]
fn p4_a_withdrawn_signature_takes_the_approval_with_it() {
    let mut world = World::start();
    world.deploy(&config(&world, ["v1"; 3]), "--stateful *.orders");
    let bo = world.person("bo", "approver");
    let run = world.merge(&config(&world, ["v2"; 3]));
    let (id, orders) = (run.id(), run["items"].find("address", ORDERS)["id"].text());
    world.server.restart_without_runner();

    assert_says(&bo.refused(format!("run sign-rest {id} --digest {}", "0".repeat(64))), &["not this run's"]);
    assert_eq!(Run(bo.json(format!("run sign-rest {id} --digest {}", run.digest()))).pending(), [orders]);
    assert_says(&world.admin.refused(format!("run withdraw {id}")), &["You have not signed anything"]);
    bo.release(&run);
    assert_says(&bo.refused(format!("run withdraw {id} --item {orders} --item l-0")), &["not signed", "l-0"]);
    bo.show(&run).expect("approved");

    let withdrawn = Run(bo.cli(format!("run withdraw {id} --item {orders}")).reason("No snapshot yet").json());
    assert_eq!((withdrawn.status(), withdrawn.pending()), ("awaiting_approval", vec![orders]));
    assert_eq!(withdrawn["approved_by"], Value::Null);
    assert_eq!(bo.events("kind=run.signature_withdrawn")[0]["details"]["reason"], "No snapshot yet");
    assert_eq!(bo.count_events(&run, "run.approval_withdrawn"), 1);
    world.server.restart_with_runner();
    assert_says(&bo.approval(&run).refused(), &["unsigned"]);
    assert_eq!(world.outside.ledger().len(), 3);

    bo.apply(&run);
    assert_says(&bo.refused(format!("run withdraw {id}")), &["applied", "stay on record"]);
    world.admin.verified_audit();
}

#[test]
fn p3_only_what_is_identical_is_confirmed_and_only_by_who_signed_it() {
    let world = World::start();
    let config = |versions, password: &str| {
        let secret = format!("resource \"terraform_data\" \"key\" {{ triggers_replace = sensitive({password:?}) }}\n");
        config(&world, versions) + &secret
    };
    world.deploy(&config(["v1"; 3], "first password"), "--stateful *.orders");
    let bo = world.person("bo", "approver");
    let signed = world.merge(&config(["v2"; 3], "second password"));
    bo.sign_off(&signed).json();
    world.merge(&config(["v2", "v2", "v3"], "second password"));
    let newer = world.merge(&config(["v2", "v3", "v1"], "third password"));
    let reconfirm = |digest: &str| format!("run reconfirm {} --digest {digest} --from {}", newer.id(), signed.id());

    let comparison = bo.json(format!("run compare {}", signed.id()));
    assert_eq!(comparison, bo.json(format!("run compare {}", newer.id())));
    let how = |name| comparison["differences"].find("address", &format!("terraform_data.{name}"))["how"].text();
    assert_eq!(["cache", "key", "queue"].map(how), ["changed", "uncertain", "gone"]);
    assert_eq!(column(&comparison["confirmable"], "address"), [ORDERS]);
    let shown = bo.cli(format!("run compare {}", signed.id())).text();
    assert_says(&shown, &[r#"triggers_replace becomes "v3" instead of "v2""#, &reconfirm(newer.digest())]);
    assert_says(&world.admin.refused(reconfirm(newer.digest())), &["No unsigned item"]);
    assert_says(&bo.refused(reconfirm(signed.digest())), &["not this run's"]);

    let confirmed = Run(bo.json(reconfirm(newer.digest())));
    assert_eq!(confirmed.pending().len(), 2);
    let signature = &confirmed["items"].find("address", ORDERS)["signatures"][0];
    assert_eq!(signature["reason"], "Snapshot 42 was restored and checked");
    assert_eq!(bo.events("kind=run.reconfirmed")[0]["details"]["from"], signed.id());

    // Whoever has a part in the newer change may no longer sign, however alike the plans are.
    let own = world.merge_as(&bo.email(), &config(["v2", "v4", "v1"], "third password"));
    assert_eq!(bo.json(format!("run compare {}", own.id()))["confirmable"], json!([]));
    let refusal = bo.refused(format!("run reconfirm {} --digest {} --from {}", own.id(), own.digest(), newer.id()));
    assert_says(&refusal, &["You wrote"]);
}

#[test]
fn p3_one_act_approves_each_workspace_by_its_own_digest() {
    let world = World::start();
    world.repo.write("main.tf", world.outside.resource("orders", "v1")).commit("Add orders");
    for (name, flags) in [("ap", ""), ("eu", ""), ("prod", "--stateful *.orders"), ("us", "")] {
        world.admin.apply(&world.workspace(name, flags));
    }
    let bo = world.person("bo", "approver");
    let commit = world.merge(&world.outside.resource("orders", "v2"))["commit"].text().to_owned();
    let [ap, eu, prod, us] = ["ap", "eu", "prod", "us"].map(|name| bo.settle(&bo.run_of(name, &commit)));

    let review = bo.json(format!("commit show {}", &commit[..7].to_uppercase()));
    let groups: Vec<&Value> = review["groups"].list().iter().map(|group| &group["workspaces"]).collect();
    assert!(groups[0] == &json!(["prod"]) && groups[1] == &json!(["ap", "eu", "us"]), "{groups:?}");
    let shown = bo.cli(format!("commit show {commit}")).text();
    assert_says(&shown, &["In ap, eu, us", "exactly 3 plans", &format!("{}:{}", eu.id(), eu.digest())]);
    assert_says(&bo.refused("commit show 12"), &["not a commit"]);
    assert_says(&bo.refused("commit show 0123456789"), &["There is no run"]);

    let plans = [(&ap, &ap), (&eu, &eu), (&prod, &prod), (&us, &eu)];
    let plans: String = plans.iter().map(|(run, read)| format!(" --run {}:{}", run.id(), read.digest())).collect();
    let decisions = bo.cli(format!("commit approve {commit}{plans} --json")).output();
    assert_eq!(decisions.code, Some(1));
    let decisions: Value = serde_json::from_str(&decisions.stdout).unwrap();
    assert_eq!(column(&decisions, "workspace"), ["us", "prod", "ap", "eu"]);
    assert_eq!(column(&decisions, "result"), ["refused", "waiting", "approved", "approved"]);
    for applied in [&ap, &eu] {
        bo.settle(applied).expect("applied");
    }
    for waiting in [&prod, &us] {
        assert_eq!(bo.show(waiting).expect("awaiting_approval").pending().len(), 1);
        assert_eq!(bo.count_events(waiting, "run.signed"), 0);
    }
}

#[test]
fn the_inbox_and_the_comments_show_each_person_their_own() {
    let world = World::start();
    world.deploy(&config(&world, ["v1"; 3]), "--stateful *.orders");
    world.admin.json(format!("run reject {}", world.workspace("refused", "").id()));
    let (ann, viewer) = (world.person("ann", "approver"), world.person("vi", "viewer"));
    let (neighbour, _) = world.admin.invite("nell", "--role operator --workspace refused");
    assert_eq!(column(&ann.json("inbox")["behind"], "name"), ["refused"]);
    world.admin.json("workspace update prod --auto-apply true");
    let run = world.merge_as(&ann.email(), &config(&world, ["v2", "v2", "v1"]));
    ann.settle(&ann.run_of("refused", run["commit"].text()));

    let inbox = world.admin.json("inbox");
    assert_eq!(column(&inbox["runs"], "workspace"), ["prod", "refused"]);
    assert_eq!((&inbox["requests"], &inbox["behind"]), (&json!([]), &json!([])));
    assert_says(
        &world.admin.cli("inbox").text(),
        &["Loses the data of terraform_data.orders; Destroys 1 other object"],
    );
    let inbox = ann.json("inbox");
    assert_eq!((column(&inbox["runs"], "workspace"), inbox["requests"].list().len()), (vec!["refused"], 1));
    assert_says(inbox["runs_for_others"][0]["not_yours"].text(), &["You wrote", "admin"]);
    assert_eq!(viewer.json("inbox")["runs"], json!([]));
    assert_eq!(column(&neighbour.json("inbox")["runs_for_others"], "workspace"), ["refused"]);
    assert_eq!(
        column(&neighbour.json(format!("commit show {}", run["commit"].text()))["runs"], "workspace"),
        ["refused"]
    );

    let comment = |text: &str| ann.cli(format!("run comment {}", run.id())).arg(text);
    comment("Backed up\nas orders-42").arg("--item").arg(run["items"].find("address", ORDERS)["id"].text()).json();
    comment("Ready").json();
    assert_says(&comment(" ").refused(), &["empty"]);
    assert_says(&comment("Hm").words("--item l-0").refused(), &["no line"]);
    let comments = viewer.json(format!("run comments {}", run.id()));
    assert_eq!(column(&comments, "text"), ["Ready", "Backed up\nas orders-42"]);
    assert_eq!(ann.events("kind=run.commented")[1]["address"], ORDERS);
    assert_eq!(ann.show(&run)["updated_at"], run["updated_at"]);
}

#[test]
fn p4_a_withdrawn_signature_is_not_offered_for_confirming_again() {
    let world = World::start();
    world.deploy(&config(&world, ["v1"; 3]), "");
    let (bo, changed) = (world.person("bo", "approver"), config(&world, ["v2", "v1", "v1"]));
    let first = world.merge(&changed);
    bo.sign_off(&first).json();
    let second = world.merge(&format!("{changed}# Again.\n"));
    let reconfirm = format!("run reconfirm {} --digest {} --from {}", second.id(), second.digest(), first.id());
    bo.json(&reconfirm);

    bo.json(format!("run withdraw {}", second.id()));
    assert_says(&bo.refused(&reconfirm), &["No unsigned item"]);
}

#[test]
fn a_cascade_is_read_once_and_break_glass_is_never_used_in_bulk() {
    let world = World::start();
    let admin = &world.admin;
    let config = |version| {
        world.outside.resource("service", version)
            + "resource \"terraform_data\" \"dns\" { input = terraform_data.service.id }\n"
    };
    world.deploy(&config("v1"), "");
    admin.apply(&world.workspace("other", ""));
    admin.json("break-glass grant admin --reason On-call");
    admin.json("break-glass open other --reason Incident");
    admin.json("freeze set prod --for 1h --reason Incident");
    let prod = world.merge(&config("v2"));
    let other = admin.settle(&admin.run_of("other", &world.repo.head()));

    let groups = &admin.json(format!("commit show {}", world.repo.head()))["groups"];
    assert_eq!((groups.as_array().unwrap().len(), &groups[0]["workspaces"]), (1, &json!(["other", "prod"])));
    assert_eq!(
        groups[0]["lines"].find("address", "terraform_data.dns")["attributes"][0]["live"],
        "(differs by workspace)"
    );

    let approve = |run: &Run| format!("commit approve {} --run {}:{}", world.repo.head(), run.id(), run.digest());
    assert_says(admin.json(approve(&prod))[0]["message"].text(), &["when the freeze ends"]);
    let body = json!({"runs": [{"run": other.id(), "digest": other.digest()}]});
    let decided = admin.call("POST", &format!("commits/{}/approve", world.repo.head()), Some(&body)).expect(200);
    assert_says(decided[0]["message"].text(), &["never used in bulk"]);
}
