//! Rotating keys while the server serves.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use interlock_integration_tests::*;

use super::{files_with, large_state, stored_keys};
use crate::backup::on;

#[test]
fn p6_p8_every_key_is_rotated_during_an_apply_and_everything_still_opens() {
    let mut world = World::start();
    let (admin, data, gate) = (world.admin.clone(), world.server.data(), world.outside.gate("apply"));
    let run = world.plan_first(&world.outside.gated("orders", "v1", &gate), "");
    admin.json("workspace create kept --repo infra");
    for mark in ["first", "second"] {
        admin.push_state("kept", large_state(mark)).json();
    }
    admin.release(&run);
    gate.wait_for_arrival();
    let (service, old_key, old_export) =
        (admin.service("ci", "viewer"), admin.cli("audit key").text(), admin.verified_audit());
    let old_rings = [stored_keys(&world, "default"), stored_keys(&world, "(installation)")].concat();
    on(&world, &world.server, "backup before.backup").json();
    fs::copy(data.join("master.key"), admin.home.join("old.key")).unwrap();

    let told = admin.json("admin key rotate master");
    assert_eq!(files_with(&world, &old_rings), Vec::<std::path::PathBuf>::new());
    for kind in ["data", "audit default", "tokens", "issuer"] {
        admin.json(format!("admin key rotate {kind}"));
    }
    assert_says(&admin.refused("admin key rotate tokens --leaked"), &["apply is running"]);
    gate.open();
    admin.settle(&run).expect("applied");

    let keys = admin.json("admin key list");
    let (own, retired) = (keys["owners"].find("org", "default"), keys["master"]["earlier"][0]["fingerprint"].text());
    assert_eq!([&own["data"]["number"], &own["audit"]["number"], &keys["tokens"]["number"]], [2, 2, 2]);
    assert_eq!(keys["issuer"].list().len(), 3);
    let retired = data.join(format!("master.key.retired-{retired}"));
    assert_says(told["message"].text(), &[retired.to_str().unwrap()]);
    assert_eq!(fs::read(&retired).unwrap(), fs::read(admin.home.join("old.key")).unwrap());
    assert_says(&on(&world, &world.server, "verify --master-key-file old.key").refused(), &["not the one"]);

    // A difference under the new key, on a state under the old one.
    admin.push_state("kept", large_state("third")).json();
    world.server.restart();
    let versions = admin.json("state versions kept");
    for (version, mark) in versions.each("id").into_iter().zip(["third", "second", "first"]) {
        assert_says(&admin.cli(format!("state pull kept --version {version}")).text(), &[mark]);
    }
    assert_says(&service.log(&run), &["Plan:", "Apply complete"]);
    world.webhook.push();
    assert_eq!(on(&world, &world.server, "verify").json()["faults"].list().len(), 0);

    let new_key = admin.cli("audit key").text();
    assert_ne!(new_key, old_key);
    assert_eq!(admin.cli("audit key --earlier").text(), old_key);
    fs::write(admin.home.join("old.jsonl"), &old_export).unwrap();
    fs::write(admin.home.join("new.jsonl"), admin.cli("audit export").text()).unwrap();
    for key in [&old_key, &new_key] {
        admin.bare_cli(format!("audit verify new.jsonl --checkpoint old.jsonl --key {key}")).json();
    }
    admin.bare_cli(format!("audit verify old.jsonl --key {old_key}")).json();
    assert_says(&admin.bare_cli(format!("audit verify old.jsonl --key {new_key}")).refused(), &["key of its day"]);
    let foreign = admin.bare_cli(format!("audit verify new.jsonl --key {}", admin.cli("admin audit key").text()));
    assert_says(&foreign.refused(), &["not signed by this key"]);

    let restore = || admin.bare_cli("restore before.backup --data restored --master-key-file");
    assert_says(&restore().arg(data.join("master.key")).refused(), &["of its day"]);
    assert_eq!(restore().arg(&retired).json()["workspaces"].each("name"), ["kept", "prod"]);

    admin.json("pool create office");
    let pool_tokens = ["pool token create office rack", "admin pool token create default rack"];
    for create in pool_tokens {
        admin.json(create);
    }
    let renewed = admin.with_token(admin.json("admin key rotate tokens --leaked")["token"].text());
    for ended in [&admin, &service] {
        ended.call("GET", "/me", None).expect(401);
    }
    assert_eq!(renewed.json("token list").list().len(), 0);
    for create in pool_tokens {
        renewed.json(create);
    }
    renewed.plan("prod").expect("no_changes");
}

#[test]
fn p8_a_mounted_key_file_is_never_written_and_the_server_starts_after_a_crash_at_every_step() {
    let mut world = World::without_runner();
    let (admin, data, file) = (world.admin.clone(), world.server.data(), world.root().join("mounted.key"));
    let (old, new) = (fs::read_to_string(data.join("master.key")).unwrap(), "5e".repeat(32));
    let mount = |text: &str| {
        let _absent_at_first = fs::remove_file(&file);
        fs::write(&file, text).unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o400)).unwrap();
    };
    let crash = |server: &mut Server| {
        server.kill();
        server.try_start()
    };
    let advice = || admin.json("admin key list")["master"]["advice"].as_str().unwrap_or_default().to_owned();
    world.repo.write("main.tf", "").commit("Add the configuration");
    admin.json("workspace create prod --repo infra");
    admin.set_variable("prod region", "north");

    // What a crash leaves in Interlock's own file: the new key, not yet in use.
    fs::write(data.join("master.key"), format!("{old}{}\n", "4d".repeat(32))).unwrap();
    crash(&mut world.server).unwrap();
    admin.json("admin key rotate master");
    let second = fs::read_to_string(data.join("master.key")).unwrap();
    assert_eq!(second, format!("interlock-master-key-v1:{}\n", "4d".repeat(32)));
    // And after the commit: the old key, not yet moved out.
    fs::write(data.join("master.key"), format!("{old}{second}")).unwrap();
    crash(&mut world.server).unwrap();
    wait_until("the old key to be moved out", || fs::read_to_string(data.join("master.key")).unwrap() == second);

    mount(&format!("{second}{old}"));
    world.server.set_flag("--master-key-file", file.to_str().unwrap());
    crash(&mut world.server).unwrap();
    assert_says(&admin.refused("admin key rotate master"), &["no new key", "openssl rand", "never used twice"]);

    let both = format!("\u{feff}# The next one\r\n{new}\r\n\r\n{second}");
    mount(&both);
    crash(&mut world.server).unwrap();
    assert_says(&advice(), &["holds the new key"]);
    assert_says(admin.json("admin key rotate master")["message"].text(), &["Key number 2", "Take it out"]);
    admin.json("org create later");
    assert_eq!(fs::read_to_string(&file).unwrap(), both);
    crash(&mut world.server).unwrap();

    mount(&second);
    assert_says(&advice(), &["no longer holds the key in use"]);
    assert_says(&crash(&mut world.server).unwrap_err(), &["not the one"]);
    mount(&new);
    world.server.start_again();
    assert_eq!(advice(), "");
    assert_says(&admin.cli("var list prod").text(), &["north"]);
    admin.in_org("later").verified_audit();
}
