//! Carves away the space that viewers see through. What is left is the building with its rooms filled, whether or
//! not its pieces are closed.

use glam::{IVec3, Vec3};

use super::outline::close;
use super::quadric::Quadric;
use super::survey::{Shot, Survey};
use crate::source::Source;

/// Empty voxels on every side.
const MARGIN: i32 = 3;
/// Space is empty when this many views see it, so that a glimpse through a window does not tunnel into a room.
const WITNESSES: usize = 3;

pub struct Solid {
    pub size: IVec3,
    pub voxel: f32,
    /// Where the first voxel starts.
    pub corner: Vec3,
    /// One for solid, with X running fastest.
    pub voxels: Vec<u8>,
    /// For each voxel, an index into `skins`. The first is empty.
    pub skin_of: Vec<u32>,
    pub skins: Vec<Skin>,
}

/// The surface that was seen in a voxel.
#[derive(Clone, Copy, Default)]
pub struct Skin {
    pub planes: Quadric,
    pub sum: Vec3,
    pub count: f32,
}

impl Solid {
    #[inline]
    pub fn index(&self, at: IVec3) -> usize {
        ((at.z * self.size.y + at.y) * self.size.x + at.x) as usize
    }

    pub fn strides(&self) -> [usize; 3] {
        IVec3::AXES.map(|axis| self.index(axis))
    }
}

pub fn solid(source: &Source, survey: &Survey) -> Solid {
    let voxel = survey.pixel;
    let size = (source.bounds.size() / voxel).as_ivec3() + 1 + 2 * MARGIN;
    let count = size.element_product() as usize;
    let corner = source.bounds.min - MARGIN as f32 * voxel;
    let mut solid =
        Solid { size, voxel, corner, voxels: vec![1; count], skin_of: vec![0; count], skins: vec![Skin::default()] };
    survey.shots.iter().for_each(|shot| gather_skin(&mut solid, source, shot));
    flood(&mut solid, survey);
    let strides = solid.strides();
    close(&mut solid.voxels, &strides);
    solid
}

fn gather_skin(solid: &mut Solid, source: &Source, shot: &Shot) {
    for (at, &depth) in shot.depths.iter().enumerate().filter(|(_, depth)| depth.is_finite()) {
        let (origin, direction) = shot.view.ray(at % shot.view.width, at / shot.view.width);
        let point = origin + direction * depth;
        let voxel =
            ((point - solid.corner) / solid.voxel).as_ivec3().clamp(IVec3::splat(MARGIN), solid.size - MARGIN - 1);
        let voxel = solid.index(voxel);
        if solid.skin_of[voxel] == 0 {
            solid.skin_of[voxel] = solid.skins.len() as u32;
            solid.skins.push(Skin::default());
        }
        let skin = &mut solid.skins[solid.skin_of[voxel] as usize];
        skin.planes +=
            Quadric::plane(source.scene.mesh.area_normal(shot.triangles[at] as usize).normalize_or_zero(), point, 1.0);
        skin.sum += point;
        skin.count += 1.0;
    }
}

/// Empties what can be reached from outside. The inside is never looked at.
fn flood(solid: &mut Solid, survey: &Survey) {
    let (mut is_known, mut pending) = (vec![false; solid.voxels.len()], vec![IVec3::ZERO]);
    let mut shots: Vec<&Shot> = survey.shots.iter().collect();
    while let Some(at) = pending.pop() {
        let (index, centre) = (solid.index(at), solid.corner + (at.as_vec3() + 0.5) * solid.voxel);
        let is_margin = at.min_element() < MARGIN || (solid.size - at).min_element() <= MARGIN;
        if !is_margin && (solid.skin_of[index] != 0 || !is_seen(centre, &mut shots)) {
            continue;
        }
        solid.voxels[index] = 0;
        for next in IVec3::AXES.into_iter().rev().flat_map(|axis| [at + axis, at - axis]) {
            let is_inside = next.min_element() >= 0 && next.cmplt(solid.size).all();
            if is_inside && !std::mem::replace(&mut is_known[solid.index(next)], true) {
                pending.push(next);
            }
        }
    }
}

/// Moves the shots that see the point to the front, since they are likely to see the next one too.
#[inline]
fn is_seen(point: Vec3, shots: &mut [&Shot]) -> bool {
    let mut witnesses = 0;
    for index in 0..shots.len() {
        let Shot { view, depths, .. } = shots[index];
        let relative = view.relative(point);
        let pixel = (view.pixel(relative) + 0.5).as_uvec2();
        if relative.z
            < depths[(pixel.y as usize).min(view.height - 1) * view.width + (pixel.x as usize).min(view.width - 1)]
        {
            shots.swap(witnesses, index);
            witnesses += 1;
            if witnesses == WITNESSES {
                return true;
            }
        }
    }
    false
}
