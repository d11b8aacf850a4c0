//! Finds the district at a place.

use glam::DVec2;

use crate::plane::{self, ShapeIndex};
use crate::{Area, AreaKind};

/// A plan's districts.
pub struct Districts<'a> {
    /// From the smallest.
    list: Vec<&'a Area>,
    index: ShapeIndex,
}

impl<'a> Districts<'a> {
    /// Those among a plan's polygons.
    pub fn new(areas: &'a [Area]) -> Self {
        let mut list: Vec<&Area> = areas.iter().filter(|area| area.kind == AreaKind::District).collect();
        list.sort_by(|a, b| plane::area(&a.shapes).total_cmp(&plane::area(&b.shapes)));
        Self { index: ShapeIndex::new(list.iter().map(|area| &area.shapes[..])), list }
    }

    /// The smallest that holds a place.
    pub fn at(&self, place: DVec2) -> Option<&'a Area> {
        self.index.at(place).min().map(|number| self.list[number])
    }

    fn names(&self) -> impl Iterator<Item = &'a str> {
        self.list.iter().map(|area| area.name())
    }

    /// The message for a name that none has.
    pub fn unknown(&self, name: &str) -> String {
        match self.list[..] {
            [] => format!("the plan has no districts, so `{name}` chooses nothing"),
            _ => bakehouse_files::text::unknown("district", name, self.names()),
        }
    }

    /// Whether one has a name, in either case.
    pub fn has(&self, name: &str) -> bool {
        self.names().any(|own| crate::is_same_name(own, name))
    }
}
