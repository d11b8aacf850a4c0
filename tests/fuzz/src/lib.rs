//! What the fuzz targets share. Each calls a crate's public interface, and checks what that documents.

pub mod city;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Once};

use bakehouse_files::Inputs;
use bakehouse_frames::{Cache, CacheOptions};
use bakehouse_geometry::Placement;

/// Later frames run the same code.
const MAX_FRAMES: usize = 3;
/// A scene may validly draw far more than its file holds, and merging that only takes time.
const MAX_MERGED_TRIANGLES: u64 = 100_000;
/// A few bytes may validly hold a flat image of gigabytes.
const MAX_DECODED_TEXELS: usize = 1 << 18;
/// Before the seeds' first key, and between their keys.
const CAMERA_SECONDS: [f64; 3] = [-1.0, 0.25, 1.5];

/// This process's own folder, in the system's temporary one.
pub static FOLDER: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::temp_dir().join(format!("bakehouse-fuzz-{}", std::process::id())));

/// Writes a file below [`FOLDER`].
pub fn write(name: &str, bytes: &[u8]) -> PathBuf {
    let path = FOLDER.join(name);
    if fs::write(&path, bytes).is_err() {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
    }
    path
}

/// Two files from one input: what stands before its first zero byte, and what stands after.
pub fn split_at_zero(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    bytes.iter().position(|&byte| byte == 0).map(|zero| (&bytes[..zero], &bytes[zero + 1..]))
}

/// Reads a cache's first surfaces and flows.
pub fn read_cache(path: &Path, options: &CacheOptions) {
    let Ok(cache) = Cache::open(path, options, &Inputs::default()) else { return };
    assert!(!cache.frames().is_empty());
    for frame in 0..cache.frames().len().min(MAX_FRAMES) {
        if let Ok(mesh) = cache.read(frame) {
            assert!(mesh.positions.iter().all(|position| position.is_finite()));
            assert!(mesh.triangles.as_flattened().iter().all(|&corner| (corner as usize) < mesh.positions.len()));
        }
        check_flow(&cache, frame);
    }
}

/// Parses a frame of particles without giving them a surface, which would take nearly all the time.
pub fn read_particles(path: &Path) {
    check_flow(&Cache::open(path, &CacheOptions::default(), &Inputs::default()).unwrap(), 0);
}

fn check_flow(cache: &Cache, frame: usize) {
    if let Ok(Some(flow)) = cache.velocities(frame) {
        assert_eq!(flow.positions.len(), flow.values.len());
        assert!(flow.positions.iter().chain(&flow.values).all(|vector| vector.is_finite()));
    }
}

/// Reads a model, through to its triangles in the world and its cameras in motion.
pub fn read_model(path: &Path) {
    let pose = bakehouse_model::Pose::Playing { animation: 1, share: 0.4 };
    let Ok(model) = bakehouse_model::read_animated(path, Placement::default(), pose, &Inputs::default()) else {
        return;
    };
    assert!(
        model.materials.iter().flat_map(|material| material.textures()).all(|slot| slot.image < model.images.len())
    );
    if model.triangle_count() <= MAX_MERGED_TRIANGLES {
        for mesh in [model.world_mesh(), model.opaque_mesh()] {
            assert!(
                (0..mesh.triangles.len()).flat_map(|triangle| mesh.corners(triangle)).all(|corner| corner.is_finite())
            );
        }
    }
    for lines in model.meshes.iter().flat_map(|mesh| &mesh.lines) {
        assert!(lines.positions.iter().all(|position| position.is_finite()));
        assert!(lines.segments.as_flattened().iter().all(|&end| (end as usize) < lines.positions.len()));
        assert!(lines.material.is_none_or(|material| material < model.materials.len()));
    }
    for camera in model.cameras() {
        for seconds in CAMERA_SECONDS {
            assert!(model.camera_at(&camera, seconds).forward.is_normalized());
        }
    }
}

/// Describes and decodes an image that starts with one of some signatures.
pub fn read_image(bytes: &[u8], signatures: &[&[u8]]) {
    static POOL: Once = Once::new();
    // Handing a few texels to another thread would take nearly all the time.
    POOL.call_once(|| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap());
    if !signatures.iter().any(|signature| bytes.starts_with(signature)) {
        return;
    }
    let Ok(mut file) = bakehouse_texture::ImageFile::from_bytes(bytes) else { return };
    assert!(file.description.gpu_bytes() > 0 && !file.description.format().is_empty());
    if file.description.width * file.description.height > MAX_DECODED_TEXELS {
        return;
    }
    // A budget reads every level, and bake-mips every layer. Either may refuse the file.
    let _ = file.verify();
    let _ = file.decode(bakehouse_texture::Depth::F16);
    let _ = bakehouse_texture::decode_indices(bytes);
    if let Ok(heights) = bakehouse_texture::Heights::from_image(&mut file, Default::default()) {
        assert!(heights.map.heights.iter().all(|&height| height < f32::INFINITY));
    }
    if let Ok(image) = bakehouse_texture::decode(bytes) {
        assert!(image.get(image.width - 1, image.height - 1).is_finite());
    }
}
