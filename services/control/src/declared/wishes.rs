//! What the file wants of each workspace. Every value passes the check that it would pass by hand.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Display;

use interlock_protocol::api::declared::{Drift, Lines, Mistake, Reading, Settings};
use interlock_protocol::api::{PolicyChange, StateMode, WorkspaceChange};
use interlock_rules::access::Permission;
use interlock_rules::declared::suggestion;
use interlock_rules::drift::checks::Schedule;
use interlock_rules::triggers::Patterns;
use interlock_rules::{names, variables};
use interlock_store::declared::Extras;
use interlock_store::pools::PoolId;
use interlock_store::{Json, Word, Workspace};

use super::survey::{Setup, Survey};
use crate::workspaces::with_change;
use crate::{Actor, Control};

/// A suggestion compares with every name, so a file that is wrong throughout gets none after these.
const MAX_SUGGESTIONS: usize = 100;

pub(super) struct Wishes<'a> {
    pub all: Vec<Wish<'a>>,
    pub mistakes: Vec<Mistake>,
}

pub(super) struct Wish<'a> {
    pub lines: &'a Lines,
    pub present: Option<&'a Setup>,
    /// A new one's branch and state mode may be left to its root.
    pub wanted: Setup,
    pub state: Option<StateMode>,
    /// No value has a mistake.
    pub is_sound: bool,
}

struct Checker<'a> {
    control: &'a Control,
    actor: &'a Actor,
    survey: &'a Survey,
    declared: BTreeSet<&'a str>,
    /// Parsing a schedule is slow, and most workspaces share theirs.
    schedules: HashMap<(String, String), Result<(String, String), String>>,
    mistakes: Vec<Mistake>,
}

impl<'a> Wishes<'a> {
    pub fn of(control: &'a Control, actor: &'a Actor, survey: &'a Survey, reading: &'a Reading) -> Wishes<'a> {
        let (defaults, workspaces) = (&reading.declaration.defaults, &reading.declaration.workspaces);
        let declared = workspaces.iter().map(|workspace| workspace.name.as_str()).collect();
        let mistakes = reading.mistakes.clone();
        let mut checker = Checker { control, actor, survey, declared, schedules: HashMap::new(), mistakes };
        let all = workspaces.iter().zip(&reading.lines);
        let all = all.map(|(one, lines)| checker.wish(&one.name, one.settings.or(defaults), lines)).collect();
        Wishes { all, mistakes: checker.mistakes }
    }
}

impl Wish<'_> {
    pub fn name(&self) -> &String {
        &self.wanted.workspace.name
    }

    /// The permission of the same change by hand.
    pub fn check_permission(&self, actor: &Actor) -> Result<(), Mistake> {
        let present = self.present.map(|present| &present.workspace);
        // An admin of one workspace must not reach the organization's other repositories through it.
        let within = present.filter(|present| present.repo_id == self.wanted.workspace.repo_id);
        actor.standing(within.map(|present| &present.id)).check(Permission::Administer).map_err(|denial| {
            let verb = if present.is_some() { "change" } else { "create" };
            Mistake::at(self.lines.start, format!("You cannot {verb} {}. {denial}", self.name()))
        })
    }
}

