//! Plans and applies in which only the configuration can be at fault.

use interlock_protocol::runner::Instruction;
use interlock_review::outcome::Stage;

use super::*;
use crate::tests::fixtures::variable;

const WITH_PROVIDER: &str = r#"resource "null_resource" "it" {}"#;

#[actix_web::test]
async fn a_plan_is_applied_with_its_variables_and_a_clean_environment() {
    let main = r#"
        variable "text" {}
        variable "list" { type = list(string) }
        variable "pass" { ephemeral = true }
        terraform {
          backend "local" {}
        }
        resource "null_resource" "it" {
          provisioner "local-exec" {
            command     = "../link"
            environment = { TEXT = var.text, ITEM = var.list[1], PASS = var.pass }
          }
        }"#;
    let script = "#!/bin/sh\nprintf '%s|%s|%s' \"$TEXT\" \"$ITEM\" \"$PASS\" > $SHARED/values; env > $SHARED/env";
    let text = "a\r\n\"b\" \\ ${x} %{y}";
    for engine in Engine::ALL {
        let mut bench = Bench::new(
            engine,
            &[
                ("app/main.tf", Node::File(main)),
                ("app/terraform.tfvars", Node::File("text = \"from the repository\"")),
                ("app/~_override.tf", Node::File("terraform {\n backend \"local\" {}\n}")),
                ("app/errored.tfstate", Node::File("committed")),
                ("app/.terraform", Node::Link("../../../../../shared")),
                ("script", Node::Script(script)),
                ("link", Node::Link("script")),
            ],
        );
        bench.variables.extend([
            variable("text", text),
            variable("list", "[\"a\",\n\"b\"] # c"),
            variable("pass", "one"),
        ]);
        let mut apply = bench.plan().await;
        let sealed = zstd::decode_all(&bench.server.world.borrow().artifact[..]).unwrap();
        let sealed = String::from_utf8_lossy(&sealed);
        for absent in [fixtures::ENGINE_PASSWORD, "token-of-plan", "workspace.tfvars", "terraform-provider-null_"] {
            assert!(!sealed.contains(absent), "{engine}: {absent}");
        }

        apply.variables[3].value = "two".into();
        assert_eq!(bench.run(apply).await, Report::Applied, "{engine}");
        assert_eq!(fs::read_to_string(bench.shared("values")).unwrap(), format!("{text}|b|two"));
        let environment = fs::read_to_string(bench.shared("env")).unwrap();
        assert!(environment.contains("TF_IN_AUTOMATION=1") && !environment.contains("INTERLOCK_TEST_MIRROR"));
        assert_eq!(disk::list(&bench.shared("")).unwrap().len(), 2, "nothing went through the committed link");
        bench.drain_runner().await;
        assert_eq!(bench.leftovers(), [] as [PathBuf; 0]);

        let world = bench.server.world.borrow();
        assert_eq!(
            world.events.iter().map(|event| event.stage).collect::<Vec<_>>(),
            [Stage::Started, Stage::Completed]
        );
        assert!(
            matches!(&world.states[..], [(false, state)] if String::from_utf8_lossy(state).contains("null_resource"))
        );
        assert_eq!(world.log.matches("Initializing the backend").count(), 1, "an apply needs no init");
    }
}

#[actix_web::test]
async fn providers_that_are_not_at_hand_are_fetched_and_verified() {
    let test_mirror = PathBuf::from(std::env::var_os("INTERLOCK_TEST_MIRROR").unwrap());
    for engine in Engine::ALL {
        let mut bench = Bench::new(engine, &[("app/main.tf", Node::File(WITH_PROVIDER))]);
        let apply = bench.plan().await;
        let manifest = interlock_protocol::artifact::inspect(&bench.server.world.borrow().artifact).unwrap().manifest;
        bench.drain_runner().await;

        let mirror = bench.top.path().join("mirror");
        fs::create_dir(&mirror).unwrap();
        bench.mirror = Some(mirror.clone());
        let error = failure(bench.run(Job { id: "without".into(), ..apply.clone() }).await);
        assert!(error.contains("hashicorp/null") && error.ends_with("nothing was changed."), "{error}");

        // The engine finds it under this spelling of the host, and the runner does not.
        let (host, rest) = manifest.providers[0].path.split_once('/').unwrap();
        let package = mirror.join(format!("{host}:443")).join(rest);
        fs::create_dir_all(&package).unwrap();
        for file in disk::list(&test_mirror.join(&manifest.providers[0].path)).unwrap() {
            fs::copy(&file, package.join(file.file_name().unwrap())).unwrap();
        }
        assert_eq!(bench.run(apply).await, Report::Applied, "{engine}");
        let caches = disk::list(&bench.directory().join("providers")).unwrap();
        assert!(caches[0].join(&manifest.providers[0].checksum).is_dir());
        assert_eq!(bench.server.world.borrow().begun, 1);
        bench.drain_runner().await;
    }
}

