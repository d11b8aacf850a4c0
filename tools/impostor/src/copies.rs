//! Finds the buildings that are another one moved, turned about +Y or scaled, so that they share its impostor.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use bakehouse_command::Stages;
use bakehouse_model::{Material, Primitive, Reflectance, TextureSlot};
use blake3::{Hash, Hasher};
use glam::{DAffine3, DQuat, DVec3};

use crate::buildings::{Building, Buildings, drawn};

/// How far a copy's outline points may be off, as a share of its size. Exporters round to 32 bits.
const TOLERANCE: f64 = 2e-5;

pub struct Census {
    /// The buildings that are no copy.
    pub originals: Vec<usize>,
    /// About how far it is across each of those, in metres.
    pub diagonals_m: Vec<f64>,
    /// For each building.
    pub entries: Vec<Entry>,
    /// The factor that emissive maps are stored under; at least one.
    pub brightest_emission: f32,
}

pub struct Entry {
    pub name: String,
    pub pivot: DVec3,
    /// An index into [`Census::originals`].
    pub draft: usize,
    /// From the original's place in the world to this one's.
    pub from_original: Similarity,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Similarity {
    pub scale: f64,
    pub rotation: DQuat,
    pub translation: DVec3,
}

struct Fingerprint {
    /// Of everything but where the vertices are.
    look: Hash,
    /// The means of short runs of vertices, which take less room than the vertices and move when any one does.
    points: Vec<DVec3>,
    pivot: DVec3,
    emission: f32,
}

impl Census {
    pub fn take(buildings: &dyn Buildings, stages: &Stages) -> Result<Self> {
        let names = buildings.names();
        let prints =
            stages.each("read", names.len(), |at| Fingerprint::of(&buildings.load(at)?, &names[at], buildings))?;
        let (mut originals, mut entries) = (Vec::<usize>::new(), Vec::new());
        for (building, print) in prints.iter().enumerate() {
            let mut alike = originals.iter().enumerate().filter(|&(_, &original)| prints[original].look == print.look);
            let found =
                alike.find_map(|(draft, &original)| Some((draft, fit(&prints[original].points, &print.points)?)));
            let (draft, from_original) = found.unwrap_or_else(|| {
                originals.push(building);
                (originals.len() - 1, Similarity::NONE)
            });
            entries.push(Entry { name: names[building].clone(), pivot: print.pivot, draft, from_original });
        }
        let diagonals_m = originals.iter().map(|&original| prints[original].diagonal_m()).collect();
        let brightest_emission = prints.iter().map(|it| it.emission).fold(1.0, f32::max);
        Ok(Self { originals, diagonals_m, entries, brightest_emission })
    }
}

impl Similarity {
    pub const NONE: Self = Self { scale: 1.0, rotation: DQuat::IDENTITY, translation: DVec3::ZERO };

    pub fn affine(self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(DVec3::splat(self.scale), self.rotation, self.translation)
    }
}

impl Fingerprint {
    fn diagonal_m(&self) -> f64 {
        let corner = |further: fn(DVec3, DVec3) -> DVec3| self.points.iter().copied().reduce(further);
        corner(DVec3::min).zip(corner(DVec3::max)).map_or(0.0, |(low, high)| low.distance(high))
    }

