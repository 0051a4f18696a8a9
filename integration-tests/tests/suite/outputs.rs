//! Outputs that a workspace shares with others.

use interlock_integration_tests::*;
use serde_json::json;

const PASSWORD: &str = "correct-horse-battery";

fn network(vpc: &str, private: &str) -> String {
    format!(
        r#"resource "terraform_data" "vpc" {{ input = "{private}" }}
resource "terraform_data" "database" {{ input = sensitive("{PASSWORD}") }}
output "vpc" {{ value = "{vpc}" }}
output "password" {{
  value     = "{PASSWORD}"
  sensitive = true
}}
output "copy" {{ value = nonsensitive("app:${{terraform_data.database.input}}") }}
"#
    )
}

#[test]
fn p8_p9_a_named_reader_gets_the_plain_outputs_and_a_plan_when_they_change() {
    let world = World::start();
    let admin = &world.admin;
    let noted = world.outside.path("password");
    world.repo.write("network/main.tf", network("vpc-1", "only-in-state")).commit("Add the network");
    admin.apply(&world.workspace("network", "--dir network"));
    let shown = admin.json("outputs show network");
    assert_eq!(
        shown["outputs"],
        json!([{"name": "copy", "json": null}, {"name": "password", "json": null}, {"name": "vpc", "json": "\"vpc-1\""}])
    );
    let reader = "resource \"terraform_data\" \"app\" { input = data.terraform_remote_state.network.outputs }\n";
    world.repo.write("app/main.tf", format!("{}{reader}", shown["data_source"].text())).commit("Add the app");

    world.engines.before("plan", &format!("printf %s \"$TF_HTTP_PASSWORD\" > {}", noted.display()));
    assert_says(world.workspace("app", "--dir app --engine terraform").error(), &["invalid auth"]);
    assert_says(
        &admin.cli("outputs share network app --queue-plans").text(),
        &["app", "not read yet", "queues a plan"],
    );
    assert_says(&admin.refused("outputs share app network --queue-plans"), &["circle"]);
    let run = admin.apply(&admin.plan("app"));
    let state = admin.state("app").to_string();
    assert_says(&state, &["vpc-1"]);
    assert!(!state.contains(PASSWORD) && !state.contains("only-in-state"), "{state}");
    assert_eq!(admin.json("outputs show network")["readers"][0]["last_read_by"], run.id());
    assert_eq!(admin.json("outputs show app")["sources"][0]["workspace"], "network");

    // The engine's password opens nothing else, and nothing once its job has ended.
    let password = std::fs::read_to_string(&noted).unwrap();
    for url in [&shown["url"], &admin.workspace("network")["state_url"]] {
        assert_eq!(send(request("GET", url.text()).basic_auth("interlock", Some(&password))).status, 401);
    }

    let change_network = |config: String| {
        let commit = world.repo.write("network/main.tf", config).commit("Change the network");
        world.webhook.push();
        admin.apply(&admin.settle(&admin.run_of("network", &commit)));
    };
    change_network(network("vpc-1", "changed-in-state"));
    change_network(network("vpc-2", "changed-in-state"));
    let is_queued = |run: &Run| run["trigger"] == "the outputs of network changed";
    let queued = wait_for("the reader's plan", || admin.runs("app").into_iter().find(is_queued));
    assert_says(&admin.settle(&queued).expect("awaiting_approval")["review"].to_string(), &["vpc-2"]);
    assert_eq!(admin.runs("app").into_iter().filter(is_queued).count(), 1);

    // A restored state is not served while its check is held up.
    let checking = world.outside.gate("check");
    world.engines.before("plan", &format!("case \"$*\" in *-refresh-only*) {};; esac", checking.command()));
    admin.json(format!("state restore network {} --reason back", admin.json("state versions network")[1]["id"].text()));
    assert_says(admin.plan("app").error(), &["409"]);
    checking.open();

    assert_eq!(admin.json("outputs unshare network app")["readers"], json!([]));
    assert_says(admin.plan("app").error(), &["invalid auth"]);
}
