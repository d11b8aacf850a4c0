//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use crate::support::Project;
use crate::support::manual::{example, picture, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    project.write("park.obj", "v 0 0 0\nv 0 0 9\nv 9 0 9\nvt 0 1\nvt 0 0\nvt 1 0\nf 1/1 2/2 3/3\n");
    project.write("level.obj", "usemtl wood\nv 0 0 0\nv 0 0 9\nv 9 0 9\nf 1 2 3\n");
    project.write("heights.r16", (0..33 * 33u16).flat_map(|sample| (sample * 4).to_le_bytes()).collect::<Vec<u8>>());
    project.write("surfaces.toml", example("docs/surfaces.md", "toml"));
    picture(&project, "splat.png", |x, _| if x < 32 { [255, 0, 0, 0] } else { [0, 255, 0, 0] });
    run_page("docs/bake-audio.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(&BAKED, "bake-audio", 5, &[("baked/park/audio.glb", "717876f79d713ecd")]);
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::limits::refuses;

    let project = Project::new();
    project.write("floor.obj", "v 0 0 0\nv 0 0 100\nv 100 0 100\nv 100 0 0\nf 1 2 3 4\n");
    project.write("surfaces.toml", "default = 'grass'");
    let audio = "bake-audio floor.obj --surfaces surfaces.toml -o out/a.glb";
    refuses(&project, &format!("{audio} --tile-size 0.1"), "--tile-size");
    refuses(&project, &format!("{audio} --grid-output out/a.png --cell-size 0.002"), "--cell-size");
}
