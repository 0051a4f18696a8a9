//! Reading one directory of a commit.

use super::*;

fn read(origin: &Origin, directory: &str) -> Result<Option<String>, GitError> {
    let files = origin.mirror.read_directory(&origin.fetch_main(), directory, |name| name.ends_with(".tf"))?;
    let show = |(name, content): (String, Vec<u8>)| format!("{name}={};", String::from_utf8(content).unwrap());
    Ok(files.map(|files| files.into_iter().map(show).collect()))
}

#[test]
fn only_wanted_files_directly_in_the_directory_are_read() {
    let origin = Origin::new();
    for path in ["top.tf", "prod/main.tf", "prod/notes.md", "prod/inner/deep.tf", "prod/folder.tf/x", "docs/a.md"] {
        origin.write(path, path);
    }
    origin.commit("First");
    for top in ["", "."] {
        assert_eq!(read(&origin, top).unwrap().unwrap(), "top.tf=top.tf;");
    }
    for prod in ["prod", "./prod/", "docs/../prod"] {
        assert_eq!(read(&origin, prod).unwrap().unwrap(), "main.tf=prod/main.tf;");
    }
    assert_eq!(read(&origin, "docs").unwrap().unwrap(), "");
    for absent in ["missing", "top.tf", "top.tf/x"] {
        assert_eq!(read(&origin, absent), Ok(None));
    }
}

#[test]
fn links_are_followed_as_in_a_checkout() {
    let origin = Origin::new();
    origin.write("envs/shared/providers.tf", "shared");
    origin.link("envs/shared/alias", "providers.tf");
    origin.link("envs/prod/providers.tf", "../shared/alias");
    origin.link("envs/prod/dangling.tf", "missing");
    origin.link("envs/prod/unwanted", "/outside");
    origin.link("current", "envs/prod/");
    origin.commit("First");
    assert_eq!(fs::read_to_string(origin.path.join("current/providers.tf")).unwrap(), "shared");
    assert_eq!(read(&origin, "current").unwrap().unwrap(), "providers.tf=shared;");
}

#[test]
fn links_that_leave_the_commit_or_loop_are_refused() {
    let origin = Origin::new();
    origin.link("absolute/main.tf", "/outside/main.tf");
    origin.link("above/main.tf", "../../main.tf");
    origin.link("loop/main.tf", "main.tf");
    origin.commit("First");
    assert_error!(read(&origin, "absolute").unwrap_err(), UnsafeTree, "absolute/main.tf", "outside");
    assert_error!(read(&origin, "above").unwrap_err(), UnsafeTree, "outside");
    assert_error!(read(&origin, "..").unwrap_err(), UnsafeTree, "outside");
    assert_error!(read(&origin, "loop").unwrap_err(), UnsafeTree, "loop of");
}
