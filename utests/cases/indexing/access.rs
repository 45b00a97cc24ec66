//! One statement of a random kernel: its text, the offsets that it reaches, and what it does there.

use super::expression::{Expression, Int};
use super::index::{Indexer, Point};
use super::object::{ImageShape, Model};
use cruller_utests::*;

/// Keeps the number of touched pages small.
const MOST_POINTS: usize = 1200;
const ELEMENTS: [(&str, u32); 7] =
    [("uchar", 8), ("ushort", 16), ("uint", 32), ("ulong", 64), ("half", 16), ("float", 32), ("double", 64)];
/// What items write where their places overlap.
const COMMON: u64 = 0x5a5a_5a5a_5a5a_5a5a;

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Load,
    Store,
    /// A load and a store of the same place.
    Update,
    Atomic(&'static str),
}

pub struct Access {
    /// The object's type as a parameter, and the statement, in which the object is `OBJECT`.
    pub parameter: String,
    pub text: String,
    pub bytes: u64,
    pub image: Option<ImageShape>,
    action: Action,
    points: Vec<Point>,
    /// For each point, the byte offset of its first field.
    offsets: Vec<u64>,
    /// The distance of each field from the first, in bytes.
    fields: Vec<u64>,
    /// Each field has this many lanes of this type.
    lanes: u64,
    lane: Int,
    /// Whether two points share a byte.
    overlaps: bool,
    /// Whether the statement adds up the old values that its atomics give.
    uses_old: bool,
}

impl Access {
    /// `None` if the attempt came to something undefined. The object has at most `limit` bytes.
    pub fn generate(indexer: &mut Indexer, limit: u64) -> Option<Access> {
        let mut heading = String::new();
        if indexer.rng.bool() {
            let condition = indexer.condition()?;
            let mut values = condition.values.iter();
            indexer.points.retain(|_| values.next() != Some(&0));
            heading += &format!("if ({}) ", condition.text);
        }
        if indexer.one_in(3) && !indexer.points.is_empty() {
            let rounds = indexer.rounds((MOST_POINTS / indexer.points.len()).min(40))?;
            let each =
                |(&point, &count): (&Point, &i128)| (0..count as usize).map(move |round| Point { round, ..point });
            indexer.points = indexer.points.iter().zip(&rounds.values).flat_map(each).collect();
            heading += &format!("for (int k = 0; k < {}; k++) ", rounds.text);
        } else {
            heading.insert_str(0, "int k = 0; ");
        }
        indexer.points.first()?;
        let access = if indexer.one_in(7) { Self::of_image(indexer, limit) } else { Self::of_buffer(indexer, limit) }?;
        Some(Access { text: format!("{heading}{{\n{}    }}", access.text), ..access })
    }

    fn new(indexer: &Indexer, action: Action, offsets: Vec<u64>, fields: Vec<u64>, lanes: u64, lane: Int) -> Access {
        let mut starts =
            Vec::from_iter(offsets.iter().flat_map(|offset| fields.iter().map(move |field| offset + field)));
        starts.sort_unstable();
        let overlaps = starts.windows(2).any(|pair| pair[1] - pair[0] < lanes * u64::from(lane.bits / 8));
        let action = if overlaps && action == Action::Update { Action::Store } else { action };
        let (parameter, text, points) = (String::new(), String::new(), indexer.points.clone());
        let (bytes, image, uses_old) = (0, None, false);
        Access { parameter, text, bytes, image, action, points, offsets, fields, lanes, lane, overlaps, uses_old }
    }

