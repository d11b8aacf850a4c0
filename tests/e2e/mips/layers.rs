//! Several images in one texture: packed channels, cube maps and arrays.

use image::RgbaImage;

use crate::support::Project;
use crate::support::pictures::{levels, with_image};

fn write_flat(project: &Project, name: &str, side: u32, colour: [u8; 4]) {
    project.write(name, with_image(side, side, |_, _| colour).read("in.png"));
}

/// The layer and face counts of an RGBA8 file of 8 x 8, and the first red of each of its images.
fn read_layers(project: &Project, name: &str) -> (u32, u32, Vec<u8>) {
    let reader = ktx2::Reader::new(project.read(name)).unwrap();
    let reds = reader.levels().next().unwrap().data.iter().step_by(8 * 8 * 4).copied().collect();
    (reader.header().layer_count, reader.header().face_count, reds)
}

#[test]
fn channels_are_packed_as_plain_numbers_from_images_of_any_size() {
    let project = with_image(8, 8, |x, _| [x as u8 * 30, 1, 2, 255]);
    write_flat(&project, "gloss.png", 2, [5, 55, 6, 77]);
    let first = &levels(&project, "gloss.png --pack r1,1-g2,1,a2")[0];
    assert_eq!(*first, RgbaImage::from_fn(8, 8, |x, _| [x as u8 * 30, 200, 255, 77].into()));
}

#[test]
fn packed_ids_stay_ids_and_packed_colour_stays_as_it_was_beside_floats() {
    let project = with_image(4, 4, |x, _| [x as u8 * 60, 100, 20, 255]);
    image::Rgb32FImage::from_pixel(8, 8, [0.25; 3].into()).save(project.path("mask.exr")).unwrap();
    let first = &levels(&project, "mask.exr --pack r1,g1,b1,r2 --role color --filter nearest")[0];
    assert_eq!(*first, RgbaImage::from_fn(8, 8, |x, _| [x as u8 / 2 * 60, 100, 20, 64].into()));
}

#[test]
fn what_is_packed_from_one_image_is_linear_and_stays_so() {
    let project = with_image(8, 8, |_, _| [90, 90, 90, 255]);
    project.line("bake-mips in.png --pack 0,1-r -o packed.dds").succeeds();
    project.line("bake-mips packed.dds -o packed.ktx2").succeeds();
    let reader = ktx2::Reader::new(project.read("packed.ktx2")).unwrap();
    assert_eq!(reader.header().format, Some(ktx2::Format::R8G8B8A8_UNORM));
    assert_eq!(reader.levels().last().unwrap().data, [0, 165, 0, 255]);
}

#[test]
fn a_cube_that_would_come_out_scrambled_is_refused() {
    let project = with_image(32, 24, |x, y| if x / 8 == 2 || y / 8 == 1 { [x as u8 * 7, 9, 9, 255] } else { [0; 4] });
    project.line("bake-mips in.png --cube -o sky.dds").fails(2, &["in.png", "second column"]);

    for name in ["rt", "lf", "up", "dn", "ft", "bk"] {
        write_flat(&project, &format!("sky/{name}.png"), 8, [0, 0, 0, 255]);
    }
    project.line("bake-mips sky --cube -o sky.dds").fails(2, &["sky", "which face is which"]);
    let listed = "sky/rt.png sky/lf.png sky/up.png sky/dn.png sky/ft.png sky/bk.png";
    project.line(&format!("bake-mips {listed} --cube -o sky.dds")).succeeds();

    for (options, cause) in [("--flip-v", "--flip-v"), ("--wrap repeat", "--wrap"), ("sky/up.png --array", "no cube")] {
        project.line(&format!("bake-mips sky.dds {options} -o again.dds")).fails(2, &[cause]);
    }
}

#[test]
fn faces_go_by_their_names_and_a_cube_survives_both_containers() {
    let project = Project::new();
    for (name, red) in [("posx", 1), ("negx", 2), ("posy", 3), ("negy", 4), ("posz", 5), ("negz", 6)] {
        write_flat(&project, &format!("sky/day_{name}.png"), 8, [red, 0, 0, 255]);
    }
    project.line("bake-mips sky --cube -o sky.dds").succeeds();
    project.line("bake-mips sky.dds -o sky.ktx2").succeeds();
    assert_eq!(read_layers(&project, "sky.ktx2"), (0, 6, vec![1, 2, 3, 4, 5, 6]));

    project.line("bake-mips sky.ktx2 sky.dds --array -o skies.ktx2").succeeds();
    assert_eq!(read_layers(&project, "skies.ktx2"), (2, 6, [1, 2, 3, 4, 5, 6].repeat(2)));
    project
        .line("bake-mips sky/day_posx.png sky/day_negx.png --cube -o two.ktx2")
        .fails(2, &["6 faces, but its images make 2"]);
}

#[test]
fn a_cross_is_cut_into_its_faces() {
    let cross = [[0, 3, 0, 0], [2, 5, 1, 6], [0, 4, 0, 0]];
    let project = with_image(32, 24, |x, y| [cross[y as usize / 8][x as usize / 8], 0, 0, 255]);
    project.line("bake-mips in.png --cube -o sky.ktx2").succeeds();
    assert_eq!(read_layers(&project, "sky.ktx2"), (0, 6, vec![1, 2, 3, 4, 5, 6]));
}

#[test]
fn an_array_has_a_folder_in_natural_order_and_comes_apart_as_png() {
    let project = Project::new();
    for number in [10, 9, 1] {
        write_flat(&project, &format!("ground/layer{number}.png"), 8, [number, 0, 0, 255]);
    }
    project.line("bake-mips ground --array -o ground.ktx2").succeeds();
    assert_eq!(read_layers(&project, "ground.ktx2"), (3, 1, vec![1, 9, 10]));
    project.line("bake-mips ground.ktx2 -o out.png").succeeds();
    assert_eq!(image::open(project.path("out_2_3.png")).unwrap().to_rgba8().into_raw(), [10, 0, 0, 255]);
}

#[test]
fn another_dds_reader_finds_every_level_of_every_layer() {
    let project = Project::new();
    for number in 0..12 {
        write_flat(&project, &format!("faces/{number}.png"), 8, [number * 20, 0, 0, 255]);
    }
    for shape in ["--array", "--array --cube"] {
        project.line(&format!("bake-mips faces {shape} -o out.dds")).succeeds();
        let file = ddsfile::Dds::read(&project.read("out.dds")[..]).unwrap();
        assert_eq!((file.get_num_array_layers(), file.get_num_mipmap_levels()), (12, 4));
        for layer in 0..12 {
            assert_eq!(file.get_data(layer.into()).unwrap(), [layer * 20, 0, 0, 255].repeat(64 + 16 + 4 + 1));
        }
    }
}
