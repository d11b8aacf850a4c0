//! The Vulkan format (for KTX2) and the DXGI format (for DDS) of each storage.

use ktx2::Format as Vk;

use crate::storage::SampleType::{F16, F32, U8, U16};
use crate::storage::Storage::{self, *};

const RGB565: Storage = Masked(2, [0xf800, 0x7e0, 0x1f, 0]);
const ARGB1555: Storage = Masked(2, [0x7c00, 0x3e0, 0x1f, 0x8000]);
const ABGR2101010: Storage = Masked(4, [0x3ff, 0x3ff << 10, 0x3ff << 20, 3 << 30]);

/// Each row has a storage, its id, and the id of its sRGB form. Where two rows share an id, the first is read. Where
/// they share a storage, the first is written.
pub struct FormatIds<Id: 'static>(&'static [(Storage, Id, Option<Id>)]);

pub const VULKAN: FormatIds<Vk> = FormatIds(&[
    (Masked(2, [0xf000, 0xf00, 0xf0, 0xf]), Vk::R4G4B4A4_UNORM_PACK16, None),
    (RGB565, Vk::R5G6B5_UNORM_PACK16, None),
    (Masked(2, [0xf800, 0x7c0, 0x3e, 1]), Vk::R5G5B5A1_UNORM_PACK16, None),
    (ARGB1555, Vk::A1R5G5B5_UNORM_PACK16, None),
    (Plain(U8, "l"), Vk::R8_UNORM, Some(Vk::R8_SRGB)),
    (Plain(U8, "rg"), Vk::R8G8_UNORM, Some(Vk::R8G8_SRGB)),
    (Plain(U8, "rgb"), Vk::R8G8B8_UNORM, Some(Vk::R8G8B8_SRGB)),
    (Plain(U8, "bgr"), Vk::B8G8R8_UNORM, Some(Vk::B8G8R8_SRGB)),
    (Plain(U8, "rgba"), Vk::R8G8B8A8_UNORM, Some(Vk::R8G8B8A8_SRGB)),
    (Plain(U8, "bgra"), Vk::B8G8R8A8_UNORM, Some(Vk::B8G8R8A8_SRGB)),
    (ABGR2101010, Vk::A2B10G10R10_UNORM_PACK32, None),
    (Plain(U16, "l"), Vk::R16_UNORM, None),
    (Plain(F16, "l"), Vk::R16_SFLOAT, None),
    (Plain(U16, "rg"), Vk::R16G16_UNORM, None),
    (Plain(F16, "rg"), Vk::R16G16_SFLOAT, None),
    (Plain(U16, "rgb"), Vk::R16G16B16_UNORM, None),
    (Plain(F16, "rgb"), Vk::R16G16B16_SFLOAT, None),
    (Plain(U16, "rgba"), Vk::R16G16B16A16_UNORM, None),
    (Plain(F16, "rgba"), Vk::R16G16B16A16_SFLOAT, None),
    (Plain(F32, "l"), Vk::R32_SFLOAT, None),
    (Plain(F32, "rg"), Vk::R32G32_SFLOAT, None),
    (Plain(F32, "rgb"), Vk::R32G32B32_SFLOAT, None),
    (Plain(F32, "rgba"), Vk::R32G32B32A32_SFLOAT, None),
    (Rg11B10Float, Vk::B10G11R11_UFLOAT_PACK32, None),
    (Rgb9E5, Vk::E5B9G9R9_UFLOAT_PACK32, None),
    (Bc1 { alpha: false }, Vk::BC1_RGB_UNORM_BLOCK, Some(Vk::BC1_RGB_SRGB_BLOCK)),
    (Bc1 { alpha: true }, Vk::BC1_RGBA_UNORM_BLOCK, Some(Vk::BC1_RGBA_SRGB_BLOCK)),
    (Bc2, Vk::BC2_UNORM_BLOCK, Some(Vk::BC2_SRGB_BLOCK)),
    (Bc3, Vk::BC3_UNORM_BLOCK, Some(Vk::BC3_SRGB_BLOCK)),
    (Bc4 { signed: false }, Vk::BC4_UNORM_BLOCK, None),
    (Bc4 { signed: true }, Vk::BC4_SNORM_BLOCK, None),
    (Bc5 { signed: false }, Vk::BC5_UNORM_BLOCK, None),
    (Bc5 { signed: true }, Vk::BC5_SNORM_BLOCK, None),
    (Bc6h { signed: false }, Vk::BC6H_UFLOAT_BLOCK, None),
    (Bc6h { signed: true }, Vk::BC6H_SFLOAT_BLOCK, None),
    (Bc7, Vk::BC7_UNORM_BLOCK, Some(Vk::BC7_SRGB_BLOCK)),
    (Etc2Rgb, Vk::ETC2_R8G8B8_UNORM_BLOCK, Some(Vk::ETC2_R8G8B8_SRGB_BLOCK)),
    (Etc2Cutout, Vk::ETC2_R8G8B8A1_UNORM_BLOCK, Some(Vk::ETC2_R8G8B8A1_SRGB_BLOCK)),
    (Etc2Rgba, Vk::ETC2_R8G8B8A8_UNORM_BLOCK, Some(Vk::ETC2_R8G8B8A8_SRGB_BLOCK)),
    (EacRed, Vk::EAC_R11_UNORM_BLOCK, None),
    (EacRedGreen, Vk::EAC_R11G11_UNORM_BLOCK, None),
    (Astc(4, 4), Vk::ASTC_4x4_UNORM_BLOCK, Some(Vk::ASTC_4x4_SRGB_BLOCK)),
    (Astc(5, 4), Vk::ASTC_5x4_UNORM_BLOCK, Some(Vk::ASTC_5x4_SRGB_BLOCK)),
    (Astc(5, 5), Vk::ASTC_5x5_UNORM_BLOCK, Some(Vk::ASTC_5x5_SRGB_BLOCK)),
    (Astc(6, 5), Vk::ASTC_6x5_UNORM_BLOCK, Some(Vk::ASTC_6x5_SRGB_BLOCK)),
    (Astc(6, 6), Vk::ASTC_6x6_UNORM_BLOCK, Some(Vk::ASTC_6x6_SRGB_BLOCK)),
    (Astc(8, 5), Vk::ASTC_8x5_UNORM_BLOCK, Some(Vk::ASTC_8x5_SRGB_BLOCK)),
    (Astc(8, 6), Vk::ASTC_8x6_UNORM_BLOCK, Some(Vk::ASTC_8x6_SRGB_BLOCK)),
    (Astc(8, 8), Vk::ASTC_8x8_UNORM_BLOCK, Some(Vk::ASTC_8x8_SRGB_BLOCK)),
    (Astc(10, 5), Vk::ASTC_10x5_UNORM_BLOCK, Some(Vk::ASTC_10x5_SRGB_BLOCK)),
    (Astc(10, 6), Vk::ASTC_10x6_UNORM_BLOCK, Some(Vk::ASTC_10x6_SRGB_BLOCK)),
    (Astc(10, 8), Vk::ASTC_10x8_UNORM_BLOCK, Some(Vk::ASTC_10x8_SRGB_BLOCK)),
    (Astc(10, 10), Vk::ASTC_10x10_UNORM_BLOCK, Some(Vk::ASTC_10x10_SRGB_BLOCK)),
    (Astc(12, 10), Vk::ASTC_12x10_UNORM_BLOCK, Some(Vk::ASTC_12x10_SRGB_BLOCK)),
    (Astc(12, 12), Vk::ASTC_12x12_UNORM_BLOCK, Some(Vk::ASTC_12x12_SRGB_BLOCK)),
]);

