//! `interlock review`, which needs no server.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use interlock_integration_tests::{Cli, Json, assert_lacks, assert_says, binary, clean_command, real_engine};
use serde_json::{Value, json};
use tempfile::TempDir;

const GUARDED: &str = "resource \"terraform_data\" \"db\" {\n  lifecycle {\n    prevent_destroy = true\n  }\n}\n";
const UNGUARDED: &str = "resource \"terraform_data\" \"db\" {\n}\n";

/// A directory in which commands run.
struct Desk(TempDir);

impl Desk {
    fn new() -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        desk.write("nothing.json", plan([]));
        desk
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    fn run(&self, program: PathBuf, directory: &str) -> Cli {
        let mut command = clean_command(program, self.0.path());
        command.current_dir(self.path(directory));
        Cli::new(command)
    }

    fn review(&self, words: &str) -> Cli {
        self.run(binary(), "").arg("review").words(words)
    }

    /// Each override as `kind address file`.
    fn overrides(&self, words: &str, code: i32) -> Vec<String> {
        let review: Value = self.review(words).arg("--json").expect_code(code).stdout.parse().unwrap();
        let in_words = |found: &Value| ["kind", "address", "file"].map(|field| found[field].text()).join(" ");
        review["overrides"].list().iter().map(in_words).collect()
    }
}

fn plan(changes: impl IntoIterator<Item = Value>) -> String {
    let changes: Vec<Value> = changes.into_iter().collect();
    json!({"format_version": "1.2", "planned_values": {}, "resource_changes": changes}).to_string()
}

fn change(address: &str, actions: &[&str], after: &str) -> Value {
    json!({
        "address": address, "mode": "managed", "type": address.split('.').next(),
        "change": {
            "actions": actions, "before": {"tags": {"team": "a"}}, "after": {"tags": {"team": after}},
            "before_sensitive": {}, "after_sensitive": {},
        },
    })
}

fn scenario(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../services/review/tests/scenarios").join(name)
}

#[test]
fn the_exit_status_is_the_verdict_in_every_form_and_no_form_shows_a_secret() {
    let desk = Desk::new();
    for (name, code, verdict) in [
        ("unmanaged-object-invisible", 0, "No changes"),
        ("db-tag-only", 0, "Safe"),
        ("secret-drifted", 3, "Needs a signature"),
        ("prevent-destroy-removed-only", 3, "Needs a signature"),
        ("prevent-destroy-blocks", 4, "Blocked"),
    ] {
        let expect: Value = fs::read_to_string(scenario(name).join("expect.json")).unwrap().parse().unwrap();
        let secrets: Vec<&str> = expect["secrets"].list().iter().map(Json::text).collect();
        let [text, full, markdown, json] = ["", "--full", "--markdown", "--json"].map(|form| {
            let command = desk.run(binary(), scenario(name).to_str().unwrap());
            let output = command.words("review plan.json --config head --base base").words(form).expect_code(code);
            assert_eq!(output.stderr, "", "{name} {form}");
            assert_lacks(name, &output.stdout, &secrets);
            output.stdout
        });
        assert!(text.starts_with(&format!("{verdict}: this plan ")) && full.starts_with(verdict), "{text}");
        assert!(markdown.starts_with(&format!("### Interlock: {}\n", verdict.to_lowercase())), "{markdown}");
        assert_eq!(json.parse::<Value>().unwrap()["verdict"], expect["verdict"]);
    }
}

#[test]
fn one_replacement_stands_out_from_forty_tag_changes() {
    let desk = Desk::new();
    let tags = (0..40).map(|at| change(&format!("aws_a.q{at}"), &["update"], "\u{1b}[2J\u{9b}\u{202e}"));
    let replaced = ["aws_db_instance.orders", "zz_job.run"].map(|address| change(address, &["delete", "create"], "b"));
    desk.write("plan.json", plan(tags.chain(replaced)));

    let output = desk.review("plan.json").expect_code(3);
    assert_says(&output.stderr, &["guards were not compared", "--config", "--base"]);
    let rows: Vec<&str> = output.stdout.lines().collect();
    let sentence =
        "Needs a signature: this plan destroys aws_db_instance.orders and its data, and destroys 1 other object.";
    assert_eq!(rows[..4], [sentence, "", "Needs a signature", "  ± replace aws_db_instance.orders"]);
    let routine = rows.iter().skip_while(|row| !row.starts_with("Changes that need no signature")).skip(1);
    assert_eq!(routine.take_while(|row| !row.is_empty()).count(), 40);
    for form in ["", "--full", "--markdown", "--json"] {
        let printed = desk.review("plan.json").words(form).expect_code(3).stdout;
        assert_lacks(form, &printed, &["\u{1b}", "\u{9b}", "\u{202e}"]);
        assert_says(&printed, &["[2J"]);
    }

    let exempt = desk.review("plan.json --exempt *").expect_code(3).stdout;
    assert_says(&exempt, &["orders and its data, and replaces 1 object under an exemption", "by the pattern *"]);
    let stateful = desk.review("plan.json --exempt * --stateful zz_job").expect_code(3).stdout;
    assert_says(&stateful, &["destroys aws_db_instance.orders and zz_job.run with their data."]);
    let cut = desk.review("plan.json --markdown --max-chars 4000").expect_code(3).stdout;
    assert!(cut.chars().count() <= 4000 && cut.contains("not the whole review") && cut.contains("zz_job.run"), "{cut}");
}

