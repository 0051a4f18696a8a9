//! Large plans, made by repeating the entries of real ones under new addresses and identifiers.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::{Value, json};

const SCENARIOS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../services/review/tests/scenarios");
/// Stands in the entries for the number of their copy.
const COPY: &str = "@copy@";

pub struct Shape {
    pub name: &'static str,
    scenarios: &'static [&'static str],
}

pub const SHAPES: [Shape; 4] = [
    Shape {
        name: "AWS, mixed",
        scenarios: &[
            "db-one-line-replace",
            "console-tag-reverted",
            "incident-edit-reverted",
            "secret-drifted",
            "stale-branch-deletes",
            "replacement-cascade",
            "tag-added-outside",
        ],
    },
    Shape { name: "AWS, deletes and creates", scenarios: &["stale-branch-deletes"] },
    Shape { name: "cascades", scenarios: &["replacement-cascade"] },
    Shape { name: "renames", scenarios: &["rename-without-moved"] },
];

impl Shape {
    /// Writes `plan.json`, `base` and `head`. Each scenario is a module with as many instances as it takes.
    pub fn write(&self, directory: &Path, changes: usize) {
        let plans: Vec<(&str, Value)> = self.scenarios.iter().map(|name| (*name, read(name))).collect();
        let is_change = |entry: &&Value| entry["change"]["actions"] != json!(["no-op"]);
        let per_copy: usize =
            plans.iter().map(|(_, plan)| list(&plan["resource_changes"]).filter(is_change).count()).sum();
        let mut file = BufWriter::new(File::create(directory.join("plan.json")).expect("a file"));
        let mut write = |text: &str| file.write_all(text.as_bytes()).expect("room for the plan");
        let copies = changes.div_ceil(per_copy);
        for (opening, pointer, closing) in [
            (
                r#"{"format_version":"1.2","planned_values":{"root_module":{"resources":["#,
                "/planned_values/root_module/resources",
                "]}},",
            ),
            (r#""resource_drift":["#, "/resource_drift", "],"),
            (r#""resource_changes":["#, "/resource_changes", "],"),
            (
                r#""prior_state":{"values":{"root_module":{"resources":["#,
                "/prior_state/values/root_module/resources",
                "]}}},",
            ),
        ] {
            let entries = plans.iter().flat_map(|(name, plan)| {
                plan.pointer(pointer).into_iter().flat_map(list).map(|entry| template(name, entry))
            });
            let one_copy = entries.collect::<Vec<_>>().join(",");
            write(opening);
            for copy in (0..copies).filter(|_| !one_copy.is_empty()) {
                write(if copy == 0 { "" } else { "," });
                write(&one_copy.replace(COPY, &copy.to_string()));
            }
            write(closing);
        }
        let calls = plans.iter().map(|(name, plan)| (*name, json!({"module": plan["configuration"]["root_module"]})));
        let configuration = json!({"root_module": {"module_calls": Value::from_iter(calls)}});
        write(&format!(r#""configuration":{configuration},"errored":false}}"#));
        ["base", "head"].into_iter().for_each(|side| self.write_configuration(&directory.join(side), side));
    }

    fn write_configuration(&self, root: &Path, side: &str) {
        let mut calls = String::new();
        for name in self.scenarios {
            fs::create_dir_all(root.join(name)).expect("a directory");
            for file in fs::read_dir(format!("{SCENARIOS}/{name}/{side}")).expect("a scenario").flatten() {
                fs::copy(file.path(), root.join(name).join(file.file_name())).expect("a copy");
            }
            calls += &format!("module \"{name}\" {{\n  source   = \"./{name}\"\n  for_each = var.copies\n}}\n");
        }
        fs::write(root.join("main.tf"), calls).expect("a file");
    }
}

fn read(scenario: &str) -> Value {
    serde_json::from_slice(&fs::read(format!("{SCENARIOS}/{scenario}/plan.json")).expect("a scenario")).expect("JSON")
}

fn list(json: &Value) -> impl Iterator<Item = &Value> {
    json.as_array().into_iter().flatten()
}

fn template(module: &str, entry: &Value) -> String {
    let mut entry = entry.clone();
    entry["address"] = format!("module.{module}[\"{COPY}\"].{}", entry["address"].as_str().expect("an address")).into();
    for pointer in ["/values", "/change/before", "/change/after"] {
        let object = entry.pointer_mut(pointer).and_then(Value::as_object_mut).into_iter().flatten();
        let own = ["id", "arn", "name", "identifier", "bucket", "filename", "hex", "password", "value"];
        for (_, value) in object.filter(|(name, _)| own.contains(&name.as_str())) {
            if let Value::String(text) = value {
                *text += &format!("-{COPY}");
            }
        }
    }
    entry.to_string()
}
