//! Everything in an OBJ file, sorted into objects, with its indices as the file has them.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use glam::{DVec3, DVec4, Vec2, Vec4};

use super::lexer::{Lexer, parse_name};
use super::parser::{AttributeIndices, Corners, NO_INDEX, Topology, Visitor};

/// ZBrush's groups are polygroups of one mesh, not objects.
const ZBRUSH_COMMENT: &[u8] = b"File exported by ZBrush";
/// ZBrush lists vertex colours in `#MRGB` comments: mask, red, green and blue, in this many hexadecimal digits.
const POLYPAINT_DIGITS: usize = 8;

#[derive(Default)]
pub struct Scene<'a> {
    pub positions: Vec<DVec3>,
    /// By position. The list may end early.
    pub colours: Vec<Option<Vec4>>,
    /// With V running down the image.
    pub uvs: Vec<Vec2>,
    pub normals: Vec<DVec3>,
    /// For each position that is not finite, an offset on its line.
    pub not_finite: BTreeMap<u32, usize>,
    /// The position index of every corner.
    pub corner_positions: Vec<u32>,
    /// The UV and normal indices of every corner.
    pub corner_attributes: Vec<AttributeIndices>,
    /// The corners and the smoothing group of each face that has one, and no normals.
    pub smoothed_faces: Vec<(Range<usize>, u64)>,
    pub objects: Vec<Object>,
    /// In the order of their first `usemtl` lines.
    pub material_names: Vec<Vec<u8>>,
    /// The text of each `mtllib` line.
    pub libraries: Vec<&'a [u8]>,
    pub has_unknown_statements: bool,
    state: State,
}

/// What becomes one node and its mesh.
pub struct Object {
    pub name: Vec<u8>,
    /// The corners of all its elements.
    pub corners: Range<usize>,
    /// In the order of their first use.
    pub parts: Vec<Part>,
}

/// An object's elements of one material.
#[derive(Default)]
pub struct Part {
    /// An index into [`Scene::material_names`].
    pub material: Option<usize>,
    /// The corners of each face.
    pub faces: Vec<Range<usize>>,
    /// Pairs of position indices.
    pub segments: Vec<[u32; 2]>,
}

/// What earlier statements have set for the next element.
#[derive(Default)]
struct State {
    object_name: Vec<u8>,
    group_name: Vec<u8>,
    starts_object: bool,
    starts_group: bool,
    ignores_groups: bool,
    has_polypaint: bool,
    /// Zero for none.
    smoothing_group: u64,
    material: Option<usize>,
    material_by_name: HashMap<Vec<u8>, usize>,
    /// For the latest object.
    part_by_material: HashMap<usize, usize>,
}

impl Scene<'_> {
    /// An `o` line starts an object, and so does a `g` line until there has been an `o`. Either takes effect at the
    /// next element, so that a name without elements makes no node.
    fn start_object_if_due(&mut self) {
        let state = &mut self.state;
        let groups_are_objects = state.object_name.is_empty() && !state.ignores_groups;
        if self.objects.is_empty() || state.starts_object || state.starts_group && groups_are_objects {
            let name = if groups_are_objects { &state.group_name } else { &state.object_name };
            let start = self.corner_positions.len();
            self.objects.push(Object { name: name.clone(), corners: start..start, parts: vec![Part::default()] });
            state.part_by_material.clear();
        }
        state.starts_object = false;
        state.starts_group = false;
    }

    /// Some scanners write colours from 0 to 255. Those are whole numbers, unlike any light above 1.
    pub fn scale_byte_colours(&mut self) {
        let channels = || self.colours.iter().flatten().flat_map(|colour| colour.to_array());
        if channels().any(|value| value > 1.0) && channels().all(|value| value.fract() == 0.0 && value <= 255.0) {
            for colour in self.colours.iter_mut().flatten() {
                *colour = (*colour / 255.0).with_w(if colour.w > 1.0 { colour.w / 255.0 } else { colour.w });
            }
        }
    }

    fn add_polypaint(&mut self, digits: &[u8]) {
        if !std::mem::replace(&mut self.state.has_polypaint, true) {
            self.colours.clear();
        }
        for digits in digits.chunks_exact(POLYPAINT_DIGITS) {
            let packed = str::from_utf8(digits).ok().and_then(|digits| u32::from_str_radix(digits, 16).ok());
            self.colours.push(packed.map(|packed| {
                let [mask, red, green, blue] = packed.to_be_bytes().map(f64::from);
                (DVec4::new(red, green, blue, mask) / 255.0).as_vec4()
            }));
        }
    }
}

