//! The handlers, one module per noun.

mod access;
mod account;
mod approvals;
mod audit;
pub(crate) mod backend;
mod break_glass;
mod declared;
mod drift;
mod engines;
mod escrow;
mod external;
mod forges;
mod freezes;
mod history;
mod identity;
mod installation;
mod merges;
mod notifications;
mod order;
mod outputs;
mod policy;
mod pools;
mod previews;
mod repos;
mod requests;
mod runner;
mod runs;
mod service;
mod sign_on;
mod state;
mod triggers;
mod variable_sets;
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
        drift::checks::ENDPOINTS,
        drift::records::ENDPOINTS,
        drift::unmanaged::ENDPOINTS,
        pools::ENDPOINTS,
        engines::ENDPOINTS,
        variable_sets::ENDPOINTS,
        identity::ENDPOINTS,
        sign_on::ENDPOINTS,
        installation::ENDPOINTS,
        drift::patches::ENDPOINTS,
        notifications::ENDPOINTS,
        declared::ENDPOINTS,
        order::ENDPOINTS,
        triggers::ENDPOINTS,
        merges::ENDPOINTS,
        previews::ENDPOINTS,
        forges::ENDPOINTS,
        runner::ENDPOINTS,
    ];
    modules.into_iter().flatten()
}
