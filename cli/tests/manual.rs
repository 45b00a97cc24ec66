//! The manual agrees with the code.

use crate::folder::{Folder, ROOT};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

#[test]
fn one_page_lists_exactly_the_variables_that_are_read() {
    let search = r#"cd "$ROOT" && grep -rohE --include='*.rs' --include='*.cpp' --exclude-dir=target \
                    '"CRULLER_[A-Z_]+"' backend builtins runtime cli/src cli/client"#;
    let literals = Folder::with("").output(search);
    let read = BTreeSet::from_iter(literals.lines().map(|literal| literal.trim_matches('"')));

    let page = fs::read_to_string(format!("{ROOT}/docs/environment.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split(['=', '`']).next());
    assert_eq!(BTreeSet::from_iter(rows.filter(|name| name.starts_with("CRULLER_"))), read);
}

/// A page's lines, without its blocks of code.
fn prose(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    text.split("```").step_by(2).flat_map(str::lines).map(str::to_owned).collect()
}

fn anchors(page: &Path) -> Vec<String> {
    let anchor = |line: &String| {
        let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        Some(title.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), ""))
    };
    prose(page).iter().filter_map(anchor).collect()
}

#[test]
fn every_relative_link_resolves() {
    let (mut links, mut broken) = (0, Vec::new());
    for page in Folder::with("").output(r#"ls "$ROOT"/*.md "$ROOT"/docs/*.md"#).lines().map(Path::new) {
        let text = prose(page).join(" ");
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
            links += 1;
            if !file.exists() || !anchor.is_empty() && !anchors(&file).iter().any(|known| known == anchor) {
                broken.push(format!("{}: {target}", page.display()));
            }
        }
    }
    assert!(links > 0 && broken.is_empty(), "{broken:#?}");
}
