//! Corrects the cost model by measurement, for a kernel that keeps the CPU busy.
//!
//! Once the kernel has run for long enough, another variant is compiled on a thread of its own. The two then take turns, and the faster
//! stays. A *run* is a launch, or a slice of a long one. Every variant computes the same results.

/// Shorter runs measure mostly the waking of threads.
const SHORTEST_RUN_NANOSECONDS: f32 = 50_000.0;
/// A trial takes turns within a launch that is this long, and each turn is then a slice.
const LONG_LAUNCH_NANOSECONDS: f32 = 12e6;
const SLICE_NANOSECONDS: f32 = 1e6;
/// A trial has at least the first number of turns, and up to the second while the candidate's are within the budget.
const TURNS: [u32; 2] = [3, 8];
const BUDGET_NANOSECONDS: f32 = 8e6;
/// A candidate must take no more than this share of the time, and is dropped at once above the second.
const WINS_BELOW: f32 = 0.95;
const HOPELESS_ABOVE: f32 = 1.5;

pub struct Tuner<Code> {
    pub best: Code,
    stage: Stage<Code>,
    /// The running time since the last candidate was compiled.
    pub waited_nanoseconds: f32,
}

pub struct Loser<Code> {
    pub code: Code,
    /// Its quickest run over the winner's.
    pub slowdown: f32,
}

enum Stage<Code> {
    /// Until the kernel has run for this long.
    Waiting(f32),
    /// The scores are those of the best so far, and of the candidate.
    Trial(Code, [Score; 2]),
    /// Another thread is compiling a candidate.
    Compiling,
    /// There is no candidate.
    Resting,
}

#[derive(Clone, Copy)]
struct Score {
    runs: u32,
    nanoseconds: f32,
    items: f32,
    least_per_item: f32,
}

impl Score {
    const NONE: Score = Score { runs: 0, nanoseconds: 0.0, items: 0.0, least_per_item: f32::INFINITY };

    fn add(&mut self, nanoseconds: f32, items: f32) {
        self.runs += 1;
        self.nanoseconds += nanoseconds;
        self.items += items;
        self.least_per_item = self.least_per_item.min(nanoseconds / items);
    }

    /// The least time resists noise, and the mean resists work that is uneven. Both must agree.
    fn beats(self, other: Score) -> bool {
        self.least_per_item < WINS_BELOW * other.least_per_item
            && self.nanoseconds / self.items < other.nanoseconds / other.items
    }
}

impl<Code> Tuner<Code> {
    /// It starts no trial until `wait` is called.
    pub fn new(best: Code, waited_nanoseconds: f32) -> Self {
        Tuner { best, stage: Stage::Resting, waited_nanoseconds }
    }

    /// Asks for a candidate once the kernel has run for that long since the last.
    pub fn wait(&mut self, nanoseconds: f32) {
        self.stage = Stage::Waiting(nanoseconds);
    }

