//! Every command that the README and the docs show, run as it is written, with the files that they show.

use std::fs;

use image::RgbaImage;

use crate::support::buildings::Source;
use crate::support::levels::Level;
use crate::support::{Outcome, Project, repository_file};

const WALL: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n";

/// Lays out the files that a page's commands name.
type LayOut = fn(&Project);

const PAGES: &[(&str, LayOut)] = &[
    ("README.md", checkout),
    ("docs/bake-audio.md", grounds),
    ("docs/bake-check.md", budgeted),
    ("docs/bake-debris.md", simulations),
    ("docs/bake-fluid.md", simulations),
    ("docs/bake-impostor.md", houses),
    ("docs/bake-mips.md", textures),
    ("docs/bake-ramps.md", lights),
    ("docs/bake-sprite.md", textures),
    ("docs/bake-tome.md", level),
    ("docs/caches.md", simulations),
    ("docs/ci.md", studio),
];

fn page(name: &str) -> String {
    fs::read_to_string(repository_file(name)).unwrap()
}

/// The first example of a language on a page.
fn example(name: &str, language: &str) -> String {
    page(name).split(&format!("```{language}")).nth(1).unwrap().split("```").next().unwrap().to_owned()
}

/// Indented lines and steps of a CI job that start a command, without synopses.
fn commands(page: &str) -> Vec<&str> {
    let steps = page.lines().filter_map(|line| line.strip_prefix("    "));
    let lines =
        steps.map(|line| ["$ ", "- run: ", "- "].iter().fold(line.trim(), |it, mark| it.trim_start_matches(mark)));
    let lines = lines.map(|line| line.split(" # ").next().unwrap().trim());
    let is_command = |line: &&str| *line == "bake" || line.starts_with("bake ") || line.starts_with("bake-");
    // `make studio` runs the one that needs a farm.
    lines.filter(is_command).filter(|line| !["[", "...", "--launcher"].iter().any(|it| line.contains(it))).collect()
}

#[test]
fn every_command_in_the_manual_succeeds() {
    for (name, lay_out) in PAGES {
        let (project, text) = (Project::new(), page(name));
        lay_out(&project);
        assert!(!commands(&text).is_empty(), "{name} shows no command");
        for line in commands(&text) {
            let words: Vec<&str> = line.split_whitespace().map(|word| word.trim_matches(['"', '\''])).collect();
            let outcome = Outcome::of(project.command(words[0]).args(&words[1..]).env_remove("BAKE_CACHE"));
            assert_eq!(outcome.code, 0, "{name}: {line}\n{}", outcome.stderr);
            let shows_its_output = text.contains(&format!("$ {line}"));
            assert!(!shows_its_output || text.contains(outcome.stdout.trim()), "{name}: {}", outcome.stdout);
        }
    }
}

#[test]
fn no_page_with_commands_is_left_out() {
    for entry in fs::read_dir(repository_file("docs")).unwrap() {
        let name = format!("docs/{}", entry.unwrap().file_name().display());
        let is_run = PAGES.iter().any(|(listed, _)| *listed == name);
        assert!(is_run || !name.ends_with(".md") || commands(&page(&name)).is_empty(), "{name}");
    }
}

fn copy(project: &Project, from: &str, to: &str) {
    project.write(to, fs::read(repository_file(from)).unwrap());
}

fn flood(project: &Project, frames: &str, shot: &str) {
    for name in (20..24).map(|frame| format!("water_00{frame}.ply")) {
        let packed = fs::File::open(repository_file(&format!("assets-src/flood/frames/{name}.gz"))).unwrap();
        let mut plain = Vec::new();
        std::io::copy(&mut flate2::read::GzDecoder::new(packed), &mut plain).unwrap();
        project.write(&format!("{frames}/{name}"), plain);
    }
    copy(project, "assets-src/flood/shot.glb", shot);
}

fn picture(project: &Project, name: &str, texel: fn(u32, u32) -> [u8; 4]) {
    project.write(name, "");
    RgbaImage::from_fn(64, 64, |x, y| texel(x, y).into()).save(project.path(name)).unwrap();
}

fn checkout(project: &Project) {
    flood(project, "assets-src/flood/frames", "assets-src/flood/shot.glb");
    copy(project, "assets-src/particles/froth.png", "assets-src/particles/froth.png");
}

fn studio(project: &Project) {
    checkout(project);
    project.line("bake --init").succeeds();
    project.line("bake").succeeds();
    project.line("bake-check --save-baseline bake-rules/baseline.json").succeeds();
}

fn budgeted(project: &Project) {
    project.write("wall.obj", WALL);
}

fn grounds(project: &Project) {
    project.write("park.obj", "v 0 0 0\nv 0 0 9\nv 9 0 9\nvt 0 1\nvt 0 0\nvt 1 0\nf 1/1 2/2 3/3\n");
    project.write("heights.r16", (0..33 * 33u16).flat_map(|at| (at * 4).to_le_bytes()).collect::<Vec<u8>>());
    project.write("surfaces.toml", example("docs/surfaces.md", "toml"));
    picture(project, "splat.png", |x, _| if x < 32 { [255, 0, 0, 0] } else { [0, 255, 0, 0] });
}

fn simulations(project: &Project) {
    flood(project, "sim", "shot.glb");
    copy(project, "assets-src/flood/props.glb", "props.glb");
    copy(project, "tests/data/alembic/changing.abc", "pool.abc");
    for file in ["config/config_0020.uni", "mesh/fluid_mesh_0020.bobj.gz"] {
        copy(project, &format!("tests/data/caches/corridor/{file}"), &format!("cache_fluid/{file}"));
    }
}

fn houses(project: &Project) {
    for name in ["bank.glb", "city.glb", "pine.glb"] {
        let mut house = Source::new();
        house.solid([0.0; 3], [1.0, 8.0, 1.0], [0.5, 0.2, 0.1]);
        project.write(name, house.finish());
    }
    project.write("hotel.obj", WALL);
}

fn textures(project: &Project) {
    for name in ["froth", "smoke", "leaves", "rock_rough", "textures/wall"] {
        picture(project, &format!("{name}.png"), |x, y| [200, 180, 90, if x % 8 > 4 && y % 8 > 2 { 255 } else { 0 }]);
    }
    picture(project, "rock_normal.png", |x, _| [100 + x as u8, 128, 250, 255]);
}

fn lights(project: &Project) {
    copy(project, "assets-src/flood/shot.glb", "shot.glb");
    copy(project, "assets-src/flood/lights.gltf", "lights.gltf");
    project.write("dusk.toml", example("docs/bake-ramps.md", "toml"));
}

fn level(project: &Project) {
    let mut rooms = Level::two_rooms(-0.6, 0.6);
    rooms.add("door", [-0.05, 0.0, -0.7], [0.05, 3.0, 0.7]);
    project.write("level.glb", rooms.glb());
    project.write("cameras.json", example("docs/bake-tome.md", "json"));
}
