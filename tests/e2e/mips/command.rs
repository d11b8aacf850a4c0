//! The files that `bake-mips` reads and writes, and what it refuses.

use ktx2::Format;

use crate::support::pictures::{FILTERS, half_float_reds, with_image};
use crate::support::{Project, repository_file};

fn noisy_project() -> Project {
    with_image(70, 50, |x, y| {
        let mut random = fastrand::Rng::with_seed(u64::from(x * 100 + y));
        [x as u8 * 3, y as u8 * 4, random.u8(..40), if x > 60 { 0 } else { random.u8(200..) }]
    })
}

#[test]
fn a_constant_colour_is_the_same_at_every_level_for_another_decoder_with_every_filter_and_format() {
    use texture2ddecoder as other;
    type Decoder = fn(&[u8], usize, usize, &mut [u32]) -> Result<(), &'static str>;
    // The channels that each format holds. A UASTC chain is checked by three.js, in `make conformance`.
    let formats: [(&str, usize, Decoder); 9] = [
        ("bc1", 4, other::decode_bc1),
        ("bc3", 4, other::decode_bc3),
        ("bc4", 1, other::decode_bc4),
        ("bc5", 2, other::decode_bc5),
        ("bc7", 4, other::decode_bc7),
        ("etc2", 4, other::decode_etc2_rgb),
        ("astc", 4, other::decode_astc_4_4),
        ("astc6x6", 4, other::decode_astc_6_6),
        ("astc8x8", 4, other::decode_astc_8_8),
    ];
    let colour = [200, 120, 40, 255];
    let project = with_image(12, 8, |_, _| colour);
    for (filter, (format, channels, decode)) in FILTERS.iter().flat_map(|filter| formats.map(|format| (filter, format)))
    {
        project.line(&format!("bake-mips in.png -o out.ktx2 --format {format} --filter {filter}")).succeeds();
        let file = project.read("out.ktx2");
        let reader = ktx2::Reader::new(&file).unwrap();
        assert_eq!(reader.levels().len(), 4);
        for (index, level) in reader.levels().enumerate() {
            let width = 12 >> index;
            let height = 8 >> index;
            let mut texels = vec![0; width * height];
            decode(level.data, width, height, &mut texels).unwrap();
            for [blue, green, red, alpha] in texels.into_iter().map(u32::to_le_bytes) {
                let near =
                    [red, green, blue, alpha].into_iter().zip(colour).take(channels).all(|(a, b)| a.abs_diff(b) <= 4);
                assert!(
                    near && (channels < 4 || alpha == 255),
                    "{format} {filter} {index}: {red} {green} {blue} {alpha}"
                );
            }
        }
    }
}

#[test]
fn the_role_sets_the_colour_tag_and_light_is_linear_in_floats() {
    let project = with_image(4, 4, |_, _| [188, 0, 0, 255]);
    for (options, format) in [
        ("", Format::R8G8B8A8_SRGB),
        ("--role data", Format::R8G8B8A8_UNORM),
        ("--role normal --format bc7", Format::BC7_UNORM_BLOCK),
        ("--role cutout --format bc7", Format::BC7_SRGB_BLOCK),
        ("--role hdr --format bc6h", Format::BC6H_UFLOAT_BLOCK),
        ("--role hdr", Format::R16G16B16A16_SFLOAT),
    ] {
        project.line(&format!("bake-mips in.png -o out.ktx2 {options}")).succeeds();
        assert_eq!(ktx2::Reader::new(project.read("out.ktx2")).unwrap().header().format, Some(format), "{options}");
    }
    assert!(half_float_reds(&project.read("out.ktx2")).iter().flatten().all(|red| (red - 0.503).abs() < 1e-3));
}

#[test]
fn the_bytes_do_not_depend_on_the_thread_count() {
    let project = noisy_project();
    for options in [
        "--filter histogram --format bc7",
        "--role cutout --format uastc --zstd",
        "--filter lanczos --format astc",
        "--format etc1s",
        "--format bc3 --rdo 2 --max-size 60",
    ] {
        let [one, five] = [1, 5].map(|threads| {
            project.line(&format!("bake-mips in.png -o out.ktx2 -j {threads} {options}")).succeeds();
            project.read("out.ktx2")
        });
        assert!(one == five, "{options}");
    }
}

