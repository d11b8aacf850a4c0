//! Says what the ground at a place is, and what it is drawn with.

use bakehouse_city::geojson::Properties;
use bakehouse_city::plane::{self, Shape, ShapeIndex};
use bakehouse_city::{AreaKind, Face, FaceKind};
use glam::DVec2;

use crate::batch::{Kind, Look};
use crate::modifiers::Outcome;
use crate::settings::JunctionUvs;
use crate::site::Site;
use crate::slices;
use crate::style::Part;

const CURB_WIDTH_M: f64 = 0.18;

#[derive(Clone, Copy)]
pub struct Cover {
    pub look: Look,
    /// The road that its texture follows; else it follows the world's axes.
    pub frame: Option<u32>,
    /// Its style's, for the face of a curb before it and for a bridge's underside.
    pub curb: u32,
    pub wall: u32,
    /// Its normals point straight up, whatever the bank beside it does.
    pub is_water: bool,
    /// Whether slices lie here instead.
    pub is_sliced: bool,
    /// The level of a bridge or tunnel that lies here instead.
    pub cut_for: Option<i32>,
    /// Whether it is a tunnel's floor with a roof over it.
    pub is_roofed: bool,
}

impl Cover {
    pub fn is_paved(&self) -> bool {
        matches!(self.look.kind, Kind::Road | Kind::Junction)
    }
}

/// Something that lies over the blocks.
pub struct Overlay<'a> {
    part: Part,
    properties: &'a Properties,
    pub shapes: Vec<Shape>,
}

/// What divides one level's faces further.
pub struct Overlays<'a> {
    level: i32,
    /// The paved ground, and the tops of the curbs.
    pub curbed: Vec<Shape>,
    curbed_index: ShapeIndex,
    /// Later ones lie on top.
    pub over_blocks: Vec<Overlay<'a>>,
    over_blocks_index: ShapeIndex,
    /// The ground that slices take.
    pub sliced: Vec<Shape>,
    sliced_index: ShapeIndex,
}

impl<'a> Overlays<'a> {
    pub fn new(site: &Site<'a>, level: i32) -> Self {
        let layout = site.layout;
        let curbed = plane::offset(&layout.joined(level, FaceKind::is_paved), CURB_WIDTH_M);
        let areas = |kind: AreaKind, part: Part| {
            let areas = layout.areas.iter().filter(move |area| area.kind == kind);
            areas.map(move |area| Overlay { part, properties: &area.properties, shapes: area.shapes.clone() })
        };
        let paths = layout.paths.iter().map(|path| {
            let shapes = plane::stroke(&path.line.places().collect::<Vec<_>>(), path.width_m);
            Overlay { part: Part::Path, properties: &path.properties, shapes }
        });
        let over_blocks = areas(AreaKind::Park, Part::Park).chain(paths).chain(areas(AreaKind::Plaza, Part::Plaza));
        let over_blocks: Vec<Overlay> =
            over_blocks.chain(areas(AreaKind::Water, Part::Water)).take_while(|_| level == 0).collect();
        let roads = layout.outer_roads().filter(|road| road.profile.level == level);
        let sliced: Vec<Shape> = roads.filter_map(|road| slices::footprint(site, road)).collect();
        Self {
            level,
            curbed_index: ShapeIndex::new(curbed.chunks(1)),
            curbed,
            over_blocks_index: ShapeIndex::new(over_blocks.iter().map(|overlay| &overlay.shapes[..])),
            over_blocks,
            sliced_index: ShapeIndex::new(sliced.chunks(1)),
            sliced,
        }
    }

    pub fn cover(&self, site: &Site, place: DVec2) -> Option<Cover> {
        let face: &Face = &site.layout.faces[site.faces.find(place, self.level)?];
        let road = site.layout.find_road_of(face);
        let overlay = self
            .over_blocks_index
            .at(place)
            .max()
            .filter(|_| face.kind == FaceKind::Block)
            .map(|index| &self.over_blocks[index]);
        let own_style = overlay.and_then(|overlay| overlay.properties.get("style")?.as_str());
        let style = road.map_or_else(
            || site.styles.named([own_style, face.district.as_deref()]),
            |road| site.style_of(&site.layout.roads[road]),
        );
        let (kind, part) = match face.kind {
            FaceKind::Road => (Kind::Road, Part::Road),
            FaceKind::Junction => (Kind::Junction, Part::Junction),
            FaceKind::Sidewalk if self.curbed_index.contains(place) => (Kind::Curb, Part::Curb),
            FaceKind::Sidewalk => (Kind::Sidewalk, Part::Sidewalk),
            FaceKind::Block => (Kind::Block, overlay.map_or(Part::Block, |overlay| overlay.part)),
        };
        let material = |kind: Kind, part: Part| match site.modifiers.outcome(place, self.level, face.kind, kind) {
            Outcome::Unchanged => Some(style.material(part)),
            Outcome::Material(material) => Some(material),
            Outcome::Hole => None,
        };
        let follows_road = kind != Kind::Junction || site.settings.junction_uvs == JunctionUvs::Street;
        Some(Cover {
            look: Look { kind, material: material(kind, part)? },
            frame: road.filter(|_| follows_road).map(|road| road as u32),
            curb: if kind == Kind::Curb { material(kind, part)? } else { style.material(Part::Curb) } as u32,
            wall: style.material(Part::Wall) as u32,
            is_water: part == Part::Water,
            is_sliced: kind != Kind::Junction && self.sliced_index.contains(place),
            cut_for: site.openings.cut_for(place).filter(|_| kind == Kind::Block),
            is_roofed: self.level < 0 && !site.openings.is_open(place, self.level),
        })
    }
}
