//! The Rust types that an accessor can hold.

use bytemuck::Pod;
use glam::{Mat4, Vec2, Vec3, Vec4};

/// One value of a glTF accessor.
pub trait Element: Pod {
    /// The accessor's `componentType`.
    const COMPONENT: u32;
    /// The accessor's `type`.
    const KIND: &'static str;
    /// Whether integers stand for fractions.
    const NORMALIZED: bool = false;
}

/// Four fractions, 255 standing for one.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Unorm8x4(pub [u8; 4]);

macro_rules! elements {
    ($($rust:ty => $component:literal $kind:literal $normalized:literal,)*) => {
        $(impl Element for $rust {
            const COMPONENT: u32 = $component;
            const KIND: &'static str = $kind;
            const NORMALIZED: bool = $normalized;
        })*
    };
}

elements! {
    u16 => 5123 "SCALAR" false,
    u32 => 5125 "SCALAR" false,
    f32 => 5126 "SCALAR" false,
    Vec2 => 5126 "VEC2" false,
    Vec3 => 5126 "VEC3" false,
    Vec4 => 5126 "VEC4" false,
    Mat4 => 5126 "MAT4" false,
    [u8; 4] => 5121 "VEC4" false,
    [u16; 4] => 5123 "VEC4" false,
    [i16; 4] => 5122 "VEC4" true,
    Unorm8x4 => 5121 "VEC4" true,
}
