//! Our side of the ray benchmark; `run.py` calls it.
//!
//! `rays prepare FOLDER [MODEL]` writes a mesh and two sets of rays as raw little-endian numbers.
//! `rays measure FOLDER` prints the CPU time that one thread takes over them, as JSON.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bakehouse_files::Inputs;
use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Camera, Mesh, Placement};
use bytemuck::Pod;
use cpu_time::ProcessTime;
use fastrand::Rng;
use glam::{Vec3, vec3};
use serde_json::json;

/// In pixels; each pixel is one ray.
const PICTURE_SIDE: u32 = 512;
/// The cameras' vertical field of view, in radians.
const FOV_Y: f32 = 0.8;
/// Where each camera is, from the middle of the mesh's box, in multiples of [`EYE_DISTANCE`].
const EYE_OFFSETS: [Vec3; 4] = [vec3(1.0, 2.0, 0.6), vec3(-0.6, 1.0, 1.0), vec3(-1.0, 1.5, -0.6), vec3(0.6, 3.0, -1.0)];
/// As a share of the box's size along each axis.
const EYE_DISTANCE: f32 = 0.4;
/// A further distance, as a share of the box's diagonal, that lifts a camera clear of a flat mesh.
const EYE_CLEARANCE: f32 = 0.05;
/// How far from its triangle a bounced ray starts, as a share of the box's diagonal.
const BOUNCE_OFFSET: f32 = 1e-4;
/// Each measurement is taken this many times, and the fastest is reported.
const REPEATS: usize = 3;

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    match &arguments[..] {
        [action, folder] if action == Path::new("prepare") => prepare(folder, &waves()),
        [action, folder, file] if action == Path::new("prepare") => {
            prepare(folder, &bakehouse_model::read(file, Placement::default(), &Inputs::default())?.world_mesh())
        }
        [action, folder] if action == Path::new("measure") => measure(folder),
        _ => bail!("usage: rays prepare FOLDER [MODEL] | rays measure FOLDER"),
    }
}

/// Rolling water under spray: 520,000 triangles.
fn waves() -> Mesh {
    const SIDE: u32 = 500;
    const CELL_M: f32 = 0.04;
    const EXTENT_M: f32 = 20.0;
    const DROPS: usize = 5000;
    const DROP_RADIUS_M: f32 = 0.1;

    let mut mesh = Mesh::default();
    for row in 0..=SIDE {
        for column in 0..=SIDE {
            let x = row as f32 * CELL_M;
            let z = column as f32 * CELL_M;
            let vertex = mesh.positions.len() as u32;
            mesh.positions.push(vec3(x, wave_height(x, z), z));
            if row < SIDE && column < SIDE {
                let next_row = vertex + SIDE + 1;
                mesh.triangles.extend([[vertex, vertex + 1, next_row + 1], [vertex, next_row + 1, next_row]]);
            }
        }
    }

    // Each drop is a tetrahedron, 1 to 3 m up.
    let mut rng = Rng::with_seed(1);
    for _ in 0..DROPS {
        let centre = vec3(rng.f32() * EXTENT_M, 1.0 + rng.f32() * 2.0, rng.f32() * EXTENT_M);
        let positions = (0..4).map(|_| centre + random_direction(&mut rng) * DROP_RADIUS_M).collect();
        mesh.append(&Mesh { positions, triangles: vec![[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]] });
    }
    mesh
}

/// In metres. The amplitudes and frequencies are arbitrary, and give detail at three scales.
fn wave_height(x: f32, z: f32) -> f32 {
    let swell = (x + (z * 0.7).sin()).sin();
    let chop = 0.3 * (z * 2.3 + x).sin();
    let ripples = 0.05 * (x * 11.0).sin() * (z * 9.0).cos();
    swell + chop + ripples
}

/// Uniform over the sphere.
fn random_direction(rng: &mut Rng) -> Vec3 {
    let height = rng.f32() * 2.0 - 1.0;
    let (sine, cosine) = (rng.f32() * std::f32::consts::TAU).sin_cos();
    let radius = (1.0 - height * height).sqrt();
    vec3(radius * cosine, height, radius * sine)
}

