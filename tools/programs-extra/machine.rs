//! A workload for enums, `Result`, slices and iterator chains: a lexer, a stack machine and some arithmetic.

#[derive(Clone, Debug, PartialEq)]
enum Word {
    Number(i64),
    Name(String),
    Block(Vec<Word>),
}

#[derive(Debug)]
enum Fault {
    Empty,
    Unknown(String),
    Mismatch(u8),
}

fn parse(chars: &mut std::iter::Peekable<std::str::Chars<'_>>) -> Vec<Word> {
    let mut words = Vec::new();
    while let Some(c) = chars.next() {
        match c {
            ' ' => {}
            '[' => words.push(Word::Block(parse(chars))),
            ']' => break,
            _ => {
                let rest = std::iter::from_fn(|| chars.next_if(|c| c.is_alphanumeric()));
                let text: String = std::iter::once(c).chain(rest).collect();
                words.push(text.parse().map_or(Word::Name(text), Word::Number));
            }
        }
    }
    words
}

#[derive(Default)]
struct Machine<'a> {
    numbers: Vec<i64>,
    blocks: Vec<&'a [Word]>,
}

impl<'a> Machine<'a> {
    fn pop(&mut self) -> Result<i64, Fault> {
        self.numbers.pop().ok_or(Fault::Empty)
    }

    fn run(&mut self, words: &'a [Word]) -> Result<(), Fault> {
        for word in words {
            match word {
                Word::Number(number) => self.numbers.push(*number),
                Word::Block(block) => self.blocks.push(block),
                Word::Name(name) if name == "times" => {
                    let block = self.blocks.pop().ok_or(Fault::Mismatch(1))?;
                    (0..self.pop()?).try_for_each(|_| self.run(block))?;
                }
                Word::Name(name) => {
                    let (b, a) = (self.pop()?, self.pop()?);
                    match name.as_str() {
                        "+" => self.numbers.push(a.wrapping_add(b)),
                        "*" => self.numbers.push(a.wrapping_mul(b)),
                        "%" => self.numbers.push(a.checked_rem(b).ok_or(Fault::Mismatch(2))?),
                        "swap" => self.numbers.extend([b, a]),
                        "over" => self.numbers.extend([a, b, a]),
                        _ => return Err(Fault::Unknown(name.clone())),
                    }
                }
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
struct Body {
    at: [f64; 3],
    speed: [f64; 3],
}

fn orbit() -> f64 {
    let mut bodies: Vec<Body> =
        (1..9).map(f64::from).map(|n| Body { at: [n, n * n % 7.0, 3.0 / n], ..Body::default() }).collect();
    for _ in 0..3000 {
        for first in 0..bodies.len() {
            let (this, others) = bodies[first..].split_first_mut().unwrap();
            for other in others {
                let gap: [f64; 3] = std::array::from_fn(|axis| this.at[axis] - other.at[axis]);
                let square = gap.iter().map(|d| d * d).sum::<f64>() + 0.1;
                for ((ours, theirs), d) in this.speed.iter_mut().zip(&mut other.speed).zip(gap) {
                    *ours -= d * 0.01 / (square * square.sqrt());
                    *theirs += d * 0.01 / (square * square.sqrt());
                }
            }
        }
        bodies.iter_mut().for_each(|body| body.at.iter_mut().zip(body.speed).for_each(|(at, v)| *at += v * 0.01));
    }
    bodies.iter().flat_map(|body| body.at).map(f64::abs).sum()
}

fn edit_distance(a: &[u8], b: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for (i, x) in a.iter().enumerate() {
        let mut corner = std::mem::replace(&mut row[0], i + 1);
        for (j, y) in b.iter().enumerate() {
            let best = (corner + usize::from(x != y)).min(row[j] + 1).min(row[j + 1] + 1);
            corner = std::mem::replace(&mut row[j + 1], best);
        }
    }
    row[b.len()]
}

fn main() {
    for source in ["0 1 400 [200 [swap over + 3 * 1000003 %] times] times", "1 0 %", "1 2 what", "+"] {
        let (words, mut machine) = (parse(&mut source.chars().peekable()), Machine::default());
        match machine.run(&words) {
            Ok(()) => println!("{:?}", machine.numbers),
            Err(Fault::Unknown(name)) => println!("unknown: {name}"),
            Err(Fault::Mismatch(code)) => println!("mismatch {code}"),
            Err(fault) => println!("{fault:?}"),
        }
    }
    let [a, b] = [17u32, 29].map(|step| (0..1000).map(|i| (i * i / step % 5) as u8).collect::<Vec<_>>());
    println!("{:.6} {}", orbit(), edit_distance(&a, &b));
}
