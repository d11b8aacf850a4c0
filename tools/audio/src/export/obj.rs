//! Wavefront OBJ, with an object for each mesh and a material for each surface.

use super::SurfaceMeshes;

impl SurfaceMeshes<'_> {
    /// An OBJ file, which refers to its material library by the file name `library`.
    pub fn obj(&self, library: &str) -> String {
        let mut obj = format!("mtllib {library}\n");
        let mut first_vertex = 1;
        for mesh in &self.meshes {
            let name = escape_name(&self.mesh_name(mesh));
            let material = escape_name(&self.surfaces.get(mesh.surface).name);
            obj += &format!("o {name}\ng {name}\nusemtl {material}\n");
            for point in mesh.points.iter().map(|point| point + self.origin) {
                obj += &format!("v {:.5} {:.5} {:.5}\n", point.x, point.y, point.z);
            }
            for corners in &mesh.triangles {
                let [a, b, c] = corners.map(|corner| corner as usize + first_vertex);
                obj += &format!("f {a} {b} {c}\n");
            }
            first_vertex += mesh.points.len();
        }
        obj
    }

    /// The material library of [`Self::obj`].
    pub fn mtl(&self) -> String {
        let materials = self.surfaces.solid().map(|(_, surface)| {
            let [red, green, blue] = surface.colour.map(|channel| f32::from(channel) / 255.0);
            format!("newmtl {}\nKd {red:.3} {green:.3} {blue:.3}\n", escape_name(&surface.name))
        });
        materials.collect()
    }
}

/// OBJ has no quotes, so characters that would end a name or a line are percent-encoded. Names stay distinct.
fn escape_name(name: &str) -> String {
    let mut escaped = String::new();
    for letter in name.chars() {
        if letter.is_whitespace() || letter.is_control() || "#%\\".contains(letter) {
            escaped.extend(letter.to_string().bytes().map(|byte| format!("%{byte:02X}")));
        } else {
            escaped.push(letter);
        }
    }
    escaped
}
