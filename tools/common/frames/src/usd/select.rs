//! Selects one mesh or set of points among a stage's prims.

use anyhow::{Result, bail};
use openusd::usd::{Prim, Stage};

use super::nesting::MAX_DEPTH;

/// How many meshes an error lists.
const MAX_LISTED: usize = 12;
/// From this many levels above a shape, all groups match equally well. Nearer are the shape and its transform.
const GROUP_LEVEL: usize = 2;

/// The chosen prim, followed by its ancestors. Points are considered only if no mesh fits.
pub fn select_prim(stage: &Stage, wanted: Option<&str>) -> Result<Vec<Prim>> {
    let mut prims = Vec::new();
    let mut meshes = Vec::new();
    let mut points = Vec::new();
    collect_prims(&stage.prim(openusd::sdf::Path::abs_root()), 0, &mut prims)?;
    for prim in prims {
        match prim.type_name()?.as_ref().map(|name| name.as_str()) {
            Some("Mesh") => meshes.push(prim.path().as_str().to_owned()),
            Some("Points") => points.push(prim.path().as_str().to_owned()),
            _ => {}
        }
    }
    let fitting = |paths: &[String]| wanted.map_or_else(|| paths.to_vec(), |wanted| filter_by_name(paths, wanted));
    let chosen = Some(fitting(&meshes)).filter(|found| !found.is_empty()).unwrap_or_else(|| fitting(&points));
    let all = [meshes, points].concat();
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
        (_, Some(wanted)) => {
            bail!("`{wanted}` fits {} meshes; choose one by its path: {}", chosen.len(), list_paths(&chosen))
        }
        (_, None) => bail!("the file holds {} meshes; choose one with --object: {}", chosen.len(), list_paths(&all)),
    }
}

/// The prims below one that take part in the scene. The library's own walk never ends on a name that reads as a path.
fn collect_prims(parent: &Prim, depth: usize, prims: &mut Vec<Prim>) -> Result<()> {
    for name in parent.child_names()? {
        let place = parent.path().as_str();
        let name = name.as_str();
        if name.is_empty() || name.contains(['/', '.', '{', '}', '[', ']']) {
            bail!("{place}: `{name}` is not a name for a prim; copy or export the file again");
        } else if depth == MAX_DEPTH {
            bail!("its prims nest over {MAX_DEPTH} deep; export the surface alone");
        }
    }
    for child in parent.children()? {
        if child.is_loaded()? && child.is_defined()? && !child.is_abstract()? {
            prims.push(child.clone());
            collect_prims(&child, depth + 1, prims)?;
        }
    }
    Ok(())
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
