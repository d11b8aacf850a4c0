//! Small files of each kind, built by hand or by the formats' own crates.

use std::io::Cursor;

use ::exr::prelude::{self as openexr, WritableImage};
use glam::Vec4;
use image::{DynamicImage, ImageFormat, RgbImage};

use super::*;
use crate::{Texels, png};

fn encode_as(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn decode_u8(file: &[u8]) -> Vec<[u8; 4]> {
    let Texels::U8(texels) = decode(file).unwrap().texels else { panic!("not 8 bits") };
    texels
}

fn decode_error(file: &[u8]) -> String {
    decode(file).unwrap_err().to_string()
}

#[test]
fn lossless_kinds_keep_every_value_and_a_cut_file_is_refused() {
    let source = RgbImage::from_fn(19, 11, |x, y| [x as u8 * 13, y as u8 * 20, 7].into());
    for format in [ImageFormat::Png, ImageFormat::Tga, ImageFormat::WebP, ImageFormat::Jpeg] {
        let file = encode_as(source.clone(), format);
        let tolerance = if format == ImageFormat::Jpeg { 12 } else { 0 };
        let close = |(read, was): (&[u8; 4], &image::Rgb<u8>)| {
            (0..3).all(|index| read[index].abs_diff(was[index]) <= tolerance)
        };
        assert!(decode_u8(&file).iter().zip(source.pixels()).all(close), "{format:?}");
        assert!((0..file.len() * 3 / 4).all(|end| decode(&file[..end]).is_err()), "{format:?}");
    }
}

#[test]
fn a_written_png_is_read_back_at_its_depth() {
    for (depth, alpha) in [(Depth::U8, 1.0), (Depth::U8, 0.0), (Depth::U16, 1.0), (Depth::U16, 0.3)] {
        let image = Image::from_fn(5, 3, depth, |x, y| Vec4::new(x as f32 / 7.0, y as f32 / 3.0, 0.123, alpha));
        assert_eq!(decode(&png(&image, true).unwrap()).unwrap(), image);
    }
}

#[test]
fn a_jpeg_is_oriented_as_its_exif_says() {
    let source = RgbImage::from_fn(16, 8, |x, y| [x as u8 * 16, y as u8 * 30, 0].into());
    let plain = encode_as(source, ImageFormat::Jpeg);
    for orientation in 1..=8 {
        let exif = b"\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
        let file = [&plain[..2], exif, &[orientation, 0, 0, 0, 0, 0, 0], &plain[2..]].concat();
        let mut expected = image::load_from_memory(&plain).unwrap();
        expected.apply_orientation(image::metadata::Orientation::from_exif(orientation).unwrap());
        assert_eq!(decode_u8(&file).as_flattened(), expected.to_rgba8().as_raw(), "{orientation}");
    }
}

fn tga(side: u16, alpha_bits: u8, texel: [u8; 4]) -> Vec<u8> {
    let side = side.to_le_bytes();
    [&[0, 0, 2][..], &[0; 9], &side, &side, &[32, alpha_bits], &texel].concat()
}

#[test]
fn a_tgas_fourth_byte_is_alpha_unless_it_is_undeclared_and_empty() {
    assert_eq!(decode_u8(&tga(1, 8, [1, 2, 3, 0])), [[3, 2, 1, 0]]);
    assert_eq!(decode_u8(&tga(1, 0, [1, 2, 3, 9])), [[3, 2, 1, 9]]);
    assert_eq!(decode_u8(&tga(1, 0, [1, 2, 3, 0])), [[3, 2, 1, 255]]);
}

#[test]
fn a_header_that_claims_too_much_is_refused() {
    assert!(decode_error(&tga(16_385, 8, [0; 4])).contains("over the limit of 16384"));
    assert!(decode_error(&tga(16_384, 8, [0; 4])).contains("22 bytes cannot hold"));
    assert!(decode_error(b"#?RGBE\n\n-Y 9000 +X 9000\n....").contains("cannot hold"));
    let mut file = encode_as(RgbImage::new(1, 1), ImageFormat::Png);
    file[16] = 1;
    assert!(decode_error(&file).contains("over the limit"));
    assert!(decode_error(b"GIF89a").contains("not a PNG, JPEG"));
}

/// Two texels in a row. Each tag holds shorts.
fn tiff(tags: &[(u16, &[u16])], data: &[u8]) -> Vec<u8> {
    let length = [data.len() as u16];
    let mut tags = [tags, &[(256, &[2]), (257, &[1])]].concat();
    if tags.iter().all(|tag| tag.0 != 273) {
        tags.extend([(273, &[8][..]), (279, &length)]);
    }
    tags.sort();
    let mut file = [b"II*\0\0\0\0\0", data].concat();
    let mut directory = vec![tags.len() as u16];
    for (tag, values) in tags {
        let held = if values.len() > 2 { [file.len() as u16, 0] } else { [values[0], values[values.len() - 1]] };
        directory.extend([tag, 3, values.len() as u16, 0, held[0], held[1]]);
        file.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    }
    file[4] = file.len().try_into().unwrap();
    file.extend(directory.into_iter().chain([0, 0]).flat_map(u16::to_le_bytes));
    file
}

#[test]
fn tiffs_of_every_colour_model_are_read() {
    let black = [0, 0, 0, 255];
    let white = [255; 4];
    let rgba =
        |meaning| tiff(&[(258, &[8]), (262, &[2]), (277, &[4]), (338, &[meaning])], &[10, 20, 30, 51, 1, 2, 3, 0]);
    assert_eq!(decode_u8(&rgba(0)), [[10, 20, 30, 51], [1, 2, 3, 0]]);
    assert_eq!(decode_u8(&rgba(1)), [[50, 100, 150, 51], [1, 2, 3, 0]]);
    assert_eq!(decode_u8(&tiff(&[(258, &[1]), (262, &[0])], &[0x80])), [black, white]);
    let grey = tiff(&[(258, &[8]), (262, &[1]), (277, &[2]), (338, &[2])], &[1, 2, 3, 4]);
    assert_eq!(decode_u8(&grey), [[1, 1, 1, 2], [3, 3, 3, 4]]);
    let palette = tiff(&[(258, &[1]), (262, &[3]), (320, &[0, 0xffff, 0, 0x8080, 0, 0])], &[0x80]);
    assert_eq!(decode_u8(&palette), [[255, 128, 0, 255], black]);
    let inks = tiff(&[(258, &[8]), (262, &[5]), (277, &[4])], &[255, 0, 0, 0, 0, 0, 0, 255]);
    assert_eq!(decode_u8(&inks), [[0, 255, 255, 255], black]);
    let planes = [(258, &[8][..]), (262, &[2]), (277, &[3]), (284, &[2]), (273, &[8, 10, 12]), (279, &[2; 3])];
    assert_eq!(decode_u8(&tiff(&planes, &[1, 2, 3, 4, 5, 6])), [[1, 3, 5, 255], [2, 4, 6, 255]]);
}

#[test]
fn a_tiff_or_an_exr_that_claims_gigabytes_is_refused() {
    let mut file = tiff(&[(258, &[32]), (262, &[2]), (277, &[4]), (339, &[3])], &[0; 32]);
    for (tag, side) in [(0, 2), (1, 1)] {
        let index = file.windows(9).position(|entry| entry == [tag, 1, 3, 0, 1, 0, 0, 0, side]).unwrap();
        file[index + 8..][..2].copy_from_slice(&16_384u16.to_le_bytes());
    }
    assert!(decode_error(&file).contains("cannot hold"), "{}", decode_error(&file));
    let file = exr_file((16_384, 16_384), 0, &[("Y", [0.0; 2])]);
    assert!(decode_error(&file).contains("cannot hold"), "{}", decode_error(&file));
}

/// Two texels of data at `left`, in a display window.
fn exr_file(window: (usize, usize), left: i32, channels: &[(&str, [f32; 2])]) -> Vec<u8> {
    let channel =
        |(name, values): &(&str, [f32; 2])| openexr::AnyChannel::new(*name, openexr::FlatSamples::F32(values.to_vec()));
    let channels = openexr::AnyChannels::sort(channels.iter().map(channel).collect());
    let place = openexr::LayerAttributes::default().with_position(openexr::Vec2(left, 0));
    let layer = openexr::Layer::new((2, 1), place, openexr::Encoding::FAST_LOSSLESS, channels);
    let mut file = Cursor::new(Vec::new());
    openexr::Image::new(openexr::ImageAttributes::with_size(window), layer).write().to_buffered(&mut file).unwrap();
    file.into_inner()
}

fn exr(left: i32, channels: &[(&str, [f32; 2])]) -> Vec<Vec4> {
    let image = decode(&exr_file((3, 1), left, channels)).unwrap();
    (0..image.width).map(|x| image.get(x, 0)).collect()
}

#[test]
fn an_exr_is_placed_in_its_window_unpremultiplied_and_made_finite() {
    let grey = |value, alpha| Vec4::new(value, value, value, alpha);
    assert_eq!(exr(1, &[("Y", [2.0, 3.0]), ("A", [0.5, 0.0])]), [Vec4::ZERO, grey(4.0, 0.5), grey(3.0, 0.0)]);
    assert_eq!(exr(0, &[("Y", [f32::NAN, f32::INFINITY])]), [Vec4::W, grey(65_504.0, 1.0), Vec4::W]);
    let passes = [("View.Albedo.R", [1.0; 2]), ("View.Combined.R", [5.0, 7.0])];
    assert_eq!(exr(-1, &passes), [Vec4::new(7.0, 0.0, 0.0, 1.0), Vec4::W, Vec4::W]);
}

#[test]
fn a_legacy_dds_is_read_by_its_masks_and_a_cube_map_has_six_layers() {
    let dds = |format: [u32; 7], caps: u32, data: &[u8]| {
        let words =
            [&[0x2053_4444, 124, 0x1007, 1, 1][..], &[0; 14], &[32], &format, &[0x1000, caps, 0, 0, 0]].concat();
        [&words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>(), data].concat()
    };
    let bgr = [0x40, 0, 24, 0xff_0000, 0xff00, 0xff, 0];
    assert_eq!(decode_u8(&dds(bgr, 0, &[1, 2, 3])), [[3, 2, 1, 255]]);
    assert_eq!(decode_u8(&dds([0x2_0001, 0, 16, 0xff, 0, 0, 0xff00], 0, &[7, 9])), [[7, 7, 7, 9]]);
    let grey_flagged_as_rgb = [0x41, 0, 16, 0xff, 0, 0, 0xff00];
    assert_eq!(decode_u8(&dds(grey_flagged_as_rgb, 0, &[7, 9])), [[7, 7, 7, 9]]);
    let alpha_only = [0x2, 0, 8, 0, 0, 0, 0xff];
    assert_eq!(decode_u8(&dds(alpha_only, 0, &[9])), [[0, 0, 0, 9]]);

    let cube = dds(bgr, 0xfe00, &[0; 18]);
    assert_eq!(ImageFile::from_bytes(&cube).unwrap().description.gpu_bytes(), 18);
    assert_eq!(ImageFile::from_bytes(&cube).unwrap().decode(Depth::F32).unwrap().len(), 6);
    assert!(decode_error(&cube).contains("cube map"));
    let mut volume = dds([4, u32::from_le_bytes(*b"DX10"), 0, 0, 0, 0, 0], 0, &[0; 28]);
    volume[24] = 2; // The depth.
    volume[128] = 28; // RGBA8.
    volume[132] = 4; // A 3D texture.
    assert!(decode_error(&volume).contains("volume texture"));
}

#[test]
fn an_etc1s_file_with_an_unpadded_key_and_no_code_book_is_refused() {
    let file = |supercompression: u32| {
        let header = [0, 1, 4, 4, 0, 0, 1, 1, supercompression, 104, 44, 148, 6, 0, 0, 0, 0];
        let descriptor = [44, 0, 0, 163 | 1 << 16, 0x303, 0, 0, 0, 0, 0, 0];
        let words = [&header[..], &[0; 6], &descriptor, &[2, 0, 999]].concat();
        [&b"\xABKTX 20\xBB\r\n\x1A\n"[..], &words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>()].concat()
    };
    assert!(decode_error(&file(1)).contains("its blocks cannot be decoded"), "{}", decode_error(&file(1)));
    assert!(decode_error(&file(0)).contains("no code book"), "{}", decode_error(&file(0)));
}

#[test]
fn floats_read_as_halves_are_those_read_whole_from_every_kind_of_file() {
    let source = image::Rgb32FImage::from_fn(5, 130, |x, y| [x as f32 * 0.5, 4.0, y as f32 / 16.0].into());
    let strips = |rows: u32| {
        let mut file = Cursor::new(Vec::new());
        let mut encoder = ::tiff::encoder::TiffEncoder::new(&mut file).unwrap();
        let mut picture = encoder.new_image::<::tiff::encoder::colortype::RGB32Float>(5, 130).unwrap();
        picture.rows_per_strip(rows).unwrap();
        picture.write_data(source.as_raw()).unwrap();
        file.into_inner()
    };
    let grey = tiff(&[(258, &[32]), (262, &[1]), (339, &[3])], bytemuck::cast_slice(&[0.25f32, 131_072.0]));
    let exr = exr_file((3, 1), 0, &[("Y", [1.0, 3.0]), ("A", [0.5, 1.0])]);
    for file in [encode_as(source.clone(), ImageFormat::Hdr), strips(7), strips(130), grey, exr] {
        let halves = ImageFile::from_bytes(&file).unwrap().decode_only_layer(Depth::F16).unwrap();
        assert_eq!((halves.depth(), halves.converted(Depth::F32)), (Depth::F16, decode(&file).unwrap()));
    }
}
