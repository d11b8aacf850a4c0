//! One image's chain of levels.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use bakehouse_command::Stages;
use bakehouse_texture::{Depth, Format, Image};

use crate::levels::{self, Recipe};
use crate::settings::{Channels, Filter, Role, Settings};
use crate::space::Space;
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
    pub given_levels: Vec<(String, Image)>,
}

/// A texture's levels, before any compression.
pub struct Chain {
    /// Largest first.
    pub levels: Vec<Image>,
    /// As given or chosen.
    pub role: Role,
    /// The filters of colour and alpha for each level; none for the first and for given ones.
    pub filters: Vec<Option<[Filter; 2]>>,
    pub space: Space,
    pub settings: Settings,
}

impl Sources {
    /// The role that these settings give the image, if it is to be stored in `format`.
    pub fn role(&self, settings: &Settings, format: Option<Format>) -> Role {
        let asks_for_another = settings.premultiply || self.normal_map.is_some();
        match settings.role {
            Some(role) => role,
            None if !asks_for_another && normal_map::is_normal_map(&self.image) => Role::Normal,
            None if matches!(format, Some(Format::Bc4 | Format::Bc5)) => Role::Data,
            None => Role::of(&self.image),
        }
    }
}

/// Makes a chain whose numbers are at least as fine as `depth`. Light is linear if that is floats, and else sRGB.
pub fn make(sources: Sources, role: Role, settings: &Settings, depth: Depth, stages: &Stages) -> Result<Chain> {
    let Sources { mut image, alpha, mut normal_map, given_levels } = sources;
    check(&image, alpha.as_ref(), normal_map.is_some(), role, settings)?;
    let mut sizes = levels::sizes(image.width, image.height);
    sizes.truncate(settings.levels.unwrap_or(usize::MAX));
    let given_levels = by_level(given_levels, &sizes)?;

    alpha.into_iter().for_each(|alpha| prepare::replace_alpha(&mut image, &alpha));
    normal_map.iter_mut().for_each(|map| prepare::mend_normals(map, false));
    let weighted = role.is_light() && !image.is_opaque();
    let space = Space { srgb: role.is_light() && depth != Depth::F32, weighted, normal: role == Role::Normal };
    let base = stages.run("prepare", || prepare::level(image, role, depth, space, settings));

    let recipe = Recipe { base: &base, normal_map: normal_map.as_ref().unwrap_or(&base), role, space, settings };
    let made = stages.run("filter", || recipe.make(sizes.len())).into_iter().map(|(level, used)| (level, Some(used)));
    let (mut levels, mut filters): (Vec<_>, Vec<_>) = [(base, None)].into_iter().chain(made).unzip();
    for (level, image) in given_levels {
        filters[level] = None;
        levels[level] = prepare::level(image, role, depth, space, settings);
    }
    if settings.premultiply {
        levels.iter_mut().for_each(|level| prepare::premultiply(level, space));
    }
    if settings.flip_v {
        levels.iter_mut().for_each(prepare::turn_over);
    }
    Ok(Chain { levels, role, filters, space, settings: settings.clone() })
}

fn check(image: &Image, alpha: Option<&Image>, has_normal_map: bool, role: Role, settings: &Settings) -> Result<()> {
    let (Image { width, height, .. }, layout) = (image, settings.layout());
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
    if settings.premultiply && !role.is_light() {
        bail!("--premultiply needs alpha to be opacity; use --role color, cutout or hdr");
    }
    match (settings.roughness, role, has_normal_map) {
        (None, _, false) | (Some(Channels::A), Role::Normal, _) | (Some(_), Role::Data, true) => Ok(()),
        _ => bail!("give --role normal --roughness a, or --role data --roughness CHANNEL --normal-map FILE"),
    }
}

fn by_level(given: Vec<(String, Image)>, sizes: &[(usize, usize)]) -> Result<BTreeMap<usize, Image>> {
    let mut levels = BTreeMap::new();
    for (name, image) in given {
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
