//! Exact graph colouring with few colours, for cannot-links and for the exact front.
//!
//! Only a core of the graph is searched. The other vertices are coloured greedily, and one that
//! finds no colour joins the core. Hard cores are small even when the graph is not.

use crate::{Result, Run};

const NONE: u32 = u32::MAX;
/// Vertices that join the core after one failed extension.
const CORE_GROWTH: usize = 3;

/// An undirected graph as a matrix of bits.
pub(crate) struct Graph {
    len: usize,
    words: usize,
    bits: Vec<u64>,
}

/// What a search for a colouring established.
#[derive(Debug, PartialEq)]
pub(crate) enum Colouring {
    /// A colour for each vertex.
    Found(Vec<u32>),
    Impossible,
    OutOfBudget,
}

impl Graph {
    pub fn new(len: usize) -> Self {
        let words = len.div_ceil(64);
        Self { len, words, bits: vec![0; len * words] }
    }

    /// The graph with an edge wherever the symmetric `joined` says so.
    pub fn from_fn(len: usize, joined: impl Fn(usize, usize) -> bool) -> Self {
        let mut graph = Self::new(len);
        for (a, row) in graph.bits.chunks_mut(graph.words.max(1)).enumerate() {
            for (word, first) in row.iter_mut().zip((0..).step_by(64)) {
                let others = first..len.min(first + 64);
                *word = others.fold(0, |word, b| word | u64::from(joined(a, b)) << (b - first));
            }
        }
        graph
    }

    pub fn join(&mut self, a: usize, b: usize) {
        self.bits[a * self.words + b / 64] |= 1 << (b % 64);
        self.bits[b * self.words + a / 64] |= 1 << (a % 64);
    }

    fn row(&self, vertex: usize) -> &[u64] {
        &self.bits[vertex * self.words..][..self.words]
    }

    fn joined(&self, a: usize, b: usize) -> bool {
        self.row(a)[b / 64] >> (b % 64) & 1 == 1
    }

    /// Colours the graph or proves that it cannot be done, taking the steps from `budget`.
    pub fn colour(&self, colours: usize, budget: &mut u64, run: &Run) -> Result<Colouring> {
        let colours = colours.min(self.len);
        let mut core: Vec<u32> = Vec::new();
        let mut of_core = Vec::new();
        loop {
            let mut whole = Partial::new(self, colours);
            for (&vertex, &colour) in core.iter().zip(&of_core) {
                whole.paint(vertex as usize, colour);
            }
            let stuck = whole.extend_greedily();
            if stuck.is_empty() {
                return Ok(Colouring::Found(whole.colours));
            }
            *budget = budget.saturating_sub(whole.steps);
            core.extend(stuck);
            let inner =
                Self::from_fn(core.len(), |a, b| self.joined(core[a] as usize, core[b] as usize));
            let mut search = Partial::new(&inner, colours);
            let found = search
                .paint_clique()
                .map_or(Ok(Some(false)), |used| search.complete(used, *budget, run))?;
            *budget = budget.saturating_sub(search.steps);
            match found {
                Some(true) => of_core = search.colours,
                Some(false) => return Ok(Colouring::Impossible),
                None => return Ok(Colouring::OutOfBudget),
            }
        }
    }
}

/// Some vertices coloured, and for the others, the colours that their neighbours have taken.
struct Partial<'a> {
    graph: &'a Graph,
    count: usize,
    colours: Vec<u32>,
    /// Per colour, the vertices that are next to it.
    blocked: Vec<u64>,
    /// Per vertex: its blocked colours times the number of vertices, plus its degree.
    urgency: Vec<i64>,
    steps: u64,
}

/// Takes a coloured vertex out of the running for the most urgent.
const PAINTED: i64 = 1 << 50;

impl<'a> Partial<'a> {
    fn new(graph: &'a Graph, count: usize) -> Self {
        let degree = |v| graph.row(v).iter().map(|word| i64::from(word.count_ones())).sum();
        Self {
            graph,
            count,
            colours: vec![NONE; graph.len],
            blocked: vec![0; count * graph.words],
            urgency: (0..graph.len).map(degree).collect(),
            steps: 0,
        }
    }

    fn is_free(&self, vertex: usize, colour: u32) -> bool {
        self.blocked[colour as usize * self.graph.words + vertex / 64] >> (vertex % 64) & 1 == 0
    }

    /// Colours a vertex, and returns the vertices to which that colour is newly closed.
    fn paint(&mut self, vertex: usize, colour: u32) -> Vec<u64> {
        let blocked = &self.blocked[colour as usize * self.graph.words..];
        let closed: Vec<u64> =
            self.graph.row(vertex).iter().zip(blocked).map(|(next, old)| next & !old).collect();
        self.colours[vertex] = colour;
        self.toggle(vertex, colour, &closed, 1);
        closed
    }

