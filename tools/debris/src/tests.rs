//! Bakes from a cache that states its velocities.

use bakehouse_frames::{Frame, Velocities};
use bakehouse_geometry::Mesh;
use bakehouse_model::{Instance, Material, ModelMesh, Primitive};
use glam::{DMat4, Vec3};

use super::*;

fn model_of(mesh: Mesh) -> Model {
    let mut model = Model::default();
    let primitive = Primitive { mesh, ..Primitive::default() };
    model.meshes.push(ModelMesh { primitives: vec![primitive], ..ModelMesh::default() });
    model.instances.push(Instance { node: 0, number: 0, mesh: 0, transform: DMat4::IDENTITY });
    model.nodes.push(Default::default());
    model.materials.push(Material::default());
    model
}

/// A surface that never changes, over water that runs along +X at the top and against it at the bottom.
struct River(Vec<Frame>);

impl Frames for River {
    fn name(&self) -> String {
        "river".to_owned()
    }

    fn frames(&self) -> &[Frame] {
        &self.0
    }

    fn read(&self, _: usize) -> Result<Mesh> {
        Ok(Mesh::cuboid(Vec3::new(-9.0, 0.0, -1.0), Vec3::new(9.0, 3.0, 1.0)))
    }

    fn velocities(&self, _: usize) -> Result<Option<Velocities>> {
        let positions: Vec<Vec3> =
            (0..16).map(|index| Vec3::new((index / 4) as f32 * 4.0 - 6.0, (index % 4) as f32, 0.5)).collect();
        let values = positions.iter().map(|point| Vec3::X * if point.y > 1.5 { 2.0 } else { -1.0 }).collect();
        Ok(Some(Velocities { positions, values }))
    }
}

#[test]
fn stated_velocities_carry_a_prop_at_the_speed_of_its_depth() {
    let river = River((0..16).map(|number| Frame { number, seconds: number as f64 * 0.2 }).collect());
    let floor = model_of(Mesh::cuboid(Vec3::new(-9.0, -1.0, -2.0), Vec3::new(9.0, 0.0, 2.0)));
    for (height, density, speed) in [(2.9, 700.0, 2.0), (0.5, 1000.0, -1.0)] {
        let props = model_of(Mesh::cuboid(Vec3::new(-0.2, height - 0.1, -0.2), Vec3::new(0.2, height + 0.1, 0.2)));
        let settings = Settings { density, ..bakehouse_command::defaults() };
        let debris = bake(&river, &props, &floor, &settings, &Stages::default()).unwrap();
        let poses = &debris.tracks[0].poses;
        let velocity = (poses[15].centre - poses[14].centre) / 0.2;
        assert!(velocity.abs_diff_eq(Vec3::X * speed, 0.1), "{velocity}");
        assert_eq!(debris.report.flow, "cache");
    }
}