#[test]
fn a_reader_that_leaves_early_does_not_change_the_exit_status() {
    let desk = Desk::new();
    for (name, code) in [("db-one-line-replace", 3), ("prevent-destroy-blocks", 4)] {
        for form in ["--full", "--markdown", "--json"] {
            let (reader, writer) = std::io::pipe().unwrap();
            drop(reader);
            let mut command = clean_command(binary(), desk.0.path());
            command.args(["review", form]).arg(scenario(name).join("plan.json")).stdout(writer).stderr(Stdio::null());
            assert_eq!(command.status().unwrap().code(), Some(code), "{name} {form}");
        }
    }
}

#[test]
fn a_plan_reads_the_same_however_it_was_saved() {
    let desk = Desk::new();
    let clean = plan([change("aws_s3_bucket.logs[\"größe\"]", &["delete", "create"], "日本")]);
    let expected = desk.review("- --json").stdin(clean.clone()).expect_code(3).stdout;
    let pretty = format!("{:#}\n", clean.parse::<Value>().unwrap()).replace('\n', "\r\n");
    let wrapped = format!("[command]/opt/tofu-bin show -json plan.bin\n{clean}\n::debug::exitcode: 0\n");
    let utf16 =
        |text: &str, unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
    let saved: [Vec<u8>; 6] = [
        format!("\u{feff}{clean}").into(),
        pretty.clone().into(),
        utf16(&pretty, u16::to_le_bytes),
        utf16(&clean, u16::to_be_bytes),
        wrapped.clone().into(),
        utf16(&wrapped, u16::to_le_bytes),
    ];
    for bytes in saved {
        desk.write("plan.json", &bytes);
        assert_eq!(desk.review("plan.json --json").expect_code(3).stdout, expected);
        assert_eq!(desk.review("- --json").stdin(bytes).expect_code(3).stdout, expected);
    }
}

#[test]
fn each_wrong_file_is_named_for_what_it_is() {
    let desk = Desk::new();
    desk.write("main.tf", UNGUARDED);
    let tofu = |words: &str| desk.run(real_engine("tofu"), "").words(words).text();
    let events = tofu("plan -json -out=plan.bin");
    let json = tofu("show -json plan.bin");
    let shown = tofu("show plan.bin");
    tofu("apply plan.bin");
    desk.write("events.json", events);
    desk.write("state.json", tofu("show -json"));
    desk.write("shown.txt", shown);
    desk.write("empty.json", "");
    desk.write("cut.json", &json[..json.len() / 2]);
    desk.write("cut16.json", b"\xff\xfe{\0\"");
    assert_eq!(desk.review("-").stdin(json).json()["verdict"], "safe");

    for (file, what) in [
        ("plan.bin", "binary"),
        ("terraform.tfstate", "a state file"),
        ("state.json", "of a state"),
        ("events.json", "event stream"),
        ("shown.txt", "JSON"),
        ("empty.json", "is empty"),
        ("cut.json", "cut off"),
        ("cut16.json", "cut off"),
    ] {
        let output = desk.review(file).arg("--json").expect_code(1);
        assert_eq!(output.stdout, "");
        assert_says(&output.stderr, &[file, what, "show -json"]);
    }
    assert_says(&desk.review("-").refused(), &["standard input", "empty"]);
    assert_says(&desk.review("absent.json").refused(), &["absent.json", "no such file"]);
    assert_says(&desk.review(".").refused(), &["directory", "--config"]);
    File::create(desk.path("huge.json")).unwrap().set_len(1 << 40).unwrap();
    assert_says(&desk.review("huge.json").refused(), &["larger than 1024 MiB"]);
}

