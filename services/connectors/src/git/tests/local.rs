//! Following branches, over a local path.

use std::collections::BTreeMap;

use super::*;

#[test]
fn a_fetch_reports_the_asked_branches_that_exist() {
    let origin = Origin::new();
    let first = origin.commit("First");
    origin.git(&["branch", "staging"]);
    origin.git(&["branch", "unasked"]);
    origin.git(&["tag", "-a", "-m", "A tag is not a branch", "missing"]);
    let second = origin.commit("Second");

    let by_branch = BTreeMap::from([("main".to_owned(), second), ("staging".to_owned(), first)]);
    let expected = Heads { by_branch, default_branch: Some("main".to_owned()) };
    assert_eq!(origin.fetch(&["main", "staging", "missing", "main"]), expected);
    assert_eq!(origin.fetch(&["main", "staging", "missing"]), expected, "and again without news");
    assert_eq!(origin.fetch(&[]), Heads { by_branch: BTreeMap::new(), ..expected });
}

#[test]
fn a_force_push_is_followed_and_the_old_commit_stays_readable() {
    let origin = Origin::new();
    let withdrawn = origin.commit("Withdrawn");
    origin.fetch_main();
    origin.git(&["commit", "--amend", "--allow-empty", "-m", "Rewritten"]);
    origin.git(&["reflog", "expire", "--expire=all", "--all"]);
    origin.git(&["gc", "--prune=now"]);

    assert_eq!(origin.fetch_main(), origin.git(&["rev-parse", "HEAD"]));
    assert_eq!(origin.mirror.commit(&withdrawn).unwrap().subject, "Withdrawn");
}

#[test]
fn a_deleted_branch_is_absent_and_its_name_can_become_a_prefix() {
    let origin = Origin::new();
    origin.commit("First");
    origin.git(&["branch", "release"]);
    assert!(origin.fetch(&["release"]).by_branch.contains_key("release"));
    origin.git(&["branch", "-m", "release", "release/größe"]);
    assert!(origin.fetch(&["release", "release/größe"]).by_branch.keys().eq(["release/größe"]));
}

#[test]
fn another_branch_whose_name_is_not_utf8_does_no_harm() {
    let origin = Origin::new();
    let head = origin.commit("First");
    fs::write(origin.path.join(".git/packed-refs"), [head.as_bytes(), b" refs/heads/caf\xe9\n"].concat()).unwrap();
    assert_eq!(origin.fetch_main(), head);
}

#[test]
fn an_empty_repository_has_no_branches() {
    let origin = Origin::new();
    assert_eq!(origin.remote().probe().unwrap().default_branch, None);
    assert_eq!(origin.fetch(&["main"]), Heads::default());
}

#[test]
fn a_bare_repository_at_an_awkward_path_works() {
    let origin = Origin::new();
    let head = origin.commit("First");
    let path = origin.root.path().join("größe 100%20: #1?.git");
    origin.git(&["clone", "--bare", ".", path.to_str().unwrap()]);
    let remote = remote(path.to_str().unwrap());
    assert_eq!(remote.probe().unwrap().default_branch.as_deref(), Some("main"));
    assert_eq!(origin.fetch_main_from(&remote), Ok(head));
}

#[test]
fn unusable_paths_are_named_for_what_they_are() {
    let origin = Origin::new();
    origin.write("inner/main.tf", "");
    origin.commit("First");
    origin.commit("Second");
    origin.git(&["clone", "--depth=1", "--no-local", ".", "../shallow"]);
    let at = |name| remote(origin.root.path().join(name).to_str().unwrap());

    assert_error!(origin.failure_of(&at("missing")), NotARepository);
    assert_error!(origin.failure_of(&at("infra/inner")), NotARepository);
    assert_error!(origin.failure_of(&at("shallow")), ShallowRepository, "--unshallow");
    assert_error!(origin.failure_of(&Origin::with_format("sha256").remote()), Sha256Repository, "SHA-256");
    assert_error!(
        origin.failure_of(&Remote { allowed: crate::address::Allowed::new(false, &[]), ..at("infra") }),
        LocalRefused,
        "--allow-local"
    );
    assert_error!(origin.mirror.fetch(&at("infra"), &["*".to_owned()]).unwrap_err(), InvalidBranch);
}

#[test]
fn the_servers_own_git_configuration_is_not_read() {
    if let Some(path) = child_input() {
        let origin = Origin::new();
        assert_error!(origin.failure_of(&remote(&path)), NotARepository);
        return;
    }
    let origin = Origin::new();
    origin.commit("First");
    let (home, missing) = (origin.root.path(), origin.root.path().join("missing"));
    let rewrite = format!("[url \"{}\"]\ninsteadOf = file://{}\n", origin.path.display(), missing.display());
    fs::write(home.join(".gitconfig"), rewrite).unwrap();
    rerun_in_child(missing.to_str().unwrap(), &[("HOME", home.as_os_str())]);
}
