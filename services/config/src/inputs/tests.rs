use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::*;

/// Paths and contents. A content of `-> target` makes a link.
type Listing<'a> = &'a [(&'a str, &'a str)];

fn id_of(value: impl Hash) -> ObjectId {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    std::array::from_fn(|at| hasher.finish().to_le_bytes()[at % 8])
}

fn tree(listing: Listing) -> Directory {
    let (mut entries, mut below) = (BTreeMap::new(), BTreeMap::<&str, Vec<_>>::new());
    for &(path, content) in listing {
        match (path.split_once('/'), content.strip_prefix("-> ")) {
            (Some((directory, rest)), _) => below.entry(directory).or_default().push((rest, content)),
            (None, Some(target)) => _ = entries.insert(path.to_owned(), Entry::Link(target.to_owned())),
            (None, None) => {
                _ = entries.insert(path.to_owned(), Entry::File(Arc::new(File::new(id_of(content), false))))
            }
        }
    }
    entries.extend(below.iter().map(|(name, listing)| ((*name).to_owned(), Entry::Directory(Arc::new(tree(listing))))));
    Directory::new(id_of(listing), entries)
}

fn inputs(root: &str, listing: Listing) -> Inputs {
    let contents: HashMap<_, _> = listing.iter().map(|(_, content)| (id_of(content), content.as_bytes())).collect();
    let root = Root { directory: root, engine: Engine::Tofu, var_files: &["prod.tfvars".to_owned()] };
    Inputs::of(root, &tree(listing), &|id| contents.get(id).map(|bytes| bytes.to_vec()))
}

/// Writes each path in turn, and expects that to touch the root, or with a leading `!` not to.
#[track_caller]
fn check(root: &str, listing: Listing, paths: &str) {
    assert_eq!(inputs(root, listing).doubts, []);
    for expected in paths.split_whitespace() {
        let path = expected.trim_start_matches('!');
        let after: Vec<_> =
            listing.iter().copied().filter(|(other, _)| *other != path).chain([(path, "# New.")]).collect();
        let changes = Changes::between(&tree(listing), &tree(&after));
        for side in [listing, &after] {
            assert_eq!(inputs(root, side).touched_by(&changes).is_empty(), path != expected, "{expected}");
        }
    }
}

/// For a root `app` with this one argument.
#[track_caller]
fn check_value(value: &str, paths: &str) {
    check("app", &[("app/main.tf", &format!("resource \"a\" \"b\" {{\n  value = {value}\n}}\n"))], paths);
}

#[track_caller]
fn doubts(listing: Listing) -> Vec<String> {
    inputs("app", listing).doubts.into_iter().map(|doubt| doubt.why).collect()
}

