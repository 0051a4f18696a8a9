//! Pull requests whose code nobody with write access has vouched for.

use interlock_integration_tests::*;
use serde_json::json;

use super::{Team, run_in, thing};

#[test]
fn a_fork_is_planned_only_at_the_commit_and_in_the_workspaces_that_a_person_allowed() {
    let team = Team::start(Forge::Gitea, ServerOptions::default().without_runner());
    let (admin, forge) = (&team.world.admin, &team.forge);
    for name in ["shop", "bank"] {
        team.add_workspace(name, &[("main.tf", &thing("orders", "v1"))], "");
    }
    forge.add_reader("eve");
    let mut pull = forge.open_fork_pull("eve", "Help out", |repo| repo.write("shop/main.tf", thing("orders", "v2")));
    let seen = team.seen(&pull);
    assert_eq!([&seen["stage"], &seen["trust"]], ["needs_allowance", "fork"]);

    let (number, first_head) = (pull.number, pull.head.clone());
    let allow = |commit: &str| format!("pull allow app {number} --commit {commit}");
    let olga = admin.invite("olga", "--role operator --workspace shop").0;
    assert_says(&team.world.person("vi", "viewer").refused(allow(&first_head)), &["operator"]);
    assert_says(&admin.service("ci", "admin").refused(allow(&first_head)), &["A person"]);
    assert_says(&olga.refused(allow(&first_head[..12])), &["full hash"]);
    assert_says(&olga.refused(format!("pull preview app {number}")), &["from a fork", "pull allow"]);
    assert!(team.previews_in("shop").is_empty());
    let first = run_in(&olga.json(allow(&first_head)));
    assert_eq!(run_in(&olga.json(allow(&first_head))).id(), first.id());
    let allowed = admin.events("kind=pull.allowed");
    assert_eq!((allowed.each("actor"), allowed[0]["details"]["commit"].text()), (vec!["olga"], &*first_head));

    forge.push(&mut pull, |repo| repo.write("bank/main.tf", thing("orders", "v2")));
    assert_eq!(team.seen(&pull)["stage"], "needs_allowance");
    admin.show(&first).expect("cancelled");
    assert_says(&admin.refused(allow(&first_head)), &[&pull.head]);
    assert_says(&olga.refused(allow(&pull.head)), &["each workspace"]);
    assert_eq!(olga.json(format!("pull show app {number}"))["previews"].each("workspace"), ["shop"]);
    admin.json(allow(&pull.head));
    assert_eq!([team.previews_in("shop").len(), team.previews_in("bank").len()], [2, 1]);

    // Another base brings another workspace, which nobody has allowed.
    let project = forge.clone_url.trim_end_matches(".git").splitn(4, '/').last().unwrap();
    let call = |method: &str, path: &str, body: serde_json::Value| {
        let call = request(method, &format!("{}/repos/{project}/{path}", forge.api_url)).bearer_auth(&forge.token);
        send(call.header("Content-Type", "application/json").body(body.to_string())).expect(201);
    };
    call("POST", "branches", json!({"new_branch_name": "release"}));
    admin.json("workspace create staged --repo app --dir shop --branch release");
    call("PATCH", &format!("pulls/{number}"), json!({"base": "release"}));
    let seen = team.seen_when(&pull, |seen| seen["base_branch"] == "release");
    assert_eq!((seen["stage"].text(), seen["previews"].each("workspace")), ("needs_allowance", vec!["staged"]));
    assert!(team.previews_in("staged").is_empty());
    assert_eq!(team.previews_in("bank")[0].status(), "cancelled");
    assert!(olga.json("pull list").list().is_empty());
}

#[test]
fn a_branch_of_the_repository_waits_too_if_its_author_may_not_write() {
    let team = Team::start(Forge::GitHub, ServerOptions::default().without_runner());
    team.add_workspace("shop", &[("main.tf", &thing("orders", "v1"))], "");
    team.forge.add_reader("eve");
    let pull = team.forge.open_pull("eve", "Last words", |repo| repo.write("shop/main.tf", thing("orders", "v2")));
    let seen = team.seen(&pull);
    assert_eq!([&seen["stage"], &seen["trust"]], ["needs_allowance", "no_write_access"]);
    assert!(team.previews_in("shop").is_empty());
}

#[test]
fn f18_the_submodule_that_a_fork_pins_is_fetched_only_once_that_is_allowed() {
    let team = Team::start(Forge::GitHub, ServerOptions::default());
    let (admin, forge, library) = (&team.world.admin, &team.forge, Repo::create(&team.world.root().join("library")));
    let host = GitHost::serve(&library, "reader-token");
    let url = host.url.replace("//", "//reader:reader-token@");
    let release = |name| library.write("db/main.tf", thing(name, "v1")).commit(name);
    let pin = |repo: &Repo, commit: &str| {
        std::fs::create_dir_all(repo.path.join("lib")).unwrap();
        repo.write(".gitmodules", format!("[submodule \"lib\"]\n\tpath = lib\n\turl = {url}\n"));
        repo.git(format!("update-index --add --cacheinfo 160000,{commit},lib"));
    };
    forge.commit("Pin the library", |repo| {
        pin(repo, &release("orders"));
        repo
    });
    team.add_workspace("shop", &[("main.tf", "module \"db\" {\n  source = \"../lib/db\"\n}\n")], "");
    admin.json("workspace create within --repo app --dir lib/db");

    let newer = release("invoices");
    forge.add_reader("eve");
    let pull = forge.open_fork_pull("eve", "Update the library", |repo| {
        pin(repo, &newer);
        repo
    });
    let base = forge.commit("Explain", |repo| repo.write("README.md", "Hello"));
    let seen = team.seen_when(&pull, |seen| seen["base_commit"] == *base);
    assert_eq!((seen["stage"].text(), seen["previews"].each("workspace")), ("needs_allowance", vec!["shop", "within"]));
    let mirror = team.world.server.data().join("git").join(team.webhook.url.rsplit('/').next().unwrap());
    let is_fetched = || {
        library
            .git(format!("--git-dir {} cat-file --batch-check --batch-all-objects", mirror.display()))
            .contains(&newer)
    };
    assert!(!is_fetched());

    let allowed = admin.json(format!("pull allow app {} --commit {}", pull.number, pull.head));
    let lines = |place: usize| admin.settle(&Run(allowed["previews"][place]["run"].clone())).expect("planned").lines();
    assert_eq!(
        [lines(0), lines(1)],
        [["create module.db.terraform_data.invoices"], ["create terraform_data.invoices"]]
    );
    assert!(is_fetched());
}
