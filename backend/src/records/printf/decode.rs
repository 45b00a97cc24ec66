//! Turns records into text. Records come from a device, so nothing in them is trusted.

use std::marker::PhantomData;
use std::ops::Range;

use byteorder::{ByteOrder, LittleEndian};

use super::field::Field;
use super::format::{Conversion, Style};
use super::{COPIES, Format, INVALID_STRING, MAX_FIELD, Precision, RECORD_HEADER_BYTES, float};
use crate::gen_ir::{Space, Type};

/// Device memory that `%s` may point into, as the host sees it. Kernels may be writing the parts that are not read.
#[derive(Clone, Copy, Debug)]
pub struct Mapping<'a> {
    address: u64,
    start: *const u8,
    length: usize,
    bytes: PhantomData<&'a [u8]>,
}

// SAFETY: it is only read through, as a slice is.
unsafe impl Sync for Mapping<'_> {}

impl<'a> Mapping<'a> {
    /// `bytes` are what the device has at `address`.
    pub const fn new(address: u64, bytes: &'a [u8]) -> Self {
        Mapping { address, start: bytes.as_ptr(), length: bytes.len(), bytes: PhantomData }
    }

    /// For a device that works in host memory.
    ///
    /// # Safety
    /// The addresses must stay readable while the result is in use.
    pub unsafe fn of_host(Range { start, end }: Range<u64>) -> Self {
        Mapping { address: start, start: start as *const u8, length: (end - start) as usize, bytes: PhantomData }
    }

    /// How many bytes lie from `address` on.
    fn room(&self, address: u64) -> Option<usize> {
        self.length.checked_sub(address.checked_sub(self.address)? as usize)
    }
}

/// At most `limit` bytes of the string at `address`, which ends with its mapping if it has no zero byte.
fn find_string<'a>(memory: impl Iterator<Item = Mapping<'a>>, address: u64, limit: usize) -> Option<&'a [u8]> {
    // An address may lie in a sub-buffer and in its parent. Take the longer range, which holds the whole string.
    let (mapping, room) = memory.filter_map(|it| Some((it, it.room(address)?))).max_by_key(|&(_, room)| room)?;
    // SAFETY: the bytes lie in the mapping. Only a kernel with a data race changes a string while it is read.
    unsafe {
        let start = mapping.start.add(mapping.length - room);
        let length = (0..room.min(limit)).take_while(|&index| *start.add(index) != 0).count();
        Some(std::slice::from_raw_parts(start, length))
    }
}

/// One call by one work-item.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    /// The linear local id.
    pub item: u32,
    format: &'a Format,
    words: &'a [[u8; 8]],
}

/// A Unit's formats, and the memory of one launch.
#[derive(Clone, Copy, Debug)]
pub struct Decoder<'a> {
    pub formats: &'a [Format],
    pub memory: &'a [Mapping<'a>],
    /// The strings that were copied at their calls, each with a zero byte after it.
    pub copies: &'a [u8],
}

