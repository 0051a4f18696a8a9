//! The operations of the service, one module per noun.
//!
//! An operation takes an explicit [`Actor`], loads, asks `interlock_rules`, and saves the result together with its
//! audit event through one `Work`. Git, blobs and password hashing happen before that transaction, which then
//! checks again whatever it relies on.

// What every operation stands on.
mod actor;
mod error;
mod intake;
mod long_poll;
mod outbox;
mod paging;
mod settings;
mod telemetry;
mod work;

// The life of one server among several.
mod background;
mod duties;
mod health;
pub mod housekeeping;
mod stage;
mod uses;

// The operator's commands, which open the data without a server.
pub mod backup;
pub mod doctor;
pub mod growth;
mod migration;

// The path from a commit to an apply.
mod approvals;
pub mod engines;
pub mod identity;
mod jobs;
pub mod order;
pub mod pools;
mod repos;
mod runs;
pub mod triggers;
pub mod variable_sets;
mod workspaces;

// Who may take it, and when.
mod access;
mod break_glass;
mod freezes;
mod policy;
mod requests;
pub mod sign_on;

// State.
mod confirmations;
mod escrow;
mod external;
mod history;
mod outputs;
mod state;

// Pull requests.
pub mod forges;
pub mod merges;
pub mod previews;

// What looks after whole organizations.
mod audit;
pub mod declared;
pub mod drift;
pub mod installation;
pub mod notifications;

use std::sync::Arc;

pub use access::{Channel, FirstStart, SESSION_HOURS};
pub use actor::{Actor, Caller};
pub use audit::Attempt;
use error::unless_faulty;
pub use error::{Error, Result};
pub use history::StateOutline;
pub use intake::{Place, Sender};
pub use interlock_connectors::git::init as init_git;
use interlock_store::Store;
use interlock_store::uses::Feature;
pub use interlock_store::{Address, Location, count_statements, write_private_file};
pub use jobs::{JobPass, RunnerPass};
use paging::{MAX_PAGE, page_of, page_size};
pub use runs::LogTail;
pub use settings::Settings;
use stage::Stage;
use tokio::sync::watch;

/// Cheap to clone.
#[derive(Clone)]
pub struct Control {
    store: Arc<Store>,
    settings: Arc<Settings>,
    signer: Arc<access::Signer>,
    passwords: Arc<access::Passwords>,
    mirrors: Arc<repos::Mirrors>,
    snapshots: Arc<triggers::Snapshots>,
    health: watch::Sender<health::Health>,
    duties: Arc<duties::Duties>,
    unused: watch::Sender<Vec<Feature>>,
    deafness: Arc<jobs::Deafness>,
    errands: stage::Errands,
    refusals: Arc<audit::Tally>,
    room: Arc<intake::Room>,
    pools: Arc<pools::Shared>,
    bookmarks: Arc<approvals::Bookmarks>,
    pull_desks: Arc<previews::Desks>,
    identity: Arc<identity::Shared>,
    installation: Arc<installation::Shared>,
    stage: Arc<watch::Sender<Stage>>,
}

impl Control {
    pub async fn open(settings: Settings) -> Result<Control> {
        Control::on(Store::open(&settings.location).await?, settings).await
    }

    /// For a command that serves nothing. It creates nothing either.
    pub async fn open_offline(location: &Location) -> Result<Control> {
        let location = Location { redis: None, ..location.clone() };
        Control::on(Store::open_existing(&location).await?, Settings::offline(location)).await
    }

    async fn on(store: Store, settings: Settings) -> Result<Control> {
        Ok(Control {
            signer: Arc::new(access::Signer::new(&store).await?),
            store: Arc::new(store),
            settings: Arc::new(settings),
            passwords: Arc::default(),
            mirrors: Arc::default(),
            snapshots: Arc::default(),
            health: Default::default(),
            duties: Arc::default(),
            unused: Default::default(),
            deafness: Arc::default(),
            errands: stage::Errands::here(),
            refusals: Arc::default(),
            room: Arc::default(),
            pools: Arc::default(),
            bookmarks: Arc::default(),
            pull_desks: Arc::default(),
            identity: Arc::default(),
            installation: Arc::default(),
            stage: Arc::new(watch::Sender::new(Stage::Serving)),
        })
    }

    pub fn public_url(&self) -> &str {
        &self.settings.public_url
    }
}

/// Runs git, hashing or parsing away from the threads that serve requests.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let trace = interlock_protocol::telemetry::Trace::current();
    tokio::task::spawn_blocking(move || trace.during(work)).await.map_err(Error::internal)?
}