impl State {
    /// The part for the current material. Elements without one join the object's first material.
    fn select_part<'a>(&mut self, parts: &'a mut Vec<Part>) -> &'a mut Part {
        let Some(material) = self.material else { return &mut parts[0] };
        let next_part = self.part_by_material.len();
        let part = *self.part_by_material.entry(material).or_insert(next_part);
        if part == parts.len() {
            parts.push(Part::default());
        }
        parts[part].material = Some(material);
        &mut parts[part]
    }
}

impl<'a> Visitor<'a> for Scene<'a> {
    type Real = f64;
    const READS_ATTRIBUTES: bool = true;

    fn position(&mut self, position: [f64; 3], offset: usize) {
        let position = DVec3::from(position);
        if !position.is_finite() {
            self.not_finite.insert(self.positions.len() as u32, offset);
        }
        self.positions.push(position);
    }

    fn element(&mut self, topology: Topology, corners: &Corners) {
        let positions = &corners.positions;
        if matches!((topology, positions.len()), (Topology::Polyline, 0 | 1) | (Topology::Points, 0)) {
            return;
        }
        self.start_object_if_due();
        let start = self.corner_positions.len();
        self.corner_positions.extend(positions);
        self.corner_attributes.extend(&corners.attributes);

        let object = self.objects.last_mut().expect("an object was started");
        object.corners.end = self.corner_positions.len();
        let part = self.state.select_part(&mut object.parts);
        match topology {
            Topology::Face if positions.len() >= 3 => part.faces.push(start..object.corners.end),
            Topology::Polyline => part.segments.extend(positions.array_windows::<2>()),
            Topology::Face | Topology::Points => {}
        }
        let lacks_normals = corners.attributes.iter().all(|indices| indices.normal == NO_INDEX);
        if topology == Topology::Face && positions.len() >= 3 && self.state.smoothing_group > 0 && lacks_normals {
            self.smoothed_faces.push((start..object.corners.end, self.state.smoothing_group));
        }
    }

    fn object(&mut self, line: &[u8]) {
        let name = parse_name(line);
        if !name.is_empty() {
            self.state.object_name = name;
            self.state.starts_object = true;
        }
    }

    fn group(&mut self, line: &[u8]) {
        self.state.group_name = parse_name(line);
        self.state.starts_group = true;
    }

    fn unknown_statement(&mut self) {
        self.has_unknown_statements = true;
    }

    fn colour(&mut self, colour: [f64; 4]) {
        if self.colours.len() < self.positions.len() {
            self.colours.resize(self.positions.len() - 1, None);
            self.colours.push(Some(DVec4::from(colour).as_vec4()));
        }
    }

    fn uv(&mut self, [u, v]: [f64; 2]) {
        self.uvs.push(Vec2::new(u as f32, (1.0 - v) as f32));
    }

    fn normal(&mut self, normal: [f64; 3]) {
        self.normals.push(normal.into());
    }

    /// A `usemtl` without a name selects no material.
    fn material(&mut self, line: &[u8]) {
        let name = parse_name(line);
        self.state.material = (!name.is_empty()).then(|| {
            *self.state.material_by_name.entry(name).or_insert_with_key(|name| {
                self.material_names.push(name.clone());
                self.material_names.len() - 1
            })
        });
    }

    fn smoothing_group(&mut self, line: &[u8]) {
        self.state.smoothing_group = match (Lexer { rest: line }).next() {
            Some(b"on") => 1,
            word => word.and_then(|word| str::from_utf8(word).ok()?.parse().ok()).unwrap_or(0),
        };
    }

    fn library(&mut self, line: &'a [u8]) {
        if !line.is_empty() {
            self.libraries.push(line);
        }
    }

    fn comment(&mut self, line: &[u8]) {
        let text = line.strip_prefix(b"#").unwrap_or(line).trim_ascii_start();
        let mut words = Lexer { rest: text };
        if words.next() == Some(b"MRGB")
            && let Some(digits) = words.next()
        {
            self.add_polypaint(digits);
        } else if text.starts_with(ZBRUSH_COMMENT) && self.objects.is_empty() {
            self.state.ignores_groups = true;
        }
    }
}
