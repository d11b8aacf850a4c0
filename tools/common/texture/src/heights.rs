//! Height maps from images, and from files of bare numbers.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use bakehouse_geometry::HeightMap;

use crate::ImageFile;

/// Extensions of raw files, with the bytes of each sample if they state that.
const RAW_EXTENSIONS: [(&str, Option<usize>); 4] = [("raw", None), ("r8", Some(1)), ("r16", Some(2)), ("r32", Some(4))];
/// A larger float stands for no data, or has its bytes in the wrong order.
const MAX_HEIGHT: f32 = 1e8;
/// What GIS tools write where they have no data. A file does not always say so.
const CUSTOMARY_VOIDS: [f32; 6] = [-9999.0, -32_767.0, -32_768.0, -99_999.0, -999_999.0, 32_767.0];
/// Such a value is a height if others come this near it, as on the floor of an ocean.
const MIN_VOID_GAP: f32 = 500.0;

/// What the numbers of a height map measure.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum HeightUnit {
    /// They were unsigned integers, and are now 0 to 1.
    Fraction,
    /// They are floats, of which the file says no more.
    Unstated,
    /// They were signed integers, or have been converted by the scale or unit that the file states.
    Metres,
}

/// Which of a GIS tool's notes on a TIFF's heights count.
#[derive(Clone, Copy, Debug, Default)]
pub struct HeightNotes<'a> {
    /// Whether its scale, offset and unit are left unapplied.
    pub ignores_unit: bool,
    /// The text of the `.aux.xml` file beside it, which wins over its own tags.
    pub side_file: Option<&'a str>,
}

/// Metres from a sample.
#[derive(Clone, Copy)]
pub(crate) struct Conversion {
    pub scale: f64,
    pub offset: f64,
}

/// A height map as a file holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Heights {
    /// The heights, starting with the file's first row. There is no surface where the file has no data.
    pub map: HeightMap,
    /// What they measure.
    pub unit: HeightUnit,
}

/// The layout of a raw file, which has no header to state it.
#[derive(Clone, Copy, Debug, Default)]
pub struct RawLayout {
    /// 1 or 2 for integers, 4 for floats. Without it, the file's length decides.
    pub sample_bytes: Option<usize>,
    /// Columns and rows. Without them it is square.
    pub size: Option<[usize; 2]>,
    /// Whether the high byte comes first.
    pub big_endian: bool,
}

impl RawLayout {
    /// The layout that a file's extension implies, or `None` if it is not that of a raw file.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        let (_, sample_bytes) = RAW_EXTENSIONS.into_iter().find(|(known, _)| extension.eq_ignore_ascii_case(known))?;
        Some(Self { sample_bytes, ..Self::default() })
    }

    /// The bytes of a sample, and the columns and rows, of a file of this length.
    pub fn resolve(self, file_bytes: usize) -> Result<(usize, [usize; 2])> {
        ensure!(file_bytes > 0, "the file is empty, as when an export is stopped; export it again");
        let fitting = |sample: usize| {
            let size = self.size.unwrap_or([(file_bytes / sample).isqrt(); 2]);
            let fits = size[0].checked_mul(size[1]).and_then(|count| count.checked_mul(sample)) == Some(file_bytes);
            (fits && self.sample_bytes.is_none_or(|stated| stated == sample)).then_some((sample, size))
        };
        match [1, 2, 4].into_iter().filter_map(fitting).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] if self.size.is_some() => bail!("its {file_bytes} bytes do not fit --raw-size; check both"),
            [] => bail!("its {file_bytes} bytes are not a square of heights; give --raw-size COLUMNS,ROWS"),
            _ => bail!("this could hold bytes or floats; give --raw-size, or end its name in .r8 or .r32"),
        }
    }
}

impl Heights {
    fn new(columns: usize, mut heights: Vec<f32>, unit: HeightUnit) -> Self {
        let is_apart = |void: &f32| {
            heights.iter().all(|height| height == void || (height - void).abs() > MIN_VOID_GAP || height.is_nan())
        };
        let voids: Vec<f32> =
            CUSTOMARY_VOIDS.into_iter().filter(|void| heights.contains(void)).filter(is_apart).collect();
        for height in &mut heights {
            if height.is_nan() || height.abs() > MAX_HEIGHT || voids.contains(height) {
                *height = f32::NEG_INFINITY;
            }
        }
        Self { map: HeightMap { columns, heights }, unit }
    }

    /// Takes heights from the red or grey of an image.
    pub fn from_image(file: &mut ImageFile, notes: HeightNotes) -> Result<Self> {
        let (image, unit, conversion) = file.decode_heights(notes)?;
        let image = &image;
        let stored = (0..image.height).flat_map(|y| (0..image.width).map(move |x| image.get(x, y).x)).collect();
        let mut heights = Self::new(image.width, stored, unit);
        if let Some(Conversion { scale, offset }) = conversion {
            for height in heights.map.heights.iter_mut().filter(|height| height.is_finite()) {
                *height = (f64::from(*height) * scale + offset) as f32;
                ensure!(height.abs() <= MAX_HEIGHT, "its scale or offset gives a height of {height:e} m; correct it");
            }
        }
        Ok(heights)
    }

    /// Reads the bytes of a raw file.
    pub fn from_raw(bytes: &[u8], layout: RawLayout) -> Result<Self> {
        let (sample_bytes, [columns, _]) = layout.resolve(bytes.len())?;
        let are_fractions = sample_bytes < 4;
        let height = |stored: &[u8]| {
            let append = |bits: u32, &byte: &u8| bits << 8 | u32::from(byte);
            let bits = if layout.big_endian { stored.iter().fold(0, append) } else { stored.iter().rfold(0, append) };
            if are_fractions { bits as f32 / ((1 << (8 * sample_bytes)) - 1) as f32 } else { f32::from_bits(bits) }
        };
        let heights: Vec<f32> = bytes.chunks(sample_bytes).map(height).collect();

        if let Some(index) = heights.iter().position(|height| height.is_nan() || height.abs() > MAX_HEIGHT) {
            let column = index % columns;
            let row = index / columns;
            bail!(
                "the height at column {column}, row {row} is {:e}; fill it in, or check --big-endian",
                heights[index]
            );
        }
        Ok(Self::new(columns, heights, if are_fractions { HeightUnit::Fraction } else { HeightUnit::Unstated }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_raw_file_is_read_in_either_byte_order() {
        let layout = RawLayout::of(Path::new("hill.R16")).unwrap();
        let bytes = [0, 0, 255, 255, 0, 51, 51, 0];
        let heights = |big_endian| Heights::from_raw(&bytes, RawLayout { big_endian, ..layout }).unwrap().map.heights;
        assert_eq!(heights(false), [0.0, 1.0, 13056.0 / 65535.0, 51.0 / 65535.0]);
        assert_eq!(heights(true), [0.0, 1.0, 51.0 / 65535.0, 13056.0 / 65535.0]);
    }

    #[test]
    fn a_length_that_fits_two_layouts_is_refused() {
        assert!(RawLayout::default().resolve(16).unwrap_err().to_string().contains("bytes or floats"));
        assert_eq!(RawLayout::default().resolve(18).unwrap(), (2, [3, 3]));
    }
}
