//! Workload identity. Google Cloud and Azure are checked by the files and the environment that a job gets.

mod aws;

use std::collections::BTreeMap;

use interlock_integration_tests::*;
use jsonwebtoken::jwk::JwkSet;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::{Value, json};

use crate::browser::session::Session;

const ISSUER: &str = "https://identity.example.com/interlock";
const ROLE: &str = "arn:aws:iam::123456789012:role";
const PROVIDER: &str = "projects/42/locations/global/workloadIdentityPools/pool/providers/interlock";
const TENANT: &str = "00000000-0000-0000-0000-00000000000a";
const CLIENT: &str = "00000000-0000-0000-0000-00000000000";

/// The claims of a token, verified as a cloud would.
fn verified(token: &str, key_set: &Value, issuer: &str, audience: &str) -> Value {
    let keys: JwkSet = serde_json::from_value(key_set.clone()).unwrap();
    let key = keys.find(&jsonwebtoken::decode_header(token).unwrap().kid.unwrap()).expect("a published key");
    let mut validation = Validation::new(Algorithm::RS256);
    validation.set_audience(&[audience]);
    validation.set_issuer(&[issuer]);
    validation.validate_nbf = true;
    jsonwebtoken::decode::<Value>(token, &DecodingKey::from_jwk(key).unwrap(), &validation).unwrap().claims
}

fn published(world: &World, document: &str) -> Value {
    send(request("GET", &format!("{}/.well-known/{document}", world.server.url))).expect(200)
}

