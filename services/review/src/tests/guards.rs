//! Changes to guards between two configurations.

use super::*;
use crate::Verdict;

type Tree<'a> = &'a [(&'a str, &'a str)];

const CALL: &str = "module \"m\" { source = \"./m\" }\n";

fn block(name: &str, guard: &str) -> String {
    let guard = if guard.is_empty() { String::new() } else { format!("prevent_destroy = {guard}") };
    format!("resource \"a\" \"{name}\" {{\n  lifecycle {{ {guard} }}\n}}\n")
}

fn moved(from: &str, to: &str) -> String {
    format!("moved {{\n  from = {from}\n  to = {to}\n}}\n")
}

fn case(base: Tree, head: Tree) -> Case {
    Case { base: configuration(base), config: configuration(head), ..Case::default() }
}

fn changes(base: Tree, head: Tree) -> Vec<String> {
    overrides(&case(base, head).review(&plan(&[])))
}

fn in_main(base: &str, head: &str) -> Vec<String> {
    changes(&[("main.tf", base)], &[("main.tf", head)])
}

#[test]
fn p4_every_change_of_a_setting() {
    for (before, now, expected) in [
        ("true", "\"true\"", ""),
        ("true", "false", "prevent_destroy_removed a.b main.tf:2"),
        ("true", "", "prevent_destroy_removed a.b main.tf:1"),
        ("true", "var.x", "guard_unreadable a.b main.tf:2"),
        ("var.x", "false", "guard_unreadable a.b main.tf:2"),
        ("var.x", "var.y", "guard_unreadable a.b main.tf:2"),
        ("!var.x", "! var.x", ""),
        ("var.x", "true", "prevent_destroy_added a.b main.tf:2"),
        ("", "true", "prevent_destroy_added a.b main.tf:2"),
        ("false", "var.x", ""),
        ("false", "", ""),
    ] {
        assert_eq!(in_main(&block("b", before), &block("b", now)).join("; "), expected, "{before} to {now}");
    }
}

#[test]
fn p4_an_unchanged_expression_is_signed_once_it_lets_a_destroy_through() {
    let tree = [("main.tf", &*block("b", "var.x"))];
    let review = case(&tree, &tree).review(&plan(&[bare("a.b", &["delete", "create"])]));
    assert_eq!(overrides(&review), ["guard_unreadable a.b main.tf:2"]);
    assert!(review.lines[0].stateful);
}

#[test]
fn p4_a_guard_hidden_by_another_file_names_that_file() {
    let (on, off) = (block("b", "true"), block("b", "false"));
    let base = [("main.tf", on.as_str())];
    for (file, text, how) in [
        ("override.tf", off.as_str(), "override.tf overrides it"),
        ("main.tofu", &block("b", ""), "reads main.tofu instead of main.tf"),
        ("main.tofu", "", "reads main.tofu instead of main.tf"),
    ] {
        let review = case(&base, &[base[0], (file, text)]).review(&plan(&[]));
        assert_eq!(review.verdict, Verdict::NeedsSignOff);
        assert!(review.overrides[0].message.contains(how), "{}", review.overrides[0].message);
    }
}

#[test]
fn f10_a_guard_goes_with_its_module_call() {
    let child = ("m/main.tf", &*block("b", "true"));
    let review = case(&[("main.tf", CALL), child], &[child]).review(&plan(&[bare("module.m[0].a.b", &["delete"])]));
    assert_eq!(overrides(&review), ["prevent_destroy_removed module.m.a.b m/main.tf:2"]);
    assert!(review.items()[0].stateful);
    assert_eq!((review.lines[0].file.as_deref(), review.lines[0].line), (Some("m/main.tf"), Some(1)));
}

#[test]
fn p4_guards_follow_chains_of_moves_into_modules() {
    let base = [("main.tf", &*block("b", "true"))];
    let main = [CALL, &moved("a.b", "module.old.a.c"), &moved("module.old", "module.m[\"k\"]")].concat();
    let child = |guard| block("d", guard) + &moved("a.c", "a.d");
    assert_eq!(changes(&base, &[("main.tf", &main), ("m/main.tf", &child("true"))]), [""; 0]);
    let weakened = changes(&base, &[("main.tf", &main), ("m/main.tf", &child(""))]);
    assert_eq!(weakened, ["prevent_destroy_removed module.m.a.d m/main.tf:1"]);
}

#[test]
fn p4_one_instance_cannot_slip_out_of_a_guarded_block() {
    let head = [block("b", "true"), block("c", ""), moved("a.b[0]", "a.c")].concat();
    assert_eq!(in_main(&block("b", "true"), &head), ["prevent_destroy_removed a.c main.tf:4"]);
    assert_eq!(in_main(&head, &head), [""; 0], "the move is signed once");
    let shown = plan(&[with(bare("a.c", &["no-op"]), "previous_address", json!("a.b[0]"))]);
    let review = case(&[("main.tf", &head)], &[("main.tf", &head)]).review(&shown);
    assert_eq!(overrides(&review), ["prevent_destroy_removed a.c main.tf:4"]);
}

