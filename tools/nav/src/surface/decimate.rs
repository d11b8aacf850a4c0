//! Removes each vertex that the outline, the labels and the heights can do without, and fills the hole (Schroeder, Zarge
//! and Lorensen, "Decimation of Triangle Meshes", 1992). Errors are measured from the first surface, so they do not add up.

use bakehouse_nav_query::plan::{nearest_on_segment, nearest_on_triangle};
use foldhash::{HashMap, HashMapExt};
use glam::{DVec2, IVec2};
use smallvec::SmallVec;

use super::{Face, Surface, turn};

/// Filling a hole takes the cube of its corners, and a vertex with this many faces is seldom needless.
const MAX_FACES_AT_VERTEX: usize = 48;

type Ring = SmallVec<[u32; 12]>;
type Triangles = SmallVec<[[u32; 3]; 12]>;

pub struct DecimationLimits {
    /// How far an outline, or a border between labels, may move.
    pub outline_units: f64,
    /// How far an outline may move where that only takes ground away. No way is ever closed by it.
    pub inward_units: f64,
    /// The least tolerance of heights. A vertex may have a larger one.
    pub height_m: f32,
    /// The side of a tile. Its border does not move.
    pub tile_units: i32,
    /// Whether the vertices on that border stay, as they must once the next tile has them too.
    pub keeps_border_vertices: bool,
}

#[derive(Clone, Copy)]
struct Sample {
    point: DVec2,
    height: f64,
    tolerance: f64,
}

/// The faces round a vertex from one outline or border to the next, or all the way round.
struct Sector<L> {
    /// The vertices round it, turning left.
    ring: Ring,
    label: L,
}

struct Decimator<'a, L> {
    surface: &'a mut Surface<L>,
    limits: &'a DecimationLimits,
    faces_at: Vec<Ring>,
    /// For each face, the points of the first surface that it stands for. `None` once it is gone.
    samples: Vec<Option<Vec<Sample>>>,
    /// The points that were taken out of each edge of an outline or border, by its ends, the lower first.
    passed: HashMap<[u32; 2], Vec<IVec2>>,
}

impl<L: Copy + Eq> Surface<L> {
    /// Vertices keep their indices, so those that were removed are left unused.
    pub fn decimate(&mut self, limits: &DecimationLimits) {
        let mut faces_at = vec![Ring::new(); self.vertices.len()];
        for (index, face) in self.faces.iter().enumerate() {
            face.corners.iter().for_each(|&corner| faces_at[corner as usize].push(index as u32));
        }
        let mut decimator = Decimator { surface: self, limits, faces_at, samples: Vec::new(), passed: HashMap::new() };
        decimator.samples = decimator.surface.faces.iter().map(|face| Some(decimator.first_samples(face))).collect();

        // The neighbours of a removed vertex wait for the next round, which thins the surface evenly.
        let mut last_changed = vec![0; decimator.faces_at.len()];
        for round in 1.. {
            let mut has_changed = false;
            for vertex in 0..last_changed.len() {
                if last_changed[vertex] == round - 1 {
                    for neighbour in decimator.remove(vertex as u32).into_iter().flatten() {
                        last_changed[neighbour as usize] = round;
                        has_changed = true;
                    }
                }
            }
            if !has_changed {
                break;
            }
        }
        decimator.shorten_edges();
        let mut samples = decimator.samples.into_iter();
        self.faces.retain(|_| samples.next().flatten().is_some());
    }
}

fn sorted([one, other]: [u32; 2]) -> [u32; 2] {
    [one.min(other), one.max(other)]
}

