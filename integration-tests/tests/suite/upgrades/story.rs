//! The life of a small installation that uses everything once, and ends with a crash in the middle of an apply.

use std::fs;
use std::path::Path;

use interlock_integration_tests::forges::OWNER;
use interlock_integration_tests::*;
use serde_json::{Value, json};
use totp_rs::Totp;

use super::making::lines_of;
use crate::drift::records::{check, file};
use crate::escrow::{Key, directory, wait_for_status};
use crate::installation::deletion::wait_until_deleted;
use crate::installation::large_state;
use crate::notifications::receivers::Hooks;
use crate::previews::{Team, thing};
use crate::sign_on::provider::Provider;
use crate::sign_on::tab::Tab;

const COMMANDS: &str = "tests/suite/upgrades/commands.txt";
const SECRET: &str = "a secret word";
const GUARD: &str = "lifecycle { prevent_destroy = true }";

/// Leaves in `parts` all that is kept beside the data directory. Gives the facts that tests need.
pub fn live(parts: &Path) -> (Team, Value) {
    let options = ServerOptions::default().on_one_machine().flag("--jobs", "1").flag("--checkpoint-interval", "1s");
    let mut team = Team::start(Forge::GitHub, options.flag("--issuer-url", "https://identity.example.com"));
    let (world, hooks, provider) = (&team.world, Hooks::start(), Provider::start());
    let (admin, key, escrow) = (&world.admin, Key::new(world, "key"), directory(world));
    let mut facts = json!({
        "hook": hooks.url("hook"), "provider": provider.url, "recipient": key.recipient, "escrow": escrow,
        "webhook_path": world.webhook.url.strip_prefix(&world.server.url), "webhook_secret": world.webhook.secret,
    });

    facts["record"] = fill_workspaces(world);
    admin.apply(&admin.settle(&team.add_workspace("shop", &[("orders.tf", &thing("orders", "v1"))], "")));
    provider.set_by(admin, "").json();
    run_commands(admin, "alone", &facts);
    wait_until_deleted(admin, "gone");
    let mut tab = Tab::open(world);
    let back = provider.authorize(&tab.begin_sso("default"));
    tab.get(&back);
    tab.begin_sso("default");
    facts["service_token"] = admin.service("ci", "viewer").token.into();
    admin.call("POST", "/login/terminal", None).expect(200);

    let ann = world.person("ann", "approver");
    facts["password"] = ann.password().into();
    facts["recovery_code"] = enable_totp(&ann);
    world.repo.write("prod/main.tf", prod("v2", GUARD)).commit("Replace the orders");
    ann.apply(&admin.settle(&world.announce()));
    wait_for_status(admin, "up_to_date");
    fs::write(admin.home.join("prod.tfvars"), format!("word = {SECRET:?}\n")).unwrap();
    admin.cli("state drill prod --var-file prod.tfvars --identity").arg(&key.file).json();
    facts["waiting_run"] = merge_a_pull_request(&team, &ann).id().into();
    run_commands(admin, "later", &facts);

    // The one job at a time is an apply, so the next run stays queued.
    let gate = world.outside.gate("apply");
    world.repo.write("busy/main.tf", world.outside.gated("slow", "v1", &gate)).commit("Add something slow");
    let spooled = world.workspace("busy", "--dir busy");
    ann.release(&spooled);
    gate.wait_for_arrival();
    world.repo.write("prod/main.tf", prod("v2", "")).commit("Remove the guard");
    facts["queued_run"] = world.announce().expect("queued").id().into();
    facts["spooled_run"] = spooled.id().into();
    facts["audit_key"] = admin.cli("audit key").text().trim().into();
    wait_for_status(admin, "up_to_date");
    fs::write(parts.join("audit.jsonl"), admin.verified_audit()).unwrap();
    fs::write(parts.join("interlock.yaml"), admin.cli("sync --export").text()).unwrap();
    fs::copy(ann.home.join(".config/interlock/login.json"), parts.join("login.json")).unwrap();
    fs::copy(&key.file, parts.join("test-identity.txt")).unwrap();

    let server = &mut team.world.server;
    // Written only once a job has run for some seconds.
    wait_until("a note that the server listens", || !server.query("SELECT id FROM listening").is_empty());
    server.kill();
    gate.open();
    let spools = server.data().join("runner/spool");
    wait_until("the apply's report", || files_below(&spools).iter().any(|file| file.ends_with("report.json")));
    server.processes().iter().for_each(|process| process.signal(Signal::KILL));
    wait_until("the runner to end", || server.processes().is_empty());
    fs::rename(escrow, parts.join("escrow")).unwrap();
    (team, facts)
}

