#include "services/mqtt.hpp"

#include <fmt/core.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <poll.h>

#include <cerrno>
#include <regex>
#include <system_error>
#include <utility>

#include "core/environment.hpp"
#include "services/http.hpp"
#include "services/service.hpp"

namespace andon {
namespace {

constexpr int kKeepAliveSeconds = 30;
constexpr int kAnswerPolls = 100;  // of a tenth of a second
constexpr std::size_t kMostPacketsAtOnce = 1000;
constexpr int kMostUnacknowledged = 10'000;  // messages that a broker may send ahead
constexpr std::size_t kMostUrlBytes = 1000;
constexpr int kFirstFailureCode = 0x80;
constexpr std::uint32_t kSessionNeverExpires = UINT32_MAX;

mosquitto* new_client(const std::string& session, void* owner) {
  [[maybe_unused]] static const int started = mosquitto_lib_init();
  mosquitto* client = mosquitto_new(session.empty() ? nullptr : session.c_str(), session.empty(), owner);
  if (client == nullptr) throw std::bad_alloc();
  return client;
}

const char* text_or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

bool set_up_tls(mosquitto* client, const MqttAddress& address) {
  if (address.ca_file.empty()) mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, 1);
  if (address.ca_file.empty() && address.certificate_file.empty()) return true;
  // The library wants a place for authorities even where it takes the system's, and would prompt for a key's password.
  return mosquitto_tls_set(client, text_or_null(address.ca_file), address.ca_file.empty() ? "/etc/ssl/certs" : nullptr,
                           text_or_null(address.certificate_file), text_or_null(address.key_file),
                           [](char*, int, int, void*) { return 0; }) == MOSQ_ERR_SUCCESS;
}

MqttConnection& owner_of(void* owner) { return *static_cast<MqttConnection*>(owner); }

}  // namespace

bool is_mqtt_url(std::string_view text) { return text.starts_with("mqtt://") || text.starts_with("mqtts://"); }

bool is_mqtt_topic(const std::string& topic, bool wildcards) {
  return !topic.empty() && mosquitto_validate_utf8(topic.data(), static_cast<int>(topic.size())) == MOSQ_ERR_SUCCESS &&
         (wildcards ? mosquitto_sub_topic_check : mosquitto_pub_topic_check)(topic.c_str()) == MOSQ_ERR_SUCCESS;
}

bool matches_topic_filter(const std::string& filter, const std::string& topic) {
  bool matches = false;
  mosquitto_topic_matches_sub(filter.c_str(), topic.c_str(), &matches);
  return matches;
}

MqttAddress::MqttAddress(const std::string& url, bool wildcards)
    : password(environment("ANDON_MQTT_PASSWORD")),
      ca_file(environment("ANDON_MQTT_CA")),
      certificate_file(environment("ANDON_MQTT_CERTIFICATE")),
      key_file(environment("ANDON_MQTT_KEY")) {
  static const std::regex form(R"(mqtt(s?)://(?:([^:@/]+)@)?(?:\[([0-9A-Fa-f:]+)\]|([^:@/]+))(?::(\d{1,5}))?/(.+))");
  std::smatch parts;
  if (url.size() > kMostUrlBytes || !std::regex_match(url, parts, form)) {
    throw Error(ErrorCode::bad_usage, "An MQTT address reads mqtt://[USER@]HOST[:PORT]/TOPIC, or mqtts://",
                "Give any password as $ANDON_MQTT_PASSWORD");
  }
  tls = parts[1].length() > 0;
  user = url_decoded(parts[2].str());
  host = parts[3].matched ? parts[3] : parts[4];
  port = parts[5].matched ? std::stoi(parts[5]) : (tls ? 8883 : 1883);
  topic = parts[6];
  if (port == 0 || port > UINT16_MAX) throw Error(ErrorCode::bad_usage, fmt::format("There is no port {}", port), "");
  if (!is_mqtt_topic(topic, wildcards)) {
    throw Error(ErrorCode::bad_usage, fmt::format("'{}' is no valid topic", topic),
                wildcards ? "+ and # stand for whole levels, and # comes last" : "Leave out + and #");
  }
}

