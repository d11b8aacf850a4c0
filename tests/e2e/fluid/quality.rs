//! The report's wrong pixels, holes and jolts, the limits on them, and the animated preview.

use std::io::Cursor;

use bakehouse_geometry::Mesh;
use glam::Vec3;
use image::AnimationDecoder;
use image::codecs::png::PngDecoder;

use crate::support::water::shapes::{ball, map_positions, merge, swell};
use crate::support::water::{bake, number, simulate};

const CAMERA: &str = "--eye 0,3,9 --look-at 0,1,0";

/// A swell, with a ball over it in the third frame only.
fn swell_with_ball(frame: usize) -> Mesh {
    merge([swell(frame)].into_iter().chain((frame == 3).then(|| ball(Vec3::Y * 2.5, 0.6, 16))))
}

#[test]
fn water_that_is_left_out_counts_as_wrong_and_as_a_hole_in_its_own_frame() {
    let project = simulate(5, swell_with_ball);
    let whole = bake(&project, CAMERA);
    assert!(number(&whole["worst"]["wrong_pixels"]) < 0.01 && whole["worst"]["hole_pixels"] == 0, "{whole}");

    // The ball is 0.6 m in radius and 9 m away, which is 660 pixels.
    let report = bake(&project, &format!("{CAMERA} --spray-size 3"));
    for frame in report["frames"].as_array().unwrap() {
        for flaws in [frame, &frame["aside"]] {
            let has_ball = frame["frame"] == 3;
            assert_eq!(number(&flaws["wrong_pixels"]) > 0.05, has_ball, "{frame}");
            assert_eq!((350.0..660.0).contains(&number(&flaws["hole_pixels"])), has_ball, "{frame}");
        }
    }
}

#[test]
fn a_pool_that_leaps_is_a_jolt_of_that_size_in_skins_and_in_meshes() {
    // A leap of 2 m is too far for a mesh to glide, and is about 0.2 of the water's size.
    let project =
        simulate(8, |frame| map_positions(swell(0), |point| point - Vec3::Y * if frame > 5 { 2.0 } else { 0.0 }));
    let skinned = bake(&project, CAMERA);
    assert!((number(&skinned["frames"][5]["jolt"]) - 0.2).abs() < 0.03, "{}", skinned["frames"][5]);
    assert!(number(&skinned["frames"][1]["jolt"]) < 0.002, "{skinned}");
    let remeshed = bake(&project, &format!("{CAMERA} --remesh 500"));
    assert!(
        number(&remeshed["frames"][5]["jolt"]) > 0.02 && number(&remeshed["frames"][4]["jolt"]) < 0.002,
        "{remeshed}"
    );
}

#[test]
fn each_limit_fails_just_below_the_worst_frames_figure_and_keeps_the_old_output() {
    let project = simulate(5, swell_with_ball);
    let options = format!("{CAMERA} --spray-size 3 --max-joints 100");
    let report = bake(&project, &options);
    for (suffix, worst) in [("", &report["worst"]), ("-aside", &report["worst_aside"])] {
        for field in ["wrong_pixels", "hole_pixels", "jolt"] {
            let option = format!("--max-{}{suffix}", field.replace('_', "-"));
            let figure = number(&worst[field]);
            let below = if field == "hole_pixels" { figure - 1.0 } else { figure * 0.99 };
            project.write("gated.glb", "old");
            project
                .line(&format!("bake-fluid sim -o gated.glb {options} {option} {below}"))
                .fails(1, &["sim: frame ", field, &option]);
            assert_eq!(project.text("gated.glb"), "old");
            project.line(&format!("bake-fluid sim -o gated.glb {options} {option} {figure}")).succeeds();
        }
    }
}

#[test]
fn an_animated_preview_shows_each_frame_and_the_moment_after_it() {
    let project = simulate(3, swell);
    bake(&project, &format!("{CAMERA} --max-joints 100 --preview p.png --animate-preview"));
    let decoder = PngDecoder::new(Cursor::new(project.read("p.png"))).unwrap().apng().unwrap();
    let pictures = decoder.into_frames().collect_frames().unwrap();
    assert_eq!(pictures.len(), 5);
    assert_eq!(pictures[0].delay().numer_denom_ms(), (50, 3));
    assert!(pictures.windows(2).all(|pair| pair[0].buffer() != pair[1].buffer()));
}

#[test]
fn a_limit_fails_if_no_water_is_seen_and_passes_over_a_loops_cross_fade() {
    let project = simulate(16, swell);
    let line = "bake-fluid sim -o out.glb --max-joints 100 --max-wrong-pixels 0.03";
    project.line(&format!("{line} --eye 0,2,9 --look-at 0,2,20")).fails(1, &["never sees the water"]);
    let report = bake(&project, &format!("{CAMERA} --max-joints 100 --max-wrong-pixels 0.03 --loop 0.2"));
    let last = &report["frames"][9];
    assert!(
        last["faded"] == true && number(&last["wrong_pixels"]) > 0.03 && report["frames"][3]["faded"] == false,
        "{last}"
    );
}
