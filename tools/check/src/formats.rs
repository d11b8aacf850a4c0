//! A verdict in the forms that CI systems read.

use std::path::Path;

use bakehouse_files::text::{self, markup};
use serde_json::json;

use crate::{Status, Verdict};

/// GitHub drops a summary of over 1 MiB.
const MOST_MARKDOWN_ROWS: usize = 200;

impl Verdict {
    /// In one line.
    pub fn summary(&self) -> String {
        match (self.errors.len(), self.count(Status::Over)) {
            (0, 0) => format!("{} within budget", text::counted(self.file_count, "file is", "files are")),
            (0, over) => format!("{} exceeded", text::counted(over, "limit is", "limits are")),
            (errors, _) => format!("{} be checked", text::counted(errors, "thing could not", "things could not")),
        }
    }

    /// As JSON.
    pub fn json(&self) -> String {
        let report = json!({"command": "bake-check", "passed": self.has_passed(), "files": self.file_count, "errors": self.errors, "warnings": self.warnings, "findings": self.findings});
        format!("{report:#}\n")
    }

    /// As JUnit's XML: a test for each finding and each error.
    pub fn junit(&self) -> String {
        let case = |class: &str, name: &str, body: String| {
            format!("<testcase classname=\"{}\" name=\"{}\">{body}</testcase>\n", markup(class), markup(name))
        };
        let fault = |tag: &str, text: &str| {
            format!("<{tag} message=\"{}\">{}</{tag}>", markup(text.lines().next().unwrap_or_default()), markup(text))
        };
        let errors = self
            .errors
            .iter()
            .enumerate()
            .map(|(at, error)| case("bake-check", &format!("error {}", at + 1), fault("error", error)));
        let findings = self.findings.iter().map(|it| {
            let body = if it.status == Status::Over {
                fault("failure", &it.message)
            } else {
                format!("<system-out>{}</system-out>", markup(&it.to_string()))
            };
            let of = if it.baseline.is_some() { format!(" of {}", it.fact) } else { String::new() };
            case(&it.subject, &format!("{}{of}, line {}", it.limit, it.place.line), body)
        });
        let (tests, failures) = (self.errors.len() + self.findings.len(), self.count(Status::Over));
        let counts = format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"{}\"", self.errors.len());
        let cases: String = errors.chain(findings).collect();
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n<testsuite name=\"bake-check\" {counts}>\n{cases}</testsuite>\n</testsuites>\n"
        )
    }

    /// As GitHub's workflow commands, on the lines of the budget file, whose path starts at the repository's root.
    pub fn github(&self, budgets: &Path) -> String {
        let data = |text: &str| text::printable(text).replace('%', "%25").replace('\n', "%0A");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let file = property(&budgets.to_string_lossy().replace('\\', "/"));
        let findings = self.findings.iter().filter_map(|it| {
            let level = ["error", "warning", "notice"].get(it.status as usize)?;
            Some(format!(
                "::{level} file={file},line={},title={}::{}\n",
                it.place.line,
                property(&it.limit),
                data(&it.message)
            ))
        });
        self.errors.iter().map(|error| format!("::error file={file}::{}\n", data(error))).chain(findings).collect()
    }

    /// As Markdown: all that does not hold, then the file that is nearest to each limit that does.
    pub fn markdown(&self) -> String {
        let mut page = format!("### Budgets: {}\n\n", self.summary());
        page.extend(
            self.errors.iter().take(MOST_MARKDOWN_ROWS).map(|error| format!("- **Error:** {}\n", plain(error))),
        );
        page += "\n| Status | Files | Limit | Actual | Allowed | Baseline |\n|---|---|---|--:|--:|--:|\n";
        let rows: Vec<_> = self.findings.iter().filter(|it| it.status != Status::Within || it.is_nearest).collect();
        for it in rows.iter().take(MOST_MARKDOWN_ROWS) {
            let status = ["**Over**", "Warning", "Waived", "Within"][it.status as usize];
            let largest: String =
                it.largest.iter().map(|(file, amount)| format!("<br>{}: {amount}", plain(file))).collect();
            let (of, baseline) =
                it.baseline.map(|before| (format!(" of {}", plain(it.fact)), before.to_string())).unwrap_or_default();
            page += &format!(
                "| {status} | {}{largest} | {}{of} | {} | {} | {baseline} |\n",
                plain(&it.subject),
                it.limit,
                it.actual,
                it.allowed
            );
        }
        page.extend(
            (rows.len() > MOST_MARKDOWN_ROWS).then(|| format!("\nAnd {} more.\n", rows.len() - MOST_MARKDOWN_ROWS)),
        );
        page
    }
}

/// Text that stays text in a Markdown table.
fn plain(text: &str) -> String {
    let letter = |letter: char| match letter {
        '\t' => " ".to_owned(),
        '<' | '>' | '&' => markup(&letter.to_string()),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' | '#' | '@' | ':' => format!("\\{letter}"),
        _ => letter.to_string(),
    };
    text::printable(&text.replace('\n', " ")).chars().map(letter).collect()
}
