//! Disjoint sets of the numbers below a count.

pub struct Forest {
    parents: Vec<usize>,
}

impl Forest {
    /// Each number starts in a set of its own.
    pub fn new(count: usize) -> Forest {
        Forest { parents: (0..count).collect() }
    }

    /// The one number that stands for the set of `node`.
    pub fn root(&mut self, mut node: usize) -> usize {
        while self.parents[node] != node {
            self.parents[node] = self.parents[self.parents[node]];
            node = self.parents[node];
        }
        node
    }

    /// Merges two sets, and gives their roots from before. The first is now the root of both.
    pub fn join(&mut self, a: usize, b: usize) -> (usize, usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[b] = a;
        (a, b)
    }
}
