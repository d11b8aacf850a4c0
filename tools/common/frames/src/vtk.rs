//! Particles in legacy VTK files, ASCII or binary, up to version 5.1.
//!
//! The `vtkio` crate (0.6) drops the velocities of a file of version 5.1 that has `METADATA`, without an error.

use anyhow::{Context, Result, bail};
use bakehouse_files::text::strip_bom;
use glam::Vec3;

use super::cursor::{CUT_SHORT, Cursor};
use super::sample::{Sample, is_velocity_name};

const ONLY_PARTICLES: &str = "meshes in VTK are not read, only particles; export the surface as PLY or OBJ";
/// The cell types up to this one are empty, a vertex and a set of vertices.
const LAST_POINT_CELL: f32 = 2.0;

struct VtkReader<'a> {
    cursor: Cursor<'a>,
    is_binary: bool,
    positions: Option<Vec<Vec3>>,
    velocities: Option<Vec<Vec3>>,
    /// How many values each array of the present section has, and whether those belong to points.
    rows: usize,
    rows_are_points: bool,
}

pub fn parse(bytes: &[u8]) -> Result<Sample> {
    let bytes = strip_bom(bytes);
    let mut reader = VtkReader {
        cursor: Cursor(&bytes),
        is_binary: false,
        positions: None,
        velocities: None,
        rows: 0,
        rows_are_points: false,
    };
    if !reader.read_line().starts_with("# vtk") {
        bail!("this is not a legacy VTK file, which starts with `# vtk`; export it again as legacy VTK");
    }
    let _title = reader.read_line();
    while let Some(line) = reader.read_heading() {
        let words: Vec<&str> = line.split_ascii_whitespace().collect();
        reader.read_section(&words).with_context(|| format!("at `{:.40}`", line.escape_debug().to_string()))?;
    }
    Ok(Sample::particles(reader.positions.context(CUT_SHORT)?, reader.velocities))
}

