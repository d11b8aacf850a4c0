//! Parses OBJ statements, and hands each to a visitor.

use anyhow::{Result, bail};
use fast_float2::FastFloat;

use super::lexer::{Lexer, line_number};

/// The index of an attribute that a corner lacks.
pub const NO_INDEX: u32 = u32::MAX;
/// The error for a vertex that a mesh cannot use.
pub const NOT_FINITE: &str = "a vertex has a position that is not a finite number; repair the source mesh";

/// What a list of corners draws.
#[derive(Clone, Copy, PartialEq)]
pub enum Topology {
    Face,
    Polyline,
    Points,
}

/// The corners of one statement, as indices from 0. Once [`parse`] has succeeded, each position is known to exist.
#[derive(Default)]
pub struct Corners {
    pub positions: Vec<u32>,
    /// One for each position if the visitor reads attributes. An index may be out of range or [`NO_INDEX`].
    pub attributes: Vec<AttributeIndices>,
}

#[derive(Clone, Copy)]
pub struct AttributeIndices {
    pub uv: u32,
    pub normal: u32,
}

/// Receives a file's statements in order. Each `line` is the text after the keyword, with any comment.
pub trait Visitor<'a> {
    /// The precision of positions.
    type Real: FastFloat + From<f32>;
    /// Without this, colours, UVs and normals are skipped unparsed.
    const READS_ATTRIBUTES: bool;

    /// `offset` is a byte on the vertex's line.
    fn position(&mut self, position: [Self::Real; 3], offset: usize);
    fn element(&mut self, topology: Topology, corners: &Corners);
    fn object(&mut self, line: &'a [u8]);
    fn group(&mut self, line: &'a [u8]);
    fn unknown_statement(&mut self);

    /// The RGBA of the latest position.
    fn colour(&mut self, _colour: [f64; 4]) {}
    fn uv(&mut self, _uv: [f64; 2]) {}
    fn normal(&mut self, _normal: [f64; 3]) {}
    fn material(&mut self, _line: &'a [u8]) {}
    fn smoothing_group(&mut self, _line: &'a [u8]) {}
    fn library(&mut self, _line: &'a [u8]) {}
    fn comment(&mut self, _line: &'a [u8]) {}
}

/// What is wrong with a line.
type Fault = &'static str;

struct Parser<'a> {
    lexer: Lexer<'a>,
    text_length: usize,
    position_count: usize,
    uv_count: usize,
    normal_count: usize,
    corners: Corners,
    /// The highest position index that was used before its `v` line, and the offset of that use.
    forward_reference: Option<(u32, usize)>,
}

/// Parses text that has no byte-order mark. An error names its line.
pub fn parse<'a>(text: &'a [u8], visitor: &mut impl Visitor<'a>) -> Result<()> {
    let mut parser = Parser {
        lexer: Lexer { rest: text },
        text_length: text.len(),
        position_count: 0,
        uv_count: 0,
        normal_count: 0,
        corners: Corners::default(),
        forward_reference: None,
    };
    while !parser.lexer.rest.is_empty() {
        if let Err(fault) = parser.parse_statement(visitor) {
            let line = line_number(text, parser.offset());
            parser.lexer.take_word();
            let cut = if parser.lexer.rest.is_empty() { ", and the file ends there as if cut short" } else { "" };
            bail!("line {line}: {fault}{cut}; export the file again");
        }
        parser.lexer.next_line();
    }

    let count = parser.position_count;
    if let Some((index, offset)) = parser.forward_reference.filter(|&(index, _)| index as usize >= count) {
        let line = line_number(text, offset);
        let number = u64::from(index) + 1;
        bail!("line {line}: a corner uses vertex {number}, but there are only {count}; copy or export the file again");
    }
    Ok(())
}

impl<'a> Parser<'a> {
    fn offset(&self) -> usize {
        self.text_length - self.lexer.rest.len()
    }

    #[inline]
    fn parse_statement<V: Visitor<'a>>(&mut self, visitor: &mut V) -> Result<(), Fault> {
        match self.lexer.next() {
            Some(b"v") => {
                let position = self.parse_floats().ok_or("a vertex needs three numbers")?;
                visitor.position(position, self.offset());
                self.position_count += 1;
                if V::READS_ATTRIBUTES && self.lexer.skip_blanks() {
                    self.parse_colour(visitor)?;
                }
            }
            Some(b"vt") if V::READS_ATTRIBUTES => {
                const FAULT: Fault = "a texture coordinate needs one or two numbers";
                let u = self.lexer.take_float().ok_or(FAULT)?;
                let is_whole_line = !self.lexer.skip_blanks() && !self.lexer.rest.is_empty();
                visitor.uv([u, if is_whole_line { 0.0 } else { self.lexer.take_float().ok_or(FAULT)? }]);
                self.uv_count += 1;
            }
            Some(b"vn") if V::READS_ATTRIBUTES => {
                visitor.normal(self.parse_floats().ok_or("a normal needs three numbers")?);
                self.normal_count += 1;
            }
            Some(b"f") => self.parse_element(Topology::Face, visitor)?,
            Some(b"l") => self.parse_element(Topology::Polyline, visitor)?,
            Some(b"p") => self.parse_element(Topology::Points, visitor)?,
            Some(b"o") => visitor.object(self.lexer.take_line()),
            Some(b"g") => visitor.group(self.lexer.take_line()),
            Some(b"usemtl") => visitor.material(self.lexer.take_line()),
            Some(b"mtllib") => visitor.library(self.lexer.take_line()),
            Some(b"s") => visitor.smoothing_group(self.lexer.take_line()),
            Some(b"surf" | b"bzp" | b"bsp" | b"cdp") => return Err("a free-form surface is not read, only polygons"),
            Some(b"call") => return Err("`call`, which takes in another file, is not read"),
            Some(b"vt" | b"vn") => {}
            Some(_) => visitor.unknown_statement(),
            None => visitor.comment(self.lexer.take_line()),
        }
        Ok(())
    }

    #[inline]
    fn parse_floats<T: FastFloat + From<f32>, const COUNT: usize>(&mut self) -> Option<[T; COUNT]> {
        let mut values = [T::from(0.0); COUNT];
        for value in &mut values {
            *value = self.lexer.take_float()?;
        }
        Some(values)
    }

    /// Three or four numbers after a position are its colour. A single one is a weight, which only curves use.
    fn parse_colour(&mut self, visitor: &mut impl Visitor<'a>) -> Result<(), Fault> {
        const FAULT: Fault = "a vertex's colour needs three or four numbers";
        let count = self.lexer.count();
        if count >= 3 {
            let [red, green, blue] = self.parse_floats().ok_or(FAULT)?;
            let alpha = if count > 3 { self.lexer.take_float().ok_or(FAULT)? } else { 1.0 };
            visitor.colour([red, green, blue, alpha]);
        }
        Ok(())
    }

    #[inline]
    fn parse_element<V: Visitor<'a>>(&mut self, topology: Topology, visitor: &mut V) -> Result<(), Fault> {
        self.corners.positions.clear();
        self.corners.attributes.clear();
        while self.lexer.skip_blanks() {
            self.parse_position_index()?;
            if V::READS_ATTRIBUTES {
                let uv = self.parse_attribute_index(self.uv_count);
                let normal = self.parse_attribute_index(self.normal_count);
                self.corners.attributes.push(AttributeIndices { uv, normal });
            }
            if self.lexer.skip_byte(b'/') {
                self.lexer.take_word();
            } else if !self.lexer.is_at_word_end() {
                return Err("a corner needs whole numbers");
            }
        }
        if self.lexer.rest.is_empty() && topology == Topology::Face && self.corners.positions.len() < 3 {
            return Err("a face needs three corners");
        }
        visitor.element(topology, &self.corners);
        Ok(())
    }

    #[inline]
    fn parse_position_index(&mut self) -> Result<(), Fault> {
        let number = self.lexer.take_integer().ok_or("a corner needs a vertex number")?;
        let index = resolve_index(number, self.position_count).ok_or("a corner's vertex number is out of range")?;
        if index as usize >= self.position_count && self.forward_reference.is_none_or(|(max, _)| index > max) {
            self.forward_reference = Some((index, self.offset()));
        }
        self.corners.positions.push(index);
        Ok(())
    }

    /// The index after a slash, among the `count` values so far.
    #[inline]
    fn parse_attribute_index(&mut self, count: usize) -> u32 {
        if !self.lexer.skip_byte(b'/') {
            return NO_INDEX;
        }
        self.lexer.take_integer().and_then(|number| resolve_index(number, count)).unwrap_or(NO_INDEX)
    }
}

/// OBJ counts from 1, or back from the latest of `count` values with negative numbers.
#[inline]
fn resolve_index(number: i64, count: usize) -> Option<u32> {
    u32::try_from(if number < 0 { count as i64 + number } else { number - 1 }).ok()
}
