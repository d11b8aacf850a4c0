//! The choice of one mesh or set of points among a stage's prims.

use anyhow::{Result, bail};
use openusd::usd::{Prim, Stage};

use super::nesting::MAX_DEPTH;

const MAX_LISTED: usize = 12;

/// The chosen prim, followed by its ancestors. Points are considered only if no mesh fits.
pub fn choose(stage: &Stage, wanted: Option<&str>) -> Result<Vec<Prim>> {
    let (mut prims, mut meshes, mut points) = (Vec::new(), Vec::new(), Vec::new());
    gather(&stage.prim(openusd::sdf::Path::abs_root()), 0, &mut prims)?;
    for prim in prims {
        match prim.type_name()?.as_ref().map(|name| name.as_str()) {
            Some("Mesh") => meshes.push(prim.path().as_str().to_owned()),
            Some("Points") => points.push(prim.path().as_str().to_owned()),
            _ => {}
        }
    }
    let fitting = |paths: &[String]| wanted.map_or_else(|| paths.to_vec(), |wanted| named(paths, wanted));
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
        ([], Some(wanted)) => bail!("no mesh is called `{wanted}`; choose one of {}", listed(&all)),
        (_, Some(wanted)) => {
            bail!("`{wanted}` fits {} meshes; choose one by its path: {}", chosen.len(), listed(&chosen))
        }
        (_, None) => bail!("the file holds {} meshes; choose one with --object: {}", chosen.len(), listed(&all)),
    }
}

/// The prims below one that take part in the scene. The library's own walk never ends on a name that reads as a path.
fn gather(parent: &Prim, depth: usize, prims: &mut Vec<Prim>) -> Result<()> {
    for name in parent.child_names()? {
        let (place, name) = (parent.path().as_str(), name.as_str());
        if name.is_empty() || name.contains(['/', '.', '{', '}', '[', ']']) {
            bail!("{place}: `{name}` is not a name for a prim; copy or export the file again");
        } else if depth == MAX_DEPTH {
            bail!("its prims nest over {MAX_DEPTH} deep; export the surface alone");
        }
    }
    for child in parent.children()? {
        if child.is_loaded()? && child.is_defined()? && !child.is_abstract()? {
            prims.push(child.clone());
            gather(&child, depth + 1, prims)?;
        }
    }
    Ok(())
}

/// Artists know a shape by its own name or its transform's. Failing those, any group above it will do.
fn named(paths: &[String], wanted: &str) -> Vec<String> {
    // Maya shows paths with bars, and Blender writes `Water.001` as `Water_001`.
    let wanted = wanted.replace('|', "/").replace([' ', '.', ':'], "_");
    let part = format!("/{}/", wanted.trim_matches('/'));
    let levels_below = |path: &String| {
        let path = format!("{path}/");
        let start = if wanted.starts_with('/') { path.starts_with(&part).then_some(0) } else { path.rfind(&part) }?;
        Some(path[start + part.len()..].matches('/').count().min(2))
    };
    let nearest = paths.iter().filter_map(levels_below).min();
    paths.iter().filter(|path| nearest.is_some() && levels_below(path) == nearest).cloned().collect()
}

fn listed(paths: &[String]) -> String {
    let mut shown = paths[..paths.len().min(MAX_LISTED)].to_vec();
    shown.extend((paths.len() > MAX_LISTED).then(|| format!("and {} more", paths.len() - MAX_LISTED)));
    shown.join(", ")
}
