//! Tells a game which triangles each cluster has.

use anyhow::Result;
use bakehouse_files::Inputs;
use bakehouse_geometry::Bounds;
use bakehouse_model::writer::{Glb, Import, Node, Transform};
use bakehouse_world::World;
use serde_json::{Map, Value, json};

use crate::level::{Level, LevelObject};

/// The triangles of each cluster, as JSON.
pub fn clusters_json(level: &Level) -> String {
    let entry = |LevelObject { id, name, part, cluster, .. }: &LevelObject| {
        Some(json!({"id": id, "name": name, "part": part, "triangles": cluster.as_ref()?}))
    };
    level.objects.iter().filter_map(entry).collect::<Value>().to_string() + "\n"
}

/// The level with a node for each object. The targets come first, so each has the index that queries give it.
pub fn clusters_glb(level: &Level, world: &World, inputs: &Inputs) -> Result<Vec<u8>> {
    let mut glb = Glb::new("bake-tome");
    let mut imports: Vec<Import> =
        world.models.iter().map(|model| Import::new(model, |image| model.image_bytes(image, inputs))).collect();
    let (targets, others): (Vec<_>, Vec<_>) = level.objects.iter().partition(|object| object.is_target);

    let mut roots = Vec::with_capacity(level.objects.len());
    for object in targets.into_iter().chain(others) {
        let (key, index) = object.source;
        let instance = &world.models[key.model].instances[index];
        let import = &mut imports[key.model];
        let node = match &object.cluster {
            None => import.place_instance(&mut glb, instance)?,
            Some(triangles) => {
                // Positions are measured from the cluster's middle, which keeps them exact far out in the world.
                let bounds = Bounds::around(level.positions_of(object));
                let origin = (level.origin + bounds.centre().as_dvec3()).round();
                let mesh = import.cut_mesh(&mut glb, instance, triangles, origin)?;
                Node { transform: Transform::at(origin), mesh, ..Node::default() }
            }
        };
        let mut extras: Map<_, _> = world.node(key).extras.as_object().cloned().unwrap_or_default();
        extras.insert("id".to_owned(), object.id.into());
        extras.extend(object.part.map(|part| ("part".to_owned(), part.into())));
        roots.push(glb.node(Node { name: object.name.clone(), extras: extras.into(), ..node }));
    }
    glb.finish(roots, Value::Null)
}

/// What [`clusters_glb`] leaves out that the level's author would miss.
pub fn clusters_glb_warning(level: &Level) -> Option<String> {
    let LevelObject { name, .. } = level.objects.iter().find(|object| object.is_animated)?;
    Some(format!(
        "{}: the GLB of clusters has no animations, so `{name}` stands still there; draw what moves from its own model",
        level.name
    ))
}
