//! A tome's cells and portals as a GLB, to lay over the level in any viewer.

use anyhow::Result;
use bakehouse_geometry::Mesh;
use bakehouse_model::writer::{self, Glb, Indices, Node, Primitive, Transform};
use bakehouse_model::{AlphaMode, Material};
use bakehouse_tome_query::Tome;
use bakehouse_tome_query::format::{Cell, NO_GATE, SmallBox, TILE_SIDE};
use glam::{DVec3, Vec3, Vec4};
use serde_json::json;

/// Each kind's name and colour. Cells are drawn as lines, and portals as faces.
const KINDS: [(&str, Vec4); 5] = [
    ("cells", Vec4::new(0.2, 0.8, 0.3, 1.0)),
    ("cells behind", Vec4::new(0.5, 0.5, 0.5, 1.0)),
    ("gates", Vec4::new(1.0, 0.25, 0.2, 1.0)),
    ("portals", Vec4::new(1.0, 0.7, 0.1, 0.35)),
    ("portals between tiles", Vec4::new(0.2, 0.5, 1.0, 0.08)),
];

/// A node for each kind of thing, in the level's coordinates.
pub fn cells_and_portals(tome: &Tome) -> Result<Vec<u8>> {
    let (space, mut meshes) = (tome.space(), <[Mesh; 5]>::default());
    let origin = DVec3::from(space.to_world([0.0; 3]));
    for (info, tile) in (0..tome.tile_count()).filter_map(|index| tome.tile_info(index).zip(tome.tile(index))) {
        let corners = |bounds: SmallBox| -> [Vec3; 8] {
            let plane =
                |corner: usize, axis: usize| f64::from(info.corner[axis] + i32::from(bounds[corner >> axis & 1][axis]));
            std::array::from_fn(|corner| {
                (DVec3::from(space.to_world([0, 1, 2].map(|axis| plane(corner, axis)))) - origin).as_vec3()
            })
        };
        for (index, cell) in tile.cells().iter().enumerate() {
            let kind = if cell.gate != NO_GATE { 2 } else { usize::from(cell.flags & Cell::BEHIND != 0) };
            add_edges(&mut meshes[kind].positions, corners(cell.bounds));
            // Each portal is stored both ways, and is drawn once.
            for portal in tile.portals(index) {
                let is_whole_face = (0..3)
                    .filter(|&axis| i32::from(portal.bounds[1][axis] - portal.bounds[0][axis]) == TILE_SIDE)
                    .count()
                    == 2;
                match portal.side {
                    0 if usize::from(portal.cell) > index => add_faces(&mut meshes[3], corners(portal.bounds)),
                    2 | 4 | 6 if !is_whole_face => add_faces(&mut meshes[4], corners(portal.bounds)),
                    _ => {}
                }
            }
        }
    }

    let mut glb = Glb::new("bake-tome");
    let mut children = Vec::new();
    for (Mesh { positions, triangles }, (name, colour)) in meshes.into_iter().zip(KINDS) {
        if positions.is_empty() {
            continue;
        }
        let material = glb.material(&Material {
            name: name.to_owned(),
            base_colour: colour,
            emissive: colour.truncate(),
            alpha_mode: AlphaMode::Blend,
            double_sided: true,
            ..Material::default()
        });
        let indices = if triangles.is_empty() {
            Indices::Lines((0..positions.len() as u32).step_by(2).map(|start| [start, start + 1]).collect())
        } else {
            Indices::Triangles(triangles)
        };
        let primitive = Primitive { positions, indices, material: Some(material), ..Primitive::default() };
        let mesh = glb.mesh(writer::Mesh::new(name, primitive));
        children.push(glb.node(Node { mesh, ..Node::named(name) }));
    }
    let root = glb.node(Node { transform: Transform::at(origin), children, ..Node::named("tome") });
    glb.finish(vec![root], json!({"voxel_m": space.voxel}))
}

fn add_edges(ends: &mut Vec<Vec3>, corners: [Vec3; 8]) {
    for (corner, step) in (0..8).flat_map(|corner| [1, 2, 4].map(|step| (corner, step))) {
        if corner & step == 0 {
            ends.extend([corners[corner], corners[corner | step]]);
        }
    }
}

/// A flat box is one face.
fn add_faces(mesh: &mut Mesh, corners: [Vec3; 8]) {
    for (across, along, up) in [(1, 2, 4), (2, 4, 1), (4, 1, 2)] {
        let sides = if corners[across] == corners[0] { 1 } else { 2 };
        for first in
            [0, across].into_iter().take(sides).filter(|_| corners[along] != corners[0] && corners[up] != corners[0])
        {
            let positions = [0, along, along | up, up].map(|step| corners[first | step]).to_vec();
            mesh.append(&Mesh { positions, triangles: vec![[0, 1, 2], [0, 2, 3]] });
        }
    }
}
