//! What each command prints with `--json`.
//!
//! Most pass on a reply of the API. So each client command runs its first example against a stand-in that makes up
//! replies from the API's description, and the fact is which type it printed; `api.txt` has that type's fields. For
//! whatever else is printed, the facts are its fields.

use std::collections::BTreeSet;
use std::fs;
use std::sync::{Arc, Mutex};

use interlock_integration_tests::*;
use serde_json::{Value, json};

use super::Scene;
use super::commands::notes_and_examples;
use super::facts::Facts;
use super::openapi::{Api, kind};
use crate::escrow::{self, Key};
use crate::installation::deletion::wait_until_deleted;
use crate::story::start_demo;

const WITHOUT_JSON: [&str; 2] = ["serve", "runner"];

/// For the commands whose first example needs a person, a file or a real key.
const INSTEAD: [&str; 10] = [
    "login --name ann --password-stdin",
    "password change --password-stdin",
    "totp enable --password-stdin",
    "totp recovery-codes --password-stdin",
    "totp disable --password-stdin",
    "audit report changes",
    "escrow set copies --recipient KEY --reason Test",
    "org delete acme --confirm acme --recipient KEY --reason Test",
    "state push shop plan.json --reason Test",
    "sync interlock.yaml --dry-run",
];
const AGE_KEY: &str = "age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p";

/// Each reply of the stand-in, with its type.
type Replies = Arc<Mutex<Vec<(String, Value)>>>;

pub fn facts(commands: &[Value], scene: &Scene) -> Facts {
    let mut facts = Facts::default();
    let mut done: BTreeSet<&str> = WITHOUT_JSON.into();
    for (name, printed) in printed_for_real(scene).into_iter().chain(printed_after_applies()) {
        add_fields(&mut facts, &format!("{name} prints"), &printed);
        done.insert(name);
    }
    let (stand_in, replies) = stand_in(Api(scene.admin.get("/openapi.json")));
    let (client, mut silent) = (scene.admin.at_url(&stand_in.url), Vec::new());
    for command in commands.iter().filter(|command| command["is_group"] == false) {
        let name = command["name"].text();
        if done.contains(name) {
            continue;
        }
        assert!(command["is_client"] == true, "add `{name}` to `printed_for_real`");
        let stdin = if name == "password change" { "one\ntwo\n" } else { "text" };
        let cli = words(command).into_iter().fold(client.cli("--json"), Cli::arg);
        let output = cli.stdin(stdin).output();
        let replies = std::mem::take(&mut *replies.lock().unwrap());
        let Ok(printed) = serde_json::from_str::<Value>(&output.stdout) else {
            silent.push(format!("{name}: {}", output.stderr));
            continue;
        };
        match replies.iter().rfind(|(_, reply)| *reply == printed) {
            Some((kind, _)) => facts.add(format!("{name} prints"), kind),
            None => add_fields(&mut facts, &format!("{name} prints"), &printed),
        }
    }
    assert!(silent.is_empty(), "These printed no JSON. Give each a line in INSTEAD.\n{}", silent.concat());
    facts
}

