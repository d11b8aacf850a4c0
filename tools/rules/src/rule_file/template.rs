//! Text with `{placeholders}`. Variables are filled in when the rule file is read, and the rest for each job.

use std::collections::BTreeMap;

use bakehouse_files::text;

use crate::paths;

/// Each variable's value as written.
pub type Variables = BTreeMap<String, String>;

/// A placeholder whose value differs from job to job.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Slot {
    Input,
    Stem,
    Ext,
    Dir,
    Output,
    Depfile,
    Inputs,
    Outputs,
}

pub const SLOTS: [(&str, Slot); 8] = [
    ("input", Slot::Input),
    ("stem", Slot::Stem),
    ("ext", Slot::Ext),
    ("dir", Slot::Dir),
    ("output", Slot::Output),
    ("depfile", Slot::Depfile),
    ("inputs", Slot::Inputs),
    ("outputs", Slot::Outputs),
];

/// In one text. Without a limit, variables that hold each other several times over would grow exponentially.
const MAX_PLACEHOLDERS: usize = 10_000;

/// Enough to fill most templates with one allocation.
const TYPICAL_TEXT_BYTES: usize = 64;

/// What one job puts in the slots.
#[derive(Clone, Copy, Debug, Default)]
pub struct Values<'a> {
    pub input: &'a str,
    pub dir: &'a str,
    pub output: &'a str,
    pub depfile: &'a str,
    pub inputs: &'a [String],
    pub outputs: &'a [String],
}

#[derive(Clone, Debug, Default)]
pub struct Template {
    /// Each slot, after the text that comes before it.
    parts: Vec<(String, Slot)>,
    end: String,
    /// Whether it holds a pattern's `{one,other}`.
    has_choices: bool,
    /// The names of the variables that were filled in.
    pub variables: Vec<String>,
}

impl Template {
    /// Reads `written`, in which only the `allowed` slots may stand.
    pub fn parse(written: &str, variables: &Variables, allowed: &[Slot]) -> Result<Self, String> {
        let template = Self::parse_pattern(written, variables, allowed)?;
        if template.has_choices {
            return Err(
                "`{one,other}` belongs in `each`, `inputs` or another list of patterns; write `{{` for a brace".into(),
            );
        }
        Ok(template)
    }

    /// The same, where `{one,other}` may stand too. It is kept for the pattern's matcher.
    pub fn parse_pattern(written: &str, variables: &Variables, allowed: &[Slot]) -> Result<Self, String> {
        let mut template = Self::default();
        template.append(written, variables, &mut Vec::new(), &mut 0)?;
        for (name, slot) in SLOTS.into_iter().filter(|(_, slot)| template.parts.iter().any(|part| part.1 == *slot)) {
            if !allowed.contains(&slot) {
                let need = match slot {
                    Slot::Input | Slot::Stem | Slot::Ext | Slot::Dir => "it describes a match of the rule's `each`",
                    Slot::Output => "it belongs in the `run`, `options` or `depfile` of a rule with `output`",
                    Slot::Depfile => "it belongs in the `run` of a rule with `depfile`",
                    Slot::Inputs | Slot::Outputs => "it belongs in `run`",
                };
                return Err(format!("`{{{name}}}` has no value here: {need}"));
            }
            if matches!(slot, Slot::Inputs | Slot::Outputs) && template.whole_slot().is_none() {
                return Err(format!("`{{{name}}}` becomes several words; give it an item of its own in `run`"));
            }
        }
        Ok(template)
    }