#[test]
fn f8_calls_are_followed_through_every_syntax_and_override() {
    let listing = [
        ("app/main.tofu", "\u{feff}module \"a\" {\r\n  source = \"..\\\\lib\\\\a\"\r\n}\r\n"),
        ("app/remote.tf", "module \"r\" { source = \"git::https://example.com/r?ref=${var.release}\" }"),
        ("app/z_override.tf", "module \"r\" { source = \"../lib/${local.fork}\" }\nlocals { fork = \"r\" }"),
        ("lib/a/main.tf.json", r#"{"module": {"b": {"source": "../b"}, "again": {"source": "./"}}}"#),
        ("lib/b/examples/main.tf", ""),
    ];
    check("app", &listing, "lib/a/x.tf lib/b/main.tf lib/r/main.tf lib/b/files/x !lib/c/main.tf !lib/bb/main.tf");
    check("app", &listing, "!lib/b/examples/main.tf !lib/b/examples/data !lib/a/README.md !lib/x");
}

#[test]
fn a_root_owns_its_loose_files_but_not_the_roots_below_it() {
    let listing = [("main.tf", ""), ("envs/a/main.tf", "")];
    check("", &listing, "hook.sh files/a/b prod.tfvars a.auto.tfvars.json .terraform.lock.hcl");
    check("", &listing, "!envs/a/main.tf !envs/a/files/x !envs/new/main.tf !docs/a.md !test.tfvars !a.tftest.hcl");
}

#[test]
fn version_files_count_up_to_the_nearest_that_settles_it() {
    let listing = [("envs/a/main.tf", ""), ("envs/.opentofu-version", "1.9.1")];
    check("envs/a", &listing, "envs/a/.opentofu-version envs/.opentofu-version !envs/.terraform-version");
    check("envs/a", &listing, "!.opentofu-version !.tool-versions");
    check("envs/a", &[("envs/a/main.tf", ""), ("envs/.opentofu-version", "\n")], ".opentofu-version .tool-versions");
}

#[test]
fn files_that_are_read_or_named_are_watched() {
    check_value(r#"yamldecode(file("../data/a.yaml")).size"#, "data/a.yaml !data/b.yaml");
    check_value(r#"filesha256("${path.cwd}/${path.module}/NOTES.md")"#, "app/NOTES.md !app/README.md");
    check_value(r#"file(format("%s/../%s", path.root, var.on ? "a" : "b"))"#, "a b !c");
    check_value(r#"file(join("/", [abspath(path.module), "..", "a"]))"#, "a !b");
    check_value(r#"templatefile("../t/a", { b = filebase64("../t/b") })"#, "t/a t/b !t/c");
    check_value(r#"[for f in fileset("../p", "**/*.json") : file("../p/${f}")]"#, "p/a.json p/q/b.json !q/a.json");
    check_value(r#"fileset("${path.module}/..", "p/*.json")"#, "p/a.json !p/a.yaml !a.json");
    check_value(r#""${path.module}/../lambdas/${var.name}""#, "lambdas/a/README.md !other/a");
    check_value(r#""sh ${path.module}/../bin/a.sh --rules=../rules/a && ls""#, "bin/a.sh rules/a !bin/b.sh");
    check_value(
        "<<-END\n  %{ if var.a }cat \"${path.module}/../my notes\"%{ endif }\n  ../bin/$TOOL\n  END",
        "bin/a !a",
    );
    check_value(r#""${path.module}/../sites/${var.name}.com""#, "sites/a.com/index.html !sites/a.org/index.html");
    check_value(r#""../rules,old""#, "rules,old/a !other");
    check_value(r#"[for var in [{ name = "../a" }] : file("${var.name}.txt")]"#, "a.txt !b.txt");
    check_value(r#"jsonencode({ a = "${path.module}/../a" })"#, "a !b");
    check_value(r#"[basename(path.cwd), file("/etc/hosts"), file("../../outside"), "Wait..."]"#, "!a !app/a.md");
    let json = r#"{"data": {"archive_file": {"a": {"source_dir": "src", "b": ["${file(\"../b\")}"]}}}}"#;
    check("app", &[("app/main.tf.json", json)], "app/src/README.md b !c");
}

#[test]
fn a_path_is_followed_through_locals_loops_and_a_modules_variables() {
    let module = r#"
        variable "policy" {}
        locals { texts = "${path.module}/../../texts" }
        resource "a" "b" {
          for_each = toset(["x", "y"])
          policy   = file(var.policy)
          bare     = file("../${each.key}")
          dynamic "part" {
            for_each = ["z"]
            content { text = file("${local.texts}/../${part.value}") }
          }
        }"#;
    let call = "module \"m\" {\n  source = \"../lib/m\"\n  policy = \"POLICY.md\"\n}\n";
    check("app", &[("app/main.tf", call), ("lib/m/main.tf", module)], "app/POLICY.md x y z !w !lib/x");
}

#[test]
fn a_path_among_the_values_of_variables_is_watched() {
    let listing = [
        ("app/main.tf", "resource \"a\" \"b\" { chart = var.chart }"),
        ("app/prod.tfvars", "\u{feff}chart = \"../charts/shop\"\r\n"),
        ("app/a.auto.tfvars.json", r#"{"hooks": ["../bin/a"]}"#),
        ("app/test.tfvars", "chart = \"../charts/test\""),
    ];
    check("app", &listing, "charts/shop/Chart.yaml bin/a !charts/test/Chart.yaml !bin/b");
}

#[test]
fn a_template_that_reads_files_is_a_doubt_and_one_that_speaks_of_them_is_not() {
    let of = |template: &str| doubts(&[("app/main.tf", "locals { a = templatefile(\"t\", {}) }"), ("app/t", template)]);
    assert_eq!(of("${jsonencode({\n  key = file(name)\n})}"), ["the template app/t:2 reads files"]);
    assert!(of("write_file(${name})\n# Keep this file (${name}).\n$${file(name)}").is_empty());
}

#[test]
fn a_change_of_the_listing_concerns_a_root_that_lacks_a_submodule() {
    let config = "locals { a = file(\"../lib/a\") }";
    let top = |listing: &str| {
        let mut entries = tree(&[("app/main.tf", config), (".gitmodules", listing)]).entries;
        entries.insert("lib".to_owned(), Entry::Submodule { commit: id_of("lib"), content: None });
        Directory::new(id_of(listing), entries)
    };
    let root = Root { directory: "app", engine: Engine::Tofu, var_files: &[] };
    let inputs = Inputs::of(root, &top("mended"), &|_| Some(config.into()));
    assert_eq!(inputs.missing_submodules["lib"], Need::Certain);
    assert_eq!(inputs.touched_by(&Changes::between(&top("wrong"), &top("mended")))[0].path, ".gitmodules");
}

#[test]
fn links_are_followed_and_watched() {
    let listing = [
        ("app/main.tf", "module \"a\" { source = \"./modules/a\" }"),
        ("app/common.tf", "-> ../shared/common"),
        ("app/modules", "-> ../lib"),
        ("app/files/hook", "-> ../../bin/hook"),
        ("app/circle", "-> circle"),
        ("shared/common", "module \"b\" { source = \"../current\" }"),
        ("current", "-> lib/b"),
        ("lib/a/main.tf", ""),
        ("lib/c/main.tf", ""),
    ];
    check("app", &listing, "shared/common lib/a/main.tf lib/b/main.tf bin/hook current !lib/c/main.tf !bin/other");

    let without: Vec<_> = listing.iter().copied().filter(|(path, _)| *path != "current").collect();
    assert_eq!(inputs("app", &without).touched_by(&Changes::between(&tree(&listing), &tree(&without))).len(), 1);
}

#[test]
fn what_cannot_be_worked_out_is_a_doubt() {
    let of = |config: &str| doubts(&[("app/main.tf", config), ("app/t", "Hello\n${file(name)}")]);
    for value in
        ["file(var.a)", "file(\"${path.module}/${data.a.b.c}.json\")", "fileset(\".\", \"*/../../a\")", "file(local.a)"]
    {
        let config = format!("locals {{\n  a = \"${{local.a}}${{local.a}}\"\n  b = {value}\n}}\n");
        assert_eq!(of(&config), ["the path at app/main.tf:3 cannot be worked out"], "{value}");
    }
    assert_eq!(
        of("module \"a\" { source = var.a }"),
        ["the source of the module at app/main.tf:1 cannot be worked out"]
    );
    assert_eq!(of("locals { a = templatefile(\"t\", {}) }"), ["the template app/t:2 reads files"]);
    for (block, argument) in [("data \"archive_file\"", "source_dir"), ("data \"local_file\"", "filename")] {
        let config = |value: &str| format!("{block} \"a\" {{\n  {argument} = {value}\n}}\n");
        assert_eq!(of(&config("var.a")), ["the path at app/main.tf:2 cannot be worked out"]);
        assert!(of(&config("\"../src/${var.a}\"")).is_empty());
    }
    assert_eq!(of("\nmodule \"a\" {\n"), ["app/main.tf:2 cannot be parsed"]);
    assert_eq!(doubts(&[("app/main.tf.json", "{")]), ["app/main.tf.json:1 cannot be parsed"]);
}
