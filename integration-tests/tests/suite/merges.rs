//! The pull requests behind a run, and the forge accounts of people.

use interlock_integration_tests::forges::{OWNER, TestForge};
use interlock_integration_tests::*;
use serde_json::{Value, json};

/// `prod` is applied. Neither the logins nor the addresses of `octo-ann` and `octo-bo` match the approvers ann and bo.
struct Team {
    world: World,
    forge: TestForge,
    ann: Client,
    bo: Client,
    anns_token: String,
}

impl Team {
    fn on(kind: Forge) -> Team {
        let (world, forge) = (World::start(), TestForge::start(kind));
        let anns_token = forge.add_writer("octo-ann");
        forge.add_writer("octo-bo");
        forge.commit("Begin", |repo| repo.write("prod/main.tf", world.outside.resource("orders", "v1")));
        forge.connect(&world.admin, "app");
        world.admin.json("workspace create prod --repo app --dir prod");
        world.admin.apply(&world.admin.settle(&world.admin.newest_run("prod")));
        let ann = world.person("ann", "approver");
        let bo = world.person_confirmed_by(&ann, "bo", "approver");
        Team { world, forge, ann, bo, anns_token }
    }

    fn run_of(&self, commit: &str) -> Run {
        self.bo.settle(&self.bo.run_of("prod", commit)).expect("awaiting_approval")
    }
}

fn verify(person: &Client, token: &str) -> Cli {
    person.cli("forge-account verify --token-stdin").stdin(format!("{token}\r\n"))
}

#[test]
fn p4_a_squash_under_a_private_address_cannot_be_signed_by_its_author_and_the_audit_log_keeps_the_link() {
    let team = Team::on(Forge::GitHub);
    let Team { world: World { admin, outside, .. }, forge, ann, bo, anns_token } = &team;
    admin.json(format!("user emails admin {}", admin.email()));
    let web = outside.resource("web", "v1");
    let mut pull = forge.open_pull("octo-ann", "Add web", |repo| {
        repo.write("prod/main.tf", outside.resource("orders", "v1") + &web);
        repo.commit_as("octo-ann@example.com", &format!("Add web\n\nCo-authored-by: Admin <{}>", admin.email()));
        repo
    });
    forge.wait_for_status(&pull.head, "interlock/prod", "success");
    // The last push is merged before it is heard of, so its replacement was in no preview.
    forge.mock().set_silent(true);
    forge.push(&mut pull, |repo| repo.write("prod/main.tf", outside.resource("orders", "v2") + &web));
    forge.approve("octo-bo", &pull);
    let merged = forge.squash(OWNER, &pull);
    forge.mock().set_silent(false);
    forge.mock().redeliver();

    let run = team.run_of(&merged);
    assert_says(run["author"].text(), &["noreply"]);
    assert_eq!(run["merges"]["unknown_accounts"], json!(["octo-ann"]));
    let against = &run["merges"]["against_preview"];
    assert_eq!((&against["surprises"], &against["is_of_earlier_push"]), (&json!(1), &json!(true)), "{against:#}");
    assert_eq!(against["identical"], 1, "{against:#}");
    assert_eq!(against["differences"][0]["address"], "terraform_data.orders");

    verify(ann, anns_token).json();
    assert_says(&ann.sign_off(&run).refused(), &["You opened pull request #1", "Ask bo."]);
    assert_says(&admin.sign_off(&run).refused(), &["part of pull request #1"]);
    let people = "opened by ann (@octo-ann), approved by @octo-bo";
    assert_says(&bo.cli(format!("run show {}", run.id())).text(), &["#1 Add web", people, "1 difference takes"]);

    // A new workspace's first plan carries the pull request too, which was not merged for it.
    admin.json("workspace create latecomer --repo app --dir prod");
    let first = admin.settle(&admin.newest_run("latecomer"));
    wait_until("its link", || admin.show(&first)["merges"]["pull_requests"][0]["number"] == 1);
    bo.apply(&run);
    let comment = forge.wait_for_comment(&pull, "merged, applied").body;
    assert_says(&comment, &[run["url"].text(), "differs from the preview"]);
    assert_lacks("the comment", &comment, &["latecomer"]);

    let linked = admin.events(format!("run={}&kind=run.linked", run.id()));
    assert_eq!(linked[0]["details"]["pull_requests"][0]["reviewers"][0]["login"], "octo-bo");
    let destroyed = &admin.json("audit who-destroyed terraform_data.orders")[0]["pull_requests"][0];
    assert_eq!(destroyed["author"], json!({"login": "octo-ann", "person": "ann"}));
    assert_says(&admin.cli("audit report changes --csv").text(), &[destroyed["url"].text(), "@octo-bo"]);
    assert_lacks("the audit log", admin.verified_audit(), &[anns_token]);

    // A run that never gets a plan is reported too.
    let removal = forge.open_pull("octo-bo", "Remove the root", |repo| repo.remove("prod/main.tf"));
    let failed = admin.settle(&admin.run_of("prod", &forge.squash(OWNER, &removal))).expect("failed");
    assert_says(&forge.wait_for_comment(&removal, failed["url"].text()).body, &["resources still exist"]);
}

