//! What the lines of real plans say of their reasons.

use super::scenarios::review_of;
use super::*;
use crate::Cause;

/// The reason and the edit of the line with this address.
fn why(scenario: &str, address: &str) -> String {
    let review = review_of(scenario);
    let line = review.lines.iter().find(|line| line.address == address).unwrap_or_else(|| panic!("{}", shown(&review)));
    let edit = line.edit.as_ref().map(|edit| format!(" [{} {}:{}]", edit.declaration, edit.file, edit.line));
    line.because.clone() + &edit.unwrap_or_default()
}

#[test]
fn a_line_names_what_forces_it_and_the_edit_behind_that() {
    for (scenario, address, expected) in [
        (
            "db-one-line-replace",
            "aws_db_instance.ledger",
            "storage_encrypted cannot be changed in place. An edit to its block changes storage_encrypted. \
             [aws_db_instance.ledger main.tf:13]",
        ),
        (
            "inputs-edited-blocks-untouched",
            "terraform_data.by_local",
            "An edit to local.owner changes input. [local.owner inputs.tf:2]",
        ),
        (
            "inputs-edited-blocks-untouched",
            "module.cache.terraform_data.node",
            "An edit to module.cache changes input. [module.cache main.tf:11]",
        ),
        (
            "default-tags-edited",
            "aws_cloudwatch_log_group.jobs",
            "An edit to provider.aws changes tags_all.cost_centre. [provider.aws providers.tf:10]",
        ),
        (
            "count-tail-removed",
            "terraform_data.tenant[2]",
            "Its count no longer reaches this index. [local.tenants main.tf:2]",
        ),
        ("module-call-renamed", "module.web.local_file.unit", "The call module.web is gone. [module.web main.tf:2]"),
        (
            "requested-with-dependent",
            "terraform_data.agent[1]",
            "Its replace_triggered_by is set off by random_id.node[1].",
        ),
        ("cascade-through-splat", "terraform_data.pool", "The change to input follows from random_id.node[2].hex."),
        (
            "cascade-through-update",
            "null_resource.rollout",
            "triggers cannot be changed in place. The change to triggers.image follows from \
             terraform_data.image.input. The cascade begins at terraform_data.release.",
        ),
    ] {
        assert_eq!(why(scenario, address), expected);
    }
}

#[test]
fn a_long_cascade_leads_back_to_its_first_line() {
    let name = |n: usize| format!("a.n{n}");
    let link = |n| {
        let link = entry(&name(n), &["delete", "create"], json!({"id": name(n), "of": n}), json!({}));
        with(link, "change.after_unknown", json!({"id": true, "of": true}))
    };
    let block = |n| json!({"address": name(n), "expressions": {"of": {"references": [format!("{}.id", name(n - 1))]}}});
    let configuration = json!({"root_module": {"resources": (1..=3000).map(block).collect::<Vec<_>>()}});
    let first = entry(&name(1), &["delete", "create"], json!({"id": name(1), "of": 1}), json!({"of": 2}));
    let entries: Vec<_> =
        [with(first, "change.after_unknown", json!({"id": true}))].into_iter().chain((2..=3000).map(link)).collect();
    let review = review(&with(plan(&entries), "configuration", configuration));
    let last = review.lines.iter().find(|line| line.address == name(3000)).unwrap();
    assert_eq!(
        (&last.causes, &*last.follows[0].address, &*last.origins[0].address),
        (&vec![Cause::Cascade], "a.n2999", "a.n1")
    );
    assert!(review.lines.is_sorted_by_key(|line| line.address.clone()));
}

#[test]
fn a_line_says_so_when_only_a_version_moved() {
    let side = |provider: &str, module: &str, size: u32| {
        let lock = format!("provider \"example.com/acme/a\" {{\n  version = \"{provider}\"\n}}");
        let manifest = json!({"Modules": [{"Key": "m", "Dir": ".terraform/modules/m", "Version": module}]}).to_string();
        configuration(&[
            ("main.tf", "resource \"a\" \"b\" {}\nmodule \"m\" { source = \"acme/m/a\" }"),
            (".terraform.lock.hcl", &lock),
            (".terraform/modules/modules.json", &manifest),
            (".terraform/modules/m/main.tf", &format!("resource \"a\" \"c\" {{ size = {size} }}")),
        ])
    };
    let resize = |address| {
        with(
            entry(address, &["update"], json!({"size": 1}), json!({"size": 2})),
            "provider_name",
            json!("example.org/acme/a"),
        )
    };
    let case = Case { base: side("1.0.0", "3.0.0", 1), config: side("2.0.0", "3.1.0", 2), ..Case::default() };
    let review = case.review(&plan(&[resize("a.b"), resize("module.m.a.c")]));
    let said: Vec<_> = review.lines.iter().map(|line| (&*line.because, &*line.edit.as_ref().unwrap().file)).collect();
    let expected = [
        ("No edit explains the change to size: only provider acme/a moved from 1.0.0 to 2.0.0.", ".terraform.lock.hcl"),
        ("module.m moved from 3.0.0 to 3.1.0, which changes size.", "main.tf"),
    ];
    assert_eq!((said, review.versions.len()), (expected.to_vec(), 2));
}
