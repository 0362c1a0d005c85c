//! Accesses that a change has invented, though they make no difference to any value.
//!
//! An input's buffer might have ended wherever the first run stopped touching it, and another thread or a read-only
//! page might own each byte that the first run did not write.

use crate::interp::object::{Object, Origin, Touch};

/// Compares what two runs have done to one of the input's buffers.
pub(super) fn compare(old: &Object, new: &Object) -> Result<(), String> {
    // A buffer that has been freed has lost its record.
    let (Origin::Input(position), Origin::Input(_)) = (old.origin, new.origin) else {
        return Ok(());
    };
    let is_there = |touch: &Touch| !touch.is_empty();
    let start = old.touched.iter().position(is_there).unwrap_or(0);
    let end = old.touched.iter().rposition(is_there).map_or(0, |last| last + 1);
    for (offset, (was, is)) in old.touched.iter().zip(&new.touched).enumerate() {
        if is_there(is) && !(start..end).contains(&offset) {
            return Err(format!(
                "it now relies on byte {offset} of buffer{position}, which need not exist"
            ));
        }
        if is.contains(Touch::WRITTEN) && !was.intersects(Touch::WRITTEN | Touch::WRITABLE) {
            return Err(format!(
                "it now writes byte {offset} of buffer{position}, which it left alone"
            ));
        }
    }
    Ok(())
}
