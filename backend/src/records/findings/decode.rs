//! Turns the records of a launch into findings.

use super::{CALL_BITS, Fault, Header, ORIGINS, Record, Table, Touch, Use, Variable, cell, object};
use crate::gen_ir::{Loc, Space};

/// What one launch's records refer to.
pub struct Decoder<'a> {
    pub table: &'a Table,
    pub kernel: usize,
    pub dimensions: usize,
    pub global: [u64; 3],
    pub offset: [u64; 3],
    pub local: [u64; 3],
    /// The size of a variable, which for an argument only the launch knows.
    pub size_of: &'a dyn Fn(&Variable) -> u64,
    /// The name and the extents of the image at an address.
    pub image_at: &'a dyn Fn(u64) -> Option<(String, Vec<u32>)>,
}

/// One check that has failed at one place.
pub struct Finding {
    /// The check's name.
    pub check: &'static str,
    /// A sentence without its full stop. The place of the other side may follow it.
    pub message: String,
    pub count: u64,
    pub side: Side,
    /// The other access of a race, or the use of an unwritten value.
    pub other: Option<Side>,
    pub variable: Option<String>,
    pub size: Option<u64>,
    pub offset: Option<i64>,
}

/// What a work-item did, and where.
pub struct Side {
    pub action: &'static str,
    pub loc: Loc,
    /// The calls that lead there and were not inlined, innermost first, each with its callee's name.
    pub calls: Vec<(Loc, String)>,
    /// Global, local and group ids, as far as they are known.
    pub global_id: Option<Vec<u64>>,
    pub local_id: Option<Vec<u64>>,
    pub group_id: Option<Vec<u64>>,
}

impl Side {
    fn at(action: &'static str, loc: Loc) -> Side {
        Side { action, loc, calls: Vec::new(), global_id: None, local_id: None, group_id: None }
    }
}

fn action(touch: Touch) -> &'static str {
    match touch {
        Touch::Read => "read",
        Touch::Write => "write",
        Touch::Update => "atomic update",
        Touch::AtomicRead => "atomic read",
    }
}

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

