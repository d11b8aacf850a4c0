use std::f32::consts::PI;

use super::*;

fn in_domain(low: [f64; 3], high: [f64; 3]) -> CacheOptions {
    CacheOptions { domain: Some([low.into(), high.into()]), ..CacheOptions::default() }
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A file of one grid whose background is 1, with one table at the origin below its root.
fn level_set(zip: bool, nodes: &[u8]) -> Vec<u8> {
    level_set_of("float", &1f32.to_le_bytes(), zip, nodes)
}

fn level_set_of(value_type: &str, background: &[u8], zip: bool, nodes: &[u8]) -> Vec<u8> {
    let text = |text: &str| [words(&[text.len() as u32]), text.into()].concat();
    let transform = [text("UniformScaleMap"), 2f64.to_le_bytes().repeat(15)].concat();
    let root = [words(&[1]), background.to_vec(), words(&[0, 1, 0, 0, 0])].concat();
    let grid = [words(&[2 + u32::from(zip), 0]), transform, root, nodes.to_vec()].concat();
    let start = [b" BDV\0\0\0\0".into(), words(&[224, 10, 0]), vec![1; 37], words(&[0, 1])].concat();
    let start = [start, text("sdf"), text(&format!("Tree_{value_type}_5_4_3")), text("")].concat();
    let offset = start.len() as u32 + 24;
    [start, words(&[offset, 0, 0, 0, offset + grid.len() as u32, 0]), grid].concat()
}

/// One leaf at the origin, outside everywhere but in voxel (1, 2, 3), with Zip or no compression.
fn one_voxel(zip: bool) -> Vec<u8> {
    level_set(zip, &nodes_of_one_voxel(zip, &(-1f32).to_le_bytes()))
}

fn nodes_of_one_voxel(zip: bool, value: &[u8]) -> Vec<u8> {
    let mask = |slots: usize, set: Option<usize>| {
        let mut bits = vec![0; slots / 8];
        if let Some(slot) = set {
            bits[slot / 8] = 1 << (slot % 8);
        }
        bits
    };
    let values = |bytes: &[u8]| {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        let packed = encoder.finish().unwrap();
        [vec![0], if zip { [words(&[packed.len() as u32, 0]), packed].concat() } else { bytes.to_vec() }].concat()
    };
    let table = |slots: usize| [mask(slots, Some(0)), mask(slots, None), values(&[])].concat();
    let active = mask(512, Some(64 + 2 * 8 + 3));
    [table(32768), table(4096), active.clone(), active, values(value)].concat()
}

#[test]
fn a_level_set_is_placed_by_its_transform_and_faces_outwards() {
    let named = |name: &str| CacheOptions { object: Some(name.into()), ..CacheOptions::default() };
    let (ball, flow) = first(&data("balls.vdb"), &CacheOptions::default()).unwrap();
    let (mirrored, _) = first(&data("balls.vdb"), &named("turned")).unwrap();
    assert_even_flow(flow, [1.0, 2.0, 3.0]);
    for (mesh, centre) in [(ball, Vec3::new(1.0, 2.0, 3.0)), (mirrored, Vec3::X * 5.0)] {
        assert!(mesh.positions.iter().all(|position| (position.distance(centre) - 1.0).abs() < 0.02));
        assert!((volume(&mesh) / (4.0 / 3.0 * PI) - 1.0).abs() < 0.05, "{}", volume(&mesh));
    }
    assert_refused(&data("balls.vdb"), &named("density"), "choose one of surface, turned");
    assert_refused(&data("balls.vdb"), &in_domain([0.0; 3], [1.0; 3]), "leave out --domain");
}

#[test]
fn zipped_and_plain_grids_of_floats_and_halves_are_read() {
    let [outside, inside] = [half::f16::ONE, half::f16::NEG_ONE].map(half::f16::to_le_bytes);
    let halves = |zip| level_set_of("half", &outside, zip, &nodes_of_one_voxel(zip, &inside));
    for file in [one_voxel(false), one_voxel(true), halves(false), halves(true)] {
        let (mesh, _) = first_of("w.vdb", &file, &CacheOptions::default()).unwrap();
        assert_bounds(&mesh, [[1.0, 3.0, 5.0], [3.0, 5.0, 7.0]], 1e-6);
    }
}

#[test]
fn blenders_liquid_ends_at_the_walls_and_flows_in_metres_a_second() {
    let (mesh, flow) = first(&data("tank.vdb"), &in_domain([0.0; 3], [8.0; 3])).unwrap();
    assert_bounds(&mesh, [[0.5, 0.5, -7.5], [7.5, 4.0, -0.5]], 1e-5);
    assert!((volume(&mesh) / (7.0 * 3.5 * 7.0) - 1.0).abs() < 0.02, "{}", volume(&mesh));
    let mut flow = flow.unwrap();
    assert!(flow.positions.iter().all(|position| position.y < 4.0));
    // Nothing flows through the far wall, which halves the flow in the cells along it.
    for (value, _) in flow.values.iter_mut().zip(&flow.positions).filter(|(_, position)| position.z < -7.0) {
        *value *= 2.0;
    }
    assert_even_flow(Some(flow), [0.0, 0.0, -2.5]);
    assert_refused(&data("tank.vdb"), &CacheOptions::default(), "--domain");
}

#[test]
fn blenders_meshes_and_grids_agree_however_they_are_named_and_placed() {
    let plain = CacheOptions::default();
    let domain = in_domain([-2.0, 0.0, 0.0], [2.0, 16.0, 3.0]);
    let (mesh, _) = first(&data("corridor"), &plain).unwrap();
    // As Blender exports this frame.
    let bounds = [[-1.929165, 0.070835, -7.57373], [1.929165, 2.249313, -0.070835]];
    assert_bounds(&mesh, bounds, 1e-5);
    assert!(first(&data("corridor/mesh"), &plain).unwrap().0 == mesh);
    let bytes = fs::read(data("corridor/mesh/fluid_mesh_0020.bobj.gz")).unwrap();
    assert!(first_of("fluid_mesh_0020.bobj.gz", &bytes, &domain).unwrap().0 == mesh);
    let message = first_of("fluid_mesh_0020.bobj.gz", &bytes, &plain).unwrap_err().to_string();
    assert!(message.contains("config_0020.uni, which is missing"), "{message}");

    let (contour, _) = first(&data("corridor/data"), &plain).unwrap();
    assert_bounds(&contour, bounds, 0.125);
    let is_near = |point: &Vec3| mesh.positions.iter().any(|vertex| vertex.distance(*point) < 0.125);
    assert!(contour.positions.iter().all(is_near));
}

#[test]
fn a_turned_and_scaled_domain_carries_its_mesh_along() {
    let object = glam::Mat4::from_scale_rotation_translation(
        Vec3::new(1.0, 4.0, 1.0),
        glam::Quat::from_rotation_z(PI / 2.0),
        Vec3::Z * 3.0,
    );
    let numbers = [&[0.0; 6][..], &[-1.0; 3], &[1.0; 3], &[0.0; 9], &object.to_cols_array()].concat();
    let config: Vec<u8> = numbers.into_iter().flat_map(f32::to_le_bytes).collect();
    let far_end = blender::Domain::parse(&config).unwrap().mesh_matrix(1.0).transform_point3(DVec3::Y / 2.0);
    assert!(far_end.abs_diff_eq(DVec3::new(-4.0, 3.0, 0.0), 1e-5), "{far_end}");
}

#[test]
fn damaged_files_are_errors_or_finite_surfaces() {
    assert!(blender::parse_mesh(&[0xFF; 40]).is_err());
    let mut random = fastrand::Rng::with_seed(1);
    for whole in [fs::read(data("balls.vdb")).unwrap(), one_voxel(true)] {
        let surface =
            |bytes: &[u8]| vdb::Volume::open(bytes, Placement::default(), || bail!("no domain"))?.extract_surface(None);
        for _ in 0..100 {
            assert!(surface(&whole[..random.usize(..whole.len())]).is_err());
            // Most of a small file is empty masks.
            let mut damaged = whole.clone();
            let start = random.usize(..whole.len());
            let offset = (start..whole.len()).find(|&offset| whole[offset] != 0).unwrap_or(start);
            damaged[offset] = random.u8(..);
            assert!(
                surface(&damaged).map_or(true, |sample| sample
                    .mesh
                    .positions
                    .iter()
                    .all(|position| position.is_finite()))
            );
        }
    }
}

#[test]
fn a_surface_between_tiles_alone_is_refused_before_it_fills_the_memory() {
    let upper = [vec![0xFF; 3], vec![0; 2 * 4096 - 3], vec![0]].concat();
    // No children and no active slots; the kind that chooses between the background and its negative; the choices.
    let lower = [vec![0; 2 * 512], vec![3], vec![0x55; 512]].concat();
    let file = level_set(false, &[upper, lower.repeat(24)].concat());
    let message = first_of("w.vdb", &file, &CacheOptions::default()).unwrap_err().to_string();
    assert!(message.contains("over 32768 tiles"), "{message}");
}
