//! P9: an organization's people cannot read or change another's data.

use interlock_integration_tests::*;
use serde_json::json;

/// The only member of the organization `acme`, and its admin.
fn admin_of_acme(world: &World) -> Client {
    world.admin.json("org create acme");
    let founder = world.admin.in_org("acme");
    let (mal, _) = founder.invite("mal", "--role admin");
    let leaving = founder.json("user remove admin");
    mal.json(format!("request approve {}", leaving["request"].text()));
    mal
}

#[test]
fn p9_ids_of_another_organization_lead_nowhere() {
    let world = World::start();
    let admin = &world.admin;
    world.deploy(&world.outside.resource("orders", "v1"), "");
    admin.apply(&world.merge(&world.outside.resource("orders", "v2")));
    let run = world.merge(&world.outside.resource("orders", "v3"));
    world.person("ann", "approver");
    let service = admin.service("ci", "admin");
    let (versions, tokens) = (admin.json("state versions prod"), admin.json("token list"));
    let request = admin.push_state("prod", admin.state("prod")).json();

    let mal = admin_of_acme(&world);
    assert_says(&mal.refused("workspace create prod --repo infra"), &["infra"]);
    let own_repo = Repo::create(&world.root().join("acme"));
    own_repo.write("main.tf", "# Nothing yet.\n").commit("Begin");
    let own_webhook = Webhook::of(&mal.cli("repo add infra").arg(&own_repo.path).json());
    mal.json("workspace create prod --repo infra");
    let events = admin.events("");

    let (id, version, digest) = (run.id(), versions[0]["id"].text(), json!({"digest": run.digest()}));
    for (method, path, body) in [
        ("GET", format!("runs/{id}"), None),
        ("GET", format!("runs/{id}/log"), None),
        ("POST", format!("runs/{id}/approve"), Some(digest)),
        ("POST", format!("runs/{id}/cancel"), None),
        ("GET", format!("workspaces/prod/state?version={version}"), None),
        ("POST", "workspaces/prod/state/restore".to_owned(), Some(json!({"version": version, "reason": "x"}))),
        ("GET", format!("requests/{}", request["id"].text()), None),
        ("POST", format!("requests/{}/approve", request["id"].text()), None),
        ("DELETE", format!("tokens/{}", tokens[0]["id"].text()), None),
        ("DELETE", format!("/me/tokens/{}", admin.get("/me/tokens")[0]["id"].text()), None),
        ("DELETE", "members/ann".to_owned(), None),
    ] {
        assert_eq!(mal.call(method, &path, body.as_ref()).status, 404, "{method} {path}");
    }
    let forged = Webhook { url: world.webhook.url.clone(), secret: own_webhook.secret };
    forged.deliver(Forge::GitHub, &json!({"ref": "refs/heads/main"})).expect(401);

    assert_eq!(mal.json("org list").each("name"), ["acme"]);
    assert_eq!(mal.json("audit who-destroyed *"), json!([]));
    assert_eq!(mal.events(format!("run={id}")), json!([]));
    assert_lacks("acme's export", mal.verified_audit(), &["orders", "ann@"]);
    assert!(mal.resources("prod").is_empty());
    let [existing, unknown] = ["default", "nowhere"].map(|org| mal.in_org(org).refused("workspace list"));
    assert_eq!(existing.replace("default", "nowhere"), unknown, "a refusal tells which organizations exist");
    assert_eq!(admin.events(""), events);

    admin.json("org create other");
    service.in_org("other").call("GET", "workspaces", None).expect(404);
    admin.in_org("acme").call("GET", "workspaces", None).expect(404);
}

#[test]
fn p9_inviting_someones_name_to_another_organization_does_not_take_over_their_account() {
    let world = World::start();
    let ann = world.person("ann", "operator");
    let bos_invitation = world.admin.json("user invite bo --email bo@example.com --role operator");
    let mal = admin_of_acme(&world);
    let accept = |code: &str, password: &str| {
        mal.call("POST", "/invitations/accept", Some(&json!({"code": code, "password": password})))
    };
    let invite = |name: &str| {
        let invitation = json!({"name": name, "email": format!("mal+{name}@example.com"), "role": "viewer"});
        let reply = mal.call("POST", "invitations", Some(&invitation));
        (reply.status == 200).then(|| reply.expect(200)["invite"].text().to_owned())
    };

    // One has a password, one has only a token, and one has not accepted their own invitation yet.
    for name in ["ann", "ANN", "admin", "bo"] {
        let accepted = invite(name).map(|code| accept(&code, "chosen by mal"));
        let signed_in = mal.call("POST", "/login", Some(&json!({"name": name, "password": "chosen by mal"})));
        if name == "bo" {
            accept(bos_invitation["invite"].text(), "chosen by bo");
        }
        for reply in accepted.into_iter().chain([signed_in]).filter(|reply| reply.status == 200) {
            let taken = mal.with_token(reply.expect(200)["token"].text());
            assert_eq!(taken.in_org("default").call("GET", "members", None).status, 404, "as {name}");
            assert_eq!(taken.get("/me")["administers_installation"], false, "as {name}");
        }
    }

    assert_eq!(ann.get("members").find("name", "ann")["emails"], json!(["ann@example.com"]));
    ann.call("POST", "/login", Some(&json!({"name": "ann", "password": ann.password()}))).expect(200);
    assert_eq!(ann.json("org list").each("name"), ["default"]);
}

#[test]
fn a_person_joins_a_second_organization_with_their_own_password_and_keeps_one_token() {
    let world = World::start();
    let ann = world.person("ann", "operator");
    world.admin.json("org create acme");

    world.admin.in_org("acme").invite("ann", "--role viewer");

    let orgs = ann.json("org list");
    assert_eq!(["default", "acme"].map(|org| orgs.find("name", org)["role"].text()), ["operator", "viewer"]);
    assert_eq!(ann.in_org("acme").json("repo list"), json!([]));
}

#[test]
fn p9_paths_and_loopback_addresses_are_refused_without_allow_local() {
    let mut world = World::start();
    let host = GitHost::serve(&world.repo, "token");
    world.server.unset_flag("--allow-local");
    world.server.restart();

    let path = world.repo.path.display();
    for url in
        [path.to_string(), format!("file://{path}"), host.url.clone(), host.url.replace("127.0.0.1", "localhost")]
    {
        assert_says(&world.admin.refused(format!("repo add local {url}")), &["--allow-local"]);
    }
    assert_says(&world.admin.refused("workspace create prod --repo infra"), &["--allow-local"]);
}
