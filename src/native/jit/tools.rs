//! Tells the unwinder, `gdb` and `perf` of code that no file holds. All three are for systems that use ELF.

use std::fmt::Write as _;
use std::io::Write as _;

/// The unwinder's knowledge of one `.eh_frame`, which ends when this is dropped.
pub(super) struct Frames {
    /// What was registered.
    addresses: Vec<usize>,
}

#[cfg(unix)]
unsafe extern "C" {
    fn __register_frame(entry: usize);
    fn __deregister_frame(entry: usize);
}

impl Frames {
    /// # Safety
    ///
    /// `table` must have been loaded at `address`, with a zero word after it, and stay there until this is dropped.
    pub unsafe fn register(address: usize, table: &[u8]) -> Self {
        // GCC's unwinder takes a whole table, and LLVM's one function's entry at a time.
        let addresses = if cfg!(all(target_os = "linux", target_env = "gnu")) {
            vec![address]
        } else {
            function_entries(table)
                .into_iter()
                .map(|offset| address + offset)
                .collect()
        };
        #[cfg(unix)]
        for &address in &addresses {
            // SAFETY: the caller has promised that it is a valid entry.
            unsafe { __register_frame(address) };
        }
        Self { addresses }
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        #[cfg(unix)]
        for &address in &self.addresses {
            // SAFETY: it was registered, and is still there.
            unsafe { __deregister_frame(address) };
        }
    }
}

/// Each entry starts with its length, and then with zero if it is one that several functions share.
fn function_entries(table: &[u8]) -> Vec<usize> {
    let word = |at: usize| Some(u32::from_le_bytes(*table.get(at..)?.first_chunk()?));
    let mut entries = Vec::new();
    let mut offset = 0;
    while let Some(length) = word(offset) {
        if word(offset + 4).is_some_and(|common_entry| common_entry != 0) {
            entries.push(offset);
        }
        offset += 4 + length as usize;
    }
    entries
}

/// Adds the address, size and name of each function to this process's map for `perf`.
pub(super) fn add_to_perf_map<'a>(functions: impl Iterator<Item = (usize, u64, &'a str)>) -> std::io::Result<()> {
    let mut lines = String::new();
    for (address, size, name) in functions {
        _ = writeln!(lines, "{address:x} {size:x} {}", name.replace('\n', " "));
    }
    let path = format!("/tmp/perf-{}.map", std::process::id());
    std::fs::File::options()
        .append(true)
        .create(true)
        .open(path)?
        .write_all(lines.as_bytes())
}

/// GDB's interface for JITs: a list of object files in memory, and a function at which it stops to read the list.
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod gdb {
    use std::ptr::null_mut;
    use std::sync::{Mutex, PoisonError};

    // Weak, so that a program can have another JIT that defines them too.
    std::arch::global_asm!(
        ".pushsection .text.__jit_debug_register_code, \"ax\", %progbits",
        ".weak __jit_debug_register_code",
        ".type __jit_debug_register_code, %function",
        ".p2align 2",
        "__jit_debug_register_code: ret",
        ".size __jit_debug_register_code, . - __jit_debug_register_code",
        ".popsection",
        ".pushsection .data.__jit_debug_descriptor, \"aw\", %progbits",
        ".weak __jit_debug_descriptor",
        ".type __jit_debug_descriptor, %object",
        ".p2align 3",
        "__jit_debug_descriptor: .long 1, 0, 0, 0, 0, 0",
        ".size __jit_debug_descriptor, 24",
        ".popsection",
    );

    #[repr(C)]
    struct Entry {
        next: *mut Entry,
        previous: *mut Entry,
        file: *const u8,
        size: u64,
    }

    #[repr(C)]
    struct Descriptor {
        version: u32,
        action: u32,
        changed: *mut Entry,
        first: *mut Entry,
    }

    const ADDED: u32 = 1;
    const REMOVED: u32 = 2;

    unsafe extern "C" {
        static mut __jit_debug_descriptor: Descriptor;
        fn __jit_debug_register_code();
    }

    static LIST: Mutex<()> = Mutex::new(());

    /// An object file in the debugger's list.
    pub struct DebugFile {
        entry: *mut Entry,
        _file: Vec<u8>,
    }

    // SAFETY: the entry is touched only under the lock.
    unsafe impl Send for DebugFile {}

    impl DebugFile {
        pub fn register(file: Vec<u8>) -> Self {
            let _guard = LIST.lock().unwrap_or_else(PoisonError::into_inner);
            let descriptor = &raw mut __jit_debug_descriptor;
            // SAFETY: the lock guards the list, whose entries are alive while they are in it.
            unsafe {
                let entry = Box::into_raw(Box::new(Entry {
                    next: (*descriptor).first,
                    previous: null_mut(),
                    file: file.as_ptr(),
                    size: file.len() as u64,
                }));
                if let Some(next) = (*entry).next.as_mut() {
                    next.previous = entry;
                }
                (*descriptor).first = entry;
                (*descriptor).changed = entry;
                (*descriptor).action = ADDED;
                __jit_debug_register_code();
                Self { entry, _file: file }
            }
        }
    }

    impl Drop for DebugFile {
        fn drop(&mut self) {
            let _guard = LIST.lock().unwrap_or_else(PoisonError::into_inner);
            let descriptor = &raw mut __jit_debug_descriptor;
            // SAFETY: as above; the entry came from a box, and is freed only once it is out of the list.
            unsafe {
                let Entry { next, previous, .. } = *self.entry;
                match previous.as_mut() {
                    Some(previous) => previous.next = next,
                    None => (*descriptor).first = next,
                }
                if let Some(next) = next.as_mut() {
                    next.previous = previous;
                }
                (*descriptor).changed = self.entry;
                (*descriptor).action = REMOVED;
                __jit_debug_register_code();
                drop(Box::from_raw(self.entry));
            }
        }
    }
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod gdb {
    pub struct DebugFile;

    impl DebugFile {
        pub fn register(_file: Vec<u8>) -> Self {
            Self
        }
    }
}

pub(super) use gdb::DebugFile;
