//! The visibility query: seeds the cells at the near plane, carries their pixels through the portals that they touch,
//! and lists the objects in the cells that are reached.
//!
//! This is portal culling as in Luebke and Georges, "Portals and Mirrors" (1995), with a coverage mask for each cell in
//! place of a screen rectangle.

mod collect;
mod seed;
mod seed_v1;
mod tiles;
mod traverse;

use fearless_simd::{Level, Simd, dispatch};

use crate::aabb::ROUNDING_MARGIN;
use crate::format::v1;
use crate::view::View;
use crate::{Camera, Error, Method, Scratch, Tome, Visible};

/// What a camera may see.
#[derive(Debug)]
pub struct Visibility<'a> {
    pub(crate) tome: &'a Tome,
    pub(crate) view: View,
    pub(crate) scratch: &'a Scratch,
    pub(crate) method: Method,
}

impl<'a> Visibility<'a> {
    /// The objects that may be visible, each once, roughly from near to far.
    pub fn objects(&self) -> &'a [Visible] {
        &self.scratch.visible
    }

    /// How the objects were found.
    pub fn method(&self) -> Method {
        self.method
    }

    /// How many cells the view reached.
    pub fn cell_count(&self) -> usize {
        self.scratch.reached_count
    }
}

/// The state of one query, which its stages share.
struct Traversal<'a, S: Simd> {
    /// The vector instructions of this processor. All give the same answers.
    simd: S,
    tome: &'a Tome,
    view: &'a View,
    closed_gates: &'a [bool],
    scratch: &'a mut Scratch,
    /// Voxels by which cells and portals are grown.
    margin: f32,
    /// As [`tiles::far_distance`] gives it.
    far_distance: f32,
    /// Nothing that the overflowing pixels would have reached is nearer than this, in voxels.
    overflow_depth: f32,
}

impl<'a, S: Simd> Traversal<'a, S> {
    #[inline(always)]
    fn run(simd: S, tome: &'a Tome, view: &'a View, closed_gates: &'a [bool], scratch: &'a mut Scratch) {
        let is_v1 = tome.version == 1;
        let margin = if is_v1 { v1::MARGIN } else { ROUNDING_MARGIN };
        let far_distance = tiles::far_distance(view);
        let mut traversal =
            Self { simd, tome, view, closed_gates, scratch, margin, far_distance, overflow_depth: f32::INFINITY };
        if is_v1 {
            traversal.seed_cells_v1()
        } else {
            traversal.seed_cells()
        }
        traversal.traverse_portals();
        traversal.list_by_own_bounds();
        traversal.name_listed();
    }
}

impl Tome {
    /// Finds what a camera may see. `closed_gates` goes by gate index, and gates beyond its end are open.
    pub fn query<'a>(
        &'a self,
        camera: &Camera,
        closed_gates: &[bool],
        scratch: &'a mut Scratch,
    ) -> Result<Visibility<'a>, Error> {
        if !scratch.fits(self) {
            return Err(Error::BadArgument("the scratch memory was made for another tome"));
        }
        let view = View::new(camera, &self.space)?;
        scratch.reset();

        dispatch!(Level::new(), simd => Traversal::run(simd, self, &view, closed_gates, scratch));
        let method = if scratch.unknown.is_full() {
            Method::Frustum
        } else if scratch.overflow.is_empty() {
            Method::Portals
        } else {
            Method::ScratchFull
        };
        Ok(Visibility { tome: self, view, scratch, method })
    }
}
