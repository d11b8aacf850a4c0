//! What the page holds, and what it refuses.

use base64::Engine;
use serde_json::{Value, json};

use super::sources;
use crate::support::city::{list, text};
use crate::support::{Project, saved_forms};

const PICKER: &str = "bake-picker layout.geojson --choices lots.json props.json streets.json -o picker.html";
const EDITS: &str = "# Ours.
[[lot]]
at = [ 20,-12 ]  # the corner
'floors' = 5

[[prop]]
id = '</script><!--'
rule = \"bins\"
at = [3, 5]
# The end.
";

fn baked(edits: &str) -> Project {
    let project = sources(edits);
    for line in [
        "bake-buildings layout.geojson --kit kit.toml -o buildings.glb --choices-output lots.json",
        "bake-props layout.geojson --rules props.toml -o props.glb --choices-output props.json",
        "bake-ground layout.geojson --style ground.toml -o ground.glb --choices-output streets.json",
    ] {
        project.line(&format!("{line} --edits edits.toml")).succeeds();
    }
    project
}

fn data(project: &Project) -> Value {
    project.line(&format!("{PICKER} --edits edits.toml")).succeeds();
    let page = project.text("picker.html");
    page.split_once(r#"id="data">"#).unwrap().1.split_once("</script>").unwrap().0.parse().unwrap()
}

/// The pieces of the edits, put together as the page does.
fn edits_text(data: &Value) -> String {
    let line = |line: &Value| ["before", "written", "after"].map(|key| text(&line[key])).concat();
    let entry = |entry: &Value| {
        [text(&entry["comments"]), text(&entry["header"])].concat()
            + &String::from_iter(list(&entry["lines"]).map(line))
    };
    String::from_iter(list(&data["edits"]["entries"]).map(entry)) + text(&data["edits"]["tail"])
}

#[test]
fn each_choice_has_a_picture_of_itself() {
    let data = data(&baked(""));
    let green_share = |choice: &Value| {
        let encoded = text(&choice["picture"]).strip_prefix("data:image/png;base64,").unwrap();
        let png = base64::engine::general_purpose::STANDARD.decode(encoded).unwrap();
        let picture = image::load_from_memory(&png).unwrap().into_rgb8();
        let is_green = |pixel: &&image::Rgb<u8>| pixel[1] / 2 > pixel[0].max(pixel[2]);
        picture.pixels().filter(is_green).count() as f64 / picture.pixels().len() as f64
    };
    assert_eq!(list(&data["houses"]).count(), 6);
    for house in list(&data["houses"]) {
        assert_eq!(green_share(house) > 0.2, house["name"] == "green", "{} {}", house["name"], house["roof"]);
    }
    let [default, cobbled] = [0, 1].map(|index| &data["street_styles"][index]);
    assert!(cobbled["name"] == "cobbled" && cobbled["picture"] != default["picture"]);
    let models = list(&data["prop_rules"][0]["models"]).map(|model| text(&model[0]["name"]));
    assert_eq!(Vec::from_iter(models), ["bin.glb", "bench.glb"]);
}

#[test]
fn the_edits_keep_every_letter_however_they_are_saved() {
    let project = baked(EDITS);
    assert_eq!(edits_text(&data(&project)), EDITS);
    let plain = EDITS.replace("</script><!--", "bin");
    let project = baked(&plain);
    for bytes in saved_forms(&plain) {
        project.write("edits.toml", bytes);
        assert_eq!(edits_text(&data(&project)), plain);
    }
    let inline = data(&baked("# Ours.\nlot = [{ at = [20, -12], floors = 5 }]"));
    let saved: toml::Table = edits_text(&inline).parse().unwrap();
    assert_eq!(json!(saved), json!({"lot": [{"at": [20, -12], "floors": 5}]}));
    assert!(edits_text(&inline).starts_with("# Ours.\n[[lot]]"));
}

#[test]
fn a_page_that_would_lose_edits_is_refused() {
    let project = baked(EDITS);
    project.write("other.toml", "");
    project.line(PICKER).fails(2, &["baked with edits", "--edits"]);
    project.line(&format!("{PICKER} --edits other.toml")).fails(2, &["other.toml"]);
    project.line(&PICKER.replace("streets.json", "layout.geojson")).fails(2, &["layout.geojson", "--choices-output"]);
    project.line(&PICKER.replace("streets.json", "lots.json")).fails(2, &["lots.json", "one of each"]);
    assert!(!project.exists("picker.html"));
}
