//! The textures as files of their own, for engines that have no reader for `.probes`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::BakedProbes;

impl BakedProbes<'_> {
    /// The header as JSON at `path`, and beside it a KTX2 file for each texture, as in `level_pages.ktx2`.
    pub fn texture_files(&self, path: &Path) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let mut files = vec![(path.to_owned(), serde_json::to_vec_pretty(&self.volume.header)?)];
        for texture in self.volume.textures()? {
            let mut name = path.file_stem().unwrap_or_default().to_owned();
            name.push(format!("_{}.ktx2", texture.name));
            files.push((
                path.with_file_name(name),
                bakehouse_texture::volume_ktx2(texture.size, &[texture.bytes, &texture.padding()].concat())?,
            ));
        }
        Ok(files)
    }
}
