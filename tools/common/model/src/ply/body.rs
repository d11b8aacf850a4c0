//! The numbers that follow a PLY header, in any of the three encodings.

use anyhow::{Context, Result, bail};
use bakehouse_geometry::polygons::Polygons;
use glam::Vec3;

use super::header::{Element, Encoding, Property, ScalarType};
use crate::nan::is_windows_nan;

const CUT_SHORT: &str = "the file is cut short; copy or export it again";

/// How much of a faulty word an error shows.
const MAX_QUOTED_BYTES: usize = 40;

/// Reads elements in the file's order.
pub struct BodyReader<'a> {
    pub encoding: Encoding,
    pub rest: &'a [u8],
}

impl BodyReader<'_> {
    /// Refuses an element that the rest of the file cannot hold, so that its count is safe to allocate by.
    pub fn check_room(&self, element: &Element) -> Result<()> {
        let min_bytes = |property: &Property| match self.encoding {
            Encoding::Ascii => 1,
            _ => property.length.unwrap_or(property.value).bytes(),
        };
        if element.properties.iter().map(min_bytes).sum::<usize>().saturating_mul(element.count) > self.rest.len() {
            bail!(
                "the file is cut short, before the last {} of {}; copy or export it again",
                element.name,
                element.count
            );
        }
        Ok(())
    }

    /// Reads an element row by row. `visit` gets a value for each property (0 for lists), and the items of the
    /// list at `wanted_list`.
    pub fn read_rows(
        &mut self,
        element: &Element,
        wanted_list: Option<usize>,
        mut visit: impl FnMut(&[f64], &[u32]),
    ) -> Result<()> {
        let mut values = vec![0.0; element.properties.len()];
        let mut items = Vec::new();
        let count = if values.is_empty() { 0 } else { element.count };
        for row in 1..=count {
            items.clear();
            self.read_row(element, wanted_list, &mut values, &mut items)
                .with_context(|| format!("{} {row} of {count}", element.name))?;
            visit(&values, &items);
        }
        Ok(())
    }

    fn read_row(
        &mut self,
        element: &Element,
        wanted: Option<usize>,
        values: &mut [f64],
        items: &mut Vec<u32>,
    ) -> Result<()> {
        for (column, property) in element.properties.iter().enumerate() {
            let Some(length) = property.length else {
                values[column] = self.read_number(property.value)?;
                continue;
            };
            for _ in 0..self.read_number(length)? as u64 {
                let item = self.read_number(property.value)?;
                if wanted == Some(column) {
                    // -1 becomes the largest index: out of range in a face, and the end of a strip.
                    items.push(u32::try_from(item as i64).unwrap_or(u32::MAX));
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn read_number(&mut self, kind: ScalarType) -> Result<f64> {
        if self.encoding == Encoding::Ascii {
            return self.read_ascii_number();
        }
        Ok(match kind {
            ScalarType::I8 => i8::from_le_bytes(self.take()?).into(),
            ScalarType::U8 => u8::from_le_bytes(self.take()?).into(),
            ScalarType::I16 => i16::from_le_bytes(self.take()?).into(),
            ScalarType::U16 => u16::from_le_bytes(self.take()?).into(),
            ScalarType::I32 => i32::from_le_bytes(self.take()?).into(),
            ScalarType::U32 => u32::from_le_bytes(self.take()?).into(),
            ScalarType::I64 => i64::from_le_bytes(self.take()?) as f64,
            ScalarType::U64 => u64::from_le_bytes(self.take()?) as f64,
            ScalarType::F32 => f32::from_le_bytes(self.take()?).into(),
            ScalarType::F64 => f64::from_le_bytes(self.take()?),
        })
    }

    /// The next bytes, least significant first.
    #[inline]
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (&(mut bytes), rest) = self.rest.split_first_chunk::<N>().context(CUT_SHORT)?;
        self.rest = rest;
        if self.encoding == Encoding::BigEndian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    fn read_ascii_number(&mut self) -> Result<f64> {
        let rest = self.rest.trim_ascii_start();
        let (word, rest) = rest.split_at(rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len()));
        self.rest = rest;
        match fast_float2::parse(word) {
            Ok(number) => Ok(number),
            Err(_) if is_windows_nan(word) => Ok(f64::NAN),
            Err(_) if self.rest.is_empty() => bail!(CUT_SHORT),
            Err(_) => bail!(
                "`{}` is not a number; export the file again",
                word[..word.len().min(MAX_QUOTED_BYTES)].escape_ascii()
            ),
        }
    }

    /// The positions, if they are stored as nearly every solver does: three little-endian floats side by side, in
    /// rows of one size. Call [`Self::check_room`] first.
    pub fn read_packed_positions(&mut self, element: &Element, [x, y, z]: [usize; 3]) -> Option<Vec<Vec3>> {
        let properties = &element.properties;
        let is_packed = self.encoding == Encoding::LittleEndian
            && [y, z] == [x + 1, x + 2]
            && properties[x..=z].iter().all(|property| property.value == ScalarType::F32);
        let offset = fixed_bytes(&properties[..x])?;
        let stride = fixed_bytes(properties).filter(|_| is_packed)?;
        let (rows, rest) = self.rest.split_at(stride * element.count);
        self.rest = rest;
        let position = |row: &[u8]| {
            let words: [[u8; 4]; 3] = bytemuck::pod_read_unaligned(&row[offset..offset + 12]);
            Vec3::from(words.map(f32::from_le_bytes))
        };
        Some(rows.chunks_exact(stride).map(position).collect())
    }

    /// The faces, if they are stored as nearly every solver does: a byte's count of little-endian 32-bit indices.
    /// Gives up, having read nothing, on a cut file, so that the general path can say where it ends.
    pub fn read_packed_faces(&mut self, element: &Element) -> Option<Polygons> {
        let [Property { length: Some(ScalarType::U8), value: ScalarType::I32 | ScalarType::U32, .. }, others @ ..] =
            &element.properties[..]
        else {
            return None;
        };
        let skipped = fixed_bytes(others).filter(|_| self.encoding == Encoding::LittleEndian)?;
        let mut rest = self.rest;
        let mut corners = [0; 255];
        let mut polygons = Polygons::with_capacity(element.count);
        for _ in 0..element.count {
            // A triangle is a count of 3 and 12 bytes of indices.
            if let Some((&[3, ref indices @ ..], after)) = rest.split_first_chunk::<13>() {
                polygons.push(&bytemuck::cast::<[u8; 12], [u32; 3]>(*indices).map(u32::from_le));
                rest = after.get(skipped..)?;
            } else {
                let count = usize::from(*rest.first()?);
                let (indices, after) = rest[1..].split_at_checked(4 * count)?;
                for (corner, &bytes) in corners.iter_mut().zip(indices.as_chunks().0) {
                    *corner = u32::from_le_bytes(bytes);
                }
                polygons.push(&corners[..count]);
                rest = after.get(skipped..)?;
            }
        }
        self.rest = rest;
        Some(polygons)
    }
}

/// The size of some properties, if none is a list.
fn fixed_bytes(properties: &[Property]) -> Option<usize> {
    properties.iter().map(|property| property.length.is_none().then(|| property.value.bytes())).sum()
}
