//! The options and the path of an MTL's texture.

use std::path::Path;

use bakehouse_geometry::Wrap;
use glam::{Affine2, Vec2};

use super::parse_number;
use crate::{Image, ImageSource, TextureSlot};

/// Those that take numbers, and those that take one word.
const NUMBER_OPTIONS: [&str; 5] = ["-s", "-o", "-t", "-mm", "-bm"];
const WORD_OPTIONS: [&str; 9] =
    ["-clamp", "-imfchan", "-blendu", "-blendv", "-boost", "-cc", "-texres", "-type", "-colorspace"];

pub struct TextureStatement<'a> {
    path: &'a str,
    scale: Vec2,
    offset: Vec2,
    wrap: Wrap,
    channel: Option<&'a str>,
    has_turbulence: bool,
    /// A texel is multiplied by `gain`, and `base` is added.
    base: f32,
    pub gain: f32,
    pub bump_multiplier: f32,
}

impl<'a> TextureStatement<'a> {
    /// The path may hold spaces. Maya puts options after it.
    pub fn parse(line: &'a str) -> Option<Self> {
        let mut statement = Self {
            path: "",
            scale: Vec2::ONE,
            offset: Vec2::ZERO,
            wrap: Wrap::Repeat,
            channel: None,
            has_turbulence: false,
            base: 0.0,
            gain: 1.0,
            bump_multiplier: 1.0,
        };
        let rest = statement.take_options(line);
        let mut gaps = rest.match_indices([' ', '\t']).map(|(index, _)| index);
        let path_end = gaps.find(|&index| is_option(split_first_word(&rest[index..]).0)).unwrap_or(rest.len());
        statement.take_options(&rest[path_end..]);
        statement.path = rest[..path_end].trim().trim_matches('"');
        Some(statement).filter(|statement| !statement.path.is_empty())
    }

    /// Returns what follows them.
    fn take_options(&mut self, mut line: &'a str) -> &'a str {
        loop {
            let (option, mut rest) = split_first_word(line);
            match option {
                "-s" => self.scale = take_pair(&mut rest, Vec2::ONE),
                "-o" => self.offset = take_pair(&mut rest, Vec2::ZERO),
                "-t" => self.has_turbulence = take_pair(&mut rest, Vec2::ZERO) != Vec2::ZERO,
                "-mm" => [self.base, self.gain] = take_pair(&mut rest, Vec2::Y).into(),
                "-bm" => self.bump_multiplier = take_pair(&mut rest, Vec2::ONE).x,
                _ if is_option(option) => {
                    let (value, after) = split_first_word(rest);
                    match (option, value) {
                        ("-clamp", "on") => self.wrap = Wrap::Clamp,
                        ("-imfchan", _) => self.channel = Some(value),
                        _ => {}
                    }
                    rest = after;
                }
                _ => return line.trim_start(),
            }
            line = rest;
        }
    }

    /// An option that would change the texture. `channels` are the letters that `-imfchan` may have.
    pub fn unread_option(&self, channels: &str) -> Option<String> {
        let channel = self.channel.filter(|channel| !channels.contains(channel));
        let channel = channel.map(|channel| format!("-imfchan {channel:.20}"));
        let base = (self.base != 0.0).then(|| format!("-mm {}", self.base));
        channel.or(base).or(self.has_turbulence.then(|| "-t".to_owned()))
    }

    /// The image is added unless it is listed already.
    pub fn to_slot(&self, library: &Path, images: &mut Vec<Image>) -> TextureSlot {
        let source = ImageSource::File { spellings: vec![self.path.to_owned()], named_in: Some(library.to_owned()) };
        let image = images.iter().position(|known| known.source == source).unwrap_or_else(|| {
            images.push(Image { name: String::new(), source });
            images.len() - 1
        });
        let transform = TextureSlot::flip_v(Affine2::from_scale_angle_translation(self.scale, 0.0, self.offset));
        TextureSlot { image, uv_set: 0, transform, wrap: [self.wrap; 2], nearest: false }
    }
}

fn is_option(word: &str) -> bool {
    NUMBER_OPTIONS.contains(&word) || WORD_OPTIONS.contains(&word)
}

/// Takes all the numbers at the start of `text`, and gives the first two.
fn take_pair(text: &mut &str, default: Vec2) -> Vec2 {
    let mut numbers = Vec::new();
    loop {
        let (word, rest) = split_first_word(text);
        let Some(number) = parse_number(word) else { break };
        numbers.push(number);
        *text = rest;
    }
    [0, 1].map(|axis| numbers.get(axis).copied().unwrap_or(default[axis])).into()
}

fn split_first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}