    fn of_buffer(indexer: &mut Indexer, limit: u64) -> Option<Access> {
        use Action::*;
        let atomic = Atomic(indexer.pick(&["add", "add", "sub", "xor", "min", "max"]));
        let action = indexer.pick(&[Load, Load, Load, Store, Store, Update, atomic]);
        let ((element, bits), lanes) = match action {
            Atomic(_) => (indexer.pick(&ELEMENTS[2..4]), 1),
            _ => (indexer.pick(&ELEMENTS), indexer.pick(&[1, 1, 1, 1, 2, 3, 4, 8, 16])),
        };
        let (size, suffix) = (u64::from(bits / 8), suffix(lanes));
        // The type that the index counts, and how a place is read and written through a pointer to that.
        let form = if action == atomic { 0 } else { indexer.rng.u32(..4) };
        let (pointee, unit, read, write) = match form {
            1 if lanes != 3 => {
                let place = format!("((global struct __attribute__((packed)) {{ {element}{suffix} v; }} *)(@))->v");
                ("uchar".to_owned(), 1, place.clone(), format!("{place} = $"))
            }
            _ if lanes == 3 || form == 2 && lanes > 1 => {
                (element.to_owned(), size, format!("vload{lanes}(0, @)"), format!("vstore{lanes}($, 0, @)"))
            }
            _ => (format!("{element}{suffix}"), size * lanes, "*(@)".to_owned(), "*(@) = $".to_owned()),
        };
        let step = size * lanes / unit;
        let fields = indexer.pick(&[&[0][..], &[0], &[0], &[0, 1], &[1, 0, 2], &[0, 3], &[0, 1, 2, 3], &[0, 15, 16]]);
        let fields = Vec::from_iter(fields.iter().map(|field| field * step));
        let reach = fields.iter().max()? + step;
        let ty = indexer.index_type();
        let index = indexer.index(ty, unit.into(), i128::from(limit / unit - reach))?;
        let offsets = Vec::from_iter(index.values.iter().map(|&index| index as u64 * unit));
        let end = offsets.iter().max()? + reach * unit;
        let in_bytes = fields.iter().map(|field| field * unit).collect();
        let mut access = Access::new(indexer, action, offsets, in_bytes, lanes, Int { bits, signed: false });
        access.bytes = if indexer.one_in(8) { limit / unit * unit } else { end };
        access.uses_old = !access.overlaps && indexer.rng.bool();
        access.parameter = format!("global {pointee} *");
        access.text = format!("        global {pointee} *p = {};\n", pointer(indexer, &index)?);
        let bits = format!("{}{suffix}", access.lane.name());
        for (number, field) in fields.iter().enumerate() {
            let [read, write] = [&read, &write].map(|text| text.replace('@', &format!("p + {field}")));
            let read = access.summed(&bits, &format!("as_{bits}({read})"));
            let write = write.replace('$', &format!("as_{element}{suffix}({})", access.value_text(number, &bits)));
            access.text += &match access.action {
                Load => read,
                Store => format!("        {write};\n"),
                Update => format!("{read}        {write};\n"),
                Atomic(name) => {
                    let call = format!("atom_{name}(p + {field}, {})", access.value_text(number, &bits));
                    if access.uses_old { access.summed(&bits, &call) } else { format!("        {call};\n") }
                }
            };
        }
        Some(access)
    }

