//! The props as a GLB, and what they do to the ground as GeoJSON.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::Result;
use bakehouse_city::edits::Status;
use bakehouse_city::geojson::{Geometry, Properties};
use bakehouse_city::plane::Ring;
use bakehouse_city::rounded;
use bakehouse_files::pipelined;
use bakehouse_model::writer::{Glb, GlbFile, Node, NodeId, Prefabs, StoredPrefab, Transform};
use glam::{DVec3, Vec3};
use serde_json::{Value, json};

use crate::BakedProps;
use crate::placing::Placement;
use crate::rules::Rule;

/// Instances are gathered in squares of this side, so that an engine can cull them.
const TILE_M: f64 = 128.0;
/// The nodes of so many props are prepared while those before are stored.
const BATCH_SIZE: usize = 1024;

/// With no more digits than a rotation in single precision has.
fn written(transform: Transform) -> Transform {
    Transform {
        translation: transform.translation,
        ..Transform::from_f32(Vec3::ZERO, transform.rotation.as_quat(), Vec3::ONE)
    }
}

fn extras(placement: &Placement, rule: &Rule) -> Value {
    let route = (!placement.route.is_empty()).then(|| placement.route.iter().map(DVec3::to_array).collect::<Vec<_>>());
    let own = json!({
        "id": placement.id, "rule": rule.name, "status": placement.status, "reason": placement.reason,
        "group": placement.group, "role": placement.role, "route": route,
    });
    let mut extras = own.as_object().cloned().unwrap_or_default();
    extras.retain(|_, value| !value.is_null());
    rule.extras.iter().for_each(|(key, value)| _ = extras.entry(key).or_insert_with(|| value.clone()));
    extras.into()
}

fn node(placement: &Placement, rule: &Rule) -> Node {
    Node { transform: written(placement.transform), extras: extras(placement, rule), ..Node::named(&placement.id) }
}

/// Its lights and slots.
fn add_children(glb: &mut Glb, placement: &Placement, stored: Option<&StoredPrefab>) -> Vec<NodeId> {
    let mut children = stored.map_or(Vec::new(), |stored| stored.lights(glb, &placement.id));
    for (number, slot) in placement.variant.slots.iter().enumerate().filter(|_| stored.is_some()) {
        let id = format!("{}/slot-{}", placement.id, number + 1);
        let extras = json!({"id": id, "slot": slot.tag, "room": slot.room_m});
        let transform =
            written(Transform { translation: slot.at.map(rounded), rotation: slot.rotation, scale: DVec3::ONE });
        children.push(glb.node(Node { transform, extras, ..Node::named(id) }));
    }
    children
}

impl BakedProps<'_> {
    /// A node for each prop; or, when instanced, one for each model in each tile and for each prop that has more to say.
    pub fn to_glb(&self) -> Result<GlbFile> {
        let mut glb = Glb::new("bake-props");
        let mut prefabs = Prefabs::new(&self.rules.library);
        let mut stored = BTreeMap::new();
        let mut batches = BTreeMap::<_, Vec<&Placement>>::new();
        let mut roots = Vec::new();
        let props = &self.placed.props;
        let prepare = |index: usize| (&props[index], node(&props[index], &self.rules.list[props[index].rule]));
        pipelined(props.len(), BATCH_SIZE, prepare, |(placement, mut node)| {
            let key = (placement.rule, placement.role, &placement.variant.name);
            let own = match stored.entry(key) {
                _ if placement.status == Status::Flagged => None,
                Entry::Occupied(known) => Some(&*known.into_mut()),
                Entry::Vacant(entry) => {
                    Some(&*entry.insert(prefabs.store(&mut glb, key.2, &placement.variant.prefab, Value::Null)?))
                }
            };
            let is_batched = self.settings.instancing && own.is_some() && !placement.variant.prefab.parts.is_empty();
            if is_batched {
                let tile = (placement.transform.translation / TILE_M).floor().as_i64vec3();
                batches.entry((key, [tile.x, tile.z])).or_default().push(placement);
                let is_plain = placement.status == Status::Placed
                    && placement.group.is_none()
                    && placement.variant.slots.is_empty();
                if is_plain && !own.is_some_and(StoredPrefab::has_lights) {
                    return Ok(());
                }
            }
            node.children = add_children(&mut glb, placement, own);
            if let Some(own) = own.filter(|_| !is_batched) {
                node = own.draw(&mut glb, node);
            }
            roots.push(glb.node(node));
            anyhow::Ok(())
        })?;
        for ((key, [x, z]), placements) in batches {
            let rule = &self.rules.list[key.0];
            let origin = DVec3::new(x as f64, 0.0, z as f64) * TILE_M;
            let instances = placements
                .iter()
                .map(|it| Transform { translation: it.transform.translation - origin, ..it.transform });
            let mut extras = rule.extras.clone();
            extras.extend([
                ("rule".into(), json!(rule.name)),
                ("ids".into(), placements.iter().map(|it| it.id.as_str()).collect()),
            ]);
            let name = format!("{}/{}_{x}_{z}", rule.name, key.2);
            let node = Node {
                transform: Transform::at(origin),
                instances: instances.collect(),
                extras: extras.into(),
                ..Node::named(name)
            };
            let node = stored[&key].draw(&mut glb, node);
            roots.push(glb.node(node));
        }
        glb.finish_with_credit(roots, self.site.layout.credit.as_deref())
    }

    /// Each modifier's properties and outline. A prop that stands on the walkers' line is an obstacle.
    pub(crate) fn modifiers(&self) -> Vec<(Properties, Ring)> {
        let mut all = Vec::new();
        for placement in &self.placed.props {
            let Some(stand) = &placement.stand else { continue };
            let own = self.rules.list[placement.rule].modifiers.iter().filter(|_| placement.role.is_none());
            let has_hole = own.clone().any(|modifier| modifier.is_hole());
            let own = own.map(|it| {
                (
                    it.properties.clone(),
                    it.outline.as_ref().map_or(stand.outline.clone(), |ring| stand.spot.place(ring)),
                )
            });
            let obstacle = (stand.is_on_walking_line || has_hole)
                .then(|| (Properties::from_iter([("effect".into(), json!("obstacle"))]), stand.outline.clone()));
            for (number, (properties, outline)) in own.chain(obstacle).enumerate() {
                let id = format!("{}/modifier-{}", placement.id, number + 1);
                let head = [
                    ("kind".into(), json!("modifier")),
                    ("id".into(), json!(id)),
                    ("level".into(), json!(stand.level.unwrap_or(0))),
                ];
                all.push((
                    head.into_iter().chain(properties).collect(),
                    outline.into_iter().map(|at| at.map(rounded)).collect(),
                ));
            }
        }
        all
    }

    /// For `--modifiers` of `bake-ground` and `bake-traffic`, with a line for each feature.
    pub fn modifiers_geojson(&self) -> String {
        let feature = |(properties, outline): (Properties, Ring)| {
            json!({"type": "Feature", "properties": properties, "geometry": Geometry::of_shapes(&[vec![outline]])})
                .to_string()
        };
        let features: Vec<String> = self.modifiers().into_iter().map(feature).collect();
        format!("{{\"type\":\"FeatureCollection\",\"units\":\"metres\",\"features\":[\n{}\n]}}\n", features.join(",\n"))
    }
}
