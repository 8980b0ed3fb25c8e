// The protobuf of Sparkplug B 3.0, as far as readings need it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace andon::plant {

struct SparkplugMetric {
  std::string name;  // is empty where the alias stands for it
  std::optional<std::uint64_t> alias;
  std::optional<double> time;  // in seconds since 1970
  std::uint32_t datatype = 0;  // 0 where only the birth gives it
  bool is_historical = false;
  bool is_good = true;                   // it is not null, bad or stale
  std::optional<std::uint64_t> bits;     // of a whole number, whose sign and width the datatype gives
  std::optional<std::string> text;       // of any other plain value
  std::vector<SparkplugMetric> members;  // of a template's instance
};

struct SparkplugPayload {
  std::optional<double> time;
  std::optional<std::uint64_t> sequence;
  std::vector<SparkplugMetric> metrics;
};

/// Throws ErrorCode::bad_data.
SparkplugPayload sparkplug_payload(std::string_view bytes);
std::string sparkplug_integer(std::uint64_t bits, std::uint32_t datatype);
std::string sparkplug_rebirth_request(double time);

}  // namespace andon::plant
