//! The buildings as a GLB.

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_city::in_world;
use bakehouse_city::records::{AlleyRecord, BuildingRecord, Magnet, Place};
use bakehouse_city::rounded;
use bakehouse_model::Prefab;
use bakehouse_model::writer::{Glb, GlbFile, Node, NodeId, Prefabs, StoredPrefab, Transform};
use glam::DVec2;
use serde_json::{Value, json};

use crate::assembly::Assembly;
use crate::kit::Module;
use crate::lots::{ALLEY_WIDTH_M, Lots};
use crate::massing::Building;
use crate::site::Site;

pub struct Writer<'a> {
    glb: Glb,
    roots: Vec<NodeId>,
    prefabs: Prefabs<'a>,
    /// By the module's name.
    stored: BTreeMap<&'a str, StoredPrefab>,
    is_instanced: bool,
}

fn magnet_extras(magnets: &[Magnet]) -> Value {
    if magnets.is_empty() { Value::Null } else { json!({"magnets": magnets}) }
}

fn extras(site: &Site, building: &Building, assembly: &Assembly) -> Value {
    let lot = &building.lot;
    let places = |ring: &Vec<DVec2>| ring.iter().copied().map(Place).collect::<Vec<_>>();
    let record = BuildingRecord {
        id: lot.id.clone(),
        footprint: places(assembly.own_model.as_ref().map_or(&lot.shape[0], |(_, outline)| outline)),
        base: rounded(building.base_m),
        height: rounded(building.height_m()),
        courtyards: lot.shape[1..].iter().map(places).collect(),
        garden: lot.garden.as_ref().map_or(Vec::new(), |garden| places(&garden.shape[0])),
        doors: assembly.doors.iter().map(|door| door.map(Place)).collect(),
        passage: building.passage.map(|it| AlleyRecord { line: it.line().map(Place), width: it.width_m }),
    };
    let mut extras = json!(record);
    match building.model {
        Some(model) => extras["model"] = json!(model.name),
        None => {
            extras["style"] = json!(building.style.name());
            extras["floors"] = json!(building.floors.rows.len());
            extras["roof"] = json!(building.roof);
        }
    }
    if let Some(district) = site.district(lot.centre()) {
        extras["district"] = json!(district);
    }
    for (key, value) in lot.properties.iter().filter(|(key, _)| !BuildingRecord::KEYS.contains(&key.as_str())) {
        if extras.get(key).is_none() {
            extras[key] = value.clone();
        }
    }
    extras
}

impl<'a> Writer<'a> {
    pub fn new(site: &Site<'a>) -> Self {
        Self {
            glb: Glb::new("bake-buildings"),
            roots: Vec::new(),
            prefabs: Prefabs::new(&site.catalogue.library),
            stored: BTreeMap::new(),
            is_instanced: site.settings.instancing,
        }
    }

    /// Makes a node draw a module.
    fn module(&mut self, module: &'a Module, mut node: Node) -> Result<NodeId> {
        if !self.stored.contains_key(module.name.as_str()) {
            let stored =
                self.prefabs.store(&mut self.glb, &module.name, &module.prefab, magnet_extras(&module.magnets))?;
            self.stored.insert(&module.name, stored);
        }
        let stored = &self.stored[module.name.as_str()];
        node.extras = json!({"module": module.name, "role": module.role});
        node.children = stored.lights(&mut self.glb, &node.name);
        let node = stored.draw(&mut self.glb, node);
        Ok(self.glb.node(node))
    }

    fn modules(&mut self, id: &str, modules: &[(&'a Module, Transform)]) -> Result<Vec<NodeId>> {
        let mut nodes = Vec::new();
        let mut groups = BTreeMap::<&str, (&Module, Node)>::new();
        for &(module, transform) in modules {
            if self.is_instanced && module.prefab.lights.is_empty() {
                groups.entry(&module.name).or_insert_with(|| (module, Node::default())).1.instances.push(transform);
            } else {
                nodes.push((module, Node { transform, ..Node::default() }));
            }
        }
        let named = nodes.into_iter().chain(groups.into_values()).enumerate();
        named
            .map(|(number, (module, node))| self.module(module, Node { name: format!("{id}/{number}"), ..node }))
            .collect()
    }

    fn own_model(&mut self, id: &str, name: &str, prefab: &Prefab, transform: Transform) -> Result<NodeId> {
        let magnets = prefab.markers.iter().filter_map(|marker| {
            Some(Magnet::new(
                &marker.tag("magnet")?,
                marker.transform.w_axis.truncate(),
                marker.transform.z_axis.truncate(),
            ))
        });
        let stored = self.prefabs.store(&mut self.glb, name, prefab, magnet_extras(&magnets.collect::<Vec<_>>()))?;
        let children = stored.lights(&mut self.glb, id);
        let node = stored.draw(&mut self.glb, Node { transform, children, ..Node::named(format!("{id}/model")) });
        Ok(self.glb.node(node))
    }

    /// Takes the assembly's generated mesh, whose memory then serves the next.
    pub fn add(&mut self, site: &Site, building: &Building, assembly: &mut Assembly<'a>) -> Result<()> {
        let extras = extras(site, building, assembly);
        let id = &building.lot.id;
        let mut children = self.modules(id, &assembly.modules)?;
        if let Some((model, &(transform, _))) = building.model.zip(assembly.own_model.as_ref()) {
            children.push(self.own_model(id, &model.name, &model.prefab, transform)?);
        }
        let shell = std::mem::take(&mut assembly.shell.primitives);
        let mesh = self.prefabs.mesh(&mut self.glb, id, shell, magnet_extras(&assembly.magnets))?;
        let node = Node { transform: Transform::at(assembly.origin), mesh, children, extras, ..Node::named(id) };
        self.roots.push(self.glb.node(node));
        Ok(())
    }

    /// Adds a node for each alley.
    pub fn finish(mut self, site: &Site, lots: &Lots) -> Result<GlbFile> {
        for alley in &lots.alleys {
            let extras =
                json!({"id": alley.id, "alley": AlleyRecord { line: alley.line.map(Place), width: ALLEY_WIDTH_M }});
            let transform = Transform::at(in_world(alley.line[0], site.ground_m(alley.line[0])).map(rounded));
            self.roots.push(self.glb.node(Node { transform, extras, ..Node::named(&alley.id) }));
        }
        self.glb.finish_with_credit(self.roots, site.layout.credit.as_deref())
    }
}