MqttConnection::MqttConnection(const MqttAddress& address, const std::string& session, const Context& ctx)
    : name_(fmt::format("{}:{}", address.host, address.port)), client_(nullptr, mosquitto_destroy) {
  if (connect(address, session, true, ctx)) return;
  connect(address, session, false, ctx);
  // A broker that was only starting up must not leave a publisher without reason codes.
  if (session.empty() && !connect(address, session, true, ctx)) connect(address, session, false, ctx);
}

bool MqttConnection::connect(const MqttAddress& address, const std::string& session, bool version_5,
                             const Context& ctx) {
  client_.reset(new_client(session, this));
  has_reason_codes_ = version_5;
  answer_ = -1;
  farewell_ = 0;
  mosquitto* client = client_.get();
  mosquitto_threaded_set(client, true);  // which only queues what is to be sent
  mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
  mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION, version_5 ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
  mosquitto_int_option(client, MOSQ_OPT_RECEIVE_MAXIMUM, kMostUnacknowledged);
  if (address.tls && !set_up_tls(client, address))
    throw ServiceError(fmt::format("A certificate or the key for the broker at {} cannot be read.", name_));
  if (!address.user.empty())
    check(mosquitto_username_pw_set(client, address.user.c_str(), text_or_null(address.password)));
  set_callbacks();

  mosquitto_property* properties = nullptr;
  const std::unique_ptr<mosquitto_property*, void (*)(mosquitto_property**)> owner(&properties,
                                                                                   mosquitto_property_free_all);
  if (version_5 && !session.empty())
    check(mosquitto_property_add_int32(&properties, MQTT_PROP_SESSION_EXPIRY_INTERVAL, kSessionNeverExpires));
  check(mosquitto_connect_bind_v5(client, address.host.c_str(), address.port, kKeepAliveSeconds, nullptr, properties));
  try {
    for (int polls = 0; answer_ < 0; ++polls) {
      ctx.throw_if_cancelled();
      if (polls == kAnswerPolls) throw ServiceError(fmt::format("The broker at {} does not answer.", name_));
      write();
      receive(0.1);
    }
    if (answer_ > 0) check(MOSQ_ERR_CONN_REFUSED);
    return true;
  } catch (const ServiceError&) {  // an older broker may also hang up, or answer in a form that MQTT 5 cannot read
    const bool is_too_new =
        answer_ < 0 || answer_ == CONNACK_REFUSED_PROTOCOL_VERSION || answer_ == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION;
    if (!version_5 || !is_too_new) throw;
    return false;
  }
}

void MqttConnection::set_callbacks() {
  mosquitto* client = client_.get();
  mosquitto_connect_with_flags_callback_set(client, [](mosquitto*, void* owner, int answer, int flags) {
    owner_of(owner).answer_ = answer;
    owner_of(owner).resumed_ = (flags & 1) != 0;
  });
  mosquitto_disconnect_callback_set(client, [](mosquitto*, void* owner, int code) {
    if (code >= kFirstFailureCode) owner_of(owner).farewell_ = code;  // the lower ones are the library's own
  });
  mosquitto_subscribe_callback_set(client, [](mosquitto*, void* owner, int packet, int count, const int* granted) {
    MqttConnection& self = owner_of(owner);
    ++self.packets_;
    const auto asked = self.unanswered_topics_.extract(packet);
    const int code = count > 0 ? granted[0] : kFirstFailureCode;
    if (asked && code >= kFirstFailureCode) self.refused_topics_[asked.mapped()] = mosquitto_reason_string(code);
    self.subscribed_ |= code < kFirstFailureCode;
  });
  mosquitto_publish_v5_callback_set(client, [](mosquitto*, void* owner, int, int code, const mosquitto_property*) {
    MqttConnection& self = owner_of(owner);
    ++self.packets_;
    --self.under_way_;
    if (code >= kFirstFailureCode) self.refusal_ = mosquitto_reason_string(code);
  });
  mosquitto_message_callback_set(client, [](mosquitto*, void* owner, const mosquitto_message* message) {
    MqttConnection& self = owner_of(owner);
    ++self.packets_;
    if (message->payloadlen == 0 || (message->retain && self.resumed_)) return;  // the session has had that one
    self.inbox_.push_back({message->topic,
                           {static_cast<const char*>(message->payload), static_cast<std::size_t>(message->payloadlen)},
                           message->retain,
                           message->qos == 0 ? 0 : message->mid});
  });
}

