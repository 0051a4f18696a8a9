//! Native HCL syntax.
//!
//! The parser rejects a few valid expressions. A text that it rejects is therefore cut into statements, which are
//! parsed one by one, down to the single argument that is at fault.

use std::ops::Range;

use hcl_edit::Span;
use hcl_edit::parser::parse_body;
use hcl_edit::structure::{self, Structure};

use super::statements::{self, Statement};
use super::{Argument, Block, Body, Parsed};
use crate::text::Lines;

/// How deep into blocks a rejected text is taken apart. Each level parses its text again.
const MAX_DEPTH: usize = 16;

pub(super) fn parse(text: &str) -> Parsed {
    let mut reader = Reader { text, lines: Lines::of(text), broken_at: None };
    let body = reader.whole(0..text.len()).unwrap_or_else(|| reader.piecewise(0..text.len(), 0));
    Parsed { body, broken_at: reader.broken_at }
}

struct Reader<'a> {
    text: &'a str,
    lines: Lines,
    broken_at: Option<u32>,
}

impl Reader<'_> {
    fn whole(&self, range: Range<usize>) -> Option<Body> {
        let body = parse_body(&self.text[range.clone()]).ok()?;
        Some(self.convert(body, range.start))
    }

    fn convert(&self, parsed: structure::Body, offset: usize) -> Body {
        let line = |span: Option<Range<usize>>| self.lines.at(offset + span.map_or(0, |span| span.start));
        let mut body = Body::default();
        for structure in parsed {
            match structure {
                Structure::Attribute(attribute) => {
                    let span = attribute.value.span().unwrap_or_default();
                    body.arguments.push(Argument {
                        name: attribute.key.as_str().to_owned(),
                        line: line(attribute.key.span()),
                        source: self.text.get(offset + span.start..offset + span.end).unwrap_or_default().to_owned(),
                        expression: Some(attribute.value),
                    });
                }
                Structure::Block(block) => body.blocks.push(Block {
                    kind: block.ident.as_str().to_owned(),
                    labels: labels(&block),
                    line: line(block.ident.span()),
                    body: self.convert(block.body, offset),
                }),
            }
        }
        body
    }

    fn piecewise(&mut self, range: Range<usize>, depth: usize) -> Body {
        let mut body = Body::default();
        let (statements, unfinished) = statements::split(self.text, range);
        for statement in statements {
            match self.whole(statement.range.clone()).or_else(|| self.rejected(&statement, depth)) {
                Some(part) => {
                    body.arguments.extend(part.arguments);
                    body.blocks.extend(part.blocks);
                }
                None => self.give_up(statement.range.start),
            }
        }
        if let Some(offset) = unfinished {
            self.give_up(offset);
        }
        body
    }

    fn rejected(&mut self, statement: &Statement, depth: usize) -> Option<Body> {
        let start = statement.range.start;
        let line = self.lines.at(start);
        if let Some(equals) = statement.equals {
            // Only blocks belong at the top of a file.
            if depth == 0 {
                return None;
            }
            let head = parse_body(&format!("{}= 0", &self.text[start..equals])).ok()?;
            let name = head.attributes().next()?.key.as_str().to_owned();
            let source = self.text[equals + 1..statement.range.end].trim().to_owned();
            return Some(Body { arguments: vec![Argument { name, line, source, expression: None }], blocks: vec![] });
        }
        let inside = statement.inside_braces.clone().filter(|_| depth < MAX_DEPTH)?;
        let shell = format!("{}{}", &self.text[start..inside.start], &self.text[inside.end..statement.range.end]);
        let head = parse_body(&shell).ok()?.into_blocks().next()?;
        let body = self.piecewise(inside, depth + 1);
        let block = Block { kind: head.ident.as_str().to_owned(), labels: labels(&head), line, body };
        Some(Body { arguments: vec![], blocks: vec![block] })
    }

    fn give_up(&mut self, offset: usize) {
        self.broken_at.get_or_insert(self.lines.at(offset));
    }
}

fn labels(block: &structure::Block) -> Vec<String> {
    block.labels.iter().map(|label| label.as_str().to_owned()).collect()
}
