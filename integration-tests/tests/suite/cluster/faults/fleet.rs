//! The cluster's processes and connections, and how each fault is done to them and undone.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::Duration;

use interlock_integration_tests::*;
use serde_json::json;

use super::harms::Harms;
use super::schedule::{Fault, Harm, Link, Reach};
use super::trial::Shape;

pub struct Fleet {
    /// The installation's administrator, who asks through the balancer.
    pub admin: Client,
    runners: Vec<Mutex<Machine>>,
    runner_links: Vec<Proxy>,
    servers: Vec<Mutex<Server>>,
    server_links: Vec<Arc<Links>>,
    postgres: Mutex<Postgres>,
    redis: Mutex<Redis>,
    /// Those who ended by themselves.
    died: Mutex<Vec<String>>,
    harms: Harms,
    _balancer: Balancer,
}

/// Where one runner at a time lives. Its directory, with the spool, outlasts each.
struct Machine {
    name: String,
    root: PathBuf,
    environment: Vec<(&'static str, std::ffi::OsString)>,
    jobs: usize,
    /// Each start has a name of its own. Earlier ones stay until they are ended, since their engines may live on.
    lives: Vec<(String, Daemon)>,
    starts: usize,
}

impl Fleet {
    pub fn start(root: &Path, shape: Shape, options: ServerOptions, engines: &Engines) -> Fleet {
        let (postgres, redis, balancer) = (Postgres::start(), Redis::start(), Balancer::over([""; 0]));
        let options = options.on(Backing::create().with_postgres(&postgres).with_redis(&redis)).through_proxies();
        let options = options.flag("--public-url", &balancer.url).without_runner().flag("--poll-interval", "4s");
        let options = options.flag("--lease-timeout", shape.lease).flag("--checkpoint-interval", "5s");
        let mut servers = vec![Server::start(&root.join("server0"), options.env("PATH", engines.search_path()))];
        for number in 1..shape.servers {
            servers.push(Server::start(&root.join(format!("server{number}")), servers[0].options_for_another()));
        }
        balancer.set(servers.iter().map(|server| &server.url));

        let admin = Client::new("admin", &servers[0].admin_token(), &balancer.url, root);
        let issued = admin.call("POST", "/admin/pools/default/tokens", Some(&json!({"name": "all"}))).expect(200);
        let runner_links: Vec<_> = (0..shape.runners).map(|_| Proxy::to(&balancer.proxy.address)).collect();
        let machine = |(number, link): (usize, &Proxy)| {
            let environment = vec![
                ("INTERLOCK_URL", format!("http://{}", link.address).into()),
                ("INTERLOCK_RUNNER_TOKEN", issued["token"].text().into()),
                ("PATH", engines.search_path()),
                ("TMPDIR", root.into()),
            ];
            let (name, root) = (format!("runner{number}"), root.to_owned());
            let mut machine = Machine { name, root, environment, jobs: shape.jobs, lives: Vec::new(), starts: 0 };
            machine.start();
            Mutex::new(machine)
        };
        Fleet {
            runners: runner_links.iter().enumerate().map(machine).collect(),
            runner_links,
            admin,
            server_links: servers.iter().map(Server::shared_links).collect(),
            servers: servers.into_iter().map(Mutex::new).collect(),
            postgres: Mutex::new(postgres),
            redis: Mutex::new(redis),
            died: Mutex::default(),
            harms: Harms::default(),
            _balancer: balancer,
        }
    }

    /// Returns once the fault is undone.
    pub fn suffer(&self, fault: Fault, lasts: Duration) {
        match fault {
            Fault::KillServer(number) => _ = self.replace_server(number, Signal::KILL, lasts),
            Fault::RestartServer(number) => _ = self.restart_server(number),
            Fault::PauseServer(number) => {
                let processes = lock(&self.servers[number]).processes();
                self.harms.pause(&processes, lasts);
            }
            Fault::KillRunner(number, reach) => _ = self.replace_runner(number, Signal::KILL, reach, lasts),
            Fault::PauseRunner(number, reach) => {
                let processes = lock(&self.runners[number]).processes(reach);
                self.harms.pause(&processes, lasts);
            }
            Fault::FlushRedis => lock(&self.redis).flush(),
            Fault::StopRedis => during(&self.redis, Redis::stop, lasts, Redis::start_again),
            Fault::StopPostgres => during(&self.postgres, Postgres::stop, lasts, Postgres::start_again),
            Fault::CrashPostgres => during(&self.postgres, Postgres::crash, lasts, Postgres::start_again),
            Fault::CutBucket => {
                self.harms.harm(self.server_links.iter().map(|links| &links.bucket).collect(), Harm::Cut, lasts)
            }
            Fault::Link(link, how) => self.harms.harm(vec![self.link(link)], how, lasts),
        }
    }

