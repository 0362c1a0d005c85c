//! The envelope in which a target hands its own passes to the standard pipelines.

use std::any::Any;

/// The passes that a target adds to the standard pipelines; see [`Target::extensions`](super::Target::extensions).
///
/// Start from the default, which adds nothing, and fill it with [`Self::at`], [`Self::around`] and [`Self::naming`].
#[derive(Default)]
pub struct Extensions {
    /// Passes are built on targets, so only `crate::pass` knows this type, and the public methods are there.
    contents: Option<Box<dyn Any>>,
}

impl Extensions {
    pub(crate) fn contents<T: Any>(&self) -> Option<&T> {
        self.contents.as_ref()?.downcast_ref()
    }

    pub(crate) fn contents_mut<T: Any + Default>(&mut self) -> &mut T {
        let contents = self.contents.get_or_insert_with(|| Box::new(T::default()));
        contents.downcast_mut().expect("extensions hold one type only")
    }
}
