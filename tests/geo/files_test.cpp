#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <yoke/geo/fit.hpp>
#include <yoke/geo/model_file.hpp>
#include <yoke/geo/simulate.hpp>

#include "../io/scratch.hpp"

namespace yoke::geo {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string by_hand = R"({
  "version": 1,
  "variance": 2, "range": 0.1, "smoothness": 1.5, "nugget": 0,
  "coordinates": ["x", "y"], "value": "z"
})";

std::string replaced(std::string text, const std::string& old, const std::string& fresh) {
  return text.replace(text.find(old), old.size(), fresh);
}

class GeoFiles : public test::WithFiles {
 protected:
  std::string text_of(const Model& model) {
    io::OutputFile output(folder / "written.json");
    write_model(output, model);
    return content(output.path());
  }
};

using ModelFiles = GeoFiles;

TEST_F(ModelFiles, ReadBackExactlyEvenWithNamesThatAreNotUtf8) {
  const Model model{.parameters = {0.1 + 0.2, 1e-150, 1.0 / 3, 5e-324},
                    .form = {Distance::great_circle, Trend::linear},
                    .coordinates = {"länge", "la\"t\n"},
                    .covariates = {"h\xf6he"},
                    .value = "temp\xe9",
                    .points = 1ULL << 60,
                    .fingerprint = 0xfedcba9876543211,
                    .loglik = -97.3613159420,
                    .coefficients = {{"h\xf6he", -1e300, 0.7}},
                    .standard_errors = {.range = 0.25},
                    .evaluations = 17,
                    .converged = true,
                    .at_bound = {"nugget"}};
  const std::string text = text_of(model);
  const Model read = read_model(file("model.json", text));
  EXPECT_EQ(read.parameters, model.parameters);
  EXPECT_EQ(read.form, model.form);
  EXPECT_EQ(read.value, model.value);
  EXPECT_EQ(read.fingerprint, model.fingerprint);
  EXPECT_EQ(read.standard_errors, model.standard_errors);
  EXPECT_EQ(text_of(read), text);
  EXPECT_THAT(text, AllOf(HasSubstr("länge"), HasSubstr(R"("fingerprint": "fedcba9876543211")")));
}

TEST_F(ModelFiles, CanBeWrittenByHandInAnyEditor) {
  const Model model = read_model(file("a.json", "\xef\xbb\xbf" + replaced(by_hand, "\n", "\r\n")));
  EXPECT_EQ(model.parameters, (Parameters{2, 0.1, 1.5, 0}));
  EXPECT_EQ(model.form, Form{});
  EXPECT_THAT(model.coordinates, ElementsAre("x", "y"));
  EXPECT_EQ(model.fingerprint, 0);
}

TEST_F(ModelFiles, AreRefusedWithTheFileAndTheCause) {
  const auto with = [](const std::string& more) {
    return replaced(by_hand, "{", "{" + more + ",");
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "is empty"},
      {"x,y,z\n1,2,3\n", ":1: is not valid JSON"},
      {by_hand.substr(0, 40), ":3: is not valid JSON"},
      {"[1]", "is not a model"},
      {std::string(100000, '['), "nested too deeply"},
      {R"({"name": "other"})", "has no \"version\""},
      {with(R"("format": "yoke-geo-checkpoint")"), "is not a model: its format is"},
      {replaced(by_hand, "1,", "4,"), "version 4, which takes a newer Yoke"},
      {replaced(by_hand, "0.1", "-0.1"), "the range is -0.1"},
      {replaced(by_hand, "0.1", "1e999"), "overflow"},
      {replaced(by_hand, "0.1", "\"0,1\""), "\"range\" must be a number"},
      {replaced(by_hand, "0.1", "null"), "has no \"range\""},
      {replaced(by_hand, R"("x", "y")", ""), "one to three names"},
      {replaced(by_hand, R"("y")", R"("x")"), "same column twice"},
      {with(R"("range": 3)"), "twice"},
      {with(R"("distanse": "great-circle")"), "unknown key"},
      {with(R"("trend": "cubic")"), "one of none, constant, linear"},
      {with(R"("points": -3)"), "a whole number"},
      {with(R"("fingerprint": 12)"), "hexadecimal"},
      {with(R"("coefficients": [{"term": "x"}])"), "coefficients[0].estimate"},
  };
  for (const auto& [text, cause] : cases) {
    const auto path = file("bad.json", text);
    EXPECT_THAT([&] { read_model(path); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("bad.json"), HasSubstr(cause))));
  }
  EXPECT_THROW(read_model(folder / "absent.json"), InputError);
}

