//! PLY meshes: ASCII or binary in either byte order, with any property types and any other elements.
//!
//! The `ply-rs-bw` crate (4.0.1) is too slow for a simulation's frames, since it makes a call for each value and a list
//! for each face. On a frame of 22,916 triangles it takes 1.4 ms in binary and 10 ms in ASCII, against 0.07 ms and
//! 2.1 ms here.

mod body;
mod header;
pub(crate) mod model;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result};
use bakehouse_files::text::strip_bom;
use bakehouse_geometry::Mesh;
use bakehouse_geometry::polygons::Polygons;
use glam::{Vec2, Vec3, Vec4};

use self::body::BodyReader;
use self::header::{Element, Property, ScalarType};

/// A PLY file's contents, in its own axes and units. Each attribute has a value for every position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ply {
    /// Polygons are cut into triangles. A point cloud has none.
    pub mesh: Mesh,
    /// As stored, so not always of unit length.
    pub normals: Option<Vec<Vec3>>,
    /// In glTF's convention, with V running down the image.
    pub uvs: Option<Vec<Vec2>>,
    /// RGBA from 0 to 1, as stored, which by custom is sRGB.
    pub colours: Option<Vec<Vec4>>,
}

/// Parses a whole file. An error gives the place and the cause; the caller adds the file's name.
pub fn parse(bytes: &[u8]) -> Result<Ply> {
    parse_with(bytes, true)
}

/// Parses positions and faces alone, which is quicker.
pub fn parse_mesh(bytes: &[u8]) -> Result<Mesh> {
    Ok(parse_with(bytes, false)?.mesh)
}

/// Parses the vertices' velocities alone, if they have any.
pub fn parse_velocities(bytes: &[u8]) -> Result<Option<Vec<Vec3>>> {
    let bytes = strip_bom(bytes);
    let (header, rest) = header::parse(&bytes)?;
    let mut body = BodyReader { encoding: header.encoding, rest };
    for element in &header.elements {
        body.check_room(element)?;
        if element.name == "vertex" {
            let names: [&[&str]; 3] = [
                &["vx", "velocity_x", "velocity_0", "vel_x"],
                &["vy", "velocity_y", "velocity_1", "vel_y"],
                &["vz", "velocity_z", "velocity_2", "vel_z"],
            ];
            let Some(columns) = find_columns(element, names) else { break };
            let mut velocities = Vec::new();
            body.read_rows(element, None, |row, _| velocities.push(columns.map(|column| row[column] as f32).into()))?;
            return Ok(Some(velocities));
        }
        body.read_rows(element, None, |_, _| {})?;
    }
    Ok(None)
}

/// Whether the header has a face element, even if it counts none.
pub fn declares_faces(bytes: &[u8]) -> Result<bool> {
    Ok(header::parse(&strip_bom(bytes))?.0.elements.iter().any(|element| find_index_list(element).is_ok()))
}

fn parse_with(bytes: &[u8], attributes: bool) -> Result<Ply> {
    let bytes = strip_bom(bytes);
    let (header, rest) = header::parse(&bytes)?;
    let mut body = BodyReader { encoding: header.encoding, rest };
    let mut ply = Ply::default();
    let mut polygons = Polygons::default();
    for element in header.elements.iter().filter(|element| element.count > 0) {
        body.check_room(element)?;
        match element.name.as_str() {
            "vertex" => ply = read_vertices(&mut body, element, attributes)?,
            "face" => polygons = read_faces(&mut body, element)?,
            "tristrips" => read_strips(&mut body, element, &mut polygons)?,
            _ => body.read_rows(element, None, |_, _| {})?,
        }
    }
    Ok(Ply { mesh: polygons.into_mesh(ply.mesh.positions)?, ..ply })
}

/// The columns of an attribute's components, each known by several names.
fn find_columns<const N: usize>(element: &Element, names: [&[&str]; N]) -> Option<[usize; N]> {
    names.iter().map(|names| element.find_scalar(names)).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn read_vertices(body: &mut BodyReader, element: &Element, attributes: bool) -> Result<Ply> {
    let position = find_columns(element, [&["x"], &["y"], &["z"]])
        .context("the vertices have no `x`, `y` and `z` properties; export the file again with positions")?;
    let normal = find_columns(element, [&["nx", "normal_x"], &["ny", "normal_y"], &["nz", "normal_z"]]);
    let uv = find_columns(element, [&["s", "u", "texture_u", "texture_s"], &["t", "v", "texture_v", "texture_t"]]);
    let colour = find_columns(
        element,
        [&["red", "r", "diffuse_red"], &["green", "g", "diffuse_green"], &["blue", "b", "diffuse_blue"]],
    );
    let alpha = element.find_scalar(&["alpha", "a", "diffuse_alpha"]);
    let normal = normal.filter(|_| attributes);
    let uv = uv.filter(|_| attributes);
    let colour = colour.filter(|_| attributes);

    let mut ply = Ply::default();
    if normal.is_none()
        && uv.is_none()
        && colour.is_none()
        && let Some(positions) = body.read_packed_positions(element, position)
    {
        ply.mesh.positions = positions;
        return Ok(ply);
    }
    let full_scale = |column: usize| match element.properties[column].value {
        ScalarType::F32 | ScalarType::F64 => 1.0,
        ScalarType::U16 => 65535.0,
        _ => 255.0,
    };
    body.read_rows(element, None, |row, _| {
        // A broken attribute is replaced, since the shape is still usable.
        let value = |column: usize| Some(row[column] as f32).filter(|value| value.is_finite()).unwrap_or(0.0);
        ply.mesh.positions.push(position.map(|column| row[column] as f32).into());
        if let Some(normal) = normal {
            ply.normals.get_or_insert_default().push(normal.map(value).into());
        }
        if let Some([u, v]) = uv {
            ply.uvs.get_or_insert_default().push(Vec2::new(value(u), 1.0 - value(v)));
        }
        if let Some(colour) = colour {
            let channel = |column| (value(column) / full_scale(column)).clamp(0.0, 1.0);
            ply.colours
                .get_or_insert_default()
                .push(Vec3::from(colour.map(channel)).extend(alpha.map_or(1.0, channel)));
        }
    })?;
    Ok(ply)
}

fn find_index_list(element: &Element) -> Result<usize> {
    let is_indices = |property: &Property| property.length.is_some() && property.name.starts_with("vertex_ind");
    let column = element.properties.iter().position(is_indices);
    column.context("the faces have no `vertex_indices` list; export the file again as a mesh")
}

fn read_faces(body: &mut BodyReader, element: &Element) -> Result<Polygons> {
    let list = find_index_list(element)?;
    if let Some(polygons) = body.read_packed_faces(element) {
        return Ok(polygons);
    }
    let mut polygons = Polygons::with_capacity(element.count);
    body.read_rows(element, Some(list), |_, corners| polygons.push(corners))?;
    Ok(polygons)
}

fn read_strips(body: &mut BodyReader, element: &Element, polygons: &mut Polygons) -> Result<()> {
    body.read_rows(element, Some(find_index_list(element)?), |_, indices| {
        for strip in indices.split(|&index| index == u32::MAX) {
            for (step, &[a, b, c]) in strip.array_windows().enumerate() {
                polygons.push(&if step % 2 == 0 { [a, b, c] } else { [b, a, c] });
            }
        }
    })
}
