//! What an engine gets from bake-audio: names, tags, the table and the grid.

use serde_json::{Value, json};

use super::grounds::{DIRT, GRASS, ROCK, SURFACES, bake, obj_quad, painted_project};
use crate::support::Project;

/// Grass on the left half of the ground, and dirt on the right.
fn grass_and_dirt() -> Project {
    painted_project(2, 1, |x, _| [GRASS, DIRT][x as usize])
}

#[test]
fn ids_stay_when_a_surface_is_added_and_the_user_s_fields_come_through() {
    let project = grass_and_dirt();
    let bake_table = |surfaces: &str| {
        project.write("surfaces.toml", surfaces);
        let baked = bake(&project, "ground.obj --table-output table.json");
        (baked, project.json("table.json")["surfaces"].clone())
    };
    let bake_ids = |surfaces: &str| -> Vec<String> {
        let (_, table) = bake_table(surfaces);
        let name_and_id = |row: &Value| format!("{}={}", row["name"], row["id"]);
        table.as_array().unwrap().iter().map(name_and_id).collect()
    };
    let before = bake_ids(SURFACES);
    let after = bake_ids(&format!("{SURFACES}a = 'asphalt'"));
    assert!(before.iter().all(|id| after.contains(id)) && after.len() == 5);
    assert!(before.contains(&"\"grass\"=53117".to_owned()), "{before:?}");

    let dirt = "dirt = {id = 7, wwise = '<Dirt>', steam = {absorption = [0.1, 0.5]}}";
    let (baked, table) = bake_table(&format!("{SURFACES}[surface]\n{dirt}\ngrass = {{}}\nrock = {{}}\nsand = {{}}"));
    let fields = json!({"wwise": "<Dirt>", "steam": {"absorption": [0.1, 0.5]}});
    assert_eq!(table[0]["id"], 7);
    assert_eq!(table[0]["fields"], fields);
    let extras = json!({
        "surface": "dirt", "surface_id": 7, "fields": fields,
        "default_surface": "grass", "tolerance_m": 0.25, "tile_size_m": null,
    });
    assert_eq!(baked.document["nodes"][0]["extras"], extras);
}

#[test]
fn godot_s_suffix_comes_only_when_asked_for_and_omi_shapes_name_their_meshes() {
    let project = grass_and_dirt();
    project.write("surfaces.toml", SURFACES.replace("dirt", "rock_col").replace("grass", "a$col"));
    let plain = bake(&project, "ground.obj");
    assert_eq!(plain.node_names(), ["a_col_audio", "rock_col_audio"]);
    assert_eq!(plain.document.get("extensionsUsed"), None);

    let tagged = bake(&project, "ground.obj --godot --omi-physics --omit-default");
    assert_eq!(tagged.node_names(), ["rock_col_audio-colonly"]);
    assert_eq!(tagged.document["nodes"][0]["extensions"], json!({"OMI_physics_body": {"collider": {"shape": 0}}}));
    assert_eq!(
        tagged.document["extensions"]["OMI_physics_shape"]["shapes"],
        json!([{"type": "trimesh", "trimesh": {"mesh": 0}}])
    );
    assert_eq!(tagged.surface_at(2.0, 5.0), "nothing");
    assert_eq!(tagged.surface_at(8.0, 5.0), "rock_col");
}

