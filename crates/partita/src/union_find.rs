//! Disjoint sets over `0..len`.

#[derive(Debug, Clone)]
pub(crate) struct UnionFind {
    parent: Vec<u32>,
    size: Vec<u32>,
}

impl UnionFind {
    pub fn new(len: usize) -> Self {
        Self { parent: (0..len as u32).collect(), size: vec![1; len] }
    }

    pub fn find(&mut self, mut item: u32) -> u32 {
        while self.parent[item as usize] != item {
            let grandparent = self.parent[self.parent[item as usize] as usize];
            self.parent[item as usize] = grandparent;
            item = grandparent;
        }
        item
    }

    /// Joins two sets and returns the new root, or `None` if they were one already.
    pub fn union(&mut self, a: u32, b: u32) -> Option<u32> {
        let (mut root, mut child) = (self.find(a), self.find(b));
        if root == child {
            return None;
        }
        if self.size[root as usize] < self.size[child as usize] {
            std::mem::swap(&mut root, &mut child);
        }
        self.parent[child as usize] = root;
        self.size[root as usize] += self.size[child as usize];
        Some(root)
    }

    /// Each item's set, numbered from 0 in order of first appearance, and the number of sets.
    pub fn labels(&mut self) -> (Vec<u32>, usize) {
        let mut number = vec![u32::MAX; self.parent.len()];
        let mut count = 0;
        let labels = (0..self.parent.len() as u32)
            .map(|item| {
                let slot = &mut number[self.find(item) as usize];
                if *slot == u32::MAX {
                    *slot = count;
                    count += 1;
                }
                *slot
            })
            .collect();
        (labels, count as usize)
    }
}