    /// Applies (`sign` 1) or undoes (-1) the effects of a colour.
    fn toggle(&mut self, vertex: usize, colour: u32, closed: &[u64], sign: i64) {
        self.urgency[vertex] -= sign * PAINTED;
        for (at, &word) in closed.iter().enumerate() {
            self.blocked[colour as usize * self.graph.words + at] ^= word;
            let mut rest = word;
            while rest != 0 {
                self.urgency[at * 64 + rest.trailing_zeros() as usize] +=
                    sign * self.graph.len as i64;
                rest &= rest - 1;
            }
        }
    }

    /// Brélaz's rule: the uncoloured vertex with the fewest colours left, then the most edges.
    fn most_urgent(&mut self) -> Option<usize> {
        self.steps += self.graph.len as u64;
        let most = self.urgency.iter().copied().max().filter(|&most| most >= 0)?;
        self.urgency.iter().position(|&urgency| urgency == most)
    }

    /// Colours without backtracking, and returns the first few vertices that find no colour.
    fn extend_greedily(&mut self) -> Vec<u32> {
        let mut stuck = Vec::new();
        while stuck.len() < CORE_GROWTH
            && let Some(vertex) = self.most_urgent()
        {
            match (0..self.count as u32).find(|&colour| self.is_free(vertex, colour)) {
                Some(colour) => drop(self.paint(vertex, colour)),
                None => {
                    self.urgency[vertex] -= PAINTED;
                    stuck.push(vertex as u32);
                }
            }
        }
        stuck
    }

    /// Colours the largest of many greedy cliques, which breaks the colours' symmetry. Returns
    /// its size, or `None` if it alone needs too many colours.
    fn paint_clique(&mut self) -> Option<u32> {
        let graph = self.graph;
        let mut by_degree: Vec<usize> = (0..graph.len).collect();
        by_degree.sort_by_key(|&vertex| -self.urgency[vertex]);
        let grown = |start: usize| {
            let (mut clique, mut open) = (vec![start], graph.row(start).to_vec());
            for &vertex in &by_degree {
                if open[vertex / 64] >> (vertex % 64) & 1 == 1 {
                    clique.push(vertex);
                    open.iter_mut().zip(graph.row(vertex)).for_each(|(open, next)| *open &= next);
                }
            }
            clique
        };
        let clique = (0..graph.len).map(grown).max_by_key(Vec::len).unwrap_or_default();
        self.steps += (graph.len * graph.len) as u64;
        if clique.len() > self.count {
            return None;
        }
        for (&vertex, colour) in clique.iter().zip(0..) {
            self.paint(vertex, colour);
        }
        Some(clique.len() as u32)
    }

    /// Whether the rest can be coloured, with `used` colours taken so far; `None` past `budget`.
    fn complete(&mut self, used: u32, budget: u64, run: &Run) -> Result<Option<bool>> {
        let Some(vertex) = self.most_urgent() else { return Ok(Some(true)) };
        if self.steps > budget {
            return Ok(None);
        }
        run.check()?;
        for colour in 0..(used + 1).min(self.count as u32) {
            if self.is_free(vertex, colour) {
                let closed = self.paint(vertex, colour);
                match self.complete(used.max(colour + 1), budget, run)? {
                    Some(false) => self.toggle(vertex, colour, &closed, -1),
                    settled => return Ok(settled),
                }
            }
        }
        Ok(Some(false))
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_verdict_equals_enumeration() {
        let run = Run::default();
        for seed in 0..300 {
            let mut random = run.random("graphs", seed);
            let (len, colours) = (random.random_range(1..9usize), random.random_range(1..4usize));
            let edges: Vec<(usize, usize)> = (0..len)
                .flat_map(|a| (0..a).map(move |b| (a, b)))
                .filter(|_| random.random_bool(0.4))
                .collect();
            let mut graph = Graph::new(len);
            edges.iter().for_each(|&(a, b)| graph.join(a, b));
            let digit = |code: usize, vertex: usize| code / colours.pow(vertex as u32) % colours;
            let possible = (0..colours.pow(len as u32))
                .any(|code| edges.iter().all(|&(a, b)| digit(code, a) != digit(code, b)));
            match graph.colour(colours, &mut { u64::MAX }, &run).unwrap() {
                Colouring::Found(found) => {
                    assert!(found.iter().all(|&colour| (colour as usize) < colours));
                    assert!(edges.iter().all(|&(a, b)| found[a] != found[b]));
                }
                verdict => assert!(!possible && verdict != Colouring::OutOfBudget),
            }
        }
    }
}