#[test]
fn the_grid_has_an_id_a_cell_and_says_where_it_lies() {
    let project = painted_project(4, 2, |x, y| [[GRASS, DIRT], [ROCK, GRASS]][y as usize][x as usize / 2]);
    project.write("ground.obj", obj_quad("lawn", [-4.0, 4.0], [1.0, 5.0], 0.0, [0.0, 1.0]));
    for (id, bits) in [(2, 8), (300, 16)] {
        let surfaces =
            format!("{}[surface]\ngrass.id = 1\ndirt.id = {id}\nsand.id = 9", SURFACES.replace("rock", "hole"));
        project.write("surfaces.toml", surfaces);
        bake(&project, "ground.obj --omit-default --grid-output grid.png --cell-size 2 --table-output table.json");
        let cells = match image::open(project.path("grid.png")).unwrap() {
            image::DynamicImage::ImageLuma8(cells) => cells.iter().map(|&id| id.into()).collect(),
            cells => cells.into_luma16().into_raw(),
        };
        assert_eq!(cells, [1, 1, id, id, 0, 0, 1, 1]);
        let placement =
            json!({"version": 1, "corner": [-4.0, 1.0], "cell_m": 2.0, "columns": 4, "rows": 2, "bits": bits});
        let file = png::Decoder::new(std::io::Cursor::new(project.read("grid.png"))).read_info().unwrap();
        assert_eq!(file.info().uncompressed_latin1_text[0].text, placement.to_string());
        assert_eq!(project.json("table.json")["grid"], placement);
    }
    project
        .line("bake-audio ground.obj --scale 10 --surfaces surfaces.toml -o a.glb --grid-output g.png --cell-size 2e-3")
        .fails(2, &["40000x20000", "--cell-size"]);
}

#[test]
fn a_cell_is_twice_the_tolerance_by_default_and_its_size_needs_a_grid() {
    let project = grass_and_dirt();
    bake(&project, "ground.obj --tolerance 0.5 --grid-output grid.png --table-output table.json");
    assert_eq!(project.json("table.json")["grid"]["cell_m"], 1.0);
    project.line("bake-audio ground.obj --surfaces surfaces.toml -o a.glb --cell-size 2").fails(2, &["--grid-output"]);
}

#[test]
fn an_obj_keeps_any_name_on_its_line_and_reads_back() {
    let project = grass_and_dirt();
    project.write("surfaces.toml", SURFACES.replace("'dirt'", "\"wet mud\\nf 1 1 1\""));
    project.line("bake-audio ground.obj --surfaces surfaces.toml -o out/audio.obj").succeeds();
    assert!(project.text("out/audio.mtl").contains("newmtl wet%20mud%0Af%201%201%201\n"));
    project.write("surfaces.toml", "default = 'a'\n[[cover]]\nsurface = 'b'\nnodes = ['wet*']");
    let baked = bake(&project, "out/audio.obj");
    assert_eq!(baked.area("a").round(), 50.0);
    assert_eq!(baked.surface_at(8.0, 5.0), "b");
}

#[test]
fn the_same_bytes_come_at_any_thread_count_and_every_image_is_in_the_depfile() {
    let mut random = fastrand::Rng::with_seed(3);
    let project = painted_project(160, 160, |_, _| [random.u8(..), random.u8(..), 0, 255]);
    let run = |threads: u32| {
        bake(&project, &format!("ground.obj --tolerance 0.02 -j {threads} --depfile audio.d --preview audio.png"));
        project.read("audio.glb")
    };
    assert!(run(1) == run(3));
    assert!(project.text("audio.d").contains("paint.png") && image::open(project.path("audio.png")).is_ok());
}

#[test]
fn the_table_has_the_documented_fields_and_other_extensions_are_refused() {
    let project = grass_and_dirt();
    let declared = "[surface]\ngrass = {color = '#00FF00'}\ndirt = {id = 7, color = '#010203', since = 2020-01-02}";
    project.write("surfaces.toml", SURFACES.replace("rock", "hole").replace("b = 'sand'\n", declared));
    bake(&project, "ground.obj --table-output table.JSON");
    let surfaces = json!([
        {"id": 7, "name": "dirt", "color": "#010203", "fields": {"since": "2020-01-02"}},
        {"id": 53117, "name": "grass", "color": "#00ff00", "fields": {}},
    ]);
    assert_eq!(
        project.json("table.JSON"),
        json!({"format": "bakehouse-surfaces", "version": 1, "default": "grass", "surfaces": surfaces, "grid": null})
    );
    let line = "bake-audio ground.obj --surfaces surfaces.toml -o a.glb";
    project.line(&format!("{line} --table-output table.csv")).fails(2, &["table.csv", ".json"]);
    project.line(&format!("{line} --grid-output grid.tga")).fails(2, &["grid.tga", ".png"]);
}
