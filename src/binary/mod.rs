//! A compact stored form of a module, for caches and for handing modules between processes.
//!
//! A file is a header, which holds a magic number, a version, a length and a checksum, and then tables in
//! [postcard](https://docs.rs/postcard)'s encoding. The tables have types of their own, apart from the layout in
//! memory, so files stay readable when that changes. Equal modules give equal bytes.
//!
//! ```
//! use swpp_midend::{binary, text};
//!
//! let module = text::parse("define i32 @one() {\n  ret i32 1\n}")?;
//! let bytes = binary::save(&module);
//! assert!(binary::load(&bytes)?.function("one").is_some());
//! assert_eq!(binary::load(&bytes[..20]).unwrap_err(), binary::LoadError::Truncated);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Module`] implements serde's traits, as these same bytes.

mod load;
mod save;
mod stored;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::ir::{self, Module};

/// The version of the format that [`save`] writes. [`load`] reads this and every earlier one.
pub const VERSION: u32 = 2;

/// No text starts with its first byte, and a transfer that changes line endings spoils its last two.
const MAGIC: [u8; 8] = *b"\x89SWPP\x1a\r\n";

/// Why bytes could not be loaded as a module.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// They do not start with the magic number.
    #[error("this is not a stored module")]
    NotAModule,
    /// They are in this later version of the format.
    #[error("this module is stored in version {0} of the format, and this release reads up to version {VERSION}")]
    Newer(u32),
    /// They end before the module does.
    #[error("this stored module is cut short")]
    Truncated,
    /// They are not what was saved.
    #[error("this stored module is corrupt: {0}")]
    Corrupt(&'static str),
    /// They hold a module that the verifier rejects, with these findings.
    #[error("this stored module is not valid: {0}")]
    Invalid(String),
}

crate::ir::debug_as_display!(LoadError);

/// Whether `bytes` start as a stored module does, rather than as text.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC[..4])
}

/// The stored form of a module. Only a valid module can be loaded again.
pub fn save(module: &Module) -> Vec<u8> {
    let tables = save::tables(module);
    let length = (tables.len() as u64).to_le_bytes();
    let checksum = checksum(&tables).to_le_bytes();
    [&MAGIC[..], &VERSION.to_le_bytes(), &length, &checksum, &tables].concat()
}

/// Loads and verifies a stored module. Faults in its debug information are kept, as earlier releases stored it unchecked.
pub fn load(bytes: &[u8]) -> Result<Module, LoadError> {
    if !bytes.iter().zip(MAGIC).all(|(&byte, expected)| byte == expected) {
        return Err(if is_binary(bytes) {
            LoadError::Corrupt("its magic number has changed")
        } else {
            LoadError::NotAModule
        });
    }
    let mut rest = bytes;
    take::<{ MAGIC.len() }>(&mut rest)?;
    let version = u32::from_le_bytes(take(&mut rest)?);
    if version > VERSION {
        return Err(LoadError::Newer(version));
    }
    let length = u64::from_le_bytes(take(&mut rest)?);
    let expected = u64::from_le_bytes(take(&mut rest)?);
    if (rest.len() as u64) < length {
        return Err(LoadError::Truncated);
    }
    // A checksum can be forged, so the decoder must stand any bytes. Comparing it last lets tests and fuzzers show that.
    let (module, bodies_are_valid) = load::module(rest, version).map_err(LoadError::Corrupt)?;
    let verdict = ir::verify_module(&module, !bodies_are_valid);
    if version == 0 || rest.len() as u64 != length || checksum(rest) != expected {
        return Err(LoadError::Corrupt("its header does not match its contents"));
    }
    match verdict {
        Err(errors) if !errors.is_debug_info() => Err(LoadError::Invalid(errors.to_string())),
        _ => Ok(module),
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], LoadError> {
    let (field, rest) = bytes.split_first_chunk().ok_or(LoadError::Truncated)?;
    *bytes = rest;
    Ok(*field)
}

/// Each step is a bijection, so a change to any one word is always seen.
fn checksum(bytes: &[u8]) -> u64 {
    let mix = |sum: u64, word: u64| (sum ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    let (words, tail) = bytes.as_chunks();
    words
        .iter()
        .map(|&word| u64::from_le_bytes(word))
        .chain(tail.iter().map(|&byte| byte.into()))
        .fold(1, mix)
}

impl Serialize for Module {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        save(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Module {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        load(&Vec::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
