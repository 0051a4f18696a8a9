//! Headless Chromium, driven as a person would. Each call waits until what it needs is on the page.

use std::path::PathBuf;

use fantoccini::elements::Element;
use fantoccini::{ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use interlock_integration_tests::*;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::axe;

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--window-size=1280,900",
];

/// Dropping it fails the test if a page broke the content security policy or a script threw.
pub struct Browser {
    client: fantoccini::Client,
    runtime: Runtime,
    /// The driver's address for this session.
    session: String,
    server: String,
    _driver: Daemon,
    _home: TempDir,
}

impl Browser {
    pub fn start(world: &World) -> Browser {
        Browser::launch(world, true)
    }

    pub fn without_javascript(world: &World) -> Browser {
        Browser::launch(world, false)
    }

    pub fn open(&self, path: &str) {
        self.runtime.block_on(self.client.goto(&format!("{}{path}", self.server))).unwrap();
    }

    /// Opens a page, and signs in where that leads.
    pub fn open_as(&self, person: &Client, path: &str) {
        self.open(path);
        self.fill("[name=name]", &person.name);
        self.fill("[name=password]", &person.password());
        self.follow("#sign-in button");
    }

    pub fn sign_out(&self) {
        self.click("#account-menu summary");
        self.follow("#sign-out button");
    }

