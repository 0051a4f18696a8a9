//! The servers and services under load, and their records. Most workspaces and all older history are copies in SQL.

use std::sync::Arc;

use serde_json::json;

use super::Sizes;
use super::recording::Recording;
use crate::{Backing, Json, Postgres, Redis, Seaweed, Server, ServerOptions, World};

/// Unlike the tests, these servers poll and count leases as they do by default.
const DEFAULT_FLAGS: [&str; 2] = ["--poll-interval", "--lease-timeout"];

pub(super) struct Installation {
    /// Servers are declared first, so that they end before their services.
    others: Vec<Server>,
    pub world: World,
    pub recording: Arc<Recording>,
    pub runner_token: String,
    _services: (Postgres, Redis, Seaweed),
}

impl Installation {
    pub fn create(sizes: &Sizes) -> Installation {
        assert!(sizes.workspaces.is_multiple_of(sizes.orgs), "WORKSPACES is a multiple of ORGS");
        let (mut postgres, redis, seaweed) = (Postgres::start(), Redis::start(), Seaweed::start());
        let backing = Backing::in_own(&postgres, &redis, &seaweed);
        for setting in ["shared_preload_libraries = pg_stat_statements", "shared_buffers = '512MB'"] {
            backing.tamper(&format!("ALTER SYSTEM SET {setting}")).expect("configure PostgreSQL");
        }
        postgres.stop();
        postgres.start_again();
        let mut world =
            World::with(DEFAULT_FLAGS.into_iter().fold(ServerOptions::default().on(backing), ServerOptions::without));
        let recording = Arc::new(Recording::make(&mut world));

        for number in 1..=sizes.orgs {
            let admin = world.admin.in_org(&format!("org{number}"));
            let workspace = json!({"name": format!("{}-w", admin.org), "repo": "infra", "auto_apply": true});
            admin.call("POST", "/orgs", Some(&json!({"name": admin.org}))).expect(200);
            admin.call("POST", "repos", Some(&json!({"name": "infra", "url": world.repo.path}))).expect(200);
            admin.call("POST", "workspaces", Some(&workspace)).expect(200);
        }
        let issued =
            world.admin.call("POST", "/admin/pools/default/tokens", Some(&json!({"name": "fleet"}))).expect(200);
        let installation = Installation {
            others: (1..sizes.servers).map(|_| world.another_server(|options| options)).collect(),
            world,
            recording,
            runner_token: issued["token"].text().to_owned(),
            _services: (postgres, redis, seaweed),
        };
        installation.sql("CREATE SCHEMA meter; CREATE EXTENSION pg_stat_statements SCHEMA meter");
        if sizes.statements > 0 {
            installation.sql("ALTER SYSTEM SET pg_stat_statements.track_planning = on");
            installation.sql("SELECT pg_reload_conf()");
        }
        let (copies, of_first) =
            (sizes.workspaces / sizes.orgs - 1, "workspace_id IN (SELECT id FROM workspaces WHERE auto_apply)");
        installation.copy("workspaces", "auto_apply", copies, &["id", "name", "live_name", "state_id"], None);
        installation.copy("states", of_first, copies, &["id", "workspace_id"], None);
        installation.copy("runs", of_first, copies, &["id", "workspace_id", "open_in"], None);
        installation
    }

    pub fn urls(&self) -> Vec<String> {
        self.others.iter().chain([&self.world.server]).map(|server| server.url.clone()).collect()
    }

    #[track_caller]
    pub fn sql(&self, sql: &str) {
        self.world.server.tamper(sql).unwrap_or_else(|refusal| panic!("`{sql}` failed: {refusal}"));
    }

    #[track_caller]
    pub fn number(&self, query: &str) -> f64 {
        self.world.server.query(&format!("SELECT COALESCE(({query}), 0)::FLOAT8"))[0].parse().expect("a number")
    }

    /// No run is under way, and each that began was applied.
    pub fn is_at_rest(&self) -> bool {
        let mishaps = self.world.server.query(
            "SELECT status || ': ' || COALESCE(error, '') FROM runs
            WHERE status IN ('blocked', 'failed', 'interrupted', 'no_changes', 'stale', 'superseded')
                AND org_id <> (SELECT id FROM orgs WHERE name = 'default') LIMIT 3",
        );
        assert!(mishaps.is_empty(), "runs did not apply: {mishaps:?}");
        let open = "'queued', 'planning', 'awaiting_approval', 'approved', 'applying'";
        self.number(&format!("SELECT COUNT(*) FROM runs WHERE status IN ({open})")) == 0.0
    }

    pub fn history(&self) -> String {
        let count = |table| self.number(&format!("SELECT COUNT(*) FROM {table}"));
        format!("{} runs, {} jobs and {} audit events", count("runs"), count("jobs"), count("audit_events"))
    }

    pub fn verify_audit(&self) {
        self.world.admin.in_org("org1").verified_audit();
    }

    /// The copies are older than what they copy. They are no part of any audit chain.
    pub fn multiply_history(&self, times: usize) {
        let tables: [(_, &[_], _); 7] = [
            ("runs", &["id", "commit_id", "head"], Some("number")),
            ("jobs", &["id", "run_id"], None),
            ("plans", &["run_id"], None),
            ("risks", &["run_id"], Some("number")),
            ("log_chunks", &["run_id", "job_id"], None),
            ("states", &["id", "run_id", "job_id"], Some("number")),
            ("audit_events", &["run"], Some("seq")),
        ];
        for (table, keys, order) in tables {
            self.copy(table, "TRUE", times - 1, keys, order);
        }
        self.sql("CHECKPOINT");
    }

    pub fn peak_megabytes(&mut self) -> Vec<u64> {
        let peak = |server: &mut Server| {
            let status = std::fs::read_to_string(format!("/proc/{}/status", server.process().pid)).ok()?;
            let kib: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
            Some(kib * 1024 / 1_000_000)
        };
        self.others.iter_mut().chain([&mut self.world.server]).map(|server| peak(server).expect("read /proc")).collect()
    }

    /// Each copy has its number after `keys`, and an `order` below that of every original.
    fn copy(&self, table: &str, rows: &str, copies: usize, keys: &[&str], order: Option<&str>) {
        let renamed = keys.iter().map(|key| format!("{key} = {key} || '-' || copy || '-of-{copies}'"));
        let changes: Vec<_> = renamed.chain(order.map(|order| format!("{order} = {order} - copy * 1000000"))).collect();
        self.sql(&format!(
            "CREATE TEMPORARY TABLE copies AS SELECT * FROM {table}, generate_series(1, {copies}) copy WHERE {rows};
            UPDATE copies SET {};
            ALTER TABLE copies DROP COLUMN copy;
            INSERT INTO {table} SELECT * FROM copies",
            changes.join(", ")
        ));
    }
}
