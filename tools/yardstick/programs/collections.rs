//! The standard library as everyday code uses it: maps, sorting, iterator chains and indexed loops.
mod workload;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap, VecDeque};

fn edit_distance(a: &[u8], b: &[u8]) -> u32 {
    let mut table = vec![vec![0_u32; b.len() + 1]; a.len() + 1];
    for i in 0..=a.len() {
        for j in 0..=b.len() {
            table[i][j] = if i == 0 || j == 0 {
                (i + j) as u32
            } else {
                (table[i - 1][j - 1] + u32::from(a[i - 1] != b[j - 1]))
                    .min(table[i - 1][j] + 1)
                    .min(table[i][j - 1] + 1)
            };
        }
    }
    table[a.len()][b.len()]
}

fn farthest(edges: &[Vec<(usize, u32)>]) -> Option<u32> {
    let mut distances = vec![None; edges.len()];
    let mut queue = BinaryHeap::from([Reverse((0, 0))]);
    while let Some(Reverse((distance, node))) = queue.pop() {
        if distances[node].is_none() {
            distances[node] = Some(distance);
            queue.extend(
                edges[node]
                    .iter()
                    .map(|&(next, length)| Reverse((distance + length, next))),
            );
        }
    }
    distances.into_iter().flatten().max()
}

fn main() {
    let mut random = workload::Random::new();
    let text = random.text(4 << 20);
    let mut counts: HashMap<&str, usize> = HashMap::new();
    text.split_whitespace()
        .for_each(|word| *counts.entry(word).or_default() += 1);
    let mut ranked: Vec<_> = counts.into_iter().collect();
    ranked.sort_by_key(|&(word, count)| (Reverse(count), word));
    println!("{:?}", &ranked[..3]);

    let mut numbers: Vec<u32> = (0..1_000_000).map(|_| random.next() % 1_000_000).collect();
    let mut tree = BTreeMap::new();
    for pair in numbers[..400_000].chunks_exact(2) {
        tree.insert(pair[0], pair[1]);
        tree.remove(&pair[1]);
    }
    println!(
        "{}",
        tree.range(1000..900_000).filter(|(key, value)| key < value).count()
    );

    for round in 0..40 {
        let dot = numbers
            .iter()
            .zip(&numbers[round..])
            .fold(0_u32, |sum, (a, b)| sum.wrapping_add(a ^ b));
        let rises = numbers
            .windows(2)
            .filter(|pair| pair[0] + (round as u32) < pair[1])
            .count();
        print!("{} ", dot as usize + rises);
    }
    let mut window = VecDeque::new();
    for &number in &numbers {
        while window.back().is_some_and(|&last| last < number) {
            window.pop_back();
        }
        window.push_back(number);
    }
    numbers.sort_unstable();
    numbers.dedup();
    println!("{} {}", window.len(), numbers.len());

    let nodes = 50_000;
    let edges: Vec<Vec<_>> = (0..nodes)
        .map(|_| (0..6).map(|_| (random.below(nodes), random.next() % 100)).collect())
        .collect();
    println!("{:?}", farthest(&edges));
    let pieces: Vec<&[u8]> = text.as_bytes().chunks(300).take(200).collect();
    println!(
        "{}",
        pieces
            .windows(2)
            .map(|pair| edit_distance(pair[0], pair[1]))
            .sum::<u32>()
    );
}