#[test]
fn a_directory_that_holds_no_root_module_is_refused() {
    let desk = Desk::new();
    desk.write("repo/envs/prod/main.tf", GUARDED);
    desk.write("repo/prod.tfvars", "");
    for (words, phrases) in [
        ("--config absent", ["--config absent", "no such directory"]),
        ("--config repo", ["--config repo", "no .tf"]),
        ("--config nothing.json", ["--config nothing.json", "not a directory"]),
        ("--config repo/envs/prod --base repo/envs", ["--base repo/envs", "no .tf"]),
    ] {
        assert_says(&desk.review("nothing.json").words(words).refused(), &phrases);
    }
    assert_says(&desk.review("nothing.json --base repo/envs/prod").expect_code(2).stderr, &["--config"]);
    assert_says(&desk.review("nothing.json --markdown --json").expect_code(2).stderr, &["--markdown"]);
    for words in ["--config repo/envs/prod", "--config repo/envs/prod --base repo/envs/../envs/prod"] {
        let output = desk.review("nothing.json --markdown").words(words).expect_code(0);
        [output.stdout, output.stderr].iter().for_each(|text| assert_says(text, &["guards were not compared"]));
    }
}

#[test]
fn modules_are_followed_out_of_the_root_and_through_links() {
    let desk = Desk::new();
    let call = |name: &str, source: &str| format!("module \"{name}\" {{\n  source = \"{source}\"\n}}\n");
    for (top, db) in [("old/deeper", GUARDED), ("new", UNGUARDED)] {
        let write = |path: &str, content: &str| desk.write(&format!("{top}/{path}"), content);
        let link = |target: &Path, path: &str| symlink(target, desk.path(&format!("{top}/{path}"))).unwrap();
        write("envs/prod/main.tf", &(call("a", "../../modules/a") + &call("linked", "./linked")));
        write("modules/a/main.tf", &call("b", "../b"));
        write("modules/b/main.tf", db);
        write("vendor/c/main.tf", &call("d", "../d"));
        write("vendor/d/main.tf", db);
        write("shared/db.hcl", db);
        write("envs/other/main.tf", db);
        link(&desk.path(&format!("{top}/vendor/c")), "envs/prod/linked");
        link(Path::new("../../shared/db.hcl"), "envs/prod/db.tf");
        link(Path::new("circle"), "envs/prod/circle");
        // A file that the root does not need is not read, or this one would be refused.
        File::create(desk.path(&format!("{top}/modules/huge.tf"))).unwrap().set_len(1 << 40).unwrap();
    }
    symlink("new/envs/prod", desk.path("current")).unwrap();
    assert_eq!(
        desk.overrides("nothing.json --config current --base old/deeper/envs/prod", 3),
        [
            "prevent_destroy_removed module.a.module.b.terraform_data.db ../../modules/b/main.tf",
            "prevent_destroy_removed module.linked.module.d.terraform_data.db ../../vendor/d/main.tf",
            "prevent_destroy_removed terraform_data.db db.tf",
        ]
    );
}

#[test]
fn a_base_without_init_raises_an_alarm_only_for_a_module_that_changed() {
    let desk = Desk::new();
    let call = |version| format!("module \"db\" {{\n  source = \"acme/db/aws\"\n  version = \"{version}\"\n}}\n");
    let install = |root: &str, version, module| {
        desk.write(&format!("{root}/main.tf"), call(version));
        desk.write(&format!("{root}/.terraform/modules/db/main.tf"), module);
        let db = json!({"Key": "db", "Source": "acme/db/aws", "Version": version, "Dir": ".terraform/modules/db"});
        desk.write(&format!("{root}/.terraform/modules/modules.json"), json!({"Modules": [db]}).to_string());
    };
    desk.write("bare/main.tf", call("1.0.0"));
    install("one", "1.0.0", GUARDED);
    install("two", "2.0.0", UNGUARDED);

    assert_eq!(desk.overrides("nothing.json --config one --base bare", 0), [""; 0]);
    assert_eq!(desk.overrides("nothing.json --config two --base bare", 3), ["guard_unreadable module.db main.tf"]);
    let removed = "prevent_destroy_removed module.db.terraform_data.db .terraform/modules/db/main.tf";
    assert_eq!(desk.overrides("nothing.json --config two --base one", 3), [removed]);
    assert_says(&desk.review("nothing.json --config bare").expect_code(0).stderr, &["module.db", "missing", "init"]);
}

#[test]
fn without_an_engine_either_reading_can_weaken_a_guard() {
    let desk = Desk::new();
    desk.write("base/main.tf", GUARDED);
    for (hit, spared, tf, tofu) in
        [("tofu", "terraform", GUARDED, UNGUARDED), ("terraform", "tofu", UNGUARDED, GUARDED)]
    {
        desk.write("head/main.tf", tf);
        desk.write("head/main.tofu", tofu);
        let words = "nothing.json --config head --base base";
        assert_eq!(desk.overrides(words, 3), desk.overrides(&format!("{words} --engine {hit}"), 3));
        assert_eq!(desk.overrides(&format!("{words} --engine {spared}"), 0), [""; 0]);
    }
}
