//! Ledges, vaults and perches.

use glam::DVec3;
use serde_json::json;

use super::{bake, block, points};
use crate::support::levels::floor;
use crate::support::spaces::unturned;

#[test]
fn a_roof_is_one_loop_with_the_drop_on_its_right() {
    for is_double_sided in [false, true] {
        let mut level = block(5.0);
        level.parts.iter_mut().for_each(|part| part.material = json!({"doubleSided": is_double_sided}));
        let baked = bake(&level, "");
        let [ledge] = baked.list("ledges") else { panic!("{}", baked.file) };
        let line = points(&ledge["points"]);
        assert!(line.len() == 5 && line[0] == line[4] && ledge["drop_m"] == 5.0, "{ledge}");
        assert!(line.iter().all(|corner| corner.abs().abs_diff_eq(DVec3::new(4.0, 5.0, 4.0), 0.003)), "{ledge}");
        assert!((line[1] - line[0]).cross(DVec3::Y).dot(line[0].midpoint(line[1])) > 0.0);
    }
}

#[test]
fn the_drop_decides_and_is_measured_to_whatever_lies_below() {
    for (height, options, count) in [(1.95, "", 0), (2.0, "", 1), (2.4, "--min-drop 2.5", 0), (1.2, "--min-drop 1", 1)]
    {
        assert_eq!(bake(&block(height), options).list("ledges").len(), count, "{height} {options}");
    }
    let mut level = block(3.0);
    level.add("crate", [4.0, 0.0, -1.0], [5.0, 1.5, 1.0]);
    assert_eq!(bake(&level, "").lengths_dm("ledges"), [299]);
}

#[test]
fn anything_in_the_way_breaks_a_ledge_however_thin_it_is() {
    for (min, max, expected) in [
        ([4.3, 3.5, 0.0], [4.31, 3.51, 0.01], &[319][..]),
        ([3.8, 5.0, 0.0], [3.81, 6.0, 0.01], &[319]),
        ([3.0, 6.2, -1.0], [6.0, 6.3, 1.0], &[299]),
        ([3.0, 7.0, -1.0], [6.0, 7.1, 1.0], &[320]),
        ([4.0, 4.0, -1.0], [4.1, 4.2, 1.0], &[320]),
    ] {
        let mut level = block(5.0);
        level.add("thing", min, max).extras = json!({"markup": false});
        assert_eq!(bake(&level, "").lengths_dm("ledges"), expected, "{min:?}");
    }
}

#[test]
fn pieces_that_abut_overlap_or_repeat_give_one_outline() {
    let mut level = floor(60.0, 60.0);
    for x in (0..8).map(f64::from) {
        level.add("module", [x, 0.0, 0.0], [x + 1.0, 4.0, 3.0]);
    }
    level.add("wing", [5.0, 0.0, 1.0], [8.0, 4.0, 9.0]);
    level.add("copy", [5.0, 0.0, 1.0], [8.0, 4.0, 9.0]);
    level.add("buried", [5.5, 0.0, 4.0], [6.5, 2.1, 5.0]);
    let baked = bake(&level, "");
    assert_eq!(baked.lengths_dm("ledges"), [340]);
    assert_eq!(points(&baked.list("ledges")[0]["points"]).len(), 7);
}

#[test]
fn a_sill_a_thin_wall_and_a_steep_top_are_nothing_to_stand_on() {
    let mut level = block(9.0);
    level.add("sill", [4.0, 3.0, -1.0], [4.25, 3.1, 1.0]);
    level.add("balcony", [-5.0, 3.0, -1.0], [-4.0, 3.1, 1.0]);
    level.add("fence", [10.0, 0.0, -3.0], [10.05, 3.0, 3.0]);
    level.add("roof", [15.0, 0.0, 20.0], [19.0, 0.1, 26.0]).lean = 40f64.to_radians();
    let baked = bake(&level, "");
    assert_eq!(["sill", "balcony", "fence"].map(|node| baked.on("ledges", node).len()), [0, 1, 0]);
    assert!(!baked.on("ledges", "roof").is_empty() && bake(&level, "--slope 30").on("ledges", "roof").is_empty());
    assert!(bake(&level, "--radius 1").on("ledges", "balcony").is_empty());
}

#[test]
fn a_low_wall_is_vaulted_from_both_sides_where_there_is_room_to_land() {
    let mut level = floor(60.0, 60.0);
    level.add("wall", [0.0, 0.0, -3.0], [0.4, 1.0, 3.0]);
    let baked = bake(&level, "");
    assert_eq!(baked.lengths_dm("vaults"), [60, 60]);
    assert!(
        baked.list("vaults").iter().all(|vault| vault["height_m"] == 1.0 && vault["depth_m"] == 0.4),
        "{}",
        baked.file
    );
    assert!(bake(&level, "--vault-range 1.1,2").list("vaults").is_empty());

    level.add("shed", [0.7, 0.0, 1.0], [3.0, 1.9, 4.0]);
    assert_eq!(bake(&level, "").lengths_dm("vaults"), [40, 40]);
    level.add("beam", [0.0, 1.8, -9.0], [0.4, 1.9, 9.0]);
    assert!(bake(&level, "").list("vaults").is_empty());
}

#[test]
fn a_terrace_and_a_parapet_are_no_vaults() {
    let mut level = block(6.0);
    level.add("parapet", [3.7, 6.0, -4.0], [4.0, 7.0, 4.0]);
    level.add("terrace", [10.0, 0.0, 0.0], [14.0, 1.0, 4.0]);
    assert!(bake(&level, "").list("vaults").is_empty());
}

#[test]
fn posts_and_high_corners_are_perches_where_there_is_room_to_crouch() {
    let mut level = block(5.0);
    level.add("post", [10.0, 0.0, 0.0], [10.2, 3.0, 0.2]);
    level.add("bollard", [14.0, 0.0, 0.0], [14.2, 1.0, 0.2]);
    level.add("covered post", [20.0, 0.0, 0.0], [20.2, 3.0, 0.2]);
    level.add("cover", [18.0, 3.6, -2.0], [22.0, 3.7, 2.0]);
    let baked = bake(&level, "");
    assert_eq!(["block", "post", "bollard", "covered post"].map(|node| baked.on("perches", node).len()), [4, 1, 0, 0]);
    assert!(baked.on("ledges", "post").is_empty());
    assert!(unturned(&baked.on("perches", "post")[0]["at"]).abs_diff_eq(DVec3::new(10.1, 3.0, 0.1), 0.005));
    assert!(
        baked.on("perches", "block").iter().all(|perch| unturned(&perch["facing"]).dot(unturned(&perch["at"])) > 5.0)
    );
}
