//! Pages for compiled modules, from chunks that all JITs share.
//!
//! A system limits how many separate mappings a process has. Code is taken from one half of a chunk and data from the
//! other, so that neighbouring modules have the same protections and count as one mapping. It also keeps a module's
//! data within the reach of a relative address from its code.

use std::io;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use bitvec::vec::BitVec;
use region::Protection;

/// The size of each half of a chunk, unless a module needs more. Only what is used takes memory.
const HALF_SIZE: usize = 32 << 20;
/// Both halves together must be within the reach of a relative address.
const HALF_BUDGET: usize = 1 << 30;

struct Chunk {
    allocation: region::Allocation,
    /// Which pages are in use, in the half for code and then in the half for data.
    used: BitVec,
}

// SAFETY: an allocation is only an address and a size, and may be freed on any thread.
unsafe impl Send for Chunk {}

static CHUNKS: Mutex<Vec<Chunk>> = Mutex::new(Vec::new());

impl Chunk {
    fn new(half_pages: usize) -> io::Result<Self> {
        let size = 2 * half_pages * region::page::size();
        Ok(Self {
            allocation: region::alloc(size, Protection::READ_WRITE).map_err(io::Error::other)?,
            used: BitVec::repeat(false, 2 * half_pages),
        })
    }

    fn start(&self) -> usize {
        self.allocation.as_ptr::<u8>().expose_provenance()
    }

    /// The first run of `count` free pages among `pages`.
    fn find(&self, pages: Range<usize>, count: usize) -> Option<Range<usize>> {
        let mut first = pages.start;
        loop {
            first += self.used[first..pages.end].first_zero()?;
            if first + count > pages.end {
                return None;
            }
            match self.used[first..first + count].last_one() {
                Some(taken) => first += taken + 1,
                None => return Some(first..first + count),
            }
        }
    }

    fn take(&mut self, code_pages: usize, data_pages: usize) -> Option<Memory> {
        let half = self.used.len() / 2;
        let code = self.find(0..half, code_pages)?;
        let data = self.find(half..2 * half, data_pages)?;
        let mut claim = |pages: Range<usize>| {
            self.used[pages.clone()].fill(true);
            self.start() + pages.start * region::page::size()..self.start() + pages.end * region::page::size()
        };
        Some(Memory {
            code: claim(code),
            data: claim(data),
        })
    }
}

/// The addresses of one module's pages. All are zero and writable at first.
pub(super) struct Memory {
    pub code: Range<usize>,
    pub data: Range<usize>,
}

impl Memory {
    pub fn new(code_size: usize, data_size: usize) -> io::Result<Self> {
        if code_size.max(data_size) > HALF_BUDGET {
            return Err(io::Error::other("the module has over 1 GiB of code or of data"));
        }
        let page_size = region::page::size();
        let code_pages = code_size.div_ceil(page_size).max(1);
        let data_pages = data_size.div_ceil(page_size);
        let mut chunks = CHUNKS.lock().unwrap_or_else(PoisonError::into_inner);
        let memory = match chunks.iter_mut().find_map(|chunk| chunk.take(code_pages, data_pages)) {
            Some(memory) => memory,
            None => {
                let chunk = chunks.push_mut(Chunk::new(code_pages.max(data_pages).max(HALF_SIZE / page_size))?);
                chunk.take(code_pages, data_pages).expect("a new chunk has room")
            }
        };
        drop(chunks);
        protect(&memory.code, Protection::READ_WRITE)?;
        #[cfg(not(target_os = "linux"))]
        for pages in [&memory.code, &memory.data] {
            // SAFETY: the pages are this module's own, and writable.
            unsafe { std::ptr::with_exposed_provenance_mut::<u8>(pages.start).write_bytes(0, pages.len()) };
        }
        Ok(memory)
    }

    /// Copies bytes in, before [`Self::make_executable`].
    pub fn write(&mut self, address: usize, bytes: &[u8]) {
        let holds = |pages: &Range<usize>| pages.start <= address && address + bytes.len() <= pages.end;
        assert!(
            holds(&self.code) || holds(&self.data),
            "a write must be to the module's own pages"
        );
        // SAFETY: the pages are this module's own and writable, and no code of it runs yet.
        unsafe {
            std::ptr::with_exposed_provenance_mut::<u8>(address).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
    }

    pub fn make_executable(&self) -> io::Result<()> {
        #[cfg(target_arch = "aarch64")]
        {
            unsafe extern "C" {
                fn __clear_cache(start: usize, end: usize);
            }
            // SAFETY: the pages are mapped.
            unsafe { __clear_cache(self.code.start, self.code.end) };
        }
        protect(&self.code, Protection::READ_EXECUTE)
    }
}

fn protect(pages: &Range<usize>, protection: Protection) -> io::Result<()> {
    let start = std::ptr::with_exposed_provenance::<u8>(pages.start);
    // SAFETY: the pages belong to one module, which nothing else uses yet.
    unsafe { region::protect(start, pages.len(), protection) }.map_err(io::Error::other)
}

impl Drop for Memory {
    fn drop(&mut self) {
        // This gives the memory back and leaves zeros, without splitting the mapping.
        #[cfg(target_os = "linux")]
        for pages in [&self.code, &self.data].into_iter().filter(|pages| !pages.is_empty()) {
            // SAFETY: the pages belong to this module alone, which is gone.
            if unsafe {
                libc::madvise(
                    std::ptr::with_exposed_provenance_mut(pages.start),
                    pages.len(),
                    libc::MADV_DONTNEED,
                )
            } != 0
            {
                // Pages that may not be zero are never given out again.
                return;
            }
        }
        let mut chunks = CHUNKS.lock().unwrap_or_else(PoisonError::into_inner);
        let holds_code = |chunk: &Chunk| chunk.allocation.as_range().contains(&self.code.start);
        let index = chunks
            .iter()
            .position(holds_code)
            .expect("a chunk stays while it is in use");
        let chunk = &mut chunks[index];
        for pages in [&self.code, &self.data] {
            let first = (pages.start - chunk.start()) / region::page::size();
            chunk.used[first..][..pages.len() / region::page::size()].fill(false);
        }
        // The first chunk is kept, for programs that make and drop one module after another.
        if index > 0 && chunk.used.not_any() {
            chunks.remove(index);
        }
    }
}
