//! Moving the lanes of a vector to and from memory.

use crate::ir::{Align, Attr, Attribute, Cursor, Flags, Inst, MdSet, MemoryEffects, MemoryKind, ModRef, Type, Value};
use crate::transform::utils::fold::shuffle;

/// Writes accesses that all make the same promises.
pub(super) struct AccessWriter<'a, 'c> {
    pub cursor: &'a mut Cursor<'c>,
    pub align: Align,
    pub metadata: MdSet,
}

impl AccessWriter<'_, '_> {
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        let load = self.cursor.load(ty, address, self.align);
        self.cursor.func.set_metadata(load, self.metadata);
        load.into()
    }

    pub fn store(&mut self, value: Value, address: Value) {
        let store = self.cursor.store(value, address, self.align);
        self.cursor.func.set_metadata(store, self.metadata);
    }

    /// An even number of neighbouring elements. The last `unread`, at most half, are poison and are not touched.
    pub fn load_all_but(&mut self, element: Type, count: u32, unread: u32, address: Value) -> Value {
        let ctx = self.cursor.ctx;
        if unread == 0 {
            return self.load(ctx.vector_type(element, count), address);
        }
        // Two halves that overlap are as quick to load as the whole.
        let half = count / 2;
        let ty = ctx.vector_type(element, half);
        let low = self.load(ty, address);
        let offset = u64::from(half - unread) * ctx.store_size(element).unwrap_or_default();
        let address = self.cursor.ptr_offset(address, offset as i64, Flags::empty());
        self.align = self.align.at_offset(offset);
        let high = self.load(ty, address);
        let pick = |lane: u32| Some(if lane < half { lane } else { lane + unread }).filter(|&it| it < count);
        shuffle(self.cursor, low, Some(high), (0..count).map(pick))
    }

    /// A vector with a lane from each address.
    pub fn gather(&mut self, element: Type, addresses: &[Value]) -> Value {
        let ctx = self.cursor.ctx;
        let mut vector = ctx.poison(ctx.vector_type(element, addresses.len() as u32));
        for (lane, &address) in (0..).zip(addresses) {
            let scalar = self.load(element, address);
            vector = self.cursor.insert_element(vector, scalar, lane);
        }
        vector
    }

    /// Stores each lane at its address, from the first to the last.
    pub fn scatter(&mut self, vector: Value, addresses: &[Value]) {
        for (lane, &address) in (0..).zip(addresses) {
            let scalar = self.cursor.extract_element(vector, lane);
            self.store(scalar, address);
        }
    }

    /// Loads the lanes of `mask`. The others are zero.
    pub fn masked_load(&mut self, ty: Type, address: Value, mask: Value) -> Value {
        let others = self.cursor.ctx.zero(ty);
        self.masked_call(ModRef::READ, ty, &[address, mask, others]).into()
    }

    /// Stores the lanes of `mask`.
    pub fn masked_store(&mut self, value: Value, address: Value, mask: Value) {
        let ty = self.cursor.type_of(value);
        self.masked_call(ModRef::WRITE, ty, &[value, address, mask]);
    }

    fn masked_call(&mut self, effect: ModRef, vector: Type, args: &[Value; 3]) -> Inst {
        let ctx = self.cursor.ctx;
        let (operation, ret, address) = if effect.writes() {
            ("store", Type::VOID, 1)
        } else {
            ("load", vector, 0)
        };
        let params = args.map(|arg| self.cursor.type_of(arg));
        let element = ctx.scalar_type(vector);
        let name = format!(
            "llvm.masked.{operation}.v{}{}{}.p{}",
            ctx.member_count(vector).unwrap_or_default(),
            if element.is_float() { 'f' } else { 'i' },
            ctx.bit_size(element).unwrap_or_default(),
            params[address].address_space().unwrap_or_default(),
        );
        let signature = ctx.edit_signature(ctx.plain_signature(ret, &params), |data| {
            let flags = [
                Attr::NoCallback,
                Attr::NoFree,
                Attr::NoSync,
                Attr::NoUnwind,
                Attr::WillReturn,
            ];
            let memory = Attribute::Memory(MemoryEffects::only(MemoryKind::Argument, effect));
            data.attrs = ctx.attr_set(flags.into_iter().map(Attribute::from).chain([memory]));
            data.set_param(address, ctx.attr_set([Attribute::NoCapture]));
        });
        let call = self.cursor.call(ctx.declare_function(&name, signature), args);
        let op = self.cursor.func.op(call);
        if let Some(site) = op.signature() {
            let align = ctx.attr_set([Attribute::Align(self.align)]);
            let site = ctx.edit_signature(site, |data| data.set_param(address, align));
            self.cursor.func.set_op(call, op.with_signature(site));
        }
        call
    }
}
