#include <rapidcheck.h>

#include "core/parsing.hpp"
#include "core/text.hpp"
#include "services/llm/config.hpp"
#include "services/llm/dialect.hpp"
#include "services/sandbox.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

constexpr std::array kApis{Api::local, Api::openai_chat, Api::openai_responses, Api::anthropic};

TEST(Dialects, CarryAnImageAsEachApiWantsIt) {
  const ChatRequest request{.messages = {{"Look", false, {{"image/png", "abc"}}}}};
  const auto part = [&](Api api, const char* list) {
    return parse_json(http_request({.api = api}, "", request, 0).json)[list][0]["content"][0];
  };
  EXPECT_EQ(part(Api::local, "messages"),
            parse_json(R"({"type": "image_url", "image_url": {"url": "data:image/png;base64,YWJj"}})"));
  EXPECT_EQ(part(Api::openai_responses, "input"),
            parse_json(R"({"type": "input_image", "image_url": "data:image/png;base64,YWJj", "detail": "auto"})"));
  EXPECT_EQ(
      part(Api::anthropic, "messages"),
      parse_json(R"({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "YWJj"}})"));
}

TEST(Dialects, SendAnyBytesAsJsonWithoutTheKey) {
  EXPECT_TRUE(rc::check([](const std::string& text) {
    for (const Api api : kApis) {
      const ApiRequest http =
          http_request({.api = api, .model = text}, "s3cret-key", {.system = text, .messages = {{text}}}, 0);
      RC_ASSERT(parse_json(http.json).is_object());
      RC_ASSERT((http.url + http.json).find("s3cret-key") == std::string::npos);
    }
  }));
}

TEST(Dialects, ReadAReplyWithAnyValueInAnyPlace) {
  const Json whole = parse_json(R"({"type": "message", "status": "completed", "stop_reason": "end_turn",
      "choices": [{"message": {"content": "a"}, "finish_reason": "stop"}], "content": [{"type": "text", "text": "a"}],
      "output": [{"type": "message", "content": [{"text": "a", "annotations": [{"type": "url_citation"}]}]}],
      "usage": {"prompt_tokens": 3, "input_tokens": 3}})");
  const Json flat = whole.flatten();
  for (const Api api : kApis) {
    EXPECT_EQ(chat_reply(api, whole).value_or(ChatReply()).input_tokens, 3);
    for (const auto& leaf : flat.items()) {
      for (Json::json_pointer place(leaf.key()); !place.empty(); place.pop_back()) {
        for (const Json& odd : parse_json(R"([null, -1, 1e300, "", [], [7], {}])")) {
          Json body = whole;
          body[place] = odd;
          EXPECT_LE(chat_reply(api, body).value_or(ChatReply()).input_tokens, 3);
        }
      }
    }
  }
}

TEST(Http, ReadsEachFormOfAHintToWait) {
  const auto asked = [](const char* name, const char* value) { return asked_wait({.headers = {{name, value}}}); };
  EXPECT_EQ(asked("retry-after-ms", "250"), 0.25);
  EXPECT_EQ(asked("retry-after", "1.5"), 1.5);
  EXPECT_EQ(asked("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT"), 0);
  EXPECT_GT(asked("retry-after", "Fri, 31 Dec 2100 23:59:59 GMT"), 1e6);
  EXPECT_EQ(asked("retry-after", "soon"), std::nullopt);
}

