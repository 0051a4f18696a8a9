//! No file switches a gate off.

use interlock_integration_tests::*;
use serde_json::{Value, json};

use super::{count, file, idle_with_roots, outline, sync, with_roots};

fn confirm(second: &Client, change: &Value) {
    second.json(format!("request approve {}", change["request"].text()));
}

fn pending(client: &Client) -> usize {
    count(client.get("/orgs/default/requests?status=pending"))
}

#[test]
fn p4_what_weakens_a_gate_waits_in_one_request_however_the_file_says_it() {
    let world = idle_with_roots();
    let (admin, ann) = (&world.admin, world.person("ann", "approver"));
    let ci = admin.service("ci", "admin");
    admin.json("policy set --label prod --signatures 2");
    world.repo.git("branch other");
    let strict = "name: app, dir: app, previews: false, labels: [prod], stateful: ['*.db']";
    sync(&ci, "--yes", &file(&[strict])).json();
    let before = admin.cli("sync --export").text();

    for weaker in [
        &*format!("{strict}, auto_apply: true"),
        &*format!("{strict}, exemptions: ['*']"),
        &*format!("{strict}, branch: other"),
        &*format!("{strict}, engine: terraform"),
        &strict.replace(", stateful: ['*.db']", ""),
        &strict.replace("previews: false, ", ""),
        &strict.replace("prod", "dev"),
    ] {
        let made = sync(&ci, "--yes", &file(&[weaker])).json();
        assert_eq!(outline(&made)[0], "app update request", "{weaker}");
        assert_eq!(outline(&sync(&ci, "--yes", &file(&[weaker])).json()), ["app update waiting"]);
        assert_eq!((pending(admin), admin.cli("sync --export").text()), (1, before.clone()), "{weaker}");
    }
    assert_eq!(outline(&sync(&ci, "--yes", &file(&[strict])).json()), ["app withdraw at_once"]);
    assert_eq!(pending(admin), 0);

    let moved = file(&[&strict.replace("dir: app", "dir: net, var_files: [../app/prod.tfvars]")]);
    let made = sync(&ci, "--yes", &moved).json();
    assert_eq!(admin.cli("sync --export").text(), before);
    admin.refused(format!("request approve {}", made["changes"][0]["request"].text()));
    confirm(&ann, &made["changes"][0]);
    assert_eq!(sync(&ci, "--yes", &moved).json()["changes"], json!([]));

    let opened = file(&["name: fresh, dir: app, auto_apply: true, self_sign_off: true"]);
    let made = sync(&ci, "--yes", &opened).json();
    assert_eq!(outline(&made), ["fresh create at_once", "fresh update request"]);
    assert_eq!(admin.workspace("fresh")["auto_apply"], false);
    assert_eq!(outline(&sync(&ci, "--yes", &opened).json()), ["fresh update waiting"]);
    confirm(&ann, &made["changes"][1]);
    assert_eq!(admin.workspace("fresh")["auto_apply"], true);
}

#[test]
fn p4_declaring_the_same_infrastructure_again_sheds_no_gate() {
    let world = idle_with_roots();
    let (admin, ann) = (&world.admin, world.person("ann", "approver"));
    world.repo.write("quiet/main.tf", "").commit("Add a third root");
    world.repo.git("branch other");
    admin.cli("repo add twin").arg(&world.repo.path).json();
    sync(admin, "--yes", &file(&["name: app, dir: app, signatures: 2", "name: quiet, dir: quiet, previews: no"]))
        .json();
    let route = |workspace: &str| outline(&sync(admin, "--dry-run", &file(&[workspace])).json()).join(", ");

    assert_eq!(route("name: alike, dir: app, signatures: 3"), "alike create at_once");
    for weaker in ["dir: ./app/", "dir: app, repo: twin", "dir: app, signatures: 2, branch: other", "dir: quiet"] {
        assert_eq!(route(&format!("name: renamed, {weaker}")), "renamed create request", "{weaker}");
    }
    admin.json("workspace delete app");
    assert_eq!(route("name: app, dir: app"), "app create request");
    assert_eq!(route("name: app, dir: net"), "app create request");

    let renamed = file(&["name: shop, dir: app, var_files: prod.tfvars", "name: net, dir: net, after: shop"]);
    let made = sync(admin, "--yes", &renamed).json();
    assert_eq!(outline(&made), ["shop create request", "net create at_once"]);
    assert_says(&made["changes"][0]["notes"].to_string(), &["the deleted app", "2 signatures"]);
    assert_eq!(outline(&sync(admin, "--yes", &renamed).json()), ["shop create waiting"]);
    assert_eq!((pending(admin), count(admin.json("workspace list"))), (1, 2));
    confirm(&ann, &made["changes"][0]);
    wait_until("the first run of shop", || admin.runs("shop").len() == 1);
    assert_eq!(outline(&sync(admin, "--yes", &renamed).json()), ["net update at_once"]);

    admin.json("freeze set net --for 2h --reason Incident");
    assert_eq!(route("name: thawed, dir: net"), "thawed create request");
}

