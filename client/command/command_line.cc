// The subcommands with their options and help.
#include <cfloat>

#include "client/command/option_kit.h"

namespace opkiln::command {
namespace {

constexpr const char* kOverview = R"(A first session:
  opkiln upload --product camera models/
  opkiln usage --product camera
  opkiln build --product camera -o libopkiln

`opkiln COMMAND --help` has examples. Exit status: 0 done, 1 a model does not fit, 2 an error.)";

class Grammar : OptionKit {
 public:
  using OptionKit::OptionKit;

  void define() {
    define_changes();
    define_listings();
    define_queries();
    define_exports();
    define_libraries();
    define_gate();
    define_releases();
  }

 private:
  void define_changes() {
    add("upload", upload, "Add or replace models and configs, all or none",
        "upload --product camera face.onnx text.ort legacy.config\n"
        "  opkiln upload --product camera --sync --label commit=4f2a9c1 models/");
    product()->required();
    operands("FILE|FOLDER", ".onnx, .ort and .config files");
    current_->add_option("--name", a_.name, "The member's name, for a single file");
    current_->add_flag("--sync", a_.sync, "Also remove the models and configs that are not given");
    current_
        ->add_option("--expect-revision", a_.expected_revision, "Refuse unless the product is at this one")
        ->type_name("N");
    no_weights();
    attribution();

    add("remove", remove, "Remove members, or a product", "remove --product camera face.onnx");
    product()->required();
    CLI::App* what = one_of();
    what->add_option("MEMBER", a_.operands, "As `opkiln members` names them");
    what->add_flag("--whole-product", a_.whole_product, "The product itself, with its history");
    attribution();

    add("pin", pin, "Keep operators and types for future models",
        "pin --product camera Softmax:float Cast:float,int8");
    product()->required();
    operands("KERNEL", "[DOMAIN:]OP[:TYPE[,TYPE]...]");
    attribution();

    add("unpin", unpin, "Remove pins", "unpin --product camera Softmax:float");
    product()->required();
    operands("KERNEL", "As it was pinned");
    attribution();

    add("budget", budget, "Limit the size of a product's library or models",
        "budget --product camera 150KB\n  opkiln budget --product camera --models 40MB");
    product()->required();
    target();
    api("With onnxruntime, the budget is for the drop-in");
    current_->add_flag("--models", a_.of_models, "It is for all the models together, with their weights")
        ->excludes("--target", "--api");
    current_->add_option("SIZE", a_.bytes, "Bytes, or with KB, KiB, MB, MiB, GB or GiB; 0 for no limit")
        ->required()
        ->transform(as_bytes());
    attribution();

    add("set", set, "Say which ONNX Runtime a product uses, and which operators its app brings",
        "set --product camera --ort-version 1.21 --architectures aarch64");
    product()->required();
    ort_version("For commands that name none; 'default' removes the setting");
    architectures("Where it converts or loads the models; 'default' is both");
    list("--custom-ops", a_.custom_ops, "Operators that the app registers itself; 'default' is none")
        ->type_name("DOMAIN[:OP],...");
    attribution();

    add("gc", collect_garbage, "Apply the server's retention period and disk cap now", "gc");
  }

  void define_listings() {
    add("products", products, "List the products", "products");
    add("members", members, "List the members of a product or release", "members --product camera");
    product_or_release();
    add("history", history, "Show who changed a product, and when", "history --product camera --limit 5");
    product()->required();
    limit();
    add("revision", revision, "Print a product's revision, or 0 if it does not exist",
        "revision --product camera");
    product()->required();

    add("kernels", kernels, "List the operators and types that our library can hold", "kernels");
    add("targets", targets, "List the targets, and what the server lacks for any of them", "targets");
  }

  void define_queries() {
    add("usage", usage, "Count the operators and types in use",
        "usage --product camera\n  opkiln usage --type double --by model");
    several_products(current_);
    current_->add_option("--domain", a_.domain, "Only this domain");
    current_->add_option("--op,--operator", a_.op, "Only this operator");
    current_->add_option("--type", a_.type, "Only nodes with an input or output of this type");
    list("--by", a_.by, "One or more groupings; the default is operator")
        ->check(CLI::IsMember({"operator", "type", "product", "model"}));

    add("why", why, "List the members and nodes that need a kernel", "why Cast:double --product camera");
    several_products(current_);
    operands("KERNEL", "[DOMAIN:]OP[:TYPE]")->expected(1);

    add("needed", needed, "Say whether a typed registration of ONNX Runtime is needed, and why",
        "needed --product camera Add double\n  opkiln needed --product camera OneHot int64_t_float_int32_t");
    several_products(current_);
    current_->add_option("OP", a_.op, "[DOMAIN:]OP")->required();
    current_->add_option("TYPE", a_.type, "A type, or for OneHot a triple")->required();
    export_options();
  }

