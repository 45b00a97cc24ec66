//! `CRULLER_PROFILE=lines`: keeps what each variant's samples have counted, and lists the kernels' lines from that.

mod listing;
mod page;
mod text;

use std::path::Path;
use std::sync::Arc;

use cruller_backend::records::profile::{Table, Totals};
use cruller_backend::unit::source::Source;
use cruller_sync::Mutex;

use self::listing::Listing;
use crate::process::{PerProcess, tell};

/// One variant of a kernel. It outlives its program.
pub struct Sampled {
    pub kernel: String,
    pub variant: String,
    pub width: u32,
    pub table: Table,
    pub source: Arc<Source>,
    pub totals: Arc<Mutex<Totals>>,
}

static SAMPLED: PerProcess<Mutex<Vec<Sampled>>> = PerProcess::new();

/// Gives the totals that a variant's samples are to be added to.
pub fn watch(kernel: &str, variant: String, width: u32, table: &Table, source: &Source) -> Arc<Mutex<Totals>> {
    let mut all = SAMPLED.get().lock();
    let known = all.iter().rfind(|known| *known.source == *source).map(|known| Arc::clone(&known.source));
    let source = known.unwrap_or_else(|| Arc::new(source.clone()));
    let totals = Arc::default();
    all.push(Sampled {
        kernel: kernel.into(),
        variant,
        width,
        table: table.clone(),
        source,
        totals: Arc::clone(&totals),
    });
    totals
}

/// Writes the listings to standard error, or as a page.
pub fn report(page: Option<&Path>) {
    let listings = Listing::all(&SAMPLED.get().lock());
    match page {
        None => listings.iter().for_each(|listing| tell(&text::of(listing))),
        // A process that has run nothing, such as an application's helper, must not replace another's page.
        Some(_) if listings.is_empty() => {}
        Some(path) => {
            if let Err(error) = std::fs::write(path, page::of(&listings)) {
                tell(&format!("cruller: cannot write the profile to {}: {error}\n", path.display()));
            }
        }
    }
}
