//! Escrow in a bucket, on moto.

use super::*;

const SECRET: &str = "the-secret-of-escrow";

#[test]
fn p8_a_bucket_gets_the_copies_keeps_its_key_secret_and_warns_of_what_it_shares() {
    let moto = Moto::start();
    let (mut world, bucket) = (World::start(), format!("{}/vault", moto.url));
    let (admin, key) = (&world.admin.clone(), Key::new(&world, "key"));
    world.deploy(&world.outside.resource("orders", "v1"), "");
    // The AWS objects below are only ever in a state, and must not be planned.
    world.server.restart_without_runner();
    let set_with = |flags: &str| {
        let cli =
            set(admin, Path::new("s3://vault/acme/state"), &key).words(format!("--endpoint {} {flags}", moto.url));
        cli.words("--access-key-id escrow-key-id --secret-key-stdin").stdin(format!("{SECRET}\r\n"))
    };
    let signed = |method: &str, url: &str| {
        let credential =
            "AWS4-HMAC-SHA256 Credential=test/20300101/us-east-1/s3/aws4_request, SignedHeaders=host, Signature=0";
        request(method, url).header("authorization", credential)
    };
    let names = || -> Vec<String> {
        let listing = send(signed("GET", &format!("{bucket}?list-type=2"))).body;
        listing.split("<Key>").skip(1).map(|rest| rest.split('<').next().unwrap().to_owned()).collect()
    };
    let newest = || {
        let name = names().into_iter().filter(|name| name.ends_with(".tfstate.age")).max().unwrap();
        assert!(name.starts_with(&format!("acme/state/{PROD}/")), "{name}");
        key.open(signed("GET", &format!("{bucket}/{name}")).send().unwrap().bytes().unwrap().into()).text()
    };

    assert_says(&set_with("").refused(), &["NoSuchBucket", "name and region"]);
    moto.create_bucket("vault");
    set_with("").json();
    assert_eq!(wait_for_status(admin, "up_to_date")["warnings"], json!([]));
    assert_eq!(newest(), admin.cli("state pull prod").text());
    assert_eq!(admin.cli("state drill prod --identity").arg(&key.file).json()["passed"], true);

    for name in names() {
        send(signed("DELETE", &format!("{bucket}/{name}")));
    }
    assert_eq!(send(signed("DELETE", &bucket)).status, 204);
    let mut state = admin.state("prod");
    let object = |kind: &str, attributes: Value| {
        let provider = r#"provider["example.com/hashicorp/aws"]"#;
        json!({"mode": "managed", "type": kind, "name": "it", "provider": provider, "instances": [{"attributes": attributes}]})
    };
    state["resources"] = json!([
        object("aws_sqs_queue", json!({"id": "jobs", "arn": "arn:aws:sqs:eu-west-1:111122223333:jobs"})),
        object("aws_s3_bucket", json!({"id": "vault", "arn": "arn:aws:s3:::vault"})),
    ]);
    admin.push_state("prod", state).json();
    let failing = wait_for_status(admin, "failing");
    assert_eq!((&failing["behind"], &failing["workspaces_behind"]), (&json!(1), &json!(["prod"])));
    assert_says(failing["error"].text(), &["NoSuchBucket"]);
    assert_eq!(failing["warnings"].each("kind"), ["account_unknown", "managed_bucket"]);
    moto.create_bucket("vault");
    admin.json("escrow retry");
    let copied = wait_for_status(admin, "up_to_date")["copied"].clone();
    assert_eq!(newest(), admin.cli("state pull prod").text());

    admin.set_variable("prod AWS_ACCESS_KEY_ID --env --secret --phase apply", "escrow-key-id");
    let told = set_with("--account 1111-2222-3333").expect_code(0).stderr;
    assert_says(&told, &["shares the account 111122223333 with prod", "also a variable of prod", "managed by prod"]);
    let shown = admin.json("escrow show");
    assert_eq!((&shown["copied"], names().len()), (&copied, 3), "the same place and recipients need no new copies");
    assert_eq!(admin.json("readiness")[0]["ready"], true);

    let secrets = [SECRET, "escrow-key-id"];
    let seen = [shown.to_string(), admin.json("request list").to_string(), admin.verified_audit(), world.server.log()];
    assert_lacks("a reply or a log", seen.concat(), &secrets);
    world.server.assert_stores_none_of(&secrets);
}

#[test]
fn a_bucket_that_is_also_a_backend_is_warned_of() {
    let (world, moto) = (World::start(), Moto::start());
    let (admin, url) = (&world.admin, &moto.url);
    moto.create_bucket("states");
    let backend = moto.backend("prod.tfstate");
    for command in ["init", "state", "plan", "show"] {
        world.engines.before(command, "export AWS_EC2_METADATA_DISABLED=true");
    }
    world.plan_first(&(backend + &world.outside.resource("orders", "v1")), "");

    let asked = set(admin, Path::new("s3://states/escrow"), &Key::new(&world, "key"));
    let asked = asked.words(format!("--endpoint {url} --access-key-id id --secret-key-stdin")).stdin(SECRET);
    assert_says(&asked.expect_code(0).stderr, &["also the backend of prod"]);
}
