//! Primitives compressed with KHR_draco_mesh_compression.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use draco_core::{DecodeLimits, DecoderBuffer, FaceIndex, Mesh, MeshDecoder};

use super::Source;
use super::accessor::{Component, Elements};
use super::document::{Attributes, Draco, entry};

/// Roughly, with its tables of corners.
const DECODER_BYTES_A_FACE: u64 = 64;

/// What stands in for a compressed primitive's accessors.
pub struct Decoded {
    pub triangles: Vec<[u32; 3]>,
    pub attributes: BTreeMap<String, Elements<'static>>,
}

impl Source<'_> {
    pub fn decode_draco(&self, draco: &Draco, accessors: &Attributes) -> Result<Decoded> {
        let left = self.allowance.left() as u64;
        let limits = DecodeLimits::default().with_max_faces(left / DECODER_BYTES_A_FACE).with_max_decoded_bytes(left);
        let mut buffer = DecoderBuffer::new(entry(&self.views, draco.buffer_view, "buffer view")?).with_limits(limits);
        let mut mesh = Mesh::new();
        MeshDecoder::new()
            .decode(&mut buffer, &mut mesh)
            .map_err(|error| anyhow!("its Draco data is damaged ({error}); copy or export the file again"))?;
        self.allowance.spend(mesh.num_faces(), size_of::<[u32; 3]>())?;
        let mut attributes = BTreeMap::new();
        for (name, &id) in &draco.attributes {
            let Some(&accessor) = accessors.get(name) else { continue };
            let accessor = entry(&self.document.accessors, accessor, "accessor")?;
            let stored = mesh.attribute_by_unique_id(id).filter(|stored| stored.num_components() > 0);
            let stored = stored.with_context(|| format!("its Draco data lacks {name}; export the file again"))?;
            let width = usize::from(stored.num_components());
            let full_scale = Component::of(accessor.component_type)?.full_scale();
            self.allowance.spend(mesh.num_points(), width * size_of::<f32>())?;
            let values = stored.read_f32s(mesh.num_points(), width);
            attributes
                .insert(name.clone(), Elements::of_floats(&values, width, accessor.normalized.then_some(full_scale)));
        }
        let triangles = (0..mesh.num_faces() as u32).map(|face| mesh.face(FaceIndex(face)).map(|point| point.0));
        Ok(Decoded { triangles: triangles.collect(), attributes })
    }
}
