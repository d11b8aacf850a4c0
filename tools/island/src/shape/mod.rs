//! The island's shape, before it has any resolution: its top, and the strands that hang from it.

mod cracks;
mod drape;
mod grower;
mod holes;
mod lsystem;
mod plan;
mod random;
mod spires;
mod strand;
mod strata;

use anyhow::{Result, ensure};
use bakehouse_geometry::Bounds;
use glam::{Vec2, Vec3, Vec3Swizzles};

pub use self::cracks::{Crack, Wedge};
use self::grower::Grower;
pub use self::holes::Hole;
use self::lsystem::Branch;
pub use self::lsystem::LSystem;
use self::plan::{Margin, Plan};
pub use self::random::{Noise, Seed, Stage, around};
use self::spires::Spire;
pub use self::strand::{Node, Role, Strand};
pub use self::strata::Strata;
use crate::spec::Spec;

/// The most branches of a skeleton that are swept. The thickest are kept.
const MAX_LIMBS: usize = 2000;
/// A branch that ends less than this share of the depth down lies within the top.
const MIN_LIMB_DEPTH: f32 = 0.02;
/// Among roots, a core of rock fills this share of its spire's length, and a taproot goes on.
const ROOTED_CORE_LENGTH: f32 = 0.7;
/// Strands may hang this far outside the top's box, over its width, and this far below the depth, over that.
const MAX_OVERHANG: f32 = 0.04;
/// The share of a drawn outline's box that the skeleton is stretched over.
const SKELETON_FILL: f32 = 0.8;

pub struct Shape<'a> {
    pub spec: &'a Spec,
    pub seed: Seed,
    pub plan: Plan,
    /// The side of a square with the top's area. Styles' lengths are shares of this.
    pub size_m: f32,
    /// The box that it stays in.
    pub limits: Bounds,
    pub strata: Strata,
    pub strands: Vec<Strand>,
    pub wedges: Vec<Wedge>,
}

impl<'a> Shape<'a> {
    pub fn grow(spec: &'a Spec, seed: u32) -> Result<Self> {
        let seed = Seed(seed);
        let blend = &spec.blend;
        let mut skeletons = grow_skeletons(spec, seed)?;
        let plan = lay_top(spec, seed, &mut skeletons)?;
        let size_m = plan.size();

        let curl = seed.noise(Stage::Curl);
        let joints: Vec<Vec2> = (skeletons.iter().flatten())
            .flat_map(|branch| [branch.from, branch.from.midpoint(branch.to), branch.to].map(|joint| joint.xz()))
            .collect();
        let spires = spires::place(&plan, &joints, blend, spec.depth_m, &curl, &mut seed.random(Stage::Spires));

        let mut strands = grow_strands(spec, seed, &plan, &spires, &curl, &skeletons);
        let limits = limits_of(spec, &plan);
        for strand in strands.iter_mut().filter(|strand| strand.role != Role::Limb) {
            spec.holes.iter().for_each(|hole| strand.route_around(hole));
            strand.confine(limits);
        }

        let random = &mut seed.random(Stage::Cracks);
        let count = blend.mean(|style| style.top.cracks.0 as f32).round() as usize;
        let scattered = Crack::scatter(count, &plan, spires[0].centre(0.0), spec.depth_m, random);
        let wedges = scattered.iter().chain(&spec.cracks).flat_map(|crack| crack.wedges(&plan, random)).collect();

        let layers = blend.mean(|style| style.flow.strata.0 as f32).round() as usize;
        let strata = Strata::new(layers, spec.depth_m, &mut seed.random(Stage::Strata));
        Ok(Self { spec, seed, plan, size_m, limits, strata, strands, wedges })
    }
}

/// Rock comes first, so that roots can be draped over it. Cores and the frames of holes are of the first style.
fn grow_strands(
    spec: &Spec,
    seed: Seed,
    plan: &Plan,
    spires: &[Spire],
    curl: &Noise,
    skeletons: &[Vec<Branch>],
) -> Vec<Strand> {
    let blend = &spec.blend;
    let size_m = plan.size();
    let grower_of = |style_index: usize| Grower {
        plan,
        size_m,
        depth_m: spec.depth_m,
        spires,
        curl,
        style: &blend.0[style_index].0,
        style_index,
    };
    let mut order: Vec<usize> = (0..blend.0.len()).collect();
    order.sort_by_key(|&index| blend.0[index].0.strands.is_round());
    let mut strands = Vec::new();
    for style_index in order {
        let (style, share) = &blend.0[style_index];
        let grower = grower_of(style_index);
        let random = &mut seed.random(Stage::Strands);
        let scattering = &mut random.fork();
        if strands.is_empty() {
            let width = blend.mean(|style| style.spires.core.0);
            let length = blend.mean(|style| if style.strands.is_round() { ROOTED_CORE_LENGTH } else { 1.0 });
            strands.extend(spires.iter().map(|spire| grower.core(spire, [width, length], random)));
            strands.extend(spec.holes.iter().flat_map(|hole| grower.frame(hole, random)));
        }

        // Styles cover each other, so each has more than its share.
        let count = (style.strands.count.0 as f32 * share.sqrt()).round() as usize;
        if style.strands.is_round() {
            let rock = strands
                .partition_point(|strand| strand.role == Role::Core || !blend.0[strand.style].0.strands.is_round());
            strands.extend(grower.scatter(count, &strands[..rock], scattering));
            strands.extend(spires.iter().map(|spire| grower.taproot(spire, random)));
        } else {
            strands.extend(grower.scatter(count, &[], scattering));
            strands.extend(spires.iter().flat_map(|spire| grower.buttress(spire, random)));
        }
    }
    for (style_index, skeleton) in skeletons.iter().enumerate() {
        let grower = grower_of(style_index);
        let is_below_top = |branch: &&Branch| branch.from.y.min(branch.to.y) < -MIN_LIMB_DEPTH * spec.depth_m;
        let mut limbs: Vec<&Branch> = skeleton.iter().filter(is_below_top).collect();
        limbs.sort_by(|a, b| b.scale.total_cmp(&a.scale));
        let random = &mut seed.random(Stage::Skeleton);
        strands.extend(limbs.iter().take(MAX_LIMBS).map(|branch| grower.limb(branch, random)));
    }
    strands
}

