use super::*;

const ROOT: &str = "module \"db\" { source = \"./db\" }\nresource \"aws_vpc\" \"main\" {}\n";
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

fn tree(more: &[(&str, &str)]) -> Files {
    let mut files = Files::default();
    let usual = [("main.tf", ROOT), ("db/main.tf", "resource \"aws_db_instance\" \"it\" {}\n")];
    usual.iter().chain(more).for_each(|(path, content)| files.insert(path, content.as_bytes().to_vec()));
    files
}

fn needs(more: &[(&str, &str)]) -> Option<BTreeSet<String>> {
    needs_of_init(&tree(more), "", Engine::Tofu)
}

#[test]
fn an_ordinary_edit_asks_nothing_new_of_init() {
    assert!(needs(&[]).is_some());
    for edit in [
        ("more.tf", "resource \"aws_subnet\" \"a\" { count = 2 }\nvariable \"size\" {}\noutput \"o\" { value = 1 }\n"),
        ("main.tf", "module \"db\" {\n  source = \"./db\"\n  size = 2\n}\ndata \"aws_vpc\" \"other\" {}\n"),
        ("elsewhere/main.tf", "resource \"random_pet\" \"it\" {}\n"),
    ] {
        assert_eq!(needs(&[edit]), needs(&[]), "{edit:?}");
    }
}

#[test]
fn whatever_init_reads_is_a_new_need() {
    let edits = [
        ("more.tf", "resource \"random_pet\" \"it\" {}\n"),
        ("db/more.tf", "ephemeral \"random_password\" \"it\" {}\n"),
        ("more.tf", "check \"up\" {\n  data \"http\" \"it\" {}\n}\n"),
        ("more.tf", "resource \"aws_vpc\" \"other\" { provider = awscc }\n"),
        ("more.tf", "provider \"aws\" { version = \"5.0.0\" }\n"),
        ("more.tf", "terraform {\n  required_providers {\n    aws = { version = \"5.0.0\" }\n  }\n}\n"),
        ("more.tf", "terraform {\n  required_providers {\n    aws = { version = \"5.1.0\" }\n  }\n}\n"),
        ("more.tf", "terraform {\n  backend \"s3\" {}\n}\n"),
        ("more.tf", "import {\n  to = google_project.it\n  id = \"it\"\n}\n"),
        ("db/more.tf", "module \"m\" {\n  source = \"a/b/c\"\n  version = \"1.0.0\"\n}\n"),
        ("db/more.tf", "module \"m\" {\n  source = \"a/b/c\"\n  version = \">= 1.0.0\"\n}\n"),
        ("more.tf.json", r#"{"locals": {"a": 1}}"#),
        ("override.tf", "locals { a = 1 }\n"),
        ("main.tofu", ""),
    ];
    let all: BTreeSet<_> = edits.iter().map(|edit| needs(&[*edit]).unwrap()).chain(needs(&[])).collect();
    assert_eq!(all.len(), edits.len() + 1);
}

#[test]
fn p4_links_that_trade_places_are_a_new_need() {
    let through = |a: &str, b: &str| {
        let calls = "module \"a\" { source = \"./a\" }\nmodule \"b\" { source = \"./b\" }\n";
        let mut files = tree(&[("main.tf", calls), ("one/main.tf", ""), ("two/main.tf", "")]);
        files.insert_link("a", a);
        files.insert_link("b", b);
        needs_of_init(&files, "", Engine::Tofu).unwrap()
    };
    assert_ne!(through("one", "two"), through("two", "one"));
}

#[test]
fn what_is_not_plain_has_no_answer() {
    for content in [
        "module \"m\" { source = var.source }\n",
        "module \"m\" { source = \"./${var.name}\" }\n",
        "module \"m\" {\n  source = \"a/b/c\"\n  version = local.version\n}\n",
        "terraform {\n  encryption {}\n}\n",
        "resource \"aws_vpc\" \"unfinished\" {\n",
    ] {
        assert_eq!(needs(&[("more.tf", content)]), None, "{content}");
    }
}

#[test]
fn a_committed_copy_of_the_modules_cannot_make_them_look_pinned() {
    assert_eq!(needs(&[(".terraform/modules/m/main.tofu", "")]), None);
    assert_eq!(needs(&[("elsewhere/.terraform/modules/m/main.tofu", "")]), needs(&[]));
    let mut linked = tree(&[]);
    linked.insert_link(".terraform", "elsewhere");
    assert_eq!(needs_of_init(&linked, "", Engine::Tofu), None);
}

#[test]
fn only_an_exact_version_or_a_commit_pins_a_module_and_those_that_it_calls() {
    let check = |call: &str, version: &str, inside: &str| {
        let manifest = serde_json::json!({"Modules": [
            {"Key": "m", "Dir": ".terraform/modules/m", "Version": Some(version).filter(|text| !text.is_empty())},
            {"Key": "m.inner", "Dir": "db", "Version": "2.1.0"},
        ]});
        let files = tree(&[
            ("more.tf", &format!("module \"m\" {{\n{call}\n}}\n")),
            (".terraform/modules/modules.json", &manifest.to_string()),
            (".terraform/modules/m/main.tf", inside),
        ]);
        are_modules_pinned(&files, "", Engine::Tofu)
    };
    let exact = "source = \"a/b/c\"\nversion = \"= 1.0.0\"";
    assert!(check(exact, "1.0.0", ""));
    assert!(check(&format!("source = \"git::https://example.com/m.git//sub?depth=1&ref={COMMIT}\""), "", ""));

    assert!(!check(exact, "1.0.0", "module \"inner\" {\n  source = \"d/e/f\"\n  version = \"~> 2.0\"\n}\n"));
    assert!(!check("source = \"a/b/c\"\nversion = \">= 1.0.0\"", "1.0.0", ""));
    assert!(!check("source = \"a/b/c\"", "1.0.0", ""));
    assert!(!check("source = \"git::https://example.com/m.git?ref=v1.0.0\"", "", ""));
    assert!(!check(&format!("source = \"https://example.com/m.zip?ref={COMMIT}\""), "", ""));
    assert!(!check("source = \"../outside\"", "", ""));
}
