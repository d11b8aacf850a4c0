//! Typed arrays in buffer views: strided, quantized or sparse.

use std::borrow::Cow;

use anyhow::{Context, Result, bail};

use super::Reader;
use super::document::{Accessor, Sparse, SparsePart, lookup};

#[derive(Clone, Copy, PartialEq)]
pub enum ComponentType {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

/// An accessor's elements. Every one of them lies within `bytes`.
#[derive(Clone)]
pub struct AccessorData<'a> {
    pub count: usize,
    /// Components in an element.
    pub width: usize,
    bytes: Cow<'a, [u8]>,
    stride: usize,
    component: ComponentType,
    /// The stored number that stands for 1, if integers are normalized.
    full_scale: Option<f32>,
}

impl ComponentType {
    pub fn from_code(code: u32) -> Result<Self> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => bail!("{code} is not a component type; export the file again"),
        })
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The stored number that stands for 1 when normalized.
    pub fn full_scale(self) -> f32 {
        match self {
            Self::I8 => 127.0,
            Self::U8 => 255.0,
            Self::I16 => 32767.0,
            Self::U16 => 65535.0,
            Self::U32 => u32::MAX as f32,
            Self::F32 => 1.0,
        }
    }

    fn read(self, bytes: &[u8]) -> f64 {
        match self {
            Self::I8 => bytes[0].cast_signed().into(),
            Self::U8 => bytes[0].into(),
            Self::I16 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::U16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::U32 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
            Self::F32 => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
        }
    }
}

impl AccessorData<'_> {
    /// Wraps values that a decompressor made.
    pub fn from_floats(values: &[f32], width: usize, full_scale: Option<f32>) -> Self {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Self { count: values.len() / width, width, bytes, stride: 4 * width, component: ComponentType::F32, full_scale }
    }

    /// An element's first components. Those that it lacks are 1, which suits a colour without alpha.
    pub fn get<const N: usize>(&self, index: usize) -> [f32; N] {
        std::array::from_fn(|component| match self.full_scale {
            _ if component >= self.width => 1.0,
            Some(full_scale) => (self.read_component(index, component) as f32 / full_scale).max(-1.0),
            None => self.read_component(index, component) as f32,
        })
    }

    /// A scalar that is an index.
    pub fn integer(&self, index: usize) -> u32 {
        self.read_component(index, 0) as u32
    }

    /// Fails unless the number of components is one of `widths`.
    pub fn check_width(self, widths: &[usize]) -> Result<Self> {
        if !widths.contains(&self.width) {
            bail!("its elements have {} components, not {}; export the file again", self.width, widths[0]);
        }
        Ok(self)
    }

    fn read_component(&self, index: usize, component: usize) -> f64 {
        self.component.read(&self.bytes[index * self.stride + component * self.component.size()..])
    }

    fn element_bytes(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..][..self.width * self.component.size()]
    }
}

impl Reader<'_> {
    /// An accessor whose elements have one of `widths` components.
    pub fn read_accessor(&self, index: usize, widths: &[usize]) -> Result<AccessorData<'_>> {
        let accessor = lookup(&self.document.accessors, index, "accessor")?;
        self.resolve_accessor(accessor)
            .and_then(|data| data.check_width(widths))
            .with_context(|| format!("accessor {index}"))
    }

    fn resolve_accessor(&self, accessor: &Accessor) -> Result<AccessorData<'_>> {
        let count = accessor.count;
        let component = ComponentType::from_code(accessor.component_type)?;
        let width = match accessor.kind.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            kind => bail!("its type `{kind}` does not suit its use; export the file again"),
        };
        let size = width * component.size();
        let mut elements = match accessor.buffer_view {
            Some(view) => self.read_from_view(view, accessor.byte_offset, count, width, component)?,
            None => {
                self.budget
                    .reserve(count, size)
                    .with_context(|| format!("it claims {count} elements, but has no data"))?;
                AccessorData {
                    count,
                    width,
                    bytes: vec![0; count * size].into(),
                    stride: size,
                    component,
                    full_scale: None,
                }
            }
        };
        if let Some(sparse) = &accessor.sparse {
            self.apply_sparse(&mut elements, sparse).context("its sparse part")?;
        }
        elements.full_scale = (accessor.normalized && component != ComponentType::F32).then(|| component.full_scale());
        Ok(elements)
    }

    fn read_from_view(
        &self,
        view: usize,
        offset: usize,
        count: usize,
        width: usize,
        component: ComponentType,
    ) -> Result<AccessorData<'_>> {
        let bytes = lookup(&self.views, view, "buffer view")?;
        let size = width * component.size();
        let stride = self.document.buffer_views[view].byte_stride.max(size);
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = bytes.get(offset..offset.saturating_add(length)).with_context(|| {
            format!("its {count} elements run past the end of buffer view {view}; export the file again")
        })?;
        Ok(AccessorData { count, width, bytes: Cow::Borrowed(bytes), stride, component, full_scale: None })
    }

    fn apply_sparse(&self, elements: &mut AccessorData, sparse: &Sparse) -> Result<()> {
        let part = |part: &SparsePart, width, component| {
            self.read_from_view(part.buffer_view, part.byte_offset, sparse.count, width, component)
        };
        let targets = part(&sparse.indices, 1, ComponentType::from_code(sparse.indices.component_type)?)?;
        let values = part(&sparse.values, elements.width, elements.component)?;
        self.budget.reserve(elements.bytes.len(), 1)?;
        for index in 0..sparse.count {
            let target = targets.integer(index) as usize;
            let value = values.element_bytes(index);
            if target >= elements.count {
                bail!("it replaces element {target} of only {}; export the file again", elements.count);
            }
            elements.bytes.to_mut()[target * elements.stride..][..value.len()].copy_from_slice(value);
        }
        Ok(())
    }
}
