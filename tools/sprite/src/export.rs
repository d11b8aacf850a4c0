//! The polygons as JSON and as meshes.

use anyhow::Result;
use bakehouse_model::writer::{Glb, Indices, Mesh, Node, Primitive, short_numbers};
use glam::{DVec2, Vec3};
use serde_json::{Value, json};

use crate::Cutouts;
use crate::polygon::Polygon;

impl Cutouts<'_> {
    /// As JSON. Every frame has the same number of corners, so that one index list draws them all.
    pub fn json(&self) -> Result<String> {
        let (sheet, count) = (&self.sheet, self.sheet.settings.corners);
        let frame = |frame: usize| {
            let mut corners = anticlockwise(self.outline(frame));
            corners.resize(count, corners.last().copied().unwrap_or(DVec2::splat(0.5)));
            json!({
                "cell": sheet.cell(frame),
                "empty": self.hulls[frame].corners.is_empty(),
                "corners": points(corners.iter().copied()),
                "uvs": points(corners.iter().map(|&corner| sheet.uv(frame, corner))),
            })
        };
        let table = json!({
            "size": [sheet.image.width, sheet.image.height],
            "cells": sheet.settings.cells,
            "levels": sheet.settings.levels,
            "all_frames": sheet.settings.all_frames,
            "triangles": triangles(count),
            "frames": (0..sheet.frames()).map(frame).collect::<Value>(),
        });
        Ok(serde_json::to_string(&table)? + "\n")
    }

    /// As a GLB file: a node a polygon, each in place of a quad of one metre that faces +Z.
    pub fn glb(&self) -> Result<Vec<u8>> {
        let settings = self.sheet.settings;
        let mut glb = Glb::new("bake-sprite");
        let mut nodes = Vec::new();
        for (frame, outline) in self.outlines.iter().enumerate() {
            let name = if settings.all_frames { "all_frames".to_owned() } else { format!("frame_{frame}") };
            let corners = anticlockwise(outline);
            let position = |corner: &DVec2| Vec3::new(corner.x as f32 - 0.5, 0.5 - corner.y as f32, 0.0);
            let uv =
                |&corner: &DVec2| if settings.all_frames { corner } else { self.sheet.uv(frame, corner) }.as_vec2();
            let primitive = Primitive {
                positions: corners.iter().map(position).collect(),
                normals: vec![Vec3::Z; corners.len()],
                uv_sets: vec![corners.iter().map(uv).collect()],
                indices: Indices::Triangles(triangles(corners.len())),
                ..Primitive::default()
            };
            let mesh = glb.mesh(Mesh::new(&name, primitive));
            nodes.push(glb.node(Node { mesh, ..Node::named(name) }));
        }
        glb.finish(nodes, json!({"cells": settings.cells, "levels": settings.levels}))
    }
}

/// As the picture is seen, with y running down it.
fn anticlockwise(outline: &Polygon) -> Vec<DVec2> {
    outline.corners.iter().rev().copied().collect()
}

fn points(points: impl Iterator<Item = DVec2>) -> Value {
    points.map(|point| short_numbers(&point.as_vec2().to_array())).collect()
}

/// Cuts off every other corner, round after round. That leaves shorter inner edges than a fan, and a GPU shades the
/// pixels along those twice.
fn triangles(corners: usize) -> Vec<[u32; 3]> {
    let (mut ring, mut triangles): (Vec<u32>, _) = ((0..corners as u32).collect(), Vec::new());
    while let [first, ear, next, ..] = ring[..] {
        triangles.push([first, ear, next]);
        ring.drain(..2);
        ring.push(first);
    }
    triangles
}
