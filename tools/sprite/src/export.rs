//! The polygons as JSON and as meshes.

use anyhow::Result;
use bakehouse_model::writer::{Glb, Indices, Mesh, Node, Primitive, short_numbers};
use glam::{DVec2, Vec3};
use serde_json::{Value, json};

use crate::Cutouts;
use crate::polygon::Polygon;

impl Cutouts<'_> {
    /// Encodes the polygons as JSON. Every frame has the same number of corners, so that one index list draws them all.
    pub fn json(&self) -> Result<String> {
        let sheet = &self.sheet;
        let corner_count = sheet.settings.corners;
        let frame_json = |frame: usize| {
            let mut corners = anticlockwise_corners(self.outline(frame));
            let padding = corners.last().copied().unwrap_or(DVec2::splat(0.5));
            corners.resize(corner_count, padding);
            json!({
                "cell": sheet.cell(frame),
                "empty": self.hulls[frame].corners.is_empty(),
                "corners": points_json(corners.iter().copied()),
                "uvs": points_json(corners.iter().map(|&corner| sheet.cell_to_uv(frame, corner))),
            })
        };
        let table = json!({
            "size": [sheet.image.width, sheet.image.height],
            "cells": sheet.settings.cells,
            "levels": sheet.settings.levels,
            "all_frames": sheet.settings.all_frames,
            "triangles": triangulate(corner_count),
            "frames": (0..sheet.frame_count()).map(frame_json).collect::<Value>(),
        });
        Ok(serde_json::to_string(&table)? + "\n")
    }

    /// Encodes a GLB file, with a node for each polygon. Each replaces a quad of one metre that faces +Z.
    pub fn glb(&self) -> Result<Vec<u8>> {
        let settings = self.sheet.settings;
        let mut glb = Glb::new("bake-sprite");
        let mut nodes = Vec::new();
        for (frame, outline) in self.outlines.iter().enumerate() {
            let name = if settings.all_frames { "all_frames".to_owned() } else { format!("frame_{frame}") };
            let corners = anticlockwise_corners(outline);
            let position = |corner: &DVec2| Vec3::new(corner.x as f32 - 0.5, 0.5 - corner.y as f32, 0.0);
            let uv = |&corner: &DVec2| {
                if settings.all_frames { corner } else { self.sheet.cell_to_uv(frame, corner) }.as_vec2()
            };
            let primitive = Primitive {
                positions: corners.iter().map(position).collect(),
                normals: vec![Vec3::Z; corners.len()],
                uv_sets: vec![corners.iter().map(uv).collect()],
                indices: Indices::Triangles(triangulate(corners.len())),
                ..Primitive::default()
            };
            let mesh = glb.mesh(Mesh::new(&name, primitive));
            nodes.push(glb.node(Node { mesh, ..Node::named(name) }));
        }
        glb.finish(nodes, json!({"cells": settings.cells, "levels": settings.levels}))
    }
}

/// The corners in anticlockwise order as the picture is seen, with y running down it.
fn anticlockwise_corners(outline: &Polygon) -> Vec<DVec2> {
    outline.corners.iter().rev().copied().collect()
}

fn points_json(points: impl Iterator<Item = DVec2>) -> Value {
    points.map(|point| short_numbers(&point.as_vec2().to_array())).collect()
}

/// Triangulates a convex polygon by clipping every other corner, round after round. That leaves shorter inner edges
/// than a fan does, which matters because a GPU shades the pixels along those edges twice.
fn triangulate(corner_count: usize) -> Vec<[u32; 3]> {
    let mut ring: Vec<u32> = (0..corner_count as u32).collect();
    let mut triangles = Vec::new();
    while let [first, ear, next, ..] = ring[..] {
        triangles.push([first, ear, next]);
        ring.drain(..2);
        ring.push(first);
    }
    triangles
}
