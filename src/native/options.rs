//! The choices that a user has.

/// How code is generated.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NativeOptions {
    /// Whether Cranelift's own optimiser runs too. It helps IR that has not been optimised; after -O2 it only takes time.
    pub optimize: bool,
    /// The triple of an object file. Without one it is the module's, or else this machine's.
    pub triple: Option<String>,
    /// Whether a JIT lists its functions in `/tmp/perf-PID.map`, where `perf` finds their names.
    pub perf_map: bool,
}
