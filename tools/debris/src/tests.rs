//! Bakes from a cache that states its velocities.

use bakehouse_frames::Velocities;
use bakehouse_model::{Instance, Material, ModelMesh, Primitive};
use glam::{DMat4, Quat, Vec3};

use super::*;
use crate::columns::{Columns, Span};

fn block(low: Vec3, high: Vec3) -> Mesh {
    let corner = |bits: usize| Vec3::from([0, 1, 2].map(|axis| [low, high][bits >> axis & 1][axis]));
    let quads = [[1, 3, 7, 5], [0, 4, 6, 2], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let triangles = quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    Mesh { positions: (0..8).map(corner).collect(), triangles }
}

fn model_of(mesh: Mesh) -> Model {
    let mut model = Model::default();
    model
        .meshes
        .push(ModelMesh { primitives: vec![Primitive { mesh, ..Primitive::default() }], ..ModelMesh::default() });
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
        Ok(block(Vec3::new(-9.0, 0.0, -1.0), Vec3::new(9.0, 3.0, 1.0)))
    }

    fn velocities(&self, _: usize) -> Result<Option<Velocities>> {
        let positions: Vec<Vec3> =
            (0..16).map(|at| Vec3::new((at / 4) as f32 * 4.0 - 6.0, (at % 4) as f32, 0.5)).collect();
        let values = positions.iter().map(|point| Vec3::X * if point.y > 1.5 { 2.0 } else { -1.0 }).collect();
        Ok(Some(Velocities { positions, values }))
    }
}

#[test]
fn stated_velocities_carry_a_prop_at_the_speed_of_its_depth() {
    let river = River((0..16).map(|number| Frame { number, seconds: number as f64 * 0.2 }).collect());
    let floor = model_of(block(Vec3::new(-9.0, -1.0, -2.0), Vec3::new(9.0, 0.0, 2.0)));
    for (height, density, speed) in [(2.9, 700.0, 2.0), (0.5, 1000.0, -1.0)] {
        let props = model_of(block(Vec3::new(-0.2, height - 0.1, -0.2), Vec3::new(0.2, height + 0.1, 0.2)));
        let settings = Settings { density, ..bakehouse_command::defaults() };
        let debris = bake(&river, &props, &floor, &settings, &Stages::default()).unwrap();
        let poses = &debris.tracks[0].poses;
        let velocity = (poses[15].centre - poses[14].centre) / 0.2;
        assert!(velocity.abs_diff_eq(Vec3::X * speed, 0.1), "{velocity}");
        assert_eq!(debris.report.flow, "cache");
    }
}

#[test]
fn a_column_keeps_the_air_under_a_breaking_wave_and_reaches_a_wall_that_is_near() {
    let mut water = block(Vec3::ZERO, Vec3::ONE);
    water.append(&block(Vec3::new(0.0, 2.0, 0.0), Vec3::new(1.0, 2.5, 1.0)));
    let set = Set::new(&block(Vec3::new(1.08, 0.0, 0.0), Vec3::new(2.0, 3.0, 1.0)));
    let grid = Grid::over(Bounds { min: Vec3::NEG_ONE, max: Vec3::splat(2.0) }, 1.0, Some(0.125)).unwrap();
    let columns = Columns::measure(&water, &grid, &set, 0.1);
    let spans = |x: f32| columns.spans(grid.cell_at(grid.place(Vec3::new(x, 0.0, 0.55)).round()).unwrap());
    let pool = Span { bottom: 0.0, top: 1.0 };
    assert_eq!(spans(0.55), [Span { bottom: 2.0, top: 2.5 }, pool]);
    assert_eq!((spans(1.05), spans(-0.05)), (&[pool][..], &[][..]));
}

#[test]
fn a_hull_of_many_points_in_few_planes_has_the_right_volume_at_any_turn() {
    let size = Vec3::new(0.5, 0.2, 1.0);
    let lattice = (0..216).map(|at| Vec3::from([at % 6, at / 6 % 6, at / 36].map(|step| step as f32 / 5.0)) * size);
    for turn in 0..300 {
        let turn = Quat::from_rotation_y(turn as f32 * 0.37) * Quat::from_rotation_x((turn % 3 * turn) as f32);
        let points: Vec<Vec3> = lattice.clone().map(|point| turn * point + 7.0).collect();
        let hull = hull::Hull::around(&points, turn).unwrap();
        assert!((hull.volume - 0.1).abs() < 1e-4 && hull.probes.len() == 216, "{turn}: {}", hull.volume);
    }
}

#[test]
fn the_hull_of_a_dense_ball_is_nearly_as_large_with_few_corners() {
    let spiral = |at: u16| {
        let (height, angle) = (f32::from(at) / 5000.0 - 1.0, f32::from(at) * 2.4);
        (Vec3::new(libm::cosf(angle), 0.0, libm::sinf(angle)) * (1.0 - height * height).sqrt()).with_y(height)
    };
    let hull = hull::Hull::around(&(0..10_000).map(spiral).collect::<Vec<_>>(), Quat::IDENTITY).unwrap();
    assert!((4.05..4.19).contains(&hull.volume), "{}", hull.volume);
    assert!(hull.shape.as_convex_polyhedron().unwrap().points().len() <= 256);
}
