//! Builds a proxy: few triangles that look like a building from outside.
//!
//! Foliage becomes a billboard cloud, thin parts become prisms and cards, and the rest becomes the shell. Lengths are
//! in the source's normalised space, where its diagonal is one.

mod borders;
mod carve;
mod decimate;
mod depth_maps;
mod exact;
mod foliage;
mod moments;
mod morphology;
mod partition;
mod saliency;
mod shell;
mod silhouette;
mod thin;

use bakehouse_geometry::Mesh;

use self::borders::Borders;
use self::carve::{VoxelGrid, carve_voxels};
use self::depth_maps::DepthMaps;
pub use self::foliage::BILLBOARD_TRIANGLES;
use self::foliage::Foliage;
pub use self::partition::Partition;
use self::shell::{OutlinePoint, Target};
pub use self::thin::Shape;
use self::thin::{ThinPart, find_thin_parts};
use crate::oriented_box::OrientedBox;
use crate::settings::DEFAULT_TRIANGLES;
use crate::source::Source;

/// Voxels along the diagonal at the default triangle count. More keep finer detail, and their cost grows cubically.
const BASE_RESOLUTION: f32 = 110.0;
/// The resolution grows with the fourth root of the triangle count, up to this factor.
const MAX_RESOLUTION_FACTOR: f32 = 2.0;
/// Foliage and the rest divide the triangles by their shares of the pixels to this power, which favours the smaller.
const SHARE_EXPONENT: f32 = 0.7;
/// Thin parts may take this share of the triangles that foliage leaves, plus their share of the pixels.
const BASE_THIN_SHARE: f32 = 0.4;
/// A thin part is worth its triangles if it reaches further than this for each, in diagonals, over the root of the
/// proxy's count. A shorter one is left to the shell, which keeps it as a spike.
const MIN_THIN_REACH: f32 = 0.11;

/// What all the proxies of one source start from.
pub struct ProxyBuilder<'a> {
    source: &'a Source,
    foliage: Option<Foliage>,
    borders: Borders<'a>,
    /// Of everything but the foliage, as are the voxels and the thin parts.
    depth_maps: DepthMaps,
    voxels: VoxelGrid,
    thin_parts: Vec<ThinPart>,
    outline_points: Vec<OutlinePoint>,
}

pub struct Proxy {
    pub shell: Mesh,
    /// For each of the shell's triangles, its mean visible area on screen divided by its real area.
    pub visibility: Vec<f32>,
    /// One for each of the partition's thin volumes.
    pub thin_shapes: Vec<Shape>,
    pub billboards: Vec<OrientedBox>,
    pub partition: Partition,
}

impl<'a> ProxyBuilder<'a> {
    /// Looks at a source closely enough for proxies of up to `max_triangles`.
    pub fn new(source: &'a Source, max_triangles: usize) -> Self {
        let factor = (max_triangles as f32 / DEFAULT_TRIANGLES as f32).sqrt().sqrt().clamp(1.0, MAX_RESOLUTION_FACTOR);
        let mut depth_maps = DepthMaps::render(source, 1.0 / (BASE_RESOLUTION * factor));
        let is_generated = source.proxy.is_none();
        let foliage = is_generated.then(|| Foliage::find(source, &depth_maps)).flatten();
        let billboards = foliage.as_ref().map(|foliage| foliage.build_cloud(BILLBOARD_TRIANGLES).card_of_triangle);
        let partition = Partition { billboards: billboards.unwrap_or_default(), thin_volumes: Vec::new() };
        let outline_points = shell::find_outline_points(source, &partition, &depth_maps);
        if foliage.is_some() {
            depth_maps = depth_maps.of_shell(source, &partition);
        }
        let borders = Borders::find(&source.scene.mesh);
        let voxels = carve_voxels(source, &borders, &depth_maps, None);
        let thin_parts =
            if is_generated { find_thin_parts(source, &partition, &voxels, &depth_maps) } else { Vec::new() };
        Self { source, foliage, borders, depth_maps, voxels, thin_parts, outline_points }
    }

    /// A proxy of at most this many triangles.
    pub fn build(&self, max_triangles: usize) -> Proxy {
        let Self { source, depth_maps, .. } = self;
        if let Some(given) = &source.proxy {
            let mut mesh = shell::visible_part(given, depth_maps);
            if mesh.triangles.len() > max_triangles {
                mesh =
                    Target { source, depth_maps, outline_points: &self.outline_points }.simplify(mesh, max_triangles);
            }
            return Proxy::from_shell(mesh, depth_maps);
        }
        self.source_as_proxy(max_triangles).unwrap_or_else(|| self.generate(max_triangles))
    }

