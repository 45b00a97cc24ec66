//! The disk cache: keys, damage, privacy, its size, folders that take no entry, and writers that race or die.

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use cruller_backend::cache::{Cache, Key};
use tempfile::TempDir;

const LIMIT: u64 = 256 << 10;
const FOLDER_VARIABLE: &str = "PROPERTIES_CACHE_FOLDER";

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

fn leftovers(cache: &Cache) -> usize {
    fs::read_dir(cache.folder()).unwrap().filter(|entry| entry.as_ref().unwrap().path().extension().is_some()).count()
}

/// Runs `work` on a thread that has given up its capabilities, so that permissions bind root too.
fn unprivileged(work: impl FnOnce() + Send) {
    const CAPABILITY_VERSION_3: u32 = 0x2008_0522;
    let give_up = || {
        let (mut this_thread, none) = ([CAPABILITY_VERSION_3, 0], [0_u32; 6]);
        // SAFETY: the arrays have the layouts of the call's header and of its two sets.
        assert_eq!(unsafe { libc::syscall(libc::SYS_capset, this_thread.as_mut_ptr(), none.as_ptr()) }, 0);
    };
    std::thread::scope(|scope| _ = scope.spawn(|| (give_up(), work())));
}

/// A process that runs only the calling test, in which `parents_cache` then gives this cache.
fn child(cache: &Cache) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture", "--quiet"]);
    command.env(FOLDER_VARIABLE, cache.folder()).stdout(Stdio::piped());
    command
}

fn parents_cache() -> Option<Cache> {
    std::env::var_os(FOLDER_VARIABLE).map(|folder| Cache::new(folder, LIMIT))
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
fn a_read_only_folder_gives_what_it_has_and_takes_nothing() {
    for ledger_mode in [0o600, 0o400] {
        let (_home, cache) = fresh();
        cache.put(&key(0), b"old");
        fs::set_permissions(cache.folder().join("ledger"), Permissions::from_mode(ledger_mode)).unwrap();
        fs::set_permissions(cache.folder(), Permissions::from_mode(0o500)).unwrap();
        unprivileged(|| {
            (1..20).for_each(|n| cache.put(&key(n), &[0; 45_000]));
            assert_eq!((cache.get(&key(0)).unwrap(), cache.get(&key(19))), (b"old".to_vec(), None));
        });
        assert_eq!(fs::read_dir(cache.folder()).unwrap().count(), 2);
        fs::set_permissions(cache.folder(), Permissions::from_mode(0o700)).unwrap();
    }
}

#[test]
fn a_full_cache_does_not_wait_for_a_stopped_evictor() {
    let (_home, cache) = fresh();
    (0..5).for_each(|n| cache.put(&key(n), &[0; 45_000]));
    let ledger = File::open(cache.folder().join("ledger")).unwrap();
    ledger.lock().unwrap();
    (5..30).for_each(|n| cache.put(&key(n), &[0; 45_000]));
    assert_eq!(Vec::from_iter((0..30).filter(|&n| cache.get(&key(n)).is_some())), [0, 1, 2, 3, 4]);
    // A ledger that grew with each refusal would in the end pass the process's limit on file sizes.
    assert!(ledger.metadata().unwrap().len() <= 2 * LIMIT / 4096);
    ledger.unlock().unwrap();
    cache.put(&key(5), &[5; 45_000]);
    assert!(cache.get(&key(5)) == Some(vec![5; 45_000]) && size(&cache) <= LIMIT);
}

#[test]
fn an_entry_over_the_file_size_limit_is_skipped() {
    if let Some(cache) = parents_cache() {
        // SAFETY: the limit is a valid struct.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 2000, rlim_max: 2000 }) }, 0);
        cache.put(&key(0), &[0; 3000]);
        return cache.put(&key(1), &[1; 1000]);
    }
    let (_home, cache) = fresh();
    assert!(child(&cache).stderr(Stdio::piped()).output().unwrap().status.success());
    assert_eq!((cache.get(&key(0)), cache.get(&key(1)), leftovers(&cache)), (None, Some(vec![1; 1000]), 0));
}

#[test]
fn killed_writers_leave_whole_entries_and_stay_under_the_limit() {
    let value = |n: usize| vec![n as u8; 60_000];
    if let Some(cache) = parents_cache() {
        println!("writing");
        return (0..8).cycle().take(20_000).for_each(|n| cache.put(&key(n), &value(n)));
    }
    let ((_home, cache), mut rng) = (fresh(), crate::rng());
    for _ in 0..30 {
        cache.put(&key(8), &value(8));
        assert!(cache.get(&key(8)) == Some(value(8)));
        let mut writer = child(&cache).spawn().unwrap();
        assert!(BufReader::new(writer.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap() == "writing"));
        std::thread::sleep(Duration::from_micros(rng.u64(..5000)));
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert!((0..8).all(|n| cache.get(&key(n)) == path(&cache, n).exists().then(|| value(n))));
        assert!(size(&cache) <= LIMIT);
    }
}

#[test]
fn a_half_written_temporary_file_is_never_read_and_goes_in_time() {
    let (_home, cache) = fresh();
    cache.put(&key(0), &[1; 45_000]);
    let temporary = path(&cache, 0).with_extension("123");
    fs::rename(path(&cache, 0), &temporary).unwrap();
    let file = File::options().write(true).open(temporary).unwrap();
    file.set_len(20_000).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(1)).unwrap();
    assert_eq!(cache.get(&key(0)), None);
    cache.put(&key(0), b"again");
    assert_eq!((cache.get(&key(0)).unwrap(), leftovers(&cache)), (b"again".to_vec(), 1));
    (1..7).for_each(|n| cache.put(&key(n), &[0; 45_000]));
    assert_eq!(leftovers(&cache), 0);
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
fn an_entry_may_take_half_of_the_limit() {
    let (_home, cache) = fresh();
    cache.put(&key(0), b"");
    let room = (LIMIT / 2 - fs::metadata(path(&cache, 0)).unwrap().len()) as usize;
    let is_kept = |bytes| {
        cache.put(&key(bytes), &vec![0; bytes]);
        cache.get(&key(bytes)).is_some()
    };
    assert_eq!([room, room + 1].map(is_kept), [true, false]);
}

#[test]
fn a_hit_renews_an_entry_that_is_over_an_hour_old() {
    let (_home, cache) = fresh();
    cache.put(&key(0), b"value");
    let is_renewed = |minutes: u64| {
        let (file, old) = (File::open(path(&cache, 0)).unwrap(), SystemTime::now() - Duration::from_secs(60 * minutes));
        file.set_modified(old).unwrap();
        assert!(cache.get(&key(0)).is_some());
        file.metadata().unwrap().modified().unwrap() > old + Duration::from_secs(60)
    };
    assert_eq!([55, 61].map(is_renewed), [false, true]);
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
