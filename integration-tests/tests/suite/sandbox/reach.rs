//! Both kinds of sandbox, with and without `--allow-local`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use interlock_integration_tests::*;

const MARKER: &str = "marker-5be1f0";
/// `try NAME COMMAND` prints whether the command worked. `ask PORT LINE` prints the answer to a request.
const TOOLS: &str = r#"
try() { if (eval "$2") </dev/null >/dev/null 2>&1; then echo "can:$1"; else echo "cannot:$1"; fi; }
ask() { exec 3<>/dev/tcp/127.0.0.1/$1 && printf '%s HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n' "$2" >&3 && cat <&3; }
"#;

/// The name of an attempt, its shell command, and whether it is to work.
type Attempt<'a> = (&'a str, String, bool);

/// Has the next plan make the attempts in place of its `init`.
#[track_caller]
fn assert_attempts(world: &mut World, plan: impl FnOnce(&mut World) -> Run, attempts: &[Attempt<'_>]) {
    let quoted = |command: &str| command.replace('\'', r"'\''");
    let lines: String =
        attempts.iter().map(|(name, command, _)| format!("try {name} '{}'\n", quoted(command))).collect();
    world.engines.before("init", &format!("bash <<'END'\n{TOOLS}{lines}END\nexit 1"));
    let run = plan(world);
    let log = world.admin.log(&run);
    world.engines.before("init", ":");
    let found: Vec<_> = log.lines().filter(|line| line.starts_with("can")).collect();
    let expected = attempts.iter().map(|(name, _, works)| format!("{}:{name}", if *works { "can" } else { "cannot" }));
    assert_eq!(found, expected.collect::<Vec<_>>(), "{log}");
}

/// A service on the runner's machine. Gives its port.
fn local_service() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            _ = write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{MARKER}\n");
        }
    });
    port
}

fn is_sealed(kind: &str, options: ServerOptions) {
    let mut world = World::with(options.flag("--sandbox", kind).env("RUNNERS_OWN", MARKER));
    let (root, data) = (world.root().display().to_string(), world.server.data().display().to_string());
    let (runner, service, admin) = (world.server.runner().pid, local_service(), world.admin.clone());
    fs::write(world.server.data().join("marker"), MARKER).unwrap();

    // The neighbour is a whole apply, with a provider, that leaves a process behind and waits at a gate.
    let gate = world.outside.gate("neighbour");
    let stray = format!("env -i setsid sh -c 'sleep 600; :' {root}/stray >/dev/null 2>&1 &");
    let command = format!("{}; {stray} {}", world.outside.record("$PWD"), gate.command());
    let config = "resource \"random_pet\" \"name\" {}\n".to_owned()
        + &format!("resource \"terraform_data\" \"waits\" {{\n  {}\n}}\n", Outside::provisioner(&command));
    let reads = format!("output \"loot\" {{ value = file(\"{data}/marker\") }}\n");
    world.repo.write("marker", MARKER).write("curious/main.tf", reads);
    let neighbour = world.plan_first(&config, "");
    admin.release(&neighbour);
    gate.wait_for_arrival();
    assert_eq!(world.outside.ledger() == ["/interlock-job/tree"], kind == "namespaces");
    let is_stray = |process: &Process| process.arguments.ends_with(&format!("{root}/stray"));
    wait_until("the stray process", || Process::all().iter().any(is_stray));
    let in_slots = files_below(&world.server.data().join("runner/work"));
    let neighbours = in_slots.iter().find(|path| path.ends_with("tree/marker")).unwrap().display().to_string();

    let refused = world.workspace("curious", "--dir curious");
    assert_says(refused.error(), &["Invalid function argument"]);
    assert_lacks("the run", format!("{}{}", refused.error(), admin.log(&refused)), &[MARKER]);

    let always = |is_local: bool| {
        vec![
            ("own-files", format!("grep {MARKER} ../marker && touch new ~/new $TMPDIR/new"), true),
            ("data", format!("cat {data}/marker || cat {data}/master.key || touch {data}/new"), false),
            ("move-data", format!("mv {data} {data}-moved || mv {root} {root}-moved"), false),
            ("runner-files", format!("cat {data}/runner/server-url || cat {data}/runner/spool/*/job.json"), false),
            ("runner-environment", format!("{{ env; cat /proc/{runner}/environ; }} | grep -a {MARKER}"), false),
            ("signal-runner", format!("kill -0 {runner}"), false),
            ("neighbour", format!("cat {neighbours} || cat /proc/{runner}/root{neighbours}"), false),
            ("change-engine", format!(": >> {root}/engines/tofu || rm {root}/engines/tofu"), false),
            ("change-cache", format!("touch {data}/runner/providers/new"), false),
            ("change-settings", ": >> $TF_CLI_CONFIG_FILE || rmdir ~/../aside".to_owned(), false),
            ("use-privilege", "chown 1 new".to_owned(), false),
            ("new-namespace", "unshare --user true".to_owned(), false),
            ("host-files", format!("cat {root}/infra/marker"), is_local),
            ("host-tmp", format!("echo >> {root}/outside/new"), is_local),
            ("host-service", format!("ask {service} 'GET /'"), is_local),
        ]
    };
    assert_attempts(&mut world, |world| world.admin.plan("curious"), &always(true));

    // The runner can read what the job cannot, and must not do so on its behalf.
    let packages = ".terraform/providers/example.com/a/b/1.0.0";
    world.engines.before("init", &format!("mkdir -p {packages}; ln -s {data} {packages}/linux_amd64; exit 0"));
    assert_says(admin.plan("curious").error(), &["linux_amd64 leads out of the job's directory"]);
    world.engines.before("init", ":");
    world.engines.before("plan", &format!("ln -s {data}/marker ~/../out/plan.bin; exit 0"));
    assert_says(admin.plan("curious").error(), &["plan.bin leads out of the job's directory"]);
    world.engines.before("plan", ":");

    gate.open();
    admin.settle(&neighbour).expect("applied");
    assert!(!Process::all().iter().any(is_stray));

    // Without --allow-local the repository cannot be fetched, so these runs are queued beforehand.
    let plan_strictly = |world: &mut World, workspace: &str| {
        world.server.allow_local();
        world.server.restart_without_runner();
        admin.json(format!("run start {workspace}"));
        world.server.unset_flag("--allow-local");
        world.server.restart_with_runner();
        admin.settle(&admin.newest_run(workspace))
    };
    plan_strictly(&mut world, "prod").expect("no_changes");
    let (url, proxy) = (world.server.url.clone(), "${HTTPS_PROXY##*:}");
    let server = url.rsplit(':').next().unwrap();
    // The server takes the end of the input for a hang-up, so the input stays open until the answer is there.
    let until_answered =
        r"printf 'GET /healthz HTTP/1.0\r\n\r\n'; for _ in {1..600}; do [ -s answer ] || sleep 0.05; done";
    let tunnel = "eval $INTERLOCK_SSH_PROXY 127.0.0.1";
    admin.json("admin address allow localhost");
    let mut attempts = always(false);
    attempts.extend([
        ("server", format!("ask {server} 'GET /healthz' | grep '200 OK'"), true),
        ("server-by-proxy", format!("ask {proxy} 'GET {url}/healthz' | grep '200 OK'"), true),
        (
            "server-by-tunnel",
            format!("({until_answered}) | {tunnel} {server} >answer 2>&1; grep '200 OK' answer"),
            true,
        ),
        ("be-told-why", format!("ask {proxy} 'GET http://127.0.0.1:{service}/' | grep '403 .* private address'"), true),
        ("allowed-name", format!("ask {proxy} 'GET http://localhost:{service}/' | grep {MARKER}"), true),
        ("service-by-tunnel", format!("{tunnel} {service}"), false),
        ("be-asked-for-a-password", "at=${TF_HTTP_ADDRESS##*:}; ask ${at%/*} 'GET /state' | grep 401".to_owned(), true),
    ]);
    assert_attempts(&mut world, |world| plan_strictly(world, "curious"), &attempts);
}

