//! Fills a patch's outline with a constrained Delaunay triangulation, and adds vertices where the height is off
//! (Garland and Heckbert, "Fast Polygonal Approximation of Terrains and Height Fields", 1995).

use anyhow::{Result, bail};
use foldhash::{HashMap, HashMapExt};
use glam::{IVec2, Vec2};
use spade::handles::{FixedFaceHandle, FixedVertexHandle, InnerTag};
use spade::{ConstrainedDelaunayTriangulation, HasPosition, Point2, Triangulation};

use super::floors::{FULL, Floors};
use super::heights::Target;
use super::outline::{Beyond, Chain};
use super::patches::Patch;
use super::simplify::{Profile, find_corners};
use crate::label::Label;
use crate::lattice::UNITS_PER_CELL;
use crate::surface::{Face, Surface, Vertex};

type Cdt = ConstrainedDelaunayTriangulation<Vertex>;

/// For each edge of the outline, by its ends: the number of the label on its left, less that of the one on its right.
type Changes = HashMap<[FixedVertexHandle; 2], i32>;

impl HasPosition for Vertex {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        Point2::new(self.point.x.into(), self.point.y.into())
    }
}

pub fn fill(
    patch: &Patch,
    chains: &[Chain],
    floors: &Floors,
    targets: &[Target],
    labels: &[Label],
) -> Result<Surface<Label>> {
    let mut corners: Vec<Vec<usize>> = chains.iter().map(find_corners).collect();
    let (mut cdt, changes) = loop {
        match constrain(chains, &corners, floors, targets)? {
            Ok(done) => break done,
            Err(crossing) => split_lines_near(crossing, chains, &mut corners)?,
        }
    };
    refine_heights(&mut cdt, patch, floors, targets)?;

    let numbers = number_faces(&cdt, &changes);
    let faces = cdt.inner_faces().filter_map(|face| {
        let label = *labels.get(usize::try_from(numbers[face.fix().index()]? - 1).ok()?)?;
        Some(Face { corners: face.vertices().map(|vertex| vertex.fix().index() as u32), label })
    });
    Ok(Surface { faces: faces.collect(), vertices: cdt.vertices().map(|vertex| *vertex.data()).collect() })
}

/// The inner error is the ends of a line that crosses another.
fn constrain(
    chains: &[Chain],
    corners: &[Vec<usize>],
    floors: &Floors,
    targets: &[Target],
) -> Result<Result<(Cdt, Changes), [IVec2; 2]>> {
    let mut cdt = Cdt::new();
    let mut lines = Vec::new();
    for (chain, corners) in chains.iter().zip(corners) {
        let change = i32::from(chain.label) - if let Beyond::Label(other) = chain.beyond { other.into() } else { 0 };
        for ends in corners.windows(2) {
            let vertices = Profile { chain, floors, targets }.line([ends[0], ends[1]]);
            let handles = vertices.into_iter().map(|vertex| cdt.insert(vertex)).collect::<Result<Vec<_>, _>>()?;
            lines.extend(handles.windows(2).filter(|pair| pair[0] != pair[1]).map(|pair| (pair[0], pair[1], change)));
        }
    }
    let mut changes = Changes::with_capacity(2 * lines.len());
    for (from, to, change) in lines {
        let edges = cdt.try_add_constraint(from, to);
        if edges.is_empty() {
            return Ok(Err([from, to].map(|end| cdt.vertex(end).data().point)));
        }
        for edge in edges {
            let [from, to] = cdt.directed_edge(edge).vertices().map(|end| end.fix());
            *changes.entry([from, to]).or_default() += change;
            *changes.entry([to, from]).or_default() -= change;
        }
    }
    Ok(Ok((cdt, changes)))
}