  void define_exports() {
    add("config", config, "Write the config for a reduced build of ONNX Runtime",
        "config --product camera -o required_ops.config\n  opkiln config --release camera@1.0");
    export_source();

    add("header", header, "Write the type header",
        "header --product camera --into op_kernel_type_control_overrides.inc\n"
        "  opkiln header --product camera --for opkiln");
    export_source();
    runtime("Whose header; the default is onnxruntime");
    current_->add_option("--into", a_.into, "Replace the lines between this file's markers")
        ->type_name("FILE")
        ->excludes("--output");

    add("upgrade", upgrade,
        "Preview another version of ONNX Runtime; exits with 1 if it cannot load a member",
        "upgrade --product camera --to 1.32\n  opkiln upgrade --from 1.21 --to 1.26");
    several_products(current_);
    current_->add_option("--from", a_.from_version, "The default is the oldest that the products use")
        ->type_name("VERSION");
    current_->add_option("--to,--ort-version", a_.ort_version, "The default is the newest known")
        ->type_name("VERSION");
    ort_optimization();
  }

  CLI::Option* symbols() {
    return current_->add_flag("--symbols", a_.symbols, "Add the folder symbols/, for reading crashes");
  }

  void define_libraries() {
    add("build", build, "Build a library, wait for it and unpack it",
        "build --product camera --target x86-64-v4 -o libopkiln");
    CLI::App* what = one_of();
    product(what);
    what->add_flag("--all-kernels", a_.all_kernels, "Every operator and type");
    CLI::App* result = one_of("Result");
    output_folder(result);
    CLI::Option* no_wait = result->add_flag("--no-wait", a_.no_wait, "Only queue it, and print its key");
    target();
    global_types();
    current_->add_flag("--verify", a_.verify, "Have the server try each model on the library")
        ->excludes(no_wait);
    optimize("The default is speed");
    api("With onnxruntime, add a drop-in: libonnxruntime.so, or onnxruntime-web for wasm32");
    ort_version("Give that the soname and symbol version of this release, such as 1.17.3")->needs("--api");
    symbols()->excludes(no_wait);
    current_->add_flag("--source", a_.source, "Give the sources, for a toolchain of your own")
        ->excludes(no_wait, "--target", "--verify", "--symbols");

    CLI::App* builds = family("builds", "List, watch and cancel builds");
    add("list", list_builds, "List builds, the newest first", "builds list", builds);
    limit();
    add("watch", watch_build, "Wait for a build, and show its log", "builds watch 3fa94c", builds);
    operands("KEY", "A build's key, or its start")->expected(1);
    add("cancel", cancel_build, "End a build, for all who wait for it", "builds cancel 3fa94c", builds);
    operands("KEY", "A build's key, or its start")->expected(1);

    add("size", size, "Show where a library's bytes go, and what each member costs", "size --product camera");
    product_or_release();
    target();
    optimize("The default is that of the library last delivered");
    current_->add_flag("--quick", a_.quick, "Do not link the library without each member");

    add("diff", diff, "Compare two products or releases", "diff camera@1.0 camera");
    operands("SIDE", "Before and after, each PRODUCT or PRODUCT@NAME")->expected(2);
    target();
    current_->add_flag("--quick", a_.quick, "Leave out bytes, and so build nothing");
  }

