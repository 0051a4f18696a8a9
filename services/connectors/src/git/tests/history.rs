//! Commits and ancestry.

use super::*;
use crate::git::Commit;

#[test]
fn a_commit_names_everyone_who_made_it() {
    let origin = Origin::new();
    let id = origin.commit(
        "Move the database\n\nCo-authored-by: B <b@example.com>\r\n\n* Squashed\n\n  CO-AUTHORED-BY: a@example.com\n\
         Co-authored-by: B<b@example.com>\nCo-authored-by: nobody\nReviewed-by: C <c@example.com>",
    );
    origin.fetch_main();
    let expected = Commit {
        id: id.clone(),
        author_name: "Sample Author".to_owned(),
        author_email: "author@example.com".to_owned(),
        committer_email: "committer@example.com".to_owned(),
        co_author_emails: vec!["a@example.com".to_owned(), "b@example.com".to_owned()],
        subject: "Move the database".to_owned(),
        at: "2024-05-06T07:00:00Z".parse().unwrap(),
    };
    assert_eq!(origin.mirror.commit(&id), Ok(expected));
}

#[test]
fn text_that_is_not_utf8_is_read_lossily() {
    let origin = Origin::new();
    let tree = origin.git(&["write-tree"]);
    let rest = b"\nauthor Ren\xe9 <r@example.com> 1 +0000\ncommitter Ren\xe9 <r@example.com> 1 +0000\n\nCaf\xe9\n";
    let object = [b"tree ", tree.as_bytes(), rest].concat();
    let id = origin.git_with_input(&["hash-object", "-w", "-t", "commit", "--stdin"], &object);
    origin.git(&["update-ref", "HEAD", &id]);
    let commit = origin.mirror.commit(&origin.fetch_main()).unwrap();
    assert_eq!((commit.author_name.as_str(), commit.subject.as_str()), ("Ren\u{fffd}", "Caf\u{fffd}"));
}

#[test]
fn only_the_full_hash_of_a_commit_is_known() {
    let origin = Origin::new();
    let id = origin.commit("First");
    origin.fetch_main();
    for unknown in [&id[..12], "main", "", &"1".repeat(40), &"0".repeat(40), &origin.git(&["write-tree"])] {
        assert_error!(origin.mirror.commit(unknown).unwrap_err(), UnknownCommit);
    }
}

#[test]
fn history_runs_through_merges() {
    let origin = Origin::new();
    let root = origin.commit("Root");
    let base = origin.commit("Base");
    origin.git(&["switch", "-c", "side", &root]);
    let side = origin.commit("Side");
    origin.git(&["switch", "main"]);
    origin.git(&["merge", "--no-ff", "-m", "Merge", "side"]);
    let (merge, unknown) = (origin.fetch_main(), "1".repeat(40));

    let since = |base: Option<&str>| -> Vec<String> {
        origin.mirror.commits_since(&merge, base).unwrap().into_iter().map(|commit| commit.subject).collect()
    };
    assert_eq!(since(Some(&base)), ["Merge", "Side"]);
    assert_eq!(since(Some(&merge)), [""; 0]);
    assert!(matches!(since(None).as_slice(), [first, _, _, last] if first == "Merge" && last == "Root"));
    assert_eq!(since(Some(&unknown)), since(None));

    let descends = |commit, ancestor| origin.mirror.descends_from(commit, ancestor).unwrap();
    assert!(descends(&merge, &side) && descends(&merge, &root) && descends(&base, &base));
    assert!(!descends(&root, &merge) && !descends(&side, &base) && !descends(&merge, &unknown));
    assert_error!(origin.mirror.descends_from(&unknown, &root).unwrap_err(), UnknownCommit);
}
