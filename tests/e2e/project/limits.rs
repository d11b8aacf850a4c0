//! Work past the limits of docs/limits.md is refused, with the way out, in 4 GB of address space.

use std::fs;
use std::process::Command;

use crate::support::{Outcome, Project, program, repository_file};

/// With a square `floor.obj` of 100 m, and the sample flood's files.
fn project() -> Project {
    let project = Project::new();
    project.write("floor.obj", "v 0 0 0\nv 0 0 100\nv 100 0 100\nv 100 0 0\nf 1 2 3 4\n");
    for file in ["shot.glb", "props.glb", "lights.gltf", "frames/water_0020.ply.gz", "frames/water_0021.ply.gz"] {
        project.write(file, fs::read(repository_file(&format!("assets-src/flood/{file}"))).unwrap());
    }
    project
}

#[track_caller]
fn refuses(project: &Project, line: &str, way_out: &str) {
    let (name, options) = line.split_once(' ').unwrap();
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("ulimit -v 3906250 && exec \"$0\" {options} -j 2")).arg(program(name));
    Outcome::of(shell.current_dir(project.path(""))).fails(2, &[way_out]);
    assert!(!project.exists("out"), "{line}");
}

#[test]
fn floods_and_their_effects() {
    let project = project();
    refuses(&project, "bake-fluid frames --up z -o out/a.glb --patches 1024 --max-joints 65535", "--patches");
    let debris = "bake-debris frames --up z --shot shot.glb --props props.glb -o out/a.glb";
    refuses(&project, &format!("{debris} --cell-size 0.0001"), "--cell-size");
    refuses(&project, &format!("{debris} --fps 0.00001"), "--fps");
    refuses(
        &project,
        &format!("bake-ramps shot.glb {} --texels 2048 -o out/a.png", "lights.gltf ".repeat(20)),
        "--texels",
    );
}

#[test]
fn images() {
    let project = Project::new();
    let tga = |side: u16| {
        [&[0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0][..], &side.to_le_bytes(), &side.to_le_bytes(), &[32, 8]].concat()
    };
    project.write("huge.tga", tga(60_000));
    project.write("sheet.tga", [tga(100), vec![255; 100 * 100 * 4]].concat());
    refuses(&project, "bake-mips huge.tga -o out/a.ktx2", "16384");
    refuses(&project, "bake-sprite sheet.tga -o out/a.glb --cells 100x100", "--cells");
}

#[test]
fn levels_and_grounds() {
    let project = project();
    refuses(&project, "bake-tome floor.obj -o out/a.tome --smallest-hole 0.003", "--smallest-hole");
    refuses(&project, "bake-tome floor.obj -o out/a.tome --scale 10000", "--smallest-hole");
    project.write("surfaces.toml", "default = 'grass'");
    let audio = "bake-audio floor.obj --surfaces surfaces.toml -o out/a.glb";
    refuses(&project, &format!("{audio} --tile-size 0.1"), "--tile-size");
    refuses(&project, &format!("{audio} --grid-output out/a.png --cell-size 0.002"), "--cell-size");
}

#[test]
fn districts() {
    let project = Project::new();
    for height in 1..=16 {
        project.write(&format!("kit/{height}.obj"), format!("v 0 0 0\nv 2 0 0\nv 0 {height} 0\nf 1 2 3\n"));
    }
    refuses(&project, "bake-impostor kit -o out/a.glb --atlas 8192 --pixels 4096", "--pixels");
}
