//! Which surface wins where.

use png::{BitDepth, ColorType};

use super::grounds::{DIRT, GRASS, ROCK, SAND, SURFACES, bake, obj_quad, painted_project, write_heights, write_paint};
use crate::support::Project;

/// Writes a PNG of one row, from its stored bytes.
fn write_png(
    project: &Project,
    name: &str,
    width: u32,
    stored: &[u8],
    set_up: impl Fn(&mut png::Encoder<&mut Vec<u8>>),
) {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, 1);
    set_up(&mut encoder);
    encoder.write_header().unwrap().write_image_data(stored).unwrap();
    project.write(name, file);
}

/// Bakes the flat square, and lists the surfaces at the middles of `count` equal strips along X.
#[track_caller]
fn bake_strips(project: &Project, surfaces: &str, count: usize) -> String {
    project.write("surfaces.toml", surfaces);
    let baked = bake(project, "ground.obj");
    (0..count)
        .map(|strip| baked.surface_at((strip as f64 + 0.5) * 10.0 / count as f64, 5.0))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn weights_are_summed_for_each_surface_and_a_bias_changes_the_winner() {
    let project = painted_project(1, 1, |_, _| [77, 76, 102, 255]);
    let weights = "default = 'mud'\n[[weights]]\nimage = 'paint.png'\nr = 'lush'\ng = 'dry'\nb = 'rock'\n";
    let layers = "[layer]\nlush.surface = 'grass'\ndry.surface = 'grass'\n";
    assert_eq!(bake_strips(&project, weights, 1), "rock");
    assert_eq!(bake_strips(&project, &format!("{weights}{layers}"), 1), "grass");
    assert_eq!(bake_strips(&project, &format!("{weights}{layers}rock.bias = 0.6"), 1), "rock");
}

#[test]
fn eight_layers_in_two_maps_are_plain_numbers_whatever_the_alpha_and_the_tag() {
    let project = painted_project(1, 1, |_, _| GRASS);
    for (map, name) in ["one.png", "two.png"].into_iter().enumerate() {
        // As sRGB, 140 would be a quarter, and lose to the default.
        let stored: Vec<u8> = (0..32).map(|byte| if byte / 4 == map * 4 + byte % 4 { 140 } else { 0 }).collect();
        write_png(&project, name, 8, &stored, |png| {
            png.set_color(ColorType::Rgba);
            png.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        });
    }
    let surfaces = "default = 'none'\nweights = [{image = 'one.png', r = 'a', g = 'b', b = 'c', a = 'd'},\n\
                    {image = 'two.png', r = 'e', g = 'f', b = 'g', a = 'h'}]";
    project.write("surfaces.toml", surfaces);
    let baked = bake(&project, "ground.obj --tolerance 0.02");
    assert_eq!(
        (0..8).map(|strip| baked.surface_at(f64::from(strip) * 1.25 + 0.625, 5.0)).collect::<String>(),
        "abcdefgh"
    );
}

#[test]
fn no_weight_is_the_default_a_tie_goes_by_the_alphabet_and_an_unmapped_layer_is_named() {
    let project = painted_project(4, 1, |x, _| if x < 2 { GRASS } else { [0, 200, 200, 255] });
    assert_eq!(bake_strips(&project, SURFACES, 2), "grass rock");
    assert_eq!(bake_strips(&project, &SURFACES.replace("rock", "stone"), 2), "grass sand");
    project.write("surfaces.toml", format!("{SURFACES}[surface]\ngrass = {{}}\ndirt = {{}}\nsand = {{}}"));
    project.line("bake-audio ground.obj --surfaces surfaces.toml -o a.glb").fails(2, &["surfaces.toml:5:5", "`rock`"]);
}

#[test]
fn later_covers_hide_earlier_ones() {
    let project = painted_project(3, 1, |x, _| [[0, 0, 0, 255], [255, 0, 0, 255], [255, 160, 0, 255]][x as usize]);
    let cover = |surface: &str, more: &str| format!("[[cover]]\nsurface = '{surface}'\nimage = 'paint.png'\n{more}\n");
    let moss = cover("moss", "");
    let snow = cover("snow", "channel = 'g'");
    assert_eq!(bake_strips(&project, &format!("default = 'rock'\n{moss}{snow}"), 3), "rock moss snow");
    assert_eq!(bake_strips(&project, &format!("default = 'rock'\n{snow}{moss}"), 3), "rock moss moss");
    assert_eq!(
        bake_strips(&project, &format!("default = 'rock'\n{}", cover("moss", "invert = true")), 3),
        "moss rock rock"
    );
}

#[test]
fn a_cliff_painted_as_grass_is_rock_a_summit_is_snow_and_a_hole_has_no_triangles() {
    let project = painted_project(20, 20, |x, y| if (2..6).contains(&x) && (2..6).contains(&y) { DIRT } else { GRASS });
    write_heights(&project, 21, 21, |x, _| {
        ((f64::from(x) - 10.0) / 2.0).clamp(0.0, 1.0) * 0.5 + (f64::from(x) - 14.0).max(0.0) / 20.0
    });
    let rules = "[[cover]]\nsurface = 'rock'\nslope = [45, 90]\n[[cover]]\nsurface = 'snow'\nheight = [6.25, inf]";
    project.write("surfaces.toml", SURFACES.replace("dirt", "hole") + rules);
    let baked = bake(&project, "heights.png --size 20 --height-range 0,10 --tolerance 0.05");
    let surfaces = [4.0, 9.9, 10.1, 11.9, 12.1, 16.4, 16.6].map(|x| baked.surface_at(x, 4.0));
    assert_eq!(surfaces, ["nothing", "grass", "rock", "rock", "grass", "grass", "snow"]);
    assert!((baked.area("grass") - (290.0 - 16.0)).abs() < 0.6 && baked.area("hole") == 0.0);
}

#[test]
fn a_slope_rule_s_border_is_smooth_on_a_smooth_hill() {
    let project = painted_project(1, 1, |_, _| GRASS);
    write_heights(&project, 41, 41, |x, y| {
        1.0 - ((f64::from(x) - 20.0).powi(2) + (f64::from(y) - 20.0).powi(2)) / 800.0
    });
    project.write("surfaces.toml", "default = 'grass'\n[[cover]]\nsurface = 'rock'\nslope = [30, 90]");
    let baked = bake(&project, "heights.png --size 40 --height-range 0,20 --tolerance 0.05");
    // The slope is a twentieth of the distance from the summit.
    let radius = 20.0 * 30f64.to_radians().tan();
    for (sine, cosine) in (0..200).map(|step| (f64::from(step) * 0.0314).sin_cos()) {
        let surface_at = |distance: f64| baked.surface_at(20.0 + distance * cosine, 20.0 + distance * sine);
        assert_eq!([surface_at(radius - 0.25), surface_at(radius + 0.25)], ["grass", "rock"]);
    }
}

#[test]
fn an_id_map_is_read_by_its_stored_numbers_at_any_depth() {
    let project = painted_project(1, 1, |_, _| GRASS);
    let surfaces = "default = 'mud'\n[[ids]]\nimage = 'ids.png'\nindex = { 0 = 'a', 1 = 'b', 2 = 'c', 3 = 'd' }";
    for (colour, depth, stored) in [
        (ColorType::Grayscale, BitDepth::Eight, &[3, 0, 2, 1][..]),
        (ColorType::Grayscale, BitDepth::Sixteen, &[0, 3, 0, 0, 0, 2, 0, 1]),
        (ColorType::Grayscale, BitDepth::Two, &[0b1100_1001]),
        (ColorType::Indexed, BitDepth::Four, &[0x30, 0x21]),
    ] {
        write_png(&project, "ids.png", 4, stored, |png| {
            png.set_color(colour);
            png.set_depth(depth);
            if colour == ColorType::Indexed {
                png.set_palette(&[200; 12][..]);
            }
        });
        assert_eq!(bake_strips(&project, surfaces, 4), "d a c b", "{colour:?} {depth:?}");
    }
    project.write("surfaces.toml", surfaces.replace("2 = 'c', ", ""));
    project
        .line("bake-audio ground.obj --surfaces surfaces.toml -o a.glb")
        .fails(2, &["ids.png", "layer 2", "x 2, y 0"]);
}

#[test]
fn a_palette_takes_near_colours_and_soft_edges_and_says_where_a_far_one_is() {
    let row = [[250, 6, 0, 255], DIRT, [150, 105, 0, 255], ROCK, [9, 9, 9, 0]];
    let project = painted_project(5, 1, |x, _| row[x as usize]);
    let surfaces = "default = 'mud'\n[[ids]]\nimage = 'paint.png'\n\
                    palette = { '#ff0000' = 'dirt', '#00FF00' = 'rock', '#808000' = 'olive' }";
    assert_eq!(bake_strips(&project, surfaces, 5), "dirt dirt dirt rock mud");
    write_paint(&project, "paint.png", 9, 9, |x, y| if (x, y) == (7, 3) { SAND } else { DIRT });
    project
        .line("bake-audio ground.obj --surfaces surfaces.toml -o a.glb")
        .fails(2, &["paint.png", "#0000ff at x 7, y 3"]);
}

#[test]
fn a_diagonal_in_an_id_map_is_one_line_and_not_stairs() {
    let project = painted_project(20, 20, |x, y| if x > y { DIRT } else { ROCK });
    project.write(
        "surfaces.toml",
        "default = 'a'\n[[ids]]\nimage = 'paint.png'\npalette = { ff0000 = 'a', 00ff00 = 'b' }",
    );
    assert!(bake(&project, "ground.obj --tolerance 0.12").triangles.len() <= 8);
}

#[test]
fn a_map_repeats_mirrors_or_lies_on_a_rectangle_of_the_world() {
    let project = painted_project(8, 2, |x, y| if y == 1 { SAND } else { [DIRT, ROCK][x as usize / 4] });
    project.write("ground.obj", obj_quad("lawn", [0.0, 10.0], [4.0, 10.0], 0.0, [-1.0, 1.0]));
    for (keys, expected) in [
        ("", "dirt dirt dirt rock"),
        ("wrap = 'repeat'\nuv = 0", "dirt rock dirt rock"),
        ("wrap = 'mirror'", "rock dirt dirt rock"),
        ("wrap = 'none'", "grass grass dirt rock"),
        ("flip-v = true", "sand sand sand sand"),
        ("rect = [7.5, 4, 2.5, 20]\nwrap = 'none'", "grass rock dirt grass"),
    ] {
        assert_eq!(bake_strips(&project, &format!("{SURFACES}{keys}"), 4), expected, "{keys}");
    }
}

#[test]
fn vertex_colours_are_weights() {
    let project = Project::new();
    project.write("ground.obj", "v 0 0 0 1 0 0\nv 0 0 10 1 0 0\nv 10 0 10 0 0.25 0\nv 10 0 0 0 0.25 0\nf 1 2 3 4\n");
    project.write("surfaces.toml", "default = 'grass'\n[[weights]]\nvertex-colors = 0\nr = 'dirt'\ng = 'rock'");
    // Dirt has 1 - t, and grass three quarters of t.
    assert!((bake(&project, "ground.obj").area("dirt") - 100.0 / 1.75).abs() < 0.1);
}

#[test]
fn mistakes_in_the_surfaces_file_are_named_with_their_place() {
    let project = painted_project(1, 1, |_, _| GRASS);
    for (more, words) in [
        ("x = 'mud'", &["surfaces.toml:7:1", "unknown key `x`; use one of: r, g, b, a"][..]),
        ("warp = 'repeat'", &["surfaces.toml:7:1", "did you mean `wrap`?"]),
        ("[[cover]]\nsurface = 'a'\nimage = 'paint.png'\nchannel = 'w'", &["surfaces.toml:10:11", "unknown value `w`"]),
        ("[[cover]]\nsurface = 'a'\nimage = 'gone.png'", &["surfaces.toml:7:1", "gone.png: no such file"]),
        ("[[cover]]\nsurface = 'a'\nslope = [90, 45]", &["surfaces.toml:7:1", "[least, most]"]),
        ("[[cover]]\nsurface = 'a'\nimage = \"maps\\roads.png\"", &["surfaces.toml:7:1", "single quotes"]),
        ("[[cover]]\nsurface = 'a'\nimage = \"maps\\mud.png\"", &["surfaces.toml:9:", "single quotes"]),
        ("[[ids]]\nimage = 'paint.png'\npalette.000000 = 'a'\nmax-distance = nan", &["surfaces.toml:7:1", "0 to 442"]),
        ("uv = 1", &["ground.obj", "`lawn` has no UV set 1", "surfaces.toml:2:1"]),
        ("nodes = ['road*']", &["surfaces.toml:2:1", "`road*`"]),
        ("[layer.drit]\nbias = 1", &["surfaces.toml:7:8", "did you mean `dirt`?"]),
        ("[surface]\ngrass.id = 1\ndirt.id = 1\nrock = {}\nsand = {}", &["`dirt` and `grass` both have the id 1"]),
    ] {
        project.write("surfaces.toml", format!("{SURFACES}{more}"));
        project.line("bake-audio ground.obj --surfaces surfaces.toml -o a.glb").fails(2, words);
    }
    project.write("surfaces.toml", SURFACES);
    project.write("bare.obj", "o slab\nv 0 0 0\nv 0 0 1\nv 1 0 0\nf 1 2 3\n");
    project
        .line("bake-audio bare.obj --surfaces surfaces.toml -o a.glb")
        .fails(2, &["bare.obj", "`slab` has no UVs", "`rect`"]);
    assert!(!project.exists("a.glb"));
}

#[test]
fn a_surfaces_file_gives_the_same_bytes_however_it_was_saved() {
    let project = painted_project(2, 1, |x, _| [GRASS, DIRT][x as usize]);
    let bake_saved = |surfaces: &str, saved: &[u8]| {
        project.write(surfaces, saved);
        let arguments = ["ground.obj", "--surfaces", surfaces, "-o", "a.glb", "--table-output", "a.json"];
        project.run("bake-audio", &arguments).succeeds();
        [project.read("a.glb"), project.read("a.json")]
    };
    let clean = SURFACES.replace("dirt", "pavé mouillé") + "[surface]\n'pavé mouillé'.note = \"\"\"a\nb\"\"\"\n";
    let clean = clean + "grass = {}\nrock = {}\nsand = {}\n";
    let expected = bake_saved("surfaces.toml", clean.as_bytes());
    assert!(project.text("a.json").contains("\"pavé mouillé\""));

    project.write("Forêt d'été/mes cartes/Allée 1.PNG", project.read("paint.png"));
    for path in [r"'mes cartes\Allée 1.PNG'", r#"".\\mes cartes\\Allée 1.PNG""#, "'Mes Cartes/ALLÉE 1.png'"] {
        let text = clean.replace("'paint.png'", path).replace('\n', "\r\n");
        let marked = format!("\u{feff}{text}");
        let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
        for saved in [text.as_bytes(), marked.as_bytes(), &utf16(u16::to_le_bytes), &utf16(u16::to_be_bytes)] {
            assert!(bake_saved("Forêt d'été/Surfaces 2.TOML", saved) == expected, "{path} {:?}", &saved[..4]);
        }
    }
}

#[test]
fn a_negative_float_in_an_id_map_is_not_layer_zero() {
    let project = painted_project(1, 1, |_, _| GRASS);
    image::Rgb32FImage::from_fn(2, 1, |x, _| [x as f32 - 1.0; 3].into()).save(project.path("ids.exr")).unwrap();
    let surfaces = "default = 'mud'\n[[ids]]\nimage = 'ids.exr'\nindex = { -1 = 'a', 0 = 'b' }";
    assert_eq!(bake_strips(&project, surfaces, 2), "a b");
}