#[test]
fn p4_a_forge_that_is_down_stops_no_run_and_lets_no_author_sign_alone() {
    let team = Team::on(Forge::GitLab);
    let Team { world: World { admin, outside, .. }, forge, ann, bo, anns_token } = &team;
    verify(ann, anns_token).json();
    let squash_while_down = |version: &str| {
        let config = outside.resource("orders", version);
        let pull = forge.open_pull("octo-ann", "Replace orders", |repo| repo.write("prod/main.tf", config));
        forge.wait_for_status(&pull.head, "interlock/prod", "success");
        forge.mock().set_failing(true);
        let run = team.run_of(&forge.squash(OWNER, &pull));
        assert_says(run["merges"]["notice"].text(), &["503", "two of them sign"]);
        assert_eq!(ann.sign_off(&run).json()["items"][0]["signatures"][0]["basis"], "authors_unknown");
        assert_says(&ann.approval(&run).refused(), &["unsigned"]);
        (pull, run)
    };
    let recover = || {
        forge.mock().set_failing(false);
        admin.json("forge check app");
    };

    // The answer comes while the run waits, and shows that its first signer wrote it.
    let (_, run) = squash_while_down("v2");
    recover();
    let run = wait_for("the authors", || Some(bo.show(&run)).filter(|run| run["merges"]["authors"] == "known"));
    assert_eq!((&run["items"][0]["needs"], &run["items"][0]["counted"]), (&json!(1), &json!(0)));
    assert_eq!(run["merges"]["against_preview"]["summary"], "The plan is the same as the preview.");
    bo.apply(&run);

    // Two sign and apply without the forge. The link and the outcome follow when it is back.
    let (pull, run) = squash_while_down("v3");
    bo.apply(&run);
    assert_eq!(outside.ledger().last().unwrap(), "create orders v3");
    recover();
    forge.wait_for_comment(&pull, "merged, applied");
    assert_eq!(admin.count_events(&run, "run.linked"), 1);
    assert_lacks("the run", admin.show(&run).0.to_string(), &[&forge.token]);
}

#[test]
fn p4_nobody_sheds_or_misplaces_a_forge_account_alone() {
    let (world, forge) = (World::without_runner(), TestForge::start(Forge::GitHub));
    let (admin, ann) = (&world.admin, world.person("ann", "approver"));
    let [own_token, anns_token, namesakes_token] =
        ["octo-admin", "octo-ann", "ann"].map(|login| forge.add_writer(login));
    let ties = || {
        let tie = |tie: &Value| format!("{} {}", tie["person"].text(), tie["login"].text());
        admin.json("forge-account list").list().iter().map(tie).collect::<Vec<_>>()
    };
    let ask = |words: &str| admin.json(format!("forge-account {words}"))["request"].text().to_owned();
    assert_says(&admin.refused("forge-account tie admin octo-admin"), &["interlock forge connect"]);
    forge.connect(admin, "app");

    assert_says(&admin.refused("forge-account tie admin nobody"), &["has no account \"nobody\""]);
    assert_says(&admin.refused("forge-account tie nobody octo-ann"), &["user list"]);
    assert_says(&admin.refused("forge-account tie admin octo-admin --site github.com"), &["127.0.0.1"]);
    assert_says(&verify(&ann, "not-a-token").refused(), &["does not say whose token"]);
    assert_says(&verify(&admin.service("ci", "admin"), &own_token).refused(), &["service token"]);
    assert_says(&verify(admin, &namesakes_token).refused(), &["counts as the account of ann"]);

    // Giving one's own account away waits for a second person, and so does taking one that passes for another's.
    let given_away = ask("tie ann octo-admin");
    ask("tie admin ann");
    assert_eq!(admin.json("forge-account tie admin @Octo-Admin")["status"], "done");
    assert_says(&ann.refused(format!("request approve {given_away}")), &["void"]);
    assert_says(&verify(&ann, &own_token).refused(), &["counts as the account of admin"]);
    let shed = ask("untie admin octo-admin");
    assert_says(&admin.refused(format!("request approve {shed}")), &["second person"]);
    assert_eq!(ties(), ["admin octo-admin"]);

    ann.json(format!("request approve {shed}"));
    ann.json(format!("request approve {}", ask("tie ann octo-ann")));
    assert_eq!(verify(&ann, &anns_token).json()["verified"], true);
    ann.json(format!("request approve {}", admin.json("user remove ann")["request"].text()));
    assert_eq!(ties(), ["ann octo-ann"], "a tie outlasts its person's removal");
    assert_eq!(admin.events("kind=member.forge_account_untied")[0]["details"]["login"], "octo-admin");
}
