//! What `interlock doctor` finds in an installation's data. It changes nothing, so servers may run meanwhile.

mod repos;

use interlock_rules::doctor::{self, Check, Finding, Witness};
use interlock_store::{Store, StoreError, clock};

use crate::installation::master_key_advice;
use crate::{Control, Location, Result, Settings};

#[derive(Default)]
pub struct Examination {
    pub findings: Vec<Finding>,
    pub witnesses: Vec<Witness>,
}

impl Examination {
    pub async fn of(location: &Location, allow_local: bool) -> Examination {
        let mut examination = Examination::default();
        if let Some(redis) = &location.redis {
            examination.note(Check::Redis, interlock_store::ping_redis(redis).await, format!("{redis} answers."));
        }
        if let Err(first) = examination.of_data(location, allow_local).await {
            for check in [Check::Keys, Check::Blobs, Check::Git] {
                if examination.findings.iter().all(|finding| finding.check != check) {
                    examination.findings.push(check.skipped(first));
                }
            }
        }
        examination
    }

    /// An error says what must happen before the rest can be examined.
    async fn of_data(&mut self, location: &Location, allow_local: bool) -> Result<(), &'static str> {
        const MEND_DATABASE: &str = "Mend the database first.";
        let has_data = match location.has_data().await {
            Ok(has_data) => Some(has_data),
            Err(error @ (StoreError::NoMasterKey { .. } | StoreError::WrongMasterKey(_))) => {
                self.findings.push(Check::Keys.failed(error));
                None
            }
            Err(StoreError::Io(error)) => {
                let unread = format!("The data directory cannot be read: {error}. Check --data, and who owns it.");
                return Err(self.stop(Check::Database.failed(unread), "Mend the directory first."));
            }
            Err(error) => return Err(self.stop(Check::Database.failed(error), MEND_DATABASE)),
        };
        let standing = location.database_standing().await;
        let standing = standing.map_err(|error| self.stop(Check::Database.failed(error), MEND_DATABASE))?;
        let database = location.database.as_ref().map_or_else(|| "SQLite".to_owned(), ToString::to_string);
        self.witnesses.extend(standing.clock_lead.map(|lead| Witness { name: "the database".to_owned(), lead }));

        match (has_data, standing.pending_migrations) {
            (None, _) => {
                return Err(self.stop(Check::Database.ok(format!("{database} answers.")), "Mend the key first."));
            }
            (Some(false), _) => self.before_first_start(location, &database).await,
            (Some(true), 0) => {
                let opened = async {
                    let settings = Settings { allow_local, ..Settings::offline(location.clone()) };
                    Control::on(Store::open_to_read(location).await?, settings).await
                };
                let control = opened.await;
                let control =
                    control.map_err(|error| self.stop(Check::Database.failed(error.cause()), MEND_DATABASE))?;
                self.findings.push(Check::Database.ok(format!("{database} answers, and has this version's schema.")));
                self.of_installation(&control).await;
            }
            (Some(true), _) => {
                let behind =
                    format!("{database} has an earlier schema, which the next start migrates. Back it up first.");
                return Err(self.stop(Check::Database.warning(behind), "Start this version once, then run this again."));
            }
        }
        Ok(())
    }

    async fn before_first_start(&mut self, location: &Location, database: &str) {
        let key = location.master_key_path();
        self.findings.extend([
            Check::Database.ok(format!("{database} holds nothing yet. The first start makes an installation there.")),
            Check::Keys.ok(match key.exists() {
                true => format!("{} holds a key.", key.display()),
                false => format!("The first start makes {}. Then keep a copy elsewhere.", key.display()),
            }),
            Check::Git.skipped("No repository is connected yet."),
        ]);
        self.note(Check::Blobs, location.require_unused_blobs().await, format!("{} is empty.", blobs(location)));
    }

    async fn of_installation(&mut self, control: &Control) {
        let location = &control.settings.location;
        let own = format!("{} holds this installation's blobs.", blobs(location));
        self.note(Check::Blobs, control.store.require_usable_blobs(location).await, own);
        let outcomes = [(Check::Keys, self.of_keys(control).await), (Check::Git, self.of_repos(control).await)];
        for (check, outcome) in outcomes {
            self.findings.extend(outcome.err().map(|error| check.failed(error.cause())));
        }
    }

    async fn of_keys(&mut self, control: &Control) -> Result<()> {
        let (db, mut newest) = (control.store.read(), None);
        for org in db.every_org().await? {
            newest = newest.max(db.newest_event_time(&org.id).await?);
            if let Err(error) = control.store.vault(&org.id).await {
                let (name, remedy) = (org.name, "If the master key is the right one, restore a backup.");
                self.findings.push(Check::Keys.failed(format!("The keys of {name} do not open. {error} {remedy}")));
            }
        }
        self.findings.extend(newest.and_then(|at| doctor::clock_set_back(at, clock::now())));
        let standing = control.store.master_key_standing().await?;
        self.findings.push(match master_key_advice(&standing) {
            Some(advice) => Check::Keys.warning(advice),
            None => Check::Keys.ok(format!("{} opens the data.", standing.file)),
        });
        Ok(())
    }

    fn note(&mut self, check: Check, outcome: Result<(), StoreError>, if_well: String) {
        self.findings.push(outcome.map_or_else(|error| check.failed(error), |()| check.ok(if_well)));
    }

    fn stop(&mut self, finding: Finding, first: &'static str) -> &'static str {
        self.findings.push(finding);
        first
    }
}

fn blobs(location: &Location) -> String {
    location.blobs.as_ref().map_or_else(|| location.directory.join("blobs").display().to_string(), ToString::to_string)
}
