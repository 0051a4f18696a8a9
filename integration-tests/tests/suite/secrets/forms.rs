//! Marked secrets go through a whole run, and are then searched for in every form.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE, Engine as _};
use interlock_integration_tests::*;

use super::{assert_shown_nowhere, assert_stored_nowhere};
use crate::browser::session::Session;
use crate::variable_sets::share;

/// Each is longer than a line of `base64`, and has characters on which the alphabets and the URL encoders differ.
fn marked(name: &str) -> String {
    format!("{name}/Zq>>>?x ~~~+Kv???(j)&Wm=7c1e-{name}-83d5f0a94b62e7-Ty>>>?p-{name}-Hn~~~?r-d04be19f6a")
}

/// Short stretches of every form, so that a part of one is found too.
fn traces(secret: &str) -> Vec<String> {
    let escaped = |keeps: &[u8], upper: bool| -> String {
        let escape = |byte: u8| if upper { format!("%{byte:02X}") } else { format!("%{byte:02x}") };
        let is_kept = |byte: u8| byte.is_ascii_alphanumeric() || keeps.contains(&byte);
        secret.bytes().map(|byte| if is_kept(byte) { char::from(byte).into() } else { escape(byte) }).collect()
    };
    let mut forms = vec![secret.to_owned(), escaped(b"-_.~", true), escaped(b"", false)];
    for (prefix, alphabet) in
        ["", "a", "ab"].into_iter().flat_map(|text| [(text, BASE64_STANDARD), (text, BASE64_URL_SAFE)])
    {
        forms.push(alphabet.encode(format!("{prefix}{secret}")));
    }
    let stretches = forms.iter().flat_map(|form| form.as_bytes().chunks_exact(14).step_by(2));
    stretches.map(|stretch| String::from_utf8_lossy(stretch).into_owned()).collect()
}

const PRINT: &str = r#"for secret in "$OWN" "$SHARED" "$PART" "$OWN_ENV" "$SHARED_ENV"; do
  echo "plain $secret"
  for prefix in '' a ab; do
    printf '%s\n' "$prefix$secret" | base64
    printf %s "$prefix$secret" | base64 | tr '+/' '-_' | sed 's/^/    /'
  done
  printf %s "$secret" | od -An -v -tx1 | tr -d '\n' | tr -s ' ' % ; echo
  printf %s "$secret" | fold -w 11; echo
done
echo printed-all
"#;

const CONFIG: &str = r#"
variable "own" { default = "" }
variable "shared" { default = "" }
variable "map" { default = { part = "" } }
locals { all = [var.own, var.shared, var.map.part] }
resource "terraform_data" "copies" {
  for_each = toset([for secret in local.all : urlencode(secret)])
  input = [for secret in local.all : {
    url     = "https://app:${urlencode(secret)}@db"
    header  = base64encode("u:${secret}")
    wrapped = replace(base64encode("a${secret}"), "/(.{64})/", "$1\r\n")
    in_url  = urlencode(base64encode(secret))
  }]
}
resource "terraform_data" "prints" {
  provisioner "local-exec" {
    environment = { OWN = var.own, SHARED = var.shared, PART = var.map.part }
    command     = "sh print.sh"
  }
}
output "encoded" { value = base64encode(var.shared) }
"#;

#[test]
fn p8_marked_secrets_are_nowhere_in_any_form_after_a_whole_run() {
    let mut world = World::without_runner();
    let admin = world.admin.clone();
    let secrets = ["own", "shared", "part", "own-env", "shared-env", "hidden"].map(marked);
    let [own, shared, part, own_env, shared_env, hidden] = &secrets;
    world.repo.write("main.tf", CONFIG).write("print.sh", PRINT).commit("Begin");
    admin.json("workspace create prod --repo infra --label prod");
    admin.json("varset create cloud --label prod");
    share(&admin, "cloud shared --secret", shared);
    share(&admin, "cloud map --secret --hcl", &format!("({{ part = \"{part}\" }})"));
    share(&admin, "cloud SHARED_ENV --secret --env", shared_env);
    share(&admin, "cloud own --secret", hidden);
    admin.set_variable("prod own --secret", own);
    admin.set_variable("prod OWN_ENV --secret --env --phase apply", own_env);
    world.server.restart_with_runner();

    let run = admin.apply(&admin.settle(&admin.newest_run("prod")));
    assert_says(&admin.log(&run), &["plain (sensitive)", "printed-all"]);
    assert_says(&admin.state("prod").to_string(), &[&BASE64_STANDARD.encode(shared)]);

    let traces: Vec<String> = secrets.iter().flat_map(|secret| traces(secret)).collect();
    let hex = own.bytes().take(8).map(|byte| format!("%{byte:02x}")).collect::<String>();
    let traces: Vec<&str> = traces.iter().map(String::as_str).chain([&*hex, &own_env[..11], &shared[11..22]]).collect();
    let viewer = Session::of(&world.person("vi", "viewer"));
    let assert_no_page_shows = |paths: &[&str]| {
        for path in paths {
            let page = viewer.get(&format!("/orgs/default/{path}"));
            assert_eq!(page.status, 200, "{path}");
            assert_lacks(path, page.body.replace("&#62;", ">").replace("&#38;", "&"), &traces);
        }
    };
    for command in ["var explain prod", "varset show cloud", "varset list", "outputs show prod", "inventory find *"] {
        assert_lacks(command, admin.cli(command).text() + &admin.json(command).to_string(), &traces);
    }
    assert_no_page_shows(&["settings/variable-sets/cloud", "workspaces/prod/variables/effective"]);

    // The state still holds the secrets of a set that is gone.
    admin.json("varset delete cloud");
    let destroy = admin.apply(&admin.plan("prod --destroy"));
    for run in [&run, &destroy] {
        assert_no_page_shows(&[&format!("runs/{}", run.id()), &format!("runs/{}/log", run.id())]);
    }
    assert_no_page_shows(&["workspaces/prod", "workspaces/prod/variables", "workspaces/prod/state", "audit/events"]);
    assert_shown_nowhere(&world, &traces);
    assert_stored_nowhere(&world, &traces);
}
