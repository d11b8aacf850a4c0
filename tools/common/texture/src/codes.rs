//! The numbers by which Vulkan and Direct3D name each storage.

use crate::storage::Sample::{F16, F32, U8, U16};
use crate::storage::Storage::{self, *};

/// A storage, its number, and that of its sRGB form.
type Row = (Storage, u32, Option<u32>);

const RGB565: Storage = Masked(2, [0xf800, 0x7e0, 0x1f, 0]);
const ARGB1555: Storage = Masked(2, [0x7c00, 0x3e0, 0x1f, 0x8000]);
const ABGR2101010: Storage = Masked(4, [0x3ff, 0x3ff << 10, 0x3ff << 20, 3 << 30]);

/// Where two rows share a number, the first is read. Where they share a storage, the first is written.
pub struct Codes(&'static [Row]);

pub const VULKAN: Codes = Codes(&[
    (Masked(2, [0xf000, 0xf00, 0xf0, 0xf]), 2, None),
    (RGB565, 4, None),
    (Masked(2, [0xf800, 0x7c0, 0x3e, 1]), 6, None),
    (ARGB1555, 8, None),
    (Plain(U8, "l"), 9, Some(15)),
    (Plain(U8, "rg"), 16, Some(22)),
    (Plain(U8, "rgb"), 23, Some(29)),
    (Plain(U8, "bgr"), 30, Some(36)),
    (Plain(U8, "rgba"), 37, Some(43)),
    (Plain(U8, "bgra"), 44, Some(50)),
    (ABGR2101010, 64, None),
    (Plain(U16, "l"), 70, None),
    (Plain(F16, "l"), 76, None),
    (Plain(U16, "rg"), 77, None),
    (Plain(F16, "rg"), 83, None),
    (Plain(U16, "rgb"), 84, None),
    (Plain(F16, "rgb"), 90, None),
    (Plain(U16, "rgba"), 91, None),
    (Plain(F16, "rgba"), 97, None),
    (Plain(F32, "l"), 100, None),
    (Plain(F32, "rg"), 103, None),
    (Plain(F32, "rgb"), 106, None),
    (Plain(F32, "rgba"), 109, None),
    (SmallFloats, 122, None),
    (SharedExponent, 123, None),
    (Bc1 { alpha: false }, 131, Some(132)),
    (Bc1 { alpha: true }, 133, Some(134)),
    (Bc2, 135, Some(136)),
    (Bc3, 137, Some(138)),
    (Bc4 { signed: false }, 139, None),
    (Bc4 { signed: true }, 140, None),
    (Bc5 { signed: false }, 141, None),
    (Bc5 { signed: true }, 142, None),
    (Bc6h { signed: false }, 143, None),
    (Bc6h { signed: true }, 144, None),
    (Bc7, 145, Some(146)),
    (Etc2Rgb, 147, Some(148)),
    (Etc2Cutout, 149, Some(150)),
    (Etc2Rgba, 151, Some(152)),
    (EacRed, 153, None),
    (EacRedGreen, 155, None),
    (Astc(4, 4), 157, Some(158)),
    (Astc(5, 4), 159, Some(160)),
    (Astc(5, 5), 161, Some(162)),
    (Astc(6, 5), 163, Some(164)),
    (Astc(6, 6), 165, Some(166)),
    (Astc(8, 5), 167, Some(168)),
    (Astc(8, 6), 169, Some(170)),
    (Astc(8, 8), 171, Some(172)),
    (Astc(10, 5), 173, Some(174)),
    (Astc(10, 6), 175, Some(176)),
    (Astc(10, 8), 177, Some(178)),
    (Astc(10, 10), 179, Some(180)),
    (Astc(12, 10), 181, Some(182)),
    (Astc(12, 12), 183, Some(184)),
]);

pub const DXGI: Codes = Codes(&[
    (Plain(F32, "rgba"), 2, None),
    (Plain(F32, "rgb"), 6, None),
    (Plain(F16, "rgba"), 10, None),
    (Plain(U16, "rgba"), 11, None),
    (Plain(F32, "rg"), 16, None),
    (ABGR2101010, 24, None),
    (SmallFloats, 26, None),
    (Plain(U8, "rgba"), 28, Some(29)),
    (Plain(F16, "rg"), 34, None),
    (Plain(U16, "rg"), 35, None),
    (Plain(F32, "l"), 41, None),
    (Plain(U8, "rg"), 49, None),
    (Plain(F16, "l"), 54, None),
    (Plain(U16, "l"), 56, None),
    (Plain(U8, "l"), 61, None),
    (Plain(U8, "a"), 65, None),
    (SharedExponent, 67, None),
    (Bc1 { alpha: true }, 71, Some(72)),
    (Bc1 { alpha: false }, 71, Some(72)),
    (Bc2, 74, Some(75)),
    (Bc3, 77, Some(78)),
    (Bc4 { signed: false }, 80, None),
    (Bc4 { signed: true }, 81, None),
    (Bc5 { signed: false }, 83, None),
    (Bc5 { signed: true }, 84, None),
    (RGB565, 85, None),
    (ARGB1555, 86, None),
    (Plain(U8, "bgra"), 87, Some(91)),
    (Plain(U8, "bgrx"), 88, Some(93)),
    (Bc6h { signed: false }, 95, None),
    (Bc6h { signed: true }, 96, None),
    (Bc7, 98, Some(99)),
    (Masked(2, [0xf00, 0xf0, 0xf, 0xf000]), 115, None),
    // The typeless forms, which some exporters write.
    (Plain(U8, "rgba"), 27, None),
    (Bc1 { alpha: true }, 70, None),
    (Bc2, 73, None),
    (Bc3, 76, None),
    (Bc4 { signed: false }, 79, None),
    (Bc5 { signed: false }, 82, None),
    (Bc6h { signed: false }, 94, None),
    (Bc7, 97, None),
]);

impl Codes {
    /// What a number stands for, and whether that is sRGB.
    pub fn storage(&self, code: u32) -> Option<(Storage, bool)> {
        let row = self.0.iter().find(|row| row.1 == code || row.2 == Some(code))?;
        Some((row.0, row.1 != code))
    }

    pub fn code(&self, storage: Storage, srgb: bool) -> Option<u32> {
        let row = self.0.iter().find(|row| row.0 == storage)?;
        if srgb { row.2 } else { Some(row.1) }
    }
}
