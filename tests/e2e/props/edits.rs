//! Hand work.

use glam::DVec3;

use super::rule;
use crate::support::city::*;
use crate::support::kit::*;
use crate::support::saved_forms;
use crate::support::scene::Scene;

fn rules() -> String {
    rule("posts", "model = 'post.glb'; on = 'curb'; spacing = 20; priority = 1")
        + &rule("bins", "models = ['bin.glb', 'bench.glb']; on = 'sidewalk'; density = 8")
}

fn edited(city: &City, edits: impl AsRef<[u8]>) -> Scene {
    city.project.write("edits.toml", edits);
    city.props(&rules(), "--edits edits.toml")
}

fn by_hand(id: &str, at: DVec3) -> String {
    format!("[[prop]]\nid = '{id}'\nrule = 'bins'\nat = [{}, {}, {}]\n", at.x, at.z, -at.y)
}

#[test]
fn a_hand_placed_prop_is_kept_nudged_or_flagged() {
    let city = City::new(&high_street());
    let post = super::north_side(edited(&city, "").of_rule("posts"))[2].at();
    let places = [DVec3::new(7.0, 7.0, 0.15), post, DVec3::new(-7.0, 3.0, 0.0), DVec3::new(7.0, 20.0, 0.15)];
    let edits: String =
        ["kept", "ousted", "astray", "lost"].iter().zip(places).map(|(id, at)| by_hand(id, at)).collect();
    let scene = edited(&city, edits.replacen("at =", "turn = 90\nmodel = 'bench.glb'\nat =", 1));
    let statuses = ["kept", "ousted", "astray", "lost"].map(|id| text(&scene.find(id).extras["status"]));
    assert_eq!(statuses, ["kept", "nudged", "nudged", "flagged"]);
    assert!(scene.find("kept").at().truncate() == places[0].truncate() && scene.find("kept").facing().x > 0.999);
    assert!(
        text(&scene.find("ousted").extras["reason"]).contains("`posts`")
            && scene.find("ousted").at().distance(post) < 0.7
    );
    assert!((4.3..4.45).contains(&scene.find("astray").at().y));
    assert!(scene.find("lost").triangles.is_empty() && scene.find("lost").at().distance(places[3]) < 1e-4);
    assert!(scene.warnings.contains("edits.toml:15") && scene.report["flagged"] == 1, "{}", scene.warnings);
    city.project.write("budgets.toml", "[[budget]]\nfiles = 'props.json'\nmax-problems = 0");
    city.project.line("bake-check budgets.toml").fails(1, &["1 problem"]);
}

#[test]
fn a_prop_follows_its_sidewalk_when_the_street_is_widened_and_returns_when_it_is_narrowed() {
    let statuses = [8.0, 11.0, 20.0, 8.0].map(|width| {
        let mut features = high_street();
        features[0]["properties"]["width"] = width.into();
        edited(&City::new(&features), by_hand("mine", DVec3::new(7.0, 4.5, 0.15))).statuses().concat()
    });
    assert_eq!(statuses, ["kept", "nudged", "flagged", "kept"]);
}

#[test]
fn a_removal_takes_its_props_and_is_flagged_when_there_are_none() {
    let city = City::new(&high_street());
    let before = edited(&city, "");
    let id = before.of_rule("bins")[0].id();
    let edits = format!(
        "[[remove]]\nid = '{id}'\n[[remove]]\nat = [0, 0]\nradius = 9\nrule = 'posts'\n[[remove]]\nid = 'nobody'\n"
    );
    for edits in saved_forms(&edits.replace(&format!("'{id}'"), &format!("\"{}\"", id.replace('/', "\\u002F")))) {
        let after = edited(&city, edits);
        assert_eq!(after.statuses(), ["kept", "kept", "flagged"]);
        assert!(after.roots.iter().all(|it| it.id() != id) && after.tally("posts")["removed"] == 2);
        assert!(after.warnings.contains("edits.toml:7") && after.warnings.contains("`nobody`"));
    }
}

#[test]
fn a_removal_by_id_never_takes_a_prop_elsewhere_when_its_run_is_cut() {
    let side = street("side", serde_json::json!([[0, 0], [0, -40]]), serde_json::json!({}));
    let [before, after] = [high_street(), [high_street(), vec![side]].concat()].map(|it| edited(&City::new(&it), ""));
    let pairs = before
        .of_rule("posts")
        .into_iter()
        .filter_map(|old| Some((old, after.roots.iter().find(|it| it.id() == old.id())?)));
    let moves: Vec<f64> = pairs.map(|(old, new)| old.at().distance(new.at())).collect();
    assert!(!moves.is_empty() && moves.iter().all(|&metres| metres < 6.0), "{moves:?}");
}
