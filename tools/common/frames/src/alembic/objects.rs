//! The hierarchy of objects, and the choice of one by name.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, bail};
use bakehouse_files::text;

use super::archive::{Archive, Metadata};
use super::ogawa::{Fields, Link, damaged};
use super::property::Compound;

/// Two hashes follow the headers of an object's children.
const HASH_BYTES: usize = 32;
/// Instances of instances multiply, so the file's size does not bound their number.
const MAX_OBJECTS: usize = 1 << 21;
/// Far deeper than a real hierarchy; it ends an instance that contains itself.
const MAX_DEPTH: usize = 256;
/// How many meshes an error lists.
const MAX_LISTED: usize = 12;
/// The levels of the hierarchy that a name is tried on first.
const SHAPE_AND_TRANSFORM: usize = 2;

#[derive(Clone)]
pub struct Object {
    pub link: Link,
    name: Arc<str>,
    metadata: Metadata,
    /// The top object is its own parent.
    parent: usize,
    depth: usize,
    children: Range<usize>,
}

impl Object {
    /// Such as `PolyMesh` or `Xform`, for the standard schemas of any version.
    pub fn kind(&self) -> Option<&str> {
        self.metadata.get("schema")?.strip_prefix("AbcGeom_")?.split('_').next()
    }
}

/// Every object in a file, the top one first. Instances are replaced by copies of their sources.
pub struct Objects(Vec<Object>);

impl Objects {
    pub fn read(archive: &Archive) -> Result<Self> {
        let name = Arc::default();
        let metadata = Metadata::default();
        let mut objects = Self(vec![Object { link: archive.top, name, metadata, parent: 0, depth: 0, children: 0..0 }]);
        // Each part of a sound hierarchy is read once, so reading more than the file holds means that it loops.
        let mut parent = 0;
        let mut bytes_read = 0;
        while let Some(&Object { link, .. }) = objects.0.get(parent) {
            let children = read_children(archive, link, &mut bytes_read)?;
            if bytes_read > archive.ogawa.length() {
                return Err(damaged(link.offset(), "an object contains itself"));
            }
            objects.add_children(parent, children)?;
            parent += 1;
        }
        objects.expand_instances(archive)?;
        Ok(objects)
    }

    fn add_children(&mut self, parent: usize, children: Vec<Object>) -> Result<()> {
        let first = self.0.len();
        let depth = self.0[parent].depth + 1;
        if first + children.len() > MAX_OBJECTS || depth > MAX_DEPTH {
            bail!("there are over {MAX_OBJECTS} objects or {MAX_DEPTH} levels of them; export the surface alone");
        }
        self.0.extend(children.into_iter().map(|child| Object { parent, depth, ..child }));
        self.0[parent].children = first..self.0.len();
        Ok(())
    }

    fn expand_instances(&mut self, archive: &Archive) -> Result<()> {
        let stored = self.0.len();
        let by_name: BTreeMap<_, _> =
            (1..stored).map(|index| ((self.0[index].parent, self.0[index].name.clone()), index)).collect();
        let mut is_copy = vec![false; stored];
        for (index, is_copy) in is_copy.iter_mut().enumerate() {
            let Object { link, ref metadata, .. } = self.0[index];
            if metadata.get("isInstance") == Some("1")
                && let Some(source) = Compound::of_object(archive, link)?.property(".instanceSource")?
            {
                let path = source.text(archive, 0)?;
                let source = split_path(&path).try_fold(0, |parent, name| by_name.get(&(parent, name.into())).copied());
                let source = source.ok_or_else(|| damaged(link.offset(), "an instance's source is missing"))?;
                let Object { name, parent, depth, .. } = self.0[index].clone();
                self.0[index] = Object { name, parent, depth, ..self.0[source].clone() };
                *is_copy = true;
            }
        }
        // A copy still points at its source's children. Give it its own, which are copies in their turn.
        let mut index = 0;
        while let Some(object) = self.0.get(index) {
            if is_copy.get(index) != Some(&false) {
                self.add_children(index, self.0[object.children.clone()].to_vec())?;
            }
            index += 1;
        }
        Ok(())
    }

    /// Whether any object of some kinds fits a name or a path.
    pub fn has_match(&self, kinds: &[&str], wanted: Option<&str>) -> bool {
        !self.find_matches(kinds, wanted).is_empty()
    }

