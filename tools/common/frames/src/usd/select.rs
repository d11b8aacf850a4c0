//! Selects one mesh, set of points or instancer among a stage's prims.

use anyhow::{Result, bail};
use openusd::usd::{Prim, Stage, TimeCode};

use super::nesting::MAX_DEPTH;
use super::values::{to_token, to_vectors, type_of};

pub const INSTANCER: &str = "PointInstancer";
/// How many meshes an error lists.
const MAX_LISTED: usize = 12;
/// From this many levels above a shape, all groups match equally well. Nearer are the shape and its transform.
const GROUP_LEVEL: usize = 2;

/// What a prim is drawn for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The final picture: `default` or `render`.
    Default,
    /// A stand-in for that, or an aid such as a collider: `proxy` or `guide`.
    Preview,
}

impl Purpose {
    pub fn of(prim: &Prim, inherited: Self) -> Result<Self> {
        Ok(match to_token(prim.attribute("purpose").get()?).as_deref() {
            _ if type_of(prim)?.is_empty() => inherited,
            Some("proxy" | "guide") => Self::Preview,
            Some(_) => Self::Default,
            None => inherited,
        })
    }
}

/// Paths of prims, in the order in which they are preferred.
#[derive(Default)]
struct Candidates {
    meshes: Vec<String>,
    points_and_instancers: Vec<String>,
    /// These are read only by name.
    previews: Vec<String>,
}

/// The chosen prim, followed by its ancestors.
pub fn select_prim(stage: &Stage, wanted: Option<&str>) -> Result<Vec<Prim>> {
    let mut candidates = Candidates::default();
    candidates.collect(&stage.prim(openusd::sdf::Path::abs_root()), 0, Purpose::Default)?;
    let Candidates { mut meshes, points_and_instancers, previews } = candidates;
    // Beside an instancer, Blender writes a mesh without points.
    if !points_and_instancers.is_empty() {
        meshes.retain(|path| !is_always_empty(stage, path).unwrap_or(false));
    }
    let tiers = [meshes, points_and_instancers, previews];
    let fitting = |paths: &Vec<String>| wanted.map_or_else(|| paths.clone(), |wanted| filter_by_name(paths, wanted));
    let considered = &tiers[..tiers.len() - usize::from(wanted.is_none())];
    let chosen = considered.iter().map(fitting).find(|found| !found.is_empty()).unwrap_or_default();
    let all = tiers.concat();
    match (&chosen[..], wanted) {
        ([only], _) => {
            let ends = only.match_indices('/').skip(1).map(|(end, _)| end).chain([only.len()]);
            let mut lineage =
                ends.map(|end| Ok(stage.prim(openusd::sdf::path(&only[..end])?))).collect::<Result<Vec<_>>>()?;
            lineage.reverse();
            Ok(lineage)
        }
        _ if all.is_empty() => bail!("the file holds no mesh and no points; export the surface as polygons"),
        ([], Some(wanted)) => bail!("no mesh is called `{wanted}`; choose one of {}", list_paths(&all)),
        ([], None) => {
            bail!("the purpose of every mesh is proxy or guide; choose one with --object: {}", list_paths(&all))
        }
        (_, Some(wanted)) => {
            bail!("`{wanted}` fits {} meshes; choose one by its path: {}", chosen.len(), list_paths(&chosen))
        }
        (_, None) => bail!("the file holds {} meshes; choose one with --object: {}", chosen.len(), list_paths(&all)),
    }
}

fn is_always_empty(stage: &Stage, path: &str) -> Result<bool> {
    let points = stage.prim(openusd::sdf::path(path)?).attribute("points").query();
    for time in points.time_sample_times()?.into_iter().chain([0.0]) {
        if to_vectors(points.get_at(TimeCode::from(time))?).is_some_and(|points| !points.is_empty()) {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Candidates {
    /// Adds those below a prim that take part in the scene. What lies below an instancer is drawn only by it.
    fn collect(&mut self, parent: &Prim, depth: usize, inherited: Purpose) -> Result<()> {
        for child in list_children(parent, depth)? {
            if !(child.is_loaded()? && child.is_defined()?) || child.is_abstract()? {
                continue;
            }
            let purpose = Purpose::of(&child, inherited)?;
            let kind = type_of(&child)?;
            let path = child.path().as_str().to_owned();
            match kind.as_str() {
                "Mesh" | "Points" | INSTANCER if purpose == Purpose::Preview => self.previews.push(path),
                "Mesh" => self.meshes.push(path),
                "Points" | INSTANCER => self.points_and_instancers.push(path),
                _ => {}
            }
            if kind != INSTANCER {
                self.collect(&child, depth + 1, purpose)?;
            }
        }
        Ok(())
    }
}

/// The library's own walk never ends on a name that reads as a path.
pub fn list_children(parent: &Prim, depth: usize) -> Result<Vec<Prim>> {
    for name in parent.child_names()? {
        let place = parent.path().as_str();
        let name = name.as_str();
        if name.is_empty() || name.contains(['/', '.', '{', '}', '[', ']']) {
            bail!("{place}: `{name}` is not a name for a prim; copy or export the file again");
        } else if depth == MAX_DEPTH {
            bail!("its prims nest over {MAX_DEPTH} deep; export the surface alone");
        }
    }
    parent.children()
}

/// Matches a shape's own name or its transform's, or failing those the name of any group above it.
fn filter_by_name(paths: &[String], wanted: &str) -> Vec<String> {
    // Maya shows paths with bars, and Blender writes `Water.001` as `Water_001`.
    let wanted = wanted.replace('|', "/").replace([' ', '.', ':'], "_");
    let part = format!("/{}/", wanted.trim_matches('/'));
    let levels_below = |path: &String| {
        let path = format!("{path}/");
        let start = if wanted.starts_with('/') { path.starts_with(&part).then_some(0) } else { path.rfind(&part) }?;
        Some(path[start + part.len()..].matches('/').count().min(GROUP_LEVEL))
    };
    let nearest = paths.iter().filter_map(levels_below).min();
    paths.iter().filter(|path| nearest.is_some() && levels_below(path) == nearest).cloned().collect()
}

fn list_paths(paths: &[String]) -> String {
    let mut shown = paths[..paths.len().min(MAX_LISTED)].to_vec();
    shown.extend((paths.len() > MAX_LISTED).then(|| format!("and {} more", paths.len() - MAX_LISTED)));
    shown.join(", ")
}
