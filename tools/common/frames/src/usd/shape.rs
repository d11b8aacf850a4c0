//! A `Mesh` or `Points` prim, in its own space.

use anyhow::{Result, ensure};
use bakehouse_geometry::polygons::Polygons;
use openusd::sdf::Value;
use openusd::usd::{AttributeQuery, Prim, TimeCode};

use super::values::{to_integers, to_token, to_vectors, type_of};
use crate::sample::Sample;

/// What binds a mesh to blend shapes or to a skeleton.
const DEFORMERS: [(&str, &str); 2] = [("skel:blendShapes", "blend shapes"), ("primvars:skel:jointIndices", "skinning")];

pub struct Shape {
    is_particles: bool,
    is_left_handed: bool,
    points: AttributeQuery,
    velocities: [AttributeQuery; 2],
    corner_counts: AttributeQuery,
    corners: AttributeQuery,
    holes: AttributeQuery,
}

impl Shape {
    pub fn new(prim: &Prim) -> Result<Self> {
        for (name, kind) in DEFORMERS {
            let is_bound = prim.attribute(name).get::<Value>()?.is_some();
            ensure!(!is_bound, "deformation by {kind} is not read; export the deformed points");
        }
        let query = |name: &str| prim.attribute(name).query();
        Ok(Self {
            is_particles: type_of(prim)? == "Points",
            is_left_handed: to_token(prim.attribute("orientation").get()?).as_deref() == Some("leftHanded"),
            points: query("points"),
            velocities: [query("velocities"), query("primvars:velocity")],
            corner_counts: query("faceVertexCounts"),
            corners: query("faceVertexIndices"),
            holes: query("holeIndices"),
        })
    }

    pub fn time_codes(&self) -> Result<Vec<f64>> {
        self.points.time_sample_times()
    }

    pub fn read(&self, time: TimeCode) -> Result<Sample> {
        let positions = to_vectors(self.points.get_at(time)?).unwrap_or_default();
        if positions.is_empty() {
            return Ok(Sample::default());
        }
        let [standard, primvar] = &self.velocities;
        let velocities = to_vectors(standard.get_at(time)?).or(to_vectors(primvar.get_at(time)?));
        Ok(match self.is_particles {
            true => Sample::particles(positions, velocities),
            false => Sample { velocities, ..Sample::surface(self.read_polygons(time)?.into_mesh(positions)?) },
        })
    }

    fn read_polygons(&self, time: TimeCode) -> Result<Polygons> {
        let read = |query: &AttributeQuery| -> Result<Vec<u32>> {
            Ok(to_integers(query.get_at(time)?).into_iter().map(|index| index.try_into().unwrap_or(u32::MAX)).collect())
        };
        let counts = read(&self.corner_counts)?;
        let mut corners = read(&self.corners)?;
        let mut holes = read(&self.holes)?;
        Polygons::from_face_counts(&counts, &mut corners, &mut holes, self.is_left_handed)
    }
}
