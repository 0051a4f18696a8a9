//! A browser's tab on Interlock, over plain HTTP.

use interlock_integration_tests::gitea::{Visitor, location};
use interlock_integration_tests::*;
use serde_json::Value;

#[derive(Clone)]
pub struct Tab {
    url: String,
    visitor: Visitor,
}

impl Tab {
    pub fn open(world: &World) -> Tab {
        Tab { url: world.server.url.clone(), visitor: Visitor::at(&world.server.url) }
    }

    pub fn of(world: &World, person: &Client) -> Tab {
        let mut tab = Tab::open(world);
        let reply = tab.submit("/login", "/login", &[("name", &person.name), ("password", &person.password())]);
        assert_eq!(reply.status, 303, "{reply:?}");
        tab
    }

    #[track_caller]
    pub fn get(&mut self, address: &str) -> Reply {
        self.visitor.get(address)
    }

    /// Sends a form with the token that stands on `page`.
    #[track_caller]
    pub fn submit(&mut self, page: &str, action: &str, fields: &[(&str, &str)]) -> Reply {
        let token = after(&self.get(page), r#"name="csrf_token" value=""#);
        self.visitor.post(action, &[fields, &[("csrf_token", &token)]].concat())
    }

    /// Sends the page's one form with its hidden fields, and follows a redirect that asks for the same form again.
    #[track_caller]
    pub fn send_on(&mut self, page: &Reply, typed: &[(&str, &str)]) -> Reply {
        let hidden = page.body.split(r#"<input type="hidden" name=""#).skip(1).map(|input| {
            let parts: Vec<&str> = input.splitn(4, '"').collect();
            (parts[0], unescaped(parts[2]))
        });
        let hidden: Vec<_> = hidden.collect();
        let fields: Vec<_> = hidden.iter().map(|(name, value)| (*name, value.as_str())).chain(typed.to_vec()).collect();
        let reply = self.visitor.post(&after(page, r#"method="post" action=""#), &fields);
        if reply.status == 307 { self.visitor.post(location(&reply), &fields) } else { reply }
    }

    /// Gives the provider's address.
    #[track_caller]
    pub fn begin_sso(&mut self, org: &str) -> String {
        onward(&self.submit("/login", "/sso", &[("org", org)]))
    }

    /// Runs `interlock login` in the home of `terminal`, and confirms its code here.
    #[track_caller]
    pub fn let_in(&mut self, terminal: &Client) -> Client {
        let mut command = clean_command(binary(), &terminal.home);
        let mut login =
            Daemon::spawn(command.args(["login", "--json", "--url", &self.url]), &terminal.home.join("login"));
        let code =
            wait_for("the code", || Some(login.stderr().split_once("the code ")?.1.split_once('\n')?.0.to_owned()));
        let typed = code.to_lowercase().replace('-', " ");
        assert_says(&self.submit("/terminal", "/terminal", &[("code", &typed)]).body, &[&code, "like this browser"]);
        let reply = self.submit("/terminal", "/terminal", &[("code", &code), ("decision", "let-in")]);
        assert_says(&reply.body, &["The terminal is signed in"]);
        assert!(login.wait().success());
        let signed_in: Value = serde_json::from_str(&login.stdout()).unwrap();
        Client { name: signed_in["name"].text().to_owned(), ..terminal.with_token(signed_in["token"].text()) }
    }
}

#[track_caller]
pub fn onward(page: &Reply) -> String {
    after(page, r#"id="onward" href=""#)
}

/// The text between the first `before` and the next quote.
#[track_caller]
fn after(page: &Reply, before: &str) -> String {
    let Some((_, rest)) = page.body.split_once(before) else { panic!("no {before} in {page:?}") };
    unescaped(rest.split('"').next().unwrap())
}

fn unescaped(html: &str) -> String {
    let entities = [("&#34;", "\""), ("&#39;", "'"), ("&#60;", "<"), ("&#62;", ">"), ("&#38;", "&")];
    entities.into_iter().fold(html.to_owned(), |text, (entity, plain)| text.replace(entity, plain))
}