/// Has the engine's wrapper note its environment and its files, and print a token.
fn watch(world: &World, command: &str) {
    let to = world.outside.path(command).display().to_string();
    let script = format!(
        r#"env > '{to}.env'; cat "$AWS_WEB_IDENTITY_TOKEN_FILE" > '{to}.aws'; cat "$ARM_OIDC_TOKEN_FILE_PATH" > '{to}.azure'
cat "$GOOGLE_APPLICATION_CREDENTIALS" > '{to}.json'; cat "$(sed 's/.*"file":"\([^"]*\)".*/\1/' '{to}.json')" > '{to}.google'
echo "token $(cat '{to}.aws')" >&2; base64 < '{to}.azure' >&2"#
    );
    world.engines.before(command, &script);
}

#[test]
fn a_job_gets_a_token_for_each_cloud_that_the_exported_keys_verify() {
    let world = World::with(ServerOptions::default().flag("--issuer-url", &format!("{ISSUER}/")));
    let admin = &world.admin;
    let first = world.plan_first(&world.outside.resource("web", "v1"), "");
    admin.json(format!("identity aws prod --plan-role {ROLE}/plan --apply-role {ROLE}/apply"));
    admin.show(&first).expect("stale");
    let accounts = "--plan-service-account plan@shop.example.com --apply-service-account apply@shop.example.com";
    admin.json(format!("identity google prod --provider //iam.googleapis.com/{PROVIDER} {accounts}"));
    let session = Session::of(&world.person("ada", "admin"));
    let (plan_client, apply_client) = (format!("{CLIENT}1"), format!("{CLIENT}2"));
    let azure = [
        ("cloud", "azure"),
        ("tenant_id", TENANT),
        ("plan_client_id", &plan_client),
        ("apply_client_id", &apply_client),
    ];
    assert_eq!(session.post("/orgs/default/workspaces/prod/identity/update", &azure).status, 303);
    assert_says(
        &admin.refused("identity aws prod --plan-role read --apply-role write"),
        &["role for plans", "arn:aws"],
    );
    ["plan", "apply"].into_iter().for_each(|command| watch(&world, command));

    let run = admin.apply(&admin.plan("prod"));

    admin.json("identity export site");
    let exported = |name: &str| -> Value {
        serde_json::from_slice(&std::fs::read(admin.home.join("site/.well-known").join(name)).unwrap()).unwrap()
    };
    let (discovery, key_set) = (exported("openid-configuration"), exported("jwks.json"));
    assert_eq!((&discovery, &key_set), (&published(&world, "openid-configuration"), &published(&world, "jwks.json")));
    assert_eq!(discovery["jwks_uri"], format!("{ISSUER}/.well-known/jwks.json"));
    let shown = admin.json("identity show prod");
    let (org, workspace) = (shown["organization_id"].text(), shown["workspace_id"].text());
    let mut signatures = Vec::new();
    for (phase, client) in [("plan", &plan_client), ("apply", &apply_client)] {
        let subject = format!("org:default:{org}:workspace:prod:{workspace}:phase:{phase}");
        let of_run = format!("{subject}:run:{}", run.id());
        for (cloud, audience, subject) in [
            ("aws", "sts.amazonaws.com", &of_run),
            ("google", &format!("https://iam.googleapis.com/{PROVIDER}"), &of_run),
            ("azure", "api://AzureADTokenExchange", &subject),
        ] {
            let token = world.outside.read(&format!("{phase}.{cloud}"));
            let claims = verified(&token, &key_set, ISSUER, audience);
            let named = ["sub", "organization", "organization_id", "workspace", "workspace_id", "run", "phase"];
            assert_eq!(
                named.map(|claim| claims[claim].text()),
                [subject, "default", org, "prod", workspace, run.id(), phase]
            );
            assert!(
                claims
                    .as_object()
                    .unwrap()
                    .keys()
                    .all(|claim| discovery["claims_supported"].list().contains(&json!(claim)))
            );
            let told =
                shown["trust"].list().iter().find(|trust| trust["cloud"] == cloud && trust["phase"] == phase).unwrap();
            assert_eq!(told["subject"].text().replace('*', run.id()), *subject);
            assert_eq!(told["lifetime_seconds"], claims["exp"].as_i64().unwrap() - claims["iat"].as_i64().unwrap());
            signatures.push(token[token.len() - 60..].to_owned());
        }

        let environment = world.outside.read(&format!("{phase}.env"));
        let environment: BTreeMap<_, _> = environment.lines().filter_map(|line| line.split_once('=')).collect();
        assert_eq!(environment["AWS_ROLE_ARN"], format!("{ROLE}/{phase}"));
        assert_eq!(environment["AWS_ROLE_SESSION_NAME"], format!("interlock-{}-{phase}", run.id()));
        assert_eq!(
            ["ARM_USE_OIDC", "ARM_TENANT_ID", "ARM_CLIENT_ID"].map(|name| environment[name]),
            ["true", TENANT, client]
        );
        assert!(!environment["AWS_WEB_IDENTITY_TOKEN_FILE"].starts_with(environment["PWD"]), "it would be sealed");
        let mut account: Value = serde_json::from_str(&world.outside.read(&format!("{phase}.json"))).unwrap();
        account["credential_source"]["file"].take();
        let accounts = "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts";
        let expected = json!({
            "type": "external_account", "audience": format!("//iam.googleapis.com/{PROVIDER}"),
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt", "credential_source": {"file": null},
            "token_url": "https://sts.googleapis.com/v1/token",
            "service_account_impersonation_url": format!("{accounts}/{phase}@shop.example.com:generateAccessToken"),
        });
        assert_eq!(account, expected);
    }

    let (log, signatures) = (admin.log(&run), signatures.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(log.matches("token (sensitive)").count(), 2, "{log}");
    assert!(!log.lines().any(|line| line.len() == 76 && !line.contains(' ')), "a line of Base64 is left: {log}");
    crate::secrets::assert_shown_nowhere(&world, &signatures);
    crate::secrets::assert_stored_nowhere(&world, &signatures);
    assert_eq!(admin.events("kind=workspace.identity_changed").list().len(), 3);
    assert_eq!(admin.count_events(&run, "run.identity_issued"), 3);

    let check = admin.settle(&Run(admin.json("drift check prod")));
    let claims = verified(&world.outside.read("plan.aws"), &key_set, ISSUER, "sts.amazonaws.com");
    assert_eq!(["run", "run_kind", "phase"].map(|claim| claims[claim].text()), [check.id(), "drift", "plan"]);

    admin.set_variable("prod AWS_ACCESS_KEY_ID --env", "left-over");
    let page = session.get("/orgs/default/workspaces/prod/identity").body;
    assert_says(&page, &[ISSUER, &format!("{workspace}:phase:apply:run:*"), "AWS_ACCESS_KEY_ID is set"]);
}

#[test]
fn a_long_apply_gets_fresh_tokens_across_a_rotation_and_a_review_masks_one_that_the_code_read() {
    let world = World::start();
    let (admin, gate) = (&world.admin, world.outside.gate("slow"));
    let copy = world.outside.path("token").display().to_string();
    // It goes on only once the token has been renewed.
    let waits = format!(
        r#"cat $INTERLOCK_IDENTITY_TOKEN_FILE > '{copy}.first'; {}
           cat $INTERLOCK_IDENTITY_TOKEN_FILE > '{copy}.old'
           while cmp -s $INTERLOCK_IDENTITY_TOKEN_FILE '{copy}.old'; do sleep 0.1; done
           tee '{copy}.second' < $INTERLOCK_IDENTITY_TOKEN_FILE"#,
        gate.command()
    );
    let reads =
        "variable \"token\" { default = \"\" }\nresource \"terraform_data\" \"leak\" { input = \"a ${var.token}\" }\n";
    world.plan_first(
        &format!("{reads}resource \"terraform_data\" \"slow\" {{\n  {}\n}}\n", Outside::provisioner("sh wait.sh")),
        "",
    );
    world.repo.write("wait.sh", waits).commit("Wait for a renewal");
    admin.json("identity other prod --audience vault.example.com");
    world
        .engines
        .before("plan", &format!(r#"export TF_VAR_token="$(tee '{copy}.plan' < "$INTERLOCK_IDENTITY_TOKEN_FILE")""#));
    admin.json("identity lifetime prod 20s");

    let run = admin.plan("prod").expect("awaiting_approval");
    assert_says(&run.to_string(), &["a (sensitive)"]);
    admin.release(&run);
    gate.wait_for_arrival();
    let key_set = published(&world, "jwks.json");
    admin.json("admin key rotate issuer");
    gate.open();
    admin.settle(&run).expect("applied");

    let tokens = ["plan", "first", "second"].map(|name| world.outside.read(&format!("token.{name}")));
    let [first, second] = [1, 2].map(|at| verified(&tokens[at], &key_set, &world.server.url, "vault.example.com"));
    assert!(first["sub"] == second["sub"] && second["exp"].as_i64() > first["exp"].as_i64(), "{first} {second}");
    let signatures = tokens.each_ref().map(|token| &token[token.len() - 60..]);
    assert_lacks("the run", admin.log(&run) + &run.to_string(), &signatures);
    assert_eq!(admin.count_events(&run, "run.identity_issued"), 1);

    // The copy from before the rotation has verified both tokens, and the present one still verifies the older.
    let [old_key, new_key] = [1, 2].map(|at| jsonwebtoken::decode_header(&tokens[at]).unwrap().kid.unwrap());
    assert_ne!(old_key, new_key);
    verified(&tokens[1], &published(&world, "jwks.json"), &world.server.url, "vault.example.com");
    assert_says(&admin.refused("admin key rotate issuer"), &["less than an hour"]);
    admin.json("admin key rotate issuer --leaked");
    assert_lacks("the key set", published(&world, "jwks.json").to_string(), &[&old_key, &new_key]);
}
