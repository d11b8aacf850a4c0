//! What becomes of spires, railings, walls and foliage.

use glam::{Quat, Vec3};
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::buildings::{BOX_FACES, TestBuilding, Viewer};

const GREY: [f32; 3] = [0.5; 3];
const RED: [f32; 3] = [1.0, 0.0, 0.0];

/// Bakes one building with no options but these, and returns a viewer of the result and its part of the report.
pub fn bake(source: TestBuilding, options: &str) -> (Viewer, Value) {
    let project = Project::new();
    project.write("house.glb", source.finish());
    project.line(&format!("bake-impostor house.glb -o far.glb --report far.json {options}")).succeeds();
    (Viewer::open(&project.read("far.glb")), project.json("far.json")["buildings"][0].clone())
}

/// A block of 20 by 10 by 12 metres, with so many shallow panels on its front that it cannot keep its own triangles.
pub fn panelled_block() -> TestBuilding {
    let mut source = TestBuilding::default();
    source.add_box([-10.0, 0.0, -6.0], [10.0, 10.0, 6.0], GREY);
    for (column, row) in (0..9).flat_map(|column| (0..4).map(move |row| (column as f32, row as f32))) {
        let [left, bottom] = [column * 2.0 - 8.5, row * 2.0 + 1.5];
        source.add_box([left, bottom, 5.9], [left + 1.0, bottom + 1.0, 6.06], [0.0, 0.0, 1.0]);
    }
    source
}

fn horizon(count: u8) -> impl Iterator<Item = Vec3> {
    (0..count)
        .map(move |step| Quat::from_rotation_y(f32::from(step) / f32::from(count) * std::f32::consts::TAU) * Vec3::Z)
}

#[test]
fn a_mast_thinner_than_a_texel_is_a_prism_that_shows_from_all_round_up_to_its_tip() {
    let mut source = panelled_block();
    source.add_box([2.95, 10.0, 0.95], [3.05, 18.0, 1.05], RED);
    let (viewer, report) = bake(source, "");
    assert_eq!(report["thin_parts"], 1);
    for outward in horizon(7) {
        for height in [10.4, 12.0, 15.0, 17.8] {
            viewer.assert_colour([3.0, height, 1.0], outward, [255, 0, 0]);
        }
        assert!(viewer.trace(Vec3::new(3.0, 14.0, 1.0) + outward.cross(Vec3::Y) * 0.15, outward).is_none());
        assert!(viewer.trace([3.0, 18.2, 1.0], outward).is_none());
    }
    assert!(report["outline_error_m"].as_f64().unwrap() < 0.2, "{report}");
}

#[test]
fn a_railing_of_thirty_modelled_bars_is_one_card_with_its_gaps_open() {
    let mut source = panelled_block();
    source.add_box([-9.0, 11.9, 4.95], [9.0, 12.0, 5.05], RED);
    let middles = || (0..30).map(|bar| bar as f32 * 0.6 - 8.7);
    for x in middles() {
        source.add_box([x - 0.1, 10.0, 4.95], [x + 0.1, 11.9, 5.05], RED);
    }
    let (viewer, report) = bake(source, "");
    assert_eq!(report["thin_parts"], 1);
    for (x, outward) in middles().flat_map(|x| [(x, Vec3::Z), (x, Vec3::NEG_Z)]) {
        viewer.assert_colour([x, 11.2, 5.0], outward, [255, 0, 0]);
        assert!(viewer.trace([x + 0.3, 11.2, 5.0], outward).is_none(), "{x}");
    }
}

#[test]
fn a_wall_with_shallow_relief_stays_flat_and_the_corners_stay_square() {
    let (viewer, _) = bake(panelled_block(), "");
    let half_size = Vec3::new(10.0, 5.0, 6.0);
    let corners: Vec<Vec3> =
        viewer.triangles.iter().flat_map(|triangle| triangle.corners).map(|corner| corner - Vec3::Y * 5.0).collect();
    assert!(corners.iter().all(|corner| (corner.abs() - half_size).max_element().abs() < 0.005), "{corners:?}");
    for (x, z) in [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)] {
        assert!(corners.iter().any(|corner| corner.distance(half_size * Vec3::new(x, 1.0, z)) < 0.005), "{corners:?}");
    }
    viewer.assert_colour([-8.0, 2.0, 6.0], Vec3::Z, [0, 0, 255]);
}