    pub fn restart_server(&self, number: usize) -> ExitStatus {
        self.replace_server(number, Signal::TERM, Duration::ZERO)
    }

    pub fn restart_runner(&self, number: usize) -> ExitStatus {
        self.replace_runner(number, Signal::TERM, Reach::Alone, Duration::ZERO)
    }

    /// Returns when nothing is left of the runner with this name. Its machine gets a new one if it needs one.
    pub fn end_runner(&self, name: &str) {
        let (machine, _) = name.split_once("-start").expect("the name of a runner");
        let mut machine = lock(&self.runners[machine.trim_start_matches("runner").parse::<usize>().unwrap()]);
        let Some(place) = machine.lives.iter().position(|(known, _)| known == name) else { return };
        let was_newest = place + 1 == machine.lives.len();
        machine.end(place);
        if was_newest {
            machine.start();
        }
    }

    /// The servers and runners that have ended by themselves.
    pub fn deaths(&self) -> Vec<String> {
        self.servers.iter().enumerate().for_each(|(number, server)| self.look_at_server(number, &mut lock(server)));
        self.runners.iter().for_each(|machine| self.look_at_runner(&mut lock(machine)));
        std::mem::take(&mut lock(&self.died))
    }

    fn replace_server(&self, number: usize, signal: Signal, lasts: Duration) -> ExitStatus {
        let mut server = lock(&self.servers[number]);
        self.look_at_server(number, &mut server);
        server.signal(signal);
        let status = server.wait();
        sleep(lasts);
        // It may refuse to start during another fault. A supervisor would try again.
        wait_until("a server to start", || server.try_start().is_ok());
        status
    }

    fn replace_runner(&self, number: usize, signal: Signal, reach: Reach, lasts: Duration) -> ExitStatus {
        let mut machine = lock(&self.runners[number]);
        self.look_at_runner(&mut machine);
        let newest = machine.lives.len() - 1;
        machine.lives[newest].1.signal(signal);
        let status = machine.lives[newest].1.wait();
        if reach == Reach::WithEngines {
            machine.end(newest);
        }
        sleep(lasts);
        machine.start();
        status
    }

    fn look_at_server(&self, number: usize, server: &mut Server) {
        if server.processes().is_empty() {
            lock(&self.died).push(format!("server{number}"));
        }
    }

    fn look_at_runner(&self, machine: &mut Machine) {
        let (name, runner) = machine.lives.last_mut().unwrap();
        if runner.exit_status().is_some() {
            lock(&self.died).push(name.clone());
        }
    }

    fn link(&self, link: Link) -> &Proxy {
        match link {
            Link::Database(server) => &self.server_links[server].database,
            Link::Redis(server) => &self.server_links[server].redis,
            Link::Bucket(server) => &self.server_links[server].bucket,
            Link::Runner(runner) => &self.runner_links[runner],
        }
    }
}

impl Machine {
    fn start(&mut self) {
        self.starts += 1;
        let name = format!("{}-start{}", self.name, self.starts);
        let mut command = clean_command(binary(), &self.root);
        command.args(["runner", "--name", &name, "--allow-local", "--jobs", &self.jobs.to_string(), "--directory"]);
        command.arg(self.root.join(&self.name)).envs(self.environment.iter().cloned());
        let runner = Daemon::spawn(&mut command, &self.root.join(&name));
        self.lives.push((name, runner));
    }

    fn end(&mut self, place: usize) {
        let (_, mut runner) = self.lives.remove(place);
        let family = runner.family();
        drop(runner);
        family.iter().for_each(Process::wait_until_gone);
    }

    fn processes(&mut self, reach: Reach) -> Vec<Process> {
        let (_, runner) = self.lives.last_mut().unwrap();
        let pid = runner.pid();
        runner.family().into_iter().filter(|process| reach == Reach::WithEngines || process.pid == pid).collect()
    }
}

fn during<T>(service: &Mutex<T>, stop: fn(&mut T), lasts: Duration, start: fn(&mut T)) {
    let mut service = lock(service);
    stop(&mut service);
    sleep(lasts);
    start(&mut service);
}

/// The panic that poisons a lock is the one worth reading.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
