//! The asset resolver through which the USD library finds and reads a stage's files.

use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail};
use bakehouse_files::{Inputs, nearby, text};
use openusd::ar::{self, Asset, DefaultResolver, ResolvedPath, Resolver};
use openusd::usd::Stage;

use super::{nesting, validate};

const ZIP_SIGNATURE: &[u8] = b"PK";

/// Decodes text, finds paths in any case, records each file as an input, and refuses those that would abort the
/// library.
pub struct LayerResolver {
    files: DefaultResolver,
    /// The root layer's canonical path. It is already recorded under the path that the user gave.
    root: Option<PathBuf>,
    inputs: Inputs,
    fault: LayerFault,
}

/// The first layer that was missing. The library passes over a missing value clip.
#[derive(Clone, Default)]
pub struct LayerFault(Arc<OnceLock<String>>);

impl LayerFault {
    pub fn check(&self) -> Result<()> {
        self.0.get().map_or(Ok(()), |fault| Err(anyhow!("{fault}")))
    }
}

impl LayerResolver {
    pub fn open_stage(root: &Path, inputs: &Inputs, fault: &LayerFault) -> Result<Stage> {
        let name = root.to_str().context("the path is not valid Unicode; rename the file")?;
        let layers = Self {
            files: DefaultResolver::new(),
            root: root.canonicalize().ok(),
            inputs: inputs.clone(),
            fault: fault.clone(),
        };
        Stage::builder().resolver(layers).open(name).map_err(|error| match error.downcast_ref::<io::Error>() {
            Some(own) if own.kind() == io::ErrorKind::Other => anyhow!("{own}"),
            _ => anyhow!("this is not a whole USD file ({error:#}); copy or export it again"),
        })
    }

    fn read(&self, layer: &ResolvedPath) -> Result<Vec<u8>> {
        let package = ar::split_package_relative_path_outer(&layer.to_string_lossy()).map(|(package, _)| package);
        let file = package.as_ref().map_or(&**layer, Path::new);
        if Some(file) != self.root.as_deref() {
            self.inputs.open(file)?;
        }
        let bytes = self.files.open_asset(layer)?.read_all()?;
        if bytes.starts_with(openusd::usdc::MAGIC) {
            validate::check(&bytes)?;
        } else if bytes.starts_with(ZIP_SIGNATURE) {
            if file.to_string_lossy().contains('[') {
                bail!("in USD, `[` starts a path within a package; move the file to a path without one");
            }
        } else {
            let text = text::decode(&bytes);
            nesting::check(text.as_bytes())?;
            if text.as_bytes() != bytes {
                return Ok(text.into_owned().into_bytes());
            }
        }
        Ok(bytes)
    }
}

impl Resolver for LayerResolver {
    fn create_identifier(&self, written: &str, anchor: Option<&ResolvedPath>) -> String {
        let found = anchor.filter(|anchor| !ar::is_package_relative_path(&anchor.to_string_lossy()));
        let found = found.and_then(|anchor| nearby::find(anchor, written, &self.inputs));
        // The library follows links, and the link may be what changes.
        if let Some(link) = found.as_ref().filter(|file| file.is_symlink()) {
            self.inputs.record(link);
        }
        self.files.create_identifier(found.as_deref().and_then(Path::to_str).unwrap_or(written), anchor)
    }

    fn resolve(&self, identifier: &str) -> Option<ResolvedPath> {
        let resolved = self.files.resolve(identifier);
        if resolved.is_none() {
            let package = ar::split_package_relative_path_outer(identifier).map(|(package, _)| package);
            let file = Path::new(package.as_deref().unwrap_or(identifier));
            if self.inputs.is_there(file) {
                self.inputs.record(file);
            }
            self.fault.0.get_or_init(|| format!("{identifier} is missing; restore it, or export the stage flattened"));
        }
        resolved
    }

    fn resolve_for_new_asset(&self, identifier: &str) -> Option<ResolvedPath> {
        self.files.resolve_for_new_asset(identifier)
    }

    fn open_asset(&self, layer: &ResolvedPath) -> io::Result<Box<dyn Asset>> {
        Ok(Box::new(Cursor::new(self.read(layer).map_err(|error| io::Error::other(format!("{error:#}")))?)))
    }
}
