//! A listing as rows: CSV as spreadsheets save it, one identifier per line, or the text output of AWS's command line.

use super::Listed;
use super::aws::Arn;
use super::listing::{Field, ListingError};

/// Room for a title, a date and a hint at the separator.
const ROWS_ABOVE_HEADER: usize = 10;

struct Row {
    line: u64,
    cells: Vec<String>,
}

pub(super) fn read(text: &str) -> Result<Vec<Listed>, ListingError> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    // The separator is the one that finds the most columns of a header, or else the most ARNs.
    let merit = |rows: &Vec<Row>| {
        let columns = header(rows).map_or(0, |at| fields(&rows[at]).iter().flatten().count());
        (
            columns,
            rows.iter().flat_map(|row| &row.cells).filter(|cell| is_plain_arn(cell)).count(),
            rows.first().map(|row| row.cells.len()),
        )
    };
    let readings = [b'\t', b';', b','].map(|separator| rows(&text, separator));
    let rows = readings.into_iter().max_by_key(merit).unwrap_or_default();
    let mut objects = Vec::new();
    match header(&rows) {
        Some(at) => {
            let (head, fields) = (&rows[at], fields(&rows[at]));
            for row in rows[at + 1..].iter().filter(|row| row.cells != head.cells) {
                objects.push(under_header(head, &fields, row).map_err(|why| row.error(why))?);
            }
        }
        None if rows.is_empty() => return Err(ListingError("it is empty".to_owned())),
        None => rows.iter().try_for_each(|row| add_bare(row, &mut objects).map_err(|why| row.error(why)))?,
    }
    Ok(objects)
}

fn rows(text: &str, separator: u8) -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes());
    let row = |record: csv::StringRecord| Row {
        line: record.position().map_or(0, csv::Position::line),
        cells: record.iter().map(cell).collect(),
    };
    let is_remark = |first: &String| first.starts_with('#') || first.to_lowercase().starts_with("sep=");
    let has_content =
        |row: &Row| row.cells.iter().any(|cell| !cell.is_empty()) && !row.cells.first().is_some_and(is_remark);
    reader.into_records().flatten().map(row).filter(has_content).collect()
}

/// Without what makes a spreadsheet keep a value as text.
fn cell(text: &str) -> String {
    let text = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{200b}');
    let quoted = text.strip_prefix('=').unwrap_or(text).strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    quoted.unwrap_or(text).trim_start_matches('\'').to_owned()
}

fn fields(row: &Row) -> Vec<Option<Field>> {
    row.cells.iter().map(|cell| Field::named(cell)).collect()
}

fn header(rows: &[Row]) -> Option<usize> {
    let names_identifiers = |row: &Row| fields(row).iter().any(|field| matches!(field, Some(Field::Arn | Field::Id)));
    rows.iter()
        .take(ROWS_ABOVE_HEADER)
        .take_while(|row| !row.cells.iter().any(|cell| is_plain_arn(cell)))
        .position(names_identifiers)
}

fn under_header(head: &Row, fields: &[Option<Field>], row: &Row) -> Result<Listed, &'static str> {
    let mut listed = Listed::default();
    for ((name, field), cell) in head.cells.iter().zip(fields).zip(&row.cells) {
        match (field, name.split_once(':')) {
            (Some(field), _) => listed.set(*field, cell)?,
            // Tag Editor's export marks a missing tag so.
            (None, Some((kind, key)))
                if kind.eq_ignore_ascii_case("tag") && !["", "(not tagged)"].contains(&cell.as_str()) =>
            {
                listed.tags.insert(key.trim().to_owned(), cell.clone());
            }
            _ => {}
        }
    }
    checked(listed)
}

fn add_bare(row: &Row, objects: &mut Vec<Listed>) -> Result<(), &'static str> {
    if let ([kind, key, value], Some(last)) = (&row.cells[..], objects.last_mut())
        && kind == "TAGS"
    {
        last.tags.insert(key.clone(), value.clone());
        return Ok(());
    }
    let mut identifiers: Vec<&String> = row.cells.iter().filter(|cell| Arn::parse(cell).is_some()).collect();
    if identifiers.is_empty() {
        identifiers = row.cells.iter().filter(|cell| !cell.is_empty()).collect();
        if identifiers.len() > 1
            || identifiers
                .iter()
                .any(|cell| cell.contains(' ') || cell.ends_with(':') || cell.starts_with(['-', '|', '<']))
        {
            return Err("is not one identifier, and no header names the columns");
        }
    }
    for identifier in identifiers {
        let mut listed = Listed::default();
        listed.set(Field::Id, identifier)?;
        objects.push(checked(listed)?);
    }
    Ok(())
}

fn checked(listed: Listed) -> Result<Listed, &'static str> {
    let identifier = listed.identifier();
    if identifier.is_empty() {
        Err("has neither an ARN nor an id")
    } else if identifier.contains('\n') {
        Err("opens a quotation that does not end on it")
    } else if identifier.contains("E+") && identifier.replace(',', ".").parse::<f64>().is_ok() {
        Err("has an id that a spreadsheet has rounded, so format that column as text and export it again")
    } else {
        Ok(listed)
    }
}

fn is_plain_arn(cell: &str) -> bool {
    Arn::parse(cell).is_some() && !cell.contains([',', ';', '\t'])
}

impl Row {
    fn error(&self, why: &str) -> ListingError {
        ListingError(format!("line {} {why}", self.line))
    }
}
