//! Stage "flow map": how the water moves through its texture, as a tile for each frame.

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_flow::{Flow, Interval, Sampling, StaticGeometry, WaterSampler};
use bakehouse_frames::{Frame, Frames, Velocities};
use bakehouse_geometry::{DepthImage, Mesh, View, barycentrics};
use bakehouse_texture::{Png, PngChannels};
use glam::{Mat2, UVec2, Vec2, Vec3, Vec4};

use crate::looping::CrossFade;
use crate::source::{Source, move_to_origin};
use crate::water_clip::WaterClip;

/// In one tile: about two for each vertex of a usual grid.
pub const TILE_TEXELS: usize = 64 * 64;
/// The flow is solved for features of this fraction of the flood's size, which gives cells as fine as the texels.
const FEATURE_FRACTION: f32 = 0.04;
/// Water that stops within this fraction of the flood's size from a floor or wall is taken to reach it.
const GAP_FRACTION: f32 = 0.008;
/// Water that has no underside and no set goes down this fraction of the flood's size below its lowest point.
const ASSUMED_DEPTH_FRACTION: f32 = 0.05;
/// The share of the moving texels that fit the range, so that a few squeezed cells do not coarsen all the rest.
const RANGE_QUANTILE: f32 = 0.99;
/// Keeps the division by a range finite on still water.
const MIN_RANGE: f32 = 1e-6;

/// Tiles in rows from the top left, each over `TEXCOORD_0`. Red and green are the velocity in U and V, and blue the speed.
pub struct FlowMap {
    pub png: Vec<u8>,
    /// Tiles across and down.
    pub tiles: UVec2,
    /// The velocity that a byte of 255 stands for, in UVs a second. A byte of 128 is zero.
    pub uv_range: f32,
    /// The speed that full blue stands for, in metres a second.
    pub speed_range: f32,
    /// How many of the tiles come from the cache's own velocities.
    pub cached_count: usize,
}

/// The flow's U, V and speed at each texel.
type Tile = Vec<Vec3>;

/// Takes the cache's velocities where it has any, and else those that the surface's motion implies.
pub fn bake_flow_map(
    water: &WaterClip,
    cross_fade: Option<CrossFade>,
    source: &Source,
    stages: &Stages,
) -> Result<FlowMap> {
    let view = tile_view(water.uv_size_m());
    let set = StaticGeometry::new(floored_set(water, source));
    let sampling = Sampling {
        feature_size_m: source.size * FEATURE_FRACTION,
        cell_size_m: None,
        gap_m: source.size * GAP_FRACTION,
    };
    let main_bodies = MainBodies(source);
    let sampler = WaterSampler::new(&main_bodies, &set, sampling, stages)?;

    let shares = list_shares(cross_fade, source);
    let mut tiles = vec![vec![Vec3::ZERO; view.width * view.height]; source.frames().len()];
    let mut first_interval = 0;
    let mut cached_count = 0;
    let mut batch = sampler.sample_batch(None, stages)?;
    while let Some(current) = batch {
        let intervals = first_interval..first_interval + current.flows.len();
        let shares: Vec<_> = shares.iter().filter(|share| intervals.contains(&share.interval)).collect();
        let drawn = stages.each("flow map", shares.len(), |index| {
            let interval = shares[index].interval - first_interval;
            let velocity = |point: Vec3| {
                sample_velocity(point + source.origin, &current.interval(interval), &current.flows[interval])
            };
            Ok(draw_tile(shares[index].frame, water, &view, velocity, source))
        })?;
        for (share, drawn) in shares.iter().zip(drawn) {
            tiles[share.frame].iter_mut().zip(drawn).for_each(|(texel, drawn)| *texel += drawn * share.weight);
        }
        first_interval = intervals.end;
        cached_count += current.count_cached_flows();
        batch = sampler.sample_batch(Some(&current), stages)?;
    }
    stages.run("flow map", || encode_tiles(&tiles, &view, cached_count))
}

