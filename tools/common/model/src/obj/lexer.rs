//! The words and numbers of OBJ text. Lines end in CR, LF or CRLF, and a backslash before the end continues a line.

use fast_float2::FastFloat;

use crate::nan::is_windows_nan;

/// An index of this many digits cannot overflow an `i64`.
const MAX_INDEX_DIGITS: usize = 18;

/// The text that is still to be read. As an iterator it gives the words of the current line, up to any comment.
#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    pub rest: &'a [u8],
}

impl<'a> Lexer<'a> {
    /// Moves to the next word, and says whether this line has one.
    #[inline]
    pub fn skip_blanks(&mut self) -> bool {
        loop {
            match self.rest {
                [] | [b'\n' | b'\r' | b'#', ..] => return false,
                [byte, rest @ ..] if is_separator(*byte) => self.rest = rest,
                [b'\\', b'\r', b'\n', rest @ ..] | [b'\\', b'\n' | b'\r', rest @ ..] => {
                    self.rest = rest;
                }
                _ => return true,
            }
        }
    }

    /// Skips one byte if it is this one, and says whether it was.
    #[inline]
    pub fn skip_byte(&mut self, byte: u8) -> bool {
        let is_next = self.rest.first() == Some(&byte);
        if is_next {
            self.rest = &self.rest[1..];
        }
        is_next
    }

    /// Whether a blank, a comment or the end of the line comes next.
    #[inline]
    pub fn is_at_word_end(&self) -> bool {
        self.rest.first().is_none_or(|&byte| is_separator(byte))
            || matches!(self.rest, [b'#', ..] | [b'\\', b'\n' | b'\r', ..])
    }

    #[inline]
    pub fn take_word(&mut self) -> &'a [u8] {
        let length = self.rest.iter().position(|&byte| is_separator(byte)).unwrap_or(self.rest.len());
        let is_continued = matches!(self.rest.split_at(length), ([.., b'\\'], [b'\n' | b'\r', ..]));
        self.take(length - usize::from(is_continued))
    }

    /// The rest of the line without blanks at its ends. Continuation lines and any comment are part of it.
    #[inline]
    pub fn take_line(&mut self) -> &'a [u8] {
        let start = self.rest;
        loop {
            let line = self.take(memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len()));
            // A comment may end in a Windows folder, whose backslash continues nothing.
            if !line.ends_with(b"\\") || line.contains(&b'#') || self.rest.is_empty() {
                return start[..start.len() - self.rest.len()].trim_ascii();
            }
            self.skip_byte(b'\r');
            self.skip_byte(b'\n');
        }
    }

    /// Moves to the start of the next line that is not empty.
    #[inline]
    pub fn next_line(&mut self) {
        if !matches!(self.rest, [b'\n' | b'\r', ..]) {
            self.take_line();
        }
        self.rest = self.rest.trim_ascii_start();
    }

    /// The next word as a number. A word that is not one is skipped.
    #[inline]
    pub fn take_float<T: FastFloat + From<f32>>(&mut self) -> Option<T> {
        self.skip_blanks();
        if let Ok((value, length)) = fast_float2::parse_partial(self.rest) {
            let after = Self { rest: &self.rest[length..] };
            // `1.#QNAN` starts like a number and a comment.
            if after.is_at_word_end() && !(after.rest.starts_with(b"#") && is_windows_nan(self.rest)) {
                *self = after;
                return Some(value);
            }
        }
        is_windows_nan(self.take_word()).then_some(f32::NAN.into())
    }

    /// A whole number that starts here, with or without a sign.
    #[inline]
    pub fn take_integer(&mut self) -> Option<i64> {
        let is_negative = self.skip_byte(b'-');
        if !is_negative {
            self.skip_byte(b'+');
        }
        let mut value = 0i64;
        let mut digits = 0;
        while let Some(digit @ b'0'..=b'9') = self.rest.get(digits) {
            value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            digits += 1;
        }
        self.take(digits);
        (1..=MAX_INDEX_DIGITS).contains(&digits).then(|| if is_negative { -value } else { value })
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        self.skip_blanks().then(|| self.take_word())
    }
}

/// White space, or the zero byte with which ZBrush may end a file.
#[inline]
fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | b'\x0C' | 0)
}

/// The name in the rest of a line: its words up to any comment, with the blanks between them as they are written.
pub fn parse_name(line: &[u8]) -> Vec<u8> {
    let mut lexer = Lexer { rest: line };
    let mut name = Vec::new();
    loop {
        let before = lexer.rest;
        if !lexer.skip_blanks() {
            return name;
        }
        let gap = &before[..before.len() - lexer.rest.len()];
        if !name.is_empty() {
            name.extend(if gap.contains(&b'\\') { b" " } else { gap });
        }
        name.extend(lexer.take_word());
    }
}

/// The line that holds a byte, counting from 1.
pub fn line_number(text: &[u8], offset: usize) -> usize {
    let is_line_end = |&index: &usize| text[index] == b'\n' || text.get(index + 1) != Some(&b'\n');
    1 + memchr::memchr2_iter(b'\n', b'\r', &text[..offset]).filter(is_line_end).count()
}
