//! The handlers, one module per noun.

mod access;
mod account;
mod approvals;
mod audit;
pub(crate) mod backend;
mod break_glass;
mod escrow;
mod external;
mod freezes;
mod history;
mod outputs;
mod policy;
mod repos;
mod requests;
mod runner;
mod runs;
mod service;
mod state;
mod workspaces;

use crate::endpoint::Endpoint;

pub(crate) fn all() -> impl Iterator<Item = &'static Endpoint> {
    let modules = [
        service::ENDPOINTS,
        account::ENDPOINTS,
        access::ENDPOINTS,
        repos::ENDPOINTS,
        workspaces::ENDPOINTS,
        runs::ENDPOINTS,
        approvals::ENDPOINTS,
        state::ENDPOINTS,
        backend::ENDPOINTS,
        external::ENDPOINTS,
        escrow::ENDPOINTS,
        outputs::ENDPOINTS,
        history::ENDPOINTS,
        requests::ENDPOINTS,
        policy::ENDPOINTS,
        freezes::ENDPOINTS,
        break_glass::ENDPOINTS,
        audit::ENDPOINTS,
        runner::ENDPOINTS,
    ];
    modules.into_iter().flatten()
}
