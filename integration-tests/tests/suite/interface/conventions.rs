//! What `docs/api.md` says of every route.

use interlock_integration_tests::*;
use serde_json::json;

use super::Scene;
use super::openapi::Api;

#[test]
fn every_list_with_a_limit_has_a_next_page() {
    let api = Api(Scene::start().admin.get("/openapi.json"));
    for operation in api.operations() {
        let has = |name: &str| operation.query().any(|parameter| parameter["name"] == name);
        let cursors = usize::from(has("before")) + usize::from(has("skip"));
        assert_eq!(cursors, usize::from(has("limit")), "{} takes `limit` with `before` or `skip`", operation.path);
    }
}

#[test]
fn a_field_that_ends_in_at_is_a_time() {
    let facts = Api(Scene::start().admin.get("/openapi.json")).facts().to_string();
    let (times, others): (Vec<&str>, Vec<&str>) =
        facts.lines().filter(|line| line.contains("_at: ")).partition(|line| line.contains("_at: date-time"));
    assert!(!times.is_empty() && others.is_empty(), "{others:?}");
}

#[test]
fn a_list_is_paged_by_the_api_and_whole_on_the_command_line() {
    let world = World::without_runner();
    let admin = &world.admin;
    world.repo.write("main.tf", "").commit("Add a root");
    admin.json("workspace create prod --repo infra");
    let until = chrono::Utc::now() + chrono::TimeDelta::hours(1);
    for number in 0..7 {
        let freeze = json!({"workspace": "prod", "reason": format!("Freeze {number}"), "until": until});
        admin.call("POST", "freezes", Some(&freeze)).expect(200);
    }
    let all = admin.json("freeze list");
    let all = all.list();
    assert_eq!(all.len(), 7);
    assert_eq!(admin.get("freezes?limit=4").list(), &all[..4]);
    assert_eq!(admin.get("freezes?skip=4").list(), &all[4..]);
    assert_eq!(admin.get("freezes?all=true&skip=3&limit=2").list(), &all[3..5]);
    assert_eq!(admin.json("freeze list --all --limit 2").list(), &all[..2]);
    assert_eq!(admin.get(format!("requests?skip={0}&limit={0}", u64::MAX)), json!([]));
}

#[test]
fn what_reaches_no_operation_is_refused_in_the_same_form() {
    let scene = Scene::start();
    let (admin, stranger) = (&scene.admin, &scene.admin.with_token("none"));
    for (client, method, path, status, code, header) in [
        (admin, "GET", "/nothing", 404, "not_found", ("cache-control", "no-store")),
        (admin, "PUT", "workspaces", 405, "method_not_allowed", ("allow", "GET, POST")),
        (admin, "GET", "freezes?limit=many", 400, "invalid", ("cache-control", "no-store")),
        (admin, "GET", "freezes?before=1", 400, "invalid", ("cache-control", "no-store")),
        (stranger, "GET", "workspaces", 401, "unauthenticated", ("www-authenticate", "Bearer")),
    ] {
        let reply = client.call(method, path, None);
        let problem = reply.expect(status);
        assert_eq!(problem["code"], code);
        assert!(problem["message"].text().ends_with('.'), "{problem}");
        assert_eq!(reply.headers[header.0], header.1, "{method} {path}");
    }
}
