//! Joins pieces that were triangulated apart, where their edges run along the same line of the grid.

use bakehouse_geometry::UnionFind;
use foldhash::{HashMap, HashMapExt, HashSet};

use super::{Face, Surface};

/// An edge with no face across it, on a line of the grid.
#[derive(Clone, Copy)]
struct Seam {
    /// The axis that it runs along, and where it lies on the other.
    line: (usize, i32),
    /// Along that axis, the lower first.
    range: [i32; 2],
    /// Its ends, in that order.
    ends: [u32; 2],
    runs_forward: bool,
}

impl<L: Copy> Surface<L> {
    /// Lines are `spacing` units apart. Edges on one are joined where they overlap and differ by under `max_rise_m`.
    /// Each takes the other's vertices, so no vertex is left in the middle of an edge.
    pub fn stitch(&mut self, spacing: i32, max_rise_m: f32) {
        let mut seams = self.find_seams(spacing);
        seams.sort_unstable_by_key(|seam| (seam.line, seam.range, seam.ends));
        let mut sets = UnionFind::new(self.vertices.len());
        let mut splits: HashMap<[u32; 2], Vec<u32>> = HashMap::new();
        for (index, seam) in seams.iter().enumerate() {
            let overlapping =
                seams[index + 1..].iter().take_while(|other| other.line == seam.line && other.range[0] < seam.range[1]);
            for other in overlapping.filter(|other| other.runs_forward != seam.runs_forward) {
                let middle = f64::from(other.range[0]).midpoint(other.range[1].min(seam.range[1]).into());
                if (self.height_along(seam, middle) - self.height_along(other, middle)).abs() >= max_rise_m {
                    continue;
                }
                for (edge, partner) in [(seam, other), (other, seam)] {
                    for end in 0..2 {
                        if partner.range[end] == edge.range[end] {
                            sets.join(partner.ends[end], edge.ends[end]);
                        } else if (edge.range[0] + 1..edge.range[1]).contains(&partner.range[end]) {
                            let [low, high] = edge.ends;
                            let key = if edge.runs_forward { [low, high] } else { [high, low] };
                            splits.entry(key).or_default().push(partner.ends[end]);
                        }
                    }
                }
            }
        }

        for (&[from, _], inner) in &mut splits {
            inner.sort_unstable_by_key(|&vertex| ((self.point(vertex) - self.point(from)).abs().max_element(), vertex));
            inner.dedup_by(|later, earlier| {
                let is_same = self.point(*later) == self.point(*earlier);
                if is_same {
                    sets.join(*later, *earlier);
                }
                is_same
            });
        }
        let mut faces = Vec::with_capacity(self.faces.len() + splits.len());
        for &face in &self.faces {
            split_face(face, &splits, &mut faces);
        }
        let roots = sets.into_roots();
        faces.iter_mut().for_each(|face| face.corners = face.corners.map(|corner| roots[corner as usize]));
        self.faces = faces;
        self.drop_unused_vertices();
    }

    fn find_seams(&self, spacing: i32) -> Vec<Seam> {
        let on_line = |[from, to]: [u32; 2]| {
            let [start, end] = [from, to].map(|vertex| self.point(vertex));
            let axis = (0..2).find(|&axis| start[1 - axis] == end[1 - axis] && start[1 - axis] % spacing == 0)?;
            let runs_forward = start[axis] < end[axis];
            let ends = if runs_forward { [from, to] } else { [to, from] };
            Some(Seam {
                line: (axis, start[1 - axis]),
                range: ends.map(|vertex| self.point(vertex)[axis]),
                ends,
                runs_forward,
            })
        };
        let mut seams: Vec<Seam> = self.faces.iter().flat_map(Face::edges).filter_map(on_line).collect();
        let present: HashSet<_> = seams.iter().map(|seam| (seam.ends, seam.runs_forward)).collect();
        seams.retain(|seam| !present.contains(&(seam.ends, !seam.runs_forward)));
        seams
    }

    fn height_along(&self, seam: &Seam, place: f64) -> f32 {
        let [low, high] = seam.ends.map(|vertex| self.vertices[vertex as usize].height);
        low + (high - low) * ((place - f64::from(seam.range[0])) / f64::from(seam.range[1] - seam.range[0])) as f32
    }
}

/// Adds a face, or the fans that the vertices in its edges make of it.
fn split_face<L: Copy>(face: Face<L>, splits: &HashMap<[u32; 2], Vec<u32>>, faces: &mut Vec<Face<L>>) {
    let split = face.edges().into_iter().enumerate().find_map(|(edge, ends)| Some((edge, splits.get(&ends)?)));
    let Some((edge, inner)) = split else { return faces.push(face) };
    let [mut from, last, apex] = [0, 1, 2].map(|offset| face.corners[(edge + offset) % 3]);
    for &to in inner.iter().chain([&last]) {
        split_face(Face { corners: [from, to, apex], ..face }, splits, faces);
        from = to;
    }
}
