//! Tells whether there is a way at all, without looking at a polygon.

use crate::Scratch;
use crate::filter::Ground;

impl Ground<'_> {
    /// Whether one zone leads to another, were all tiles loaded.
    pub fn leads_to(&self, from: u32, to: u32, scratch: &mut Scratch) -> bool {
        let tables = &self.mesh.tables;
        if from == to || tables.zones[from as usize].group != tables.zones[to as usize].group {
            return from == to;
        }
        let Scratch { zones, is_zone_seen, .. } = scratch;
        zones.push(from);
        is_zone_seen[from as usize] = true;
        let mut next = 0;
        while let Some(&zone) = zones.get(next).filter(|_| !is_zone_seen[to as usize]) {
            next += 1;
            let first = tables.passages.partition_point(|passage| passage.from < zone);
            for passage in tables.passages[first..].iter().take_while(|passage| passage.from == zone) {
                let labels = [passage.label, tables.zones[passage.to as usize].label];
                if !is_zone_seen[passage.to as usize] && labels.into_iter().all(|label| self.cost(label).is_some()) {
                    is_zone_seen[passage.to as usize] = true;
                    zones.push(passage.to);
                }
            }
        }
        let is_reached = is_zone_seen[to as usize];
        zones.drain(..).for_each(|zone| is_zone_seen[zone as usize] = false);
        is_reached
    }
}
