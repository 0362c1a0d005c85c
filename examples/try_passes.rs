//! Tries a pipeline on generated programs, and prints the first failure, shrunk, as a `.ll` file.
//!
//! `cargo run --features testing --example try_passes -- PIPELINE [COUNT [FIRST_SEED [TARGET]]]`
//!
//! `PIPELINE` is `O1`, `O2` or names between commas, whose programs are aimed at those passes. With a count of 0, the
//! first seed's program is printed.

use swpp_midend::testing::PassTest;
use swpp_midend::{pipeline, target};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().collect();
    let arg = |position: usize, default| args.get(position).map_or(default, String::as_str);
    let (count, first): (u64, u64) = (arg(2, "200").parse()?, arg(3, "0").parse()?);
    let target = target::by_name(arg(4, "x86-64")).ok_or("no target has this name")?;
    let passes = match arg(1, "O2") {
        "O1" => pipeline::o1(target),
        "O2" => pipeline::o2(target),
        names => pipeline::parse(names)?,
    };
    let test = PassTest::new(passes).on(target);
    let test = if matches!(arg(1, "O2"), "O1" | "O2") { test.focused_on(&[]) } else { test };
    match test.run(first..first + count) {
        Ok(_) if count == 0 => print!("{}", test.generator.seeded(first)),
        Ok(summary) => println!("{summary}"),
        Err(failure) => {
            print!("{failure}");
            std::process::exit(1);
        }
    }
    Ok(())
}
