//! Every format, encoded and decoded again.

use clap::ValueEnum;
use glam::Vec4;

use crate::{Alpha, Depth, Encoding, Format, Image, ImageFile, Quality, Shape, Texture, decode};

const QUALITIES: [Quality; 3] = [Quality::Fast, Quality::Balanced, Quality::Best];

fn encodings(alpha: Alpha) -> impl Iterator<Item = Encoding> {
    let each = move |&format| {
        QUALITIES.map(|quality| Encoding { format, quality, srgb: false, alpha, normal_map: false, rdo: None })
    };
    // ETC1S is far coarser, and has a test of its own.
    Format::value_variants().iter().filter(|&&format| format != Format::Etc1s).flat_map(each)
}

/// Gradients with a little noise.
fn gradient_image(width: usize, height: usize, alpha: impl Fn(usize, usize) -> f32 + Sync) -> Image {
    Image::from_fn(width, height, Depth::U8, |x, y| {
        let grain = fastrand::Rng::with_seed((y * width + x) as u64).f32() * 0.08;
        (Vec4::new(0.7 - x as f32 / 90.0, 0.3 + y as f32 / 70.0, 0.1, 0.0) + grain).with_w(alpha(x, y))
    })
}

fn round_trip(encoding: Encoding, image: &Image) -> Image {
    decode(&encode_one(encoding, image).ktx2(false).unwrap()).unwrap()
}

fn encode_one(encoding: Encoding, image: &Image) -> Texture<'_> {
    Texture::encode(vec![std::slice::from_ref(image)], Shape::default(), encoding).unwrap()
}

fn texels(image: &Image) -> impl Iterator<Item = Vec4> {
    (0..image.height).flat_map(move |y| (0..image.width).map(move |x| image.get(x, y)))
}

/// The root of the mean squared error over the first `channels`, in 8-bit steps.
fn rms_error(first: &Image, second: &Image, channels: usize) -> f32 {
    let squares =
        texels(first).zip(texels(second)).flat_map(|(a, b)| (0..channels).map(move |channel| (a - b)[channel].powi(2)));
    (squares.sum::<f32>() / (first.width * first.height * channels) as f32).sqrt() * 255.0
}

#[test]
fn any_size_comes_back_close_and_opaque() {
    for encoding in encodings(Alpha::Opaque) {
        for (width, height) in [(1, 1), (1, 7), (5, 3), (26, 19)] {
            let image = gradient_image(width, height, |_, _| 1.0);
            let decoded = round_trip(encoding, &image);
            assert!(
                rms_error(&image, &decoded, encoding.format.channels()) < 6.0 && decoded.is_opaque(),
                "{encoding:?}"
            );
        }
    }
}

#[test]
fn a_flat_colour_stays_that_colour() {
    for encoding in encodings(Alpha::Opaque) {
        for colour in [[200.0, 90.0, 30.0], [0.0; 3], [255.0; 3], [3.0, 141.0, 252.0]] {
            let image = Image::from_fn(9, 9, Depth::U16, |_, _| (glam::Vec3::from(colour) / 255.0).extend(1.0));
            assert!(
                rms_error(&image, &round_trip(encoding, &image), encoding.format.channels()) <= 2.0,
                "{encoding:?}"
            );
        }
    }
}

#[test]
fn opaque_blocks_stay_opaque_and_hidden_colour_is_kept() {
    let image = gradient_image(48, 24, |x, _| if x < 24 { 1.0 } else { 0.0 });
    for encoding in
        encodings(Alpha::Opacity).filter(|encoding| encoding.format.channels() == 4 && encoding.format != Format::Bc1)
    {
        let decoded = round_trip(encoding, &image);
        assert!(
            texels(&image).zip(texels(&decoded)).all(|(source, result)| source.w < 1.0 || result.w == 1.0),
            "{encoding:?}"
        );
        assert!(rms_error(&image, &decoded, 4) < 6.0, "{encoding:?}");
    }
}

#[test]
fn bc1_cuts_at_the_cutoff_unless_alpha_is_data() {
    let image = gradient_image(16, 16, |x, y| ((x * 7 + y * 16) % 256) as f32 / 255.0);
    for (alpha, cutoff) in [(Alpha::Cutout(0.3), 0.3), (Alpha::Opacity, 0.5), (Alpha::Data, 0.0)] {
        for encoding in encodings(alpha).filter(|encoding| encoding.format == Format::Bc1) {
            for (source, result) in texels(&image).zip(texels(&round_trip(encoding, &image))) {
                assert_eq!(result.w, f32::from(source.w >= cutoff), "{encoding:?}");
                assert!(result.w == 0.0 || (source - result).truncate().abs().max_element() < 0.07, "{encoding:?}");
            }
        }
    }
}

#[test]
fn more_effort_gives_less_error() {
    let image = gradient_image(48, 48, |_, _| 1.0);
    for qualities in encodings(Alpha::Opaque).collect::<Vec<_>>().chunks(3).skip(2) {
        let errors: Vec<_> = qualities
            .iter()
            .map(|&encoding| rms_error(&image, &round_trip(encoding, &image), encoding.format.channels()))
            .collect();
        assert!(errors[2] < errors[0] && errors[1] <= errors[0], "{:?}: {errors:?}", qualities[0].format);
    }
}

