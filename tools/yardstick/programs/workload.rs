//! Deterministic input and a checksum, shared by the workloads.
#![allow(dead_code)]

pub struct Random(u64);

impl Random {
    pub fn new() -> Self {
        Self(0x9e37_79b9_7f4a_7c15)
    }

    pub fn next(&mut self) -> u32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 24) as u32
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.next() as usize % limit
    }

    /// Text that compresses about as well as prose: words with a skewed frequency.
    pub fn text(&mut self, size: usize) -> String {
        let letters = b"eeeetttaaooiinnsshhrdlcumwfgypbv";
        let words: Vec<String> = (0..4096)
            .map(|_| {
                (0..2 + self.below(9))
                    .map(|_| letters[self.below(32)] as char)
                    .collect()
            })
            .collect();
        let mut text = String::new();
        while text.len() < size {
            let range = 2 << self.below(12);
            text += &words[self.below(range)];
            text.push(if self.below(12) == 0 { '\n' } else { ' ' });
        }
        text
    }
}

pub fn report(what: &str, data: &[u8]) {
    let hash = data.iter().fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    println!("{what} {} {hash:016x}", data.len());
}
