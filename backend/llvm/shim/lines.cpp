// Reads the line tables of an object file.

#include "shim.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace llvm;

using Visit = void(void *data, Span name, uint64_t offset, uint64_t number);

// Gives each function with its size, and after it each of its rows with the file and the line.
extern "C" void cruller_read_lines(Span bytes, void *data, Visit *function, Visit *row) {
    auto file = cantFail(object::ObjectFile::createELFObjectFile({{bytes.data, bytes.size}, ""}));
    auto tables = DWARFContext::create(*file);
    for (object::ELFSymbolRef symbol : file->symbols()) {
        if (symbol.getELFType() != ELF::STT_FUNC || cantFail(symbol.getSection()) == file->section_end())
            continue;
        StringRef name = cantFail(symbol.getName());
        object::SectionedAddress start{cantFail(symbol.getValue()), cantFail(symbol.getSection())->getIndex()};
        function(data, {name.data(), name.size()}, start.Address, symbol.getSize());
        DILineInfoSpecifier paths(DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath);
        for (auto &[offset, place] : tables->getLineInfoForAddressRange(start, symbol.getSize(), paths))
            row(data, {place.FileName.data(), place.FileName.size()}, offset, place.Line);
    }
}
