//! Reads the `.ll` file that is named, optimises it and prints it.
use swpp_midend::{pipeline, target, text};

pub(crate) fn optimize(path: &str) -> Result<String, Box<dyn std::error::Error>> {
    let mut module = text::parse(std::fs::read(path)?)?;
    pipeline::o2(target::for_triple(&module.ctx.triple)).run(&mut module)?;
    Ok(text::print(&module))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    print!("{}", optimize(&std::env::args().nth(1).ok_or("name a .ll file")?)?);
    Ok(())
}
