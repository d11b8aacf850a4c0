use super::*;

const TRIANGLE: &str = "point3f[] points = [(1, 0, 0), (0, 0, 0), (0, 0, 1)]\nint[] faceVertexCounts = [3]\n\
    int[] faceVertexIndices = [0, 1, 2]\n";

fn stage(prims: &str, object: Option<&str>) -> Result<Mesh> {
    let options = CacheOptions { object: object.map(Into::into), ..CacheOptions::default() };
    Ok(first_of("w.usda", format!("#usda 1.0\n{prims}").as_bytes(), &options)?.0)
}

fn prim(kind: &str, name: &str, body: &str) -> String {
    format!("def {kind} \"{name}\" {{\n{body}\n}}\n")
}

#[test]
fn a_stage_states_its_own_axes_units_times_and_topology() {
    let options = CacheOptions { placement: Placement { z_up: false, scale: 7.0 }, fps: Some(1.0), ..within(0..=9) };
    for name in ["growing.usdc", "growing.usdz"] {
        let cache = Cache::open(&data(name), &options, &Inputs::default()).unwrap();
        assert_eq!(cache.frames(), [Frame { number: 5, seconds: 0.2 }, Frame { number: 6, seconds: 0.24 }]);
        assert_eq!([0, 1].map(|index| cache.read(index).unwrap().triangles.len()), [1, 2]);
        assert_bounds(&cache.read(1).unwrap(), [[0.0, 1.0, -1.0], [1.0, 1.0, 0.0]], 1e-6);
        assert_even_flow(cache.velocities(1).unwrap(), [0.0, 0.0, -2.0]);
        assert_eq!(first(&data(name), &within(6..=6)).unwrap().0.triangles.len(), 2);
    }
}

