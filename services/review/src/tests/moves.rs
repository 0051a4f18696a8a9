//! The `moved` blocks that findings offer, pasted and planned by both real engines.

use super::sandbox::Sandbox;
use super::*;
use crate::{Action, FindingKind};

const MODULE: &str = "variable \"name\" {}\n\
    resource \"terraform_data\" \"disk\" { triggers_replace = var.name }\n\
    resource \"terraform_data\" \"mount\" { triggers_replace = terraform_data.disk.id }\n";

fn call(name: &str, body: &str) -> String {
    format!("module \"{name}\" {{\nsource = \"./m\"\n{body}\n}}\n")
}

fn offered(review: &Review, kind: FindingKind) -> String {
    review.findings.iter().filter(|finding| finding.kind == kind).filter_map(|finding| finding.hcl.clone()).collect()
}

fn not_moved(review: &Review) -> Vec<String> {
    let others = review.lines.iter().filter(|line| line.action != Action::Move);
    others.map(|line| format!("{} {}", line.action, line.address)).collect()
}

#[test]
fn the_blocks_offered_for_renames_leave_no_destroy() {
    let odd = r#"["a.b", "say \"hi\"", "$${x}"]"#;
    let counted = |name| data(name, "count = 3\ninput = \"counted ${count.index}\"");
    let before = [
        data("net", "triggers_replace = \"net\"")
            + &data("subnet", "triggers_replace = [\"subnet\", terraform_data.net.id]"),
        counted("old"),
        data("keys", &format!("count = 3\ntriggers_replace = {odd}[count.index]")),
        call("first", "name = \"first\""),
        data("loose", "triggers_replace = \"wrapped\""),
    ];
    let after = [
        data("vpc", "triggers_replace = \"net\"")
            + &data("lan", "triggers_replace = [\"subnet\", terraform_data.vpc.id]"),
        counted("new"),
        data("keys", &format!("for_each = toset({odd})\ntriggers_replace = each.key")),
        call("second", "name = \"first\""),
        call("wrapper", "name = \"wrapped\""),
    ];
    for mut sandbox in Sandbox::for_each_engine() {
        sandbox.write("m/main.tf", MODULE);
        sandbox.set_up(&before.concat());
        let blocks = offered(&sandbox.plan(&after.concat(), &[]).review, FindingKind::LooksLikeRename);
        assert_eq!(blocks.matches("moved {").count(), 8, "{blocks}");
        assert!(blocks.contains("from = module.first\n") && blocks.contains("from = terraform_data.old\n"), "{blocks}");
        let pasted = sandbox.plan(&(after.concat() + &blocks), &[]).review;
        assert_eq!(not_moved(&pasted), ["create module.wrapper.terraform_data.mount"]);
    }
}

#[test]
fn no_block_is_offered_for_what_would_be_replaced_all_the_same() {
    let user = |name, of| data(name, &format!("input = \"user\"\ntriggers_replace = terraform_data.{of}.id"));
    for mut sandbox in Sandbox::for_each_engine() {
        sandbox.set_up(&(data("a", "triggers_replace = 1") + &user("old", "a")));
        let review = sandbox.plan(&(data("b", "triggers_replace = 2") + &user("new", "b")), &[]).review;
        assert_eq!(finding_kinds(&review), [""; 0]);
    }
}

#[test]
fn the_blocks_offered_for_an_index_shift_leave_only_the_destroy_that_was_meant() {
    let counted = |names: &str| {
        let repeat = format!("count = length({names})");
        data("t", &format!("{repeat}\ntriggers_replace = {names}[count.index]"))
            + &call("m", &format!("{repeat}\nname = {names}[count.index]"))
    };
    let keyed = |names: &str| {
        let repeat = format!("for_each = toset({names})");
        data("t", &format!("{repeat}\ntriggers_replace = each.key")) + &call("m", &format!("{repeat}\nname = each.key"))
    };
    for mut sandbox in Sandbox::for_each_engine() {
        sandbox.write("m/main.tf", MODULE);
        sandbox.set_up(&counted(r#"["a", "b", "c\"", "d"]"#));
        let shorter = r#"["a", "c\"", "d"]"#;
        let review = sandbox.plan(&counted(shorter), &[]).review;
        assert_eq!(finding_kinds(&review), ["index_shift", "index_shift"]);
        let pasted = sandbox.plan(&(keyed(shorter) + &offered(&review, FindingKind::IndexShift)), &[]).review;
        let meant = ["module.m[1].terraform_data.disk", "module.m[1].terraform_data.mount", "terraform_data.t[1]"];
        assert_eq!(not_moved(&pasted), meant.map(|address| format!("delete {address}")));
    }
}
