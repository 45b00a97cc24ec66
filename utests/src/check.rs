//! Assertions whose messages stay short when the data is long.

use std::fmt::Debug;

/// Compares two sequences, and reports the first few places where they differ.
#[track_caller]
pub fn assert_same<A, E>(actual: impl IntoIterator<Item = A>, expected: impl IntoIterator<Item = E>)
where
    A: PartialEq<E> + Debug,
    E: Debug,
{
    const SHOWN: usize = 8;
    let (actual, expected) = (Vec::from_iter(actual), Vec::from_iter(expected));
    let wrong: Vec<_> = (0..actual.len().min(expected.len())).filter(|&i| actual[i] != expected[i]).collect();
    let shown: String =
        wrong.iter().take(SHOWN).map(|&i| format!("\n  [{i}] is {:?}, not {:?}", actual[i], expected[i])).collect();
    assert!(actual.len() == expected.len(), "{} values, not {}{shown}", actual.len(), expected.len());
    assert!(wrong.is_empty(), "{} of {} values are wrong{shown}", wrong.len(), actual.len());
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
