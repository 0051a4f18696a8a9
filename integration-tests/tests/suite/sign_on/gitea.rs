//! Single sign-on against a real Gitea.

use interlock_integration_tests::gitea::{Gitea, location};
use interlock_integration_tests::*;
use serde_json::json;

use super::tab::{Tab, onward};
use super::{confirm, with_password};

#[test]
fn p9_groups_give_roles_in_one_organization_and_an_operator_gets_past_a_broken_provider() {
    let (world, gitea) = (World::without_runner(), Gitea::start());
    world.repo.write("main.tf", "").commit("Begin");
    let (admin, ann) = (with_password(&world), world.person("ann", "approver"));
    admin.json("workspace create prod --repo infra");
    admin.json("org create labs");
    gitea.add_org("acme");
    let [staff, sre] = ["staff", "sre"].map(|team| gitea.add_team("acme", team));
    for user in ["pat", "ann", "boss", "guest"] {
        gitea.add_user(user);
        gitea.set_team_member(staff, user, user != "guest");
    }
    gitea.set_team_member(sre, "pat", true);
    let sign_in = |user: &str| {
        let mut tab = Tab::open(&world);
        let back = gitea.authorize(user, &tab.begin_sso("default"));
        (tab.get(&back), tab)
    };
    let member = |name: &str| admin.get("members").find("name", name).clone();

    // The provider and a team of approvers each take two people.
    let app = gitea.add_oauth_app(admin.json("sso show")["redirect_url"].text());
    let set = admin.cli(format!("sso set {}/ --client-id {} --client-secret-stdin", gitea.url, app.client_id));
    let asked = set.stdin(&*app.client_secret).json();
    assert_eq!(Tab::open(&world).submit("/login", "/sso", &[("org", "default")]).status, 400);
    assert_says(&confirm(&ann, &asked)["details"].to_string(), &["as a second person", "admin"]);
    assert_eq!(admin.json("team set staff --group acme --role viewer")["status"], "done");
    confirm(&ann, &admin.json("team set sre --group acme:sre --role operator --workspace prod=approver"));

    let (refused, _) = sign_in("guest");
    assert_eq!(refused.status, 403);
    assert_says(&refused.body, &["None of your groups"]);
    let (arrived, mut tab) = sign_in("pat");
    assert_eq!(location(&arrived), "/orgs/default");
    let pat = member("pat");
    assert_eq!((&pat["role"], &pat["teams"]), (&json!("operator"), &json!(["sre", "staff"])));
    assert_eq!(pat["workspace_roles"], json!([{"workspace": "prod", "role": "approver"}]));
    admin.json("user emails pat pat@example.com pat@old.example.com");
    assert_says(
        &admin.cli("user list").text(),
        &["pat@example.com (verified)", "pat@old.example.com (set by an admin)"],
    );
    let pat = tab.let_in(&Client::new("", "", &world.server.url, world.root()));
    assert_says(&pat.bare_cli("whoami").text(), &["pat", "single sign-on"]);
    assert_eq!(admin.json("user role pat approver --workspace prod")["status"], "pending", "it would outlast the team");

    // Each sign-in brings the roles up to date, for the tokens of earlier ones too.
    gitea.set_team_member(sre, "pat", false);
    sign_in("pat");
    assert_says(&pat.refused("run start prod"), &["operator"]);
    assert_eq!(admin.events("kind=member.role_set")[0]["actor"], "system:sso");

    // A matching address opens nothing. Only the account's owner links it, and then it opens one organization.
    assert_says(&sign_in("ann").0.body, &["The member ann has your name or address"]);
    let mut own_tab = Tab::of(&world, &admin);
    let mut link = |user: &str| {
        let there = onward(&own_tab.submit("/account", "/account/link", &[("org", "default")]));
        own_tab.get(&gitea.authorize(user, &there))
    };
    assert_says(&link("pat").body, &["seems to be that of pat"]);
    assert_eq!(location(&link("boss")), "/account#providers");
    let (_, mut linked) = sign_in("boss");
    assert_eq!(["/orgs/default/settings/tokens", "/orgs/labs"].map(|page| linked.get(page).status), [200, 404]);
    let boss = linked.let_in(&admin);
    let me = boss.get("/me");
    assert_eq!((me["name"].text(), me["orgs"].each("name")), ("admin", vec!["default"]));
    assert_eq!(me["administers_installation"], false);
    boss.refused("org create third");
    assert_says(&boss.cli("totp enable --password-stdin").stdin(admin.password()).refused(), &["not the account"]);
    assert_eq!(boss.get("/me/tokens").list().len(), 2);
    assert_eq!(admin.in_org("labs").events("kind=account").each("kind"), ["account.signed_in"]);

    // A removal holds against the groups.
    admin.json("user remove pat");
    pat.call("GET", "/me", None).expect(401);
    assert_says(&sign_in("pat").0.body, &["You were removed"]);
    admin.json("sso readmit pat");
    gitea.set_team_member(sre, "pat", true);
    assert_eq!(sign_in("pat").0.status, 303);
    assert_eq!(member("pat")["emails"], json!(["pat@example.com", "pat@old.example.com"]));

    drop(gitea);
    assert_says(&Tab::open(&world).submit("/login", "/sso", &[("org", "default")]).body, &["cannot be reached"]);
    let code = world.server.offline("reset-password pat").json();
    let login = pat.cli(format!("login --invite {} --password-stdin", code["invite"].text()));
    let pat = pat.with_token(login.stdin(pat.password()).json()["token"].text());
    assert_eq!(pat.workspace("prod")["role"], "approver");
    world.server.tamper("UPDATE sso_links SET waived_until = NULL").unwrap();
    assert_says(&pat.refused("workspace list"), &["a password does not open it"]);

    confirm(&ann, &admin.json("sso remove"));
    boss.call("GET", "/me", None).expect(401);
    assert_eq!([member("pat")["role"].take(), member("admin")["role"].take()], [json!(null), json!("admin")]);
    let shown = [admin.verified_audit(), admin.json("request list --all").to_string(), world.server.log()].concat();
    assert_lacks("the records", shown, &[&app.client_secret, "gta_"]);
    world.server.assert_stores_none_of(&[&app.client_secret]);
}