    fn find_matches(&self, kinds: &[&str], wanted: Option<&str>) -> Vec<usize> {
        let of_kind = |&index: &usize| self.0[index].kind().is_some_and(|kind| kinds.contains(&kind));
        let all: Vec<usize> = (0..self.0.len()).filter(of_kind).collect();
        wanted.map(|wanted| self.filter_by_name(&all, wanted)).unwrap_or(all)
    }

    /// The one object of some kinds that a name or a path picks out, followed by its ancestors.
    pub fn choose(&self, kinds: &[&str], wanted: Option<&str>) -> Result<Vec<&Object>> {
        let all = self.find_matches(kinds, None);
        let chosen = self.find_matches(kinds, wanted);
        match (&chosen[..], wanted) {
            (&[only], _) => Ok(self.ancestry(only).collect()),
            _ if all.is_empty() => bail!("the file holds no mesh; export the surface as polygons"),
            ([], Some(wanted)) => {
                let shapes = all.iter().take(MAX_LISTED);
                let known = shapes.flat_map(|&index| self.ancestry(index).take(SHAPE_AND_TRANSFORM));
                let names: BTreeSet<&str> = known.map(|object| &*object.name).collect();
                bail!("{} (the meshes are {})", text::unknown("object", wanted, names), self.list_paths(&all))
            }
            (_, Some(wanted)) => {
                bail!("`{wanted}` fits {} meshes; choose one by its path: {}", chosen.len(), self.list_paths(&chosen))
            }
            (_, None) => {
                bail!("the file holds {} meshes; choose one with --object: {}", all.len(), self.list_paths(&all))
            }
        }
    }

    /// Matches a shape's own name or its transform's, or failing those the name of any group above it.
    fn filter_by_name(&self, candidates: &[usize], wanted: &str) -> Vec<usize> {
        let within = |wanted: &str, levels: usize| {
            let fits = |&index: &usize| {
                let lineage: Vec<&str> = self.ancestry(index).map(|object| &*object.name).collect();
                let count = split_path(wanted).count();
                lineage.windows(count.max(1)).enumerate().take(levels).any(|(level, window)| {
                    let rooted = level + count == lineage.len() || !wanted.starts_with('/');
                    rooted && window.iter().copied().eq(split_path(wanted).rev())
                })
            };
            Some(candidates.iter().copied().filter(fits).collect::<Vec<_>>()).filter(|found| !found.is_empty())
        };
        // Maya shows paths with bars, and Blender writes `Water.001` as `Water_001`.
        let exported = wanted.replace('|', "/").replace([' ', '.', ':'], "_");
        let tries =
            [wanted, &exported].into_iter().flat_map(|wanted| [(wanted, SHAPE_AND_TRANSFORM), (wanted, MAX_DEPTH)]);
        tries.filter_map(|(wanted, levels)| within(wanted, levels)).next().unwrap_or_default()
    }

    fn ancestry(&self, index: usize) -> impl Iterator<Item = &Object> {
        std::iter::successors(Some(&self.0[index]), |object| Some(&self.0[object.parent])).take(self.0[index].depth)
    }

    fn list_paths(&self, indices: &[usize]) -> String {
        let path_of = |&index: &usize| path(&self.ancestry(index).collect::<Vec<_>>());
        let mut paths: Vec<String> = indices.iter().take(MAX_LISTED).map(path_of).collect();
        paths.sort();
        paths.extend((indices.len() > MAX_LISTED).then(|| format!("and {} more", indices.len() - MAX_LISTED)));
        paths.join(", ")
    }
}

/// The path of an object that is followed by its ancestors.
pub fn path(lineage: &[&Object]) -> String {
    lineage.iter().rev().flat_map(|object| ["/", &object.name]).collect()
}

fn split_path(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|name| !name.is_empty())
}

fn read_children(archive: &Archive, object: Link, bytes_read: &mut u64) -> Result<Vec<Object>> {
    let [_properties, ref links @ .., headers] = archive.ogawa.group(object)?[..] else { return Ok(Vec::new()) };
    let bytes = archive.ogawa.block(headers)?;
    *bytes_read += (bytes.len() + 8 * links.len()) as u64;
    let mut fields = Fields::new(&bytes[..bytes.len().saturating_sub(HASH_BYTES)], headers);
    let child = |&link: &Link| {
        let name = fields.text(4)?.into();
        let metadata = archive.metadata(fields.count(1)?, &mut fields, 4)?;
        Ok(Object { link, name, metadata, parent: 0, depth: 0, children: 0..0 })
    };
    links.iter().map(child).collect()
}
