//! The farthest pair in a set of rows, without trying most pairs.

use super::Effort;
use crate::points::{Points, Real, squared_distance, vectorised};
use crate::{Result, Run};

const DIRECT_ROWS: usize = 48;
const PARALLEL_PAIRS: usize = 1 << 16;
/// Keeps rounding from pruning a pair that would count.
const MARGIN: f64 = 1.0 + 1e-4;

/// The larger of `floor` and the greatest distance between two of `rows`, which it reorders.
/// With bounded effort it only sweeps from end to end, which may fall a little short.
pub(crate) fn farthest_pair<T: Real>(
    points: &Points<T>,
    rows: &mut [u32],
    floor: f64,
    effort: Effort,
    run: &Run,
) -> Result<f64> {
    if rows.len() < 2 {
        return Ok(floor);
    }
    let search = Search { points, run };
    let ball = search.ball(rows);
    if 2.0 * ball.radius * MARGIN <= floor {
        return Ok(floor);
    }
    let (end, _) = search.farthest_from(points.row(ball.outermost as usize), rows);
    let best = floor.max(search.farthest_from(points.row(end as usize), rows).1);
    if effort == Effort::Bounded {
        return Ok(best);
    }
    // Only rows near the rim can be in a longer pair.
    let mut kept = 0;
    for at in 0..rows.len() {
        if (search.distance(&ball.centre, rows[at]) + ball.radius) * MARGIN > best {
            rows.swap(kept, at);
            kept += 1;
        }
    }
    if kept <= DIRECT_ROWS {
        return Ok(search.direct(&rows[..kept], &rows[..kept], best));
    }
    let root = search.tree(&mut rows[..kept]);
    search.across(&root, &root, best)
}

struct Ball<T> {
    centre: Vec<T>,
    radius: f64,
    outermost: u32,
}

enum Content<'a, T> {
    Rows(&'a [u32]),
    Halves(Box<[Node<'a, T>; 2]>),
}

struct Node<'a, T> {
    ball: Ball<T>,
    len: usize,
    content: Content<'a, T>,
}

struct Search<'a, T: Real> {
    points: &'a Points<'a, T>,
    run: &'a Run,
}

impl<T: Real> Search<'_, T> {
    #[inline(always)]
    fn distance(&self, from: &[T], row: u32) -> f64 {
        squared_distance(from, self.points.row(row as usize)).to_f64().sqrt()
    }

    #[inline(always)]
    fn farthest_from(&self, from: &[T], rows: &[u32]) -> (u32, f64) {
        let mut best = (rows[0], T::ZERO);
        for &row in rows {
            let squared = squared_distance(from, self.points.row(row as usize));
            if squared > best.1 {
                best = (row, squared);
            }
        }
        (best.0, best.1.to_f64().sqrt())
    }

    fn ball(&self, rows: &[u32]) -> Ball<T> {
        let mut sums = vec![0.0; self.points.columns()];
        for &row in rows {
            for (sum, value) in sums.iter_mut().zip(self.points.row(row as usize)) {
                *sum += value.to_f64();
            }
        }
        let centre: Vec<T> = sums.iter().map(|sum| T::from_f64(sum / rows.len() as f64)).collect();
        let (outermost, radius) = self.farthest_from(&centre, rows);
        Ball { centre, radius, outermost }
    }

    fn tree<'r>(&self, rows: &'r mut [u32]) -> Node<'r, T> {
        let (ball, len) = (self.ball(rows), rows.len());
        if len <= DIRECT_ROWS || ball.radius == 0.0 {
            let rows = if ball.radius == 0.0 { &rows[..1] } else { rows };
            return Node { ball, len: rows.len(), content: Content::Rows(rows) };
        }
        let pole = self.points.row(ball.outermost as usize);
        let opposite = self.points.row(self.farthest_from(pole, rows).0 as usize);
        let mut keyed: Vec<(f64, u32)> = rows
            .iter()
            .map(|&row| (self.distance(pole, row) - self.distance(opposite, row), row))
            .collect();
        keyed.select_nth_unstable_by(len / 2, |a, b| a.0.total_cmp(&b.0));
        for (row, (_, sorted)) in rows.iter_mut().zip(keyed) {
            *row = sorted;
        }
        let (near, far) = rows.split_at_mut(len / 2);
        Node { ball, len, content: Content::Halves(Box::new([self.tree(near), self.tree(far)])) }
    }

    fn direct(&self, a: &[u32], b: &[u32], floor: f64) -> f64 {
        vectorised(
            #[inline(always)]
            || {
                let mut best = floor;
                for &row in a {
                    best = best.max(self.farthest_from(self.points.row(row as usize), b).1);
                }
                best
            },
        )
    }

    fn across(&self, a: &Node<T>, b: &Node<T>, best: f64) -> Result<f64> {
        let spacing = squared_distance(&a.ball.centre, &b.ball.centre).to_f64().sqrt();
        if (spacing + a.ball.radius + b.ball.radius) * MARGIN <= best {
            return Ok(best);
        }
        let pairs = match (&a.content, &b.content) {
            (Content::Rows(a), Content::Rows(b)) => return Ok(self.direct(a, b, best)),
            (Content::Halves(halves), _) if std::ptr::eq(a, b) => {
                let best = self.across(&halves[0], &halves[1], best)?;
                return self.both([(&halves[0], &halves[0]), (&halves[1], &halves[1])], best);
            }
            (Content::Halves(halves), _) if a.len >= b.len => [(&halves[0], b), (&halves[1], b)],
            (_, Content::Halves(halves)) => [(a, &halves[0]), (a, &halves[1])],
            (Content::Halves(halves), _) => [(&halves[0], b), (&halves[1], b)],
        };
        self.both(pairs, best)
    }

    fn both(&self, [first, second]: [(&Node<T>, &Node<T>); 2], best: f64) -> Result<f64> {
        if first.0.len * first.1.len < PARALLEL_PAIRS {
            return self.across(second.0, second.1, self.across(first.0, first.1, best)?);
        }
        self.run.check()?;
        let (first, second) = rayon::join(
            || self.across(first.0, first.1, best),
            || self.across(second.0, second.1, best),
        );
        Ok(first?.max(second?))
    }
}
