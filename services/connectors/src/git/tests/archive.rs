//! The archive of a commit, unpacked by the system's `tar`.

use std::os::unix::fs::PermissionsExt;

use super::http_server::{Listener, git_backend};
use super::*;
use crate::git::archive::Limits;

#[test]
fn names_modes_and_links_survive() {
    let origin = Origin::new();
    let long = format!("{}/{}.tf", "d".repeat(120), "設定".repeat(30));
    let dots_at_the_headers_end = format!("{}/..x", "e".repeat(97));
    let files = [long.as_str(), &dots_at_the_headers_end, "a b\n.tf", "run.sh", ".github/ignored"];
    files.iter().for_each(|path| origin.write(path, path));
    origin.write(".gitattributes", "* export-ignore\n");
    fs::set_permissions(origin.path.join("run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    let long_link = "l".repeat(150);
    let links = [("short", ".//run.sh"), ("far", &long), (&long_link, &long), ("out", "/outside/../x")];
    links.iter().for_each(|(path, target)| origin.link(path, target));
    origin.git(&["add", "--all"]);
    origin.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},vendor/module", "1".repeat(40))]);
    origin.git(&["commit", "-m", "First"]);
    let head = origin.fetch_main();

    let out = TempDir::new().unwrap();
    fs::write(out.path().join("source.tar"), origin.mirror.archive(&head).unwrap()).unwrap();
    run(Command::new("tar").args(["-xf", "source.tar"]).current_dir(&out), b"");
    for path in files {
        assert_eq!(fs::read_to_string(out.path().join(path)).unwrap(), path);
        let is_executable = fs::metadata(out.path().join(path)).unwrap().permissions().mode() & 0o100 != 0;
        assert_eq!(is_executable, path == "run.sh");
    }
    for (path, target) in links {
        assert_eq!(fs::read_link(out.path().join(path)).unwrap().as_os_str(), target);
    }
    assert_eq!(fs::read_dir(out.path().join("vendor/module")).unwrap().count(), 0);
    assert_eq!(origin.mirror.read_directory(&head, "vendor/module", |_| true), Ok(Some(Vec::new())));
}

#[test]
fn equal_trees_give_equal_bytes() {
    let [first, second] = ["One message", "Another"].map(|message| {
        let origin = Origin::new();
        origin.write("prod/main.tf", "same");
        origin.commit(message);
        origin.mirror.archive(&origin.fetch_main()).unwrap()
    });
    assert_eq!(first, second);
}

/// Writes a tree that git's ordinary commands would refuse, from modes, names and ids.
fn raw_tree(origin: &Origin, entries: &[(&str, &str, &str)]) -> String {
    let encode = |(mode, name, id): &(&str, &str, &str)| {
        [format!("{mode} {name}\0").into_bytes(), hex::decode(id).unwrap()].concat()
    };
    let object: Vec<u8> = entries.iter().flat_map(encode).collect();
    origin.git_with_input(&["hash-object", "-w", "-t", "tree", "--literally", "--stdin"], &object)
}

fn blob(origin: &Origin, content: &[u8]) -> String {
    origin.git_with_input(&["hash-object", "-w", "--stdin"], content)
}

fn publish(origin: &Origin, tree: &str) -> String {
    origin.git(&["update-ref", "HEAD", &origin.git(&["commit-tree", "-m", "Raw", tree])]);
    origin.fetch_main()
}

#[test]
fn entries_that_could_be_written_elsewhere_are_refused() {
    let origin = Origin::new();
    let file = blob(&origin, b"..");
    let tree = raw_tree(&origin, &[("100644", "x", &file)]);
    let archive = |entries: &[(&str, &str, &str)]| {
        let top = raw_tree(&origin, &[("40000", "inner", &raw_tree(&origin, entries))]);
        origin.mirror.archive(&publish(&origin, &top))
    };
    for name in ["..", ".", ".git", ".GiT", ".g\u{200c}it", "a/b", "/a", &"n".repeat(256)] {
        assert_error!(archive(&[("40000", name, &tree)]).expect_err(name), UnsafeTree);
    }
    assert_error!(archive(&[("120000", "A", &file), ("40000", "a", &tree)]).unwrap_err(), UnsafeTree, "inner/a");
    for target in [&b""[..], b"a\0b"] {
        assert_error!(archive(&[("120000", "a", &blob(&origin, target))]).unwrap_err(), UnsafeTree, "not a path");
    }
    assert!(archive(&[("100644", "README", &file), ("100644", "readme", &file)]).is_ok());
}

#[test]
fn a_name_that_appears_twice_is_refused() {
    let origin = Origin::new();
    let file = blob(&origin, b"content");
    let tree = raw_tree(&origin, &[("100644", "a", &file), ("100644", "b", &file), ("100755", "a", &file)]);
    origin.git(&["update-ref", "HEAD", &origin.git(&["commit-tree", "-m", "Raw", &tree])]);
    // A local fetch reads every tree, while over the network the first to read it is the archive.
    assert_error!(origin.fetch_main_from(&origin.remote()).unwrap_err(), MalformedTree, "duplicate");
    let server = Listener::http(git_backend(&origin, "bot:t"));
    let head = origin.fetch_main_from(&remote(&server.url("http", "infra").replace("://", "://bot:t@"))).unwrap();
    assert_error!(origin.mirror.archive(&head).unwrap_err(), MalformedTree, "duplicate");
}

#[test]
fn a_tree_past_a_limit_is_refused() {
    let origin = Origin::new();
    origin.write("a/b/large", &"x".repeat(1 << 20));
    origin.commit("First");
    let head = origin.fetch_main();
    let enough = Limits { mebibytes: 2, entries: 3, depth: 3 };
    assert!(origin.mirror.archive_within(&head, enough).is_ok());
    for (limits, named) in [
        (Limits { mebibytes: 1, ..enough }, "1 MiB"),
        (Limits { entries: 2, ..enough }, "2 files"),
        (Limits { depth: 2, ..enough }, "2 levels"),
    ] {
        assert_error!(origin.mirror.archive_within(&head, limits).unwrap_err(), TreeTooLarge, named);
    }
}
