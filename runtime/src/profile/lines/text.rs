//! A listing as text.

use super::listing::{COLUMNS, Listing};

pub fn of(Listing { kernel, notes, files }: &Listing) -> String {
    let lines = || files.iter().flat_map(|file| file.passages.iter().flatten());
    let widths: [usize; 6] = std::array::from_fn(|column| {
        lines().map(|line| line.cells[column].len()).chain([COLUMNS[column].len(), 6]).max().unwrap_or(0)
    });
    let row = |cells: [&str; 6], text: &str| {
        let cells = Vec::from_iter(cells.iter().zip(widths).map(|(cell, width)| format!("{cell:>width$}")));
        format!("{} | {text}", cells.join("  ")).trim_end().to_owned() + "\n"
    };
    let mut text = format!("\ncruller: lines of kernel {}\n", kernel.escape_debug());
    text.extend(notes.iter().map(|note| format!("  {note}\n")));
    for file in files {
        text += &row(COLUMNS, &file.name);
        for (index, passage) in file.passages.iter().enumerate() {
            text.extend((index > 0).then(|| row(["", "", "", "", "", "..."], "")));
            text.extend(passage.iter().map(|line| row(line.cells.each_ref().map(String::as_str), &line.text)));
        }
    }
    text
}
