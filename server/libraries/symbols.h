// A library's symbols: files that stay on the server, and that its build ID leads to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "opkiln/v1/builds.pb.h"
#include "server/libraries/plan.h"
#include "storage/debug_files.h"
#include "storage/store.h"

namespace opkiln {

// Does what the linkers cannot, so that each of a build's `files` and its `symbols` bear the same ID. For
// WebAssembly that makes the module. Lists the symbols in `library`.
void pair_with_symbols(const Plan& plan, Files& files, Files& symbols, v1::Library& library);

// Makes them blobs, which stay while `holds` does.
storage::DebugFiles store_symbols(storage::Store& store, const v1::Library& library, const Files& symbols,
                                  std::vector<storage::Store::Hold>& holds);

// Nothing if it is missing or damaged.
std::optional<std::string> read_blob(const storage::Store& store, const std::string& digest);
// Nothing if one of them is.
std::optional<Files> read_symbols(const storage::Store& store, const v1::Library& library);

// Adds them to a bundle's files, and for Android also the zip file that the Play Console takes.
void add_symbols(Files symbols, Files& bundle);

}  // namespace opkiln
