//! The disk cache, as processes that build the same program see it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread;

use cruller_utests::*;
use tempfile::TempDir;

cases![
    once: a_second_process_writes_nothing,
    edits_to_headers_and_options_are_seen,
    a_header_that_newly_shadows_another_is_seen,
    damaged_entries_are_rebuilt,
    processes_share_a_cold_cache,
    builds_work_with_no_cache,
];

/// A folder with a header in it, which is also the home of a cache.
struct Home(TempDir);

impl Home {
    fn new() -> Home {
        let home = Home(tempfile::tempdir().unwrap());
        home.write("value.h", "#define VALUE 1\n");
        home
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn child(&self) -> Child {
        let child = Child::new(|| {
            let source = "#include <value.h>\nkernel void run() { printf(\"%s %d\", \"value\", VALUE + MORE); }";
            let options = format!("-I first -I . -D MORE={}", std::env::var("MORE").unwrap());
            build_with(source, &options).kernel("run").run(1, &[]);
        });
        let child = child.env("XDG_CACHE_HOME", self.0.path()).env("CRULLER_CACHE", "on").env("MORE", "0");
        child.with(|command| command.current_dir(self.0.path()))
    }

    fn cache(&self) -> PathBuf {
        self.0.path().join("cruller")
    }
}

/// Each entry, and the inode that shows whether it has been written again.
fn entries(cache: &Path) -> Vec<(PathBuf, u64)> {
    let files = fs::read_dir(cache).unwrap().map(Result::unwrap).filter(|file| file.file_name() != "ledger");
    let mut entries = Vec::from_iter(files.map(|file| (file.path(), file.metadata().unwrap().ino())));
    entries.sort();
    assert!(!entries.is_empty());
    entries
}

fn a_second_process_writes_nothing() {
    let home = Home::new();
    assert_eq!(home.child().run().stdout, "value 1");
    let written = entries(&home.cache());
    assert_eq!(home.child().run().stdout, "value 1");
    assert_eq!(entries(&home.cache()), written);
}

fn edits_to_headers_and_options_are_seen() {
    let home = Home::new();
    assert_eq!(home.child().run().stdout, "value 1");
    home.write("value.h", "#define VALUE 2\n");
    assert_eq!(home.child().run().stdout, "value 2");
    assert_eq!(home.child().env("MORE", "5").run().stdout, "value 7");
}

fn a_header_that_newly_shadows_another_is_seen() {
    let home = Home::new();
    assert_eq!(home.child().run().stdout, "value 1");
    fs::create_dir(home.0.path().join("first")).unwrap();
    home.write("first/value.h", "#define VALUE 3\n");
    assert_eq!(home.child().run().stdout, "value 3");
}

fn damaged_entries_are_rebuilt() {
    let home = Home::new();
    home.child().run();
    let damages: [fn(&mut Vec<u8>); 2] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.iter_mut().rev().skip(20).take(8).for_each(|byte| *byte ^= 0xaa),
    ];
    for damage in damages {
        let before = entries(&home.cache());
        for (path, _) in &before {
            let mut bytes = fs::read(path).unwrap();
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(home.child().run().stdout, "value 1");
        assert!(entries(&home.cache()).iter().all(|entry| !before.contains(entry)));
    }
}

fn processes_share_a_cold_cache() {
    let home = Home::new();
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| assert_eq!(home.child().run().stdout, "value 1"))));
    let written = entries(&home.cache());
    assert!(written.iter().all(|(path, _)| path.extension().is_none()), "a temporary file is left: {written:?}");
    assert_eq!(home.child().run().stdout, "value 1");
    assert_eq!(entries(&home.cache()), written);
}

fn builds_work_with_no_cache() {
    let home = Home::new();
    assert_eq!(home.child().env("CRULLER_CACHE", "off").run().stdout, "value 1");
    assert!(!home.cache().exists());
    home.write("cruller", "a file where the folder should be");
    let exit = home.child().run();
    assert_eq!((exit.stdout.as_str(), exit.stderr.as_str()), ("value 1", ""));
}
