//! What each node is for, from its extras, its name, and the nodes above it.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use bakehouse_model::{Model, Node};
use serde_json::{Number, Value};

/// Node names, with `*` and `?` as wildcards. A role also holds for everything below a node.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    /// These hide whatever their size.
    pub occluders: Vec<String>,
    /// These hide nothing.
    pub non_occluders: Vec<String>,
    /// These are never reported.
    pub non_targets: Vec<String>,
    /// These can be opened and closed.
    pub gates: Vec<String>,
    /// These are boxes that cameras stay in, and are not drawn.
    pub view_volumes: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Roles {
    pub id: u64,
    /// `None` leaves it to the surface's size.
    pub occluder: Option<bool>,
    pub target: bool,
    /// The node that stands for the whole gate.
    pub gate: Option<usize>,
    pub view_volume: bool,
}

pub fn assign(model: &Model, patterns: &Patterns, warnings: &mut Vec<String>) -> Result<Vec<Roles>> {
    let mut said = |key: &str, yes: &[String], no: &[String]| -> Result<Vec<Option<bool>>> {
        let (yes, no) = (matches(model, yes, warnings)?, matches(model, no, warnings)?);
        let own =
            |(index, node): (usize, &Node)| Ok(flag(node, key)?.or((yes[index] || no[index]).then_some(!no[index])));
        model.nodes.iter().enumerate().map(own).collect()
    };
    let occluder = said("occluder", &patterns.occluders, &patterns.non_occluders)?;
    let target = said("target", &[], &patterns.non_targets)?;
    let gate = said("gate", &patterns.gates, &[])?;
    let view_volume = said("view_volume", &patterns.view_volumes, &[])?;

    let roles = |(index, node): (usize, &Node)| {
        let nearest = |said: &[Option<bool>]| model.lineage(index).find_map(|above| Some((above, said[above]?)));
        Ok(Roles {
            id: id_of(node)?.unwrap_or(index as u64),
            occluder: nearest(&occluder).map(|(_, is)| is),
            target: nearest(&target).is_none_or(|(_, is)| is),
            gate: nearest(&gate).and_then(|(node, is)| is.then_some(node)),
            view_volume: nearest(&view_volume).is_some_and(|(_, is)| is),
        })
    };
    let roles: Vec<Roles> = model.nodes.iter().enumerate().map(roles).collect::<Result<_>>()?;
    warnings.extend(shared_id(model, &roles));
    Ok(roles)
}

fn matches(model: &Model, patterns: &[String], warnings: &mut Vec<String>) -> Result<Vec<bool>> {
    let mut matched = vec![false; model.nodes.len()];
    for written in patterns {
        let found = model.nodes_named(written)?;
        if found.is_empty() {
            warnings.push(format!("no node's name matches `{written}`"));
        }
        found.into_iter().for_each(|node| matched[node] = true);
    }
    Ok(matched)
}

/// Editors write a switch as a boolean, a number or text.
fn flag(node: &Node, key: &str) -> Result<Option<bool>> {
    Ok(Some(match &node.extras[key] {
        Value::Null => return Ok(None),
        Value::Bool(is) => *is,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) if ["true", "yes", "1"].contains(&&*text.to_lowercase()) => true,
        Value::String(text) if ["false", "no", "0"].contains(&&*text.to_lowercase()) => false,
        other => bail!("node `{}` has extras.{key} = {other}; make it true or false", node.name),
    }))
}

/// A number as an id. Godot and Lua write every number with a point, and a larger such number may have been rounded.
pub fn exact_id(number: &Number) -> Option<u64> {
    let whole = number.as_f64().filter(|id| id.fract() == 0.0 && (0.0..9e15).contains(id)).map(|id| id as u64);
    number.as_u64().or(whole)
}

fn id_of(node: &Node) -> Result<Option<u64>> {
    let id = &node.extras["id"];
    match id.as_number().and_then(exact_id).or_else(|| id.as_str()?.trim().parse().ok()) {
        None if !id.is_null() => bail!("node `{}` has extras.id = {id}; make it a whole number, 0 or more", node.name),
        id => Ok(id),
    }
}

/// Levels of detail may well share an id, but a copied node or a clash with an index does so by accident.
fn shared_id(model: &Model, roles: &[Roles]) -> Option<String> {
    let mut owners = BTreeMap::new();
    model.instances.iter().find_map(|instance| {
        let id = roles[instance.node].id;
        let other = owners.insert(id, instance.node).filter(|&other| other != instance.node)?;
        let [first, second] = [other, instance.node].map(|node| &model.nodes[node].name);
        Some(format!(
            "some nodes share an id and are reported as one, such as `{first}` and `{second}`, which are both {id}"
        ))
    })
}
