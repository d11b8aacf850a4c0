//! Normals, weights, levels of detail, collision and the contact sheet.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};

use super::{Drawn, HOLE, bake_in, read};
use crate::support::Project;
use crate::support::samples::BAKED;
use crate::support::triangles::normal;

/// With vertices joined by their positions, as a physics engine joins them.
fn is_closed(drawn: &Drawn) -> bool {
    let mut uses: BTreeMap<_, u32> = BTreeMap::new();
    for [a, b, c] in drawn.corners().map(|corners| corners.map(|corner| corner.to_array().map(f64::to_bits))) {
        [[a, b], [b, c], [c, a]].into_iter().for_each(|edge| *uses.entry(edge).or_default() += 1);
    }
    uses.iter().all(|(&[from, to], &count)| count == 1 && uses.contains_key(&[to, from]))
}

#[test]
fn normals_are_soft_above_and_hard_below() {
    let island = &read(&BAKED, "baked/islands/mesa.glb")[0];
    let vertices_per_position = |is_counted: fn(&Vec3) -> bool| {
        let mut places: Vec<_> =
            island.positions.iter().filter(|at| is_counted(at)).map(|at| at.to_array().map(f32::to_bits)).collect();
        let vertices = places.len();
        places.sort_unstable();
        places.dedup();
        vertices as f32 / places.len() as f32
    };
    let [above, below] = [vertices_per_position(|at| at.y > -0.3), vertices_per_position(|at| at.y < -5.0)];
    assert!(above < 1.4 && below > 3.0, "{above} and {below}");
    for (triangle, corners) in island.triangles.iter().zip(island.corners()).filter(|(_, corners)| corners[0].y < -8.0)
    {
        assert!(island.normals[triangle[0]].as_dvec3().angle_between(normal(corners)).to_degrees() < 18.1);
    }
}

#[test]
fn weights_sum_to_one_with_turf_above_and_rock_below_and_bake_audio_hears_them() {
    for (name, most) in [("grove", "grass"), ("mesa", "sand")] {
        let island = &read(&BAKED, &format!("baked/islands/{name}.glb"))[0];
        for ((position, normal), weights) in island.positions.iter().zip(&island.normals).zip(&island.colour_sets[1]) {
            assert!((weights.truncate().element_sum() - 1.0).abs() < 0.01);
            assert!(position.y > -8.0 || normal.y > 0.0 || weights.z > 0.99, "{position}");
            assert!(position.y < -0.01 || normal.y < 0.99 || weights.z < 0.01, "{position}");
        }

        let ground = read(&BAKED, &format!("baked/islands/audio/{name}.glb"));
        let area = |drawn: &Drawn| drawn.corners().map(|[a, b, c]| (b - a).cross(c - a).y.max(0.0)).sum::<f64>();
        let heard = area(ground.iter().find(|drawn| drawn.name.starts_with(most)).unwrap())
            / ground.iter().map(area).sum::<f64>();
        let painted = BAKED.json(&format!("baked/islands/{name}.json"))["top"][most].as_f64().unwrap();
        assert!(
            painted > 0.6 && (heard - painted).abs() < 0.08,
            "{heard} of {name} sounds like {most}, and {painted} is"
        );
    }
}

#[test]
fn weights_only_moves_the_weights_to_the_first_set() {
    let project = Project::new();
    let both = bake_in(&project, "", "--max-triangles 400").colour_sets;
    assert_eq!(bake_in(&project, "", "--max-triangles 400 --weights-only").colour_sets, both[1..]);
}

#[test]
fn each_level_and_the_collision_mesh_is_closed_within_its_budget_with_its_hole_clear() {
    let project = Project::new();
    bake_in(&project, HOLE, "--max-triangles 4500 --lods 2 --collision-output body.glb --collision-triangles 800");
    let meshes: Vec<Drawn> = ["island.glb", "body.glb"].iter().flat_map(|file| read(&project, file)).collect();
    let found: Vec<_> = meshes.iter().map(|drawn| (drawn.name.as_str(), drawn.triangles.len())).collect();
    assert_eq!(found, [("island_LOD0", 4500), ("island_LOD1", 1500), ("island_LOD2", 500), ("island-colonly", 800)]);
    for drawn in &meshes {
        assert!(is_closed(drawn), "{}", drawn.name);
        for offset in [DVec3::ZERO, DVec3::Y * 2.99, DVec3::Y * -2.99, DVec3::Z * 2.99, DVec3::Z * -2.99] {
            assert_eq!(drawn.hit(DVec3::new(-45.0, -14.0, 3.0) + offset, DVec3::new(45.0, -14.0, -3.0) + offset), None);
        }
        for (x, z) in [(0.0, 0.0), (8.0, 3.0), (-6.0, -6.0)] {
            assert!(drawn.height_at(x, z).unwrap() > -0.03, "{} at {x}, {z}", drawn.name);
        }
    }
    let report = project.json("report.json");
    for field in ["error_m", "switch_distance_m"] {
        assert!(report["lods"][1][field].as_f64() > report["lods"][0][field].as_f64());
    }
}

#[test]
fn the_contact_sheet_shows_what_each_seed_bakes_to() {
    let project = Project::new();
    let sheet = |options: &str| {
        bake_in(&project, "seed = 9", &format!("--max-triangles 400 --sheet-output sheet.png {options}"));
        image::load_from_memory(&project.read("sheet.png")).unwrap()
    };
    let [both, second] = ["--seeds 4-5", "--seeds 5-5"].map(sheet);
    let picture =
        |sheet: &image::DynamicImage, column: u32| sheet.crop_imm(6 + 326 * column, 20, 320, 320).into_bytes();
    assert!(picture(&both, 1) == picture(&second, 0) && picture(&both, 0) != picture(&both, 1));

    let chosen = bake_in(&project, "seed = 9", "--max-triangles 400 --seed 5").positions;
    assert_eq!(chosen, bake_in(&project, "seed = 5", "--max-triangles 400 -j 1").positions);
}

#[test]
fn feet_stand_on_a_coarse_collision_mesh_where_they_see_the_top() {
    let project = Project::new();
    let seen = bake_in(&project, HOLE, "--max-triangles 8000 --collision-output body.glb --collision-triangles 1000");
    let body = &read(&project, "body.glb")[0];
    let grid = (0..900).map(|index| [index % 30, index / 30].map(|step| f64::from(step - 15) * 2.0));
    let top: Vec<[f64; 2]> = grid.filter(|&[x, z]| seen.height_at(x, z).is_some_and(|y| y > -0.01)).collect();
    let sunken = top.iter().filter(|&&[x, z]| !body.has_top_at(x, z)).count();
    assert!(sunken * 50 < top.len(), "{sunken} of {}", top.len());
}