/// A trunk, and leaves turned every way in a ball above it. Returns each leaf's middle and normal too.
fn tree(leaves: usize, half_size: f32, is_cut_out: bool) -> (TestBuilding, Vec<(Vec3, Vec3)>) {
    let mut source = TestBuilding::default();
    source.add_box([-0.3, 0.0, -0.3], [0.3, 4.0, 0.3], RED);
    let is_leaf = |x: u32, y: u32| !is_cut_out || x.abs_diff(16) + y.abs_diff(16) < 15;
    let green = source.add_cutout_material(|x, y| [0, 255, 0, if is_leaf(x, y) { 255 } else { 0 }]);
    let mut random = fastrand::Rng::with_seed(1);
    let mut direction = || (Vec3::from([(); 3].map(|()| random.f32())) - 0.5).normalize();
    let placed: Vec<(Vec3, Vec3)> = (0..leaves).map(|_| (Vec3::Y * 7.0 + direction() * 2.5, direction())).collect();
    let quad = |&(centre, normal): &(Vec3, Vec3)| {
        let (right, up) = normal.any_orthonormal_pair();
        source.add_quad(centre, right * half_size, up * half_size, green)
    };
    let primitives: Vec<Value> = placed.iter().map(quad).collect();
    let mesh = source.glb.push("meshes", json!({"primitives": primitives}));
    source.add_root(json!({"mesh": mesh}));
    (source, placed)
}

#[test]
fn leaves_become_double_sided_billboards_whether_cut_out_or_modelled() {
    for (source, leaves) in [tree(200, 0.6, true), tree(400, 0.25, false)] {
        let (viewer, report) = bake(source, "");
        assert!(
            report["billboards"].as_u64().unwrap() > 60 && report["triangles"].as_u64().unwrap() <= 300,
            "{report}"
        );
        for sign in [1.0, -1.0] {
            let shown = leaves.iter().filter(|&&(centre, normal)| viewer.trace(centre, normal * sign).is_some());
            assert!(shown.count() > leaves.len() * 9 / 10);
        }
        for outward in horizon(5) {
            viewer.assert_colour([0.0, 2.0, 0.0], outward, [255, 0, 0]);
        }
        assert!(viewer.file.extensions_required().next().is_none());
    }
}

#[test]
fn a_cut_out_decal_is_painted_onto_its_wall() {
    let mut source = panelled_block();
    let half_green = source.add_cutout_material(|x, _| if x < 16 { [0, 255, 0, 255] } else { [0; 4] });
    let decal = source.add_quad(Vec3::new(10.02, 5.0, 0.0), Vec3::NEG_Z * 3.0, Vec3::Y * 3.0, half_green);
    let mesh = source.glb.push("meshes", json!({"primitives": [decal]}));
    source.add_root(json!({"mesh": mesh}));
    let (viewer, report) = bake(source, "");
    assert_eq!(report["billboards"], 0);
    viewer.assert_colour([10.0, 5.0, 1.5], Vec3::X, [0, 255, 0]);
    viewer.assert_colour([10.0, 5.0, -1.5], Vec3::X, [188; 3]);
}

/// Where the turrets of [`turreted_block`] stand.
fn turret_middles() -> impl Iterator<Item = Vec3> {
    (0..12).map(|turret| Vec3::new((turret % 4) as f32 * 5.0 - 7.5, 10.0, (turret / 4) as f32 * 4.0 - 4.0))
}

