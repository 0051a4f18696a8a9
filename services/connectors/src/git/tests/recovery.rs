//! A mirror after a crash, after many fetches, and while others read it.

use std::sync::Mutex;

use super::*;
use crate::git::packs;

fn files_in(directory: PathBuf) -> Vec<PathBuf> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn what_a_killed_fetch_left_is_cleared_by_the_next_fetch_only() {
    let origin = Origin::new();
    origin.commit("First");
    origin.fetch_main();
    let mirror = origin.mirror_path();
    let names = ["shallow.lock", "FETCH_HEAD.lock", "objects/pack/pack_git2_x1", "objects/pack/pack-0123.idx"];
    let mut leftovers = names.map(|name| mirror.join(name)).to_vec();
    leftovers.push(files_in(mirror.join("refs/tips"))[0].with_extension("lock"));
    leftovers.iter().for_each(|path| fs::write(path, "half").unwrap());

    Mirror::open(&mirror).unwrap();
    assert!(leftovers.iter().all(|path| path.exists()), "they could belong to a running fetch");
    let second = origin.commit("Second");
    assert_eq!(origin.fetch_main(), second);
    assert!(leftovers.iter().all(|path| !path.exists()));
}

#[test]
fn a_half_made_mirror_is_completed_and_keeps_its_commits() {
    let origin = Origin::new();
    let first = origin.commit("First");
    origin.fetch_main();
    let mirror = origin.mirror_path();
    fs::write(mirror.join("config"), "[cor").unwrap();
    fs::remove_file(mirror.join("HEAD")).unwrap();
    fs::write(&files_in(mirror.join("refs/tips"))[0], "").unwrap();

    assert_eq!(Mirror::open(&mirror).unwrap().commit(&first).unwrap().subject, "First");
    assert_eq!(origin.fetch_main(), first);
}

#[test]
fn lost_objects_are_fetched_again() {
    let origin = Origin::new();
    let first = origin.commit("First");
    for lost in [origin.mirror_path().join("objects"), origin.mirror_path()] {
        origin.fetch_main();
        fs::remove_dir_all(lost).unwrap();
        assert_eq!(origin.fetch_main(), first);
        assert_eq!(origin.mirror.commit(&first).unwrap().subject, "First");
    }
}

#[test]
fn many_may_open_a_new_mirror_at_once() {
    let root = TempDir::new().unwrap();
    let open_and_read = || Mirror::open(&root.path().join("a/b")).unwrap().commit(&"1".repeat(40)).unwrap_err();
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_error!(open_and_read(), UnknownCommit));
        }
    });
}

#[test]
fn packs_are_merged_beside_readers_and_lose_nothing() {
    let origin = Origin::new();
    let commits = Mutex::new(Vec::new());
    let rewrite_history = || {
        let version = commits.lock().unwrap().len().to_string();
        origin.git(&["update-ref", "-d", "HEAD"]);
        origin.write("main.tf", &version);
        origin.commit("Rewritten");
        let head = origin.fetch_main();
        commits.lock().unwrap().push(head);
    };
    let read_all = || {
        let commits = commits.lock().unwrap().clone();
        for (version, commit) in commits.iter().enumerate() {
            let files = origin.mirror.read_directory(commit, "", |_| true).unwrap().unwrap();
            assert_eq!(files, [("main.tf".to_owned(), version.to_string().into_bytes())]);
        }
    };
    thread::scope(|scope| {
        let fetches = scope.spawn(|| (0..packs::MAX_SMALL_PACKS + 5).for_each(|_| rewrite_history()));
        while !fetches.is_finished() {
            read_all();
        }
    });
    // A process that another test is starting can hold a reader's lock for a moment longer.
    let is_merged = || files_in(origin.mirror_path().join(packs::DIRECTORY)).len() <= 2 * packs::MAX_SMALL_PACKS;
    assert!((0..100).any(|_| !origin.fetch_main().is_empty() && is_merged()));
    read_all();
}