/// The pixels' own outline never crosses itself, so halving the lines round a crossing ends it.
fn split_lines_near([from, to]: [IVec2; 2], chains: &[Chain], corners: &mut [Vec<usize>]) -> Result<()> {
    let mut has_split = false;
    for (chain, corners) in chains.iter().zip(corners).filter(|(chain, _)| chain.beyond != Beyond::Seam) {
        let is_near = |ends: &&[usize]| {
            let [start, end] = [ends[0], ends[1]].map(|index| chain.points[index].0);
            ends[1] - ends[0] > 1 && start.min(end).max(from.min(to)).cmple(start.max(end).min(from.max(to)) + 1).all()
        };
        let middles: Vec<usize> = corners.windows(2).filter(is_near).map(|ends| ends[0].midpoint(ends[1])).collect();
        has_split |= !middles.is_empty();
        corners.extend(middles);
        corners.sort_unstable();
    }
    if !has_split {
        bail!("an outline crosses itself, which is a fault in bake-nav; please report it");
    }
    Ok(())
}

fn refine_heights(cdt: &mut Cdt, patch: &Patch, floors: &Floors, targets: &[Target]) -> Result<()> {
    let mut faces: Vec<FixedFaceHandle<InnerTag>> = cdt.fixed_inner_faces().collect();
    while !faces.is_empty() {
        let corners = |face| cdt.face(face).vertices().map(|vertex| *vertex.data());
        let worst: Vec<Vertex> =
            faces.drain(..).filter_map(|face| worst_node(corners(face), patch, floors, targets)).collect();
        let count = cdt.num_vertices();
        for vertex in worst {
            cdt.insert(vertex)?;
        }
        let edges = cdt.vertices().skip(count).flat_map(|vertex| vertex.out_edges());
        faces.extend(edges.filter_map(|edge| Some(edge.face().as_inner()?.fix())));
        faces.sort_unstable();
        faces.dedup();
    }
    Ok(())
}

/// The middle of the cell under a triangle whose height is most out of tolerance. Cells that the outline cuts are
/// passed over.
fn worst_node(corners: [Vertex; 3], patch: &Patch, floors: &Floors, targets: &[Target]) -> Option<Vertex> {
    let [a, b, c] = corners.map(|corner| corner.point.as_vec2() / UNITS_PER_CELL as f32 - 0.5);
    let rises = Vec2::new(corners[1].height, corners[2].height) - corners[0].height;
    let gradient = ((b - a).perp() * rises.y - (c - a).perp() * rises.x) / (b - a).perp_dot(c - a);
    let mut worst = (0.0, None);
    for z in a.y.min(b.y).min(c.y).ceil() as i32..=a.y.max(b.y).max(c.y).floor() as i32 {
        let mut span = [f32::INFINITY, f32::NEG_INFINITY];
        for [from, to] in [[a, b], [b, c], [c, a]] {
            if from.y != to.y && (from.y - z as f32) * (to.y - z as f32) <= 0.0 {
                let x = from.x + (to.x - from.x) * (z as f32 - from.y) / (to.y - from.y);
                span = [span[0].min(x), span[1].max(x)];
            }
        }
        for cell in (span[0].ceil() as i32..=span[1].floor() as i32).map(|x| IVec2::new(x, z)) {
            let Some(node) = patch.at(cell).map(|node| node as usize) else { continue };
            let error = corners[0].height + gradient.dot(cell.as_vec2() - a) - targets[node].height;
            let excess = error.abs() - targets[node].tolerance;
            if excess > worst.0 && floors.masks[node] == FULL {
                worst = (excess, Some(node));
            }
        }
    }
    let node = worst.1?;
    let point = floors.nodes[node].cell * UNITS_PER_CELL + UNITS_PER_CELL / 2;
    Some(targets[node].vertex(&floors.nodes[node], point))
}

/// For each face, the number of its label, or zero outside the outline: the sum of the changes on the way from outside.
fn number_faces(cdt: &Cdt, changes: &Changes) -> Vec<Option<i32>> {
    let mut numbers = vec![None; cdt.num_all_faces()];
    let mut pending: Vec<_> = cdt.convex_hull().map(|edge| (edge.rev(), 0)).collect();
    while let Some((edge, behind)) = pending.pop() {
        let Some(face) = edge.face().as_inner().filter(|face| numbers[face.fix().index()].is_none()) else { continue };
        let number = behind + changes.get(&edge.vertices().map(|end| end.fix())).copied().unwrap_or(0);
        numbers[face.fix().index()] = Some(number);
        pending.extend([edge.next(), edge.prev()].map(|next| (next.rev(), number)));
    }
    numbers
}