#[test]
fn p9_namespaces_seal_a_job_without_root() {
    is_sealed("namespaces", ServerOptions::default().unprivileged());
}

#[test]
fn p9_landlock_seals_a_job_whoever_runs_it() {
    is_sealed("landlock", ServerOptions::default());
}

#[test]
fn p9_an_apply_does_not_trust_what_another_runner_has_sealed() {
    let mut world = World::with(ServerOptions::default().flag("--sandbox", "none"));
    let (admin, marker) = (world.admin.clone(), world.server.data().join("marker"));
    fs::write(&marker, format!("# {MARKER}\n")).unwrap();
    let config = world.outside.resource("web", "v1");
    world.repo.link(".terraform.lock.hcl", &marker);
    let linked = world.plan_first(&config, "");
    world.server.set_flag("--sandbox", "landlock");
    world.server.restart();
    admin.release(&linked);
    let words = [".terraform.lock.hcl leads out of the job's directory", "never started"];
    assert_says(admin.settle(&linked).expect("failed").error(), &words);

    world.repo.remove(".terraform.lock.hcl").write("filler", vec![0_u8; 2 << 20]);
    let heavy = world.merge(&config);
    world.server.set_flag("--job-disk", "1MiB");
    world.server.restart();
    admin.release(&heavy);
    assert_says(admin.settle(&heavy).expect("failed").error(), &["--job-disk", "never started"]);
}

#[test]
fn a_setting_that_would_open_the_sandbox_or_cannot_work_is_refused_at_the_start() {
    let mut world = World::without_runner();
    let (blobs, root) = (world.server.data().join("blobs"), world.root().display().to_string());
    world.server.stop();
    for (flag, value, words) in [
        ("--job-read-path", blobs.to_str().unwrap(), "which no job may see"),
        ("--job-path", "/", "the whole machine"),
        ("--job-path", "missing", "Give a path that exists"),
        ("--job-memory", "512", "such as 512MiB"),
        ("--job-cgroup", &root, "cannot hold jobs"),
    ] {
        world.server.set_flag(flag, value);
        assert_says(&world.server.try_start().unwrap_err(), &[flag, words]);
        world.server.unset_flag(flag);
    }
}
