//! A page that is one file. Users' text is only in its data, which its script shows as text.
//!
//! Internal to Bakehouse: this interface may change in any release.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;
use sha2::{Digest, Sha256};

/// The fixed parts of a page.
pub struct Page {
    /// Plain text.
    pub title: &'static str,
    /// The markup of its body.
    pub body: &'static str,
    /// It follows the style that all pages share.
    pub style: &'static str,
    /// ES modules, each after those that it imports. They become one script, so their names must differ.
    pub modules: &'static [&'static str],
    /// Whether it may show pictures from files near it. It loads nothing else.
    pub shows_files: bool,
}

impl Page {
    /// `readData` of `dom.js` gives the script this data.
    pub fn render(&self, data: &impl Serialize) -> String {
        let Self { title, body, style, .. } = self;
        let modules = [include_str!("dom.js")].into_iter().chain(self.modules.iter().copied());
        let lines = modules.flat_map(str::lines).filter(|line| !line.starts_with("import "));
        let script: String = lines.flat_map(|line| [line, "\n"]).collect();
        let hash = STANDARD.encode(Sha256::digest(&script));
        let files = if self.shows_files { " 'self' file:" } else { "" };
        // No text can then end the element, or start a comment in it.
        let data = serde_json::to_string(data).expect("its keys are texts").replace('<', "\\u003c");
        let shared_style = include_str!("page.css");
        format!(
            r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:{files}; style-src 'unsafe-inline'; script-src 'sha256-{hash}'">
<title>{title}</title>
<style>{shared_style}{style}</style>
<noscript>This page needs JavaScript.</noscript>
{body}
<script type="application/json" id="data">{data}</script>
<script type="module">{script}</script>
"#
        )
    }
}

/// A picture as the source of an `img`.
pub fn data_url(mime_type: &str, file: &[u8]) -> String {
    format!("data:{mime_type};base64,{}", STANDARD.encode(file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_cannot_end_its_element() {
        let page = Page { title: "Test", body: "", style: "", modules: &[], shows_files: false };
        let html = page.render(&"</script><!--<script>");
        assert_eq!(html.matches("</script>").count(), 2);
        assert!(html.contains(r#""\u003c/script>\u003c!--\u003cscript>""#));
    }
}
