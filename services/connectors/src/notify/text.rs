//! The words that chat and mail have in common, made so that none of them acts.

use interlock_rules::notifications::{Notification, NotificationItem, NotificationType};

/// Shows as nothing, and ends whatever a service would have recognized.
const BREAK: char = '\u{200b}';

/// One line that no service takes for a mention, a link, a date or a header. Emphasis needs nothing here, since every
/// form that is sent has none.
pub fn inert(text: &str) -> String {
    let mut line = String::new();
    for (place, character) in text.char_indices() {
        if character.is_control() || character.is_whitespace() {
            line.extend((!line.is_empty() && !line.ends_with(' ')).then_some(' '));
            continue;
        }
        // These would turn the text around them about.
        if matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            continue;
        }
        let after = &text[place + character.len_utf8()..];
        let begins_something = match character {
            '<' => true,
            '@' => !line.ends_with(char::is_alphanumeric),
            ':' => after.starts_with("//"),
            ']' => after.starts_with('('),
            '{' => after.starts_with('{'),
            '=' => after.starts_with('?'),
            'w' | 'W' => after.starts_with('.') && ["ww", "WW", "Ww", "wW"].iter().any(|start| line.ends_with(start)),
            _ => false,
        };
        line.push(character);
        line.extend(begins_something.then_some(BREAK));
    }
    line.trim_end().to_owned()
}

pub fn title(message: &Notification) -> String {
    inert(&message.title)
}

/// The line below the title.
pub fn context(message: &Notification) -> String {
    let about = match (&message.commit, message.kind) {
        (Some(commit), _) => format!(" · Commit {:.8} by {}: {}", commit.id, commit.author, commit.subject),
        (None, NotificationType::Test) => " · The channel works.".to_owned(),
        (None, _) => String::new(),
    };
    inert(&format!("Organization {}{about}", message.org))
}

/// What stands for the item's link.
pub fn place(item: &NotificationItem) -> String {
    inert(item.workspace.as_deref().unwrap_or("Organization"))
}

/// What stands for the message's own link, when only `shown` items precede it.
pub fn onward(message: &Notification, shown: usize) -> String {
    match message.items.len() - shown + message.omitted {
        0 => "Open in Interlock".to_owned(),
        left_out => format!("See {left_out} more in Interlock"),
    }
}
