//! The declarative file of workspaces.

mod gates;

use interlock_integration_tests::*;
use serde_json::{Value, json};

const ROOT: &str =
    "variable \"size\" { default = \"small\" }\nresource \"terraform_data\" \"it\" { input = var.size }\n";

/// A repository with the roots `net` and `app`.
pub fn with_roots(world: World) -> World {
    world.repo.write("net/main.tf", ROOT).write("app/main.tf", ROOT).write("app/prod.tfvars", "size = \"large\"\n");
    world.repo.commit("Add two roots");
    world
}

pub fn idle_with_roots() -> World {
    with_roots(World::without_runner())
}

/// Each workspace is the inside of a flow mapping, and stands on the line of its place plus three.
pub fn file(workspaces: &[&str]) -> String {
    let entries: String = workspaces.iter().map(|workspace| format!("  - {{{workspace}}}\n")).collect();
    format!("version: 1\ndefaults: {{repo: infra}}\nworkspaces:\n{entries}")
}

fn sync(client: &Client, flags: &str, file: &str) -> Cli {
    client.cli(format!("sync - {flags}")).stdin(file)
}

/// `WORKSPACE ACTION ROUTE` for each change.
fn outline(plan: &Value) -> Vec<String> {
    let words = |change: &Value| ["workspace", "action", "route"].map(|key| change[key].text()).join(" ");
    plan["changes"].as_array().unwrap().iter().map(words).collect()
}

fn count(list: Value) -> usize {
    list.as_array().unwrap().len()
}

#[test]
fn a_file_creates_and_changes_workspaces_and_repeating_it_changes_nothing() {
    let world = with_roots(World::start());
    let admin = &world.admin;
    let app = "name: app, dir: app, labels: [Prod], var_files: [prod.tfvars], after: [net], watch: ['docs/**'], \
        previews: false, drift: {cron: '0 3 * * *', time_zone: Europe/Berlin}, plan_ttl: 2h, signatures: 2";
    let first = file(&[app, "name: net, dir: net"]);

    assert_says(&sync(admin, "--dry-run", &first).text(), &["app: create", "prod.tfvars", "2 to create"]);
    assert_says(&sync(admin, "", &first).expect_code(1).stderr, &["--yes"]);
    assert_eq!(admin.json("workspace list"), json!([]));
    let made = sync(admin, "--yes", &format!("\u{feff}{}", first.replace('\n', "\r\n"))).json();
    assert_eq!(outline(&made), ["app create at_once", "net create at_once"]);

    assert_eq!(admin.newest_run("app").status(), "queued");
    admin.apply(&admin.settle(&admin.newest_run("net")));
    admin.apply(&admin.wait_for_status(&admin.newest_run("app"), "awaiting_approval"));
    assert_says(&admin.state("app").to_string(), &["large"]);
    let shown = admin.workspace("app");
    assert_eq!(json!([shown["labels"], shown["plan_ttl_seconds"], shown["branch"]]), json!([["prod"], 7200, "main"]));
    assert_eq!(admin.json("drift schedule list")[0]["time_zone"], "Europe/Berlin");

    assert_eq!(admin.json("order show app")["after"], json!(["net"]));
    assert_eq!(admin.json("triggers show app")["patterns"]["paths"], json!(["docs/**"]));
    assert_eq!(admin.json("pull previews app")["enabled"], false);
    let noted = world.repo.write("docs/notes.txt", "").commit("Add notes");
    admin.json("repo sync infra");
    assert_eq!((admin.newest_run("app")["commit"].text(), admin.runs("net").len()), (&*noted, 1));
    admin.wait_for_status(&admin.newest_run("app"), "no_changes");

    let exported = admin.cli("sync --export").text();
    assert_says(&exported, &["defaults:\n  repo: infra\n", "after: [net]", "previews: false", "watch: [\"docs/**\"]"]);
    for same in [&first, &exported] {
        let again = sync(admin, "--yes", same).json();
        assert_eq!(json!([again["changes"], again["unchanged"], again["made"]]), json!([[], 2, false]));
    }
    assert_eq!(count(admin.events("kind=workspace.synced")), 1);

    let bare = file(&["name: app, dir: app, signatures: 2"]);
    let made = sync(admin, "--yes", &bare).json();
    assert_eq!(outline(&made), ["app update at_once", "app update alone", "app update at_once"]);
    assert_eq!((&made["undeclared"], count(admin.json("workspace list"))), (&json!(["net"]), 2));
    assert_lacks("the export", admin.cli("sync --export").text(), &["after", "watch", "previews", "drift", "tfvars"]);
    assert_eq!(sync(admin, "--yes", &bare).json()["changes"], json!([]));
    admin.verified_audit();
}

