#pragma once

#include "engine/output.hpp"
#include "services/service.hpp"

namespace andon {

/// A blank is null, a flag is 0 or 1, and a time is a text as in the files.
Json cell_json(const OutputColumn& column, std::size_t place);
/// Gives one line of a table, as an object with the columns of its CSV file.
Json line_json(const OutputTable& table, std::size_t place);

}  // namespace andon
