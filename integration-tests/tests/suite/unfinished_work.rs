//! P7: an engine can exit in an orderly way, and yet have left a provider's change in flight.

use std::fs::File;
use std::process::Command;

use interlock_integration_tests::*;

/// Starts an apply whose provider waits, in the middle of a create, on a pipe that the returned file keeps open.
fn apply_until_blocked(engine: &str) -> (World, Run, File) {
    let world = World::start();
    let pipe = world.outside.path("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let config = format!("resource \"local_file\" \"copy\" {{\n  source = {pipe:?}\n  filename = \"copy\"\n}}\n");
    let run = world.plan_first(&config, &format!("--engine {engine}"));
    world.admin.release(&run);
    // Opening a pipe for writing returns once the provider has opened it for reading.
    let opening = std::thread::spawn(|| File::options().write(true).open(pipe).unwrap());
    wait_until("the provider to read", || opening.is_finished());
    (world, run, opening.join().unwrap())
}

fn assert_held(world: &World, run: &Run, cause: &str) {
    assert_says(world.admin.settle(run).expect("interrupted").error(), &[cause]);
    assert_says(world.admin.workspace("prod")["held"].text(), &["engine is gone", "force-unlock"]);
}

#[test]
fn p7_a_provider_that_dies_in_a_change_holds_the_workspace() {
    for engine in ["tofu", "terraform"] {
        let (mut world, run, _pipe) = apply_until_blocked(engine);
        let providers = world.server.processes().into_iter();
        providers
            .filter(|process| process.arguments.contains("terraform-provider-local"))
            .for_each(|provider| provider.signal(Signal::KILL));
        assert_held(&world, &run, "provider died");
    }
}

#[test]
fn p7_a_second_interrupt_from_outside_holds_the_workspace() {
    for engine in ["tofu", "terraform"] {
        let (mut world, run, _pipe) = apply_until_blocked(engine);
        world.admin.json(format!("run cancel {}", run.id()));
        wait_until("the first interrupt", || world.admin.log(&run).contains("Interrupt received"));
        world.server.engine().signal(Signal::TERM);
        assert_held(&world, &run, "second interrupt");
    }
}
