//! One tile's nodes, and their links to each other and to the next tiles.

use std::ops::Range;

use bakehouse_geometry::UnionFind;
use glam::IVec2;

use super::columns::{Columns, Side, Span, tile_columns};
use super::layers::{Layer, Surroundings, find_layers};
use super::{BLOCK_COLUMNS, Grid, Link, Node, TILE_COLUMNS};
use crate::Kind;
use crate::acoustics::Caster;

/// Floors of one block share their layers if nothing higher than this parts them.
const MAX_STEP_M: f32 = 1.0;
/// A link is clear if it is open over this share of the lower node's height.
const MIN_CLEAR_SHARE: f32 = 0.6;

pub struct Tile {
    columns: Columns,
    /// Block by block.
    pub nodes: Vec<Node>,
    /// For each span, from the bottom up.
    nodes_of_span: Vec<Range<u32>>,
}

impl Tile {
    pub fn new(grid: Grid, tile: IVec2, caster: &mut Caster) -> Self {
        let columns = Columns::new(grid, tile * TILE_COLUMNS, caster);
        let mut tile = Self { nodes: Vec::new(), nodes_of_span: vec![0..0; columns.spans.len()], columns };
        for first in tile_columns(tile.columns.first).filter(|column| column % BLOCK_COLUMNS == IVec2::ZERO) {
            tile.add_block(grid, first, caster);
        }
        tile
    }

    /// A span under a roof is a node of its own, since doors are narrow. Under the sky, a block's columns share nodes.
    fn add_block(&mut self, grid: Grid, first: IVec2, caster: &mut Caster) {
        let block = first / BLOCK_COLUMNS;
        let mut open_spans = Vec::new();
        for bit in 0..(BLOCK_COLUMNS * BLOCK_COLUMNS) as u32 {
            for index in self.columns.range(Node::column_of(block, bit)) {
                let span = self.columns.spans[index];
                if span.is_roofed() {
                    let surroundings = Surroundings { kind: Kind::Room, width_m: 0.0, enclosure: 1.0 };
                    self.nodes_of_span[index] = self.push(block, 1 << bit, [Layer { span, storey: 0, surroundings }]);
                } else {
                    open_spans.push(OpenSpan { bit, column: Node::column_of(block, bit), index, span });
                }
            }
        }

        let roots = join_floors(grid, &open_spans, caster);
        for root in (0..roots.len() as u32).filter(|&index| roots[index as usize] == index) {
            let members =
                || open_spans.iter().zip(&roots).filter(move |(_, own)| **own == root).map(|(member, _)| member);
            let sum: IVec2 = members().map(|member| member.column - first).sum();
            let count = members().count() as i32;
            let Some(middle) = members().min_by_key(|member| ((member.column - first) * count - sum).length_squared())
            else {
                continue;
            };
            let mut layers = find_layers(grid.point(middle.column, middle.span.low), caster);
            layers[0].span.low = members().map(|member| member.span.low).fold(f32::MAX, f32::min);
            let nodes = self.push(block, members().map(|member| 1 << member.bit).sum(), layers);
            members().for_each(|member| self.nodes_of_span[member.index] = nodes.clone());
        }
    }

    fn push(&mut self, block: IVec2, mask: u16, layers: impl IntoIterator<Item = Layer>) -> Range<u32> {
        let first = self.nodes.len() as u32;
        self.nodes.extend(layers.into_iter().map(|layer| Node { block, mask, layer }));
        first..self.nodes.len() as u32
    }

