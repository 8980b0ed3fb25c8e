// What is made once for a kind of part, before the agent sees the first image, and kept for the next batch.
#pragma once

#include "tasks/inspect/memory.hpp"
#include "tasks/inspect/subject.hpp"

namespace andon::inspection {

// Section 3.2 of AnomalyAgent: the agent inspects images that are known to be good, and learns from its mistakes.

/// Calls `body` for each index, at the limit of concurrent calls, with a context that any thread may use.
using Concurrently = std::function<void(std::string_view task, std::size_t count,
                                        const std::function<void(std::size_t index, const Context& ctx)>& body)>;

struct Calibrated {
  Memory memory;
  std::string failure;  // the first, if any call failed; the memory then lacks what it would have given
};

Calibrated calibrate(std::span<const Subject> references, const Kit& kit, const Concurrently& concurrently,
                     const Context& ctx);

struct Knowledge {
  std::string candidates_file;  // these two are empty if nothing is kept
  std::string calibration_file;
  bool calibration_reused = false;
  Memory memory;
};

/// Gives the part's own folder in `store`. Letter case does not count.
std::filesystem::path folder_of(const std::filesystem::path& store, const std::string& part);

/// Each task has candidates of its own.
std::string candidates_name(const std::string& task);

/// Reads the file if it is there, and else applies Equation 3. With an empty name, nothing is kept.
Sides candidates_for(const Kit& kit, const std::string& file, const Context& ctx);

Templates templates_for(const Kit& kit, Sides candidates, const Context& ctx);

/// Fills the memory, from `folder` if an earlier batch left it there.
void learn_from(const GoodImages& good, Kit& kit, const std::optional<std::filesystem::path>& folder,
                const Concurrently& concurrently, Knowledge& knowledge, const Context& ctx);

/// Leaves out what cannot be read, with a warning.
std::vector<Example> read_examples(const ImageSet& examples,
                                   const std::function<std::vector<float>(const Photo&)>& look, const Context& ctx);

/// Adds these to the kit's examples, and then embeds the descriptions of all.
void index_examples(const ImageSet& examples, Kit& kit, const Context& ctx);

}  // namespace andon::inspection
