#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <yoke/geo/predict.hpp>
#include <yoke/geo/regression.hpp>

namespace yoke::geo {
namespace detail {
namespace {

/// Kriging at sites, a batch at a time. A few sets of tiles take turns: while the host reads one
/// batch's result and writes the next one's places, the workers have the others.
class Kriging {
 public:
  Kriging(Regression& regression, const Parameters& parameters, const Places& places,
          const Sites& targets)
      : regression_(regression),
        parameters_(parameters),
        places_(places),
        targets_(targets),
        trend_(regression.solve(parameters).trend),
        batches_{targets.size(), regression.factor().engine().layout().batch} {}

  void run(Prediction& prediction) {
    Factor& factor = regression_.factor();
    const std::size_t rows = batches_.length;
    std::vector<Slot> slots;
    while (slots.size() < factor.engine().layout().batches) {
      slots.push_back({Tile(rows, 3), factor.make_strip(rows), Tile(rows, design_width() + 1)});
    }

    factor.engine().expect(batches_.count() * factor.tasks_per_batch());
    for (std::size_t batch = 0; batch < batches_.count() + slots.size(); ++batch) {
      Slot& slot = slots[batch % slots.size()];
      if (batch >= slots.size()) collect(slot, batch - slots.size(), prediction);
      if (batch < batches_.count()) submit(slot, batch);
      factor.engine().keep_pace();
    }
    factor.engine().wait();
  }

 private:
  struct Slot {
    Tile points;
    Strip work;
    Tile sums;
  };

  [[nodiscard]] std::size_t design_width() const { return regression_.basis().size() + 1; }

  void submit(Slot& slot, std::size_t batch) {
    const Point* const points = targets_.points.data();
    write_points(slot.points, {points + batches_.begin(batch), points + batches_.end(batch)}, 0);
    slot.sums.write([](std::span<double> /*zeros*/) {});
    regression_.factor().submit_batch(slot.points, slot.work, slot.sums, batch);
  }

  void collect(const Slot& slot, std::size_t batch, Prediction& prediction) const {
    const double scale = parameters_.variance + parameters_.nugget;
    std::vector<double> basis(regression_.basis().size());
    std::vector<double> weighted(design_width());
    slot.sums.read([&, rows = slot.sums.rows()](std::span<const double> sums) {
      for (std::size_t site = batches_.begin(batch), i = 0; site < batches_.end(batch);
           ++site, ++i) {
        for (std::size_t j = 0; j < weighted.size(); ++j) weighted[j] = -sums[j * rows + i];
        const double explained = sums[weighted.size() * rows + i];
        regression_.basis().at(places_, targets_, site, basis);
        const auto [mean, trend_variance] = trend_.krige(basis, weighted);
        // At an observed place this is a difference of equals, which rounding can make negative.
        const double field =
            std::max(parameters_.variance - scale * (explained - trend_variance), 0.0);
        const std::size_t row = targets_.rows[site];
        prediction.mean[row] = mean;
        prediction.field_variance[row] = field;
        prediction.variance[row] = field + parameters_.nugget;
      }
    });
  }

  Regression& regression_;
  const Parameters& parameters_;
  const Places& places_;
  const Sites& targets_;
  TrendEstimate trend_;
  yoke::detail::Blocks batches_;
};

void check_alike(const Places& observed, const Places& wanted) {
  if (observed.coordinates.size() == wanted.coordinates.size() &&
      observed.covariates.size() == wanted.covariates.size()) {
    return;
  }
  throw InputError(fmt::format(
      "the observations have {} coordinates and {} covariates, but the places have {} and {}",
      observed.coordinates.size(), observed.covariates.size(), wanted.coordinates.size(),
      wanted.covariates.size()));
}

}  // namespace
}  // namespace detail

Prediction predict(const Observations& data, const Model& model, const Places& places,
                   const Execution& execution, const Device& device) {
  detail::check_alike(data.places, places);
  detail::check(model.parameters);
  const detail::Sites targets =
      detail::sites_of(places, model.form.distance, device.host(), {.file = "the places"});
  detail::Regression regression(data, model.form, targets.size(), execution, device);

  const std::vector<double> unknown(places.size(), std::numeric_limits<double>::quiet_NaN());
  Prediction prediction{unknown, unknown, unknown, {}};
  if (targets.size() > 0) {
    detail::Kriging(regression, model.parameters, places, targets).run(prediction);
  }
  prediction.effort = regression.factor().take_effort();
  return prediction;
}

}  // namespace yoke::geo
