//! Parts some pieces in two, by the plane that leaves the least volume in the halves' bounds.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{DVec2, Vec2, Vec4};

use super::Piece;
use crate::air::Span;

/// An uneven split costs up to this share more. Round a ring no plane gains anything, and the middle one must win.
const IMBALANCE_COST: f32 = 0.1;
const BINS_PER_CELL: f32 = 2.0;

/// An upright prism with eight sides: the least and greatest coordinate along two axes and their diagonals.
#[derive(Clone, Copy)]
struct Octagon {
    min: Vec4,
    max: Vec4,
    span: Span,
    count: usize,
}

impl Octagon {
    const EMPTY: Self = Self {
        min: Vec4::INFINITY,
        max: Vec4::NEG_INFINITY,
        span: Span { low: f32::INFINITY, high: f32::NEG_INFINITY },
        count: 0,
    };

    fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            span: self.span.union(other.span),
            count: self.count + other.count,
        }
    }

    fn volume_m3(self) -> f32 {
        let Self { min, max, .. } = self;
        let [sum_min, sum_max, difference_min, difference_max] =
            [min.z, max.z, min.w, max.w].map(|along| along / FRAC_1_SQRT_2);
        let cuts = [
            max.x + max.y - sum_max,
            sum_min - min.x - min.y,
            max.x - min.y - difference_max,
            difference_min - min.x + max.y,
        ];
        ((max.x - min.x) * (max.y - min.y) - cuts.into_iter().map(|leg| leg * leg / 2.0).sum::<f32>())
            * self.span.height()
    }
}

/// None if they are all in one place.
pub fn split<'a>(pieces: &[&'a Piece], axis: DVec2, cell_m: f32) -> Option<[Vec<&'a Piece>; 2]> {
    let axis = axis.as_vec2();
    let project = |point: Vec2| {
        let [along, across] = [axis, axis.perp()].map(|axis| (point - pieces[0].centre).dot(axis));
        Vec4::new(along, across, (along + across) * FRAC_1_SQRT_2, (along - across) * FRAC_1_SQRT_2)
    };
    let bound = |piece: &&Piece| {
        let [min, max] = piece
            .points
            .iter()
            .map(|&point| project(point))
            .fold([Vec4::INFINITY, Vec4::NEG_INFINITY], |[min, max], it| [min.min(it), max.max(it)]);
        Octagon { min, max, span: piece.span, count: 1 }
    };
    let octagons: Vec<Octagon> = pieces.iter().map(bound).collect();

    // Four upright planes, and then floors and ceilings.
    let best_along = |key: usize| {
        let value = |piece: &Piece| match key {
            4 => piece.span.low,
            5 => piece.span.high,
            _ => project(piece.centre)[key],
        };
        let bins: Vec<i32> =
            pieces.iter().map(|piece| (value(piece) / cell_m * BINS_PER_CELL).floor() as i32).collect();
        let (cost, first_above) = sweep(&bins, &octagons)?;
        Some((cost, bins, first_above))
    };
    let (_, bins, first_above) = (0..6).filter_map(best_along).min_by(|a, b| a.0.total_cmp(&b.0))?;
    let half = |is_above: bool| {
        pieces
            .iter()
            .zip(&bins)
            .filter(|&(_, &bin)| (bin >= first_above) == is_above)
            .map(|(&piece, _)| piece)
            .collect()
    };
    Some([half(false), half(true)])
}

/// The least cost of a split between two bins, and the bin above it.
fn sweep(bins: &[i32], octagons: &[Octagon]) -> Option<(f32, i32)> {
    let first = *bins.iter().min()?;
    let mut binned = vec![Octagon::EMPTY; (bins.iter().max()? - first + 1) as usize];
    bins.iter()
        .zip(octagons)
        .for_each(|(bin, &octagon)| binned[(bin - first) as usize] = binned[(bin - first) as usize].union(octagon));
    let mut above = binned.clone();
    (1..above.len()).rev().for_each(|bin| above[bin - 1] = above[bin - 1].union(above[bin]));

    let mut below = Octagon::EMPTY;
    let costs = (1..binned.len()).map(|bin| {
        below = below.union(binned[bin - 1]);
        let imbalance = below.count.abs_diff(above[bin].count) as f32 / bins.len() as f32;
        ((below.volume_m3() + above[bin].volume_m3()) * (1.0 + IMBALANCE_COST * imbalance), first + bin as i32)
    });
    costs.min_by(|a, b| a.0.total_cmp(&b.0))
}
