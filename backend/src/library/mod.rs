//! Defines the builtins that a module declares, from the pieces in `cruller-builtins`.
//!
//! The library stores few overloads. `resolve` finds the stored function that can serve a symbol, and `adapter` builds
//! the overload from it; `generate` writes the families that need no stored function, and `c_math` the functions
//! of C. All of that is gathered in a module of its own, so that the program's module, which may be large, is linked
//! only once, and so that the program's own functions never capture the library's calls.

mod adapter;
mod c_math;
mod generate;
mod relax;
mod resolve;

use cruller_builtins::Piece;
use cruller_llvm::bitcode::merge;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::{Linkage, Module};
use inkwell::types::FunctionType;
use inkwell::values::FunctionValue;
use rustc_hash::FxHashSet;

use crate::Error;

/// Defines every builtin that `module` declares. Intrinsics and unknown functions stay declarations.
pub fn link(module: &Module) -> Result<(), Error> {
    relax::rename(module);
    relax::mark_roots(module);
    c_math::claim(module);
    let library = module.get_context().create_module("library");
    library.set_triple(&module.get_triple());
    library.set_data_layout(&module.get_data_layout());

    let mut tried = FxHashSet::default();
    let mut wanted = new_declarations(module, &mut tried);
    while !wanted.is_empty() {
        for (symbol, ty) in wanted {
            define(&library, &symbol, ty)?;
        }
        wanted = new_declarations(&library, &mut tried);
    }

    for function in library.get_functions().filter(|&function| is_defined(function)) {
        let is_wanted = |own: FunctionValue| !is_defined(own) && own.get_type() == function.get_type();
        let exported = module.get_function(&function.get_name().to_string_lossy()).is_some_and(is_wanted);
        function.set_linkage(if exported { Linkage::External } else { Linkage::Internal });
    }
    // The program may define one of the library's variables itself.
    merge(module, library).map_err(Error::in_input)
}

fn new_declarations<'c>(module: &Module<'c>, tried: &mut FxHashSet<String>) -> Vec<(String, FunctionType<'c>)> {
    let declared = module.get_functions().filter(|&function| !is_defined(function) && function.get_intrinsic_id() == 0);
    declared
        .map(|function| (function.get_name().to_string_lossy().into_owned(), function.get_type()))
        .filter(|(symbol, _)| tried.insert(symbol.clone()))
        .collect()
}

fn define<'c>(library: &Module<'c>, symbol: &str, ty: FunctionType<'c>) -> Result<(), Error> {
    let Some(source) = resolve::resolve(symbol) else {
        generate::define(library, symbol, ty);
        c_math::define(library, symbol, ty);
        return Ok(());
    };
    let (stored, lanes) = (load(library, source.piece)?, source.lanes.as_ref());
    if symbol != source.piece.symbol && adapter::fits(ty, stored.get_type(), lanes) {
        let overload = library.get_function(symbol).unwrap_or_else(|| library.add_function(symbol, ty, None));
        adapter::build(library, overload, stored, lanes);
    }
    Ok(())
}

/// Gives a piece's function, and first adds it to `library` if it is not there.
fn load<'c>(library: &Module<'c>, piece: Piece) -> Result<FunctionValue<'c>, Error> {
    let defined = || library.get_function(piece.symbol).filter(|&function| is_defined(function));
    let damaged = || Error::Bug(format!("the library's copy of {} is damaged", piece.symbol));
    if let Some(function) = defined() {
        return Ok(function);
    }
    let buffer = MemoryBuffer::create_from_memory_range(piece.bitcode, "");
    let module = Module::parse_bitcode_from_buffer(&buffer, library.get_context()).map_err(|_| damaged())?;
    module.set_triple(&library.get_triple());
    module.set_data_layout(&library.get_data_layout());
    merge(library, module)?;
    defined().ok_or_else(damaged)
}

fn is_defined(function: FunctionValue) -> bool {
    function.get_first_basic_block().is_some()
}
