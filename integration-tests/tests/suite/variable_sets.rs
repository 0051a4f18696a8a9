//! Sets, var files and HCL values: which value wins, and who may decide that.

use interlock_integration_tests::*;
use serde_json::{Value, json};

use crate::browser::session::Session;

/// `target` is the set, the key and any flags of `varset set`.
pub fn share(admin: &Client, target: &str, value: &str) -> Value {
    admin.cli(format!("varset set {target} --value-stdin")).stdin(value).json()
}

/// The verdict and the source of each value that `prod` is offered for a key.
fn ranking(client: &Client, key: &str) -> Vec<String> {
    let explained = client.json(format!("var explain prod {key}"));
    let values = explained["variables"].list().iter().flat_map(|variable| variable["values"].list());
    let source = |value: &Value| value["source_name"].as_str().unwrap_or(value["source"].text()).to_owned();
    values.map(|value| format!("{} {}", value["verdict"].text(), source(value))).collect()
}

#[test]
fn both_engines_get_the_value_that_is_shown_to_win() {
    const TEXT: &str = "two\nlines \"quoted\" \\ ${x} %{y}";
    let names = ["of_default", "of_env", "of_auto", "of_file", "of_later_file", "of_set", "of_higher_set", "of_own"];
    let declared = names.map(|name| format!("variable \"{name}\" {{ default = \"of_default\" }}\n")).concat();
    let config = format!(
        "{declared}variable \"shape\" {{ default = null }}\nvariable \"text\" {{ default = null }}\n\
         output \"all\" {{ value = [var.shape, var.text, var.{}] }}\n",
        names.join(", var.")
    );
    // Each source offers its own name to the variable that it should win, and to all that it should lose.
    let file =
        |from: usize| names[from..].iter().map(|name| format!("{name} = \"{}\"\n", names[from])).collect::<String>();
    let mut world = World::without_runner();
    world.repo.write("envs/prod/main.tf", config).write("envs/prod/z.auto.tfvars", file(2));
    world.repo.write("envs/all.tfvars", file(3)).write("envs/prod/prod.tfvars", file(4)).commit("Begin");
    let admin = world.admin.clone();
    admin.json("varset create low --everywhere");
    admin.json("varset create high --label prod --priority 5");
    for (from, target) in [(1, "low TF_VAR_{} --env"), (5, "low {}"), (6, "high {}")] {
        names[from..].iter().for_each(|name| drop(share(&admin, &target.replace("{}", name), names[from])));
    }
    share(&admin, "low shape --hcl", "{ size = 3, zones = [\"a\"] } # no type is declared\n");
    share(&admin, "low text", TEXT);
    share(&admin, "low undeclared", "for other workspaces");
    let workspaces = [("prod", "tofu"), ("twin", "terraform")];
    for (name, engine) in workspaces {
        admin.json(format!("workspace create {name} --repo infra --dir envs/prod --label prod --engine {engine}"));
        admin.json(format!("var files {name} ../all.tfvars prod.tfvars"));
        admin.set_variable(&format!("{name} of_own"), "of_own");
    }

    let hidden = ["high", "low", "prod.tfvars", "../all.tfvars", "z.auto.tfvars", "low", "default"];
    assert_eq!(ranking(&admin, "of_own")[0], "wins workspace");
    assert_eq!(ranking(&admin, "of_own")[1..], hidden.map(|source| format!("hidden {source}")));
    let explained = admin.json("var explain prod");
    for name in names {
        let winner = &explained["variables"].find("key", name)["values"][0];
        assert_eq!((winner["verdict"].text(), winner["value"].text().trim_matches('"')), ("wins", name));
    }
    assert_says(&admin.cli("var explain prod of_set").text(), &["wins", "set low", "hidden", "file prod.tfvars"]);

    for (value, cause) in [("[1,", "not one HCL expression"), ("hunter2", "double quotes")] {
        let refusal = admin.cli("var set prod shape --hcl --secret --value-stdin").stdin(value).refused();
        assert_says(&refusal, &[cause]);
        assert_lacks("the refusal", refusal, &[value]);
    }
    assert_says(&admin.refused("var files prod absent.tfvars"), &["absent.tfvars", "envs/prod"]);
    assert_says(&admin.refused("var files prod ../../../outside.tfvars"), &["inside the repository"]);

    world.server.restart_with_runner();
    for (name, _) in workspaces {
        let run = admin.apply(&admin.settle(&admin.newest_run(name)));
        let all = admin.state(name)["outputs"]["all"]["value"].take();
        assert_eq!(all.list()[..2], [json!({"size": 3, "zones": ["a"]}), json!(TEXT)], "{name}");
        assert_eq!(all.list()[2..], names.map(Value::from), "{name}");
        assert_lacks("the log", admin.log(&run), &["undeclared"]);
    }
}