TEST(Config, KeepsAVendorsKeyToItsOwnAddress) {
  const TempFolder folder;
  const ServiceConfig config =
      read_config(folder.write("llm.toml",
                               "\xEF\xBB\xBF[endpoints.GPT]\r\napi = 'OpenAI-Responses'\r\nmodel = 'g'\r\n"
                               R"(
      [endpoints.proxy]
      api = "anthropic"
      url = "http://gateway:8080/"
      model = "c"
      [teams.mixed]
      default = "gpt"
      executor = "proxy"
      reporter = "embedded")"));
  const Team team = config.team("Mixed");
  EXPECT_EQ(team.size(), 4);
  EXPECT_EQ(team.at("inspector").key_variable, "OPENAI_API_KEY");
  EXPECT_EQ(team.at("executor").key_variable, "");
  EXPECT_EQ(team.at("executor").url, "http://gateway:8080/v1");
  EXPECT_EQ(config.team("gpt").at("reporter"), team.at("inspector"));
  EXPECT_EQ(endpoint_at("http://box/v1/chat/completions", "m").url, "http://box/v1");
  EXPECT_EQ(endpoint_at("http://box/v1", "m").key_variable, "ANDON_LLM_KEY");
  EXPECT_EQ(endpoint_at("https://api.openai.com/v1", "m").api, Api::openai_chat);
}

TEST(Config, NamesTheLineOfAMistakeAndNeverItsValue) {
  const TempFolder folder;
  for (const char* line :
       {"key = 'sk-s3cret'", "key_env = 'sk-s3cret'", "key_env = sk-s3cret", "url = 'http://u:s3cret@box'",
        "url = 'http://box?key=s3cret'", "timeout = 's3cret'", "temperature = nan", "effort = ['s3cret']"}) {
    const std::string file =
        folder.write("llm.toml", std::string("[endpoints.a]\napi = 'anthropic'\nmodel = 'm'\n") + line);
    EXPECT_THAT(refusal([&] { read_config(file); }), AllOf(HasSubstr("llm.toml, line 4"), Not(HasSubstr("s3cret"))));
  }
  EXPECT_THAT(
      refusal([&] { read_config(folder.write("deep.toml", replaced(std::string(20000, 'a'), "a", "a.") + "a = 1")); }),
      HasSubstr("dots"));
}

TEST(Process, GetsItsInputsAndStopsAtItsLimits) {
  const auto shell = [](const char* line, double seconds = 60) {
    return run_program({{"sh", "-c", line}, {"one ", "two"}, seconds, 1000}, {});
  };
  EXPECT_EQ(shell("cat; cat <&3; echo \"$HOME\"").output, "one two\n");
  EXPECT_EQ(shell("echo why >&2; exit 3").errors, "why\n");
  EXPECT_THAT(shell("exec sleep 60", 0.05).failure, HasSubstr("limit"));
  EXPECT_THAT(shell("exec head -c 5000 /dev/zero").failure, HasSubstr("too much"));
  EXPECT_THAT(run_program({{"no-such-program"}}, {}).failure, HasSubstr("cannot be started"));
}

TEST(Sandbox, ShowsOnlyItsInputsAndHoldsItsLimits) {
  ASSERT_EQ(run_program({.arguments = {"bwrap", "--version"}, .seconds = 60, .most_output_bytes = 1000}, {}).failure,
            "");
  if (const std::string trouble = refusal([] { sandbox_packages({}); }); !trouble.empty()) GTEST_SKIP() << trouble;
  const TempFolder folder;
  const auto python = [&](const std::string& code, double seconds = 60) {
    return run_in_sandbox({{"main.py", "import os, socket\n" + code}, {"path", folder.write("labels.csv", "1")}},
                          seconds, {});
  };
  setenv("ANDON_LLM_KEY", "s3cret", 1);
  EXPECT_EQ(python("print(sorted(os.listdir('/')), os.path.exists(open('/in/path').read()))").output,
            "['dev', 'etc', 'in', 'lib', 'lib64', 'proc', 'tmp', 'usr'] False\n");
  EXPECT_THAT(python("print(os.environ)").output, AllOf(HasSubstr("HOME"), Not(HasSubstr("s3cret"))));
  unsetenv("ANDON_LLM_KEY");
  EXPECT_EQ(python("print([name for _, name in socket.if_nameindex()])").output, "['lo']\n");
  EXPECT_THAT(python("open('/in/path', 'w')").errors, HasSubstr("Read-only"));
  EXPECT_THAT(python("open('/dev/shm/x', 'w')").errors, HasSubstr("Read-only"));
  EXPECT_THAT(python("os.fork()").errors, HasSubstr("BlockingIOError"));
  EXPECT_THAT(python("bytearray(5 << 30)").errors, HasSubstr("MemoryError"));
  EXPECT_THAT(python("while True: pass", 0.2).failure, HasSubstr("limit"));
}

}  // namespace
}  // namespace andon::testing
