//! Which of an engine's nodes stand for which of a tome's objects, and which of them are in view.

use std::collections::HashMap;

use bakehouse_tome_query::{Camera, Error, Object, Scratch, Tome};

/// How far apart a node's box and its object's may be, for the rounding of both.
const MAX_GAP_M: f64 = 0.01;

/// The tome was baked from another level.
pub struct Mismatch;

pub struct Culling {
    tome: Tome,
    scratch: Scratch,
    pub closed_gates: Vec<bool>,
    objects_by_id: HashMap<u64, Vec<usize>>,
    nodes_by_object: Vec<Vec<usize>>,
    nodes: Vec<NodeState>,
}

struct NodeState {
    is_shown: bool,
    /// By a view of this frame.
    is_seen: bool,
}

impl Culling {
    pub fn open(file: &[u8]) -> Result<Self, Error> {
        let tome = Tome::open(file)?;
        let mut objects_by_id = HashMap::<_, Vec<_>>::new();
        for (index, object) in (0..).map_while(|index| tome.object(index)).enumerate() {
            objects_by_id.entry(object.id).or_default().push(index);
        }
        Ok(Self {
            scratch: Scratch::new(&tome, Scratch::DEFAULT_CELLS),
            closed_gates: vec![false; tome.gate_count()],
            objects_by_id,
            nodes_by_object: vec![Vec::new(); tome.object_count()],
            nodes: Vec::new(),
            tome,
        })
    }

    pub fn gate_ids(&self) -> impl Iterator<Item = u64> {
        (0..).map_while(|index| self.tome.gate(index)).map(|gate| gate.id)
    }

    /// Numbers a node that starts out shown, unless the tome has no object with its id.
    pub fn add_node(
        &mut self,
        id: u64,
        part: Option<u32>,
        name: &str,
        [low, high]: [[f64; 3]; 2],
    ) -> Option<Result<usize, Mismatch>> {
        let stands_for = |object: Object| {
            let [object_low, object_high] = object.bounds;
            let overlaps =
                |axis: usize| low[axis].max(object_low[axis]) <= high[axis].min(object_high[axis]) + MAX_GAP_M;
            (part.is_none() || part == object.part) && (name.is_empty() || name == object.name) && (0..3).all(overlaps)
        };
        let node = self.nodes.len();
        let mut is_matched = false;
        for &index in self.objects_by_id.get(&id)? {
            if self.tome.object(index).is_some_and(stands_for) {
                self.nodes_by_object[index].push(node);
                is_matched = true;
            }
        }
        self.nodes.extend(is_matched.then_some(NodeState { is_shown: true, is_seen: false }));
        Some(if is_matched { Ok(node) } else { Err(Mismatch) })
    }

    /// A view that has no camera, or that cannot be queried, sees everything.
    pub fn add_view(&mut self, camera: Option<&Camera>) {
        match camera.and_then(|camera| self.tome.query(camera, &self.closed_gates, &mut self.scratch).ok()) {
            Some(visibility) => {
                let seen = visibility.objects().iter().flat_map(|object| &self.nodes_by_object[object.index as usize]);
                seen.for_each(|&node| self.nodes[node].is_seen = true);
            }
            None => self.nodes.iter_mut().for_each(|node| node.is_seen = true),
        }
    }

    /// Each node that is to be shown or hidden for the views since the last call.
    pub fn take_changes(&mut self) -> impl Iterator<Item = (usize, bool)> {
        self.nodes.iter_mut().enumerate().filter_map(|(index, node)| {
            let is_seen = std::mem::take(&mut node.is_seen);
            (std::mem::replace(&mut node.is_shown, is_seen) != is_seen).then_some((index, is_seen))
        })
    }
}
