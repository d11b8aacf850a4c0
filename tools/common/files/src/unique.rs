//! Makes ids differ.

use foldhash::HashMap;

/// Adds `~2`, `~3` and so on to the later ones of ids that are alike, as when two streets meet twice.
pub fn make_unique<'a>(ids: impl IntoIterator<Item = &'a mut String>) {
    let mut ids: Vec<&mut String> = ids.into_iter().collect();
    // For each id that was given, the last number that one like it has got.
    let mut counts: HashMap<&str, usize> = ids.iter().map(|id| (id.as_str(), 0)).collect();
    if counts.len() == ids.len() {
        return;
    }
    let mut renamed = Vec::new();
    for (index, id) in ids.iter().enumerate() {
        let mut count = counts[id.as_str()] + 1;
        if count > 1 {
            while counts.contains_key(format!("{id}~{count}").as_str()) {
                count += 1;
            }
            renamed.push((index, format!("{id}~{count}")));
        }
        counts.insert(id, count);
    }
    renamed.into_iter().for_each(|(index, id)| *ids[index] = id);
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_suffix_never_makes_an_id_that_is_taken() {
        let mut ids = ["a", "a", "a~2", "b"].map(String::from);
        super::make_unique(&mut ids);
        assert_eq!(ids, ["a", "a~3", "a~2", "b"]);
    }
}
