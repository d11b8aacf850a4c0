//! Things that are joined into groups.

/// Numbers from zero, in groups that are each known by their lowest.
#[derive(Default)]
pub struct UnionFind {
    parents: Vec<u32>,
}

impl UnionFind {
    /// So many numbers, each in a group of its own.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    /// A new number, in a group of its own.
    #[inline]
    pub fn add(&mut self) -> u32 {
        self.parents.push(self.parents.len() as u32);
        self.parents.len() as u32 - 1
    }

    /// Makes one group of these two numbers' groups.
    #[inline]
    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
    }

    /// The lowest of each number's group.
    pub fn into_roots(mut self) -> Vec<u32> {
        (0..self.parents.len()).for_each(|at| self.parents[at] = self.parents[self.parents[at] as usize]);
        self.parents
    }

    #[inline]
    fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            self.parents[member as usize] = self.parents[self.parents[member as usize] as usize];
            member = self.parents[member as usize];
        }
        member
    }
}