    /// With the query, and without the fragment.
    pub fn path(&self) -> String {
        let mut url = self.runtime.block_on(self.client.current_url()).unwrap();
        url.set_fragment(None);
        url.as_str().strip_prefix(&self.server).expect("a page of the server").to_owned()
    }

    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) {
        let field = self.find(selector);
        self.runtime.block_on(field.clear()).unwrap();
        self.runtime.block_on(field.send_keys(text)).unwrap();
    }

    /// Types into whatever has the focus.
    pub fn press(&self, keys: &str) {
        self.runtime.block_on(async { self.client.active_element().await?.send_keys(keys).await }).unwrap();
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.runtime.block_on(self.find(selector).click()).unwrap();
    }

    /// Clicks a link or a form's button, and waits for the next page.
    #[track_caller]
    pub fn follow(&self, selector: &str) {
        let page = self.find("html").element_id();
        self.click(selector);
        wait_until(&format!("{selector} to lead to a page"), || self.find("html").element_id() != page);
    }

    /// Waits until the element's visible text holds every phrase.
    #[track_caller]
    pub fn sees(&self, selector: &str, phrases: &[&str]) {
        let mut shown = None;
        wait_until(&format!("{selector} to say {phrases:?}"), || {
            let text = self.runtime.block_on(async { self.client.find(Locator::Css(selector)).await?.text().await });
            let text = text.unwrap_or_default();
            let is_there = phrases.iter().all(|phrase| text.contains(phrase));
            if !is_there && shown.replace(text.clone()).as_ref() != Some(&text) {
                eprintln!("{selector} so far says: {text}");
            }
            is_there
        });
    }

    #[track_caller]
    pub fn value(&self, selector: &str) -> String {
        self.runtime.block_on(self.find(selector).prop("value")).unwrap().unwrap()
    }

    pub fn count(&self, selector: &str) -> usize {
        self.runtime.block_on(self.client.find_all(Locator::Css(selector))).unwrap().len()
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.runtime.block_on(self.client.execute(&format!("return {expression}"), vec![])).unwrap()
    }

    pub fn cookies(&self) -> Value {
        send(request("GET", &format!("{}/cookie", self.session))).expect(200)["value"].take()
    }

    /// Asserts that the page needs no sideways scrolling on a small phone.
    #[track_caller]
    pub fn fits_a_phone(&self) {
        let phone = json!({"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": false});
        self.command("goog/cdp/execute", json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": phone}));
        let widths = self.evaluate("[innerWidth, document.documentElement.scrollWidth <= innerWidth]");
        assert_eq!(widths, json!([360, true]), "{} is too wide", self.path());
        self.command("goog/cdp/execute", json!({"cmd": "Emulation.clearDeviceMetricsOverride", "params": {}}));
        // The page may learn its size after the answer, and a click that was aimed before that would miss.
        wait_until("the window's own width", || self.evaluate("innerWidth > 360") == true);
    }

    /// Asserts that axe-core finds no serious or critical fault, in light or dark, and that the page fits a phone.
    /// It needs JavaScript, and sees only what is unfolded.
    #[track_caller]
    pub fn is_accessible(&self) {
        self.runtime.block_on(self.client.execute(&axe::source(), vec![])).unwrap();
        for scheme in ["dark", "light"] {
            let media = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
            self.command("goog/cdp/execute", json!({"cmd": "Emulation.setEmulatedMedia", "params": media}));
            let faults = axe::describe(&self.evaluate(axe::FAULTS));
            assert!(faults.is_empty(), "{} in {scheme}:\n{faults}", self.path());
        }
        self.fits_a_phone();
    }

    /// Violations of the content security policy and uncaught errors, since the last call.
    pub fn complaints(&self) -> Vec<String> {
        let entries = self.command("se/log", json!({"type": "browser"}));
        let is_complaint = |entry: &&Value| entry["level"] == "SEVERE" && entry["source"] != "network";
        entries.list().iter().filter(is_complaint).map(|entry| entry["message"].text().to_owned()).collect()
    }

    #[track_caller]
    fn find(&self, selector: &str) -> Element {
        wait_for(selector, || self.runtime.block_on(self.client.find(Locator::Css(selector))).ok())
    }

    /// One of chromedriver's own commands, which WebDriver lacks.
    fn command(&self, name: &str, body: Value) -> Value {
        send(request("POST", &format!("{}/{name}", self.session)).json(&body)).expect(200)["value"].take()
    }

    fn launch(world: &World, javascript: bool) -> Browser {
        let home = tempfile::tempdir().unwrap();
        // It picks a port that is free for IPv6, and exits if the same one is taken for IPv4.
        let started = (0..5).find_map(|attempt| {
            let mut command = clean_command(program(&["chromedriver"]), home.path());
            let log = home.path().join(format!("driver-{attempt}"));
            let mut driver = Daemon::spawn(command.arg("--port=0").env("TMPDIR", home.path()), &log);
            let port = driver
                .wait_for_output(|out| Some(out.split_once("successfully on port ")?.1.split_once('.')?.0.to_owned()));
            Some((driver, format!("http://127.0.0.1:{}", port?)))
        });
        let (driver, url) = started.expect("chromedriver starts");

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(capabilities(javascript).as_object().unwrap().clone());
        let client = runtime.block_on(builder.connect(&url)).expect("Chromium starts");
        let session = format!("{url}/session/{}", runtime.block_on(client.session_id()).unwrap().unwrap());
        Browser { client, runtime, session, server: world.server.url.clone(), _driver: driver, _home: home }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.complaints(), [""; 0]);
            self.runtime.block_on(self.client.clone().close()).unwrap();
        }
    }
}

fn capabilities(javascript: bool) -> Value {
    // Chromium refuses to run its sandbox as root.
    let as_root = rustix::process::geteuid().is_root().then_some("--no-sandbox");
    json!({
        "timeouts": {"script": DEADLINE.as_secs() * 1000},
        "goog:loggingPrefs": {"browser": "ALL"},
        "goog:chromeOptions": {
            "binary": program(&["chromium", "chromium-browser", "google-chrome"]),
            "args": FLAGS.into_iter().chain(as_root).collect::<Vec<_>>(),
            "prefs": {
                "credentials_enable_service": false,
                "profile.password_manager_leak_detection": false,
                "profile.managed_default_content_settings.javascript": if javascript { 1 } else { 2 },
            },
        },
    })
}

fn program(names: &[&str]) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = names.iter().flat_map(|name| std::env::split_paths(&path).map(move |dir| dir.join(name)));
    let found = candidates.find(|candidate| candidate.is_file());
    found.unwrap_or_else(|| panic!("The browser tests need one of {names:?} on the PATH. Install it."))
}
