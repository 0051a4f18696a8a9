//! Adds an entry to `ignore_changes`.

use hcl_edit::expr::Expression;
use hcl_edit::structure::Block;

use super::layout::{Edit, INDENT, Item, Source, range};
use super::{Difference, Obstacle, Step, values};

/// A map's key is ignored by itself. An item of a list is not, since the engines refuse to index a set.
pub(super) fn entry(difference: &Difference) -> Option<String> {
    match &difference.path[..] {
        [Step::Key(name), Step::Key(key), ..] => Some(format!("{name}[{}]", values::quoted(key))),
        [Step::Key(name), ..] => Some(name.clone()),
        _ => None,
    }
}

pub(super) fn edits(source: &Source<'_>, resource: &Block, entry: &str) -> Result<Vec<Edit>, Obstacle> {
    let mut edits = Vec::new();
    let Some(lifecycle) = resource.body.get_blocks("lifecycle").last() else {
        let block = format!("lifecycle {{\n{INDENT}ignore_changes = [{entry}]\n}}");
        source.add_to_block(resource, &[], &[block], &mut edits);
        return Ok(edits);
    };
    match lifecycle.body.get_attribute("ignore_changes").map(|argument| &argument.value) {
        None => source.add_to_block(lifecycle, &[("ignore_changes".to_owned(), format!("[{entry}]"))], &[], &mut edits),
        Some(Expression::Variable(all)) if all.as_str() == "all" => {}
        Some(whole @ Expression::Array(list)) => {
            let text = |item| &source.text[range(item)];
            if list.iter().all(|item| text(item) != entry) {
                let kept = list.iter().map(|item| Item { range: range(item), text: Some(text(item).to_owned()) });
                let longer =
                    source.collection(range(whole), &kept.collect::<Vec<_>>(), &[(list.len(), entry.to_owned())]);
                edits.push(Edit { range: range(whole), text: longer.ok_or(Obstacle::Expression)? });
            }
        }
        Some(_) => return Err(Obstacle::Expression),
    }
    Ok(edits)
}
