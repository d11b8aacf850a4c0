//! Reads the ground from models, or from a height map.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bakehouse_command::{Stages, values};
use bakehouse_files::Inputs;
use bakehouse_texture::{HeightNotes, Heights, ImageFile, RawLayout};
use bakehouse_world::WorldOptions;
use clap::Args;

use super::part::Part;
use super::terrain::{self, Terrain};
use super::{Ground, MAX_COORDINATE_M};

/// The most samples along a side of a raw file. It keeps the product of two sides far from overflow.
const MAX_RAW_SIDE: f64 = 1e7;

/// Where the ground comes from.
#[derive(Args)]
#[command(next_help_heading = "Ground", about = None, long_about = None)]
pub struct GroundOptions {
    /// Models (glTF, GLB, FBX, OBJ, PLY), or one height map: an image, or .raw, .r8, .r16 or .r32
    #[arg(value_name = "GROUND", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    world: WorldOptions,
    #[command(flatten)]
    heights: HeightOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Height maps")]
#[group(id = "height_map", multiple = true, requires = "size", conflicts_with_all = ["nodes", "ignore", "up", "scale"])]
struct HeightOptions {
    /// From the first column to the last and from the first row to the last, in metres; one number for a square
    #[arg(long, value_name = "X,Z", value_parser = within_world(values::extent))]
    size: Option<[f64; 2]>,
    /// Where the first column and row are, at height 0 [default: 0,0,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = within_world(values::point), allow_hyphen_values = true)]
    origin: Option<[f64; 3]>,
    /// The metres that black and white stand for [default: floats and signed integers are metres]
    #[arg(long, value_name = "LOW,HIGH", value_parser = within_world(values::pair), allow_hyphen_values = true)]
    height_range: Option<[f64; 2]>,
    /// Turn ground and paint about the origin, anticlockwise from above; -360 to 360
    #[arg(long, value_name = "DEGREES", value_parser = values::between(-360.0, 360.0), allow_hyphen_values = true)]
    turn: Option<f64>,
    /// The heights are stored from the bottom row up, and the paint from the top down
    #[arg(long)]
    flip_rows: bool,
    /// The samples of a raw file [default: a square]
    #[arg(long, value_name = "COLUMNS,ROWS", value_parser = parse_raw_size)]
    raw_size: Option<[usize; 2]>,
    /// A raw file has its high bytes first
    #[arg(long)]
    big_endian: bool,
}

/// Wraps a parser of distances in metres, to refuse any that is beyond [`MAX_COORDINATE_M`].
fn within_world<const COUNT: usize>(
    parse: fn(&str) -> Result<[f64; COUNT], String>,
) -> impl Fn(&str) -> Result<[f64; COUNT], String> + Clone {
    move |text| {
        let distances_m = parse(text)?;
        if distances_m.iter().any(|distance_m| distance_m.abs() > MAX_COORDINATE_M) {
            return Err(format!("expected no more than {MAX_COORDINATE_M} metres"));
        }
        Ok(distances_m)
    }
}

fn parse_raw_size(text: &str) -> Result<[usize; 2], String> {
    let is_count = |side: &f64| side.fract() == 0.0 && (2.0..=MAX_RAW_SIDE).contains(side);
    let sides = values::extent(text).ok().filter(|sides| sides.iter().all(is_count));
    let sides = sides.ok_or_else(|| format!("expected one or two whole numbers from 2 to {MAX_RAW_SIDE}"))?;
    Ok(sides.map(|side| side as usize))
}

impl GroundOptions {
    /// The first of its files, for messages.
    pub fn first_file(&self) -> &Path {
        &self.files[0]
    }

    /// Reads the ground and welds it.
    pub fn read(&self, inputs: &Inputs, stages: &Stages) -> Result<Ground> {
        let is_height_map = |path: &&PathBuf| bakehouse_texture::is_image_name(path) || RawLayout::of(path).is_some();
        let first_file = self.first_file().display();
        let (parts, warnings) = match self.files.iter().find(is_height_map) {
            Some(path) if self.files.len() > 1 => {
                bail!("{}: a height map is baked alone; name no other ground", path.display())
            }
            Some(path) => {
                let read = || {
                    self.heights.read_part(path, &inputs.read(path)?, inputs).with_context(|| first_file.to_string())
                };
                let (part, warning) = stages.run("read", read)?;
                (vec![part], Vec::from_iter(warning))
            }
            None if self.heights.size.is_some() => {
                bail!("{first_file}: a model has a size of its own; leave out --size")
            }
            None => {
                let world = self.world.read(&self.files, inputs, stages)?;
                (Part::from_world(&world)?, world.warnings)
            }
        };
        let mut ground = Ground::new(parts).with_context(|| first_file.to_string())?;
        ground.warnings.extend(warnings);
        Ok(ground)
    }
}

impl HeightOptions {
    /// The ground, and a warning if it has holes.
    fn read_part(&self, path: &Path, bytes: &[u8], inputs: &Inputs) -> Result<(Part, Option<String>)> {
        let size_m = self.size.context(
            "a height map does not say how large it is; give the metres with --size X,Z, and for integers \
             --height-range LOW,HIGH",
        )?;
        let terrain = Terrain {
            size_m,
            origin: self.origin.unwrap_or_default(),
            range_m: self.height_range,
            turn_degrees: self.turn.unwrap_or(0.0),
            flip_rows: self.flip_rows,
        };
        let heights = if let Some(default_layout) = RawLayout::of(path) {
            let layout = RawLayout { size: self.raw_size, big_endian: self.big_endian, ..default_layout };
            let (_, size) = layout.resolve(bytes.len())?;
            terrain::check_size(size)?;
            Heights::from_raw(bytes, layout)?
        } else {
            ensure!(
                self.raw_size.is_none() && !self.big_endian,
                "--raw-size and --big-endian are for raw files; leave them out"
            );
            let mut file = ImageFile::from_bytes(bytes)?;
            terrain::check_size([file.description.width, file.description.height])?;
            let side_file = if file.description.container == "tiff" { read_side_file(path, inputs)? } else { None };
            Heights::from_image(
                &mut file,
                HeightNotes { ignores_unit: self.height_range.is_some(), side_file: side_file.as_deref() },
            )?
        };
        let warning = terrain::describe_voids(&heights.map).map(|voids| format!("{}: {voids}", path.display()));
        Ok((terrain.build_part(&heights, path.display().to_string())?, warning))
    }
}

/// GDAL keeps beside a TIFF what it could not write into it.
fn read_side_file(tiff: &Path, inputs: &Inputs) -> Result<Option<String>> {
    let mask = tiff.with_added_extension("msk");
    ensure!(
        !inputs.is_there(&mask),
        "its mask, {}, is not read; save it with an internal mask or a no-data value",
        mask.display()
    );
    let notes = tiff.with_added_extension("aux.xml");
    inputs.is_there(&notes).then(|| inputs.read_text(&notes)).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_raw_size_is_one_or_two_whole_numbers() {
        assert_eq!(["513", "513x257"].map(parse_raw_size), [Ok([513, 513]), Ok([513, 257])]);
        assert!(["1", "2.5", "1e8"].map(parse_raw_size).iter().all(Result::is_err));
    }

    #[test]
    fn a_distance_beyond_the_largest_coordinate_is_refused() {
        assert_eq!(within_world(values::pair)("-5,300"), Ok([-5.0, 300.0]));
        assert!(within_world(values::pair)("0,1e9").is_err());
    }
}
