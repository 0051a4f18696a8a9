//! A state's history, rebuilding it, and the inventory of objects.

mod inventory;
mod rebuild;

use interlock_integration_tests::*;
use serde_json::{Value, json};

const TOKEN: &str = "token-from-a-variable";

/// Each element of a list as the texts of two of its fields.
fn pairs(list: &Value, first: &str, second: &str) -> Vec<String> {
    list.each(first).into_iter().zip(list.each(second)).map(|(first, second)| format!("{first} {second}")).collect()
}

fn shop(size: u32, extra: &str) -> String {
    format!(
        r#"
variable "token" {{ default = "not-set-yet" }}
resource "random_password" "db" {{ length = 1{size} }}
resource "terraform_data" "app" {{ input = {{ size = {size}, token = "Bearer ${{var.token}}", password = random_password.db.result }} }}
resource "terraform_data" "disk" {{ triggers_replace = {size} }}
resource "terraform_data" "{extra}" {{}}
output "size" {{ value = "size-{size}" }}
"#
    )
}

fn password_in(state: &Value) -> String {
    state["resources"].find("type", "random_password")["instances"][0]["attributes"]["result"].text().to_owned()
}

#[test]
fn p8_any_two_versions_are_compared_without_a_secret_even_where_the_state_marks_none() {
    let world = World::start();
    let admin = &world.admin;
    world.deploy(&shop(1, "cache"), "");
    let (first, old_password) = (admin.json("state versions prod")[0].clone(), password_in(&admin.state("prod")));
    world.repo.write("main.tf", shop(2, "queue")).commit_as("dev@example.com", "Grow the shop");
    admin.set_variable("prod token --secret", TOKEN);
    let run = admin.apply(&admin.plan("prod"));
    let viewer = world.person("vi", "viewer");

    let second = viewer.json("state versions prod")[0].clone();
    assert_eq!(
        ["run", "commit", "author", "subject", "approved_by", "lineage"].map(|field| second[field].text()),
        [run.id(), &world.repo.head(), "dev@example.com", "Grow the shop", "admin", first["lineage"].text()]
    );
    let compare = format!("state diff prod {}", first["id"].text());
    let diff = viewer.json(&compare);
    assert_eq!(
        pairs(&diff["objects"], "change", "address"),
        [
            "removed terraform_data.cache",
            "replaced terraform_data.disk",
            "changed random_password.db",
            "changed terraform_data.app",
            "added terraform_data.queue"
        ]
    );
    assert_eq!(diff["outputs"], json!([{"name": "size", "change": "changed"}]));
    let shown =
        ["input.size: 1 → 2", "result: (sensitive) → (sensitive)", r#""Bearer not-set-yet" → "Bearer (sensitive)""#];
    let text = viewer.cli(&compare).text();
    assert_says(&text, &shown);
    let mut state = admin.state("prod");
    let secrets = [TOKEN, &old_password, &password_in(&state), "size-2", "$2a$"];
    assert_lacks("the diff", format!("{diff}{text}"), &secrets);

    // As an old engine writes it, with a password that no plan has seen.
    for resource in state["resources"].as_array_mut().unwrap() {
        resource["instances"][0]["sensitive_attributes"] = json!([]);
        if resource["type"] == "random_password" {
            resource["instances"][0]["attributes"]["result"] = json!("never-in-a-plan");
            resource["instances"][0]["attributes"]["seed"] = json!("unknown-attribute");
        }
    }
    admin.push_state("prod", &state).json();
    let text = viewer.cli(&compare).text();
    assert_says(&text, &[&shown[..], &["seed: null → (sensitive)"]].concat());
    assert_lacks("the diff", &text, &[&secrets[..], &["never-in-a-plan", "unknown-attribute"]].concat());
    let pushed = viewer.json("state versions prod")[0].clone();
    assert_eq!((&pushed["created_by"], &pushed["commit"]), (&json!("admin"), &Value::Null));

    let backwards = viewer.json(format!("state diff prod {} {}", second["id"].text(), first["id"].text()));
    assert_eq!(backwards["objects"].find("change", "added")["address"], "terraform_data.cache");
    world.workspace("other", "");
    let foreign = admin.json("state versions other")[0]["id"].text().to_owned();
    assert_says(&admin.refused(format!("{compare} {foreign}")), &["no state version", "state versions prod"]);
}
