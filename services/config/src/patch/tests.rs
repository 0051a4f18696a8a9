use serde_json::json;

use super::*;
use crate::Engine;

const SECRET_TEXT: &str = "hunter2-hunter2";

fn difference(address: &str, path: &str, wanted: Value, live: Value) -> Difference {
    let step = |step: &str| if step == "0" { Step::Only } else { Step::Key(step.to_owned()) };
    let path = path.split_terminator('/').map(step).collect();
    Difference { address: address.to_owned(), path, wanted, live }
}

/// The text of the one edited file, and the patch.
fn run(
    texts: &[(&str, &str)],
    act: impl FnOnce(&mut Patcher<'_>) -> Result<Location, Pointer>,
) -> Result<(String, String), String> {
    let mut files = Files::default();
    texts.iter().for_each(|(path, text)| files.insert(path, text.as_bytes().to_vec()));
    let (config, is_secret) = (Configuration::read(&files, "", Engine::Tofu), |text: &str| text.contains(SECRET_TEXT));
    let mut patcher = Patcher::new(&files, &config, &is_secret);
    let place = |at: Location| format!("{}:{}", at.file, at.line);
    act(&mut patcher).map_err(|to| format!("{} {}", to.location.map(place).unwrap_or_default(), to.why))?;
    Ok((patcher.edited.values().map(|(_, after)| after.as_str()).collect(), patcher.patch()))
}

fn resource(body: &str) -> String {
    format!("# kept\nresource \"a\" \"b\" {{{body}}}\n")
}

/// Also as an editor on Windows saves the file.
#[track_caller]
fn assert_edits(before: &str, after: &str, act: impl Fn(&mut Patcher<'_>) -> Result<Location, Pointer>) {
    let saved: [fn(String) -> String; 2] = [|text| text, |text| format!("\u{feff}{}", text.replace('\n', "\r\n"))];
    for save in saved {
        assert_eq!(run(&[("main.tf", &save(resource(before)))], &act).unwrap().0, save(resource(after)));
    }
}

#[track_caller]
fn assert_adopts(before: &str, path: &str, wanted: Value, live: Value, after: &str) {
    let difference = difference("a.b", path, wanted, live);
    assert_edits(before, after, |patcher| patcher.adopt(&difference, &["a.b"]));
}

#[test]
fn a_constant_is_replaced_and_nothing_else() {
    assert_adopts("\n  size   =  1 # why\n", "size", json!(1), json!(-2.5), "\n  size   =  -2.5 # why\n");
    assert_adopts(" note = \"a\" ", "note", json!("a"), json!("${x} \"é\"\n"), r#" note = "$${x} \"é\"\n" "#);
    assert_adopts(
        "\n  note = <<-E\n    a\n  E\n  z = 1\n",
        "note",
        json!("a\n"),
        json!("b"),
        "\n  note = \"b\"\n  z = 1\n",
    );
    assert_adopts("\n  note = \"a\"\n  z    = 1\n", "note", json!("a"), Value::Null, "\n  z    = 1\n");
}

#[test]
fn an_argument_that_was_not_set_is_added() {
    let (before, after) = ("\n\tname = \"x\"\n\n\trule {}\n", "\n\tname = \"x\"\n\ton   = false\n\n\trule {}\n");
    assert_adopts(before, "on", json!(true), json!(false), after);
    assert_adopts(" name = \"x\" ", "size", Value::Null, json!(2), "\n  name = \"x\"\n  size = 2\n");
    assert_adopts("", "tags/a", Value::Null, json!("1"), "\n  tags = { a = \"1\" }\n");
}

#[test]
fn only_the_key_in_question_changes_in_a_map() {
    let before = "\n  tags = {\n    a = \"1\" # first\n    v = var.v\n  }\n";
    let added = "\n  tags = {\n    a = \"1\" # first\n    v = var.v\n    \"on.call\" = \"ann\"\n  }\n";
    assert_adopts(before, "tags/on.call", Value::Null, json!("ann"), added);
    assert_adopts(before, "tags/a", json!("1"), Value::Null, "\n  tags = {\n    v = var.v\n  }\n");
    assert_adopts(" tags = { a = 1, v = var.v } ", "tags/a", json!("1"), Value::Null, " tags = { v = var.v } ");
}

#[test]
fn a_list_keeps_its_comments_and_its_expressions() {
    let before = "\n  ips = [\n    \"a\", # office\n    var.b,\n    \"c\"\n  ]\n";
    let after = "\n  ips = [\n    \"a\", # office\n    var.b,\n    \"c\",\n    \"d\",\n  ]\n";
    assert_adopts(before, "ips", json!(["a", "b", "c"]), json!(["a", "b", "c", "d"]), after);
    assert_adopts(" ips = [\"a\", \"b\"] ", "ips", json!(["a", "b"]), json!(["z", "b"]), " ips = [\"z\", \"b\"] ");
    assert_adopts(" ips = [\"a\", \"b\"] ", "ips", json!(["a", "b"]), json!(["b", "a"]), " ips = [\"b\", \"a\"] ");
}

#[test]
fn a_list_whose_order_counts_comes_out_as_the_live_one() {
    assert_adopts(" n = [1, 0] ", "n", json!([1, 0]), json!([1, 0, 2, 0]), " n = [1, 0, 2, 0] ");
    assert_adopts(" n = [1, 2] ", "n", json!([1, 2]), json!([2, 1, 3]), " n = [2, 1, 3] ");
    assert_adopts(" n = [1, var.n] ", "n", json!([1, 3]), json!([1, 2, 3]), " n = [1, 2, var.n] ");
}

#[test]
fn nested_blocks_are_found_by_content_and_not_by_position() {
    let rule = |port: u32, to: &str| json!({"port": port, "to": [to], "self": false, "note": ""});
    let block = |port: u32, to: &str| format!("\n  rule {{\n    port = {port}\n    to   = [\"{to}\"]\n  }}\n");
    let (before, wanted) =
        (format!("\n  z = 1\n{}{}", block(443, "a"), block(22, "a")), json!([rule(22, "a"), rule(443, "a")]));
    let changed = format!("\n  z = 1\n{}{}", block(443, "a"), block(22, "b"));
    assert_adopts(&before, "rule", wanted.clone(), json!([rule(22, "b"), rule(443, "a")]), &changed);
    let more = json!([rule(22, "a"), rule(80, "c"), rule(443, "a")]);
    let added = format!("{before}{}", block(80, "c"));
    assert_adopts(&before, "rule", wanted.clone(), more.clone(), &added);
    assert_adopts(&added, "rule", wanted.clone(), more, &added);
    assert_adopts(&before, "rule", wanted, json!([rule(22, "a")]), &format!("\n  z = 1\n{}", block(22, "a")));
}

#[test]
fn a_single_block_keeps_its_other_arguments_in_either_spelling() {
    for text in ["\n  disk {\n    size = N\n    kind = \"ssd\"\n  }\n", " disk = [{ size = N, kind = \"ssd\" }] "] {
        assert_adopts(&text.replace('N', "1"), "disk/0/size", json!(1), json!(2), &text.replace('N', "2"));
    }
}

#[test]
fn what_no_patch_can_write_is_pointed_to() {
    let size = |address: &str| difference(address, "size", json!(1), json!(2));
    let refusal = |texts: &[(&str, &str)], of: Difference, instances: &[&str]| {
        run(texts, |patcher| patcher.adopt(&of, instances)).unwrap_err()
    };
    let module = "variable \"n\" {}\nresource \"a\" \"b\" {\n  size = var.n\n}\n";
    let root = "module \"m\" {\n  source = \"./m\"\n  n = local.n\n}\nlocals {\n  n = 1\n}\n";
    assert_eq!(
        refusal(&[("main.tf", root), ("m/main.tf", module)], size("module.m.a.b"), &[]),
        "main.tf:6 The value comes from var.n, and that from local.n. Change it here."
    );
    let by_file = refusal(&[("main.tf", module), ("terraform.tfvars", "\nn = 1\n")], size("a.b"), &[]);
    assert!(by_file.starts_with("terraform.tfvars:2 The value comes from var.n."), "{by_file}");
    for (body, of, instances, expected) in [
        (" size = 1 + 1 ", size("a.b"), &[][..], "main.tf:2 The value comes from an expression"),
        ("\n  count = 2\n  size = 1\n", size("a.b[0]"), &["a.b[0]", "a.b[1]"], "main.tf:4 This block makes 2 objects"),
        ("\n  dynamic \"size\" {}\n", size("a.b"), &[], "A dynamic block"),
        ("", difference("a.b", "tags/team", json!("a"), json!("b")), &[], "default tags"),
        ("", size("a.other"), &[], "has no block a.other"),
        (" n = [c.d.id] ", difference("a.b", "n", json!("(known after apply)"), json!([1])), &[], "an expression"),
        (" run = \"ls\" ", difference("a.b", "run", json!("a".repeat(40)), json!("b".repeat(40))), &[], "checksum"),
        (
            "\n  rule { n = 1 }\n  rule { n = 2 }\n",
            difference("a.b", "rule", json!([{"n": 1}, {"n": 2}]), json!([{"n": 2}, {"n": 1}])),
            &[],
            "which nested block",
        ),
    ] {
        let refusal = refusal(&[("main.tf", &resource(body))], of, instances);
        assert!(refusal.contains(expected), "{refusal}");
    }
    let json = [("main.tf.json", r#"{"resource": {"a": {"b": {"size": 1}}}}"#)];
    assert!(refusal(&json, size("a.b"), &[]).contains("JSON syntax"));
}

#[test]
fn an_override_file_is_edited_where_it_decides() {
    let texts =
        [("main.tf", &*resource(" size = 0 ")), ("my override.tf", ""), ("é_override.tf", &resource(" size = 1 "))];
    let (text, patch) =
        run(&texts, |patcher| patcher.adopt(&difference("a.b", "size", json!(1), json!(2)), &[])).unwrap();
    assert_eq!(text, resource(" size = 2 "));
    assert!(patch.starts_with(r#"diff --git "a/\303\251_override.tf" "#), "{patch}");
}

#[test]
fn the_block_of_an_object_that_is_gone_is_removed_unless_it_is_used() {
    let (gone, before) =
        (difference("a.b", "", Value::Null, Value::Null), "locals {}\n\nresource \"a\" \"b\" {\n  z = 1\n}\n");
    assert_eq!(run(&[("main.tf", before)], |patcher| patcher.adopt(&gone, &["a.b"])).unwrap().0, "locals {}\n");
    let used = [("main.tf", before), ("out.tf", "output \"o\" { value = a.b.id }")];
    assert!(run(&used, |patcher| patcher.adopt(&gone, &[])).unwrap_err().contains("output.o still refers"));
    assert!(run(&used, |patcher| patcher.ignore(&gone)).unwrap_err().contains("cannot ignore"));
}

#[test]
fn p8_a_secret_is_neither_written_nor_shown_as_context() {
    let text = resource(&format!("\n  size = 1\n  word = \"{SECRET_TEXT}\"\n  note = \"a\"\n"));
    let adopt =
        |path, wanted, live| run(&[("main.tf", &text)], |p| p.adopt(&difference("a.b", path, wanted, live), &[]));
    let (_, patch) = adopt("size", json!(1), json!(2)).unwrap();
    assert!(patch.ends_with("@@ -3 +3 @@\n-  size = 1\n+  size = 2\n"), "{patch}");
    assert!(adopt("note", json!("a"), json!(format!("x{SECRET_TEXT}"))).unwrap_err().contains("secret"));
    assert!(adopt("word", json!(SECRET_TEXT), json!("plain")).unwrap_err().contains("secret"));
}

#[test]
fn p8_a_credential_that_nothing_marks_is_known_by_its_name() {
    let adopt = |body: &str, path: &str, live: Value| {
        let difference = difference("a.b", path, Value::Null, live);
        run(&[("main.tf", &resource(body))], |patcher| patcher.adopt(&difference, &[]))
    };
    for (body, path, live) in [
        (" env = {} ", "env/DB_PASSWORD", json!("new")),
        ("\n  env {\n    name  = \"API_KEY\"\n    value = \"old\"\n  }\n", "env/0/value", json!("new")),
        ("", "document", json!(r#"{"client-secret": "new"}"#)),
        (" token = \"old\" ", "", Value::Null),
    ] {
        assert!(adopt(body, path, live).unwrap_err().contains("secret"), "{body}");
    }
    assert!(adopt("", "http_tokens", json!("required")).is_ok());
}

#[test]
fn ignore_changes_is_made_or_extended() {
    let tag = difference("a.b", "tags/On call", Value::Null, json!({"On call": "x"}));
    let rule = difference("a.b", "rule/0/port", json!([{}]), json!([{}]));
    let with = |line: &str| format!("\n  z = 1\n\n  lifecycle {{\n    {line}\n  }}\n");
    assert_edits(" z = 1 ", &with("ignore_changes = [tags[\"On call\"]]"), |patcher| patcher.ignore(&tag));
    for (before, after) in [
        ("prevent_destroy = true", "prevent_destroy = true\n    ignore_changes  = [rule]"),
        ("ignore_changes = [z]", "ignore_changes = [z, rule]"),
        ("ignore_changes = [rule]", "ignore_changes = [rule]"),
        ("ignore_changes = all", "ignore_changes = all"),
    ] {
        assert_edits(&with(before), &with(after), |patcher| patcher.ignore(&rule));
    }
}
