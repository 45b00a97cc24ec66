//! `CRULLER_PROFILE`: totals for each activity and name, on standard error when the process exits.

use std::cmp::Reverse;
use std::collections::HashMap;

use cruller_sync::Mutex;

use super::{Activity, Span};
use crate::process::{PerProcess, tell};

#[derive(Default)]
struct Total {
    count: u64,
    nanoseconds: u64,
    longest: u64,
}

/// A forked child reports only its own work.
static TOTALS: PerProcess<Mutex<HashMap<(Activity, String), Total>>> = PerProcess::new();

pub fn add(span: &Span) {
    let nanoseconds = span.time.end - span.time.start;
    let mut totals = TOTALS.get().lock();
    let total = totals.entry((span.activity, span.name.into())).or_default();
    total.count += 1;
    total.nanoseconds += nanoseconds;
    total.longest = total.longest.max(nanoseconds);
}

pub fn print() {
    let totals = TOTALS.get().lock();
    if !totals.is_empty() {
        tell(&table(&totals));
    }
}

/// Builds, then compilations, then kernels, each with the most costly first.
fn table(totals: &HashMap<(Activity, String), Total>) -> String {
    let mut rows = Vec::from_iter(totals);
    rows.sort_by_key(|&((activity, name), total)| (*activity as u8, Reverse(total.nanoseconds), name));
    let mut text = format!("cruller: profile of process {}\n", std::process::id());
    text += "activity    count     total ms      mean ms   longest ms  name\n";
    for ((activity, name), &Total { count, nanoseconds, longest }) in rows {
        let [total, mean, longest] = [nanoseconds, nanoseconds / count, longest].map(|time| time as f64 / 1e6);
        text += &format!("{:<8} {count:>8} {total:>12.3} {mean:>12.3} {longest:>12.3}  {name}\n", activity.label());
    }
    text
}
