//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use crate::support::Project;
use crate::support::manual::{picture, run_page};
use crate::support::samples::{BAKED, assert_known_bytes};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    for name in ["froth", "smoke"] {
        picture(&project, &format!("{name}.png"), |x, y| [200, 180, 90, if x % 8 > 4 && y % 8 > 2 { 255 } else { 0 }]);
    }
    run_page("docs/bake-sprite.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    assert_known_bytes(&BAKED, "bake-sprite", 4, &[("baked/sprites/froth.glb", "f83e13dbc4f36d8e")]);
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::limits::refuses;

    let project = Project::new();
    image::RgbaImage::from_pixel(100, 100, [255; 4].into()).save(project.path("sheet.png")).unwrap();
    refuses(&project, "bake-sprite sheet.png -o out/a.glb --cells 100x100", "--cells");
}
