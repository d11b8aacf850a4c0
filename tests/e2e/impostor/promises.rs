//! The checks that every command has: the examples in its manual, its samples' bytes, and its limits.

use crate::support::Project;
use crate::support::buildings::TestBuilding;
use crate::support::manual::{WALL, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    for name in ["bank.glb", "city.glb", "pine.glb"] {
        let mut house = TestBuilding::default();
        house.add_box([0.0; 3], [1.0, 8.0, 1.0], [0.5, 0.2, 0.1]);
        project.write(name, house.finish());
    }
    project.write("hotel.obj", WALL);
    run_page("docs/bake-impostor.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(&BAKED, "bake-impostor", 4, &[("baked/district/district.glb", "9dc0719f6b25e535")]);
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::limits::refuses;

    let project = Project::new();
    for height in 1..=16 {
        project.write(&format!("kit/{height}.obj"), format!("v 0 0 0\nv 2 0 0\nv 0 {height} 0\nf 1 2 3\n"));
    }
    refuses(&project, "bake-impostor kit -o out/a.glb --atlas 8192 --pixels 4096", "--pixels");
}
