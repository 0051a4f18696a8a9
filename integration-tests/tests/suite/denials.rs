//! Every route of the API is tried by everyone whom `denials.txt` denies it, and by the least whom it allows.

mod approvals;
mod audit;
mod cast;
mod checks;
mod drift;
mod engines;
mod escrow;
mod forges;
mod keys;
mod notifications;
mod pools;
mod previews;
mod signon;
mod unmanaged;
mod variables;

use std::collections::BTreeSet;

use interlock_integration_tests::*;
use serde_json::json;

use cast::Cast;

const ROLES: [&str; 4] = ["viewer", "operator", "approver", "admin"];

struct Row {
    method: &'static str,
    path: &'static str,
    needs: &'static str,
    body: Option<&'static str>,
}

impl Row {
    fn full_path(&self) -> String {
        self.path.strip_prefix('~').map_or(format!("/api/v1{}", self.path), str::to_owned)
    }
}

fn rows() -> Vec<Row> {
    let lines = concat!(
        include_str!("denials/checks.txt"),
        include_str!("denials/drift.txt"),
        include_str!("denials/unmanaged.txt"),
        include_str!("denials/pools.txt"),
        include_str!("denials/engines.txt"),
        include_str!("denials/variables.txt"),
        include_str!("denials/signon.txt"),
        include_str!("denials/keys.txt"),
        include_str!("denials/notifications.txt"),
        include_str!("denials/declared.txt"),
        include_str!("denials/order.txt"),
        include_str!("denials/triggers.txt"),
        include_str!("denials/merges.txt"),
        include_str!("denials/previews.txt"),
        include_str!("denials/forges.txt"),
        include_str!("denials/external.txt"),
        include_str!("denials/escrow.txt"),
        include_str!("denials/outputs.txt"),
        include_str!("denials/history.txt"),
        include_str!("denials/approvals.txt"),
        include_str!("denials/audit.txt"),
        include_str!("denials.txt")
    )
    .lines()
    .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let parse = |line: &'static str| {
        let mut words = line.split_whitespace();
        let [method, path, needs] = std::array::from_fn(|_| words.next().unwrap());
        Row { method, path, needs, body: line.find(" {").map(|start| &line[start + 1..]) }
    };
    lines.map(parse).collect()
}

/// A route without its query and the names of its parameters.
fn shape(method: &str, path: &str) -> String {
    let path = path.split('?').next().unwrap();
    let parts: Vec<_> = path.split('/').map(|part| if part.starts_with('{') { "{}" } else { part }).collect();
    format!("{} {}", method.to_uppercase(), parts.join("/"))
}

#[test]
fn every_route_has_a_row_and_every_row_a_route() {
    let world = World::without_runner();
    let description = world.admin.get("/openapi.json");
    let mut routes = BTreeSet::new();
    for (path, operations) in description["paths"].as_object().unwrap() {
        let operations = operations.as_object().unwrap().iter().filter(|(_, value)| value.get("responses").is_some());
        routes.extend(operations.map(|(method, _)| shape(method, path)));
    }

    // OpenAPI has no way to describe these two methods.
    let describable = rows().into_iter().filter(|row| !["LOCK", "UNLOCK"].contains(&row.method));
    let listed: BTreeSet<_> = describable.map(|row| shape(row.method, &row.full_path())).collect();
    let (unlisted, undescribed): (Vec<_>, Vec<_>) =
        (routes.difference(&listed).collect(), listed.difference(&routes).collect());
    assert!(unlisted.is_empty(), "add these routes to denials.txt: {unlisted:#?}");
    assert!(undescribed.is_empty(), "these rows are not in the API's description: {undescribed:#?}");
}

