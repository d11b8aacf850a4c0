//! Particles in Houdini's classic binary geometry (version 5), which Partio and many SPH solvers write.
//!
//! splashsurf's reader (0.14) does not look at primitives, and so takes a mesh's vertices for particles.

use anyhow::{Result, bail};
use glam::Vec3;

use super::cursor::Cursor;
use super::sample::{Sample, is_velocity_name};

const WAY_OUT: &str = "export Alembic or USD, or save the particles as .bhclassic";
const VERSION: u32 = 5;
/// X, Y, Z and a weight.
const POSITION_BYTES: usize = 16;

/// The types of attribute.
const FLOAT: u32 = 0;
const INTEGER: u32 = 1;
const STRING_INDEX: u32 = 4;
const VECTOR: u32 = 5;

/// The keys that start a primitive.
const PARTICLE_SYSTEM: u32 = 0x8000;
const RUN_OF_PRIMITIVES: u32 = u32::MAX;

/// The size of a point's row, and the byte offset of its velocity.
struct PointLayout {
    bytes: usize,
    velocity: Option<usize>,
}

pub fn parse(bytes: &[u8]) -> Result<Sample> {
    let mut cursor = Cursor(bytes);
    match cursor.take(5)? {
        b"BgeoV" => {}
        [0x7F, ..] | [b'[', ..] => bail!("the .bgeo of Houdini 12 and later is not read; {WAY_OUT}"),
        [b's', b'c', b'f', ..] => bail!("Blosc-compressed Houdini geometry (.bgeo.sc) is not read; {WAY_OUT}"),
        _ => bail!("this is not a classic .bgeo file, which starts with `Bgeo`; {WAY_OUT}"),
    }
    let [version, points, primitives, _, _, point_attributes, vertex_attributes, primitive_attributes, _] =
        cursor.numbers(u32::from_be_bytes)?;
    if version != VERSION {
        bail!("classic .bgeo of version {version} is not read, only version 5; {WAY_OUT}");
    }
    let layout = read_layout(&mut cursor, point_attributes)?;
    let rows = cursor.items(points as usize, layout.bytes)?;
    if primitives > 0 {
        read_layout(&mut cursor, vertex_attributes)?;
        read_layout(&mut cursor, primitive_attributes)?;
        check_particle_system(cursor)?;
    }
    let column = |offset: usize| -> Result<Vec<Vec3>> {
        rows.chunks_exact(layout.bytes)
            .map(|row| Ok(Cursor(&row[offset..]).numbers(f32::from_be_bytes)?.into()))
            .collect()
    };
    Ok(Sample::particles(column(0)?, layout.velocity.map(column).transpose()?))
}

fn read_layout(cursor: &mut Cursor, attributes: u32) -> Result<PointLayout> {
    let mut layout = PointLayout { bytes: POSITION_BYTES, velocity: None };
    for _ in 0..attributes {
        let name = String::from_utf8_lossy(read_string(cursor)?);
        let size = usize::from(cursor.number(u16::from_be_bytes)?);
        // The upper half says what the numbers mean, such as a normal.
        let kind = cursor.number(u32::from_be_bytes)? & 0xFFFF;
        match kind {
            FLOAT | INTEGER | VECTOR => _ = cursor.items(size, 4)?,
            STRING_INDEX => (0..cursor.number(u32::from_be_bytes)?).try_for_each(|_| read_string(cursor).map(drop))?,
            _ => bail!("the attribute `{}` is of a type that is not read; export without it", name.escape_debug()),
        }
        if is_velocity_name(&name) && size == 3 && matches!(kind, FLOAT | VECTOR) {
            layout.velocity = Some(layout.bytes);
        }
        layout.bytes += 4 * size;
    }
    Ok(layout)
}

fn read_string<'a>(cursor: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let bytes = cursor.number(u16::from_be_bytes)?;
    cursor.take(bytes.into())
}

/// Refuses other primitives, whose points would otherwise be read as a hollow shell of particles.
fn check_particle_system(mut cursor: Cursor) -> Result<()> {
    let mut key = cursor.number(u32::from_be_bytes)?;
    if key == RUN_OF_PRIMITIVES {
        cursor.take(2)?;
        key = cursor.number(u32::from_be_bytes)?;
    }
    if key != PARTICLE_SYSTEM {
        bail!("polygons and volumes in .bgeo are not read, only particles; export Alembic, USD, PLY or OpenVDB");
    }
    Ok(())
}
