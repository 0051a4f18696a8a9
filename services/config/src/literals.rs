//! The strings inside a variable's value.

use crate::{Configuration, Engine, Files};

/// The literal strings in an HCL expression, read as if it were a variable's default.
pub fn literal_texts(expression: &str) -> Vec<String> {
    let mut files = Files::default();
    files.insert("value.tf", format!("variable \"value\" {{\n  default = ({expression}\n)\n}}\n").into_bytes());
    let configuration = Configuration::read(&files, "", Engine::Terraform);
    configuration.variables().iter().flat_map(|variable| variable.default_texts.clone()).collect()
}
