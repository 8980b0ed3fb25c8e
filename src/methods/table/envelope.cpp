#include "methods/table/envelope.hpp"

#include "numeric/parts.hpp"

namespace andon::methods {

Envelope::Envelope(MatrixView rows, const Context& ctx) : least_(rows.cols, INFINITY), most_(rows.cols, -INFINITY) {
  const auto gather = [&](Envelope& part, std::size_t begin, std::size_t end) {
    Envelope own = part;  // the parts may share cache lines
    for (std::size_t i = begin; i < end; ++i) own.widen(rows.row(i), rows.row(i));
    part = own;
  };
  for (const Envelope& part : gather_parts(ctx, rows.rows, *this, 2 * rows.cols, gather))
    widen(part.least_, part.most_);
}

void Envelope::widen(std::span<const float> least, std::span<const float> most) {
  float* low = least_.data();
  float* high = most_.data();
#pragma omp simd
  for (std::size_t j = 0; j < least.size(); ++j) {
    low[j] = least[j] < low[j] ? least[j] : low[j];
    high[j] = most[j] > high[j] ? most[j] : high[j];
  }
}

float Envelope::total_excess(std::span<const float> row) const {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t j = 0; j < row.size(); ++j) sum += excess(j, row[j]);
  return sum;
}

}  // namespace andon::methods
