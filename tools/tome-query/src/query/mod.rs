//! The visibility query: seeds the cells at the near plane, carries their pixels through the portals that they touch,
//! and collects the objects in the cells that are reached.
//!
//! This is portal culling as in Luebke and Georges, "Portals and Mirrors" (1995), with a coverage mask for each cell in
//! place of a screen rectangle.

mod collect;
mod seed;
mod traverse;

use crate::coverage::Coverage;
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
struct Traversal<'a> {
    tome: &'a Tome,
    view: &'a View,
    closed_gates: &'a [bool],
    scratch: &'a mut Scratch,
    /// Nothing that the overflowing pixels would have reached is nearer than this, in voxels.
    overflow_depth: f32,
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

        let mut traversal = Traversal { tome: self, view: &view, closed_gates, scratch, overflow_depth: f32::INFINITY };
        let method = if traversal.seed_cells() {
            traversal.traverse_portals();
            if traversal.scratch.overflow.is_empty() { Method::Portals } else { Method::ScratchFull }
        } else {
            // With no cell reached and every pixel overflowing, all objects are tested against the frustum alone.
            traversal.scratch.reset();
            traversal.scratch.overflow = Coverage::FULL;
            traversal.overflow_depth = f32::NEG_INFINITY;
            Method::Frustum
        };
        traversal.collect_objects();
        Ok(Visibility { tome: self, view, scratch, method })
    }
}
