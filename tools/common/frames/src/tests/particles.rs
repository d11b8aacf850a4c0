use super::*;

const FLOW: [f32; 3] = [1.0, 2.0, 3.0];

/// Particles 0.1 m apart that fill a cube from the origin.
fn lattice(side: usize) -> Vec<[f32; 3]> {
    let point =
        |index: usize| [index % side, index / side % side, index / side / side].map(|step| (step as f32 + 0.5) / 10.0);
    (0..side.pow(3)).map(point).collect()
}

fn big_endian(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

fn bgeo(points: &[[f32; 3]], primitive: Option<u32>) -> Vec<u8> {
    let header = [5, points.len() as u32, primitive.is_some().into(), 0, 0, 2, 0, 0, 0].map(u32::to_be_bytes);
    let names = b"\0\x04name\0\x01\0\0\0\x04\0\0\0\x01\0\x01a";
    let mut bytes = [b"BgeoV", header.as_flattened(), names, b"\0\x01v\0\x03\0\0\0\x05", &[0; 12]].concat();
    bytes.extend(points.iter().flat_map(|point| big_endian(&[&point[..], &[1.0, 0.0], &FLOW].concat())));
    bytes.extend(primitive.into_iter().flat_map(u32::to_be_bytes));
    bytes
}

fn binary_vtk(points: &[[f32; 3]]) -> Vec<u8> {
    let count = points.len();
    let start = format!("# vtk DataFile Version 4.1\n\nBINARY\nDATASET UNSTRUCTURED_GRID\nPOINTS {count} float\n");
    let ids = format!("\nPOINT_DATA {count}\nSCALARS id unsigned_int 1\nLOOKUP_TABLE ids\n");
    let field = format!("\nFIELD FieldData 1\nvelocity 3 {count} float\n");
    // The ids' bytes are line breaks.
    let arrays = [big_endian(points.as_flattened()), vec![b'\n'; 4 * count], big_endian(&FLOW.repeat(count))];
    [start, ids, field].into_iter().zip(arrays).flat_map(|(text, array)| [text.into_bytes(), array].concat()).collect()
}

fn ascii_vtk(points: &[[f32; 3]]) -> String {
    let rows: String = points.iter().map(|[x, y, z]| format!("{x} {y} {z}\n")).collect();
    let count = points.len();
    let flow = "1 2 3\n".repeat(points.len());
    format!(
        "# vtk DataFile Version 5.1\nwater\nASCII\nDATASET POLYDATA\nPOINTS {count} double\n{rows}METADATA\n\
         INFORMATION 0\n\nVERTICES 2 1\nOFFSETS vtktypeint64\n0 1\nCONNECTIVITY vtktypeint64\n0\n\
         POINT_DATA {count}\nVECTORS Velocity float\n{flow}"
    )
}

fn ply(points: &[[f32; 3]]) -> String {
    let properties = ["x", "y", "z", "vx", "vy", "vz"].map(|name| format!("property float {name}\n")).concat();
    let rows: String = points.iter().map(|[x, y, z]| format!("{x} {y} {z} 1 2 3\n")).collect();
    format!("ply\nformat ascii 1.0\nelement vertex {}\n{properties}end_header\n{rows}", points.len())
}

fn with_radius(radius: f64) -> CacheOptions {
    CacheOptions { particle_radius: Some(radius), ..CacheOptions::default() }
}

#[test]
fn every_format_gives_the_same_block_of_water_and_its_flow() {
    let points = lattice(8);
    let options = CacheOptions { placement: Placement { z_up: true, scale: 2.0 }, ..CacheOptions::default() };
    let (expected, _) = first_of("w.ply", ply(&points).as_bytes(), &options).unwrap();
    assert_bounds(&expected, [[0.0, 0.0, -1.6], [1.6, 1.6, 0.0]], 0.05);
    assert!((volume(&expected) / 1.6f32.powi(3) - 1.0).abs() < 0.1, "{}", volume(&expected));
    for (name, bytes) in [
        ("w.ply", ply(&points).into_bytes()),
        ("w.vtk", ascii_vtk(&points).into_bytes()),
        ("w.vtk", binary_vtk(&points)),
        ("w.bgeo", bgeo(&points, None)),
        ("w.bhclassic", bgeo(&points, Some(0x8000))),
    ] {
        let (mesh, flow) = first_of(name, &bytes, &options).unwrap();
        assert!(mesh == expected, "{name}");
        assert_even_flow(flow, [2.0, 6.0, -4.0]);
    }
}

#[test]
fn one_radius_serves_all_frames_even_those_too_sparse_to_judge() {
    let folder = folder(&[]);
    for (number, side) in [0, 1, 6].into_iter().enumerate() {
        fs::write(folder.path().join(format!("w_{number}.bgeo")), bgeo(&lattice(side), None)).unwrap();
    }
    let cache = Cache::open(folder.path(), &CacheOptions::default(), &Inputs::default()).unwrap();
    assert_eq!(cache.read(0).unwrap(), Mesh::default());
    assert_bounds(&cache.read(1).unwrap(), [[0.0; 3], [0.1; 3]], 0.025);
    assert_eq!(cache.read(2).unwrap(), cache.read(2).unwrap());
    let large = first(&folder.path().join("w_1.bgeo"), &with_radius(1.0)).unwrap().0;
    assert_bounds(&large, [[-0.95; 3], [1.05; 3]], 0.3);
}

#[test]
fn what_is_not_particles_or_cannot_be_surfaced_is_refused() {
    let points = lattice(3);
    let plain = CacheOptions::default;
    let polygons = ascii_vtk(&points).replace("VERTICES", "POLYGONS").into_bytes();
    for (name, bytes, options, expected) in [
        ("w.bgeo", b"\x7FNSJb[".to_vec(), plain(), "Houdini 12 and later is not read"),
        ("w.bgeo", bgeo(&points, Some(1)), plain(), "polygons and volumes in .bgeo are not read"),
        ("w.vtk", polygons, plain(), "meshes in VTK are not read"),
        ("w.bgeo", bgeo(&[[f32::NAN; 3]], None), plain(), "not a finite number"),
        ("w.bgeo", bgeo(&[[1e20; 3]], None), with_radius(0.1), "remove stray particles"),
        ("w.bgeo", bgeo(&points, None), with_radius(5.0), "lower --particle-radius"),
        ("w.ply", frame("w.ply", 0.0), with_radius(0.1), "leave out --particle-radius"),
    ] {
        let message = format!("{:#}", first_of(name, &bytes, &options).unwrap_err());
        assert!(message.contains(name) && message.contains(expected), "{message}");
    }
}

#[test]
fn cut_and_damaged_files_never_give_more_particles_than_they_hold() {
    let parsers = [super::super::bgeo::parse, vtk::parse];
    for (parse, whole) in parsers.into_iter().zip([bgeo(&lattice(2), None), binary_vtk(&lattice(2))]) {
        assert!(parse(&whole[..whole.len() - 1]).is_err());
        for offset in 0..whole.len() {
            let mut damaged = whole.clone();
            damaged[offset] = 0xFF;
            for bytes in [&whole[..offset], &damaged] {
                assert!(parse(bytes).map_or(0, |sample| sample.mesh.positions.len()) <= 8);
            }
        }
    }
}

#[test]
fn text_gives_the_same_water_however_it_was_saved() {
    let points = lattice(2);
    let dry = ply(&points).replace("end_header", "element face 0\nproperty list uchar int VERTEX_INDICES\nend_header");
    let (water, _) = first_of("w.bgeo", &bgeo(&points, None), &with_radius(0.05)).unwrap();
    let commented = ply(&points).replace("end_header", "comment without vertex_indices é\nend_header");
    for (name, text, expected) in
        [("w.VTK", ascii_vtk(&points), &water), ("w.ply", commented, &water), ("w.ply", dry, &Mesh::default())]
    {
        for bytes in saved_forms(&text) {
            assert!(first_of(name, &bytes, &with_radius(0.05)).unwrap().0 == *expected, "{text}");
        }
    }
}

#[test]
fn a_heap_of_particles_on_one_spot_is_one_drop() {
    let (mesh, _) = first_of("w.bgeo", &bgeo(&vec![[1.0; 3]; 100_000], None), &with_radius(0.05)).unwrap();
    assert_bounds(&mesh, [[0.95; 3], [1.05; 3]], 0.025);
}
