//! How far loops are unrolled.

/// The options of [`LoopUnroll`](super::LoopUnroll).
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LoopUnrollOptions {
    /// The [size](crate::analysis::cost) that a loop may have when it is unrolled in full, in place of the target's figure.
    pub full_size: Option<u32>,
    /// The size that the body of a partly unrolled loop may have. With 0, only a pragma unrolls in part.
    /// A loop that is known to be long gets twice this and twice the factor, and one whose count varies gets half.
    pub partial_size: u32,
    /// The most iterations in such a body.
    pub max_factor: u32,
    /// The size that the body may have where a loop hands values along a chain of phis. Unrolled by the length
    /// of the chain, it needs no moves between registers. Where the chain only delays integers, that body is repeated
    /// `max_factor` times. With 0 this is not done.
    pub rotation_size: u32,
}

impl Default for LoopUnrollOptions {
    fn default() -> Self {
        Self {
            full_size: None,
            partial_size: 0,
            max_factor: 4,
            rotation_size: 0,
        }
    }
}
