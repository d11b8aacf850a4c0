//! The ids by which a game knows a level's objects.

use std::collections::BTreeMap;
use std::hash::Hasher;

use anyhow::{Result, anyhow};
use fnv::FnvHasher;
use serde_json::Value;

use crate::{NodeKey, World};

/// A double holds every whole number below this, so JavaScript, Lua and GDScript read such an id unchanged.
const MAX_EXACT_DOUBLE: u64 = 1 << 53;
/// The ids of texts lie from here to twice this, far above any node's index.
const FIRST_TEXT_ID: u64 = 1 << 52;
/// A default id has its model's number above this many bits of node index.
const NODE_INDEX_BITS: u32 = 32;

/// The id that a value stands for: a whole number, which may be written as text, or the hash of any other text.
pub fn parse_id(value: &Value) -> Option<u64> {
    match value {
        Value::Number(number) => number.as_u64().or_else(|| whole(number.as_f64()?)),
        Value::String(text) if text.trim().is_empty() => None,
        Value::String(text) => Some(text.trim().parse().unwrap_or_else(|_| text_id(text))),
        _ => None,
    }
}

/// Godot and Lua write every number with a point. A larger such number may have been rounded.
fn whole(number: f64) -> Option<u64> {
    (number.fract() == 0.0 && (0.0..MAX_EXACT_DOUBLE as f64).contains(&number)).then_some(number as u64)
}

/// By 64-bit FNV-1a (Fowler, Noll and Vo), which a game can repeat in three lines.
fn text_id(text: &str) -> u64 {
    let mut hasher = FnvHasher::default();
    hasher.write(text.as_bytes());
    FIRST_TEXT_ID + hasher.finish() % FIRST_TEXT_ID
}

impl World {
    /// A node's `extras.id`. Without one it is the node's index in its file, plus 2³² for each model before that file.
    pub fn id(&self, key: NodeKey) -> Result<u64> {
        let node = self.node(key);
        match &node.extras["id"] {
            Value::Null => Ok(((key.model as u64) << NODE_INDEX_BITS) + key.node as u64),
            stated => parse_id(stated).ok_or_else(|| {
                let file = self.models[key.model].path.display();
                anyhow!(
                    "{file}: node `{}` has extras.id = {stated}; make it a whole number, 0 or more, or a text",
                    node.name
                )
            }),
        }
    }

    /// A warning if two objects have one id. Levels of detail may well, but a copied node does so by accident.
    pub fn shared_id_warning(&self) -> Result<Option<String>> {
        let mut owners = BTreeMap::new();
        for object in self.objects() {
            let id = self.id(object.key)?;
            if let Some(other) = owners.insert(id, object.key) {
                let [first, second] = [other, object.key].map(|key| &self.node(key).name);
                return Ok(Some(format!(
                    "some nodes share an id and are reported as one, such as `{first}` and `{second}`, which are both {id}"
                )));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_number_is_itself_however_it_is_written() {
        assert_eq!([json!(12), json!(12.0), json!(" 12 ")].each_ref().map(parse_id), [Some(12); 3]);
        assert_eq!(parse_id(&json!(u64::MAX)), Some(u64::MAX));
        for refused in [json!(-1), json!(1.5), json!(1e17), json!(""), json!(true)] {
            assert_eq!(parse_id(&refused), None, "{refused}");
        }
    }

    #[test]
    fn a_text_has_the_published_hash_and_survives_a_double() {
        // FNV-1a of "foobar" is 0x85944171f73967e8.
        let id = parse_id(&json!("foobar")).unwrap();
        assert_eq!(id, 0x14_4171_f739_67e8);
        assert_eq!(parse_id(&json!(id as f64)), Some(id));
    }
}
