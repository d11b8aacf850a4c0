//! Scatters strands under the top, and lets them flow down the spires.

use std::f32::consts::TAU;

use bakehouse_geometry::smoothstep;
use fastrand::Rng;
use glam::{FloatExt, Vec2, Vec3, Vec3Swizzles};

use super::drape::drape;
use super::holes::Hole;
use super::lsystem::Branch;
use super::plan::Plan;
use super::random::{Noise, around};
use super::spires::Spire;
use super::strand::{Node, Role, Strand};
use crate::spec::Style;

/// The nodes of a strand that runs the island's whole depth.
const NODES_PER_DEPTH: f32 = 56.0;
const MIN_NODES: usize = 8;
/// Points that are tried for each strand. The one farthest from the earlier strands is taken (Mitchell 1991).
const SCATTER_CANDIDATES: usize = 8;
/// Strands stand this many times as close at the rim as in the middle, where few of them show.
const RIM_DENSITY: f32 = 1.9;
/// The radius of a strand at the rim and of one in the middle, over the style's, and how much each varies.
const RADIUS_RANGE: [f32; 2] = [0.8, 1.35];
const RADIUS_SPREAD: f32 = 0.45;
/// A strand starts at least this share of its radius inside the outline.
const MIN_INSET: f32 = 0.75;
/// Strands as far as this from a spire, over its radius, still hang below the top.
const SPIRE_REACH: f32 = 1.25;
const MAX_RELATIVE_OFFSET: f32 = 0.96;
/// How much lengths vary, and the most that they come to, as shares of the way down a spire.
const LENGTH_SPREAD: f32 = 0.3;
const MAX_LENGTH: f32 = 1.05;
/// The shortest strand, in its own radii.
const MIN_LENGTH: f32 = 2.2;
/// The length of a loose strand over its spire's, and how much that varies; and its radius, over the style's.
const LOOSE_LENGTH: [f32; 2] = [0.36, 0.2];
const LOOSE_RADIUS: f32 = 0.55;
/// Along this part of its length, a strand lets go of its spire and follows the curl alone.
const RELEASE: [f32; 2] = [0.6, 0.95];
/// The share of the curl that moves a strand before then.
const HELD_CURL: f32 = 0.3;
/// This share of the strands twist against the others, by the second share as much, which plaits them.
const COUNTER_TWIST_SHARE: f32 = 0.15;
const COUNTER_TWIST: f32 = 0.6;
const TWIST_SPREAD: f32 = 0.35;
/// The style's twist is multiplied by these at the top and at the tip, since a cone is wound tighter where it is thin.
const TWIST_RATES: [f32; 2] = [0.4, 1.6];
/// A strand twists less if its spire is not this many times as long as it is far, since it would make a level hoop.
const MIN_TWIST_STEEPNESS: f32 = 2.0;
/// A core ends in a point of this slope, which widens to this share of its spire's radius.
const TIP_SLOPE: f32 = 0.5;
const TIP_RADIUS: f32 = 0.2;
/// Over the style's radius.
const TAPROOT_RADIUS: f32 = 2.0;
/// The columns around a spire of rock: their number, the turn from each to the next, and their offsets over its radius.
const BUTTRESSES: usize = 7;
const BUTTRESS_TURN: f32 = 0.382;
const BUTTRESS_OFFSETS: [f32; 2] = [0.08, 0.34];
/// The radius of the strands that frame a hole and how far they reach below it, in the hole's radii.
const FRAME_RADIUS: f32 = 0.7;
const FRAME_DROP: f32 = 4.5;
/// They are at most this many times as thick as the style's. A wide hole gets up to this many on each side instead.
const MAX_FRAME_RADIUS: f32 = 1.7;
const MAX_FRAME_STRANDS: f32 = 4.0;

/// What the strands of one style grow from.
pub struct Grower<'a> {
    pub plan: &'a Plan,
    pub size_m: f32,
    pub depth_m: f32,
    pub spires: &'a [Spire],
    pub curl: &'a Noise,
    pub style: &'a Style,
    pub style_index: usize,
}

