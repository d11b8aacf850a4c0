//! TIFF, as a picture and as heights.

use std::collections::BTreeMap;

use bytemuck::cast_slice;

use super::*;
use crate::{HeightNotes, HeightUnit, Heights};

const GREY: (u16, &[u16]) = (262, &[1]);
const SIGNED: (u16, &[u16]) = (339, &[2]);
const FLOAT: (u16, &[u16]) = (339, &[3]);
const NO_DATA: u16 = 42_113;
const VOID: f32 = f32::NEG_INFINITY;

/// A picture's tags, which hold shorts. It is two texels in a row, in one strip, unless they say otherwise.
type Tags<'a> = &'a [(u16, &'a [u16])];

pub fn tiff(tags: Tags, data: &[u8]) -> Vec<u8> {
    tiff_of(&[tags], &[], data)
}

/// The data starts at offset 8. Every picture gets the tags of text.
fn tiff_of(pictures: &[Tags], texts: &[(u16, &str)], data: &[u8]) -> Vec<u8> {
    let mut file = [b"II*\0\0\0\0\0", data].concat();
    let mut link = 4;
    for &tags in pictures {
        let mut shorts = BTreeMap::from([(256, vec![2]), (257, vec![1])]);
        if tags.iter().all(|&(tag, _)| tag != 324) {
            shorts.extend([(273, vec![8]), (279, vec![data.len() as u16])]);
        }
        shorts.extend(tags.iter().map(|&(tag, values)| (tag, values.to_vec())));
        let shorts = shorts.into_iter().map(|(tag, values)| (tag, 3, values.len(), cast_slice(&values).to_vec()));
        let texts = texts.iter().map(|&(tag, text)| (tag, 2, text.len() + 1, [text.as_bytes(), &[0]].concat()));

        let mut entries = Vec::new();
        for (tag, kind, count, mut bytes) in shorts.chain(texts) {
            if bytes.len() > 4 {
                let offset = file.len() as u32;
                file.append(&mut bytes);
                bytes.extend(offset.to_le_bytes());
            }
            bytes.resize(4, 0);
            entries.push([cast_slice(&[tag, kind, count as u16, 0]), &bytes[..]].concat());
        }
        let offset = file.len() as u32;
        file[link..][..4].copy_from_slice(&offset.to_le_bytes());
        file.extend([&(entries.len() as u16).to_le_bytes()[..], &entries.concat(), &[0; 4]].concat());
        link = file.len() - 4;
    }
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
fn alpha_is_the_extra_sample_that_says_so() {
    let rgb =
        |extras| tiff(&[(258, &[8]), (262, &[2]), (277, &[5]), (338, extras)], &[10, 20, 30, 7, 51, 1, 2, 3, 4, 0]);
    assert_eq!(decode_u8(&rgb(&[0, 2])), [[10, 20, 30, 51], [1, 2, 3, 0]]);
    assert_eq!(decode_u8(&rgb(&[0, 1]))[0], [50, 100, 150, 51]);
    let grey = tiff(&[(258, &[8]), GREY, (277, &[3]), (338, &[0, 2])], &[1, 2, 3, 4, 5, 6]);
    assert_eq!(decode_u8(&grey), [[1, 1, 1, 3], [4, 4, 4, 6]]);
}

#[test]
fn packed_reversed_and_zstandard_samples_are_read() {
    let twelve_bits = decode(&tiff(&[(258, &[12]), GREY], &[0xff, 0xf5, 0x55])).unwrap();
    assert_eq!(twelve_bits.texels, Texels::U16(vec![[0xffff; 4], [0x5555, 0x5555, 0x5555, 0xffff]]));
    let greys = [[1, 1, 1, 255], [6, 6, 6, 255]];
    assert_eq!(decode_u8(&tiff(&[(258, &[8]), GREY, (266, &[2])], &[0x80, 0x60])), greys);
    let packed = zstd::encode_all(&[1, 6][..], 1).unwrap();
    assert_eq!(decode_u8(&tiff(&[(258, &[8]), (259, &[50_000]), GREY], &packed)), greys);
    // The order is that of the compressed bytes.
    let reversed = Vec::from_iter(packed.iter().map(|byte| byte.reverse_bits()));
    assert_eq!(decode_u8(&tiff(&[(258, &[8]), (259, &[50_000]), GREY, (266, &[2])], &reversed)), greys);
}

#[test]
fn planes_may_end_in_partial_tiles() {
    let tiles = [(322, &[2][..]), (323, &[2]), (324, &[8, 12, 16, 20]), (325, &[4; 4])];
    let planes = [(256, &[1][..]), (257, &[3]), (258, &[8]), GREY, (277, &[2]), (284, &[2]), (338, &[2])];
    let file = tiff(&[&tiles[..], &planes].concat(), &[1, 0, 2, 0, 3, 0, 0, 0, 4, 0, 5, 0, 6, 0, 0, 0]);
    assert_eq!(decode_u8(&file), [[1, 1, 1, 4], [2, 2, 2, 5], [3, 3, 3, 6]]);
}

#[test]
fn a_preview_is_passed_over_and_a_mask_is_alpha() {
    let preview: Tags = &[(254, &[1]), (256, &[1]), (258, &[8]), GREY];
    let mask: Tags = &[(254, &[4]), (258, &[1]), (262, &[4]), (273, &[10]), (279, &[1])];
    let file = tiff_of(&[preview, &[(258, &[8]), GREY], preview, mask], &[], &[5, 6, 0x40]);
    assert_eq!(decode_u8(&file), [[5, 5, 5, 0], [6, 6, 6, 255]]);
}

#[test]
fn ids_are_a_palettes_indices() {
    let file = tiff(&[(258, &[2]), (262, &[3]), (320, &[999; 12])], &[0b1101_0000]);
    assert_eq!(decode_indices(&file).unwrap().texels, Texels::U8(vec![[3, 3, 3, 255], [1, 1, 1, 255]]));
}

#[test]
fn what_is_not_read_is_named() {
    let cases: [(Tags, &str); 5] = [
        (&[(258, &[8]), (259, &[34_887]), GREY], "LERC"),
        (&[(258, &[24]), GREY, FLOAT], "floats of 24 bits"),
        (&[(258, &[8]), (262, &[8]), (277, &[3])], "Lab"),
        (&[(258, &[8]), (262, &[5]), (277, &[4]), (332, &[2])], "inks"),
        (&[(258, &[8]), (262, &[6]), (277, &[3])], "subsampled"),
    ];
    for (tags, cause) in cases {
        assert!(decode_error(&tiff(tags, &[0; 8])).contains(cause), "{cause}");
    }
}

fn read_heights(file: &[u8]) -> (Vec<f32>, HeightUnit) {
    let Heights { map, unit } =
        Heights::from_image(&mut ImageFile::from_bytes(file).unwrap(), HeightNotes::default()).unwrap();
    (map.heights, unit)
}

#[test]
fn heights_without_data_are_voids() {
    let floats =
        |void: f32, texts: &[(u16, &str)]| tiff_of(&[&[(258, &[32]), GREY, FLOAT]], texts, cast_slice(&[void, 160.0]));
    for file in [
        floats(-1.1, &[(NO_DATA, "-1.10000000000")]),
        floats(f32::NAN, &[(NO_DATA, "nan  ")]),
        floats(f32::MIN, &[]),
        floats(-9999.0, &[]),
        exr_file((2, 1), 0, &[("Y", [f32::NAN, 160.0])]),
    ] {
        assert_eq!(read_heights(&file), (vec![VOID, 160.0], HeightUnit::Unstated));
    }
    assert_eq!(decode(&floats(-5.0, &[(NO_DATA, "-5")])).unwrap().get(0, 0), Vec4::ZERO);
    let ocean_floor = tiff(&[(258, &[16]), GREY, SIGNED], cast_slice(&[-9999i16, -9950]));
    assert_eq!(read_heights(&ocean_floor), (vec![-9999.0, -9950.0], HeightUnit::Metres));
    let left_out = tiff_of(&[&[(258, &[16]), GREY, SIGNED, (279, &[0])]], &[(NO_DATA, "-500")], &[]);
    assert_eq!(read_heights(&left_out).0, [VOID; 2]);
}

#[test]
fn heights_are_converted_by_the_scale_and_unit_that_a_file_states() {
    let file = |tags: Tags, items: &str| {
        let tags = [&[(258, &[16][..]), GREY], tags].concat();
        tiff_of(&[&tags], &[(42_112, &format!("<GDALMetadata>{items}</GDALMetadata>"))], cast_slice(&[0u16, 1000]))
    };
    let item = |role: &str, value: &str| format!(r#"<Item sample="0" role="{role}">{value}</Item>"#);
    let scaled = file(&[], &(item("scale", "0.25") + &item("offset", "-5")));
    assert_eq!(read_heights(&scaled), (vec![-5.0, 245.0], HeightUnit::Metres));
    let in_feet = (vec![0.0, 304.8], HeightUnit::Metres);
    assert_eq!(read_heights(&file(&[], &item("unittype", "ft"))), in_feet);
    assert_eq!(read_heights(&file(&[(34_735, &[1, 1, 0, 1, 4099, 0, 1, 9002])], "")), in_feet);
    assert_eq!(read_heights(&file(&[], "")).1, HeightUnit::Fraction);

    let fathoms = file(&[], &item("unittype", "fathom"));
    let read = |notes| Heights::from_image(&mut ImageFile::from_bytes(&fathoms).unwrap(), notes);
    assert!(read(HeightNotes::default()).unwrap_err().to_string().contains("`fathom`"));
    assert_eq!(read(HeightNotes { ignores_unit: true, side_file: None }).unwrap().unit, HeightUnit::Fraction);
    let band = "<NoDataValue>0.0E+00</NoDataValue><Scale>2</Scale><UnitType>cm</UnitType>";
    let side_file = format!(r#"<PAMDataset><PAMRasterBand band="1">{band}</PAMRasterBand></PAMDataset>"#);
    assert_eq!(
        read(HeightNotes { ignores_unit: false, side_file: Some(&side_file) }).unwrap().map.heights,
        [VOID, 20.0]
    );
}

#[test]
fn a_vertical_system_gives_the_unit_and_a_customary_void_is_known_before_that_applies() {
    let file = |system: u16| {
        let keys = [1, 1, 1, 1, 4096, 0, 1, system];
        tiff(&[(258, &[16]), GREY, SIGNED, (34_735, &keys)], cast_slice(&[-9999i16, 1000]))
    };
    assert_eq!([8228, 5703].map(|system| read_heights(&file(system)).0), [[VOID, 304.8], [VOID, 1000.0]]);

    // Twelve and twenty-four shorts, which are then declared as three and six doubles.
    let [scale, tie_point] = [&[1.0, 1.0, 0.25][..], &[0.0, 0.0, 0.0, 7.0, 7.0, 50.0]].map(cast_slice::<f64, u16>);
    let tags =
        [(258, &[16][..]), GREY, (33_550, scale), (33_922, tie_point), (34_735, &[1, 1, 1, 1, 4096, 0, 1, 5703])];
    let mut scaled = tiff(&tags, cast_slice(&[0u16, 1000]));
    for [tag, count] in [[33_550u16, 3], [33_922, 6]] {
        let entry = scaled.windows(4).position(|entry| entry == cast_slice::<u16, u8>(&[tag, 3])).unwrap();
        scaled[entry + 2..][..4].copy_from_slice(cast_slice(&[12, count]));
    }
    assert_eq!(read_heights(&scaled), (vec![50.0, 300.0], HeightUnit::Metres));
}
