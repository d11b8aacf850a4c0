//! The textures that each engine loads rightly. docs/engines.md has the sources.

use anyhow::{Result, bail, ensure};
use bakehouse_command::Engine;
use bakehouse_texture::{Alpha, Format, Shape, Texture, level_sizes};

use crate::container::Container;
use crate::encode::Chains;
use crate::settings::Settings;

/// A kind of file, and the engine that will load it.
#[derive(Clone, Copy)]
pub struct Target {
    pub engine: Engine,
    pub container: Container,
}

/// The container that suits an engine and a format, where the output's name does not choose one.
pub fn default_container(engine: Engine, format: Format) -> Container {
    let prefers_dds = match engine {
        Engine::Godot | Engine::Unity | Engine::Unreal => format.fits_dds(),
        Engine::Web => format == Format::Bc6h,
        Engine::Generic | Engine::Bevy => false,
    };
    if prefers_dds { Container::Dds } else { Container::Ktx2 }
}

impl Target {
    /// Whether the engine loads this format, as one picture with its mips.
    fn loads(self, format: Format) -> bool {
        match (self.engine, self.container) {
            (Engine::Generic, _) | (_, Container::Png) => true,
            (Engine::Godot | Engine::Unity | Engine::Bevy, Container::Dds) => format.fits_dds(),
            // It darkens sRGB rgba8, and has no linear one.
            (Engine::Godot, Container::Ktx2) => !matches!(format, Format::Rgba8 | Format::Astc6x6),
            (Engine::Unity, Container::Ktx2) => !format.fits_dds(),
            (Engine::Unreal, container) => container == Container::Dds && format.block_side() == 1,
            (Engine::Bevy, Container::Ktx2) => format != Format::Etc1s,
            (Engine::Web, Container::Ktx2) => !matches!(format, Format::Bc6h | Format::Astc8x8),
            (Engine::Web, Container::Dds) => format == Format::Bc6h,
        }
    }

    /// Refuses a format or shape that the engine cannot load from this kind of file.
    pub fn check_format(self, format: Format, shape: Shape) -> Result<()> {
        let Self { engine, container } = self;
        let name = format.name();
        if !self.loads(format) {
            let better = default_container(engine, format);
            if (Self { engine, container: better }).loads(format) {
                bail!(
                    "{engine} does not load {name} rightly from .{}; write .{}",
                    container.extension(),
                    better.extension()
                );
            }
            match engine {
                Engine::Unreal => bail!("Unreal compresses textures itself; leave out --format {name}, and write .dds"),
                _ => bail!("{engine} does not load {name}; give another --format"),
            }
        }
        ensure!(
            engine != Engine::Godot || container != Container::Ktx2 || shape == Shape::default(),
            "Godot loads cube maps and arrays only from DDS; write .dds, in a format that it holds"
        );
        Ok(())
    }

    /// The settings, with the row order and size that the engine needs.
    pub fn adapt_settings(self, settings: &Settings, format: Format, shape: Shape) -> Settings {
        let mut settings = settings.clone();
        let needs_whole_blocks = matches!(self.engine, Engine::Unity | Engine::Bevy);
        settings.resize.whole_blocks |= needs_whole_blocks && !format.needs_whole_blocks();
        // Unity turns the other DDS formats over itself, block by block.
        let arrives_upside_down = self.container == Container::Ktx2 || matches!(format, Format::Bc6h | Format::Bc7);
        settings.flip_v |= self.engine == Engine::Unity && arrives_upside_down && !shape.is_cube;
        settings
    }

    /// Gives a texture the colour tag that the engine needs, or refuses one that it would draw wrongly.
    pub fn adapt_texture(self, texture: &mut Texture, chains: &Chains) -> Result<()> {
        let encoding = texture.encoding;
        if self.engine == Engine::Godot {
            let levels = &chains.first().levels;
            let whole_chain = level_sizes(levels[0].width, levels[0].height).count();
            ensure!(
                [1, whole_chain].contains(&levels.len()),
                "Godot loads one level or all {whole_chain}, not {}; leave out --levels",
                levels.len()
            );
            ensure!(
                encoding.format != Format::Bc1 || matches!(encoding.alpha, Alpha::Opaque | Alpha::Data),
                "Godot draws bc1 without its alpha; give --format bc3 or bc7"
            );
            // On a GPU without ASTC, which the editor's usually is, Godot fails to unpack a level that follows such a one.
            let is_astc = matches!(encoding.format, Format::Astc | Format::Astc8x8);
            let has_odd_level = levels.iter().rev().skip(1).any(|level| level.width * level.height % 2 == 1);
            ensure!(
                !(is_astc && has_odd_level),
                "Godot cannot load ASTC of this size on a desktop; give --power-of-two nearest, or --format etc2"
            );
            texture.tag_for_godot();
        }
        ensure!(
            self.engine != Engine::Web || encoding.format != Format::Etc2 || encoding.srgb,
            "three.js loads etc2 only as colour; give --format uastc or astc"
        );
        Ok(())
    }
}
