//! Corrects the cost model by measurement, for a kernel that keeps the CPU busy.
//!
//! Once launches have taken longer than compiling did, the model's next-best variant is compiled too. The two then
//! take turns for a few launches, and the faster stays. Every variant computes the same results.

/// Shorter launches measure mostly the waking of threads.
const SHORTEST_LAUNCH_NANOSECONDS: f32 = 50_000.0;
/// Launches must take this many times as long as the last compilation before there is another.
const PATIENCE: f32 = 1.5;
const TURNS: u32 = 3;
/// A challenger must take no more than this share of the time, and is dropped at once above the second.
const WINS_BELOW: f32 = 0.95;
const HOPELESS_ABOVE: f32 = 1.5;

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Continue,
    /// It is time to call `challenge`, if any variant is left to try.
    WantsChallenger,
    /// A trial has ended.
    Decided,
}

pub struct Tuner<Code> {
    pub best: Code,
    trial: Option<Trial<Code>>,
    /// How much longer launches must run before the next trial.
    wait_nanoseconds: f32,
}

struct Trial<Code> {
    challenger: Code,
    /// For the best so far and for the challenger: the number of launches, and their least and total time for an item.
    times: [(u32, f32, f32); 2],
}

impl<Code> Tuner<Code> {
    pub fn new(best: Code, compile_nanoseconds: f32) -> Self {
        Tuner { best, trial: None, wait_nanoseconds: PATIENCE * compile_nanoseconds }
    }

    /// The code for the next launch.
    pub fn current(&self) -> &Code {
        let has_turn = |trial: &&Trial<Code>| trial.times[1].0 < trial.times[0].0;
        self.trial.as_ref().filter(has_turn).map_or(&self.best, |trial| &trial.challenger)
    }

    pub fn challenge(&mut self, challenger: Code, compile_nanoseconds: f32) {
        self.trial = Some(Trial { challenger, times: [(0, f32::INFINITY, 0.0); 2] });
        self.wait_nanoseconds = PATIENCE * compile_nanoseconds;
    }

    /// Takes note of a launch of the code for which `ran` is true.
    pub fn record(&mut self, ran: impl Fn(&Code) -> bool, nanoseconds: f32, items: f32) -> Verdict {
        if nanoseconds < SHORTEST_LAUNCH_NANOSECONDS && self.trial.is_none() {
            return Verdict::Continue;
        }
        self.wait_nanoseconds -= nanoseconds;
        let Some(trial) = &mut self.trial else {
            if self.wait_nanoseconds > 0.0 {
                return Verdict::Continue;
            }
            self.wait_nanoseconds = f32::INFINITY;
            return Verdict::WantsChallenger;
        };
        let (count, least, total) = &mut trial.times[usize::from(ran(&trial.challenger))];
        (*count, *least, *total) = (*count + 1, least.min(nanoseconds / items), *total + nanoseconds / items);
        let [(old_count, old_least, old_total), (count, least, total)] = trial.times;
        if count == 0 || count < TURNS && least < HOPELESS_ABOVE * old_least {
            return Verdict::Continue;
        }
        let wins = least < WINS_BELOW * old_least && total / (count as f32) < old_total / old_count as f32;
        if let Some(trial) = self.trial.take().filter(|_| wins) {
            self.best = trial.challenger;
        }
        Verdict::Decided
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each "code" is the time of its launches. Gives the codes that ran until the verdict.
    fn launch_until(tuner: &mut Tuner<f32>, verdict: Verdict) -> Vec<f32> {
        let mut ran = Vec::new();
        loop {
            let code = *tuner.current();
            ran.push(code);
            if tuner.record(|other| *other == code, code, 1000.0) == verdict {
                return ran;
            }
        }
    }

    #[test]
    fn a_faster_challenger_wins_after_taking_turns() {
        let mut tuner = Tuner::new(1e6, 2e6);
        assert_eq!(launch_until(&mut tuner, Verdict::WantsChallenger).len(), 3);
        tuner.challenge(8e5, 2e6);
        assert_eq!(launch_until(&mut tuner, Verdict::Decided), [1e6, 8e5, 1e6, 8e5, 1e6, 8e5]);
        assert_eq!(*tuner.current(), 8e5);
    }

    #[test]
    fn a_much_slower_challenger_runs_once_and_a_near_one_loses() {
        let mut tuner = Tuner::new(1e6, 0.0);
        tuner.challenge(2e6, 0.0);
        assert_eq!(launch_until(&mut tuner, Verdict::Decided), [1e6, 2e6]);
        tuner.challenge(9.8e5, 0.0);
        launch_until(&mut tuner, Verdict::Decided);
        assert_eq!(*tuner.current(), 1e6);
    }

    #[test]
    fn short_launches_start_no_trial() {
        let mut tuner = Tuner::new(1e3, 1e6);
        assert!((0..10_000).all(|_| tuner.record(|_| true, 1e3, 1.0) == Verdict::Continue));
    }
}
