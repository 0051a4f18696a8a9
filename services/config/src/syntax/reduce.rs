//! Reduces blocks and arguments to [`Expression`]s.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;
use std::sync::Arc;

use hcl_edit::expr::{self, BinaryOperator, ObjectKey, TraversalOperator, UnaryOperator};
use hcl_edit::visit::{self, Visit};
use hcl_edit::{Decorated, Formatted, Ident, Number, Spanned};

use super::{Argument, Block};
use crate::address;
use crate::expression::{Expression, Shape, digest_of};

/// These take references, which JSON syntax and old versions write as strings.
const REFERENCE_LISTS: [&str; 4] = ["depends_on", "replace_triggered_by", "ignore_changes", "provider"];

impl Block {
    pub fn reduce(&self, file: &Arc<str>) -> Expression {
        let arguments = self.body.arguments.iter().map(|argument| (argument.name.clone(), argument.reduce(file)));
        let blocks = self.body.blocks.iter().map(|block| match (block.kind.as_str(), block.labels.as_slice()) {
            // All of what it generates depends on its `for_each`.
            ("dynamic", [name]) => (name.clone(), opaque(block.reduce(file))),
            _ => (block.kind.clone(), block.reduce(file)),
        });
        Expression::of_members(arguments.chain(blocks)).placed(file, self.line)
    }
}

impl Argument {
    pub fn reduce(&self, file: &Arc<str>) -> Expression {
        let listed = REFERENCE_LISTS.contains(&self.name.as_str()).then(|| self.listed_references()).flatten();
        let reduced = match (listed, &self.expression) {
            (Some(mut references), _) => {
                references.sort();
                Expression { digest: digest_of(&references), ..Expression::referring_to(references) }
            }
            (None, Some(expression)) => return reduce(expression, file, self.line),
            (None, None) => guess(&self.source),
        };
        reduced.placed(file, self.line)
    }

    /// The items of a list such as `[tags["team"], "size"]`. None where one is no plain reference.
    pub fn listed_references(&self) -> Option<Vec<String>> {
        let listed = |item: &expr::Expression| match bare(item) {
            expr::Expression::String(text) if text.as_str() == "*" => Some("*".to_owned()),
            expr::Expression::String(text) => reference(&hcl_edit::parser::parse_expr(text).ok()?),
            other => reference(other),
        };
        match bare(self.expression.as_ref()?) {
            expr::Expression::Array(items) => items.iter().map(listed).collect(),
            single => Some(vec![listed(single)?]),
        }
    }
}

fn opaque(expression: Expression) -> Expression {
    let shape = Shape::Computed(expression.references().into_iter().map(str::to_owned).collect());
    Expression { shape, ..expression }
}

fn reduce(expression: &expr::Expression, file: &Arc<str>, line: u32) -> Expression {
    let member =
        |(key, value): (&ObjectKey, &expr::ObjectValue)| Some((key_text(key)?, reduce(value.expr(), file, line)));
    let reduced = match bare(expression) {
        expr::Expression::String(text) => Expression::of_constant(text),
        expr::Expression::Number(number) => Expression::of_constant(&number.value().to_string()),
        expr::Expression::Bool(flag) => Expression::of_constant(&flag.value().to_string()),
        expr::Expression::Array(items) => {
            Expression::of_list(items.iter().map(|item| reduce(item, file, line)).collect())
        }
        expr::Expression::Object(object) if object.iter().all(|(key, _)| key_text(key).is_some()) => {
            Expression::of_members(object.iter().filter_map(member))
        }
        other => {
            let mut walk = Walk::default();
            walk.visit_expr(other);
            let is_only_one = walk.references.len() == 1
                && other.as_traversal().is_some_and(|traversal| traversal.expr.is_variable());
            let shape =
                if is_only_one { Shape::Reference(walk.references.concat()) } else { Shape::Computed(walk.references) };
            Expression { digest: walk.hasher.finish(), shape, ..Expression::default() }
        }
    };
    reduced.placed(file, line)
}

