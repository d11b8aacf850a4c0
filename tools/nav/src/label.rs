//! What it takes to walk on a piece of ground.

use anyhow::{Result, bail};
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// No more gates than this come within an agent's radius of one point.
const MAX_OVERLAPPING_GATES: usize = 7;
const NO_GATE: u16 = u16::MAX;
pub const MAX_GATES: usize = NO_GATE as usize;

/// An area, and the gates that must be open.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd, Pod, Zeroable, Deserialize, Serialize)]
#[repr(C)]
pub struct Label {
    pub area: u16,
    /// Sorted.
    gates: [u16; MAX_OVERLAPPING_GATES],
}

impl Label {
    pub fn of_area(area: u16) -> Self {
        Self { area, gates: [NO_GATE; MAX_OVERLAPPING_GATES] }
    }

    pub fn with_gate(mut self, gate: u16) -> Result<Self> {
        if !self.gates.contains(&gate) {
            let Some(last) = self.gates.last_mut().filter(|last| **last == NO_GATE) else {
                bail!(
                    "more than {MAX_OVERLAPPING_GATES} gates are within an agent's radius of one point; put the \
                     parts of a door under one node, and make that the gate"
                );
            };
            *last = gate;
            self.gates.sort_unstable();
        }
        Ok(self)
    }

    /// With its area's number and its gates' looked up in these lists.
    pub fn renumbered(self, areas: &[u16], gates: &[u16]) -> Self {
        let mut gates = self.gates.map(|gate| if gate == NO_GATE { gate } else { gates[usize::from(gate)] });
        gates.sort_unstable();
        Self { area: areas[usize::from(self.area)], gates }
    }

    pub fn gates(&self) -> impl Iterator<Item = u16> {
        self.gates.into_iter().take_while(|&gate| gate != NO_GATE)
    }
}
