//! The provider cache.

use std::fs;

use interlock_integration_tests::*;
use serde_json::json;

use super::hosts::Site;
use super::packages::{null_provider, platform, sha256};
use super::replace_runner;

const CONFIG: &str = r#"terraform {
  required_providers {
    null = { source = "example.com/acme/null" }
  }
}
resource "null_resource" "app" {}
"#;
const ARCHIVE: &str = "/example.com/acme/null/null.zip";
const OF_ANOTHER_PLATFORM: &str = "h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";

fn lock(hashes: &[&str]) -> String {
    format!("provider \"example.com/acme/null\" {{\n  version = \"1.0.0\"\n  hashes = {hashes:?}\n}}\n")
}

#[test]
#[ignore = "slow"]
fn f14_f15_providers_are_cached_for_those_who_can_be_sure_of_them() {
    let (mirror, genuine) = (Site::https(), null_provider("genuine"));
    mirror.put("/example.com/acme/null/index.json", json!({"versions": {"1.0.0": {}}}).to_string());
    mirror.put("/example.com/acme/null/1.0.0.json", json!({"archives": {platform(): {"url": ARCHIVE}}}).to_string());
    mirror.put(ARCHIVE, genuine.clone());
    let options = ServerOptions::default().without("--provider-mirror").env("SSL_CERT_FILE", mirror.certificate());
    let mut world = World::with(options.flag("--provider-network-mirror", &mirror.url).without_runner());
    let (admin, copied_lock) = (world.admin.clone(), world.outside.path("lock"));
    let from_a_laptop = lock(&[OF_ANOTHER_PLATFORM, &format!("zh:{}", sha256(&genuine))]);
    world.repo.write("main.tf", CONFIG).write("laptop/main.tf", CONFIG).write("foreign/main.tf", CONFIG);
    world.repo.write("laptop/.terraform.lock.hcl", from_a_laptop);
    world.repo.write("foreign/.terraform.lock.hcl", lock(&[OF_ANOTHER_PLATFORM])).commit("Use a provider");

    let names: Vec<String> = (0..10).map(|number| format!("w{number}")).collect();
    for (name, engine) in names.iter().zip(["tofu", "terraform"].into_iter().cycle()) {
        admin.json(format!("workspace create {name} --repo infra --engine {engine}"));
    }
    let cache = world.root().join("data/runner/providers");
    let notices = || {
        let files = files_below(&cache).into_iter().filter(|file| file.ends_with("NOTICE"));
        files.map(|file| fs::read_to_string(file).unwrap()).collect::<Vec<_>>()
    };
    world.server.set_flag("--jobs", "10");
    world.server.restart();
    let first: Vec<Run> =
        names.iter().map(|name| admin.wait_for_status(&admin.newest_run(name), "awaiting_approval")).collect();
    assert_eq!((notices(), mirror.downloads()), (vec!["genuine".to_owned()], 10));

    // Again without a lock file, then with one that has only the archive's hash, then with the content's.
    admin.plan("w0").expect("awaiting_approval");
    assert_eq!(mirror.downloads(), 10);
    world.workspace("laptop", "--dir laptop --engine terraform").expect("awaiting_approval");
    world.engines.before("plan", &format!("cp .terraform.lock.hcl '{}'", copied_lock.display()));
    let laptop = admin.plan("laptop").expect("awaiting_approval");
    world.repo.git("switch --create locked");
    world.repo.write(".terraform.lock.hcl", fs::read(&copied_lock).unwrap()).commit("Lock the provider");
    world.workspace("locked", "--branch locked").expect("awaiting_approval");
    assert_eq!(mirror.downloads(), 11);

    let mend = format!("tofu providers lock -platform={}", platform());
    assert_says(
        world.workspace("foreign", "--dir foreign --branch main").expect("failed").error(),
        &["acme/null", &mend],
    );

    // Another runner verifies what it fetches for an apply.
    replace_runner(&mut world);
    mirror.put(ARCHIVE, null_provider("forged"));
    admin.release(&first[1]);
    assert_says(admin.settle(&first[1]).expect("failed").error(), &["acme/null", "checksum", "nothing was changed"]);

    // What another organization got under that name is no answer for this one.
    admin.json("org create rival");
    let rival = admin.in_org("rival");
    rival.cli("repo add infra").arg(&world.repo.path).json();
    rival.json("workspace create w2 --repo infra --branch main");
    rival.settle(&rival.newest_run("w2")).expect("awaiting_approval");
    assert_eq!(notices(), ["forged"]);
    mirror.put(ARCHIVE, genuine);
    let used = "$(cat .terraform/providers/*/*/*/*/*/NOTICE)";
    world.engines.before("apply", &world.outside.record(used));
    admin.apply(&laptop);
    assert_eq!(world.outside.ledger(), ["genuine"]);
}
