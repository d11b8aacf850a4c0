//! Chooses one of many lights, by its power over its squared distance (Conty Estevez and Kulla 2018).

use bakehouse_geometry::Bounds;
use fastrand::Rng;
use glam::Vec3;

/// No light counts as nearer than this.
const MIN_DISTANCE_M: f32 = 0.1;

/// What the choice knows of a light.
#[derive(Clone, Copy)]
pub struct Source {
    pub bounds: Bounds,
    /// Its luminous intensity, in any unit that all share.
    pub power: f32,
    pub range_m: f32,
}

/// A balanced binary tree. Each node's left child follows it, and its right child follows all below the left one.
pub struct LightTree {
    nodes: Vec<Cluster>,
    /// The lights' indices in the order of the leaves, and the place of each light in that order.
    order: Vec<u32>,
    places: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Cluster {
    centre: Vec3,
    radius_squared: f32,
    power: f32,
    reach_squared: f32,
}

impl LightTree {
    pub fn new(sources: &[Source]) -> Self {
        let mut order: Vec<u32> = (0..sources.len() as u32).collect();
        let mut nodes = Vec::new();
        if !order.is_empty() {
            build(sources, &mut order, &mut nodes);
        }
        let mut places = vec![0; order.len()];
        (0..).zip(&order).for_each(|(place, &light)| places[light as usize] = place);
        Self { nodes, order, places }
    }

    /// A light's index, and the chance of that choice.
    #[inline]
    pub fn choose(&self, point: Vec3, random: &mut Rng) -> Option<(usize, f32)> {
        let (place, chance) = self.descend(point, |left_chance, _| random.f32() < left_chance)?;
        Some((self.order[place] as usize, chance))
    }

    /// The chance that [`Self::choose`] gives this light.
    pub fn chance(&self, point: Vec3, light: usize) -> f32 {
        let place = self.places[light] as usize;
        self.descend(point, |_, first_right| place < first_right).map_or(0.0, |(_, chance)| chance)
    }

    #[inline]
    fn descend(&self, point: Vec3, mut goes_left: impl FnMut(f32, usize) -> bool) -> Option<(usize, f32)> {
        let mut leaves = 0..self.order.len();
        let mut node = 0;
        let mut chance = 1.0;
        while leaves.len() > 1 {
            let half = leaves.len() / 2;
            let [left, right] = [1, 2 * half].map(|step| self.nodes[node + step].importance(point));
            let left_chance = Some(left / (left + right)).filter(|chance| !chance.is_nan())?;
            if goes_left(left_chance, leaves.start + half) {
                leaves.end = leaves.start + half;
                node += 1;
                chance *= left_chance;
            } else {
                leaves.start += half;
                node += 2 * half;
                chance *= 1.0 - left_chance;
            }
        }
        Some((leaves.next()?, chance))
    }
}

impl Cluster {
    #[inline]
    fn importance(&self, point: Vec3) -> f32 {
        let distance_squared = self.centre.distance_squared(point);
        if distance_squared > self.reach_squared { 0.0 } else { self.power / distance_squared.max(self.radius_squared) }
    }
}

fn build(sources: &[Source], lights: &mut [u32], nodes: &mut Vec<Cluster>) {
    let members = || lights.iter().map(|&light| sources[light as usize]);
    let bounds = members().map(|source| source.bounds).fold(Bounds::EMPTY, Bounds::union);
    let radius_m = (bounds.size().length() / 2.0).max(MIN_DISTANCE_M);
    let reach_m = radius_m + members().map(|source| source.range_m).fold(0.0, f32::max);
    nodes.push(Cluster {
        centre: bounds.centre(),
        radius_squared: radius_m * radius_m,
        power: members().map(|source| source.power).sum(),
        reach_squared: reach_m * reach_m,
    });
    if lights.len() > 1 {
        let axis = bounds.size().max_position();
        let along = |light: u32| sources[light as usize].bounds.centre()[axis];
        lights.sort_by(|&a, &b| along(a).total_cmp(&along(b)));
        let (left, right) = lights.split_at_mut(lights.len() / 2);
        build(sources, left, nodes);
        build(sources, right, nodes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chances_sum_to_one_and_favour_the_nearest_light() {
        let source = |x: u8| Source { bounds: Bounds::around([Vec3::X * f32::from(x)]), power: 1.0, range_m: 1e3 };
        let tree = LightTree::new(&[40, 0, 10, 30, 20].map(source));
        let point = Vec3::new(10.0, 1.0, 0.0);
        assert!(((0..5).map(|light| tree.chance(point, light)).sum::<f32>() - 1.0).abs() < 1e-6);
        assert!(tree.chance(point, 2) > 0.8);
        let (light, chance) = tree.choose(point, &mut Rng::with_seed(1)).unwrap();
        assert_eq!(chance, tree.chance(point, light));
    }
}
