//! Whole repositories in memory, and what is proposed for them.

mod atlantis;
mod roots;
mod states;

use interlock_config::discovery::Tree;
use interlock_protocol::api::declared;

use super::candidate::{Candidate, shown};
use super::checkout::name_in;
use super::proposal::{Options, Proposal};
use super::{Outcome, view};

type Entries<'a> = &'a [(&'a str, &'a str)];

/// `-> TARGET` is a link, and a path that begins with `!` is ignored by git.
fn tree(entries: Entries) -> Tree {
    let mut tree = Tree::default();
    for (path, content) in entries {
        match (path.strip_prefix('!'), content.strip_prefix("-> ")) {
            (Some(path), _) => tree.insert_ignored(path),
            (_, Some(target)) => tree.insert_link(path, target),
            _ => tree.insert(path, content.as_bytes().to_vec()),
        }
    }
    tree
}

fn options() -> Options {
    Options { repo: "infra".into(), ..Options::default() }
}

fn discover(entries: Entries) -> Proposal {
    discover_with(entries, &options())
}

/// Whatever the repository, `sync` can read the file, and it opens no gate and holds no secret.
fn discover_with(entries: Entries, options: &Options) -> Proposal {
    let proposal = Proposal::of(&tree(entries), options).unwrap();
    let file = view::file(&proposal);
    if !proposal.workspaces.is_empty() {
        let reading = declared::read(&file);
        assert_eq!(reading.mistakes, [], "{file}");
        assert_eq!(reading.declaration.workspaces.len(), proposal.workspaces.len());
        let mut settings =
            reading.declaration.workspaces.iter().map(|it| it.settings.or(&reading.declaration.defaults));
        assert!(settings.all(|it| it.auto_apply.is_none() && it.new.is_none() && it.state.is_some()), "{file}");
    }
    let (json, page) = (view::json(&proposal, "f", Outcome::Created), view::page(&proposal, "f", Outcome::Created));
    assert!(![file, json.to_string(), page.render(false)].concat().contains("hunter2"));
    proposal
}

/// `NAME: …` for each workspace.
fn each(proposal: &Proposal, describe: impl Fn(&Candidate) -> String) -> Vec<String> {
    proposal.workspaces.iter().map(|it| format!("{}: {}", it.name, describe(it)).trim_end().to_owned()).collect()
}

fn directories(proposal: &Proposal) -> Vec<String> {
    each(proposal, |workspace| shown(workspace.directory()).to_owned())
}

fn gaps(proposal: &Proposal) -> Vec<String> {
    let worth_telling = proposal.gaps.keys().filter(|gap| gap.kind != super::gaps::Kind::UnknownEngine);
    worth_telling.map(|gap| format!("{:?} {}", gap.kind, gap.place)).collect()
}

fn s3(key: &str) -> String {
    format!(
        "terraform {{\n  backend \"s3\" {{\n    bucket = \"b\"\n    key = \"{key}\"\n    secret_key = \"hunter2\"\n  }}\n}}\n"
    )
}

#[test]
fn names_are_valid_and_unique_and_none_takes_over_another() {
    let long = "x".repeat(70);
    let roots = ["", "envs/prod", "live/prod", "a/b", "a-b", "A-B", "日本", "中国", "my app (old)", "_x", &long];
    let files: Vec<_> = roots.iter().map(|root| (format!("{root}/main.tf"), s3(&format!("{root}.s")))).collect();
    let entries: Vec<_> = files.iter().map(|(path, text)| (path.trim_start_matches('/'), text.as_str())).collect();
    let proposal = discover(&entries);
    let name_of = |root| &proposal.workspaces.iter().find(|it| it.directory() == root).unwrap().name;
    let plain = ["", "envs/prod", "live/prod", "my app (old)", "_x"].map(name_of);
    assert_eq!(plain, ["infra", "envs-prod", "live-prod", "my-app-old", "x"]);
    let names: std::collections::BTreeSet<_> = roots.iter().map(|root| name_of(root).to_lowercase()).collect();
    assert_eq!(names.len(), roots.len());
    assert!(names.iter().all(|name| interlock_rules::names::check_name(name).is_ok() && name != "a-b"));

    let prefixed = Options { prefix: Some("shop".into()), ..options() };
    assert_eq!(directories(&discover_with(&entries[1..2], &prefixed)), ["shop-prod: envs/prod"]);
}

#[test]
fn p8_a_repository_is_named_by_its_path_alone() {
    for (address, name) in [
        ("https://me:hunter2@example.com/acme/infra.git?token=hunter2", Some("infra")),
        ("git@example.com:acme/infra.git", Some("infra")),
        ("example.com:infra", Some("infra")),
        ("/srv/git/infra/.git/", Some("infra")),
        ("https://hunter2@example.com", None),
        ("https://me:hun/ter2@example.com", None),
    ] {
        assert_eq!(name_in(address).as_deref(), name, "{address}");
    }
}
