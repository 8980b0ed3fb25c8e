#include "plant/sparkplug_payload.hpp"

#include <fmt/core.h>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <algorithm>

#include "core/error.hpp"

namespace andon::plant {
namespace {

constexpr int kMostTemplateDepth = 8;
constexpr std::uint32_t kBooleanType = 11;
constexpr std::uint64_t kGoodQuality = 192;

constexpr std::uint32_t varint_field(std::uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::varint);
}
constexpr std::uint32_t bytes_field(std::uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::length_delimited);
}

double seconds_of(std::uint64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; }

/// A set of properties has its keys in one list and its values in another.
bool has_good_quality(protozero::pbf_reader properties) {
  std::vector<std::string> keys;
  std::vector<protozero::pbf_reader> values;
  while (properties.next()) {
    if (properties.tag_and_type() == bytes_field(1)) {
      keys.push_back(properties.get_string());
    } else if (properties.tag_and_type() == bytes_field(2)) {
      values.push_back(properties.get_message());
    } else {
      properties.skip();
    }
  }
  const std::size_t place = std::ranges::find(keys, "Quality") - keys.begin();
  if (place >= std::min(keys.size(), values.size())) return true;
  for (protozero::pbf_reader& value = values[place]; value.next(); value.skip()) {
    if (value.tag_and_type() == varint_field(3) || value.tag_and_type() == varint_field(4))
      return value.get_uint64() == kGoodQuality;
  }
  return true;
}

SparkplugMetric metric_in(protozero::pbf_reader in, int depth);

/// A template's definition has no readings.
std::vector<SparkplugMetric> members_in(protozero::pbf_reader in, int depth) {
  if (depth == kMostTemplateDepth)
    throw Error(ErrorCode::bad_data, fmt::format("its templates lie over {} deep", depth), "");
  std::vector<SparkplugMetric> members;
  while (in.next()) {
    if (in.tag_and_type() == bytes_field(2)) {
      members.push_back(metric_in(in.get_message(), depth + 1));
    } else if (in.tag_and_type() != varint_field(5)) {
      in.skip();
    } else if (in.get_uint64() != 0) {
      return {};
    }
  }
  return members;
}

SparkplugMetric metric_in(protozero::pbf_reader in, int depth) {
  SparkplugMetric metric;
  while (in.next()) {
    switch (in.tag_and_type()) {
      case bytes_field(1):
        metric.name = in.get_string();
        break;
      case varint_field(2):
        metric.alias = in.get_uint64();
        break;
      case varint_field(3):
        metric.time = seconds_of(in.get_uint64());
        break;
      case varint_field(4):
        metric.datatype = in.get_uint32();
        break;
      case varint_field(5):
        metric.is_historical = in.get_uint64() != 0;
        break;
      case varint_field(7):
        metric.is_good &= in.get_uint64() == 0;
        break;
      case bytes_field(9):
        metric.is_good &= has_good_quality(in.get_message());
        break;
      case varint_field(10):
      case varint_field(11):
        metric.bits = in.get_uint64();
        break;
      case protozero::tag_and_type(12, protozero::pbf_wire_type::fixed32):
        metric.text = fmt::format("{}", in.get_float());
        break;
      case protozero::tag_and_type(13, protozero::pbf_wire_type::fixed64):
        metric.text = fmt::format("{}", in.get_double());
        break;
      case varint_field(14):
        metric.text = in.get_uint64() != 0 ? "1" : "0";
        break;
      case bytes_field(15):
        metric.text = in.get_string();
        break;
      case bytes_field(18):
        metric.members = members_in(in.get_message(), depth);
        break;
      default:
        in.skip();
    }
  }
  return metric;
}

}  // namespace

SparkplugPayload sparkplug_payload(std::string_view bytes) try {
  SparkplugPayload payload;
  for (protozero::pbf_reader in(bytes.data(), bytes.size()); in.next();) {
    switch (in.tag_and_type()) {
      case varint_field(1):
        payload.time = seconds_of(in.get_uint64());
        break;
      case bytes_field(2):
        payload.metrics.push_back(metric_in(in.get_message(), 0));
        break;
      case varint_field(3):
        payload.sequence = in.get_uint64();
        break;
      case bytes_field(4):
        if (in.get_string() == "SPBV1.0_COMPRESSED")
          throw Error(ErrorCode::bad_data, "it is compressed", "Turn that off at the node");
        break;
      default:
        in.skip();
    }
  }
  return payload;
} catch (const protozero::exception&) {
  throw Error(ErrorCode::bad_data, "it is no Sparkplug B payload", "");
}

std::string sparkplug_integer(std::uint64_t bits, std::uint32_t datatype) {
  if (datatype < 1 || datatype > 8) return std::to_string(bits);
  const unsigned unused = 64 - (8U << ((datatype - 1) % 4));  // 1 to 4 are signed, and 5 to 8 are not
  bits <<= unused;
  return datatype <= 4 ? std::to_string(static_cast<std::int64_t>(bits) >> unused) : std::to_string(bits >> unused);
}

std::string sparkplug_rebirth_request(double time) {
  std::string bytes;
  protozero::pbf_writer payload(bytes);
  payload.add_uint64(1, static_cast<std::uint64_t>(1000 * time));
  {
    protozero::pbf_writer metric(payload, 2);
    metric.add_string(1, "Node Control/Rebirth");
    metric.add_uint64(3, static_cast<std::uint64_t>(1000 * time));
    metric.add_uint32(4, kBooleanType);
    metric.add_bool(14, true);
  }
  return bytes;
}

}  // namespace andon::plant
