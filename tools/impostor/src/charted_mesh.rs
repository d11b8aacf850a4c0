//! The geometry that an impostor's texels are projected onto.

use bakehouse_geometry::{Bounds, Mesh};

use crate::charts::{Chart, ChartKind, build_charts};
use crate::octahedral::OctahedralGrid;
use crate::oriented_box::OrientedBox;
use crate::proxy::{Partition, Proxy, Shape};
use crate::source::Source;

/// An octahedral impostor is drawn as one quad.
const OCTAHEDRAL_TRIANGLES: usize = 2;
/// The two sides of a lattice are folded by this share of its depth. They then form a flat tetrahedron, which unlike a
/// plane does not vanish when it is seen edge on.
const LATTICE_FOLD: f32 = 0.5;

/// A proxy, or a card for each octahedral frame, with its charts, in the source's normalised space.
pub struct ChartedMesh {
    /// The shell's triangles come first.
    pub mesh: Mesh,
    pub charts: Vec<Chart>,
    pub partition: Partition,
    /// Set if the charts are the frames of an octahedral impostor.
    pub octahedral: Option<OctahedralGrid>,
    pub source_bounds: Bounds,
    /// The radius of the source's bounding sphere about the centre of `source_bounds`.
    pub source_radius: f32,
}

impl ChartedMesh {
    fn empty(source: &Source) -> Self {
        Self {
            mesh: Mesh::default(),
            charts: Vec::new(),
            partition: Partition::default(),
            octahedral: None,
            source_bounds: source.bounds,
            source_radius: source.radius,
        }
    }

    pub fn from_proxy(source: &Source, proxy: &Proxy) -> Self {
        let mut charted = Self { partition: proxy.partition.clone(), ..Self::empty(source) };
        charted.add_mesh(&proxy.shell, ChartKind::Shell);
        for (shape, &volume) in proxy.thin_shapes.iter().zip(&proxy.partition.thin_volumes) {
            match shape {
                Shape::Prism(mesh) => charted.add_mesh(mesh, ChartKind::Prism),
                Shape::Card => {
                    for side in [volume, volume.reversed()] {
                        charted.add_card(
                            side,
                            ChartKind::Lattice { half_depth: volume.half_size.z * (1.0 + LATTICE_FOLD) },
                        );
                    }
                }
            }
        }
        for (&card, index) in proxy.billboards.iter().zip(0..) {
            charted.add_card(card, ChartKind::Billboard { index, half_depth: card.half_size.z });
        }
        charted
    }

    pub fn from_grid(source: &Source, grid: OctahedralGrid) -> Self {
        let mut charted = Self { octahedral: Some(grid), ..Self::empty(source) };
        for card in grid.cards(&source.scene.mesh.positions, source.bounds.centre()) {
            charted.add_card(card, ChartKind::Frame);
        }
        charted
    }

    fn add_mesh(&mut self, mesh: &Mesh, kind: ChartKind) {
        for mut chart in build_charts(mesh, kind) {
            chart.triangles.iter_mut().for_each(|triangle| *triangle += self.mesh.triangles.len());
            self.charts.push(chart);
        }
        self.mesh.append(mesh);
    }

    fn add_card(&mut self, card: OrientedBox, kind: ChartKind) {
        let first = self.mesh.triangles.len();
        self.mesh.append(&card.card(if matches!(kind, ChartKind::Lattice { .. }) { LATTICE_FOLD } else { 0.0 }));
        self.charts.push(Chart::new(&self.mesh, vec![first, first + 1], card.frame, kind));
    }

    /// The triangles that an engine draws.
    pub fn triangle_count(&self) -> usize {
        if self.octahedral.is_some() { OCTAHEDRAL_TRIANGLES } else { self.mesh.triangles.len() }
    }

    pub fn billboard_count(&self) -> usize {
        self.charts.iter().filter(|chart| chart.kind.is_double_sided()).count()
    }

    pub fn shell(&self) -> Mesh {
        let charts = self.charts.iter().filter(|chart| chart.kind == ChartKind::Shell);
        let triangles = self.mesh.triangles[..charts.map(|chart| chart.triangles.len()).sum()].to_vec();
        Mesh { positions: self.mesh.positions.clone(), triangles }
    }
}