  void define_gate() {
    add("check", check, "Say whether models fit, without adding them; exits with 1 if not",
        "check --release camera@1.0 new.onnx\n"
        "  opkiln check --live-releases camera --markdown gate.md --junit gate.xml models/");
    product_or_release()
        ->add_option("--live-releases", a_.live_releases, "All that are not retired")
        ->type_name("PRODUCT");
    operands("FILE|FOLDER", "The models");
    no_weights();
    runtime("Judge by the library (opkiln, the default) or by the config");
    ort_version("Judge by the config, in this version instead of the product's or release's own");
    current_->add_option("--target", a_.target, "Of the libraries, only this one");
    current_->add_flag("--app-changes", a_.app_changes,
                       "A model may have other inputs and outputs than the member that it replaces");
    optimize("Of a product's library; the default is that of those last delivered");
    sample_options();
    current_->add_option("--markdown", a_.markdown, "Also write a report for a pull request, with the cost")
        ->type_name("FILE");
    current_->add_option("--junit", a_.junit, "Also write JUnit XML")->type_name("FILE");
  }

  void sample_options() {
    CLI::Option* samples =
        current_
            ->add_option("--samples", a_.samples,
                         "Also run the model here on input_N.pb, and compare with output_N.pb")
            ->type_name("DIR");
    const auto criterion = [&](const char* name, auto& value, const char* help) {
      return current_->add_option(name, value, help)->needs(samples);
    };
    Criteria& criteria = a_.criteria;
    criterion("--rtol", criteria.relative, "Relative tolerance; for floats the default is 1e-3")
        ->check(at_most(DBL_MAX, "a number of at least 0"));
    criterion("--atol", criteria.absolute, "Absolute tolerance; for floats the default is 1e-4")
        ->check(at_most(DBL_MAX, "a number of at least 0"));
    criterion("--cosine", criteria.least_cosine, "Instead, the least cosine similarity of each output")
        ->check(at_most(1, "a number from 0 to 1"));
    current_
        ->add_flag("--top-class", criteria.top_class,
                   "Instead, each row's highest score must be the expected one")
        ->needs(samples);
    const std::map<std::string, double> seconds{{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}};
    criterion("--max-time", criteria.most_seconds, "For a warm run, such as 20ms; with s, ms or us")
        ->transform(CLI::AsNumberWithUnit(seconds, CLI::AsNumberWithUnit::UNIT_REQUIRED).description(""))
        ->check(at_most(DBL_MAX, "a time of at least 0"))
        ->type_name("TIME");
    criterion("--max-memory", criteria.most_bytes, "For the peak, such as 64MB")
        ->transform(as_bytes())
        ->type_name("SIZE");
  }

  void define_releases() {
    CLI::App* releases = family("release", "Create, list, download and retire releases");
    const auto named = [&] { current_->add_option("RELEASE", a_.release, "PRODUCT@NAME")->required(); };
    add("create", create_release, "Freeze a product's members, config, headers and libraries",
        "release create camera@1.0 --target x86-64-v3 --target x86-64-v4\n"
        "  opkiln release create camera@1.1 models/",
        releases);
    named();
    current_->add_option("FILE|FOLDER", a_.operands,
                         "Release these instead of the product's models and configs");
    no_weights();
    optimize("The default is speed");
    CLI::Option* targets =
        list("--target", a_.targets, "The default is those that the product has been built for");
    current_->add_flag("--no-library", a_.no_library, "For teams that build ONNX Runtime")->excludes(targets);
    current_->add_flag("--no-verify", a_.no_verify, "Do not try the models on the libraries");
    export_options();
    attribution();

    add("list", list_releases, "List releases", "release list --product camera", releases);
    product();
    add("download", download_release, "Unpack a release's library",
        "release download camera@1.0 -o libopkiln", releases);
    named();
    current_->add_option("--target", a_.target, "Needed if the release has several");
    symbols();
    output_folder(current_)->required();
    add("retire", retire_release, "Take a release out of the live ones", "release retire camera@1.0",
        releases);
    named();
    attribution();
  }
};

}  // namespace

Invocation parse_command_line(int argc, char** argv) {
  Invocation invocation;
  CLI::App app("Talks to an opkiln server, which builds kernel libraries reduced to a product's models.",
               "opkiln");
  app.footer(kOverview)->fallthrough()->require_subcommand(0, 1);
  app.set_version_flag("--version", OPKILN_VERSION);
  define_connection(app, invocation.arguments.connection);
  Grammar grammar(app, invocation);
  grammar.define();
  try {
    app.parse(argc, argv);
    if (!invocation.subcommand) throw CLI::RequiredError("A command");
  } catch (const CLI::ParseError& error) {
    return {.status = app.exit(error) == 0 ? 0 : 2};
  }
  return invocation;
}

}  // namespace opkiln::command
