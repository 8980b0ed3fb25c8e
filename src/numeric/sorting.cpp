#include "numeric/sorting.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include "numeric/spans.hpp"

namespace andon {

void sort_quickly(std::span<float> values) {
  // Pivots are random, so the two zeros would come out in any order.
  change_each(values, [](float value) { return value + 0.0F; });
  hwy::Sorter()(values.data(), values.size(), hwy::SortAscending());
}

void sort_quickly(std::span<double> values) {
  for (double& value : values) value += 0.0;
  hwy::Sorter()(values.data(), values.size(), hwy::SortAscending());
}

}  // namespace andon
