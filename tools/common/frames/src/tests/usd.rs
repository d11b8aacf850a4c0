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
    for name in [".", "a }"] {
        let message = format!("{:#}", stage(&prim("Xform", "sim", &prim("Mesh", name, TRIANGLE)), None).unwrap_err());
        assert!(message.contains(&format!("/sim: `{name}` is not a name")), "{message}");
    }
    let moved = prim("Mesh", "water", &format!("{TRIANGLE}token[] xformOpOrder = [\"xformOp:a,b.c\"]"));
    assert!(format!("{:#}", stage(&moved, None).unwrap_err()).contains("not a name for a transform"));
    for text in ["def \"a\" (references = </b}c>) {\n}\n", "(defaultPrim = \"a}b\")\n"] {
        assert!(format!("{:#}", stage(text, None).unwrap_err()).contains("closes a brace"));
    }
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

const MOVED: &str = "double3 xformOp:translate = (5, 0, 0)\nuniform token[] xformOpOrder = [\"xformOp:translate\"]\n";

#[test]
fn a_scope_and_a_prim_without_a_type_move_nothing() {
    let below = |kind: &str| stage(&prim(kind, "a", &(MOVED.to_owned() + &prim("Mesh", "w", TRIANGLE))), None).unwrap();
    assert_eq!(["Xform", "Scope", ""].map(|kind| below(kind).positions[0].x), [6.0, 1.0, 1.0]);
}

#[test]
fn a_stage_without_a_rate_plays_at_24_unless_one_is_given() {
    let folder = folder(&[]);
    let path = folder.path().join("w.usda");
    let mesh = prim("Mesh", "w", "point3f[] points.timeSamples = {0: [], 48: []}");
    fs::write(&path, format!("#usda 1.0\n{mesh}")).unwrap();
    let last = |fps| {
        Cache::open(&path, &CacheOptions { fps, ..CacheOptions::default() }, &Inputs::default()).unwrap().frames()[1]
    };
    assert_eq!([last(None).seconds, last(Some(12.0)).seconds], [2.0, 4.0]);
}

#[test]
fn a_proxy_or_a_guide_is_read_only_by_name() {
    let purpose = |purpose: &str| format!("uniform token purpose = \"{purpose}\"\n");
    let proxy = prim("Xform", "low", &(purpose("proxy") + MOVED + &prim("Mesh", "shape", TRIANGLE)));
    let guide = prim("Mesh", "collider", &(purpose("guide") + MOVED + TRIANGLE));
    let all = prim("Mesh", "high", &(purpose("render") + TRIANGLE)) + &proxy + &guide;
    assert_eq!([None, Some("low")].map(|object| stage(&all, object).unwrap().positions[0].x), [1.0, 6.0]);
    assert!(format!("{:#}", stage(&guide, None).unwrap_err()).contains("proxy or guide"));
}

fn instancer(prototype: &str, attributes: &str) -> Result<Mesh> {
    let body = format!(
        "rel prototypes = [</drops/P/drop>]\npoint3f[] positions = [(0, 0, 0), (0, 10, 0), (0, 20, 0)]\n{attributes}\n\
         over \"P\" {{\n{prototype}}}\n"
    );
    stage(&format!("def PointInstancer \"drops\" (inactiveIds = [7]) {{\n{body}}}\n{}", prim("Mesh", "base", "")), None)
}

#[test]
fn an_instancer_places_its_visible_copies() {
    let prototype = prim("Xform", "drop", &(MOVED.to_owned() + &prim("Mesh", "shape", TRIANGLE)));
    let all = "int[] protoIndices = [0, 0, 0]\n";
    assert_bounds(&instancer(&prototype, all).unwrap(), [[5.0, 0.0, 0.0], [6.0, 20.0, 1.0]], 0.0);
    let one_scaled_and_turned = "int64[] ids = [7, 8, 9]\nint64[] invisibleIds = [9]\n\
        float3[] scales = [(1, 1, 1), (2, 1, 1), (1, 1, 1)]\nquath[] orientations = [(1, 0, 0, 0), (0, 0, 1, 0), (1, 0, 0, 0)]";
    let mesh = instancer(&prototype, &format!("{all}{one_scaled_and_turned}")).unwrap();
    assert_bounds(&mesh, [[-12.0, 10.0, -1.0], [-10.0, 10.0, 0.0]], 1e-5);
}

#[test]
fn what_would_change_the_surface_is_named() {
    let mesh = prim("Mesh", "drop", TRIANGLE);
    let spline = "double xformOp:translateX.spline = {0: 5; post linear, 10: 15; post linear}\n\
        uniform token[] xformOpOrder = [\"xformOp:translateX\"]\n";
    let skinned = prim("Mesh", "w", &format!("{TRIANGLE}int[] primvars:skel:jointIndices = [0]"));
    for (read, cause) in [
        (
            stage(&prim("Xform", "a", &format!("{spline}{mesh}")), None),
            "/a: `xformOp:translateX` is animated by a spline",
        ),
        (stage(&skinned, None), "/w: deformation by skinning"),
        (instancer(&prim("Sphere", "drop", ""), "int[] protoIndices = [0, 0, 0]"), "copies of a Sphere"),
        (instancer(&mesh, "int[] protoIndices = [0, 1, 0]"), "no prototype 1"),
        (instancer("", "int[] protoIndices = [0, 0, 0]"), "/drops/P/drop is missing"),
        (instancer(&mesh, "int[] protoIndices = [0]"), "differ in length"),
    ] {
        let message = format!("{:#}", read.unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_missing_value_clip_is_an_error() {
    let folder = folder(&[]);
    let root = folder.path().join("root.usda");
    let clips =
        "asset[] assetPaths = [@./1.usda@, @./2.usda@]\ndouble2[] active = [(1, 0), (2, 1)]\nstring primPath = \"/w\"";
    let declared = TRIANGLE.replace(" = [(1, 0, 0), (0, 0, 0), (0, 0, 1)]", "");
    let mesh = format!("def Mesh \"w\" (clips = {{\ndictionary default = {{\n{clips}\n}}\n}}) {{\n{declared}}}\n");
    fs::write(&root, format!("#usda 1.0\n{mesh}")).unwrap();
    for frame in [1, 2] {
        assert_refused(&root, &CacheOptions::default(), &format!("{frame}.usda is missing"));
        let points = format!("point3f[] points.timeSamples = {{{frame}: [(1, {frame}, 0), (0, 0, 0), (0, 0, 1)]}}");
        fs::write(folder.path().join(format!("{frame}.usda")), format!("#usda 1.0\n{}", prim("Mesh", "w", &points)))
            .unwrap();
    }
    assert_eq!(first(&root, &within(2..=2)).unwrap().0.positions[0].y, 2.0);
}

#[test]
fn a_transform_adds_its_whole_frames_between_samples_of_the_points() {
    let folder = folder(&[]);
    let path = folder.path().join("w.usda");
    let moved = MOVED.replace(
        " = (5, 0, 0)",
        ".timeSamples = {0: (0, 0, 0), 1.25: (0, 0, 0), 2: (5, 0, 0), 2.25: (0, 0, 0), 9: (0, 0, 0)}",
    );
    fs::write(
        &path,
        format!("#usda 1.0\n{}", prim("Mesh", "w", &(moved + "point3f[] points.timeSamples = {1: [], 4: []}"))),
    )
    .unwrap();
    let cache = Cache::open(&path, &CacheOptions::default(), &Inputs::default()).unwrap();
    assert_eq!(Vec::from_iter(cache.frames().iter().map(|frame| frame.number)), [1, 2, 4]);
}
