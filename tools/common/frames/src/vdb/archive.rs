//! The list of a file's grids, with their names, types and transforms.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use glam::{DMat4, DVec3, IVec3};

use crate::cursor::{CUT_SHORT, Cursor};

/// From OpenVDB 1.0, which gave each grid its own compression.
const VERSIONS: std::ops::RangeInclusive<usize> = 222..=225;
const UUID_BYTES: usize = 36;
/// The text after this character tells apart grids of one name.
const NAME_SUFFIX: char = '\x1E';

/// A grid whose values have not been read.
pub struct GridHeader<'a> {
    pub name: String,
    /// The type of its values, such as `float` or `vec3s`.
    pub value_type: String,
    pub is_half: bool,
    pub compression: u32,
    metadata: BTreeMap<&'a [u8], &'a [u8]>,
    is_instance: bool,
    /// The transform, then the tree.
    body: Cursor<'a>,
}

pub fn read_headers(bytes: &[u8]) -> Result<Vec<GridHeader<'_>>> {
    let mut cursor = Cursor(bytes);
    if cursor.take(8)? != b" BDV\0\0\0\0" {
        bail!("this is not an OpenVDB file; export it again as OpenVDB");
    }
    let version = cursor.count()?;
    if !VERSIONS.contains(&version) {
        bail!("OpenVDB's file version {version} is not read; export the surface as Alembic, USD or PLY");
    }
    let _library_version = cursor.take(8)?;
    if cursor.take(1)? == [0] {
        bail!("OpenVDB that was written as a stream is not read; write it as a file");
    }
    cursor.take(UUID_BYTES)?;
    read_metadata(&mut cursor)?;
    (0..cursor.count()?).map(|_| read_header(bytes, &mut cursor)).collect()
}

fn read_header<'a>(file: &'a [u8], cursor: &mut Cursor<'a>) -> Result<GridHeader<'a>> {
    let [name, tree_type, parent] =
        [cursor.take_counted()?, cursor.take_counted()?, cursor.take_counted()?].map(String::from_utf8_lossy);
    let [start, _, end] = cursor.numbers(u64::from_le_bytes)?.map(|offset| offset as usize);
    // Only forwards, so that the list ends.
    ensure!(start >= file.len() - cursor.0.len(), CUT_SHORT);
    let mut body = Cursor(file.get(start..end).context(CUT_SHORT)?);
    cursor.0 = &file[end..];
    Ok(GridHeader {
        name: name.split(NAME_SUFFIX).next().unwrap_or_default().to_owned(),
        value_type: tree_type.trim_start_matches("Tree_").trim_end_matches("_HalfFloat").replace("_5_4_3", ""),
        is_half: tree_type.ends_with("_HalfFloat"),
        compression: body.number(u32::from_le_bytes)?,
        metadata: read_metadata(&mut body)?,
        is_instance: !parent.is_empty(),
        body,
    })
}

fn read_metadata<'a>(cursor: &mut Cursor<'a>) -> Result<BTreeMap<&'a [u8], &'a [u8]>> {
    let item = |cursor: &mut Cursor<'a>| {
        let name = cursor.take_counted()?;
        let _type = cursor.take_counted()?;
        let value = cursor.take_counted()?;
        Ok((name, value))
    };
    (0..cursor.count()?).map(|_| item(cursor)).collect()
}

impl<'a> GridHeader<'a> {
    /// The classes are `level set`, `fog volume`, `staggered` and `unknown`.
    pub fn is_of_class(&self, class: &str) -> bool {
        self.metadata.get(&b"class"[..]) == Some(&class.as_bytes())
    }

    /// The cells along each side of the domain, which only Blender notes.
    pub fn blender_resolution(&self) -> Option<IVec3> {
        let mut value = Cursor(self.metadata.get(&b"file_base_resolution"[..])?);
        Some(IVec3::from(value.numbers(i32::from_le_bytes).ok()?)).filter(|cells| cells.min_element() > 0)
    }

    /// The matrix from voxels to the file's world, and the tree's bytes.
    pub fn open(&self) -> Result<(DMat4, Cursor<'a>)> {
        if self.is_instance {
            bail!("a grid that shares another's voxels is not read; export this grid alone");
        }
        let mut body = self.body;
        let map = String::from_utf8_lossy(body.take_counted()?);
        let vector = |body: &mut Cursor| body.numbers(f64::from_le_bytes).map(DVec3::from_array);
        // Four vectors that derive from a scale follow it.
        let scale =
            |body: &mut Cursor| body.numbers::<15, _, _>(f64::from_le_bytes).map(|numbers| DVec3::from_slice(&numbers));
        let matrix = match map.trim_start_matches("Uniform") {
            "ScaleMap" => DMat4::from_scale(scale(&mut body)?),
            "TranslationMap" => DMat4::from_translation(vector(&mut body)?),
            "ScaleTranslateMap" => DMat4::from_translation(vector(&mut body)?) * DMat4::from_scale(scale(&mut body)?),
            "AffineMap" | "UnitaryMap" => DMat4::from_cols_array(&body.numbers(f64::from_le_bytes)?),
            _ => bail!(
                "the transform `{:.40}` is not read; resample the grid to a linear one",
                map.escape_debug().to_string()
            ),
        };
        ensure!(
            matrix.is_finite() && matrix.determinant().is_normal(),
            "the voxels have no size; export the file again"
        );
        Ok((matrix, body))
    }
}
