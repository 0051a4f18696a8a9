//! Which engine a root is written for, and whether Interlock runs the version that it asks for.

use interlock_config::discovery::{Outline, Outlines};
use interlock_config::{Engine, VersionNote, version_file};
use interlock_rules::engines::Constraint;
use interlock_rules::external::runs_elsewhere;

use super::candidate::Candidate;
use super::gaps::Kind;

/// `fallback` is the engine that the person named.
pub fn choose(
    candidate: &Candidate,
    outline: &Outline,
    outlines: &Outlines,
    fallback: Option<Engine>,
) -> Option<Engine> {
    let has_file = |engine: &Engine| version_file(outlines.tree.files(), candidate.directory(), *engine).is_some();
    let with_file: Vec<Engine> = Engine::ALL.into_iter().filter(has_file).collect();
    // Both Atlantis and HCP Terraform run Terraform unless they are told otherwise.
    let is_hosted = outline.backend.as_ref().is_some_and(|backend| runs_elsewhere(&backend.kind));
    candidate
        .engine
        .or(outline.has_tofu_files.then_some(Engine::Tofu))
        .or(with_file.first().copied().filter(|_| with_file.len() == 1))
        .or(outline.locked_by)
        .or(fallback)
        .or((candidate.project.is_some() || is_hosted).then_some(Engine::Terraform))
}

/// Only a project's version becomes a pin. The server follows the repository's own files as they change.
pub fn check_version(candidate: &mut Candidate, outline: &Outline, outlines: &Outlines) {
    let directory = candidate.directory().to_owned();
    if candidate.engine.is_none() {
        candidate.report(Kind::UnknownEngine, directory.as_str(), "has no lock file or version file");
    }
    let engine = candidate.engine.unwrap_or(Engine::Tofu);
    let pin = candidate.pinned_version.clone().zip(candidate.project.as_ref());
    let pin = pin.map(|(text, project)| VersionNote { text, location: project.location.clone() });
    let named = pin.or_else(|| version_file(outlines.tree.files(), &directory, engine));
    let named = named.iter().filter_map(|note| Some((note, Constraint::parse_pin(&note.text).ok()?)));
    let required =
        outline.required_versions.iter().filter_map(|note| Some((note, Constraint::parse(&note.text).ok()?)));
    for (note, constraint) in named.chain(required) {
        candidate.asked_version.get_or_insert_with(|| note.text.clone());
        if !constraint.reaches(engine.oldest_release()) {
            candidate.report(Kind::OldEngine, &note.location, format!("asks for {} {}", engine.product(), note.text));
            // The server would refuse such a pin, and with it the whole file.
            candidate.pinned_version = None;
            return;
        }
    }
}
