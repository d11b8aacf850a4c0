//! Every format, there and back.

use clap::ValueEnum;
use glam::Vec4;

use crate::{Alpha, Depth, Encoding, Format, Image, Quality, Texture, decode, describe};

const QUALITIES: [Quality; 3] = [Quality::Fast, Quality::Balanced, Quality::Best];

fn encodings(alpha: Alpha) -> impl Iterator<Item = Encoding> {
    let each =
        move |&format| QUALITIES.map(|quality| Encoding { format, quality, srgb: false, alpha, normal_map: false });
    Format::value_variants().iter().flat_map(each)
}

/// Slopes with grain.
fn picture(width: usize, height: usize, alpha: impl Fn(usize, usize) -> f32 + Sync) -> Image {
    Image::from_fn(width, height, Depth::U8, |x, y| {
        let grain = fastrand::Rng::with_seed((y * width + x) as u64).f32() * 0.08;
        (Vec4::new(0.7 - x as f32 / 90.0, 0.3 + y as f32 / 70.0, 0.1, 0.0) + grain).with_w(alpha(x, y))
    })
}

fn round_trip(encoding: Encoding, image: &Image) -> Image {
    encoding.decode(&encoding.encode(image).unwrap(), image.width, image.height).unwrap()
}

fn texels(image: &Image) -> impl Iterator<Item = Vec4> {
    (0..image.width * image.height).map(|at| image.get(at % image.width, at / image.width))
}

/// The root of the mean squared error over the first `channels`, in 8-bit steps.
fn error(first: &Image, second: &Image, channels: usize) -> f32 {
    let squares = texels(first).zip(texels(second)).flat_map(|(a, b)| (0..channels).map(move |at| (a - b)[at].powi(2)));
    (squares.sum::<f32>() / (first.width * first.height * channels) as f32).sqrt() * 255.0
}

#[test]
fn any_size_comes_back_close_and_opaque() {
    for encoding in encodings(Alpha::Opaque) {
        for (width, height) in [(1, 1), (1, 7), (5, 3), (26, 19)] {
            let image = picture(width, height, |_, _| 1.0);
            let back = round_trip(encoding, &image);
            assert!(error(&image, &back, encoding.format.channels()) < 6.0 && back.is_opaque(), "{encoding:?}");
        }
    }
}

#[test]
fn a_flat_colour_stays_that_colour() {
    for encoding in encodings(Alpha::Opaque) {
        for colour in [[200.0, 90.0, 30.0], [0.0; 3], [255.0; 3], [3.0, 141.0, 252.0]] {
            let image = Image::from_fn(9, 9, Depth::U16, |_, _| (glam::Vec3::from(colour) / 255.0).extend(1.0));
            assert!(error(&image, &round_trip(encoding, &image), encoding.format.channels()) <= 2.0, "{encoding:?}");
        }
    }
}

#[test]
fn opaque_blocks_stay_opaque_and_hidden_colour_is_kept() {
    let image = picture(48, 24, |x, _| if x < 24 { 1.0 } else { 0.0 });
    for encoding in encodings(Alpha::Opacity).filter(|it| it.format.channels() == 4 && it.format != Format::Bc1) {
        let back = round_trip(encoding, &image);
        assert!(texels(&image).zip(texels(&back)).all(|(was, is)| was.w < 1.0 || is.w == 1.0), "{encoding:?}");
        assert!(error(&image, &back, 4) < 6.0, "{encoding:?}");
    }
}

#[test]
fn bc1_cuts_at_the_cutoff_unless_alpha_is_data() {
    let image = picture(16, 16, |x, y| ((x * 7 + y * 16) % 256) as f32 / 255.0);
    for (alpha, cutoff) in [(Alpha::Cutout(0.3), 0.3), (Alpha::Opacity, 0.5), (Alpha::Data, 0.0)] {
        for encoding in encodings(alpha).filter(|it| it.format == Format::Bc1) {
            for (was, is) in texels(&image).zip(texels(&round_trip(encoding, &image))) {
                assert_eq!(is.w, f32::from(was.w >= cutoff), "{encoding:?}");
                assert!(is.w == 0.0 || (was - is).truncate().abs().max_element() < 0.07, "{encoding:?}");
            }
        }
    }
}

#[test]
fn more_effort_gives_less_error() {
    let image = picture(48, 48, |_, _| 1.0);
    for three in encodings(Alpha::Opaque).collect::<Vec<_>>().chunks(3).skip(2) {
        let errors: Vec<_> =
            three.iter().map(|&it| error(&image, &round_trip(it, &image), it.format.channels())).collect();
        assert!(errors[2] < errors[0] && errors[1] <= errors[0], "{:?}: {errors:?}", three[0].format);
    }
}

#[test]
fn float_formats_keep_bright_light_and_never_overflow() {
    for encoding in encodings(Alpha::Opaque).filter(|it| it.format.is_float()) {
        let back = round_trip(encoding, &Image::from_fn(4, 4, Depth::F32, |_, _| Vec4::new(900.0, 1e9, -0.0, 1.0)));
        assert!(texels(&back).all(|it| (it.x - 900.0).abs() < 20.0 && (6e4..7e4).contains(&it.y) && it.z < 1e-3));
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let image = picture(24, 50, |x, y| (x * y) as f32 / 600.0);
    let pools = [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for encoding in encodings(Alpha::Opacity) {
        let [one, three] = pools.each_ref().map(|pool| pool.install(|| encoding.encode(&image).unwrap()));
        assert!(one == three, "{encoding:?}");
    }
}

#[test]
fn every_file_is_read_back_and_refused_when_cut() {
    let chain = [(5, 3), (2, 1), (1, 1)].map(|(width, height)| picture(width, height, |x, _| 1.0 - x as f32 / 5.0));
    for encoding in encodings(Alpha::Opacity).step_by(3) {
        let (format, encoding) = (encoding.format, Encoding { srgb: true, normal_map: true, ..encoding });
        let levels: Vec<_> = chain.iter().map(|level| encoding.encode(level).unwrap()).collect();
        let (first, size) = (encoding.decode(&levels[0], 5, 3).unwrap(), levels.concat().len() as u64);
        let texture = Texture { width: 5, height: 3, encoding, levels };
        assert_eq!(texture.dds().is_ok(), format.fits_dds());
        for file in [texture.ktx2(false), texture.ktx2(true), texture.dds()].into_iter().flatten() {
            let found = describe(&file).unwrap();
            assert_eq!((&*found.format(), found.levels, found.gpu_bytes()), (format.name(), 3, size));
            assert_eq!((found.srgb, &decode(&file).unwrap()), (Some(format.has_srgb()), &first), "{format:?}");
            assert!((0..file.len()).all(|end| describe(&file[..end]).is_err() && decode(&file[..end]).is_err()));
        }
    }
}

#[test]
fn a_premultiplied_file_says_so_and_is_read_as_straight_colour() {
    let encoding = encodings(Alpha::Premultiplied).find(|it| it.format == Format::Rgba16f).unwrap();
    let levels =
        vec![encoding.encode(&Image::from_fn(1, 1, Depth::F32, |_, _| Vec4::new(0.25, 0.5, 0.0, 0.5))).unwrap()];
    let texture = Texture { width: 1, height: 1, encoding, levels };
    for file in [texture.ktx2(false), texture.dds()] {
        assert_eq!(decode(&file.unwrap()).unwrap().get(0, 0), Vec4::new(0.5, 1.0, 0.0, 0.5));
    }
}
