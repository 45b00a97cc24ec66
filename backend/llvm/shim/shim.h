// Types that cross between the shim and Rust. src/ffi.rs mirrors them.
#pragma once

#include "llvm/ADT/StringRef.h"

// Borrowed bytes.
struct Span {
    const char *data;
    size_t size;

    llvm::StringRef str() const { return {data, size}; }
};

// A Rust `Vec<u8>` that the shim appends to.
struct Sink {
    void *vector;
    void (*append)(void *vector, Span bytes);

    void write(llvm::StringRef bytes) const { append(vector, {bytes.data(), bytes.size()}); }
};
