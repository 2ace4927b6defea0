#pragma once

#include <CLI/CLI.hpp>
#include <cmath>

#include "client/command/commands.h"

namespace opkiln::command {

// The token has no flag, since other users can read a command line.
inline void define_connection(CLI::App& app, client::Connection& connection) {
  const auto file = [&](const char* flag, std::string& path, const char* variable, const char* help) {
    app.add_option(flag, path, help)->envname(variable)->type_name("FILE");
  };
  app.add_option("--server", connection.address, "The default is 127.0.0.1:7410")
      ->envname("OPKILN_SERVER")
      ->type_name("HOST:PORT");
  app.add_flag("--tls", connection.tls, "Use TLS, and trust the system's authorities")->envname("OPKILN_TLS");
  file("--tls-ca", connection.tls_ca, "OPKILN_TLS_CA", "Use TLS, and trust this authority");
  file("--tls-cert", connection.tls_certificate, "OPKILN_TLS_CERT", "A certificate for mutual TLS");
  file("--tls-key", connection.tls_key, "OPKILN_TLS_KEY", "Its private key");
  const auto set_timeout = [&connection](unsigned seconds) {
    connection.timeout = std::chrono::seconds(seconds);
  };
  app.add_option_function<unsigned>("--timeout", set_timeout, "Seconds for each call; the default is 3600")
      ->envname("OPKILN_TIMEOUT")
      ->check(CLI::Range(1, 1'000'000).description(""));
  app.add_option("--retries", connection.retries, "While the server is unavailable; the default is 4")
      ->envname("OPKILN_RETRIES");
}

// From 0 up. Unlike CLI::Range it refuses NaN, with which any comparison would pass.
inline CLI::Validator at_most(double most, const std::string& wanted) {
  const auto check = [=](const std::string& text) {
    double number = 0;
    const bool fits = CLI::detail::lexical_cast(text, number) && number >= 0 && number <= most;
    return fits ? "" : text + " is not " + wanted;
  };
  return {check, ""};
}

// Such as 150KB or 1.5GiB.
inline CLI::Validator as_bytes() {
  const auto convert = [](std::string& text) -> std::string {
    const std::map<std::string, double> units{{"b", 1},        {"k", 1e3}, {"kb", 1e3}, {"ki", 0x1p10},
                                              {"kib", 0x1p10}, {"m", 1e6}, {"mb", 1e6}, {"mi", 0x1p20},
                                              {"mib", 0x1p20}, {"g", 1e9}, {"gb", 1e9}, {"gi", 0x1p30},
                                              {"gib", 0x1p30}};
    char* unit = nullptr;
    const double number = std::strtod(text.c_str(), &unit);
    const auto factor = units.find(*unit == '\0' ? "b" : CLI::detail::to_lower(CLI::detail::trim_copy(unit)));
    const double bytes = unit == text.c_str() || factor == units.end() ? -1 : number * factor->second;
    if (!(bytes == 0 || (bytes >= 1 && bytes < 0x1p62)))
      return text + " is not a size, such as 150KB or 1.5GiB";
    text = std::to_string(std::llround(bytes));
    return "";
  };
  return {convert, ""};
}

// The options that several subcommands share, each defined once.
class OptionKit {
 public:
  OptionKit(CLI::App& app, Invocation& invocation)
      : app_(app), invocation_(invocation), a_(invocation.arguments) {}

 protected:
  // Starts a subcommand, to which the functions below add options.
  void add(const char* name, Subcommand* run, const char* purpose, const std::string& example,
           CLI::App* parent = nullptr) {
    current_ = (parent ? parent : &app_)->add_subcommand(name, purpose);
    current_->footer("Example:\n  opkiln " + example);
    current_->add_flag("--json", a_.json, "Print the server's answer as JSON");
    current_->callback([this, run] { invocation_.subcommand = run; });
  }

  CLI::App* family(const char* name, const char* purpose) {
    return app_.add_subcommand(name, purpose)->require_subcommand(1)->footer("");
  }