#[test]
fn a_folder_is_mirrored_and_its_outputs_are_not_taken_for_sources() {
    let project = noisy_project();
    for name in ["art/a.PNG", "art/deep/é b.v2.png", "art/._a.png", "art/notes.txt"] {
        project.write(name, project.read("in.png"));
    }
    for _ in 0..2 {
        project
            .line("bake-mips art -o art/baked --container dds --format bc3 --report r.json --preview p.png")
            .succeeds();
        assert_eq!(project.json("r.json")["textures"].as_array().unwrap().len(), 2);
    }
    project.line("bake-mips in.png -o alone.dds --format bc3").succeeds();
    assert!(
        ["art/baked/a.dds", "art/baked/deep/é b.v2.dds"]
            .iter()
            .all(|path| project.read(path) == project.read("alone.dds"))
    );

    project.write("art/broken.png", &project.read("in.png")[..90]);
    project.line("bake-mips art -o art/baked --container dds").fails(2, &["broken.png"]);
    assert!(project.read("art/baked/a.dds") == project.read("alone.dds"));
    project.write("art/a.jpg", "");
    project.line("bake-mips art -o out").fails(2, &["a.PNG", "a.jpg", "both"]);
}

#[test]
fn the_report_has_the_loss_of_compression_and_warns_of_dropped_alpha() {
    let project = noisy_project();
    let bake = |format: &str| {
        project.line(&format!("bake-mips in.png -o out.ktx2 --format {format} --report r.json")).succeeds();
        let report = project.json("r.json");
        (report["textures"][0]["levels"][0]["psnr_db"].as_f64(), report["warnings"].to_string())
    };
    assert_eq!(bake("rgba8"), (None, "[]".to_owned()));
    assert!(bake("bc7").0.unwrap() > bake("bc1").0.unwrap() + 3.0);
    assert!(bake("bc5").1.contains("drops the image's alpha"));
}

#[test]
fn smaller_files_come_with_more_reported_error() {
    let project = Project::new();
    project.write("in.png", std::fs::read(repository_file("assets-src/particles/froth.png")).unwrap());
    let bake = |options: &&str| {
        project.line(&format!("bake-mips in.png -o out.ktx2 --max-size 128 --report r.json {options}")).succeeds();
        let psnr_db = project.json("r.json")["textures"][0]["levels"][0]["psnr_db"].as_f64().unwrap();
        (project.read("out.ktx2").len(), psnr_db)
    };
    for steps in [
        ["--format bc7 --zstd", "--format bc7 --zstd --rdo 1", "--format bc7 --zstd --rdo 8"],
        ["--format uastc --zstd", "--format etc1s", "--format etc1s --quality fast"],
    ] {
        let results: Vec<(usize, f64)> = steps.iter().map(bake).collect();
        assert!(results.is_sorted_by(|a, b| a.0 > b.0 && a.1 > b.1), "{steps:?}: {results:?}");
    }
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    let project = noisy_project();
    project.write("small.png", with_image(2, 2, |_, _| [0; 4]).read("in.png"));
    for (options, words) in [
        ("-o a.jpg", &["a.jpg", ".ktx2"][..]),
        ("-o a.dds --format uastc", &["DDS cannot hold uastc"]),
        ("-o a.png --format bc7", &["PNG cannot hold bc7"]),
        ("-o a.dds --zstd", &["--zstd"]),
        ("-o a.dds --container png", &[".png"]),
        ("small.png -o a.dds", &["folder"]),
        ("-o a.dds --alpha small.png", &["in.png", "70 x 50", "2 x 2"]),
        ("-o a.dds --cells 99x1", &["--cells"]),
        ("-o a.dds --flip-green", &["--role normal"]),
        ("-o a.dds --roughness g", &["--normal-map"]),
        ("-o a.dds --role data --premultiply", &["opacity"]),
        ("-o a.ktx2 --format etc1s --zstd", &["etc1s", "--zstd"]),
        ("-o a.dds --format etc1s", &["DDS cannot hold etc1s"]),
        ("-o a.ktx2 --rdo 1", &["--rdo", "--format"]),
        ("-o a.dds --pack r1,r2,0", &["--pack"]),
        ("small.png -o a.dds --array", &["small.png", "2 x 2", "70 x 50"]),
        ("-o a.dds --cube", &["in.png", "70 x 50", "cross"]),
    ] {
        project.line(&format!("bake-mips in.png {options}")).fails(2, words);
    }
}

#[test]
fn absurd_numbers_and_a_missing_folder_are_refused_by_name() {
    let project = Project::new();
    for value in ["nan", "0", "-1", "99999"] {
        for option in [format!("--levels={value}"), format!("--cutoff={value}"), format!("--filter-from={value}=box")] {
            project.line(&format!("bake-mips in.png -o a.dds {option}")).fails(2, &["invalid value"]);
        }
    }
    project.line("bake-mips textrues -o baked").fails(2, &["textrues: no such file or folder"]);
}

#[test]
fn bc6h_warns_of_the_negative_light_that_half_floats_keep() {
    let project = Project::new();
    image::Rgb32FImage::from_pixel(4, 4, [-1.0, 2.0, 3.0].into()).save(project.path("in.exr")).unwrap();
    let warnings =
        |format: &str| project.line(&format!("bake-mips in.exr -o a.ktx2 --format {format}")).succeeds().stderr;
    assert!(warnings("bc6h").contains("outside 0 to 65504") && warnings("rgba16f").is_empty());
}
