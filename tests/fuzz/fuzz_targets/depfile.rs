//! Depfiles.

#![no_main]

use bakehouse_files::depfile::Depfile;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(depfile) = Depfile::parse(text) {
        assert!(depfile.targets.len() + depfile.prerequisites.len() + depfile.missing.len() <= text.len());
    }
});
