//! Turns records into text. Records come from a device, so nothing in them is trusted.

use byteorder::{ByteOrder, LittleEndian};

use super::field::Field;
use super::format::{Conversion, Style};
use super::{Format, MAX_FIELD, RECORD_HEADER_BYTES, float};
use crate::gen_ir::Type;

/// Device memory that `%s` may point into, as the host sees it.
#[derive(Clone, Copy, Debug)]
pub struct Mapping<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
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

    /// The records of one barrier phase of one group, by work-item and then in the order written. They end at the
    /// first that is malformed, or at 4 GiB. `order` is working space.
    pub fn in_order(&self, phase: &'a [u8], order: &'a mut Vec<u64>) -> impl Iterator<Item = Record<'a>> {
        order.clear();
        let mut rest = phase;
        while let Ok(offset) = u32::try_from(phase.len() - rest.len())
            && let Some(record) = self.take_record(&mut rest)
        {
            order.push(u64::from(record.item) << 32 | u64::from(offset));
        }
        order.sort_unstable();
        order.iter().filter_map(move |&key| self.take_record(&mut &phase[key as u32 as usize..]))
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

    /// At most `limit` bytes of the string at `address`, which ends with its mapping if it has no zero byte.
    fn string(&self, address: u64, limit: usize) -> &[u8] {
        const NULL: &[u8] = b"(null)";
        if address == 0 {
            return if limit < NULL.len() { b"" } else { NULL };
        }
        let from = |mapping: &Mapping<'a>| mapping.bytes.get(address.checked_sub(mapping.address)? as usize..);
        // Sub-buffers overlap their parents, and the longest view is the one that holds the whole string.
        let Some(bytes) = self.memory.iter().filter_map(from).max_by_key(|bytes| bytes.len()) else {
            return b"(invalid)";
        };
        &bytes[..bytes.iter().take(limit).take_while(|&&byte| byte != 0).count()]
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
