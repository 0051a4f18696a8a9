//! Applies whose server, disk or runner fails.

use std::os::unix::fs::PermissionsExt;

use interlock_protocol::client::{Client, ClientError, Method};

use super::*;
use crate::log::KnownSecrets;
use crate::relay::{Access, Relay};

const WAIT_FOR_TEST: &str = "echo $PPID > $SHARED/pid; echo under way; until [ -e $SHARED/go ]; do sleep 0.05; done";

/// A bench whose apply is under way, and goes on once the test says `go`.
async fn applying(engine: Engine, first: &str) -> Bench {
    let mut bench =
        Bench::new(engine, &[("app/main.tf", Node::File(&provisioning(&format!("{first}\n{WAIT_FOR_TEST}"))))]);
    bench.variables.push(JobVariable { env: true, secret: true, ..fixtures::variable("KEY", "value-of-the-key") });
    let apply = bench.plan().await;
    bench.offer(apply);
    bench.server.wait_for(|world| world.log.contains("(local-exec): under way")).await;
    bench
}

fn go(bench: &Bench) {
    fs::write(bench.shared("go"), "").unwrap();
}

#[actix_web::test]
async fn f11_what_a_draining_runner_cannot_deliver_reaches_the_next_server() {
    let mut bench = applying(Engine::Terraform, "").await;
    bench.server.change(|world| world.refusals.extend(["logs", "states", "report"].map(|call| (call, 503))));
    go(&bench);
    bench.drain_runner().await;
    assert!(bench.leftovers().iter().any(|path| path.extension().is_some_and(|kind| kind == "state")));
    for file in bench.leftovers().iter().map(|path| bench.directory().join(path)) {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{file:?}");
        assert!(!fs::read_to_string(&file).unwrap().contains("value-of-the-key"), "{file:?}");
    }

    bench.start_runner();
    let restarted = FakeServer::start(Default::default());
    fs::write(bench.top.path().join("url"), &restarted.url).unwrap();
    assert_eq!(restarted.report("apply").await, Report::Applied);
    assert_eq!(restarted.world.borrow().states.len(), 1);
    restarted.change(|world| world.is_stopping = true);
    bench.drain_runner().await;
    assert_eq!(bench.leftovers(), [] as [PathBuf; 0]);
}

#[actix_web::test]
async fn f12_a_dead_runners_engine_is_ended_and_its_unsaved_state_sent() {
    let mut bench = applying(Engine::Tofu, "printf unsaved > errored.tfstate").await;
    let (_, runner) = bench.runner.take().unwrap();
    runner.abort();
    assert!(runner.await.unwrap_err().is_cancelled() && !has_ended(&bench.shared("pid")));

    bench.start_runner();
    let report = bench.server.report("apply").await;
    assert!(matches!(&report, Report::Lost { error } if error.contains("died during the apply")), "{report:?}");
    assert!(has_ended(&bench.shared("pid")));
    assert_eq!(bench.server.world.borrow().states, [(true, "unsaved".into())]);
    bench.drain_runner().await;
    assert_eq!(bench.leftovers(), [] as [PathBuf; 0]);
}

#[actix_web::test]
async fn p5_a_state_that_the_server_refuses_is_kept() {
    let mut bench = applying(Engine::Tofu, "").await;
    bench.server.change(|world| _ = world.refusals.insert("states", 413));
    go(&bench);
    let report = bench.server.report("apply").await;
    assert!(matches!(&report, Report::Lost { error } if error.contains("refused/apply")), "{report:?}");
    bench.drain_runner().await;
    let [kept] = &bench.leftovers()[..] else { panic!("{:?}", bench.leftovers()) };
    assert!(fs::read_to_string(bench.directory().join(kept)).unwrap().contains("terraform_data"));
}

#[actix_web::test]
async fn p5_a_state_that_cannot_be_spooled_goes_straight_to_the_server() {
    let mut bench = applying(Engine::Tofu, "").await;
    // Directories take the names that the next entries would have, which stops even root.
    let blocked = (1..100).map(|sequence| bench.directory().join(format!("spool/apply/{sequence:010}.state")));
    let blocked: Vec<_> = blocked.inspect(|path| fs::create_dir(path).unwrap()).collect();
    go(&bench);
    assert_eq!(bench.server.report("apply").await, Report::Applied);
    assert!(matches!(bench.server.world.borrow().states[..], [(false, _)]));
    assert!(blocked.iter().all(|path| path.is_dir()));
    bench.drain_runner().await;
}

#[actix_web::test]
async fn p7_a_job_that_is_handed_out_twice_runs_once() {
    let mut bench = applying(Engine::Tofu, "echo ran >> $SHARED/runs").await;
    let digest = interlock_protocol::digest(&bench.server.world.borrow().artifact);
    bench.offer(Job { task: Task::Apply { digest }, ..bench.job("apply") });
    // With both places taken, this is claimed only when the duplicate has ended.
    let mut next = bench.job("next");
    next.subject.workspace_id = "other".into();
    assert!(matches!(bench.run(next).await, Report::Planned { .. }));
    go(&bench);
    assert_eq!(bench.server.report("apply").await, Report::Applied);
    bench.drain_runner().await;
    assert_eq!(fs::read_to_string(bench.shared("runs")).unwrap(), "ran\n");
}

#[actix_web::test]
async fn the_relay_gives_a_plan_its_state_and_nothing_else() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let relay = Relay::start(listener, "password", "the state".into(), Access::Read, KnownSecrets::default()).unwrap();
    let call = async |password: &str, method: &str| {
        let address = relay.address().replace("://", &format!("://interlock:{password}@"));
        let method = Method::from_bytes(method.as_bytes()).unwrap();
        match Client::new(&address, None).unwrap().call(method, &["anywhere"]).bytes("{}").send().await {
            Ok(reply) => Ok(reply.bytes().await.unwrap()),
            Err(ClientError::Foreign { status, .. }) => Err(status),
            Err(error) => panic!("{error}"),
        }
    };
    assert_eq!(call("password", "GET").await, Ok("the state".into()));
    assert_eq!(call("wrong", "GET").await, Err(401));
    for method in ["POST", "PUT", "DELETE", "LOCK"] {
        assert_eq!(call("password", method).await, Err(403), "{method}");
    }
    relay.stop().await;
}