#[test]
fn p4_a_change_to_a_set_or_its_label_makes_plans_stale_and_its_maker_cannot_sign() {
    let world = World::start();
    let admin = &world.admin;
    let config =
        "variable \"size\" { default = \"1\" }\nresource \"terraform_data\" \"db\" { triggers_replace = var.size }\n";
    world.deploy(config, "--label prod");
    let ada = world.person("ada", "admin");
    let bo = world.person_confirmed_by(&ada, "bo", "admin");
    admin.json("varset create sizes --label prod");
    share(admin, "sizes size", "2");
    let run = admin.plan("prod").expect("awaiting_approval");
    assert_says(&admin.sign_off(&run).refused(), &["changed the variable size of the set sizes"]);
    ada.sign_off(&run).json();

    bo.json("varset create rival --label other");
    share(&bo, "rival size", "3");
    assert_eq!(admin.show(&run).status(), "awaiting_approval", "that set does not reach it");
    let tied = bo.json("varset update rival --label prod");
    assert_eq!(tied["ties"][0]["sets"], json!(["rival", "sizes"]));
    assert_says(admin.show(&run).expect("stale").error(), &["variables"]);
    assert_eq!(ranking(admin, "size"), ["tied rival", "tied sizes", "hidden default"]);
    assert_says(admin.plan("prod").expect("failed").error(), &["rival and sizes", "size", "priority"]);

    bo.json("varset update rival --priority 1");
    let run = admin.apply(&{
        let run = admin.plan("prod");
        assert_says(&bo.sign_off(&run).refused(), &["changed the variable set rival"]);
        ada.sign_off(&run).json();
        run
    });
    assert_says(&admin.state("prod").to_string(), &["\"3\""]);

    ada.json("workspace update prod --clear-labels");
    let without = admin.plan("prod");
    assert!(without.id() != run.id());
    assert_says(&ada.sign_off(&without).refused(), &["changed the variable set"]);
    assert_eq!(admin.events("kind=variable.set_left").list().len(), 2);
}

#[test]
fn p9_a_workspaces_own_admin_cannot_label_their_way_to_a_set() {
    let world = World::without_runner();
    let admin = &world.admin;
    world.repo.write("main.tf", world.outside.resource("web", "v1")).commit("Begin");
    admin.json("workspace create prod --repo infra");
    admin.json("varset create early --label early");
    share(admin, "early EARLY_KEY --env --secret", "a-key-of-the-set");
    let (wes, _) = admin.invite("wes", "--role admin --workspace prod");

    // One label selects a set already, and the other will once its set is made.
    wes.json("workspace update prod --label early --label late");
    let late = admin.json("varset create late --label late");
    share(admin, "late LATE_KEY --env --secret", "another-key-of-a-set");
    assert_eq!((&late["workspaces"], &late["withheld"][0]["workspace"]), (&json!([]), &json!("prod")));
    let given = || wes.json("var explain prod")["variables"].each("key").join(" ");
    assert_eq!(given(), "");
    for command in ["varset admit prod early", "varset update early --everywhere true", "varset show early"] {
        assert_says(&wes.refused(command), &["role"]);
    }
    let page = Session::of(&wes).get("/orgs/default/workspaces/prod/variables");
    assert_says(&page.body, &["Withheld", "early", "late"]);

    assert_eq!(admin.json("varset admit prod early")["sets"], json!(["early"]));
    assert_eq!(given(), "EARLY_KEY");
    assert_eq!(admin.events("kind=variable.label_admitted")[0]["details"]["given_by"], "wes");

    wes.json("workspace update prod --clear-labels");
    wes.json("workspace update prod --label early");
    assert_eq!(given(), "", "a label that was taken away is admitted anew");
}
