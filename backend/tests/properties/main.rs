//! Seeded tests of the parsers and stores that need no device. `CRULLER_TEST_SEED` chooses other inputs.

mod cache;
mod errors;
mod printf;
mod targets;

use fastrand::Rng;

fn rng() -> Rng {
    Rng::with_seed(std::env::var("CRULLER_TEST_SEED").map_or(1, |seed| seed.parse().expect("the seed is a number")))
}

/// One of the seeds, with a few bytes changed, removed, or copied in from another.
fn mutant(rng: &mut Rng, seeds: &[Vec<u8>]) -> Vec<u8> {
    let mut input = rng.choice(seeds).unwrap().clone();
    for _ in 0..rng.usize(1..4) {
        let (at, donor) = (rng.usize(..=input.len()), rng.choice(seeds).unwrap());
        let removed = at..input.len().min(at + rng.usize(..4));
        let inserted = match rng.u8(..3) {
            0 => vec![rng.u8(..); removed.len()],
            1 => vec![rng.choice(donor).copied().unwrap_or_default(); removed.len()],
            _ => donor.iter().copied().skip(rng.usize(..=donor.len())).take(rng.usize(..12)).collect(),
        };
        input.splice(removed, inserted);
    }
    input
}

#[test]
fn fuzz_targets_hold_for_mutated_seeds() {
    let mut rng = rng();
    for target in targets::ALL {
        let seeds = (target.seeds)();
        let mutants = std::iter::repeat_with(|| mutant(&mut rng, &seeds)).take(1500);
        for input in seeds.iter().cloned().chain(mutants) {
            let outcome = std::panic::catch_unwind(|| (target.check)(&input));
            assert!(outcome.is_ok(), "{} fails on b\"{}\"", target.name, input.escape_ascii());
        }
    }
}

/// Most changed bytes break a module's layout. A word from elsewhere in it keeps that, and confuses ids and types.
#[test]
fn spirv_modules_hold_for_exchanged_words() {
    let (mut rng, seeds) = (rng(), targets::spirv_seeds());
    for _ in 0..600 {
        let mut module = rng.choice(&seeds).unwrap().clone();
        let (words, _) = module.as_chunks_mut::<4>();
        let [to, from] = [(); 2].map(|()| rng.usize(..words.len()));
        words[to] = words[from];
        let outcome = std::panic::catch_unwind(|| targets::spirv_module(&module));
        assert!(outcome.is_ok(), "word {to} of {} becomes word {from}", module.len() / 4);
    }
}