    pub fn rest(&mut self) {
        self.stage = Stage::Resting;
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self.stage, Stage::Waiting(_))
    }

    pub fn is_resting(&self) -> bool {
        matches!(self.stage, Stage::Resting)
    }

    /// Whether the caller should now compile a candidate. Only one caller is told so.
    pub fn claim_trial(&mut self) -> bool {
        let is_due = matches!(self.stage, Stage::Waiting(wait) if self.waited_nanoseconds > wait);
        if is_due {
            self.stage = Stage::Compiling;
        }
        is_due
    }

    pub fn start_trial(&mut self, candidate: Code) {
        self.stage = Stage::Trial(candidate, [Score::NONE; 2]);
        self.waited_nanoseconds = 0.0;
    }

    /// The code for the next run.
    pub fn current(&self) -> &Code {
        match &self.stage {
            Stage::Trial(candidate, [old, new]) if new.runs < old.runs => candidate,
            _ => &self.best,
        }
    }

    /// How long the next run should be, in a launch that takes `whole` and has `left` to go. `None` is for all of it.
    pub fn run_nanoseconds(&self, whole: f32, left: f32) -> Option<f32> {
        match self.stage {
            Stage::Trial(..) if whole >= LONG_LAUNCH_NANOSECONDS => Some(SLICE_NANOSECONDS),
            Stage::Compiling if left >= LONG_LAUNCH_NANOSECONDS => Some(LONG_LAUNCH_NANOSECONDS / 2.0),
            // The launch may be the program's last, so it is cut for a trial only if enough of it is left to gain from one.
            Stage::Waiting(wait) if left + self.waited_nanoseconds >= 3.0 * wait + LONG_LAUNCH_NANOSECONDS => {
                Some((wait - self.waited_nanoseconds).max(SLICE_NANOSECONDS))
            }
            _ => None,
        }
    }

    /// Takes note of a run of the code for which `ran` is true. If that has ended a trial, the tuner rests,
    /// and this gives the loser.
    pub fn record(&mut self, ran: impl Fn(&Code) -> bool, nanoseconds: f32, items: f32) -> Option<Loser<Code>> {
        if nanoseconds >= SHORTEST_RUN_NANOSECONDS && self.is_waiting() {
            self.waited_nanoseconds += nanoseconds;
        }
        let Stage::Trial(candidate, scores) = &mut self.stage else { return None };
        scores[usize::from(ran(candidate))].add(nanoseconds, items);
        let [old, new] = *scores;
        let has_turns_left = new.runs < TURNS[usize::from(new.nanoseconds < BUDGET_NANOSECONDS)];
        if old.runs == 0 || new.runs == 0 || has_turns_left && new.least_per_item < HOPELESS_ABOVE * old.least_per_item
        {
            return None;
        }
        let Stage::Trial(candidate, _) = std::mem::replace(&mut self.stage, Stage::Resting) else { return None };
        let ratio = old.least_per_item / new.least_per_item;
        Some(match new.beats(old) {
            true => Loser { code: std::mem::replace(&mut self.best, candidate), slowdown: ratio },
            false => Loser { code: candidate, slowdown: 1.0 / ratio },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each "code" is the time of its runs. Gives the codes that ran until the trial ended.
    fn trial(tuner: &mut Tuner<f32>, candidate: f32) -> Vec<f32> {
        tuner.start_trial(candidate);
        let mut ran = Vec::new();
        loop {
            let code = *tuner.current();
            ran.push(code);
            if tuner.record(|other| *other == code, code, 1000.0).is_some() {
                return ran;
            }
        }
    }

    #[test]
    fn a_trial_is_claimed_once_after_the_wait() {
        let mut tuner = Tuner::new(1e6, 1e6);
        tuner.wait(4.5e6);
        let claims = [(); 6].map(|()| tuner.record(|_| true, 1e6, 1000.0).is_none() && tuner.claim_trial());
        assert_eq!(claims, [false, false, false, true, false, false]);
    }

    #[test]
    fn a_faster_candidate_wins_after_more_turns_the_shorter_they_are() {
        let mut tuner = Tuner::new(5e6, 0.0);
        assert_eq!(trial(&mut tuner, 4e6), [5e6, 4e6].repeat(3));
        assert_eq!(trial(&mut tuner, 1e5), [4e6, 1e5].repeat(8));
        assert_eq!(*tuner.current(), 1e5);
    }

    #[test]
    fn a_much_slower_candidate_runs_once_and_a_near_one_loses() {
        let mut tuner = Tuner::new(1e6, 0.0);
        assert_eq!(trial(&mut tuner, 2e6), [1e6, 2e6]);
        trial(&mut tuner, 9.8e5);
        assert_eq!(*tuner.current(), 1e6);
    }

    #[test]
    fn short_launches_start_no_trial() {
        let mut tuner = Tuner::new(1e3, 0.0);
        tuner.wait(1e6);
        assert!((0..10_000).all(|_| tuner.record(|_| true, 1e3, 1.0).is_none() && !tuner.claim_trial()));
    }

    #[test]
    fn only_long_launches_are_cut() {
        let mut tuner = Tuner::new(0, 1e7);
        tuner.wait(4e7);
        assert_eq!([1e8, 1e9].map(|launch| tuner.run_nanoseconds(launch, launch)), [None, Some(3e7)]);
        tuner.start_trial(1);
        assert_eq!([5e6, 1e8].map(|launch| tuner.run_nanoseconds(launch, launch)), [None, Some(SLICE_NANOSECONDS)]);
        assert_eq!(Tuner::new(0, 0.0).run_nanoseconds(1e9, 1e9), None);
    }
}
