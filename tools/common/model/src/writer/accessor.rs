//! Accessors, and the Rust types that they can hold.

use bytemuck::Pod;
use glam::{Mat4, Vec2, Vec3, Vec4};
use serde::Serialize;

use super::Glb;
use super::buffer_view::{BufferView, MeshoptFilter, Usage};
use super::document::{AccessorId, push};

/// One value of a glTF accessor.
pub trait AccessorElement: Pod {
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

/// Two fractions, 65,535 standing for one.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Unorm16x2(pub [u16; 2]);

macro_rules! elements {
    ($($rust:ty => $component:literal $kind:literal $normalized:literal,)*) => {
        $(impl AccessorElement for $rust {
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
    Unorm16x2 => 5123 "VEC2" true,
    Unorm8x4 => 5121 "VEC4" true,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    buffer_view: usize,
    byte_offset: usize,
    component_type: u32,
    count: usize,
    #[serde(rename = "type")]
    kind: &'static str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    normalized: bool,
    #[serde(flatten)]
    min_max: Option<MinMax>,
}

/// In double precision, which is exact, so that a reader that compares in either precision agrees.
#[derive(Serialize)]
struct MinMax {
    min: Vec<f64>,
    max: Vec<f64>,
}

impl Glb {
    pub(super) fn accessor<T: AccessorElement>(&mut self, usage: Usage, values: &[T]) -> AccessorId {
        self.filtered_accessor(usage, MeshoptFilter::None, values)
    }

    /// Positions and key times must state their minimum and maximum values.
    pub(super) fn bounded_accessor<T: AccessorElement>(
        &mut self,
        usage: Usage,
        values: &[T],
        [min, max]: [&[f32]; 2],
    ) -> AccessorId {
        let exact = |values: &[f32]| values.iter().copied().map(f64::from).collect();
        let id = self.accessor(usage, values);
        self.document.accessors[id.0].min_max = Some(MinMax { min: exact(min), max: exact(max) });
        id
    }

    /// For values that have been through `filter`.
    pub(super) fn filtered_accessor<T: AccessorElement>(
        &mut self,
        usage: Usage,
        filter: MeshoptFilter,
        values: &[T],
    ) -> AccessorId {
        let stride = size_of::<T>();
        let shared =
            self.views.iter().position(|view| (view.usage, view.filter, view.stride) == (usage, filter, stride));
        let view =
            shared.unwrap_or_else(|| push(&mut self.views, BufferView { usage, filter, stride, bytes: Vec::new() }));
        let bytes = &mut self.views[view].bytes;
        let accessor = Accessor {
            buffer_view: view,
            byte_offset: bytes.len(),
            component_type: T::COMPONENT,
            count: values.len(),
            kind: T::KIND,
            normalized: T::NORMALIZED,
            min_max: None,
        };
        bytes.extend_from_slice(bytemuck::cast_slice(values));
        AccessorId(push(&mut self.document.accessors, accessor))
    }
}
