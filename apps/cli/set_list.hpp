// The file of `andon judge collect --sets`.
#pragma once

#include "api/collect.hpp"

namespace andon::cli {

struct LabelledSet {
  RunRequest request;
  Collection collection;
};

/// What a set does not say is as in `defaults`. Its paths start at the file's folder.
std::vector<LabelledSet> read_set_list(const std::string& path, const LabelledSet& defaults);

}  // namespace andon::cli
