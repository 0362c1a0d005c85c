//! The command line.

use clap::Parser;
use swpp_midend::{pass::Driver, pipeline, target, text};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Args {
    input: String,
    #[arg(short, default_value = "-")]
    o: String,
    #[arg(short = 'O')]
    level: Option<u8>,
    #[arg(short)]
    j: Option<usize>,
    #[arg(long)]
    passes: Option<String>,
    #[arg(long)]
    target: Option<String>,
    #[arg(long)]
    verify_each: bool,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args = Args::parse();
    rayon::ThreadPoolBuilder::new().num_threads(args.j.unwrap_or(1)).use_current_thread().build_global()?;
    let mut module = text::parse(std::fs::read(&args.input)?).map_err(|error| error.to_string())?;
    let target = args.target.and_then(|name| target::by_name(&name)).unwrap_or(target::for_triple(&module.ctx.triple));
    let passes = match args.level {
        Some(1) => pipeline::o1(target),
        Some(_) => pipeline::o2(target),
        None => pipeline::parse(&args.passes.unwrap_or_default())?,
    };
    let mut driver = Driver::new(target);
    driver.options.verify_each = args.verify_each;
    driver.run(&passes, &mut module).map_err(|error| error.to_string())?;
    match &*args.o {
        "-" => text::write(&module, std::io::stdout().lock())?,
        path => text::write(&module, std::fs::File::create(path)?)?,
    }
    Ok(())
}
