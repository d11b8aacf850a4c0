//! What a module shows to the street, sampled on a grid.

use std::collections::BTreeMap;

use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_model::{Library, Prefab};
use glam::{Vec2, Vec3};

/// Samples along each side of the cell.
const SIDE: usize = 24;
/// So many columns at each end are taken to be plain wall.
const MARGIN: usize = 3;
/// A material with less of those columns is an insert's, however much of the middle it has.
const MIN_MARGIN_SHARE: f64 = 0.12;
/// What lies further from the wall's surface is trim or a recess.
const RELIEF_M: f32 = 0.015;

#[derive(Clone, Copy)]
struct Sample {
    z: f32,
    material: usize,
    is_front: bool,
    /// Of the first surface that cannot be seen through.
    opaque_z: Option<f32>,
}

/// A cell as seen from +Z, in rows from its foot.
pub struct DepthMap(Vec<Option<Sample>>);

fn share(hits: impl Iterator<Item = bool>) -> f64 {
    let (count, total) = hits.fold((0.0, 0.0), |(count, total), hit| (count + f64::from(hit), total + 1.0));
    count / f64::max(total, 1.0)
}

fn median_z(mut samples: Vec<&Sample>) -> Option<f32> {
    samples.sort_by(|a, b| a.z.total_cmp(&b.z));
    samples.get(samples.len() / 2).map(|sample| sample.z)
}

impl DepthMap {
    /// Of the cell that stands on the foot of a prefab's bounds, in the middle of their width.
    pub fn of(prefab: &Prefab, foot: Vec2, cell: Vec2, library: &Library) -> Self {
        let tracer = Tracer::new(&prefab.mesh());
        let materials = prefab.drawn().flat_map(|it| std::iter::repeat_n(it.material, it.mesh.triangles.len()));
        let materials: Vec<usize> = materials.collect();
        let start_z = prefab.bounds().max.z + 1.0;
        let sample = |index: usize| {
            let share = (Vec2::new((index % SIDE) as f32, (index / SIDE) as f32) + 0.5) / SIDE as f32;
            let ray = Ray::new((foot + (share - Vec2::X / 2.0) * cell).extend(start_z), Vec3::NEG_Z);
            let hit = tracer.nearest(&ray)?;
            let opaque =
                tracer.nearest_where(&ray, |hit| library.materials()[materials[hit.triangle as usize]].is_opaque());
            Some(Sample {
                z: start_z - hit.distance,
                material: materials[hit.triangle as usize],
                is_front: hit.front,
                opaque_z: opaque.map(|hit| start_z - hit.distance),
            })
        };
        Self((0..SIDE * SIDE).map(sample).collect())
    }

    /// Of all of a prefab.
    pub fn of_whole(prefab: &Prefab, library: &Library) -> Self {
        let bounds = prefab.bounds();
        Self::of(prefab, Vec2::new(bounds.centre().x, bounds.min.y), bounds.size().truncate(), library)
    }

    fn hits(&self) -> impl Iterator<Item = &Sample> {
        self.0.iter().flatten()
    }

    /// The samples at both ends, or all if those hit nothing.
    fn margins(&self) -> Vec<&Sample> {
        let ends = self.0.chunks(SIDE).flat_map(|row| row[..MARGIN].iter().chain(&row[SIDE - MARGIN..]));
        Some(ends.flatten().collect::<Vec<_>>())
            .filter(|ends| !ends.is_empty())
            .unwrap_or_else(|| self.hits().collect())
    }

    /// Where the wall's surface is.
    pub fn face_z(&self) -> Option<f32> {
        let material = self.material()?;
        median_z(self.margins().into_iter().filter(|sample| sample.material == material).collect())
    }

    /// Where most of what is seen is.
    pub fn median_z(&self) -> Option<f32> {
        median_z(self.hits().collect())
    }

    /// What the wall is made of: the commonest material that reaches its ends, where posts may have more room.
    pub fn material(&self) -> Option<usize> {
        let margins = self.margins();
        let mut counts = BTreeMap::<usize, usize>::new();
        self.hits().for_each(|sample| *counts.entry(sample.material).or_default() += 1);
        let at_ends = |material: usize| share(margins.iter().map(|sample| sample.material == material));
        let rank = |&(material, count): &(usize, usize)| {
            (at_ends(material) >= MIN_MARGIN_SHARE, at_ends(material) > 0.0, count)
        };
        counts.into_iter().max_by_key(rank).map(|(material, _)| material)
    }

    /// The share of the cell that is filled.
    pub fn coverage(&self) -> f64 {
        share(self.0.iter().map(Option::is_some))
    }

    /// The share of what is seen that is the back of a triangle.
    pub fn back_share(&self) -> f64 {
        share(self.hits().map(|sample| !sample.is_front))
    }

    /// The share of the cell's middle that is not plain wall, as a window or a door is not.
    pub fn opening_share(&self) -> f64 {
        let Some((face_z, material)) = self.face_z().zip(self.material()) else { return 1.0 };
        let rows = self.0.chunks(SIDE).skip(SIDE * 3 / 8).take(SIDE / 3);
        let middle = rows.flat_map(|row| &row[SIDE / 3..SIDE * 2 / 3]);
        share(middle.map(|sample| sample.is_none_or(|it| it.material != material || (it.z - face_z).abs() > RELIEF_M)))
    }

    /// How much this looks like a wall's front: first by the fronts of its faces, and then by its details.
    pub fn front_score(&self) -> f64 {
        4.0 * (1.0 - self.back_share()) + self.opening_share()
    }

    /// Where the furthest thing is that can be seen; `None` if one can see right through.
    pub fn deepest_z(&self) -> Option<f32> {
        self.0.iter().try_fold(f32::INFINITY, |deepest, sample| Some(deepest.min(sample.as_ref()?.opaque_z?)))
    }
}
