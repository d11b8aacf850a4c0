//! One image's chain of levels.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use bakehouse_command::Stages;
use bakehouse_texture::{Depth, Format, Image, level_sizes};

use crate::downsample::Downsampler;
use crate::filter_space::FilterSpace;
use crate::settings::{Channels, Filter, Role, Settings};
use crate::{normal_map, prepare};

/// The images that one chain is made from.
pub struct Sources {
    /// Level 0.
    pub image: Image,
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

impl Sources {
    /// The role that these settings give the image, if it is to be stored in `format`.
    pub fn choose_role(&self, settings: &Settings, format: Option<Format>) -> Role {
        // These options are errors for a normal map, so they show that the image is not one.
        let rules_out_normal = settings.premultiply || self.normal_map.is_some();
        match settings.role {
            Some(role) => role,
            None if !rules_out_normal && normal_map::is_normal_map(&self.image) => Role::Normal,
            None if matches!(format, Some(Format::Bc4 | Format::Bc5)) => Role::Data,
            None => Role::for_colour_image(&self.image),
        }
    }
}

/// Builds a chain of at least the precision `depth`. Colour is linear if that is floats, and otherwise sRGB.
pub fn build(sources: Sources, role: Role, settings: &Settings, depth: Depth, stages: &Stages) -> Result<Chain> {
    let Sources { mut image, alpha, mut normal_map, custom_levels } = sources;
    check_settings(&image, alpha.as_ref(), normal_map.is_some(), role, settings)?;
    let sizes: Vec<_> = level_sizes(image.width, image.height).take(settings.levels.unwrap_or(usize::MAX)).collect();
    let custom_levels = assign_custom_levels(custom_levels, &sizes)?;

    if let Some(alpha) = alpha {
        prepare::replace_alpha(&mut image, &alpha);
    }
    if let Some(normal_map) = &mut normal_map {
        prepare::reconstruct_missing_z(normal_map);
    }
    let space = FilterSpace {
        srgb: role.is_colour() && depth != Depth::F32,
        alpha_weighted: role.is_colour() && !image.is_opaque(),
        normal: role == Role::Normal,
    };
    let base = stages.run("prepare", || prepare::prepare_level(image, role, depth, space, settings));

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
            prepare::flip_vertically(level);
        }
    }
    Ok(Chain { levels, role, filters, space, settings: settings.clone() })
}

fn check_settings(
    image: &Image,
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
    if layout.x.cells > *width || layout.y.cells > *height {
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