#[test]
fn p4_a_move_to_no_block_loses_the_guard() {
    assert_eq!(in_main(&block("b", "true"), &moved("a.b", "a.c")), ["prevent_destroy_removed a.b main.tf:2"]);
}

#[test]
fn moves_that_go_in_circles_end() {
    let head = [moved("module.m", "module.m.module.m"), moved("a.b", "module.m.a.b"), moved("module.m.a.b", "a.b")];
    assert_eq!(in_main(&block("b", "true"), &head.concat()), ["prevent_destroy_removed a.b main.tf:2"]);
}

#[test]
fn p4_a_destroy_is_stateful_however_long_ago_the_guard_went() {
    let (guarded, plain, renamed) = (block("b", "true"), block("b", ""), block("c", "") + &moved("a.b", "a.c"));
    let mut guarded_earlier = BTreeSet::new();
    for (base, head) in [(&guarded, &plain), (&plain, &renamed)] {
        let case = Case { guarded_earlier, ..case(&[("main.tf", base)], &[("main.tf", head)]) };
        guarded_earlier = case.run(plan(&[]).to_string().as_bytes()).guarded;
    }
    assert_eq!(Vec::from_iter(&guarded_earlier), ["a.b", "a.c"]);
    let destroy = with(bare("a.d[0]", &["delete"]), "previous_address", json!("a.c"));
    let line = Case { guarded_earlier, ..Case::default() }.review(&plan(&[destroy])).lines.remove(0);
    assert!(line.stateful_because.unwrap().contains("earlier"));
}

#[test]
fn an_unreadable_file_matters_only_when_it_changes() {
    let broken = format!("locals {{\n{}", block("b", "true"));
    let same = case(&[("main.tf", &broken)], &[("main.tf", &broken.replace('\n', "\r\n"))]);
    let review = same.review(&plan(&[bare("a.b", &["delete"]), bare("a.other", &["delete"])]));
    assert_eq!((review.overrides.len(), review.lines[0].stateful, review.lines[1].stateful), (0, true, false));
    for (base, head) in [(&*broken, &*broken.replace("true", "false")), (&broken, ""), ("", &broken)] {
        assert_eq!(in_main(base, head), ["guard_unreadable main.tf main.tf:1"]);
    }
    let expected = ["guard_unreadable a.b main.tf:2", "guard_unreadable main.tf main.tf:1"];
    assert_eq!(in_main(&block("b", "true"), &broken), expected);
}

#[test]
fn a_module_that_is_not_there_matters_only_when_its_call_changes() {
    let call = |version| {
        format!("module \"m\" {{\n  source = \"https://u:hunter2@example.com/m\"\n  version = \"{version}\"\n}}")
    };
    assert_eq!(in_main(&call(1), &format!("\n{}", call(1))), [""; 0]);
    assert_eq!(in_main("", &call(1)), [""; 0]);
    let review = case(&[("main.tf", &call(1))], &[("main.tf", &call(2))]).review(&plan(&[]));
    assert_eq!(overrides(&review), ["guard_unreadable module.m main.tf:1"]);
    assert!(!shown(&review).contains("hunter2"));
}

#[test]
fn a_removed_block_is_an_override_for_each_block_that_it_forgets() {
    let child = ("m/main.tf", &*block("b", ""));
    let removed = |destroy| format!("removed {{\n  from = module.m\n  lifecycle {{ destroy = {destroy} }}\n}}");
    let base = [("main.tf", CALL), child];
    assert_eq!(changes(&base, &[("main.tf", &removed(false))]), ["removed_without_destroy module.m.a.b main.tf:1"]);
    assert_eq!(changes(&base, &[("main.tf", &removed(true))]), [""; 0]);
    assert_eq!(in_main(&removed(false), &removed(false)), [""; 0]);
    assert_eq!(overrides(&review(&plan(&[bare("a.b[0]", &["forget"])]))), ["removed_without_destroy a.b :0"]);
}

#[test]
fn p4_a_guard_that_only_the_other_engine_reads_makes_a_destroy_stateful() {
    let guarded = configuration(&[("main.tf", &block("b", "true"))]);
    let other_reading = Some(crate::Reading { config: None, base: guarded.as_ref() });
    let plan = plan(&[bare("a.b", &["delete"])]).to_string();
    let reviewed =
        crate::review(&Plan::parse(plan.as_bytes()).unwrap(), &Inputs { other_reading, ..Inputs::default() });
    assert!(reviewed.review.lines[0].stateful);
}
