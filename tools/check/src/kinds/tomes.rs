//! Visibility tomes.

use anyhow::{Context, Result};
use bakehouse_tome_query::{Tile, Tome};

use super::Subject;
use crate::facts::Facts;

pub fn measure_tome(subject: &Subject, facts: &mut Facts) -> Result<()> {
    let tome = Tome::open(&subject.inputs.read(subject.path)?).with_context(|| subject.path.display().to_string())?;
    // The coarser tiles repeat the cells of the finest.
    let finest =
        (0..tome.tile_count()).filter(|&index| tome.tile_info(index).is_some_and(|info| info.place.level == 0));
    let tiles = || finest.clone().filter_map(|index| tome.tile(index));
    let portals = |tile: &Tile| (0..tile.cells().len()).map(|cell| tile.portals(cell).len()).sum::<usize>();
    let sizes =
        (0..).map_while(|index| tome.tile_info(index)).map(|info| (info.bytes.end - info.bytes.start, info.bounds));
    let largest = sizes.max_by_key(|&(bytes, _)| bytes);
    if let Some((_, [low, high])) = largest {
        facts.places.insert("tile_bytes", format!("the tile from {low:.0?} to {high:.0?}"));
    }
    facts.set("objects", tome.object_count());
    facts.set("gates", tome.gate_count());
    facts.set("tiles", tiles().count());
    facts.set("tile_bytes", largest.map_or(0, |(bytes, _)| bytes));
    facts.set("cells", tiles().map(|tile| tile.cells().len()).sum::<usize>());
    facts.set("portals", tiles().map(portals).sum::<usize>());
    Ok(())
}
