//! Positions and faces of an OBJ frame. Frames are the hot input, so everything else is skipped unparsed.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use bakehouse_files::text;
use bakehouse_geometry::Mesh;
use glam::Vec3;

use bakehouse_geometry::polygons::Polygons;

/// Parses a whole file, or only the faces of the object or group with a given name.
pub fn parse(bytes: &[u8], wanted: Option<&str>) -> Result<Mesh> {
    let text = text::decode(bytes);
    let text = text.as_bytes();
    if memchr::memchr(0, text).is_some() {
        bail!("this is not text, so not an OBJ file; export it again");
    }
    let mut words = Words(text);
    let mut frame = Frame { wanted, ..Frame::default() };
    while !words.0.is_empty() {
        if let Err(cause) = frame.statement(&mut words) {
            let line = 1 + memchr::memchr_iter(b'\n', &text[..text.len() - words.0.len()]).count();
            let cut = if words.0.is_empty() { ", and the file ends there as if cut short" } else { "" };
            bail!("line {line}: {cause}{cut}; export the file again");
        }
        words.next_line();
    }
    // OBJ states no counts. Exporters end the last line and use every vertex; a cut file fails on both.
    if !matches!(text.last(), Some(b'\n' | b'\r')) && frame.used.contains(&false) {
        bail!("the file is cut short: it ends within a line, with vertices that no face uses; copy or export it again");
    }
    if frame.positions.is_empty() && frame.has_foreign_lines {
        bail!("this is not an OBJ file, or is cut short; export it again");
    }
    if !frame.used.is_empty() && !frame.used.contains(&true) {
        bail!("the file holds points but no faces, so it is cut short or holds particles; export the surface again");
    }
    let mesh = frame.polygons.into_mesh(frame.positions)?;
    match wanted {
        Some(name) if !frame.names.contains(name) && !frame.used.is_empty() => {
            bail!(text::unknown("object", name, frame.names.iter().map(String::as_str)))
        }
        Some(_) => Ok(without_unused_positions(mesh)),
        None => Ok(mesh),
    }
}

#[derive(Default)]
struct Frame<'a> {
    wanted: Option<&'a str>,
    in_wanted_object: bool,
    in_wanted_group: bool,
    names: BTreeSet<String>,
    /// Whether there are lines that a dry frame would not have.
    has_foreign_lines: bool,
    positions: Vec<Vec3>,
    /// For each position, whether any face, line or point refers to it.
    used: Vec<bool>,
    polygons: Polygons,
    corners: Vec<u32>,
}

impl Frame<'_> {
    fn statement(&mut self, words: &mut Words) -> Result<()> {
        match words.next() {
            Some(b"v") => {
                let mut coordinate = || words.coordinate().context("a vertex needs three numbers");
                self.positions.push(Vec3::new(coordinate()?, coordinate()?, coordinate()?));
                self.used.push(false);
            }
            Some(b"f") => {
                self.read_corners(words)?;
                if self.corners.len() < 3 && words.0.is_empty() {
                    bail!("a face needs three corners");
                }
                if self.wanted.is_none() || self.in_wanted_object || self.in_wanted_group {
                    self.polygons.push(&self.corners);
                }
            }
            Some(b"l" | b"p") => self.read_corners(words)?,
            Some(b"o") => {
                self.in_wanted_object = self.note(words.rest_of_line());
                self.in_wanted_group = false;
            }
            Some(b"g") => {
                // The format says that this is a list of names, but some exporters write one with spaces.
                let line = words.rest_of_line();
                self.in_wanted_group = Words(line).fold(self.note(line), |found, name| found | self.note(name));
            }
            None | Some(b"vn" | b"vt" | b"s" | b"mtllib" | b"usemtl") => {}
            Some(_) => self.has_foreign_lines = true,
        }
        Ok(())
    }

    /// Remembers a name, and says whether it is the wanted one.
    fn note(&mut self, name: &[u8]) -> bool {
        self.wanted.is_some_and(|wanted| {
            self.names.insert(String::from_utf8_lossy(name).into_owned());
            wanted.as_bytes() == name
        })
    }

    fn read_corners(&mut self, words: &mut Words) -> Result<()> {
        self.corners.clear();
        while words.skip_blanks() {
            let index = match words.index().context("a corner needs a vertex number")? {
                back @ ..0 => self.positions.len() as i64 + back,
                number => number - 1,
            };
            let index = u32::try_from(index).ok().context("a corner's vertex number is out of range")?;
            if let Some(used) = self.used.get_mut(index as usize) {
                *used = true;
            }
            self.corners.push(index);
        }
        Ok(())
    }
}

/// The text still to be read. As an iterator it gives the words of the current line.
struct Words<'a>(&'a [u8]);