impl Grower<'_> {
    fn strand(&self, role: Role, nodes: Vec<Node>, random: &mut Rng) -> Strand {
        Strand { nodes, role, style: self.style_index, seed: random.u64(..) }
    }

    /// Even shares of a length, from 0 to 1.
    fn shares(&self, length_m: f32) -> impl Iterator<Item = f32> + use<> {
        let count = ((NODES_PER_DEPTH * length_m / self.depth_m) as usize).max(MIN_NODES);
        (0..=count).map(move |index| index as f32 / count as f32)
    }

    fn radius_m(&self) -> f32 {
        self.style.strands.thickness.0 * self.size_m
    }

    /// It fills these shares of the spire's radius and length.
    pub fn core(&self, spire: &Spire, [width, length]: [f32; 2], random: &mut Rng) -> Strand {
        let length_m = spire.length_m * length;
        let node = |share: f32| {
            let tip_m = ((1.0 - share) * length_m * TIP_SLOPE).min(spire.radius_m * TIP_RADIUS);
            Node {
                position: spire.centre(share * length).extend(-share * length_m).xzy(),
                radius_m: width * tip_m.max(spire.radius_m * spire.profile(share * length.sqrt())),
            }
        };
        self.strand(Role::Core, self.shares(length_m).map(node).collect(), random)
    }

    /// The root that runs down a spire's axis, to its tip.
    pub fn taproot(&self, spire: &Spire, random: &mut Rng) -> Strand {
        let radius_m = (self.radius_m() * TAPROOT_RADIUS).min(spire.length_m * TIP_SLOPE / 2.0);
        let node = |share: f32| Node {
            position: spire.centre(share).extend(-share * spire.length_m).xzy(),
            radius_m: radius_m * (1.0 - share * share),
        };
        self.strand(Role::Hanging, self.shares(spire.length_m).map(node).collect(), random)
    }

    pub fn limb(&self, branch: &Branch, random: &mut Rng) -> Strand {
        let radius_m = self.radius_m() * RADIUS_RANGE[1] * branch.scale;
        self.strand(Role::Limb, [branch.from, branch.to].map(|position| Node { position, radius_m }).to_vec(), random)
    }

    /// Strands that hang through a hole's middle. Routing parts them, so that it has rock on every side.
    pub fn frame(&self, hole: &Hole, random: &mut Rng) -> Vec<Strand> {
        let (side, _) = hole.direction.cross(Vec3::Y).xz().normalize_and_length();
        let Some(middle) = hole.middle(self.plan, self.depth_m).filter(|_| !hole.is_shaft()) else {
            return Vec::new();
        };
        let length_m = (hole.radius_m * FRAME_DROP - middle.y).min(self.depth_m);
        let radius_m = (hole.radius_m * FRAME_RADIUS).clamp(self.radius_m(), self.radius_m() * MAX_FRAME_RADIUS);
        let pairs = (hole.radius_m * FRAME_RADIUS / radius_m).round().clamp(1.0, MAX_FRAME_STRANDS);
        let strand = |index: usize| {
            // A hair to one side, so that routing takes it that way.
            let aside = side * radius_m * if index.is_multiple_of(2) { 0.1 } else { -0.1 };
            let root = middle.xz() + aside + side.perp() * radius_m * ((index / 2) as f32 - (pairs - 1.0) / 2.0);
            let node = |share: f32| Node {
                position: root.extend(-share * length_m).xzy(),
                radius_m: radius_m * ((1.0 - share) * length_m / (radius_m * FRAME_DROP / 2.0)).min(1.0),
            };
            self.strand(Role::Hanging, self.shares(length_m).map(node).collect(), random)
        };
        (0..2 * pairs as usize).map(strand).collect()
    }

    /// The first strands of a larger count are the same. They are draped over `rock`.
    pub fn scatter(&self, count: usize, rock: &[Strand], random: &mut Rng) -> Vec<Strand> {
        let places: Vec<Vec2> = self.plan.points().collect();
        let mut roots: Vec<Vec2> = Vec::new();
        let mut strands = Vec::new();
        for _ in 0..count {
            let room = |place: &Vec2| {
                let nearest_m = roots.iter().map(|root| root.distance(*place)).fold(self.size_m, f32::min);
                nearest_m * RIM_DENSITY.lerp(1.0, self.centrality(*place).sqrt())
            };
            let candidates = (0..SCATTER_CANDIDATES).map(|_| places[random.u32(..places.len() as u32) as usize]);
            let root = candidates.max_by(|a, b| room(a).total_cmp(&room(b))).unwrap_or_default();
            roots.push(root);
            strands.push(self.hang(root, rock, &mut random.fork()));
        }
        strands
    }

    /// Strands close around a spire's axis, so that its tip does not hang alone.
    pub fn buttress(&self, spire: &Spire, random: &mut Rng) -> Vec<Strand> {
        let strand = |index: usize| {
            let outward = Vec2::from_angle(TAU * around(index as f32 * BUTTRESS_TURN, 0.1, random));
            let offset = BUTTRESS_OFFSETS[0].lerp(BUTTRESS_OFFSETS[1], index as f32 / BUTTRESSES as f32);
            self.hang(spire.centre(0.0) + outward * offset * spire.radius_m, &[], &mut random.fork())
        };
        (0..BUTTRESSES.min(self.style.strands.count.0)).map(strand).collect()
    }

    /// From 0 at the rim to 1 in the middle.
    fn centrality(&self, point: Vec2) -> f32 {
        (self.plan.inset(point) / self.spires[0].radius_m).clamp(0.0, 1.0)
    }

    fn hang(&self, root: Vec2, rock: &[Strand], random: &mut Rng) -> Strand {
        let Style { strands, flow, .. } = self.style;
        let relative_offset = |spire: &Spire| spire.centre(0.0).distance(root) / (spire.radius_m * SPIRE_REACH);
        let spire = self.spires.iter().min_by(|a, b| relative_offset(a).total_cmp(&relative_offset(b)));
        let spire = spire.unwrap_or(&self.spires[0]);
        let is_loose = random.f32() < strands.loose.0;

        let scale = if is_loose { LOOSE_RADIUS } else { RADIUS_RANGE[0].lerp(RADIUS_RANGE[1], self.centrality(root)) };
        let radius_m = self.radius_m() * scale * around(1.0, RADIUS_SPREAD, random);
        let inward = (spire.centre(0.0) - root).normalize_or_zero();
        let root = root + inward * (radius_m * MIN_INSET - self.plan.inset(root)).max(0.0);

        // It ends where it would leave the spire's cone, so strands are longer toward the middle.
        let gather = if is_loose { 0.0 } else { flow.gather.0 };
        let offset = relative_offset(spire).min(MAX_RELATIVE_OFFSET);
        let exit = 1.0 - libm::powf(offset * (1.0 - gather) / (1.0 - offset * gather), spire.taper.recip());
        let held_share = exit * around(strands.length.0, (MAX_LENGTH - strands.length.0).min(LENGTH_SPREAD), random);
        let share = if is_loose { around(LOOSE_LENGTH[0], LOOSE_LENGTH[1], random) } else { held_share };
        let length_m = (share * spire.length_m).max(radius_m * MIN_LENGTH).min(self.depth_m);

        let sense = if random.f32() < COUNTER_TWIST_SHARE { -COUNTER_TWIST } else { 1.0 };
        let steepness = (spire.length_m / (spire.centre(0.0).distance(root) * MIN_TWIST_STEEPNESS)).min(1.0);
        let twist_radians =
            TAU * flow.twist.0 * gather * steepness * steepness * sense * around(1.0, TWIST_SPREAD, random);
        let on_spire = |depth_m: f32| {
            let share = (depth_m / spire.length_m).min(1.0);
            let turned = Vec2::from_angle(twist_radians * share * TWIST_RATES[0].lerp(TWIST_RATES[1], share))
                .rotate(root - spire.centre(0.0));
            spire.centre(share) + turned * 1.0.lerp(spire.profile(share), gather)
        };

        let wavelength_m = self.size_m * flow.curl_size.0;
        let mut position = root.extend(0.0).xzy();
        let mut nodes = Vec::new();
        for share in self.shares(length_m) {
            let depth_m = share * length_m;
            let release = if is_loose { 1.0 } else { smoothstep(RELEASE[0], RELEASE[1], share) * gather };
            let curl = self.curl.curl(position / wavelength_m) * flow.curl.0 * HELD_CURL.lerp(1.0, release);
            let step = (on_spire(depth_m) - on_spire(-position.y)) * (1.0 - release) + curl * (depth_m + position.y);
            position = (position.xz() + step).extend(-depth_m).xzy();
            nodes.push(Node { position, radius_m: radius_m * (1.0 - strands.taper.0 * share * share.sqrt().sqrt()) });
        }
        drape(&mut nodes, spire, rock, self.size_m, self.depth_m);
        self.strand(Role::Hanging, nodes, random)
    }
}