/// The commands that open files themselves, or check signatures.
fn printed_for_real(Scene { server, admin, .. }: &Scene) -> Vec<(&'static str, Value)> {
    let change = json!({"actions": ["delete"], "before": {"id": "a"}, "after": null});
    let line = json!({"address": "a_b.c", "mode": "managed", "type": "a_b", "name": "c", "change": change});
    let plan = json!({"format_version": "1.2", "planned_values": {}, "resource_changes": [line]});
    fs::write(admin.home.join("plan.json"), plan.to_string()).unwrap();
    let repo = Repo::create(&admin.home.join("infra"));
    repo.write("main.tf", "terraform {\n  backend \"local\" {}\n}\n").commit("Add a root");

    admin.json("org create gone");
    admin.json(format!("org delete gone --confirm gone --recipient {AGE_KEY} --reason Test"));
    wait_until_deleted(admin, "gone");
    let backing = Backing::create();

    let on_data = |words: &str| admin.bare_cli(words).arg("--data").arg(server.data());
    let on_copy = |words: &str| admin.bare_cli(words).words("--data copy --master-key-file").arg(server.key_file());
    let runs = [
        ("review", admin.bare_cli("review plan.json")),
        ("discover", admin.bare_cli("discover infra --repo infra --output interlock.yaml")),
        ("completions", admin.bare_cli("completions fish")),
        ("manual", admin.bare_cli("manual man")),
        ("audit export", admin.cli("audit export")),
        ("admin audit export", admin.cli("admin audit export")),
        ("audit verify", admin.verify_audit(&admin.cli("audit export").text())),
        ("verify", on_data("verify")),
        ("backup", on_data("backup all.backup")),
        ("restore", on_copy("restore all.backup")),
        ("mark-restored", on_copy("mark-restored")),
        ("reset-password", on_copy("reset-password admin")),
        ("doctor", on_copy("doctor")),
        ("doctor runner", admin.bare_cli("doctor runner --url").arg(&server.url).env("INTERLOCK_RUNNER_TOKEN", "none")),
        ("grow", on_copy("grow").words(backing.flags()).envs(backing.env())),
        ("migrate", admin.bare_cli("migrate --database").arg(&backing.database_url)),
        ("org export", admin.cli("org export gone gone.age")),
    ];
    let read = |(name, cli): (&'static str, Cli)| {
        let output = cli.arg("--json").output();
        (name, serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{name} printed no JSON: {output:?}")))
    };
    runs.into_iter().map(read).collect()
}

/// The commands that run an engine.
fn printed_after_applies() -> [(&'static str, Value); 2] {
    let world = World::start();
    let (admin, key) = (&world.admin, Key::new(&world, "key"));
    world.deploy(&world.outside.resource("orders", "v1"), "");
    escrow::set(admin, &escrow::directory(&world), &key).json();
    escrow::wait_for_status(admin, "up_to_date");
    let drill = admin.cli("state drill prod --identity").arg(&key.file).json();
    [("state drill", drill), ("demo", start_demo(&admin.home).1)]
}

fn words(command: &Value) -> Vec<String> {
    let name = command["name"].text();
    let instead = INSTEAD.into_iter().find(|line| line.starts_with(&format!("{name} ")));
    let examples = notes_and_examples(command).1.into_iter().filter_map(|line| line.split_once("interlock "));
    let example = examples.map(|(_, line)| line).find(|line| line.starts_with(name)).unwrap();
    let line = instead.map_or_else(|| example.to_owned(), |line| line.replace("KEY", AGE_KEY));
    let is_quoted = [false, true].into_iter().cycle();
    let words = line.split('\'').zip(is_quoted).flat_map(|(part, is_quoted)| match is_quoted {
        true => vec![part],
        false => part.split_whitespace().collect(),
    });
    let words = words.take_while(|word| !["|", "<", ">"].contains(word)).filter(|word| *word != "--json");
    let words: Vec<String> = words.map(str::to_owned).collect();
    assert!(!words.iter().any(|word| word == "--url"), "`{name}` would call another server: give it a line in INSTEAD");
    words
}

fn stand_in(api: Api) -> (StandIn, Replies) {
    let mut routes = Vec::new();
    for operation in api.operations() {
        if let Some((_, (_, schema))) = operation.replies().next() {
            let mut reply = api.sample(schema, 0);
            if operation.details["operationId"] == "test_channel" {
                reply["status"] = json!("delivered");
            }
            // The commands leave out what is ignored.
            if operation.details["operationId"] == "show_unmanaged" {
                reply["objects"][0]["ignored_by"] = Value::Null;
            }
            routes.push((operation.method.clone(), operation.path.to_owned(), kind(schema), reply));
        }
    }
    let replies = Replies::default();
    let noted = Arc::clone(&replies);
    let stand_in = StandIn::serve(move |method, path, query| {
        if query.contains(&"before") {
            return Some(json!([]));
        }
        let (.., kind, reply) = routes.iter().find(|(taken, pattern, ..)| taken == method && fits(pattern, path))?;
        noted.lock().unwrap().push((kind.clone(), reply.clone()));
        Some(reply.clone())
    });
    (stand_in, replies)
}

fn fits(pattern: &str, path: &str) -> bool {
    let (wanted, given) = (pattern.split('/'), path.split('/'));
    wanted.clone().count() == given.clone().count()
        && wanted.zip(given).all(|(wanted, given)| wanted.starts_with('{') || wanted == given)
}

fn add_fields(facts: &mut Facts, name: &str, value: &Value) {
    let kind = match value {
        Value::Null => "",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "list",
        Value::Object(_) => "object",
    };
    facts.add(name, kind);
    // What an audit event has in `details` depends on its kind, and the tables may change.
    let is_fixed = !name.ends_with(".details") && !name.ends_with(".tables");
    for (field, part) in value.as_object().into_iter().flatten().filter(|_| is_fixed) {
        add_fields(facts, &format!("{name}.{field}"), part);
    }
    value.as_array().into_iter().flatten().for_each(|part| add_fields(facts, &format!("{name}[]"), part));
}
