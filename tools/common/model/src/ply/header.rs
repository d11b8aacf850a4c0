//! A PLY file's header: its encoding and the layout of its elements.

use anyhow::{Context, Result, bail};

const TEXTURE_FILE: &str = "texturefile";

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum ScalarType {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl ScalarType {
    fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "char" | "int8" => Self::I8,
            "uchar" | "uint8" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" => Self::U16,
            "int" | "int32" => Self::I32,
            "uint" | "uint32" => Self::U32,
            "int64" => Self::I64,
            "uint64" => Self::U64,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => return None,
        })
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

pub struct Property {
    /// In lower case.
    pub name: String,
    /// The type of the length, if it is a list.
    pub length: Option<ScalarType>,
    pub value: ScalarType,
}

pub struct Element {
    /// In lower case.
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

impl Element {
    /// The column of the first of these properties that is there and is not a list.
    pub fn find_scalar(&self, names: &[&str]) -> Option<usize> {
        let column =
            |name| self.properties.iter().position(|property| property.name == name && property.length.is_none());
        names.iter().copied().find_map(column)
    }
}

pub struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// The images that `comment TextureFile` lines name, as MeshLab and scanners write them.
    pub texture_files: Vec<String>,
}

/// The header, and the bytes that follow it.
pub fn parse(mut rest: &[u8]) -> Result<(Header, &[u8])> {
    if !rest.get(..3).is_some_and(|magic| magic.eq_ignore_ascii_case(b"ply")) {
        bail!("this is not a PLY file, which starts with `ply`; export it again as PLY");
    }
    // Some scanners end their lines with a carriage return alone.
    let line_end = if rest.get(3) == Some(&b'\r') && rest.get(4) != Some(&b'\n') { b'\r' } else { b'\n' };
    let mut encoding = None;
    let mut elements = Vec::<Element>::new();
    let mut texture_files = Vec::new();
    let mut line_number = 0;
    loop {
        line_number += 1;
        let mut parts = rest.splitn(2, |&byte| byte == line_end);
        let written = String::from_utf8_lossy(parts.next().unwrap_or_default());
        let line = written.to_ascii_lowercase();
        let words: Vec<&str> = line.split_ascii_whitespace().collect();
        let following = parts.next();
        if words == ["end_header"] {
            let encoding = encoding.context("the header has no `format` line; export the file again")?;
            return Ok((Header { encoding, elements, texture_files }, following.unwrap_or_default()));
        }
        rest = following.context("the file is cut short, in its header; copy or export it again")?;
        let invalid_line =
            || format!("line {line_number}: `{:.80}` is not valid in a PLY header; export it again", line.trim());
        match words[..] {
            ["format", "ascii", ..] => encoding = Some(Encoding::Ascii),
            ["format", "binary_little_endian", ..] => encoding = Some(Encoding::LittleEndian),
            ["format", "binary_big_endian", ..] => encoding = Some(Encoding::BigEndian),
            ["element", name, count] => {
                let count = count.parse().ok().with_context(invalid_line)?;
                elements.push(Element { name: name.to_owned(), count, properties: Vec::new() });
            }
            ["property", ref words @ ..] => {
                elements
                    .last_mut()
                    .with_context(invalid_line)?
                    .properties
                    .push(parse_property(words).with_context(invalid_line)?);
            }
            ["comment", TEXTURE_FILE, _, ..] => {
                let start = line.find(TEXTURE_FILE).unwrap_or_default() + TEXTURE_FILE.len();
                texture_files.push(written[start..].trim().to_owned());
            }
            ["format" | "element", ..] => bail!(invalid_line()),
            // Comments, which not every exporter marks as such.
            _ => {}
        }
    }
}

fn parse_property(words: &[&str]) -> Option<Property> {
    let (length, value, name) = match words {
        ["list", length, value, name @ ..] => (Some(ScalarType::from_name(length)?), value, name),
        [value, name @ ..] => (None, value, name),
        [] => return None,
    };
    Some(Property { name: name.join(" "), length, value: ScalarType::from_name(value)? })
}
