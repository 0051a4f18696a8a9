//! Objects across workspaces.

use interlock_integration_tests::*;
use serde_json::{Value, json};

use super::pairs;

fn push(world: &World, workspace: &str, objects: &[(&str, &str, Value)]) {
    let resource = |(resource_type, name, attributes): &(&str, &str, Value)| json!({"mode": "managed", "type": resource_type, "name": name, "instances": [{"attributes": attributes}]});
    let resources: Vec<_> = objects.iter().map(resource).collect();
    world
        .admin
        .push_state(workspace, json!({"version": 4, "serial": 1, "lineage": workspace, "resources": resources}))
        .json();
}

#[test]
fn objects_are_found_in_the_workspaces_that_one_sees_and_by_no_secret() {
    let world = World::without_runner();
    let admin = &world.admin;
    world.repo.write("main.tf", "").commit("Begin");
    let role = |account| {
        ("aws_iam_role", "deploy", json!({"id": "deploy", "arn": format!("arn:aws:iam::{account}:role/deploy")}))
    };
    let bucket = |name| ("aws_s3_bucket", name, json!({"id": "shop-logs", "arn": "arn:aws:s3:::shop-logs"}));
    let database = ("aws_db_instance", "main", json!({"id": "db-ABC", "identifier": "orders-hunter2"}));
    for (name, objects) in
        [("prod", vec![role(1), bucket("logs"), database]), ("staging", vec![role(2), bucket("copy")])]
    {
        admin.json(format!("workspace create {name} --repo infra"));
        push(&world, name, &objects);
    }
    let find =
        |who: &Client, pattern: &str| pairs(&who.json(format!("inventory find {pattern}")), "workspace", "address");

    assert_eq!(find(admin, "aws_iam_role"), ["prod aws_iam_role.deploy", "staging aws_iam_role.deploy"]);
    assert_eq!(find(admin, "arn:aws:iam::2:*"), ["staging aws_iam_role.deploy"]);
    for name in ["db-ABC", "*.main", "orders-hunter2"] {
        assert_eq!(find(admin, name), ["prod aws_db_instance.main"]);
    }
    assert_says(&admin.cli("inventory find logs").text(), &["No object matches", "'*logs*'"]);
    assert_says(&admin.cli("inventory find").arg(" ").refused(), &["Give a pattern"]);
    let duplicates = admin.json("inventory duplicates");
    assert_eq!(duplicates.each("real_id"), ["shop-logs"]);
    assert_eq!(
        pairs(&duplicates[0]["objects"], "workspace", "address"),
        ["prod aws_s3_bucket.logs", "staging aws_s3_bucket.copy"]
    );

    let neighbour = admin.invite("nat", "--role viewer --workspace staging").0;
    assert_eq!(find(&neighbour, "shop-logs"), ["staging aws_s3_bucket.copy"]);
    assert_eq!(neighbour.json("inventory duplicates"), json!([]));
    assert_eq!(neighbour.json("inventory unguarded").each("workspace"), ["staging"]);

    admin.set_variable("prod suffix --secret", "hunter2");
    assert_eq!(admin.json("inventory find *hunter*"), json!([]));
    push(&world, "staging", &[role(2)]);
    assert_eq!(admin.json("inventory duplicates"), json!([]));

    // A search opens only a state that has changed, and says so when it cannot.
    push(&world, "staging", &[role(3)]);
    world.server.blobs_of_kind("state").iter().for_each(|name| world.server.blobs().write(name, "damaged"));
    let searched = admin.get("inventory?pattern=deploy");
    assert_eq!((searched["found"].each("workspace"), &searched["unreadable"]), (vec!["prod"], &json!(["staging"])));
}

#[test]
fn the_lines_offered_for_an_unguarded_object_guard_it() {
    let config = |bare: &str, partial: &str| {
        format!(
            r#"resource "terraform_data" "db_bare" {{
  count = 2
  {bare}
}}
resource "terraform_data" "db_partial" {{
  lifecycle {{
    ignore_changes = [input]
    {partial}
  }}
}}
resource "terraform_data" "routine" {{}}
"#
        )
    };
    let world = World::start();
    world.deploy(&config("", ""), "--stateful *.db_*");

    let found = world.admin.json("inventory unguarded");
    assert_eq!(
        pairs(&found, "address", "file"),
        ["terraform_data.db_bare main.tf", "terraform_data.db_partial main.tf"]
    );
    assert_eq!([&found[0]["objects"], &found[0]["line"], &found[1]["line"]], [2, 1, 5]);
    assert_says(
        &world.admin.cli("inventory unguarded").text(),
        &["main.tf:5", "*.db_*", "Add this to its lifecycle block"],
    );

    world.merge(&config(found[0]["lines"].text(), found[1]["lines"].text())).expect("no_changes");
    assert_eq!(world.admin.json("inventory unguarded"), json!([]));
    world.admin.plan("prod --destroy").expect("blocked");
}
