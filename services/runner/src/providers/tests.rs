use interlock_config::Engine;
use tempfile::TempDir;

use super::*;
use crate::tests::fixtures;

const SOURCE: &str = "example.com/acme/thing";
const EXECUTABLE: &str = "terraform-provider-thing";

struct Machine {
    top: TempDir,
    providers: Arc<Providers>,
}

impl Machine {
    fn new() -> Machine {
        let top = tempfile::tempdir().unwrap();
        let providers = Arc::new(Providers::new(Layout::create(&top.path().join("runner")).unwrap(), None));
        Machine { top, providers }
    }

    fn directory(&self) -> PathBuf {
        tempfile::tempdir_in(self.top.path()).unwrap().keep().canonicalize().unwrap()
    }

    /// Gives what was offered. If that is nothing, the registry answers with `download`.
    fn init(&self, job: &Job, hash: Option<&str>, download: &str) -> Option<String> {
        let (cache, root) = (Cache::open(&self.providers, job).unwrap(), self.directory());
        if let Some(hash) = hash {
            let lock =
                format!("provider \"{SOURCE}\" {{\r\n  version = \"1.0.0\"\r\n  hashes = [\"{hash}\"]\r\n}}\r\n");
            fs::write(root.join(LOCK_FILE), lock).unwrap();
        }
        let offers = cache.offer(job, &root, &root, root.join("offered")).unwrap().unwrap();
        let offered = offers.mirror.as_ref().map(|mirror| fs::read_to_string(executable(mirror)).unwrap());
        install(&root, offered.as_deref().unwrap_or(download));
        cache.remember(job, &offers, &cache.record(&root).unwrap()).unwrap();
        offered
    }
}

fn executable(top: &Path) -> PathBuf {
    top.join(SOURCE).join("1.0.0").join(crate::engine::platform()).join(EXECUTABLE)
}

fn install(root: &Path, content: &str) {
    let file = executable(&root.join(DIRECTORY));
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file.parent().unwrap().with_extension("lock"), "").unwrap();
    fs::write(file, content).unwrap();
}

fn job(tenant: &str, workspace: &str, kind: RunKind) -> Job {
    let mut job =
        Job { task: Task::Plan { kind, options: Default::default() }, ..fixtures::plan_job("job", Engine::Tofu) };
    (job.toolchain.tenant, job.subject.workspace_id) = (tenant.into(), workspace.into());
    job
}

#[test]
fn p9_what_one_workspace_got_under_a_name_answers_no_other() {
    let machine = Machine::new();
    let mut prod = job("acme", "prod", RunKind::Tracked);
    for other in [job("rival", "prod", RunKind::Tracked), job("acme", "test", RunKind::Tracked)] {
        assert_eq!(machine.init(&other, None, "forged"), None);
    }
    assert_eq!(machine.init(&job("acme", "prod", RunKind::Preview), None, "forged"), None);
    assert_eq!(machine.init(&prod, None, "genuine"), None);
    assert_eq!(machine.init(&prod, None, "").as_deref(), Some("genuine"));
    assert_eq!(machine.init(&job("acme", "prod", RunKind::Drift), None, "").as_deref(), Some("genuine"));

    assert_eq!(machine.init(&prod, Some("zh:00"), "genuine"), None, "the new lock file has not vouched for it");
    assert_eq!(machine.init(&prod, Some("zh:00"), "").as_deref(), Some("genuine"));
    prod.subject.inputs.variables_version += 1;
    assert_eq!(machine.init(&prod, Some("zh:00"), "genuine"), None);
}

#[test]
fn a_hash_of_the_content_is_answered_within_the_organization() {
    let (machine, tracked) = (Machine::new(), RunKind::Tracked);
    let root = machine.directory();
    install(&root, "genuine");
    let hash = Checksums::default().of(executable(&root.join(DIRECTORY)).parent().unwrap()).unwrap().h1;
    machine.init(&job("acme", "test", tracked), None, "genuine");
    assert_eq!(machine.init(&job("acme", "prod", tracked), Some(&hash), "").as_deref(), Some("genuine"));
    assert_eq!(machine.init(&job("rival", "other", tracked), Some(&hash), "genuine"), None);
}

#[test]
fn no_hash_leads_to_what_only_a_preview_fetched() {
    let (machine, tracked) = (Machine::new(), RunKind::Tracked);
    let root = machine.directory();
    install(&root, "genuine");
    let hash = Checksums::default().of(executable(&root.join(DIRECTORY)).parent().unwrap()).unwrap().h1;
    machine.init(&job("acme", "prod", RunKind::Preview), None, "genuine");
    assert_eq!(machine.init(&job("acme", "prod", tracked), Some(&hash), "genuine"), None);
    assert_eq!(machine.init(&job("acme", "test", tracked), Some(&hash), "").as_deref(), Some("genuine"));
}

#[test]
fn a_damaged_cache_entry_is_never_linked_and_is_replaced() {
    let machine = Machine::new();
    let cache = Cache::open(&machine.providers, &job("acme", "prod", RunKind::Tracked)).unwrap();
    let (planned, applied) = (machine.directory(), machine.directory());
    install(&planned, "genuine");
    let recorded = cache.record(&planned).unwrap();
    assert_eq!(recorded.len(), 1);

    let kept = cache.entry(&recorded[0].checksum).unwrap().join(EXECUTABLE);
    fs::remove_file(&kept).and_then(|()| fs::write(&kept, "damaged!")).unwrap();
    assert_eq!(cache.link(&applied, DIRECTORY, recorded.clone()).unwrap(), recorded);

    assert_eq!(cache.record(&planned).unwrap(), recorded);
    disk::remove(&planned).unwrap();
    assert_eq!(cache.link(&applied, DIRECTORY, recorded).unwrap(), []);
    assert_eq!(fs::read_to_string(executable(&applied.join(DIRECTORY))).unwrap(), "genuine");
}

#[test]
fn p9_nothing_that_an_artifact_names_is_read_outside_the_tree_and_the_mirror() {
    let machine = Machine::new();
    let [mirror, elsewhere, tree] = [(); 3].map(|()| machine.directory());
    fs::write(elsewhere.join("marker"), "marker").unwrap();
    let providers = Arc::new(Providers::new(machine.providers.layout.clone(), Some(mirror)));
    let cache = Cache::open(&providers, &job("acme", "prod", RunKind::Tracked)).unwrap();
    let checksum = Checksums::default().of(&elsewhere).unwrap().own;
    assert_eq!(cache.find(&Provider { path: elsewhere.display().to_string(), checksum }), None);

    symlink(elsewhere.join("marker"), tree.join(LOCK_FILE)).unwrap();
    let refusal = write_requirements(&machine.directory(), &tree, &tree, &[]).unwrap_err();
    assert_eq!(refusal.kind(), io::ErrorKind::InvalidData);
}
