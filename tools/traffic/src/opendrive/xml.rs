//! XML elements, built as values.

use std::fmt::Display;

use anyhow::Result;
use quick_xml::Writer;
use quick_xml::events::{BytesEnd, BytesStart, BytesText, Event};

/// Numbers are written to a ten-millionth, which keeps a heading true to a tenth of a millimetre over a kilometre.
const STEPS_PER_UNIT: f64 = 1e7;

pub struct Element {
    name: &'static str,
    start: BytesStart<'static>,
    text: Option<String>,
    children: Vec<Element>,
}

impl Element {
    pub fn new(name: &'static str) -> Self {
        Self { name, start: BytesStart::new(name), text: None, children: Vec::new() }
    }

    pub fn set(mut self, key: &str, value: impl Display) -> Self {
        // XML cannot hold control characters, even escaped.
        self.start.push_attribute((
            key,
            value
                .to_string()
                .replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ")
                .as_str(),
        ));
        self
    }

    pub fn numbers<'a>(self, numbers: impl IntoIterator<Item = (&'a str, f64)>) -> Self {
        numbers.into_iter().fold(self, |element, (key, value)| {
            element.set(key, (value * STEPS_PER_UNIT).round() / STEPS_PER_UNIT + 0.0)
        })
    }

    /// A cubic's four coefficients, of which the last two are zero.
    pub fn linear(self, start: f64, slope: f64) -> Self {
        self.numbers([("a", start), ("b", slope), ("c", 0.0), ("d", 0.0)])
    }

    pub fn text(self, text: String) -> Self {
        Self { text: Some(text), ..self }
    }

    pub fn child(self, child: Self) -> Self {
        self.children([child])
    }

    pub fn children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    pub fn without_children(self) -> Self {
        Self { children: Vec::new(), ..self }
    }

    /// Nothing if it has no children.
    pub fn unless_empty(self) -> Option<Self> {
        (!self.children.is_empty()).then_some(self)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut writer = Writer::new_with_indent(Vec::new(), ' ', 1);
        self.write(&mut writer)?;
        Ok([writer.into_inner(), b"\n".to_vec()].concat())
    }

    fn write(&self, writer: &mut Writer<Vec<u8>>) -> Result<()> {
        if self.children.is_empty() && self.text.is_none() {
            return Ok(writer.write_event(Event::Empty(self.start.borrow()))?);
        }
        writer.write_event(Event::Start(self.start.borrow()))?;
        self.text.iter().try_for_each(|text| writer.write_event(Event::Text(BytesText::new(text))))?;
        self.children.iter().try_for_each(|child| child.write(writer))?;
        Ok(writer.write_event(Event::End(BytesEnd::new(self.name)))?)
    }
}
