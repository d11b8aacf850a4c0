use super::*;

const SQUARE: [[f64; 3]; 4] = [[0.0, 0.0, 7.0], [2.0, 0.0, 7.0], [2.0, 3.0, 7.0], [0.0, 3.0, 7.0]];
const FORMATS: [&str; 3] = ["ascii", "binary_little_endian", "binary_big_endian"];

fn put(file: &mut Vec<u8>, format: &str, kind: &str, value: f64) {
    let mut bytes = match kind {
        _ if format == "ascii" => format!("{value} ").into_bytes(),
        "uchar" => vec![value as u8],
        "short" => (value as i16).to_le_bytes().to_vec(),
        "int" => (value as i32).to_le_bytes().to_vec(),
        "float" => (value as f32).to_le_bytes().to_vec(),
        _ => value.to_le_bytes().to_vec(),
    };
    if format == "binary_big_endian" {
        bytes.reverse();
    }
    file.extend(bytes);
}

/// A quad and a triangle, among properties and an element that mean nothing to us.
fn square(format: &str, coordinate: &str, index: &str) -> Vec<u8> {
    let mut file = format!(
        "ply\r\nformat {format} 1.0\r\ncomment end_header é\nelement extra 1\nproperty list uchar short things\n\
         element vertex 4\nproperty short id\nproperty {coordinate} x\nproperty {coordinate} y\n\
         property {coordinate} z\nproperty uchar age\n\
         element face 2\nproperty list uchar {index} vertex_index\nproperty uchar flags\nend_header\r\n"
    )
    .into_bytes();
    let mut add = |kind, values: &[f64]| {
        for &value in values {
            put(&mut file, format, kind, value);
        }
    };
    add("uchar", &[2.0]);
    add("short", &[8.0, 9.0]);
    for position in SQUARE {
        add("short", &[-1.0]);
        add(coordinate, &position);
        add("uchar", &[10.0]);
    }
    for face in [&[0.0, 1.0, 2.0, 3.0][..], &[3.0, 2.0, 1.0]] {
        add("uchar", &[face.len() as f64]);
        add(index, face);
        add("uchar", &[3.0]);
    }
    file
}

fn ascii(header: &str, body: &str) -> Result<Ply> {
    let start = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z";
    parse(format!("{start}\n{header}\nend_header\n{body}").as_bytes())
}

#[test]
fn every_encoding_and_type_gives_the_same_mesh() {
    let positions = SQUARE.map(|position| Vec3::from(position.map(|value| value as f32))).to_vec();
    let expected = Mesh { positions, triangles: vec![[0, 1, 2], [0, 2, 3], [3, 2, 1]] };
    for format in FORMATS {
        for (coordinate, index) in [("float", "int"), ("double", "short"), ("short", "uchar")] {
            assert_eq!(parse_mesh(&square(format, coordinate, index)).unwrap(), expected, "{format} {coordinate}");
        }
    }
}

#[test]
fn a_file_cut_anywhere_is_called_that() {
    for format in FORMATS {
        let file = square(format, "float", "int");
        for length in 3..file.trim_ascii_end().len() {
            let error = format!("{:#}", parse(&file[..length]).unwrap_err());
            assert!(error.contains("cut short"), "{format} at {length}: {error}");
        }
    }
}

#[test]
fn normals_uvs_and_colours_are_read() {
    let header = ["float nx", "float ny", "float nz", "float s", "float t", "uchar red", "uchar green", "uchar blue"];
    let header = header.map(|property| format!("property {property}")).join("\n");
    let ply = ascii(&header, &"1 2 3  0 0 1  0.5 0.25  255 0 51\n".repeat(3)).unwrap();
    assert_eq!(ply.normals, Some(vec![Vec3::Z; 3]));
    assert_eq!(ply.uvs, Some(vec![Vec2::new(0.5, 0.75); 3]));
    assert_eq!(ply.colours, Some(vec![Vec4::new(1.0, 0.0, 0.2, 1.0); 3]));
}

#[test]
fn strips_alternate_and_restart() {
    let header = "element tristrips 1\nproperty list int int vertex_indices";
    let ply = ascii(header, "0 0 0 1 0 0 0 1 0 8 0 1 2 0 -1 2 1 0").unwrap();
    assert_eq!(ply.mesh.triangles, [[0, 1, 2], [2, 1, 0], [2, 1, 0]]);
}

#[test]
fn bad_values_and_counts_are_named() {
    let message = |faces: u64, body| {
        let header = format!("element face {faces}\nproperty list uchar int vertex_indices");
        format!("{:#}", ascii(&header, body).unwrap_err())
    };
    assert!(message(1, "0 0 0 1 0 0 0 1 0 3 0 1 3\n").contains("uses vertex 3"));
    assert!(message(1, "0 0 0 1 0 0 0 1 0 3 0 1 -1\n").contains("uses vertex -1"));
    assert!(message(1, "0 0 0 nan 0 0 0 1 0 3 0 1 2\n").contains("vertex 1 (counting from 0)"));
    assert!(message(1, "0 0 0 -nan(ind) 1.#QNAN 0 0 1 0 3 0 1 2\n").contains("vertex 1 (counting from 0)"));
    assert!(message(1, "0 0 0 1,5 0 0 0 1 0 3 0 1 2\n").contains("vertex 2 of 3: `1,5` is not a number"));
    assert!(message(4_000_000_000, "0 0 0 1 0 0 0 1 0 3 0 1 2\n").contains("cut short"));
}

#[test]
fn a_byte_order_mark_harms_no_binary_body() {
    for format in FORMATS {
        let file = square(format, "double", "int");
        assert_eq!(parse(&["\u{FEFF}".as_bytes(), &file].concat()).unwrap(), parse(&file).unwrap(), "{format}");
    }
}
