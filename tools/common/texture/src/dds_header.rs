//! The layout of a DDS header, by the names in Microsoft's reference.
//!
//! The `ddsfile` crate is not used. Its reader (in 0.6) drops the masks of luminance files, knows no format for them or
//! for the `BC4U` to `BC5S` codes, copies every level, and accepts a header whose size overflows or exceeds the file.
//! Its writer gives other header flags for uncompressed formats and for files of one level, so our bytes would change.
//! The `dds` crate (0.2) refuses the grey files that Pillow writes.

use bytemuck::{Pod, Zeroable};

/// A file's first bytes.
pub const MAGIC: [u8; 4] = *b"DDS ";
/// The four-character code that says that a [`Dx10Header`] follows.
pub const DX10: [u8; 4] = *b"DX10";

// Bits of `Header::flags`.
/// `DDSD_CAPS`, `DDSD_HEIGHT`, `DDSD_WIDTH` and `DDSD_PIXELFORMAT`, which every file sets.
pub const DDSD_REQUIRED: u32 = 0x1007;
pub const DDSD_PITCH: u32 = 0x8;
pub const DDSD_MIPMAPCOUNT: u32 = 0x2_0000;
pub const DDSD_LINEARSIZE: u32 = 0x8_0000;

// Bits of `PixelFormat::flags`.
pub const DDPF_ALPHAPIXELS: u32 = 0x1;
pub const DDPF_ALPHA: u32 = 0x2;
pub const DDPF_FOURCC: u32 = 0x4;
pub const DDPF_PALETTEINDEXED8: u32 = 0x20;
pub const DDPF_YUV: u32 = 0x200;
pub const DDPF_ALPHAPREMULT: u32 = 0x8000;
pub const DDPF_LUMINANCE: u32 = 0x2_0000;
pub const DDPF_BUMPLUMINANCE: u32 = 0x4_0000;
pub const DDPF_BUMPDUDV: u32 = 0x8_0000;
/// NVIDIA's mark of a normal map.
pub const DDPF_NORMAL: u32 = 0x8000_0000;

// Bits of `Header::caps` and `Header::caps2`.
pub const DDSCAPS_COMPLEX: u32 = 0x8;
pub const DDSCAPS_TEXTURE: u32 = 0x1000;
pub const DDSCAPS_MIPMAP: u32 = 0x40_0000;
pub const DDSCAPS2_CUBEMAP: u32 = 0x200;
/// One bit for each face that is stored.
pub const DDSCAPS2_CUBEMAP_ALLFACES: u32 = 0xfc00;
pub const DDSCAPS2_VOLUME: u32 = 0x20_0000;

// Values and bits of `Dx10Header`.
pub const DIMENSION_TEXTURE2D: u32 = 3;
pub const DIMENSION_TEXTURE3D: u32 = 4;
pub const MISC_TEXTURECUBE: u32 = 0x4;
pub const ALPHA_MODE_MASK: u32 = 0x7;
pub const ALPHA_MODE_STRAIGHT: u32 = 1;
pub const ALPHA_MODE_PREMULTIPLIED: u32 = 2;
pub const ALPHA_MODE_OPAQUE: u32 = 3;
pub const ALPHA_MODE_CUSTOM: u32 = 4;

/// `DDS_HEADER`, which follows [`MAGIC`].
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    pub size: u32,
    pub flags: u32,
    pub height: u32,
    pub width: u32,
    pub pitch_or_linear_size: u32,
    pub depth: u32,
    pub mip_map_count: u32,
    pub reserved: [u32; 11],
    pub pixel_format: PixelFormat,
    pub caps: u32,
    pub caps2: u32,
    pub unused: [u32; 3],
}

/// `DDS_PIXELFORMAT`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct PixelFormat {
    pub size: u32,
    pub flags: u32,
    pub four_cc: [u8; 4],
    pub bit_count: u32,
    /// Of red, green, blue and alpha.
    pub masks: [u32; 4],
}

/// `DDS_HEADER_DXT10`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Dx10Header {
    pub dxgi_format: u32,
    pub resource_dimension: u32,
    pub misc_flag: u32,
    pub array_size: u32,
    /// Holds the alpha mode.
    pub misc_flags2: u32,
}

const _: () = assert!(cfg!(target_endian = "little"), "DDS headers are cast from and to little-endian bytes");