/// The values of `DXGI_FORMAT`.
pub const DXGI: FormatIds<u32> = FormatIds(&[
    (Plain(F32, "rgba"), 2, None),
    (Plain(F32, "rgb"), 6, None),
    (Plain(F16, "rgba"), 10, None),
    (Plain(U16, "rgba"), 11, None),
    (Plain(F32, "rg"), 16, None),
    (ABGR2101010, 24, None),
    (Rg11B10Float, 26, None),
    (Plain(U8, "rgba"), 28, Some(29)),
    (Plain(F16, "rg"), 34, None),
    (Plain(U16, "rg"), 35, None),
    (Plain(F32, "l"), 41, None),
    (Plain(U8, "rg"), 49, None),
    (Plain(F16, "l"), 54, None),
    (Plain(U16, "l"), 56, None),
    (Plain(U8, "l"), 61, None),
    (Plain(U8, "a"), 65, None),
    (Rgb9E5, 67, None),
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

impl<Id: Copy + PartialEq> FormatIds<Id> {
    /// The storage that an id stands for, and whether the id is of its sRGB form.
    pub fn storage(&self, id: Id) -> Option<(Storage, bool)> {
        let &(storage, linear_id, _) = self.0.iter().find(|&&(_, linear, srgb)| linear == id || srgb == Some(id))?;
        Some((storage, linear_id != id))
    }

    /// The id of a storage, or of its sRGB form.
    pub fn id(&self, storage: Storage, srgb: bool) -> Option<Id> {
        let &(_, linear_id, srgb_id) = self.0.iter().find(|(known, ..)| *known == storage)?;
        if srgb { srgb_id } else { Some(linear_id) }
    }
}
