//! Finds where the statements of a body begin and end, knowing only brackets, strings, heredocs and comments.

use std::ops::Range;

/// An argument or a block.
pub(super) struct Statement {
    pub range: Range<usize>,
    /// The `=` after an argument's name.
    pub equals: Option<usize>,
    /// What stands between a block's braces.
    pub inside_braces: Option<Range<usize>>,
}

/// The statements in `range`, and the start of one that never ends.
pub(super) fn split(text: &str, range: Range<usize>) -> (Vec<Statement>, Option<usize>) {
    let mut scanner = Scanner { bytes: &text.as_bytes()[..range.end], at: range.start, open: Vec::new() };
    let mut statements = Vec::new();
    loop {
        scanner.at += scanner.rest().iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        let start = scanner.at;
        if start >= range.end {
            return (statements, None);
        }
        match scanner.statement() {
            Some(statement) => statements.push(statement),
            None => return (statements, Some(start)),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Open<'a> {
    /// Holds the byte that closes it.
    Bracket(u8),
    Quote,
    /// Holds the word that closes it.
    Heredoc(&'a [u8]),
}

struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
    open: Vec<Open<'a>>,
}

impl<'a> Scanner<'a> {
    fn statement(&mut self) -> Option<Statement> {
        let start = self.at;
        let (mut equals, mut opened, mut closed) = (None, None, None);
        while let Some(&byte) = self.rest().first() {
            match (byte, self.open.len()) {
                (b'\n', 0) => break,
                (b'=', 0) if opened.is_none() => _ = equals.get_or_insert(self.at),
                (b'{', 0) => _ = opened.get_or_insert(self.at + 1),
                (b'}', 1) if self.open == [Open::Bracket(b'}')] => _ = closed.get_or_insert(self.at),
                _ => {}
            }
            match self.open.last() {
                Some(Open::Quote) => self.step_in_quote()?,
                Some(Open::Heredoc(word)) => self.step_in_heredoc(word),
                _ => self.step_in_code()?,
            }
        }
        let inside_braces = opened.zip(closed).map(|(start, end)| start..end);
        self.open.is_empty().then_some(Statement { range: start..self.at, equals, inside_braces })
    }

    fn step_in_code(&mut self) -> Option<()> {
        let rest = self.rest();
        match rest {
            [b'#', ..] | [b'/', b'/', ..] => self.at += first_line(rest).len(),
            [b'/', b'*', after @ ..] => self.at += after.windows(2).position(|pair| pair == b"*/")? + 4,
            [b'<', b'<', ..] => {
                let line = first_line(rest);
                let word = line[2..].strip_prefix(b"-").unwrap_or(&line[2..]);
                self.enter(Open::Heredoc(word.trim_ascii()), line.len());
            }
            [b'"', ..] => self.enter(Open::Quote, 1),
            [b'{', ..] => self.enter(Open::Bracket(b'}'), 1),
            [b'[', ..] => self.enter(Open::Bracket(b']'), 1),
            [b'(', ..] => self.enter(Open::Bracket(b')'), 1),
            [closer @ (b'}' | b']' | b')'), ..] => {
                self.open.pop().filter(|open| *open == Open::Bracket(*closer))?;
                self.at += 1;
            }
            _ => self.at += 1,
        }
        Some(())
    }

    fn step_in_quote(&mut self) -> Option<()> {
        match self.rest() {
            [b'\n', ..] => return None,
            [b'\\', _, ..] => self.at += 2,
            [b'"', ..] => self.leave(1),
            _ => self.step_in_template(),
        }
        Some(())
    }

    fn step_in_heredoc(&mut self, word: &[u8]) {
        match self.rest() {
            [b'\n', next @ ..] if first_line(next).trim_ascii() == word => self.leave(1 + first_line(next).len()),
            _ => self.step_in_template(),
        }
    }

    fn step_in_template(&mut self) {
        match self.rest() {
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => self.at += 3,
            [b'$' | b'%', b'{', ..] => self.enter(Open::Bracket(b'}'), 2),
            _ => self.at += 1,
        }
    }

    fn enter(&mut self, open: Open<'a>, width: usize) {
        self.open.push(open);
        self.at += width;
    }

    fn leave(&mut self, width: usize) {
        self.open.pop();
        self.at += width;
    }

    fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }
}

fn first_line(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == b'\n').next().unwrap_or(bytes)
}
