//! What a check covers, and how hard it tries.

/// Which functions must refine their old selves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum CheckScope {
    /// Those that other modules can call. This is right for any pass.
    #[default]
    Exported,
    /// All of them, with internal variables too. This is right for a pass that sees one function at a time.
    EveryFunction,
    /// `main` alone, whatever it leaves in memory: the module is the whole program.
    Main,
}

/// How hard a [`Checker`](super::Checker) tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Which functions are checked.
    pub scope: CheckScope,
    /// How many inputs are made up for each function.
    pub inputs: u32,
    /// The most instructions for one input. `main`, or a function without parameters, gets the fuel of all its inputs at once.
    pub fuel: u64,
    /// What the made-up inputs follow from.
    pub seed: u64,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self {
            scope: CheckScope::default(),
            inputs: 32,
            fuel: 100_000,
            seed: 0,
        }
    }
}
