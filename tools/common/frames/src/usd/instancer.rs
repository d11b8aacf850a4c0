//! A `PointInstancer` as one mesh: a copy of a prototype at each of its points.

use std::borrow::Cow;
use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use bakehouse_files::text;
use glam::{DMat4, DQuat, Vec3};
use openusd::sdf::Value;
use openusd::usd::{Prim, Stage, TimeCode};

use super::select::{Purpose, list_children};
use super::shape::Shape;
use super::transform::PrimChain;
use super::values::{to_integers, to_quaternions, to_vectors, type_of};
use crate::sample::Sample;

/// In one frame. Copies multiply, so the file's size does not bound them.
const MAX_ELEMENTS: usize = 1 << 25;
/// The types of prim that a prototype may hold besides meshes, since they draw nothing.
const UNDRAWN_TYPES: [&str; 7] = ["", "Xform", "Scope", "GeomSubset", "Material", "Shader", "NodeGraph"];

pub struct Instancer {
    prim: Prim,
    /// Each one's meshes, with their prims up to its root.
    prototypes: Vec<Vec<(Shape, PrimChain)>>,
    inactive_ids: Vec<i64>,
}

impl Instancer {
    pub fn new(prim: &Prim) -> Result<Self> {
        let mut prototypes = Vec::new();
        for path in prim.relationship("prototypes").forwarded_targets()? {
            let place = format!("its prototype {:.200}", text::printable(path.as_str()));
            let root = find_prim(prim.stage(), path.as_str())?;
            let root = root.with_context(|| format!("{place} is missing; export the file again"))?;
            let mut meshes = Vec::new();
            collect_meshes(vec![root], Purpose::Default, &mut meshes).context(place)?;
            prototypes.push(meshes);
        }
        Ok(Self { prim: prim.clone(), prototypes, inactive_ids: read_inactive_ids(prim)? })
    }

    /// Those of its positions, or of whatever else has more.
    pub fn time_codes(&self) -> Result<Vec<f64>> {
        let own = ["scales", "orientations", "orientationsf", "positions"];
        let own = own.map(|name| self.prim.attribute(name).time_sample_times());
        let of_prototypes =
            self.prototypes.iter().flatten().flat_map(|(shape, chain)| [shape.time_codes(), chain.time_codes()]);
        let all: Vec<Vec<f64>> = of_prototypes.chain(own).collect::<Result<_>>()?;
        Ok(all.into_iter().max_by_key(Vec::len).unwrap_or_default())
    }

    pub fn read(&self, time: TimeCode) -> Result<Sample> {
        let value = |name: &str| self.prim.attribute(name).get_at::<Value>(time);
        let choices = to_integers(value("protoIndices")?);
        let positions = to_vectors(value("positions")?).unwrap_or_default();
        let rotations = to_quaternions(value("orientationsf")?.or(value("orientations")?));
        let scales = to_vectors(value("scales")?).unwrap_or_default();
        let velocities = to_vectors(value("velocities")?).unwrap_or_default();
        let ids = to_integers(value("ids")?);
        let count = choices.len();
        let fits = [rotations.len(), scales.len(), velocities.len(), ids.len()]
            .iter()
            .all(|&length| length == 0 || length == count);
        ensure!(positions.len() == count && fits, "the instancer's arrays differ in length; export the file again");

        let prototypes: Vec<Sample> =
            self.prototypes.iter().map(|meshes| merge(meshes, time)).collect::<Result<_>>()?;
        let prototype = |&choice: &i64| {
            let prototype = usize::try_from(choice).ok().and_then(|index| prototypes.get(index));
            prototype.with_context(|| format!("the instancer has no prototype {choice}; export the file again"))
        };
        let chosen: Vec<&Sample> = choices.iter().map(prototype).collect::<Result<_>>()?;
        let elements: usize = chosen.iter().map(|copy| copy.mesh.triangles.len().max(copy.mesh.positions.len())).sum();
        ensure!(
            elements <= MAX_ELEMENTS,
            "its copies have over {MAX_ELEMENTS} triangles or vertices; export them as points"
        );

        let hidden: HashSet<i64> =
            to_integers(value("invisibleIds")?).into_iter().chain(self.inactive_ids.iter().copied()).collect();
        let mut sample = Sample::default();
        for (index, prototype) in chosen.into_iter().enumerate() {
            if hidden.contains(&ids.get(index).copied().unwrap_or(index as i64)) {
                continue;
            }
            let scale = scales.get(index).copied().unwrap_or(Vec3::ONE).as_dvec3();
            let rotation = rotations.get(index).copied().unwrap_or(DQuat::IDENTITY);
            let matrix = DMat4::from_scale_rotation_translation(scale, rotation, positions[index].as_dvec3());
            sample.mesh.append(&prototype.clone().transformed(matrix)?.mesh);
            if let Some(&velocity) = velocities.get(index) {
                sample.velocities.get_or_insert_default().resize(sample.mesh.positions.len(), velocity);
            }
        }
        Ok(sample)
    }
}

/// Goes down name by name, since the library may never return from a path that leads nowhere.
fn find_prim(stage: &Stage, path: &str) -> Result<Option<Prim>> {
    let mut prim = stage.prim(openusd::sdf::Path::abs_root());
    for (depth, name) in path.trim_start_matches('/').split('/').enumerate() {
        let is_named = |child: &Prim| child.path().as_str().rsplit('/').next() == Some(name);
        let Some(child) = list_children(&prim, depth)?.into_iter().find(is_named) else { return Ok(None) };
        prim = child;
    }
    Ok(Some(prim))
}

/// The library composes only the metadata that it knows.
fn read_inactive_ids(prim: &Prim) -> Result<Vec<i64>> {
    let mut ids = Vec::new();
    for (layer, path) in prim.prim_stack()?.iter().rev() {
        let Some(layer) = prim.stage().layer(layer) else { continue };
        match layer.data().try_field(path, "inactiveIds")?.map(Cow::into_owned) {
            Some(Value::Int64ListOp(edits)) => ids = edits.compose_over(&ids),
            Some(list) => ids = to_integers(Some(list)),
            None => {}
        }
    }
    Ok(ids)
}

/// `lineage` is a prim, followed by its ancestors within the prototype.
fn collect_meshes(lineage: Vec<Prim>, inherited: Purpose, meshes: &mut Vec<(Shape, PrimChain)>) -> Result<()> {
    let prim = &lineage[0];
    let purpose = Purpose::of(prim, inherited)?;
    match type_of(prim)?.as_str() {
        _ if purpose != Purpose::Default => {}
        "Mesh" => meshes.push((Shape::new(prim)?, PrimChain::new(lineage.clone())?)),
        kind if UNDRAWN_TYPES.contains(&kind) => {}
        kind => bail!("an instancer's copies of a {kind:.40} are not read; export them as meshes, or as points"),
    }
    for child in list_children(prim, lineage.len())? {
        if child.is_loaded()? && child.specifier()? == Some(openusd::sdf::Specifier::Def) {
            collect_meshes([&[child], &lineage[..]].concat(), purpose, meshes)?;
        }
    }
    Ok(())
}

fn merge(meshes: &[(Shape, PrimChain)], time: TimeCode) -> Result<Sample> {
    let mut merged = Sample::default();
    for (shape, chain) in meshes {
        if chain.is_visible(time)? {
            merged.mesh.append(&shape.read(time)?.transformed(chain.matrix(time)?)?.mesh);
        }
    }
    Ok(merged)
}
