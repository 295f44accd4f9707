//! Stable sorts that share one compiled copy of the algorithm.
//!
//! The standard ones are compiled anew, at great length, for every closure. `clippy.toml` sends their
//! callers here.

use std::cmp::Ordering;

pub trait Sort<T> {
    fn stable_sort_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    /// Calls `key` once for each item.
    fn stable_sort_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> Sort<T> for [T] {
    fn stable_sort_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        let order = order(self.len(), &mut |a, b| compare(&self[a], &self[b]));
        arrange(order, &mut |a, b| self.swap(a, b));
    }

    fn stable_sort_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        let mut keys = Vec::with_capacity(self.len());
        for item in &*self {
            keys.push(key(item));
        }
        let order = order(keys.len(), &mut |a, b| keys[a].cmp(&keys[b]));
        arrange(order, &mut |a, b| self.swap(a, b));
    }
}

/// The indices of the items, in sorted order.
#[expect(clippy::disallowed_methods, reason = "this is the one copy")]
fn order(length: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices = Vec::from_iter(0..length);
    indices.sort_by(|a, b| compare(*a, *b));
    indices
}

/// Moves the item at `order[n]` to place `n`, one cycle of the permutation at a time.
fn arrange(mut order: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..order.len() {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut order[place], place);
            if source == start {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    #[expect(clippy::disallowed_methods, reason = "it is the reference")]
    fn the_order_is_that_of_the_standard_sort(items: Vec<(bool, u8)>) {
        let [mut expected, mut by_key, mut by_comparison] = [(); 3].map(|()| items.clone());
        expected.sort_by_key(|it| it.1 % 8);
        by_key.stable_sort_by_key(|it| it.1 % 8);
        by_comparison.stable_sort_by(|a, b| (a.1 % 8).cmp(&(b.1 % 8)));
        assert_eq!([&by_key, &by_comparison], [&expected; 2]);
    }
}