fn key_text(key: &ObjectKey) -> Option<String> {
    match key {
        ObjectKey::Ident(name) => Some(name.as_str().to_owned()),
        ObjectKey::Expression(key) => key.as_str().map(str::to_owned),
    }
}

/// Without the parentheses or the `"${…}"` around it.
fn bare(expression: &expr::Expression) -> &expr::Expression {
    match expression {
        expr::Expression::Parenthesis(inner) => bare(inner.inner()),
        expr::Expression::StringTemplate(template) => {
            let only = template.as_single_element().and_then(|element| element.as_interpolation());
            only.map_or(expression, |interpolation| bare(&interpolation.expr))
        }
        _ => expression,
    }
}

fn reference(expression: &expr::Expression) -> Option<String> {
    let (root, operators) = match expression {
        expr::Expression::Traversal(traversal) => (&traversal.expr, traversal.operators.as_slice()),
        other => (other, &[][..]),
    };
    let mut written = root.as_variable()?.as_str().to_owned();
    for operator in operators {
        written += &match operator.value() {
            TraversalOperator::GetAttr(name) => format!(".{}", name.as_str()),
            TraversalOperator::LegacyIndex(index) => format!("[{}]", index.value()),
            TraversalOperator::Index(expr::Expression::Number(index)) => format!("[{}]", index.value()),
            TraversalOperator::Index(expr::Expression::String(key)) => format!("[\"{}\"]", address::escape(key)),
            _ => "[]".to_owned(),
        };
    }
    Some(written)
}

/// For an expression that the parser rejects: its text, and whatever in it looks like a reference.
fn guess(source: &str) -> Expression {
    let words = source.split(|character: char| !character.is_alphanumeric() && !"_-.".contains(character));
    let references = words.filter(|word| word.starts_with(char::is_alphabetic) && word.contains('.'));
    let digest = digest_of(source.split_whitespace().collect::<String>());
    Expression { digest, ..Expression::referring_to(references.map(str::to_owned).collect()) }
}

#[derive(Default)]
struct Walk {
    hasher: DefaultHasher,
    references: Vec<String>,
}

impl Visit for Walk {
    fn visit_expr(&mut self, expression: &expr::Expression) {
        let expression = bare(expression);
        if matches!(expression, expr::Expression::Traversal(_)) {
            self.references.extend(reference(expression));
        }
        discriminant(expression).hash(&mut self.hasher);
        visit::visit_expr(self, expression);
        ')'.hash(&mut self.hasher);
    }

    fn visit_traversal_operator(&mut self, operator: &TraversalOperator) {
        discriminant(operator).hash(&mut self.hasher);
        visit::visit_traversal_operator(self, operator);
    }

    fn visit_ident(&mut self, name: &Decorated<Ident>) {
        name.as_str().hash(&mut self.hasher);
    }

    fn visit_bool(&mut self, flag: &Decorated<bool>) {
        flag.value().hash(&mut self.hasher);
    }

    fn visit_u64(&mut self, index: &Decorated<u64>) {
        index.value().hash(&mut self.hasher);
    }

    fn visit_number(&mut self, number: &Formatted<Number>) {
        number.value().to_string().hash(&mut self.hasher);
    }

    fn visit_string(&mut self, text: &Decorated<String>) {
        text.value().hash(&mut self.hasher);
    }

    fn visit_literal(&mut self, text: &Spanned<String>) {
        text.value().hash(&mut self.hasher);
    }

    fn visit_unary_operator(&mut self, operator: &Spanned<UnaryOperator>) {
        discriminant(operator.value()).hash(&mut self.hasher);
    }

    fn visit_binary_operator(&mut self, operator: &Decorated<BinaryOperator>) {
        discriminant(operator.value()).hash(&mut self.hasher);
    }
}
