//! Tries a pipeline on generated programs, and prints the first failure, shrunk, as a `.ll` file.
//!
//! `cargo run --features testing --example try_passes -- PIPELINE [COUNT [FIRST_SEED [TARGET [SHAPES [LAYOUT]]]]]`
//!
//! `PIPELINE` is `O1`, `O2` or names between commas. `SHAPES`, such as `Floats,Loop`, is what programs are rich in; by
//! default or if empty, what the named passes act on. `LAYOUT` is such as `Big32`. With a count of 0, the first
//! seed's program is printed.

use swpp_midend::testing::{Layout, PassTest, Shape};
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
    let mut test = PassTest::new(passes).on(target);
    if !arg(5, "").is_empty() || matches!(arg(1, "O2"), "O1" | "O2") {
        let shape = |name| Shape::ALL.iter().copied().find(|shape| format!("{shape:?}") == name);
        let shapes: Option<Vec<_>> = arg(5, "").split_terminator(',').map(shape).collect();
        test = test.focused_on(&shapes.ok_or_else(|| format!("the shapes are {:?}", Shape::ALL))?);
    }
    let layout = Layout::ALL
        .iter()
        .find(|layout| format!("{layout:?}") == arg(6, "Little64"));
    test.generator.layout = *layout.ok_or_else(|| format!("the layouts are {:?}", Layout::ALL))?;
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
