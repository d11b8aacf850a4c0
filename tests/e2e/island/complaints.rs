//! What is refused, and what gets a warning.

use crate::support::Project;

#[test]
fn a_bad_file_is_refused_with_its_place_and_cause() {
    let cases = [
        ("preset = 'canyun'", "island.toml:1:10: unknown preset `canyun`; did you mean `canyon`?"),
        ("preset = 3", "island.toml:1:10: expected a preset's name"),
        ("preset = { roots = 0 }", "a share above 0"),
        ("preset = 'missing.toml'", "missing.toml"),
        ("preset = 'island.toml'", "unknown preset `island.toml`"),
        ("widht = 3", "did you mean `width`?"),
        ("width = nan", "island.toml:1:9: expected a number from 0.01 to 10000"),
        ("depth = -50", "island.toml:1:9: expected a number from"),
        ("depth = 2", "an island 60 m wide may be 6 to 300 m deep"),
        ("[flow]\ncurls = 1", "island.toml:2:1: unknown key `curls`; did you mean `curl`?"),
        ("[flow]\nsteps = 2", "island.toml:2:9: expected a number from 0 to 1"),
        ("[colors]\nrock = []", "at least one colour"),
        ("[hole]\nradius = 1", "double brackets"),
        ("[[hole]]\nfrom = [0, 0]\nto = [1, 1, 1]\nradius = 1", "island.toml:2:8: expected [x, y, z]"),
        ("[[hole]]\nfrom = [1, 1, 1]\nto = [1, 1, 1]\nradius = 1", "must differ"),
        ("[[hole]]\nfrom = [0, -5, 0]\nto = [1, -5, 0]\nradius = 0.5", "hole 1 is sealed inside the rock"),
        ("[[hole]]\nfrom = [0, 9, 0]\nto = [0, -90, 0]\nradius = 90", "nothing is left"),
        ("[[crack]]\npoints = [[-90, 0], [90, 0]]\nwidth = 20\ndepth = 500", "comes loose"),
        ("[[crack]]\npoints = [[1, 1], [1, 1]]\nwidth = 1\ndepth = 5", "2 to 64 different points"),
        ("[lsystem]\naxiom = 'F['", "the brackets of the axiom do not match"),
        ("[lsystem]\naxiom = 'A'\nrules.AB = 'F'", "not `AB`"),
        ("[lsystem]\naxiom = 'F(2)'", "round brackets"),
        ("[lsystem]\naxiom = 'A'", "draws nothing"),
        ("outline = [[0, 0], [9, 0], [20, 0]]", "encloses nothing"),
        ("outline = [[0, 0], [9, 9], [20, 20]]", "encloses nothing"),
        ("outline = [[0, 0], [20, 20], [20, 0], [0, 20]]", "crosses itself"),
        ("outline = 'island.toml'", "island.toml: this is not valid SVG"),
    ];
    let project = Project::new();
    for (text, cause) in cases {
        project.write("island.toml", text);
        project.line("bake-island island.toml -o out/island.glb --max-triangles 600").fails(2, &[".toml", cause]);
        assert!(!project.exists("out"));
    }
}

#[test]
fn options_that_would_do_nothing_are_refused() {
    let project = Project::new();
    project.write("island.toml", "");
    for (options, cause) in [
        ("--seeds 1-4", "--sheet-output"),
        ("--collision-triangles 500", "--collision-output"),
        ("--sheet-output a.png --seeds 5-1", "as in 1-12"),
        ("--sheet-output a.jpg", ".png"),
        ("--max-triangles 1000 --lods 2", "lower --lods"),
    ] {
        project.line(&format!("bake-island island.toml -o island.glb {options}")).fails(2, &[cause]);
    }
}

#[test]
fn a_hole_or_a_crack_that_cannot_be_as_asked_gets_a_warning() {
    let project = Project::new();
    for (text, warning) in [
        ("[[hole]]\nfrom = [-45, 14, 0]\nto = [45, 14, 0]\nradius = 3", "hole 1 has little rock"),
        ("[[crack]]\npoints = [[100, 0], [120, 3]]\nwidth = 3\ndepth = 5", "crack 1 misses the top"),
        ("[[crack]]\npoints = [[0, 0], [9, 3]]\nwidth = 0.1\ndepth = 5", "crack 1 is widened"),
    ] {
        project.write("island.toml", text);
        let outcome = project.line("bake-island island.toml -o island.glb --max-triangles 400").succeeds();
        assert!(outcome.stderr.contains(&format!("island.toml: {warning}")), "{}", outcome.stderr);
    }
}
