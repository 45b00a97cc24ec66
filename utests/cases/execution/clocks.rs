//! Gen IR's clocks.

use cruller_utests::*;

cases![clocks_go_on_and_never_back];

fn clocks_go_on_and_never_back() {
    kernel("clocks", "clocks").assert_each(&[&2000], |_| 2);
}
