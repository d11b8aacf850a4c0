//! The markup as JSON, and as a model to look at.

use anyhow::Result;
use bakehouse_model::Material;
use bakehouse_model::writer::{Glb, Indices, Mesh, Node, Primitive, Transform};
use bakehouse_preview::Colour;
use glam::Vec3;
use serde_json::{Value, json};

use crate::BakedMarkup;
use crate::marks::Mark;
use crate::wishes::Kind;

const FORMAT_VERSION: u32 = 1;
pub const COLOURS: [Colour; 6] =
    [[255, 210, 40], [255, 80, 200], [70, 170, 255], [70, 230, 130], [255, 120, 50], [200, 160, 255]];
/// Half the side of the bars that lines are drawn as, since few viewers draw a glTF's lines.
const BAR_RADIUS_M: f32 = 0.035;

impl BakedMarkup<'_> {
    pub(crate) fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Mark> {
        self.marks.iter().filter(move |mark| mark.kind == kind)
    }

    /// The file, with a line for each entry.
    pub fn to_json(&self) -> String {
        let list = |kind: Kind| {
            let lines: Vec<String> = self.of_kind(kind).map(|mark| format!("\n{}", mark.to_json(self.level))).collect();
            format!(",\n\"{}\":[{}]", kind.list(), lines.join(","))
        };
        format!("{{\"markup_version\":{FORMAT_VERSION}{}}}\n", Kind::ALL.map(list).concat())
    }

    /// A node for each list.
    pub fn to_glb(&self) -> Result<Vec<u8>> {
        let mut glb = Glb::new("bake-markup");
        let mut roots = Vec::new();
        for kind in Kind::ALL {
            let mut bars = bakehouse_geometry::Mesh::default();
            self.of_kind(kind).flat_map(Mark::edges).for_each(|edge| bars.append(&bar(edge)));
            let encoded = Vec3::from(COLOURS[kind as usize].map(f32::from)) / 255.0;
            let base_colour = bakehouse_texture::srgb::to_linear(encoded.extend(1.0));
            let material = Some(glb.material(&Material {
                name: kind.list().into(),
                base_colour,
                unlit: true,
                ..Material::default()
            }));
            let primitive = Primitive {
                positions: bars.positions,
                indices: Indices::Triangles(bars.triangles),
                material,
                ..Primitive::default()
            };
            let mesh = glb.mesh(Mesh { name: kind.list().into(), primitives: vec![primitive], extras: Value::Null });
            let extras = json!({"markup": false, "occluder": false});
            roots.push(glb.node(Node {
                mesh,
                extras,
                transform: Transform::at(self.level.world.origin),
                ..Node::named(kind.list())
            }));
        }
        glb.finish(roots, Value::Null)
    }
}

fn bar([from, to]: [Vec3; 2]) -> bakehouse_geometry::Mesh {
    let (along, length_m) = (to - from).normalize_and_length();
    let across = along.any_orthonormal_vector();
    let mut bar = bakehouse_geometry::Mesh::cuboid(
        Vec3::splat(-BAR_RADIUS_M),
        Vec3::splat(BAR_RADIUS_M).with_x(length_m + BAR_RADIUS_M),
    );
    bar.positions
        .iter_mut()
        .for_each(|corner| *corner = from + along * corner.x + across * corner.y + along.cross(across) * corner.z);
    bar
}
