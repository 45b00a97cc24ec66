//! The disk cache: keys, damage, privacy, its size, and writers that race.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use cruller_backend::cache::{Cache, Key};
use tempfile::TempDir;

const LIMIT: u64 = 256 << 10;

fn fresh() -> (TempDir, Cache) {
    let home = tempfile::tempdir().unwrap();
    let cache = Cache::new(home.path().join("new/cruller"), LIMIT);
    (home, cache)
}

fn key(n: usize) -> Key {
    Key::builder("test").value(&n).finish()
}

fn path(cache: &Cache, n: usize) -> PathBuf {
    cache.folder().join(key(n).to_string())
}

fn size(cache: &Cache) -> u64 {
    fs::read_dir(cache.folder()).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum()
}

#[test]
fn keys_keep_their_parts_apart() {
    let key = |purpose, a, b| Key::builder(purpose).bytes(a).bytes(b).finish();
    assert_eq!(key("x", "ab", "c"), key("x", "ab", "c"));
    assert_ne!(key("x", "ab", "c"), key("x", "a", "bc"));
    assert_ne!(key("x", "ab", "c"), key("y", "ab", "c"));
}

#[test]
fn a_damaged_entry_misses_until_it_is_put_again() {
    let (_home, cache) = fresh();
    cache.put(&key(0), b"zero");
    cache.put(&key(1), b"one");
    let good = fs::read(path(&cache, 0)).unwrap();
    for bad in [vec![], good[..good.len() - 1].to_vec(), vec![0; good.len()], fs::read(path(&cache, 1)).unwrap()] {
        fs::write(path(&cache, 0), bad).unwrap();
        assert_eq!(cache.get(&key(0)), None);
        cache.put(&key(0), b"zero");
        assert_eq!(cache.get(&key(0)).unwrap(), b"zero");
    }
}

#[test]
fn entries_are_private_and_others_are_not_trusted() {
    let (_home, cache) = fresh();
    fs::create_dir_all(cache.folder()).unwrap();
    fs::set_permissions(cache.folder(), Permissions::from_mode(0o777)).unwrap();
    cache.put(&key(0), b"code");
    assert_eq!(fs::metadata(cache.folder()).unwrap().mode() & 0o777, 0o700);
    assert_eq!(fs::metadata(path(&cache, 0)).unwrap().mode() & 0o777, 0o600);
    fs::set_permissions(path(&cache, 0), Permissions::from_mode(0o666)).unwrap();
    assert_eq!(cache.get(&key(0)), None);
}

#[test]
fn a_folder_that_cannot_be_made_only_misses() {
    let (home, cache) = fresh();
    fs::write(home.path().join("new"), "a file").unwrap();
    cache.put(&key(0), b"value");
    assert_eq!(cache.get(&key(0)), None);
}

#[test]
fn the_size_stays_under_the_limit() {
    let (_home, cache) = fresh();
    let mut rng = crate::rng();
    for n in 0..300 {
        let value = vec![n as u8; rng.usize(..40_000)];
        cache.put(&key(n), &value);
        assert!(cache.get(&key(n)) == Some(value) && size(&cache) <= LIMIT, "entry {n}");
        if n % 50 == 0 {
            fs::remove_file(cache.folder().join("ledger")).unwrap();
        }
    }
}

#[test]
fn eviction_takes_unused_entries_and_leftovers_first() {
    let (_home, cache) = fresh();
    (0..5).for_each(|n| cache.put(&key(n), &[0; 45_000]));
    let (leftover, foreign) = (path(&cache, 9).with_extension("123"), cache.folder().join("notes.txt"));
    for old in [path(&cache, 0), path(&cache, 1), leftover.clone(), foreign.clone()] {
        File::options().create(true).append(true).open(old).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    (2..5).for_each(|n| {
        _ = File::open(path(&cache, n)).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60))
    });
    assert!(cache.get(&key(0)).is_some());
    cache.put(&key(5), &[0; 45_000]);
    assert_eq!(
        [path(&cache, 0), path(&cache, 1), leftover, foreign].map(|path| path.exists()),
        [true, false, false, true]
    );
}

#[test]
fn racing_readers_see_whole_entries_or_none() {
    let (_home, cache) = fresh();
    let value = |n: usize| vec![n as u8; 3000 * n];
    let race = |thread: usize| {
        let hit = |&round: &usize| {
            let (written, read) = ((thread + round) % 16, round % 16);
            cache.put(&key(written), &value(written));
            cache.get(&key(read)).inspect(|found| assert!(*found == value(read))).is_some()
        };
        (0..100).filter(hit).count()
    };
    let hits: usize = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|thread| scope.spawn(move || race(thread))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert!(hits > 0);
}
