//! Reviews of plans that both real engines make during the test.

use std::process::Command;

use super::sandbox::Sandbox;
use super::*;
use crate::{Secrets, Verdict};

const GUARD: &str = "lifecycle { prevent_destroy = true }";

#[test]
fn p4_an_instance_that_a_move_leaves_behind_loses_its_guard() {
    for mut sandbox in Sandbox::for_each_engine() {
        sandbox.set_up(&data("old", &format!("count = 2\n{GUARD}")));
        let moved = "moved {\nfrom = terraform_data.old[0]\nto = terraform_data.new\n}\n";
        let review = sandbox.plan(&(data("new", GUARD) + moved), &[]).review;
        assert_eq!(overrides(&review), ["prevent_destroy_removed terraform_data.old main.tf:3"]);
        assert_eq!(review.items()[0].address.as_deref(), Some("terraform_data.old[1]"));
        assert!(review.items()[0].stateful);
    }
}

#[test]
fn p4_a_guard_in_a_downloaded_module_is_watched() {
    for mut sandbox in Sandbox::for_each_engine() {
        let git = |arguments: &str| {
            let mut git = Command::new("git");
            git.args(["-c", "user.name=Sample", "-c", "user.email=sample@example.com"]).args(arguments.split(' '));
            git.current_dir(sandbox.path().join("origin")).env("GIT_CONFIG_GLOBAL", "/dev/null");
            assert!(git.output().unwrap().status.success());
        };
        for (tag, guard) in [("v1", GUARD), ("v2", "")] {
            sandbox.write("origin/db/main.tf", data("db", guard));
            ["init", "add .", "commit -m module", &format!("tag {tag}")].into_iter().for_each(git);
        }
        let origin = sandbox.path().join("origin");
        let call = |tag| format!("module \"m\" {{ source = \"git::file://{}//db?ref={tag}\" }}", origin.display());
        sandbox.set_up(&call("v1"));
        let expected = "prevent_destroy_removed module.m.terraform_data.db .terraform/modules/m/db/main.tf:1";
        assert_eq!(overrides(&sandbox.plan(&call("v2"), &[]).review), [expected]);
    }
}

#[test]
fn the_guard_is_read_as_on_exactly_when_the_engine_enforces_it() {
    let json = |guard| {
        format!(r#"{{"resource":{{"terraform_data":{{"db":{{"lifecycle":{{"prevent_destroy":{guard}}}}}}}}}}}"#)
    };
    for mut sandbox in Sandbox::for_each_engine() {
        let odd = "input = { for k, v in {} : k => v\n&& v }";
        let main = data("db", &format!("{odd}\n{GUARD}"));
        sandbox.set_up(&main);
        for (file, text) in [
            ("a_override.tf", data("db", "lifecycle { create_before_destroy = true }")),
            ("b_override.tf", data("db", "lifecycle { prevent_destroy = \"0\" }")),
            ("b_override.tf.json", json("\"true\"")),
            ("b_override.tofu.json", json("false")),
            (
                "override.tf",
                format!("\u{feff}{}", data("db", "lifecycle { prevent_destroy = !false }")).replace('\n', "\r\n"),
            ),
            ("override.tofu", String::new()),
        ] {
            sandbox.write(file, text);
            let review = sandbox.plan(&main, &["-destroy"]).review;
            let read = (finding_kinds(&review), review.overrides.iter().filter(|found| found.needs_sign_off).count());
            let enforced = review.verdict == Verdict::Blocked;
            assert_eq!(
                read,
                if enforced { (vec!["prevent_destroy_blocked".to_owned()], 0) } else { (vec![], 1) },
                "{file}"
            );
        }
    }
}

#[test]
fn a_targeted_plan_is_partial_and_a_failed_condition_blocks() {
    for mut sandbox in Sandbox::for_each_engine() {
        sandbox.set_up(&(data("a", "") + &data("b", "")));
        let changed = data("a", "input = 1") + &data("b", "");
        assert_eq!(finding_kinds(&sandbox.plan(&changed, &["-target=terraform_data.a"]).review), ["partial_plan"]);
        let condition = "lifecycle {\nprecondition {\ncondition = path.module == \"\"\nerror_message = \"No.\"\n}\n}";
        let review = sandbox.plan(&(data("a", "input = 1") + &data("b", condition)), &[]).review;
        assert_eq!((review.verdict, finding_kinds(&review)), (Verdict::Blocked, vec!["plan_errored".to_owned()]));
    }
}

#[test]
fn p8_copies_that_lost_their_mark_stay_hidden() {
    let source = r#"input = { open = "visible", list = [sensitive("first-secret")], flag = sensitive(true),
        map = sensitive({ "second-secret" = "third<secret>\nfourth-secret" }) }"#;
    let copy = "input = jsonencode(terraform_data.source.output.map)";
    for mut sandbox in Sandbox::for_each_engine() {
        sandbox.set_up(&(data("source", source) + &data("copy", copy)));
        let review = sandbox.plan("", &[]).review;
        let mut secrets = Secrets::default();
        secrets.add_from_state(&sandbox.state());
        for text in [shown(&review), secrets.masker().mask(str::from_utf8(&sandbox.state()).unwrap())] {
            assert!(text.contains("visible") && !text.contains("secret"), "{text}");
        }
        let flags = review.lines.iter().flat_map(|line| &line.attributes).filter(|found| found.path.ends_with("flag"));
        assert_eq!(flags.map(|flag| flag.sensitive).collect::<Vec<_>>(), [true]);
    }
}