#[actix_web::test]
async fn what_cannot_be_planned_is_refused_by_name() {
    let encrypted = "terraform {\n encryption {\n state {}\n }\n}";
    let cases: [(Engine, &[_], &str); 5] = [
        (Engine::Terraform, &[("app/main.tofu", Node::File(""))], "no configuration file that terraform reads"),
        (Engine::Tofu, &[("app", Node::Link("../../../../shared"))], "is a link out of the repository"),
        (
            Engine::Tofu,
            &[("app/a.tf", Node::File("")), ("app/terraform.tfstate", Node::File("{}"))],
            "app/terraform.tfstate",
        ),
        (Engine::Tofu, &[("app/keys.tofu", Node::File(encrypted))], "app/keys.tofu has OpenTofu encrypt"),
        (Engine::Terraform, &[("app/main.tf", Node::File("\nresource {"))], "main.tf line 2"),
    ];
    for (engine, source, expected) in cases {
        let mut bench = Bench::new(engine, source);
        fs::write(bench.shared("main.tf"), "").unwrap();
        let error = failure(bench.run(bench.job("plan")).await);
        assert!(error.contains(expected), "{error}");
        assert_eq!(disk::list(&bench.shared("")).unwrap().len(), 1);
        bench.drain_runner().await;
    }
}

#[actix_web::test]
async fn p3_an_apply_starts_only_with_the_right_artifact_state_and_leave() {
    let mut bench = Bench::new(Engine::Tofu, &[("app/main.tf", Node::File(&provisioning("touch $SHARED/ran")))]);
    let apply = bench.plan().await;
    let other_digest = Job { id: "digest".into(), task: Task::Apply { digest: "0".repeat(64) }, ..apply.clone() };
    let other_state = Job { id: "state".into(), state_digest: "0".repeat(64), ..apply.clone() };
    bench.server.change(|world| _ = world.refusals.insert("begin", 409));
    for (job, expected) in [(other_digest, "was altered"), (other_state, "not the version"), (apply, "No begin today")]
    {
        let error = failure(bench.run(job).await);
        assert!(error.contains(expected) && error.ends_with("nothing was changed."), "{error}");
    }
    assert!(!bench.shared("ran").exists());
    bench.drain_runner().await;
}

#[actix_web::test]
async fn an_interrupt_saves_the_state_and_a_kill_does_not_pretend_to() {
    // Job control gives the sleeper a process group of its own.
    let command = "bash -c 'set -m; sleep 600 >/dev/null 2>&1 & echo $! > $SHARED/pid'; echo under way; sleep 600";
    for (engine, instruction) in [(Engine::Tofu, Instruction::Kill), (Engine::Terraform, Instruction::Interrupt)] {
        let mut bench = Bench::new(engine, &[("app/main.tf", Node::File(&provisioning(command)))]);
        let apply = bench.plan().await;
        bench.offer(apply);
        bench.server.wait_for(|world| world.log.contains("(local-exec): under way")).await;
        bench.server.change(|world| world.instruction = instruction);
        match (instruction, bench.server.report("apply").await) {
            (Instruction::Kill, Report::Lost { error }) => assert!(error.contains("killed on request"), "{error}"),
            (Instruction::Interrupt, Report::Stopped) => assert!(!bench.server.world.borrow().states.is_empty()),
            (_, report) => panic!("{instruction:?} led to {report:?}"),
        }
        assert!(has_ended(&bench.shared("pid")));
        bench.drain_runner().await;
    }
}

#[actix_web::test]
async fn a_draining_runner_gives_back_a_plan_that_hangs() {
    let mut bench = Bench::new(
        Engine::Tofu,
        &[("app/main.tf", Node::File(r#"output "x" { value = file("../../../../../shared/pipe") }"#))],
    );
    assert!(std::process::Command::new("mkfifo").arg(bench.shared("pipe")).status().unwrap().success());
    bench.offer(bench.job("plan"));
    // Opening one end of a pipe waits for the other, which then waits to read.
    let _writer = tokio::fs::OpenOptions::new().write(true).open(bench.shared("pipe")).await.unwrap();
    bench.drain_runner().await;
    assert_eq!(bench.server.report("plan").await, Report::Released);
    assert_eq!(bench.leftovers(), [] as [PathBuf; 0]);
}