fn prepare(folder: &Path, mesh: &Mesh) -> Result<()> {
    if mesh.triangles.is_empty() {
        bail!("the model has no triangles");
    }
    fs::write(folder.join("positions"), bytemuck::cast_slice(&mesh.positions))?;
    fs::write(folder.join("triangles"), bytemuck::cast_slice(&mesh.triangles))?;
    fs::write(folder.join("coherent"), bytemuck::cast_slice(&camera_rays(mesh)))?;
    fs::write(folder.join("incoherent"), bytemuck::cast_slice(&bounced_rays(mesh)))?;
    Ok(())
}

/// Four pictures, row by row, from near enough that the mesh fills most of each.
fn camera_rays(mesh: &Mesh) -> Vec<[Vec3; 2]> {
    let bounds = mesh.bounds();
    let mut rays = Vec::new();
    for offset in EYE_OFFSETS {
        let clearance = offset.normalize() * bounds.size().length() * EYE_CLEARANCE;
        let eye = bounds.centre() + offset * bounds.size() * EYE_DISTANCE + clearance;
        let camera = Camera::looking_at(eye, bounds.centre(), FOV_Y, 1.0);
        let across = |pixel: u32| ((pixel as f32 + 0.5) / PICTURE_SIDE as f32 * 2.0 - 1.0) * camera.half_extent().y;
        for (row, column) in (0..PICTURE_SIDE).flat_map(|row| (0..PICTURE_SIDE).map(move |column| (row, column))) {
            rays.push([eye, (camera.forward + camera.right() * across(column) + camera.up * across(row)).normalize()]);
        }
    }
    rays
}

/// From just off random triangles, in random directions.
fn bounced_rays(mesh: &Mesh) -> Vec<[Vec3; 2]> {
    let mut rng = Rng::with_seed(2);
    let gap = mesh.bounds().size().length() * BOUNCE_OFFSET;
    let ray = |_| {
        let corners = mesh.corners(rng.usize(..mesh.triangles.len()));
        let direction = random_direction(&mut rng);
        [corners.iter().sum::<Vec3>() / 3.0 + direction * gap, direction]
    };
    (0..PICTURE_SIDE * PICTURE_SIDE).map(ray).collect()
}

fn measure(folder: &Path) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let mesh = Mesh { positions: read_array(folder, "positions")?, triangles: read_array(folder, "triangles")? };
    let (seconds, tracer) = time_fastest(|| Tracer::new(&mesh));
    let mut report = json!({ "build": { "seconds": seconds, "count": mesh.triangles.len() } });
    for name in ["coherent", "incoherent"] {
        let rays: Vec<[Vec3; 2]> = read_array(folder, name)?;
        let rays = || rays.iter().map(|&[origin, direction]| Ray::new(origin, direction));
        let nearest = time_fastest(|| rays().filter_map(|ray| std::hint::black_box(tracer.nearest(&ray))).count());
        let blocked = time_fastest(|| rays().filter(|ray| tracer.is_blocked(ray)).count());
        for (query, (seconds, hits)) in [("nearest", nearest), ("blocked", blocked)] {
            report[format!("{name} {query}")] = json!({ "seconds": seconds, "count": rays().len(), "hits": hits });
        }
    }
    println!("{report}");
    Ok(())
}

fn read_array<T: Pod>(folder: &Path, name: &str) -> Result<Vec<T>> {
    let bytes = fs::read(folder.join(name)).with_context(|| format!("{name} cannot be read; run `prepare` first"))?;
    Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
}

fn time_fastest<T>(work: impl Fn() -> T) -> (f64, T) {
    let once = || {
        let start = ProcessTime::now();
        let result = work();
        (start.elapsed().as_secs_f64(), result)
    };
    (1..REPEATS).fold(once(), |best, _| std::cmp::min_by(best, once(), |a, b| a.0.total_cmp(&b.0)))
}
