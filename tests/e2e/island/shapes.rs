//! What the file's keys do to the island.

use glam::{DVec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{Drawn, HOLE, bake, bake_in};
use crate::support::{Project, saved_forms};

const L_SHAPE: &str = "outline = [[100, 0], [160, 0], [160, 20], [120, 20], [120, 60], [100, 60]]\ndepth = 30\n";

fn mean_difference(one: &Drawn, other: &Drawn) -> f64 {
    one.underside().iter().zip(other.underside()).map(|(a, b)| (a - b).abs()).sum::<f64>() / 225.0
}

#[test]
fn it_has_its_size_and_a_level_top_on_the_origin() {
    for (preset, width, depth) in [("roots", 60.0, 50.0), ("canyon", 8.0, 20.0), ("canyon", 900.0, 120.0)] {
        let island = bake(&format!("preset = '{preset}'\nwidth = {width}\ndepth = {depth}"));
        let [low, high] =
            [glam::Vec3::min, glam::Vec3::max].map(|pick| island.positions.iter().copied().reduce(pick).unwrap());
        assert!(((high - low).xz().max_element() / width - 1.0).abs() < 0.1, "{preset} is {}", high - low);
        assert!((-low.y / depth - 1.0).abs() < 0.1 && high.y <= 0.0, "{preset} is {low}");
        assert!(island.height_at(0.0, 0.0).unwrap() > -1e-3 * f64::from(width));
    }
}

#[test]
fn a_blend_moves_from_one_preset_to_the_other() {
    let [roots, mostly_roots, mostly_canyon, canyon] =
        [0.0, 0.02, 0.98, 1.0].map(|share| bake(&format!("preset = {{ roots = {}, canyon = {share} }}", 1.0 - share)));
    assert_eq!(roots.positions, bake("").positions);
    assert!(mean_difference(&mostly_roots, &roots) < mean_difference(&mostly_roots, &canyon) * 0.7);
    assert!(mean_difference(&mostly_canyon, &canyon) < mean_difference(&mostly_canyon, &roots) * 0.7);
}

#[test]
fn every_key_of_a_style_changes_the_island() {
    let changes = "top.spread=0.6 top.ragged=0 top.turf=0.15 top.sand=0.9 top.cracks=3 spires.count=1 spires.taper=0.7 \
        spires.core=0.3 spires.lean=[0.4,0] strands.count=20 strands.thickness=0.08 strands.length=0.3 strands.taper=0.1 \
        strands.facets=4 strands.merge=1 strands.loose=0.9 strands.crease-angle=90 flow.gather=0.2 flow.twist=-1 flow.curl=0 \
        flow.curl-size=2 flow.steps=1 flow.strata=4 colors.grass='#ffffff' colors.sand='#ffffff' colors.rock=['#ffffff'] \
        colors.strands=[] seed=2";
    let look = |text: &str| {
        let island = bake_in(&Project::new(), text, "--max-triangles 400");
        (island.positions, island.colour_sets)
    };
    let plain = look("");
    changes.par_split(' ').for_each(|change| assert!(look(change) != plain, "{change}"));
}

#[test]
fn lean_moves_the_tip() {
    let island = bake("spires.lean = [0, -0.5]\nflow.curl = 0\nspires.count = 1");
    let tip = island.positions.iter().min_by(|a, b| a.y.total_cmp(&b.y)).unwrap();
    assert!(tip.z < -15.0, "{tip}");
}

#[test]
fn a_users_lsystem_gives_the_top_its_shape_and_hangs_limbs_under_it() {
    let thin = "[top]\nspread = 0.12\nragged = 0\n[strands]\ncount = 0\n[spires]\ncount = 1\ncore = 0.2\n";
    let [line, cross, with_legs] = ["FF", "[F]+[F]+[F]+[F]", "[F&F]+[F&F]+[F&F]+[F&F]"]
        .map(|axiom| bake(&format!("{thin}[lsystem]\naxiom = '{axiom}'\nangle = 90\njitter = 0\nshrink = 1")));
    let area = |island: &Drawn| island.underside().iter().filter(|&&depth| depth > 0.0).count();
    assert!(area(&cross) > area(&line) * 3 / 2, "{} {}", area(&line), area(&cross));
    let has_legs = |island: &Drawn| island.positions.iter().any(|point| point.y < -20.0 && point.xz().length() > 22.0);
    assert!(has_legs(&with_legs) && !has_legs(&cross));
}

#[test]
fn a_preset_in_a_file_is_the_same_as_its_tables_and_is_a_dependency() {
    let tables = "[flow]\ntwist = 0.3\n[lsystem]\naxiom = 'F+F'\n";
    let project = Project::new();
    project.write("styles/ours.toml", format!("preset = 'canyon'\n{tables}"));
    let expected = bake_in(&project, &format!("preset = 'canyon'\n{tables}"), "--max-triangles 400").positions;
    for saved in saved_forms("preset = 'styles/ours.toml'\n") {
        project.write("island.toml", saved);
        project.line("bake-island island.toml -o island.glb --max-triangles 400 --depfile island.d").succeeds();
        assert_eq!(super::read(&project, "island.glb")[0].positions, expected);
        assert!(project.text("island.d").contains("ours.toml"));
    }
}

#[test]
fn points_of_an_outline_stay_where_they_are_unless_there_is_a_width() {
    let island = bake(L_SHAPE);
    for (x, z) in [(102.5, 2.5), (157.0, 10.0), (110.0, 57.0), (117.0, 40.0)] {
        assert!(island.has_top_at(x, z), "{x}, {z}");
    }
    for (x, z) in [(99.0, 30.0), (122.0, 40.0), (140.0, 22.0), (161.0, 10.0)] {
        assert!(!island.has_top_at(x, z), "{x}, {z}");
    }
    let centred = bake(&format!("width = 30\n{L_SHAPE}"));
    assert!(centred.has_top_at(-9.0, -9.0) && centred.has_top_at(17.0, -6.0) && !centred.has_top_at(3.0, 3.0));
}

#[test]
fn a_drawing_is_seen_from_above_however_it_is_saved() {
    let drawings = [
        "<polygon points='10,10 70,10 70,30 30,30 30,70 10,70'/>",
        "<rect width='100%' height='100%' fill='white'/><path d='M10 10H70V30H30V70H10' fill='none' stroke='red'/>",
        "<g transform='translate(10 10) scale(2)'><rect width='30' height='10'/><rect width='10' height='30'/></g>\
         <circle cx='90' cy='90' r='8' display='none'/>",
        "<path d='M10 10H70V30H10ZM10 10H30V70H10Z'/><rect x='5' y='5' width='80' height='80' opacity='0'/>",
        "<clipPath id='l'><path d='M5 5H35V15H15V35H5Z'/></clipPath><clipPath id='page'><rect width='100' height='100'/></clipPath>\
         <g clip-path='url(#page)'><g transform='scale(2)' clip-path='url(#l)'><circle r='300'/></g></g>",
        "<g fill='none' stroke='black'><path d='M10 10H70V30'/><path d='M30 70V30H69.5'/><path d='M30 70H10V10.5'/></g>",
        "<path d='M70 20H20V70' fill='none' stroke='black' stroke-width='20'/>",
    ];
    for drawing in drawings {
        let project = Project::new();
        project
            .write("top.svg", format!("<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 100 100'>{drawing}</svg>"));
        let island = bake_in(&project, "outline = 'top.svg'\ndepth = 20", "--max-triangles 2000");
        assert!(island.has_top_at(34.0, -12.0) && island.has_top_at(-12.0, 34.0), "{drawing}");
        assert!(!island.has_top_at(10.0, 10.0) && !island.has_top_at(-24.0, 0.0), "{drawing}");
    }
}

#[test]
fn a_hole_is_clear_and_framed_even_where_the_island_is_thin() {
    for (preset, y) in [("roots", -14.0), ("canyon", -14.0), ("roots", -32.0), ("canyon", -32.0)] {
        let project = Project::new();
        let hole = HOLE.replace("-14", &y.to_string());
        let island = bake_in(&project, &format!("preset = '{preset}'\n{hole}"), "--max-triangles 2500");
        let mut framed = 0;
        for angle in (0..32).map(|step| f64::from(step) * std::f64::consts::TAU / 32.0) {
            let across = DVec3::Y * angle.cos() + DVec3::new(1.0, 0.0, 15.0).normalize() * angle.sin();
            let [from, to] = [-1.0, 1.0].map(|end| DVec3::new(45.0 * end, y, -3.0 * end) + across * 2.99);
            assert_eq!(island.hit(from, to), None);
            framed += usize::from(island.hit(DVec3::Y * y, DVec3::Y * y + across * 9.0).is_some());
        }
        let reported = &project.json("report.json")["holes"][0];
        assert!(
            framed > 20 && (reported["rock_around"].as_f64().unwrap() - framed as f64 / 32.0).abs() < 0.1,
            "{preset}"
        );
        assert!((3.0..4.5).contains(&reported["clear_radius_m"].as_f64().unwrap()));
    }
}

#[test]
fn a_crack_opens_the_top_along_its_line_and_closes_below() {
    let island = bake_in(
        &Project::new(),
        "[[crack]]\npoints = [[-40, 0], [0, 0], [12, 0]]\nwidth = 3\ndepth = 6",
        "--max-triangles 6000",
    );
    let floor = island.height_at(0.0, 0.0).unwrap();
    assert!((-6.5..-3.5).contains(&floor), "{floor}");
    assert!(island.has_top_at(0.0, 5.0) && island.has_top_at(0.0, -5.0) && island.has_top_at(15.0, 0.0));
}

#[test]
fn a_wide_hole_leaves_the_top_over_it_whole() {
    let whole = bake("");
    let pierced = bake("[[hole]]\nfrom = [-45, -21, 0]\nto = [45, -21, 0]\nradius = 16");
    for x in (-12..=12)
        .map(|step| f64::from(step) * 2.0)
        .filter(|&x| whole.has_top_at(x - 3.0, 0.0) && whole.has_top_at(x + 3.0, 0.0))
    {
        assert!(pierced.has_top_at(x, 0.0), "{x}");
    }
}

#[test]
fn a_strong_flow_keeps_the_depth_and_a_cave_is_measured_inside_the_rock() {
    for text in [
        "flow = { curl = 2, curl-size = 2 }",
        "spires.lean = [0.8, 0]",
        "[[hole]]\nfrom = [0, 9, 0]\nto = [0, -60, 0]\nradius = 8",
        "[[hole]]\nfrom = [-60, -10, 0]\nto = [0, -10, 0]\nradius = 3",
    ] {
        let project = Project::new();
        bake_in(&project, text, "--max-triangles 2500");
        assert_eq!(project.json("report.json")["warnings"], serde_json::json!([]), "{text}");
    }
}