/// One for each style. That with the largest share is one unit wide, and the others are smaller.
fn grow_skeletons(spec: &Spec, seed: Seed) -> Result<Vec<Vec<Branch>>> {
    let largest_share = spec.blend.0.iter().map(|(_, share)| *share).fold(0.0, f32::max);
    let mut skeletons = Vec::new();
    for (style, share) in &spec.blend.0 {
        let mut branches = style.lsystem.grow(&mut seed.random(Stage::Skeleton));
        ensure!(!branches.is_empty(), "the L-system draws nothing; after its iterations, it needs an `F`");
        let width = bounds_of(&branches).size().max_element().max(f32::MIN_POSITIVE);
        let scale = (share / largest_share).sqrt() / width;
        move_branches(&mut branches, |point| point * scale);
        skeletons.push(branches);
    }
    Ok(skeletons)
}

/// The top in metres. The skeletons are moved under it.
fn lay_top(spec: &Spec, seed: Seed, skeletons: &mut [Vec<Branch>]) -> Result<Plan> {
    let mut plan;
    let scale;
    let offset;
    if let Some(outline) = &spec.outline {
        plan = Plan::inside_outline(outline)?;
        if !outline.is_placed {
            plan.fit(spec.width_m);
        }
        let bounds = plan.bounds();
        scale = bounds.size().with_y(bounds.size().xz().min_element()) * SKELETON_FILL;
        offset = (bounds.centre() - bounds_of(skeletons.iter().flatten()).centre() * scale).xz();
    } else {
        let margin = Margin {
            spread: spec.blend.mean(|style| style.top.spread.0) / 2.0,
            ragged: spec.blend.mean(|style| style.top.ragged.0),
        };
        plan = Plan::around_skeleton(skeletons.iter().flatten(), margin, &seed.noise(Stage::Plan));
        let fit = plan.fit(spec.width_m);
        scale = Vec3::splat(fit.scale);
        offset = fit.offset;
    }
    for branches in skeletons {
        let drop_m = -bounds_of(branches.iter()).min.y * scale.y;
        let scale = scale.with_y(scale.y * (spec.depth_m / drop_m.abs()).min(1.0));
        move_branches(branches, |point| (point * scale + offset.extend(0.0).xzy()).min(Vec3::INFINITY.with_y(0.0)));
    }
    Ok(plan)
}

fn bounds_of<'a>(branches: impl IntoIterator<Item = &'a Branch>) -> Bounds {
    Bounds::around(branches.into_iter().flat_map(|branch| [branch.from, branch.to]))
}

fn move_branches(branches: &mut [Branch], change: impl Fn(Vec3) -> Vec3) {
    for branch in branches {
        *branch = Branch { from: change(branch.from), to: change(branch.to), ..*branch };
    }
}

/// The box that the island stays in. Its top is the island's.
fn limits_of(spec: &Spec, plan: &Plan) -> Bounds {
    let top = plan.bounds();
    let lean = spec.blend.lean() * spec.depth_m;
    // Across a narrow top, strands may swing out farther than along it.
    let room = (spec.width_m - top.size()).clamp(Vec3::ZERO, Vec3::splat(plan.size() / 2.0)) / 2.0;
    let upright = Bounds { min: top.min - room, max: top.max + room }.grown(spec.width_m * MAX_OVERHANG);
    let Bounds { min, max } = upright.union(upright.moved(lean.extend(0.0).xzy()));
    Bounds { min: min.with_y(-spec.depth_m * (1.0 + MAX_OVERHANG)), max: max.with_y(0.0) }
}

/// The minimum, rounded off where the two differ by less than `width` (Quilez, "Smooth minimum").
#[inline]
pub fn smooth_min(a: f32, b: f32, width: f32) -> f32 {
    let overlap = width - (a - b).abs();
    if overlap > 0.0 { a.min(b) - overlap * overlap / (4.0 * width) } else { a.min(b) }
}
