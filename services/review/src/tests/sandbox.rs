//! A directory in which a real engine from the `PATH` runs. It needs no provider: `terraform_data` is built in.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use interlock_config::{Configuration, Engine, Files};
use serde_json::Value as Json;

use super::Case;
use crate::outcome::{ApplyEvent, Stage};
use crate::{Reviewed, Summary};

const STATE: &str = "terraform.tfstate";

pub(crate) struct Sandbox {
    engine: Engine,
    directory: tempfile::TempDir,
    applied: Option<Configuration>,
}

impl Sandbox {
    pub fn for_each_engine() -> impl Iterator<Item = Sandbox> {
        Engine::ALL.into_iter().map(|engine| Sandbox { engine, directory: tempfile::tempdir().unwrap(), applied: None })
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.directory.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Plans `main`, and reviews that against what was applied last. The summary must be the engine's own.
    pub fn plan(&self, main: &str, flags: &[&str]) -> Reviewed {
        self.write("main.tf", main);
        self.succeed(&["get"]);
        let planned = self.run(&[&["plan", "-json", "-out=plan.bin"], flags].concat());
        let case = Case { base: self.applied.clone(), config: Some(self.configuration()), ..Case::default() };
        let reviewed = case.run(&self.succeed(&["show", "-json", "plan.bin"]));
        if planned.status.success() {
            let summary = messages(&planned).find(|message| message["type"] == "change_summary").unwrap();
            let count = |name: &str| serde_json::from_value(summary["changes"][name].clone()).unwrap();
            let expected = Summary { add: count("add"), change: count("change"), destroy: count("remove") };
            assert_eq!(reviewed.review.summary, expected);
        }
        reviewed
    }

    /// Applies the last plan, which may fail. One operation runs at a time, so that the events are always the same.
    pub fn apply(&mut self) -> Vec<ApplyEvent> {
        let output = self.run(&["apply", "-json", "-parallelism=1", "plan.bin"]);
        self.applied = Some(self.configuration());
        messages(&output).filter_map(|message| event(&message)).collect()
    }

    pub fn set_up(&mut self, main: &str) {
        self.plan(main, &[]);
        self.apply();
    }

    pub fn state(&self) -> Vec<u8> {
        fs::read(self.directory.path().join(STATE)).unwrap()
    }

    pub fn set_state(&self, state: &[u8]) {
        self.write(STATE, state);
    }

    pub fn succeed(&self, arguments: &[&str]) -> Vec<u8> {
        let output = self.run(arguments);
        assert!(output.status.success(), "{} {arguments:?}: {}", self.engine, String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    fn run(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(self.engine.to_string());
        command.args(arguments).current_dir(self.path()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.path()).env("CHECKPOINT_DISABLE", "1").env("AWS_EC2_METADATA_DISABLED", "true");
        command.output().unwrap_or_else(|error| panic!("cannot run {} ({error}); use scripts/test", self.engine))
    }

    fn configuration(&self) -> Configuration {
        read_directory(self.path(), self.engine)
    }
}

pub(super) fn read_directory(root: &Path, engine: Engine) -> Configuration {
    let mut files = Files::default();
    let mut directories = vec![root.to_owned()];
    while let Some(directory) = directories.pop() {
        for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
            let relative = path.strip_prefix(root).unwrap().to_str().unwrap();
            if path.is_dir() {
                directories.push(path);
            } else if Files::wants(relative) {
                files.insert(relative, fs::read(&path).unwrap());
            }
        }
    }
    Configuration::read(&files, "", engine)
}

fn messages(output: &Output) -> impl Iterator<Item = Json> {
    output.stdout.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

fn event(message: &Json) -> Option<ApplyEvent> {
    let stage = match message["type"].as_str()? {
        "apply_start" => Stage::Started,
        "apply_complete" => Stage::Completed,
        "apply_errored" => Stage::Errored,
        _ => return None,
    };
    let text = |pointer| message.pointer(pointer)?.as_str().map(str::to_owned);
    let (address, action) = (text("/hook/resource/addr")?, text("/hook/action")?);
    Some(ApplyEvent { address, stage, action, real_id: text("/hook/id_value") })
}
