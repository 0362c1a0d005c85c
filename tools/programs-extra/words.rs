//! A workload for collections, strings, sorting, trait objects and unwinding.

use std::cell::Cell;
use std::collections::hash_map::DefaultHasher;
use std::collections::{BTreeMap, BinaryHeap, HashMap, VecDeque};
use std::fmt::Write;
use std::hash::BuildHasherDefault;

struct Random(u64);

impl Iterator for Random {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        Some(self.0)
    }
}

fn count_words() {
    let mut text = String::new();
    for number in Random(7).take(60_000) {
        write!(text, "{}{:x} ", ["the", "a", "Über", "some"][number as usize % 4], number % 1021).unwrap();
    }
    let mut counts: HashMap<String, usize, BuildHasherDefault<DefaultHasher>> = HashMap::default();
    for word in text.split_whitespace() {
        *counts.entry(word.to_lowercase()).or_default() += 1;
    }
    let mut ranked: Vec<_> = counts.iter().collect();
    ranked.sort_by(|a, b| b.1.cmp(a.1).then_with(|| a.0.cmp(b.0)));
    let mut lengths = BTreeMap::<usize, Vec<&str>>::new();
    ranked.iter().for_each(|(word, count)| lengths.entry(word.chars().count() * **count).or_default().push(word));
    println!("{:?} {}", &ranked[..3], lengths.len());
}

fn shortest_paths() {
    let mut random = Random(11).map(|number| number as usize);
    let graph: Vec<Vec<(usize, usize)>> =
        (0..20_000).map(|_| random.by_ref().take(6).map(|n| (n % 20_000, n / 20_000 % 100)).collect()).collect();
    let mut best = vec![None; graph.len()];
    let mut heap = BinaryHeap::from([std::cmp::Reverse((0, 0))]);
    while let Some(std::cmp::Reverse((distance, node))) = heap.pop() {
        if best[node].is_none() {
            best[node] = Some(distance);
            heap.extend(graph[node].iter().map(|&(to, cost)| std::cmp::Reverse((distance + cost, to))));
        }
    }
    let (mut queue, mut seen, mut order) = (VecDeque::from([0]), vec![false; graph.len()], 0usize);
    while let Some(node) = queue.pop_front() {
        order = order.wrapping_mul(31).wrapping_add(node);
        queue.extend(graph[node].iter().map(|edge| edge.0).filter(|&to| !std::mem::replace(&mut seen[to], true)));
    }
    println!("{} {order}", best.iter().flatten().sum::<usize>());
}

struct Guard<'a>(&'a Cell<u32>);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() + 1);
    }
}

fn unwind() {
    std::panic::set_hook(Box::new(|_| {}));
    let drops = Cell::new(0);
    let steps: Vec<Box<dyn Fn(usize) -> usize>> = vec![Box::new(|n| n * 3), Box::new(|n| [1, 2, 3, 4, 5][n % 7])];
    let run = |start| {
        let guards: Vec<_> = (0..start % 5).map(|_| Guard(&drops)).collect();
        steps.iter().fold(start, |n, step| (Guard(&drops), step(n)).1) + guards.len()
    };
    let results = (0..100).map(|start| std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(start))));
    println!("{} {}", results.flatten().sum::<usize>(), drops.get());
}

fn main() {
    count_words();
    shortest_paths();
    unwind();
}
