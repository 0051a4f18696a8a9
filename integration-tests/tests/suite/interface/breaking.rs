//! Breaks today's real descriptions in each way, to see that the snapshots would notice.

use serde_json::{Value, json};

use super::facts::{Facts, breaks};
use super::openapi::Api;
use super::{Scene, commands, described_commands};

const RUNS: &str = "/paths/~1api~1v1~1orgs~1{org}~1workspaces~1{workspace}~1runs";
const CANCEL: &str = "/paths/~1api~1v1~1orgs~1{org}~1runs~1{run}~1cancel/post";

/// Sets a field of the object at `place`, or removes it if `to` is null.
fn altered(described: &Value, place: &str, field: &str, to: Value) -> Value {
    let mut described = described.clone();
    let object = described.pointer_mut(place).and_then(Value::as_object_mut).expect(place);
    if to.is_null() {
        object.remove(field).expect(field);
    } else {
        object.insert(field.to_owned(), to);
    }
    described
}

/// The place of the entry whose `field` is `name`, in the list at `list`.
fn entry(described: &Value, list: &str, field: &str, name: &str) -> String {
    let entries = described.pointer(list).and_then(Value::as_array).expect(list);
    format!("{list}/{}", entries.iter().position(|entry| entry[field] == name).expect(name))
}

#[track_caller]
fn assert_noticed(before: &Facts, now: &Facts, expected: &str) {
    let found = breaks(before, now);
    assert!(found.iter().any(|one| one.starts_with(expected)), "{expected:?} is not among {found:?}");
}

#[test]
fn each_way_to_break_the_api_is_noticed() {
    let described = Scene::start().admin.get("/openapi.json");
    let before = Api(described.clone()).facts();
    let schema = |place: &str| format!("/components/schemas/{place}");
    let limit = entry(&described, &format!("{RUNS}/get/parameters"), "name", "limit");
    let body = json!({"content": {"application/json": {"schema": {"$ref": "#/components/schemas/NewOrg"}}}});
    for (place, field, to, expected) in [
        (RUNS.to_owned(), "post", Value::Null, "start_run is removed"),
        (format!("{RUNS}/get"), "operationId", json!("runs"), "list_runs is removed"),
        (limit.clone(), "name", json!("most"), "list_runs ?limit is removed"),
        (limit, "required", json!(true), "list_runs ?limit was"),
        (CANCEL.to_owned(), "requestBody", body, "cancel_run takes is new and required"),
        (schema("Repo/properties"), "webhook_url", Value::Null, "Repo.webhook_url is removed"),
        (schema("Comment/properties"), "number", json!({"type": "string"}), "Comment.number was"),
        (schema("Line/properties"), "forced_by", Value::Null, "Line.forced_by is removed"),
        (schema("Summary"), "required", json!(["add", "change"]), "Summary.destroy was"),
        (schema("NewComment"), "required", json!(["text", "item"]), "NewComment.item was"),
        (schema("Verdict"), "enum", json!(["no_changes", "safe", "blocked"]), "Verdict = needs_sign_off is removed"),
    ] {
        assert_noticed(&before, &Api(altered(&described, &place, field, to)).facts(), expected);
    }
}

#[test]
fn each_way_to_break_a_command_is_noticed() {
    let described = Value::from(described_commands());
    let facts = |described: &Value| commands::facts(described.as_array().unwrap());
    let command = |name: &str| entry(&described, "", "name", name);
    let flag = |name: &str, long: &str| entry(&described, &format!("{}/arguments", command(name)), "long", long);
    // A level and a change, though no one flag is required.
    assert_eq!(described.pointer(&command("policy set")).unwrap()["needs"], 2);
    for (place, field, to, expected) in [
        (command("run cancel"), "name", json!("run stop"), "run cancel is removed"),
        (command("queue"), "is_group", json!(true), "queue was"),
        (command("policy set"), "needs", json!(3), "policy set was"),
        (command("run show"), "arguments", json!([]), "run show <1> is removed"),
        (flag("run start", "target"), "long", json!("only"), "run start --target is removed"),
        (flag("run start", "target"), "repeats", json!(false), "run start --target repeats is removed"),
        (flag("run reject", "reason"), "required", json!(true), "run reject --reason was"),
        (flag("run log", "follow"), "short", Value::Null, "run log --follow or -f is removed"),
        (flag("var set", "phase"), "choices", json!([{"name": "plan"}]), "var set --phase = apply is removed"),
        (flag("serve", "data"), "variable", Value::Null, "serve --data or $INTERLOCK_DATA is removed"),
    ] {
        assert_noticed(&facts(&described), &facts(&altered(&described, &place, field, to)), expected);
    }
}
