//! The container that program binaries and cache entries are stored in: tagged sections behind a versioned,
//! checksummed header. `docs/binary-format.md` gives the layout.

use byteorder::{LittleEndian, ReadBytesExt};
use xxhash_rust::xxh3::xxh3_128;

use crate::Error;

/// The format version that this release writes. It reads every version from 1 up to this.
pub const VERSION: u32 = 1;

const MAGIC: &[u8; 8] = b"\x7fCRULLER";
const HEADER_BYTES: usize = MAGIC.len() + size_of::<u32>() + size_of::<u64>();
const SECTION_HEADER_BYTES: usize = size_of::<Tag>() + size_of::<u64>();
const CHECKSUM_BYTES: usize = size_of::<u128>();

/// Names a section. Readers pass over tags that they do not know.
pub type Tag = [u8; 4];

/// Whether `bytes` are meant as a container, sound or not.
pub fn is_container(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// Packs sections into a container.
pub fn write(sections: &[(Tag, &[u8])]) -> Vec<u8> {
    let body: usize = sections.iter().map(|(_, bytes)| SECTION_HEADER_BYTES + bytes.len()).sum();
    let length = HEADER_BYTES + body + CHECKSUM_BYTES;
    let mut out = Vec::with_capacity(length);
    out.extend(MAGIC);
    out.extend(VERSION.to_le_bytes());
    out.extend((length as u64).to_le_bytes());
    for (tag, bytes) in sections {
        out.extend(tag);
        out.extend((bytes.len() as u64).to_le_bytes());
        out.extend_from_slice(bytes);
    }
    out.extend(xxh3_128(&out).to_le_bytes());
    out
}

/// The sections of a container whose header and checksum are good.
#[derive(Debug)]
pub struct Container<'a> {
    sections: Vec<(Tag, &'a [u8])>,
}

impl<'a> Container<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut body = checked_body(bytes)?;
        let mut sections = Vec::new();
        while !body.is_empty() {
            sections.push(
                take_section(&mut body)
                    .ok_or_else(|| Error::Invalid("a section runs past the end of the binary".into()))?,
            );
        }
        Ok(Container { sections })
    }

    /// The first section with this tag.
    pub fn section(&self, tag: Tag) -> Option<&'a [u8]> {
        self.sections.iter().find(|section| section.0 == tag).map(|section| section.1)
    }

    /// Every section, in the order written.
    pub fn sections(&self) -> &[(Tag, &'a [u8])] {
        &self.sections
    }
}

/// What lies between the header and the checksum.
fn checked_body(bytes: &[u8]) -> Result<&[u8], Error> {
    let size = bytes.len();
    let truncated = || Error::Invalid(format!("the binary is truncated: it has only {size} bytes"));
    let mut rest = match bytes.strip_prefix(MAGIC) {
        Some(rest) => rest,
        None if MAGIC.starts_with(bytes) => return Err(truncated()),
        None => return Err(Error::Invalid("this is not a Cruller program binary".into())),
    };
    let version = rest.read_u32::<LittleEndian>().map_err(|_| truncated())?;
    if !(1..=VERSION).contains(&version) {
        let cause = format!("the binary has format version {version}, and this release reads up to {VERSION}");
        return Err(if version == 0 { Error::Invalid(cause) } else { Error::Unsupported(cause) });
    }
    let length = rest.read_u64::<LittleEndian>().map_err(|_| truncated())?;
    if length > size as u64 {
        return Err(truncated().reworded(|cause| format!("{cause} of {length}")));
    }
    if length < size as u64 {
        return Err(Error::Invalid(format!("the binary has {size} bytes, but its header says {length}")));
    }
    let (body, checksum) = rest.split_last_chunk().ok_or_else(truncated)?;
    if u128::from_le_bytes(*checksum) != xxh3_128(&bytes[..size - CHECKSUM_BYTES]) {
        return Err(Error::Invalid("the binary is damaged: its checksum does not match".into()));
    }
    Ok(body)
}

fn take_section<'a>(body: &mut &'a [u8]) -> Option<(Tag, &'a [u8])> {
    let (tag, mut rest) = body.split_first_chunk()?;
    let length = usize::try_from(rest.read_u64::<LittleEndian>().ok()?).ok()?;
    let bytes = rest.split_off(..length)?;
    *body = rest;
    Some((*tag, bytes))
}
