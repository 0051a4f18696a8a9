//! The machine, before any start.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use interlock_integration_tests::*;

use super::{Report, doctor_in};

const QUIET: &str = "--jobs 0 --listen 127.0.0.1:0";

#[test]
fn before_the_first_start_nothing_is_created_and_each_setting_is_tried() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path();
    Report::of(doctor_in(root, QUIET))
        .passes()
        .says("directory", "ok", &["first start creates"])
        .says("keys", "ok", &["keep a copy"])
        .says("clock", "skipped", &["timedatectl"]);
    assert_eq!(fs::read_dir(root).unwrap().count(), 0);

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let wrong = "--master-key-file absent.key --pool-token-file default=absent.token --public-url https://localhost:1";
    Report::of(doctor_in(root, format!("--jobs 0 --listen {} {wrong}", taken.local_addr().unwrap())))
        .says("listen", "failed", &["in use", "--listen"])
        .says("keys", "failed", &["absent.key", "openssl rand"])
        .says("settings", "failed", &["absent.token"])
        .says("public_url", "skipped", &["no server runs"])
        .says("public_url", "warning", &["--trusted-proxy"]);

    fs::write(root.join("data"), "").unwrap();
    Report::of(doctor_in(root, QUIET))
        .says("directory", "failed", &["not a directory", "--data"])
        .says("database", "failed", &["Check --data"])
        .says("keys", "skipped", &["directory first"]);
}

#[test]
fn a_setting_that_would_go_untried_is_refused() {
    let directory = tempfile::tempdir().unwrap();
    let doctor = || Cli::new(clean_command(binary(), directory.path())).arg("doctor");
    let by_variable = doctor().env("INTERLOCK_DATABASE", "postgres://localhost:1/absent");
    assert_says(&by_variable.expect_code(2).stderr, &["--database", "server's --data"]);
    assert_says(&doctor().words("--public-url https://localhost:1").expect_code(2).stderr, &["--public-url"]);
}

#[test]
fn an_engine_is_missing_or_too_old() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path();
    let doctor =
        |words: &str| Report::of(Cli::new(clean_command(binary(), root)).arg("doctor").words(words).env("PATH", root));
    doctor("--sandbox none")
        .says("engine", "failed", &["Neither tofu nor terraform", "Install OpenTofu"])
        .says("engine", "warning", &["git is not on the PATH"])
        .says("sandbox", "warning", &["one organization", "--sandbox auto"])
        .says("directory", "skipped", &["--data"]);

    fs::write(root.join("tofu"), "#!/bin/sh\necho OpenTofu v1.5.0\n").unwrap();
    fs::set_permissions(root.join("tofu"), fs::Permissions::from_mode(0o755)).unwrap();
    doctor("--job-read-path /absent")
        .says("engine", "failed", &["1.5.0, which is too old", "or newer in its place"])
        .says("sandbox", "failed", &["--job-read-path"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_without_programs_and_a_kernel_without_namespaces() {
    let directory = tempfile::tempdir().unwrap();
    let within = |preparation: &str, words: &str| {
        let mut command = clean_command("unshare", directory.path());
        let script = format!(r#"mkdir -p data && {preparation} && PATH=data exec "$@""#);
        command.current_dir(directory.path()).args(["-Urm", "sh", "-c", &script, "sh"]).arg(binary());
        Report::of(Cli::new(command).words("doctor --data data --listen 127.0.0.1:0").words(words))
    };
    within("mount -t tmpfs -o size=8m,noexec tmpfs data", "")
        .says("disk", "failed", &["Only 8 MiB", "larger volume"])
        .says("directory", "failed", &["noexec"])
        .says("sandbox", "ok", &["namespaces"]);
    within("mount -t tmpfs -o ro tmpfs data", "--jobs 0").says("directory", "failed", &["cannot read and write"]);
    // The limit is that of the test's own user namespace.
    within("echo 0 > /proc/sys/user/max_user_namespaces", "--sandbox namespaces").says(
        "sandbox",
        "failed",
        &["not possible", "--sandbox auto"],
    );
}

#[test]
fn a_certificate_is_checked_for_its_key_its_dates_and_its_name() {
    let (directory, authority, other) = (tempfile::tempdir().unwrap(), Authority::create(), Authority::create());
    let root = directory.path();
    let (certificate, key) = (authority.server_certificate.display(), authority.server_key.display());
    let doctor = |words: String| Report::of(doctor_in(root, QUIET).words(words));
    let pair = format!("--tls-cert {certificate} --tls-key {key}");
    doctor(format!("{pair} --public-url https://localhost")).passes().says("tls", "ok", &["valid until"]);
    doctor(format!("{pair} --public-url https://other.example")).says("tls", "failed", &["not for other.example"]);
    doctor(format!("--tls-cert {certificate} --tls-key {}", other.server_key.display())).says(
        "tls",
        "failed",
        &["belong together"],
    );

    let brief = format!("x509 -in {certificate} -signkey {key} -days 3 -out {}", root.join("brief.pem").display());
    Cli::new(clean_command("openssl", root)).words(brief).text();
    doctor(format!("--tls-cert brief.pem --tls-key {key}")).passes().says("tls", "warning", &["expires on", "Renew"]);
}