/// The simulation without its stray drops, which would spread the flow's cells thin.
struct MainBodies<'a>(&'a Source<'a>);

impl Frames for MainBodies<'_> {
    fn name(&self) -> String {
        self.0.name()
    }

    fn frames(&self) -> &[Frame] {
        self.0.simulation().frames()
    }

    fn read(&self, index: usize) -> Result<Mesh> {
        Ok(move_to_origin(self.0.read_simulated_frame(index)?.main_bodies().mesh, -self.0.origin))
    }

    fn velocities(&self, index: usize) -> Result<Option<Velocities>> {
        self.0.simulation().velocities(index)
    }
}

/// How much of a frame's tile comes from the flow between two frames of the simulation.
struct Share {
    frame: usize,
    /// The earlier of those two, counted in the whole simulation.
    interval: usize,
    weight: f32,
}

/// A frame takes the flow that follows it, and the last the one before. A loop blends those of its two ends.
fn list_shares(cross_fade: Option<CrossFade>, source: &Source) -> Vec<Share> {
    let first = source.first_frame();
    let last_interval = source.simulation().frames().len().saturating_sub(2);
    let share =
        |frame: usize, simulated: usize, weight: f32| Share { frame, interval: simulated.min(last_interval), weight };
    let mut shares: Vec<Share> = (0..source.frames().len()).map(|frame| share(frame, first + frame, 1.0)).collect();
    for step in cross_fade.into_iter().flat_map(CrossFade::steps) {
        shares[step.fading_out - first].weight = 1.0 - step.progress;
        shares.push(share(step.fading_out - first, step.fading_in, step.progress));
    }
    shares
}

/// The set in world space, with a floor under all the water.
fn floored_set(water: &WaterClip, source: &Source) -> Mesh {
    let top = water.main_bounds.min.y - source.size * ASSUMED_DEPTH_FRACTION;
    let mut set = Mesh::cuboid(
        (water.main_bounds.min - source.size).with_y(top - source.size),
        (water.main_bounds.max + source.size).with_y(top),
    );
    set.append(&source.set);
    set.positions.iter_mut().for_each(|position| *position += source.origin);
    set
}

/// A view of the points (U, V, height) from above, whose pixels are about square on the water.
fn tile_view(uv_size_m: Vec2) -> View {
    let shaped = View::orthographic(Vec3::new(0.5, 0.5, 0.0), Vec3::NEG_Z, Vec3::NEG_Y, uv_size_m, TILE_TEXELS);
    View { right: Vec3::X, half_extent: Vec2::splat(0.5), ..shaped }
}

fn sample_velocity(point: Vec3, interval: &Interval, flow: &Flow) -> Vec3 {
    let taps = interval.grid.bilinear_taps(point).into_iter().flatten();
    let wet_taps = taps
        .map(|(cell, weight)| (flow.velocity_at(cell, point.y), weight))
        .filter(|(velocity, _)| *velocity != Vec3::ZERO);
    let sum: Vec4 = wet_taps.map(|(velocity, weight)| velocity.extend(1.0) * weight).sum();
    sum.truncate() / sum.w.max(f32::MIN_POSITIVE)
}

