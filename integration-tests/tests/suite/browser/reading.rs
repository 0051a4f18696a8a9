//! Finding one's way in a plan: folds, pages, search, links, keys and comments.

use interlock_integration_tests::*;

use super::chromium::Browser;
use super::page_of;
use super::session::Session;

const ENTER: &str = "\u{e007}";
const ESCAPE: &str = "\u{e00c}";

/// A network whose replacement cascades to a subnet and a database, and 120 nodes with long values.
fn config(version: &str) -> String {
    let padding = "x".repeat(2000);
    format!(
        r#"resource "terraform_data" "network" {{ triggers_replace = "{version}" }}
resource "terraform_data" "subnet" {{ triggers_replace = terraform_data.network.id }}
resource "terraform_data" "orders" {{ triggers_replace = terraform_data.subnet.id }}
resource "terraform_data" "policy" {{ input = jsonencode({{ Effect = "Allow", Version = "{version}" }}) }}
resource "terraform_data" "node" {{
  count            = 120
  triggers_replace = "{version}-node${{count.index}}-{padding}"
}}
"#
    )
}

fn line_id(run: &Run, address: &str) -> String {
    run["review"]["lines"].find("address", address)["id"].text().to_owned()
}

#[test]
#[ignore = "slow"]
fn a_long_plan_is_searched_linked_discussed_and_signed() {
    let world = World::start();
    world.deploy(&config("v1"), "--stateful *.orders");
    let bo = world.person("bo", "approver");
    let run = world.merge(&config("v2"));
    let [late, policy] = ["terraform_data.node[119]", "terraform_data.policy"].map(|address| line_id(&run, address));
    let sent = Session::of(&bo).get(&page_of(&run)).body;
    assert!(sent.len() < 300_000 && !sent.contains(&late), "{} bytes", sent.len());
    let browser = Browser::start(&world);

    browser.open_as(&bo, &page_of(&run));
    browser.sees("#cascades li li li", &["terraform_data.orders", "Data at stake"]);
    browser.sees("#others .window", &["1 to 50 of 122"]);
    browser.click("#others .item:last-child summary");
    browser.sees("#others .item:last-child .attributes", &["Forces replacement", "v2-node"]);
    browser.open(&format!("{}#item-{policy}", page_of(&run)));
    browser.sees(&format!("#item-{policy} .diff ins"), &["Version", "v2"]);
    browser.is_accessible();

    browser.press("/");
    browser.press(&format!("v2-node119-{ESCAPE}"));
    browser.sees("#matches", &["Showing 1 of"]);
    browser.sees("#sign-unfiltered", &["Clear the filter"]);
    browser.press("j");
    browser.press(ENTER);
    browser.follow(&format!("#item-{late} .tools a[href*=comment]"));
    browser.fill(&format!("#comment-{late}-text"), "Why <x-evil>this</x-evil>?");
    browser.follow(&format!("#comment-{late} button"));
    browser.sees(&format!("#item-{late}"), &["1 comment", "Why <x-evil>this</x-evil>?"]);
    browser.sees("#others .window", &["101 to 122 of 122"]);
    world.admin.cli(format!("run comment {}", run.id())).arg("<x-evil>It is stateless").json();
    browser.sees("#comments", &["on terraform_data.node[119]", "<x-evil>It is stateless"]);
    assert_eq!(browser.count("x-evil"), 0);

    browser.open(&format!("{}#item-{late}", page_of(&run)));
    browser.sees(&format!("#item-{late} .attributes"), &["v2-node119"]);
    browser.sees("#sign-together", &["122 × Replace terraform_data"]);
    browser.follow("#sign-together button");
    browser.sees("#decision", &["1 of 123 items still unsigned"]);
    drop(browser);

    let browser = Browser::without_javascript(&world);
    browser.open_as(&bo, &format!("{}?item={policy}", page_of(&run)));
    browser.sees(&format!("#item-{policy} .diff del"), &["v1"]);
    browser.follow("#others a[rel=next]");
    browser.sees("#others .window", &["51 to 100 of 122"]);
    browser.click("#others .item:last-child summary");
    browser.follow("#others .item:last-child [data-load]");
    browser.sees("#others .item:last-child", &["Forces replacement", "bo signed"]);
    browser.follow("#others .item:last-child button[form=withdraw-one]");
    browser.click("#filter [value=unsigned]");
    browser.follow("#filter button");
    browser.sees("#matches", &["Showing 2 of"]);
}

#[test]
fn a_blocked_run_gives_its_finding_once() {
    let world = World::start();
    world.deploy(&world.outside.guarded("orders", "v1"), "");
    let run = world.merge(&world.outside.guarded("orders", "v2")).expect("blocked");
    let browser = Browser::start(&world);

    browser.open_as(&world.person("bo", "approver"), &page_of(&run));

    browser.sees("#blocking", &["A guard stops this plan", "terraform_data.orders"]);
    assert_eq!(browser.count("#run-error, #approve, #blocking .item + .item"), 0);
    browser.is_accessible();
}
