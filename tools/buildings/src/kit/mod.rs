//! Kits: their modules, the styles that are made of those, and the districts that use them.

pub mod depth_map;
mod file;
mod generated;
mod module;
mod recipe;
mod style;
pub mod swatch;
mod zoning;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use bakehouse_city::is_same_name;
use bakehouse_files::{Inputs, TomlFile, text};
use bakehouse_model::Library;

use self::file::KitEntry;
pub use self::file::{Columns, Exposure, Floor, Role, RoofForm};
pub use self::module::Module;
use self::recipe::Recipe;
pub use self::style::{MAX_STRETCH, Style, stretches_to};
use self::swatch::Swatch;
pub use self::zoning::Zoning;

/// For what no kit gives a material to.
pub struct BuiltIn {
    pub lining: Swatch,
    pub flat_roof: Swatch,
    pub pitched_roof: Swatch,
    pub lawn: Swatch,
}

/// All that the kits say.
pub struct Catalogue {
    pub(crate) library: Library,
    pub(crate) styles: Vec<Style>,
    pub(crate) built_in: BuiltIn,
    default: Zoning,
    /// Each with its name, and with its file and line unless only a style's name made it.
    pub(crate) districts: Vec<(String, Option<String>, Zoning)>,
    pub(crate) warnings: Vec<String>,
}

fn read_recipes(kits: &[(TomlFile, KitEntry)], library: &mut Library, inputs: &Inputs) -> Result<Vec<Recipe>> {
    let find =
        |recipes: &[Recipe], name: &str| recipes.iter().position(|recipe| is_same_name(&recipe.traits.name, name));
    let mut recipes = Vec::<Recipe>::new();
    let mut own = Vec::new();
    for (file, kit) in kits {
        let recipe = Recipe::of_kit(kit, file, inputs);
        own.push((!recipe.is_empty()).then_some(recipes.len()));
        if !recipe.is_empty() {
            if let Some(other) = find(&recipes, &recipe.traits.name) {
                let [first, second] = [&recipes[other], &recipe].map(|recipe| &recipe.traits);
                bail!("{}: {} is named `{}` too; give each kit its own `name`", second.place, first.place, first.name);
            }
            recipe.read_models(library, inputs)?;
            recipes.push(recipe);
        }
    }
    for ((file, kit), own) in kits.iter().zip(own) {
        for spanned in &kit.style {
            let entry = spanned.get_ref();
            let mut add = || {
                let existing = find(&recipes, &entry.name);
                ensure!(
                    existing.is_none() || existing == own && entry.like.is_none(),
                    "there is another style of this name"
                );
                let names = || recipes.iter().map(|recipe| recipe.traits.name.as_str());
                let model = match &entry.like {
                    Some(like) => find(&recipes, like).with_context(|| {
                        format!("`like` must name a kit or an earlier style: {}", text::unknown("style", like, names()))
                    })?,
                    None => own.context("this file has no modules; say which style it is `like`")?,
                };
                let mut recipe = recipes[model].clone();
                recipe.traits.place = file.place(spanned.span());
                recipe.apply(entry, file, library, inputs)?;
                match existing {
                    Some(index) => recipes[index] = recipe,
                    None => recipes.push(recipe),
                }
                Ok(())
            };
            add().map_err(|error| file.error_at(spanned.span(), format!("style `{}`: {error:#}", entry.name)))?;
        }
    }
    Ok(recipes)
}

impl Catalogue {
    /// Reads kits and their models.
    pub fn read(paths: &[PathBuf], inputs: &Inputs) -> Result<Self> {
        let read = |path: &PathBuf| {
            ensure!(
                !path.is_dir(),
                "{0} is a folder; make a kit of it with `bake-buildings draft {0} -o kit.toml`",
                path.display()
            );
            let file = TomlFile::read(path, inputs)?;
            file.parse().map(|kit| (file, kit))
        };
        let kits: Vec<(TomlFile, KitEntry)> = paths.iter().map(read).collect::<Result<_>>()?;
        let mut library = Library::default();
        let mut warnings = Vec::new();
        let mut styles = Vec::new();
        for recipe in read_recipes(&kits, &mut library, inputs)? {
            let modules = recipe.modules(&mut library, inputs)?;
            styles.push(Style::new(recipe.traits, modules, &mut library, &mut warnings)?);
        }
        ensure!(
            !styles.is_empty(),
            "{}: it has no modules; add a [[module]] with a wall's `model`",
            paths[0].display()
        );

        let built_in = BuiltIn {
            lining: Swatch::plain("lining", "#22262c", 1.0, &mut library),
            flat_roof: Swatch::plain("flat-roof", "#6d6b68", 0.95, &mut library),
            pitched_roof: Swatch::plain("pitched-roof", "#8f5240", 0.85, &mut library),
            lawn: Swatch::plain("lawn", "#5d7f3c", 1.0, &mut library),
        };
        let usual = (0..styles.len()).filter(|&style| styles[style].traits.weight > 0.0);
        let default = Zoning { styles: usual.collect(), ..Zoning::default() };
        ensure!(!default.styles.is_empty(), "{}: every style has a `weight` of 0", paths[0].display());
        let mut catalogue = Self { library, styles, built_in, default, districts: Vec::new(), warnings };
        for style in &catalogue.styles {
            for back in &style.traits.backs {
                catalogue.find_style(back).with_context(|| format!("{}: `backs`", style.traits.place))?;
            }
        }
        catalogue.add_districts(&kits)?;
        Ok(catalogue)
    }

    fn add_districts(&mut self, kits: &[(TomlFile, KitEntry)]) -> Result<()> {
        let entries = || kits.iter().flat_map(|(file, kit)| kit.district.iter().map(move |entry| (file, entry)));
        for (file, entry) in entries().filter(|(_, entry)| entry.get_ref().name.is_none()) {
            self.default =
                self.default.changed(entry.get_ref(), self).map_err(|error| file.error_at(entry.span(), error))?;
        }
        for (number, style) in self.styles.iter().enumerate() {
            self.districts.push((
                style.name().to_owned(),
                None,
                Zoning { styles: vec![number], ..self.default.clone() },
            ));
        }
        for (file, entry) in entries() {
            let Some(name) = &entry.get_ref().name else { continue };
            let zoning = self.zoning(Some(name)).changed(entry.get_ref(), self);
            let zoning = zoning.map_err(|error| file.error_at(entry.span(), error))?;
            self.districts.push((name.clone(), Some(file.place(entry.span())), zoning));
        }
        Ok(())
    }

    pub(crate) fn find_style(&self, name: &str) -> Result<usize> {
        let names = || self.styles.iter().map(Style::name);
        names().position(|own| is_same_name(own, name)).with_context(|| text::unknown("style", name, names()))
    }

    pub(crate) fn zoning(&self, district: Option<&str>) -> &Zoning {
        let own = district.and_then(|name| self.districts.iter().rfind(|(own, ..)| is_same_name(own, name)));
        own.map_or(&self.default, |(.., zoning)| zoning)
    }
}