/// The sheet's vertices carry the texture, so only what the water moves beyond them is flow in UV.
fn draw_tile(frame: usize, water: &WaterClip, view: &View, velocity: impl Fn(Vec3) -> Vec3, source: &Source) -> Tile {
    let uvs = water.uvs(frame);
    let mut surface = water.play(frame, 0.0);
    let mut vertex_velocities = vec![Vec3::ZERO; uvs.len()];
    if let Some(sheet) = &water.sheet {
        // The splash takes its UVs from the sheet, and so its flow.
        surface.mesh.triangles.truncate(sheet.grid.triangle_count());
        vertex_velocities = sheet.velocities_in(frame, source.frames());
    }

    let positions = uvs.iter().zip(&surface.mesh.positions).map(|(uv, position)| uv.extend(position.y)).collect();
    let image = DepthImage::draw(&Mesh { positions, triangles: surface.mesh.triangles.clone() }, view);
    let texel = |pixel: usize| {
        let triangle = image.depths[pixel].is_finite().then_some(image.triangles[pixel])?;
        let corner_uvs = surface.mesh.triangles[triangle as usize].map(|corner| uvs[corner as usize]);
        let uv = view.ray(pixel % view.width, pixel / view.width).0.truncate();
        let point = surface.point(triangle, barycentrics(corner_uvs, uv).unwrap_or(Vec3::splat(1.0 / 3.0)));
        let velocity = velocity(surface.position_at(&point));
        let relative = velocity - point.blend(&vertex_velocities);
        Some(to_uv_space(relative, surface.mesh.corners(triangle as usize), corner_uvs)?.extend(velocity.length()))
    };
    (0..image.depths.len()).map(|pixel| texel(pixel).unwrap_or_default()).collect()
}

/// The change in UV for the part of a vector that lies in a triangle's plane. `None` if the triangle has no area.
fn to_uv_space(vector: Vec3, [a, b, c]: [Vec3; 3], [uv_a, uv_b, uv_c]: [Vec2; 3]) -> Option<Vec2> {
    let sides = [b - a, c - a];
    let along_sides = |vector: Vec3| Vec2::from(sides.map(|side| side.dot(vector)));
    let weights = Mat2::from_cols(along_sides(sides[0]), along_sides(sides[1])).try_inverse()? * along_sides(vector);
    Some(Mat2::from_cols(uv_b - uv_a, uv_c - uv_a) * weights).filter(|change| change.is_finite())
}

fn encode_tiles(tiles: &[Tile], view: &View, cached_count: usize) -> Result<FlowMap> {
    let find_range = |size: fn(&Vec3) -> f32| {
        let mut sizes: Vec<f32> =
            tiles.iter().flatten().map(size).filter(|&size| size > MIN_RANGE).chain([MIN_RANGE]).collect();
        let rank = (sizes.len() as f32 * RANGE_QUANTILE) as usize;
        *sizes.select_nth_unstable_by(rank, f32::total_cmp).1
    };
    let uv_range = find_range(|texel| texel.truncate().abs().max_element());
    let speed_range = find_range(|texel| texel.z);

    // The atlas is about square.
    let across = ((tiles.len() * view.height).div_ceil(view.width).isqrt()).clamp(1, tiles.len());
    let down = tiles.len().div_ceil(across);
    let width = across * view.width;
    let encode = |index: usize| {
        let [x, y] = [index % width, index / width];
        let tile = tiles.get(y / view.height * across + x / view.width);
        let texel = tile.map_or(Vec3::ZERO, |tile| tile[y % view.height * view.width + x % view.width]);
        let uv = texel.truncate() / texel.truncate().abs().max_element().max(uv_range) * 127.0 + 128.0;
        uv.extend(texel.z / speed_range * 255.0).round().to_array().map(|channel| channel as u8)
    };
    let texels: Vec<u8> = (0..width * down * view.height).flat_map(encode).collect();
    let png = Png::new(width, down * view.height, PngChannels::Rgb).encode_u8(&texels)?;
    Ok(FlowMap { png, tiles: UVec2::new(across as u32, down as u32), uv_range, speed_range, cached_count })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_motion_along_a_triangle_moves_its_texture() {
        let corners = [Vec3::ZERO, Vec3::X * 2.0, Vec3::Z * 4.0];
        let uvs = [Vec2::ZERO, Vec2::X, Vec2::Y];
        assert_eq!(to_uv_space(Vec3::new(1.0, 9.0, -1.0), corners, uvs), Some(Vec2::new(0.5, -0.25)));
        assert_eq!(to_uv_space(Vec3::ONE, [Vec3::ZERO; 3], uvs), None);
    }
}