#[test]
fn float_formats_keep_bright_light_and_never_overflow() {
    for encoding in encodings(Alpha::Opaque).filter(|encoding| encoding.format.is_float()) {
        let decoded = round_trip(encoding, &Image::from_fn(4, 4, Depth::F32, |_, _| Vec4::new(900.0, 1e9, -0.0, 1.0)));
        assert!(
            texels(&decoded)
                .all(|texel| (texel.x - 900.0).abs() < 20.0 && (6e4..7e4).contains(&texel.y) && texel.z < 1e-3)
        );
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let image = gradient_image(24, 50, |x, y| (x * y) as f32 / 600.0);
    let pools = [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for encoding in encodings(Alpha::Opacity) {
        let [one, three] = pools.each_ref().map(|pool| {
            pool.install(|| encode_one(Encoding { rdo: Some(2.0), ..encoding }, &image).ktx2(false).unwrap())
        });
        assert!(one == three, "{encoding:?}");
    }
}

#[test]
fn every_file_of_every_shape_is_read_back_and_refused_when_cut() {
    let chain = |layer: usize| [4, 2, 1].map(|side| gradient_image(side, side, |x, _| 1.0 - (x + layer) as f32 / 20.0));
    let chains: Vec<[Image; 3]> = (0..12).map(chain).collect();
    let first = encodings(Alpha::Opacity).next().unwrap();
    let shapes = [(false, false, 1), (true, false, 3), (false, true, 6), (true, true, 12)];
    for (&format, (is_array, is_cube, layers)) in
        Format::value_variants().iter().flat_map(|format| shapes.map(|shape| (format, shape)))
    {
        let encoding = Encoding { format, srgb: true, normal_map: true, ..first };
        let shape = Shape { is_array, is_cube };
        let texture =
            Texture::encode(chains[..layers].iter().map(|chain| &chain[..]).collect(), shape, encoding).unwrap();
        let mut expected = Vec::new();
        for layer in 0..layers {
            texture.for_each_decoded_strip(layer..layer + 1, 0, |_, _, strip| expected.push(strip.clone())).unwrap();
        }
        assert_eq!(texture.dds().is_ok(), format.fits_dds());
        for file in [texture.ktx2(false), texture.ktx2(true), texture.dds()].into_iter().flatten() {
            let mut opened = ImageFile::from_bytes(&file).unwrap();
            let found = opened.description.clone();
            assert_eq!((&*found.format(), found.levels, found.shape), (format.name(), 3, shape));
            assert_eq!((found.srgb, found.gpu_bytes()), (Some(format.has_srgb()), texture.gpu_bytes() as u64));
            assert!(opened.verify().is_ok() && opened.decode(Depth::F32).unwrap() == expected, "{format:?} {shape:?}");
            assert!((0..file.len()).all(|end| ImageFile::from_bytes(&file[..end]).is_err()));
        }
    }
}

#[test]
fn a_premultiplied_file_says_so_and_is_read_as_straight_colour() {
    let encoding = encodings(Alpha::Premultiplied).find(|encoding| encoding.format == Format::Rgba16f).unwrap();
    let image = Image::from_fn(1, 1, Depth::F32, |_, _| Vec4::new(0.25, 0.5, 0.0, 0.5));
    let texture = encode_one(encoding, &image);
    for file in [texture.ktx2(false), texture.dds()] {
        assert_eq!(decode(&file.unwrap()).unwrap().get(0, 0), Vec4::new(0.5, 1.0, 0.0, 0.5));
    }
}

#[test]
fn etc1s_comes_back_close_with_alpha_and_without() {
    for (alpha, slope) in [(Alpha::Opaque, 0.0), (Alpha::Opacity, 0.02)] {
        let image = gradient_image(48, 24, |x, _| 1.0 - x as f32 * slope);
        let decoded = round_trip(Encoding { format: Format::Etc1s, ..encodings(alpha).nth(1).unwrap() }, &image);
        assert!(rms_error(&image, &decoded, 4) < 7.0 && decoded.is_opaque() == image.is_opaque());
    }
}

#[test]
fn optimised_blocks_compress_better_for_a_little_more_error_and_keep_their_alpha_test() {
    let image = gradient_image(64, 40, |x, y| (x as f32 / 16.0 - y as f32 / 30.0).clamp(0.0, 1.0));
    for plain in encodings(Alpha::Cutout(0.4)).skip(1).step_by(3).filter(|encoding| encoding.format.has_rdo()) {
        let encodings = [plain, Encoding { rdo: Some(1.0), ..plain }];
        let [before, after] = encodings.map(|encoding| encode_one(encoding, &image).ktx2(true).unwrap());
        assert!(after.len() < before.len(), "{plain:?}: {} {}", before.len(), after.len());
        let [before, after] = [before, after].map(|file| decode(&file).unwrap());
        assert!(rms_error(&before, &after, plain.format.channels()) < 6.0, "{plain:?}");
        let class = |texel: Vec4| (texel.w >= 0.4, texel.w == 1.0);
        let is_kept =
            |(before, after): (Vec4, Vec4)| class(before).0 == class(after).0 && class(before).1 <= class(after).1;
        assert!(texels(&before).zip(texels(&after)).all(is_kept), "{plain:?}");
    }
}