impl Decoder<'_> {
    /// `words` is the record buffer.
    pub fn findings(&self, words: &[u64]) -> Vec<Finding> {
        let (header, records) = words[..self.table.words()].split_at(size_of::<Header>() / size_of::<u64>());
        let header: &Header = &bytemuck::cast_slice(header)[0];
        let records: &[Record] = if header.has_findings == 0 { &[] } else { bytemuck::cast_slice(records) };
        let used = records.iter().enumerate().filter(|(_, record)| record.count > 0);
        used.filter_map(|(index, record)| self.finding(header, index, record)).collect()
    }

    fn finding(&self, header: &Header, index: usize, record: &Record) -> Option<Finding> {
        let (site, [a, b, c], word) =
            (self.table.sites.get(record.site as usize)?, record.values, record.object as u32);
        let new = |check, action, message| Finding {
            check,
            message,
            count: record.count,
            side: self.side(action, site.loc, record),
            other: None,
            variable: None,
            size: None,
            offset: None,
        };
        Some(match site.fault {
            Fault::Bounds { touch, bytes, align } => {
                let message = self.bad_access(touch, bytes.into(), align.into(), word, a as i64, b);
                let size = (word > object::NONE).then_some(b);
                Finding {
                    variable: self.name(word),
                    size,
                    offset: Some(a as i64),
                    ..new("bounds", action(touch), message)
                }
            }
            Fault::Texel { touch } => {
                let (name, extents) = (self.image_at)(c)?;
                let mut position = vec![a as i32, (a >> 32) as i32, b as i32];
                // An array of 1D images has no y.
                position.remove(if extents.len() == 2 && position[1] == 0 && position[2] != 0 { 1 } else { 2 });
                position.extend((extents.len() == 3).then_some(b as i32));
                let position = Vec::from_iter(position[..extents.len()].iter().map(i32::to_string)).join(", ");
                let extents = Vec::from_iter(extents.iter().map(u32::to_string)).join(" x ");
                let message =
                    format!("{} at ({position}) is outside the image '{name}' ({extents} pixels)", action(touch));
                Finding { variable: Some(name), ..new("bounds", action(touch), message) }
            }
            Fault::Race { touch } => {
                let mut finding = new("race", action(touch), String::new());
                let other = self.rival(header.stamps, b, c, &finding.side);
                let article = if other.action.starts_with('a') { "an" } else { "a" };
                let target = self.describe(word, None);
                finding.message =
                    format!("{} of {target} at offset {a} races with {article} {}", action(touch), other.action);
                Finding { other: Some(other), ..self.about(word, Some(a), finding) }
            }
            Fault::Barrier => {
                let finding = new("barrier", "barrier", String::new());
                let size: u64 = self.group_size(finding.side.group_id.as_deref()?).iter().product();
                let message = match a {
                    arrived if arrived < size => {
                        format!("only {arrived} of the group's {size} work-items reach this barrier")
                    }
                    _ => format!("not all of the group's {size} work-items reach this barrier: some wait at another"),
                };
                Finding { message, ..finding }
            }
            Fault::Unwritten(how) => self.unwritten(how, index, record, new("uninit", "use", String::new())),
        })
    }

    fn unwritten(&self, how: Use, origin: usize, record: &Record, finding: Finding) -> Finding {
        let how = match how {
            Use::Branch => "decides a branch",
            Use::Address => "is used in an address",
            Use::Store => "is written to global memory",
            Use::Print => "is printed",
        };
        let origins = &self.table.kernels[self.kernel].origins;
        let Some(read) = origin.checked_sub(1).and_then(|index| origins.get(index)).filter(|read| read.loc.line > 0)
        else {
            let message = format!("a value from local or private memory that nothing has written {how}");
            return Finding { message, ..finding };
        };
        // The item that uses the value need not be the one that read it.
        let is_own = record.values[1] as usize % ORIGINS == origin;
        let (word, offset) =
            if is_own { (Some(record.object as u32), Some(record.values[0])) } else { (read.object, read.offset) };
        let target = word.map_or("local or private memory".into(), |word| self.describe(word, None));
        let place = offset.map(|offset| format!(" at offset {offset}")).unwrap_or_default();
        let message = format!("read of {target}{place}, which nothing has written; the value {how}");
        let mut side = Side::at("read", read.loc);
        if read.loc.whole_line() == finding.side.loc.whole_line() {
            side.calls.clone_from(&finding.side.calls);
        }
        if is_own || read.offset.is_some() {
            let Side { global_id, local_id, group_id, .. } = &finding.side;
            (side.global_id, side.local_id, side.group_id) = (global_id.clone(), local_id.clone(), group_id.clone());
        }
        let finding = Finding { message, side, other: Some(finding.side), ..finding };
        self.about(word.unwrap_or(object::NONE), offset, finding)
    }

    fn bad_access(&self, touch: Touch, count: u64, align: i64, word: u32, offset: i64, size: u64) -> String {
        let (access, target) = (format!("{} of {}", action(touch), bytes(count)), self.describe(word, Some(size)));
        let is_inside = u64::try_from(offset).is_ok_and(|offset| offset + count <= size);
        match word {
            object::NULL => format!("{access} through a null pointer, at offset {offset}"),
            object::NONE => format!("{access} at {offset:#x}, which is in no buffer, variable or allocation"),
            _ if size == 0 && self.variable(word).is_some_and(|variable| variable.space != Space::Local) => {
                format!(
                    "{access} through '{}', a null pointer, at offset {offset}",
                    self.name(word).unwrap_or_default()
                )
            }
            _ if !is_inside => format!("{access} at offset {offset} is outside {target}"),
            _ if offset % align != 0 => {
                format!("{access} at offset {offset} of {target} is misaligned: it needs a multiple of {align}")
            }
            _ => format!("{access} at offset {offset} of {target}, which is read-only"),
        }
    }

    fn variable(&self, word: u32) -> Option<&Variable> {
        self.table.variables.get((word & !object::READ_ONLY).checked_sub(object::VARIABLE)? as usize)
    }

    fn name(&self, word: u32) -> Option<String> {
        self.variable(word).map(|variable| variable.name.clone()).filter(|name| !name.is_empty())
    }

    fn about(&self, word: u32, offset: Option<u64>, finding: Finding) -> Finding {
        let (size, offset) = (self.variable(word).map(self.size_of), offset.map(|offset| offset as i64));
        Finding { variable: self.name(word), size, offset, ..finding }
    }

    fn describe(&self, word: u32, size: Option<u64>) -> String {
        let Some(variable) = self.variable(word) else {
            let what = if word & !object::READ_ONLY == object::HOST { "the host's memory" } else { "an allocation" };
            return size.map_or(what.into(), |size| format!("{what} (global, {})", bytes(size)));
        };
        let name = self.name(word).map_or("an unnamed variable".into(), |name| format!("'{name}'"));
        let space = format!("{:?}", variable.space).to_lowercase();
        format!("{name} ({space}, {})", bytes(size.unwrap_or_else(|| (self.size_of)(variable))))
    }

    fn ids(&self, id: impl Fn(usize) -> u64) -> Option<Vec<u64>> {
        Some((0..self.dimensions).map(id).collect())
    }

    fn side(&self, action: &'static str, loc: Loc, record: &Record) -> Side {
        let numbers = (0..u64::BITS).step_by(CALL_BITS as usize).map(|shift| (record.calls >> shift) as u16);
        let calls = numbers.map_while(|number| self.table.calls.get(usize::from(number).checked_sub(1)?).cloned());
        let position = |axis: usize| record.global_id[axis].wrapping_sub(self.offset[axis]);
        Side {
            calls: calls.collect(),
            global_id: self.ids(|axis| record.global_id[axis]),
            local_id: self.ids(|axis| position(axis) % self.local[axis]),
            group_id: self.ids(|axis| position(axis) / self.local[axis]),
            ..Side::at(action, loc)
        }
    }

    /// A group at the edge of a non-uniform range is smaller.
    fn group_size(&self, group: &[u64]) -> Vec<u64> {
        let size = |(axis, id): (usize, &u64)| {
            self.local[axis].min(self.global[axis].saturating_sub(id * self.local[axis])).max(1)
        };
        group.iter().enumerate().map(size).collect()
    }

    /// The access of one of these `kinds` that a cell remembers. The stamp is of the first access in its phase, so it
    /// does not name every rival.
    fn rival(&self, fields: cell::Fields, cell: u64, kinds: u64, own: &Side) -> Side {
        let (touch, shift) = match kinds {
            _ if kinds & cell::WRITE != 0 => (Touch::Write, cell::WRITE_PLACE),
            _ if kinds & cell::UPDATE != 0 => (Touch::Update, cell::WRITE_PLACE),
            _ => (Touch::Read, cell::READ_PLACE),
        };
        let number = ((cell >> shift & cell::PLACE_MASK) / 2) as usize;
        let loc = number.checked_sub(1).and_then(|index| self.table.kernels[self.kernel].accesses.get(index));
        let mut side = Side::at(action(touch), loc.copied().unwrap_or_default());
        let unfold = |mut linear: u64, sizes: &[u64]| {
            let digit = |&size: &u64| {
                let id = linear % size;
                linear /= size;
                id
            };
            Vec::from_iter(sizes.iter().map(digit))
        };
        let counts = Vec::from_iter((0..self.dimensions).map(|axis| self.global[axis].div_ceil(self.local[axis])));
        let group = unfold(cell::field(cell, fields.group), &counts);
        let local = unfold(cell::field(cell, fields.item), &self.group_size(&group));
        let is_own_group = Some(&group) == own.group_id.as_ref();
        if is_own_group && cell & cell::MANY_GROUPS != 0 {
            return side;
        }
        if cell & cell::kind(touch) != 0 && !(is_own_group && Some(&local) == own.local_id.as_ref()) {
            side.global_id =
                self.ids(|axis| self.offset[axis].wrapping_add(group[axis] * self.local[axis] + local[axis]));
            side.local_id = Some(local);
        }
        Side { group_id: Some(group), ..side }
    }
}
