//! Wavefront OBJ: an object a piece, and a material a surface.

use super::Pieces;

impl Pieces<'_> {
    /// As an OBJ file, and the material library that it knows as `library`.
    pub fn obj(&self, library: &str) -> (String, String) {
        let (mut obj, mut first) = (format!("mtllib {library}\n"), 1);
        for piece in &self.list {
            let (name, material) =
                (word(&self.name(piece)), word(&self.surfaces.list[usize::from(piece.surface)].name));
            obj += &format!("o {name}\ng {name}\nusemtl {material}\n");
            for point in piece.points.iter().map(|point| point + self.origin) {
                obj += &format!("v {:.5} {:.5} {:.5}\n", point.x, point.y, point.z);
            }
            for [a, b, c] in piece.triangles.iter().map(|corners| corners.map(|corner| corner as usize + first)) {
                obj += &format!("f {a} {b} {c}\n");
            }
            first += piece.points.len();
        }
        let materials = self.surfaces.solid().map(|(_, surface)| {
            let [red, green, blue] = surface.colour.map(|channel| f32::from(channel) / 255.0);
            format!("newmtl {}\nKd {red:.3} {green:.3} {blue:.3}\n", word(&surface.name))
        });
        (obj, materials.collect())
    }
}

/// The format has no quotes, so what would end a name or a line is written as in a URL. Names stay distinct.
fn word(name: &str) -> String {
    let letter = |letter: char| match letter {
        _ if letter.is_whitespace() || letter.is_control() || "#%\\".contains(letter) => {
            letter.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect()
        }
        _ => letter.to_string(),
    };
    name.chars().map(letter).collect()
}
