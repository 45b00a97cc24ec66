//! The listings as one HTML page, which has no script and loads nothing.

use html_escape::encode_text;

use super::listing::{COLUMNS, File, Line, Listing};

const HEAD: &str = include_str!("head.html");

pub fn of(listings: &[Listing]) -> String {
    let mut page = String::from(HEAD);
    if listings.len() > 1 {
        let link = |(index, it): (usize, &Listing)| format!("<a href=\"#k{index}\">{}</a>", encode_text(&it.kernel));
        page += &format!("<nav>{}</nav>\n", Vec::from_iter(listings.iter().enumerate().map(link)).join("\n"));
    }
    for (index, Listing { kernel, notes, files }) in listings.iter().enumerate() {
        page += &format!("<h2 id=\"k{index}\">{}</h2>\n", encode_text(kernel));
        page.extend(notes.iter().map(|note| format!("<p>{}</p>\n", encode_text(note))));
        let hottest =
            files.iter().flat_map(|file| file.passages.iter().flatten()).map(|line| line.own).fold(1e-9, f64::max);
        page += "<table>\n";
        page.extend(files.iter().map(|file| rows(file, hottest)));
        page += "</table>\n";
    }
    page + "</body>\n</html>\n"
}

fn rows(File { name, passages }: &File, hottest: f64) -> String {
    let row = |Line { cells, own, in_calls, text }: &Line| {
        let cells = String::from_iter(cells.iter().map(|cell| format!("<td>{cell}</td>")));
        let style = format!("--heat:{:.2};--calls:{in_calls:.2}", own / hottest);
        format!("<tr style=\"{style}\">{cells}<td>{}</td></tr>\n", encode_text(text))
    };
    let titles = String::from_iter(COLUMNS.map(|title| format!("<th>{title}</th>")));
    let passages = Vec::from_iter(passages.iter().map(|passage| String::from_iter(passage.iter().map(row))));
    let gap = "<tr class=\"gap\"><td colspan=\"6\">&#8942;</td><td></td></tr>\n";
    format!("<tr>{titles}<th>{}</th></tr>\n{}", encode_text(name), passages.join(gap))
}