  CLI::App* one_of(const char* title = "Subject") {
    return current_->add_option_group(title)->require_option(1)->footer("");
  }

  // Repeated, or with commas. It takes one word at a time, and so never swallows an operand.
  CLI::Option* list(const char* name, std::vector<std::string>& items, const char* help,
                    CLI::App* group = nullptr) {
    return (group ? group : current_)->add_option(name, items, help)->delimiter(',')->allow_extra_args(false);
  }

  CLI::Option* operands(const char* name, const char* help) {
    return current_->add_option(name, a_.operands, help)->required();
  }

  CLI::Option* product(CLI::App* group = nullptr) {
    return (group ? group : current_)->add_option("-p,--product", a_.product)->type_name("PRODUCT");
  }

  CLI::Option* several_products(CLI::App* group) {
    return list("-p,--product", a_.products, "One or more; none means the fleet", group)
        ->type_name("PRODUCT");
  }

  void release(CLI::App* group) { group->add_option("--release", a_.release)->type_name("PRODUCT@NAME"); }

  CLI::App* product_or_release() {
    CLI::App* group = one_of();
    product(group);
    release(group);
    return group;
  }

  void export_source() {
    CLI::App* group = one_of();
    several_products(group)->description("One or more, merged")->allow_extra_args();
    release(group);
    group->add_flag("--fleet", a_.fleet, "All products, merged");
    export_options();
    current_->add_option("-o,--output", a_.output, "Instead of standard output")->type_name("FILE");
  }

  void export_options() {
    ort_version("Such as 1.21; the default is the product's setting, or else 1.26");
    ort_optimization();
    architectures("Where it converts or loads the models; the default is the product's, or else both");
    current_->add_flag("--stock", a_.stock, "Only what ONNX Runtime's own writer would list");
    current_->add_flag("--no-types", a_.no_types, "Operators only")->excludes(global_types());
  }

  CLI::Option* ort_version(const char* help) {
    return current_->add_option("--ort-version", a_.ort_version, help)->type_name("VERSION");
  }

  CLI::Option* architectures(const char* help) {
    return list("--architectures", a_.architectures, help)->type_name("x86-64,aarch64");
  }

  void ort_optimization() {
    current_
        ->add_option("--ort-optimization", a_.optimization,
                     "How far it will optimise .onnx files; the default is all")
        ->check(CLI::IsMember({"none", "extended", "all"}));
  }

  void no_weights() {
    current_->add_flag("--no-weights", a_.no_weights, "Send only the graphs, and keep the weights here")
        ->envname("OPKILN_NO_WEIGHTS");
  }

  void attribution() {
    current_->add_option("--author", a_.author, "For the history; the default is $USER")
        ->envname("OPKILN_AUTHOR");
    current_->add_option("--label", a_.labels, "For the history")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
  }

  CLI::Option* global_types() {
    return list("--global-types", a_.global_types, "One list of types for all operators");
  }

  CLI::Option* output_folder(CLI::App* group) {
    return group->add_option("-o,--output", a_.output, "Where to unpack it")->type_name("DIR");
  }

  void runtime(const char* help) {
    current_->add_option("--for", a_.runtime, help)->check(CLI::IsMember({"onnxruntime", "opkiln"}));
  }

  void target() { current_->add_option("--target", a_.target, "The default is x86-64-v3"); }
  void optimize(const char* help) {
    current_->add_option("--optimize", a_.optimize, help)->check(CLI::IsMember({"speed", "size"}));
  }

  void api(const char* help) {
    current_->add_option("--api", a_.api, help)->check(CLI::IsMember({"opkiln", "onnxruntime"}));
  }

  void limit() { current_->add_option("--limit", a_.limit, "0 for all")->capture_default_str(); }

  CLI::App& app_;
  Invocation& invocation_;
  Arguments& a_;
  CLI::App* current_ = nullptr;
};

}  // namespace opkiln::command
