//! Shrinks a failing kernel by deleting statements for as long as it still fails.

/// `fails` must be false for source that does not compile as C.
pub fn reduce(source: &str, fails: impl Fn(&str) -> bool) -> String {
    let mut lines: Vec<&str> = source.lines().collect();
    let text = |lines: &[&str]| lines.join("\n") + "\n";
    loop {
        let before = lines.len();
        // The first line is the launch.
        let mut start = 1;
        while start < lines.len() {
            let smaller = [&lines[..start], &lines[statement_end(&lines, start)..]].concat();
            if !is_closing(lines[start]) && fails(&text(&smaller)) {
                lines = smaller;
            } else {
                start += 1;
            }
        }
        if lines.len() == before {
            return text(&lines);
        }
    }
}

fn is_closing(line: &str) -> bool {
    line.trim_start().starts_with('}')
}

/// The line after the statement or function that begins on line `start`.
fn statement_end(lines: &[&str], start: usize) -> usize {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let own = indent(lines[start]);
    let belongs = |line: &&&str| indent(line) > own || (indent(line) == own && is_closing(line));
    start + 1 + lines[start + 1..].iter().take_while(belongs).count()
}
