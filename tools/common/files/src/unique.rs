//! Makes ids differ.

use foldhash::{HashMap, HashSet};

/// Adds `~2`, `~3` and so on to the later ones of ids that are alike, as when two streets meet twice.
pub fn make_unique<'a>(ids: impl IntoIterator<Item = &'a mut String>) {
    let ids: Vec<&mut String> = ids.into_iter().collect();
    let given: HashSet<String> = ids.iter().map(|id| id.to_string()).collect();
    let mut counts = HashMap::<String, usize>::default();
    for id in ids {
        let count = counts.entry(id.clone()).or_default();
        *count += 1;
        if *count > 1 {
            while given.contains(&format!("{id}~{count}")) {
                *count += 1;
            }
            *id = format!("{id}~{count}");
        }
    }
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
