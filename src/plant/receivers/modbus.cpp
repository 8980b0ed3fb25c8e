// A Modbus TCP server, at which a PLC asks for the verdict on a part. The PLC writes the part's number, and the camera
// puts the same number into its file's name. So a picture that is late or missing can never answer for another part.
#include <arpa/inet.h>
#include <fmt/core.h>
#include <modbus.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <chrono>
#include <deque>
#include <filesystem>
#include <mutex>
#include <ranges>
#include <span>
#include <thread>

#include "core/descriptor.hpp"
#include "core/text.hpp"
#include "line/state_store.hpp"
#include "plant/part_check.hpp"
#include "plant/receiver_type.hpp"

namespace andon::plant {
namespace {

constexpr std::size_t kMostPlcs = 8;

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Gives the last number in the file's name, as far as a register holds it. It is 0 if there is none.
std::uint16_t part_number_in(const std::string& file) {
  constexpr const char* kDigits = "0123456789";
  const std::string name = std::filesystem::path(file).stem();
  const std::size_t last = name.find_last_of(kDigits);
  std::uint16_t number = 0;
  for (std::size_t at = last == std::string::npos ? name.size() : name.find_last_not_of(kDigits, last) + 1;
       at < name.size() && at <= last; ++at)
    number = static_cast<std::uint16_t>(10 * number + (name[at] - '0'));
  return number;
}

class ModbusReceiver final : public line::Receiver {
 public:
  explicit ModbusReceiver(const ConfigSection& section)
      : host_(section.text("host", "127.0.0.1")),
        port_(static_cast<int>(section.number("port", 1, UINT16_MAX).value_or(502))),
        timeout_(section.number("timeout", 0.1, 600).value_or(2)) {
    in_addr parsed{};
    section.require(::inet_pton(AF_INET, host_.c_str(), &parsed) == 1, "host", "is no IPv4 address",
                    "Give this computer's address on the PLC's network");
    section.require(section.texts("assets").size() == 1 && !section.has("areas"), "assets", "must name one asset",
                    "Give each camera a receiver and a port of its own");
  }

  line::Refusal send(const std::string& body, bool /*is_scores*/, const Context& /*ctx*/) override {
    for (const auto& text : std::views::split(trim(body), '\n')) {
      const Json score = Json::parse(text.begin(), text.end(), nullptr, false);
      if (text_at(score, "/type") != "score" || !score.contains("verdict") || !score.contains("arrived")) continue;
      const std::scoped_lock lock(mutex_);
      const double time = steady_seconds();
      check_->add_picture(part_number_in(text_at(score, "/id")), score["alarm"] == 0 && score["score"].is_number(),
                          time - std::max(0.0, line::now() - score["arrived"].get<double>()), time);
    }
    return {};
  }

  std::optional<double> patience() const override { return timeout_; }

  /// It starts to listen here, since its predecessor may still have the port when it is made.
  void idle() override {
    if (server_.joinable()) return;
    listener_ = Descriptor(modbus_tcp_listen(modbus(), kMostPlcs));
    if (listener_.get() < 0)
      throw ServiceError(
          fmt::format("Cannot listen for Modbus on {}, port {}: {}.", host_, port_, modbus_strerror(errno)));
    check_.emplace(timeout_, steady_seconds());
    server_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  }

  std::string check(const Context& /*ctx*/) override {
    const Descriptor listener(modbus_tcp_listen(modbus(), 1));
    if (listener.get() < 0 && errno != EADDRINUSE)
      throw ServiceError(
          fmt::format("Cannot listen for Modbus on {}, port {}: {}.", host_, port_, modbus_strerror(errno)));
    return fmt::format("port {} of {} is {}", port_, host_,
                       listener.get() < 0 ? "in use, as it is while the service runs" : "free");
  }

 private:
  modbus_t* modbus() {
    if (!modbus_) modbus_.reset(modbus_new_tcp(host_.c_str(), port_));
    if (!modbus_) throw std::bad_alloc();
    modbus_set_response_timeout(modbus_.get(), 0, 1000);  // for which it sleeps after a wrong request
    return modbus_.get();
  }

  void serve(const std::stop_token& stop) {
    std::deque<Descriptor> plcs;  // the one that has asked last comes last
    while (!stop.stop_requested()) {
      std::vector<pollfd> waiting{{listener_.get(), POLLIN}};
      for (const Descriptor& plc : plcs) waiting.push_back({plc.get(), POLLIN});
      if (::poll(waiting.data(), waiting.size(), 100) <= 0) continue;
      if (waiting[0].revents != 0) {
        Descriptor plc(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
        if (plc.get() >= 0) plcs.push_back(std::move(plc));
        if (plcs.size() > kMostPlcs) plcs.pop_front();
        continue;
      }
      const auto asking = plcs.begin() + (std::ranges::find_if(waiting, &pollfd::revents) - waiting.begin() - 1);
      Descriptor plc = std::move(*asking);
      plcs.erase(asking);
      if (answer(plc.get())) plcs.push_back(std::move(plc));
    }
  }

  /// The library would wait with select, which cannot take the high descriptors of a service with many assets.
  static bool receive(int socket, std::span<std::uint8_t> into) {
    for (pollfd waiting{socket, POLLIN}; !into.empty();) {
      const ssize_t size = ::poll(&waiting, 1, 50) > 0 ? ::recv(socket, into.data(), into.size(), 0) : 0;
      if (size <= 0) return false;
      into = into.subspan(static_cast<std::size_t>(size));
    }
    return true;
  }

  PartCheck::Verdict verdict() {
    const std::scoped_lock lock(mutex_);
    return check_->verdict_on(trigger_, steady_seconds());
  }

  bool answer(int socket) {
    constexpr std::size_t kHeadBytes = 6;  // of which the last two count the rest
    std::array<std::uint8_t, MODBUS_TCP_MAX_ADU_LENGTH> request{};
    modbus_set_socket(modbus_.get(), socket);
    if (!receive(socket, std::span(request).first(kHeadBytes))) return false;
    const std::size_t size = kHeadBytes + std::size_t{256} * request[4] + request[5];
    if (size < kHeadBytes + 2 || size > request.size() ||
        !receive(socket, std::span(request).first(size).subspan(kHeadBytes)))
      return false;
    std::array<std::uint16_t, 2> inputs{trigger_, verdict()};
    modbus_mapping_t registers{
        .nb_input_registers = 2, .nb_registers = 1, .tab_input_registers = inputs.data(), .tab_registers = &trigger_};
    const bool is_answered = modbus_reply(modbus_.get(), request.data(), static_cast<int>(size), &registers) >= 0;
    verdict();
    return is_answered;
  }

  std::string host_;
  int port_;
  double timeout_;
  std::mutex mutex_;
  std::optional<PartCheck> check_;  // from when it listens
  std::uint16_t trigger_ = 0;
  std::unique_ptr<modbus_t, void (*)(modbus_t*)> modbus_{nullptr, modbus_free};
  Descriptor listener_;
  std::jthread server_;
};

}  // namespace

ReceiverType modbus_receiver() {
  return {"modbus", Audience::scores, {"host", "port", "timeout"}, make_receiver<ModbusReceiver>, true};
}

}  // namespace andon::plant