void MqttConnection::check(int status) const {
  if (status == MOSQ_ERR_SUCCESS) return;
  if (answer_ > 0) {
    throw ServiceError(
        fmt::format("The broker at {} refuses the connection: {}", name_,
                    has_reason_codes_ ? mosquitto_reason_string(answer_) : mosquitto_connack_string(answer_)));
  }
  std::string cause = status == MOSQ_ERR_ERRNO ? std::generic_category().message(errno) : mosquitto_strerror(status);
  if (farewell_ != 0) cause = mosquitto_reason_string(farewell_);
  throw ServiceError(fmt::format("The broker at {} is out of reach: {}", name_, cause));
}

bool MqttConnection::was_taken_over() const { return farewell_ == MQTT_RC_SESSION_TAKEN_OVER; }

void MqttConnection::subscribe(const std::string& topic) {
  int packet = 0;
  check(mosquitto_subscribe(client_.get(), &packet, topic.c_str(), 1));
  unanswered_topics_[packet] = topic;
  refused_topics_.erase(topic);
}

void MqttConnection::unsubscribe(const std::string& topic) {
  check(mosquitto_unsubscribe(client_.get(), nullptr, topic.c_str()));
  refused_topics_.erase(topic);
}

void MqttConnection::publish(const std::string& topic, std::string_view payload, bool confirmed) {
  ++under_way_;
  const int status = mosquitto_publish(client_.get(), nullptr, topic.c_str(), static_cast<int>(payload.size()),
                                       payload.data(), confirmed ? 1 : 0, false);
  if (status == MOSQ_ERR_OVERSIZE_PACKET) {
    --under_way_;
    refusal_ = mosquitto_reason_string(MQTT_RC_PACKET_TOO_LARGE);
  } else {
    check(status);
  }
}

void MqttConnection::receive(double seconds) {
  pollfd socket{mosquitto_socket(client_.get()), POLLIN};
  if (socket.fd < 0) check(MOSQ_ERR_CONN_LOST);
  ::poll(&socket, 1, static_cast<int>(1000 * seconds));
  const std::size_t most = packets_ + kMostPacketsAtOnce;
  for (std::size_t before = SIZE_MAX; packets_ != before && packets_ < most;) {
    before = packets_;
    check(mosquitto_loop_read(client_.get(), 1));
  }
  check(mosquitto_loop_misc(client_.get()));
  if (!subscribed_ && unanswered_topics_.empty() && !refused_topics_.empty()) {
    throw ServiceError(fmt::format("The broker at {} refuses the subscription to the topic: {}.", name_,
                                   refused_topics_.begin()->second));
  }
}

std::vector<MqttMessage> MqttConnection::read(double seconds) {
  try {
    receive(inbox_.empty() ? seconds : 0);
  } catch (const ServiceError&) {
    // A broker may hang up right after a message or a refusal. Those count, and the next call throws.
    if (inbox_.empty() && refusal_.empty()) throw;
  }
  return std::exchange(inbox_, {});
}

void MqttConnection::write() { check(mosquitto_loop_write(client_.get(), 1)); }

}  // namespace andon
