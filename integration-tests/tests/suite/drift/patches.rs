//! Patches that adopt or ignore drift, applied by git and planned by the engine.

use std::fs;

use interlock_integration_tests::*;
use serde_json::{Value, json};

use super::records::aws::{CONFIG, Console, UNRELATED};
use super::records::{check, file, history, summary};

/// Applies what the command prints, as a person would, and gives the run of that commit.
#[track_caller]
fn merge_patches(world: &World, commands: &[String]) -> Run {
    for command in commands {
        let patch = world.root().join("drift.patch");
        fs::write(&patch, world.admin.cli(command).text()).unwrap();
        world.repo.git(format!("apply --unidiff-zero {}", patch.display()));
    }
    world.repo.commit("Settle the drift");
    world.admin.settle(&world.announce())
}

fn id_of<'a>(records: &'a Value, address: &str) -> &'a str {
    records.find("address", address)["id"].text()
}

#[test]
fn adopting_and_ignoring_lead_to_an_empty_plan() {
    let world = World::start();
    let (admin, source) = (&world.admin, world.outside.path("release"));
    fs::write(&source, "one").unwrap();
    let kept = format!(
        "# Saved on Windows.\ndata \"local_file\" \"release\" {{ filename = {source:?} }}\n\
         resource \"terraform_data\" \"app\" {{\n  input   =  data.local_file.release.content # ours\n}}\n\n# Both patches\n# need context.\nlocals {{}}\n"
    );
    let as_saved = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    world.deploy(&as_saved(format!("{kept}\n{}\n{}", file(&world, "motd", "one"), file(&world, "news", "two"))), "");
    ["motd", "news"].iter().for_each(|name| fs::remove_file(world.outside.path(name)).unwrap());
    fs::write(&source, "two").unwrap();
    let records = check(&world, "prod");
    let (gone, moved) = (id_of(&records, "local_file.motd"), id_of(&records, "terraform_data.app"));

    let pointed = admin.json(format!("drift adopt {moved}"));
    assert_eq!((&pointed["patch"], &pointed["by_hand"][0]["line"]), (&json!(""), &json!(4)));
    assert_says(pointed["by_hand"][0]["why"].text(), &["expression"]);
    assert_says(admin.json(format!("drift ignore {gone}"))["by_hand"][0]["why"].text(), &["cannot ignore"]);

    let adopt_both = format!("drift adopt {gone} {}", id_of(&records, "local_file.news"));
    let run = merge_patches(&world, &[adopt_both, format!("drift ignore {moved}")]);
    let ignoring = kept.replace("ours\n", "ours\n\n  lifecycle {\n    ignore_changes = [input]\n  }\n");
    assert_eq!(fs::read_to_string(world.repo.path.join("main.tf")).unwrap(), as_saved(ignoring));
    assert_eq!((run.lines().len(), run["review"]["overrides"].each("kind")), (0, vec!["ignore_changes_widened"]));
    assert_says(&admin.approval(&run).refused(), &["unsigned"]);
    admin.apply(&run);
    assert_eq!(check(&world, "prod"), json!([]));
    assert_eq!(history(&world, gone), ["found", "ignore_patch", "adopt_patch", "closed"]);
    assert_says(&admin.refused(format!("drift adopt {gone}")), &["gone"]);
    assert_says(&admin.refused(format!("drift adopt --run {}", run.id())), &["nothing to adopt"]);
}

#[test]
#[ignore = "slow: needs moto and the AWS provider"]
fn a_held_fix_is_adopted_and_a_tag_ignored_against_moto() {
    let world = World::start();
    let (admin, console) = (&world.admin, Console::open(&world));
    console.open_ssh();
    admin.json("drift hold prod aws_security_group.web --for 1d --reason Incident");
    let blocked = world.merge(&format!("{CONFIG}{UNRELATED}")).expect("blocked");
    let adopted = merge_patches(&world, &[format!("drift adopt --run {}", blocked.id())]);
    assert_eq!(adopted.lines(), ["create aws_iam_user.newcomer"]);
    admin.apply(&adopted);
    assert!(console.is_ssh_open());

    console.tag("reader", "team", "billing");
    console.tag("scanner", "on call", "ann");
    console.call("iam", &[("Action", "DeleteUser"), ("UserName", "newcomer")]);
    let records = check(&world, "prod");
    assert_eq!(records.list().len(), 3, "{:?}", summary(&records));
    let decisions = [("adopt", "newcomer"), ("adopt", "reader")];
    let commands =
        decisions.map(|(verb, user)| format!("drift {verb} {}", id_of(&records, &format!("aws_iam_user.{user}"))));
    merge_patches(&world, &commands).expect("awaiting_approval");
    let run = merge_patches(&world, &[format!("drift ignore {}", id_of(&records, "aws_iam_user.scanner"))]);
    assert_eq!((run.lines().len(), run["review"]["overrides"].each("kind")), (0, vec!["ignore_changes_widened"]));
    admin.apply(&run);
    admin.plan("prod").expect("no_changes");
    check(&world, "prod");
    assert_eq!(admin.json("drift status prod")["outcome"], "in_sync");
}
