#include <fmt/core.h>
#include <gmock/gmock.h>
#include <protozero/pbf_writer.hpp>

#include <random>

#include "plant/broker.hpp"
#include "plant/sparkplug_payload.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

using ::testing::ElementsAre;

std::vector<std::string> readings_in_words(const std::vector<plant::Point>& points) {
  std::vector<std::string> words;
  for (const plant::Point& point : points) {
    for (const plant::Reading& own : point.readings)
      words.push_back(fmt::format("{} {:.3f} {}", own.tag, own.time, own.value.value_or("bad")));
  }
  return words;
}

constexpr std::string_view kLineProtocol =
    "# a comment\n"
    R"(pump\ 1,site=North\ Hall\,2 flow=41.5,starts=-7i,a\=b=3u,on=t,mode="a \"b\", c" 1790000000250000000)"
    "\r\nheat value=2e1\n"
    R"~(opcua,id=ns\=2 level=3,Quality="UncertainLastUsableValue (0x40900000)" 1790000000)~";
constexpr std::string_view kKepware =
    R"({"timestamp":1790000000900,"values":[{"id":"a","v":41.5,"q":true,"t":1790000000250},{"id":"b","v":1,"q":false},{"id":"c","v":true}]})";
constexpr std::string_view kTelegraf =
    R"~({"metrics":[{"name":"p","tags":{"line":"2"},"fields":{"a":1,"Quality":"OK (0x0)"},"timestamp":1790000000250}]})~";

TEST(Payloads, LineProtocolHasItsEscapesTypesAndTimes) {
  const std::vector<plant::Point> points = plant::line_protocol_points(kLineProtocol, 5);
  EXPECT_EQ(points[0].name, "pump 1");
  EXPECT_EQ(points[0].labels.at("site"), "North Hall,2");
  EXPECT_THAT(
      readings_in_words(points),
      ElementsAre("flow 1790000000.250 41.5", "starts 1790000000.250 -7", "a=b 1790000000.250 3", "on 1790000000.250 1",
                  "mode 1790000000.250 a \"b\", c", "heat 5.000 2e1", "level 1790000000.000 bad"));
  for (const char* wrong :
       {"pump", "pump flow=", "pump flow=1x", "pump mode=\"open", "pump flow=1 12", "{\"flow\": 1}"})
    EXPECT_THROW(plant::line_protocol_points(wrong, 5), Error) << wrong;
}

TEST(Payloads, GatewaysJsonHasItsQualitiesAndTimes) {
  EXPECT_THAT(readings_in_words(plant::kepware_points(kKepware, 5)),
              ElementsAre("a 1790000000.250 41.5", "b 1790000000.900 bad", "c 1790000000.900 1"));
  EXPECT_THAT(readings_in_words(plant::telegraf_points(kTelegraf, 5)), ElementsAre("a 1790000000.250 1"));
  EXPECT_THROW(plant::kepware_points(kTelegraf, 5), Error);
  EXPECT_THROW(plant::telegraf_points(kKepware, 5), Error);
}

TEST(Payloads, SparkplugIntegersTakeTheWidthAndSignOfTheirType) {
  EXPECT_EQ(plant::sparkplug_integer(0xFF, 1), "-1");
  EXPECT_EQ(plant::sparkplug_integer(0xFFFFFFFE, 2), "-2");
  EXPECT_EQ(plant::sparkplug_integer(0xFFFFFFFD, 3), "-3");
  EXPECT_EQ(plant::sparkplug_integer(UINT64_MAX, 4), "-1");
  EXPECT_EQ(plant::sparkplug_integer(0xFFFFFFFF, 7), "4294967295");
}

/// A template's instance, whose one member has that quality.
std::string sparkplug_with_quality(std::uint32_t quality) {
  std::string bytes;
  protozero::pbf_writer payload(bytes);
  {
    protozero::pbf_writer metric(payload, 2);
    metric.add_string(1, "Motor");
    protozero::pbf_writer instance(metric, 18);
    protozero::pbf_writer member(instance, 2);
    member.add_string(1, "Speed");
    member.add_float(12, 0.1F);
    protozero::pbf_writer properties(member, 9);
    properties.add_string(1, "Quality");
    protozero::pbf_writer value(properties, 2);
    value.add_uint32(1, 3);
    value.add_uint32(3, quality);
  }
  return bytes;
}

TEST(Payloads, SparkplugReadsATemplatesMembersAndTakesStaleAsBad) {
  for (const std::uint32_t quality : {0, 192, 500}) {
    const plant::SparkplugMetric member =
        plant::sparkplug_payload(sparkplug_with_quality(quality)).metrics.at(0).members.at(0);
    EXPECT_EQ(member.text, "0.1");
    EXPECT_EQ(member.is_good, quality == 192);
  }
}

/// Any other exception would end the connection that all assets share.
TEST(Payloads, ADamagedOneIsReadOrRefusedAsBadData) {
  const plant::PayloadReader sparkplug = [](std::string_view bytes, double) {
    return std::vector<plant::Point>(plant::sparkplug_payload(bytes).metrics.size());
  };
  std::mt19937 random(1);
  for (const auto& [reader, whole] : {std::pair{sparkplug, sparkplug_with_quality(192)},
                                      {plant::line_protocol_points, std::string(kLineProtocol)},
                                      {plant::kepware_points, std::string(kKepware)},
                                      {plant::telegraf_points, std::string(kTelegraf)}}) {
    int refused = 0;
    for (int trial = 0; trial < 1500; ++trial) {
      std::string bytes = whole;
      const std::size_t at = random() % bytes.size();
      bytes.replace(at, random() % 12, whole, random() % whole.size(), random() % 12);
      try {
        reader(bytes, 5);
      } catch (const Error& error) {
        refused += error.code() == ErrorCode::bad_data ? 1 : -1500;
      }
    }
    EXPECT_GT(refused, 100);
  }
}

}  // namespace
}  // namespace andon::testing