impl VtkReader<'_> {
    fn read_section(&mut self, words: &[&str]) -> Result<()> {
        match *words {
            ["ascii"] => self.is_binary = false,
            ["binary"] => self.is_binary = true,
            ["dataset", "unstructured_grid" | "polydata"] => {}
            ["dataset", ..] => bail!("VTK grids are not read; export particles as POLYDATA or UNSTRUCTURED_GRID"),
            ["points", rows, kind] => {
                self.positions = Some(to_vectors(&self.read_values(parse_count(rows)?, 3, kind)?))
            }
            ["polygons" | "triangle_strips", cells, _] if parse_count(cells)? > 1 => bail!(ONLY_PARTICLES),
            ["cells" | "vertices" | "lines" | "polygons" | "triangle_strips", cells, indices] => {
                self.skip_cells(parse_count(cells)?, parse_count(indices)?)?;
            }
            ["cell_types", rows] => {
                if self.read_values(parse_count(rows)?, 1, "int")?.iter().any(|&kind| kind > LAST_POINT_CELL) {
                    bail!(ONLY_PARTICLES);
                }
            }
            [owner @ ("point_data" | "cell_data"), rows] => {
                self.rows = parse_count(rows)?;
                self.rows_are_points = owner == "point_data";
            }
            ["scalars", name, kind, ref columns @ ..] => {
                if self.is_next("lookup_table") {
                    self.read_heading();
                }
                self.read_array(name, self.rows, columns.first().map_or(Ok(1), |columns| parse_count(columns))?, kind)?;
            }
            ["vectors" | "normals", name, kind] => self.read_array(name, self.rows, 3, kind)?,
            ["tensors", name, kind] => self.read_array(name, self.rows, 9, kind)?,
            ["global_ids" | "pedigree_ids", name, kind] => self.read_array(name, self.rows, 1, kind)?,
            ["texture_coordinates", name, columns, kind] => {
                self.read_array(name, self.rows, parse_count(columns)?, kind)?
            }
            ["color_scalars", _, columns] => _ = self.read_values(self.rows, parse_count(columns)?, "unsigned_char")?,
            ["lookup_table", _, rows] => _ = self.read_values(parse_count(rows)?, 4, "unsigned_char")?,
            ["metadata"] => while !self.read_line().is_empty() {},
            // A field's arrays follow, each under a heading of its own.
            ["field", _, _] => {}
            [name, columns, rows, kind] => self.read_array(name, parse_count(rows)?, parse_count(columns)?, kind)?,
            _ => bail!("this is no section of a legacy VTK file; export it again"),
        }
        Ok(())
    }

    /// From version 5, cells are two typed arrays.
    fn skip_cells(&mut self, cells: usize, indices: usize) -> Result<()> {
        if !self.is_next("offsets") {
            return self.read_values(indices, 1, "int").map(drop);
        }
        for rows in [cells, indices] {
            let heading = self.read_heading().context(CUT_SHORT)?;
            self.read_values(rows, 1, heading.rsplit(' ').next().unwrap_or_default())?;
        }
        Ok(())
    }

    fn read_array(&mut self, name: &str, rows: usize, columns: usize, kind: &str) -> Result<()> {
        let values = self.read_values(rows, columns, kind)?;
        if self.rows_are_points && columns == 3 && is_velocity_name(name) {
            self.velocities = Some(to_vectors(&values));
        }
        Ok(())
    }

    fn read_values(&mut self, rows: usize, columns: usize, kind: &str) -> Result<Vec<f32>> {
        let total = rows.saturating_mul(columns);
        if !self.is_binary {
            return (0..total).map(|_| self.read_ascii_number()).collect();
        }
        let (bytes, decode): (usize, fn(&mut Cursor) -> Result<f32>) = match kind.trim_start_matches("unsigned_") {
            "float" => (4, |cursor| cursor.number(f32::from_be_bytes)),
            "double" => (8, |cursor| Ok(cursor.number(f64::from_be_bytes)? as f32)),
            "char" | "signed_char" => (1, |cursor| Ok(cursor.number(i8::from_be_bytes)?.into())),
            "short" => (2, |cursor| Ok(cursor.number(i16::from_be_bytes)?.into())),
            "int" | "vtkidtype" | "vtktypeint32" => (4, |cursor| Ok(cursor.number(i32::from_be_bytes)? as f32)),
            "long" | "vtktypeint64" | "vtktypeuint64" => (8, |cursor| Ok(cursor.number(i64::from_be_bytes)? as f32)),
            _ => bail!("arrays of this type are not read; export without this one"),
        };
        let mut array = Cursor(self.cursor.items(total, bytes)?);
        (0..total).map(|_| decode(&mut array)).collect()
    }

    fn read_ascii_number(&mut self) -> Result<f32> {
        let rest = self.cursor.0.trim_ascii_start();
        let (number, length) = fast_float2::parse_partial(rest).ok().context(CUT_SHORT)?;
        self.cursor.0 = &rest[length..];
        Ok(number)
    }

    fn is_next(&self, keyword: &str) -> bool {
        let start = self.cursor.0.trim_ascii_start().get(..keyword.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(keyword.as_bytes()))
    }

    /// The next line that is not blank.
    fn read_heading(&mut self) -> Option<String> {
        self.cursor.0 = self.cursor.0.trim_ascii_start();
        (!self.cursor.0.is_empty()).then(|| self.read_line())
    }

    /// The next line, trimmed and in lower case.
    fn read_line(&mut self) -> String {
        let mut parts = self.cursor.0.splitn(2, |&byte| byte == b'\n');
        let line = String::from_utf8_lossy(parts.next().unwrap_or_default().trim_ascii()).to_ascii_lowercase();
        self.cursor.0 = parts.next().unwrap_or_default();
        line
    }
}

fn parse_count(word: &str) -> Result<usize> {
    word.parse().ok().context("a count is not a whole number; export the file again")
}

fn to_vectors(values: &[f32]) -> Vec<Vec3> {
    values.as_chunks().0.iter().copied().map(Vec3::from_array).collect()
}