#[test]
fn p9_every_route_denies_whom_it_should_and_allows_the_least_it_should() {
    let cast = Cast::assemble();
    let before = cast.snapshot();
    let mut faults = Vec::new();

    for row in rows() {
        for (caller, statuses) in denied(&row) {
            let reply = cast.call(&row, cast.token(&caller));
            if !statuses.contains(&reply.status) {
                faults.push(format!("{} {} as {caller}: not {statuses:?} but {reply:?}", row.method, row.path));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert_eq!(cast.snapshot(), before, "a denied call changed something");

    for row in rows() {
        // A conflict shows that the caller got past the check, as when the run has already been rejected.
        let Some(reply) = call_as_least_allowed(&cast, &row) else { continue };
        if row.needs == "installation" {
            assert_lacks(row.path, &reply.body, &cast.inside());
        }
        if ![200, 202, 409].contains(&reply.status) {
            faults.push(format!("{} {} as {}: {reply:?}", row.method, row.path, row.needs));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Who must be denied, and with which statuses.
fn denied(row: &Row) -> Vec<(String, &'static [u16])> {
    let mut denied = Vec::new();
    let mut deny = |callers: &[&str], statuses: &'static [u16]| {
        denied.extend(callers.iter().map(|caller| ((*caller).to_owned(), statuses)));
    };
    if row.needs != "anyone" {
        deny(&["nobody", "garbage", "forged", "revoked"], &[401]);
    }
    let hidden: &[u16] = if row.path.ends_with("/backend") { &[403] } else { &[404] };
    if row.path.contains("{org}") {
        deny(&["another organization", "another organization's service", "installation"], hidden);
    }
    match row.needs {
        "installation" => deny(&["another organization", "another organization's service"], &[403]),
        "signature" | "runner" | "pool" => deny(&["another organization", "installation"], &[401]),
        "heir" => deny(&["another organization", "installation"], &[404]),
        _ => {}
    }
    if ["{workspace}", "{held}", "{run}", "{request}", "{freeze}", "{opening}", "{record}", "{hold}", "{pull}"]
        .iter()
        .any(|parameter| row.path.contains(parameter))
    {
        deny(&["another workspace"], hidden);
    } else if row.path.contains("{org}") && row.needs != "viewer" {
        deny(&["another workspace"], &[403]);
    }

    let (role, statuses): (_, &[u16]) = match row.needs {
        "anyone" | "token" | "org-viewer" => return denied,
        "person" => ("viewer", &[403]),
        "decider" => ("approver", &[403]),
        "state-grant" | "backend" => ("admin", &[403]),
        "admin-person" => ("admin", &[403]),
        "installation" => ("none", &[403]),
        "heir" => ("none", &[403, 404]),
        "never" => ("none", if row.method == "LOCK" { &[403, 423] } else { &[403] }),
        "signature" | "runner" | "pool" => ("none", &[401]),
        role if ROLES.contains(&role) => (role, &[403]),
        other => panic!("denials.txt: {other} is not a kind of caller"),
    };
    for too_low in ROLES.into_iter().take_while(|other| *other != role) {
        deny(&[too_low, &format!("{too_low} service")], statuses);
    }
    if ["person", "decider", "admin-person"].contains(&row.needs) {
        deny(&["approver service", "admin service"], statuses);
    }
    denied
}

/// Runners are left out: their tokens never leave the server, and every run in these tests uses their routes.
fn call_as_least_allowed(cast: &Cast, row: &Row) -> Option<Reply> {
    let token = match row.needs {
        "never" | "runner" => return None,
        "signature" => return Some(cast.world.webhook.deliver(Forge::GitHub, &json!({"ref": "refs/heads/main"}))),
        "token" | "person" => return Some(cast.call_with_spare_token(row)),
        "anyone" => None,
        "pool" => Some(cast.parameter("pool_token")),
        "decider" => cast.token("approver"),
        "admin-person" => cast.token("admin"),
        "org-viewer" => cast.token("viewer"),
        "state-grant" | "backend" => cast.token("viewer with the grant"),
        role => cast.token(role),
    };
    Some(cast.call(row, token))
}
