//! moto, which stands in for AWS on loopback.

use tempfile::TempDir;

use crate::{Daemon, clean_command, request, send, wait_for};

pub struct Moto {
    /// The endpoint of every service, without a trailing slash. Any credentials will do.
    pub url: String,
    _daemon: Daemon,
    _home: TempDir,
}

impl Moto {
    pub fn start() -> Moto {
        let home = TempDir::new().expect("make a directory for moto");
        let program = std::env::var_os("INTERLOCK_TEST_MOTO")
            .expect("INTERLOCK_TEST_MOTO names moto_server, as scripts/test sees to");
        let mut command = clean_command(program, home.path());
        let mut daemon = Daemon::spawn(command.args(["--host", "127.0.0.1", "--port", "0"]), &home.path().join("moto"));
        let url = wait_for("moto to listen", || {
            assert!(daemon.exit_status().is_none(), "moto ended: {}", daemon.stderr());
            let log = daemon.stderr();
            Some(log.split_once("Running on ")?.1.split_once('\n')?.0.trim().to_owned())
        });
        Moto { url, _daemon: daemon, _home: home }
    }

    pub fn create_bucket(&self, name: &str) {
        let reply = send(request("PUT", &format!("{}/{name}", self.url)));
        assert_eq!(reply.status, 200, "moto did not make the bucket {name}");
    }

    /// A `terraform` block that keeps the state under `key` in the bucket `states`.
    pub fn backend(&self, key: &str) -> String {
        let url = &self.url;
        format!(
            r#"terraform {{
  backend "s3" {{
    bucket                      = "states"
    key                         = "{key}"
    region                      = "us-east-1"
    endpoints                   = {{ s3 = "{url}", sts = "{url}", iam = "{url}" }}
    access_key                  = "test"
    secret_key                  = "the-secret-key"
    use_path_style              = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
    skip_metadata_api_check     = true
  }}
}}
"#
        )
    }
}
