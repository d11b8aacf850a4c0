//! One frame as a file holds it, before particles are given a surface.

use anyhow::{Context, Result, bail};
use bakehouse_geometry::{Mesh, polygons};
use glam::{DMat4, Vec3};

use super::Velocities;

#[derive(Clone, Default)]
pub struct Sample {
    /// Particles are its positions, without triangles.
    pub mesh: Mesh,
    pub is_particles: bool,
    /// For each position, in its units a second.
    pub velocities: Option<Vec<Vec3>>,
}

impl Sample {
    pub fn surface(mesh: Mesh) -> Self {
        Self { mesh, is_particles: false, velocities: None }
    }

    pub fn particles(positions: Vec<Vec3>, velocities: Option<Vec<Vec3>>) -> Self {
        Self { mesh: Mesh { positions, triangles: Vec::new() }, is_particles: true, velocities }
    }

    /// Moves everything by a matrix. A mirroring matrix also flips the winding, so that faces still point outwards.
    pub fn transformed(mut self, matrix: DMat4) -> Result<Self> {
        polygons::check_finite(&self.mesh.positions)?;
        for position in &mut self.mesh.positions {
            *position = matrix.transform_point3(position.as_dvec3()).as_vec3();
        }
        polygons::check_finite(&self.mesh.positions).context("after its transforms")?;
        for velocity in self.velocities.iter_mut().flatten() {
            *velocity = matrix.transform_vector3(velocity.as_dvec3()).as_vec3();
        }
        if matrix.determinant() < 0.0 {
            for triangle in &mut self.mesh.triangles {
                triangle.swap(1, 2);
            }
        }
        Ok(self)
    }

    pub fn into_velocities(self) -> Result<Option<Velocities>> {
        let positions = self.mesh.positions;
        let Some(values) = self.velocities.filter(|values| !values.is_empty()) else { return Ok(None) };
        if values.len() != positions.len() {
            bail!("there are {} velocities for {} points; export the file again", values.len(), positions.len());
        }
        if let Some(point) = values.iter().position(|value| !value.is_finite()) {
            bail!("the velocity of point {point} (counting from 0) is not a finite number; repair the simulation");
        }
        Ok(Some(Velocities { positions, values }))
    }
}

/// Whether solvers give this name to an attribute or a grid of velocities.
pub fn is_velocity_name(name: &str) -> bool {
    ["v", "vel", "velocity", "velocities"].iter().any(|known| name.eq_ignore_ascii_case(known))
}
