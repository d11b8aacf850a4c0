//! Chooses nodes by name, and notices a pattern that chooses none.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use bakehouse_model::{Model, NamePattern};

/// The values of an option such as `--ignore`. Threads may try them on several models at once.
pub struct Patterns(Vec<Pattern>);

struct Pattern {
    written: String,
    compiled: NamePattern,
    has_matched: AtomicBool,
}

impl Patterns {
    /// From names with `*` and `?`, which match in either case.
    pub fn new(written: &[String]) -> Result<Self> {
        let compile = |written: &String| {
            Ok(Pattern { written: written.clone(), compiled: NamePattern::new(written)?, has_matched: false.into() })
        };
        Ok(Self(written.iter().map(compile).collect::<Result<_>>()?))
    }

    /// For each node, whether its own name matches.
    pub fn matches(&self, model: &Model) -> Vec<bool> {
        let mut matches = vec![false; model.nodes.len()];
        for pattern in &self.0 {
            for (index, _) in model.nodes.iter().enumerate().filter(|(_, node)| pattern.compiled.matches(&node.name)) {
                matches[index] = true;
                pattern.has_matched.store(true, Ordering::Relaxed);
            }
        }
        matches
    }

    /// For each node, whether its name matches, or that of a node above it.
    pub fn with_descendants(&self, model: &Model) -> Vec<bool> {
        let mut covered = self.matches(model);
        let mut pending: Vec<usize> = (0..covered.len()).filter(|&node| covered[node]).collect();
        while let Some(node) = pending.pop() {
            let children = model.nodes[node].children.iter().copied();
            pending.extend(children.filter(|&child| !std::mem::replace(&mut covered[child], true)));
        }
        covered
    }

    /// One for each pattern that has matched nothing in any model so far.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let unmatched = self.0.iter().filter(|pattern| !pattern.has_matched.load(Ordering::Relaxed));
        unmatched.map(|pattern| format!("no node's name matches `{}`", pattern.written))
    }
}
