//! What holds for any plan. `BAKEHOUSE_SEEDS=2000` tries more of them.

use crate::support::city::{City, list, number, points, random_plan, text};
use crate::support::ground::Ground;

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("BAKEHOUSE_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn random_plans_tile_their_boundary() {
    for seed in seeds(60) {
        let city = City::new(&random_plan(seed, true));
        city.assert_tiles(&format!("seed {seed}"));
        let mut ids = std::collections::HashSet::new();
        assert!(city.faces(0).iter().all(|face| ids.insert(text(&face["properties"]["id"]))), "seed {seed}");
    }
}

#[test]
fn the_ground_of_random_plans_is_open_only_at_its_boundary() {
    for seed in seeds(16) {
        let city = City::new(&random_plan(seed, false));
        let boundary = crate::support::city::rings(city.all("boundary")[0]).concat();
        for middle in Ground::of(&city, "--tile-size 32").open_edges() {
            let is_on = |&side: &[glam::DVec2; 2]| crate::support::city::distance(side, middle.truncate()) < 0.01;
            assert!(boundary.array_windows().any(is_on), "seed {seed}: {middle}");
        }
        assert_eq!(number(&city.project.json("ground.json")["crack_length_m"]), 0.0);
    }
}

#[test]
fn the_lanes_and_walkways_of_random_plans_join_up() {
    for seed in seeds(16) {
        let city = City::new(&random_plan(seed, true));
        let traffic = city.traffic();
        Ground::of(&city, "");
        for name in ["lanes", "walkways"] {
            let by_id: std::collections::HashMap<_, _> =
                list(&traffic[name]).map(|entry| (text(&entry["id"]), points(entry))).collect();
            assert_eq!(by_id.len(), list(&traffic[name]).count(), "seed {seed}");
            for (entry, next) in
                list(&traffic[name]).flat_map(|entry| list(&entry["next"]).map(move |next| (entry, next)))
            {
                let [own, other] =
                    [&entry["id"], next].map(|id| [by_id[text(id)][0], *by_id[text(id)].last().unwrap()]);
                let touches = own.iter().any(|end| other.iter().any(|start| end.truncate() == start.truncate()));
                assert!(
                    if name == "lanes" { own[1] == other[0] } else { touches },
                    "seed {seed}: {} and {next}",
                    entry["id"]
                );
            }
        }
    }
}
