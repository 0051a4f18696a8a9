//! What a declaration says, reduced to what it takes to compare two of them and to follow their references.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crate::Location;

/// An expression or a block. Layout, comments and the choice of syntax do not show in it.
#[derive(Clone, Default)]
pub struct Expression {
    pub(crate) digest: u64,
    pub(crate) file: Option<Arc<str>>,
    pub(crate) line: u32,
    pub(crate) shape: Shape,
}

#[derive(Clone)]
pub(crate) enum Shape {
    /// A string, number or boolean.
    Constant(Box<str>),
    /// Nothing but one reference.
    Reference(String),
    /// Holds what it refers to, written like addresses: `aws_subnet.a[0].id`. A key that is computed is `[]`.
    Computed(Vec<String>),
    /// A block or an object that is written out. Repeated blocks, and lists of objects, are merged by key.
    Members(BTreeMap<String, Expression>),
}

impl Default for Shape {
    fn default() -> Shape {
        Shape::Computed(Vec::new())
    }
}

impl Expression {
    /// An expression of which only the references are known.
    pub fn referring_to(references: Vec<String>) -> Expression {
        Expression { shape: Shape::Computed(references), ..Expression::default() }
    }

    pub fn of_constant(text: &str) -> Expression {
        Expression { digest: digest_of(text), shape: Shape::Constant(text.into()), ..Expression::default() }
    }

    /// A block or an object. Members that repeat are merged.
    pub fn of_members(members: impl IntoIterator<Item = (String, Expression)>) -> Expression {
        let mut grouped: BTreeMap<String, Vec<Expression>> = BTreeMap::new();
        for (name, member) in members {
            grouped.entry(name).or_default().push(member);
        }
        Expression::of_map(grouped.into_iter().map(|(name, repeats)| (name, Expression::of_list(repeats))).collect())
    }

    /// A list of one is the same as its item, as a nested block is in JSON syntax.
    pub fn of_list(mut items: Vec<Expression>) -> Expression {
        if items.len() <= 1 {
            return items.pop().unwrap_or_default();
        }
        let digest = digest_of(items.iter().map(|item| item.digest).collect::<Vec<_>>());
        let (file, line) = (items[0].file.clone(), items[0].line);
        let shape = if items.iter().all(|item| matches!(item.shape, Shape::Members(_))) {
            Expression::of_members(items.into_iter().flat_map(Expression::into_members)).shape
        } else {
            Shape::Computed(items.iter().flat_map(Expression::references).map(str::to_owned).collect())
        };
        Expression { digest, file, line, shape }
    }

    fn of_map(members: BTreeMap<String, Expression>) -> Expression {
        let digest = digest_of(members.iter().map(|(name, member)| (name, member.digest)).collect::<Vec<_>>());
        Expression { digest, shape: Shape::Members(members), ..Expression::default() }
    }

    pub(crate) fn placed(self, file: &Arc<str>, line: u32) -> Expression {
        Expression { file: Some(Arc::clone(file)), line, ..self }
    }

    /// As an override file does it: each member of `later` takes the place of its namesake.
    pub(crate) fn override_with(&mut self, later: Expression) {
        let earlier = std::mem::take(self);
        let (file, line) = (earlier.file.clone(), earlier.line);
        let mut members = earlier.into_members();
        for (name, member) in later.into_members() {
            match members.get_mut(&name) {
                Some(lifecycle) if name == "lifecycle" => lifecycle.override_with(member),
                _ => _ = members.insert(name, member),
            }
        }
        *self = Expression { file, line, ..Expression::of_map(members) };
    }

    fn into_members(self) -> BTreeMap<String, Expression> {
        if let Shape::Members(members) = self.shape { members } else { BTreeMap::new() }
    }

    /// The innermost part that decides the value at `path`, which has no list positions. None if nothing sets it.
    pub fn find(&self, path: &[impl AsRef<str>]) -> Option<&Expression> {
        match (&self.shape, path.split_first()) {
            (Shape::Members(members), Some((name, rest))) => members.get(name.as_ref())?.find(rest),
            _ => Some(self),
        }
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &Expression)> {
        let members = if let Shape::Members(members) = &self.shape { Some(members) } else { None };
        members.into_iter().flatten().map(|(name, member)| (name.as_str(), member))
    }

    pub fn references(&self) -> Vec<&str> {
        match &self.shape {
            Shape::Constant(_) => Vec::new(),
            Shape::Reference(reference) => vec![reference],
            Shape::Computed(references) => references.iter().map(String::as_str).collect(),
            Shape::Members(members) => members.values().flat_map(Expression::references).collect(),
        }
    }

    /// Those that stand by themselves or as members, at any depth.
    pub fn constants(&self) -> Vec<&str> {
        self.constant().into_iter().chain(self.members().flat_map(|(_, member)| member.constants())).collect()
    }

    pub fn as_reference(&self) -> Option<&str> {
        if let Shape::Reference(reference) = &self.shape { Some(reference) } else { None }
    }

    pub fn constant(&self) -> Option<&str> {
        if let Shape::Constant(text) = &self.shape { Some(text) } else { None }
    }

    /// Equal for expressions that say the same. It holds only within one process.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// None for what was not read from a file.
    pub fn location(&self) -> Option<Location> {
        Some(Location { file: self.file.as_deref()?.to_owned(), line: self.line })
    }
}

/// Shows no constants, since configuration can hold credentials.
impl std::fmt::Debug for Expression {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Expression").field("line", &self.line).finish_non_exhaustive()
    }
}

pub(crate) fn digest_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
