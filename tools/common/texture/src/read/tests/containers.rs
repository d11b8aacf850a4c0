//! DDS and KTX2.

use bytemuck::cast_slice;

use super::*;

// Vulkan's formats.
const R8: u32 = 9;
const RG8: u32 = 16;
const RGBA8: u32 = 37;

/// One texel. The format is the flags, the four-character code, the bits and the four masks.
fn dds(format: [u32; 7], caps: u32, data: &[u8]) -> Vec<u8> {
    let words = [&[0x2053_4444, 124, 0x1007, 1, 1][..], &[0; 14], &[32], &format, &[0x1000, caps, 0, 0, 0]].concat();
    [cast_slice(&words), data].concat()
}

/// A file of two by two texels, with one sample in its descriptor.
fn ktx2(format: u32, [model, channel]: [u32; 2], keys: &[(&str, &str)], data: &[u8]) -> Vec<u8> {
    let mut key_data = Vec::new();
    for (key, value) in keys {
        let pair = format!("{key}\0{value}\0");
        key_data.extend((pair.len() as u32).to_le_bytes().into_iter().chain(pair.bytes()));
        key_data.resize(key_data.len().next_multiple_of(4), 0);
    }
    let [key_bytes, data_bytes] = [key_data.len(), data.len()].map(|length| length as u32);
    let header = [format, 1, 2, 2, 0, 0, 1, 1, 0, 104, 44, 148, key_bytes, 0, 0, 0, 0];
    let level = [148 + key_bytes, 0, data_bytes, 0, data_bytes, 0];
    let descriptor = [44, 0, 0, model | 1 << 16, 0, 0, 0, channel << 24, 0, 0, 0];
    [b"\xABKTX 20\xBB\r\n\x1A\n", cast_slice(&[&header[..], &level, &descriptor].concat()), &key_data, data].concat()
}

#[test]
fn a_legacy_dds_is_read_by_its_masks_and_a_cube_map_has_six_layers() {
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
fn grey_is_read_with_the_masks_that_pillow_writes() {
    let high = 0xff00_0000;
    assert_eq!(decode_u8(&dds([0x2_0000, 0, 8, high, high, high, 0], 0, &[7])), [[7, 7, 7, 255]]);
    assert_eq!(decode_u8(&dds([0x2_0001, 0, 16, 0xff, 0xff, 0xff, high], 0, &[7, 9])), [[7, 7, 7, 9]]);
}

#[test]
fn a_dds_is_read_as_its_flags_say_or_refused_by_name() {
    let dxt5 = u32::from_le_bytes(*b"DXT5");
    let white_with_half_alpha = [128, 128, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255, 0, 0, 0, 0];
    let [x, y, z, alpha] = decode_u8(&dds([0x8000_0004, dxt5, 0, 0, 0, 0, 0], 0, &white_with_half_alpha))[0];
    assert_eq!([x, y, z, alpha], [128, 255, 128, 255]);
    let opaque = [cast_slice(&[28u32, 3, 0, 1, 3]), &[1, 2, 3, 0][..]].concat();
    assert_eq!(decode_u8(&dds([4, u32::from_le_bytes(*b"DX10"), 0, 0, 0, 0, 0], 0, &opaque)), [[1, 2, 3, 255]]);

    assert!(decode_error(&dds([0x20, 0, 8, 0, 0, 0, 0], 0, &[0; 1025])).contains("palette"));
    assert!(decode_error(&dds([0x40, 0, 16, 0xff_0000, 0xff00, 0xff, 0], 0, &[0; 2])).contains("masks"));
    let mut padded = dds([0x40, 0, 24, 0xff_0000, 0xff00, 0xff, 0], 0, &[0; 8]);
    padded[12] = 2; // The height.
    assert!(decode_error(&padded).contains("padded"));
}

#[test]
fn a_ktx2_is_turned_upright_unless_it_is_a_models_texture() {
    let file = |orientation| ktx2(R8, [1, 0], &[("KTXorientation", orientation)], &[1, 2, 3, 4]);
    for (orientation, greys) in
        [("rd", [1, 2, 3, 4]), ("ru", [3, 4, 1, 2]), ("ld", [2, 1, 4, 3]), ("luo", [4, 3, 2, 1])]
    {
        assert_eq!(decode_u8(&file(orientation)), greys.map(|grey| [grey, grey, grey, 255]));
        assert_eq!(decode_texture(&file(orientation)).unwrap(), decode(&file("rd")).unwrap());
    }
    assert!(decode_error(&file("up")).contains("KTXorientation is `up`"));
}

#[test]
fn a_ktx2_is_swizzled() {
    let file = |format, swizzle, texel: &[u8]| ktx2(format, [1, 0], &[("KTXswizzle", swizzle)], &texel.repeat(4));
    assert_eq!(decode_u8(&file(RG8, "rrrg", &[7, 9]))[0], [7, 7, 7, 9]);
    assert_eq!(decode_u8(&file(R8, "1g0r", &[7]))[0], [255, 0, 0, 7]);
    assert_eq!(decode_u8(&file(RGBA8, "abgr", &[1, 2, 3, 4]))[0], [4, 3, 2, 1]);
    assert!(decode_error(&file(R8, "xyzw", &[7])).contains("KTXswizzle is `xyzw`"));
}

#[test]
fn a_basis_file_has_the_channels_that_its_descriptor_names() {
    const UASTC: u32 = 166;
    // UASTC's mode for a block of one colour is five bits, and its channels follow.
    let block = (0x17 | u128::from(u32::from_le_bytes([204, 60, 90, 128])) << 5).to_le_bytes();
    let read = |channel, keys: &[(&str, &str)]| decode_u8(&ktx2(0, [UASTC, channel], keys, &block))[0];
    let [rgba, rrr, rrrg, rg] = [3, 4, 5, 6].map(|channel| read(channel, &[]));
    assert_eq!(
        [rgba, rrr, rrrg, rg],
        [[204, 60, 90, 128], [204, 204, 204, 255], [204, 128, 0, 255], [204, 60, 0, 255]]
    );
    assert_eq!(read(5, &[("KTXswizzle", "rrrg")]), [204, 204, 204, 128]);
    assert_eq!(read(5, &[("KTXwriterScParams", "--normal_mode --encode uastc")]), [204, 128, 229, 255]);
}
