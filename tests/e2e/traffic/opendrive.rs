//! The OpenDRIVE file, read with roxmltree. `make conformance` has ASAM's checker read the sample's.

use serde_json::json;

use crate::support::city::*;
use crate::support::samples::BAKED;

#[test]
fn everything_that_is_referred_to_exists_and_crossings_are_typed() {
    let xml = BAKED.text("baked/hilltown/hilltown.xodr");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let all = |name: &'static str| document.descendants().filter(move |node| node.has_tag_name(name));
    let exists = |name, id: Option<&str>| all(name).filter(|node| node.attribute("id") == id).count() == 1;
    for link in all("predecessor").chain(all("successor")).filter(|link| link.has_attribute("elementType")) {
        assert!(exists(
            if link.attribute("elementType") == Some("road") { "road" } else { "junction" },
            link.attribute("elementId")
        ));
    }
    assert!(
        all("road")
            .all(|road| road.attribute("junction") == Some("-1") || exists("junction", road.attribute("junction")))
    );
    assert!(
        all("connection")
            .all(|it| exists("road", it.attribute("incomingRoad")) && exists("road", it.attribute("connectingRoad")))
    );
    assert!(
        all("control").count() > 10 && all("control").all(|control| exists("signal", control.attribute("signalId")))
    );

    let traffic = BAKED.json("baked/hilltown/traffic.json");
    assert_eq!(
        all("lane").filter(|lane| lane.attribute("type") == Some("driving")).count(),
        list(&traffic["lanes"]).count()
    );
    let crossings = list(&traffic["walkways"]).filter(|walkway| walkway["kind"] == "crossing").count();
    assert_eq!(all("object").filter(|object| object.attribute("type") == Some("crosswalk")).count(), crossings);
}

#[test]
fn an_id_stays_text() {
    let city = City::new(&[street("a\"/><b>&\u{1}", json!([[0, 0], [90, 0]]), json!({}))]);
    city.traffic();
    let xml = city.project.text("roads.xodr");
    assert!(
        roxmltree::Document::parse(&xml)
            .unwrap()
            .descendants()
            .any(|node| node.attribute("name") == Some("a\"/><b>& @start"))
    );
}
