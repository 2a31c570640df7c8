//! Many short lists of numbers in one allocation.

/// Lists of `u32`, numbered from 0.
#[derive(Debug, Clone)]
pub(crate) struct Lists {
    starts: Vec<usize>,
    values: Vec<u32>,
}

impl Lists {
    pub fn new() -> Self {
        Self { starts: vec![0], values: Vec::new() }
    }

    /// Sorts `(list, value)` entries into `count` lists, keeping their order within each.
    pub fn grouped(count: usize, entries: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0; count + 2];
        for (list, _) in entries.clone() {
            starts[list as usize + 2] += 1;
        }
        for list in 2..starts.len() {
            starts[list] += starts[list - 1];
        }
        let mut values = vec![0; starts[count + 1]];
        for (list, value) in entries {
            let next = &mut starts[list as usize + 1];
            values[*next] = value;
            *next += 1;
        }
        starts.pop();
        Self { starts, values }
    }

    /// For each of `count` labels, the positions that carry it.
    pub fn by_label(count: usize, labels: &[u32]) -> Self {
        Self::grouped(count, labels.iter().copied().zip(0..))
    }

    /// For each of `count` values, the lists that hold it.
    pub fn inverted(&self, count: usize) -> Self {
        let numbered = self.iter().zip(0..);
        Self::grouped(
            count,
            numbered.flat_map(|(list, at)| list.iter().map(move |&value| (value, at))),
        )
    }

    pub fn push(&mut self, list: impl IntoIterator<Item = u32>) {
        self.values.extend(list);
        self.starts.push(self.values.len());
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn get(&self, list: usize) -> &[u32] {
        &self.values[self.starts[list]..self.starts[list + 1]]
    }

    /// The number of values in all lists before this one.
    pub fn start(&self, list: usize) -> usize {
        self.starts[list]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> + Clone {
        self.starts.windows(2).map(|ends| &self.values[ends[0]..ends[1]])
    }
}
