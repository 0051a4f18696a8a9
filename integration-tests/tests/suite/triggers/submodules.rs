//! Modules that live in git submodules.

use interlock_integration_tests::*;

use super::monorepo::call;

fn pin(repo: &Repo, url: &str, commit: &str) -> String {
    let listing = format!("[submodule \"lib\"]\n\tpath = vendor/lib\n\turl = {url}\n");
    std::fs::create_dir_all(repo.path.join("vendor/lib")).unwrap();
    repo.write(".gitmodules", listing).git(format!("update-index --add --cacheinfo 160000,{commit},vendor/lib"));
    repo.commit("Pin the library")
}

#[test]
fn f18_a_submodule_is_checked_out_at_its_pinned_commit_and_its_pointer_plans() {
    let world = World::start();
    let (repo, admin, library) = (&world.repo, &world.admin, Repo::create(&world.root().join("library")));
    let release = |version| library.write("db/main.tf", world.outside.resource("orders", version)).commit(version);
    let (first, second, _newest) = (release("v1"), release("v2"), release("v3"));
    repo.write("prod/main.tf", call("db", "../vendor/lib/db")).write("other/main.tf", "# Nothing yet.\n");
    pin(repo, "../library", &first);
    admin.apply(&world.workspace("prod", "--dir prod"));
    assert_eq!(world.outside.ledger(), ["create orders v1"]);
    world.workspace("other", "--dir other").expect("no_changes");

    pin(repo, "../library", &second);
    let run = admin.settle(&world.announce());
    assert_says(run["trigger"].text(), &["vendor/lib (through module.db) changed"]);
    admin.apply(&run);
    assert_eq!(world.outside.ledger().last().unwrap(), "create orders v2");

    pin(repo, "../library", &"1".repeat(40));
    assert_says(admin.settle(&world.announce()).expect("failed").error(), &["vendor/lib", "pinned commit"]);
    assert_eq!(admin.runs("other").len(), 1);
    admin.plan("other").expect("no_changes");
}

#[test]
fn f18_a_submodule_gets_the_token_only_from_the_repositorys_own_host() {
    const TOKEN: &str = "token-that-both-hosts-take";
    let world = World::without_runner();
    let (repo, admin, library) = (&world.repo, &world.admin, Repo::create(&world.root().join("library")));
    let pinned = library.write("main.tf", "# A library.\n").commit("Begin");
    let (own_host, other_host) = (GitHost::serve(repo, TOKEN), GitHost::serve(&library, TOKEN));
    repo.write("main.tf", call("lib", "./vendor/lib"));
    admin.cli("repo add hosted --token-stdin").arg(&own_host.url).stdin(TOKEN).json();

    pin(repo, &other_host.url, &pinned);
    assert_says(&admin.refused("workspace create prod --repo hosted"), &["vendor/lib", "asks for credentials"]);
    pin(repo, library.path.to_str().unwrap(), &pinned);
    assert_says(&admin.refused("workspace create prod --repo hosted"), &["a path on the server"]);

    // The own host serves one repository at every path, so the library becomes a branch of it.
    repo.git(format!("fetch {} main:library", library.path.display()));
    pin(repo, "../library.git", &pinned);
    admin.json("workspace create prod --repo hosted");
    assert_eq!(admin.json("triggers show prod")["watched"].each("path"), ["./", "vendor/lib/", "vendor/lib"]);
}