#[test]
fn operations_apply_with_the_last_innermost() {
    let values = "double3 xformOp:translate = (0, 5, 0)\nfloat3 xformOp:rotateYXZ = (90, 90, 0)\n\
        float3 xformOp:scale = (2, 2, 2)\nquatf xformOp:orient = (0, 0, 1, 0)\n";
    let outer = "double3 xformOp:translate = (9, 0, 0)\nuniform token[] xformOpOrder = [\"xformOp:translate\"]\n";
    for (order, expected) in [
        (r#""xformOp:scale", "xformOp:translate""#, [11.0, 10.0, 0.0]),
        (r#""!resetXformStack!", "!invert!xformOp:translate""#, [1.0, -5.0, 0.0]),
        (r#""xformOp:rotateYXZ""#, [9.0, 1.0, 0.0]),
        (r#""xformOp:orient""#, [8.0, 0.0, 0.0]),
    ] {
        let mesh = prim("Mesh", "water", &format!("{TRIANGLE}{values}uniform token[] xformOpOrder = [{order}]"));
        let corner = stage(&prim("Xform", "sim", &format!("{outer}{mesh}")), None).unwrap().positions[0];
        assert!(corner.abs_diff_eq(expected.into(), 1e-5), "{order}: {corner}");
    }
}

#[test]
fn orientation_and_visibility_count() {
    let with = |line: &str| stage(&prim("Mesh", "water", &format!("{TRIANGLE}{line}")), None).unwrap();
    assert_eq!(with("").area_normal(0), Vec3::Y);
    assert_eq!(with("uniform token orientation = \"leftHanded\"").area_normal(0), Vec3::NEG_Y);
    assert_eq!(with("token visibility = \"invisible\""), Mesh::default());
}

#[test]
fn an_object_is_chosen_by_name_or_path_and_an_ambiguous_choice_lists_the_meshes() {
    let spray = prim("Points", "spray", "point3f[] points = [(0, 9, 0), (0, 9.1, 0)]");
    let floor = prim("Mesh", "floor", &TRIANGLE.replace("(1,", "(2,"));
    let prims = prim("Xform", "Water_001", &(prim("Mesh", "shape", TRIANGLE) + &spray)) + &floor;
    for (name, reach) in [("Water.001", 1.0), ("/Water_001/shape", 1.0), ("floor", 2.0)] {
        assert_eq!(stage(&prims, Some(name)).unwrap().positions[0].x, reach);
    }
    assert!(stage(&prims, Some("spray")).unwrap().bounds().min.y > 8.0);
    for name in [None, Some("/shape")] {
        assert!(format!("{:#}", stage(&prims, name).unwrap_err()).contains("/Water_001/shape, /floor"));
    }
}

#[test]
fn a_referenced_layer_is_an_input_and_must_be_there() {
    let folder = folder(&[]);
    let inputs = Inputs::default();
    let [root, layer] = ["root.usda", "layer.usda"].map(|name| folder.path().join(name));
    fs::write(&root, "#usda 1.0\ndef \"water\" (references = @./layer.usda@</water>) {\n}\n").unwrap();
    assert_refused(&root, &CacheOptions::default(), "layer.usda");
    fs::write(&layer, format!("#usda 1.0\n{}", prim("Mesh", "water", TRIANGLE))).unwrap();
    let cache = Cache::open(&root, &CacheOptions::default(), &inputs).unwrap();
    assert_eq!(cache.read(0).unwrap().triangles.len(), 1);
    assert!(inputs.paths().iter().any(|path| path.ends_with("layer.usda")), "{:?}", inputs.paths());
}

#[test]
fn a_layer_is_read_however_it_was_saved_and_named() {
    let folder = folder(&[]);
    let [root, layer] = ["root.usda", "Layers/É 1.USDA"].map(|name| folder.path().join(name));
    fs::create_dir(folder.path().join("Layers")).unwrap();
    let root_text = "#usda 1.0\ndef \"water\" (references = @.\\layers\\é 1.usda@</water>) {\n}\n";
    let layer_text = format!("#usda 1.0\n{}", prim("Mesh", "water", TRIANGLE));
    for (root_bytes, layer_bytes) in saved_forms(root_text).into_iter().zip(saved_forms(&layer_text)) {
        fs::write(&root, root_bytes).unwrap();
        fs::write(&layer, layer_bytes).unwrap();
        assert_eq!(first(&root, &CacheOptions::default()).unwrap().0.triangles.len(), 1);
    }
    fs::write(&layer, "version https://git-lfs.github.com/spec/v1\n").unwrap();
    assert_refused(&root, &CacheOptions::default(), "Git LFS pointer");
}

#[test]
fn deep_nesting_is_refused_but_not_in_strings_and_comments() {
    let mesh = |line: &str| prim("Mesh", "water", &format!("{TRIANGLE}{line}"));
    let open = "[".repeat(200);
    let close = "]".repeat(200);
    for deep in ["def \"a\" {\n".repeat(9000), mesh(&format!("int b (x = {open}{close})"))] {
        assert!(format!("{:#}", stage(&deep, None).unwrap_err()).contains("it nests over"));
    }
    let group = |inner: String, _| prim("Xform", "group", &inner);
    let deepest = (0..127).fold(mesh(&format!("# {open}\nstring note = \"{open}\"")), group);
    assert_eq!(stage(&deepest, None).unwrap().triangles.len(), 1);
}

#[test]
fn a_name_that_reads_as_a_path_is_refused_and_what_is_switched_off_is_not_chosen() {
    for name in [".", "a}"] {
        let message = format!("{:#}", stage(&prim("Xform", "sim", &prim("Mesh", name, TRIANGLE)), None).unwrap_err());
        assert!(message.contains(&format!("/sim: `{name}` is not a name")), "{message}");
    }
    let moved = prim("Mesh", "water", &format!("{TRIANGLE}token[] xformOpOrder = [\"xformOp:a,b.c\"]"));
    assert!(format!("{:#}", stage(&moved, None).unwrap_err()).contains("not a name for a transform"));
    let inner = prim("Mesh", "shape", TRIANGLE);
    let others = ["class \"a\"", "over \"b\"", "def \"c\" (active = false)"]
        .map(|specifier| format!("{specifier} {{\n{inner}}}\n"));
    assert_eq!(stage(&(others.concat() + &inner), None).unwrap().triangles.len(), 1);
}

#[test]
fn a_binary_file_damaged_at_any_byte_is_read_or_named() {
    let folder = folder(&[]);
    let whole = fs::read(data("growing.usdc")).unwrap();
    let path = folder.path().join("w.usdc");
    for (offset, change) in (0..whole.len()).flat_map(|offset| [0x01, 0x10, 0xFF].map(|change| (offset, change))) {
        let mut damaged = whole.clone();
        damaged[offset] ^= change;
        fs::write(&path, damaged).unwrap();
        if let Err(error) = first(&path, &CacheOptions::default()) {
            assert!(format!("{error:#}").contains("w.usdc: "), "byte {offset}: {error:#}");
        }
    }
}
