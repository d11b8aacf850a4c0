//! Small images to bake, and ways to read a chain back that use none of our code.

use image::RgbaImage;

use crate::support::Project;

/// Every value of `--filter`.
pub const FILTERS: [&str; 5] = ["nearest", "histogram", "box", "kaiser", "lanczos"];

/// A project whose `in.png` has `texel(x, y)` at each texel.
pub fn with_image(width: u32, height: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Project {
    let project = Project::new();
    RgbaImage::from_fn(width, height, |x, y| texel(x, y).into()).save(project.path("in.png")).unwrap();
    project
}

/// Bakes `in.png` to one PNG for each level, and reads them back.
#[track_caller]
pub fn levels(project: &Project, options: &str) -> Vec<RgbaImage> {
    project.line(&format!("bake-mips in.png -o levels/out.png {options}")).succeeds();
    let levels = (0..).map_while(|level| image::open(project.path(&format!("levels/out_{level}.png"))).ok());
    levels.map(|level| level.to_rgba8()).collect()
}

/// The red of each texel of each level of an RGBA16F file.
pub fn half_float_reds(file: &[u8]) -> Vec<Vec<f32>> {
    let reader = ktx2::Reader::new(file).unwrap();
    assert_eq!(reader.header().format, Some(ktx2::Format::R16G16B16A16_SFLOAT));
    let red = |texel: &[u8]| half::f16::from_le_bytes([texel[0], texel[1]]).to_f32();
    reader.levels().map(|level| level.data.chunks(8).map(red).collect()).collect()
}
