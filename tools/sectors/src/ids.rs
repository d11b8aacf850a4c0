//! Gives each node an id that is the same in every sector, and stays so through edits elsewhere.

use bakehouse_world::{NodeKey, World};
use serde_json::Value;

/// By model and node: the id that a node gets, unless it has one of its own.
pub struct Ids(Vec<Vec<Option<String>>>);

impl Ids {
    /// A node's id is its name. One without a name is numbered among its parent's children, or in its model.
    pub fn new(world: &World, model_names: &[String]) -> Self {
        let mut stated = Vec::new();
        let mut given = Vec::new();
        for (model, model_name) in world.models.iter().zip(model_names) {
            let mut ids: Vec<Option<String>> = vec![None; model.nodes.len()];
            let mut pending = vec![(model_name.clone(), &model.roots)];
            while let Some((above, children)) = pending.pop() {
                for (number, &child) in children.iter().enumerate() {
                    let node = &model.nodes[child];
                    let name =
                        if node.name.trim().is_empty() { format!("{above}/{number}") } else { node.name.clone() };
                    pending.extend((!node.children.is_empty()).then(|| (name.clone(), &node.children)));
                    match &node.extras["id"] {
                        Value::Null => ids[child] = Some(name),
                        Value::String(text) => stated.push(text.clone()),
                        number => stated.push(number.to_string()),
                    }
                }
            }
            given.push(ids);
        }
        bakehouse_files::make_unique(stated.iter_mut().chain(given.iter_mut().flatten().flatten()));
        Self(given)
    }

    /// A node's extras, with its id.
    pub fn extras(&self, world: &World, key: NodeKey) -> Value {
        let mut extras = world.node(key).extras.as_object().cloned().unwrap_or_default();
        extras.extend(self.0[key.model][key.node].as_deref().map(|id| ("id".to_owned(), id.into())));
        extras.into()
    }
}
