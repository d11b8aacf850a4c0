//! Navmeshes. Their counts are those of all agents together.

use anyhow::{Context, Result};
use bakehouse_nav_query::NavMesh;

use super::Subject;
use crate::facts::Facts;

pub fn measure_navmesh(subject: &Subject, facts: &mut Facts) -> Result<()> {
    let bytes = subject.inputs.read(subject.path)?;
    let name = || subject.path.display().to_string();
    let header = NavMesh::open_header(&bytes, None).with_context(name)?;
    let meshes = header.agents().iter().map(|agent| NavMesh::open(&bytes, Some(&agent.name)));
    let meshes = meshes.collect::<Result<Vec<_>, _>>().with_context(name)?;
    let sum = |count: fn(&NavMesh) -> usize| meshes.iter().map(count).sum::<usize>();
    let tiles = meshes.iter().flat_map(|mesh| (0..).map_while(|index| Some((mesh.agent(), mesh.tile(index)?))));
    let largest = tiles.max_by_key(|(_, tile)| tile.length);
    if let Some((agent, tile)) = largest {
        let [low, high] = tile.bounds;
        facts.places.insert("tile_bytes", format!("the tile of `{}` from {low:.0?} to {high:.0?}", agent.name));
    }
    facts.set("agents", header.agents().iter().map(|agent| agent.name.clone()).collect::<Vec<_>>());
    facts.set("gates", header.gates().len());
    facts.set("triangles", sum(|mesh| mesh.triangles().count()));
    facts.set("islands", sum(NavMesh::island_count));
    facts.set("links", sum(NavMesh::link_count));
    facts.set("tiles", sum(NavMesh::tile_count));
    facts.set("tile_bytes", largest.map_or(0, |(_, tile)| tile.length));
    Ok(())
}