impl<'a> Checker<'a> {
    fn wish(&mut self, name: &str, settings: Settings, lines: &'a Lines) -> Wish<'a> {
        let (earlier, present) = (self.mistakes.len(), self.survey.seen(self.actor, name));
        self.checked(lines.of("name"), names::check_name(name));
        let mut workspace = match present {
            Some(present) => present.workspace.clone(),
            None => self.control.blank_workspace(&self.actor.org.id, name),
        };
        if let Some(repo) = &settings.repo {
            let repos = &self.survey.repos;
            match repos.iter().find(|known| known.name == *repo) {
                Some(repo) => workspace.repo_id = repo.id.clone(),
                None => self.unknown(lines.of("repo"), "repository", repo, repos.iter().map(|known| &*known.name)),
            }
        }
        match settings.state {
            Some(asked) if present.is_some() && asked != *workspace.state_mode => {
                let message = format!(
                    "The state of {name} is {}, and a file moves no state. Correct `state`, or first run `interlock state migrate {name} --to {asked}`.",
                    *workspace.state_mode
                );
                self.mistakes.push(Mistake::at(lines.of("state"), message));
            }
            Some(asked) => workspace.state_mode = Word(asked),
            None => {}
        }
        let workspace = self.with_settings(workspace, &settings, lines);
        let extras = self.extras(&workspace, present, &settings, lines);
        let is_sound = self.mistakes.len() == earlier && settings.repo.is_some();
        Wish { lines, present, wanted: Setup { workspace, extras }, state: settings.state, is_sound }
    }

    /// A key that is left out takes its default. The branch and the engine have none once the workspace exists.
    fn with_settings(&mut self, present: Workspace, settings: &Settings, lines: &Lines) -> Workspace {
        let mut workspace = Workspace {
            directory: String::new(),
            engine: settings.engine.map_or(present.engine, Word),
            engine_version: None,
            declared_new: settings.new.unwrap_or_default(),
            auto_apply: settings.auto_apply.unwrap_or_default(),
            self_sign_off: settings.self_sign_off.unwrap_or_default(),
            labels: Json::default(),
            policy: Json::default(),
            ..present
        };
        workspace.policy.0.forbid_exemptions = settings.forbid_exemptions.unwrap_or_default();
        workspace.policy.0.two_if_unattributed = settings.two_if_unattributed.unwrap_or_default();
        let plan_ttl_seconds = match settings.plan_ttl.as_deref().filter(|given| !given.is_empty()) {
            Some(given) => self.checked(lines.of("plan_ttl"), seconds(given)),
            None => workspace.plan_ttl_seconds.and_then(|_| self.control.settings.plan_ttl.as_secs().try_into().ok()),
        };
        let (none, no_policy) = (WorkspaceChange::default, PolicyChange::default);
        let policy =
            |policy: PolicyChange| WorkspaceChange { policy: (policy != no_policy()).then_some(policy), ..none() };
        // One at a time, so that each mistake has its line.
        for (key, change) in [
            ("dir", WorkspaceChange { dir: settings.dir.clone(), ..none() }),
            ("branch", WorkspaceChange { branch: settings.branch.clone(), ..none() }),
            ("labels", WorkspaceChange { labels: settings.labels.clone(), ..none() }),
            ("plan_ttl", WorkspaceChange { plan_ttl_seconds, ..none() }),
            ("stateful", policy(PolicyChange { stateful: settings.stateful.clone(), ..no_policy() })),
            ("exemptions", policy(PolicyChange { exemptions: settings.exemptions.clone(), ..no_policy() })),
            ("signatures", policy(PolicyChange { signatures: settings.signatures, ..no_policy() })),
            ("engine_version", WorkspaceChange { engine_version: settings.engine_version.clone(), ..none() }),
        ] {
            if change != none() {
                workspace = self.checked(lines.of(key), with_change(&workspace, &change)).unwrap_or(workspace);
            }
        }
        workspace
    }

    fn extras(&mut self, workspace: &Workspace, present: Option<&Setup>, settings: &Settings, lines: &Lines) -> Extras {
        let list = |given: &Option<Vec<String>>| given.clone().unwrap_or_default();
        let var_files = variables::var_files(&workspace.directory, &list(&settings.var_files));
        let watch = Patterns { paths: list(&settings.watch), ..Patterns::default() }.checked();
        let ignore = Patterns { ignore: list(&settings.ignore), ..Patterns::default() }.checked();
        let plans = self.pool(lines.of("pool"), settings.pool.as_deref()).unwrap_or_else(PoolId::of_default);
        let applies = self.pool(lines.of("apply_pool"), settings.apply_pool.as_deref()).unwrap_or(plans.clone());
        Extras {
            var_files: self.checked(lines.of("var_files"), var_files).unwrap_or_default(),
            after: self.after(lines.of("after"), list(&settings.after), present),
            patterns: Patterns {
                paths: self.checked(lines.of("watch"), watch).unwrap_or_default().paths,
                ignore: self.checked(lines.of("ignore"), ignore).unwrap_or_default().ignore,
                always: settings.always_plan.unwrap_or_default(),
            },
            previews: settings.previews.unwrap_or(true),
            drift: settings.drift.as_ref().and_then(|drift| self.schedule(lines.of("drift"), drift)),
            pools: [plans, applies],
        }
    }

    /// As by hand, it may keep one that the actor does not see.
    fn after(&mut self, line: usize, names: Vec<String>, present: Option<&Setup>) -> BTreeSet<String> {
        let (known, unknown): (BTreeSet<String>, BTreeSet<String>) = names.into_iter().partition(|name| {
            self.declared.contains(name.as_str())
                || self.survey.seen(self.actor, name).is_some()
                || present.is_some_and(|present| present.extras.after.contains(name))
        });
        for name in unknown {
            let declared = if self.mistakes.len() < MAX_SUGGESTIONS { self.declared.clone() } else { BTreeSet::new() };
            self.unknown(line, "workspace", &name, declared.into_iter());
        }
        known
    }

    fn pool(&mut self, line: usize, name: Option<&str>) -> Option<PoolId> {
        let (name, pools) = (name?, &self.survey.pools);
        let found = pools.iter().find(|pool| pool.name == name);
        if found.is_none() {
            self.unknown(line, "pool", name, pools.iter().map(|pool| &*pool.name));
        }
        found.map(|pool| pool.id.clone())
    }

    fn schedule(&mut self, line: usize, drift: &Drift) -> Option<(String, String)> {
        let Drift::Scheduled { cron, time_zone } = drift else { return None };
        let given = (cron.clone(), time_zone.clone().unwrap_or_else(|| "UTC".to_owned()));
        let parsed = self.schedules.entry(given).or_insert_with_key(|(cron, zone)| {
            let schedule = Schedule::parse(cron, zone).map_err(|error| error.to_string())?;
            Ok((schedule.cron().to_owned(), schedule.zone().to_owned()))
        });
        let parsed = parsed.clone();
        self.checked(line, parsed)
    }

    fn unknown(&mut self, line: usize, noun: &str, name: &str, known: impl Iterator<Item = &'a str>) {
        let may_suggest = self.mistakes.len() < MAX_SUGGESTIONS && self.actor.allows(Permission::Read);
        let advice = match (may_suggest.then(|| suggestion(name, known)).flatten(), noun) {
            (Some(meant), _) => format!("Did you mean `{meant}`?"),
            (None, "repository") => "Connect it first, with `interlock repo add NAME URL`.".to_owned(),
            (None, _) => format!("`interlock {noun} list` shows those there are."),
        };
        self.mistakes.push(Mistake::at(line, format!("There is no {noun} {name:?}. {advice}")));
    }

    fn checked<T>(&mut self, line: usize, result: Result<T, impl Display>) -> Option<T> {
        result.map_err(|error| self.mistakes.push(Mistake::at(line, error.to_string()))).ok()
    }
}

fn seconds(given: &str) -> Result<u32, String> {
    let seconds = humantime::parse_duration(given).ok().and_then(|duration| duration.as_secs().try_into().ok());
    seconds.ok_or_else(|| format!("{given:?} is not a duration. Give one such as 90m, 24h or 7d."))
}

/// The least change that turns `before` into `after`, but for the repository.
pub(super) fn difference(before: &Workspace, after: &Workspace) -> WorkspaceChange {
    fn new<T: PartialEq + Clone>(before: &T, after: &T) -> Option<T> {
        (before != after).then(|| after.clone())
    }
    let (old, own) = (&before.policy.0, &after.policy.0);
    WorkspaceChange {
        dir: new(&before.directory, &after.directory),
        branch: new(&before.branch, &after.branch),
        engine: new(&before.engine.0, &after.engine.0),
        engine_version: new(&before.engine_version, &after.engine_version).map(Option::unwrap_or_default),
        new: new(&before.declared_new, &after.declared_new),
        auto_apply: new(&before.auto_apply, &after.auto_apply),
        self_sign_off: new(&before.self_sign_off, &after.self_sign_off),
        labels: new(&before.labels.0, &after.labels.0).map(Vec::from_iter),
        plan_ttl_seconds: new(&before.plan_ttl_seconds, &after.plan_ttl_seconds).and_then(|ttl| ttl?.try_into().ok()),
        policy: (old != own).then(|| PolicyChange {
            stateful: new(&old.stateful, &own.stateful),
            exemptions: new(&old.exemptions, &own.exemptions),
            signatures: new(&old.signatures, &own.signatures),
            forbid_exemptions: new(&old.forbid_exemptions, &own.forbid_exemptions),
            two_if_unattributed: new(&old.two_if_unattributed, &own.two_if_unattributed),
        }),
        ..WorkspaceChange::default()
    }
}
