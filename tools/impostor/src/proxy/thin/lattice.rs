//! Grows a lattice from a seed: thin voxels in one plane, with bars and gaps in turn.

use std::f32::consts::PI;

use bakehouse_geometry::rays::Ray;
use foldhash::{HashSet, HashSetExt};
use glam::Vec3;

use super::voxels::SurfaceVoxels;
use super::{Candidate, SEED_RADIUS, Shape};
use crate::oriented_box::OrientedBox;
use crate::proxy::moments::Moments;
use crate::proxy::partition::Partition;
use crate::source::Source;
use crate::views::{direction_from_azimuth, upright_frame};

/// A seed tries its neighbourhood's best plane, and upright ones at this many angles, since a railing is seldom alone
/// there. It takes the one that holds most voxels within this distance, if that is this many.
const UPRIGHT_PLANES: u8 = 8;
const MAX_SEED_PLANE_DISTANCE: f32 = 0.45;
const MIN_SEED_VOXELS: usize = 10;
/// The plane is fitted again this often, each time to more voxels.
const FITS: usize = 3;
/// A lattice's voxels are this near to its plane, and to one another.
const MAX_PLANE_DISTANCE: f32 = 0.8;
const MAX_STEP: f32 = 1.95;
/// A lattice's volume reaches this far beyond its points.
const MARGIN: f32 = 0.25;
/// Its depth each way is this many standard deviations of its points, which leaves most of a floor to the shell.
const DEPTH_IN_SPREADS: f32 = 1.7;
/// Its voxels number at least this many, and this share of its rectangle. Bars further apart are rods.
const MIN_VOXELS: usize = 16;
const MIN_FILL: f32 = 0.45;
/// The spacing of the rays that look for gaps, and the most along one line.
const RAY_SPACING: f32 = 0.23;
const MAX_RAYS_PER_LINE: usize = 256;
/// A gap must stay open for this far on either side.
const GAP_DEPTH: f32 = 2.0;
/// The lines along which bars are counted, in each direction of a lattice.
const LINES: u8 = 6;
/// On average, the lines of one direction cross at least this many gaps between bars; and one through a seed, this many.
const MIN_GAPS: f32 = 2.5;
const MIN_SEED_GAPS: usize = 2;
/// Between the first bar and the last, at least this share of a line is open. Slits in a roof do not make it a lattice.
const MIN_OPEN_SHARE: f32 = 0.2;

/// The lattice through a seed, or else the voxels that would lead to the same plate.
pub fn grow_lattice(
    voxels: &SurfaceVoxels,
    seed: usize,
    source: &Source,
    partition: &Partition,
) -> Result<Candidate, Vec<usize>> {
    let fit = |members: &[usize]| Moments::of(members.iter().map(|&voxel| voxels.all[voxel].mean)).principal_axes();
    let near: Vec<usize> = voxels.near(seed, SEED_RADIUS).filter(|&voxel| voxels.all[voxel].is_thin).collect();
    let in_plane = |normal: Vec3| -> Vec<usize> {
        let distance = |voxel: usize| (voxels.all[voxel].mean - voxels.all[seed].mean).dot(normal).abs();
        near.iter().copied().filter(|&voxel| distance(voxel) <= MAX_SEED_PLANE_DISTANCE).collect()
    };
    let upright =
        (0..UPRIGHT_PLANES).map(|step| direction_from_azimuth(f32::from(step) / f32::from(UPRIGHT_PLANES) * PI, 0.0));
    let mut members = upright.chain([fit(&near).axes[0]]).map(in_plane).max_by_key(Vec::len).unwrap_or_default();
    if members.len() < MIN_SEED_VOXELS {
        return Err(Vec::new());
    }
    let mut plane = fit(&members);
    let probe = GapProbe { source, partition, voxel_size: voxels.voxel_size() };
    let gaps_along = |axis: Vec3| probe.count_gaps(plane.mean, axis * SEED_RADIUS, plane.axes[0] * MAX_PLANE_DISTANCE);
    let frame = upright_frame(plane.axes[0]);
    if gaps_along(frame.x_axis) < MIN_SEED_GAPS && gaps_along(frame.y_axis) < MIN_SEED_GAPS {
        return Err(members);
    }
    for _ in 0..FITS {
        members = flood_plane(voxels, seed, plane.mean, plane.axes[0]);
        plane = fit(&members);
    }

    let points: Vec<Vec3> =
        members.iter().flat_map(|&voxel| &voxels.all[voxel].points).map(|&(point, _)| point).collect();
    let mut volume = OrientedBox::around(&points, plane.mean, plane.axes[0], MARGIN);
    let spread = Moments::of(points).principal_axes().spreads[0];
    volume.half_size.z = volume.half_size.z.min(spread * DEPTH_IN_SPREADS + MARGIN);
    let size = volume.half_size.truncate() * 2.0;
    let is_dense = members.len() >= MIN_VOXELS && members.len() as f32 >= size.element_product() * MIN_FILL;
    if !is_dense || probe.mean_gaps(volume) < MIN_GAPS {
        return Err(members);
    }
    Ok(Candidate { shape: Shape::Card, volume, reach: size.element_product().sqrt(), members })
}

