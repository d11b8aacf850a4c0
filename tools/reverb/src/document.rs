//! Puts the zones, their shapes, decays and openings together as the file.

use anyhow::{Result, ensure};
use bakehouse_command::Stages;
use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, to_millimetres};
use fastrand::Rng;
use glam::{DVec2, DVec3, IVec2, Vec3, Vec3Swizzles};

use crate::acoustics::Acoustics;
use crate::air::Span;
use crate::decay::{BANDS_HZ, measure_decay};
use crate::file::{Document, FORMAT_VERSION, Opening, Shape, Zone, rounded};
use crate::i3dl2::I3dl2;
use crate::mix::Mixer;
use crate::openings::{Gap, find_openings};
use crate::shapes::{Fitter, Prism};
use crate::zones::Owner;
use crate::{Kind, Settings};

const LISTENERS: usize = 32;
/// Listeners keep this far from surfaces, if so many tries find such places.
const LISTENER_CLEARANCE_M: f32 = 0.6;
const TRIES_PER_LISTENER: usize = 4;
/// The side of the squares that the open is cut into, and how far they reach over the level.
const OPEN_SQUARE_M: f32 = 128.0;
const OPEN_HEADROOM_M: f32 = 50.0;
/// Outdoors most rays soon leave for the sky, so more are sent.
const OUTDOOR_RAY_FACTOR: usize = 4;

struct Builder<'a> {
    acoustics: &'a Acoustics,
    settings: &'a Settings,
}

/// A zone before its decay is known.
struct Space {
    kind: Kind,
    storey: u8,
    volume_m3: f32,
    listeners: Vec<Vec3>,
    prisms: Vec<Prism>,
}

/// All but the ambient sounds.
pub fn build(acoustics: &Acoustics, fitter: &Fitter, settings: &Settings, stages: &Stages) -> Result<Document> {
    let &Fitter { air, partition, .. } = fitter;
    let builder = Builder { acoustics, settings };
    let spaces = stages.each("shapes", partition.zones.len(), |zone| Ok(builder.space(fitter, zone)))?;
    let zones = stages.each("decay", spaces.len(), |zone| Ok(builder.zone(&spaces[zone])))?;
    let fade_m = rounded(settings.fade);
    let mut document = Document {
        reverb_version: FORMAT_VERSION,
        bands_hz: BANDS_HZ,
        fade_m,
        zones,
        openings: Vec::new(),
        ambient: Vec::new(),
    };

    let [first, last] = [acoustics.level.bounds.min, acoustics.level.bounds.max].map(square_at);
    let squares: Vec<IVec2> =
        (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z))).collect();
    let mixer = Mixer::new(&document);
    let open = stages.each("decay", squares.len(), |index| {
        Ok(builder.open_space(squares[index], &mixer).map(|space| builder.zone(&space)))
    })?;
    document.zones.extend(open.into_iter().flatten());
    ensure!(
        !document.zones.is_empty() || acoustics.level.world.sector.is_some(),
        "it has no floor with air over it; turn its faces up, or check --up and --view-volumes"
    );
    name_zones(&mut document.zones);

    let gaps = stages.run("openings", || find_openings(acoustics, air, partition));
    let open_zones: Vec<usize> = (partition.zones.len()..document.zones.len()).collect();
    document.openings = gaps.iter().filter_map(|gap| builder.opening(gap, &document.zones, &open_zones)).collect();
    Ok(document)
}

fn square_at(point: Vec3) -> IVec2 {
    (point.xz() / OPEN_SQUARE_M).floor().as_ivec2()
}

/// A zone is named for its kind and the middle of its box, to the metre, so that edits elsewhere leave its id alone.
fn name_zones(zones: &mut [Zone]) {
    for zone in zones.iter_mut() {
        let corners =
            zone.shapes.iter().flat_map(|shape| shape.outline.iter().map(|&[x, z]| DVec3::new(x, shape.bottom, z)));
        let [min, max] = bakehouse_geometry::extent_of(corners);
        let [x, y, z] = min.midpoint(max).with_y(min.y).round().as_i64vec3().to_array();
        zone.id =
            if zone.kind == Kind::Open { format!("open@{x},{z}") } else { format!("{}@{x},{y},{z}", zone.kind.name()) };
    }
    bakehouse_files::make_unique(zones.iter_mut().map(|zone| &mut zone.id));
}

