//! One of every kind of caller, and one real object for each parameter of a route.

use std::collections::BTreeMap;

use interlock_integration_tests::*;
use serde_json::{Value, json};

use super::{ROLES, Row};

pub struct Cast {
    pub world: World,
    tokens: BTreeMap<String, String>,
    parameters: BTreeMap<&'static str, String>,
}

impl Cast {
    pub fn assemble() -> Cast {
        let world = World::start();
        let mut parameters = make_runs(&world);
        let tokens = make_callers(&world);
        parameters.extend(make_targets(&world));
        parameters.extend(make_gates(&world, &tokens["approver"]));
        parameters.extend(super::approvals::targets(&world, &parameters));
        parameters.extend(super::audit::targets(&world, &parameters));
        parameters.extend(super::escrow::targets(&world, &parameters));
        parameters.extend(super::checks::targets(&world, &parameters));
        parameters.extend(super::drift::targets(&world, &parameters));
        parameters.extend(super::unmanaged::targets(&world, &parameters));
        parameters.extend(super::pools::targets(&world, &parameters));
        parameters.extend(super::engines::targets(&world, &parameters));
        parameters.extend(super::variables::targets(&world, &parameters));
        parameters.extend(super::signon::targets(&world, &parameters));
        parameters.extend(super::keys::targets(&world, &parameters));
        parameters.extend(super::notifications::targets(&world, &parameters));
        parameters.extend(super::previews::targets(&world, &parameters));
        parameters.extend(super::forges::targets(&world, &parameters));
        Cast { world, tokens, parameters }
    }

    pub fn token(&self, caller: &str) -> Option<&str> {
        (caller != "nobody").then(|| self.tokens[caller].as_str())
    }

    /// What only the organization's members may learn.
    pub fn inside(&self) -> Vec<&str> {
        let named = ["run", "digest", "candidate", "version", "request", "repo_path", "webhook"]
            .map(|name| self.parameter(name));
        named.into_iter().chain(["\"prod\"", "elsewhere", "orders", "ann@"]).collect()
    }

    pub fn parameter(&self, name: &str) -> &str {
        &self.parameters[name]
    }

    pub fn call(&self, row: &Row, token: Option<&str>) -> Reply {
        let mut call = request(row.method, &format!("{}{}", self.world.server.url, self.fill(&row.full_path())));
        if let Some(body) = row.body {
            call = call.header("Content-Type", "application/json").body(self.fill(body));
        }
        send(match token {
            Some(token) if row.path.ends_with("/backend") => call.basic_auth("anyone", Some(token)),
            Some(token) => call.bearer_auth(token),
            None => call,
        })
    }

    /// For routes that may revoke the token that calls them.
    pub fn call_with_spare_token(&self, row: &Row) -> Reply {
        let login = json!({"name": "spare", "password": "the password of spare"});
        let signed_in = self.world.admin.call("POST", "/login", Some(&login)).expect(200);
        let spare = self.world.admin.with_token(signed_in["token"].text());
        if row.path.contains("{own_token}") {
            let path = row.path.replace("{own_token}", spare.get("/me/tokens")[0]["id"].text());
            return spare.call(row.method, &path, None);
        }
        self.call(row, Some(&spare.token))
    }

    /// Everything that a call could change.
    pub fn snapshot(&self) -> Vec<Value> {
        let paths = [
            "workspaces",
            "members",
            "tokens",
            "requests?all=true",
            "/orgs",
            "workspaces/prod/runs",
            "/admin/audit/events",
        ];
        let events = self.world.admin.events("");
        let decisions = events.list().iter().filter(|event| event["kind"] != "access.refused").take(20).cloned();
        paths.into_iter().map(|path| self.world.admin.get(path)).chain(decisions).collect()
    }

    fn fill(&self, template: &str) -> String {
        let fill = |text: String, (name, value): (&&str, &String)| text.replace(&format!("{{{name}}}"), value);
        self.parameters.iter().fold(template.to_owned(), fill)
    }
}

