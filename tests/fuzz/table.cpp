#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "core/descriptor.hpp"
#include "data/groups.hpp"
#include "data/reader.hpp"
#include "fuzzing.hpp"

using namespace andon;

/// Reads a file, then again in small chunks against its own schema, and then split by its first measured column.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return fuzzing::feed(data, size, [](std::string_view bytes) {
    const Descriptor file(memfd_create("table", 0));
    if (write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) std::abort();
    const std::string path = "/proc/self/fd/" + std::to_string(file.get());
    const Context ctx{.threads = 1};
    const Schema schema = read_table(path, {}, ctx).table.schema;
    read_table(path, schema, {.chunk_rows = 7}, ctx);
    const std::vector<RowGroup> groups =
        read_groups(path, schema.columns.front().name, {}, std::filesystem::temp_directory_path(), ctx);
    read_table("group", {.stores = {{"group", groups.front().store}}}, ctx);
  });
}