    /// The links from its nodes upward, and toward +X and +Z. `tiles` has this one and the next along each of those
    /// axes, each with the index of its first node.
    pub fn link(&self, grid: Grid, own_first: u32, tiles: [Option<(&Self, u32)>; 2], caster: &mut Caster) -> Vec<Link> {
        let mut links = Vec::new();
        for column in tile_columns(self.columns.first) {
            let stack = self.columns.range(column).rev().flat_map(|span| self.nodes_of_span[span].clone());
            for (lower, upper) in stack.clone().zip(stack.skip(1)) {
                let y = self.nodes[lower as usize].layer.span.high;
                if self.nodes[lower as usize].kind() != Kind::Room || self.columns.skylights.contains(&(column, y)) {
                    let area_m2 = grid.cell_m * grid.cell_m;
                    links.push(Link {
                        nodes: [own_first + lower, own_first + upper],
                        axis: 1,
                        is_clear: true,
                        area_m2,
                        y,
                    });
                }
            }
            for (step, next_tile) in IVec2::AXES.into_iter().zip(tiles) {
                let is_own = ((column + step) - self.columns.first).max_element() < TILE_COLUMNS;
                let Some((other, other_first)) = (if is_own { Some((self, own_first)) } else { next_tile }) else {
                    continue;
                };
                self.link_columns(grid, column, step, other, caster, |link| {
                    links.push(Link { nodes: [own_first + link.nodes[0], other_first + link.nodes[1]], ..link });
                });
            }
        }
        links.sort_by_key(|link| (link.nodes, link.axis));
        links.dedup_by(|later, kept| {
            let is_same = (later.nodes, later.axis) == (kept.nodes, kept.axis);
            if is_same {
                kept.area_m2 += later.area_m2;
                kept.is_clear |= later.is_clear;
            }
            is_same
        });
        links.shrink_to_fit();
        links
    }

    fn link_columns(
        &self,
        grid: Grid,
        column: IVec2,
        step: IVec2,
        other: &Self,
        caster: &mut Caster,
        mut add: impl FnMut(Link),
    ) {
        let next = column + step;
        for (own_span, other_span) in
            self.columns.range(column).flat_map(|own| other.columns.range(next).map(move |it| (own, it)))
        {
            let own_nodes = self.nodes_of_span[own_span].clone();
            let other_nodes = other.nodes_of_span[other_span].clone();
            let is_open = |tile: &Self, node: u32| tile.nodes[node as usize].kind() == Kind::Open;
            let is_same = std::ptr::eq(self, other) && own_nodes == other_nodes;
            if is_same || (is_open(self, own_nodes.start) && is_open(other, other_nodes.start)) {
                continue;
            }
            let spans = [self.columns.spans[own_span], other.columns.spans[other_span]];
            let Some(side) = Side::between(grid, [column, next], spans, caster) else { continue };
            for (a, b) in own_nodes.flat_map(|a| other_nodes.clone().map(move |b| (a, b))) {
                let [one, two] = [self.nodes[a as usize].layer.span, other.nodes[b as usize].layer.span];
                let open = side.open.overlap(one).overlap(two);
                let open_m = open.height() * side.share;
                if open.is_roofed() && open_m > 0.0 {
                    let is_clear = open_m >= MIN_CLEAR_SHARE * one.height().min(two.height());
                    add(Link {
                        nodes: [a, b],
                        axis: 2 * step.y as u8,
                        is_clear,
                        area_m2: open_m * grid.cell_m,
                        y: open.low.midpoint(open.high),
                    });
                }
            }
        }
    }
}

/// A span under the sky.
struct OpenSpan {
    bit: u32,
    column: IVec2,
    index: usize,
    span: Span,
}

/// For each span, the first of those that share its floor.
fn join_floors(grid: Grid, spans: &[OpenSpan], caster: &mut Caster) -> Vec<u32> {
    let mut floors = UnionFind::new(spans.len());
    for (a, one) in (0..).zip(spans) {
        for (b, other) in (0..).zip(spans).filter(|(_, other)| IVec2::AXES.contains(&(other.column - one.column))) {
            let lowest = one.span.low.min(other.span.low);
            let is_level = |side: Side| side.open.low - lowest <= MAX_STEP_M;
            if floors.root(a) != floors.root(b)
                && Side::between(grid, [one.column, other.column], [one.span, other.span], caster).is_some_and(is_level)
            {
                floors.join(a, b);
            }
        }
    }
    floors.into_roots()
}
