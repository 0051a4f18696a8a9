//! Which version of the engine a plan wants, and which hosts credentials can be for.

mod constraint;
#[cfg(test)]
mod tests;

pub use constraint::{Constraint, NotAVersion};

/// With these, version managers look at `required_version` or take what is installed.
const NO_OPINION: [&str; 4] = ["latest", "latest-allowed", "min-required", "system"];

/// Something that asks for versions.
#[derive(Debug, Clone)]
pub struct Demand {
    pub text: String,
    /// Such as `main.tf:2`.
    pub place: String,
}

/// The versions that will do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wish {
    pub constraint: Constraint,
    /// A clause such as `the workspace pins 1.9.0`.
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct BadWish {
    place: String,
    cause: NotAVersion,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("That is not a host. Give a name with an optional port and nothing else, such as git.example.com:8443.")]
pub struct NotAHost;

/// A pin beats a version file, and that beats `required_version`, which the engine goes on checking itself.
///
/// `required` is asked only if it matters. What cannot be read there is left for the engine to report.
pub fn wish(
    pin: Option<&str>,
    file: Option<Demand>,
    required: impl FnOnce() -> Vec<Demand>,
) -> Result<Option<Wish>, BadWish> {
    let stated = |text: &str, place: &str, reason: String| match Constraint::parse_pin(text) {
        Ok(constraint) => Ok(Some(Wish { constraint, reason })),
        Err(cause) => Err(BadWish { place: place.to_owned(), cause }),
    };
    if let Some(pin) = pin {
        return stated(pin, "The workspace's engine version", format!("the workspace pins {pin}"));
    }
    if let Some(Demand { text, place }) = file.filter(|file| !NO_OPINION.contains(&file.text.as_str())) {
        return stated(&text, &place, format!("{place} asks for {text}"));
    }
    let readable = required().into_iter().filter_map(|Demand { text, place }| {
        Some(Wish { constraint: Constraint::parse(&text).ok()?, reason: format!("{place} requires {text}") })
    });
    Ok(readable.reduce(|one, other| Wish {
        constraint: one.constraint.and(other.constraint),
        reason: format!("{} and {}", one.reason, other.reason),
    }))
}

/// `name` or `name:port` in lower case. The usual port is left out, as the engines and git leave it out.
///
/// It goes into configuration files, so nothing but a name's own characters gets through.
pub fn host(given: &str, usual_port: u16) -> Result<String, NotAHost> {
    let given = given.trim().to_ascii_lowercase();
    let bare = given.trim_start_matches("https://").trim_start_matches("ssh://").trim_end_matches('/');
    let (name, port) = match bare.split_once(':') {
        Some((name, port)) => (name, port.parse::<std::num::NonZeroU16>().map_err(|_| NotAHost)?.get()),
        None => (bare, usual_port),
    };
    let is_label = |label: &str| {
        label.starts_with(|c: char| c.is_ascii_alphanumeric())
            && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
    };
    if name.len() > 253 || !name.split('.').all(is_label) {
        return Err(NotAHost);
    }
    Ok(if port == usual_port { name.to_owned() } else { format!("{name}:{port}") })
}
