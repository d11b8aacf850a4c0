//! One image's chain of levels.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use bakehouse_command::Stages;
use bakehouse_texture::filter::Kernel;
use bakehouse_texture::{Depth, Image, level_sizes};

use crate::downsample::Downsampler;
use crate::filter_space::FilterSpace;
use crate::prepare;
use crate::pyramid::Pyramid;
use crate::resize::settings_for_resizing;
use crate::settings::{Channels, Filter, Role, Settings};

/// The images that go into a chain beside its main one.
#[derive(Default)]
pub struct Companions {
    /// An image of the same size to take alpha from.
    pub alpha: Option<Image>,
    /// The normals for [`Settings::roughness`], where the image is not itself the normal map.
    pub normal_map: Option<Image>,
    /// Levels that an artist made, each with a name for errors. Their sizes say which levels they are.
    pub custom_levels: Vec<(String, Image)>,
}

/// A texture's levels, before any compression.
pub struct Chain {
    /// Largest first.
    pub levels: Vec<Image>,
    /// From `--role`, or else chosen from the image.
    pub role: Role,
    /// The filters of colour and alpha for each level; none for level 0 and for custom levels.
    pub filters: Vec<Option<[Filter; 2]>>,
    pub space: FilterSpace,
    pub settings: Settings,
}

impl Companions {
    pub fn is_empty(&self) -> bool {
        self.alpha.is_none() && self.normal_map.is_none() && self.custom_levels.is_empty()
    }
}

/// Builds a chain that starts at `size`, of at least the precision `depth`. Colour is linear if that is floats, and
/// otherwise sRGB.
pub fn build(
    mut image: Image,
    companions: Companions,
    size: [usize; 2],
    role: Role,
    settings: &Settings,
    depth: Depth,
    stages: &Stages,
) -> Result<Chain> {
    let Companions { alpha, mut normal_map, custom_levels } = companions;
    check_settings(&image, size, alpha.as_ref(), normal_map.is_some(), role, settings)?;
    let sizes: Vec<_> = level_sizes(size[0], size[1]).take(settings.levels.unwrap_or(usize::MAX)).collect();
    let custom_levels = assign_custom_levels(custom_levels, &sizes)?;

    if let Some(alpha) = alpha {
        prepare::replace_alpha(&mut image, &alpha);
    }
    if let Some(normal_map) = &mut normal_map {
        normal_map.reconstruct_missing_z();
    }
    let space = FilterSpace {
        srgb: role.is_colour() && !depth.is_float(),
        alpha_weighted: role.is_colour() && !image.is_opaque(),
        normal: role == Role::Normal,
    };
    let mut base = stages.run("prepare", || prepare::prepare_level(image, role, depth, space, settings));
    if size != [base.width, base.height] {
        base = stages.run("resize", || resize(&base, &mut normal_map, sizes[0], role, space, settings));
    }

    let downsampler =
        Downsampler { base: &base, normal_map: normal_map.as_ref().unwrap_or(&base), role, space, settings };
    let smaller_levels = stages.run("filter", || downsampler.build_levels(&sizes));
    let mut levels = vec![base];
    let mut filters = vec![None];
    for (level, used) in smaller_levels {
        levels.push(level);
        filters.push(Some(used));
    }
    for (index, image) in custom_levels {
        levels[index] = prepare::prepare_level(image, role, depth, space, settings);
        filters[index] = None;
    }

    for level in &mut levels {
        if settings.premultiply {
            prepare::premultiply(level, space);
        }
        if settings.flip_v {
            level.flip_vertically();
        }
    }
    Ok(Chain { levels, role, filters, space, settings: settings.clone() })
}

/// Filters a source to level 0 as a level is filtered, so that it keeps its coverage and gains roughness. The normals
/// for roughness shrink with it, so that what they lose here is not counted again below.
fn resize(
    source: &Image,
    normal_map: &mut Option<Image>,
    size: (usize, usize),
    role: Role,
    space: FilterSpace,
    settings: &Settings,
) -> Image {
    let settings = &settings_for_resizing(settings, role);
    // Light is what comes in the largest images, and has no coverage or roughness that needs a third copy.
    let is_light = role == Role::Hdr && source.depth().is_float() && settings.cutoff.is_none();
    if is_light && settings.filters(role, 1) == [Some(Filter::Box); 2] {
        return Pyramid::new(source, space, Kernel::Box, settings.layout()).into_level(size);
    }
    let downsampler =
        Downsampler { base: source, normal_map: normal_map.as_ref().unwrap_or(source), role, space, settings };
    let (resized, _) = downsampler.build_levels(&[(source.width, source.height), size]).remove(0);
    if let Some(normals) = normal_map {
        let mut pyramid = Pyramid::new(normals, FilterSpace::NORMALS, Kernel::Box, settings.layout());
        let means = pyramid.downsample_to((size.0.min(normals.width), size.1.min(normals.height)));
        *normals = Image::from_fn(means.width, means.height, means.depth(), |x, y| {
            FilterSpace::NORMALS.store(means.get(x, y))
        });
    }
    resized
}

fn check_settings(
    image: &Image,
    size: [usize; 2],
    alpha: Option<&Image>,
    has_normal_map: bool,
    role: Role,
    settings: &Settings,
) -> Result<()> {
    let Image { width, height, .. } = image;
    let layout = settings.layout();
    if let Some(alpha) = alpha.filter(|alpha| (alpha.width, alpha.height) != (*width, *height)) {
        bail!(
            "it is {width} x {height}, but the --alpha image is {} x {}; make them one size",
            alpha.width,
            alpha.height
        );
    }
    let [width, height] = [size[0].min(*width), size[1].min(*height)];
    if layout.x.cells > width || layout.y.cells > height {
        bail!("{width} x {height} texels cannot hold {} x {} cells; check --cells", layout.x.cells, layout.y.cells);
    }
    if settings.flip_green && role != Role::Normal {
        bail!("--flip-green is for normal maps; add --role normal");
    }
    if settings.premultiply && !role.is_colour() {
        bail!("--premultiply needs alpha to be opacity; use --role color, cutout or hdr");
    }
    match (settings.roughness, role, has_normal_map) {
        (None, _, false) | (Some(Channels::A), Role::Normal, _) | (Some(_), Role::Data, true) => Ok(()),
        _ => bail!("give --role normal --roughness a, or --role data --roughness CHANNEL --normal-map FILE"),
    }
}

/// Finds the level that each custom image replaces, by its size.
fn assign_custom_levels(
    custom_levels: Vec<(String, Image)>,
    sizes: &[(usize, usize)],
) -> Result<BTreeMap<usize, Image>> {
    let mut levels = BTreeMap::new();
    for (name, image) in custom_levels {
        let Image { width, height, .. } = image;
        let Some(level) = (1..sizes.len()).find(|&level| sizes[level] == (width, height)) else {
            let known: Vec<String> = sizes[1..].iter().map(|(width, height)| format!("{width} x {height}")).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            bail!("{name} is {width} x {height}, which is no level below the first; those are: {known}");
        };
        if levels.insert(level, image).is_some() {
            bail!("{name} is the second image for level {level}; give only one");
        }
    }
    Ok(levels)
}