    fn of(building: &Building, name: &str, buildings: &dyn Buildings) -> Result<Self> {
        let model = &building.model;
        let seen = || drawn(model, &building.pieces);
        ensure!(seen().next().is_some(), "{}: `{name}` draws no triangles; leave it out", model.path.display());
        let (mut images, mut looks) = (BTreeMap::new(), BTreeMap::new());
        for index in building.materials() {
            let mut hasher = Hasher::new();
            let mut material = Material { name: String::new(), ..model.materials[index].clone() };
            for slot in slots(&mut material) {
                let image = std::mem::take(&mut slot.image);
                if let std::collections::btree_map::Entry::Vacant(entry) = images.entry(image) {
                    entry.insert(blake3::hash(&buildings.image_bytes(model, image)?));
                }
                hasher.update(images[&image].as_bytes());
            }
            looks.insert(index, hasher.update(format!("{material:?}").as_bytes()).finalize());
        }
        let mut look = Hasher::new();
        for (piece, primitive) in seen() {
            look.update(looks[&primitive.material].as_bytes()).update(&[u8::from(piece.transform.determinant() < 0.0)]);
            hash_attributes(primitive, &mut look);
        }
        let proxy = || building.proxy.iter().flat_map(|(model, pieces)| drawn(model, pieces));
        proxy().for_each(|(_, primitive)| _ = look.update(bytemuck::cast_slice(&primitive.mesh.triangles)));

        let vertices = seen().chain(proxy()).flat_map(|(piece, primitive)| {
            primitive.mesh.positions.iter().map(|position| piece.transform.transform_point3(position.as_dvec3()))
        });
        let vertices: Vec<DVec3> = vertices.collect();
        let points = vertices.chunks((vertices.len() / 1024).clamp(1, 16)).map(uneven_mean).collect();
        let emission = looks.keys().map(|&index| model.materials[index].emissive.max_element()).fold(0.0, f32::max);
        Ok(Self { look: look.finalize(), points, pivot: building.pivot, emission })
    }
}

/// Later points count for more, so that a piece that grows about its middle still moves the mean.
fn uneven_mean(points: &[DVec3]) -> DVec3 {
    let weighted = points.iter().zip(1..).map(|(point, rank)| *point * f64::from(rank));
    weighted.sum::<DVec3>() / (points.len() * (points.len() + 1) / 2) as f64
}

fn hash_attributes(primitive: &Primitive, hasher: &mut Hasher) {
    hasher.update(&primitive.mesh.triangles.len().to_le_bytes());
    hasher.update(bytemuck::cast_slice(&primitive.mesh.triangles));
    primitive.uv_sets.iter().for_each(|set| _ = hasher.update(bytemuck::cast_slice(set)));
    primitive.colour_sets.iter().take(1).for_each(|set| _ = hasher.update(bytemuck::cast_slice(set)));
}

fn slots(material: &mut Material) -> impl Iterator<Item = &mut TextureSlot> {
    let reflectance = match &mut material.reflectance {
        Reflectance::MetallicRoughness { metallic_texture, roughness_texture, .. } => {
            [metallic_texture.as_mut(), roughness_texture.as_mut()]
        }
        Reflectance::SpecularGlossiness { texture, .. } => [texture.as_mut(), None],
    };
    material.transmission_texture = None;
    let others = [
        &mut material.base_colour_texture,
        &mut material.opacity_texture,
        &mut material.emissive_texture,
        &mut material.normal_texture,
        &mut material.occlusion_texture,
    ];
    others.into_iter().map(Option::as_mut).chain(reflectance).flatten()
}

/// The upright similarity that takes each point to its partner, if there is one.
fn fit(from: &[DVec3], to: &[DVec3]) -> Option<Similarity> {
    let mean = |points: &[DVec3]| points.iter().sum::<DVec3>() / points.len() as f64;
    let (from_mean, to_mean) = (mean(from), mean(to));
    let pairs = || from.iter().zip(to).map(|(a, b)| (*a - from_mean, *b - to_mean));
    let sum = |term: fn(DVec3, DVec3) -> f64| pairs().map(|(a, b)| term(a, b)).sum::<f64>();
    let angle = libm::atan2(sum(|a, b| a.z * b.x - a.x * b.z), sum(|a, b| a.x * b.x + a.z * b.z));
    let scale = (sum(|_, b| b.length_squared()) / sum(|a, _| a.length_squared())).sqrt();
    let rotation = if angle.abs() < 1e-6 { DQuat::IDENTITY } else { DQuat::from_rotation_y(angle) };
    let scale = if (scale - 1.0).abs() < 1e-6 { 1.0 } else { scale };
    let size = 2.0 * pairs().map(|(_, b)| b.length()).fold(0.0, f64::max);
    let allowed = TOLERANCE * size + f64::from(f32::EPSILON) * (from_mean.length() * scale + to_mean.length());
    let matches =
        from.len() == to.len() && scale > 0.0 && pairs().all(|(a, b)| (rotation * a * scale).distance(b) <= allowed);
    matches.then(|| Similarity { scale, rotation, translation: to_mean - rotation * from_mean * scale })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moved_turned_and_scaled_set_is_a_copy_but_a_tilted_or_edited_one_is_not() {
        let from = [DVec3::ZERO, DVec3::X * 3.0, DVec3::new(1.0, 4.0, 2.0), DVec3::Z];
        let place = Similarity { scale: 2.0, rotation: DQuat::from_rotation_y(1.0), translation: DVec3::splat(70.0) };
        let mut to = from.map(|point| place.affine().transform_point3(point));
        assert!(fit(&from, &to).unwrap().affine().abs_diff_eq(place.affine(), 1e-9));
        assert_eq!(fit(&from, &from.map(|point| DQuat::from_rotation_x(0.1) * point)), None);
        to[2].y += 0.01;
        assert_eq!(fit(&from, &to), None);
    }
}