#[test]
fn every_mistake_names_its_line_and_nothing_is_changed() {
    let world = idle_with_roots();
    let wrong = file(&[
        "name: fine, dir: net",
        "name: a, dir: net, auto-aply: true",
        "name: b, repo: infar",
        "name: c, dir: nowhere",
        "name: d, dir: net, branch: gone",
        "name: e, dir: net, var_files: [absent.tfvars]",
        "name: f, dir: net, after: [fien]",
        "name: g, dir: net, after: [h]",
        "name: h, dir: net, after: [g]",
        "name: i, dir: net, drift: daily, labels: ['two words']",
        "name: j, dir: net, state: external",
        "name: fine",
    ]);

    let told = sync(&world.admin, "--yes", &wrong).refused();

    for (line, words) in [
        (5, "Did you mean `auto_apply`?"),
        (6, "Did you mean `infra`?"),
        (7, "nowhere does not exist"),
        (8, "no branch gone"),
        (9, "absent.tfvars"),
        (10, "Did you mean `fine`?"),
        (11, "g -> h -> g"),
        (13, "five fields"),
        (13, "cannot be a label"),
        (14, "declares no backend"),
        (15, "also on line 4"),
    ] {
        let place = format!("-:{line}: ");
        assert!(told.lines().any(|one| one.contains(&place) && one.contains(words)), "{line}, {words}: {told}");
    }
    let forced = world.admin.call("POST", "/orgs/default/sync", Some(&json!({"file": wrong, "digest": ""})));
    assert_says(forced.expect(400)["message"].text(), &["Line 5"]);
    assert_eq!(world.admin.json("workspace list"), json!([]));
}

#[test]
fn only_what_was_shown_is_made_and_only_by_those_who_could_by_hand() {
    let world = idle_with_roots();
    let admin = &world.admin;
    sync(admin, "--yes", &file(&["name: net, dir: net", "name: app, dir: app"])).json();
    let wanted = file(&["name: net, dir: net, labels: [core]", "name: later, dir: app"]);
    let digest = sync(admin, "--dry-run", &wanted).json()["digest"].text().to_owned();
    admin.json("workspace update net --label other");

    assert_says(&sync(admin, &format!("--digest {digest}"), &wanted).refused(), &["changed since"]);
    assert_eq!(count(admin.json("workspace list")), 2);

    let viewer = admin.service("ci", "viewer");
    assert_says(&sync(&viewer, "--yes", &wanted).refused(), &["-:4: You cannot change net", "cannot create later"]);
    let checked = sync(&viewer, "--check", &file(&["name: unmerged, dir: not/yet"])).json();
    assert_eq!((outline(&checked), &checked["digest"]), (vec!["unmerged create at_once".to_owned()], &json!(null)));

    let (nia, _) = admin.invite("nia", "--role admin --workspace net");
    assert_says(&sync(&nia, "--yes", &wanted).refused(), &["cannot create later"]);
    assert_eq!(admin.workspace("net")["labels"], json!(["other"]));
    assert_lacks("her export", nia.cli("sync --export").text(), &["app"]);
    let own = sync(&nia, "--yes", &file(&["name: net, dir: net, labels: [core]"])).json();
    assert_eq!((&own["undeclared"], &admin.workspace("net")["labels"]), (&json!([]), &json!(["core"])));
}
