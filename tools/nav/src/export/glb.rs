//! The walkable triangles as a model.

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_geometry::to_millimetres;
use bakehouse_model::Material;
use bakehouse_model::writer::{Glb, Indices, Mesh, Node, Primitive, Transform, widen};
use bakehouse_nav_query::Link;
use glam::Vec4;
use serde_json::{Value, json};

use crate::agent_mesh::AgentMesh;
use crate::label::Label;
use crate::level::Level;
use crate::surface::Surface;

const COLOUR: Vec4 = Vec4::new(0.06, 0.26, 0.58, 1.0);

/// Each label is a primitive, whose material has its area and gates.
pub fn encode(level: &Level, meshes: &[AgentMesh]) -> Result<Vec<u8>> {
    let mut glb = Glb::new("bake-nav");
    let mut roots = Vec::new();
    for AgentMesh { agent, layout, links, .. } in meshes {
        let mut parts: BTreeMap<Label, Vec<usize>> = BTreeMap::new();
        for (index, face) in layout.surface.faces.iter().enumerate() {
            parts.entry(face.label.label).or_default().push(index);
        }
        let primitive = |(label, faces): (Label, Vec<usize>)| {
            let part: Surface<_> = layout.surface.part(faces.into_iter());
            let name = level.areas[usize::from(label.area)].name.clone();
            Primitive {
                positions: (0..part.vertices.len() as u32)
                    .map(|vertex| part.position(vertex, layout.lattice))
                    .collect(),
                indices: Indices::Triangles(
                    part.faces.iter().map(|face| [0, 2, 1].map(|corner| face.corners[corner])).collect(),
                ),
                material: Some(glb.material(&Material {
                    name,
                    base_colour: COLOUR,
                    extras: describe(level, label),
                    ..Material::default()
                })),
                ..Primitive::default()
            }
        };
        let primitives = parts.into_iter().map(primitive).collect();
        let mesh = glb.mesh(Mesh { name: agent.name.clone(), primitives, extras: Value::Null });

        let describe_link = |link: &crate::links::Link| {
            let [from, to] = link.positions(layout.lattice).map(|end| to_millimetres(end.as_dvec3().into()));
            let mut described = describe(level, link.label);
            described["from"] = json!(from);
            described["to"] = json!(to);
            if link.id != Link::GENERATED {
                described["id"] = json!(link.id);
            }
            described
        };
        let extras = json!({"navmesh": {
            "radius_m": widen(agent.radius_m),
            "height_m": widen(agent.height_m),
            "climb_m": widen(agent.climb_m),
            "slope_degrees": widen(agent.slope_degrees),
            "unit_m": layout.lattice.unit_m,
            "gates": level.gates.iter().map(|gate| json!({"id": gate.id, "name": gate.name})).collect::<Vec<_>>(),
            "links": links.iter().map(describe_link).collect::<Vec<_>>(),
        }});
        roots.push(glb.node(Node { mesh, extras, transform: Transform::at(level.origin), ..Node::named(&agent.name) }));
    }
    glb.finish(roots, Value::Null)
}

fn describe(level: &Level, label: Label) -> Value {
    let area = &level.areas[usize::from(label.area)];
    let gates: Vec<u64> = label.gates().map(|gate| level.gates[usize::from(gate)].id).collect();
    json!({"nav_area": area.name, "nav_cost": widen(area.cost), "gates": gates})
}
