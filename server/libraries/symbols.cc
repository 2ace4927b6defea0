#include "server/libraries/symbols.h"

#include <absl/strings/escaping.h>

#include "server/libraries/library_file.h"
#include "support/archive.h"
#include "support/sha256.h"

namespace opkiln {
namespace {

// Returns its build ID.
std::string pair(const Plan& plan, const std::string& path, std::string& content, Files& files) {
  const std::string library = "lib/" + Path(path).filename().string();
  std::string id = build_id(plan.key, path);
  switch (plan.target.format) {
    case ObjectFormat::kElf:
    case ObjectFormat::kPe: return id;
    case ObjectFormat::kMachO: {
      if (!files.contains(library)) return "";
      // They come from a second link. It is these that change, as the library's signature covers its UUID.
      const std::string uuid(uuid_of(files.at(library)));
      content.replace(uuid_of(content).data() - content.data(), uuid.size(), uuid);
      return absl::BytesToHexString(uuid);
    }
    case ObjectFormat::kWasm: break;
  }
  if (!path.ends_with(".wasm")) return "";
  const std::string section = build_id_section(absl::HexStringToBytes(id));
  files[library] = without_custom_sections(content) + section;
  content += section;
  return id;
}

}  // namespace

void pair_with_symbols(const Plan& plan, Files& files, Files& symbols, v1::Library& library) {
  for (auto& [path, content] : symbols) {
    v1::Library::DebugFile& file = *library.add_debug_files();
    file.set_path(path);
    file.set_build_id(pair(plan, path, content, files));
    file.set_digest(sha256(content));
    file.set_size(content.size());
  }
}

storage::DebugFiles store_symbols(storage::Store& store, const v1::Library& library, const Files& symbols,
                                  std::vector<storage::Store::Hold>& holds) {
  storage::DebugFiles records;
  for (const v1::Library::DebugFile& file : library.debug_files()) {
    storage::Draft draft(store.scratch());
    draft.append(symbols.at(file.path()));
    holds.push_back(store.add(draft));
    records.push_back({file.build_id(), file.digest(), file.size()});
  }
  return records;
}

std::optional<std::string> read_blob(const storage::Store& store, const std::string& digest) {
  const Path path = store.blobs().path(digest);
  if (!std::filesystem::exists(path)) return {};
  std::string content = read_file(path);
  if (sha256(content) != digest) return {};
  return content;
}

std::optional<Files> read_symbols(const storage::Store& store, const v1::Library& library) {
  Files symbols;
  for (const v1::Library::DebugFile& file : library.debug_files()) {
    auto content = read_blob(store, file.digest());
    if (!content) return {};
    symbols[file.path()] = std::move(*content);
  }
  return symbols;
}

void add_symbols(Files symbols, Files& bundle) {
  Files by_abi;
  for (const auto& [path, content] : symbols) {
    const Path name = Path(path).lexically_relative(kSymbolsFolder);
    if (name.has_parent_path() && name.extension() == ".so") by_abi[name] = content;
  }
  if (!by_abi.empty()) bundle[Path(kSymbolsFolder) / "native-debug-symbols.zip"] = zip(by_abi);
  bundle.merge(symbols);
}

}  // namespace opkiln