    fn append<'a>(
        &mut self,
        written: &'a str,
        variables: &'a Variables,
        within: &mut Vec<&'a str>,
        placeholders: &mut usize,
    ) -> Result<(), String> {
        let mut rest = written;
        while let Some(start) = rest.find(['{', '}']) {
            let (brace, after) = rest[start..].split_at(1);
            self.end.push_str(&rest[..start]);
            if brace == "}" || after.starts_with('{') {
                self.end.push_str(brace);
                rest = after.strip_prefix(brace).unwrap_or(after);
                continue;
            }
            let (name, after_name) = after.split_once('}').ok_or("a `{` is not closed; write `{{` for a brace")?;
            if name.contains(',') {
                self.end.push('{');
                self.has_choices = true;
                rest = after;
                continue;
            }
            rest = after_name;
            *placeholders += 1;
            if *placeholders > MAX_PLACEHOLDERS {
                return Err(format!("this fills in over {MAX_PLACEHOLDERS} placeholders; nest fewer variables"));
            } else if let Some((_, slot)) = SLOTS.iter().find(|(known, _)| *known == name) {
                self.parts.push((std::mem::take(&mut self.end), *slot));
            } else if within.contains(&name) {
                return Err(format!("variable `{name}` is defined by itself: {} -> {name}", within.join(" -> ")));
            } else if let Some(value) = variables.get(name) {
                self.variables.push(name.to_owned());
                within.push(name);
                self.append(value, variables, within, placeholders)?;
                within.pop();
            } else if self.end.ends_with('$') && name.trim_end_matches(|digit: char| digit.is_ascii_digit()) == "F" {
                // Houdini's frame number.
                self.end.extend(["{", name, "}"]);
            } else {
                let known = SLOTS.iter().map(|(name, _)| *name).chain(variables.keys().map(String::as_str));
                return Err(text::unknown("placeholder", name, known) + " (write `{{` for a brace)");
            }
        }
        self.end.push_str(rest);
        Ok(())
    }

    /// The text, if it is the same for every job.
    pub fn constant(&self) -> Option<&str> {
        self.parts.is_empty().then_some(&self.end)
    }

    /// Refuses what cannot be meant as a path, whether it was written here or in a variable.
    pub fn check_path(&self) -> Result<(), String> {
        if self.constant() == Some("") {
            return Err("this path is empty; name a file".into());
        }
        self.parts.iter().map(|(text, _)| text).chain([&self.end]).try_for_each(|text| paths::refuse_escapes(text))
    }

    /// The slot, if there is nothing else.
    pub fn whole_slot(&self) -> Option<Slot> {
        match &self.parts[..] {
            [(before, slot)] if before.is_empty() && self.end.is_empty() => Some(*slot),
            _ => None,
        }
    }

    /// The text for one job.
    pub fn fill(&self, values: &Values) -> String {
        let mut filled = String::with_capacity(TYPICAL_TEXT_BYTES);
        // An empty `{dir}` takes its slash with it, so that `{dir}/a` does not become absolute.
        let mut drop_slash = false;
        let push_text = |filled: &mut String, text: &str, drop_slash: bool| {
            filled.push_str(text.strip_prefix(['/', '\\']).filter(|_| drop_slash).unwrap_or(text));
        };
        for (before, slot) in &self.parts {
            push_text(&mut filled, before, drop_slash);
            filled.push_str(values.get(*slot));
            drop_slash = *slot == Slot::Dir && values.dir.is_empty() && (filled.is_empty() || filled.ends_with('/'));
        }
        push_text(&mut filled, &self.end, drop_slash);
        filled
    }

    /// The path for one job.
    pub fn path(&self, values: &Values) -> String {
        paths::normalize(&self.fill(values))
    }

    /// Adds the command-line words for one job.
    pub fn push_words(&self, values: &Values, words: &mut Vec<String>) {
        match self.whole_slot() {
            Some(Slot::Inputs) => words.extend(values.inputs.iter().map(|path| paths::to_argument(path))),
            Some(Slot::Outputs) => words.extend(values.outputs.iter().map(|path| paths::to_argument(path))),
            Some(Slot::Dir) if values.dir.is_empty() => words.push(".".to_owned()),
            Some(slot @ (Slot::Input | Slot::Output | Slot::Depfile)) => {
                words.push(paths::to_argument(values.get(slot)))
            }
            _ => words.push(self.fill(values)),
        }
    }
}

impl Values<'_> {
    fn get(&self, slot: Slot) -> &str {
        let stem_and_extension = || {
            let name = paths::split(self.input).1;
            name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""))
        };
        match slot {
            Slot::Input => self.input,
            Slot::Stem => stem_and_extension().0,
            Slot::Ext => stem_and_extension().1,
            Slot::Dir => self.dir,
            Slot::Output => self.output,
            Slot::Depfile => self.depfile,
            Slot::Inputs | Slot::Outputs => "",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(written: &str, input: &str, dir: &str) -> Result<String, String> {
        let variables = [("out", "baked/{kind}"), ("kind", "pc"), ("a", "{b}"), ("b", "{a}")];
        let variables = variables.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let template = Template::parse(written, &variables, &[Slot::Stem, Slot::Ext, Slot::Dir, Slot::Inputs])?;
        Ok(template.fill(&Values { input, dir, ..Values::default() }))
    }

    #[test]
    fn variables_slots_and_braces_are_filled_in() {
        assert_eq!(filled("{out}/{dir}/{stem}-{ext}", "s/x/a.b.png", "x").unwrap(), "baked/pc/x/a.b-png");
        assert_eq!(filled("{dir}/{stem}", "s/{out}.png", "").unwrap(), "{out}");
        assert_eq!(filled("{{stem}} {{{stem}}} w_${F4}", "a", "").unwrap(), "{stem} {a} w_${F4}");
    }

    #[test]
    fn choices_are_kept_in_a_pattern_and_refused_elsewhere() {
        let pattern = Template::parse_pattern("{b,{stem}}/*.{png,tga}", &Variables::new(), &[Slot::Stem]).unwrap();
        assert_eq!(pattern.fill(&Values { input: "a.x", ..Values::default() }), "{b,a}/*.{png,tga}");
        assert!(filled("{stem}.{png,tga}", "", "").unwrap_err().contains("belongs in `each`"));
    }

    #[test]
    fn mistakes_are_named() {
        let faults =
            [("{stme}", "`stem`?"), ("{a}", "a -> b -> a"), ("{x", "not closed"), ("-{inputs}", "several words")];
        for (written, cause) in faults {
            assert!(filled(written, "", "").unwrap_err().contains(cause), "{written}");
        }
    }
}
