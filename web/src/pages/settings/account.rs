//! A person's own account, which belongs to no organization: password, sign-ins, and their organizations.

use askama::Template;
use interlock_control::{Caller, Channel, Error};
use interlock_protocol::api::sign_on::SignInMethods;
use interlock_protocol::api::{ChangePassword, Login, Me, NewOrg, Token};

use super::form::Form;
use super::notice::{Notice, Outcome};
use crate::frame::Forms;
use crate::pages::account::in_page_words;
use crate::reply::{self, Reply};
use crate::routes::{Route, get, post};
use crate::visit::Visit;
use crate::{links, ui};

const ADDRESS: &str = "/account";

pub fn routes() -> Vec<Route> {
    vec![
        get(ADDRESS, show),
        post("/account/password", change_password),
        post("/account/tokens", create_token),
        post("/account/tokens/{token}/revoke", revoke_token),
        post("/account/orgs", create_org),
    ]
}

#[derive(Template)]
#[template(path = "settings/account.html")]
struct Account<'a> {
    forms: Forms,
    notice: Notice,
    me: Me,
    /// Single sign-on does not open these.
    methods: Option<SignInMethods>,
    tokens: Vec<Token>,
    this_browser: &'a str,
    issued: Option<String>,
    public_url: &'a str,
}

async fn show(visit: Visit<Caller>) -> Reply {
    render(&visit, None, None).await
}

async fn change_password(visit: Visit<Caller>) -> Reply {
    let [current, new, repeated] = ["current", "new", "repeated"].map(|name| visit.fields.text(name).to_owned());
    let result = match new == repeated {
        true => visit.control.password_change(&visit.who, ChangePassword { current, new }, &visit.origin()).await,
        false => Err(Error::Invalid("The two new passwords differ. Type them again.".to_owned())),
    };
    match result {
        Ok(_) => Outcome::PasswordChanged.show_at(ADDRESS),
        Err(refusal) => render(&visit, None, Some(refusal)).await,
    }
}

/// It takes the password, as `interlock login` does: a token outlives the browser's session.
async fn create_token(visit: Visit<Caller>) -> Reply {
    let login = Login {
        name: visit.who.name().to_owned(),
        password: visit.fields.text("password").to_owned(),
        one_time_code: visit.fields.optional("one_time_code"),
    };
    match visit.control.sign_in(login, Channel::Api, &visit.origin()).await {
        Ok(signed_in) => render(&visit, Some(signed_in.token), None).await,
        Err(refusal) => render(&visit, None, Some(refusal)).await,
    }
}

async fn revoke_token(visit: Visit<Caller>) -> Reply {
    match visit.control.own_token_revoke(&visit.who, visit.param("token")).await {
        Ok(_) => Outcome::Revoked.show_at(ADDRESS),
        Err(refusal) => render(&visit, None, Some(refusal)).await,
    }
}

async fn create_org(visit: Visit<Caller>) -> Reply {
    match visit.control.org_create(&visit.who, NewOrg { name: visit.fields.trimmed("name") }).await {
        Ok(org) => reply::redirect(links::Org::new(&org.name).home()),
        Err(refusal) => render(&visit, None, Some(refusal)).await,
    }
}

async fn render(visit: &Visit<Caller>, issued: Option<String>, refusal: Option<Error>) -> Reply {
    let page = Account {
        forms: Forms::new(visit, refusal.map(in_page_words)),
        methods: match visit.who.is_from_provider() {
            true => None,
            false => Some(visit.control.sign_in_methods(&visit.who).await?),
        },
        notice: Notice::of_outcome(&visit.fields),
        me: visit.control.me(&visit.who).await?,
        tokens: visit.control.own_tokens(&visit.who).await?,
        this_browser: visit.who.token_id(),
        issued,
        public_url: visit.control.public_url(),
    };
    reply::page(page.forms.status(), &page)
}

impl Account<'_> {
    fn form(&self, id: &str) -> Form<'_> {
        Form::new(&self.forms, id)
    }

    fn kind_of<'t>(&self, token: &'t Token) -> &'t str {
        match token.name.as_str() {
            "browser" => "Browser",
            "login" => "Personal token",
            other => other,
        }
    }
}
