#include "agents/quantities.hpp"

#include <algorithm>

#include "agents/cards.hpp"
#include "agents/words.hpp"
#include "core/text.hpp"
#include "data/cells/words.hpp"

namespace andon {
namespace {

// These have English, German, French and Spanish words, in the form that `fold` gives.
constexpr std::string_view kModeWords =
    "mode recipe product grade program programme sku variant betriebsart rezept "
    "produkt recette produit modo receta producto";
constexpr std::string_view kOutdoorWords =
    "outdoor outdoors outside weather oat wetbulb drybulb aussen aussentemperatur "
    "aussentemp extérieure exterieure exterior";
constexpr std::string_view kAmbientWords = "ambient amb tamb umgebung umgebungstemperatur ambiante ambiente";
constexpr std::string_view kSetPointWords = "setpoint sp setting demand command cmd sollwert soll consigne consigna";
constexpr std::string_view kSpeedWords = "speed spd rpm drehzahl geschwindigkeit vitesse velocidad";
constexpr std::string_view kSupplyWords = "wind windspeed irradiance irradiation windgeschwindigkeit vent viento";
constexpr std::string_view kLoadWords =
    "load power pwr torque throughput last leistung drehmoment durchsatz charge "
    "puissance carga potencia kw mw";
constexpr std::string_view kOnOffWords = "running run status state onoff betrieb marche";
constexpr std::string_view kCurrentWords = "current cur amps strom courant corriente";
// A name with one of these is of something else than its other words suggest, as a load cell's temperature is.
constexpr std::string_view kSymptomWords =
    "temp temperature temperatur vibration vib pressure level voltage volt factor "
    "react reactive error deviation alarm cell";
constexpr std::string_view kAngleWords = "dir direction angle";

Quantity quantity_in(const std::vector<std::string>& words, std::span<const std::string> drivers) {
  const auto has = [&](std::string_view list) {
    return std::ranges::any_of(words, [&](const std::string& word) { return data::listed(word, list); });
  };
  const auto has_all = [&](const std::string& phrase) {
    return std::ranges::all_of(telling_words(phrase), [&](const std::string& word) { return has(word); });
  };
  if (has(kAngleWords)) return Quantity::other;
  if (has(kSetPointWords) || has_all("set point")) return Quantity::set_point;
  if (has(kSupplyWords) && !has(kSymptomWords) && !has(kLoadWords)) return Quantity::supply;
  if (has(kOutdoorWords)) return Quantity::outdoors;
  if (has(kAmbientWords)) return Quantity::ambient;
  if (std::ranges::any_of(drivers, has_all)) return Quantity::supply;
  if (has(kSymptomWords)) return Quantity::other;
  if (has(kCurrentWords)) return Quantity::current;
  if (has(kSpeedWords)) return Quantity::speed;
  if (has(kLoadWords)) return Quantity::load;
  if (has(kModeWords)) return Quantity::mode;
  return has(kOnOffWords) ? Quantity::on_off : Quantity::other;
}

std::vector<std::string> drivers_for(const std::string& task) {
  const std::vector<std::string> words = telling_words(task);
  std::vector<std::string> drivers;
  for (const Card& card : knowledge_cards()) {
    if (std::ranges::find_first_of(words, card.context_for) != words.end())
      drivers.insert(drivers.end(), card.context.begin(), card.context.end());
  }
  return drivers;
}

}  // namespace

std::vector<Quantity> quantities_of(const Schema& schema, const std::string& task,
                                    const std::map<std::string, std::string>& meanings) {
  const std::vector<std::string> drivers = drivers_for(task);
  std::vector<Quantity> quantities;
  for (const ColumnSpec& column : schema.columns) {
    Quantity quantity = quantity_in(telling_words(column.name + ' ' + column.unit), drivers);
    if (const auto meaning = meanings.find(column.name); quantity == Quantity::other && meaning != meanings.end())
      quantity = quantity_in(telling_words(meaning->second), drivers);
    quantities.push_back(quantity);
  }
  return quantities;
}

}  // namespace andon
