//! Thread-local variables of compiled modules. The system's own are fixed when a program is loaded, so compiled code
//! asks [`address`] for its thread's copy, which is made on first use.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::host;

/// How each thread gets its copy.
pub(super) enum Template {
    /// From a section of a compiled module: `size` bytes, of which the first lie at `address` and the rest are zero.
    Section {
        address: usize,
        initialized: usize,
        size: usize,
        align: usize,
    },
    /// It is a variable of the process, with this name.
    Process(String),
}

/// What the symbol of a thread-local variable stands for in compiled code.
pub(super) struct Variable {
    pub template: Arc<Template>,
    pub offset: usize,
}

struct ThreadCopy {
    /// It keeps the template's address, which is the key, from being used again.
    template: Weak<Template>,
    address: usize,
    /// A raw pointer, since compiled code writes through its own.
    storage: *mut [u8],
}

impl ThreadCopy {
    fn new(template: &Arc<Template>) -> Self {
        let mut bytes = Vec::new();
        let address = match **template {
            Template::Process(ref name) => host::lookup(name).unwrap_or(0),
            Template::Section {
                address,
                initialized,
                size,
                align,
            } => {
                bytes = vec![0u8; size + align];
                let padding = bytes.as_ptr().align_offset(align);
                // SAFETY: the module is alive, since code is using its variable, and nothing writes to the template.
                let initial =
                    unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(address), initialized) };
                bytes[padding..][..initialized].copy_from_slice(initial);
                bytes.as_mut_ptr().expose_provenance() + padding
            }
        };
        Self {
            template: Arc::downgrade(template),
            address,
            storage: Box::into_raw(bytes.into_boxed_slice()),
        }
    }
}

impl Drop for ThreadCopy {
    fn drop(&mut self) {
        // SAFETY: it came from a box, and either its thread or its module is gone.
        drop(unsafe { Box::from_raw(self.storage) });
    }
}

thread_local! {
    static COPIES: RefCell<FxHashMap<*const Template, ThreadCopy>> = RefCell::default();
}

pub(super) extern "C" fn address(variable: &Variable) -> usize {
    let template = &variable.template;
    let start = COPIES.try_with(|copies| {
        let mut copies = copies.borrow_mut();
        if let Some(copy) = copies.get(&Arc::as_ptr(template)) {
            return copy.address;
        }
        // Copies for modules that are gone are freed whenever the table would grow.
        if copies.len() == copies.capacity() {
            copies.retain(|_, copy| copy.template.strong_count() > 0);
        }
        copies
            .entry(Arc::as_ptr(template))
            .or_insert(ThreadCopy::new(template))
            .address
    });
    // A destructor that runs after the table's gets a fresh copy, which is never freed.
    let start = start.unwrap_or_else(|_| std::mem::ManuallyDrop::new(ThreadCopy::new(template)).address);
    start + variable.offset
}
