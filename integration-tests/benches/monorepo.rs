//! A push to, and the discovery of, a repository of a thousand roots.
//!
//! Each root calls a service module and its team's module, and each service module calls a base module. There is no
//! runner, so the figures are the server's own. `ROOTS` sets the size, and `ROUNDS` how often each push is made.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use interlock_integration_tests::figures::{Row, setting};
use interlock_integration_tests::*;
use serde_json::json;

const SERVICES: usize = 50;
const BASES: usize = 10;
const TEAMS: usize = 7;
/// With the other files, each root has twenty.
const CONFIGURATION_FILES: usize = 8;
const TEMPLATES: usize = 10;

fn main() {
    let (roots, rounds) = (setting("ROOTS", 1000), setting("ROUNDS", 5));
    let mut world = World::without_runner();
    write_repository(&world.repo, roots);
    let files = world.repo.git("ls-files").lines().count();
    println!("{}, {roots} roots, {files} files, {rounds} rounds", binary().display());

    let discovery = world.admin.cli("discover --repo infra --force").arg(&world.repo.path);
    let started = Instant::now();
    let found = discovery.arg("--output").arg(world.root().join("interlock.yaml")).json();
    Row::time(format!("discover, {roots} roots"), [started.elapsed()]).under(5000.0).report();
    assert_eq!(found["workspaces"].list().len(), roots);

    for root in 0..roots {
        let new = json!({"name": name(root), "repo": "infra", "branch": "main", "dir": directory(root)});
        world.admin.call("POST", "workspaces", Some(&new)).expect(200);
    }
    world.admin.json("repo sync infra");
    let users = |every: usize| (0..roots).step_by(every).map(name).collect::<BTreeSet<_>>();
    let cases = [
        ("a document", "docs/notes.txt".to_owned(), BTreeSet::new()),
        ("one root's template", format!("{}/templates/0.tftpl", directory(0)), users(roots)),
        ("a service module", "modules/service-0/notes.tf".to_owned(), users(SERVICES)),
        ("a base module", "modules/base-0/notes.tf".to_owned(), users(BASES)),
        ("the version file", ".opentofu-version".to_owned(), users(1)),
    ];
    for (what, path, users) in &cases {
        let times = (0..rounds).map(|_| push(&world, path, users));
        let row = Row::time(format!("A push to {what}, {} of {roots} queued", users.len()), times);
        if what.ends_with("module") { row.under(1000.0).report() } else { row.report() }
    }

    let (_, path, users) = &cases[3];
    world.server.restart();
    let time = push(&world, path, users);
    Row::time(format!("A push just after a restart, {} of {roots} queued", users.len()), [time]).under(1000.0).report();
}

/// The time from the webhook until the runs are queued. Exactly `users` must get one.
fn push(world: &World, path: &str, users: &BTreeSet<String>) -> Duration {
    let commit = world.repo.write(path, format!("# After {}\n", world.repo.head())).commit("Change one file");
    let started = Instant::now();
    world.webhook.push();
    match users.first() {
        // One transaction queues them all.
        Some(user) => drop(world.admin.run_of(user, &commit)),
        None => drop(world.admin.call("POST", "repos/infra/sync", None).expect(200)),
    }
    let time = started.elapsed();
    let workspaces = world.admin.json("workspace list");
    let queued = workspaces.list().iter().filter(|workspace| workspace["latest_run"]["commit"] == commit);
    let queued: BTreeSet<_> = queued.map(|workspace| workspace["name"].text().to_owned()).collect();
    assert_eq!(queued, *users, "after a change of {path}");
    time
}

fn name(root: usize) -> String {
    format!("root-{root:04}")
}

fn directory(root: usize) -> String {
    format!("roots/{}", name(root))
}

fn write_repository(repo: &Repo, roots: usize) {
    let call = |name: &str, source: String| format!("module \"{name}\" {{\n  source = \"{source}\"\n}}\n");
    for base in 0..BASES {
        repo.write(&format!("modules/base-{base}/main.tf"), resources(&format!("base_{base}")));
    }
    for team in 0..TEAMS {
        repo.write(&format!("modules/team-{team}/main.tf"), resources(&format!("team_{team}")));
    }
    for service in 0..SERVICES {
        let config = call("base", format!("../base-{}", service % BASES)) + &resources(&format!("service_{service}"));
        repo.write(&format!("modules/service-{service}/main.tf"), config);
    }
    for root in 0..roots {
        let write = |file: &str, content: String| _ = repo.write(&format!("{}/{file}", directory(root)), content);
        let backend = format!(
            "terraform {{\n  backend \"s3\" {{\n    bucket = \"states\"\n    key = \"{root}\"\n    region = \"eu-west-1\"\n  }}\n}}\n"
        );
        let service = call("service", format!("../../modules/service-{}", root % SERVICES));
        let team = call("team", format!("../../modules/team-{}", root % TEAMS));
        let banner = "locals {\n  banner = templatefile(\"${path.module}/templates/0.tftpl\", { port = 80 })\n}\n";
        write("main.tf", [&backend, &service, &team, banner].concat());
        write("terraform.tfvars", format!("# Root {root}\n"));
        (0..CONFIGURATION_FILES)
            .for_each(|file| write(&format!("part-{file}.tf"), resources(&format!("r{root}_{file}"))));
        (0..TEMPLATES).for_each(|file| write(&format!("templates/{file}.tftpl"), format!("{root} {file} ${{port}}\n")));
    }
    repo.commit("Add the roots");
    repo.git("repack -a -d -q");
}

/// No two files are equal, so none is read for another.
fn resources(name: &str) -> String {
    let resource = |number: usize| {
        format!(
            "resource \"terraform_data\" \"{name}_{number}\" {{\n  input = {{\n    name = \"{name}-${{lower(\"Shop\")}}\"\n    \
             size = {number}\n    tags = merge({{ team = \"shop\" }}, {{ tier = \"web\" }})\n  }}\n}}\n"
        )
    };
    (0..3).map(resource).collect()
}