impl Builder<'_> {
    fn space(&self, fitter: &Fitter, zone: usize) -> Space {
        let Fitter { air, partition, .. } = fitter;
        let region = &partition.zones[zone];
        let mut total_m3 = 0.0;
        let mut running_m3 = Vec::new();
        for &node in &partition.members[zone] {
            total_m3 += f64::from(air.nodes[node as usize].volume_m3(air.grid));
            running_m3.push(total_m3);
        }
        let mut random = Rng::with_seed(0);
        let mut draw = || {
            let target_m3 = random.f64() * total_m3;
            let node = &air.nodes[partition.members[zone][running_m3.partition_point(|&sum| sum < target_m3)] as usize];
            let span = node.span();
            let y = if node.layer.storey == 0 { span.ear() } else { span.low.midpoint(span.high) };
            air.grid.point(node.columns().nth(random.u32(..node.mask.count_ones()) as usize).unwrap_or_default(), y)
        };
        let tries = std::iter::repeat_with(&mut draw).take(LISTENERS * TRIES_PER_LISTENER).collect();
        let prisms = fitter.fit(zone as u32, &mut self.acoustics.caster());
        Space {
            kind: region.kind,
            storey: region.storey,
            volume_m3: total_m3 as f32,
            listeners: self.roomiest(tries),
            prisms,
        }
    }

    /// None if no other zone leaves it any ground.
    fn open_space(&self, square: IVec2, others: &Mixer) -> Option<Space> {
        let level = &self.acoustics.level;
        let [min, max] = [square, square + 1].map(|corner| (corner.as_vec2() * OPEN_SQUARE_M).extend(0.0).xzy());
        let whole =
            Bounds { min: min.with_y(level.bounds.min.y - 1.0), max: max.with_y(level.bounds.max.y + OPEN_HEADROOM_M) };
        let ground = whole.intersection(level.bounds);
        let mut caster = self.acoustics.caster();
        let mut random = Rng::with_seed(0);
        let draw = |_| {
            let top = (ground.min + ground.size() * Vec3::new(random.f32(), 0.0, random.f32())).with_y(whole.max.y);
            let hit = caster.nearest(&Ray::new(top, Vec3::NEG_Y)).filter(|hit| !level.is_inner_side(hit))?;
            let ear = top.with_y(Span { low: top.y - hit.distance, high: f32::INFINITY }.ear());
            others.holder(level.to_world(ear).into()).is_none().then_some(ear)
        };
        let tries: Vec<Vec3> = (0..LISTENERS * TRIES_PER_LISTENER).filter_map(draw).collect();
        let outline = [[min.x, min.z], [max.x, min.z], [max.x, max.z], [min.x, max.z]]
            .map(|corner| DVec2::from(corner.map(f64::from)));
        (!tries.is_empty() && level.is_visited(whole)).then(|| Space {
            kind: Kind::Open,
            storey: 0,
            volume_m3: whole.size().element_product(),
            listeners: self.roomiest(tries),
            prisms: vec![Prism { outline: outline.into(), span: Span { low: whole.min.y, high: whole.max.y } }],
        })
    }

    fn roomiest(&self, mut points: Vec<Vec3>) -> Vec<Vec3> {
        let is_cramped =
            |point: &Vec3| self.acoustics.level.scene.tracer.closest(*point, LISTENER_CLEARANCE_M).is_some();
        points.sort_by_cached_key(is_cramped);
        points.truncate(LISTENERS);
        points
    }

    fn zone(&self, Space { kind, storey, volume_m3, listeners, prisms }: &Space) -> Zone {
        let level = &self.acoustics.level;
        let rays = self.settings.rays * if *kind == Kind::Room { 1 } else { OUTDOOR_RAY_FACTOR };
        let decay = measure_decay(listeners, rays, &mut self.acoustics.caster());
        let mean = listeners.iter().sum::<Vec3>() / listeners.len() as f32;
        let central = listeners.iter().min_by(|a, b| a.distance(mean).total_cmp(&b.distance(mean))).unwrap_or(&mean);
        let origin = level.world.origin;
        let shape = |Prism { outline, span }: &Prism| Shape {
            outline: outline.iter().map(|corner| (origin.xz() + corner).to_array().map(rounded)).collect(),
            bottom: rounded(origin.y + f64::from(span.low)),
            top: rounded(origin.y + f64::from(span.high)),
        };
        Zone {
            id: String::new(),
            kind: *kind,
            storey: *storey,
            at: level.to_world(*central),
            volume_m3: rounded(*volume_m3),
            rt60_s: decay.rt60_s.to_array().map(rounded),
            nonlinearity: rounded(decay.nonlinearity),
            i3dl2: I3dl2::new(&decay, *volume_m3, *kind == Kind::Room),
            shapes: prisms.iter().map(shape).collect(),
        }
    }

    fn opening(&self, gap: &Gap, zones: &[Zone], open_zones: &[usize]) -> Option<Opening> {
        let at = self.acoustics.level.to_world(gap.at);
        let index = |owner: Owner| match owner {
            Owner::Zone(zone) => Some(zone as usize),
            Owner::Open => {
                let distance = |&zone: &usize| {
                    let [near, _, far, _] = zones[zone].shapes[0].outline[..] else { return f64::MAX };
                    DVec2::from(near).midpoint(far.into()).distance(DVec3::from(at).xz())
                };
                open_zones.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)))
            }
            Owner::Nobody => None,
        };
        Some(Opening {
            zones: [index(gap.owners[0])?, index(gap.owners[1])?],
            area_m2: rounded(gap.area_m2),
            at,
            normal: to_millimetres(gap.normal.as_dvec3().into()),
            size_m: gap.size_m.to_array().map(rounded),
            gate: gap.gate,
        })
    }
}
