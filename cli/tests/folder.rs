//! Runs shell lines in a temporary folder, with the command that was just built on the path.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use tempfile::TempDir;

/// The top of the source tree.
pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// A working directory that holds the disk cache too.
pub struct Folder(TempDir);

impl Folder {
    /// A folder with `source` as `k.cl`.
    pub fn with(source: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::write(folder.path("k.cl"), source).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Gives the exit status, standard output and standard error of a shell line that uses `cruller` and `$ROOT`.
    pub fn shell(&self, line: &str) -> (i32, String, String) {
        let programs = Path::new(env!("CARGO_BIN_EXE_cruller")).parent().unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(&self.0).env("XDG_CACHE_HOME", self.path("cache"));
        shell.env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()));
        let output = shell.env("ROOT", ROOT).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    #[track_caller]
    pub fn output(&self, line: &str) -> String {
        let (status, stdout, stderr) = self.shell(line);
        assert_eq!((status, stderr.as_str()), (0, ""), "{line}");
        stdout
    }

    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, cause: &str) {
        let (actual, _, stderr) = self.shell(line);
        assert!(actual == status && stderr.contains(cause), "{line} gave status {actual} and:\n{stderr}");
    }
}
