//! The numbers that follow a PLY header, in any of the three encodings.

use anyhow::{Context, Result, bail};
use glam::Vec3;

use super::header::{Element, Encoding, Number, Property};
use crate::nan::is_windows_nan;
use bakehouse_geometry::polygons::Polygons;

const CUT_SHORT: &str = "the file is cut short; copy or export it again";

/// What is still to be read.
pub struct Body<'a> {
    pub encoding: Encoding,
    pub rest: &'a [u8],
}

impl Body<'_> {
    /// Refuses an element that the rest of the file cannot hold, so that its count is safe to allocate by.
    pub fn check_room(&self, element: &Element) -> Result<()> {
        let least = |property: &Property| match self.encoding {
            Encoding::Ascii => 1,
            _ => property.length.unwrap_or(property.value).bytes(),
        };
        if element.properties.iter().map(least).sum::<usize>().saturating_mul(element.count) > self.rest.len() {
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
    pub fn rows(
        &mut self,
        element: &Element,
        wanted_list: Option<usize>,
        mut visit: impl FnMut(&[f64], &[u32]),
    ) -> Result<()> {
        let (mut values, mut items) = (vec![0.0; element.properties.len()], Vec::new());
        let count = if values.is_empty() { 0 } else { element.count };
        for row in 1..=count {
            items.clear();
            self.row(element, wanted_list, &mut values, &mut items)
                .with_context(|| format!("{} {row} of {count}", element.name))?;
            visit(&values, &items);
        }
        Ok(())
    }

    fn row(
        &mut self,
        element: &Element,
        wanted: Option<usize>,
        values: &mut [f64],
        items: &mut Vec<u32>,
    ) -> Result<()> {
        for (place, property) in element.properties.iter().enumerate() {
            let Some(length) = property.length else {
                values[place] = self.number(property.value)?;
                continue;
            };
            for _ in 0..self.number(length)? as u64 {
                let item = self.number(property.value)?;
                if wanted == Some(place) {
                    // -1 becomes the largest index: out of range in a face, and the end of a strip.
                    items.push(u32::try_from(item as i64).unwrap_or(u32::MAX));
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn number(&mut self, kind: Number) -> Result<f64> {
        if self.encoding == Encoding::Ascii {
            return self.word();
        }
        Ok(match kind {
            Number::I8 => i8::from_le_bytes(self.take()?).into(),
            Number::U8 => u8::from_le_bytes(self.take()?).into(),
            Number::I16 => i16::from_le_bytes(self.take()?).into(),
            Number::U16 => u16::from_le_bytes(self.take()?).into(),
            Number::I32 => i32::from_le_bytes(self.take()?).into(),
            Number::U32 => u32::from_le_bytes(self.take()?).into(),
            Number::I64 => i64::from_le_bytes(self.take()?) as f64,
            Number::U64 => u64::from_le_bytes(self.take()?) as f64,
            Number::F32 => f32::from_le_bytes(self.take()?).into(),
            Number::F64 => f64::from_le_bytes(self.take()?),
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

    fn word(&mut self) -> Result<f64> {
        let rest = self.rest.trim_ascii_start();
        let word;
        (word, self.rest) = rest.split_at(rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len()));
        match fast_float2::parse(word) {
            Ok(number) => Ok(number),
            Err(_) if is_windows_nan(word) => Ok(f64::NAN),
            Err(_) if self.rest.is_empty() => bail!(CUT_SHORT),
            Err(_) => bail!("`{}` is not a number; export the file again", word[..word.len().min(40)].escape_ascii()),
        }
    }

    /// The positions, if they are stored as nearly every solver does: three little-endian floats side by side, in
    /// rows of one size. Call [`Self::check_room`] first.
    pub fn plain_positions(&mut self, element: &Element, [x, y, z]: [usize; 3]) -> Option<Vec<Vec3>> {
        let properties = &element.properties;
        let plain = self.encoding == Encoding::LittleEndian
            && [y, z] == [x + 1, x + 2]
            && properties[x..=z].iter().all(|property| property.value == Number::F32);
        let (offset, stride) = (fixed_bytes(&properties[..x])?, fixed_bytes(properties).filter(|_| plain)?);
        let rows;
        (rows, self.rest) = self.rest.split_at(stride * element.count);
        let position = |row: &[u8]| {
            let words: [[u8; 4]; 3] = bytemuck::pod_read_unaligned(&row[offset..offset + 12]);
            Vec3::from(words.map(f32::from_le_bytes))
        };
        Some(rows.chunks_exact(stride).map(position).collect())
    }

    /// The faces, if they are stored as nearly every solver does: a byte's count of little-endian 32-bit indices.
    /// Gives up, having read nothing, on a cut file, so that the general path can say where it ends.
    pub fn plain_faces(&mut self, element: &Element) -> Option<Polygons> {
        let [Property { length: Some(Number::U8), value: Number::I32 | Number::U32, .. }, others @ ..] =
            &element.properties[..]
        else {
            return None;
        };
        let skipped = fixed_bytes(others).filter(|_| self.encoding == Encoding::LittleEndian)?;
        let (mut rest, mut corners) = (self.rest, [0; 255]);
        let mut polygons = Polygons::with_capacity(element.count);
        for _ in 0..element.count {
            if let Some((&[3, ref indices @ ..], after)) = rest.split_first_chunk::<13>() {
                polygons.push(&bytemuck::cast::<[u8; 12], [u32; 3]>(*indices).map(u32::from_le));
                rest = after.get(skipped..)?;
            } else {
                let count = usize::from(*rest.first()?);
                let (indices, after) = rest[1..].split_at_checked(4 * count)?;
                corners.iter_mut().zip(indices.as_chunks().0).for_each(|(to, &from)| *to = u32::from_le_bytes(from));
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
