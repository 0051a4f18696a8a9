//! What is past a limit of docs/limits.md is refused within the harness's deadline, by a process with little memory.

mod commands;
mod jobs;
mod requests;

use interlock_integration_tests::*;
use rustix::process::{Pid, Resource, Rlimit, prlimit};

const MIB: usize = 1 << 20;
/// It counts what is reserved too, such as the stacks of threads.
const MEMORY_MIB: u64 = 512;

/// A server without a runner, which dies if it takes more memory, and a workspace `prod` whose first plan is queued.
fn capped_world() -> World {
    world_within(MEMORY_MIB)
}

fn world_within(memory_mib: u64) -> World {
    let mut world = World::without_runner();
    let server = Pid::from_raw(world.server.process().pid.try_into().unwrap());
    prlimit(server, Resource::Data, Rlimit { current: Some(memory_mib << 20), maximum: Some(memory_mib << 20) })
        .unwrap();
    world.repo.write("main.tf", "").commit("Begin");
    runners::queue_plan(&world.admin, "prod");
    world
}