/// More turrets than 60 triangles can keep. `mark` may change the node and the mesh of the sixth, the smallest.
fn turreted_block(mark: impl Fn(&mut TestBuilding, &mut Value, &mut [Value])) -> TestBuilding {
    let mut source = panelled_block();
    let grey = source.add_colour_material(GREY);
    for (turret, middle) in turret_middles().enumerate() {
        let half = if turret == 5 { Vec3::splat(0.5) } else { Vec3::splat(0.75) };
        let face = |(outward, right): (Vec3, Vec3)| {
            source.add_quad(middle + (Vec3::Y + outward) * half, right * half, outward.cross(right) * half, grey)
        };
        let mut primitives = BOX_FACES.map(face);
        let mut node = json!({"name": format!("turret{turret}")});
        if turret == 5 {
            mark(&mut source, &mut node, &mut primitives);
        }
        node["mesh"] = json!(source.glb.push("meshes", json!({"primitives": primitives})));
        source.add_root(node);
    }
    source
}

#[test]
fn a_part_that_is_marked_by_name_extras_or_colour_is_kept_at_the_cost_of_others() {
    let top_error = |source: TestBuilding, options: &str| {
        let (viewer, _) = bake(source, &format!("--triangles 60 {options}"));
        let hit = viewer.assert_colour(turret_middles().nth(5).unwrap(), Vec3::Y, [188; 3]);
        (hit.point.y - 11.0).abs()
    };
    let paint = |source: &mut TestBuilding, _: &mut Value, primitives: &mut [Value]| {
        for primitive in primitives {
            primitive["attributes"]["COLOR_0"] = json!(source.glb.attribute(&[Vec3::X; 4]));
        }
    };
    let plain = top_error(turreted_block(|_, _, _| ()), "");
    let marked = [
        top_error(turreted_block(|_, _, _| ()), "--important turret5"),
        top_error(turreted_block(|_, node, _| node["extras"] = json!({"important": true})), ""),
        top_error(turreted_block(paint), "--important-color 0"),
    ];
    assert!(marked.iter().all(|&error| error < 0.3 && error < plain * 0.5), "{plain} {marked:?}");
}

#[test]
fn marks_that_are_not_there_are_warned_of() {
    let project = Project::new();
    project.write("house.glb", panelled_block().finish());
    let line = "bake-impostor house.glb -o far.glb --important belfry --important-color 1";
    project.line(line).fails(0, &["belfry", "set 1 of vertex colours"]);
}

#[test]
fn a_lawn_of_one_sheet_keeps_its_straight_edges() {
    let mut source = panelled_block();
    let green = source.add_colour_material([0.0, 1.0, 0.0]);
    let lawn = source.add_quad(Vec3::ZERO, Vec3::X * 20.0, Vec3::NEG_Z * 17.0, green);
    let mesh = source.glb.push("meshes", json!({"primitives": [lawn]}));
    source.add_root(json!({"mesh": mesh}));
    let (viewer, _) = bake(source, "");
    for x in (-39..40).map(|step| step as f32 / 2.0 + 0.01) {
        viewer.assert_colour([x, 0.0, 16.9], Vec3::Y, [0, 255, 0]);
        assert!(viewer.trace([x, 0.0, 17.1], Vec3::Y).is_none(), "{x}");
    }
}

#[test]
fn a_wall_of_many_flat_faces_leaves_the_count_to_a_lamp() {
    let mut source = TestBuilding::default();
    let grey = source.add_colour_material(GREY);
    let tiles = (0..14).flat_map(|column| (0..14).map(move |row| Vec3::new(column as f32, row as f32, 0.0)));
    let wall: Vec<Value> = tiles.map(|centre| source.add_quad(centre, Vec3::X * 0.5, Vec3::Y * 0.5, grey)).collect();
    let mesh = source.glb.push("meshes", json!({"primitives": wall}));
    source.add_root(json!({"mesh": mesh}));
    source.add_box([2.95, 13.5, -0.05], [3.05, 22.0, 0.05], GREY);
    source.add_box([2.8, 22.0, -0.2], [3.2, 22.4, 0.2], RED);
    let (viewer, report) = bake(source, "");
    assert!(report["triangles"].as_u64().unwrap() < 40, "{report}");
    viewer.assert_colour([3.17, 22.3, 0.2], Vec3::Z, [255, 0, 0]);
}
