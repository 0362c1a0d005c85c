//! A target of your own, whose addressing modes decide what `address-type-promotion` does.

use std::error::Error;

use swpp_midend::pass::Driver;
use swpp_midend::target::{AddressMode, Target};
use swpp_midend::{pipeline, text};

/// A machine that addresses by a register and either an index or an offset of so many bits.
struct Machine {
    offset_bits: u32,
}

impl Target for Machine {
    fn name(&self) -> &str {
        "machine"
    }

    fn is_legal_address(&self, mode: AddressMode, _bytes: u64) -> bool {
        mode.offset == 0 || mode.scale == 0 && (0..1 << self.offset_bits).contains(&mode.offset)
    }
}

const SOURCE: &str = "
define i32 @hundredth_after(ptr %p, i32 %i) {
  %j = add nsw i32 %i, 100
  %index = sext i32 %j to i64
  %address = getelementptr i32, ptr %p, i64 %index
  %value = load i32, ptr %address
  ret i32 %value
}";

/// The function after the pass, and what the pass said.
fn promote(machine: &Machine) -> Result<String, Box<dyn Error>> {
    let mut module = text::parse(SOURCE)?;
    let report = Driver::new(machine)
        .with_remarks()
        .run(&pipeline::parse("address-type-promotion")?, &mut module)?;
    Ok(format!("; {}\n{}", report.remarks[0], text::print(&module)))
}

fn main() -> Result<(), Box<dyn Error>> {
    for offset_bits in [12, 5] {
        println!(
            "; With offsets of {offset_bits} bits:\n{}",
            promote(&Machine { offset_bits })?
        );
    }
    Ok(())
}

#[test]
fn the_offset_must_fit() {
    assert!(promote(&Machine { offset_bits: 12 }).unwrap().contains("add nsw i64"));
    assert!(
        promote(&Machine { offset_bits: 5 })
            .unwrap()
            .contains("would not fit the addressing mode")
    );
}
