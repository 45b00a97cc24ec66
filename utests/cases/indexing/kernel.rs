//! A whole random kernel with its launch, and the check of what it does.

use super::access::Access;
use super::expression::Int;
use super::index::{Indexer, Point};
use super::object::{Model, Object};
use cruller_utests::client::Range;
use cruller_utests::*;
use fastrand::Rng;

const PRELUDE: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
constant sampler_t NEAREST = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
#define FROM_START(d) (get_global_id(d) - get_global_offset(d))
#define ITEM (FROM_START(0) + get_global_size(0) * (FROM_START(1) + get_global_size(1) * FROM_START(2)))
";
const MOST_ITEMS: usize = 600;

pub struct Kernel {
    pub source: String,
    pub accesses: Vec<Access>,
    range: Range,
    noise: Vec<u32>,
    arguments: Vec<(Int, i128)>,
    ends_at_edge: bool,
}

impl Kernel {
    /// No object has more than `largest` bytes.
    pub fn generate(seed: u64, largest: u64) -> Kernel {
        let rng = &mut Rng::with_seed(seed);
        let range = launch(rng);
        let items: usize = range.global.iter().product();
        let noise = Vec::from_iter((0..items).map(|_| rng.u32(..)));
        // The second limit is the largest at which the CPU target uses 32-bit offsets.
        let limit = rng
            .choice([1 << 22, (1 << 31) - (1 << 26), (1 << 31) - (1 << 26), u64::MAX, u64::MAX])
            .unwrap()
            .min(largest);
        let (mut accesses, mut arguments, count) = (Vec::new(), Vec::new(), rng.usize(1..=2));
        while accesses.len() < count {
            let (before, points) = (arguments.len(), (0..items).map(|item| Point { item, round: 0 }).collect());
            match Access::generate(
                &mut Indexer { rng, range: &range, noise: &noise, arguments: &mut arguments, points },
                limit,
            ) {
                Some(access) => accesses.push(access),
                None => arguments.truncate(before),
            }
        }
        let objects = accesses.iter().enumerate().map(|(number, access)| format!(", {}m{number}", access.parameter));
        let integers = arguments
            .iter()
            .enumerate()
            .map(|(number, (ty, value))| format!(", {} a{number} /* {value} */", ty.name()));
        let parameters: String = objects.chain(integers).collect();
        let barrier = if rng.u32(..4) == 0 { "    barrier(CLK_GLOBAL_MEM_FENCE);\n" } else { "" };
        let statement = |(number, access): (usize, &Access)| {
            format!(
                "    {{ {} }} // {} bytes\n{barrier}",
                access.text.replace("OBJECT", &format!("m{number}")),
                access.bytes
            )
        };
        let body: String = accesses.iter().enumerate().map(statement).collect();
        let source = format!(
            "// {range:?}\nkernel void run(global ulong *out, global const uint *noise{parameters}) {{\n    \
             size_t item = ITEM;\n    ulong sum = 0;\n{body}    out[item] = sum;\n}}\n"
        );
        Kernel { source, accesses, range, noise, arguments, ends_at_edge: rng.bool() }
    }

    /// Runs the kernel. An error is one line.
    pub fn check(&self) -> Result<(), String> {
        let program = ok(session().program_from_source(format!("{PRELUDE}{}", self.source).as_bytes()));
        program.build(build_options("-w")).map_err(|_| format!("does not build: {:?}", ok(program.log())))?;
        let model = |access: &Access| Model::new(access.bytes, self.ends_at_edge, access.places());
        let mut models = Vec::from_iter(self.accesses.iter().map(model));
        let object = |(access, model): (&Access, _)| Object::new(model, access.bytes, access.image.as_ref());
        let mut objects = Vec::from_iter(self.accesses.iter().zip(&models).map(object));

        let (out, noise) = (Buffer::<u64>::zeros(self.noise.len()), Buffer::guarded(&self.noise, Guard::After));
        let mut arguments: Vec<Box<dyn Arg>> = objects.iter().map(|object| Box::new(object.handle()) as _).collect();
        for &(ty, value) in &self.arguments {
            arguments.push(if ty.bits == 32 { Box::new(value as u32) } else { Box::new(value as u64) });
        }
        let mut kernel = Program(program).kernel("run");
        kernel.set(&Vec::from_iter([&out as &dyn Arg, &noise].into_iter().chain(arguments.iter().map(|it| &**it))));
        session().run(&kernel.0, &self.range).map_err(|error| format!("does not launch: {error}"))?;

        let mut sums = vec![0; self.noise.len()];
        for (number, (access, (model, object))) in
            self.accesses.iter().zip(models.iter_mut().zip(&mut objects)).enumerate()
        {
            access.perform(model, &mut sums);
            object.difference(model).map_or(Ok(()), |what| Err(format!("writes wrongly: in m{number}, {what}")))?;
        }
        let wrong = out.read().iter().zip(&sums).position(|(actual, expected)| actual != expected);
        wrong.map_or(Ok(()), |item| Err(format!("reads wrongly: in item {item}")))
    }
}

fn launch(rng: &mut Rng) -> Range {
    let dimensions = rng.choice([1, 1, 1, 2, 2, 3]).unwrap();
    loop {
        let local =
            Vec::from_iter((0..dimensions).map(|_| rng.choice([1, 2, 3, 4, 8, 13, 16, 16, 32, 37, 64, 128]).unwrap()));
        let global = Vec::from_iter(local.iter().map(|size| size * rng.usize(1..=4)));
        if global.iter().product::<usize>() <= MOST_ITEMS {
            let offsets = [0, 0, 0, 0, 0, 3, 64, (1 << 31) - 21, (1 << 32) - 21, 5 << 32];
            let offset = (0..dimensions).map(|_| rng.choice(offsets).unwrap()).collect();
            return Range { global, local: if rng.u32(..4) == 0 { Vec::new() } else { local }, offset };
        }
    }
}
