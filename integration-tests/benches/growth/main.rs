//! Whether anything grows faster than its work: plans, state, logs, workspaces and history at a usual size, and at ten
//! times that. `PERCENT` scales every size, and `ROUNDS` sets the rounds.

#[path = "../audit/history.rs"]
mod audit_log;
mod loads;
#[allow(dead_code, reason = "shared with the benchmark of reviews")]
#[path = "../review/plans.rs"]
mod plans;
#[allow(dead_code, clippy::unwrap_used, reason = "shared with the tests")]
#[path = "../../tests/suite/browser/session.rs"]
mod session;

use std::time::Instant;

use interlock_integration_tests::figures::{Row, median, milliseconds, rounded, setting};

const TIMES: usize = 10;

type Load = fn(usize, &mut Timings);

/// How the work that was asked for follows the size.
#[derive(Clone, Copy)]
enum Work {
    Grows,
    Stays,
}

/// What was timed at one size, in milliseconds.
#[derive(Default)]
struct Timings(Vec<(&'static str, Work, f64)>);

fn main() {
    let loads: [(&str, usize, Load); 6] = [
        ("lines in a plan", 500, loads::plan),
        ("objects in a state", 5000, loads::state),
        ("pieces of log", 100, loads::log),
        ("pieces of an apply's log", 100, loads::apply),
        ("workspaces", 100, loads::workspaces),
        ("earlier runs", 1000, loads::history),
    ];
    for (what, usual, load) in loads {
        let usual = (usual * setting("PERCENT", 100) / 100).max(2);
        let [few, many] = [usual, usual * TIMES].map(|size| {
            println!("{size} {what}");
            let mut timings = Timings::default();
            load(size, &mut timings);
            timings.0
        });
        for ((name, work, few), (_, _, many)) in few.into_iter().zip(many) {
            let row = Row::new(format!("{} against {usual} {what}: {name}", usual * TIMES), many / few, "times");
            row.note(format!("{} to {} ms", rounded(few), rounded(many))).at_most(work.limit()).report();
        }
    }
}

impl Work {
    /// Each leaves room for sorting, caches and noise. Quadratic work would take 100 times as long.
    fn limit(self) -> f64 {
        match self {
            Work::Grows => 15.0,
            Work::Stays => 2.0,
        }
    }
}

impl Timings {
    /// The median, after one round to warm up.
    fn repeat<T>(&mut self, name: &'static str, work: Work, mut act: impl FnMut() -> T) {
        act();
        self.0.push((name, work, median((0..setting("ROUNDS", 5)).map(|_| time(&mut act)))));
    }

    /// For what cannot be done again.
    fn once<T>(&mut self, name: &'static str, work: Work, act: impl FnOnce() -> T) {
        self.0.push((name, work, time(act)));
    }
}

fn time<T>(act: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    act();
    milliseconds(start.elapsed())
}
