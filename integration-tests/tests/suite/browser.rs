//! The pages, in real Chromium and over plain HTTP. They need `chromium` and `chromedriver` on the `PATH`,
//! and axe-core in `web/node_modules`.

mod account;
mod audit;
mod axe;
mod chromium;
mod deciding;
mod declared;
mod denials;
mod drift;
mod escrow;
mod external;
mod forges;
mod headers;
mod history;
mod installation;
mod live;
mod merges;
mod notifications;
mod patches;
mod places;
mod pools;
mod previews;
mod reading;
pub mod session;
mod settings;
mod story;
mod triggers;
mod workspace;

use interlock_integration_tests::Run;

const HOME: &str = "/orgs/default";
const PROD: &str = "/orgs/default/workspaces/prod";
const BACKUP: &str = "Restored snapshot 42 into the new zone";

fn page_of(run: &Run) -> String {
    format!("{HOME}/runs/{}", run.id())
}
