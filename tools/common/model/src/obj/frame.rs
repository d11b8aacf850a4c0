//! The positions and faces of an OBJ file, as one mesh.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use bakehouse_files::text;
use bakehouse_files::text::strip_bom;
use bakehouse_geometry::Mesh;
use bakehouse_geometry::polygons::Polygons;
use glam::Vec3;

use super::lexer::{Lexer, line_number};
use super::parser::{self, Corners, NOT_FINITE, Topology, Visitor};

/// Parses all faces, or only those of the object or group with a given name. An error gives the place and the cause;
/// the caller adds the file's name.
pub fn parse_mesh(bytes: &[u8], wanted: Option<&str>) -> Result<Mesh> {
    let text = strip_bom(bytes);
    if memchr::memchr(0, &text).is_some() {
        bail!("this is not text, so not an OBJ file; export it again");
    }
    let mut builder = MeshBuilder { wanted, ..MeshBuilder::default() };
    parser::parse(&text, &mut builder)?;
    builder.check_whole(&text)?;

    let mesh = builder.polygons.into_mesh(builder.positions)?;
    match wanted {
        Some(name) if !builder.names.contains(name) && !mesh.positions.is_empty() => {
            bail!(text::unknown("object", name, builder.names.iter().map(String::as_str)))
        }
        Some(_) => Ok(drop_unused_positions(mesh)),
        None => Ok(mesh),
    }
}

#[derive(Default)]
struct MeshBuilder<'a> {
    wanted: Option<&'a str>,
    in_wanted_object: bool,
    in_wanted_group: bool,
    /// Of objects and groups; collected only if one is wanted.
    names: BTreeSet<String>,
    has_unknown_statements: bool,
    positions: Vec<Vec3>,
    /// For each position, whether any face, line or point refers to it.
    is_used: Vec<bool>,
    /// The offset of the first position that is not finite.
    first_not_finite: Option<usize>,
    polygons: Polygons,
}

impl MeshBuilder<'_> {
    /// Records a name, and says whether it is the wanted one.
    fn record_name(&mut self, name: &[u8]) -> bool {
        self.wanted.is_some_and(|wanted| {
            self.names.insert(text::decode(name).into_owned());
            wanted.as_bytes() == name
        })
    }

    fn check_whole(&self, text: &[u8]) -> Result<()> {
        // OBJ states no counts. Exporters end the last line and use every vertex; a cut file fails on both.
        if !matches!(text.last(), Some(b'\n' | b'\r')) && self.is_used.contains(&false) {
            bail!(
                "the file is cut short: it ends within a line, with vertices that no face uses; copy or export it again"
            );
        }
        if self.positions.is_empty() && self.has_unknown_statements {
            bail!("this is not an OBJ file, or is cut short; export it again");
        }
        if !self.positions.is_empty() && !self.is_used.contains(&true) {
            bail!(
                "the file holds points but no faces, so it is cut short or holds particles; export the surface again"
            );
        }
        if let Some(offset) = self.first_not_finite {
            bail!("line {}: {NOT_FINITE}", line_number(text, offset));
        }
        Ok(())
    }
}

impl Visitor<'_> for MeshBuilder<'_> {
    type Real = f32;
    const READS_ATTRIBUTES: bool = false;

    #[inline]
    fn position(&mut self, position: [f32; 3], offset: usize) {
        let position = Vec3::from(position);
        if !position.is_finite() {
            self.first_not_finite.get_or_insert(offset);
        }
        self.positions.push(position);
        self.is_used.push(false);
    }

    #[inline]
    fn element(&mut self, topology: Topology, corners: &Corners) {
        for &position in &corners.positions {
            if let Some(is_used) = self.is_used.get_mut(position as usize) {
                *is_used = true;
            }
        }
        if topology == Topology::Face && (self.wanted.is_none() || self.in_wanted_object || self.in_wanted_group) {
            self.polygons.push(&corners.positions);
        }
    }

    fn object(&mut self, line: &[u8]) {
        self.in_wanted_object = self.record_name(line);
        self.in_wanted_group = false;
    }

    /// The format says that the line is a list of names, but some exporters write one name with spaces.
    fn group(&mut self, line: &[u8]) {
        self.in_wanted_group = self.record_name(line);
        for name in (Lexer { rest: line }) {
            self.in_wanted_group |= self.record_name(name);
        }
    }

    fn unknown_statement(&mut self) {
        self.has_unknown_statements = true;
    }
}

/// The positions that are left are in the order of their first use.
fn drop_unused_positions(mut mesh: Mesh) -> Mesh {
    let mut new_indices = vec![None; mesh.positions.len()];
    let mut positions = Vec::new();
    for index in mesh.triangles.as_flattened_mut() {
        *index = *new_indices[*index as usize].get_or_insert_with(|| {
            positions.push(mesh.positions[*index as usize]);
            positions.len() as u32 - 1
        });
    }
    Mesh { positions, triangles: mesh.triangles }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWO_OBJECTS: &str = "\u{feff}# é\r\no wall\r\nv 0 0 0\r\nv 1 0 0 1\r\nv 0 1e0 0 0.5 0.5 0.5\r\nvn 0 0 1\r\n\
        f 1//1 2//1 3//1 # one\r\no deep water\r\n\tv 5 0 0\rv +6 0 0\nv 6 1 0\nv 5 1 0\n\
        g top\x0Cwet\nf -4/1 -3/1 \\\n -2/1 -1/1";

    #[test]
    fn the_forms_that_exporters_write_are_read() {
        let mesh = parse_mesh(TWO_OBJECTS.as_bytes(), None).unwrap();
        assert_eq!(mesh.triangles, [[0, 1, 2], [3, 4, 5], [3, 5, 6]]);
        assert_eq!([mesh.positions[2], mesh.positions[4]], [Vec3::Y, Vec3::X * 6.0]);
    }

    #[test]
    fn an_object_or_a_group_is_chosen_by_name() {
        for name in ["deep water", "wet"] {
            let mesh = parse_mesh(TWO_OBJECTS.as_bytes(), Some(name)).unwrap();
            assert_eq!((mesh.triangles.len(), mesh.positions.len(), mesh.bounds().min.x), (2, 4, 5.0));
        }
        assert!(
            parse_mesh(TWO_OBJECTS.as_bytes(), Some("wal")).unwrap_err().to_string().contains("did you mean `wall`")
        );
        assert_eq!(parse_mesh(b"# nothing yet\nmtllib a.mtl\no water\n", Some("water")).unwrap(), Mesh::default());
    }

    #[test]
    fn cuts_and_bad_numbers_are_named() {
        let message = |text: &str| parse_mesh(text.as_bytes(), None).unwrap_err().to_string();
        let vertices = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\n";
        for end in ["", "v 1 2", "v 1 2 -", "vn 0 0", "f 1 2 3", "f 1 2 3\nf 4 3"] {
            assert!(message(&format!("{vertices}{end}")).contains("cut short"), "{end}");
        }
        assert!(message("<html>Not found</html>\n").contains("not an OBJ file"));
        assert!(message("v 0 0 0\nv 1,5 0 0\n").starts_with("line 2: a vertex needs three numbers"));
        assert!(message(&format!("{vertices}f 0 1 2\n")).starts_with("line 5: "));
        assert!(
            message(&format!("{vertices}f 1 2 9\n"))
                .starts_with("line 5: a corner uses vertex 9, but there are only 4")
        );
        assert!(message(&format!("{vertices}v 0 0 1.#QNAN\nf 1 2 3\n")).starts_with("line 5: a vertex has a position"));
    }
}
