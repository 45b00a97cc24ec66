//! Digests that name cache entries, and the identity of this compiler build.

use std::fmt;

use cruller_sync::OnceLock;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

/// A 128-bit digest. It guards against accidents; file ownership guards against other users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key(pub [u8; 16]);

impl Key {
    /// The digest of these bytes alone: the same in every compiler build.
    pub fn of(bytes: &[u8]) -> Key {
        Key(xxh3_128(bytes).to_le_bytes())
    }

    /// Starts a key that holds only for this compiler build. `purpose` keeps kinds of entry apart.
    pub fn builder(purpose: &str) -> KeyBuilder {
        KeyBuilder(Xxh3Default::new()).bytes(build_id()).bytes(purpose)
    }
}

impl AsRef<[u8]> for Key {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_le_bytes(self.0))
    }
}

/// Digests a sequence of parts. Where one part ends and the next begins counts too.
#[derive(Clone)]
#[must_use]
pub struct KeyBuilder(Xxh3Default);

impl KeyBuilder {
    pub fn bytes(mut self, part: impl AsRef<[u8]>) -> Self {
        let part = part.as_ref();
        self.0.update(&(part.len() as u64).to_le_bytes());
        self.0.update(part);
        self
    }

    /// Adds plain data, in its serialised form.
    pub fn value(self, part: &impl Serialize) -> Self {
        self.bytes(postcard::to_allocvec(part).expect("plain data serialises"))
    }

    pub fn finish(&self) -> Key {
        Key(self.0.digest128().to_le_bytes())
    }
}

/// Identifies the library or executable that this compiler is linked into, with its builtins and its LLVM.
///
/// The linker's build id costs nothing to read. Where the linker left none, the code itself is digested.
pub fn build_id() -> Key {
    static ID: OnceLock<Key> = OnceLock::new();
    *ID.get_or_init(|| {
        const BUILD_ID_NOTE: &[u8] = b"\x03\0\0\0GNU\0";
        let has_id = |notes: &&[u8]| notes.windows(BUILD_ID_NOTE.len()).any(|window| window == BUILD_ID_NOTE);
        read_only_segments(libc::PT_NOTE).find(has_id).map(Key::of).unwrap_or_else(|| {
            read_only_segments(libc::PT_LOAD).fold(KeyBuilder(Xxh3Default::new()), KeyBuilder::bytes).finish()
        })
    })
}

/// This ELF object's own segments of one kind, as they are mapped.
fn read_only_segments(kind: u32) -> impl Iterator<Item = &'static [u8]> {
    unsafe extern "C" {
        /// The linker defines this in each object, at its ELF header.
        static __ehdr_start: libc::Elf64_Ehdr;
    }
    let start = (&raw const __ehdr_start).cast::<u8>();
    // SAFETY: the first segment maps the ELF header and the program headers, read-only, for the object's life.
    let headers: &[libc::Elf64_Phdr] = unsafe {
        std::slice::from_raw_parts(start.add(__ehdr_start.e_phoff as usize).cast(), __ehdr_start.e_phnum.into())
    };
    let first = headers.iter().find(|header| header.p_type == libc::PT_LOAD).map_or(0, |header| header.p_vaddr);
    let wanted =
        headers.iter().filter(move |h| h.p_type == kind && h.p_flags & (libc::PF_R | libc::PF_W) == libc::PF_R);
    // SAFETY: readable note and load segments are mapped at these distances from the header, and nothing writes them.
    wanted.map(move |h| unsafe {
        std::slice::from_raw_parts(start.add((h.p_vaddr - first) as usize), h.p_filesz as usize)
    })
}
