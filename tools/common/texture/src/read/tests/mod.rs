//! Small files of each kind, built by hand or by the formats' own crates.

mod containers;
mod exr;
mod tiff;

use std::io::Cursor;

use glam::Vec4;
use image::{DynamicImage, ImageFormat, RgbImage};

use self::exr::exr_file;
use self::tiff::tiff;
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
    for format in [ImageFormat::Png, ImageFormat::Tga, ImageFormat::Bmp, ImageFormat::WebP, ImageFormat::Jpeg] {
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
fn a_tgas_extension_area_says_what_its_alpha_is() {
    let read = |alpha_bits: u8, attribute_type: u8, alpha: u8| {
        let body = tga(1, alpha_bits, [10, 20, 30, alpha]);
        let footer = [&[body.len() as u8, 0, 0, 0, 0, 0, 0, 0][..], b"TRUEVISION-XFILE.\0"].concat();
        decode_u8(&[&body[..], &[0; 494], &[attribute_type], &footer].concat())[0]
    };
    let opaque = [30, 20, 10, 255];
    assert_eq!([read(0, 0, 51), read(8, 1, 51), read(8, 0, 0), read(8, 2, 0)], [opaque; 4]);
    assert_eq!([read(8, 0, 51), read(8, 2, 51), read(0, 3, 51)], [[30, 20, 10, 51]; 3]);
    assert_eq!([read(0, 3, 0), read(8, 4, 51)], [[30, 20, 10, 0], [150, 100, 50, 51]]);
}

#[test]
fn a_tga_of_16_bits_keeps_its_alpha_bit() {
    let file = |alpha_bits: u8| [&[0, 0, 2][..], &[0; 9], &[2, 0, 1, 0, 16, alpha_bits], &[0, 0xfc, 0x1f, 0]].concat();
    assert_eq!(decode_u8(&file(1)), [[255, 0, 0, 255], [0, 0, 255, 0]]);
    assert_eq!(decode_u8(&file(0)), [[255, 0, 0, 255], [0, 0, 255, 255]]);
    assert!(decode_error(&file(0x40)).contains("interleaved"));
}

#[test]
fn a_bmps_fourth_byte_is_alpha_unless_it_is_empty() {
    let file = |alpha: u8| {
        let header = [58, 0, 54, 40, 1, 1, 1 | 32 << 16, 0, 0, 0, 0, 0, 0u32];
        [b"BM", bytemuck::cast_slice(&header), &[1, 2, 3, alpha]].concat()
    };
    assert_eq!([9, 0].map(|alpha| decode_u8(&file(alpha))[0]), [[3, 2, 1, 9], [3, 2, 1, 255]]);
}

#[test]
fn a_webp_and_a_png_are_oriented_as_their_exif_says() {
    use image::ImageEncoder;
    let turned = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x08\0\0\0\0\0\0";
    fn encode(mut encoder: impl ImageEncoder, exif: &[u8]) {
        encoder.set_exif_metadata(exif.to_vec()).unwrap();
        encoder.write_image(&[1, 2], 2, 1, image::ExtendedColorType::L8).unwrap();
    }
    let [mut png, mut webp, mut prefixed] = [const { Vec::new() }; 3];
    encode(image::codecs::png::PngEncoder::new(&mut png), turned);
    encode(image::codecs::webp::WebPEncoder::new_lossless(&mut webp), turned);
    encode(image::codecs::webp::WebPEncoder::new_lossless(&mut prefixed), &[b"Exif\0\0", &turned[..]].concat());
    let upright = Image { width: 1, height: 2, texels: Texels::U8(vec![[2, 2, 2, 255], [1, 1, 1, 255]]) };
    for file in [png, webp, prefixed] {
        assert_eq!([decode(&file).unwrap(), decode_indices(&file).unwrap()], [upright.clone(), upright.clone()]);
        assert_eq!(ImageFile::from_bytes(&file).unwrap().description.height, 2);
    }
}

#[test]
fn a_header_that_claims_too_much_is_refused() {
    assert!(decode_error(&tga(16_385, 8, [0; 4])).contains("over the limit of 16384"));
    assert!(decode_error(&tga(16_384, 8, [0; 4])).contains("22 bytes cannot hold"));
    assert!(decode_error(b"#?RGBE\n\n-Y 9000 +X 9000\n....").contains("cannot hold"));
    let mut file = encode_as(RgbImage::new(1, 1), ImageFormat::Png);
    file[16] = 1;
    assert!(decode_error(&file).contains("over the limit"));
    assert!(decode_error(b"<html>").contains("not a PNG, JPEG"));
    assert!(decode_error(b"\0\0\0\x1cftypavif").starts_with("AVIF images are not read"));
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
