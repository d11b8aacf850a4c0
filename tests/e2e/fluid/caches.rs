//! Solvers' own caches, through `bake-fluid` and `bake-check`.

use crate::support::{Project, repository_file};

const MESH: &str = "mesh/fluid_mesh_0020.bobj.gz";
const CONFIG: &str = "config/config_0020.uni";

fn copy_cache_file(project: &Project, from: &str, to: &str) {
    project.write(to, std::fs::read(repository_file(&format!("tests/data/caches/{from}"))).unwrap());
}

#[test]
fn a_domain_takes_the_place_of_blenders_config() {
    let project = Project::new();
    copy_cache_file(&project, &format!("corridor/{MESH}"), &format!("cache/{MESH}"));
    project.line("bake-fluid cache -o a.glb").fails(2, &["config_0020.uni", "--domain"]);
    project.line("bake-fluid cache -o a.glb --domain 0,0,0,1,1").fails(2, &["two corners"]);
    project.line("bake-fluid cache -o a.glb --max-joints 20 --domain -2,16,0,2,0,3").succeeds();
    copy_cache_file(&project, &format!("corridor/{CONFIG}"), &format!("cache/{CONFIG}"));
    project.line("bake-fluid cache/mesh -o b.glb --max-joints 20 --depfile b.d").succeeds();
    assert!(project.read("a.glb") == project.read("b.glb"));
    assert!(project.text("b.d").contains("config_0020.uni"));
}

#[test]
fn particles_give_the_same_bytes_on_any_number_of_threads() {
    let project = Project::new();
    let mut random = fastrand::Rng::with_seed(3);
    for frame in 1..=4 {
        let points: String =
            (0..400).map(|_| format!("{} {} {}\n", random.f32(), random.f32() / 4.0, random.f32())).collect();
        let header = "# vtk DataFile Version 3.0\nwater\nASCII\nDATASET POLYDATA\nPOINTS 400 float\n";
        project.write(&format!("sim/water_{frame}.vtk"), format!("{header}{points}"));
    }
    project.line("bake-fluid sim -o a.glb --max-joints 20 -j 1").succeeds();
    project.line("bake-fluid sim -o b.glb --max-joints 20 -j 4").succeeds();
    project.line("bake-fluid sim -o c.glb --max-joints 20 --particle-radius 0.08").succeeds();
    assert!(project.read("a.glb") == project.read("b.glb"));
    assert!(project.read("a.glb") != project.read("c.glb"));
}

#[test]
fn inspect_knows_the_frames_of_a_stage() {
    let project = Project::new();
    copy_cache_file(&project, "growing.usdz", "water.usdz");
    let stdout = project.line("bake-check inspect water.usdz").succeeds().stdout;
    let facts: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!([&facts["frames"], &facts["first_frame"], &facts["triangles"]], [2, 5, 2]);
}
