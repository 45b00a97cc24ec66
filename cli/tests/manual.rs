//! The manual agrees with the code.

use crate::folder::{Folder, ROOT};
use std::collections::BTreeSet;
use std::fs;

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
