mod workload;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
enum State {
    Open,
    Sent { day: u16, weight: f64 },
    Lost(String),
}

#[derive(Serialize, Deserialize)]
struct Order {
    id: u64,
    note: Option<String>,
    state: State,
    prices: Vec<f32>,
    counts: BTreeMap<String, i32>,
}

fn main() {
    let mut random = workload::Random::new();
    let text = random.text(100_000);
    let lines: Vec<&str> = text.lines().collect();
    let orders: Vec<Order> = (0..20_000)
        .map(|id| {
            let line = lines[random.below(lines.len())];
            let state = match random.below(3) {
                0 => State::Open,
                1 => State::Sent {
                    day: random.next() as u16,
                    weight: f64::from(random.next()) / 977.0,
                },
                _ => State::Lost(format!("\"{line}\"\n")),
            };
            let prices = (0..random.below(8))
                .map(|_| random.below(10_000) as f32 / 100.0)
                .collect();
            let counts = line
                .split(' ')
                .take(4)
                .map(|word| (word.to_owned(), random.next() as i32))
                .collect();
            Order {
                id,
                note: (id % 3 == 0).then(|| line.to_owned()),
                state,
                prices,
                counts,
            }
        })
        .collect();
    for _ in 0..3 {
        let compact = serde_json::to_string(&orders).unwrap();
        let typed: Vec<Order> = serde_json::from_str(&compact).unwrap();
        let pretty = serde_json::to_vec_pretty(&typed).unwrap();
        let value: serde_json::Value = serde_json::from_slice(&pretty).unwrap();
        workload::report("json", value.to_string().as_bytes());
    }
}
