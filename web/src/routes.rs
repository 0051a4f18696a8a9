//! Every address that the pages answer.

use actix_web::http::Method;
use actix_web::{Handler, Scope, web};

use crate::pages::run::actions;
use crate::pages::{
    account, audit, commit, declared, drift, engines, escrow, external, forges, history, identity, inbox, installation,
    log, merges, notifications, order, outputs, pools, previews, requests, run, settings, sign_on, triggers,
    variable_sets, workspace, workspaces,
};
use crate::reply::Reply;
use crate::visit::{Identity, Visit};

/// Each of these needs a row in `integration-tests/tests/suite/browser/denied.txt`.
pub fn all() -> Vec<Route> {
    let routes = vec![
        Route { method: Method::GET, path: "/assets/{file}", route: web::to(crate::assets::serve) },
        get("/", account::home),
        get("/login", account::sign_in_form),
        post("/login", account::sign_in),
        post("/logout", account::sign_out),
        get("/invite/{code}", account::invitation),
        post("/invite/{code}", account::accept_invitation),
        get("/orgs/{org}", inbox::show),
        get("/orgs/{org}/commits/{commit}", commit::show),
        post("/orgs/{org}/commits/{commit}/approve", commit::approve),
        get("/orgs/{org}/workspaces", workspaces::list),
        get("/orgs/{org}/workspaces/{workspace}", workspace::show),
        post("/orgs/{org}/workspaces/{workspace}/runs", workspace::start_run),
        post("/orgs/{org}/workspaces/{workspace}/force-unlock", workspace::force_unlock),
        post("/orgs/{org}/workspaces/{workspace}/candidates/{candidate}/adopt", workspace::adopt_candidate),
        post("/orgs/{org}/workspaces/{workspace}/candidates/{candidate}/reject", workspace::reject_candidate),
        get("/orgs/{org}/runs/{run}", run::show),
        get("/orgs/{org}/runs/{run}/log", log::whole),
        get("/orgs/{org}/runs/{run}/follow", log::follow),
        post("/orgs/{org}/runs/{run}/sign-off", actions::sign),
        post("/orgs/{org}/runs/{run}/sign-rest", actions::sign_rest),
        post("/orgs/{org}/runs/{run}/reconfirm", actions::reconfirm),
        post("/orgs/{org}/runs/{run}/withdraw", actions::withdraw),
        post("/orgs/{org}/runs/{run}/reserve", actions::reserve),
        post("/orgs/{org}/runs/{run}/unreserve", actions::unreserve),
        post("/orgs/{org}/runs/{run}/pass-freeze", actions::pass_freeze),
        post("/orgs/{org}/runs/{run}/comments", actions::comment),
        post("/orgs/{org}/runs/{run}/approve", actions::approve),
        post("/orgs/{org}/runs/{run}/reject", actions::reject),
        post("/orgs/{org}/runs/{run}/cancel", actions::cancel),
        post("/orgs/{org}/runs/{run}/kill", actions::kill),
        post("/orgs/{org}/runs/{run}/plan-again", actions::plan_again),
        get("/orgs/{org}/requests", requests::list),
        post("/orgs/{org}/requests/{request}/approve", requests::confirm),
        post("/orgs/{org}/requests/{request}/reject", requests::reject),
    ];
    [
        routes,
        audit::routes(),
        settings::routes(),
        external::routes(),
        escrow::routes(),
        outputs::routes(),
        history::routes(),
        drift::checks::routes(),
        drift::records::routes(),
        drift::unmanaged::routes(),
        pools::routes(),
        engines::routes(),
        variable_sets::routes(),
        identity::routes(),
        sign_on::routes(),
        installation::routes(),
        drift::patches::routes(),
        notifications::routes(),
        declared::routes(),
        order::routes(),
        triggers::routes(),
        merges::routes(),
        previews::routes(),
        forges::routes(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub struct Route {
    method: Method,
    path: &'static str,
    route: actix_web::Route,
}

impl Route {
    pub fn mount(self, scope: Scope) -> Scope {
        scope.route(self.path, self.route.method(self.method))
    }
}

pub fn get<Who: Identity>(path: &'static str, handler: impl Handler<(Visit<Who>,), Output = Reply>) -> Route {
    Route { method: Method::GET, path, route: web::to(handler) }
}

/// Only a handler that takes a [`Visit`] fits, so none can go without the checks against forgery.
pub fn post<Who: Identity>(path: &'static str, handler: impl Handler<(Visit<Who>,), Output = Reply>) -> Route {
    Route { method: Method::POST, path, route: web::to(handler) }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    const DENIED: &str = concat!(
        include_str!("../../integration-tests/tests/suite/browser/denied_checks.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_drift.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_unmanaged.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_pools.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_engines.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_variables.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_signon.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_keys.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_notifications.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_declared.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_order.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_triggers.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_merges.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_previews.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_forges.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_external.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_escrow.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_outputs.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_history.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_audit.txt"),
        include_str!("../../integration-tests/tests/suite/browser/denied_settings.txt")
    );

    #[test]
    fn every_route_has_a_row_that_says_who_is_denied() {
        let rows = DENIED.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
        let reviewed: BTreeSet<String> =
            rows.map(|row| row.split_whitespace().take(2).collect::<Vec<_>>().join(" ")).collect();
        let served: BTreeSet<String> =
            super::all().iter().map(|route| format!("{} {}", route.method, route.path)).collect();
        let unmatched: Vec<&String> = served.symmetric_difference(&reviewed).collect();
        assert!(unmatched.is_empty(), "the routes and browser/denied.txt differ in {unmatched:?}");
    }
}
