//! A style before it is built: a kit's entries, with the swaps that styles have made.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bakehouse_city::edits::in_range;
use bakehouse_city::{is_same_name, make_unique, models};
use bakehouse_files::{Inputs, TomlFile, text};
use bakehouse_model::{Format, Library, Material, Prefab, Primitive};
use bakehouse_texture::srgb;
use glam::{DMat4, DVec3};

use super::file::{Columns, KitEntry, ModuleEntry, Role, RoofForm, StyleEntry};
use super::module::{Module, Source};

const DEFAULT_PITCH_DEGREES: f64 = 35.0;
const DEFAULT_PARAPET_M: f64 = 0.5;

#[derive(Clone)]
struct Ingredient {
    entry: ModuleEntry,
    name: String,
    /// The file and line.
    place: String,
    /// Its model, then its inserts.
    models: Vec<PathBuf>,
    /// The kit or style that changed it last.
    owner: String,
}

/// What a style says beside its modules.
#[derive(Clone)]
pub struct Traits {
    pub name: String,
    /// The file and line.
    pub place: String,
    pub weight: f64,
    /// The styles of its back walls, if not its own.
    pub backs: Vec<String>,
    /// If there are none, they follow from its roof modules.
    pub roofs: Vec<RoofForm>,
    /// Rise for each metre.
    pub roof_slope: f64,
    pub parapet_m: f64,
    pub columns: Columns,
}

#[derive(Clone)]
pub struct Recipe {
    pub traits: Traits,
    ingredients: Vec<Ingredient>,
    /// From each material that the models have to the one in its place.
    materials: BTreeMap<usize, usize>,
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

impl Ingredient {
    fn is_named(&self, name: &str) -> bool {
        is_same_name(&self.name, name) || names_model(name, &self.models[0])
    }

    fn describe(&self) -> String {
        format!("{}: module `{}`", self.place, self.name)
    }

    fn source(&self, library: &mut Library, inputs: &Inputs) -> Result<Source<'_>> {
        let to_metres = models::to_metres(self.entry.facing, self.entry.scale)?;
        let body = library.read(&self.models[0], inputs)?.transformed(to_metres);
        let mut prefab = body.clone();
        for (insert, path) in self.entry.inserts.iter().zip(&self.models[1..]) {
            ensure!(DVec3::from(insert.at).is_finite(), "the `at` of {} is not a number", insert.model);
            prefab
                .append(library.read(path, inputs)?.transformed(to_metres * DMat4::from_translation(insert.at.into())));
        }
        Ok(Source { entry: &self.entry, prefab, body })
    }

    fn materials(&self, library: &mut Library, inputs: &Inputs) -> Result<Vec<usize>> {
        let source = self.source(library, inputs).with_context(|| self.describe())?;
        Ok(source.prefab.drawn().map(|primitive| primitive.material).collect())
    }
}

fn names_model(name: &str, model: &Path) -> bool {
    is_same_name(name, &stem(model)) || model.ends_with(text::portable_path(name))
}

impl Recipe {
    pub fn of_kit(kit: &KitEntry, file: &TomlFile, inputs: &Inputs) -> Self {
        let name = kit.name.clone().unwrap_or_else(|| stem(&file.path));
        let ingredient = |spanned: &toml::Spanned<ModuleEntry>| {
            let entry = spanned.get_ref();
            let written = [&entry.model].into_iter().chain(entry.inserts.iter().map(|insert| &insert.model));
            let models: Vec<PathBuf> = written.map(|written| file.locate(written, inputs)).collect();
            Ingredient {
                entry: ModuleEntry {
                    facing: entry.facing.or(kit.facing),
                    scale: entry.scale.or(kit.scale),
                    ..entry.clone()
                },
                name: entry.name.clone().unwrap_or_else(|| stem(&models[0])),
                place: file.place(spanned.span()),
                models,
                owner: name.clone(),
            }
        };
        let mut ingredients: Vec<Ingredient> = kit.module.iter().map(ingredient).collect();
        make_unique(ingredients.iter_mut().map(|ingredient| &mut ingredient.name));
        let traits = Traits {
            name,
            place: file.path.display().to_string(),
            weight: 1.0,
            backs: Vec::new(),
            roofs: Vec::new(),
            roof_slope: libm::tan(DEFAULT_PITCH_DEGREES.to_radians()),
            parapet_m: DEFAULT_PARAPET_M,
            columns: Columns::Ends,
        };
        Self { traits, ingredients, materials: BTreeMap::new() }
    }

    /// Reads every model, so that a style can name any kit's materials.
    pub fn read_models(&self, library: &mut Library, inputs: &Inputs) -> Result<()> {
        self.ingredients.iter().try_for_each(|ingredient| ingredient.materials(library, inputs).map(drop))
    }

