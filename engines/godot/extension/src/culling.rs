//! Which of an engine's nodes stand for which of a tome's objects, and which of them are in view.

use std::collections::BTreeMap;

use bakehouse_tome_query::{Camera, DepthBuffer, Error, Scratch, Tome};

/// How far a vertex may be outside its object's box, for the rounding of both: so much, and this share of its place.
const MAX_GAP_M: f64 = 0.01;
const ROUNDING: f64 = 1e-6;

/// What became of a node that was offered.
pub enum Outcome {
    Added,
    /// The tome has no object with its id and name.
    NotATarget,
    /// The tome has it in another place.
    Mismatch,
}

pub struct Culling {
    tome: Tome,
    scratch: Scratch,
    pub closed_gates: Vec<bool>,
    /// By id and part.
    objects: BTreeMap<(u64, Option<u32>), Vec<usize>>,
    nodes_by_object: Vec<Vec<usize>>,
    nodes: Vec<NodeState>,
    depth: DepthBuffer,
    pub boxes: Vec<MovingBox>,
}

/// The bounds, in this frame, of something that the tome does not list.
pub struct MovingBox {
    pub low: [f64; 3],
    pub high: [f64; 3],
    pub is_seen: bool,
}

struct NodeState {
    is_shown: bool,
    /// By a view of this frame.
    is_seen: bool,
}

impl Culling {
    pub fn open(file: &[u8]) -> Result<Self, Error> {
        let tome = Tome::open(file)?;
        let mut objects = BTreeMap::<_, Vec<_>>::new();
        for (index, object) in (0..).map_while(|index| tome.object(index)).enumerate() {
            objects.entry((object.id, object.part)).or_default().push(index);
        }
        Ok(Self {
            scratch: Scratch::new(&tome, Scratch::DEFAULT_CELLS),
            closed_gates: vec![false; tome.gate_count()],
            objects,
            nodes_by_object: vec![Vec::new(); tome.object_count()],
            nodes: Vec::new(),
            depth: DepthBuffer::new(),
            boxes: Vec::new(),
            tome,
        })
    }

    pub fn gate_ids(&self) -> impl Iterator<Item = u64> {
        (0..).map_while(|index| self.tome.gate(index)).map(|gate| gate.id)
    }

    /// Gives the next number to a node that stands for some of the tome's objects. It starts out shown.
    pub fn add_node(&mut self, id: u64, part: Option<u32>, name: &str, vertices: &[[f64; 3]]) -> Outcome {
        let parts = (id, part)..=(id, part.or(Some(u32::MAX)));
        let indices = self.objects.range(parts).flat_map(|(_, indices)| indices);
        let candidates = indices.filter_map(|&index| Some((index, self.tome.object(index)?)));
        let objects: Vec<_> = candidates.filter(|(_, object)| object.name == name).collect();
        if objects.is_empty() {
            return Outcome::NotATarget;
        }
        let is_inside = |vertex: &[f64; 3]| objects.iter().any(|(_, object)| contains(object.bounds, vertex));
        if !vertices.iter().all(is_inside) {
            return Outcome::Mismatch;
        }
        for (index, _) in objects {
            self.nodes_by_object[index].push(self.nodes.len());
        }
        self.nodes.push(NodeState { is_shown: true, is_seen: false });
        Outcome::Added
    }

    pub fn unmatched_names(&self) -> impl Iterator<Item = &str> {
        let unmatched = self.nodes_by_object.iter().enumerate().filter(|(_, nodes)| nodes.is_empty());
        unmatched.filter_map(|(index, _)| Some(self.tome.object(index)?.name))
    }

    /// A view that has no camera, or that cannot be queried, sees everything.
    pub fn add_view(&mut self, camera: Option<&Camera>) {
        let queried = camera.and_then(|camera| self.tome.query(camera, &self.closed_gates, &mut self.scratch).ok());
        let Some(visibility) = queried else {
            self.nodes.iter_mut().for_each(|node| node.is_seen = true);
            self.boxes.iter_mut().for_each(|bounds| bounds.is_seen = true);
            return;
        };
        let seen = visibility.objects().iter().flat_map(|object| &self.nodes_by_object[object.index as usize]);
        seen.for_each(|&node| self.nodes[node].is_seen = true);
        if !self.boxes.is_empty() {
            visibility.draw_depth(&mut self.depth);
        }
        for bounds in self.boxes.iter_mut().filter(|bounds| !bounds.is_seen) {
            bounds.is_seen = self.depth.is_box_visible(bounds.low, bounds.high);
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

fn contains([low, high]: [[f64; 3]; 2], point: &[f64; 3]) -> bool {
    (0..3).all(|axis| {
        let gap = MAX_GAP_M + ROUNDING * point[axis].abs();
        (low[axis] - gap..=high[axis] + gap).contains(&point[axis])
    })
}
