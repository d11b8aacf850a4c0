//! The props, and a picture of each rule's models, for `bake-picker`.

use anyhow::Result;
use bakehouse_city::choices::{Choices, Picture, Prop, PropRule};
use bakehouse_city::edits::Status;
use bakehouse_city::rounded;
use bakehouse_model::writer::{Glb, Node, Prefabs};
use bakehouse_world::Thumbnails;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::BakedProps;
use crate::placing::Placement;
use crate::rules::{Rule, Variant};

/// A pattern may name a model several times.
fn distinct_variants(rule: &Rule) -> Vec<&Variant> {
    let is_first =
        |&(index, variant): &(usize, &Variant)| rule.variants[..index].iter().all(|other| other.name != variant.name);
    rule.variants.iter().enumerate().filter(is_first).map(|(_, variant)| variant).collect()
}

impl BakedProps<'_> {
    /// What `--choices-output` writes.
    pub fn choices(&self) -> Result<Choices> {
        let thumbnails = Thumbnails::default();
        let rules: Vec<_> = self.rules.list.par_iter().map(|rule| self.describe_rule(rule, &thumbnails)).collect();
        let prop_rules: Vec<PropRule> = rules.into_iter().collect::<Result<_>>()?;
        let describe = |placement: &Placement| {
            let model =
                prop_rules[placement.rule].models.iter().position(|(model, _)| model.name == placement.variant.name);
            let at = placement.transform.translation.to_array().map(rounded);
            Prop(placement.id.clone(), placement.rule, model, at, placement.status != Status::Placed)
        };
        // Spawn points and throwables come and go with their member.
        let props = self.placed.props.iter().filter(|placement| placement.role.is_none()).map(describe).collect();
        Ok(Choices { props, prop_rules, problems: self.placed.problems.clone(), ..Choices::default() })
    }

    fn describe_rule(&self, rule: &Rule, thumbnails: &Thumbnails) -> Result<PropRule> {
        let draw = |variant: &Variant| {
            let mut glb = Glb::new("bake-props");
            let stored =
                Prefabs::new(&self.rules.library).store(&mut glb, &variant.name, &variant.prefab, Value::Null)?;
            let node = stored.draw(&mut glb, Node::named("prop"));
            let root = glb.node(node);
            let picture = thumbnails.draw(&glb.finish(vec![root], Value::Null)?)?;
            Ok((Picture::new(&variant.name, picture), rounded(variant.extent().size().y)))
        };
        let on = json!(rule.on).as_str().unwrap_or_default().to_owned();
        let fixing = rule.tag.clone().or(rule.wall_height_m.map(|_| "wall".to_owned()));
        Ok(PropRule {
            name: rule.name.clone(),
            mount: fixing.map_or(on.clone(), |fixing| format!("{on} {fixing}")),
            on,
            is_encounter: rule.group.is_some(),
            districts: rule.filter.districts.clone(),
            streets: rule.filter.streets.clone(),
            classes: rule.filter.classes.clone(),
            levels: rule.filter.levels.clone(),
            models: distinct_variants(rule).into_iter().map(draw).collect::<Result<_>>()?,
        })
    }
}
