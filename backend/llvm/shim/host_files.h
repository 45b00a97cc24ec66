// A file system in which every file comes from the request's callback.
#pragma once

#include "request.h"

#include "llvm/Support/VirtualFileSystem.h"

namespace {

namespace vfs = llvm::vfs;
using llvm::Twine;

class HostFile : public vfs::File {
    vfs::Status state;
    Span contents;

public:
    HostFile(vfs::Status state, Span contents) : state(state), contents(contents) {}

    llvm::ErrorOr<vfs::Status> status() override { return state; }
    std::error_code close() override { return {}; }

    llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool, bool) override {
        return llvm::MemoryBuffer::getMemBufferCopy(contents.str(), name);
    }
};

class HostFileSystem : public vfs::FileSystem {
    const Request &request;

public:
    explicit HostFileSystem(const Request &request) : request(request) {}

    llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
        using llvm::sys::fs::file_type;
        std::string name = path.str();
        Entry entry = request.find(request.host, {name.data(), name.size()});
        if (entry.kind == EntryKind::Missing)
            return std::make_error_code(std::errc::no_such_file_or_directory);
        auto type = entry.kind == EntryKind::File ? file_type::regular_file : file_type::directory_file;
        vfs::Status state(name, {0, entry.identity}, {}, 0, 0, entry.contents.size, type, llvm::sys::fs::all_read);
        return std::unique_ptr<vfs::File>(new HostFile(state, entry.contents));
    }

    llvm::ErrorOr<vfs::Status> status(const Twine &path) override {
        auto file = openFileForRead(path);
        return file ? (*file)->status() : file.getError();
    }

    vfs::directory_iterator dir_begin(const Twine &, std::error_code &error) override {
        error = std::make_error_code(std::errc::not_supported);
        return {};
    }

    std::error_code setCurrentWorkingDirectory(const Twine &) override { return {}; }
    llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override { return std::string("."); }
};

} // namespace
