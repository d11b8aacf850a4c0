//! What a node is for, from its extras, its name, and the nodes above it.

use anyhow::{Result, bail};
use bakehouse_model::{Model, Node};
use serde_json::Value;

use crate::{NodeKey, Patterns, World};

/// Which of a world's nodes have one role, such as occluder or gate.
pub struct Role<'a> {
    world: &'a World,
    /// By model and node: what the node itself says, if anything.
    stated: Vec<Vec<Option<bool>>>,
    /// One for each pattern that matched nothing.
    pub warnings: Vec<String>,
}

impl World {
    /// A node has the role if `extras.KEY` is true or its name is in `granted`, and lacks it if that is false or its name
    /// is in `denied`. Extras win over names, and `denied` over `granted`.
    pub fn role(&self, key: &str, granted: &[String], denied: &[String]) -> Result<Role<'_>> {
        let granted = Patterns::new(granted)?;
        let denied = Patterns::new(denied)?;
        let stated_in = |model: &Model| {
            let by_name = granted.matches(model).into_iter().zip(denied.matches(model));
            let by_name = by_name.map(|(is_granted, is_denied)| (is_granted || is_denied).then_some(!is_denied));
            model.nodes.iter().zip(by_name).map(|(node, by_name)| Ok(switch(model, node, key)?.or(by_name))).collect()
        };
        let stated = self.models.iter().map(|model| stated_in(model)).collect::<Result<_>>()?;
        Ok(Role { world: self, stated, warnings: granted.warnings().chain(denied.warnings()).collect() })
    }
}

impl Role<'_> {
    /// Whether a node has the role, as the nearest node at or above it says; `None` if none does.
    pub fn of(&self, key: NodeKey) -> Option<bool> {
        self.nearest(key).map(|(_, has_role)| has_role)
    }

    /// The node from which this one has the role: itself, or one above it.
    pub fn holder(&self, key: NodeKey) -> Option<NodeKey> {
        self.nearest(key).and_then(|(node, has_role)| has_role.then_some(NodeKey { node, ..key }))
    }

    fn nearest(&self, NodeKey { model, node }: NodeKey) -> Option<(usize, bool)> {
        self.world.models[model].ancestry(node).find_map(|above| Some((above, self.stated[model][above]?)))
    }
}

/// Editors write a switch as a boolean, a number or text.
fn switch(model: &Model, node: &Node, key: &str) -> Result<Option<bool>> {
    Ok(Some(match &node.extras[key] {
        Value::Null => return Ok(None),
        Value::Bool(is_on) => *is_on,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) if ["true", "yes", "1"].contains(&&*text.to_lowercase()) => true,
        Value::String(text) if ["false", "no", "0"].contains(&&*text.to_lowercase()) => false,
        other => {
            bail!("{}: node `{}` has extras.{key} = {other}; make it true or false", model.path.display(), node.name)
        }
    }))
}
