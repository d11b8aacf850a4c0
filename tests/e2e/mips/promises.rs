//! What every command is held to: its page of the manual, its samples' bytes, and its limits.

use crate::support::manual::{picture, run_page};
use crate::support::samples::{assert_known_bytes, copy_folder};
use crate::support::{Project, repository_file};

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new();
    for name in [
        "froth",
        "smoke",
        "leaves",
        "rock_rough",
        "textures/wall",
        "ao",
        "rough",
        "metal",
        "terrain/dirt",
        "terrain/grass",
    ] {
        picture(&project, &format!("{name}.png"), |x, y| [200, 180, 90, if x % 8 > 4 && y % 8 > 2 { 255 } else { 0 }]);
    }
    picture(&project, "rock_normal.png", |x, _| [100 + x as u8, 128, 250, 255]);
    for face in ["px", "nx", "py", "ny", "pz", "nz"] {
        picture(&project, &format!("sky/{face}.png"), |_, _| [90, 140, 220, 255]);
    }
    run_page("docs/bake-mips.md", &project);
}

#[test]
fn the_samples_bake_to_known_bytes() {
    let project = Project::new();
    copy_folder(&repository_file("assets-src"), &project.path("assets-src"));
    // Block encoders choose their code by processor, so textures are held to their bytes uncompressed.
    project.line("bake-mips assets-src/particles/froth.png -o froth.ktx2 --filter histogram").succeeds();
    project.line("bake-mips assets-src/particles/sparkle.png -o sparkle.ktx2 --cells 2x2").succeeds();
    project.line("bake-mips assets-src/foliage/fern.png -o fern.ktx2 --role cutout").succeeds();
    assert_known_bytes(
        &project,
        "bake-mips",
        4,
        &[("froth.ktx2", "a2d3f3355528124b"), ("sparkle.ktx2", "001468738a481813"), ("fern.ktx2", "c2b3aba8dbaf9d8f")],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn work_past_a_limit_is_refused() {
    use crate::support::limits::refuses;

    let project = Project::new();
    // The header of an uncompressed 32-bit TGA of 60,000 x 60,000 texels.
    let side = 60_000u16.to_le_bytes();
    project.write("huge.tga", [&[0, 0, 2][..], &[0; 9], &side, &side, &[32, 8]].concat());
    refuses(&project, "bake-mips huge.tga -o out/a.ktx2", "16384");
}