    pub fn apply(&mut self, entry: &StyleEntry, file: &TomlFile, library: &mut Library, inputs: &Inputs) -> Result<()> {
        let traits = &mut self.traits;
        traits.name = entry.name.clone();
        traits.weight = in_range("weight", entry.weight, 0.0..=1e3)?.unwrap_or(1.0);
        traits.backs = entry.backs.clone().unwrap_or(traits.backs.clone());
        traits.roofs = entry.roofs.clone().unwrap_or(traits.roofs.clone());
        let pitch = in_range("pitch", entry.pitch, 5.0..=70.0)?;
        traits.roof_slope = pitch.map_or(traits.roof_slope, |degrees| libm::tan(degrees.to_radians()));
        traits.parapet_m = in_range("parapet", entry.parapet, 0.0..=3.0)?.unwrap_or(traits.parapet_m);
        traits.columns = entry.columns.unwrap_or(traits.columns);

        for name in &entry.without {
            ensure!(self.ingredients.iter().any(|ingredient| ingredient.is_named(name)), self.unknown_module(name));
            self.ingredients.retain(|ingredient| !ingredient.is_named(name));
        }
        self.swap_models(entry, file, inputs)?;
        entry.materials.iter().try_for_each(|(old, new)| self.swap_material(old, new, file, library, inputs))
    }

    fn unknown_module(&self, name: &str) -> String {
        text::unknown("module", name, self.ingredients.iter().map(|ingredient| ingredient.name.as_str()))
    }

    fn swap_models(&mut self, entry: &StyleEntry, file: &TomlFile, inputs: &Inputs) -> Result<()> {
        let before = self.ingredients.clone();
        for (old, new) in &entry.swap {
            let mut is_found = false;
            for (was, ingredient) in before.iter().zip(&mut self.ingredients) {
                for (index, model) in was.models.iter().enumerate() {
                    if names_model(old, model) || index == 0 && was.is_named(old) {
                        ingredient.models[index] = file.locate(new, inputs);
                        ingredient.owner = entry.name.clone();
                        is_found = true;
                    }
                }
            }
            ensure!(is_found, self.unknown_module(old));
        }
        Ok(())
    }

    fn swap_material(
        &mut self,
        old: &str,
        new: &str,
        file: &TomlFile,
        library: &mut Library,
        inputs: &Inputs,
    ) -> Result<()> {
        let mut known = Vec::new();
        for index in 0..self.ingredients.len() {
            for material in self.ingredients[index].materials(library, inputs)? {
                known.push(library.materials()[material].name.clone());
                if is_same_name(&library.materials()[material].name, old) {
                    self.materials
                        .insert(material, replacement(material, new, &self.traits.name, file, library, inputs)?);
                    self.ingredients[index].owner = self.traits.name.clone();
                }
            }
        }
        known.sort();
        known.dedup();
        ensure!(
            known.iter().any(|name| is_same_name(name, old)),
            text::unknown("material", old, known.iter().map(String::as_str))
        );
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.ingredients.is_empty()
    }

    pub fn modules(&self, library: &mut Library, inputs: &Inputs) -> Result<Vec<Module>> {
        let swapped = |prefab: &Prefab| {
            prefab.map(|it| Primitive {
                material: *self.materials.get(&it.material).unwrap_or(&it.material),
                ..it.clone()
            })
        };
        let mut sources = Vec::new();
        for ingredient in &self.ingredients {
            let source = ingredient.source(library, inputs).with_context(|| ingredient.describe())?;
            sources.push(Source { prefab: swapped(&source.prefab), body: swapped(&source.body), ..source });
        }
        let kit_z = sources.iter().find(|source| source.entry.role == Role::Wall).and_then(|wall| wall.wall_z(library));
        let build = |(source, ingredient): (Source, &Ingredient)| {
            let name = format!("{}/{}", ingredient.owner, ingredient.name);
            source.into_module(name, kit_z, library).with_context(|| ingredient.describe())
        };
        sources.into_iter().zip(&self.ingredients).map(build).collect()
    }
}

/// The material that a colour, a model's path or another material's name stands for.
fn replacement(
    old: usize,
    new: &str,
    style: &str,
    file: &TomlFile,
    library: &mut Library,
    inputs: &Inputs,
) -> Result<usize> {
    if new.starts_with('#') {
        let Some(colour) = srgb::parse_colour(new) else { bail!("`{new}` is not a colour such as \"#c03020\"") };
        let old = library.materials()[old].clone();
        let name = format!("{}_{style}", old.name);
        return Ok(library.add_material(Material { name, base_colour: colour.extend(old.base_colour.w), ..old }));
    }
    if Format::of(Path::new(new)).is_some() {
        let first = models::read(file, new, library, inputs)?.drawn().next().map(|primitive| primitive.material);
        return first.with_context(|| format!("{new} has nothing that is drawn"));
    }
    let names = || library.materials().iter().map(|material| material.name.as_str());
    names().position(|name| is_same_name(name, new)).with_context(|| text::unknown("material", new, names()))
}