impl<'a> Decoder<'a> {
    /// Takes the first record off `bytes`, unless it is cut short or names no format.
    #[inline]
    pub fn take_record(&self, bytes: &mut &'a [u8]) -> Option<Record<'a>> {
        let header = bytes.first_chunk::<RECORD_HEADER_BYTES>()?;
        let format = self.formats.get(LittleEndian::read_u32(header) as usize)?;
        let words = bytes.split_off(..format.record_bytes())?[RECORD_HEADER_BYTES..].as_chunks().0;
        Some(Record { item: LittleEndian::read_u32(&header[4..]), format, words })
    }

    /// The records of one barrier phase of one group, by work-item and then in the order written, each with a number
    /// for its place in that order. Those before the place `from` and those after `last_item` are left out. The records
    /// end at the first that is malformed, or at 4 GiB. `order` is working space.
    pub fn in_order(
        &self,
        phase: &'a [u8],
        from: u64,
        last_item: u32,
        order: &'a mut Vec<u64>,
    ) -> impl Iterator<Item = (u64, Record<'a>)> {
        order.clear();
        let mut rest = phase;
        while let Ok(offset) = u32::try_from(phase.len() - rest.len())
            && let Some(record) = self.take_record(&mut rest)
        {
            let place = u64::from(record.item) << 32 | u64::from(offset);
            if place >= from && record.item <= last_item {
                order.push(place);
            }
        }
        order.sort_unstable();
        order.iter().filter_map(move |&place| Some((place, self.take_record(&mut &phase[place as u32 as usize..])?)))
    }

    /// Whether the records of one call name strings that may change.
    #[inline]
    pub fn needs_copies(&self, records: &[u8]) -> bool {
        let format = self.formats.get(LittleEndian::read_u32(records) as usize);
        format.is_some_and(|format| format.strings().iter().any(|string| string.space != Space::Constant))
    }

    /// Appends those strings to `copies`, and makes the records name the copies. `more` is further memory to look in.
    pub fn copy_strings(&self, records: &mut [u8], more: Mapping, copies: &mut Vec<u8>) {
        let Some(format) = self.formats.get(LittleEndian::read_u32(records) as usize) else { return };
        for record in records.chunks_exact_mut(format.record_bytes()) {
            let words = record[RECORD_HEADER_BYTES..].as_chunks_mut().0;
            for string in format.strings().iter().filter(|string| string.space != Space::Constant) {
                let limit = match string.precision {
                    Precision::Unlimited => usize::MAX,
                    Precision::Fixed(limit) => limit,
                    Precision::Word(word, ty) => ty.signed(u64::from_le_bytes(words[word])) as usize,
                };
                let address = u64::from_le_bytes(words[string.word]);
                let word = match find_string(self.memory.iter().copied().chain([more]), address, limit) {
                    Some(bytes) => {
                        let offset = copies.len() as u64;
                        copies.extend_from_slice(bytes);
                        copies.push(0);
                        COPIES + offset
                    }
                    None => address.min(INVALID_STRING),
                };
                words[string.word] = word.to_le_bytes();
            }
        }
    }

    /// Appends a record's text.
    pub fn write(&self, record: Record, out: &mut Vec<u8>) {
        let mut words = record.words.iter().map(|&word| u64::from_le_bytes(word));
        for conversion in &record.format.conversions {
            conversion.lead.write(out);
            let starred;
            let field = if conversion.width_from.is_some() || conversion.precision_from.is_some() {
                starred = take_stars(conversion, &mut words);
                &starred
            } else {
                &conversion.field
            };
            for (lane, word) in words.by_ref().take(conversion.arg.lanes.into()).enumerate() {
                if lane > 0 {
                    out.push(b',');
                }
                self.write_value(out, conversion, field, word);
            }
        }
        record.format.tail.write(out);
    }

    #[inline]
    fn write_value(&self, out: &mut Vec<u8>, conversion: &Conversion, field: &Field, word: u64) {
        let ty = conversion.arg.element;
        let word = ty.truncate(word);
        match conversion.style {
            Style::Signed => field.signed(out, ty.signed(word)),
            Style::Unsigned(radix) => field.unsigned(out, word, radix),
            Style::Float(notation) => float::write(out, field, notation, float::promote(ty, word)),
            Style::Char => field.text(out, &[word as u8]),
            Style::String => field.text(out, self.string(word, field.precision.unwrap_or(usize::MAX))),
            Style::Pointer => field.pointer(out, word),
        }
    }

    fn string(&self, address: u64, limit: usize) -> &[u8] {
        const NULL: &[u8] = b"(null)";
        if address == 0 {
            return if limit < NULL.len() { b"" } else { NULL };
        }
        let memory = self.memory.iter().copied().chain([Mapping::new(COPIES, self.copies)]);
        find_string(memory, address, limit).unwrap_or(b"(invalid)")
    }
}

/// The conversion's field, with the width and precision that the record gives.
fn take_stars(conversion: &Conversion, words: &mut impl Iterator<Item = u64>) -> Field {
    let mut field = conversion.field;
    let mut take = |from: Option<Type>| Some(from?.signed(words.next()?));
    if let Some(width) = take(conversion.width_from) {
        field.left |= width < 0;
        field.width = MAX_FIELD.min(width.unsigned_abs() as usize);
    }
    if let Some(precision) = take(conversion.precision_from) {
        let limit = if conversion.style == Style::String { usize::MAX } else { MAX_FIELD };
        field.precision = usize::try_from(precision).ok().map(|precision| precision.min(limit));
    }
    field
}
