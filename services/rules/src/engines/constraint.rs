//! Version constraints, as `required_version` writes them.

use semver::{Prerelease, Version};

const MAX_PIN_BYTES: usize = 200;
/// Each comes before those that it begins with.
const OPERATORS: [(&str, Operator); 7] = [
    ("~>", Operator::Within),
    (">=", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("!=", Operator::Not),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("=", Operator::Is),
];

/// Terms that must all hold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Constraint(Vec<Term>);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a version or a constraint. Give one such as 1.9.8, 1.9 or \">= 1.8, < 1.10\".")]
pub struct NotAVersion(String);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Term {
    operator: Operator,
    bound: Version,
    /// How many of the bound's numbers were written. The others are zero.
    numbers: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Operator {
    Is,
    Not,
    Above,
    AtLeast,
    Below,
    AtMost,
    /// Only the last number that is written may rise.
    Within,
}

impl Constraint {
    pub fn parse(text: &str) -> Result<Constraint, NotAVersion> {
        text.split(',').map(Term::parse).collect::<Option<_>>().map(Constraint).ok_or_else(|| NotAVersion::of(text))
    }

    /// In a pin or a version file, `1.9` and `latest:^1.9` mean any 1.9.x, where `required_version` means 1.9.0.
    pub fn parse_pin(text: &str) -> Result<Constraint, NotAVersion> {
        let pattern = text.strip_prefix("latest:").map(|pattern| pattern.replace('\\', ""));
        let plain = pattern.as_deref().map_or(text, |pattern| pattern.trim_matches(['^', '.', '*', '$'])).trim();
        let constraint = Constraint::parse(plain).ok().filter(|_| text.len() <= MAX_PIN_BYTES);
        let mut constraint = constraint.ok_or_else(|| NotAVersion::of(text))?;
        if let [term @ Term { operator: Operator::Is, numbers: ..3, .. }] = constraint.0.as_mut_slice()
            && !plain.starts_with('=')
        {
            (term.operator, term.numbers) = (Operator::Within, term.numbers + 1);
        }
        Ok(constraint)
    }

    pub fn and(mut self, other: Constraint) -> Constraint {
        self.0.extend(other.0);
        self
    }

    pub fn allows(&self, version: &Version) -> bool {
        self.0.iter().all(|term| term.allows(version))
    }

    /// The one version that it leaves, if it names one.
    pub fn exact(&self) -> Option<&Version> {
        let named = self.0.iter().find(|term| term.operator == Operator::Is).map(|term| &term.bound);
        named.filter(|version| self.allows(version))
    }

    /// A pre-release is chosen only by its name.
    pub fn newest(&self, versions: impl IntoIterator<Item = Version>) -> Option<Version> {
        let is_offered = |version: &Version| version.pre.is_empty() || self.exact() == Some(version);
        versions
            .into_iter()
            .filter(|version| version.build.is_empty() && is_offered(version) && self.allows(version))
            .max()
    }

    /// Whether any version from `major.minor` on can satisfy it.
    pub fn reaches(&self, (major, minor): (u64, u64)) -> bool {
        // The lowest version that satisfies all terms is the floor, a bound, or the one just after a bound.
        let next = |bound: &Version| Version::new(bound.major, bound.minor, bound.patch.saturating_add(1));
        let near_bounds = self.0.iter().flat_map(|term| [term.bound.clone(), next(&term.bound)]);
        let mut candidates = near_bounds.chain([Version::new(major, minor, 0)]);
        candidates.any(|version| (version.major, version.minor) >= (major, minor) && self.allows(&version))
    }
}

impl NotAVersion {
    fn of(text: &str) -> NotAVersion {
        NotAVersion(text.chars().take(60).collect())
    }
}

impl Term {
    fn parse(text: &str) -> Option<Term> {
        let text = text.trim();
        let signed = OPERATORS.iter().find_map(|(sign, operator)| Some((*operator, text.strip_prefix(sign)?)));
        let (operator, rest) = signed.unwrap_or((Operator::Is, text));
        let rest = rest.trim_start();
        let rest = rest.strip_prefix('v').unwrap_or(rest);
        let (core, pre) = match rest.split_once('-') {
            Some((core, pre)) => (core, Prerelease::new(pre).ok().filter(|pre| !pre.is_empty())?),
            None => (rest, Prerelease::EMPTY),
        };
        let number = |digits: &str| digits.parse().ok().filter(|_| !digits.starts_with('+'));
        let written: Vec<u64> = core.split('.').map(number).collect::<Option<_>>()?;
        let at = |index: usize| written.get(index).copied().unwrap_or(0);
        let bound = Version { pre, ..Version::new(at(0), at(1), at(2)) };
        (written.len() <= 3).then_some(Term { operator, bound, numbers: written.len() })
    }

    fn allows(&self, version: &Version) -> bool {
        let bound = &self.bound;
        let release = Version::new(version.major, version.minor, version.patch);
        // An installed pre-release lies in the ranges that its release lies in.
        let order = if bound.pre.is_empty() { release.cmp(bound) } else { version.cmp_precedence(bound) };
        let fixed = |version: &Version| [version.major, version.minor].into_iter().take(self.numbers - 1);
        match self.operator {
            Operator::Is => version.cmp_precedence(bound).is_eq(),
            Operator::Not => version.cmp_precedence(bound).is_ne(),
            Operator::Above => order.is_gt(),
            Operator::AtLeast => order.is_ge(),
            Operator::Below => order.is_lt(),
            Operator::AtMost => order.is_le(),
            Operator::Within => order.is_ge() && fixed(version).eq(fixed(bound)),
        }
    }
}
