//! Which of a repository's workspaces a push plans. No runner is needed to see that.

use interlock_integration_tests::*;
use serde_json::json;

pub fn call(name: &str, source: &str) -> String {
    format!("module \"{name}\" {{\n  source = \"{source}\"\n}}\n")
}

/// Commits what was written, announces it, and gives the workspaces that got a run of it.
#[track_caller]
fn push<'a>(world: &World, workspaces: &[&'a str]) -> Vec<&'a str> {
    let commit = world.repo.commit("Change something");
    world.admin.json("repo sync infra");
    workspaces.iter().copied().filter(|name| world.admin.newest_run(name)["commit"] == commit).collect()
}

#[test]
fn f8_a_push_plans_the_users_of_what_it_changed_and_says_why() {
    let world = World::without_runner();
    let (repo, admin, all) = (&world.repo, &world.admin, ["app", "dns", "web"]);
    repo.write("envs/app/main.tf", call("a", "../../modules/a")).write("envs/app/queue.tf", "# A queue.\n");
    repo.write("modules/a/main.tf.json", json!({"module": {"b": {"source": "../b"}}}).to_string());
    repo.write("modules/b/main.tf", "locals {\n  motd = file(\"${path.module}/../../data/motd\")\n}\n");
    repo.write("envs/dns/main.tf", "").link("envs/dns/common.tf", "../../shared/common.tf");
    repo.write("shared/common.tf", "").write("envs/web/main.tf", call("b", "../../modules/b"));
    repo.write("data/motd", "one").write("envs/web.tfvars", "").commit("Begin");
    for name in all {
        admin.json(format!("workspace create {name} --repo infra --dir envs/{name}"));
    }
    admin.call("PUT", "workspaces/web/var-files", Some(&json!({"var_files": ["../web.tfvars"]}))).expect(200);
    let change = |path: &str, content: &str| {
        repo.write(path, content);
        push(&world, &all)
    };

    assert_eq!(change("modules/b/more.tf", "# More.\n"), ["app", "web"]);
    let run = admin.show(&admin.newest_run("app"));
    assert_says(run["trigger"].text(), &["main moved to", "modules/b/more.tf (through module.a.module.b) changed"]);
    assert_eq!(run["cause"]["files"].each("module"), ["module.a.module.b"]);
    assert_eq!(change("data/motd", "two"), ["app", "web"]);
    let shown = admin.cli(format!("run show {}", admin.newest_run("web").id())).text();
    assert_says(&shown, &["data/motd", "read by module.b at modules/b/main.tf:2"]);
    assert_eq!(change("shared/common.tf", "# Shared.\n"), ["dns"]);
    assert_eq!(change("envs/web.tfvars", "# Later.\n"), ["web"]);
    assert_eq!(change("envs/.opentofu-version", "1.11.5\n"), all);
    assert!(change("data/other", "").is_empty() && change("modules/b/README.md", "# B\n").is_empty());
    assert!(push(&world, &all).is_empty());
    repo.git("mv envs/app/queue.tf envs/dns/queue.tf");
    assert_eq!(push(&world, &all), ["app", "dns"]);

    assert_eq!(change("modules/a/broken.tf", "module \"c\" {\n"), ["app"]);
    assert_eq!(change("data/other", "anything"), ["app"]);
    assert_says(admin.newest_run("app")["trigger"].text(), &["data/other", "modules/a/broken.tf:1 cannot be parsed"]);

    repo.git("reset --hard HEAD~1");
    assert_eq!(push(&world, &all), all);
    assert_says(admin.newest_run("dns")["trigger"].text(), &["rewritten"]);
}

#[test]
fn f4_a_waiting_run_gives_way_when_it_is_to_read_a_file_that_a_later_push_changed() {
    let world = World::without_runner();
    let (repo, admin) = (&world.repo, &world.admin);
    repo.write("app/main.tf", "variable \"size\" {}\n").write("sizes.tfvars", "size = 1\n").commit("Begin");
    admin.json("workspace create app --repo infra --dir app");
    let waiting = admin.newest_run("app");
    repo.write("sizes.tfvars", "size = 2\n");
    assert!(push(&world, &["app"]).is_empty());

    admin.call("PUT", "workspaces/app/var-files", Some(&json!({"var_files": ["../sizes.tfvars"]}))).expect(200);

    assert_says(admin.run_of("app", &repo.head())["trigger"].text(), &["sizes.tfvars changed"]);
    admin.show(&waiting).expect("superseded");
}

#[test]
fn patterns_add_and_ignore_paths_but_never_hide_configuration() {
    let world = World::without_runner();
    let (repo, admin) = (&world.repo, &world.admin);
    repo.write("app/main.tf", "locals {\n  sizes = file(\"sizes.yaml\")\n}\n")
        .write("app/sizes.yaml", "")
        .commit("Begin");
    admin.json("workspace create app --repo infra --dir app");
    let plans = |path: &str| {
        repo.write(path, format!("# After {}.\n", repo.head()));
        !push(&world, &["app"]).is_empty()
    };
    assert_says(&admin.refused("triggers set app --path ../scripts"), &["../scripts", "top of the repository"]);

    let set = admin.json("triggers set app --path /scripts/ --ignore app");
    assert_eq!(set["patterns"], json!({"paths": ["scripts"], "ignore": ["app"], "always": false}));
    assert_eq!(set["watched"].each("path"), ["app/", "app/sizes.yaml", "scripts"]);
    for path in ["scripts/a/hook.sh", "app/guards.tf", "app/sizes.yaml", "app/a.auto.tfvars", "app/.terraform.lock.hcl"]
    {
        assert!(plans(path), "{path}");
    }
    // The open run holds the file as it was.
    assert!(plans("app/logo.svg"));
    admin.json(format!("run cancel {}", admin.newest_run("app").id()));
    assert!(!plans("app/logo.svg"));
    assert_eq!(admin.json("triggers show app")["ignored"], json!(["app/logo.svg"]));

    admin.json("triggers clear app");
    assert_says(admin.run_of("app", &repo.head())["trigger"].text(), &["now watches other files", "app/logo.svg"]);
    assert!(!plans("scripts/a/hook.sh"));
    admin.json("triggers set app --always");
    assert!(plans("README.md"));
    let events = admin.events("kind=workspace.triggers_changed");
    assert_eq!((events.list().len(), &events[1]["details"]["before"]), (3, &set["patterns"]));
}