    fn of_image(indexer: &mut Indexer, limit: u64) -> Option<Access> {
        let (kind, name, rank) = indexer.pick(&[
            (CL_MEM_OBJECT_IMAGE2D, "image2d_t", 2),
            (CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t", 3),
            (CL_MEM_OBJECT_IMAGE3D, "image3d_t", 3),
        ]);
        let (order, lanes) = indexer.pick(&[(CL_R, 1), (CL_RG, 2), (CL_RGBA, 4)]);
        let (channel, bits) = indexer.pick(&[(CL_UNSIGNED_INT8, 8), (CL_UNSIGNED_INT16, 16), (CL_UNSIGNED_INT32, 32)]);
        let mut pitches = [lanes * u64::from(bits / 8); 4];
        let (mut size, mut offsets, mut coordinates) = ([1; 3], vec![0; indexer.points.len()], Vec::new());
        for axis in 0..rank {
            let most = (limit / pitches[axis]).min(if rank == 2 { 8192 } else { 2048 });
            let index = indexer.index(Int::INT, pitches[axis].into(), most.into())?;
            size[axis] = *index.values.iter().max()? as u64 + 1;
            offsets.iter_mut().zip(&index.values).for_each(|(offset, &at)| *offset += at as u64 * pitches[axis]);
            let gap =
                if axis + 1 < rank { indexer.distance(pitches[axis].into(), (most - size[axis]).into()) } else { 0 };
            pitches[axis + 1] = pitches[axis] * (size[axis] + gap as u64);
            coordinates.push(index.text);
        }
        let action = indexer.pick(&[Action::Load, Action::Store]);
        let mut access = Access::new(indexer, action, offsets, vec![0], lanes, Int { bits, signed: false });
        access.bytes = pitches[rank];
        let slice_pitch = if rank == 3 { pitches[2] } else { 0 };
        access.image = Some(ImageShape { kind, format: (order, channel), size, row_pitch: pitches[1], slice_pitch });
        let at = if rank == 2 {
            format!("(int2)({})", coordinates.join(", "))
        } else {
            format!("(int4)({}, 0)", coordinates.join(", "))
        };
        let lane = access.lane.name();
        (access.parameter, access.text) = match action {
            Action::Load => {
                let texel = format!(
                    "read_imageui(OBJECT, {}{at}).{}",
                    indexer.pick(&["", "NEAREST, "]),
                    &"xyzw"[..lanes as usize]
                );
                (format!("read_only {name} "), access.summed(&format!("uint{}", suffix(lanes)), &texel))
            }
            _ => {
                let texel = Vec::from_iter((0..4).map(|number| format!("({lane})({})", access.lane_text(0, number))));
                (
                    format!("write_only {name} "),
                    format!("        write_imageui(OBJECT, {at}, (uint4)({}));\n", texel.join(", ")),
                )
            }
        };
        Some(access)
    }

    /// A statement that adds each lane of a value to the item's sum.
    fn summed(&self, ty: &str, value: &str) -> String {
        let lane = |lane| if self.lanes == 1 { "v".to_owned() } else { format!("v.s{lane:x}") };
        let sums: String = (0..self.lanes).map(|number| format!(" sum = sum * 31 + {};", lane(number))).collect();
        format!("        {{ {ty} v = {value};{sums} }}\n")
    }

    fn writes_in_common(&self) -> bool {
        self.overlaps && !matches!(self.action, Action::Atomic(_))
    }

    fn lane_text(&self, field: usize, lane: u64) -> String {
        match self.writes_in_common() {
            true => format!("{COMMON:#x}ul"),
            false => format!("item * 0x10305 + k * 7 + {}", 17 * field as u64 + lane),
        }
    }

    fn value_text(&self, field: usize, ty: &str) -> String {
        let lanes = (0..self.lanes).map(|lane| format!("({})({})", self.lane.name(), self.lane_text(field, lane)));
        format!("({ty})({})", Vec::from_iter(lanes).join(", "))
    }

    /// The start and length of each range of bytes that the statement touches.
    pub fn places(&self) -> impl Iterator<Item = (u64, u64)> {
        let length = self.lanes * u64::from(self.lane.bits / 8);
        self.offsets.iter().flat_map(move |offset| self.fields.iter().map(move |field| (offset + field, length)))
    }

    /// The distances between the places of neighbouring items.
    pub fn strides(&self) -> impl Iterator<Item = i64> {
        let are_neighbours = |&next: &usize| self.points[next].item == self.points[next - 1].item + 1;
        (1..self.points.len())
            .filter(are_neighbours)
            .map(|next| self.offsets[next].wrapping_sub(self.offsets[next - 1]) as i64)
    }

    /// Does on the host what the statement does.
    pub fn perform(&self, model: &mut Model, sums: &mut [u64]) {
        let size = u64::from(self.lane.bits / 8);
        for (&Point { item, round }, offset) in self.points.iter().zip(&self.offsets) {
            for ((number, field), lane) in
                (0..).zip(&self.fields).flat_map(|field| (0..self.lanes).map(move |lane| (field, lane)))
            {
                let at = offset + field + lane * size;
                let own = (item * 0x10305 + round * 7) as u64 + 17 * number + lane;
                let value = self.lane.wrap(if self.writes_in_common() { COMMON } else { own }.into()) as u64;
                let old = model.read(at, size);
                let (is_summed, new) = match self.action {
                    Action::Load => (true, old),
                    Action::Store => (false, value),
                    Action::Update => (true, value),
                    Action::Atomic("add") => (self.uses_old, old.wrapping_add(value)),
                    Action::Atomic("sub") => (self.uses_old, old.wrapping_sub(value)),
                    Action::Atomic("xor") => (self.uses_old, old ^ value),
                    Action::Atomic("min") => (self.uses_old, old.min(value)),
                    Action::Atomic(_) => (self.uses_old, old.max(value)),
                };
                if is_summed {
                    sums[item] = sums[item].wrapping_mul(31).wrapping_add(old);
                }
                model.write(at, size, new);
            }
        }
    }
}

fn suffix(lanes: u64) -> String {
    if lanes == 1 { String::new() } else { lanes.to_string() }
}

/// The object plus an index, sometimes by way of a place in the middle, so that the index may be negative.
fn pointer(indexer: &mut Indexer, index: &Expression) -> Option<String> {
    if !index.ty.signed || !indexer.one_in(3) {
        return Some(format!("OBJECT + {}", index.text));
    }
    let middle = indexer.pick(&index.values);
    let middle = indexer.uniform(index.ty, middle);
    Some(format!("OBJECT + {} + {}", middle.text, index.apply("-", &middle)?.text))
}