class Checkpoints : public GeoFiles {
 protected:
  void draw(std::size_t points) {
    data = {.places = random_places(points, 3)};
    data.value = {"z", simulate(data.places, cpu, {.parameters = {1, 0.1, 1, 0.05}}).values};
    options = {.fixed = {.smoothness = 1}, .checkpoint = folder / "fit.checkpoint", .resume = true};
  }

  void interrupt_after(std::uint64_t evaluations) {
    FitOptions impatient = options;
    impatient.on_step = [&](const FitStep&) { return --evaluations > 0; };
    EXPECT_THROW(fit(data, cpu, impatient), Cancelled);
  }

  void expect_refusal(const std::string& cause) {
    EXPECT_THAT([&] { fit(data, cpu, options); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("fit.checkpoint"), HasSubstr(cause))));
  }

  Observations data;
  FitOptions options;
};

TEST_F(Checkpoints, LetAFitCarryOnToTheSameModelWithoutRepeatingAnEvaluation) {
  draw(1100);
  options.standard_errors = true;
  std::uint64_t steps = 0;
  options.on_step = [&](const FitStep&) { return ++steps > 0; };
  const Fit whole = fit(data, cpu, options);
  const std::uint64_t all = std::exchange(steps, 0);
  EXPECT_EQ(whole.resumed_evaluations, 0);
  // With all of it in the checkpoint, not a bit may differ.
  EXPECT_EQ(text_of(fit(data, cpu, options).model), text_of(whole.model));
  EXPECT_EQ(steps, 0);

  std::filesystem::remove(options.checkpoint);
  interrupt_after(30);
  interrupt_after(whole.subset_evaluations - 30 + 7);
  const Fit resumed = fit(data, cpu, options);
  EXPECT_EQ(resumed.resumed_evaluations, whole.subset_evaluations + 7);
  EXPECT_EQ(resumed.resumed_evaluations + steps, all);
  EXPECT_EQ(text_of(resumed.model), text_of(whole.model));
}

TEST_F(Checkpoints, KeepTheStepsThatWereSingular) {
  draw(60);
  data.value.values = data.places.coordinates[0].values;
  options.fixed = {.nugget = 0};
  bool has_failed = false;
  options.on_step = [&](const FitStep& step) {
    if (!step.loglik) has_failed = true;
    return true;
  };
  const std::string first = text_of(fit(data, cpu, options).model);
  ASSERT_TRUE(has_failed);
  options.on_step = [](const FitStep&) { return false; };
  EXPECT_EQ(text_of(fit(data, cpu, options).model), first);
}

TEST_F(Checkpoints, AreUsedOnlyAsFarAsTheSearchAsksTheSame) {
  draw(40);
  interrupt_after(10);
  std::string text = content(options.checkpoint);
  std::ignore =
      file("fit.checkpoint", text.replace(text.rfind("\"points\": 40"), 12, "\"points\": 41"));
  EXPECT_EQ(fit(data, cpu, options).resumed_evaluations, 9);
}

TEST_F(Checkpoints, AreDiscardedOnlyOnRequest) {
  draw(40);
  interrupt_after(3);
  const std::string saved = content(options.checkpoint);
  options.resume = false;
  expect_refusal("--restart to discard it");
  EXPECT_EQ(content(options.checkpoint), saved);
  options.restart = true;
  EXPECT_EQ(fit(data, cpu, options).resumed_evaluations, 0);
  std::ignore = file("fit.checkpoint", "precious");
  expect_refusal("not a checkpoint");
}

TEST_F(Checkpoints, OfAnotherFitAreRefusedAndLeftAlone) {
  draw(40);
  interrupt_after(3);
  const std::string saved = content(options.checkpoint);
  options.execution.precision = Precision::mixed;
  expect_refusal("whose precision was");
  options.fixed.smoothness.reset();
  expect_refusal("whose smoothness was 1.0");
  options.form.trend = Trend::linear;
  expect_refusal("whose trend was");
  data.value.values[0] += 1;
  expect_refusal("other data");
  EXPECT_EQ(content(options.checkpoint), saved);
}

TEST_F(Checkpoints, ThatAreDamagedOrForeignAreRefused) {
  draw(40);
  interrupt_after(3);
  const std::string saved = content(options.checkpoint);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {saved.substr(0, saved.size() / 2), "is not valid JSON"},
      {replaced(saved, "\"version\": 3", "\"version\": 4"), "a newer Yoke"},
      {replaced(saved, "quadratic_form", "q"), "evaluations[0].quadratic_form"},
      {text_of({.coordinates = {"x"}}), "is not a checkpoint"},
  };
  for (const auto& [text, cause] : cases) {
    std::ignore = file("fit.checkpoint", text);
    expect_refusal(cause);
  }
  options.checkpoint = folder / "absent" / "fit.checkpoint";
  expect_refusal("cannot make a file");
}

}  // namespace
}  // namespace yoke::geo