impl<'a> Words<'a> {
    /// Moves to the next word, and says whether this line has one.
    #[inline]
    fn skip_blanks(&mut self) -> bool {
        loop {
            match self.0 {
                [b' ' | b'\t' | b'\x0C', rest @ ..] | [b'\\', b'\n', rest @ ..] | [b'\\', b'\r', b'\n', rest @ ..] => {
                    self.0 = rest
                }
                [] | [b'\n' | b'\r' | b'#', ..] => return false,
                _ => return true,
            }
        }
    }

    #[inline]
    fn take(&mut self, length: Option<usize>) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(length.unwrap_or(self.0.len()));
        taken
    }

    #[inline]
    fn rest_of_word(&mut self) -> &'a [u8] {
        self.take(self.0.iter().position(u8::is_ascii_whitespace))
    }

    fn rest_of_line(&mut self) -> &'a [u8] {
        self.take(memchr::memchr2(b'\n', b'\r', self.0)).trim_ascii()
    }

    #[inline]
    fn next_line(&mut self) {
        if self.0.first() != Some(&b'\n') {
            self.rest_of_line();
        }
        self.0 = self.0.trim_ascii_start();
    }

    #[inline]
    fn coordinate(&mut self) -> Option<f32> {
        self.skip_blanks();
        let Ok((value, length)) = fast_float2::parse_partial(self.0) else {
            self.rest_of_word();
            return None;
        };
        self.0 = &self.0[length..];
        (self.0.first() == Some(&b'#') || self.rest_of_word().is_empty()).then_some(value)
    }

    /// The vertex number of a corner such as `-12/5/7`.
    #[inline]
    fn index(&mut self) -> Option<i64> {
        let sign = if self.0.first() == Some(&b'-') { -1 } else { 1 };
        self.take(Some(usize::from(sign < 0)));
        let digits = self.take(self.0.iter().position(|byte| !byte.is_ascii_digit()));
        let valid = matches!(self.0, [b'#', ..]) || matches!(self.rest_of_word(), [] | [b'/', ..]);
        (valid && (1..=18).contains(&digits.len()))
            .then(|| sign * digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')))
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        self.skip_blanks().then(|| self.rest_of_word())
    }
}

fn without_unused_positions(mut mesh: Mesh) -> Mesh {
    let (mut renumbered, mut positions) = (vec![None; mesh.positions.len()], Vec::new());
    for index in mesh.triangles.as_flattened_mut() {
        *index = *renumbered[*index as usize].get_or_insert_with(|| {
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
        f 1//1 2//1 3//1 # one\r\no deep water\r\n\tv 5 0 0\rv +6 0 0\nv 6 1 0\nv 5 1 0\ng top\x0Cwet\nf -4/1 -3/1 \\\n -2/1 -1/1";

    #[test]
    fn the_forms_that_exporters_write_are_read() {
        let mesh = parse(TWO_OBJECTS.as_bytes(), None).unwrap();
        assert_eq!(mesh.triangles, [[0, 1, 2], [3, 4, 5], [3, 5, 6]]);
        assert_eq!([mesh.positions[2], mesh.positions[4]], [Vec3::Y, Vec3::X * 6.0]);
    }

    #[test]
    fn an_object_or_a_group_is_chosen_by_name() {
        for name in ["deep water", "wet"] {
            let mesh = parse(TWO_OBJECTS.as_bytes(), Some(name)).unwrap();
            assert_eq!((mesh.triangles.len(), mesh.positions.len(), mesh.bounds().min.x), (2, 4, 5.0));
        }
        assert!(parse(TWO_OBJECTS.as_bytes(), Some("wal")).unwrap_err().to_string().contains("did you mean `wall`"));
        assert_eq!(parse(b"# nothing yet\nmtllib a.mtl\no water\n", Some("water")).unwrap(), Mesh::default());
    }

    #[test]
    fn cuts_and_bad_numbers_are_named() {
        let message = |text: &str| parse(text.as_bytes(), None).unwrap_err().to_string();
        let vertices = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\n";
        for end in ["", "v 1 2", "v 1 2 -", "vn 0 0", "f 1 2 3", "f 1 2 3\nf 4 3"] {
            assert!(message(&format!("{vertices}{end}")).contains("cut short"), "{end}");
        }
        assert!(message("<html>Not found</html>\n").contains("not an OBJ file"));
        assert!(message("v 0 0 0\nv 1,5 0 0\n").starts_with("line 2: a vertex needs three numbers"));
        assert!(message(&format!("{vertices}f 0 1 2\n")).starts_with("line 5: "));
        assert!(message(&format!("{vertices}f 1 2 9\n")).contains("there are only 4"));
    }
}
