//! Primitives compressed with KHR_draco_mesh_compression.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use draco_core::{DecodeLimits, DecoderBuffer, FaceIndex, Mesh, MeshDecoder};

use super::Reader;
use super::accessor::{AccessorData, ComponentType};
use super::document::{Attributes, Draco, lookup};

/// Roughly the memory that the decoder needs for a face, with its corner tables.
const DECODER_BYTES_PER_FACE: u64 = 64;

/// The decoded data that replaces a compressed primitive's accessors.
pub struct DracoMesh {
    pub triangles: Vec<[u32; 3]>,
    pub attributes: BTreeMap<String, AccessorData<'static>>,
}

impl Reader<'_> {
    pub fn decode_draco(&self, draco: &Draco, accessors: &Attributes) -> Result<DracoMesh> {
        let remaining = self.budget.remaining() as u64;
        let limits = DecodeLimits::default()
            .with_max_faces(remaining / DECODER_BYTES_PER_FACE)
            .with_max_decoded_bytes(remaining);
        let mut buffer = DecoderBuffer::new(lookup(&self.views, draco.buffer_view, "buffer view")?).with_limits(limits);
        let mut mesh = Mesh::new();
        MeshDecoder::new()
            .decode(&mut buffer, &mut mesh)
            .map_err(|error| anyhow!("its Draco data is damaged ({error}); copy or export the file again"))?;
        self.budget.reserve(mesh.num_faces(), size_of::<[u32; 3]>())?;
        let mut attributes = BTreeMap::new();
        for (name, &id) in &draco.attributes {
            let Some(&accessor) = accessors.get(name) else { continue };
            let accessor = lookup(&self.document.accessors, accessor, "accessor")?;
            let stored = mesh.attribute_by_unique_id(id).filter(|stored| stored.num_components() > 0);
            let stored = stored.with_context(|| format!("its Draco data lacks {name}; export the file again"))?;
            let width = usize::from(stored.num_components());
            let full_scale = ComponentType::from_code(accessor.component_type)?.full_scale();
            self.budget.reserve(mesh.num_points(), width * size_of::<f32>())?;
            let values = stored.read_f32s(mesh.num_points(), width);
            attributes.insert(
                name.clone(),
                AccessorData::from_floats(&values, width, accessor.normalized.then_some(full_scale)),
            );
        }
        let triangles = (0..mesh.num_faces() as u32).map(|face| mesh.face(FaceIndex(face)).map(|point| point.0));
        Ok(DracoMesh { triangles: triangles.collect(), attributes })
    }
}
