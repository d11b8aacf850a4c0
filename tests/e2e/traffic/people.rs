//! Walkways and spawn volumes.

use serde_json::json;

use crate::support::city::*;

#[test]
fn walkways_join_up_with_paths_go_round_holes_and_cross_roads_only_at_crossings() {
    let mut features = crossroads(json!({"sidewalk": 4}));
    features.push(street("yard", json!([[-40, 0], [-40, -50], [0, -50]]), json!({"kind": "alley"})));
    features.push(street("diagonal", json!([[-30, -40], [50, 40], [50, 0]]), json!({"kind": "path"})));
    features.push(street("spur", json!([[20, 40], [60, 20]]), json!({"kind": "path"})));
    features.push(rectangle("stairs", [30.0, -6.0, 34.0, -4.5], json!({"kind": "modifier", "effect": "hole"})));
    features.push(rectangle("well", [50.0, -60.0, 54.0, -56.0], json!({"kind": "modifier", "effect": "hole"})));
    let city = City::new(&features);
    let traffic = city.traffic();
    assert_eq!(city.project.json("traffic-report.json")["walkways_connected"], 1.0);
    assert!(["diagonal", "spur"].iter().all(|id| list(&traffic["walkways"]).any(|walkway| walkway["id"] == *id)));
    let barred = [city.all("road"), city.all("junction"), city.all("modifier")].concat();
    for line in list(&traffic["walkways"]).map(points) {
        for place in
            line.array_windows().flat_map(|[from, to]| [0.2, 0.5, 0.8].map(|share| from.lerp(*to, share).truncate()))
        {
            assert!(
                !barred.iter().any(|it| contains(it, place))
                    || city.all("crossing").iter().any(|it| contains(it, place)),
                "{place}"
            );
        }
    }
}

#[test]
fn spawn_volumes_have_their_districts_people() {
    let mut features = crossroads(json!({}));
    features.push(rectangle(
        "west",
        [-100.0, -100.0, -10.0, 100.0],
        json!({"kind": "district", "people": "tourist: 3, busker", "crowd": 10}),
    ));
    features.push(rectangle("market", [0.0, 0.0, 25.7, 25.7], json!({"kind": "plaza", "people": {"trader": 1}})));
    let traffic = City::new(&features).traffic();
    let volume = |id: &str| list(&traffic["spawns"]).find(|volume| volume["id"] == id).unwrap();
    assert_eq!(volume("high@start/left")["people"], json!({"tourist": 0.75, "busker": 0.25}));
    assert!(
        (number(&volume("high@start/left")["count"]) / number(&volume("high@start/left")["area"]) - 0.1).abs() < 1e-3
    );
    assert_eq!(volume("high@mill/left")["people"], json!({"resident": 1.0}));
    assert_eq!((&volume("market")["people"], number(&volume("market")["area"])), (&json!({"trader": 1.0}), 400.0));
}
