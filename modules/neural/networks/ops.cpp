#include "ops.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "numeric/strided_product.hpp"

namespace andon::neural {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// Both have three axes, and a first axis of 1 is shared.
Tensor batched_product(const Tensor& left, Tensor right, const float* offsets = nullptr) {
  if (right.stride(2) != 1) right = right.contiguous();
  Tensor out = at::empty({std::max(left.size(0), right.size(0)), left.size(1), right.size(2)}, at::kFloat);
  const auto size = [](Index value) { return static_cast<std::size_t>(value); };
  const auto step = [](const Tensor& factor) { return factor.size(0) == 1 ? 0 : factor.stride(0); };
  kernels::StridedView rows{left.data_ptr<float>(), size(left.size(1)), size(left.stride(1)), size(left.stride(2))};
  MatrixView lines{right.data_ptr<float>(), size(right.size(1)), size(right.size(2)), size(right.stride(1))};
  auto* sums = out.data_ptr<float>();
  for (Index n = 0; n < out.size(0); ++n) {
    kernels::strided_product({rows.data + n * step(left), rows.rows, rows.row_step, rows.column_step},
                             {lines.data + n * step(right), lines.rows, lines.cols, lines.stride}, offsets,
                             sums + n * out.stride(0));
  }
  return out;
}

struct Product : torch::autograd::Function<Product> {
  static Tensor forward(AutogradContext* context, const Tensor& left, const Tensor& right,
                        const c10::optional<Tensor>& offsets) {
    context->save_for_backward({left, right});
    context->saved_data["offset"] = offsets.has_value();
    return batched_product(left, right, offsets ? offsets->data_ptr<float>() : nullptr);
  }

  static variable_list backward(AutogradContext* context, const variable_list& slopes) {
    const variable_list factors = context->get_saved_variables();
    const Tensor slope = slopes[0].contiguous();
    variable_list found(3);
    if (factors[0].requires_grad()) found[0] = batched_product(slope, factors[1].transpose(1, 2));
    if (factors[1].requires_grad()) found[1] = batched_product(factors[0].transpose(1, 2), slope);
    if (context->saved_data["offset"].toBool()) found[2] = slope.sum(at::IntArrayRef{0, 1});
    return found;  // autograd sums the slope of a shared factor
  }
};

struct TakeRows : torch::autograd::Function<TakeRows> {
  static Tensor forward(AutogradContext* context, const Tensor& x, std::vector<Index> rows) {
    const Index width = x.size(1);
    Tensor out = at::empty({std::ssize(rows), width}, at::kFloat);
    const auto* from = x.data_ptr<float>();
    auto* to = out.data_ptr<float>();
    for (const Index row : rows)
      to = row == kNoRow ? std::fill_n(to, width, 0) : std::copy_n(from + row * width, width, to);
    if (x.requires_grad()) {
      context->saved_data["count"] = x.size(0);
      context->saved_data["rows"] = at::empty({std::ssize(rows)}, at::kLong);
      std::ranges::copy(rows, context->saved_data["rows"].toTensor().data_ptr<Index>());
    }
    return out;
  }

  static variable_list backward(AutogradContext* context, const variable_list& slopes) {
    const Tensor slope = slopes[0].contiguous();
    const Index width = slope.size(1);
    Tensor sums = at::zeros({context->saved_data["count"].toInt(), width}, at::kFloat);
    const auto* from = slope.data_ptr<float>();
    auto* first = sums.data_ptr<float>();
    for (const Index row : std::span(context->saved_data["rows"].toTensor().data_ptr<Index>(), slope.size(0))) {
      if (row != kNoRow) {
        float* to = first + row * width;
#pragma omp simd
        for (Index j = 0; j < width; ++j) to[j] += from[j];
      }
      from += width;
    }
    return {sums, Tensor()};
  }
};

}  // namespace

Tensor product(const Tensor& left, const Tensor& right, const Tensor& offsets) {
  const auto offset = offsets.defined() ? c10::optional<Tensor>(offsets) : c10::nullopt;
  if (right.dim() == 3) return Product::apply(left.dim() == 3 ? left : left.unsqueeze(0), right, offset);
  std::vector<Index> shape = left.sizes().vec();
  shape.back() = right.size(1);
  return Product::apply(left.reshape({1, -1, left.size(-1)}), right.unsqueeze(0), offset).view(shape);
}

Tensor take_rows(const Tensor& x, std::vector<Index> rows) {
  return TakeRows::apply(x.contiguous().view({-1, x.size(-1)}), std::move(rows));
}

Tensor take_times(const Tensor& x, const std::vector<Index>& times) {
  std::vector<Index> rows;
  rows.reserve(x.size(0) * times.size());
  for (Index first = 0, length = x.size(1), end = x.size(0) * length; first < end; first += length) {
    for (const Index time : times) rows.push_back(time == kNoRow ? kNoRow : first + time);
  }
  return take_rows(x, std::move(rows)).view({x.size(0), std::ssize(times), x.size(2)});
}

Tensor matrix_of(Index rows, Index cols, const std::function<double(Index, Index)>& value) {
  Tensor matrix = at::empty({rows, cols}, at::kFloat);
  auto* cell = matrix.data_ptr<float>();
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) *cell++ = static_cast<float>(value(i, j));
  }
  return matrix;
}

std::vector<Index> greatest(const Tensor& rows, Index count) {
  const Tensor plain = rows.detach().nan_to_num().contiguous();
  std::vector<Index> order(plain.size(1));
  std::vector<Index> places;
  for (Index i = 0; i < plain.size(0); ++i) {
    const float* row = plain.data_ptr<float>() + i * plain.size(1);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(order, order.begin() + count, {}, [&](Index j) { return std::pair(-row[j], j); });
    places.insert(places.end(), order.begin(), order.begin() + count);
  }
  return places;
}

Tensor values_at(const Tensor& rows, std::vector<Index> places) {
  const Index count = std::ssize(places) / rows.size(0);
  for (Index i = 0; i < std::ssize(places); ++i) places[i] += i / count * rows.size(1);
  return take_rows(rows.unsqueeze(2), std::move(places)).view({-1, count});
}

}  // namespace andon::neural
