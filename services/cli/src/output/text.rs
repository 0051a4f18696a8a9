//! One line of styled text that is safe to print.

use std::io::Write;
use std::ops::Add;

use anstyle::{AnsiColor, Style};
use interlock_review::outline::{spelled_out, steers_a_display};
use unicode_width::UnicodeWidthStr;

/// Characters that a terminal would act on are spelled out as it is made, as in `\u{1b}`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Text {
    spans: Vec<(Tone, String)>,
}

/// What a piece of text means. Colour only ever repeats what the words say.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Caution,
    Danger,
    Command,
}

impl Tone {
    pub fn of(self, text: impl AsRef<str>) -> Text {
        let text = spelled_out(text.as_ref());
        Text { spans: if text.is_empty() { Vec::new() } else { vec![(self, text)] } }
    }

    fn style(self) -> Style {
        match self {
            Tone::Plain => Style::new(),
            Tone::Strong => Style::new().bold(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Caution => AnsiColor::Yellow.on_default(),
            Tone::Danger => AnsiColor::Red.on_default().bold(),
            Tone::Command => AnsiColor::Cyan.on_default(),
        }
    }
}

impl Text {
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// How many columns of a terminal it takes.
    pub fn width(&self) -> usize {
        self.spans.iter().map(|(_, text)| text.width()).sum()
    }

    pub fn render(&self, colour: bool) -> String {
        let paint = |(tone, text): &(Tone, String)| {
            let style = if colour { tone.style() } else { Style::new() };
            format!("{style}{text}{style:#}")
        };
        self.spans.iter().map(paint).collect()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        Tone::Plain.of(text)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Text {
        Tone::Plain.of(text)
    }
}

impl<T: Into<Text>> From<Option<T>> for Text {
    fn from(text: Option<T>) -> Text {
        text.map(Into::into).unwrap_or_default()
    }
}

impl<T: Into<Text>> Add<T> for Text {
    type Output = Text;

    fn add(mut self, more: T) -> Text {
        self.spans.extend(more.into().spans);
        self
    }
}

/// Keeps lines and tabs, and spells out the rest.
pub fn harmless_lines(text: &str) -> String {
    escape(&text.replace("\r\n", "\n"), |c| c.escape_default().to_string(), &['\n', '\t'])
}

/// The same JSON value. What is escaped here can occur only inside its strings.
pub fn harmless_json(json: &str) -> String {
    escape(json, |c| format!("\\u{:04x}", u32::from(c)), &['\n', '\r', '\t'])
}

/// Applies [`harmless_json`] to what `serde_json` writes, which is never a part of a character.
pub struct HarmlessJson<W>(pub W);

impl<W: Write> Write for HarmlessJson<W> {
    fn write(&mut self, json: &[u8]) -> std::io::Result<usize> {
        // `serde_json` escapes the control characters below the space itself.
        if json.iter().all(|byte| *byte <= b'~') {
            self.0.write_all(json)?;
        } else {
            self.0.write_all(harmless_json(&String::from_utf8_lossy(json)).as_bytes())?;
        }
        Ok(json.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }
}

fn escape(text: &str, spell: impl Fn(char) -> String, kept: &[char]) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if steers_a_display(c) && !kept.contains(&c) { escaped.push_str(&spell(c)) } else { escaped.push(c) }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "a\u{1b}[2J\u{9b}1m\r\u{7}\u{202e}b\nc";

    #[test]
    fn text_cannot_steer_a_terminal() {
        assert_eq!(Text::from(HOSTILE).render(true), r"a\u{1b}[2J\u{9b}1m\r\u{7}\u{202e}b\nc");
        assert_eq!(Text::from(r#"größe "x" \ 日本"#).render(true), r#"größe "x" \ 日本"#);
    }

    #[test]
    fn a_log_keeps_its_lines_and_tabs() {
        assert_eq!(harmless_lines("a\tb\r\n\u{1b}[1mc\rd\n"), "a\tb\n\\u{1b}[1mc\\rd\n");
    }

    #[test]
    fn json_keeps_its_value() {
        let value = serde_json::json!({"reason": HOSTILE});
        let mut printed = Vec::new();
        serde_json::to_writer_pretty(HarmlessJson(&mut printed), &value).unwrap();
        let printed = String::from_utf8(printed).unwrap();
        assert!(!printed.contains(|c| c != '\n' && steers_a_display(c)));
        assert_eq!(serde_json::from_str::<serde_json::Value>(&printed).unwrap(), value);
    }

    #[test]
    fn colour_is_only_added_on_request() {
        let text = Tone::Good.of("done") + ".";
        assert_eq!(text.render(false), "done.");
        assert_eq!(text.render(true), "\u{1b}[32mdone\u{1b}[0m.");
    }
}