fn prod(version: &str, guard: &str) -> String {
    let ledger =
        format!("resource \"terraform_data\" \"ledger\" {{\n  triggers_replace = sha256(var.word)\n  {guard}\n}}\n");
    format!("variable \"word\" {{}}\n{}{ledger}", thing("orders", version))
}

/// One workspace for each way in which a state comes about. Gives the id of a drift record.
fn fill_workspaces(world: &World) -> Value {
    let (admin, repo) = (&world.admin, &world.repo);
    let backend =
        format!("terraform {{\n  backend \"local\" {{\n    path = {:?}\n  }}\n}}\n", world.outside.path("state"));
    repo.write("prod/main.tf", prod("v1", GUARD)).write("site/main.tf", file(world, "motd", "Welcome"));
    repo.write("external/main.tf", backend + &thing("queue", "v1")).write("held/main.tf", thing("cache", "v1"));
    repo.write("large/main.tf", "terraform {}\n").write("large/sizes.tfvars", "\n").commit("Add the roots");

    world.workspace("prod", "--dir prod --label prod --stateful *.orders");
    admin.set_variable("prod word --secret", SECRET);
    admin.apply(&admin.plan("prod"));
    admin.apply(&world.workspace("external", "--dir external --engine terraform"));

    // The second of these is stored as a delta.
    world.workspace("large", "--dir large");
    for mark in ["first", "second"] {
        admin.push_state("large", large_state(mark)).json();
    }

    // An apply that cannot save its state leaves a candidate and a hold.
    let held = world.workspace("held", "--dir held");
    world.engines.fail_state_writes();
    admin.release(&held);
    admin.settle(&held).expect("interrupted");
    world.engines.before("apply", ":");

    admin.apply(&world.workspace("site", "--dir site"));
    fs::remove_file(world.outside.path("motd")).unwrap();
    let record = check(world, "site")[0]["id"].clone();
    admin.apply(&admin.plan("site --refresh-only"));
    record
}

/// Gives its run, which is signed and awaits approval.
fn merge_a_pull_request(team: &Team, ann: &Client) -> Run {
    let pull = team.propose("Replace the orders", "shop/orders.tf", &thing("orders", "v2"));
    team.preview(&pull).expect("planned");
    team.forge.wait_for_comment(&pull, "orders");
    let merged = team.forge.merge(OWNER, &pull);
    let run = ann.settle(&ann.run_of("shop", &merged)).expect("awaiting_approval");
    wait_until("the run's pull request", || ann.show(&run)["merges"]["pull_requests"][0]["number"] == pull.number);
    ann.sign_off(&run).json();
    run
}

/// Gives a recovery code, which works at any date.
fn enable_totp(person: &Client) -> Value {
    let setup = person.cli("totp enable --password-stdin").stdin(person.password()).json();
    let code = Totp::from_url(setup["url"].text()).unwrap().generate(chrono::Utc::now().timestamp().unsigned_abs());
    person.json(format!("totp confirm {code}"))["recovery_codes"][0].clone()
}

/// One section of `commands.txt`.
fn run_commands(admin: &Client, section: &str, facts: &Value) {
    let lines = lines_of(COMMANDS).into_iter().skip_while(|line| *line != format!("[{section}]")).skip(1);
    for line in lines.take_while(|line| !line.starts_with('[')) {
        let fill = |line: String, (name, fact): (&String, &Value)| line.replace(&format!("{{{name}}}"), fact.text());
        let line = facts.as_object().unwrap().iter().fold(line, fill);
        let (command, input) = line.split_once(" <<< ").unwrap_or((line.as_str(), ""));
        let add = |cli: Cli, (place, part): (usize, &str)| {
            if place.is_multiple_of(2) { cli.words(part) } else { cli.arg(part) }
        };
        command.split('\'').enumerate().fold(admin.cli(""), add).stdin(input.replace("\\n", "\n")).json();
    }
}