/// In `prod`, a run with an item to sign. In `held`, a candidate. And a third workspace, `elsewhere`.
fn make_runs(world: &World) -> BTreeMap<&'static str, String> {
    let admin = &world.admin;
    world.deploy(&world.outside.resource("orders", "v1"), "");
    let run = world.merge(&world.outside.resource("orders", "v2"));
    world.workspace("elsewhere", "");
    let held = world.workspace("held", "");
    world.engines.fail_state_writes();
    admin.release(&held);
    admin.settle(&held).expect("interrupted");
    let (held, versions) = (admin.workspace("held"), admin.json("state versions prod"));
    let parameters = [
        ("workspace", "prod"),
        ("held", "held"),
        ("run", run.id()),
        ("job", run.id()),
        ("digest", run.digest()),
        ("item", run.pending()[0]),
        ("candidate", held["candidates"][0]["id"].text()),
        ("version", versions[1]["id"].text()),
    ];
    parameters.into_iter().map(|(name, value)| (name, value.to_owned())).collect()
}

fn make_callers(world: &World) -> BTreeMap<String, String> {
    let admin = &world.admin;
    let approver = world.person("ann", "approver");
    let (elsewhere, promotion) = admin.invite("eli", "--role admin --workspace elsewhere");
    promotion.into_iter().for_each(|id| drop(approver.json(format!("request approve {id}"))));
    let (reader, revoked) = (world.person("rae", "viewer"), admin.service("revoked", "admin"));
    admin.json("user state-access rae allow");
    admin.json("token revoke revoked");
    admin.json("org create acme");
    let acme = admin.in_org("acme");
    let installer = acme.invite("ina", "--role viewer").0;
    admin.json("admin administrator add ina");
    let (claims, signature) = (admin.token.rsplit_once('.').unwrap().0, reader.token.rsplit_once('.').unwrap().1);

    let people = [
        ("garbage", "not-a-token".to_owned()),
        ("forged", format!("{claims}.{signature}")),
        ("revoked", revoked.token),
        ("another organization", acme.invite("mal", "--role admin").0.token),
        ("another organization's service", acme.service("ci", "admin").token),
        ("another workspace", elsewhere.token),
        ("viewer", world.person("vi", "viewer").token),
        ("viewer with the grant", reader.token),
        ("operator", world.person("op", "operator").token),
        ("admin", world.person_confirmed_by(&approver, "ada", "admin").token),
        ("approver", approver.token),
        ("installation", installer.token),
        ("heir", admin.token.clone()),
    ];
    let services = ROLES.map(|role| (format!("{role} service"), admin.service(role, role).token));
    people.into_iter().map(|(caller, token)| (caller.to_owned(), token)).chain(services).collect()
}

/// What the calls of admins change or remove.
fn make_targets(world: &World) -> BTreeMap<&'static str, String> {
    let admin = &world.admin;
    world.person("spare", "viewer");
    world.person("target", "viewer");
    admin.service("target", "viewer");
    admin.cli("repo add target").arg(&world.repo.path).json();
    let invited = admin.json("user invite late --email late@example.com --role viewer");
    let (changed, own_tokens) = (admin.json("workspace update prod --auto-apply true"), admin.get("/me/tokens"));
    let parameters = [
        ("org", "default"),
        ("member", "target"),
        ("token", "target"),
        ("repo", "target"),
        ("key", "region"),
        ("sequence", "1"),
        ("own_token", own_tokens[0]["id"].text()),
        ("invitation", invited["invite"].text()),
        ("request", changed["request"].text()),
        ("repo_path", world.repo.path.to_str().unwrap()),
        ("webhook", world.webhook.url.rsplit_once('/').unwrap().1),
    ];
    parameters.into_iter().map(|(name, value)| (name, value.to_owned())).collect()
}

/// A freeze, a grant for the approver, and an opening of break-glass that they can review.
fn make_gates(world: &World, approver: &str) -> BTreeMap<&'static str, String> {
    let (admin, approver) = (&world.admin, world.admin.with_token(approver));
    for person in ["ann", "admin"] {
        approver
            .json(format!("request approve {}", admin.json(format!("break-glass grant {person}"))["request"].text()));
    }
    let opening = admin.json("break-glass open prod --reason Test");
    admin.json(format!("break-glass close {}", opening["id"].text()));
    let (freeze, grants) = (admin.json("freeze set prod --for 1h --reason Test"), admin.json("break-glass grants"));
    let parameters = [
        ("label", "prod"),
        ("freeze", freeze["id"].text()),
        ("soon", freeze["until"].text()),
        ("grant", grants.find("person", "ann")["id"].text()),
        ("opening", opening["id"].text()),
    ];
    parameters.into_iter().map(|(name, value)| (name, value.to_owned())).collect()
}
