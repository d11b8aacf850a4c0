//! Reads the ground from models, or from a height map.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bakehouse_audio::{Ground, HeightMap, Part, RawLayout, Terrain};
use bakehouse_command::{SourceOptions, values};
use bakehouse_files::Inputs;
use bakehouse_model::{Instance, NamePattern};
use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Ground", about = None, long_about = None)]
pub struct GroundOptions {
    /// Models (glTF, GLB, FBX, OBJ, PLY), or one height map: an image, or .raw, .r8, .r16 or .r32
    #[arg(value_name = "GROUND", required = true)]
    files: Vec<PathBuf>,
    /// Only these nodes are ground. Patterns have * and ?, hold for children too, and may be repeated
    #[arg(long, value_name = "PATTERN")]
    nodes: Vec<String>,
    /// Leave out these nodes
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<String>,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    heights: HeightOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Height maps")]
#[group(id = "height_map", multiple = true, requires = "size", conflicts_with_all = ["nodes", "ignore", "up", "scale"])]
struct HeightOptions {
    /// From the first column to the last and from the first row to the last, in metres; one number for a square
    #[arg(long, value_name = "X,Z", value_parser = metres(values::extent))]
    size: Option<[f64; 2]>,
    /// Where the first column and row are, at height 0 [default: 0,0,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = metres(values::point), allow_hyphen_values = true)]
    origin: Option<[f64; 3]>,
    /// The metres that black and white stand for [default: floats are metres]
    #[arg(long, value_name = "LOW,HIGH", value_parser = metres(values::pair), allow_hyphen_values = true)]
    height_range: Option<[f64; 2]>,
    /// Turn ground and paint about the origin, anticlockwise from above; -360 to 360
    #[arg(long, value_name = "DEGREES", value_parser = values::between(-360.0, 360.0), allow_hyphen_values = true)]
    turn: Option<f64>,
    /// The heights are stored from the bottom row up, and the paint from the top down
    #[arg(long)]
    flip_rows: bool,
    /// The samples of a raw file [default: a square]
    #[arg(long, value_name = "COLUMNS,ROWS", value_parser = samples)]
    raw_size: Option<[usize; 2]>,
    /// A raw file has its high bytes first
    #[arg(long)]
    big_endian: bool,
}

/// What `parse` reads, unless it reaches farther than ground may.
fn metres<const COUNT: usize>(
    parse: fn(&str) -> Result<[f64; COUNT], String>,
) -> impl Fn(&str) -> Result<[f64; COUNT], String> + Clone {
    move |text| {
        let near = Some(parse(text)?).filter(|all| all.iter().all(|metres| metres.abs() <= Ground::FARTHEST_M));
        near.ok_or_else(|| format!("expected no more than {} metres", Ground::FARTHEST_M))
    }
}

fn samples(text: &str) -> Result<[usize; 2], String> {
    let is_count = |side: &f64| side.fract() == 0.0 && (2.0..=1e7).contains(side);
    let sides = values::extent(text).ok().filter(|sides| sides.iter().all(is_count));
    let sides = sides.ok_or("expected one or two whole numbers from 2 to 10000000")?;
    Ok(sides.map(|side| side as usize))
}

/// Extensions of bare numbers, with the bytes of each if that is stated.
const RAW: [(&str, Option<usize>); 4] = [("raw", None), ("r8", Some(1)), ("r16", Some(2)), ("r32", Some(4))];

fn raw_sample_bytes(path: &Path) -> Option<Option<usize>> {
    let extension = path.extension()?;
    RAW.into_iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|(_, bytes)| bytes)
}

impl GroundOptions {
    pub fn read(&self, inputs: &Inputs) -> Result<Ground> {
        let is_height_map =
            |path: &&PathBuf| bakehouse_texture::is_image_name(path) || raw_sample_bytes(path).is_some();
        let first = self.files[0].display();
        let (parts, warnings) = match self.files.iter().find(is_height_map) {
            Some(path) if self.files.len() > 1 => {
                bail!("{}: a height map is baked alone; name no other ground", path.display())
            }
            Some(path) => {
                let bytes = inputs.read(path)?;
                (vec![self.heights.part(path, &bytes).with_context(|| first.to_string())?], Vec::new())
            }
            None if self.heights.size.is_some() => bail!("{first}: a model has a size of its own; leave out --size"),
            None => self.models(inputs)?,
        };
        let mut ground = Ground::new(parts).with_context(|| first.to_string())?;
        ground.warnings.extend(warnings);
        Ok(ground)
    }

    fn models(&self, inputs: &Inputs) -> Result<(Vec<Part>, Vec<String>)> {
        let compile = |patterns: &[String]| patterns.iter().map(|it| NamePattern::new(it)).collect::<Result<Vec<_>>>();
        let (chosen, ignored) = (compile(&self.nodes)?, compile(&self.ignore)?);
        let (mut parts, mut warnings) = (Vec::new(), Vec::new());
        let mut unmatched: BTreeSet<&String> = self.nodes.iter().chain(&self.ignore).collect();
        for path in &self.files {
            let model = bakehouse_model::read(path, self.source.into(), inputs)?;
            let is_among = |patterns: &[NamePattern], instance: &Instance| {
                model.lineage(instance.node).any(|node| patterns.iter().any(|it| it.matches(&model.nodes[node].name)))
            };
            parts.extend(Part::all_of(&model, |it| {
                (chosen.is_empty() || is_among(&chosen, it)) && !is_among(&ignored, it)
            })?);
            unmatched.retain(|pattern| model.nodes_named(pattern).is_ok_and(|nodes| nodes.is_empty()));
            warnings.extend(model.warnings);
        }
        warnings.extend(unmatched.into_iter().map(|pattern| format!("no node's name matches `{pattern}`")));
        Ok((parts, warnings))
    }
}

impl HeightOptions {
    fn part(&self, path: &Path, bytes: &[u8]) -> Result<Part> {
        let terrain = Terrain {
            size_m: self.size.context("a height map does not say how large it is; give the metres with --size X,Z, and for integers --height-range LOW,HIGH")?,
            origin: self.origin.unwrap_or_default(),
            range_m: self.height_range,
            turn_degrees: self.turn.unwrap_or(0.0),
            flip_rows: self.flip_rows,
        };
        let heights = if let Some(sample_bytes) = raw_sample_bytes(path) {
            HeightMap::from_raw(bytes, RawLayout { sample_bytes, size: self.raw_size, big_endian: self.big_endian })
        } else {
            ensure!(
                self.raw_size.is_none() && !self.big_endian,
                "--raw-size and --big-endian are for raw files; leave them out"
            );
            HeightMap::from_image(&bakehouse_texture::decode(bytes)?)
        };
        heights?.placed(&terrain, path.display().to_string())
    }
}
