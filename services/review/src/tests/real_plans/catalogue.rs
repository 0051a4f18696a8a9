//! The stateful catalogue as a file, and against the schemas that real providers print.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json};

use crate::tests::sandbox::Sandbox;

const CATALOGUE: &str = include_str!("../../../data/stateful.json");

/// A JSON reader keeps only the last of two entries with one name, so this reads the text.
#[test]
fn the_types_are_sorted_and_each_has_one_line() {
    let entries = CATALOGUE.lines().filter(|line| line.contains(r#""loses""#));
    let names: Vec<_> = entries.filter_map(|line| line.split('"').nth(1)).collect();
    for pair in names.windows(2) {
        assert!(pair[0] < pair[1], "{} must not follow {}", pair[1], pair[0]);
    }
    assert_eq!(names.len(), types().len());
}

#[test]
#[ignore = "needs large providers: scripts/test --slow"]
fn the_types_and_their_attributes_are_in_the_providers_schemas() {
    let plugins = PathBuf::from(std::env::var_os("INTERLOCK_TEST_PROVIDERS").expect("use scripts/test --slow"));
    let (types, mut problems, mut checked) = (types(), Vec::new(), 0);
    for (source, schema) in schemas(&plugins) {
        let prefix = format!("{}_", source.rsplit('/').next().unwrap());
        for (name, entry) in types.iter().filter(|(name, _)| name.starts_with(&prefix)) {
            problems
                .extend(mismatches(entry, &schema["resource_schemas"][name]).iter().map(|it| format!("{name}: {it}")));
            checked += 1;
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    assert!(checked >= 230, "only {checked} types belong to a provider in {}", plugins.display());
}

#[test]
fn a_misspelt_or_mistyped_attribute_is_a_mismatch() {
    let schema = serde_json::json!({"block": {
        "attributes": {"locked": {"type": "string"}},
        "block_types": {"backup": {"block": {"attributes": {"days": {"type": "number"}}}}},
    }});
    let entry = serde_json::json!({
        "protected": {"locked": true}, "snapshot": {"when": {"backup.days": {"not": 0}}}, "unique": ["nmae"],
    });
    assert_eq!(mismatches(&entry, &schema), [r#"locked is "string", and is tested for true"#, "nmae does not exist"]);
    assert_eq!(mismatches(&entry, &Json::Null), ["the provider has no such type"]);
}

fn types() -> Map<String, Json> {
    serde_json::from_value(serde_json::from_str::<Json>(CATALOGUE).unwrap()["types"].take()).unwrap()
}

/// The schema of each provider below `plugins`, which is laid out as `host/namespace/name`.
fn schemas(plugins: &Path) -> Map<String, Json> {
    let children = |directory: PathBuf| fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let require = |path: PathBuf| {
        let (name, source) = (path.file_name().unwrap().display(), path.strip_prefix(plugins).unwrap().display());
        format!("{name} = {{ source = \"{source}\" }}\n")
    };
    let required: String = children(plugins.to_owned()).flat_map(children).flat_map(children).map(require).collect();
    let sandbox = Sandbox::for_each_engine().next().unwrap();
    sandbox.write("main.tf", format!("terraform {{\nrequired_providers {{\n{required}}}\n}}\n"));
    sandbox.succeed(&["init", &format!("-plugin-dir={}", plugins.display())]);
    let mut printed: Json = serde_json::from_slice(&sandbox.succeed(&["providers", "schema", "-json"])).unwrap();
    serde_json::from_value(printed["provider_schemas"].take()).unwrap()
}

fn mismatches(entry: &Json, schema: &Json) -> Vec<String> {
    if schema.is_null() {
        return vec!["the provider has no such type".to_owned()];
    }
    let is_set = Json::from("*");
    let conditions = [&entry["protected"], &entry["forced"], &entry["snapshot"]["when"]];
    let tests = conditions.into_iter().filter_map(Json::as_object).flatten().map(|(path, test)| (path.as_str(), test));
    let names = entry["unique"].as_array().into_iter().flatten().chain([&entry["snapshot"]["named_by"]]);
    let names = names.filter_map(Json::as_str).map(|path| (path, &is_set));
    let mismatch = |(path, test)| match attribute_type(&schema["block"], path) {
        Json::Null => Some(format!("{path} does not exist")),
        found => (!suits(test, found)).then(|| format!("{path} is {found}, and is tested for {test}")),
    };
    tests.chain(names).filter_map(mismatch).collect()
}

fn attribute_type<'a>(block: &'a Json, path: &str) -> &'a Json {
    let Some((name, rest)) = path.split_once('.') else { return &block["attributes"][path]["type"] };
    let nested = block["block_types"][name].get("block").unwrap_or(&block["attributes"][name]["nested_type"]);
    attribute_type(nested, rest)
}

fn suits(test: &Json, attribute_type: &Json) -> bool {
    match test {
        Json::Bool(_) => attribute_type == "bool",
        Json::Number(_) => attribute_type == "number",
        Json::String(text) => text == "*" || attribute_type == "string",
        Json::Array(choices) => choices.iter().all(|choice| suits(choice, attribute_type)),
        Json::Object(_) => suits(&test["not"], attribute_type),
        Json::Null => false,
    }
}
