//! What survives unpacking, sealing and restoring, and what is refused.

use interlock_config::Engine;

use super::*;
use crate::tests::fixtures::{self, Node, archive};

fn directories<const N: usize>(top: &Path, names: [&str; N]) -> [PathBuf; N] {
    names.map(|name| top.join(name)).map(|path| fs::create_dir(&path).map(|()| path).unwrap())
}

fn manifest() -> Manifest {
    fixtures::manifest(&fixtures::plan_job("job", Engine::Tofu))
}

#[test]
fn links_modes_and_times_survive_from_source_to_restore() {
    let top = tempfile::tempdir().unwrap();
    let [planned, restored] = directories(top.path(), ["planned", "restored"]);
    let long = "long/".repeat(40) + "name";
    let source = archive(&[
        ("bin/run", Node::Script("#!/bin/sh")),
        (&long, Node::File("deep")),
        ("near", Node::Link("./bin//run")),
        ("far", Node::Link(&long)),
        ("root/.terraform/providers/heavy", Node::File("left out")),
    ]);
    unpack_source(&source, &planned).unwrap();
    let sealer = Sealer::begin(&manifest(), b"plan", &planned, Path::new("root/.terraform/providers")).unwrap();
    let artifact = sealer.finish(b"{}").unwrap();

    let saved_plan = top.path().join("plan.bin");
    assert_eq!(restore(&artifact, &restored, &saved_plan, u64::MAX), Ok((manifest(), b"{}".to_vec())));
    assert_eq!(fs::read(saved_plan).unwrap(), b"plan");
    let script = restored.join("bin/run").metadata().unwrap();
    assert_eq!((script.mode() & 0o777, script.mtime()), (0o755, i64::from(fixtures::COMMITTED_AT)));
    assert_eq!(fs::read_link(restored.join("near")).unwrap().as_os_str(), "./bin//run");
    assert_eq!(fs::read_to_string(restored.join("far")).unwrap(), "deep");
    assert!(restored.join("root/.terraform").exists() && !restored.join("root/.terraform/providers").exists());
    assert_eq!(interlock_protocol::artifact::inspect(&artifact).unwrap().manifest, manifest());
}

#[test]
fn nothing_is_written_outside_the_tree() {
    let top = tempfile::tempdir().unwrap();
    let [outside] = directories(top.path(), ["outside"]);
    let absolute = outside.join("file");
    let sources: [&[(&str, Node<'_>)]; 4] = [
        &[("../outside/file", Node::File("x"))],
        &[(absolute.to_str().unwrap(), Node::File("x"))],
        &[("link", Node::Link("../outside")), ("link/file", Node::File("x"))],
        &[("link", Node::Link("../outside/file")), ("link", Node::File("x"))],
    ];
    for (number, source) in sources.into_iter().enumerate() {
        let [tree] = directories(top.path(), [&number.to_string()]);
        assert!(unpack_source(&archive(source), &tree).is_err(), "source {number}");
        assert!(disk::list(&outside).unwrap().is_empty(), "source {number}");
    }
}

#[test]
fn an_artifact_that_grows_too_large_says_so() {
    let tree = tempfile::tempdir().unwrap();
    let mut noise = vec![0; 1 << 20];
    getrandom::fill(&mut noise).unwrap();
    fs::write(tree.path().join("noise"), noise).unwrap();
    let error = Sealer::begin_within(1000, &manifest(), b"plan", tree.path(), Path::new("none")).err().unwrap();
    assert!(matches!(sealing_failed(error), Halt::Failed(error) if error.contains("more than 512 MiB")));
}
