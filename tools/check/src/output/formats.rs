//! A verdict in the forms that CI systems read.

use std::io;
use std::path::Path;

use anyhow::Result;
use bakehouse_files::text;
use quick_xml::Writer;
use quick_xml::escape::partial_escape;
use quick_xml::events::{BytesDecl, BytesText, Event};
use serde_json::json;

use crate::finding::{Finding, Status};
use crate::verdict::Verdict;

/// Keeps the summary well under 1 MiB, past which GitHub drops it.
const MAX_MARKDOWN_ROWS: usize = 200;

type XmlWriter = Writer<Vec<u8>>;

pub fn to_json(verdict: &Verdict) -> String {
    let report = json!({
        "command": "bake-check",
        "passed": verdict.has_passed(),
        "files": verdict.file_count,
        "errors": verdict.errors,
        "warnings": verdict.warnings,
        "findings": verdict.findings,
    });
    format!("{report:#}\n")
}

/// JUnit's XML, with a test for each error and each finding.
pub fn to_junit(verdict: &Verdict) -> Result<String> {
    let tests = (verdict.errors.len() + verdict.findings.len()).to_string();
    let failures = verdict.count(Status::Over).to_string();
    let errors = verdict.errors.len().to_string();
    let counts = [("tests", &*tests), ("failures", &failures), ("errors", &errors)];

    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(counts).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attribute(("name", "bake-check")).with_attributes(counts);
        suite.write_inner_content(|xml| write_test_cases(xml, verdict)).map(drop)
    })?;
    Ok(String::from_utf8(xml.into_inner())? + "\n")
}

fn write_test_cases(xml: &mut XmlWriter, verdict: &Verdict) -> io::Result<()> {
    for (index, error) in verdict.errors.iter().enumerate() {
        write_test_case(xml, "bake-check", &format!("error {}", index + 1), Some("error"), error)?;
    }
    for finding in &verdict.findings {
        let fact = if finding.baseline.is_some() { format!(" of {}", finding.fact) } else { String::new() };
        let name = format!("{}{fact}, line {}", finding.limit, finding.place.line);
        match finding.status {
            Status::Over => write_test_case(xml, &finding.subject, &name, Some("failure"), &finding.message)?,
            _ => write_test_case(xml, &finding.subject, &name, None, &finding.to_string())?,
        }
    }
    Ok(())
}

/// `problem` is the element that says why the test did not pass. A test without one has `text` as its output.
fn write_test_case(xml: &mut XmlWriter, class: &str, name: &str, problem: Option<&str>, text: &str) -> io::Result<()> {
    let text = to_xml_characters(text);
    let message = problem.map(|_| ("message", text.lines().next().unwrap_or_default()));
    xml.create_element("testcase")
        .with_attributes([("classname", &*to_xml_characters(class)), ("name", name)])
        .write_inner_content(|xml| {
            let element = xml.create_element(problem.unwrap_or("system-out")).with_attributes(message);
            element.write_text_content(BytesText::new(&text)).map(drop)
        })
        .map(drop)
}

/// XML 1.0 has no escape for control characters, U+FFFE or U+FFFF.
fn to_xml_characters(text: &str) -> String {
    text::printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// GitHub's workflow commands, on the lines of the budget file, whose path starts at the repository's root.
pub fn to_github(verdict: &Verdict, budgets: &Path) -> String {
    let escape_data = |text: &str| text::printable(text).replace('%', "%25").replace('\n', "%0A");
    let escape_property = |text: &str| escape_data(text).replace(':', "%3A").replace(',', "%2C");
    let file = escape_property(&budgets.to_string_lossy().replace('\\', "/"));

    let mut commands = String::new();
    for error in &verdict.errors {
        commands += &format!("::error file={file}::{}\n", escape_data(error));
    }
    for finding in &verdict.findings {
        let level = match finding.status {
            Status::Over => "error",
            Status::Warning => "warning",
            Status::Waived => "notice",
            Status::Within => continue,
        };
        let line = finding.place.line;
        let title = escape_property(&finding.limit);
        commands += &format!("::{level} file={file},line={line},title={title}::{}\n", escape_data(&finding.message));
    }
    commands
}

/// Markdown: all that does not hold, then the file that is nearest to each limit that does.
pub fn to_markdown(verdict: &Verdict) -> String {
    let mut page = format!("### Budgets: {}\n\n", verdict.summary());
    for error in verdict.errors.iter().take(MAX_MARKDOWN_ROWS) {
        page += &format!("- **Error:** {}\n", escape_markdown(error));
    }

    page += "\n| Status | Files | Limit | Actual | Allowed | Baseline |\n|---|---|---|--:|--:|--:|\n";
    let is_shown = |finding: &&Finding| finding.status != Status::Within || finding.is_nearest;
    let rows: Vec<&Finding> = verdict.findings.iter().filter(is_shown).collect();
    page.extend(rows.iter().copied().take(MAX_MARKDOWN_ROWS).map(to_markdown_row));
    if rows.len() > MAX_MARKDOWN_ROWS {
        page += &format!("\nAnd {} more.\n", rows.len() - MAX_MARKDOWN_ROWS);
    }
    page
}

fn to_markdown_row(finding: &Finding) -> String {
    let Finding { limit, actual, allowed, .. } = finding;
    let status = match finding.status {
        Status::Over => "**Over**",
        Status::Warning => "Warning",
        Status::Waived => "Waived",
        Status::Within => "Within",
    };
    let mut files = escape_markdown(&finding.subject);
    for (file, amount) in &finding.largest {
        files += &format!("<br>{}: {amount}", escape_markdown(file));
    }
    let fact = finding.baseline.map(|_| format!(" of {}", escape_markdown(finding.fact))).unwrap_or_default();
    let baseline = finding.baseline.map(|before| before.to_string()).unwrap_or_default();
    format!("| {status} | {files} | {limit}{fact} | {actual} | {allowed} | {baseline} |\n")
}

/// Text that stays text in a table's cell, where GitHub also reads HTML, mentions and emoji codes.
fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for character in text::printable(&text.replace(['\n', '\t'], " ")).chars() {
        if "\\`*_[]|~$!#@:".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    partial_escape(escaped).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict_with_error(error: &str) -> Verdict {
        let errors = vec![error.to_owned()];
        Verdict { findings: Vec::new(), errors, warnings: Vec::new(), baseline: Default::default(), file_count: 0 }
    }

    #[test]
    fn junit_escapes_markup_and_what_xml_cannot_hold() {
        let xml = to_junit(&verdict_with_error("<a> & \"b\"\n\u{1}\u{ffff}")).unwrap();
        assert!(xml.contains(r#"<testsuite name="bake-check" tests="1" failures="0" errors="1">"#), "{xml}");
        assert!(xml.contains(r#"<error message="&lt;a&gt; &amp; &quot;b&quot;">"#), "{xml}");
        assert!(xml.contains("\n\\u{1}\u{fffd}</error>"), "{xml}");
    }

    #[test]
    fn an_annotation_stays_on_one_line() {
        let commands = to_github(&verdict_with_error("5%\nb"), Path::new("a,b.toml"));
        assert_eq!(commands, "::error file=a%2Cb.toml::5%25%0Ab\n");
    }
}