impl<L: Copy + Eq> Decimator<'_, L> {
    fn sample_between(&self, ends: [u32; 2]) -> Sample {
        let [from, to] = ends.map(|end| self.surface.vertices[end as usize]);
        Sample {
            point: from.point.as_dvec2().midpoint(to.point.as_dvec2()),
            height: from.height.midpoint(to.height).into(),
            tolerance: from.tolerance.max(to.tolerance).max(self.limits.height_m).into(),
        }
    }

    /// An edge that two faces share is sampled by one of them.
    fn first_samples(&self, face: &Face<L>) -> Vec<Sample> {
        face.edges().into_iter().filter(|[from, to]| from < to).map(|ends| self.sample_between(ends)).collect()
    }

    /// Returns the vertex's neighbours if it was removed.
    fn remove(&mut self, vertex: u32) -> Option<Ring> {
        let (sectors, ends) = self.sectors(vertex)?;
        let passed = match ends {
            Some(ends) => Some((sorted(ends), self.straighten(vertex, ends, sectors.len() == 1)?)),
            None => None,
        };

        let old_faces = self.faces_at[vertex as usize].clone();
        let mut samples = vec![self.sample_between([vertex; 2])];
        old_faces.iter().for_each(|&face| samples.extend(self.samples[face as usize].iter().flatten()));
        let longest = sectors.iter().map(|sector| sector.ring.len()).max()?;
        // The best shapes are tried first, and then each fan, of which one may follow a ridge.
        let (faces, owners) = [None].into_iter().chain((0..longest).map(Some)).find_map(|apex| {
            let mut faces: SmallVec<[Face<L>; 12]> = SmallVec::new();
            for Sector { ring, label } in &sectors {
                let triangles = apex.map_or_else(|| self.clip_ears(ring), |apex| self.fan(ring, apex))?;
                faces.extend(triangles.into_iter().map(|corners| Face { corners, label: *label }));
            }
            let owners: Vec<usize> = samples.iter().map(|sample| self.owner(sample, &faces)).collect::<Option<_>>()?;
            Some((faces, owners))
        })?;

        self.replace(&old_faces, &faces, samples.into_iter().zip(owners));
        self.passed.extend(passed);
        Some(sectors.into_iter().flat_map(|sector| sector.ring).collect())
    }

    /// Each sample comes with the index of its new face. There are no more new faces than old.
    fn replace(&mut self, old_faces: &[u32], faces: &[Face<L>], samples: impl Iterator<Item = (Sample, usize)>) {
        for &face in old_faces {
            self.samples[face as usize] = None;
            for corner in self.surface.faces[face as usize].corners {
                self.faces_at[corner as usize].retain(|other| *other != face);
            }
        }
        for (&slot, &face) in old_faces.iter().zip(faces) {
            self.surface.faces[slot as usize] = face;
            self.samples[slot as usize] = Some(Vec::new());
            face.corners.iter().for_each(|&corner| self.faces_at[corner as usize].push(slot));
        }
        for (sample, owner) in samples {
            self.samples[old_faces[owner] as usize].get_or_insert_default().push(sample);
        }
    }

    /// Filled holes leave long slivers, and every search that crosses them is slower for it.
    fn shorten_edges(&mut self) {
        let mut pending: Vec<u32> = (0..self.surface.faces.len() as u32).collect();
        while let Some(face) = pending.pop() {
            if self.samples[face as usize].is_some() {
                pending.extend((0..3).find_map(|edge| self.flip(face, edge)).into_iter().flatten());
            }
        }
    }

    /// Swaps an edge for the other diagonal of its two faces, if that is shorter and as true. Returns them if so.
    fn flip(&mut self, face: u32, edge: usize) -> Option<[u32; 2]> {
        let Face { corners, label } = self.surface.faces[face as usize];
        let [from, to, apex] = [0, 1, 2].map(|offset| corners[(edge + offset) % 3]);
        let face_with = |ends: [u32; 2]| {
            let mut faces = self.faces_at[ends[0] as usize].iter().copied();
            faces.find(|&other| self.surface.faces[other as usize].edges().contains(&ends))
        };
        let other = face_with([to, from]).filter(|&other| self.surface.faces[other as usize].label == label)?;
        let far =
            self.surface.faces[other as usize].corners.into_iter().find(|&corner| corner != from && corner != to)?;
        let length =
            |one, another| (self.surface.point(one) - self.surface.point(another)).as_i64vec2().length_squared();
        let faces = [[apex, from, far], [far, to, apex]].map(|corners| Face { corners, label });
        let is_better = length(apex, far) < length(from, to) && faces.iter().all(|face| self.turns_left(face.corners));
        if !is_better || face_with([apex, far]).or(face_with([far, apex])).is_some() {
            return None;
        }
        let samples: Vec<Sample> =
            [face, other].iter().flat_map(|&old| self.samples[old as usize].iter().flatten()).copied().collect();
        let owners: Vec<usize> = samples.iter().map(|sample| self.owner(sample, &faces)).collect::<Option<_>>()?;
        self.replace(&[face, other], &faces, samples.into_iter().zip(owners));
        Some([face, other])
    }

    /// The holes that a vertex would leave, and its two neighbours along an outline or border if it is on one.
    /// `None` where more than two such lines meet.
    #[expect(clippy::type_complexity, reason = "it is taken apart at once")]
    fn sectors(&self, vertex: u32) -> Option<(SmallVec<[Sector<L>; 2]>, Option<[u32; 2]>)> {
        let faces = &self.faces_at[vertex as usize];
        if faces.is_empty() || faces.len() > MAX_FACES_AT_VERTEX {
            return None;
        }
        let far_edge = |&face: &u32| {
            let Face { corners: [a, b, c], label } = self.surface.faces[face as usize];
            (
                if a == vertex {
                    [b, c]
                } else if b == vertex {
                    [c, a]
                } else {
                    [a, b]
                },
                label,
            )
        };
        let edges: SmallVec<[([u32; 2], L); 12]> = faces.iter().map(far_edge).collect();
        let is_start =
            |&&([from, _], label): &&([u32; 2], L)| !edges.iter().any(|&([_, to], other)| to == from && other == label);
        let starts: SmallVec<[_; 4]> = edges.iter().filter(is_start).collect();
        let follow = |&([first, second], label): &([u32; 2], L)| {
            let after = |&at: &u32| {
                edges.iter().find(|&&([from, _], other)| from == at && other == label).map(|edge| edge.0[1])
            };
            let rest = std::iter::successors(Some(second), after).take_while(|&next| next != first).take(edges.len());
            Sector { ring: [first].into_iter().chain(rest).collect(), label }
        };
        let ends_of = |sector: &Sector<L>| [sector.ring[0], sector.ring[sector.ring.len() - 1]];
        let sectors: SmallVec<[_; 2]> =
            starts.iter().copied().chain(&edges[..usize::from(starts.is_empty())]).map(follow).collect();
        let corner_count: usize = sectors.iter().map(|sector| sector.ring.len()).sum();
        let ends = (!starts.is_empty()).then(|| ends_of(&sectors[0]));
        let is_simple = match &sectors[..] {
            [_] => true,
            [one, other] => ends_of(one).into_iter().eq(ends_of(other).into_iter().rev()),
            _ => false,
        };
        let has_faces = sectors.iter().all(|sector| sector.ring.len() >= 3);
        (is_simple && has_faces && corner_count == edges.len() + starts.len()).then_some((sectors, ends))
    }

    /// The points that a straight edge between two neighbours would stand for, if it is near enough to all of them.
    fn straighten(&self, vertex: u32, ends: [u32; 2], is_outline: bool) -> Option<Vec<IVec2>> {
        let point = self.surface.point(vertex);
        let [from, to] = ends.map(|end| self.surface.point(end));
        for axis in (0..2).filter(|&axis| point[axis] % self.limits.tile_units == 0) {
            if self.limits.keeps_border_vertices || from[axis] != point[axis] || to[axis] != point[axis] {
                return None;
            }
        }
        let is_near = |point: &IVec2| {
            let is_cut_off = is_outline && turn(from, to, *point) > 0;
            let limit = if is_cut_off { self.limits.inward_units } else { self.limits.outline_units };
            let point = point.as_dvec2();
            nearest_on_segment(from.as_dvec2(), to.as_dvec2(), point).distance(point) <= limit
        };
        let is_joined = |&face: &u32| self.surface.faces[face as usize].corners.contains(&ends[1]);
        if !is_near(&point) || self.faces_at[ends[0] as usize].iter().any(is_joined) {
            return None;
        }
        let earlier = ends.iter().filter_map(|&end| self.passed.get(&sorted([vertex, end]))).flatten();
        let points: Vec<IVec2> = earlier.copied().chain([point]).collect();
        points.iter().all(is_near).then_some(points)
    }

    fn turns_left(&self, corners: [u32; 3]) -> bool {
        let [a, b, c] = corners.map(|corner| self.surface.point(corner));
        turn(a, b, c) > 0
    }

    fn fan(&self, ring: &[u32], apex: usize) -> Option<Triangles> {
        let triangle = |index: usize| [0, index, index + 1].map(|offset| ring[(apex + offset) % ring.len()]);
        (1..ring.len() - 1).map(|index| Some(triangle(index)).filter(|&corners| self.turns_left(corners))).collect()
    }

    /// Cuts off the ear with the shortest base, again and again.
    fn clip_ears(&self, ring: &[u32]) -> Option<Triangles> {
        let mut ring = Ring::from_slice(ring);
        let mut triangles = Triangles::new();
        while ring.len() >= 3 {
            let ear = |tip: usize| [ring.len() - 1, 0, 1].map(|offset| ring[(tip + offset) % ring.len()]);
            let is_empty = |&tip: &usize| {
                let [a, b, c] = ear(tip).map(|corner| self.surface.point(corner));
                let mut others =
                    ring.iter().filter(|other| !ear(tip).contains(other)).map(|&other| self.surface.point(other));
                turn(a, b, c) > 0
                    && !others.any(|point| turn(a, b, point) >= 0 && turn(b, c, point) >= 0 && turn(c, a, point) >= 0)
            };
            let base = |&tip: &usize| {
                (self.surface.point(ear(tip)[0]) - self.surface.point(ear(tip)[2])).as_i64vec2().length_squared()
            };
            let tip = (0..ring.len()).filter(is_empty).min_by_key(base)?;
            triangles.push(ear(tip));
            ring.remove(tip);
        }
        Some(triangles)
    }

    /// The index of the face that is nearest to a sample, if its height is right there.
    fn owner(&self, sample: &Sample, faces: &[Face<L>]) -> Option<usize> {
        let nearest = |face: &Face<L>| {
            let corners = face.corners.map(|corner| self.surface.corner(corner));
            nearest_on_triangle(corners.map(|corner| corner.0), corners.map(|corner| corner.1), sample.point)
        };
        let holds = |face: &Face<L>| {
            face.edges().iter().all(|ends| {
                let [from, to] = ends.map(|end| self.surface.point(end).as_dvec2());
                (to - from).perp_dot(sample.point - from) >= 0.0
            })
        };
        let distance = |index: usize| nearest(&faces[index]).0.distance_squared(sample.point);
        let closest = || (0..faces.len()).min_by(|&one, &other| distance(one).total_cmp(&distance(other)));
        let owner = faces.iter().position(holds).or_else(closest)?;
        ((nearest(&faces[owner]).1 - sample.height).abs() <= sample.tolerance).then_some(owner)
    }
}
