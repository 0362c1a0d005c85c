//! Looking up stored numbers, none of which is trusted.

/// The error says what is corrupt.
pub(in crate::binary) type Result<T> = std::result::Result<T, &'static str>;

pub(super) const ABSENT: &str = "it mentions an entry that is not there";

#[inline]
pub(super) fn check(holds: bool, otherwise: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(otherwise) }
}

#[inline]
pub(super) fn entry<T: Copy>(table: &[T], id: u32) -> Result<T> {
    table.get(id as usize).copied().ok_or(ABSENT)
}

pub(super) fn entries<T: Copy>(table: &[T], ids: &[u32]) -> Result<Vec<T>> {
    check(ids.iter().all(|&id| (id as usize) < table.len()), ABSENT)?;
    Ok(ids.iter().map(|&id| table[id as usize]).collect())
}

pub(super) fn optional<T: Copy>(table: &[T], id: Option<u32>) -> Result<Option<T>> {
    id.map(|id| entry(table, id)).transpose()
}
