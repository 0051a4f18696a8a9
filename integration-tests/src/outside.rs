//! The world beyond Interlock: a ledger of what provisioners really did, and gates that hold them.

use std::fs;
use std::path::{Path, PathBuf};

use crate::process::read_lossy;
use crate::wait_until;

pub struct Outside {
    directory: PathBuf,
}

impl Outside {
    pub fn create(directory: &Path) -> Outside {
        fs::create_dir_all(directory).expect("create a directory");
        Outside { directory: directory.to_owned() }
    }

    /// A place for a file that a test and its provisioners share.
    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }

    /// Empty if the file does not exist.
    pub fn read(&self, name: &str) -> String {
        read_lossy(&self.path(name))
    }

    /// What really ran, in order.
    pub fn ledger(&self) -> Vec<String> {
        self.read("ledger").lines().map(str::to_owned).collect()
    }

    /// A shell command that adds a line to the ledger. The shell expands `$NAME` in it.
    pub fn record(&self, line: &str) -> String {
        format!("echo \"{line}\" >> '{}'", self.path("ledger").display())
    }

    pub fn gate(&self, name: &str) -> Gate {
        Gate { directory: self.directory.clone(), name: name.to_owned() }
    }

    /// `terraform_data.NAME`, which a new `version` replaces. It records `create NAME VERSION` and
    /// `destroy NAME VERSION`, the latter only while its block is still in the configuration.
    pub fn resource(&self, name: &str, version: &str) -> String {
        self.resource_with(name, version, "")
    }

    /// The same with `prevent_destroy`.
    pub fn guarded(&self, name: &str, version: &str) -> String {
        self.resource_with(name, version, "lifecycle {\n    prevent_destroy = true\n  }")
    }

    /// The same, waiting at a gate once its creation is recorded.
    pub fn gated(&self, name: &str, version: &str, gate: &Gate) -> String {
        self.resource_with(name, version, &Outside::provisioner(&gate.command()))
    }

    /// The same with `more` at the end of its block.
    pub fn resource_with(&self, name: &str, version: &str, more: &str) -> String {
        let create = Outside::provisioner(&self.record(&format!("create {name} ${{self.triggers_replace}}")));
        let destroy = self.record(&format!("destroy {name} ${{self.triggers_replace}}"));
        format!(
            r#"resource "terraform_data" "{name}" {{
  triggers_replace = "{version}"
  {create}
  provisioner "local-exec" {{
    when    = destroy
    command = {destroy:?}
  }}
  {more}
}}
"#
        )
    }

    /// A block that runs a shell command when its resource is created. The engine expands `${…}` in it.
    pub fn provisioner(command: &str) -> String {
        format!("provisioner \"local-exec\" {{\n    command = {command:?}\n  }}")
    }
}

/// A point at which a shell command waits until the test lets it pass.
pub struct Gate {
    directory: PathBuf,
    name: String,
}

impl Gate {
    /// The command that waits. It also ends when the test's directory is gone.
    pub fn command(&self) -> String {
        let (arrivals, open) = (self.file("arrivals"), self.file("open"));
        let (arrivals, open) = (arrivals.display(), open.display());
        format!("echo >> '{arrivals}'; while [ -e '{arrivals}' ] && [ ! -e '{open}' ]; do sleep 0.1; done")
    }

    #[track_caller]
    pub fn wait_for_arrival(&self) {
        self.wait_for_arrivals(1);
    }

    /// Counts from the gate's beginning.
    #[track_caller]
    pub fn wait_for_arrivals(&self, count: usize) {
        let arrivals = || read_lossy(&self.file("arrivals")).lines().count();
        wait_until(&format!("arrival {count} at the gate `{}`", self.name), || arrivals() >= count);
    }

    pub fn open(&self) {
        fs::write(self.file("open"), "").expect("open a gate");
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.directory.join(format!("{}.{extension}", self.name))
    }
}
