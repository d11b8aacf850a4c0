//! Our side of the ray benchmark; `run.py` calls it.
//!
//! `rays prepare FOLDER [MODEL]` writes a mesh and two sets of rays as raw little-endian numbers.
//! `rays measure FOLDER` prints the CPU time that one thread takes over them, as JSON.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bakehouse_files::Inputs;
use bakehouse_geometry::Placement;
use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Camera, Mesh};
use bytemuck::Pod;
use cpu_time::ProcessTime;
use fastrand::Rng;
use glam::{Vec3, vec3};
use serde_json::json;

const PICTURE_SIDE: u32 = 512;
/// The best of these is reported.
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
    let (mut mesh, mut rng) = (Mesh::default(), Rng::with_seed(1));
    for (row, column) in (0..=SIDE).flat_map(|row| (0..=SIDE).map(move |column| (row, column))) {
        let (x, z, at) = (row as f32 * 0.04, column as f32 * 0.04, mesh.positions.len() as u32);
        let height =
            (x + (z * 0.7).sin()).sin() + 0.3 * (z * 2.3 + x).sin() + 0.05 * (x * 11.0).sin() * (z * 9.0).cos();
        mesh.positions.push(vec3(x, height, z));
        if row < SIDE && column < SIDE {
            mesh.triangles.extend([[at, at + 1, at + SIDE + 2], [at, at + SIDE + 2, at + SIDE + 1]]);
        }
    }
    for _ in 0..5000 {
        let centre = vec3(rng.f32() * 20.0, 1.0 + rng.f32() * 2.0, rng.f32() * 20.0);
        let positions = (0..4).map(|_| centre + direction(&mut rng) * 0.1).collect();
        mesh.append(&Mesh { positions, triangles: vec![[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]] });
    }
    mesh
}

fn direction(rng: &mut Rng) -> Vec3 {
    let (height, (sine, cosine)) = (rng.f32() * 2.0 - 1.0, (rng.f32() * std::f32::consts::TAU).sin_cos());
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
    let (bounds, mut rays) = (mesh.bounds(), Vec::new());
    for side in [vec3(1.0, 2.0, 0.6), vec3(-0.6, 1.0, 1.0), vec3(-1.0, 1.5, -0.6), vec3(0.6, 3.0, -1.0)] {
        let eye = bounds.centre() + side * bounds.size() * 0.4 + side.normalize() * bounds.size().length() * 0.05;
        let camera = Camera::looking_at(eye, bounds.centre(), 0.8, 1.0);
        let across = |pixel: u32| ((pixel as f32 + 0.5) / PICTURE_SIDE as f32 * 2.0 - 1.0) * camera.half_extent().y;
        for (row, column) in (0..PICTURE_SIDE).flat_map(|row| (0..PICTURE_SIDE).map(move |column| (row, column))) {
            rays.push([eye, (camera.forward + camera.right() * across(column) + camera.up * across(row)).normalize()]);
        }
    }
    rays
}

/// From just off random triangles, in random directions.
fn bounced_rays(mesh: &Mesh) -> Vec<[Vec3; 2]> {
    let (mut rng, gap) = (Rng::with_seed(2), mesh.bounds().size().length() * 1e-4);
    let ray = |_| {
        let (corners, direction) = (mesh.corners(rng.usize(..mesh.triangles.len())), direction(&mut rng));
        [corners.iter().sum::<Vec3>() / 3.0 + direction * gap, direction]
    };
    (0..PICTURE_SIDE * PICTURE_SIDE).map(ray).collect()
}

fn measure(folder: &Path) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let mesh = Mesh { positions: load(folder, "positions")?, triangles: load(folder, "triangles")? };
    let (seconds, tracer) = timed(|| Tracer::new(&mesh));
    let mut report = json!({ "build": { "seconds": seconds, "count": mesh.triangles.len() } });
    for name in ["coherent", "incoherent"] {
        let rays: Vec<[Vec3; 2]> = load(folder, name)?;
        let rays = || rays.iter().map(|&[origin, direction]| Ray::new(origin, direction));
        let nearest = timed(|| rays().filter_map(|ray| std::hint::black_box(tracer.nearest(&ray))).count());
        let blocked = timed(|| rays().filter(|ray| tracer.is_blocked(ray)).count());
        for (query, (seconds, hits)) in [("nearest", nearest), ("blocked", blocked)] {
            report[format!("{name} {query}")] = json!({ "seconds": seconds, "count": rays().len(), "hits": hits });
        }
    }
    println!("{report}");
    Ok(())
}

fn load<T: Pod>(folder: &Path, name: &str) -> Result<Vec<T>> {
    let bytes = fs::read(folder.join(name)).with_context(|| format!("{name} cannot be read; run `prepare` first"))?;
    Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
}

fn timed<T>(work: impl Fn() -> T) -> (f64, T) {
    let once = || {
        let (start, result) = (ProcessTime::now(), work());
        (start.elapsed().as_secs_f64(), result)
    };
    (1..REPEATS).fold(once(), |best, _| std::cmp::min_by(best, once(), |a, b| a.0.total_cmp(&b.0)))
}
