//! `bake-tome export`: a tome's cells and portals, for a viewer.

use std::path::PathBuf;

use anyhow::Result;
use bakehouse_command::{Baked, Run};
use bakehouse_files::text;
use bakehouse_tome_query::Tome;
use clap::Parser;
use serde::Serialize;

use super::open_tome;
use crate::export::{export_glb, finest_tiles};
use crate::preview;

/// Writes the cells and portals as a GLB.
#[derive(Parser)]
#[command(name = "bake-tome export", version)]
pub struct Options {
    /// A baked tome
    tome: PathBuf,
}

struct Exported(Tome);

/// The fields of `export --report`.
#[derive(Serialize)]
struct Report {
    cells: usize,
    portals: usize,
}

pub fn run(options: &Options, run: &mut Run) -> Result<()> {
    let exported = Exported(open_tome(&options.tome, &run.inputs)?);
    run.publish(&exported)?;
    run.write(&run.output(), &export_glb(&exported.0)?)
}

impl Exported {
    fn count(&self) -> Report {
        let cells =
            || finest_tiles(&self.0).flat_map(|(_, tile)| (0..tile.cells().len()).map(move |cell| (tile, cell)));
        Report { cells: cells().count(), portals: cells().map(|(tile, cell)| tile.portals(cell).len()).sum() }
    }
}

impl Baked for Exported {
    fn report(&self) -> impl Serialize {
        self.count()
    }

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw_cells(&self.0)
    }

    fn summary(&self) -> String {
        let Report { cells, portals } = self.count();
        format!("{} and {}", text::counted(cells, "cell", "cells"), text::counted(portals, "portal", "portals"))
    }
}
