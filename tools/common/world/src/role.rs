//! What a node is for, from its extras, those of its mesh, its name, and the nodes above it.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use bakehouse_model::{Instance, Model, ModelMesh, Node};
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
    /// is in `denied`. The key may be in any letter case. A node's extras win over its mesh's, those over names, and
    /// `denied` over `granted`.
    pub fn role(&self, key: &str, granted: &[String], denied: &[String]) -> Result<Role<'_>> {
        let granted = Patterns::new(granted)?;
        let denied = Patterns::new(denied)?;
        let stated = self.models.iter().map(|model| read_stated(model, key, &granted, &denied));
        let stated = stated.collect::<Result<_>>()?;
        let warnings = granted.warnings().chain(denied.warnings()).filter(|_| self.sector.is_none()).collect();
        Ok(Role { world: self, stated, warnings })
    }
}

/// Whether each node of a lone model has a role, by the rules of [`World::role`].
pub fn nodes_with_role(model: &Model, key: &str, granted: &Patterns) -> Result<Vec<bool>> {
    let stated = read_stated(model, key, granted, &Patterns::new(&[])?)?;
    let has_role = |node: usize| model.ancestry(node).find_map(|above| stated[above]).unwrap_or(false);
    Ok((0..model.nodes.len()).map(has_role).collect())
}

/// What each node itself says about a role, if anything.
fn read_stated(model: &Model, key: &str, granted: &Patterns, denied: &Patterns) -> Result<Vec<Option<bool>>> {
    let by_name = granted.matches(model).into_iter().zip(denied.matches(model));
    let by_name = by_name.map(|(is_granted, is_denied)| (is_granted || is_denied).then_some(!is_denied));
    let mut stated: Vec<Option<bool>> = by_name.collect();
    for &Instance { node, mesh, .. } in model.instances.iter().filter(|instance| instance.number == 0) {
        let ModelMesh { name, extras, .. } = &model.meshes[mesh];
        let switch = read_switch(extras, key).with_context(|| format!("{}: mesh `{name}`", model.path.display()));
        stated[node] = switch?.or(stated[node]);
    }
    for (Node { name, extras, .. }, stated) in model.nodes.iter().zip(&mut stated) {
        let switch = read_switch(extras, key).with_context(|| format!("{}: node `{name}`", model.path.display()));
        *stated = switch?.or(*stated);
    }
    Ok(stated)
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

    /// Refuses a volume without a mesh. An editor may draw a box for an empty node, but its size is not exported.
    pub fn refuse_shapeless(&self) -> Result<()> {
        let world = self.world;
        let drawn: BTreeSet<NodeKey> = world.objects().map(|object| object.key).collect();
        let is_shapeless = |&&key: &&NodeKey| {
            self.holder(key) == Some(key) && world.node(key).children.is_empty() && !drawn.contains(&key)
        };
        if let Some(&key) = world.nodes().iter().find(is_shapeless) {
            let file = world.models[key.model].path.display();
            bail!("{file}: volume `{}` has no mesh; model it as a box", world.node(key).name);
        }
        Ok(())
    }

    fn nearest(&self, NodeKey { model, node }: NodeKey) -> Option<(usize, bool)> {
        self.world.models[model].ancestry(node).find_map(|above| Some((above, self.stated[model][above]?)))
    }
}

/// What some extras say of a key, in any letter case. Editors write a switch as a boolean, a number or text.
pub fn read_switch(extras: &Value, key: &str) -> Result<Option<bool>> {
    let mut found = None;
    for (written, value) in extras.as_object().into_iter().flatten().filter(|(name, _)| name.eq_ignore_ascii_case(key))
    {
        let is_on = match value {
            Value::Null => continue,
            Value::Bool(is_on) => *is_on,
            Value::Number(number) => number.as_f64() != Some(0.0),
            Value::String(text) if ["true", "yes", "1"].contains(&&*text.to_lowercase()) => true,
            Value::String(text) if ["false", "no", "0"].contains(&&*text.to_lowercase()) => false,
            other => bail!("it has extras.{written} = {other}; make it true or false"),
        };
        if let Some((earlier, _)) = found.replace((written, is_on)).filter(|&(_, was_on)| was_on != is_on) {
            bail!("its extras.{earlier} and extras.{written} disagree; remove one");
        }
    }
    Ok(found.map(|(_, is_on)| is_on))
}