/// The thin voxels near a plane that can be reached from the seed.
fn flood_plane(voxels: &SurfaceVoxels, seed: usize, origin: Vec3, normal: Vec3) -> Vec<usize> {
    let mut is_member = HashSet::new();
    is_member.insert(seed);
    let mut members = vec![seed];
    let mut next = 0;
    while let Some(&member) = members.get(next) {
        next += 1;
        for index in voxels.near(member, MAX_STEP) {
            let voxel = &voxels.all[index];
            if voxel.is_thin && (voxel.mean - origin).dot(normal).abs() <= MAX_PLANE_DISTANCE && is_member.insert(index)
            {
                members.push(index);
            }
        }
    }
    members
}

/// Casts rays through a lattice.
struct GapProbe<'a> {
    source: &'a Source,
    partition: &'a Partition,
    voxel_size: f32,
}

impl GapProbe<'_> {
    /// The mean gaps of the lines across a volume, or of those along it, whichever is more.
    fn mean_gaps(&self, OrientedBox { centre, frame, half_size }: OrientedBox) -> f32 {
        let [right, up, outward] = [0, 1, 2].map(|axis| frame.col(axis) * half_size[axis]);
        let mean = |(along, across): (Vec3, Vec3)| {
            let middle = |line: u8| centre + across * ((f32::from(line) + 0.5) / f32::from(LINES) * 2.0 - 1.0);
            (0..LINES).map(|line| self.count_gaps(middle(line), along, outward)).sum::<usize>() as f32
                / f32::from(LINES)
        };
        mean((right, up)).max(mean((up, right)))
    }

    /// The gaps between bars on the line that reaches `along` either way from `middle`, where bars lie within `outward`
    /// of it. None count if they are too narrow.
    fn count_gaps(&self, middle: Vec3, along: Vec3, outward: Vec3) -> usize {
        let (normal, half_depth) = outward.normalize_and_length();
        let count = ((along.length() * 2.0 / RAY_SPACING) as usize).min(MAX_RAYS_PER_LINE);
        let point = |ray: usize| middle + along * ((ray as f32 + 0.5) / count as f32 * 2.0 - 1.0);
        let bars: Vec<usize> = (0..count).filter(|&ray| self.is_blocked(point(ray), normal, half_depth)).collect();
        let is_open = |&&[from, to]: &&[usize; 2]| {
            to > from + 1 && !self.is_blocked(point(from.midpoint(to)), normal, half_depth + GAP_DEPTH)
        };
        let pairs: Vec<[usize; 2]> = bars.windows(2).map(|pair| [pair[0], pair[1]]).collect();
        let widths: Vec<usize> = pairs.iter().filter(is_open).map(|[from, to]| to - from - 1).collect();
        let open: usize = widths.iter().sum();
        if open as f32 >= (open + bars.len()) as f32 * MIN_OPEN_SHARE { widths.len() } else { 0 }
    }

    fn is_blocked(&self, point: Vec3, normal: Vec3, reach: f32) -> bool {
        let origin = (point + normal * reach) * self.voxel_size;
        let ray = Ray { origin, direction: -normal, near: 0.0, far: reach * 2.0 * self.voxel_size };
        let scene = &self.source.scene;
        scene.tracer.is_blocked_where(&ray, |hit| self.partition.is_shell_hit(&ray, hit) && scene.is_solid(hit))
    }
}