    /// The source's own surface, if it is opaque and within the count, perhaps once its flat faces are merged.
    fn source_as_proxy(&self, max_triangles: usize) -> Option<Proxy> {
        if self.foliage.is_some() {
            return None;
        }
        let mesh = shell::visible_part(&exact::exact_surface(self.source, max_triangles)?, &self.depth_maps);
        (1..=max_triangles).contains(&mesh.triangles.len()).then(|| Proxy::from_shell(mesh, &self.depth_maps))
    }

    fn generate(&self, max_triangles: usize) -> Proxy {
        let mut partition = Partition::default();
        let mut billboards = Vec::new();
        if let Some(foliage) = &self.foliage {
            let [leafy, solid] = [foliage.visible_share, 1.0 - foliage.visible_share]
                .map(|share| libm::powf(share.max(0.0), SHARE_EXPONENT));
            let cloud = foliage.build_cloud((max_triangles as f32 * leafy / (leafy + solid)) as usize);
            partition.billboards = cloud.card_of_triangle;
            billboards = cloud.cards;
        }
        let mut triangles_left = max_triangles - billboards.len() * BILLBOARD_TRIANGLES;

        let thin_parts = self.choose_thin_parts(max_triangles, triangles_left);
        partition.thin_volumes = thin_parts.iter().map(|part| part.volume).collect();
        let thin_shapes: Vec<Shape> = thin_parts.iter().map(|part| part.shape.clone()).collect();
        triangles_left -= thin_shapes.iter().map(Shape::triangle_count).sum::<usize>();

        // What is left of a rod just outside its volume is not worth the shell's triangles.
        let margin = |part: &ThinPart| if matches!(part.shape, Shape::Card) { 0.0 } else { self.depth_maps.pixel_size };
        let near_thin_parts: Vec<OrientedBox> = thin_parts.iter().map(|part| part.volume.grown(margin(part))).collect();
        let is_left = |point: &&OutlinePoint| !near_thin_parts.iter().any(|volume| volume.contains(point.position));
        let outline_points: Vec<OutlinePoint> = self.outline_points.iter().filter(is_left).copied().collect();
        let shell_from = |voxels: &VoxelGrid, depth_maps: &DepthMaps| {
            let target = Target { source: self.source, depth_maps, outline_points: &outline_points };
            Proxy::from_shell(target.shell_from_voxels(voxels, triangles_left), depth_maps)
        };
        let shell = if thin_parts.is_empty() {
            shell_from(&self.voxels, &self.depth_maps)
        } else {
            let depth_maps = self.depth_maps.of_shell(self.source, &partition);
            shell_from(&carve_voxels(self.source, &self.borders, &depth_maps, Some(&self.voxels)), &depth_maps)
        };
        Proxy { thin_shapes, billboards, partition, ..shell }
    }

    /// The parts that matter in a proxy of `max_triangles`, as far as their share of `triangles_left` goes.
    fn choose_thin_parts(&self, max_triangles: usize, triangles_left: usize) -> Vec<&ThinPart> {
        let min_reach = MIN_THIN_REACH / (max_triangles as f32).sqrt();
        let mut parts: Vec<&ThinPart> = self
            .thin_parts
            .iter()
            .filter(|part| part.reach >= min_reach * part.shape.triangle_count() as f32)
            .collect();
        let all_pixels: f32 = self.voxels.surface_voxels().map(|(_, samples)| samples.exposure_sum).sum();
        let visible_share = parts.iter().map(|part| part.pixels).sum::<f32>() / all_pixels.max(1.0);
        let share = BASE_THIN_SHARE + (1.0 - BASE_THIN_SHARE) * visible_share.min(1.0);
        let mut budget = (triangles_left as f32 * share) as usize;
        parts.retain(|part| budget.checked_sub(part.shape.triangle_count()).inspect(|&left| budget = left).is_some());
        parts
    }
}

impl Proxy {
    fn from_shell(shell: Mesh, depth_maps: &DepthMaps) -> Self {
        let visibility = shell::measure_visibility(&shell, depth_maps);
        Self { shell, visibility, thin_shapes: Vec::new(), billboards: Vec::new(), partition: Partition::default() }
    }
}
