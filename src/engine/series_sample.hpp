#pragma once

#include <span>
#include <vector>

#include "data/table.hpp"

namespace andon {

/// At most `most` of a series' `rows`, rising. Seven eighths or more are pieces that are spread evenly over time and
/// over the weekdays, and are whole days if at least eight of those fit. The rest show the modes that those lack.
/// A sample to which later rows are added can be sampled again, and stays as even.
std::vector<std::size_t> series_sample(const Table& table, std::span<const std::size_t> rows, std::size_t most);

}  // namespace andon