#[test]
fn p4_a_deleted_workspace_s_state_keeps_its_gates_in_another_directory() {
    let world = with_roots(World::start());
    let admin = &world.admin;
    let backend = |name: &str| {
        let path = world.outside.path(&format!("{name}.tfstate"));
        format!("terraform {{\n  backend \"local\" {{\n    path = {path:?}\n  }}\n}}\n")
    };
    world.repo.write("app/backend.tf", backend("shop")).write("copy/backend.tf", backend("shop"));
    world.repo.write("net/backend.tf", backend("network")).commit("Declare backends");
    sync(admin, "--yes", &file(&["name: app, dir: app, signatures: 2"])).json();
    admin.settle(&admin.newest_run("app"));
    assert_eq!(admin.workspace("app")["backend"]["kind"], "local");
    admin.json("workspace delete app");

    let both = file(&["name: copy, dir: copy, after: net", "name: net, dir: net"]);
    let by_token = sync(&admin.service("ci", "admin"), "--dry-run", &both).json();
    assert_eq!(outline(&by_token), ["copy create request", "net create at_once"]);
    assert_eq!(outline(&sync(admin, "--yes", &both).json()), ["copy create alone", "net create at_once"]);
    assert_eq!(admin.json("request list --all")[0]["acted_alone"], true);
    assert_eq!(sync(admin, "--yes", &both).json()["changes"], json!([]));
}

#[test]
fn p4_a_file_opens_no_branch_or_pool_and_a_token_s_file_hands_out_no_credentials() {
    let world = idle_with_roots();
    let (admin, ann) = (&world.admin, world.person("ann", "approver"));
    let ci = admin.service("ci", "admin");
    world.repo.write("web/main.tf", "").commit("Add a third root");
    world.repo.git("branch scratch");
    admin.json("pool create laptops");
    admin.json("varset create cloud --label prod");
    let reached = || admin.json("varset show cloud")["workspaces"].clone();
    sync(&ci, "--yes", &file(&["name: app, dir: app"])).json();

    let all = file(&[
        "name: app, dir: app, labels: [prod, team], pool: laptops",
        "name: net, dir: net, labels: [prod]",
        "name: web, dir: web, labels: [prod], branch: scratch",
    ]);
    let made = sync(&ci, "--yes", &all).json();
    assert_eq!(
        outline(&made),
        ["app update request", "app update at_once", "net create at_once", "web create request"]
    );
    assert_says(&made.to_string(), &["varset admit app prod", "varset admit net prod", "the branch scratch"]);
    assert_lacks("the changes", made.to_string(), &["admit app team"]);
    assert_eq!(outline(&sync(admin, "--yes", &all).json()), ["app update waiting", "web create waiting"]);
    confirm(&ann, &made["changes"][0]);
    confirm(&ann, &made["changes"][3]);
    assert_eq!(sync(&ci, "--yes", &all).json()["changes"], json!([]));
    assert_eq!((reached(), &admin.workspace("app")["labels"]), (json!([]), &json!(["prod", "team"])));

    admin.json("varset admit net prod");
    assert_eq!(reached(), json!(["net"]));
    sync(admin, "--yes", &file(&["name: again, dir: net, labels: [prod]"])).json();
    assert_eq!(reached(), json!(["again", "net"]));
}
