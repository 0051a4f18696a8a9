//! Choosing, downloading and verifying engines.

use std::fs;

use interlock_integration_tests::*;
use serde_json::json;

use super::hosts::{Site, tool};
use super::packages::{Signer, platform, sha256, zipped};
use super::replace_runner;

const APP: &str = "resource \"terraform_data\" \"app\" {}\n";

struct Makers {
    site: Site,
    signer: Signer,
}

impl Makers {
    /// Gives the path of its files, up to their endings.
    fn release(&self, engine: &str, version: &str, executable: &[u8]) -> String {
        let (prefix, signature) = if engine == "tofu" { ("v", "gpgsig") } else { ("", "sig") };
        let path = format!("/{engine}/{prefix}{version}/{engine}_{version}");
        let archive = zipped(&[("LICENSE", b"Use it well."), (engine, executable)]);
        let other = format!("{}  {engine}_{version}_plan9_mips.zip", "0".repeat(64));
        let checksums = format!("{other}\n{}  {engine}_{version}_{}.zip\n", sha256(&archive), platform());
        self.site.put(&format!("{path}_SHA256SUMS.{signature}"), self.signer.sign(&checksums));
        self.site.put(&format!("{path}_SHA256SUMS"), checksums);
        self.site.put(&format!("{path}_{}.zip", platform()), archive);
        path
    }
}

fn real_version(engine: &str) -> String {
    let answer = tool(real_engine(engine), &std::env::temp_dir()).arg("version").text();
    answer.split_whitespace().nth(1).unwrap().trim_start_matches('v').to_owned()
}

fn requiring(constraint: &str) -> String {
    format!("terraform {{\n  required_version = \"{constraint}\"\n}}\n{APP}")
}

#[test]
fn p3_an_engine_is_chosen_downloaded_once_verified_and_the_same_for_the_apply() {
    let makers = Makers { site: Site::http(), signer: Signer::new() };
    let (site, tofu, terraform) = (&makers.site, real_version("tofu"), real_version("terraform"));
    makers.release("tofu", &tofu, &fs::read(real_engine("tofu")).unwrap());
    site.put("/tofu/api.json", json!({"versions": [{"id": "9.0.0-rc1"}, {"id": tofu}, {"id": "1.9.0"}]}).to_string());
    let launcher = format!("#!/bin/sh\nexec '{}' \"$@\"\n", real_engine("terraform").display());
    makers.release("terraform", &terraform, launcher.as_bytes());
    site.put("/terraform/index.json", json!({"versions": {"1.5.7": {}, (&terraform): {}}}).to_string());
    let mut world = World::with_engines(|engines| {
        engines.before("version", "echo v1.8.0; exit");
        let options = ServerOptions::default().env("PATH", engines.search_path());
        let options = options.flag("--tofu-source", &format!("{}/tofu", site.url));
        let options = options.flag("--terraform-source", &format!("{}/terraform/", site.url));
        options.flag("--engine-keyring", makers.signer.public_key().to_str().unwrap())
    });
    let admin = world.admin.clone();
    world.repo.write("envs/.opentofu-version", format!("\u{feff}# Ours\r\nv{tofu}\r\n")).write("envs/a/main.tf", APP);
    world.repo.write("new/main.tf", requiring(">= 1.9")).write("any/main.tf", requiring("~> 1.6"));
    world.repo.commit("Ask for versions");

    let names = ["filed --dir envs/a", "required --dir new", "other --dir new --engine terraform", "any --dir any"];
    let created = names.map(|words| admin.json(format!("workspace create {words} --repo infra")));
    let runs = created.map(|new| admin.settle(&admin.newest_run(new["name"].text())).expect("awaiting_approval"));
    let [filed, required, other, any] = &runs;
    for (run, engine, reason) in [
        (filed, format!("tofu {tofu}"), "signature verified, since envs/.opentofu-version:2 asks for"),
        (required, format!("tofu {tofu}"), "new/main.tf:2 requires >= 1.9"),
        (other, format!("terraform {terraform}"), "Downloaded"),
        (any, "tofu 1.8.0".to_owned(), "From the runner's PATH, since any/main.tf:2 requires ~> 1.6"),
    ] {
        assert_eq!(run["engine"], engine);
        assert_says(run["engine_reason"].text(), &[reason]);
        assert_says(&admin.log(run), &[reason]);
    }
    assert_eq!((site.downloads(), world.engines.count("plan")), (2, 1));

    // On another runner, one apply finds its engine at the source, and the other finds only another build.
    replace_runner(&mut world);
    let wrapper = world.engines.directory.join("tofu");
    fs::write(&wrapper, fs::read_to_string(&wrapper).unwrap() + "# Rebuilt.\n").unwrap();
    admin.apply(other);
    admin.release(any);
    assert_says(admin.settle(any).expect("failed").error(), &["another build of 1.8.0", "nothing was changed"]);
    assert_eq!((site.downloads(), world.engines.count("apply")), (3, 0));

    for (pin, phrase) in [("newest", "not a version"), ("1.5.7", "from 1.6 on"), ("../1.9.0", "not a version")] {
        assert_says(&admin.refused(format!("workspace update filed --engine-version {pin}")), &[phrase]);
    }
    admin.show(filed).expect("awaiting_approval");
    let ran = world.outside.record("ran");
    let forged = format!("#!/bin/sh\n{ran}\necho OpenTofu v1.9.9\n");
    let swapped = makers.release("tofu", "1.9.1", b"the maker's");
    site.put(&format!("{swapped}_{}.zip", platform()), zipped(&[("tofu", forged.as_bytes())]));
    let unsigned = makers.release("tofu", "1.9.2", forged.as_bytes());
    site.put(&format!("{unsigned}_SHA256SUMS.gpgsig"), makers.signer.sign("other checksums"));
    makers.release("tofu", "1.9.3", b"#!/bin/sh\necho OpenTofu v1.9.9\n");
    for (pin, phrase) in [
        ("1.9.1", "where its release lists"),
        ("1.9.2", "no good signature"),
        ("1.9.3", "says that it is 1.9.9"),
        ("1.9.4", "404"),
        ("7.0", "no release that fits"),
    ] {
        admin.json(format!("workspace update filed --engine-version {pin}"));
        assert_eq!(admin.workspace("filed")["engine_version"], pin);
        assert_says(admin.plan("filed").expect("failed").error(), &[&format!("pins {pin}"), "PATH has 1.8.0", phrase]);
    }
    admin.show(filed).expect("stale");
    assert_eq!(world.outside.ledger(), [""; 0], "a forged engine was started");
    admin.json("workspace update filed --clear-engine-version");
    assert!(admin.workspace("filed")["engine_version"].is_null());
}
