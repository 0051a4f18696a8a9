//! Reading and writing the file.

use super::*;
use crate::api::{Engine, StateMode};

const CLEAN: &str = "version: 1
defaults:
  repo: infra
workspaces:
  - name: net
    engine_version: 1.10
    labels: [prod]
  - name: app
    engine_version: 1.10
    labels: [web]
    drift: 0 3 * * *
";

fn clean(text: &str) -> Declaration {
    let reading = read(text);
    assert_eq!(reading.mistakes, [], "{text}");
    reading.declaration
}

#[track_caller]
fn check(text: &str, expected: &[(usize, &str)]) {
    let found = read(text).mistakes;
    let fits =
        |(mistake, (line, part)): (&Mistake, &(usize, &str))| mistake.line == *line && mistake.message.contains(part);
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(fits), "{found:#?}");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let expected = clean(CLEAN);
    assert_eq!(expected.workspaces[0].settings.engine_version.as_deref(), Some("1.10"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{CLEAN}").encode_utf16().flat_map(unit).collect::<Vec<_>>();
    for bytes in [
        CLEAN.replace('\n', "\r\n").into_bytes(),
        CLEAN.replace('\n', "\r").into_bytes(),
        CLEAN.replace('\n', "  \n\n").into_bytes(),
        CLEAN.trim_end().into(),
        format!("\u{feff}---\n{CLEAN}---\n").into_bytes(),
        [b"# Gr\xfc\xdfe\n", CLEAN.as_bytes()].concat(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(clean(&String::from_utf8_lossy(&interlock_config::to_utf8(&bytes).unwrap())), expected);
    }
}

#[test]
fn anchors_and_merge_keys_read_as_if_written_out() {
    let text = "version: 1
x-pinned: &pinned {engine_version: 1.10, labels: prod}
x-old: &old {engine_version: 1.6, drift: 0 3 * * *}
defaults: {repo: infra}
workspaces:
  - {name: net, <<: *pinned}
  - labels: [web]
    <<: [*pinned, *old]
    name: app
";
    assert_eq!(clean(text), clean(CLEAN));
    assert_eq!(["engine_version", "repo", "labels", "dir"].map(|key| read(text).lines[1].of(key)), [2, 4, 7, 7]);
}

#[test]
fn all_mistakes_are_told_at_once_with_their_lines() {
    let text = "version: 1
workspaces:
  - name: a
    repo: infra
    auto-aply: true
    engine: pulumi
    previews: maybe
    repo: other
    env: {TOKEN: hunter2}
  - name: a
  - name: b
  - dir: !include c
";
    let expected = [
        (5, "Did you mean `auto_apply`?"),
        (6, "`tofu` or `terraform`"),
        (7, "`true` or `false`"),
        (8, "also on line 4"),
        (9, "no secrets"),
        (10, "also on line 3"),
        (11, "no `repo`"),
        (12, "!include"),
        (12, "no `name`"),
    ];
    check(text, &expected);
    assert!(!format!("{:?}", read(text).mistakes).contains("hunter2"));
}

#[test]
fn what_is_no_such_file_says_so() {
    check("# nothing\n", &[(1, "empty")]);
    check("version: 3\nprojects: []\n", &[(1, "atlantis.yaml")]);
    check("version: 1\nworkspaces: []\nx-a: gr\u{fffd}n\n", &[(3, "UTF-8")]);
    check("version:\u{a0}1\nworkspaces: []\n", &[(1, "no-break space")]);
    check("version: 1\n", &[(1, "`workspaces` is missing")]);
    check("version: 1\nworkspaces:\n  net: {}\n", &[(2, "takes a list")]);
    check("version: 1\nworkspaces:\n  - watch: [*.tf]\n", &[(3, "Put quotes")]);
    check("version: 1\nworkspaces: []\n---\nversion: 1\n", &[(4, "second document")]);
}

#[test]
fn size_nesting_aliases_and_defaults_are_bounded() {
    check(&"#".repeat(MAX_FILE_BYTES + 1), &[(1, "exceeds 1 MiB")]);
    check(&format!("{}{}", "[".repeat(40), "]".repeat(40)), &[(1, "nested")]);
    let level = |n: usize| format!("x-{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(10));
    check(&format!("x-0: &a0 word\n{}", (1..12).map(level).collect::<String>()), &[(7, "exceeds 16 MiB")]);
    let many = format!("version: 1\ndefaults: {{dir: {}}}\nworkspaces: [{}]", "d".repeat(50_000), "{}, ".repeat(1000));
    check(&many, &[(3, "exceeds 16 MiB")]);
}

#[test]
fn what_is_written_reads_back_the_same() {
    let odd = ["*.tf", "null", "1.10", "a: b # c", "say \"x\\y\"", "two\nlines", "é\u{2028}ü", &"long".repeat(30)];
    let odd: Vec<String> = odd.map(str::to_owned).into();
    let (text, list) = (|index: usize| Some(odd[index].clone()), || Some(odd.clone()));
    let settings = Settings {
        repo: text(1),
        dir: text(3),
        branch: text(4),
        engine: Some(Engine::Terraform),
        engine_version: text(2),
        state: Some(StateMode::External),
        new: Some(true),
        labels: list(),
        var_files: list(),
        after: Some(Vec::new()),
        watch: list(),
        ignore: list(),
        always_plan: Some(true),
        previews: Some(false),
        drift: Some(Drift::Scheduled { cron: "*/5 * * * *".to_owned(), time_zone: text(6) }),
        pool: text(0),
        apply_pool: text(5),
        auto_apply: Some(true),
        self_sign_off: Some(true),
        plan_ttl: Some(String::new()),
        stateful: list(),
        exemptions: list(),
        signatures: Some(2),
        forbid_exemptions: Some(true),
        two_if_unattributed: Some(true),
    };
    let workspace =
        |name: &str| DeclaredWorkspace { name: name.to_owned(), settings: settings.clone(), notes: odd.clone() };
    let mut written =
        Declaration { defaults: Settings::default(), workspaces: vec![workspace("no"), workspace("007")] };
    written.gather_defaults();

    let back = clean(&written.to_yaml(&odd));

    assert_eq!((&back.defaults.repo, back.defaults.auto_apply), (&settings.repo, None));
    let merged = back.workspaces.iter().map(|one| (one.name.as_str(), one.settings.or(&back.defaults)));
    assert_eq!(Vec::from_iter(merged), [("no", settings.clone()), ("007", settings)]);
    assert_eq!(clean(&Declaration::default().to_yaml(&[])), Declaration::default());
}
